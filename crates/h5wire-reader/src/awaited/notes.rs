//! What the attempts at one step have learnt so far.
//!
//! Bytes and checksums lie one behind another in an array, each after its `Head`. An attempt marks
//! the notes that it uses. The others are dropped behind it, since the step has moved on.

use heapless::Vec;
use zerocopy::little_endian::{U16, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::{Answer, Hashed, Scan, Search, Want};
use crate::error::Checks;
use crate::source::copy;

/// Opening a dataset whose messages are all shared takes seven scans.
const ANSWERS: usize = 12;
/// A checksum's note is the length of its range, and then the checksum.
const HASH_NOTE: usize = size_of::<u64>() + size_of::<u32>();

#[derive(Clone, Copy, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(super) struct Key {
    offset: U64,
    /// 0 for bytes, 255 for a search, and for a checksum one more than its hole.
    kind: u8,
}

impl Key {
    pub(super) fn bytes(offset: u64) -> Self {
        Self { offset: offset.into(), kind: 0 }
    }

    fn search(search: Search) -> Self {
        Self { offset: search.offset.into(), kind: u8::MAX }
    }

    fn hash(range: Hashed) -> Self {
        Self { offset: range.offset.into(), kind: range.hole.unwrap_or(0).saturating_add(1) }
    }
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Head {
    key: Key,
    len: U16,
    is_used: u8,
}

struct Answered {
    scan: ScanKey,
    answer: Checks<Answer>,
    is_used: bool,
}

/// Tells the scans of one file apart.
pub(super) type ScanKey = (u64, u64);

pub(super) struct Notes<const SIZE: usize> {
    bytes: [u8; SIZE],
    /// Those below belong to a step that waits for a scan, and stay.
    held: usize,
    len: usize,
    answers: Vec<Answered, ANSWERS>,
    last_asked: Option<Scan>,
    is_scanning: bool,
    /// Whether the attempt has added a note.
    has_grown: bool,
}

/// The first note of `rest`, which moves on behind it.
fn split_note<'n>(rest: &mut &'n mut [u8]) -> Option<(&'n mut Head, &'n mut [u8])> {
    let head = Head::mut_from_bytes(rest.split_off_mut(..size_of::<Head>())?).ok()?;
    let body = rest.split_off_mut(..usize::from(head.len.get()))?;
    Some((head, body))
}

impl<const SIZE: usize> Notes<SIZE> {
    pub(super) const fn new() -> Self {
        Self {
            bytes: [0; SIZE],
            held: 0,
            len: 0,
            answers: Vec::new(),
            last_asked: None,
            is_scanning: false,
            has_grown: false,
        }
    }

    pub(super) fn clear(&mut self) {
        (self.held, self.len, self.is_scanning, self.has_grown) = (0, 0, false, false);
        self.answers.clear();
    }

    pub(super) fn has_room(&self, len: usize) -> bool {
        u16::try_from(len).is_ok()
            && len.saturating_add(size_of::<Head>()) <= SIZE.abs_diff(self.len)
    }

    /// A new note, for the caller to fill.
    pub(super) fn add(&mut self, key: Key, len: usize) -> Option<&mut [u8]> {
        let head = Head { key, len: u16::try_from(len).ok()?.into(), is_used: 1 };
        let end = self.len.checked_add(size_of::<Head>())?.checked_add(len)?;
        let (front, body) =
            self.bytes.get_mut(self.len..end)?.split_at_mut_checked(size_of::<Head>())?;
        copy(head.as_bytes(), front);
        (self.len, self.has_grown) = (end, true);
        Some(body)
    }

    fn find(&mut self, key: Key, fits: impl Fn(&[u8]) -> bool) -> Option<&mut [u8]> {
        let mut rest = self.bytes.get_mut(..self.len)?;
        let mut notes = core::iter::from_fn(move || split_note(&mut rest));
        let (head, body) = notes.find(|(head, body)| head.key == key && fits(body))?;
        head.is_used = 1;
        Some(body)
    }

    /// Fills `buf` from a note, if there is one.
    pub(super) fn copy(&mut self, key: Key, buf: &mut [u8]) -> bool {
        let len = buf.len();
        self.find(key, |body| body.len() >= len).map(|body| copy(body, buf)).is_some()
    }

    pub(super) fn add_hash(&mut self, range: Hashed, hash: u32) -> Option<()> {
        let (len, rest) = self.add(Key::hash(range), HASH_NOTE)?.split_first_chunk_mut()?;
        *len = range.len.to_le_bytes();
        copy(&hash.to_le_bytes(), rest);
        Some(())
    }

    pub(super) fn hash(&mut self, range: Hashed) -> Result<u32, Want> {
        let want = if self.has_room(HASH_NOTE) { Want::Hash(range) } else { Want::Room };
        let note = self.find(Key::hash(range), |body| body.starts_with(&range.len.to_le_bytes()));
        note.and_then(|note| note.last_chunk()).map(|hash| u32::from_le_bytes(*hash)).ok_or(want)
    }

    /// Notes that a search has passed this many bytes, and gives the most that it ever has.
    pub(super) fn progress(&mut self, search: Search, passed: u64) -> Result<u64, Want> {
        let (key, target) = (Key::search(search), search.target.to_le_bytes());
        let note = self.find(key, |body| body.starts_with(&target));
        if let Some(noted) = note.and_then(|note| note.last_chunk_mut()) {
            let passed = passed.max(u64::from_le_bytes(*noted));
            *noted = passed.to_le_bytes();
            return Ok(passed);
        } else if passed > 0 {
            let note = [target, passed.to_le_bytes()];
            copy(note.as_flattened(), self.add(key, size_of_val(&note)).ok_or(Want::Room)?);
        }
        Ok(passed)
    }

    pub(super) fn answer(&mut self, scan: Scan) -> Result<Checks<Answer>, Want> {
        let want = if self.answers.is_full() { Want::Room } else { Want::Scan };
        self.last_asked = Some(scan);
        let noted = self.answers.iter_mut().find(|noted| noted.scan == scan.key()).ok_or(want)?;
        noted.is_used = true;
        Ok(noted.answer)
    }

    /// Starts the notes of the scan that the step waits for, above its own.
    pub(super) fn hold(&mut self) -> Option<Scan> {
        (self.held, self.is_scanning) = (self.len, true);
        self.last_asked
    }

    /// Replaces the notes of a scan with its answer.
    pub(super) fn release(&mut self, scan: ScanKey, answer: Checks<Answer>) {
        (self.len, self.held, self.is_scanning, self.has_grown) = (self.held, 0, false, true);
        self.answers.push(Answered { scan, answer, is_used: true }).ok();
    }

    /// Ends an attempt, and says whether the next one will find other notes than it did.
    pub(super) fn drop_unused(&mut self) -> bool {
        let before = (self.len, self.answers.len());
        let (mut from, mut to) = (self.held, self.held);
        while let Some(mut rest) = self.bytes.get_mut(from..self.len)
            && let Some((head, body)) = split_note(&mut rest)
        {
            let size = size_of::<Head>().saturating_add(body.len());
            if core::mem::take(&mut head.is_used) != 0 {
                let gap = from.abs_diff(to);
                let moved = self.bytes.get_mut(to..from.saturating_add(size)).unwrap_or_default();
                moved.copy_within(gap.min(moved.len()).., 0);
                to = to.saturating_add(size);
            }
            from = from.saturating_add(size);
        }
        self.len = to;
        if !self.is_scanning {
            self.answers.retain_mut(|noted| core::mem::take(&mut noted.is_used));
        }
        core::mem::take(&mut self.has_grown) || before != (self.len, self.answers.len())
    }
}
