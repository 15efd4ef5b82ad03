//! A map that threads can add to without a lock, which `no_std` does not have.

use alloc::boxed::Box;

use once_cell::race::OnceBox;

/// A tree in which each bit of the key picks one of two branches, so it is at most 65 nodes deep.
pub(crate) struct GrowingMap<T>(OnceBox<Node<T>>);

struct Node<T> {
    key: u64,
    value: T,
    branches: [GrowingMap<T>; 2],
}

impl<T> Default for GrowingMap<T> {
    fn default() -> Self {
        Self(OnceBox::new())
    }
}

impl<T> Node<T> {
    fn branch(&self, bits: &mut u64) -> &GrowingMap<T> {
        let ([even, odd], is_even) = (&self.branches, bits.is_multiple_of(2));
        *bits >>= 1;
        if is_even { even } else { odd }
    }
}

impl<T> GrowingMap<T> {
    pub(crate) fn get(&self, key: u64) -> Option<&T> {
        let (mut node, mut bits) = (self.0.get()?, key);
        while node.key != key {
            node = node.branch(&mut bits).0.get()?;
        }
        Some(&node.value)
    }

    /// The key's value, which is the first that any thread gave it.
    pub(crate) fn get_or_insert(&self, key: u64, value: T) -> &T
    where
        T: Clone,
    {
        let new = || Box::new(Node { key, value: value.clone(), branches: Default::default() });
        let (mut node, mut bits) = (self.0.get_or_init(new), key);
        while node.key != key {
            node = node.branch(&mut bits).0.get_or_init(new);
        }
        &node.value
    }
}
