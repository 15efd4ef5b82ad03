//! The codecs against what libhdf5 and its plug-ins wrote, and against damage.
#![allow(clippy::arithmetic_side_effects, clippy::cast_possible_truncation)]
#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

mod damage;
mod libhdf5;
mod streams;

use std::fs;
use std::path::Path;

use h5wire::message::FilterId;
use h5wire_codecs::Codecs;
use h5wire_reader::{Decoder, File, Inflater, Pipeline};
use serde_json::Value;

/// A fixture's file, and what libhdf5 says of each of its datasets.
fn fixture(name: &str) -> (Vec<u8>, Vec<Value>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/codecs").join(name);
    let described: Value =
        serde_json::from_slice(&fs::read(path.with_extension("json")).unwrap()).unwrap();
    let objects = described["objects"].as_array().unwrap().iter();
    let datasets = objects.filter(|object| object["kind"] == "dataset").cloned().collect();
    (fs::read(path.with_extension("h5")).unwrap(), datasets)
}

/// A data chunk, apart from its file.
#[derive(Clone, Debug)]
struct Chunk {
    filters: Vec<(FilterId, Vec<u32>)>,
    stored: Vec<u8>,
    size: usize,
}

impl Chunk {
    fn new(id: FilterId, parameters: &[u32], stored: &[u8], size: usize) -> Self {
        Self { filters: vec![(id, parameters.to_vec())], stored: stored.to_vec(), size }
    }

    /// The first one of a dataset.
    fn of(bytes: &[u8], path: &str) -> Self {
        let dataset = File::from_bytes(bytes).unwrap().dataset(path).unwrap();
        let filters = dataset.filters().map(Result::unwrap).map(|filter| {
            (filter.id(), (0..).map_while(|index| filter.parameter(index).unwrap()).collect())
        });
        let stored = dataset.chunks().unwrap().next().unwrap().unwrap().span().bytes().to_vec();
        Self { filters: filters.collect(), stored, size: dataset.chunk_size().unwrap() as usize }
    }

    fn decode_with(&self, codecs: &mut Codecs) -> h5wire::Result<Vec<u8>> {
        let (pipeline, mut inflater) = (Pipeline::new(&self.filters), Inflater::new());
        let mut scratch = vec![0xa5; pipeline.scratch_size(self.size as u64)?];
        let mut decoder =
            Decoder::new(&mut scratch).with_inflater(&mut inflater).with_codec(codecs);
        let mut out = vec![0; self.size];
        pipeline.decode(&self.stored, &mut decoder, &mut out).map(|()| out)
    }

    fn decode(&self) -> h5wire::Result<Vec<u8>> {
        self.decode_with(&mut Codecs::new())
    }
}
