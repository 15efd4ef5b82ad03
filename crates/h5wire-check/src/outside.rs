//! Checks the other files that a file names, and those that they name, each once.

use alloc::collections::{BTreeSet, VecDeque};
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;

use h5wire::Structure;
use h5wire::internal::codes::mapping::THIS_FILE;
use h5wire_file::internal::{Codecs, CycleSearch, Device, expand_name, open_device, resolve};
use h5wire_file::{Error, ErrorKind, Options, Resolver, Text};

use crate::checker::SourceName;
use crate::limits::MAX_FINDINGS;
use crate::meter::{File, Object, metered};
use crate::rule::{self, Rule};
use crate::text::text;
use crate::{Finding, Inventory, Report, Severity, Target, Validator, Verdict, WorkLimit};

/// Adds to `report`, which is that of the file `name`, what is wrong behind its outside names.
pub(crate) fn follow(
    validator: &Validator,
    resolver: &Arc<dyn Resolver>,
    name: &[u8],
    report: &mut Report,
) {
    let mut outside = Outside {
        validator,
        resolver,
        pending: [(name.into(), None, report.inventory.clone())].into(),
        checked: [name.into()].into(),
        cycles: CycleSearch::default(),
        report,
    };
    while let Some((holder, via, inventory)) = outside.pending.pop_front() {
        for (structure, targets) in [
            (Structure::Link, &inventory.external_links),
            (Structure::ExternalFiles, &inventory.external_storage),
            (Structure::Mapping, &inventory.virtual_sources),
            (Structure::Reference, &inventory.external_references),
        ] {
            for target in targets {
                // A finding names the object in the first file that leads to it.
                let path = via.as_ref().unwrap_or(&target.path);
                outside.target(Origin { holder: &holder, path, structure }, target);
            }
        }
    }
    report.findings.sort_by_key(|finding| core::cmp::Reverse(finding.severity));
    report.verdict = Verdict::of(&report.findings);
    report.valid = report.verdict == Verdict::Valid;
}

/// What is wrong with the other file itself is left to [`follow`].
pub(crate) fn open_source(
    resolver: &dyn Resolver,
    SourceName { named_by, file, path, make_codec }: SourceName<'_>,
    max_work: WorkLimit,
    look: &mut dyn FnMut(&Object<'_>),
) -> Option<u64> {
    let (_, device) = resolve(resolver, file, named_by).ok()??;
    let opened = metered(&*device, max_work, make_codec, |meter, work| {
        look(&File::open(meter).ok()?.object(path).ok()?);
        Some(work.abs_diff(meter.work_left.get()))
    });
    opened.ok()?
}

struct Outside<'a> {
    validator: &'a Validator,
    resolver: &'a Arc<dyn Resolver>,
    /// Each file's name, the object in the first file that led to it, and what it names.
    pending: VecDeque<(Text, Option<String>, Inventory)>,
    checked: BTreeSet<Text>,
    cycles: CycleSearch,
    report: &'a mut Report,
}

#[derive(Clone, Copy)]
struct Origin<'a> {
    holder: &'a Text,
    path: &'a String,
    structure: Structure,
}

impl Outside<'_> {
    fn target(&mut self, origin: Origin<'_>, target: &Target) {
        let [file, path] = target.stored.each_ref().map(|name| &name[..]);
        let path = target.target.is_some().then_some(path);
        if origin.structure != Structure::Mapping {
            self.look(origin, file, path, true);
            return;
        }
        // Numbered sources end at the first that is absent.
        let names =
            |number| (expand_name(file, number), expand_name(path.unwrap_or_default(), number));
        let is_numbered = names(0) != names(1);
        for (file, path) in (0..).map(names).take_while(|_| file != THIS_FILE) {
            if !self.look(origin, &file, Some(&path), !is_numbered) || !is_numbered {
                break;
            }
        }
    }

    /// Says whether the target is there.
    fn look(
        &mut self,
        origin: Origin<'_>,
        file: &[u8],
        path: Option<&[u8]>,
        is_missed: bool,
    ) -> bool {
        let (rule, cause) = match self.open(origin, file, path) {
            Ok(true) => return true,
            Ok(false) if !is_missed => return false,
            // libhdf5 reads an absent source as the fill value, but cannot do without a raw file.
            Ok(false) if origin.structure == Structure::ExternalFiles => {
                (rule::ABSENT_STORAGE, "it absent".into())
            }
            Ok(false) => (rule::ABSENT_TARGET, "it absent".into()),
            Err(error) if error.kind() == ErrorKind::Corrupt => {
                (rule::BAD_TARGET, format!("that {error}"))
            }
            Err(error) => (rule::UNCHECKED_TARGET, format!("that {error}")),
        };
        let object = path.map_or_else(String::new, |path| format!("{} in ", text(path)));
        self.add(rule, origin, format!("expected {object}\"{}\", and found {cause}", text(file)));
        false
    }

    fn open(
        &mut self,
        origin: Origin<'_>,
        file: &[u8],
        path: Option<&[u8]>,
    ) -> Result<bool, Error> {
        let Some((name, device)) = resolve(&**self.resolver, file, origin.holder)? else {
            return Ok(false);
        };
        if origin.structure != Structure::ExternalFiles && self.checked.insert(name.clone()) {
            self.check(origin, &name, &*device);
        }
        let Some(path) = path else { return Ok(true) };
        let mut options = Options::new().name(name).resolver(self.resolver.clone());
        if let Some(make) = self.validator.make_codec.clone() {
            options = options.codec(move || Codecs::new(Some(make())));
        }
        let object = match open_device(device, options.on_absent_source(|_| ()))?.object(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            found => found?,
        };
        // A cycle through several files has a mapping that leads out of one, and so comes here.
        if origin.structure == Structure::Mapping && self.cycles.finds_one_in(object)? {
            let (path, file) = (text(path), text(file));
            let message = format!(
                "expected sources that end, and found a cycle of them behind {path} in \"{file}\""
            );
            self.add(rule::VIRTUAL_SOURCE, origin, message);
        }
        Ok(true)
    }

    /// Another file's gravest finding is one of this file's too.
    fn check(&mut self, origin: Origin<'_>, name: &Text, device: &Device) {
        let shown = text(name);
        match self.validator.check_alone(device, name) {
            Err(error) => {
                self.add(
                    rule::UNCHECKED_TARGET,
                    origin,
                    format!("expected to read \"{shown}\", and found that {error}"),
                );
            }
            Ok(Report { findings, inventory, .. }) => {
                if let Some(Finding { severity, code, offset, message, .. }) =
                    findings.first().filter(|gravest| gravest.severity > Severity::Warning)
                {
                    let message = format!(
                        "expected \"{shown}\" to be valid, and found {code} at its byte {offset}: {message}"
                    );
                    self.add(Rule { severity: *severity, ..rule::BAD_TARGET }, origin, message);
                }
                let inventory = Inventory { datasets: Default::default(), ..inventory };
                self.pending.push_back((name.clone(), Some(origin.path.clone()), inventory));
            }
        }
    }

    fn add(&mut self, Rule { code, severity }: Rule, origin: Origin<'_>, message: String) {
        let Report { findings, omitted_findings, .. } = self.report;
        if findings.iter().filter(|it| it.severity == severity).count() >= MAX_FINDINGS {
            *omitted_findings = omitted_findings.saturating_add(1);
            return;
        }
        let (structure, path) = (origin.structure, Some(origin.path.clone()));
        findings.push(Finding {
            code,
            severity,
            structure,
            offset: 0,
            size: 1,
            path,
            message,
            option: None,
        });
    }
}
