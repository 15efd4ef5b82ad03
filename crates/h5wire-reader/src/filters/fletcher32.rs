//! The Fletcher-32 filter: a checksum over big-endian 16-bit words, stored behind the data.

use core::ops::ControlFlow;

use h5wire::Reason;
use h5wire::message::FilterId;

use crate::read::data::Bytes;
use crate::{Result, Source, Span};

pub(super) const SIZE: u64 = 4;

/// This many words can be added to two folded sums without an overflow.
const WORDS_PER_FOLD: usize = 256;

/// The checksum of `bytes`, which is stored in little-endian order.
pub fn fletcher32(bytes: &[u8]) -> u32 {
    let mut sums = Sums::default();
    sums.update(bytes);
    sums.finish()
}

/// The length of `bytes` without their checksum, which is verified if that is asked for.
pub(super) fn strip<S: Source + ?Sized>(
    bytes: Bytes<'_, S>,
    chunk: Span<'_, S>,
    verifies: bool,
) -> Result<u64, S> {
    let too_short = chunk.error(Reason::FilterData).with(FilterId::FLETCHER32.0);
    let len = bytes.len().checked_sub(SIZE).ok_or(too_short)?;
    if !verifies {
        return Ok(len);
    }
    let (mut sums, mut stored) = (Sums::default(), [0; 4]);
    bytes.up_to(len).pieces(&mut |piece| {
        sums.update(piece);
        ControlFlow::Continue(())
    })?;
    bytes.fetch(len, &mut stored)?;
    let ([a, b, c, d], computed) = (stored, sums.finish());
    let stored = u32::from_le_bytes(stored);
    // Before 1.6.3, libhdf5 summed little-endian words on such machines. It still accepts that.
    let matches = computed == stored || computed == u32::from_le_bytes([b, a, d, c]);
    chunk.ensure(matches, Reason::Fletcher32, h5wire::Error::pair(stored, computed))?;
    Ok(len)
}

#[derive(Default)]
struct Sums {
    plain: u32,
    running: u32,
}

impl Sums {
    /// Only the last piece may have an odd length.
    fn update(&mut self, piece: &[u8]) {
        let (words, odd) = piece.as_chunks();
        words.chunks(WORDS_PER_FOLD).for_each(|words| self.add(words));
        if let &[high] = odd {
            self.add(&[[high, 0]]);
        }
    }

    fn add(&mut self, words: &[[u8; 2]]) {
        for word in words {
            self.plain = self.plain.wrapping_add(u16::from_be_bytes(*word).into());
            self.running = self.running.wrapping_add(self.plain);
        }
        (self.plain, self.running) = (fold(self.plain), fold(self.running));
    }

    fn finish(&self) -> u32 {
        fold(self.running) << 16 | fold(self.plain)
    }
}

/// Keeps a sum's remainder by 65,535. A multiple other than 0 ends as 65,535, as in libhdf5.
fn fold(sum: u32) -> u32 {
    (sum & 0xffff).wrapping_add(sum >> 16)
}
