//! The names and scales of a dataset's dimensions.
//!
//! The format has no such thing. They are attributes, by the convention of libhdf5's `H5DS`
//! functions, which h5py uses and netCDF-4 extends:
//!
//! | Attribute | On | Holds |
//! |---|---|---|
//! | `DIMENSION_LABELS` | a dataset | A label for each dimension |
//! | `DIMENSION_LIST` | a dataset | For each dimension, references to its scales |
//! | `CLASS` | a scale | `DIMENSION_SCALE`. A scale has no `DIMENSION_LIST` |
//! | `_Netcdf4Dimid` | a scale | The number of its dimension |
//! | `_Netcdf4Coordinates` | a dataset | The numbers of its dimensions |

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::device::Span;
use crate::{Dataset, Element, Error, ErrorKind, File, Object, Order, Reference, Result, Text};

const LABELS: &str = "DIMENSION_LABELS";
const LIST: &str = "DIMENSION_LIST";
const CLASS: &str = "CLASS";
const COORDINATES: &str = "_Netcdf4Coordinates";
/// Up to this many attributes, one pass over their names costs less than a search for each of those.
const FEW_ATTRIBUTES: usize = 8;

/// One dimension of a dataset. See [`Dataset::dimensions`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dimension {
    /// The label that h5py calls `dims[i].label`.
    pub label: Option<Text>,
    /// The datasets that hold coordinates along it.
    pub scales: Vec<Dataset>,
}

impl Dimension {
    /// The label, or else the name of the first scale, which is netCDF's name for the dimension.
    pub fn name(&self) -> Option<Text> {
        let last_name = |scale: &Dataset| {
            let path = Some(scale.path()).filter(|path| path.starts_with(b"/"))?;
            path.rsplit(|&byte| byte == b'/').next().map(Text::from)
        };
        self.label.clone().or_else(|| self.scales.iter().find_map(last_name))
    }
}

impl Dataset {
    /// Whether the dataset holds coordinates for the dimensions of others.
    pub fn is_scale(&self) -> Result<bool> {
        is_scale(self)
    }

    /// The label and the scales of each dimension, as h5py and netCDF-4 write them. A scale is
    /// the scale of its own first dimension.
    ///
    /// Finding a scale's path walks the whole file, once. An attribute that has one of the
    /// convention's names and another form is passed over, as is a scale that was deleted.
    pub fn dimensions(&self) -> Result<Vec<Dimension>> {
        let mut dimensions = alloc::vec![Dimension::default(); self.shape().len()];
        if is_plainly_without_dimensions(self) {
            return Ok(dimensions);
        }
        let labels = convention::<Text>(self, LABELS)?;
        for (dimension, label) in dimensions.iter_mut().zip(labels) {
            dimension.label = Some(label).filter(|label| !label.is_empty());
        }
        let lists = convention::<Vec<Option<Reference>>>(self, LIST)?;
        for (dimension, references) in dimensions.iter_mut().zip(&lists) {
            for reference in references.iter().flatten().filter(|it| it.file.is_none()) {
                dimension.scales.extend(self.scale_at(reference.address)?);
            }
        }
        if lists.is_empty() {
            let numbers = convention::<i64>(self, COORDINATES)?;
            for (dimension, number) in dimensions.iter_mut().zip(numbers) {
                let address = self.file().netcdf_dimensions()?.get(&number);
                dimension
                    .scales
                    .extend(address.map(|&it| self.scale_at(it)).transpose()?.flatten());
            }
            if let Some(first) = dimensions.first_mut().filter(|first| first.scales.is_empty())
                && self.is_scale()?
            {
                first.scales.extend(self.scale_at(self.address())?);
            }
        }
        Ok(dimensions)
    }

    fn scale_at(&self, address: u64) -> Result<Option<Self>> {
        let Some(path) = self.file().path_of(address)? else { return Ok(None) };
        unless_misfit(Object::open(self.file(), address, path)?.into_dataset())
    }
}

/// The address of each of netCDF's dimensions, by its number.
pub(crate) fn netcdf_dimensions(file: &File) -> Result<BTreeMap<i64, u64>> {
    let mut scales = BTreeMap::new();
    for entry in file.walk().order(Order::Stored) {
        // Damage elsewhere is not this dataset's.
        let object = match entry.and_then(|entry| entry.object()) {
            Err(error) if error.kind() == ErrorKind::Io => return Err(error),
            object => object.ok().filter(|object| object.file().is(file)),
        };
        // netCDF-C also numbers variables that are no scales.
        if let Some(object) = object
            && let [number] = convention::<i64>(&object, "_Netcdf4Dimid")?[..]
            && is_scale(&object)?
        {
            scales.insert(number, object.address());
        }
    }
    Ok(scales)
}

/// A fault is left for the searches to find.
fn is_plainly_without_dimensions(object: &Object) -> bool {
    let is_other = |name: Span<'_>| {
        [LABELS, LIST, CLASS, COORDINATES].iter().all(|it| matches!(name.equals(it), Ok(false)))
    };
    object.reader().attributes().is_ok_and(|attributes| {
        let mut names = attributes.map(|attribute| attribute.ok().map(|it| it.name())).enumerate();
        names.all(|(index, name)| index < FEW_ATTRIBUTES && name.is_some_and(is_other))
    })
}

fn is_scale(object: &Object) -> Result<bool> {
    Ok(convention::<Text>(object, CLASS)?.iter().any(|class| class == "DIMENSION_SCALE"))
}

/// The values of an attribute, or none if it is absent or of another type.
pub(crate) fn convention<T: Element>(object: &Object, name: &str) -> Result<Vec<T>> {
    let Some(attribute) = object.find_attribute(name)? else { return Ok(Vec::new()) };
    Ok(unless_misfit(attribute.read())?.unwrap_or_default())
}

/// Damage stays an error.
fn unless_misfit<T>(outcome: Result<T>) -> Result<Option<T>> {
    use ErrorKind::*;
    let is_misfit = |error: &Error| {
        matches!(
            error.kind(),
            InvalidRequest | WrongType | Inexact | NeedsResolver | NotFound | Unsupported
        )
    };
    outcome.map(Some).or_else(|error| if is_misfit(&error) { Ok(None) } else { Err(error) })
}
