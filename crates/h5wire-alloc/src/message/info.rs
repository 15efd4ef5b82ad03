//! The link info, attribute info and group info messages.

use h5wire::internal::codes::info::{HAS_ESTIMATES, HAS_THRESHOLDS, ORDER_INDEXED, ORDER_TRACKED};
use h5wire::message::{GroupInfo, StorageInfo};

use crate::writer::{Writer, flag};
use crate::{FormatError, FormatResult};

pub(super) const LINK_INDEX_WIDTH: u8 = 8;
pub(super) const ATTRIBUTE_INDEX_WIDTH: u8 = 2;

pub(super) fn write_storage(out: &mut Writer, info: &StorageInfo, width: u8) -> FormatResult<()> {
    let StorageInfo { max_creation_index, is_order_indexed, dense, .. } = *info;
    let tracked = flag(max_creation_index.is_some(), ORDER_TRACKED);
    out.put(&[0, tracked | flag(is_order_indexed, ORDER_INDEXED)]);
    if let Some(index) = max_creation_index {
        out.uint(index, width, "the highest creation index")?;
    }
    out.address(dense.map(|dense| dense.heap))?;
    out.address(dense.map(|dense| dense.name_index))?;
    match dense.and_then(|dense| dense.order_index) {
        order_index if is_order_indexed => out.address(order_index),
        Some(_) => Err(FormatError::invalid("an index by creation order needs its flag")),
        None => Ok(()),
    }
}

pub(super) fn write_group(out: &mut Writer, info: &GroupInfo) {
    let thresholds = info.thresholds.map(|counts| (counts.max_compact, counts.min_dense));
    let flags = flag(thresholds.is_some(), HAS_THRESHOLDS);
    out.put(&[0, flags | flag(info.estimates.is_some(), HAS_ESTIMATES)]);
    for (first, second) in [thresholds, info.estimates].into_iter().flatten() {
        out.put([first, second].map(u16::to_le_bytes).as_flattened());
    }
}
