//! libhdf5 1.14 or later, loaded at run time so that the benchmark builds without it.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

use anyhow::{Result, ensure};
use libloading::{Library, library_filename};

type Id = i64;
type Status = c_int;
/// `H5P_DEFAULT` and `H5S_ALL`.
const DEFAULT: Id = 0;
/// `H5_INDEX_NAME`, `H5_ITER_NATIVE`, `H5F_ACC_RDONLY` and `H5S_SELECT_SET`.
const BY_NAME: c_int = 0;
const STORED_ORDER: c_int = 2;
const READ_ONLY: c_uint = 0;
const SET: c_int = 0;
const MAX_RANK: usize = 32;

#[repr(C, align(8))]
#[derive(Clone, Copy)]
struct Token([u8; 16]);

/// `H5L_info2_t` of a hard link.
#[repr(C)]
struct LinkInfo {
    kind: c_int,
    has_creation_order: bool,
    creation_order: i64,
    charset: c_int,
    token: Token,
}

type NameVisitor<Info> =
    unsafe extern "C" fn(Id, *const c_char, *const Info, *mut c_void) -> Status;
type ChunkVisitor = unsafe extern "C" fn(*const u64, c_uint, u64, u64, *mut c_void) -> Status;

macro_rules! functions {
    ($($name:ident($($argument:ty),*) -> $output:ty;)*) => {
        #[allow(non_snake_case)]
        pub struct Libhdf5 {
            $($name: unsafe extern "C" fn($($argument),*) -> $output,)*
            _library: Library,
        }

        impl Libhdf5 {
            fn load(path: &Path) -> Result<Self> {
                // SAFETY: the signatures are those of libhdf5's headers, and `_library` keeps
                // the functions loaded.
                unsafe {
                    let library = Library::new(path)?;
                    Ok(Self {
                        $($name: *library.get(stringify!($name).as_bytes())?,)*
                        _library: library,
                    })
                }
            }
        }
    };
}

functions! {
    H5Aiterate2(Id, c_int, c_int, *mut u64, NameVisitor<c_void>, *mut c_void) -> Status;
    H5Dchunk_iter(Id, Id, ChunkVisitor, *mut c_void) -> Status;
    H5Dget_offset(Id) -> u64;
    H5Dget_space(Id) -> Id;
    H5Dget_type(Id) -> Id;
    H5Dopen2(Id, *const c_char, Id) -> Id;
    H5Dread(Id, Id, Id, Id, Id, *mut c_void) -> Status;
    H5Fopen(*const c_char, c_uint, Id) -> Id;
    H5Idec_ref(Id) -> c_int;
    H5Literate2(Id, c_int, c_int, *mut u64, NameVisitor<LinkInfo>, *mut c_void) -> Status;
    H5Oopen_by_token(Id, Token) -> Id;
    H5Scombine_select(Id, c_int, Id) -> Id;
    H5Screate_simple(c_int, *const u64, *const u64) -> Id;
    H5Sdecode(*const u8) -> Id;
    H5Sencode2(Id, *mut u8, *mut usize, Id) -> Status;
    H5Sget_select_hyper_nblocks(Id) -> i64;
    H5Sget_simple_extent_dims(Id, *mut u64, *mut u64) -> c_int;
    H5Ssel_iter_create(Id, usize, c_uint) -> Id;
    H5Ssel_iter_get_seq_list(Id, usize, usize, *mut usize, *mut usize, *mut u64, *mut usize) -> Status;
    H5Sselect_hyperslab(Id, c_int, *const u64, *const u64, *const u64, *const u64) -> Status;
    H5Sselect_project_intersection(Id, Id, Id) -> Id;
    H5Treclaim(Id, Id, Id, *mut c_void) -> Status;
    H5Tget_size(Id) -> usize;
}

/// Calls a function that fails with a negative result.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr),*)) => {{
        // SAFETY: every pointer that this module passes is to a live buffer of the size that
        // libhdf5 documents, and only one thread calls it.
        let result = unsafe { ($library.$name)($($argument),*) };
        ensure!(result >= 0, "{} failed", stringify!($name));
        result
    }};
}

impl Libhdf5 {
    /// The library that the `h5ls` on PATH was installed with.
    pub fn find() -> Result<Option<Self>> {
        let Ok(h5ls) = which::which("h5ls") else { return Ok(None) };
        let path = h5ls.with_file_name("../lib").join(library_filename("hdf5"));
        path.exists().then(|| Self::load(&path)).transpose()
    }

    fn own(&self, id: Id) -> Handle<'_> {
        Handle { library: self, id }
    }

    pub fn open(&self, path: &Path) -> Result<Handle<'_>> {
        let path = CString::new(path.as_os_str().as_encoded_bytes())?;
        Ok(self.own(call!(self, H5Fopen(path.as_ptr(), READ_ONLY, DEFAULT))))
    }

    /// `image` must be what `H5Sencode2` wrote.
    pub fn decode_space(&self, image: &[u8]) -> Result<Handle<'_>> {
        Ok(self.own(call!(self, H5Sdecode(image.as_ptr()))))
    }
}

/// An open file, dataset, dataspace, datatype or iterator.
pub struct Handle<'a> {
    library: &'a Libhdf5,
    id: Id,
}

impl Drop for Handle<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle owns one reference.
        unsafe { (self.library.H5Idec_ref)(self.id) };
    }
}

impl<'a> Handle<'a> {
    pub fn dataset(&self, name: &str) -> Result<Self> {
        let name = CString::new(name)?;
        Ok(self.library.own(call!(self.library, H5Dopen2(self.id, name.as_ptr(), DEFAULT))))
    }

    /// Opens each object in a group of hard links.
    pub fn each_link(&self, mut visit: impl FnMut(&[u8], Handle) -> Result<()>) -> Result<()> {
        type Visit<'v> = &'v mut dyn FnMut(&[u8], Token) -> Result<()>;
        unsafe extern "C" fn relay(
            _: Id,
            name: *const c_char,
            info: *const LinkInfo,
            visit: *mut c_void,
        ) -> Status {
            // SAFETY: libhdf5 passes a C string, a link's record and the pointer given below.
            let result =
                unsafe { (*visit.cast::<Visit>())(CStr::from_ptr(name).to_bytes(), (*info).token) };
            -Status::from(result.is_err())
        }
        let library = self.library;
        let mut open: Visit = &mut |name, token| {
            visit(name, library.own(call!(library, H5Oopen_by_token(self.id, token))))
        };
        let open = (&raw mut open).cast();
        call!(library, H5Literate2(self.id, BY_NAME, STORED_ORDER, null_mut(), relay, open));
        Ok(())
    }

    /// The lengths of the attributes' names, added up.
    pub fn attribute_name_bytes(&self) -> Result<usize> {
        unsafe extern "C" fn add(
            _: Id,
            name: *const c_char,
            _: *const c_void,
            total: *mut c_void,
        ) -> Status {
            // SAFETY: libhdf5 passes a C string and the pointer given below.
            unsafe { *total.cast::<usize>() += CStr::from_ptr(name).count_bytes() };
            0
        }
        let mut total = 0usize;
        let sum = (&raw mut total).cast();
        call!(self.library, H5Aiterate2(self.id, BY_NAME, STORED_ORDER, null_mut(), add, sum));
        Ok(total)
    }

    fn space(&self) -> Result<Self> {
        Ok(self.library.own(call!(self.library, H5Dget_space(self.id))))
    }

    fn datatype(&self) -> Result<Self> {
        Ok(self.library.own(call!(self.library, H5Dget_type(self.id))))
    }

    pub fn element_count(&self) -> Result<u64> {
        let (space, mut dims) = (self.space()?, [1; MAX_RANK]);
        call!(self.library, H5Sget_simple_extent_dims(space.id, dims.as_mut_ptr(), null_mut()));
        Ok(dims.iter().product())
    }

    pub fn element_size(&self) -> Result<usize> {
        // SAFETY: it takes no pointer.
        Ok(unsafe { (self.library.H5Tget_size)(self.datatype()?.id) })
    }

    pub fn data_address(&self) -> u64 {
        // SAFETY: it takes no pointer.
        unsafe { (self.library.H5Dget_offset)(self.id) }
    }

    /// Visits the start, address and size of each data chunk of a dataset of rank 2.
    pub fn each_chunk<F: FnMut([u64; 2], u64, u64)>(&self, mut visit: F) -> Result<()> {
        unsafe extern "C" fn relay<F: FnMut([u64; 2], u64, u64)>(
            start: *const u64,
            _mask: c_uint,
            address: u64,
            size: u64,
            visit: *mut c_void,
        ) -> Status {
            // SAFETY: libhdf5 passes room for the highest rank, and the pointer given below.
            unsafe { (*visit.cast::<F>())(*start.cast(), address, size) };
            0
        }
        call!(self.library, H5Dchunk_iter(self.id, DEFAULT, relay::<F>, (&raw mut visit).cast()));
        Ok(())
    }

    /// Reads a box of a dataset of rank 2.
    pub fn read(&self, start: [u64; 2], count: [u64; 2], out: &mut [f32]) -> Result<()> {
        ensure!(self.element_size()? == 4 && count[0] * count[1] == out.len() as u64);
        let (library, stored, datatype) = (self.library, self.space()?, self.datatype()?);
        let (start, count, out) = (start.as_ptr(), count.as_ptr(), out.as_mut_ptr().cast());
        let memory = library.own(call!(library, H5Screate_simple(2, count, null())));
        call!(library, H5Sselect_hyperslab(stored.id, SET, start, null(), count, null()));
        call!(library, H5Dread(self.id, datatype.id, memory.id, stored.id, DEFAULT, out));
        Ok(())
    }

    /// Reads a dataset of variable-length strings.
    pub fn read_strings(&self) -> Result<Strings<'a>> {
        let (space, datatype) = (self.space()?, self.datatype()?);
        let pointers = vec![null(); self.element_count()? as usize];
        let mut strings = Strings { pointers, space, datatype };
        let (datatype, out) = (strings.datatype.id, strings.pointers.as_mut_ptr().cast());
        call!(self.library, H5Dread(self.id, datatype, DEFAULT, DEFAULT, DEFAULT, out));
        Ok(strings)
    }

    /// `operation` is an `H5S_seloper_t`.
    pub fn combine(&self, operation: c_int, other: &Self) -> Result<Self> {
        Ok(self.library.own(call!(self.library, H5Scombine_select(self.id, operation, other.id))))
    }

    pub fn project_intersection(&self, within: &Self, onto: &Self) -> Result<Self> {
        let library = self.library;
        Ok(library.own(call!(library, H5Sselect_project_intersection(self.id, onto.id, within.id))))
    }

    pub fn block_count(&self) -> Result<u64> {
        Ok(call!(self.library, H5Sget_select_hyper_nblocks(self.id)).cast_unsigned())
    }

    /// Visits the offset and the length of each run of a selection.
    pub fn each_run(&self, mut visit: impl FnMut(u64, u64)) -> Result<()> {
        const BATCH: usize = 1024;
        let library = self.library;
        let runs = library.own(call!(library, H5Ssel_iter_create(self.id, 1, 0)));
        let (mut offsets, mut lengths, mut count, mut bytes) = ([0; BATCH], [0; BATCH], 0, 0);
        loop {
            let (offset, length) = (offsets.as_mut_ptr(), lengths.as_mut_ptr());
            let (id, most) = (runs.id, usize::MAX);
            call!(
                library,
                H5Ssel_iter_get_seq_list(id, BATCH, most, &mut count, &mut bytes, offset, length)
            );
            if count == 0 {
                return Ok(());
            }
            offsets[..count].iter().zip(&lengths).for_each(|(&at, &len)| visit(at, len as u64));
        }
    }

    pub fn encode_space(&self) -> Result<Vec<u8>> {
        let mut size = 0;
        call!(self.library, H5Sencode2(self.id, null_mut(), &mut size, DEFAULT));
        let mut image = vec![0; size];
        call!(self.library, H5Sencode2(self.id, image.as_mut_ptr(), &mut size, DEFAULT));
        Ok(image)
    }
}

/// Strings that libhdf5 allocated.
pub struct Strings<'a> {
    pointers: Vec<*const c_char>,
    space: Handle<'a>,
    datatype: Handle<'a>,
}

impl Strings<'_> {
    pub fn concat(&self) -> Vec<u8> {
        // SAFETY: each pointer that is not null is to a C string, until the drop.
        let bytes = |&pointer| unsafe { CStr::from_ptr(pointer) }.to_bytes();
        self.pointers.iter().filter(|it| !it.is_null()).flat_map(bytes).copied().collect()
    }
}

impl Drop for Strings<'_> {
    fn drop(&mut self) {
        let (Self { space, datatype, .. }, pointers) = (&*self, self.pointers.as_ptr());
        // SAFETY: the buffer was read with this type and this space.
        unsafe {
            (space.library.H5Treclaim)(datatype.id, space.id, DEFAULT, pointers.cast_mut().cast())
        };
    }
}
