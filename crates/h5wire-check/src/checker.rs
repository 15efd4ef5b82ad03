//! The walk over a whole file, and the verdict.

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;
use core::fmt::Arguments;

use h5wire::message::FilterId;
use h5wire::{Reason, Structure, Superblock};
use h5wire_file::internal::{Graph, HeapIndex, OtherFormat, Size, counted};
use h5wire_reader::internal::{Sink, Survey};
use h5wire_reader::{Codec, Error, ObjectKind, Source};

use crate::cost::{self, Load};
use crate::ledger::{Ledger, Place};
use crate::limits::WORK_PER_STEP;
use crate::meter::{File, Halt, Meter, Object, Step, WorkCounter, metered};
use crate::rule::{self, Rule};
use crate::validator::MakeCodec;
use crate::{Coverage, Inventory, Options, Report, Severity, Verdict};

/// Checks the file in `source`. Only a failure of the source itself is an error: whatever is
/// wrong with the file is in the report.
pub fn check<S: Source + ?Sized>(source: &S, options: &Options) -> Result<Report, S::Error> {
    check_with(source, options, Extras::default())
}

impl Verdict {
    /// That of findings whose gravest is first.
    pub(crate) fn of(findings: &[crate::Finding]) -> Self {
        match findings.first().map(|gravest| gravest.severity) {
            None | Some(Severity::Warning) => Self::Valid,
            Some(Severity::Unsupported) => Self::Unsupported,
            Some(Severity::Refusal) => Self::Refused,
            Some(Severity::Error) => Self::Corrupt,
        }
    }
}

/// What a [`Validator`](crate::Validator) adds to the options.
#[derive(Default)]
pub(crate) struct Extras<'a> {
    pub(crate) allowed_filters: &'a [FilterId],
    pub(crate) codec: Option<Box<dyn Codec>>,
    pub(crate) make_codec: Option<&'a MakeCodec>,
    /// As the user said, unless that is the caller's thread alone.
    #[cfg(feature = "std")]
    pub(crate) threads: Option<usize>,
    /// Opens sources in other files, for the file of this name.
    pub(crate) resolver: Option<(&'a OpenSource, &'a [u8])>,
}

/// Shows the object at a path of a file that another names. Gives the work that this took, unless
/// it is not to be had.
pub(crate) type OpenSource =
    dyn Fn(SourceName<'_>, &mut dyn FnMut(&Object<'_>)) -> Option<u64> + Send + Sync;

#[derive(Clone, Copy)]
pub(crate) struct SourceName<'a> {
    pub(crate) named_by: &'a [u8],
    pub(crate) file: &'a [u8],
    pub(crate) path: &'a [u8],
    /// For the filtered heaps on the way.
    pub(crate) make_codec: Option<&'a MakeCodec>,
}

pub(crate) fn check_with<S: Source + ?Sized>(
    source: &S,
    options: &Options,
    extras: Extras<'_>,
) -> Result<Report, S::Error> {
    let make_codec = extras.make_codec;
    let job = |meter: &WorkCounter<'_>, work| check_metered(meter, options, extras, work);
    metered(source, options.policy.max_work, make_codec, job)
}

/// Checks a file that is in memory.
pub fn check_bytes(bytes: &[u8], options: &Options) -> Report {
    // The reader asks for nothing past the end. If it did, the file must not pass.
    let read = |offset, buf: &mut [u8]| bytes.read_at(offset, buf).or(Err(Halt::Work));
    let work = options.policy.max_work.allowance(bytes.size());
    check_metered(&WorkCounter::new(&read, bytes.size(), work), options, Extras::default(), work)
}

fn check_metered<'a>(
    meter: &'a WorkCounter<'a>,
    options: &'a Options,
    extras: Extras<'a>,
    work: u64,
) -> Report {
    #[cfg(feature = "codecs")]
    let extras = Extras {
        codec: Some(Box::new(h5wire_file::internal::Codecs::new(extras.codec))),
        ..extras
    };
    let mut ledger = Ledger::new(meter.size(), options.byte_map);
    let (mut inventory, mut coverage) = (Inventory::default(), Coverage::default());
    let mut load = Load::default();
    let outcome = Survey::open(meter.source(), &mut ledger).and_then(|(file, superblock)| {
        let (ledger, inventory) = (&mut ledger, &mut inventory);
        ledger.objects = Graph::new(file.data_size());
        let (heap, link_counts, pointers, references) = Default::default();
        Checker {
            meter,
            options,
            extras,
            coverage: &mut coverage,
            file,
            ledger,
            inventory,
            heap,
            link_counts,
            pointers,
            references,
            load: &mut load,
            virtual_sources: Vec::new(),
            followed_elements: 0,
        }
        .whole_file(&superblock)
    });
    (ledger.current, ledger.unlinked_errors) = (None, None);
    let place = Place::at(0, Structure::Superblock);
    let mut other_format = None;
    match outcome {
        Ok(()) | Err(Error::Device(Halt::Device)) => {}
        Err(Error::Format(fault)) => {
            let code = fault.reason().code();
            other_format =
                (fault.reason() == Reason::NotHdf5).then(|| OtherFormat::of(meter)).flatten();
            match &other_format {
                Some(format) => ledger.add(Rule { code, severity: Severity::Error }, place, format),
                None => ledger.fault(fault),
            }
        }
        Err(Error::Device(Halt::Work)) => {
            let most = Size(work);
            let message = format_args!("expected at most {most} of work, and stopped there");
            ledger.add(rule::WORK_LIMIT, place, &message);
        }
        Err(Error::Device(Halt::Objects)) => {
            let most = counted(inventory.objects, "object");
            let message = format_args!("expected at most {most}, and found more");
            ledger.add(rule::OBJECT_LIMIT, place, &message);
        }
    }
    #[cfg(feature = "codecs")]
    crate::overlay::judge_cache_image(&meter.overlays, &mut ledger);
    inventory.load_bytes = load.total();
    inventory.partial = outcome.is_err() || ledger.is_partial || coverage.not_followed.datasets > 0;
    judge_cost(&mut ledger, &inventory, meter.size(), options);

    let omitted_findings = ledger.omitted;
    let found = ledger.finish();
    #[cfg(feature = "codecs")]
    let found = crate::overlay::relocated(&meter.overlays, found);
    let (findings, byte_map) = found;
    let verdict = Verdict::of(&findings);
    let (valid, file_bytes) = (verdict == Verdict::Valid, meter.size());
    let other_format = other_format.map(|format| format.name);
    Report {
        valid,
        verdict,
        file_bytes,
        other_format,
        findings,
        omitted_findings,
        inventory,
        coverage,
        byte_map,
    }
}

fn judge_cost(ledger: &mut Ledger, all: &Inventory, file_size: u64, options: &Options) {
    let (policy, load) = (&options.policy, Size(all.load_bytes));
    let costliest = all.datasets.iter().rev().max_by_key(|dataset| dataset.load_bytes);
    let mut refuse = |rule, most: Arguments<'_>| {
        let mut message = format!("expected at most {most} to load, and found {load:#}");
        if let Some(dataset) = costliest {
            ledger.current = ledger.objects.find(dataset.address);
            let (path, size) = (&dataset.path, Size(dataset.load_bytes));
            message = format!("{message}; the dataset that costs most is {path}, at {size}");
        }
        ledger.add(rule, Place::at(0, Structure::Superblock), &message);
    };
    if let Some(most) = policy.passed_size(load.0) {
        refuse(rule::LOAD_SIZE_LIMIT, format_args!("{}", Size(most)));
    }
    if let Some(ratio) = policy.passed_ratio(load.0, file_size) {
        refuse(rule::EXPANSION_LIMIT, format_args!("{ratio} times the file's {}", Size(file_size)));
    }
}

pub(crate) struct Checker<'c, 'a> {
    pub(crate) meter: &'a WorkCounter<'a>,
    pub(crate) options: &'a Options,
    pub(crate) extras: Extras<'a>,
    pub(crate) coverage: &'c mut Coverage,
    pub(crate) file: File<'a>,
    pub(crate) ledger: &'c mut Ledger,
    pub(crate) inventory: &'c mut Inventory,
    pub(crate) heap: HeapIndex<'a, Meter<'a>>,
    /// For each object that was checked, the link count in its header, if that was read.
    pub(crate) link_counts: Vec<Option<u32>>,
    /// The headers that shared messages point to. They wait, so that links name them first.
    pub(crate) pointers: Vec<u64>,
    /// Addresses that references hold and that were not reached yet.
    pub(crate) references: Vec<PendingReference>,
    pub(crate) load: &'c mut Load,
    /// The addresses of virtual datasets, each with that of a source which is virtual too.
    pub(crate) virtual_sources: Vec<(u64, u64)>,
    /// How many elements had their values followed. A dataset's others are its fill value.
    pub(crate) followed_elements: u64,
}

pub(crate) struct PendingReference {
    pub(crate) address: u64,
    /// The object that holds the reference, and where in the file.
    pub(crate) holder: Option<usize>,
    pub(crate) offset: u64,
}

impl<'a> Checker<'_, 'a> {
    fn whole_file(&mut self, superblock: &Superblock) -> Step {
        let end = superblock.offset().saturating_add(superblock.data_size());
        if let Some(size @ 1..) = self.meter.size().checked_sub(end) {
            let place = Place { structure: Structure::Superblock, offset: end, size };
            self.add(
                rule::TRAILING_BYTES,
                place,
                format_args!("expected the file to end here, and found {} more", Size(size)),
            );
        }
        if let Some(address) = superblock.extension_address() {
            self.attempt(|checker| checker.extension(address))?;
        }
        self.ledger.objects.add_start(superblock.root_address(), b"");
        self.reachable_objects()?;
        self.compare_link_counts();
        self.virtual_cycles()?;
        while let Some(PendingReference { address, holder, offset }) = self.references.pop() {
            self.ledger.current = holder;
            self.referenced(address, offset)?;
            self.reachable_objects()?;
        }
        Ok(())
    }

    /// Checks the objects that were reached and all that they lead to, breadth first.
    fn reachable_objects(&mut self) -> Step {
        loop {
            let node = self.link_counts.len();
            if node < self.ledger.objects.nodes().len() {
                self.next_object(node)?;
            } else if let Some(step) = self.ledger.objects.step() {
                self.ledger.current = Some(step.parent);
                self.link(&step.link)?;
            } else if let Some(address) = self.pointers.pop() {
                self.reach_unnamed(address);
            } else {
                return Ok(());
            }
        }
    }

    fn next_object(&mut self, node: usize) -> Step {
        if self.options.policy.max_objects == Some(self.inventory.objects) {
            return Err(Error::Device(Halt::Objects));
        }
        self.inventory.objects = self.inventory.objects.saturating_add(1);
        self.load.keep(1, cost::PER_OBJECT);
        self.load.keep(1, cost::name_size(self.ledger.objects.path_size(node)));
        self.link_counts.push(None);
        self.ledger.current = Some(node);
        self.attempt(|checker| checker.object(checker.ledger.objects.address(node), node))?;
        #[cfg(feature = "codecs")]
        self.attempt(Self::heap_filters)?;
        Ok(())
    }

    fn reach_unnamed(&mut self, address: u64) {
        self.ledger.objects.add_start(address, format!("@{address}").as_bytes());
    }

    fn compare_link_counts(&mut self) {
        for index in 0..self.link_counts.len() {
            let Some(node) = self.ledger.objects.nodes().get(index) else { break };
            let (uses, offset) = (node.uses, self.offset_of(node.address));
            let stated = self.link_counts.get(index).copied().flatten();
            if let Some(stated) = stated.filter(|&stated| u64::from(stated) != uses) {
                self.ledger.current = Some(index);
                let message = format_args!("expected a link count of {uses}, and found {stated}");
                self.add(rule::LINK_COUNT, Place::at(offset, Structure::ObjectHeader), message);
            }
        }
    }

    /// A reference can lead to an object that no link does, and libhdf5 opens it. It can also
    /// outlive its object, whose remains are no damage to the file. But a fault there ends a part
    /// of the check, behind which anything could hide from a policy.
    fn referenced(&mut self, address: u64, offset: u64) -> Step {
        if self.ledger.objects.find(address).is_some() {
            return Ok(());
        }
        self.ledger.unlinked_errors = Some(if self.options.policy.restricts() {
            Severity::Refusal
        } else {
            Severity::Warning
        });
        match self.file.object_at(address) {
            Ok(object) if object.kind() != ObjectKind::Other => self.reach_unnamed(address),
            Err(halt @ Error::Device(_)) => return Err(halt),
            Err(Error::Format(limit)) if limit.reason() == Reason::HeaderTooTangled => {
                self.ledger.fault(limit)
            }
            _ => {
                let place = Place::at(offset, Structure::Reference);
                let message =
                    format_args!("expected an object at address {address}, and found none");
                self.add(rule::DANGLING_REFERENCE, place, message);
            }
        }
        Ok(())
    }

    pub(crate) fn offset_of(&self, address: u64) -> u64 {
        self.file.context().offset_of(address).unwrap_or(u64::MAX)
    }

    pub(crate) fn survey(&mut self) -> Survey<'_, 'a, Meter<'a>> {
        Survey::new(self.file, self.ledger)
    }

    pub(crate) fn add(&mut self, rule: Rule, place: Place, message: Arguments<'_>) {
        self.ledger.add(rule, place, &message);
    }

    /// Runs a step, and records the fault that ends it, so that the check goes on.
    pub(crate) fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Step) -> Step {
        let outcome = step(self);
        self.record(outcome)
    }

    pub(crate) fn record(&mut self, outcome: Step) -> Step {
        let Err(Error::Format(fault)) = outcome else { return outcome };
        self.ledger.fault(fault);
        Ok(())
    }

    /// Charges for text that goes into the inventory, so that its memory is bounded too.
    pub(crate) fn keep(&self, texts: &[&str]) -> Step {
        texts.iter().try_for_each(|text| {
            self.meter.charge((text.len() as u64).saturating_mul(WORK_PER_STEP))
        })
    }
}
