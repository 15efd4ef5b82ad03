//! The mappings of a virtual dataset, which its layout message keeps in a global heap object.
//!
//! See "Global Heap Block for Virtual Datasets" in the specification.

use crate::internal::codes::mapping::{SAME_FILE, SHARED_DATASET, SHARED_FILE, THIS_FILE};
use crate::internal::{CHECKSUM_SIZE, after, checked};
use crate::selection::{self, Form, SelectionRef};
use crate::wire::{self, Failure, Parsed, ensure, fault};
use crate::{Context, Coords, Error, Reason, Result, Structure};

/// The list of a virtual dataset's mappings.
///
/// ```
/// use h5wire::mapping::{MappingBlockRef, NameSlot};
///
/// # let all = [3, 1, 0, 0].map(u32::to_le_bytes).concat();
/// # let mut heap_object = [&[0, 1, 0, 0, 0, 0, 0, 0, 0][..], b"a.h5\0/data\0", &all, &all].concat();
/// # heap_object.extend(h5wire::lookup3(&heap_object).to_le_bytes());
/// let block = MappingBlockRef::parse(&heap_object, Default::default())?;
/// let mut names = [NameSlot::default(); 16];
/// let mapping = block.entries(&mut names)?.next().unwrap();
/// assert_eq!(mapping.file(), b"a.h5");
/// assert_eq!(mapping.dataset(), b"/data");
/// # Ok::<(), h5wire::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct MappingBlockRef<'a> {
    version: u8,
    len: usize,
    name_slots: usize,
    entries: &'a [u8],
    /// The context of `entries`.
    context: Context,
}

impl<'a> MappingBlockRef<'a> {
    /// Views a whole heap object, with no padding after it, and checks each of its entries.
    pub fn parse(bytes: &'a [u8], context: Context) -> Result<Self> {
        wire::parse(bytes, context, Structure::Mapping, |input| block(input, context))
    }

    /// The version of the block: 0, or 1 if entries may share names.
    pub fn version(self) -> u8 {
        self.version
    }

    /// The number of mappings.
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no mappings.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// How many slots [`entries`](Self::entries) needs: at most [`len`](Self::len), and 0 if no
    /// name is shared.
    pub fn name_slots(self) -> usize {
        self.name_slots
    }

    /// The mappings, in order.
    ///
    /// An entry may borrow the names of any earlier one. `names` remembers them, so that a listing
    /// takes linear time. Fails if it is too short, or if a borrowed name does not suit its entry.
    pub fn entries<'n>(self, names: &'n mut [NameSlot<'a>]) -> Result<Mappings<'a, 'n>> {
        if names.len() < self.name_slots {
            let error =
                Error::new(Structure::Mapping, Reason::BufferTooSmall, self.context.offset());
            return Err(
                error.with(self.name_slots.saturating_mul(size_of::<NameSlot<'_>>()) as u64)
            );
        }
        if self.name_slots > 0 {
            wire::parse(self.entries, self.context, Structure::Mapping, |mut input| {
                for index in 0..self.len {
                    let (rest, entry) = self.entry(input)?;
                    let resolved = entry.names(names).unwrap_or_default();
                    entry.check_numbering(input, resolved)?;
                    if let Some(slot) = names.get_mut(index) {
                        *slot = resolved;
                    }
                    input = rest;
                }
                Ok((input, ()))
            })?;
        }
        Ok(Mappings { block: self, rest: self.entries, names })
    }

    fn entry(&self, input: &'a [u8]) -> Parsed<'a, MappingEntry<'a>> {
        let (input, flags) = match self.version {
            0 => (input, 0),
            _ => wire::flags(input, SHARED_FILE | SHARED_DATASET | SAME_FILE)?,
        };
        let (input, file) = match flags & SAME_FILE {
            0 => stored_name(input, flags & SHARED_FILE != 0, self.context)?,
            _ => (input, StoredName::Here(SourceName { text: THIS_FILE, numbered: false })),
        };
        let (input, dataset) = stored_name(input, flags & SHARED_DATASET != 0, self.context)?;
        let (input, source) = self.selection(input)?;
        let (input, target) = self.selection(input)?;
        Ok((input, MappingEntry { file, dataset, source, target }))
    }

    fn selection(&self, input: &'a [u8]) -> Parsed<'a, SelectionRef<'a>> {
        let (rest, found) = selection::grammar(input, self.context.within(self.entries, input))?;
        ensure(!matches!(found.form(), Form::Points(_)), input, Reason::MappingPoints, 0u8)?;
        Ok((rest, found))
    }
}

fn block(start: &[u8], context: Context) -> Parsed<'_, MappingBlockRef<'_>> {
    let (input, version) = wire::version(start, 0, 1)?;
    let (input, count) = wire::length(input, context)?;
    let (trailer, entries) = wire::take(input, input.len().saturating_sub(CHECKSUM_SIZE.into()))?;
    let (end, ()) = wire::checksum(trailer, start, context)?;
    let context = context.within(start, entries);
    let mut block = MappingBlockRef { version, len: 0, name_slots: 0, entries, context };
    let mut input = entries;
    while (block.len as u64) < count {
        let (rest, entry) = block.entry(input)?;
        for name in [entry.file, entry.dataset] {
            let StoredName::Shared(index) = name else { continue };
            let slots = (checked(index) + 1).to().filter(|&slots| slots <= block.len);
            let slots = slots.ok_or_else(|| fault(input, Reason::MappingName, index))?;
            block.name_slots = block.name_slots.max(slots);
        }
        ensure(entry.sizes_agree(), input, Reason::MappingSize, 0u8)?;
        if let Some(names) = entry.names(&[]) {
            entry.check_numbering(input, names)?;
        }
        // Each entry takes bytes, which bounds the count.
        (input, block.len) = (rest, after(block.len));
    }
    ensure(input.is_empty(), input, Reason::HeapObject, start.len() as u64)?;
    Ok((end, block))
}

#[derive(Clone, Copy, Debug, Default)]
struct SourceName<'a> {
    text: &'a [u8],
    /// Whether the text holds `%b`.
    numbered: bool,
}

#[derive(Clone, Copy)]
enum StoredName<'a> {
    Here(SourceName<'a>),
    Shared(u64),
}

fn stored_name(input: &[u8], shared: bool, context: Context) -> Parsed<'_, StoredName<'_>> {
    if shared {
        return wire::length(input, context).map(|(rest, index)| (rest, StoredName::Shared(index)));
    }
    let (rest, text) = wire::c_string(input)?;
    let (mut bytes, mut numbered) = (text.iter(), false);
    while bytes.any(|&byte| byte == b'%') {
        let specifier = bytes.next();
        ensure(matches!(specifier, Some(b'b' | b'%')), input, Reason::MappingPattern, 0u8)?;
        numbered |= specifier == Some(&b'b');
    }
    Ok((rest, StoredName::Here(SourceName { text, numbered })))
}

struct MappingEntry<'a> {
    file: StoredName<'a>,
    dataset: StoredName<'a>,
    source: SelectionRef<'a>,
    target: SelectionRef<'a>,
}

impl<'a> MappingEntry<'a> {
    fn names(&self, earlier: &[NameSlot<'a>]) -> Option<NameSlot<'a>> {
        let resolve = |name| match name {
            StoredName::Here(name) => Some(NameSlot { file: name, dataset: name }),
            StoredName::Shared(index) => earlier.get(usize::try_from(index).ok()?).copied(),
        };
        Some(NameSlot { file: resolve(self.file)?.file, dataset: resolve(self.dataset)?.dataset })
    }

    /// Whether the source and the virtual selection are unlimited.
    fn unlimited(&self) -> [bool; 2] {
        [self.source, self.target].map(|selection| selection.unlimited_dimension().is_some())
    }

    /// `%b` numbers the sources that each fill one block of an unlimited selection.
    fn check_numbering(&self, at: &[u8], names: NameSlot<'_>) -> Result<(), Failure> {
        let numbered = names.file.numbered || names.dataset.numbered;
        ensure(numbered == (self.unlimited() == [false, true]), at, Reason::MappingPattern, 0u8)
    }

    /// A size that is not known, as that of "all", agrees with any.
    fn sizes_agree(&self) -> bool {
        let (source, target) = match self.unlimited() {
            [true, false] => return false,
            [false, false] => (elements(self.source), elements(self.target)),
            [true, true] => (slice(self.source, |_| Some(1)), slice(self.target, |_| Some(1))),
            [false, true] => (elements(self.source), slice(self.target, |axis| axis.block())),
        };
        source.zip(target).is_none_or(|(source, target)| source == target)
    }
}

fn elements(selection: SelectionRef<'_>) -> Option<u64> {
    let known = !matches!(selection.form(), Form::All);
    selection.element_count(Coords::default()).ok().filter(|_| known)
}

/// The elements in a slice of an unlimited selection, as thick as `thickness` says.
fn slice(
    selection: SelectionRef<'_>,
    thickness: fn(selection::Axis) -> Option<u64>,
) -> Option<u64> {
    let Form::Regular(axes) = selection.form() else { return None };
    axes.into_iter().try_fold(1, |size: u64, axis| match axis.count().zip(axis.block()) {
        Some((count, block)) => (checked(size) * count * block).get(),
        None => size.checked_mul(thickness(axis)?),
    })
}

/// Room for the names of one entry. See [`MappingBlockRef::entries`].
#[derive(Clone, Copy, Debug, Default)]
pub struct NameSlot<'a> {
    file: SourceName<'a>,
    dataset: SourceName<'a>,
}

/// The entries of a [`MappingBlockRef`].
#[derive(Clone, Debug)]
pub struct Mappings<'a, 'n> {
    block: MappingBlockRef<'a>,
    rest: &'a [u8],
    names: &'n [NameSlot<'a>],
}

impl<'a> Iterator for Mappings<'a, '_> {
    type Item = MappingRef<'a>;

    fn next(&mut self) -> Option<MappingRef<'a>> {
        let (rest, entry) = self.block.entry(self.rest).ok()?;
        self.rest = rest;
        let NameSlot { file, dataset } = entry.names(self.names)?;
        let MappingEntry { source, target, .. } = entry;
        Some(MappingRef { file: file.text, dataset: dataset.text, source, target })
    }
}

/// Which elements of a source dataset appear where in a virtual dataset.
///
/// In both names, `%%` stands for `%` and `%b` for the number of a block of the virtual selection.
#[derive(Clone, Copy, Debug)]
pub struct MappingRef<'a> {
    file: &'a [u8],
    dataset: &'a [u8],
    source: SelectionRef<'a>,
    target: SelectionRef<'a>,
}

impl<'a> MappingRef<'a> {
    /// The name of the source's file. `.` is the virtual dataset's own.
    pub fn file(self) -> &'a [u8] {
        self.file
    }

    /// The path of the source dataset.
    pub fn dataset(self) -> &'a [u8] {
        self.dataset
    }

    /// The elements taken from the source dataset.
    pub fn source_selection(self) -> SelectionRef<'a> {
        self.source
    }

    /// Where they appear in the virtual dataset.
    pub fn virtual_selection(self) -> SelectionRef<'a> {
        self.target
    }
}
