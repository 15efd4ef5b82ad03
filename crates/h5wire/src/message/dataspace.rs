//! The dataspace message.

use nom::Parser;

use crate::internal::{all_ones, checked};
use crate::limits::MAX_RANK;
use crate::wire::{self, Parsed, byte, ensure};
use crate::{Context, Coords, CoordsIter, Reason, Result, Structure};

const HAS_MAX_DIMS: u8 = 0x01;

/// What a dataspace holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataspaceKind {
    /// One element, and no dimensions.
    Scalar,
    /// An array.
    Simple,
    /// No element, and no dimensions.
    Null,
}

/// A dataspace message, of version 1 or 2: section IV.A.2.b of the specification.
///
/// ```
/// use h5wire::{Context, message::DataspaceRef};
///
/// let body = [2, 2, 1, 1, 3, 0, 4, 0, 0xff, 0xff, 4, 0];
/// let dataspace = DataspaceRef::parse(&body, Context::default().with_sizes(8, 2)?)?;
/// assert_eq!(dataspace.dims(), [3, 4]);
/// assert!(dataspace.max_dims().eq([None, Some(4)]));
/// # Ok::<(), h5wire::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct DataspaceRef<'a> {
    version: u8,
    kind: DataspaceKind,
    width: u8,
    dims: Coords<'a>,
    max_dims: Option<Coords<'a>>,
}

impl<'a> DataspaceRef<'a> {
    /// No dataspace is longer.
    pub const MAX_SIZE: usize = 8 + 2 * 8 * MAX_RANK;

    /// Parses a message's body.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn parse(body: &'a [u8], context: Context) -> Result<Self> {
        wire::parse(body, context, Structure::Dataspace, |input| {
            dataspace(input, context.length_size())
        })
    }

    /// The version.
    pub fn version(self) -> u8 {
        self.version
    }

    /// Whether it is scalar, simple or null.
    #[inline]
    pub fn kind(self) -> DataspaceKind {
        self.kind
    }

    /// The current size of each dimension.
    #[inline]
    pub fn dims(self) -> Coords<'a> {
        self.dims
    }

    /// The size that each dimension can grow to; `None` is unlimited.
    #[inline]
    pub fn max_dims(self) -> MaxDims<'a> {
        let unlimited = self.max_dims.map(|_| all_ones(self.width));
        MaxDims { sizes: self.max_dims.unwrap_or(self.dims).iter(), unlimited }
    }

    /// Whether the maximum sizes are stored. If not, they are the current ones.
    pub fn has_max_dims(self) -> bool {
        self.max_dims.is_some()
    }

    /// The number of elements; `None` if it does not fit 64 bits.
    #[inline]
    pub fn element_count(self) -> Option<u64> {
        if self.kind == DataspaceKind::Null {
            return Some(0);
        }
        let product = self.dims.iter().fold(checked(1), |product, size| product * size).get();
        // A dimension of 0 empties an extent whose other sizes overflow.
        product.or_else(|| self.dims.iter().find(|&size| size == 0))
    }
}

#[inline]
fn dataspace(input: &[u8], width: u8) -> Parsed<'_, DataspaceRef<'_>> {
    let (at_rank, version) = wire::version(input, 1, 2)?;
    let (at_kind, (rank, flags)) = (byte, byte).parse(at_rank)?;
    ensure(usize::from(rank) <= MAX_RANK, at_rank, Reason::Rank, rank)?;
    // Version 1 has no type: rank 0 is a scalar, and a null dataspace cannot be said.
    let (at_dims, kind) = if version == 1 {
        wire::array::<5>(at_kind).map(|(rest, _reserved)| (rest, u8::from(rank > 0)))?
    } else {
        byte(at_kind)?
    };
    let kind = match (kind, rank) {
        (0, 0) => DataspaceKind::Scalar,
        (1, _) => DataspaceKind::Simple,
        (2, 0) => DataspaceKind::Null,
        _ => return Err(wire::fault(at_kind, Reason::Class, kind)),
    };
    let sizes = |input| wire::coords(input, rank, width);
    let (input, dims) = sizes(at_dims)?;
    let (rest, max_dims) = wire::optional(input, flags & HAS_MAX_DIMS != 0, sizes)?;
    if let Some(size) = max_dims.and_then(|max_dims| dims.first_above(max_dims)) {
        return Err(wire::fault(at_dims, Reason::DimensionAboveMaximum, size));
    }
    Ok((rest, DataspaceRef { version, kind, width, dims, max_dims }))
}

/// The maximum sizes of a [`DataspaceRef`].
#[derive(Clone, Debug)]
pub struct MaxDims<'a> {
    sizes: CoordsIter<'a>,
    unlimited: Option<u64>,
}

impl Iterator for MaxDims<'_> {
    type Item = Option<u64>;

    #[inline]
    fn next(&mut self) -> Option<Option<u64>> {
        self.sizes.next().map(|size| (Some(size) != self.unlimited).then_some(size))
    }
}
