//! Parses an object header from bytes.

use core::ffi::{c_int, c_void};

use h5wire::Context;
use h5wire::header::{HeaderChunkRef, HeaderPrefix, ObjectHeaderRef};
use h5wire::message::MessageBodyRef;

use crate::error::{Fault, Result, go_on, run};
use crate::file::context_of;
use crate::memory::{self, Array, Out};
use crate::{h5wire_error, h5wire_status};

/// What a parser must know of the file that its bytes come from.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct h5wire_format {
    /// Bytes in an address: 2, 4 or 8.
    pub address_size: u8,
    /// Bytes in a length: 2, 4 or 8.
    pub length_size: u8,
    /// 0 or H5WIRE_SKIP_CHECKSUMS.
    pub flags: u32,
}

/// An object header's prefix and first header chunk.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct h5wire_header {
    /// 1 or 2.
    pub version: u8,
    /// The flags of version 2, as stored.
    pub flags: u8,
    /// Whether the four times are set. They count seconds since 1970.
    pub has_times: bool,
    /// The time of the last access.
    pub access_time: u32,
    /// The time when the data was last changed.
    pub modification_time: u32,
    /// The time when the metadata was last changed.
    pub change_time: u32,
    /// The time of creation.
    pub birth_time: u32,
    /// Bytes in the first header chunk, with its prefix and checksum.
    pub size: u64,
}

/// A header message.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct h5wire_message {
    /// The type, as the specification numbers them.
    pub kind: u16,
    /// The flags.
    pub flags: u8,
    /// What parsing the body gave. A bad message hides no other, so this is not the call's error.
    pub status: h5wire_status,
    /// The body, within the bytes that are parsed.
    pub body: *const u8,
    /// Its size, with any padding.
    pub size: usize,
    /// For a continuation message, the address of the next header chunk.
    pub continuation_address: u64,
    /// That chunk's size; 0 for any other message.
    pub continuation_size: u64,
}

/// Is shown one message, which is valid until it returns.
pub type h5wire_message_fn =
    Option<unsafe extern "C" fn(context: *mut c_void, message: *const h5wire_message) -> c_int>;

unsafe fn context_for(format: *const h5wire_format) -> Result<Context> {
    if format.is_null() {
        return Ok(Context::default());
    }
    // SAFETY: the contract.
    let format = unsafe { memory::value(format, "format")? };
    let context = context_of(format.flags)?.with_sizes(format.address_size, format.length_size);
    context.map_err(|_| Fault::Argument("format", "has a size that is not 2, 4 or 8"))
}

unsafe fn show(
    chunk: HeaderChunkRef<'_>,
    visit: h5wire_message_fn,
    context: *mut c_void,
) -> Result {
    let Some(visit) = visit else { return Ok(()) };
    chunk.messages().try_for_each(|message| {
        let (status, (continuation_address, continuation_size)) = match message.parse() {
            Ok(MessageBodyRef::Continuation(next)) => {
                (h5wire_status::H5WIRE_OK, (next.address, next.length))
            }
            Ok(_) => (h5wire_status::H5WIRE_OK, (0, 0)),
            Err(error) => (Fault::Format(error).status(), (0, 0)),
        };
        let message = h5wire_message {
            kind: message.kind().0,
            flags: message.flags().0,
            status,
            body: message.body().as_ptr(),
            size: message.body().len(),
            continuation_address,
            continuation_size,
        };
        // SAFETY: the contract.
        go_on(unsafe { visit(context, &message) })
    })
}

fn describe(prefix: HeaderPrefix) -> h5wire_header {
    let times = prefix.times();
    h5wire_header {
        version: prefix.version(),
        flags: prefix.flags(),
        has_times: times.is_some(),
        access_time: times.map_or(0, |times| times.access),
        modification_time: times.map_or(0, |times| times.modification),
        change_time: times.map_or(0, |times| times.change),
        birth_time: times.map_or(0, |times| times.birth),
        size: prefix.first_chunk_size(),
    }
}

/// Parses the object header that `bytes` start with, and shows `visit` the messages of its first
/// header chunk. `header` and `visit` may be NULL, and so may `format`, for sizes of 8 bytes. An
/// error's offset counts from `bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_parse_header(
    bytes: *const c_void,
    size: usize,
    format: *const h5wire_format,
    header: *mut h5wire_header,
    visit: h5wire_message_fn,
    context: *mut c_void,
    error: *mut h5wire_error,
) -> h5wire_status {
    // SAFETY: the contract.
    unsafe {
        run(error, || {
            let out = Out::optional(header, "header")?;
            let bytes = Array::new(bytes.cast(), size, "bytes")?.get();
            let header = ObjectHeaderRef::parse(bytes, context_for(format)?)?;
            show(header.first_chunk(), visit, context)?;
            out.set(describe(header.prefix()))
        })
    }
}

/// Parses all of `bytes` as a continuation chunk of the header that `first` starts with. Chunks
/// can lead in a circle, so stop once their sizes add up to more than the file's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_parse_continuation(
    first: *const c_void,
    first_size: usize,
    bytes: *const c_void,
    size: usize,
    format: *const h5wire_format,
    visit: h5wire_message_fn,
    context: *mut c_void,
    error: *mut h5wire_error,
) -> h5wire_status {
    // SAFETY: the contract.
    unsafe {
        run(error, || {
            let first = Array::new(first.cast(), first_size, "first")?.get();
            let bytes = Array::new(bytes.cast(), size, "bytes")?.get();
            let format = context_for(format)?;
            let prefix = HeaderPrefix::parse(first, format)?;
            show(HeaderChunkRef::parse(bytes, prefix, format)?, visit, context)
        })
    }
}
