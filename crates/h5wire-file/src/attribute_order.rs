//! The order in which h5py lists attributes.

use alloc::vec::Vec;

use crate::error::About;
use crate::internal::methods::*;
use crate::{Object, Result, Text};

/// The attributes' names as they were created if the object tracks that, and else sorted.
pub fn attribute_names_by_creation(object: &Object) -> Result<Vec<Text>> {
    let (mut names, mut indexes) = (object.attribute_names()?, Vec::new());
    object.reader().attribute_creation_indexes(|index| indexes.push(index)).about(object.path())?;
    if indexes.len() != names.len() {
        names.sort_unstable();
        return Ok(names);
    }
    // Some writers give every attribute the index 0, and libhdf5 then lists them as they are stored.
    let mut indexed = Vec::from_iter(indexes.into_iter().zip(names));
    indexed.sort_by_key(|(index, _)| *index);
    Ok(indexed.into_iter().map(|(_, name)| name).collect())
}
