//! Opens an HDF5 file on a block device, finds a dataset and digests it, with no allocator.
//!
//! `cargo xtask firmware FILE DATASET` runs it under QEMU. See docs/embedded.md.
#![no_std]
#![no_main]

mod board;
mod host;
mod protocol;

use cortex_m_rt::{ExceptionFrame, entry, exception};
use h5wire_reader::h5wire::selection::SelectionRef;
use h5wire_reader::{Dataset, Decoder, Error, File, PageCache, Result};
use host::{Card, Host, Job};

type Device = PageCache<Card, 512, 8>;

/// The window when a data chunk leaves less than this of the external RAM.
const SPARE_WINDOW: usize = 3 << 20;

#[entry]
fn main() -> ! {
    static mut DEVICE: Device = PageCache::new(Card::new());
    static mut WINDOW: [u8; SPARE_WINDOW] = [0; SPARE_WINDOW];

    let Some(host) = Host::connect() else { host::exit(false) };
    let report = match digest(host, DEVICE, WINDOW) {
        Ok(crc32) => [protocol::DONE, crc32.into(), board::flash_size(), board::deepest_stack()],
        Err(Error::Format(error)) => {
            let detail = error.needed().or(error.found()).unwrap_or(protocol::NONE);
            [protocol::FAILED, error.reason() as u64, error.offset(), detail]
        }
        Err(Error::Device(_)) => host::exit(false),
    };
    host::exit(host.send(report).is_ok())
}

fn digest(host: Host, device: &Device, spare_window: &mut [u8]) -> Result<u32, Device> {
    // SAFETY: this function runs once.
    let memory = unsafe { board::external_ram() };
    let job = host.job(memory).map_err(Error::Device)?;
    device.device().insert(host, job.file_size);

    let dataset = find(device, &job);
    // A `?` on the value itself would put a second copy on the stack.
    let dataset = dataset.as_ref().map_err(|&error| error)?;

    // With too little memory, the read says how much it needs.
    let scratch_size = dataset.scratch_size()?.min(memory.len());
    let (scratch, rest) = memory.split_at_mut(scratch_size);
    let window = if rest.len() > spare_window.len() { rest } else { spare_window };
    let decoder = Decoder::new(scratch);
    #[cfg(feature = "inflate")]
    let decoder = {
        use h5wire_reader::Inflater;
        static mut INFLATER: Inflater = Inflater::new();
        let inflater = &raw mut INFLATER;
        // SAFETY: this function runs once, and nothing else names the static.
        decoder.with_inflater(unsafe { &mut *inflater })
    };
    dataset.crc32(SelectionRef::ALL, &mut { decoder }, window)
}

/// Kept apart, so that its stack is free again for the read.
#[inline(never)]
fn find<'a>(device: &'a Device, job: &Job<'_>) -> Result<Dataset<'a, Device>, Device> {
    let file = File::open(device)?;
    match job.address {
        Some(address) => file.object_at(address)?.dataset(),
        None => file.dataset(job.path),
    }
}

#[exception]
unsafe fn HardFault(_: &ExceptionFrame) -> ! {
    host::exit(false)
}

/// miniz_oxide indexes its tables with checks that the compiler cannot all remove.
#[cfg(feature = "inflate")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    host::exit(false)
}

/// The program links only if no path to a panic is left in it.
#[cfg(not(feature = "inflate"))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn a_path_to_a_panic_is_left() -> !;
    }
    a_path_to_a_panic_is_left()
}
