//! The bodies of the fuzz targets. Each `run` takes any bytes, and panics on a fault in h5wire.

pub mod header;
pub mod message;
pub mod selection;
