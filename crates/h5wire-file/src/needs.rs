//! What a program on `h5wire-reader` needs to read a dataset: features, and memory.
//!
//! The features are not derived from the file a second time. The reader finds the dataset through
//! a source that notes each feature that it is asked about.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::cell::RefCell;

use h5wire::message::FilterId;
use h5wire_reader::profile::{Profile, Small, Smallest};
use h5wire_reader::{Feature, SelectionRef, Source};

use crate::device::{Device, DeviceError};
use crate::error::About;
use crate::location::Location;
use crate::{Result, Text};

/// What it takes to find a dataset and to read a regular selection of it, with no allocator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Needs {
    /// The features that must not be left out.
    pub features: BTreeSet<Feature>,
    /// Those that its attributes need besides.
    pub attribute_features: BTreeSet<Feature>,
    /// Whether the decoder needs an `Inflater`.
    pub inflater: bool,
    /// The filters that need a `Codec`.
    pub codecs: Vec<FilterId>,
    /// The least bytes of scratch, with streaming.
    pub scratch: u64,
    /// The bytes of scratch that hold whole data chunks.
    pub whole_scratch: u64,
    /// The least bytes of a window: one element.
    pub window: u64,
    /// The bytes of a window through which all of the dataset decodes each data chunk once.
    pub ideal_window: u64,
}

impl Needs {
    /// The name of the smallest of the reader's profiles that will do, if any does.
    pub fn profile(&self) -> Option<&'static str> {
        let does = |left_out: &[Feature]| !left_out.iter().any(|it| self.features.contains(it));
        let profiles = [("Smallest", Smallest::LEFT_OUT), ("Small", Small::LEFT_OUT)];
        profiles.into_iter().find(|(_, left_out)| does(left_out)).map(|(name, _)| name)
    }
}

struct Noting<'a> {
    device: &'a Device,
    asked: RefCell<BTreeSet<Feature>>,
    refused: Option<Feature>,
}

impl Source for Noting<'_> {
    type Error = DeviceError;

    fn size(&self) -> u64 {
        self.device.size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), DeviceError> {
        self.device.read_at(offset, buf)
    }

    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        self.device.lend(offset, len)
    }

    fn allows(&self, feature: Feature) -> bool {
        self.asked.borrow_mut().insert(feature);
        Some(feature) != self.refused
    }
}

impl Location {
    /// What the dataset here needs, if a device looks it up by this path. One that no such program
    /// can read, as a virtual one, is an unsupported error.
    pub fn needs(&self) -> Result<Needs> {
        self.measure().about(&self.path)
    }

    fn measure(&self) -> Result<Needs> {
        let noting =
            |refused| Noting { device: self.file.device(), asked: RefCell::default(), refused };
        let source = noting(None);
        let object = find(&source, &self.path, self.address)?;
        let dataset = object.dataset()?;
        // A plan opens the chunk index, and refuses what lies in other datasets or files.
        dataset.plan(SelectionRef::NONE)?;
        let mut features = source.asked.take();
        for attribute in object.attributes()? {
            attribute?.data()?;
        }
        let attribute_features = source.asked.take().difference(&features).copied().collect();

        let mut filters = Vec::new();
        for filter in dataset.filters().take_while(|_| dataset.chunk_shape().is_some()) {
            filters.push(filter?.id());
        }
        // Without whole chunks, only filters that can be streamed ask for scratch.
        let streaming = noting(Some(Feature::WholeChunks));
        let ring = find(&streaming, &self.path, self.address)?.dataset()?.scratch_size()? as u64;
        let whole_scratch = dataset.scratch_size()? as u64;
        if !filters.is_empty() {
            features.insert(if ring > 0 { Feature::StreamedChunks } else { Feature::WholeChunks });
        }
        let inflater = filters.contains(&FilterId::DEFLATE);
        filters.retain(|id| {
            ![FilterId::DEFLATE, FilterId::SHUFFLE, FilterId::FLETCHER32].contains(id)
        });

        let (window, mut decoder) = (u64::from(dataset.datatype().size()), Default::default());
        let elements = dataset.reader(SelectionRef::ALL, &mut decoder)?.ideal_window();
        Ok(Needs {
            features,
            attribute_features,
            inflater,
            codecs: filters,
            scratch: if ring > 0 { ring } else { whole_scratch },
            whole_scratch,
            window,
            ideal_window: elements.saturating_mul(window),
        })
    }
}

fn find<'a, S: Source>(
    source: &'a S,
    path: &Text,
    address: u64,
) -> h5wire_reader::Result<h5wire_reader::Object<'a, S>, S> {
    let file = h5wire_reader::File::open(source)?;
    if path.starts_with(b"/") { file.object(path) } else { file.object_at(address) }
}
