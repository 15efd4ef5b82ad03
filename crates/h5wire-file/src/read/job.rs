//! One data chunk's share of a read, which any thread can run.

use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire_reader::internal::methods::*;
use h5wire_reader::internal::{InScratch, unshuffle};
use h5wire_reader::{DataChunk, Dataset, Piece, Transfer};

use super::copies::{Copies, copy, fill, part, part_mut};
use crate::decoders::{Decoders, Sizes};
use crate::device::{Device, Span};
use crate::memory::{Memory, borrowed};
use crate::{Error, Result};

/// Reading over a gap of up to this many bytes costs less than another read.
const MAX_GAP: u64 = 4096;
/// A transfer of this many bytes is read straight into the output.
const DIRECT_READ: u64 = 32 << 10;
/// The most plain bytes that are read at once for shorter transfers.
const MAX_GATHERED: u64 = 1 << 20;
/// Starting to unshuffle costs as much as going on for this many bytes.
const UNSHUFFLE_START: u64 = 256;

pub(super) struct Job<'a> {
    pub(super) piece: Piece<'a, Device>,
    pub(super) copies: Copies,
}

/// The buffers of one thread, for one dataset.
pub(crate) struct Workspace {
    memory: Memory,
    decoders: Decoders,
    /// The data chunk that was decoded last, which the next window may need too. It is known by its
    /// offset, size and skipped filters.
    held: Option<((u64, u64, u32), InScratch)>,
    /// Plain bytes from a device, or all of the held chunk if `is_unshuffled`.
    gathered: Vec<u8>,
    is_unshuffled: bool,
}

/// Where a job puts its bytes.
pub(super) trait Output {
    /// Has `fill` write the transfer's target, in parts of whole elements that each come with the
    /// place where their source starts.
    fn write(
        &mut self,
        transfer: Transfer,
        fill: impl FnMut(u64, &mut [u8]) -> Result<()>,
    ) -> Result<()>;

    /// Lets others write during a slow step.
    fn pause(&mut self) {}
}

impl Output for [u8] {
    #[inline]
    fn write(
        &mut self,
        Transfer { from, to, len }: Transfer,
        mut fill: impl FnMut(u64, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        fill(from, part_mut(self, to, len))
    }
}

impl Job<'_> {
    /// Where the last byte ends that the job reads of the file.
    pub(super) fn end(&self) -> u64 {
        let (span, len) = match self.piece {
            Piece::Filtered(chunk) => (chunk.span(), Some(chunk.span().len())),
            Piece::Plain(span) => (
                span,
                self.copies.0.iter().map(|it| it.last.from.saturating_add(it.last.len)).max(),
            ),
            _ => return 0,
        };
        span.offset().saturating_add(len.unwrap_or(0))
    }

    pub(super) fn run(
        &self,
        dataset: &Dataset<'_, Device>,
        workspace: &mut Workspace,
        out: &mut (impl Output + ?Sized),
    ) -> Result<()> {
        match self.piece {
            Piece::Filtered(chunk) => {
                let decoded = match workspace.decode(dataset, chunk) {
                    Err(error) if self.can_be_short(dataset, &error) => {
                        let decoded = workspace.decode(&dataset.with_last_rows()?, chunk)?;
                        // Another job may want more of it than there is.
                        workspace.held = None;
                        decoded
                    }
                    decoded => decoded?,
                };
                self.put_decoded(chunk.span(), decoded, workspace, out)
            }
            Piece::Plain(span) => self.put_plain(span, workspace, out),
            _ => {
                let value = dataset.fill_value().map(borrowed).transpose()?.unwrap_or_default();
                self.put(out, |_, target| fill(&value, target))
            }
        }
    }

    /// The last data chunks can hold only their rows in the extent, which is all that is copied.
    fn can_be_short(&self, dataset: &Dataset<'_, Device>, error: &Error) -> bool {
        let end = |it: Transfer| it.from.saturating_add(it.len);
        error.fault().is_some_and(|fault| fault.reason() == h5wire::Reason::DataChunkSize)
            && dataset
                .last_rows_size()
                .is_some_and(|size| self.copies.0.iter().all(|run| end(run.last) <= size))
    }

    #[inline]
    fn put(&self, out: &mut (impl Output + ?Sized), fill: impl Fn(u64, &mut [u8])) -> Result<()> {
        self.copies.transfers().try_for_each(|transfer| {
            out.write(transfer, |from, target| {
                fill(from, target);
                Ok(())
            })
        })
    }

    fn copy_from(&self, bytes: &[u8], out: &mut (impl Output + ?Sized)) -> Result<()> {
        self.put(out, |from, target| copy(part(bytes, from, target.len() as u64), target))
    }

    /// A last shuffle is undone straight into the output, unless the transfers are many and short.
    fn put_decoded(
        &self,
        stored: Span<'_>,
        decoded: InScratch,
        workspace: &mut Workspace,
        out: &mut (impl Output + ?Sized),
    ) -> Result<()> {
        let holder = match (decoded.is_as_stored(), decoded.shuffled_by()) {
            (true, None) => return self.put_plain(stored, workspace, out),
            (true, Some(_)) => borrowed(stored)?,
            (false, _) => workspace.decoders.scratch().into(),
        };
        let bytes = decoded.bytes(&holder);
        let Some(size) = decoded.shuffled_by() else { return self.copy_from(bytes, out) };
        if self.copies.count() <= bytes.len() as u64 / UNSHUFFLE_START {
            let start = |from| checked(from).to().unwrap_or(usize::MAX);
            return self.put(out, |from, target| unshuffle(bytes, size, start(from), target));
        }
        if workspace.gathered.len() != bytes.len() {
            workspace.gathered = { workspace.memory }.zeros(bytes.len().into())?;
        }
        if !core::mem::replace(&mut workspace.is_unshuffled, true) {
            unshuffle(bytes, size, 0, &mut workspace.gathered);
        }
        self.copy_from(&workspace.gathered, out)
    }

    /// Of a device, transfers that lie near each other take one read.
    fn put_plain(
        &self,
        span: Span<'_>,
        workspace: &mut Workspace,
        out: &mut (impl Output + ?Sized),
    ) -> Result<()> {
        if let Some(bytes) = span.lent() {
            return self.copy_from(bytes, out);
        }
        workspace.is_unshuffled = false;
        let (gathered, mut start, mut reach) = (&mut workspace.gathered, 0, 0);
        for (index, run) in self.copies.0.iter().enumerate() {
            for transfer @ Transfer { from, len, .. } in run.transfers() {
                if len >= DIRECT_READ {
                    out.write(transfer, |from, target| Ok(span.read_at(from, target)?))?;
                    continue;
                }
                if from < start || from.abs_diff(start).saturating_add(len) > reach {
                    out.pause();
                    (start, reach) = (from, self.reach(index, from, len).min(MAX_GATHERED));
                    gathered.resize(gathered.len().max(checked(reach).to().unwrap_or(0)), 0);
                    span.read_at(from, part_mut(gathered, 0, reach))?;
                }
                out.write(transfer, |from, target| {
                    copy(part(gathered, from.abs_diff(start), target.len() as u64), target);
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    /// How many bytes from `from` on, in the run at `index`, are wanted with no large gap.
    fn reach(&self, index: usize, from: u64, len: u64) -> u64 {
        let mut end = from.saturating_add(len);
        for (ahead, run) in self.copies.0.iter().skip(index).enumerate() {
            let is_near =
                ahead == 0 || (from..=end.saturating_add(MAX_GAP)).contains(&run.first.from);
            let is_dense = run.from_step <= run.first.len.saturating_add(MAX_GAP);
            if !is_near || !is_dense || end.abs_diff(from) > MAX_GATHERED {
                break;
            }
            end = end.max(run.last.from.saturating_add(run.last.len));
        }
        end.abs_diff(from)
    }
}

impl Workspace {
    pub(crate) fn new(memory: Memory, decoders: Decoders) -> Self {
        Self { memory, decoders, held: None, gathered: Vec::new(), is_unshuffled: false }
    }

    #[cfg(feature = "std")]
    pub(super) fn memory(&self) -> Memory {
        self.memory
    }

    fn decode(
        &mut self,
        dataset: &Dataset<'_, Device>,
        chunk: DataChunk<'_, Device>,
    ) -> Result<InScratch> {
        let key = (chunk.span().offset(), chunk.span().len(), chunk.skipped_filters());
        let decoded = match self.held.take() {
            Some((held, decoded)) if held == key => decoded,
            _ => {
                self.is_unshuffled = false;
                let (stored, decoded) = (chunk.span().len(), dataset.chunk_size().unwrap_or(0));
                let scratch = match self.decoders.scratch().len() {
                    0 => dataset.scratch_size()?,
                    len => len,
                };
                // The scratch is replaced as it grows, so only its last size counts.
                let memory = self.memory;
                self.decoders.run(
                    Sizes { stored, decoded, scratch },
                    |len| { memory }.zeros(len.into()),
                    |decoder| InScratch::decode(dataset, chunk, decoder),
                )?
            }
        };
        self.held = Some((key, decoded));
        Ok(decoded)
    }
}
