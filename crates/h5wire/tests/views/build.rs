//! Building bytes, and reading faults.

use std::fmt::Debug;

use h5wire::message::MessageKind;
use h5wire::{Context, Reason, Result, lookup3};

pub(crate) const UNDEFINED: u64 = u64::MAX;

/// Little-endian fields in a row. An integer with no suffix is one byte.
macro_rules! bytes {
    ($($field:expr),* $(,)?) => {{
        let mut bytes = Vec::<u8>::new();
        $($crate::build::Field::write(&$field, &mut bytes);)*
        bytes
    }};
}

pub(crate) trait Field {
    fn write(&self, bytes: &mut Vec<u8>);
}

macro_rules! integer_fields {
    ($($integer:ty),*) => {$(
        impl Field for $integer {
            fn write(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }
        }
    )*};
}
integer_fields!(u8, u16, u32, u64);

impl Field for i32 {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push((*self).try_into().unwrap());
    }
}

impl<T: Field> Field for [T] {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|field| field.write(bytes));
    }
}

impl<T: Field, const N: usize> Field for [T; N] {
    fn write(&self, bytes: &mut Vec<u8>) {
        self[..].write(bytes);
    }
}

impl<T: Field> Field for Vec<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        self[..].write(bytes);
    }
}

impl<T: Field + ?Sized> Field for &T {
    fn write(&self, bytes: &mut Vec<u8>) {
        T::write(self, bytes);
    }
}

pub(crate) fn checksummed(bytes: Vec<u8>) -> Vec<u8> {
    bytes![bytes, lookup3(&bytes)]
}

pub(crate) fn patched(bytes: &[u8], at: usize, field: impl Field) -> Vec<u8> {
    let field = bytes![field];
    bytes![bytes[..at], field, bytes[at + field.len()..]]
}

pub(crate) fn sized(address_size: u8, length_size: u8) -> Context {
    Context::default().with_sizes(address_size, length_size).unwrap()
}

#[track_caller]
pub(crate) fn fault<T: Debug>(result: Result<T>) -> (Reason, u64) {
    let error = result.unwrap_err();
    (error.reason(), error.offset())
}

pub(crate) fn message_v1(kind: MessageKind, flags: u8, body: &[u8]) -> Vec<u8> {
    bytes![kind.0, body.len() as u16, flags, [0; 3], body]
}

pub(crate) fn message_v2(kind: MessageKind, flags: u8, body: &[u8]) -> Vec<u8> {
    bytes![kind.0 as u8, body.len() as u16, flags, body]
}

/// Its messages start at byte 16.
pub(crate) fn header_v1(message_count: u16, messages: &[u8]) -> Vec<u8> {
    bytes![1, 0, message_count, 1u32, messages.len() as u32, [0; 4], messages]
}

/// Its messages start at byte 8.
pub(crate) fn header_v2(messages: &[u8]) -> Vec<u8> {
    checksummed(bytes![b"OHDR", 2, 1, messages.len() as u16, messages])
}
