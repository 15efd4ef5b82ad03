//! Kerchunk references, which present an HDF5 file as a Zarr store of format 2.
//!
//! ```text
//! {"version":1,"refs":{
//! ".zgroup":"{\"zarr_format\":2}",
//! "t/.zarray":"{\"shape\":[40],\"chunks\":[10],\"dtype\":\"<f4\",...}",
//! "t/.zattrs":"{\"_ARRAY_DIMENSIONS\":[\"time\"],\"units\":\"K\"}",
//! "t/0":["run.h5",4016,40],          a data chunk of the file, by its offset and size
//! "t/1":"base64:AACAvwAAgL8..."      one that the file does not have as Zarr needs it
//! }}
//! ```

mod array;
mod attributes;
mod codec;
mod dtype;
mod netcdf;
mod terminated;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
pub use codec::decode_manifest_chunk;

use crate::error::About;
use crate::{Error, ErrorKind, File, Result};

const DEFAULT_INLINE_LIMIT: u64 = 64 << 20;
/// Text is handed on once there is this much.
const BATCH: usize = 64 << 10;

/// Writes the references by which Zarr and xarray read a file as netCDF-C does.
///
/// ```
/// # let file = h5wire_file::File::from_bytes(include_bytes!("../../../fixtures/example.h5"))?;
/// let mut json = String::new();
/// h5wire_file::Manifest::new("s3://bucket/example.h5").write(&file, |text| {
///     json.push_str(text);
///     Ok::<(), h5wire_file::Error>(())
/// })?;
/// assert!(json.contains(r#""run/temperature/0.0":["s3://bucket/example.h5","#));
/// # Ok::<(), h5wire_file::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Manifest {
    /// As a JSON string.
    url: String,
    inline_limit: u64,
    uses_wheel_codec: bool,
}

impl Manifest {
    /// A manifest whose byte ranges name the file by `url`, which can be a path.
    pub fn new(url: impl AsRef<str>) -> Self {
        Self {
            url: quoted(url.as_ref()),
            inline_limit: DEFAULT_INLINE_LIMIT,
            uses_wheel_codec: false,
        }
    }

    /// The most bytes of data that are copied into the manifest, because they have no byte range
    /// or Zarr has no codec for it. The default is 64 MiB.
    pub fn inline_limit(self, inline_limit: u64) -> Self {
        Self { inline_limit, ..self }
    }

    /// Gives byte ranges also where no standard codec decodes them. Whoever reads those needs
    /// h5wire's Python package, which registers a codec for any pipeline.
    pub fn wheel_codec(self, uses_wheel_codec: bool) -> Self {
        Self { uses_wheel_codec, ..self }
    }

    /// Hands `put` the JSON, piece by piece. Gives warnings: of each link that is left out, since
    /// it leads nowhere, back up, or into a file that may not be opened, and of each dataset whose
    /// text Zarr may read differently.
    pub fn write<E: From<Error>>(
        &self,
        file: &File,
        mut put: impl FnMut(&str) -> Result<(), E>,
    ) -> Result<Vec<Error>, E> {
        let mut failure = None;
        let mut put = |text: &str| put(text).map_err(|error| failure = Some(error)).is_ok();
        let outcome = self.write_all(file, &mut put);
        failure.map_or(outcome.map_err(E::from), Err)
    }

    fn write_all(&self, file: &File, put: &mut dyn FnMut(&str) -> bool) -> Result<Vec<Error>> {
        let model = netcdf::Model::read(file)?;
        let text = "{\"version\":1,\"refs\":{".into();
        let mut references = References {
            manifest: self,
            put,
            text,
            is_first: true,
            inline_left: self.inline_limit,
            search_left: self.inline_limit,
            warnings: Vec::new(),
        };
        for group in &model.groups {
            let (prefix, attributes) =
                (&group.prefix, attributes::describe(&group.object, None, &[])?);
            references.text(&quoted(&format!("{prefix}.zgroup")), "{\"zarr_format\":2}")?;
            references.text(&quoted(&format!("{prefix}.zattrs")), &attributes)?;
            for variable in &group.variables {
                array::write(variable, &model, file, &mut references)?;
            }
        }
        references.text.push_str("\n}}\n");
        references.flush()?;
        let left_out = model.left_out.into_iter().map(|error| error.about("left out"));
        Ok(left_out.chain(references.warnings).collect())
    }
}

/// The entries that are being written. Each key is given as a JSON string.
struct References<'a> {
    manifest: &'a Manifest,
    /// Says whether it took the text.
    put: &'a mut dyn FnMut(&str) -> bool,
    text: String,
    is_first: bool,
    inline_left: u64,
    /// The bytes of data that may still be read only to learn whether they must be inlined.
    search_left: u64,
    warnings: Vec<Error>,
}

impl References<'_> {
    fn text(&mut self, key: &str, text: &str) -> Result<()> {
        self.start(key)?.push_str(&quoted(text));
        Ok(())
    }

    fn range(&mut self, key: &str, offset: u64, size: u64) -> Result<()> {
        let url = &self.manifest.url;
        write!(self.start(key)?, "[{url},{offset},{size}]").map_err(Error::invalid)
    }

    fn bytes(&mut self, key: &str, bytes: &[u8]) -> Result<()> {
        let text = self.start(key)?;
        text.push_str("\"base64:");
        BASE64_STANDARD.encode_string(bytes, text);
        text.push('"');
        Ok(())
    }

    /// Counts bytes that are about to be inlined for `dataset`, against the limit.
    fn reserve(&mut self, bytes: Option<u64>, dataset: &crate::Dataset, cause: &str) -> Result<()> {
        let left = bytes.and_then(|bytes| self.inline_left.checked_sub(bytes));
        let limit = crate::text::Size(self.manifest.inline_limit);
        let message = format_args!("more than {limit} would have to be inlined, since {cause}");
        self.inline_left = left
            .ok_or_else(|| Error::new(ErrorKind::LimitExceeded, message))
            .about(dataset.path())?;
        Ok(())
    }

    fn warn(&mut self, dataset: &crate::Dataset, message: impl core::fmt::Display) {
        self.warnings.push(Error::inexact(message).about(dataset.path()));
    }

    fn start(&mut self, key: &str) -> Result<&mut String> {
        if self.text.len() >= BATCH {
            self.flush()?;
        }
        self.text.extend([
            if core::mem::take(&mut self.is_first) { "\n" } else { ",\n" },
            key,
            ":",
        ]);
        Ok(&mut self.text)
    }

    fn flush(&mut self) -> Result<()> {
        let was_taken = (self.put)(&self.text);
        self.text.clear();
        was_taken.then_some(()).ok_or_else(|| Error::new(ErrorKind::Io, "the text was not taken"))
    }
}

/// A JSON string in printable ASCII, which no terminal acts on.
fn quoted(text: &str) -> String {
    let mut json = String::from('"');
    for unit in text.encode_utf16() {
        match u8::try_from(unit).map(char::from) {
            Ok(special @ ('"' | '\\')) => json.extend(['\\', special]),
            Ok(plain @ ' '..='~') => json.push(plain),
            _ => json.push_str(&format!("\\u{unit:04x}")),
        }
    }
    json.push('"');
    json
}

/// A JSON list of items that are JSON already.
fn list(items: impl IntoIterator<Item: Into<String>>) -> String {
    format!("[{}]", items.into_iter().map(Into::into).collect::<Vec<String>>().join(","))
}
