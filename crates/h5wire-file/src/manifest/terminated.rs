//! Strings that end at a NUL, which Zarr does not know of.
//!
//! A C program that copies `a` into a used buffer stores `a\0zz`. libhdf5 reads that as `a`, but
//! Zarr drops only the NULs at the end. So such data cannot be given as a range.

use alloc::vec::Vec;
use core::ops::Range;

use h5wire::internal::until_nul;
use h5wire::message::StringPadding;

use super::dtype::innermost;
use crate::{Dataset, Datatype, Error, Kind, Result};

/// Where such strings are, in a type that Zarr reads as it is stored.
pub(super) struct Terminated {
    item_size: usize,
    places: Vec<Range<usize>>,
}

impl Terminated {
    /// Gives `None` if the type has no string with room behind a NUL.
    pub(super) fn of(datatype: &Datatype) -> Option<Self> {
        let place = |offset: usize, datatype: &Datatype| match datatype.kind() {
            Kind::String(string) if string.padding == StringPadding::NUL_TERMINATED => {
                Some(offset..offset.checked_add(datatype.size())?).filter(|place| place.len() > 1)
            }
            _ => None,
        };
        let item = innermost(datatype);
        let places: Vec<_> = match item.kind() {
            Kind::Compound(members) => {
                members.iter().filter_map(|it| place(it.offset, &it.datatype)).collect()
            }
            _ => place(0, item).into_iter().collect(),
        };
        (!places.is_empty()).then_some(Self { item_size: item.size(), places })
    }

    /// Whether any string of the dataset has other bytes than NULs behind its first.
    pub(super) fn has_leftovers(&self, dataset: &Dataset) -> Result<bool> {
        let mut is_found = false;
        dataset.elements().each_tile(&mut |tile| {
            let items = tile.chunks_exact(self.item_size);
            is_found |= items
                .flat_map(|item| self.places.iter().filter_map(|place| item.get(place.clone())))
                .any(|string| string.iter().skip(until_nul(string).len()).any(|&byte| byte != 0));
            Ok::<_, Error>(())
        })?;
        Ok(is_found)
    }

    pub(super) fn clear_leftovers(&self, elements: &mut [u8]) {
        for item in elements.chunks_exact_mut(self.item_size) {
            for place in &self.places {
                let string = item.get_mut(place.clone()).unwrap_or_default();
                string.iter_mut().skip_while(|byte| **byte != 0).for_each(|byte| *byte = 0);
            }
        }
    }
}
