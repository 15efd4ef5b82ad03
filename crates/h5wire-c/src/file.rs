//! Opens a file in the caller's memory, and finds objects in it.

use core::ffi::{c_char, c_int, c_void};
use core::mem::MaybeUninit;

use h5wire::Context;
use h5wire_reader::{Dataset, File, Object, ObjectKind, PageCache, Source};

use crate::error::{Fault, Result, run};
use crate::memory::{self, Array, Extent, Out};
use crate::{h5wire_error, h5wire_status};

/// The read callback's offsets are multiples of this, and so are its sizes but at the file's end.
pub const H5WIRE_PAGE_SIZE: usize = 512;
const PAGES: usize = 4;

/// A flag: do not verify the checksums of metadata, nor Fletcher-32.
pub const H5WIRE_SKIP_CHECKSUMS: u32 = 1;
/// A flag: ask the read callback for one page at a time, into the cache, at a multiple of 32 bytes.
pub const H5WIRE_SINGLE_PAGES: u32 = 2;

/// An open file and its page cache. Put it anywhere, but do not move or copy it once it is open,
/// and use it on one thread at a time. It holds no resource, so there is nothing to close.
#[repr(C)]
pub struct h5wire_file {
    /// The library's own.
    pub opaque: [u64; 320],
}

/// Fills all `size` bytes of `buffer` from `offset` on, and returns 0. It is never asked for bytes
/// past the file's size. Without H5WIRE_SINGLE_PAGES, `buffer` can have any alignment and span
/// many pages.
pub type h5wire_read_fn = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        offset: u64,
        buffer: *mut c_void,
        size: usize,
    ) -> c_int,
>;

/// A device that holds a file.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct h5wire_source {
    /// The size of the file in bytes.
    pub size: u64,
    /// Reads from it.
    pub read: h5wire_read_fn,
    /// Is passed to `read`.
    pub context: *mut c_void,
}

/// What an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum h5wire_object_kind {
    /// None of the others.
    H5WIRE_OBJECT_OTHER = 0,
    /// A group.
    H5WIRE_OBJECT_GROUP = 1,
    /// A dataset.
    H5WIRE_OBJECT_DATASET = 2,
    /// A committed datatype.
    H5WIRE_OBJECT_DATATYPE = 3,
}

/// An object. Other calls name it by its address, which stays valid for as long as the file does.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct h5wire_object {
    /// The address of its header.
    pub address: u64,
    /// What it is.
    pub kind: h5wire_object_kind,
}

#[derive(Clone, Copy)]
pub(crate) struct DeviceError {
    pub(crate) offset: u64,
    pub(crate) result: c_int,
}

struct Callback(h5wire_source);

impl Source for Callback {
    type Error = DeviceError;

    fn size(&self) -> u64 {
        self.0.size
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> core::result::Result<(), DeviceError> {
        let (buffer, size) = (buf.as_mut_ptr().cast(), buf.len());
        // SAFETY: by the contract, the callback writes only to the buffer.
        match self.0.read.map_or(-1, |read| unsafe { read(self.0.context, offset, buffer, size) }) {
            0 => Ok(()),
            result => Err(DeviceError { offset, result }),
        }
    }
}

/// One type for both ways to open a file, so that the reader is compiled once.
pub(crate) struct Device {
    /// The whole file, if it is in memory. Then the cache is not used.
    bytes: &'static [u8],
    cache: PageCache<Callback, H5WIRE_PAGE_SIZE, PAGES>,
}

impl Source for Device {
    type Error = DeviceError;

    fn size(&self) -> u64 {
        self.cache.size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> core::result::Result<(), DeviceError> {
        self.bytes.read_at(offset, buf).or_else(|_| self.cache.read_at(offset, buf))
    }

    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        self.bytes.lend(offset, len)
    }
}

/// What lies in an `h5wire_file`.
#[repr(C)]
pub(crate) struct Open {
    /// The complement of the `h5wire_file`'s address, once it is open. `file` points to `device`,
    /// so a copy must not pass for it.
    seal: usize,
    device: Device,
    pub(crate) file: File<'static, Device>,
}

const _: () = assert!(size_of::<Open>() + align_of::<Open>() <= size_of::<h5wire_file>());

impl Open {
    /// The pages are aligned further than C99 can ask.
    fn place(file: *const h5wire_file) -> *mut Self {
        let padding = file.addr().wrapping_neg() & align_of::<Self>().wrapping_sub(1);
        file.cast_mut().wrapping_byte_add(padding).cast()
    }

    pub(crate) unsafe fn get<'a>(file: *const h5wire_file) -> Result<&'a Self> {
        Array::new(file, 1, "file")?;
        // SAFETY: the seal comes first, and is set only once the rest is.
        unsafe {
            let is_open = Self::place(file).cast::<usize>().read() == !file.addr();
            let open = is_open.then(|| &*Self::place(file));
            open.ok_or(Fault::Argument("file", "is not open, or was moved"))
        }
    }

    /// The memory that no buffer may overlap.
    pub(crate) fn extents(&self) -> [Extent; 2] {
        let bytes = self.device.bytes;
        [
            Extent::new(!self.seal, size_of::<h5wire_file>()),
            Extent::new(bytes.as_ptr().addr(), bytes.len()),
        ]
    }

    /// Kept apart, so that its stack is free again for what is done with the dataset.
    #[inline(never)]
    pub(crate) fn dataset(&self, address: u64) -> Result<Dataset<'static, Device>> {
        Ok(self.object(address)?.dataset()?)
    }

    pub(crate) fn object(&self, address: u64) -> Result<Object<'static, Device>> {
        Ok(self.file.object_at(address)?)
    }
}

pub(crate) fn context_of(flags: u32) -> Result<Context> {
    if flags & !(H5WIRE_SKIP_CHECKSUMS | H5WIRE_SINGLE_PAGES) != 0 {
        return Err(Fault::Argument("flags", "has an unknown bit"));
    }
    Ok(Context::default().with_checksums(flags & H5WIRE_SKIP_CHECKSUMS == 0))
}

/// Kept apart, since the pages pass over the stack.
#[inline(never)]
unsafe fn install(place: *mut Device, source: h5wire_source, bytes: &'static [u8], flags: u32) {
    let cache = match flags & H5WIRE_SINGLE_PAGES {
        0 => PageCache::new(Callback(source)),
        _ => PageCache::single_pages(Callback(source)),
    };
    // SAFETY: the caller has checked the place.
    unsafe { place.write(Device { bytes, cache }) }
}

/// Whatever fails, the file is not open afterwards.
unsafe fn open(
    file: *mut h5wire_file,
    device: Result<(h5wire_source, Array<u8>)>,
    flags: u32,
) -> Result {
    let place = Array::new(file.cast::<MaybeUninit<h5wire_file>>(), 1, "file")?;
    let bytes = device.as_ref().map(|(_, bytes)| bytes.extent()).unwrap_or_default();
    let open = Open::place(file);
    // SAFETY: an `Open` fits an `h5wire_file`, which overlaps nothing that is borrowed. The seal
    // keeps the device where it is, and the contract keeps the bytes, for as long as they are used.
    unsafe {
        place.get_mut(&[&[bytes]])?;
        (&raw mut (*open).seal).write(0);
        let ((source, bytes), context) = (device?, context_of(flags)?);
        install(&raw mut (*open).device, source, bytes.get(), flags);
        (&raw mut (*open).file).write(File::open_with(&(*open).device, context)?);
        (&raw mut (*open).seal).write(!file.addr());
    }
    Ok(())
}

/// Opens the file on a device. `source` is copied. Open it again after the medium has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_open(
    file: *mut h5wire_file,
    source: *const h5wire_source,
    flags: u32,
    error: *mut h5wire_error,
) -> h5wire_status {
    // SAFETY: the contract.
    unsafe {
        run(error, || {
            let device = memory::value(source, "source").and_then(|source| {
                memory::callback(source.read, "source->read")?;
                Ok((source, Array::new(core::ptr::null(), 0, "")?))
            });
            open(file, device, flags)
        })
    }
}

/// Opens a file that lies in memory or in mapped flash. It is read in place, and must not change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_open_bytes(
    file: *mut h5wire_file,
    bytes: *const c_void,
    size: usize,
    flags: u32,
    error: *mut h5wire_error,
) -> h5wire_status {
    let source = h5wire_source { size: size as u64, read: None, context: core::ptr::null_mut() };
    let device = Array::new(bytes.cast(), size, "bytes").map(|bytes| (source, bytes));
    // SAFETY: the contract.
    unsafe { run(error, || open(file, device, flags)) }
}

unsafe fn find(
    file: *const h5wire_file,
    group: Option<u64>,
    path: *const c_char,
    object: *mut h5wire_object,
) -> Result {
    use h5wire_object_kind::*;
    // SAFETY: the contract.
    let (open, path) = unsafe { (Open::get(file)?, memory::string(path, "path")?) };
    let out = Out::new(object, "object")?;
    let start = group.map_or_else(|| open.file.root(), |group| open.file.object_at(group));
    let object = start?.get(path)?;
    let kind = match object.kind() {
        ObjectKind::Group => H5WIRE_OBJECT_GROUP,
        ObjectKind::Dataset => H5WIRE_OBJECT_DATASET,
        ObjectKind::Datatype => H5WIRE_OBJECT_DATATYPE,
        _ => H5WIRE_OBJECT_OTHER,
    };
    // SAFETY: the contract.
    unsafe { out.set(h5wire_object { address: object.address(), kind }) }
}

/// Finds the object at `path`, with or without its leading slash. Soft links are followed, and an
/// external one gives H5WIRE_UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_find(
    file: *const h5wire_file,
    path: *const c_char,
    object: *mut h5wire_object,
    error: *mut h5wire_error,
) -> h5wire_status {
    // SAFETY: the contract.
    unsafe { run(error, || find(file, None, path, object)) }
}

/// As h5wire_find, from the object at `address`. The path "" gives that object itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_find_from(
    file: *const h5wire_file,
    address: u64,
    path: *const c_char,
    object: *mut h5wire_object,
    error: *mut h5wire_error,
) -> h5wire_status {
    // SAFETY: the contract.
    unsafe { run(error, || find(file, Some(address), path, object)) }
}
