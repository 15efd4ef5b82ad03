//! Opens an HDF5 file on a block device, finds a dataset and digests it, with no allocator.
//!
//! `cargo xtask firmware FILE DATASET` runs it under QEMU. See docs/embedded.md.
#![no_std]
#![no_main]

mod board;
mod host;
mod protocol;

use cortex_m_rt::{ExceptionFrame, entry, exception};
use crc::{Crc, NoTable};
use h5wire_reader::h5wire::limits::MAX_RANK;
use h5wire_reader::profile::Trimmed;
use h5wire_reader::{Axis, Dataset, Decoder, Error, File, PageCache, Result, SelectionRef};
use host::{Card, Host, Job};

cfg_select! {
    feature = "smallest" => { use h5wire_reader::profile::Smallest as Build; }
    feature = "small" => { use h5wire_reader::profile::Small as Build; }
    _ => {
        struct Build;

        impl h5wire_reader::profile::Profile for Build {
            const LEFT_OUT: &[h5wire_reader::Feature] = &[];
        }
    }
}

const IS_SMALL: bool = cfg!(any(feature = "small", feature = "smallest"));

type Device = Trimmed<PageCache<Card, 512, { if IS_SMALL { 2 } else { 8 } }>, Build>;

/// A data chunk that would leave the window less than this is streamed.
const LEAST_WINDOW: usize = 3 << 20;

static CRC32: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&crc::CRC_32_ISO_HDLC);

#[entry]
fn main() -> ! {
    static mut DEVICE: Device = Trimmed::new(PageCache::new(Card::new()));
    static mut AXES: [Axis; MAX_RANK] = [Axis::new(0, 0, 0, 0); MAX_RANK];

    let Some(host) = Host::connect() else { host::exit(false) };
    let report = match digest(host, DEVICE, AXES) {
        Ok(crc32) => [protocol::DONE, crc32.into(), board::flash_size(), board::deepest_stack()],
        Err(Error::Format(error)) => {
            let detail = error.needed().or(error.found()).unwrap_or(protocol::NONE);
            [protocol::FAILED, error.reason() as u64, error.offset(), detail]
        }
        Err(Error::Device(_)) => host::exit(false),
    };
    host::exit(host.send(report).is_ok())
}

fn digest(host: Host, device: &Device, axes: &mut [Axis]) -> Result<u32, Device> {
    // SAFETY: this function runs once.
    let memory = unsafe { board::buffers() };
    let job = host.job(memory).map_err(Error::Device)?;
    device.source().device().insert(host, job.file_size);

    let dataset = find(device, &job);
    // A `?` on the value itself would put a second copy on the stack.
    let dataset = dataset.as_ref().map_err(|&error| error)?;
    let axes = host.axes(dataset.shape(), axes).map_err(Error::Device)?;
    let selection = if axes.is_empty() { SelectionRef::ALL } else { SelectionRef::regular(axes)? };

    // With too little memory, the read says how much it needs.
    let (scratch, window) =
        memory.split_at_mut(scratch_size(dataset, memory.len())?.min(memory.len()));
    let scratch_size = scratch.len() as u64;
    let decoder = Decoder::new(scratch).with_streaming();
    #[cfg(feature = "inflate")]
    let decoder = {
        use h5wire_reader::Inflater;
        static mut INFLATER: Inflater = Inflater::new();
        let inflater = &raw mut INFLATER;
        // SAFETY: this function runs once, and nothing else names the static.
        decoder.with_inflater(unsafe { &mut *inflater })
    };
    let mut decoder = decoder;
    let (crc32, window_size) = read(dataset, selection, &mut decoder, window)?;
    let used = [protocol::MEMORY, board::statics_size(), scratch_size, window_size as u64];
    host.send(used).map_err(Error::Device)?;
    Ok(crc32)
}

/// Gives the CRC-32 of the selection, and how much of the window was used. `Dataset::crc32` would
/// be faster, by a table that takes 1 KiB of flash.
#[inline(never)]
fn read(
    dataset: &Dataset<'_, Device>,
    selection: SelectionRef<'_>,
    decoder: &mut Decoder<'_>,
    window: &mut [u8],
) -> Result<(u32, usize), Device> {
    let mut reader = dataset.reader(selection, decoder);
    let reader = reader.as_mut().map_err(|&mut error| error)?;
    let (mut digest, mut used) = (CRC32.digest(), 0);
    while let len @ 1.. = reader.read(window)? {
        digest.update(window.get(..len).unwrap_or_default());
        used = len.max(used);
    }
    Ok((digest.finalize(), used))
}

/// Scratch for a whole data chunk where there is `room`, since that is faster, and else for a stream.
fn scratch_size(dataset: &Dataset<'_, Device>, room: usize) -> Result<usize, Device> {
    if !IS_SMALL
        && let Ok(whole) = dataset.scratch_size()
        && whole <= room.saturating_sub(LEAST_WINDOW)
    {
        return Ok(whole);
    }
    dataset.streaming_scratch_size()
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
