//! The sparse source, for `package/remote.js`.

use alloc::vec::Vec;

use h5wire_file::{OnMiss, Sparse};
use wasm_bindgen::JsCast;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::Input;

#[wasm_bindgen]
extern "C" {
    /// An input, which may be that of an asynchronous source.
    type MaybeRemote;

    #[wasm_bindgen(method, getter)]
    fn fetched(this: &MaybeRemote) -> Option<Fetched>;
}

/// The source to read in place of `input`, if that is asynchronous.
pub(crate) fn sparse(input: &Input) -> Option<Sparse> {
    input.unchecked_ref::<MaybeRemote>().fetched().map(|fetched| fetched.0)
}

/// What was fetched of a file.
#[wasm_bindgen]
pub struct Fetched(Sparse);

#[wasm_bindgen]
impl Fetched {
    /// Nothing yet.
    #[wasm_bindgen(constructor)]
    pub fn new(size: u64, memory: Option<u64>) -> Self {
        Self(Sparse::new(size, memory.unwrap_or(Sparse::USUAL_MEMORY)))
    }

    /// Another handle on the same bytes.
    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }

    /// Starts a job.
    pub fn start(&self) {
        self.0.start(OnMiss::Skip);
    }

    /// The start and the end of each range to fetch, or nothing if the job does not fit in memory.
    pub fn end_pass(&self) -> Option<Vec<u64>> {
        let mut bounds = Vec::new();
        for range in self.0.end_pass().ok()? {
            bounds.push(range.start);
            bounds.push(range.end);
        }
        Some(bounds)
    }

    /// Takes the bytes of one range.
    pub fn supply(&self, offset: u64, bytes: &[u8]) {
        self.0.supply(offset, bytes);
    }
}
