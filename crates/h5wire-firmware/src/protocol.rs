//! What the firmware and `cargo xtask firmware` say to each other over the semihosting console.
//!
//! Semihosting's own files end at 4 GiB on a 32-bit core, so the host serves the blocks. It starts
//! with `[file size, address, path length, 0]` and the path; the rest comes from the firmware.

/// Four little-endian numbers.
pub type Message = [[u8; 8]; 4];

/// Stands for a number that is absent.
pub const NONE: u64 = u64::MAX;

/// `[READ, offset, length, 0]`, which the host answers with the bytes.
pub const READ: u64 = 1;
/// `[DONE, CRC-32, flash bytes, stack bytes]`
pub const DONE: u64 = 2;
/// `[FAILED, index of the reason, offset, size needed or value found]`
pub const FAILED: u64 = 3;
/// `[DIMENSION, size, 0, 0]`, for each dimension of the dataset.
pub const DIMENSION: u64 = 4;
/// `[SELECT, 0, 0, 0]`, which the host answers with `[start, stride, count, block]` for each.
pub const SELECT: u64 = 5;
/// `[MEMORY, bytes of statics, of scratch, of the window]`
pub const MEMORY: u64 = 6;
