//! Reads a slice of a dataset.

use core::ffi::{c_int, c_void};

use h5wire_codecs::Codecs;
use h5wire_reader::{Axis, Dataset, Number, Reader, SelectionRef};

use crate::error::{Fault, Result, go_on, run};
use crate::file::{Device, Open};
use crate::memory::{self, Array, Extent, Out};
use crate::number::{PerNumber, numbers_in};
use crate::work::Needs;
use crate::{H5WIRE_MAX_RANK, h5wire_error, h5wire_file, h5wire_number, h5wire_status};

/// One dimension of a slice: `count` coordinates from `start` on, `step` apart. A step of 0 counts
/// as 1, so `{3, 1}` is NumPy's `3:4`, and `{0, 6, 5}` is `0:30:5`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct h5wire_axis {
    /// The first coordinate.
    pub start: u64,
    /// How many there are.
    pub count: u64,
    /// The distance from one to the next.
    pub step: u64,
}

/// Is shown the next whole elements, in the buffer that the read was given.
pub type h5wire_data_fn =
    Option<unsafe extern "C" fn(context: *mut c_void, data: *const c_void, size: usize) -> c_int>;

/// What to read, and with what memory. Zeros are the defaults of all but `dataset`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct h5wire_request {
    /// The dataset's address.
    pub dataset: u64,
    /// One axis for each dimension, slowest first.
    pub axes: *const h5wire_axis,
    /// The number of axes, or 0 for the whole dataset.
    pub rank: usize,
    /// Memory for the filters, of any alignment. See `work_size` in h5wire_info.
    pub work: *mut c_void,
    /// Its size in bytes.
    pub work_size: usize,
    /// If set, the output buffer is a window that need hold only one element, and this is called
    /// each time it has been filled. A window of less than one row of chunks can decode a chunk
    /// more than once.
    pub consume: h5wire_data_fn,
    /// Is passed to `consume`.
    pub context: *mut c_void,
}

/// The form in which elements reach the caller.
struct Output {
    /// Bytes in an element; `None` for the file's own.
    size: Option<usize>,
    /// Fills a window, and gives the number of bytes.
    fill: fn(&mut Reader<'_, Device>, &mut [u8]) -> Result<usize>,
}

impl PerNumber for Output {
    fn of<T: Number>() -> Self {
        Self {
            size: Some(size_of::<T>()),
            fill: |reader, window| {
                Ok(reader.read_numbers::<T>(numbers_in(window)?)?.wrapping_mul(size_of::<T>()))
            },
        }
    }
}

unsafe fn read(
    file: *const h5wire_file,
    request: *const h5wire_request,
    output: Output,
    out: Array<u8>,
    written: *mut u64,
) -> Result {
    // SAFETY: the contract.
    unsafe {
        let (open, request) = (Open::get(file)?, memory::value(request, "request")?);
        let written = Out::optional(written, "written")?;
        let dataset = open.dataset(request.dataset);
        // A `?` on the value itself would put a second copy on the stack.
        let dataset = dataset.as_ref().map_err(|&fault| fault)?;
        written.set(read_from(dataset, &request, output, out, &open.extents())?)
    }
}

/// Gives the number of bytes. Kept apart, so that the look-up does not pay for its stack.
#[inline(never)]
unsafe fn read_from(
    dataset: &Dataset<'_, Device>,
    request: &h5wire_request,
    output: Output,
    out: Array<u8>,
    file: &[Extent],
) -> Result<u64> {
    let mut axes = [Axis::index(0); H5WIRE_MAX_RANK];
    let axes = axes.get_mut(..request.rank).ok_or(Fault::Argument("rank", "is above 32"))?;
    // SAFETY: the contract. The axes are copied before any buffer is borrowed.
    let given = unsafe { Array::new(request.axes, request.rank, "axes")?.get() };
    for (axis, given) in axes.iter_mut().zip(given) {
        *axis = Axis::new(given.start, given.step.max(1), given.count, 1);
    }
    let selection = if axes.is_empty() { SelectionRef::ALL } else { SelectionRef::regular(axes)? };
    let work = Array::new(request.work.cast(), request.work_size, "work")?;
    // SAFETY: the contract.
    let (work, out) = unsafe { (work.get_mut(&[file, &[out.extent()]])?, out.get_mut(&[file])?) };

    let (needs, mut codecs) = (Needs::of(dataset)?, Codecs::new());
    let mut decoder = needs.decoder(work, &mut codecs)?;
    let mut reader = dataset.reader(selection, &mut decoder);
    let reader = reader.as_mut().map_err(|&mut error| error)?;

    let size = output.size.map_or(dataset.datatype().size().into(), |size| size as u64);
    let total = reader.element_count().saturating_mul(size);
    memory::front(out, if request.consume.is_some() { size.min(total) } else { total })?;
    let mut rest = out;
    loop {
        let filled = (output.fill)(reader, rest).map_err(|fault| needs.blame(fault))?;
        match request.consume {
            _ if filled == 0 => return Ok(total),
            Some(consume) => {
                // SAFETY: the contract.
                go_on(unsafe { consume(request.context, rest.as_ptr().cast(), filled) })?
            }
            // Streamed numbers can take several passes.
            None => rest = rest.get_mut(filled..).unwrap_or_default(),
        }
    }
}

/// Reads a slice in row-major order, with its filters undone, as the file stores its elements.
/// `size` and `written` count bytes, and `written` may be NULL. After an error, what `out` holds
/// means nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_read(
    file: *const h5wire_file,
    request: *const h5wire_request,
    out: *mut c_void,
    size: usize,
    written: *mut u64,
    error: *mut h5wire_error,
) -> h5wire_status {
    let raw = Output { size: None, fill: |reader, window| Ok(reader.read(window)?) };
    // SAFETY: the contract.
    unsafe {
        run(error, || read(file, request, raw, Array::new(out.cast(), size, "out")?, written))
    }
}

/// As h5wire_read, converted to numbers of this machine. `out` must be aligned for them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_read_numbers(
    file: *const h5wire_file,
    request: *const h5wire_request,
    number: h5wire_number,
    out: *mut c_void,
    size: usize,
    written: *mut u64,
    error: *mut h5wire_error,
) -> h5wire_status {
    // SAFETY: the contract.
    unsafe {
        run(error, || {
            let out = Array::new(out.cast(), size, "out")?;
            read(file, request, Output::choose(number)?, out, written)
        })
    }
}
