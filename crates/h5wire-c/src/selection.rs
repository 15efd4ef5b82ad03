//! Parses a serialized selection.

use core::ffi::{c_int, c_void};

use h5wire::Context;
use h5wire::selection::{Form, SelectionRef};

use crate::error::{Result, go_on, run};
use crate::info::padded;
use crate::memory::{self, Array, Out};
use crate::{H5WIRE_MAX_RANK, h5wire_error, h5wire_status};

/// What a selection is made of. The numbers are those of H5Sget_select_type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum h5wire_selection_kind {
    /// No element.
    H5WIRE_SELECTION_NONE = 0,
    /// Single elements, in a given order.
    H5WIRE_SELECTION_POINTS = 1,
    /// Evenly spaced blocks, or a list of blocks.
    H5WIRE_SELECTION_HYPERSLAB = 2,
    /// Every element of whatever extent it is used with.
    H5WIRE_SELECTION_ALL = 3,
}

/// What a selection's bytes say by themselves.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct h5wire_selection {
    /// What it is made of.
    pub kind: h5wire_selection_kind,
    /// The number of dimensions; 0 for "none" and "all", which fit any.
    pub rank: u32,
    /// The dimension whose count or block is unlimited, or -1.
    pub unlimited_dimension: i32,
    /// Whether `element_count` is set. It is not for "all", an unlimited selection, blocks that are
    /// not sorted and disjoint as libhdf5 writes them, and a count past 64 bits.
    pub has_element_count: bool,
    /// Whether `low` and `high` are set. They are not for "all", or an empty or unlimited selection.
    pub has_bounds: bool,
    /// The number of bytes that it takes.
    pub encoded_size: usize,
    /// The number of selected elements.
    pub element_count: u64,
    /// The least selected coordinate in each dimension.
    pub low: [u64; H5WIRE_MAX_RANK],
    /// The greatest.
    pub high: [u64; H5WIRE_MAX_RANK],
}

/// Is shown `count` consecutive elements, from the row-major index `start` on.
pub type h5wire_run_fn =
    Option<unsafe extern "C" fn(context: *mut c_void, start: u64, count: u64) -> c_int>;

unsafe fn parse<'a>(bytes: *const c_void, size: usize) -> Result<SelectionRef<'a>> {
    // SAFETY: the contract.
    let bytes = unsafe { Array::new(bytes.cast(), size, "bytes")?.get() };
    Ok(SelectionRef::parse(bytes, Context::default())?)
}

fn describe(selection: SelectionRef<'_>) -> h5wire_selection {
    use h5wire_selection_kind::*;
    let kind = match selection.form() {
        Form::None => H5WIRE_SELECTION_NONE,
        Form::All => H5WIRE_SELECTION_ALL,
        Form::Points(_) => H5WIRE_SELECTION_POINTS,
        _ => H5WIRE_SELECTION_HYPERSLAB,
    };
    let count = selection.element_count(&[]).ok().filter(|_| kind != H5WIRE_SELECTION_ALL);
    let bounds = || selection.bounds().into_iter().flatten();
    let unlimited = selection.unlimited_dimension();
    h5wire_selection {
        kind,
        rank: selection.rank().and_then(|rank| rank.try_into().ok()).unwrap_or(0),
        unlimited_dimension: unlimited.and_then(|index| index.try_into().ok()).unwrap_or(-1),
        has_element_count: count.is_some(),
        has_bounds: selection.bounds().is_some(),
        encoded_size: selection.encoded_size(),
        element_count: count.unwrap_or(0),
        low: padded(bounds().map(|reach| *reach.start())),
        high: padded(bounds().map(|reach| *reach.end())),
    }
}

/// Parses the selection that `bytes` start with: H5Sencode's form less its envelope, as virtual
/// datasets and region references hold it. An error's offset counts from `bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_parse_selection(
    bytes: *const c_void,
    size: usize,
    selection: *mut h5wire_selection,
    error: *mut h5wire_error,
) -> h5wire_status {
    // SAFETY: the contract.
    unsafe { run(error, || Out::new(selection, "selection")?.set(describe(parse(bytes, size)?))) }
}

/// Shows `visit` the elements that a serialized selection takes from an array of this shape, in
/// libhdf5's order. A few bytes can select very many runs, so bound them or stop in time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_selection_runs(
    bytes: *const c_void,
    size: usize,
    shape: *const u64,
    rank: usize,
    visit: h5wire_run_fn,
    context: *mut c_void,
    error: *mut h5wire_error,
) -> h5wire_status {
    // SAFETY: the contract.
    unsafe {
        run(error, || {
            let visit = memory::callback(visit, "visit")?;
            let shape = Array::new(shape, rank, "shape")?.get();
            let mut runs = parse(bytes, size)?.runs(shape);
            let runs = runs.as_mut().map_err(|&mut error| error)?;
            runs.try_for_each(|run| go_on(visit(context, run.start, run.len)))
        })
    }
}
