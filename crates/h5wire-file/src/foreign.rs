//! Plain words for a file that is not HDF5, or not all of one.

use core::fmt::{self, Display, Formatter};

use h5wire::Reason;
use h5wire_reader::Source;

use crate::text::Size;

/// How many of a file's first bytes tell its format.
const HEAD_SIZE: usize = 512;

/// A line for each format: its name in reports, its words, and the ways in which its files start.
/// The formats that have no such start are told by [`name_by_contents`]. One string takes much
/// less room in the WebAssembly module than a table of slices.
const FORMATS: &[u8] = b"\
empty|empty
zeros|not HDF5, and starts with zeros, as an unfinished download can
html|a web page, not HDF5
xml|XML, not HDF5
json|JSON, not HDF5
zip|a zip archive, such as a .keras model, not HDF5; unpack it|PK\x03\x04|PK\x05\x06|PK\x07\x08
gzip|compressed with gzip, not HDF5; unpack it|\x1f\x8b
bzip2|compressed with bzip2, not HDF5; unpack it|BZh
xz|compressed with xz, not HDF5; unpack it|\xfd7zXZ
zstd|compressed with Zstandard, not HDF5; unpack it|\x28\xb5\x2f\xfd
netcdf-3|netCDF-3, not HDF5 as netCDF-4 is|CDF\x01|CDF\x02|CDF\x05
hdf4|HDF4, not HDF5|\x0e\x03\x13\x01
matlab|a MATLAB file before 7.3, not HDF5; save it with -v7.3|MATLAB 5.0|MATLAB 7.0
git-lfs|a Git LFS pointer, not HDF5; run git lfs pull|version https://git-lfs|version https://hawser
npy|a NumPy array, not HDF5|\x93NUMPY
grib|GRIB, not HDF5|GRIB
pdf|a PDF document, not HDF5|%PDF-";

/// A format that is often taken for HDF5. It prints as a sentence about the file.
#[derive(Clone, Copy, Debug)]
pub struct OtherFormat {
    /// A stable name, such as `netcdf-3`.
    pub name: &'static str,
    words: &'static str,
}

impl OtherFormat {
    /// What a file without the HDF5 signature is, if its first bytes tell.
    pub fn of<S: Source + ?Sized>(source: &S) -> Option<Self> {
        let mut buf = [0; HEAD_SIZE];
        let len = usize::try_from(source.size()).map_or(HEAD_SIZE, |size| size.min(HEAD_SIZE));
        let head = buf.get_mut(..len)?;
        if len > 0 {
            source.read_at(0, head).ok()?;
        }
        let by_contents = name_by_contents(head);
        FORMATS.split(|&byte| byte == b'\n').find_map(|line| {
            let mut fields = line.split(|&byte| byte == b'|');
            let mut text = || str::from_utf8(fields.next()?).ok();
            let format = Self { name: text()?, words: text()? };
            (format.name == by_contents || fields.any(|start| head.starts_with(start)))
                .then_some(format)
        })
    }
}

impl Display for OtherFormat {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "the file is {}", self.words)
    }
}

/// Extensions that stand for HDF5, and those that older formats have too.
const EXTENSIONS: &str =
    "h5 hdf5 he5 nc4 h5ad h5mu loom nxs nwb cxi fast5 cool mcool sofa jld jld2";
const SHARED_EXTENSIONS: &str = "nc hdf mat";

/// Whether a file is to be taken for HDF5: by its signature, or else by its extension, since the
/// signature can be what is damaged.
pub fn may_be_hdf5<S: Source + ?Sized>(source: &S, extension: &[u8]) -> bool {
    let is_among =
        |list: &str| list.split(' ').any(|it| it.as_bytes().eq_ignore_ascii_case(extension));
    let is_older = |format: OtherFormat| matches!(format.name, "netcdf-3" | "hdf4" | "matlab");
    let fault = || h5wire_reader::File::open(source).err()?.format();
    is_among(EXTENSIONS)
        || fault().is_none_or(|fault| fault.reason() != Reason::NotHdf5)
        || is_among(SHARED_EXTENSIONS) && !OtherFormat::of(source).is_some_and(is_older)
}

fn name_by_contents(head: &[u8]) -> &'static str {
    let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
    let has = |word: &[u8]| text.windows(word.len()).any(|part| part.eq_ignore_ascii_case(word));
    match text {
        _ if head.is_empty() => "empty",
        _ if head.iter().all(|&byte| byte == 0) => "zeros",
        [b'<', b'?', ..] if !has(b"html") => "xml",
        [b'<', b'?' | b'!' | b'a'..=b'z' | b'A'..=b'Z', ..] if !text.contains(&0) => "html",
        [b'{', ..] if has(b"\":") && !text.contains(&0) => "json",
        _ if is_matlab_4(head) => "matlab",
        _ => "",
    }
}

/// It has no signature, but starts with a matrix: five words in either byte order, and a name.
fn is_matlab_4(head: &[u8]) -> bool {
    let Some((&[kind, _rows, _columns, is_complex, name_size], _)) =
        head.as_chunks().0.split_first_chunk()
    else {
        return false;
    };
    let word = if kind[0] == 0 && kind[3] != 0 { u32::from_be_bytes } else { u32::from_le_bytes };
    let name = head.get(20..).and_then(|rest| rest.get(..word(name_size) as usize));
    // The kind's decimal digits are the byte order, 0, the number type and the matrix type.
    matches!(word(kind), 0..=52 | 1000..=1052)
        && word(is_complex) <= 1
        && matches!(name, Some([b'a'..=b'z' | b'A'..=b'Z', .., 0]))
}

/// A file that is shorter than its superblock says. It prints as a sentence.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    /// Where the file ends.
    pub offset: u64,
    /// How many bytes should follow.
    pub missing: u64,
}

impl Cut {
    /// What a `file-truncated` fault says of a file of `size` bytes.
    pub fn of(fault: h5wire::Error, size: u64) -> Option<Self> {
        let needed = fault.needed().filter(|_| fault.reason() == Reason::FileTruncated)?;
        let missing = fault.offset().saturating_add(needed).saturating_sub(size);
        Some(Self { offset: size, missing })
    }
}

impl Display for Cut {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { offset, missing } = *self;
        let (whole, verb) =
            (Size(offset.saturating_add(missing)), if missing == 1 { "is" } else { "are" });
        let missing = Size(missing);
        let reason = Reason::FileTruncated;
        write!(f, "{reason}: {missing:#} of {whole} {verb} missing, from the cut at byte {offset}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_is_told_by_its_first_bytes() {
        let matrix = |words: [[u8; 4]; 5]| [words.as_flattened(), b"x\0"].concat();
        let little = matrix([0, 1, 1, 0, 2].map(u32::to_le_bytes));
        let big = matrix([1000, 1, 1, 0, 2].map(u32::to_be_bytes));
        for (head, name) in [
            (&b""[..], Some("empty")),
            (&[0; 600], Some("zeros")),
            (b"\xef\xbb\xbf\n <!DOCTYPE HTML>", Some("html")),
            (b"<?xml version=\"1.0\"?><html>", Some("html")),
            (b"<?xml version=\"1.0\"?><Error>", Some("xml")),
            (b"{\"error\": 404}", Some("json")),
            (b"PK\x03\x04", Some("zip")),
            (b"\x1f\x8b\x08", Some("gzip")),
            (b"CDF\x02", Some("netcdf-3")),
            (b"\x0e\x03\x13\x01", Some("hdf4")),
            (b"MATLAB 5.0 MAT-file", Some("matlab")),
            (&little, Some("matlab")),
            (&big, Some("matlab")),
            (b"version https://git-lfs.github.com/spec/v1", Some("git-lfs")),
            (b"MATLAB 7.3 MAT-file", None),
            (b"CDF", None),
            (b"\x88HDF\r\n\x1a\n", None),
        ] {
            assert_eq!(OtherFormat::of(head).map(|format| format.name), name, "{head:?}");
        }
    }
}
