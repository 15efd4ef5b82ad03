//! The mapping block of a virtual dataset.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire::internal::codes::mapping::{SAME_FILE, SHARED_DATASET, SHARED_FILE, THIS_FILE};
use h5wire::mapping::{MappingBlockRef, NameSlot};
use h5wire::selection::SelectionRef;

use crate::limits::MAX_MAPPING_NAME_BYTES;
use crate::writer::{Writer, flag, known_version};
use crate::{FormatContext, FormatError, FormatResult, LibverBound, Selection};

/// The mappings of a virtual dataset: the global heap object that its layout points to.
///
/// ```
/// use h5wire_alloc::{FormatContext, Mapping, MappingBlock, RegularHyperslab, Selection};
///
/// let first_row = RegularHyperslab::new(&[0, 0], &[1, 1], &[1, 1], &[1, 100])?;
/// let mapping = Mapping::new("run1.h5", "/data", Selection::All, first_row.into());
/// let heap_object = MappingBlock::new(vec![mapping])?.encode(&FormatContext::default_v3())?;
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MappingBlock {
    /// 0, or 1 to store a repeated name once, which only libhdf5 2.0 and later read.
    pub version: u8,
    /// Decides the wire forms of the selections, as in [`Selection::encode_at`].
    pub low_bound: LibverBound,
    /// The mappings, in order.
    pub mappings: Vec<Mapping>,
}

/// Which elements of a source dataset appear where in a virtual dataset.
///
/// In both names, `%%` stands for `%` and `%b` for the number of a block of the virtual selection.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mapping {
    /// The name of the source's file. `.` is the virtual dataset's own.
    pub file: Vec<u8>,
    /// The path of the source dataset.
    pub dataset: Vec<u8>,
    /// The elements taken from the source dataset.
    pub source_selection: Selection,
    /// Where they appear in the virtual dataset.
    pub virtual_selection: Selection,
}

impl Mapping {
    /// A mapping, which its [`MappingBlock`] checks.
    pub fn new(
        file: impl Into<Vec<u8>>,
        dataset: impl Into<Vec<u8>>,
        source_selection: Selection,
        virtual_selection: Selection,
    ) -> Self {
        Self { file: file.into(), dataset: dataset.into(), source_selection, virtual_selection }
    }

    fn selections(&self) -> [&Selection; 2] {
        [&self.source_selection, &self.virtual_selection]
    }
}

impl MappingBlock {
    /// A block in the oldest form. The two selections of each mapping must be hyperslabs, "all" or
    /// "none", with equally many elements.
    pub fn new(mappings: Vec<Mapping>) -> FormatResult<Self> {
        let block = Self { version: 0, low_bound: LibverBound::Earliest, mappings };
        block.encode(&FormatContext::default_v3()).map(|_| block)
    }

    /// Encodes the heap object, with its checksum.
    pub fn encode(&self, ctx: &FormatContext) -> FormatResult<Vec<u8>> {
        let mut out = Writer::new(ctx)?;
        out.put(&[known_version(self.version, 0, 1)?]);
        out.length(self.mappings.len())?;
        let (mut files, mut datasets) = (BTreeMap::new(), BTreeMap::new());
        for (index, mapping) in self.mappings.iter().enumerate() {
            // As in libhdf5, an index stands in for a name unless the name is shorter.
            let earlier = |name: &[u8], first: usize| {
                let saves = name.len() >= usize::from(ctx.sizeof_size).wrapping_sub(1);
                (self.version > 0 && first < index && saves).then_some(first)
            };
            let Mapping { file, dataset, .. } = mapping;
            let is_this_file = self.version > 0 && file == THIS_FILE;
            let file_index = earlier(file, *files.entry(file).or_insert(index));
            let dataset_index = earlier(dataset, *datasets.entry(dataset).or_insert(index));
            if self.version > 0 {
                let shared = flag(file_index.is_some(), SHARED_FILE);
                let file_flag = if is_this_file { SAME_FILE } else { shared };
                out.put(&[file_flag | flag(dataset_index.is_some(), SHARED_DATASET)]);
            }
            if !is_this_file {
                write_name(&mut out, file, file_index)?;
            }
            write_name(&mut out, dataset, dataset_index)?;
            for selection in mapping.selections() {
                out.put(&selection.encode_at(self.low_bound)?);
            }
        }
        out.checksum();
        let view = MappingBlockRef::parse(&out.bytes, out.context).map_err(FormatError::refused)?;
        view.entries(&mut name_slots(view)).map_err(FormatError::refused)?;
        Ok(out.bytes)
    }
}

fn write_name(out: &mut Writer, name: &[u8], earlier: Option<usize>) -> FormatResult<()> {
    match earlier {
        Some(index) => out.length(index),
        None => out.c_string(name),
    }
}

fn name_slots(view: MappingBlockRef<'_>) -> Vec<NameSlot<'_>> {
    vec![NameSlot::default(); view.name_slots()]
}

/// The lowest bound under which libhdf5 writes a selection in its stored version.
fn bound_of(stored: SelectionRef<'_>) -> LibverBound {
    let is_small = stored
        .bounds()
        .is_some_and(|mut sides| sides.all(|side| u32::try_from(*side.end()).is_ok()));
    match stored.encoding().map(|encoding| encoding.version) {
        Some(2) if is_small => LibverBound::V110,
        Some(3) if is_small || matches!(stored.form(), h5wire::selection::Form::Regular(_)) => {
            LibverBound::V112
        }
        _ => LibverBound::Earliest,
    }
}

/// The low bound is the lowest that explains the stored selections. Fails past
/// [`MAX_MAPPING_NAME_BYTES`].
impl TryFrom<MappingBlockRef<'_>> for MappingBlock {
    type Error = FormatError;

    fn try_from(view: MappingBlockRef<'_>) -> FormatResult<Self> {
        let name_bytes = view
            .entries(&mut name_slots(view))?
            .fold(checked(0), |sum, entry| sum + entry.file().len() + entry.dataset().len());
        if name_bytes.to().is_none_or(|sum: usize| sum > MAX_MAPPING_NAME_BYTES) {
            return Err(FormatError::unsupported(format_args!(
                "more than {MAX_MAPPING_NAME_BYTES} bytes of names; iterate with `MappingBlockRef::entries` instead"
            )));
        }
        let (mut low_bound, mut mappings) = (LibverBound::Earliest, Vec::new());
        for entry in view.entries(&mut name_slots(view))? {
            let (source, target) = (entry.source_selection(), entry.virtual_selection());
            low_bound = low_bound.max(bound_of(source)).max(bound_of(target));
            let (source, target) = (source.try_into()?, target.try_into()?);
            mappings.push(Mapping::new(entry.file(), entry.dataset(), source, target));
        }
        Ok(Self { version: view.version(), low_bound, mappings })
    }
}
