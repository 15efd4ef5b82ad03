//! Many strings in one buffer.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::typed::{Collect, utf8};
use crate::{Elements, FromElements, Result};

/// The strings of a read, in row-major order. They share one buffer, which is faster than a
/// `Vec<String>` with its allocation for each.
///
/// ```
/// # let file = h5wire_file::File::from_bytes(include_bytes!("../../../fixtures/example.h5"))?;
/// let attribute = file.dataset("run/temperature")?.attribute("units")?;
/// let units: h5wire_file::PackedStrings = attribute.read()?;
/// assert_eq!(units.get(0), Some("kelvin"));
/// assert!(units.iter().eq(["kelvin"]));
/// # Ok::<(), h5wire_file::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct PackedStrings {
    text: String,
    /// Where each string ends in `text`, and so where the next starts.
    ends: Vec<usize>,
}

impl PackedStrings {
    /// The number of strings.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The string at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&str> {
        let start = self.ends.get(..index)?.last().map_or(0, |&end| end);
        self.text.get(start..*self.ends.get(index)?)
    }

    /// Each string in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|index| self.get(index).unwrap_or_default())
    }
}

impl fmt::Debug for PackedStrings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl FromElements for PackedStrings {}

impl Collect for PackedStrings {
    fn from_elements(elements: &Elements) -> Result<Self> {
        let mut bytes = Vec::new();
        let ends = elements.decode_each(|stored, reading| {
            let is_lossy = reading.is_lossy;
            match &*reading.text(stored)? {
                text if text.is_ascii() => bytes.extend_from_slice(text),
                text => bytes.extend(utf8(text.into(), is_lossy)?.bytes()),
            }
            Ok(bytes.len())
        })?;
        Ok(Self { text: utf8(bytes, false)?, ends })
    }
}
