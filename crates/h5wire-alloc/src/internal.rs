//! What the encoders share with h5wire's other crates. Not part of the stable API.

use alloc::vec::Vec;

pub use crate::writer::{Writer, fit};
use crate::{FormatResult, Selection};

/// The private methods of a [`Selection`].
pub trait SelectionMethods {
    /// Encodes with this version, and this many bytes in each coordinate.
    fn encode_as(&self, version: u8, width: u8) -> FormatResult<Vec<u8>>;
}

impl SelectionMethods for Selection {
    fn encode_as(&self, version: u8, width: u8) -> FormatResult<Vec<u8>> {
        Selection::encode_as(self, version, width)
    }
}
