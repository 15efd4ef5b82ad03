//! Encoders of the structures that find links, attributes, data chunks and shared messages.
//!
//! Each takes all its entries at once, in any order, and appends to a [`Segment`](crate::Segment).
//! None changes an index that exists.

mod arrays;
mod btree1;
mod btree2;
mod chunks;
mod dense;
mod shared;
mod symbols;

pub use btree2::{BTree2, RecordKind};
pub use chunks::{ChunkGrid, StoredChunk};
pub use dense::DenseIndex;
pub use shared::{SharedIndex, SharedMessages};
pub use symbols::SymbolIndex;

use crate::{FormatError, FormatResult};

/// Sorts `entries` by a key that no two of them may share.
fn sort_distinct<T, K: Ord>(
    entries: &mut [T],
    key: impl Fn(&T) -> K,
    what: &str,
) -> FormatResult<()> {
    entries.sort_by_cached_key(&key);
    if entries.iter().zip(entries.iter().skip(1)).any(|(a, b)| key(a) == key(b)) {
        return Err(FormatError::invalid(format_args!(
            "two entries of an index have the same {what}"
        )));
    }
    Ok(())
}
