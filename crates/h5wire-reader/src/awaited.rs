//! Calls that can be awaited, on the one blocking traversal.
//!
//! A blocking call cannot be suspended, so a *step* is run again from its start after each read
//! that it had to wait for. If that took the pages of all its earlier reads, a step that touches
//! more pages than the cache has would never end. So the few bytes that each read gave are *noted*,
//! and the next attempt takes them from there:
//!
//! ```text
//! attempt 1:  node header?  -> wait for page 3
//! attempt 2:  node header (noted), key 8 (page 3), its name?  -> wait for page 70
//! attempt 3:  node header, key 8, name (all noted), key 4 (page 3), its name?  -> wait for page 68
//! ```
//!
//! Only a read that is made for the first time reaches the pages. They see what the blocking path
//! would show them, so the device is read as often, and one page is enough.
//!
//! What no notes could hold is a loop whose length the file sets: a checksum, the scan of a header,
//! the search of a global heap. The traversal puts those to its source as a [`Question`]. A blocking
//! source has no answer, and the loop runs in place. This one suspends the step, runs the loop in
//! steps of its own, and notes the answer. A search through a long text only has its place noted.

mod calls;
mod notes;
mod pager;
mod question;
#[cfg(feature = "embedded-io-async")]
mod stream;

use core::cell::{Cell, RefCell};
use core::fmt;

use notes::{Key, Notes};
use pager::Pager;
pub(crate) use question::{Answer, Hashed, Question, Scan, Search};
#[cfg(feature = "embedded-io-async")]
pub use stream::AsyncIoSource;

use crate::source::pages::Bulk;
use crate::{DriverError, Error, Feature, Result, Source, Span};

/// Bytes that can be read at any offset, by a driver that is awaited. See [`AsyncCache`].
pub trait AsyncSource {
    /// What a read can fail with. It reaches the caller as [`DriverError::Driver`].
    type Error;

    /// The number of bytes.
    fn size(&self) -> u64;

    /// As [`Source::allows`]. A [`Trimmed`](crate::profile::Trimmed) device says no.
    #[inline(always)]
    fn allows(feature: Feature) -> bool {
        let _ = feature;
        true
    }

    /// Fills `buf` with the bytes from `offset` on. What is asked for is as with a
    /// [`PageCache`](crate::PageCache).
    fn read_at(
        &mut self,
        offset: u64,
        buf: &mut [u8],
    ) -> impl Future<Output = core::result::Result<(), Self::Error>>;
}

/// A page cache in front of an [`AsyncSource`], with the calls that can be awaited. It needs no
/// allocator and no particular executor.
///
/// ```
/// use h5wire_reader::{AsyncCache, AsyncSource, Axis, Decoder, Result, SelectionRef};
///
/// type Card<D> = AsyncCache<D, 512, 2>;
///
/// async fn row<D: AsyncSource>(card: &Card<D>, decoder: &mut Decoder<'_>) -> Result<(), Card<D>> {
///     let file = card.open().await?;
///     let dataset = card.dataset(&file, "/run/temperature").await?;
///     let (axes, mut kelvin) = ([Axis::index(12), Axis::range(0..30)], [0f32; 30]);
///     card.read_numbers(&dataset, SelectionRef::regular(&axes)?, decoder, &mut kelvin).await?;
///     Ok(())
/// }
/// ```
///
/// The handles are the ordinary ones. Their methods that read go inside [`run`](Self::run).
///
/// One page is enough for every call, and the device is read about as often as through a
/// [`PageCache`](crate::PageCache) of as many pages. `NOTES` bytes hold what one step has read.
/// A future may be dropped at any point. One call runs at a time: another gets [`DriverError::Busy`].
pub struct AsyncCache<D, const PAGE: usize, const PAGES: usize, const NOTES: usize = 4096> {
    pager: RefCell<Pager<D, PAGE, PAGES>>,
    notes: RefCell<Notes<NOTES>>,
    state: Cell<State>,
    is_stale: Cell<bool>,
}

#[derive(Clone, Copy)]
enum State {
    Idle,
    /// A call is between two attempts.
    Waiting,
    Attempting,
    /// The attempt has met what it must wait for, and fails from here on.
    Wanting(Want),
}

#[derive(Clone, Copy)]
enum Want {
    Bytes {
        offset: u64,
        len: usize,
    },
    Hash(Hashed),
    /// The notes say which.
    Scan,
    Room,
}

/// Makes the cache idle again, also when the future is dropped.
struct Call<'c>(&'c Cell<State>);

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.0.set(State::Idle);
    }
}

impl<D, const PAGE: usize, const PAGES: usize, const NOTES: usize>
    AsyncCache<D, PAGE, PAGES, NOTES>
{
    /// An empty cache in front of `device`, which is read as by [`PageCache::new`](crate::PageCache::new).
    pub const fn new(device: D) -> Self {
        Self::with(device, Bulk::Direct)
    }

    /// As [`PageCache::single_pages`](crate::PageCache::single_pages).
    pub const fn single_pages(device: D) -> Self {
        Self::with(device, Bulk::Never)
    }

    const fn with(device: D, bulk: Bulk) -> Self {
        Self {
            pager: RefCell::new(Pager::new(device, bulk)),
            notes: RefCell::new(Notes::new()),
            state: Cell::new(State::Idle),
            is_stale: Cell::new(false),
        }
    }

    /// The device, to change or replace it. The cache forgets its pages.
    pub fn device_mut(&mut self) -> &mut D {
        self.invalidate();
        &mut self.pager.get_mut().device
    }

    /// As [`PageCache::invalidate`](crate::PageCache::invalidate). It takes effect with the next step.
    pub fn invalidate(&self) {
        self.is_stale.set(true);
    }

    /// Gives the device back.
    pub fn into_inner(self) -> D {
        self.pager.into_inner().device
    }
}

impl<D, const PAGE: usize, const PAGES: usize, const NOTES: usize> fmt::Debug
    for AsyncCache<D, PAGE, PAGES, NOTES>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AsyncCache").finish_non_exhaustive()
    }
}

type Failure<D> = DriverError<<D as AsyncSource>::Error>;

impl<D: AsyncSource, const PAGE: usize, const PAGES: usize, const NOTES: usize>
    AsyncCache<D, PAGE, PAGES, NOTES>
{
    /// Awaits a blocking call on this cache's handles, such as `|| attribute.number::<f32>()` or
    /// `|| links.try_next()`.
    ///
    /// `step` is called again after each wait, so it must be safe to repeat after a device error.
    /// One that reads more than the notes hold gives [`DriverError::StepTooLarge`]: paths, searches
    /// by name, data and long spans have methods of their own here, which have no such limit.
    pub async fn run<T>(&self, mut step: impl FnMut() -> Result<T, Self>) -> Result<T, Self> {
        let _call = self.begin()?;
        loop {
            if let Some(value) = self.attempts(&mut step).await? {
                return Ok(value);
            }
            let scan = self.notes(Notes::hold)?.ok_or(Error::Device(DriverError::Busy))?;
            let answer = match self.scan(scan).await {
                Ok(answer) => Ok(answer),
                Err(Error::Format(fault)) => Err(fault),
                Err(device) => return Err(device),
            };
            self.notes(|notes| notes.release(scan.key(), answer))?;
        }
    }

    fn begin(&self) -> Result<Call<'_>, Self> {
        let State::Idle = self.state.get() else { return Err(Error::Device(DriverError::Busy)) };
        self.notes(Notes::clear)?;
        if let Ok(mut pager) = self.pager.try_borrow_mut()
            && self.is_stale.take()
        {
            pager.forget();
        }
        self.state.set(State::Waiting);
        Ok(Call(&self.state))
    }

    fn notes<T>(&self, with: impl FnOnce(&mut Notes<NOTES>) -> T) -> Result<T, Self> {
        let notes = self.notes.try_borrow_mut().map_err(|_| Error::Device(DriverError::Busy));
        Ok(with(&mut *notes?))
    }

    /// Repeats a step until it ends; `None` if it needs a scan first.
    async fn attempts<T>(
        &self,
        mut step: impl FnMut() -> Result<T, Self>,
    ) -> Result<Option<T>, Self> {
        loop {
            // In a block of its own, so that the future keeps no room for the outcome.
            let want = {
                self.state.set(State::Attempting);
                let outcome = step();
                match self.state.replace(State::Waiting) {
                    State::Wanting(want) => want,
                    _ => return outcome.map(Some),
                }
            };
            let has_moved = self.notes(Notes::drop_unused)?;
            match want {
                Want::Bytes { offset, len } => self.note_bytes(offset, len).await,
                Want::Hash(range) => self.note_hash(range).await,
                Want::Scan => return Ok(None),
                // A step that keeps its place, as a listing does, no longer needs its first notes.
                Want::Room if has_moved => Ok(()),
                Want::Room => Err(DriverError::StepTooLarge),
            }
            .map_err(Error::Device)?;
        }
    }

    #[allow(clippy::await_holding_refcell_ref, reason = "other users only try to borrow")]
    async fn note_bytes(&self, offset: u64, len: usize) -> core::result::Result<(), Failure<D>> {
        let (pager, notes) = (self.pager.try_borrow_mut(), self.notes.try_borrow_mut());
        let (Ok(mut pager), Ok(mut notes)) = (pager, notes) else { return Err(DriverError::Busy) };
        // After a failure the note is garbage, but the call ends and the next one clears it.
        pager
            .read(offset, notes.add(Key::bytes(offset), len).ok_or(DriverError::StepTooLarge)?)
            .await
    }

    #[allow(clippy::await_holding_refcell_ref, reason = "other users only try to borrow")]
    async fn note_hash(&self, range: Hashed) -> core::result::Result<(), Failure<D>> {
        let (pager, notes) = (self.pager.try_borrow_mut(), self.notes.try_borrow_mut());
        let (Ok(mut pager), Ok(mut notes)) = (pager, notes) else { return Err(DriverError::Busy) };
        let hash = pager.hash(range).await?;
        notes.add_hash(range, hash).ok_or(DriverError::StepTooLarge)
    }

    /// Fills `buf` from the device, with no notes.
    #[allow(clippy::await_holding_refcell_ref, reason = "other users only try to borrow")]
    pub(crate) async fn fetch(&self, offset: u64, buf: &mut [u8]) -> Result<(), Self> {
        let _call = self.begin()?;
        let mut pager =
            self.pager.try_borrow_mut().map_err(|_| Error::Device(DriverError::Busy))?;
        pager.read(offset, buf).await.map_err(Error::Device)
    }

    /// Shows `visit` the bytes of a span, a page at a time and with no notes.
    #[allow(clippy::await_holding_refcell_ref, reason = "other users only try to borrow")]
    pub(crate) async fn pieces(
        &self,
        span: Span<'_, Self>,
        visit: impl FnMut(&[u8]),
    ) -> Result<(), Self> {
        let _call = self.begin()?;
        let mut pager =
            self.pager.try_borrow_mut().map_err(|_| Error::Device(DriverError::Busy))?;
        let range = (span.offset(), span.offset().saturating_add(span.len()));
        pager.pieces(range, visit).await.map_err(Error::Device)
    }

    /// Gives the attempt what `look_up` finds, or ends it with what that wants.
    fn recall<T>(
        &self,
        look_up: impl FnOnce(&mut Notes<NOTES>) -> core::result::Result<T, Want>,
    ) -> core::result::Result<T, Failure<D>> {
        let (State::Attempting, Ok(mut notes)) = (self.state.get(), self.notes.try_borrow_mut())
        else {
            return Err(DriverError::NotAwaited);
        };
        look_up(&mut notes).map_err(|want| {
            self.state.set(State::Wanting(want));
            DriverError::NotAwaited
        })
    }
}

impl<D: AsyncSource, const PAGE: usize, const PAGES: usize, const NOTES: usize> Source
    for AsyncCache<D, PAGE, PAGES, NOTES>
{
    type Error = DriverError<D::Error>;

    fn size(&self) -> u64 {
        self.pager.try_borrow().map_or(0, |pager| pager.device.size())
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> core::result::Result<(), Self::Error> {
        self.recall(|notes| {
            if notes.copy(Key::bytes(offset), buf) {
                return Ok(());
            } else if !notes.has_room(buf.len()) {
                return Err(Want::Room);
            }
            let pager = self.pager.try_borrow_mut();
            if !pager.is_ok_and(|mut pager| pager.read_cached(offset, buf)) {
                return Err(Want::Bytes { offset, len: buf.len() });
            }
            crate::source::copy(buf, notes.add(Key::bytes(offset), buf.len()).ok_or(Want::Room)?);
            Ok(())
        })
    }

    #[inline(always)]
    fn allows(&self, feature: Feature) -> bool {
        D::allows(feature)
    }

    fn answer(&self, question: Question) -> Option<Result<Answer, Self>> {
        let answer = self.recall(|notes| match question {
            Question::Hash(range) => notes.hash(range).map(|hash| Ok(Answer::Hash(hash))),
            Question::Scan(scan) => notes.answer(scan),
            Question::Progress(search, passed) => {
                notes.progress(search, passed).map(|passed| Ok(Answer::Progress(passed)))
            }
        });
        Some(answer.map_err(Error::Device).and_then(|answer| Ok(answer?)))
    }
}
