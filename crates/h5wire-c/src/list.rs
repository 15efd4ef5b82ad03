//! Lists links and attributes.

use core::ffi::{c_char, c_int, c_void};

use h5wire_reader::{Link, LinkTarget, Span};

use crate::error::{Fault, Result, go_on, run};
use crate::file::{Device, Open};
use crate::memory::{self, Array};
use crate::{h5wire_error, h5wire_file, h5wire_status};

/// What a link leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum h5wire_link_kind {
    /// The object at `address`.
    H5WIRE_LINK_HARD = 0,
    /// `path` in this file, which need not exist.
    H5WIRE_LINK_SOFT = 1,
    /// `path` in another `file`. It is never followed.
    H5WIRE_LINK_EXTERNAL = 2,
    /// Something that only the application knows which wrote it.
    H5WIRE_LINK_USER = 3,
}

/// A link. Its strings lie in the listing's buffer, as the file has them: they may hold any byte.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct h5wire_link {
    /// The name.
    pub name: *const c_char,
    /// Its length, which is more than `strlen` gives only if a damaged file puts a NUL in it.
    pub name_length: usize,
    /// What the link leads to.
    pub kind: h5wire_link_kind,
    /// For a hard link; otherwise 0.
    pub address: u64,
    /// For a soft or an external link; otherwise NULL.
    pub path: *const c_char,
    /// For an external link; otherwise NULL.
    pub file: *const c_char,
}

/// Is shown one link, which is valid until it returns.
pub type h5wire_link_fn =
    Option<unsafe extern "C" fn(context: *mut c_void, link: *const h5wire_link) -> c_int>;

/// Is shown one attribute's name, which is valid until it returns.
pub type h5wire_name_fn =
    Option<unsafe extern "C" fn(context: *mut c_void, name: *const c_char) -> c_int>;

/// Copies texts to `buffer`, each with a NUL, and says where they start.
pub(crate) fn c_strings<const N: usize>(
    texts: [Option<Span<'_, Device>>; N],
    buffer: &mut [u8],
) -> Result<[*const c_char; N]> {
    let size = |text: &Span<'_, Device>| text.len().saturating_add(1);
    let mut rest =
        memory::front(buffer, texts.iter().flatten().map(size).fold(0, u64::saturating_add))?;
    let mut starts = [core::ptr::null(); N];
    for (start, text) in starts.iter_mut().zip(texts) {
        let Some(text) = text else { continue };
        let place = usize::try_from(size(&text)).ok().and_then(|size| rest.split_off_mut(..size));
        let place = place.unwrap_or_default();
        if let Some((nul, bytes)) = place.split_last_mut() {
            text.read_at(0, bytes)?;
            *nul = 0;
        }
        *start = place.as_ptr().cast();
    }
    Ok(starts)
}

/// Goes on behind a bad item, so that it hides no other. The error is the first fault of the
/// file's, or else the size of the buffer that would have held every item.
fn each<T, E>(
    items: impl Iterator<Item = core::result::Result<T, E>>,
    mut visit: impl FnMut(T) -> Result,
) -> Result
where
    Fault: From<E>,
{
    let (mut first_fault, mut needed) = (None, None);
    for item in items {
        match item.map_err(Fault::from).and_then(&mut visit) {
            Err(Fault::Format(fault)) => first_fault = first_fault.or(Some(fault)),
            Err(Fault::BufferTooSmall(size)) => needed = needed.max(Some(size)),
            other => other?,
        }
    }
    first_fault.map(Fault::Format).or(needed.map(Fault::BufferTooSmall)).map_or(Ok(()), Err)
}

fn describe(link: &Link<'_, Device>, buffer: &mut [u8]) -> Result<h5wire_link> {
    use h5wire_link_kind::*;
    let (kind, address, path, file) = match link.target() {
        LinkTarget::Hard(address) => (H5WIRE_LINK_HARD, address, None, None),
        LinkTarget::Soft(path) => (H5WIRE_LINK_SOFT, 0, Some(path), None),
        LinkTarget::External { file, path } => (H5WIRE_LINK_EXTERNAL, 0, Some(path), Some(file)),
        _ => (H5WIRE_LINK_USER, 0, None, None),
    };
    let [name, path, file] = c_strings([Some(link.name()), path, file], buffer)?;
    let name_length = usize::try_from(link.name().len()).unwrap_or(0);
    Ok(h5wire_link { name, name_length, kind, address, path, file })
}

/// Shows `visit` each link of a group, in the order of its index. `buffer` holds one link's
/// strings. A link that is damaged or does not fit is passed over, and is the error at the end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_list_links(
    file: *const h5wire_file,
    group: u64,
    buffer: *mut c_char,
    size: usize,
    visit: h5wire_link_fn,
    context: *mut c_void,
    error: *mut h5wire_error,
) -> h5wire_status {
    // SAFETY: the contract.
    unsafe {
        run(error, || {
            let (open, visit) = (Open::get(file)?, memory::callback(visit, "visit")?);
            let buffer = Array::new(buffer.cast(), size, "buffer")?.get_mut(&[&open.extents()])?;
            let mut links = open.object(group)?.links();
            each(links.as_mut().map_err(|&mut error| error)?, |link| {
                go_on(visit(context, &describe(&link, buffer)?))
            })
        })
    }
}

/// As h5wire_list_links, for the names of an object's attributes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_list_attributes(
    file: *const h5wire_file,
    object: u64,
    buffer: *mut c_char,
    size: usize,
    visit: h5wire_name_fn,
    context: *mut c_void,
    error: *mut h5wire_error,
) -> h5wire_status {
    // SAFETY: the contract.
    unsafe {
        run(error, || {
            let (open, visit) = (Open::get(file)?, memory::callback(visit, "visit")?);
            let buffer = Array::new(buffer.cast(), size, "buffer")?.get_mut(&[&open.extents()])?;
            let mut attributes = open.object(object)?.attributes();
            each(attributes.as_mut().map_err(|&mut error| error)?, |attribute| {
                let [name] = c_strings([Some(attribute.name())], buffer)?;
                go_on(visit(context, name))
            })
        })
    }
}
