//! One variable's metadata and chunks.
//!
//! A chunk is a byte range if Zarr can decode what is stored. Others are made and inlined:
//!
//! ```text
//! chunks of 4, in a dimension of 16     R R R R | S S S S | . . . . | x x p p
//! ```
//!
//! `R` is a range. `S` skipped a filter, so it is encoded again. The third was never written, and is
//! inlined unless Zarr's `fill_value` stands for it. In the last, the variable ends before its
//! unlimited dimension does, and netCDF pads it.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Write;

use h5wire::internal::{Checked, checked};
use h5wire::selection::{Axis, SelectionRef};

use super::codec::{self, Codec};
use super::dtype::{self, FillValue, Form, ZarrType};
use super::netcdf::{Model, Variable};
use super::terminated::Terminated;
use super::{References, attributes, list, quoted};
use crate::error::About;
use crate::read::copies::{copy, fill, part_mut};
use crate::read::tiles::coordinates;
use crate::slices::Side;
use crate::{Dataset, Error, File, Layout, Result, StoredRange};

/// Contiguous data is cut into chunks of about this size, so that a reader need not fetch it whole.
const CONTIGUOUS_PIECE: u64 = 64 << 20;
/// What a key and its punctuation count for against the limit.
const KEY_SIZE: u64 = 32;
const RAISE_LIMIT: &str = "raise the inline limit";

struct Array<'a> {
    dataset: &'a Dataset,
    /// The start of each chunk's key, as an unfinished JSON string.
    prefix: String,
    /// That of its dimensions, which can be longer than the dataset.
    shape: Vec<u64>,
    chunk_shape: Vec<u64>,
    zarr_type: ZarrType,
    codecs: Vec<Codec>,
    fill_value: Option<FillValue>,
    /// The stored elements that stand for what was never written, and for what lies past the dataset.
    unwritten: Vec<u8>,
    padding: Vec<u8>,
}

pub(super) fn write(
    variable: &Variable,
    model: &Model,
    file: &File,
    references: &mut References<'_>,
) -> Result<()> {
    let Variable { dataset, key, dimensions } = variable;
    let dimensions: Vec<_> =
        dimensions.iter().filter_map(|&index| model.dimensions.get(index)).collect();
    let mut shape: Vec<u64> = dimensions.iter().map(|dimension| dimension.len).collect();
    let mut names: Vec<String> =
        dimensions.iter().map(|dimension| quoted(&dimension.name)).collect();
    if dataset.is_null() {
        (shape, names) = ([0].into(), [quoted("empty")].into());
    }
    let unwritten = dataset.stored_fill_value().about(dataset.path())?;
    let mut prefix = quoted(&format!("{key}/"));
    prefix.pop();
    let mut array = Array {
        dataset,
        prefix,
        chunk_shape: shape.iter().map(|&len| len.max(1)).collect(),
        shape,
        zarr_type: ZarrType::of(dataset.datatype()),
        codecs: [Codec::Zlib].into(),
        fill_value: FillValue::of(dataset)?,
        padding: if unwritten.is_empty() {
            dtype::default_fill(dataset.datatype())
        } else {
            unwritten.clone()
        },
        unwritten,
    };
    match array.plan(file, references)? {
        None => array.write_ranges(references)?,
        Some(cause) => array.inline(&alloc::vec![0; array.shape.len()], &cause, references)?,
    }
    names.extend(
        (0..array.zarr_type.shape.len())
            .map(|dim| quoted(&format!("{}_dim_{dim}", key.rsplit('/').next().unwrap_or(key)))),
    );
    let mut added = Vec::from([("_ARRAY_DIMENSIONS", list(names))]);
    added.extend(
        matches!(array.zarr_type.form, Form::Json).then(|| ("_h5wire_values", quoted("json"))),
    );
    let attributes =
        attributes::describe(dataset, array.fill_value.as_ref().map(|_| "_FillValue"), &added)?;
    references.text(&format!("{}.zarray\"", array.prefix), &array.metadata())?;
    references.text(&format!("{}.zattrs\"", array.prefix), &attributes)
}

impl Array<'_> {
    /// Chooses the chunks and their codecs, or says why the variable is inlined as one chunk.
    fn plan(&mut self, file: &File, references: &mut References<'_>) -> Result<Option<String>> {
        let (dataset, whole) =
            (self.dataset, |cause: &str| Ok(Some(format!("{cause}; {RAISE_LIMIT}"))));
        if !matches!(self.zarr_type.form, Form::AsStored) {
            return whole(&format!("Zarr cannot read {} as it is stored", dataset.datatype()));
        }
        let chunk_shape = match dataset.layout() {
            _ if !dataset.file().is(file) => return whole("it is in another file"),
            Layout::Chunked(chunk_shape) => chunk_shape.clone(),
            Layout::Contiguous if self.shape == dataset.shape() => self.contiguous_pieces(),
            _ => return whole("it has no byte range of its own"),
        };
        if self.has_leftovers(references)? {
            return whole("Zarr would show the bytes behind the NULs that end its strings");
        }
        let (filters, size) =
            (dataset.filters()?, self.bytes_in(&chunk_shape).get().unwrap_or(u64::MAX));
        let (mut stored, mut is_any_skipped) = (0u64, false);
        dataset.for_each_range(|range| {
            let range = range?;
            if self.is_in_extent(range.start) {
                is_any_skipped |= skips(range, filters.len());
                stored = stored.saturating_add(1);
            }
            Ok::<_, Error>(())
        })?;
        let standard = codec::standard(&filters, size);
        let own_codecs = core::mem::take(&mut self.codecs);
        let own_shape = core::mem::replace(&mut self.chunk_shape, chunk_shape);
        let lacking = match standard {
            _ if stored == 0 => {
                self.codecs = own_codecs;
                return Ok(None);
            }
            Ok(codecs)
                if codecs.iter().all(Codec::has_encoder)
                    || !is_any_skipped && !self.may_need_chunks(stored) =>
            {
                self.codecs = codecs;
                return Ok(None);
            }
            _ if references.manifest.uses_wheel_codec => {
                self.codecs = [Codec::wheel(&filters, size)].into();
                return Ok(None);
            }
            Ok(_) => "some of its chunks would have to be compressed with bzip2".into(),
            Err(filter) => format!("Zarr has no codec for {filter} as it is used here"),
        };
        (self.codecs, self.chunk_shape) = (own_codecs, own_shape);
        Ok(Some(format!("{lacking}; use the codec of h5wire's Python package, or {RAISE_LIMIT}")))
    }

    /// Looks behind the NULs of the strings, in no more data than could be inlined.
    fn has_leftovers(&self, references: &mut References<'_>) -> Result<bool> {
        let dataset = self.dataset;
        let Some(strings) = Terminated::of(dataset.datatype()) else { return Ok(false) };
        let Some(left) = (checked(references.search_left) - self.bytes_in(&self.shape)).get()
        else {
            let risk = "Zarr will show any bytes behind the NULs that end its strings";
            references
                .warn(dataset, format_args!("{risk}; to have them looked for, {RAISE_LIMIT}"));
            return Ok(false);
        };
        references.search_left = left;
        strings.has_leftovers(dataset).about(dataset.path())
    }

    /// Whether any chunk of the grid is padded, or absent and not implied.
    fn may_need_chunks(&self, stored: u64) -> bool {
        let is_whole = product(&self.grid()).get() == Some(stored);
        self.shape != self.dataset.shape() || !is_whole && !self.is_implied(&self.unwritten)
    }

    /// An index can also hold chunks that start behind the extent.
    fn is_in_extent(&self, start: &[u64]) -> bool {
        start.iter().zip(self.dataset.shape()).all(|(start, len)| start < len)
    }

    /// Zarr wants every chunk whole, so a piece's size must divide its dimension.
    fn contiguous_pieces(&self) -> Vec<u64> {
        let mut piece = self.chunk_shape.clone();
        for dim in 0..piece.len() {
            let count = self.bytes_in(&piece).div_ceil(CONTIGUOUS_PIECE).get().unwrap_or(1);
            let Some(len) = piece.get_mut(dim) else { break };
            let mut counts = (count.min(*len)..=count.saturating_mul(8).min(*len)).take(1 << 16);
            *len = counts
                .find(|&count| len.is_multiple_of(count))
                .map_or(*len, |count| len.div_ceil(count));
            if *len > 1 {
                break;
            }
        }
        piece
    }

    fn write_ranges(&self, references: &mut References<'_>) -> Result<()> {
        let (dataset, grid) = (self.dataset, self.grid());
        let (filter_count, mut stored, mut key) =
            (dataset.filters()?.len(), BTreeSet::new(), String::new());
        let is_padding_stored = self.padding == self.unwritten;
        let needs_absent = !self.is_implied(&self.unwritten)
            || self.shape != dataset.shape() && !self.is_implied(&self.padding);
        let size = self.bytes_in(&self.chunk_shape).get().unwrap_or(u64::MAX);
        dataset.for_each_range(|range| {
            let range = range?;
            if dataset.chunk_shape().is_none() {
                return (0..product(&grid).get().unwrap_or(0)).try_for_each(|index| {
                    stored.insert(coordinates(index, &grid));
                    let offset = (checked(index) * size + range.offset).get().unwrap_or(u64::MAX);
                    references.range(self.key(&coordinates(index, &grid), &mut key), offset, size)
                });
            }
            if !self.is_in_extent(range.start) {
                return Ok(());
            }
            let cell: Vec<u64> = range
                .start
                .iter()
                .zip(&self.chunk_shape)
                .map(|(at, &len)| at.div_ceil(len))
                .collect();
            if skips(range, filter_count) {
                self.inline(
                    &cell,
                    &format!("some of its chunks skipped a filter; {RAISE_LIMIT}"),
                    references,
                )?;
            } else if !is_padding_stored && self.is_padded(&cell) {
                self.inline(
                    &cell,
                    &format!("it is shorter than its dimension; {RAISE_LIMIT}"),
                    references,
                )?;
            } else {
                references.range(self.key(&cell, &mut key), range.offset, range.size)?;
            }
            stored.extend(needs_absent.then_some(cell));
            Ok(())
        })?;
        if needs_absent { self.write_absent(&stored, references) } else { Ok(()) }
    }

    fn write_absent(
        &self,
        stored: &BTreeSet<Vec<u64>>,
        references: &mut References<'_>,
    ) -> Result<()> {
        let cause = &format!(
            "Zarr has one fill value for what is missing and what was never written; {RAISE_LIMIT}"
        );
        let (grid, mut key) = (self.grid(), String::new());
        let absent = product(&grid) - stored.len();
        references.reserve((absent * KEY_SIZE).get(), self.dataset, cause)?;
        // Most are the same, so that one is made once.
        let mut plain: Option<Vec<u8>> = None;
        for cell in (0..product(&grid).get().unwrap_or(0)).map(|index| coordinates(index, &grid)) {
            if stored.contains(&cell) {
                continue;
            } else if self.padding != self.unwritten && self.is_padded(&cell) {
                self.inline(&cell, cause, references)?;
                continue;
            }
            let chunk = match &mut plain {
                Some(chunk) => chunk,
                none => none.insert(self.compress(self.filled(&self.unwritten)?)),
            };
            references.reserve(Some(chunk.len() as u64), self.dataset, cause)?;
            references.bytes(self.key(&cell, &mut key), chunk)?;
        }
        Ok(())
    }

    /// Reads a chunk's elements, and puts them in the manifest.
    fn inline(&self, cell: &[u64], cause: &str, references: &mut References<'_>) -> Result<()> {
        if self.shape.contains(&0) {
            return Ok(());
        }
        let (dataset, size) = (self.dataset, self.bytes_in(&self.chunk_shape).get());
        references.reserve(size, dataset, cause)?;
        let side = |((&cell, &len), &extent): ((&u64, &u64), &u64)| {
            let lowest = cell.saturating_mul(len);
            Side { lowest, ..Side::whole(extent.saturating_sub(lowest).min(len)) }
        };
        let sides: Vec<Side> =
            cell.iter().zip(&self.chunk_shape).zip(dataset.shape()).map(side).collect();
        let axes: Vec<Axis> = sides.iter().map(|side| Axis::range(0..side.count)).collect();
        let mut elements = dataset.sides(sides).read_raw()?;
        if size != Some(elements.len() as u64) {
            let (mut padded, mut rest) = (self.filled(&self.padding)?, &elements[..]);
            let bytes = |count: u64| count.saturating_mul(dataset.datatype().size() as u64);
            for run in SelectionRef::regular(&axes)?.runs(&self.chunk_shape[..])? {
                let target = part_mut(&mut padded, bytes(run.start), bytes(run.len));
                copy(rest.split_off(..target.len()).unwrap_or_default(), target);
            }
            elements = padded;
        }
        let reserved = elements.len() as u64;
        let chunk = self.zarr_type.encode(
            dataset,
            elements,
            references.inline_left.saturating_add(reserved),
        );
        let (chunk, is_exact) = chunk.about(dataset.path())?;
        if !is_exact {
            references
                .warn(dataset, "its text has replacement characters, as Zarr takes only UTF-8");
        }
        references.reserve(Some((chunk.len() as u64).saturating_sub(reserved)), dataset, cause)?;
        references.bytes(self.key(cell, &mut String::new()), &self.compress(chunk))
    }

    fn filled(&self, element: &[u8]) -> Result<Vec<u8>> {
        let mut chunk = self
            .dataset
            .file()
            .memory()
            .zeros(self.bytes_in(&self.chunk_shape))
            .about(self.dataset.path())?;
        fill(element, &mut chunk);
        Ok(chunk)
    }

    fn compress(&self, chunk: Vec<u8>) -> Vec<u8> {
        self.codecs.iter().fold(chunk, |chunk, codec| codec.encode(chunk))
    }

    fn is_implied(&self, element: &[u8]) -> bool {
        let zeros = alloc::vec![0; self.dataset.datatype().size().min(size_of::<u128>())];
        let element = if element.is_empty() { &zeros } else { element };
        dtype::is_implied(self.fill_value.as_ref(), self.dataset.datatype(), element)
    }

    /// Whether a chunk has elements that lie inside the dimensions, and past the dataset.
    fn is_padded(&self, cell: &[u64]) -> bool {
        let mut dims =
            cell.iter().zip(&self.chunk_shape).zip(self.shape.iter().zip(self.dataset.shape()));
        dims.any(|((&cell, &len), (&full, &own))| {
            cell.saturating_add(1).saturating_mul(len).min(full) > own
        })
    }

    fn grid(&self) -> Vec<u64> {
        self.shape.iter().zip(&self.chunk_shape).map(|(len, &chunk)| len.div_ceil(chunk)).collect()
    }

    fn bytes_in(&self, shape: &[u64]) -> Checked {
        product(shape) * self.dataset.datatype().size()
    }

    /// A chunk's key, as a JSON string. That of a scalar is 0.
    fn key<'k>(&self, cell: &[u64], key: &'k mut String) -> &'k str {
        key.clone_from(&self.prefix);
        let mut indexes = cell.iter().chain(self.zarr_type.shape.iter().map(|_| &0));
        write!(key, "{}", indexes.next().unwrap_or(&0)).ok();
        indexes.for_each(|index| _ = write!(key, ".{index}"));
        key.push('"');
        key
    }

    fn metadata(&self) -> String {
        let sizes = |own: &[u64]| list(own.iter().chain(&self.zarr_type.shape).map(u64::to_string));
        let mut filters: Vec<String> = self.codecs.iter().map(Codec::json).collect();
        let is_compressor =
            !matches!(self.codecs.last(), None | Some(Codec::Shuffle(_) | Codec::Fletcher32));
        let compressor = filters.pop_if(|_| is_compressor).unwrap_or("null".into());
        if matches!(self.zarr_type.form, Form::Strings | Form::Json) {
            filters.insert(0, "{\"id\":\"vlen-utf8\"}".into());
        }
        format!(
            "{{\"zarr_format\":2,\"shape\":{},\"chunks\":{},\"dtype\":{},\"fill_value\":{},\
             \"order\":\"C\",\"filters\":{},\"compressor\":{compressor}}}",
            sizes(&self.shape),
            sizes(&self.chunk_shape),
            self.zarr_type.json,
            self.fill_value.as_ref().map_or("null", |fill| &fill.json),
            if filters.is_empty() { "null".into() } else { list(filters) },
        )
    }
}

fn product(sizes: &[u64]) -> Checked {
    sizes.iter().fold(checked(1), |count, &size| count * size)
}

/// Whether a chunk skipped any of a pipeline's filters.
fn skips(range: StoredRange<'_>, filter_count: usize) -> bool {
    (range.skipped_filters.trailing_zeros() as usize) < filter_count
}
