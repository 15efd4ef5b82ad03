//! Jenkins' lookup3, the checksum of HDF5 metadata and the hash of link and attribute names.

use crate::internal::after;

const BLOCK: usize = 12;

/// The lookup3 hash of `bytes`, with seed 0.
///
/// ```
/// assert_eq!(h5wire::lookup3(b"Four score and seven years ago"), 0x1777_0551);
/// ```
pub fn lookup3(bytes: &[u8]) -> u32 {
    let mut state = Mixer::new(bytes.len() as u64);
    let last = state.absorb_all_but_last(bytes);
    // Overlapping the previous block avoids a copy of variable length, but takes flash.
    match (bytes.last_chunk::<16>(), u32::try_from(16usize.abs_diff(last.len()) << 3)) {
        (Some(&tail), Ok(surplus_bits)) if cfg!(not(target_os = "none")) => {
            let padded = u128::from_le_bytes(tail).unbounded_shr(surplus_bits).to_le_bytes();
            let [block @ .., _, _, _, _] = padded;
            state.finish(&block)
        }
        _ => state.finish_short(last),
    }
}

/// [`lookup3`] over bytes that arrive in pieces. The hash is seeded with the total length.
///
/// ```
/// let mut hash = h5wire::Lookup3::new(10);
/// hash.update(b"Four ");
/// hash.update(b"score");
/// assert_eq!(hash.finish(), h5wire::lookup3(b"Four score"));
/// ```
#[derive(Clone, Debug)]
pub struct Lookup3 {
    state: Mixer,
    held: [u8; BLOCK],
    held_len: usize,
}

impl Lookup3 {
    /// Starts the hash of `len` bytes in all.
    pub fn new(len: u64) -> Self {
        Self { state: Mixer::new(len), held: [0; BLOCK], held_len: 0 }
    }

    /// The same with a seed. A shared message's is its type.
    pub(crate) fn seeded(len: u64, seed: u32) -> Self {
        Self::new(len.wrapping_add(seed.into()))
    }

    /// Adds the next piece.
    pub fn update(&mut self, bytes: &[u8]) {
        let rest = self.hold(bytes);
        if !rest.is_empty() {
            self.state.absorb(&self.held);
            self.held_len = 0;
            let last = self.state.absorb_all_but_last(rest);
            self.hold(last);
        }
    }

    /// The hash, once all the bytes announced to [`new`](Self::new) were added.
    pub fn finish(&self) -> u32 {
        self.state.finish_short(self.held.get(..self.held_len).unwrap_or_default())
    }

    /// Tops up the held block, and returns what did not fit.
    fn hold<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let mut bytes = bytes.iter();
        for (slot, byte) in self.held.iter_mut().skip(self.held_len).zip(&mut bytes) {
            *slot = *byte;
            self.held_len = after(self.held_len);
        }
        bytes.as_slice()
    }
}

#[derive(Clone, Copy, Debug)]
struct Mixer([u32; 3]);

impl Mixer {
    #[inline]
    fn new(len: u64) -> Self {
        let [low @ .., _, _, _, _] = len.to_le_bytes();
        Self([u32::from_le_bytes(low).wrapping_add(0xdead_beef); 3])
    }

    #[inline]
    fn plus(self, block: &[u8; BLOCK]) -> [u32; 3] {
        let mut words = self.0;
        for (word, bytes) in words.iter_mut().zip(block.as_chunks().0) {
            *word = word.wrapping_add(u32::from_le_bytes(*bytes));
        }
        words
    }

    #[inline]
    fn absorb(&mut self, block: &[u8; BLOCK]) {
        let round = |[x, y, z]: [u32; 3], bits| {
            [y, z.wrapping_add(y), x.wrapping_sub(z) ^ z.rotate_left(bits)]
        };
        self.0 = round(round(round(round(round(round(self.plus(block), 4), 6), 8), 16), 19), 4);
    }

    /// The last block, of 1 to 12 bytes, is mixed by another rule, so it is returned.
    #[inline]
    fn absorb_all_but_last<'a>(&mut self, mut bytes: &'a [u8]) -> &'a [u8] {
        while let Some((block, rest @ [_, ..])) = bytes.split_first_chunk() {
            self.absorb(block);
            bytes = rest;
        }
        bytes
    }

    #[inline]
    fn finish(self, block: &[u8; BLOCK]) -> u32 {
        let round = |[x, y, z]: [u32; 3], bits| [y, (z ^ y).wrapping_sub(y.rotate_left(bits)), x];
        let [_, hash, _] = [14, 11, 25, 16, 4, 14, 24].into_iter().fold(self.plus(block), round);
        hash
    }

    fn finish_short(self, last: &[u8]) -> u32 {
        let [_, _, hash_of_nothing] = self.0;
        let mut block = [0; BLOCK];
        block.iter_mut().zip(last).for_each(|(slot, byte)| *slot = *byte);
        if last.is_empty() { hash_of_nothing } else { self.finish(&block) }
    }
}
