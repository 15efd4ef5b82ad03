//! References, and following them.

use alloc::vec::Vec;

use h5wire::Context;
use h5wire::reference::TargetRef;
use h5wire_alloc::{BlockList, Hyperslab};

use crate::device::Device;
use crate::visit::Pointer;
use crate::{Attribute, Elements, Error, ErrorKind, File, Object, Result, Selection, Text};

/// A pointer to an object, or to a region or an attribute of one.
///
/// ```
/// use h5wire_file::{File, Reference};
///
/// fn print_regions(file: &File, references: &[Reference]) -> h5wire_file::Result<()> {
///     for reference in references {
///         let values: Vec<f64> = reference.open_region(file)?.read()?;
///         println!("{values:?} of {}", reference.open(file)?.path());
///     }
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reference {
    /// The address of the object's header.
    pub address: u64,
    /// The name of the object's file, if it is another one.
    pub file: Option<Text>,
    /// The attribute's name, in an attribute reference.
    pub attribute: Option<Text>,
    /// The selected elements, in a region reference.
    pub region: Option<Selection>,
}

impl Reference {
    /// Gives `None` for a null reference.
    pub(crate) fn read(pointer: &Pointer<'_, Device>, context: Context) -> Result<Option<Self>> {
        if let &Pointer::Object(address) = pointer {
            return Ok(Some(Self { address, file: None, attribute: None, region: None }));
        }
        let owned = |target: TargetRef<'_>| {
            Ok(Self {
                address: target.address(),
                file: target.file().map(Text::from),
                attribute: target.attribute().map(Text::from),
                region: target.region().map(Selection::try_from).transpose()?,
            })
        };
        pointer.with_target(context, owned)?.transpose()
    }

    /// The object, where `file` is the one that the reference was read from. Its path is its address; see
    /// [`File::path_of`].
    pub fn open(&self, file: &File) -> Result<Object> {
        match &self.file {
            None => file.object_at(self.address),
            Some(name) => {
                let absent =
                    || Error::new(ErrorKind::NotFound, format_args!("the file {name:?} is absent"));
                file.open_other(name)?.ok_or_else(absent)?.object_at(self.address)
            }
        }
    }

    /// The elements of a region reference, or all those of a dataset that is referred to whole.
    pub fn open_region(&self, file: &File) -> Result<Elements> {
        self.open(file)?.into_dataset()?.select(self.region.as_ref().unwrap_or(&Selection::All))
    }

    /// The attribute of an attribute reference.
    pub fn open_attribute(&self, file: &File) -> Result<Attribute> {
        let name = self.attribute.as_ref();
        self.open(file)?.attribute(name.ok_or(Error::invalid("the reference names no attribute"))?)
    }
}

/// A reference to the object at `address`, in the file of that name if it is another one.
pub fn object_reference(address: u64, file: Option<Text>) -> Reference {
    Reference { address, file, attribute: None, region: None }
}

/// The shape that h5py gives a region of an extent: that of a grid if it is one, and else a list.
pub fn region_shape(region: &Selection, dims: &[u64]) -> Result<Vec<u64>> {
    let count = |selection: &Selection| Ok::<_, Error>(selection.as_view()?.element_count(dims)?);
    let (total, rank) = (count(region)?, dims.len());
    let (low, high) = match (region, region.bounds()) {
        (Selection::All, _) => return Ok(dims.into()),
        (Selection::Hyperslab { .. }, Some(bounds)) if total > 0 => bounds,
        (Selection::Points(_), _) => return Ok([total].into()),
        _ => return Ok(alloc::vec![0; rank.max(1)]),
    };
    // Each plane of a grid has as many elements as its first.
    let planes = |dim: usize| {
        let corner = low.iter().zip(&high).enumerate();
        let last = corner.map(|(at, (&low, &high))| if at == dim { low } else { high });
        let block = BlockList::new(rank, low.iter().copied().chain(last).collect())?;
        let plane = Selection::Hyperslab { rank, form: Hyperslab::Blocks(block) };
        Ok(total.checked_div(count(&region.intersection(&plane, dims)?)?).unwrap_or(0))
    };
    let shape = (0..rank).map(planes).collect::<Result<Vec<u64>>>()?;
    let product = shape.iter().try_fold(1u64, |product, &size| product.checked_mul(size));
    Ok(if product == Some(total) { shape } else { [total].into() })
}
