//! Global heap collections: section III.E of the specification.

use alloc::vec::Vec;

use h5wire::internal::checked;

use crate::writer::{Writer, fit};
use crate::{FormatContext, FormatError, FormatResult};

/// A collection and each object in it start with 8 bytes and a length, padded to 8.
const HEAD_SIZE: usize = 16;

/// A collection of the global heap, which holds variable-length values, the targets of
/// [references](crate::Reference) and [mapping blocks](crate::MappingBlock).
///
/// ```
/// use h5wire_alloc::{FormatContext, heap::GlobalHeap};
///
/// let mut heap = GlobalHeap::default();
/// assert_eq!(heap.insert(b"kelvin")?, 1);
/// assert_eq!(heap.encode(&FormatContext::default_v3())?.len(), GlobalHeap::MIN_SIZE);
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GlobalHeap {
    objects: Vec<Vec<u8>>,
    /// The bytes of the objects, with their heads.
    used: usize,
}

impl GlobalHeap {
    /// The least size of a collection that libhdf5 accepts.
    pub const MIN_SIZE: usize = 4096;

    /// Adds an object, and gives the index of its [`GlobalHeapId`](h5wire::GlobalHeapId). A
    /// collection holds 65,535.
    pub fn insert(&mut self, object: &[u8]) -> FormatResult<u32> {
        let index: Option<u16> = (checked(self.objects.len()) + 1).to();
        let index = index
            .ok_or_else(|| FormatError::unsupported("more than 65,535 objects in a collection"))?;
        self.used = fit(checked(object.len()).align8() + HEAD_SIZE + self.used)?;
        self.objects.push(object.into());
        Ok(index.into())
    }

    /// Whether the collection still has [`MIN_SIZE`](Self::MIN_SIZE) with one more object of
    /// `size` bytes.
    pub fn has_room(&self, size: usize) -> bool {
        (checked(Self::MIN_SIZE) - HEAD_SIZE - self.used - HEAD_SIZE - checked(size).align8())
            .get()
            .is_some()
    }

    /// Encodes the collection. Nothing in it depends on its address.
    pub fn encode(&self, ctx: &FormatContext) -> FormatResult<Vec<u8>> {
        let size = fit::<usize>(checked(self.used) + HEAD_SIZE)?.max(Self::MIN_SIZE);
        let mut out = Writer::new(ctx)?;
        let head = |out: &mut Writer, front: [u8; 8], size: usize| {
            out.put(&front);
            out.length(size).map(|()| out.align8(0))
        };
        head(&mut out, *b"GCOL\x01\0\0\0", size)?;
        // The reference count that follows the index is 0 in every object that libhdf5 writes.
        for (index, object) in (1u64..).zip(&self.objects) {
            head(&mut out, index.to_le_bytes(), object.len())?;
            out.put(object);
            out.align8(0);
        }
        // Object 0 is the free space, unless that is too small for a head.
        let free = size.saturating_sub(out.bytes.len());
        if free >= HEAD_SIZE {
            head(&mut out, [0; 8], free)?;
        }
        out.bytes.resize(size, 0);
        Ok(out.bytes)
    }
}
