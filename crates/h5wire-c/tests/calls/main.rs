//! Calls the library as C would, and holds it against what libhdf5 read from the fixtures.
#![allow(
    clippy::arithmetic_side_effects,
    clippy::cast_possible_truncation,
    clippy::indexing_slicing,
    clippy::undocumented_unsafe_blocks,
    clippy::unwrap_used
)]

mod arguments;
mod bytes;
mod files;

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;

use h5wire_c::h5wire_status::*;
use h5wire_c::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

/// Adds the last argument, and gives the error as a `Result`.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {{
        let mut error = h5wire_error::default();
        #[allow(clippy::macro_metavars_in_unsafe)]
        let status = unsafe { $function($($argument,)* &mut error) };
        assert_eq!(status, error.status);
        if status == H5WIRE_OK { Ok(()) } else { Err(Box::new(error)) }
    }};
}
use call;

type Result<T = ()> = std::result::Result<T, Box<h5wire_error>>;

fn zeroed<T>() -> T {
    unsafe { std::mem::zeroed() }
}

fn text(start: *const c_char) -> String {
    unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned()
}

fn c(text: &str) -> CString {
    CString::new(text).unwrap()
}

struct Card {
    bytes: Vec<u8>,
    failure: Cell<c_int>,
}

unsafe extern "C" fn read_card(card: *mut c_void, at: u64, to: *mut c_void, size: usize) -> c_int {
    let card = unsafe { &*card.cast::<Card>() };
    unsafe { to.cast::<u8>().copy_from(card.bytes[at as usize..][..size].as_ptr(), size) };
    card.failure.get()
}

/// A fixture that was opened through the read callback.
struct Opened {
    file: *mut h5wire_file,
    card: &'static Card,
}

impl Opened {
    fn new(name: &str) -> Self {
        let bytes = std::fs::read(format!("{FIXTURES}/{name}.h5")).unwrap();
        let card = &*Box::leak(Box::new(Card { bytes, failure: Cell::new(0) }));
        let (size, context) = (card.bytes.len() as u64, (&raw const *card).cast_mut().cast());
        let file = Box::into_raw(Box::new(zeroed()));
        call!(h5wire_open(file, &h5wire_source { size, read: Some(read_card), context }, 0))
            .unwrap();
        Self { file, card }
    }

    fn find(&self, path: &str) -> Result<h5wire_object> {
        let mut object = zeroed();
        call!(h5wire_find(self.file, c(path).as_ptr(), &mut object)).map(|()| object)
    }

    fn info(&self, dataset: u64) -> h5wire_info {
        let mut info = zeroed();
        call!(h5wire_dataset_info(self.file, dataset, &mut info)).unwrap();
        info
    }

    /// A request for all of a dataset, whose working memory is at an odd address.
    fn request(&self, path: &str) -> h5wire_request {
        let dataset = self.find(path).unwrap().address;
        let work_size = self.info(dataset).work_size as usize;
        let work = vec![0u8; work_size + 1].leak()[1..].as_mut_ptr().cast();
        h5wire_request { dataset, work, work_size, ..zeroed() }
    }

    fn read(&self, request: &h5wire_request, out: &mut [u8]) -> Result {
        call!(h5wire_read(self.file, request, out.as_mut_ptr().cast(), out.len(), null_mut()))
    }
}
