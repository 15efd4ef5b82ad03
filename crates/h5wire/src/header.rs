//! Object headers: section IV.A.1 of the specification.
//!
//! A header is a first header chunk behind a prefix, and any number of continuation chunks that
//! its messages point to. Parsing a header chunk checks every message's envelope, and no body.
//!
//! The [crate's example](crate) walks a whole header.
//!
//! ```
//! use h5wire::{Context, header::ObjectHeaderRef, message::MessageKind};
//!
//! let mut bytes = b"OHDR\x02\0\x09\x0d\x05\0\0note\0".to_vec();
//! bytes.extend(h5wire::lookup3(&bytes).to_le_bytes());
//!
//! let header = ObjectHeaderRef::parse(&bytes, Context::default())?;
//! let message = header.first_chunk().messages().next().unwrap();
//! assert_eq!((header.prefix().version(), message.kind()), (2, MessageKind::COMMENT));
//! assert_eq!((message.offset(), message.body()), (11, &b"note\0"[..]));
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
