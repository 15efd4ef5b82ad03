//! Reads many short strings that follow each other in a heap with one read.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use h5wire::internal::{checked, until_nul};
use h5wire_reader::internal::methods::*;

use crate::Result;
use crate::device::{Device, Span};
use crate::read::copies::part;
use crate::visit::StoredString;

const SIZE: u64 = 16 << 10;
/// A string follows another if no more lies between them than padding and a few headers.
const MAX_GAP: u64 = 64;

#[derive(Default)]
pub(crate) struct StringWindow<'a> {
    /// Where `bytes` are from. A virtual dataset's strings can be in several files.
    place: Option<Span<'a>>,
    bytes: Vec<u8>,
    last_end: u64,
}

impl<'a> StringWindow<'a> {
    /// As [`StoredString::text`].
    #[inline]
    pub(crate) fn text<'t>(
        &'t mut self,
        string: &StoredString<'t, 'a, Device>,
    ) -> Result<Cow<'t, [u8]>> {
        let &StoredString::Variable(Some(object)) = string else { return Ok(string.text()?) };
        let gap = object.offset().checked_sub(self.last_end);
        self.last_end = object.offset().saturating_add(object.len());
        let at = match self.place.and_then(|place| object.position_in(place)) {
            Some(at) => at,
            None if gap.is_some_and(|gap| gap <= MAX_GAP) && self.move_to(object)? => 0,
            None => return Ok(string.text()?),
        };
        Ok(until_nul(part(&self.bytes, at, object.len())).into())
    }

    /// Gives whether that was worth it.
    fn move_to(&mut self, object: Span<'a>) -> Result<bool> {
        let Some(place) = object.ahead(SIZE).filter(|place| object.len() <= place.len() / 4) else {
            return Ok(false);
        };
        self.place = None;
        self.bytes.resize(checked(place.len()).to().unwrap_or(0), 0);
        place.read_at(0, &mut self.bytes)?;
        self.place = Some(place);
        Ok(true)
    }
}
