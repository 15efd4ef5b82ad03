//! The bodies of the fuzz targets. Each `run` takes any bytes, and panics on a fault in h5wire.

pub mod check;
pub mod file;
pub mod filters;
pub mod generate;
pub mod header;
pub mod message;
mod pick;
pub mod read;
pub mod selection;
mod tour;
pub mod walk;
