use std::cell::Cell;
use std::path::PathBuf;

use h5wire_reader::h5wire::message::FilterId;
use h5wire_reader::h5wire::selection::SelectionRef;
use h5wire_reader::profile::Profile;
use h5wire_reader::{Codec, CodecError, Dataset, Decoder, Feature, Inflater, Result, Source};
use serde_json::Value;

pub(crate) fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../fixtures")
}

pub(crate) fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(folder().join(format!("{name}.h5"))).unwrap()
}

/// What libhdf5 says of each object of a fixture.
pub(crate) fn objects(name: &str) -> Vec<Value> {
    let text = std::fs::read(folder().join(format!("{name}.json"))).unwrap();
    serde_json::from_slice::<Value>(&text).unwrap()["objects"].as_array().unwrap().clone()
}

pub(crate) fn fixture_names() -> Vec<String> {
    let files = folder().read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    files.filter_map(|name| Some(name.to_str()?.strip_suffix(".h5")?.to_owned())).collect()
}

/// A source that lends nothing, counts its reads, and can fail one of them.
#[derive(Default)]
pub(crate) struct Device {
    pub(crate) bytes: Vec<u8>,
    pub(crate) reads: Cell<u64>,
    pub(crate) failing_read: Cell<Option<u64>>,
}

impl Device {
    pub(crate) fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }
}

impl Source for Device {
    type Error = ();

    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> std::result::Result<(), ()> {
        if Some(self.reads.replace(self.reads.get() + 1)) == self.failing_read.get() {
            buf.fill(0xee);
            return Err(());
        }
        buf.copy_from_slice(&self.bytes[offset as usize..][..buf.len()]);
        Ok(())
    }
}

/// The filter that h5py ships.
pub(crate) struct Lzf;

impl Codec for Lzf {
    fn supports(&self, id: FilterId) -> bool {
        id == FilterId(32000)
    }

    fn decode(
        &mut self,
        _: FilterId,
        values: &[u32],
        input: &[u8],
        output: &mut [u8],
    ) -> std::result::Result<usize, CodecError> {
        let plain = Self::expand(input).ok_or(CodecError::InvalidData)?;
        assert_eq!(values[2] as usize, plain.len());
        output.get_mut(..plain.len()).ok_or(CodecError::OutputTooSmall)?.copy_from_slice(&plain);
        Ok(plain.len())
    }
}

impl Lzf {
    fn expand(mut input: &[u8]) -> Option<Vec<u8>> {
        let mut plain = Vec::new();
        while let Some(&control) = input.split_off_first() {
            let (mut len, low) = (usize::from(control >> 5), usize::from(control & 31));
            if len == 0 {
                plain.extend(input.split_off(..=low)?);
                continue;
            } else if len == 7 {
                len += usize::from(*input.split_off_first()?);
            }
            let back = (low << 8) + usize::from(*input.split_off_first()?) + 1;
            (0..len + 2).for_each(|_| plain.push(plain[plain.len() - back]));
        }
        Some(plain)
    }
}

/// Runs `job` with exactly the scratch that the dataset asks for.
pub(crate) fn decoding<S: Source<Error: std::fmt::Debug> + ?Sized, T>(
    dataset: &Dataset<S>,
    job: impl FnOnce(&mut Decoder) -> T,
) -> T {
    let (mut scratch, mut inflater) = (vec![0; dataset.scratch_size().unwrap()], Inflater::new());
    job(&mut Decoder::new(&mut scratch).with_inflater(&mut inflater).with_codec(&mut Lzf))
}

/// A profile in which a decoder has no choice but to stream.
pub(crate) struct AlwaysStreams;

impl Profile for AlwaysStreams {
    const LEFT_OUT: &[Feature] = &[Feature::WholeChunks];
}

/// Runs `job` with exactly the scratch that the dataset asks for to be streamed, and `spare` more.
pub(crate) fn streaming<S: Source<Error: std::fmt::Debug> + ?Sized, T>(
    dataset: &Dataset<S>,
    spare: usize,
    job: impl FnOnce(&mut Decoder) -> T,
) -> T {
    let mut scratch = vec![0xbb; dataset.streaming_scratch_size().unwrap() + spare];
    job(&mut Decoder::new(&mut scratch).with_inflater(&mut Inflater::new()).with_streaming())
}

pub(crate) fn read<S: Source<Error: std::fmt::Debug> + ?Sized>(
    dataset: &Dataset<S>,
    selection: SelectionRef,
) -> Result<Vec<u8>, S> {
    let count = selection.element_count(dataset.shape())?;
    let mut out = vec![0xaa; count as usize * dataset.datatype().size() as usize];
    let len = decoding(dataset, |decoder| dataset.read(selection, decoder, &mut out))?;
    out.truncate(len);
    Ok(out)
}
