//! The loops whose length the file sets, which the traversal offers to its source.

use core::ops::ControlFlow;

use h5wire::GlobalHeapId;
use h5wire::internal::Envelope;
use h5wire::message::MessageKind;

use super::notes::ScanKey;
use super::{AsyncCache, AsyncSource};
use crate::heap::global::HeapSearch;
use crate::object::cursor::{FirstChunk, HeaderCursor};
use crate::object::opening::{Header, Opening};
use crate::span::TEXT_PIECE;
use crate::{DriverError, Error, File, Result, Source, Span};

/// Up to here, the bytes of a search are simply noted.
const SHORT_SEARCH: u64 = 64;

/// What a source may work out by itself. No other crate can name it.
#[allow(private_interfaces, reason = "only this crate looks inside")]
#[derive(Clone, Copy)]
pub enum Question {
    /// The lookup3 hash of a range.
    Hash(Hashed),
    /// A loop over a structure.
    Scan(Scan),
    /// How far a search has come. It has come at least this far.
    Progress(Search, u64),
}

/// The result of a [`Question`].
#[allow(private_interfaces, reason = "only this crate looks inside")]
#[derive(Clone, Copy)]
pub enum Answer {
    /// The hash.
    Hash(u32),
    /// What opening an object found.
    Header(Header),
    /// A message's envelope and the offset of its body, if there is one.
    Message(Option<(Envelope, u64)>),
    /// A search that is about to end.
    Heap(HeapSearch),
    /// The bytes that a search has passed.
    Progress(u64),
}

#[derive(Clone, Copy)]
pub(crate) struct Hashed {
    pub(crate) offset: u64,
    pub(crate) len: u64,
    /// Where in the range a checksum lies, which counts as zeros.
    pub(crate) hole: Option<u8>,
}

/// A search through a text, which needs no state but its place.
#[derive(Clone, Copy)]
pub(crate) struct Search {
    pub(super) offset: u64,
    /// Tells apart what is searched for.
    pub(super) target: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Scan {
    /// The file's settings, with no source behind them.
    file: File<'static, ()>,
    subject: Subject,
}

#[derive(Clone, Copy)]
enum Subject {
    Header(u64),
    Message(FirstChunk, MessageKind),
    Heap(GlobalHeapId, HeapSearch),
}

impl Scan {
    pub(super) fn key(&self) -> ScanKey {
        match self.subject {
            Subject::Header(address) => (address, 0),
            Subject::Message(first, kind) => (first.address, 1 << 32 | u64::from(kind.0)),
            Subject::Heap(id, _) => (id.collection, 2 << 32 | u64::from(id.index)),
        }
    }
}

impl<S: Source + ?Sized> Span<'_, S> {
    /// The search for `target` in this text and the bytes that it has passed, if the source
    /// remembers such things.
    #[inline(always)]
    pub(crate) fn bookmark(self, target: impl FnOnce() -> u64) -> Option<(Search, u64)> {
        let ask = |search| self.source().answer(Question::Progress(search, 0));
        let any = Search { offset: self.offset(), target: 0 };
        let search = ask(any).filter(|_| self.len() > SHORT_SEARCH).map(|_| target());
        let search = Search { target: search?, ..any };
        match ask(search)? {
            Ok(Answer::Progress(passed)) => Some((search, passed.min(self.len()))),
            // The next read fails too.
            _ => None,
        }
    }

    /// As `pieces`, from a bookmark on, which is moved along.
    #[inline(always)]
    pub(crate) fn search<B>(
        self,
        bookmark: Option<(Search, u64)>,
        mut visit: impl FnMut(u64, &[u8]) -> ControlFlow<B>,
    ) -> Result<Option<B>, S> {
        let Some((search, start)) = bookmark else { return self.pieces::<TEXT_PIECE, _>(visit) };
        self.skip(start).pieces::<TEXT_PIECE, _>(|at, piece| {
            let at = at.saturating_add(start);
            if at >= SHORT_SEARCH {
                self.source().answer(Question::Progress(search, at));
            }
            visit(at, piece)
        })
    }

    /// A hole lies in a block's head, and so within its first 255 bytes.
    #[inline(always)]
    pub(crate) fn ask_hash(self, hole: Option<u64>) -> Result<Option<u32>, S> {
        let hole = hole.map(|hole| u8::try_from(hole).unwrap_or(u8::MAX));
        let question = Question::Hash(Hashed { offset: self.offset(), len: self.len(), hole });
        let Some(Answer::Hash(hash)) = self.source().answer(question).transpose()? else {
            return Ok(None);
        };
        Ok(Some(hash))
    }
}

/// Each of these gives `None` for a blocking source, and then compiles to nothing.
impl<S: Source + ?Sized> File<'_, S> {
    #[inline(always)]
    fn ask(&self, subject: Subject) -> Result<Option<Answer>, S> {
        let scan = Scan { file: self.rebind(&()), subject };
        self.source().answer(Question::Scan(scan)).transpose()
    }

    #[inline(always)]
    pub(crate) fn ask_header(&self, address: u64) -> Result<Option<Header>, S> {
        let Some(Answer::Header(header)) = self.ask(Subject::Header(address))? else {
            return Ok(None);
        };
        Ok(Some(header))
    }

    #[inline(always)]
    pub(crate) fn ask_message(
        &self,
        first: FirstChunk,
        kind: MessageKind,
    ) -> Result<Option<Option<(Envelope, u64)>>, S> {
        let Some(Answer::Message(message)) = self.ask(Subject::Message(first, kind))? else {
            return Ok(None);
        };
        Ok(Some(message))
    }

    /// The search, or the same one further on.
    #[inline(always)]
    pub(crate) fn ask_heap(&self, id: GlobalHeapId, search: HeapSearch) -> Result<HeapSearch, S> {
        let Some(Answer::Heap(ahead)) = self.ask(Subject::Heap(id, search))? else {
            return Ok(search);
        };
        Ok(ahead)
    }
}

impl<D: AsyncSource, const PAGE: usize, const PAGES: usize, const NOTES: usize>
    AsyncCache<D, PAGE, PAGES, NOTES>
{
    /// Runs the loop that the traversal would. Each keeps its place when the source fails.
    pub(super) async fn scan(&self, scan: Scan) -> Result<Answer, Self> {
        let file = scan.file.rebind(self);
        Ok(match scan.subject {
            Subject::Header(address) => {
                let mut opening = self.finish(|| Opening::start(&file, address)).await?;
                let mut cursor = opening.cursor(&file);
                Answer::Header(self.finish(|| opening.finish(&file, &mut cursor)).await?)
            }
            Subject::Message(first, kind) => {
                let mut cursor = HeaderCursor::new(&file, first);
                let found = self.finish(|| cursor.next(&file, Some(kind))).await?;
                Answer::Message(found.map(|message| (message.envelope, message.body.offset())))
            }
            Subject::Heap(id, mut search) => {
                self.finish(|| search.find(&file, id)).await?;
                Answer::Heap(search)
            }
        })
    }

    /// Repeats a step of a scan, in which there is no other scan.
    async fn finish<T>(&self, step: impl FnMut() -> Result<T, Self>) -> Result<T, Self> {
        self.attempts(step).await?.ok_or(Error::Device(DriverError::StepTooLarge))
    }
}
