//! Checks the caller's pointers, as far as C allows, before Rust has a reference to them.

use core::ffi::{CStr, c_char};
use core::ptr::NonNull;

use crate::error::{Fault, Result};

/// `len` items of the caller's, at an address where they could be.
pub(crate) struct Array<T> {
    start: NonNull<T>,
    len: usize,
    name: &'static str,
}

/// The addresses that an argument takes up.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    start: usize,
    end: usize,
}

impl Extent {
    pub(crate) fn new(start: usize, size: usize) -> Self {
        Self { start, end: start.saturating_add(size) }
    }
}

impl<T> Array<T> {
    pub(crate) fn new(start: *const T, len: usize, name: &'static str) -> Result<Self> {
        if len == 0 {
            return Ok(Self { start: NonNull::dangling(), len, name });
        }
        let refuse = |complaint| Fault::Argument(name, complaint);
        let start = NonNull::new(start.cast_mut()).ok_or(refuse("is NULL"))?;
        if !start.is_aligned() {
            return Err(refuse("is not aligned for its type"));
        }
        let size = len.checked_mul(size_of::<T>()).filter(|&size| isize::try_from(size).is_ok());
        let end = size.and_then(|size| start.addr().checked_add(size));
        end.map(|_| Self { start, len, name }).ok_or(refuse("has a length that no object can have"))
    }

    pub(crate) fn extent(&self) -> Extent {
        Extent::new(self.start.addr().get(), self.len.saturating_mul(size_of::<T>()))
    }

    pub(crate) unsafe fn get<'a>(&self) -> &'a [T] {
        // SAFETY: `new` checked what can be checked, and the contract gives the rest.
        unsafe { core::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }

    /// The items, to be written, unless they overlap anything else that the call borrows.
    pub(crate) unsafe fn get_mut<'a>(&self, borrowed: &[&[Extent]]) -> Result<&'a mut [T]> {
        let Extent { start, end } = self.extent();
        let overlaps = |other: &Extent| start.max(other.start) < end.min(other.end);
        if borrowed.iter().copied().flatten().any(overlaps) {
            return Err(Fault::Argument(self.name, "overlaps another argument"));
        }
        // SAFETY: as in `get`, and no other reference of this call covers these bytes.
        Ok(unsafe { core::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) })
    }
}

/// A place for one result. It is written without a reference, once the call borrows no more.
pub(crate) struct Out<T>(Option<NonNull<T>>);

impl<T> Out<T> {
    pub(crate) fn new(place: *mut T, name: &'static str) -> Result<Self> {
        Ok(Self(Some(Array::new(place, 1, name)?.start)))
    }

    /// A result that the caller can decline with NULL.
    pub(crate) fn optional(place: *mut T, name: &'static str) -> Result<Self> {
        if place.is_null() { Ok(Self(None)) } else { Self::new(place, name) }
    }

    pub(crate) unsafe fn set(self, value: T) -> Result {
        if let Some(place) = self.0 {
            // SAFETY: `new` checked what can be checked, and the contract gives the rest.
            unsafe { place.write(value) };
        }
        Ok(())
    }
}

/// A copy of an argument that is passed by pointer.
pub(crate) unsafe fn value<T: Copy>(place: *const T, name: &'static str) -> Result<T> {
    // SAFETY: `new` checks what can be checked, and the contract gives the rest.
    Ok(unsafe { Array::new(place, 1, name)?.start.read() })
}

pub(crate) unsafe fn string<'a>(start: *const c_char, name: &'static str) -> Result<&'a [u8]> {
    Array::new(start, 1, name)?;
    // SAFETY: the pointer is not null, and by the contract a NUL follows.
    Ok(unsafe { CStr::from_ptr(start) }.to_bytes())
}

pub(crate) fn callback<F>(function: Option<F>, name: &'static str) -> Result<F> {
    function.ok_or(Fault::Argument(name, "is NULL"))
}

/// The first `size` bytes of a buffer for a result.
pub(crate) fn front(buffer: &mut [u8], size: u64) -> Result<&mut [u8]> {
    let front = usize::try_from(size).ok().and_then(|size| buffer.get_mut(..size));
    front.ok_or(Fault::BufferTooSmall(size))
}
