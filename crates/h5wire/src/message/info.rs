//! The link info, attribute info and group info messages.

use nom::Parser;
use nom::combinator::cond;

use crate::header::Thresholds;
use crate::internal::Parameter;
use crate::internal::codes::info::{HAS_ESTIMATES, HAS_THRESHOLDS, ORDER_INDEXED, ORDER_TRACKED};
use crate::wire::{self, Parsed, ensure, le_u16};
use crate::{Context, Reason, Result, Structure};

/// A link info or an attribute info message, which have the same fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StorageInfo {
    /// The next creation index to give out, if creation order is tracked.
    pub max_creation_index: Option<u64>,
    /// Whether dense storage is to have an index by creation order.
    pub is_order_indexed: bool,
    /// Where the links or attributes are, unless they are messages in the header.
    pub dense: Option<DenseStorage>,
}

/// The addresses of dense link or attribute storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DenseStorage {
    /// The fractal heap that holds the messages.
    pub heap: u64,
    /// The version 2 B-tree that indexes them by name.
    pub name_index: u64,
    /// The version 2 B-tree that indexes them by creation order.
    pub order_index: Option<u64>,
}

impl StorageInfo {
    /// Neither message is longer.
    pub const MAX_SIZE: usize = 34;

    /// Parses the body of a link info message.
    pub fn parse_link_info(body: &[u8], context: Context) -> Result<Self> {
        wire::parse(body, context, Structure::LinkInfo, |input| storage_info(input, 8, context))
    }

    /// Parses the body of an attribute info message.
    #[inline]
    pub fn parse_attribute_info(body: &[u8], context: Context) -> Result<Self> {
        let grammar = |input| storage_info(input, 2, context);
        wire::parse(body, context, Structure::AttributeInfo, grammar)
    }
}

#[inline]
fn storage_info(input: &[u8], index_width: u8, context: Context) -> Parsed<'_, StorageInfo> {
    let address = |input| wire::address(input, context);
    let (input, _) = wire::version(input, 0, 0)?;
    let (at_index, flags) = wire::flags(input, ORDER_TRACKED | ORDER_INDEXED)?;
    let (at_heap, max_creation_index) =
        wire::optional(at_index, flags & ORDER_TRACKED != 0, |input| {
            wire::uint(input, index_width)
        })?;
    let index = max_creation_index.unwrap_or(0);
    ensure(i64::try_from(index).is_ok(), at_index, Parameter::MaxCreationIndex, index)?;
    let is_order_indexed = flags & ORDER_INDEXED != 0;
    let (input, (heap, name_index)) = (address, address).parse(at_heap)?;
    let (rest, order_index) = wire::optional(input, is_order_indexed, address)?;
    let order_index = order_index.flatten();
    let is_whole = match heap {
        Some(_) => name_index.is_some(),
        None => name_index.or(order_index).is_none(),
    };
    ensure(is_whole, at_heap, Reason::UndefinedAddress, 0u8)?;
    let dense = heap.zip(name_index).map(|(heap, name_index)| DenseStorage {
        heap,
        name_index,
        order_index,
    });
    Ok((rest, StorageInfo { max_creation_index, is_order_indexed, dense }))
}

/// A group info message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupInfo {
    /// The link thresholds, where they are not the default.
    pub thresholds: Option<Thresholds>,
    /// The expected number of links and length of a name, where they are not the default.
    pub estimates: Option<(u16, u16)>,
}

impl GroupInfo {
    /// Parses a message's body.
    pub fn parse(body: &[u8], context: Context) -> Result<Self> {
        wire::parse(body, context, Structure::GroupInfo, |input| {
            let (input, _) = wire::version(input, 0, 0)?;
            let (input, flags) = wire::flags(input, HAS_THRESHOLDS | HAS_ESTIMATES)?;
            let pair = |flag| cond(flags & flag != 0, (le_u16, le_u16));
            let (rest, (thresholds, estimates)) =
                (pair(HAS_THRESHOLDS), pair(HAS_ESTIMATES)).parse(input)?;
            let thresholds =
                thresholds.map(|(max_compact, min_dense)| Thresholds { max_compact, min_dense });
            Ok((rest, Self { thresholds, estimates }))
        })
    }
}
