//! The names of the other files that hold a dataset's elements.

use h5wire::message::{ExternalFile, ExternalFilesRef, MessageKind};

use crate::heap::local::LocalHeap;
use crate::listing::{Progress, listing};
use crate::{Object, Result, Source, Span};

impl<'a, S: Source + ?Sized> Object<'a, S> {
    /// The parts of a dataset that lie in other files, with those files' names. None is opened.
    /// A source that does not lend its bytes needs room in `buf` for the message.
    pub fn external_files<'b>(&self, buf: &'b mut [u8]) -> Result<ExternalFiles<'b, S>, S>
    where
        'a: 'b,
    {
        let mut list = None;
        if let Some(body) = self.body(MessageKind::EXTERNAL_FILES)? {
            let message = ExternalFilesRef::parse(body.load(buf)?, self.file.context_of(body))?;
            list = Some((message.files(), LocalHeap::open(&self.file, message.heap())?));
        }
        Ok(ExternalFiles { list, progress: Progress::START })
    }
}

/// The parts of a dataset in other files. See [`Object::external_files`].
pub struct ExternalFiles<'a, S: ?Sized = [u8]> {
    list: Option<(h5wire::message::ExternalFiles<'a>, LocalHeap<'a, S>)>,
    progress: Progress<ExternalFile>,
}

/// A file's name, and the part of it that is meant.
type Part<'a, S> = (Span<'a, S>, ExternalFile);

listing!(ExternalFiles -> Part<'a, S>);

impl<'a, S: Source + ?Sized> ExternalFiles<'a, S> {
    /// The next file's name and part. After a device error, the call can be repeated.
    pub fn try_next(&mut self) -> Result<Option<Part<'a, S>>, S> {
        let Some((files, heap)) = &mut self.list else { return Ok(None) };
        let named =
            |_: &mut _, part: ExternalFile| Ok((heap.name(part.name_offset, heap.header)?, part));
        self.progress.step(files, |files| Ok(files.next()), named)
    }
}
