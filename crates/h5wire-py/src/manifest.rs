//! Manifests, and the codec for their data chunks.

use h5wire_file::Manifest;
use h5wire_file::internal::decode_manifest_chunk;
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::failure::Outcome;
use crate::input::Given;
use crate::node::Settings;
use crate::signals::Signals;

/// Gives the JSON, and its warnings.
#[pyfunction]
pub(crate) fn manifest(
    py: Python<'_>,
    source: Given,
    settings: Settings,
    url: &str,
    inline_limit: Option<u64>,
    wheel_codec: bool,
) -> Outcome<(Vec<u8>, Vec<String>)> {
    py.detach(|| {
        let manifest = Manifest::new(url).wheel_codec(wheel_codec);
        let manifest = inline_limit.into_iter().fold(manifest, Manifest::inline_limit);
        let (file, signals, mut json) = (settings.open(source)?, Signals::new(), Vec::new());
        let warnings = manifest.write(&file, |text: &str| -> Outcome<()> {
            json.extend_from_slice(text.as_bytes());
            Ok(signals.handle()?)
        })?;
        Ok((json, warnings.iter().map(ToString::to_string).collect()))
    })
}

#[pyfunction]
pub(crate) fn decode_chunk<'py>(
    py: Python<'py>,
    filters: Vec<(u16, Vec<u32>)>,
    size: u64,
    stored: &[u8],
) -> Outcome<Bound<'py, PyArray1<u8>>> {
    Ok(PyArray1::from_vec(py, py.detach(|| decode_manifest_chunk(&filters, size, stored))?))
}
