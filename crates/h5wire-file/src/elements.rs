//! The elements that a read is about, and their bytes.

use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;

use h5wire::internal::{Checked, checked};
use h5wire::selection::SelectionRef;

use crate::memory::Memory;
use crate::read::copies::copy;
use crate::read::{Workspace, read_into, tiles};
use crate::slices::Side;
use crate::text::{Quoted, did_you_mean};
use crate::{
    Attribute, Dataset, Datatype, Error, ErrorKind, FromElements, Kind, Member, Numeric, Object,
    Result, Selection,
};

/// What to read: a dataset or a part of one, or an attribute. Nothing is read until it is asked for.
///
/// ```
/// # let file = h5wire_file::File::from_bytes(include_bytes!("../../../fixtures/example.h5"))?;
/// let last_row = file.dataset("run/temperature")?.slice("-1, ::-1")?;
/// assert_eq!(last_row.shape(), [30]);
/// let exact: Vec<f64> = last_row.read()?;
/// let whole_degrees: Vec<u16> = last_row.lossy().read()?;
/// # Ok::<(), h5wire_file::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Elements {
    pub(crate) origin: Origin,
    /// The type of what is read of each stored element, and where in the element that lies.
    pub(crate) datatype: Arc<Datatype>,
    pub(crate) offset: usize,
    /// The names of the members that lead there, for errors.
    member_path: String,
    pub(crate) is_lossy: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Slice(Dataset, Vec<Side>),
    /// With the number of its elements. It is canonical.
    Selection(Dataset, Arc<Selection>, u64),
    FillValue(Dataset),
    Attribute(Attribute),
}

impl Elements {
    fn new(origin: Origin, datatype: Arc<Datatype>) -> Self {
        Self { origin, datatype, offset: 0, member_path: String::new(), is_lossy: false }
    }

    pub(crate) fn of_attribute(attribute: Attribute, datatype: Arc<Datatype>) -> Self {
        Self::new(Origin::Attribute(attribute), datatype)
    }

    pub(crate) fn of_fill_value(dataset: Dataset, datatype: Arc<Datatype>) -> Self {
        Self::new(Origin::FillValue(dataset), datatype)
    }

    pub(crate) fn of_slice(dataset: Dataset, datatype: Arc<Datatype>, sides: Vec<Side>) -> Self {
        Self::new(Origin::Slice(dataset, sides), datatype)
    }

    pub(crate) fn of_selection(
        dataset: Dataset,
        datatype: Arc<Datatype>,
        selection: &Selection,
    ) -> Result<Self> {
        let selection = if dataset.is_null() { &Selection::None } else { selection };
        let selection = selection.canonical()?.into_owned();
        selection.as_view()?.check_extent(dataset.shape())?;
        let count = selection.as_view()?.element_count(dataset.shape())?;
        Ok(Self::new(Origin::Selection(dataset, selection.into(), count), datatype))
    }

    /// The shape of the result. A scalar has no dimension, and a null dataspace is `[0]`.
    pub fn shape(&self) -> Vec<u64> {
        match &self.origin {
            Origin::Slice(dataset, _) if dataset.is_null() => [0].into(),
            Origin::Attribute(attribute) if attribute.is_null() => [0].into(),
            Origin::Slice(_, sides) => {
                sides.iter().filter(|side| side.is_kept).map(|side| side.count).collect()
            }
            Origin::Selection(.., count) => [*count].into(),
            Origin::FillValue(_) => Vec::new(),
            Origin::Attribute(attribute) => attribute.shape().into(),
        }
    }

    /// The type of what is read of each element.
    pub fn datatype(&self) -> &Datatype {
        &self.datatype
    }

    /// Allows conversions that change a value, as libhdf5 makes them: a number is rounded to a
    /// float, and cut and clamped to an integer. A `String` gets replacement characters.
    pub fn lossy(&self) -> Self {
        Self { is_lossy: true, ..self.clone() }
    }

    /// One member of each record. Call it again for a member of that.
    pub fn field(&self, name: impl AsRef<[u8]>) -> Result<Self> {
        let Member { name, offset, datatype } = self.member(name.as_ref())?;
        let member_path = alloc::format!("{}: member {name:?}", self.member_path);
        let (datatype, offset) = (datatype.into(), self.offset.saturating_add(offset));
        Ok(Self { datatype, offset, member_path, ..self.clone() })
    }

    /// Records of only these members, in this order.
    pub fn fields(&self, names: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<Self> {
        let members = names.into_iter().map(|name| self.member(name.as_ref()));
        let datatype = self.datatype.with_members(members.collect::<Result<_>>()?);
        Ok(Self { datatype: datatype.into(), ..self.clone() })
    }

    /// Reads the one [element](crate::Element), or all of them in row-major order, as a `Vec` or
    /// an `ndarray::Array`. Each data chunk is decoded once.
    ///
    /// A value that the type asked for does not hold exactly is an error, unless the read is
    /// [lossy](Self::lossy).
    pub fn read<T: FromElements>(&self) -> Result<T> {
        T::from_elements(self).map_err(|error| self.name(error))
    }

    /// Reads numbers as [`read`](Self::read) does, into a buffer that has room for exactly them.
    /// After an error, some of it may have been written.
    pub fn read_into<T: Numeric>(&self, out: &mut [T]) -> Result<()> {
        if self.count().get() != Some(out.len() as u64) {
            let (shape, len) = (self.shape(), out.len());
            let message = format_args!("the shape is {shape:?}, and the buffer's length {len}");
            return Err(self.name(Error::invalid(message)));
        }
        T::fill(self, self.memory(), out).map_err(|error| self.name(error))
    }

    /// The whole stored elements, in the file's datatype and with filters undone. A
    /// variable-length value is its heap ID.
    pub fn read_raw(&self) -> Result<Vec<u8>> {
        let mut memory = self.memory();
        let bytes = memory.zeros(self.count() * self.stored_type().size());
        let read =
            |mut bytes: Vec<u8>| self.fill(&mut self.workspace(memory), &mut bytes).map(|()| bytes);
        bytes.and_then(read).map_err(|error| self.name(error))
    }

    pub(crate) fn count(&self) -> Checked {
        match self.shape() {
            shape if shape.contains(&0) => checked(0),
            shape => shape.iter().fold(checked(1), |count, &size| count * size),
        }
    }

    pub(crate) fn owner(&self) -> &Object {
        match &self.origin {
            Origin::Slice(dataset, _)
            | Origin::Selection(dataset, ..)
            | Origin::FillValue(dataset) => dataset,
            Origin::Attribute(attribute) => attribute.owner(),
        }
    }

    pub(crate) fn memory(&self) -> Memory {
        self.owner().file().memory()
    }

    pub(crate) fn workspace(&self, memory: Memory) -> Workspace {
        Workspace::new(memory, self.owner().file().decoders())
    }

    pub(crate) fn stored_type(&self) -> &Datatype {
        match &self.origin {
            Origin::Slice(dataset, _)
            | Origin::Selection(dataset, ..)
            | Origin::FillValue(dataset) => dataset.datatype(),
            Origin::Attribute(attribute) => attribute.datatype(),
        }
    }

    pub(crate) fn check_extent_is_known(&self) -> Result<()> {
        match &self.origin {
            Origin::Slice(dataset, _) | Origin::Selection(dataset, ..) => {
                dataset.check_extent_is_known()
            }
            _ => Ok(()),
        }
    }

    /// Fills `out`, which has the size of the stored elements.
    pub(crate) fn fill(&self, workspace: &mut Workspace, out: &mut [u8]) -> Result<()> {
        if !out.is_empty() {
            self.prefetch()?;
        }
        self.check_extent_is_known()?;
        match &self.origin {
            _ if out.is_empty() => {}
            Origin::Slice(dataset, sides) => read_sides(dataset, sides, workspace, out)?,
            Origin::Selection(dataset, selection, _) => {
                read_into(dataset, selection.as_view()?, workspace, out)?;
            }
            Origin::FillValue(dataset) => copy(&dataset.stored_fill_value()?, out),
            Origin::Attribute(attribute) => attribute.data()?.read_at(0, out)?,
        }
        Ok(())
    }

    /// Puts the path, attribute and member in front of an error.
    pub(crate) fn name(&self, error: Error) -> Error {
        let subject = match &self.origin {
            Origin::Attribute(attribute) => attribute.owner().attribute_subject(attribute.name()),
            Origin::FillValue(dataset) => alloc::format!("{}: fill value", dataset.path()),
            _ => self.owner().path().to_string(),
        };
        error.about(format_args!("{subject}{}", self.member_path))
    }

    fn member(&self, name: &[u8]) -> Result<Member> {
        let found = match self.datatype.kind() {
            Kind::Compound(members) => {
                members.iter().find(|member| *member.name == *name).cloned().ok_or_else(|| {
                    let hint = did_you_mean(name, members.iter().map(|it| it.name.clone()));
                    let message = format_args!("no member {}{hint}", Quoted(name));
                    Error::new(ErrorKind::NotFound, message)
                })
            }
            _ => Err(Error::wrong_type(format_args!("{} has no members", self.datatype))),
        };
        found.map_err(|error| self.name(error))
    }
}

fn read_sides(
    dataset: &Dataset,
    sides: &[Side],
    workspace: &mut Workspace,
    out: &mut [u8],
) -> Result<()> {
    let axes: Vec<_> = sides.iter().map(|side| side.axis()).collect();
    let selection = if axes.is_empty() { SelectionRef::ALL } else { SelectionRef::regular(&axes)? };
    read_into(dataset, selection, workspace, out)?;
    tiles::reverse(sides, out);
    Ok(())
}
