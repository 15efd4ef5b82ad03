//! Lays the filters' state out in the caller's working memory.

use h5wire::ErrorKind;
use h5wire::message::FilterId;
use h5wire_codecs::Codecs;
use h5wire_reader::{Dataset, Decoder, Error, Inflater};

use crate::error::{Fault, Result};
use crate::file::Device;

/// An inflater, wherever the memory starts.
const INFLATER_ROOM: usize = size_of::<Inflater>() + align_of::<Inflater>() - 1;

/// The working memory of a dataset's reads: an inflater if it is deflated, and then scratch.
#[derive(Clone, Copy)]
pub(crate) struct Needs {
    inflater: usize,
    /// With which chunks are streamed.
    least: u64,
}

impl Needs {
    #[inline(never)]
    pub(crate) fn of(dataset: &Dataset<'_, Device>) -> Result<Self> {
        let least = dataset.streaming_scratch_size()? as u64;
        let mut needs = Self { inflater: 0, least };
        for filter in dataset.filters() {
            if filter?.id() == FilterId::DEFLATE && least > 0 {
                needs.inflater = INFLATER_ROOM;
            }
        }
        Ok(needs)
    }

    /// With which chunks are decoded whole.
    pub(crate) fn fastest(self, dataset: &Dataset<'_, Device>) -> Result<u64> {
        let whole = match dataset.scratch_size() {
            // A chunk that this machine cannot address can still be streamed.
            Err(Error::Format(_)) => self.least,
            size => size? as u64,
        };
        Ok(whole.saturating_add(self.inflater as u64))
    }

    pub(crate) fn least(self) -> u64 {
        self.least.saturating_add(self.inflater as u64)
    }

    pub(crate) fn decoder<'a>(
        self,
        work: &'a mut [u8],
        codecs: &'a mut Codecs,
    ) -> Result<Decoder<'a>> {
        if self.inflater == 0 {
            return Ok(Decoder::new(work).with_codec(codecs).with_streaming());
        }
        let (room, scratch) =
            work.split_at_mut_checked(self.inflater).ok_or(Fault::WorkTooSmall(self.least()))?;
        let room = room.as_mut_ptr();
        let place = room.wrapping_add(room.align_offset(align_of::<Inflater>())).cast::<Inflater>();
        // SAFETY: the room holds an inflater at its first aligned address, and is borrowed with it.
        let inflater = unsafe {
            place.write(const { Inflater::new() });
            &mut *place
        };
        Ok(Decoder::new(scratch).with_inflater(inflater).with_codec(codecs).with_streaming())
    }

    /// Once the output is known to be large enough, a buffer that is too small is the scratch.
    pub(crate) fn blame(self, fault: Fault) -> Fault {
        match fault {
            Fault::Format(error) if error.kind() == ErrorKind::BufferTooSmall => {
                let scratch = error.needed().unwrap_or(0);
                Fault::WorkTooSmall(scratch.saturating_add(self.inflater as u64))
            }
            other => other,
        }
    }
}
