//! All the filters that a read or a check has, and the scratch that they work in.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use h5wire::ErrorKind;
use h5wire::internal::checked;
use h5wire::message::FilterId;
use h5wire_reader::{Codec, CodecError, Decoder, Error, Inflater};

/// The codecs inflate faster than the reader, once the data pays for their larger tables. But they
/// need the stored bytes in memory as well, so they get no large ones.
const INFLATED_BY_CODECS: Range<u64> = 8 << 10..8 << 20;

/// A smaller data chunk is decoded faster than it is handed to another thread.
pub const MIN_THREADED_CHUNK: u64 = 4 << 10;

/// The sizes of what is to be decoded.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// As it is stored.
    pub stored: u64,
    /// Once it is decoded.
    pub decoded: u64,
    /// The scratch that the reader asks for.
    pub scratch: usize,
}

impl Sizes {
    /// Room for the stored and the decoded bytes, each with more than the reader's margin, if the
    /// codecs are to inflate them.
    pub fn scratch_for_codecs(self) -> Option<u64> {
        let larger = self.stored.max(self.decoded);
        let is_worth_it = self.scratch > 0 && INFLATED_BY_CODECS.contains(&larger);
        (checked(larger) * 3).get().filter(|_| is_worth_it).map(|len| len.max(self.scratch as u64))
    }
}

/// The decoders of one thread.
#[derive(Default)]
pub struct Decoders {
    codecs: Codecs,
    inflater: Option<Box<Inflater>>,
    scratch: Vec<u8>,
}

/// The caller's codec, and behind it those of this build.
#[derive(Default)]
pub struct Codecs {
    own: Option<Box<dyn Codec>>,
    #[cfg(feature = "codecs")]
    standard: h5wire_codecs::Codecs,
}

impl Codecs {
    /// `own` is asked first, for all but shuffle and Fletcher-32.
    pub fn new(own: Option<Box<dyn Codec>>) -> Self {
        Self {
            own,
            #[cfg(feature = "codecs")]
            standard: h5wire_codecs::Codecs::new(),
        }
    }
}

impl Codec for Codecs {
    fn supports(&self, id: FilterId) -> bool {
        #[cfg(feature = "codecs")]
        if self.standard.supports(id) {
            return true;
        }
        self.own.as_ref().is_some_and(|own| own.supports(id))
    }

    fn decode(
        &mut self,
        id: FilterId,
        parameters: &[u32],
        input: &[u8],
        output: &mut [u8],
    ) -> Result<usize, CodecError> {
        match self.own.as_mut().filter(|own| own.supports(id)) {
            Some(own) => own.decode(id, parameters, input, output),
            None => cfg_select! {
                feature = "codecs" => self.standard.decode(id, parameters, input, output),
                _ => Err(CodecError::Unsupported),
            },
        }
    }
}

impl Decoders {
    /// `own` is the caller's codec.
    pub fn new(own: Option<Box<dyn Codec>>) -> Self {
        Self { codecs: Codecs::new(own), ..Self::default() }
    }

    /// As the last job left it.
    pub(crate) fn scratch(&self) -> &[u8] {
        &self.scratch
    }

    /// Runs a `job` in scratch that `allocate` gives. If the job asks for more, it is run again.
    pub fn run<T, D, E: From<Error<D>>>(
        &mut self,
        sizes: Sizes,
        mut allocate: impl FnMut(u64) -> Result<Vec<u8>, E>,
        mut job: impl FnMut(&mut Decoder<'_>) -> Result<T, Error<D>>,
    ) -> Result<T, E> {
        let mut by_codec =
            self.codecs.own.as_ref().is_some_and(|own| own.supports(FilterId::DEFLATE));
        if let Some(len) = sizes.scratch_for_codecs()
            && self.codecs.supports(FilterId::DEFLATE)
        {
            if len > self.scratch.len() as u64 {
                self.scratch = allocate(len).unwrap_or_default();
            }
            by_codec |= !self.scratch.is_empty();
        }
        let mut needed = sizes.scratch as u64;
        loop {
            if needed > self.scratch.len() as u64 {
                self.scratch = Vec::new();
                self.scratch = allocate(needed)?;
            }
            let mut decoder = Decoder::new(&mut self.scratch).with_codec(&mut self.codecs);
            if !by_codec {
                decoder = decoder.with_inflater(self.inflater.get_or_insert_default());
            }
            let error = match job(&mut decoder) {
                Ok(outcome) => return Ok(outcome),
                Err(error) => error,
            };
            let fault = error.format().filter(|fault| fault.kind() == ErrorKind::BufferTooSmall);
            let more = fault.and_then(h5wire::Error::needed);
            needed = more.filter(|&more| more > self.scratch.len() as u64).ok_or(error)?;
        }
    }
}
