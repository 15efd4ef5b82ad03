//! The names of the other files that hold a dataset's elements.

use h5wire::message::{self, ExternalFilesRef, MessageKind};

use crate::heap::local::LocalHeap;
use crate::listing::{Progress, listing};
use crate::span::handle;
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
    list: Option<(message::ExternalFiles<'a>, LocalHeap<'a, S>)>,
    progress: Progress<message::ExternalFile>,
}

listing!(ExternalFiles -> ExternalFile<'a, S>);

impl<'a, S: Source + ?Sized> ExternalFiles<'a, S> {
    /// The next part. After a device error, the call can be repeated.
    pub fn try_next(&mut self) -> Result<Option<ExternalFile<'a, S>>, S> {
        let Some((files, heap)) = &mut self.list else { return Ok(None) };
        let named = |_: &mut _, part: message::ExternalFile| {
            Ok(ExternalFile { name: heap.name(part.name_offset, heap.header)?, part })
        };
        self.progress.step(files, |files| Ok(files.next()), named)
    }
}

/// A part of a dataset that lies in another file.
pub struct ExternalFile<'a, S: ?Sized = [u8]> {
    name: Span<'a, S>,
    part: message::ExternalFile,
}

handle!(ExternalFile { name, part });

impl<'a, S: ?Sized> ExternalFile<'a, S> {
    /// That file's name.
    pub fn name(&self) -> Span<'a, S> {
        self.name
    }

    /// Where the part starts in that file.
    pub fn offset(&self) -> u64 {
        self.part.offset
    }

    /// The size of the part; `None` if it is unlimited.
    pub fn size(&self) -> Option<u64> {
        self.part.size
    }
}
