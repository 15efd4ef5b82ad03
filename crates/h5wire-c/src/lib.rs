//! The C interface to [`h5wire_reader`]. `cargo xtask c` builds it as a static library, and
//! `include/h5wire.h` is generated from these items, which therefore have their C names.
//!
//! # Safety
//!
//! Every function refuses a pointer that is null or misaligned, a length that no object can have,
//! and buffers that overlap. The caller keeps the rest, which is called *the contract* here:
//!
//! - A pointer leads to as many bytes as its type or its length says, and a string ends in a NUL.
//! - Nothing else touches those bytes during the call.
//! - A callback returns, and does not open the file anew that it was called for.
//! - What a file was opened with stays valid for as long as the file is used.
#![no_std]

mod attribute;
mod error;
mod file;
mod header;
mod info;
mod list;
mod memory;
mod number;
mod read;
mod selection;
mod work;

pub use attribute::*;
pub use error::*;
pub use file::*;
pub use header::*;
pub use info::*;
pub use list::*;
pub use number::*;
pub use read::*;
pub use selection::*;

/// No input is known to lead here, but miniz_oxide keeps some bounds checks. There is no `abort`
/// to call in a kernel, so this is the instruction that C compilers use for `__builtin_trap`.
#[cfg(all(feature = "panic-handler", panic = "abort"))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        // SAFETY: the instruction raises an exception, and does nothing else.
        unsafe {
            cfg_select! {
                any(target_arch = "x86", target_arch = "x86_64") => { core::arch::asm!("ud2") }
                any(target_arch = "arm", target_arch = "aarch64") => { core::arch::asm!("udf #0") }
                any(target_arch = "riscv32", target_arch = "riscv64") => { core::arch::asm!("unimp") }
                _ => { core::ptr::read_volatile(&()) }
            }
        }
    }
}
