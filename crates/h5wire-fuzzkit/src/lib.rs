//! Valid HDF5 files from nothing, and mutations that pass the checksums.

mod dice;
mod generate;
mod repair;

pub use arbitrary;
pub use generate::{ValidFile, ValidHeader, ValidMessage, ValidSelection, generate};
pub use repair::repair;
