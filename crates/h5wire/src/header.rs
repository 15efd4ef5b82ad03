//! Object headers: section IV.A.1 of the specification.
//!
//! A header is a first header chunk behind a prefix, and any number of continuation chunks that
//! its messages point to. Parsing a header chunk checks every message's envelope, and no body.
//!
//! ```
//! use h5wire::{Superblock, header::ObjectHeaderRef};
//!
//! # let file = include_bytes!("../../../fixtures/example.h5");
//! let superblock = Superblock::find(file, Default::default())?;
//! let context = superblock.context();
//! let from = |address| file.get(context.offset_of(address)? as usize..);
//!
//! let root = superblock.root_address();
//! let header = ObjectHeaderRef::parse(from(root).unwrap(), context.at(root))?;
//! for chunk in header.chunks(file.len() as u64, |next| from(next.address)) {
//!     for message in chunk?.messages() {
//!         println!("{}: {:?}", message.offset(), message.parse()?);
//!     }
//! }
//! # Ok::<(), h5wire::Error>(())
//! ```

mod chunk;
pub(crate) mod envelope;
pub(crate) mod order;
mod prefix;
mod walk;

pub use chunk::{HeaderChunkRef, Messages, ObjectHeaderRef};
pub use prefix::{CreationOrder, HeaderPrefix, ObjectTimes, Thresholds};
pub use walk::HeaderChunks;
