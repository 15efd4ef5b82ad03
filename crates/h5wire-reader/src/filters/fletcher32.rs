//! The Fletcher-32 filter: a checksum over big-endian 16-bit words, stored behind the data.

use core::num::{NonZeroU32, NonZeroU64};
use core::ops::ControlFlow;

use h5wire::Reason;
use h5wire::internal::Bounded;
use h5wire::internal::methods::*;
use h5wire::message::FilterId;

use super::run::Filtered;
use super::stream::{Damage, Lane};
use crate::read::data::Bytes;
use crate::{Result, Source};

/// The checksum as it lies behind the data.
type StoredSum = [u8; 4];
pub(super) const SIZE: u64 = size_of::<StoredSum>() as u64;

/// This many words can be added to two folded sums without an overflow.
const WORDS_PER_FOLD: usize = 256;

/// How many words are summed side by side, where the processor has vectors and code size is no concern.
const LANES: usize = 16;
const HAS_LANES: bool = !cfg!(any(target_os = "none", target_family = "wasm"));

/// The checksum of `bytes`, which is stored in little-endian order.
pub fn fletcher32(bytes: &[u8]) -> u32 {
    let mut sums = Sums::default();
    sums.update(bytes);
    sums.finish()
}

/// The length of `bytes` without their checksum, which is verified if that is asked for.
pub(super) fn strip<S: Source + ?Sized>(
    bytes: Bytes<'_, S>,
    chunk: &impl Filtered<S>,
) -> Result<u64, S> {
    let too_short = chunk.error(Reason::FilterData).with(FilterId::FLETCHER32.0);
    let len = bytes.len().checked_sub(SIZE).ok_or(too_short)?;
    if !chunk.verifies_checksums() {
        return Ok(len);
    }
    let (mut sums, mut stored) = (Sums::default(), [0; _]);
    bytes.up_to(len).pieces(&mut |piece| {
        sums.update(piece);
        ControlFlow::Continue(())
    })?;
    bytes.fetch(len, &mut stored)?;
    compare(stored, sums.finish()).map_err(|(reason, pair)| chunk.error(reason).with(pair))?;
    Ok(len)
}

fn compare(stored: StoredSum, computed: u32) -> core::result::Result<(), Damage> {
    let ([a, b, c, d], stored) = (stored, u32::from_le_bytes(stored));
    // Before 1.6.3, libhdf5 summed little-endian words on such machines. It still accepts that.
    let matches = computed == stored || computed == u32::from_le_bytes([b, a, d, c]);
    if matches { Ok(()) } else { Err((Reason::Fletcher32, h5wire::Error::pair(stored, computed))) }
}

/// The same checksum, of bytes that come in any order, followed by the stored one.
///
/// The running sum counts the last word once, the one before it twice, and so on. So each byte
/// adds to it by its distance from the end, of which only the remainder by 65,535 words matters.
pub(super) struct ScatteredSum {
    len: Bounded,
    /// The running sum lacks one count of each word, which `verify` adds.
    sums: Sums,
    stored: StoredSum,
}

impl ScatteredSum {
    /// The bytes after which the weights repeat.
    const PERIOD: NonZeroU32 = NonZeroU32::MIN.saturating_add(2 * 0xffff - 1);

    /// For `len` bytes of data.
    pub(super) fn new(len: Bounded) -> Self {
        Self { len, sums: Sums::default(), stored: [0; _] }
    }

    pub(super) fn add(&mut self, lane: &Lane<'_>) {
        lane.scatter(self.len.0, &mut self.stored);
        // An odd length is padded to a word, so a high byte is an odd distance from the last.
        let last = self.len.0.saturating_sub(1) | 1;
        let distance = last.saturating_sub(lane.start.0) % NonZeroU64::from(Self::PERIOD);
        let mut distance = Bounded(u32::try_from(distance).unwrap_or(0));
        let back = lane.step.get() % Self::PERIOD;
        let Sums { plain, running } = &mut self.sums;
        for &byte in lane.bytes.get(..lane.count_before(self.len)).unwrap_or_default() {
            // A word times a weight leaves room in 32 bits for a folded sum.
            let word = Bounded(u32::from(byte) << ((distance.0 & 1) << 3));
            *plain = fold((word + *plain).0);
            *running = fold((word * (distance.0 >> 1) + *running).0);
            if distance < back {
                distance += Self::PERIOD.get();
            }
            distance -= back;
        }
    }

    pub(super) fn verify(&self) -> core::result::Result<(), Damage> {
        let Sums { plain, running } = self.sums;
        let running = fold((Bounded(running) + plain).0);
        compare(self.stored, Sums { plain, running }.finish())
    }
}

#[derive(Default)]
struct Sums {
    plain: u32,
    running: u32,
}

impl Sums {
    /// Only the last piece may have an odd length.
    fn update(&mut self, piece: &[u8]) {
        let (mut words, odd) = piece.as_chunks();
        if HAS_LANES {
            let (rows, rest) = words.as_chunks();
            rows.chunks(WORDS_PER_FOLD).for_each(|rows| self.add_rows(rows));
            words = rest;
        }
        words.chunks(WORDS_PER_FOLD).for_each(|words| self.add(words));
        if let &[high] = odd {
            self.add(&[[high, 0]]);
        }
    }

    fn add(&mut self, words: &[[u8; 2]]) {
        for word in words {
            self.plain = (Bounded(self.plain) + u32::from(u16::from_be_bytes(*word))).0;
            self.running = (Bounded(self.running) + self.plain).0;
        }
        (self.plain, self.running) = (fold(self.plain), fold(self.running));
    }

    /// Each lane has both sums of its own column. Its running sum counts a word once for each row
    /// from the word's own on, where the whole one counts it `LANES` times as often, less its column.
    fn add_rows(&mut self, rows: &[[[u8; 2]; LANES]]) {
        let (mut plain, mut running) = ([0u32; LANES], [0u32; LANES]);
        for row in rows {
            for ((word, plain), running) in row.iter().zip(&mut plain).zip(&mut running) {
                *plain = (Bounded(*plain) + u32::from(u16::from_be_bytes(*word))).0;
                *running = (Bounded(*running) + *plain).0;
            }
        }
        let wide = |sum: u32| Bounded(u64::from(sum));
        let mut all_plain = wide(self.plain);
        let mut all_running = all_plain * rows.as_flattened().len() as u64 + wide(self.running);
        for ((plain, running), column) in plain.into_iter().zip(running).zip(0u64..) {
            all_plain += wide(plain);
            all_running += wide(running) * LANES as u64 - wide(plain) * column;
        }
        // Both are below 2^48, so this leaves them folded.
        let narrow = |Bounded(sum): Bounded<u64>| {
            let sum = Bounded(sum & 0xffff) + (sum >> 16 & 0xffff) + (sum >> 32);
            fold(u32::try_from(sum.0).unwrap_or(0))
        };
        (self.plain, self.running) = (narrow(all_plain), narrow(all_running));
    }

    fn finish(&self) -> u32 {
        fold(self.running) << 16 | fold(self.plain)
    }
}

/// Keeps a sum's remainder by 65,535. A multiple other than 0 ends as 65,535, as in libhdf5.
fn fold(sum: u32) -> u32 {
    (Bounded(sum & 0xffff) + (sum >> 16)).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_give_the_sums_of_single_words() {
        let mixed: [u8; 20_000] = core::array::from_fn(|at| (at.pow(2) / 7).to_le_bytes()[0]);
        for bytes in [mixed, [0xff; _], [0; _]] {
            for len in [0, 30, 32, 34, 8190, 8192, 8226, 20_000] {
                let mut single = Sums::default();
                bytes[..len].as_chunks().0.chunks(1).for_each(|word| single.add(word));
                assert_eq!(fletcher32(&bytes[..len]), single.finish(), "{len}");
            }
        }
    }
}
