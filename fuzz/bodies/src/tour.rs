//! A record of all that the reader answers about a file, from memory or from a failing device.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt::{Debug, Write};

use h5wire::ErrorKind;
use h5wire_reader::{
    Error, File, LinkTarget, Object, ObjectKind, OutOfRange, Result, Source, Span,
};

/// Objects can share what they list, so a tour of them all would take quadratic time.
const MAX_OBJECTS: usize = 100;
/// A listing runs to its end, and only so many of its items are looked into.
const MAX_ITEMS: usize = 48;

pub trait Fallible: Source<Error = OutOfRange> {
    /// Makes one of the next reads fail, if this source can.
    fn arm(&self) {}
    fn disarm(&self) {}
}

impl Fallible for [u8] {}

/// A source that lends nothing.
pub struct Device<'a> {
    bytes: &'a [u8],
    calls: Cell<u32>,
    reads_until_failure: Cell<Option<u32>>,
}

impl<'a> Device<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, calls: Cell::new(0), reads_until_failure: Cell::new(None) }
    }
}

impl Source for Device<'_> {
    type Error = OutOfRange;

    fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> std::result::Result<(), OutOfRange> {
        self.bytes.read_at(offset, buf).expect("the reader stays inside the source");
        let left = self.reads_until_failure.get();
        self.reads_until_failure.set(left.and_then(|left| left.checked_sub(1)));
        if left == Some(0) {
            buf.fill(0xdb);
            return Err(OutOfRange);
        }
        Ok(())
    }
}

impl Fallible for Device<'_> {
    fn arm(&self) {
        self.calls.set(self.calls.get() + 1);
        // Most calls make few reads, so early failures are the most frequent.
        let noise = self.calls.get().wrapping_mul(0x9e37_79b9) >> 16;
        self.reads_until_failure.set(Some((noise >> 3) % (2 << (noise % 8))));
    }

    fn disarm(&self) {
        self.reads_until_failure.set(None);
    }
}

pub struct Tour<'a, S: ?Sized> {
    source: &'a S,
    log: String,
    /// The first answer that an intact file could not have given.
    pub damage: Option<String>,
}

impl<'a, S: Fallible + ?Sized> Tour<'a, S> {
    pub fn new(source: &'a S) -> Self {
        Self { source, log: String::new(), damage: None }
    }

    /// Shows `visit` each object that hard links reach, once.
    pub fn objects(mut self, mut visit: impl FnMut(&mut Self, Object<'a, S>)) -> Self {
        let source = self.source;
        let Some(file) = self.ask(|| File::open(source)) else { return self };
        let Some(superblock) = self.ask(|| file.superblock()) else { return self };
        let (mut pending, mut seen) = (vec![superblock.root_address()], BTreeSet::new());
        while let Some(address) = pending.pop().filter(|_| seen.len() < MAX_OBJECTS) {
            if seen.insert(address)
                && let Some(object) = self.ask(|| file.object_at(address))
            {
                visit(&mut self, object);
                pending.extend(self.children(object));
            }
        }
        self
    }

    fn children(&mut self, object: Object<'a, S>) -> Vec<u64> {
        let links = (object.kind() == ObjectKind::Group).then(|| self.ask(|| object.links()));
        let Some(mut links) = links.flatten() else { return Vec::new() };
        let targets = self.list(|| Ok(links.try_next()?.map(|link| link.target())));
        let hard =
            |target| if let LinkTarget::Hard(address) = target { Some(address) } else { None };
        targets.into_iter().filter_map(hard).collect()
    }

    /// Makes a call, and makes it again if the device fails. An error is noted.
    pub fn ask<T>(&mut self, mut call: impl FnMut() -> Result<T, S>) -> Option<T> {
        self.source.arm();
        let outcome = match call() {
            Err(Error::Device(_)) => call(),
            outcome => outcome,
        };
        self.source.disarm();
        let error = match outcome {
            Ok(value) => return Some(value),
            Err(error) => error.format().expect("the device fails only once"),
        };
        self.note(error);
        let is_damage = matches!(
            error.kind(),
            ErrorKind::Truncated
                | ErrorKind::Malformed
                | ErrorKind::Checksum
                | ErrorKind::BufferTooSmall
        );
        self.expect(!is_damage, || error.to_string());
        None
    }

    /// As [`ask`](Self::ask), and notes the answer too.
    pub fn show<T: Debug>(&mut self, call: impl FnMut() -> Result<T, S>) -> Option<T> {
        self.ask(call).inspect(|answer| self.note(answer))
    }

    /// Runs a listing to its end, also behind bad items, and gives its first items.
    pub fn list<T: Debug>(&mut self, mut try_next: impl FnMut() -> Result<Option<T>, S>) -> Vec<T> {
        let mut items = Vec::new();
        // Each item takes a byte of the file at least.
        for _ in 0..=self.source.size() {
            match self.show(&mut try_next) {
                Some(None) => return items,
                Some(item) if items.len() < MAX_ITEMS => items.extend(item),
                _ => {}
            }
        }
        panic!("a listing does not end");
    }

    pub fn bytes(&mut self, span: Span<'_, S>) -> Vec<u8> {
        self.ask(|| span.to_vec()).expect("a span lies inside the file")
    }

    pub fn note(&mut self, answer: impl Debug) {
        writeln!(self.log, "{answer:?}").unwrap();
    }

    /// Notes a condition that holds in an intact file.
    pub fn expect(&mut self, holds: bool, what: impl FnOnce() -> String) {
        if !holds && self.damage.is_none() {
            self.damage = Some(what());
            self.note("damage");
        }
    }

    pub fn assert_same<T: ?Sized>(&self, other: &Tour<'_, T>) {
        if self.log != other.log {
            let mut pairs = self.log.lines().zip(other.log.lines()).enumerate();
            panic!("two sources differ: {:?}", pairs.find(|(_, (ours, theirs))| ours != theirs));
        }
    }
}
