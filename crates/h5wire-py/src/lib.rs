//! `h5wire._native`, which the package in `python/` wraps. `_native.pyi` there describes it.
//!
//! Every call that reads a file lets go of the GIL first. A file object's `read` takes it again.
#![cfg(feature = "extension")]

mod check;
mod dataset;
mod elements;
mod failure;
mod input;
mod manifest;
mod node;
mod signals;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        check::check,
        dataset::Dataset,
        elements::Elements,
        manifest::{decode_chunk, manifest},
        node::{Node, Walk, open},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run_program(py: Python<'_>, words: Vec<OsString>) -> u8 {
        py.detach(|| h5wire_cli::run(&words))
    }
}
