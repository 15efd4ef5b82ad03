//! The validator.

use std::path::PathBuf;

use h5wire_check::internal::{PolicyChanges, parse_filter};
use h5wire_check::{Options, Policy, Validator};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::input::{Given, resolver};
use crate::signals::Interruptible;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Request {
    is_untrusted: bool,
    deep: bool,
    byte_map: bool,
    folders: Vec<PathBuf>,
    threads: Option<usize>,
    /// Names or numbers.
    allow_filters: Vec<String>,
    #[pyo3(from_py_with = changes)]
    changes: PolicyChanges,
}

fn changes(given: &Bound<'_, PyAny>) -> PyResult<PolicyChanges> {
    Ok(PolicyChanges {
        allow_external: given.get_item("allow_external")?.extract()?,
        allow_plugins: given.get_item("allow_plugins")?.extract()?,
        max_load_bytes: given.get_item("max_load_bytes")?.extract()?,
        max_expansion_ratio: given.get_item("max_expansion_ratio")?.extract()?,
        expansion_floor: given.get_item("expansion_floor")?.extract()?,
        max_objects: given.get_item("max_objects")?.extract()?,
        max_data_chunk_bytes: given.get_item("max_data_chunk_bytes")?.extract()?,
        max_work: given.get_item("max_work")?.extract()?,
    })
}

impl Request {
    fn validator(&self) -> PyResult<Validator> {
        let policy = if self.is_untrusted { Policy::UNTRUSTED } else { Policy::INTEGRITY };
        let mut options = Options::new(self.changes.apply(policy));
        (options.deep, options.byte_map) = (self.deep, self.byte_map);
        let filters = self.allow_filters.iter().map(|typed| {
            let wrong = |cause| format!("allow_filters: {typed:?} is no filter; {cause}");
            parse_filter(typed).map_err(wrong).map_err(PyValueError::new_err)
        });
        let filters = filters.collect::<PyResult<Vec<_>>>()?;
        let validator =
            Validator::new(options).threads(self.threads.unwrap_or(0)).allow_filters(filters);
        Ok(resolver(&self.folders)?.into_iter().fold(validator, Validator::resolver))
    }
}

/// Gives the report as JSON.
#[pyfunction]
pub(crate) fn check(py: Python<'_>, source: Given, request: Request) -> PyResult<String> {
    py.detach(|| {
        let name = match &source {
            Given::Path(path) => path.canonicalize().unwrap_or_default(),
            _ => PathBuf::new(),
        };
        let source = Interruptible::new(source.open()?);
        let report =
            request.validator()?.check_named(&source, name.as_os_str().as_encoded_bytes())?;
        serde_json::to_string(&report).map_err(|error| PyValueError::new_err(error.to_string()))
    })
}
