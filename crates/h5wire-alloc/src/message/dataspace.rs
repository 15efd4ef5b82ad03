//! The dataspace message.

use alloc::vec::Vec;

use h5wire::message::{DataspaceKind, DataspaceRef};

use super::{MessageBody, validated};
use crate::writer::{Writer, known_version, needs_version};
use crate::{FormatError, FormatResult};

const V1_RESERVED: usize = 5;

/// The shape of a dataset or an attribute.
///
/// ```
/// let mut table = h5wire_alloc::message::Dataspace::simple(&[40, 30])?;
/// table.max_dims = Some(vec![None, Some(30)]); // Rows can be added without end.
/// assert_eq!(table.element_count(), Some(1200));
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dataspace {
    /// 1 or 2. A null dataspace needs 2.
    pub version: u8,
    /// Whether it is scalar, simple or null.
    pub kind: DataspaceKind,
    /// The current size of each dimension.
    pub dims: Vec<u64>,
    /// The size that each dimension can grow to, where `None` is unlimited. Without them, the
    /// dimensions cannot grow.
    pub max_dims: Option<Vec<Option<u64>>>,
}

impl Dataspace {
    /// One element.
    pub fn scalar() -> Self {
        Self { version: 1, kind: DataspaceKind::Scalar, dims: Vec::new(), max_dims: None }
    }

    /// No element.
    pub fn null() -> Self {
        Self { version: 2, kind: DataspaceKind::Null, ..Self::scalar() }
    }

    /// An array of up to 32 dimensions. With none, it is a scalar.
    pub fn simple(dims: &[u64]) -> FormatResult<Self> {
        let kind = if dims.is_empty() { DataspaceKind::Scalar } else { DataspaceKind::Simple };
        validated(Self { kind, dims: dims.into(), ..Self::scalar() }, MessageBody::Dataspace)
    }

    /// The number of elements; `None` if it does not fit 64 bits.
    pub fn element_count(&self) -> Option<u64> {
        if self.kind == DataspaceKind::Null || self.dims.contains(&0) {
            return Some(0);
        }
        self.dims.iter().copied().try_fold(1, u64::checked_mul)
    }

    pub(super) fn write(&self, out: &mut Writer) -> FormatResult<()> {
        let version = known_version(self.version, 1, 2)?;
        let rank = self.dims.len();
        if self.max_dims.as_ref().is_some_and(|max_dims| max_dims.len() != rank) {
            return Err(FormatError::invalid("a dataspace needs one maximum for each dimension"));
        }
        let kind = match self.kind {
            DataspaceKind::Simple => 1,
            DataspaceKind::Scalar if rank == 0 => 0,
            DataspaceKind::Null if rank == 0 => 2,
            _ => return Err(FormatError::invalid("only a simple dataspace has dimensions")),
        };
        // Version 1 tells the kind by the rank.
        if kind != u8::from(rank > 0) {
            needs_version(2, version, "a dataspace with no dimensions that is not scalar")?;
        }
        out.put(&[version]);
        out.uint(rank, 1, "the rank")?;
        out.put(&[self.max_dims.is_some().into()]);
        match version {
            1 => out.zeros(V1_RESERVED),
            _ => out.put(&[kind]),
        }
        self.dims.iter().try_for_each(|&size| out.length(size))?;
        let width = out.context.length_size();
        self.max_dims.iter().flatten().try_for_each(|&max| out.optional(max, width, "a maximum"))
    }
}

impl From<DataspaceRef<'_>> for Dataspace {
    fn from(view: DataspaceRef<'_>) -> Self {
        Self {
            version: view.version(),
            kind: view.kind(),
            dims: view.dims().iter().collect(),
            max_dims: view.has_max_dims().then(|| view.max_dims().collect()),
        }
    }
}
