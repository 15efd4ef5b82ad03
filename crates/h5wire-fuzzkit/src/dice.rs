//! Choices that never fail. When the input runs out, each takes its first option.

use std::ops::RangeInclusive;

use arbitrary::Unstructured;
use arbitrary::unstructured::Int;

pub(crate) trait Dice {
    fn range<T: Int>(&mut self, range: RangeInclusive<T>) -> T;

    fn one_in(&mut self, chances: u8) -> bool {
        self.range(1..=chances) == chances
    }

    fn flip(&mut self) -> bool {
        self.one_in(2)
    }

    fn pick<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        const { assert!(N > 0) };
        loop {
            if let Some(&option) = self.one_of(&options) {
                return option;
            }
        }
    }

    /// `None` only if there are no options.
    fn one_of<'o, T>(&mut self, options: &'o [T]) -> Option<&'o T> {
        options.get(self.range(0..=options.len().checked_sub(1)?))
    }

    fn noise(&mut self, len: usize) -> Vec<u8> {
        (0..len).map(|_| self.range(0..=u8::MAX)).collect()
    }

    /// Lower-case letters.
    fn word(&mut self, len: RangeInclusive<usize>) -> Vec<u8> {
        (0..self.range(len)).map(|_| self.range(b'a'..=b'z')).collect()
    }
}

impl Dice for Unstructured<'_> {
    fn range<T: Int>(&mut self, range: RangeInclusive<T>) -> T {
        let first = *range.start();
        self.int_in_range(range).unwrap_or(first)
    }
}

/// `len` bytes that depend on `key` alone, on every machine: lookup3 over a counter.
pub(crate) fn entropy(key: [u64; 2], len: usize) -> Vec<u8> {
    let [first, second] = key;
    let hash = |count| h5wire::lookup3([first, second, count].map(u64::to_le_bytes).as_flattened());
    (0..).flat_map(|count| hash(count).to_le_bytes()).take(len).collect()
}
