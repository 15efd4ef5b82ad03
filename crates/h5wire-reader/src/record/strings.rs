//! The strings of a dataset, or of one of its fields.

use core::fmt;
use core::ops::Range;

use h5wire::internal::Atom;
use h5wire::limits::MAX_HEAP_STEPS;
use h5wire::message::StringPadding;
use h5wire::{ErrorKind, Reason};

use super::Field;
use crate::heap::global::HEADER_SIZE;
use crate::{Dataset, Decoder, Error, GlobalHeap, Reader, Result, SelectionRef, Source};

impl<'a, S: Source + ?Sized> Field<'a, S> {
    /// The field's string in `element`, up to its first NUL and less its padding.
    ///
    /// One of fixed length lies in `element`. One of variable length is found through `heap` and,
    /// unless the source lends its bytes, copied to `buf`.
    pub fn string<'b>(
        &self,
        element: &'b [u8],
        heap: &mut GlobalHeap<'a, S>,
        buf: &'b mut [u8],
    ) -> Result<&'b [u8], S>
    where
        'a: 'b,
    {
        let (datatype, stored) = (self.single()?, self.bytes(element)?);
        let (text, is_space_padded) = match datatype.head.atom {
            Atom::String(string) => (stored, string.padding == StringPadding::SPACE_PADDED),
            Atom::VariableString(_) => {
                let text = heap.string(stored, self.file.context_of(datatype.body()))?;
                (text.map(|text| text.load(buf)).transpose()?.unwrap_or_default(), false)
            }
            _ => return Err(datatype.body().error(Reason::WrongType).into()),
        };
        let mut text = text.split(|&byte| byte == 0).next().unwrap_or_default();
        while is_space_padded && let [front @ .., b' '] = text {
            text = front;
        }
        Ok(text)
    }
}

impl<'a, S: Source + ?Sized> Dataset<'a, S> {
    /// The selected strings, of fixed or variable length. Their elements pass through `window`, as
    /// with [`Reader::read`]; one of variable length takes up to 16 bytes of it.
    ///
    /// ```
    /// use h5wire_reader::{Decoder, File, SelectionRef};
    ///
    /// let file = File::from_bytes(include_bytes!("../../../../fixtures/datatypes_v3.h5"))?;
    /// let (dataset, mut decoder) = (file.dataset("variable string")?, Decoder::default());
    /// let (mut window, mut text) = ([0; 64], [0; 80]);
    /// let mut strings = dataset.strings(SelectionRef::ALL, &mut decoder, &mut window)?;
    /// assert_eq!(strings.try_next(&mut text)?, Some(&b"one"[..]));
    /// # Ok::<(), h5wire_reader::Error>(())
    /// ```
    pub fn strings<'r>(
        &'r self,
        selection: SelectionRef<'r>,
        decoder: &'r mut Decoder<'_>,
        window: &'r mut [u8],
    ) -> Result<DatasetStrings<'r, S>, S> {
        self.field_strings(&self.element(), selection, decoder, window)
    }

    /// As [`strings`](Self::strings), for one field of each element.
    pub fn field_strings<'r>(
        &'r self,
        field: &Field<'r, S>,
        selection: SelectionRef<'r>,
        decoder: &'r mut Decoder<'_>,
        window: &'r mut [u8],
    ) -> Result<DatasetStrings<'r, S>, S> {
        let datatype = field.single()?;
        datatype.body().ensure(datatype.is_string(), Reason::WrongType, 0u8)?;
        Ok(DatasetStrings {
            reader: self.reader(selection, decoder)?,
            field: *field,
            element_size: self.datatype().size() as usize,
            window,
            unread: 0..0,
            heap: self.file.global_heap(),
            allowed_steps: self.file.budget().0 / HEADER_SIZE,
        })
    }
}

/// The strings of a dataset. See [`Dataset::strings`].
pub struct DatasetStrings<'a, S: ?Sized = [u8]> {
    reader: Reader<'a, S>,
    field: Field<'a, S>,
    element_size: usize,
    window: &'a mut [u8],
    /// The part of the window whose strings were not given yet.
    unread: Range<usize>,
    heap: GlobalHeap<'a, S>,
    allowed_steps: u64,
}

impl<S: ?Sized> fmt::Debug for DatasetStrings<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DatasetStrings").finish_non_exhaustive()
    }
}

impl<S: Source + ?Sized> DatasetStrings<'_, S> {
    /// The next string, as [`Field::string`] gives it.
    ///
    /// After a device error, or if `buf` is too small, the call can be repeated for the same
    /// string. A string that its heap cannot give is passed over, and hides no other.
    pub fn try_next<'b>(&'b mut self, buf: &'b mut [u8]) -> Result<Option<&'b [u8]>, S> {
        if self.unread.is_empty() {
            self.unread = 0..self.reader.read(self.window)?;
        }
        let Some(rest @ [_, ..]) = self.window.get(self.unread.clone()) else { return Ok(None) };
        let is_in_time = self.heap.steps <= self.allowed_steps;
        self.field.datatype.body().ensure(is_in_time, Reason::HeapSearches, 0u8)?;
        let text = self.field.string(rest, &mut self.heap, buf);
        let can_repeat = |error: &Error<S::Error>| {
            error.format().is_none_or(|error| error.kind() == ErrorKind::BufferTooSmall)
        };
        if !text.as_ref().is_err_and(can_repeat) {
            self.unread.start = self.unread.start.saturating_add(self.element_size);
        }
        self.allowed_steps = self.allowed_steps.saturating_add(MAX_HEAP_STEPS);
        text.map(Some)
    }
}
