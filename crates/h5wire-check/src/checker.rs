//! The walk over a whole file, and the verdict.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::fmt::Arguments;

use h5wire::{Reason, Structure, Superblock};
use h5wire_reader::survey::{Sink, Survey};
use h5wire_reader::{Error, ObjectKind, Source};

use crate::ledger::{Ledger, Place};
use crate::limits::WORK_PER_STEP;
use crate::meter::{File, Halt, Meter, Step, metered};
use crate::rule::{self, Rule};
use crate::values::Collection;
use crate::{Inventory, Options, Report, Severity, Verdict};

/// Checks the file in `source`. Only a failure of the source itself is an error: whatever is
/// wrong with the file is in the report.
pub fn check<S: Source + ?Sized>(source: &S, options: &Options) -> Result<Report, S::Error> {
    metered(source, options.policy.max_work, |meter, work| check_metered(meter, options, work))
}

/// Checks a file that is in memory.
pub fn check_bytes(bytes: &[u8], options: &Options) -> Report {
    // The reader asks for nothing past the end. If it did, the file must not pass.
    let read = |offset, buf: &mut [u8]| bytes.read_at(offset, buf).or(Err(Halt::Work));
    let work = options.policy.max_work.allowance(bytes.size());
    check_metered(&Meter::new(&read, bytes.size(), work), options, work)
}

fn check_metered<'a>(meter: &'a Meter<'a>, options: &'a Options, work: u64) -> Report {
    let (mut ledger, mut inventory) = (Ledger::new(options.byte_map), Inventory::default());
    let outcome = Survey::open(meter, &mut ledger).and_then(|(file, superblock)| {
        let (ledger, inventory) = (&mut ledger, &mut inventory);
        let (collections, by_address, pointers, references) = Default::default();
        Checker {
            meter,
            options,
            file,
            ledger,
            inventory,
            collections,
            by_address,
            pointers,
            references,
            largest_grid: 0,
            followed_elements: 0,
        }
        .whole_file(&superblock)
    });
    (ledger.current, ledger.unlinked_errors) = (None, None);
    let place = Place::at(0, Structure::Superblock);
    match outcome {
        Ok(()) | Err(Error::Device(Halt::Device)) => {}
        Err(Error::Format(fault)) => ledger.fault(fault),
        Err(Error::Device(Halt::Work)) => {
            ledger.add(
                rule::WORK_LIMIT,
                place,
                &format_args!("expected at most {work} units of work, and stopped there"),
            );
        }
        Err(Error::Device(Halt::Objects)) => {
            let most = inventory.objects;
            ledger.add(
                rule::OBJECT_LIMIT,
                place,
                &format_args!("expected at most {most} objects, and found more"),
            );
        }
    }
    judge_cost(&mut ledger, inventory.load_bytes, meter.size(), options);

    let omitted_findings = ledger.omitted;
    let (findings, byte_map) = ledger.finish();
    let verdict = match findings.first().map(|gravest| gravest.severity) {
        None | Some(Severity::Warning) => Verdict::Valid,
        Some(Severity::Unsupported) => Verdict::Unsupported,
        Some(Severity::Refusal) => Verdict::Refused,
        Some(Severity::Error) => Verdict::Corrupt,
    };
    let (valid, file_bytes) = (verdict == Verdict::Valid, meter.size());
    Report { valid, verdict, file_bytes, findings, omitted_findings, inventory, byte_map }
}

fn judge_cost(ledger: &mut Ledger, load: u64, file_size: u64, Options { policy, .. }: &Options) {
    let place = Place::at(0, Structure::Superblock);
    if let Some(most) = policy.passed_size(load) {
        ledger.add(
            rule::LOAD_SIZE_LIMIT,
            place,
            &format_args!("expected at most {most} bytes to load, and found {load}"),
        );
    }
    if let Some(ratio) = policy.passed_ratio(load, file_size) {
        let message = format_args!(
            "expected at most {ratio} times the file's {file_size} bytes to load, and found {load}"
        );
        ledger.add(rule::EXPANSION_LIMIT, place, &message);
    }
}

pub(crate) struct Checker<'c, 'a> {
    pub(crate) meter: &'a Meter<'a>,
    pub(crate) options: &'a Options,
    pub(crate) file: File<'a>,
    pub(crate) ledger: &'c mut Ledger,
    pub(crate) inventory: &'c mut Inventory,
    /// The global heap collections that were surveyed, and where each is in that list.
    pub(crate) collections: Vec<Collection<'a>>,
    pub(crate) by_address: BTreeMap<u64, usize>,
    /// The headers that shared messages point to. They wait, so that links name them first.
    pub(crate) pointers: Vec<u64>,
    /// Addresses that references hold and that were not reached yet.
    pub(crate) references: Vec<PendingReference>,
    /// The most data chunks in one dataset so far.
    pub(crate) largest_grid: u64,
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
                format_args!("expected the file to end here, and found {size} more bytes"),
            );
        }
        if let Some(address) = superblock.extension_address() {
            self.attempt(|checker| checker.extension(address))?;
        }
        self.ledger.objects.reach(superblock.root_address(), None, b"");
        let mut checked = self.objects_from(0)?;
        while let Some(PendingReference { address, holder, offset }) = self.references.pop() {
            self.ledger.current = holder;
            self.referenced(address, offset)?;
            checked = self.objects_from(checked)?;
        }
        Ok(())
    }

    /// Checks the queued objects and all that they lead to. Returns the new length of the queue.
    fn objects_from(&mut self, first: usize) -> Step<usize> {
        let mut index = first;
        loop {
            if index == self.ledger.objects.nodes.len() {
                self.pointers
                    .drain(..)
                    .for_each(|address| self.ledger.objects.reach_unnamed(address));
            }
            let Some(address) = self.ledger.objects.nodes.get(index).map(|node| node.address)
            else {
                break;
            };
            if self.options.policy.max_objects == Some(self.inventory.objects) {
                return Err(Error::Device(Halt::Objects));
            }
            self.inventory.objects = self.inventory.objects.saturating_add(1);
            self.ledger.current = Some(index);
            self.attempt(|checker| checker.object(address, index))?;
            index = index.wrapping_add(1);
        }
        if first == 0 {
            self.link_counts();
        }
        Ok(index)
    }

    fn link_counts(&mut self) {
        for index in 0..self.ledger.objects.nodes.len() {
            let Some(node) = self.ledger.objects.nodes.get(index) else { break };
            let (uses, offset) = (node.uses, self.offset_of(node.address));
            if let Some(stated) = node.stated_uses.filter(|&stated| u64::from(stated) != uses) {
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
        if self.ledger.objects.contains(address) {
            return Ok(());
        }
        self.ledger.unlinked_errors = Some(if self.options.policy.restricts() {
            Severity::Refusal
        } else {
            Severity::Warning
        });
        match self.file.object_at(address) {
            Ok(object) if object.kind() != ObjectKind::Other => {
                self.ledger.objects.reach_unnamed(address)
            }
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

    /// Adds to what the file takes to load.
    pub(crate) fn load(&mut self, bytes: u64) {
        self.inventory.load_bytes = self.inventory.load_bytes.saturating_add(bytes);
    }

    /// Charges for text that goes into the inventory, so that its memory is bounded too.
    pub(crate) fn keep(&self, texts: &[&str]) -> Step {
        texts.iter().try_for_each(|text| {
            self.meter.charge((text.len() as u64).saturating_mul(WORK_PER_STEP))
        })
    }
}
