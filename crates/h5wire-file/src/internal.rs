//! What this crate shares with the validator and the front ends. Not part of the stable API.
//!
//! The walk, the heap index and the visitor work on the reader's handles, over any source.

pub use crate::attribute_order::attribute_names_by_creation;
pub use crate::decoders::{Codecs, Decoders, MIN_THREADED_CHUNK, Sizes};
pub use crate::device::{Device, Halt};
pub use crate::foreign::{Cut, OtherFormat, may_be_hdf5};
pub use crate::graph::{Graph, Node, Step};
pub use crate::group::kind_name;
pub use crate::heap::{Heap, HeapIndex, LimitedHeap, WORK_FOR_ANY_FILE, WORK_PER_BYTE, allowance};
pub use crate::location::Location;
#[cfg(feature = "manifest")]
pub use crate::manifest::decode_manifest_chunk;
pub use crate::mapped::{CycleSearch, expand_name, fills_past_extent};
pub use crate::memory::{bytes, parameters, zeros};
pub use crate::needs::Needs;
pub use crate::numpy::array::{Array, Pointee, Pointees};
pub use crate::numpy::array_type::{ArrayType, Form};
pub use crate::numpy::{Npy, dtype::Dtype};
#[cfg(feature = "codecs")]
pub use crate::overlay::Overlays;
pub use crate::packed::Packed;
pub use crate::reference::{object_reference, region_shape};
pub use crate::resolver::{open_device, resolve};
pub use crate::slices::{ascending_axes, parse_integer};
pub use crate::stream::{Tile, TileOrder};
pub use crate::text::{Escaped, Quoted, Size, counted};
#[cfg(feature = "std")]
pub use crate::threads::{ThreadLimit, share};
pub use crate::visit::{Items, Members, Part, Pointer, Sequence, Stored, StoredString};

/// Views as JSON values, for the program and the page.
#[cfg(feature = "describe")]
pub mod describe {
    pub use crate::describe::*;
}

/// Methods of public types that only h5wire's own crates may call, with those of the reader:
/// `use internal::methods::*`.
pub mod methods {
    pub use h5wire_reader::internal::methods::*;

    pub use crate::datatype::DatatypeMethods;
    pub use crate::group::GroupMethods;
    pub use crate::link::LinkMethods;
    pub use crate::object::ObjectMethods;
    pub use crate::stream::ElementsMethods;
}
