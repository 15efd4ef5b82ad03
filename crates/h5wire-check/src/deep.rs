//! The deep check of a dataset's elements.

use h5wire::message::DatatypeRef;
use h5wire_reader::{Dataset, Storage};

use crate::checker::Checker;
use crate::meter::{Meter, Step};

impl<'a> Checker<'_, 'a> {
    pub(crate) fn elements(
        &mut self,
        dataset: &Dataset<'a, Meter<'a>>,
        datatype: DatatypeRef<'_>,
        _chunk_size: u64,
    ) -> Step {
        match dataset.storage() {
            Storage::Compact(data) | Storage::Contiguous(Some(data)) => {
                self.values_in(datatype, data)
            }
            _ => Ok(()),
        }
    }
}
