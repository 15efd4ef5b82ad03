//! The one visitor over an element, by its datatype. The typed reads, the printer and the
//! validator all use it, so what is checked is what is read.
//!
//! A caller [opens](Stored::open) an element, gets its outermost [`Part`], and opens those of the
//! elements inside that it cares for. So it recurses, as deep as the parser lets types nest.

use alloc::borrow::Cow;

use h5wire::internal::{checked, until_nul};
use h5wire::message::{NumberType, ReferenceType, StringPadding};
use h5wire::reference::{HeapReference, Reference, TargetRef};
use h5wire::{Context, Error, Reason, Structure, VariableLength};
use h5wire_reader::internal::methods::*;
use h5wire_reader::{Result, Source, Span};

use crate::datatype::DatatypeMethods;
use crate::heap::Heap;
use crate::memory::borrowed;
use crate::{Datatype, Kind, Member, Text};

/// Where a variable-length element has its address.
const ADDRESS_POSITION: usize = 4;

/// An element as the file has it.
#[derive(Clone, Copy)]
pub struct Stored<'e> {
    /// Its type.
    pub datatype: &'e Datatype,
    /// Its bytes.
    pub bytes: &'e [u8],
    /// Where it is.
    pub context: Context,
    /// Whether `context` has the offset of `bytes`. In a decoded data chunk, it has the chunk's.
    is_placed: bool,
    /// For a row of an array, how many of the array's dimensions were opened.
    opened_dims: usize,
}

/// What an element is made of.
pub enum Part<'e, 'a, S: ?Sized> {
    /// A number, in all the element's bytes.
    Number(NumberType),
    /// An enumeration's integer, with its name if it has one.
    Enum(Option<&'e Text>, Stored<'e>),
    /// A real and an imaginary part.
    Complex(Items<'e>),
    /// A string of either kind.
    String(StoredString<'e, 'a, S>),
    /// The rows or the items of an array.
    Array(Items<'e>),
    /// A list of any length.
    Sequence(Sequence<'e, 'a, S>),
    /// The members of a compound.
    Record(Members<'e>),
    /// A reference.
    Reference(Pointer<'a, S>),
    /// Nothing but the element's bytes.
    Opaque,
}

impl<'e> Stored<'e> {
    /// An element of a compound, which is this one's `member`.
    #[inline]
    pub fn member(self, member: &'e Member) -> Self {
        self.part(&member.datatype, member.offset, member.datatype.size())
    }

    #[inline]
    pub(crate) fn part(self, datatype: &'e Datatype, offset: usize, size: usize) -> Self {
        let bytes = self.bytes.get(offset..).and_then(|rest| rest.get(..size)).unwrap_or_default();
        let moved = self.context.offset().saturating_add(offset as u64);
        let context = if self.is_placed { self.context.at(moved) } else { self.context };
        Self { datatype, bytes, context, is_placed: self.is_placed, opened_dims: 0 }
    }

    /// Looks at the outermost part, and finds the heap object that it points to.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn open<'a, S: Source + ?Sized>(
        self,
        heap: &mut (impl Heap<'a, S> + ?Sized),
    ) -> Result<Part<'e, 'a, S>, S> {
        Ok(match self.datatype.kind() {
            &Kind::Number(format) => Part::Number(format),
            Kind::Enum { base, .. } => {
                Part::Enum(self.datatype.name_of(self.bytes), Self { datatype: base, ..self })
            }
            Kind::Complex(part) => Part::Complex(self.split(part, part.size())),
            Kind::String(string) => Part::String(StoredString::Fixed(self.bytes, string.padding)),
            Kind::VariableString(_) => Part::String(StoredString::Variable(self.items(1, heap)?)),
            Kind::Array { shape, item } => Part::Array(self.rows(shape, item)),
            Kind::Sequence(item) => {
                let stated_size = item.view().size();
                // libhdf5 sizes the heap object by what the type of a reference states.
                let size = if is_reference(item) { stated_size } else { item.stride() };
                let stored = self.items(size, heap)?;
                Part::Sequence(Sequence { item, stored, size, context: self.context })
            }
            Kind::Compound(members) => Part::Record(Members(self, members.iter())),
            &Kind::Reference(form) => {
                Part::Reference(match Reference::parse(self.bytes, form, self.context)? {
                    Reference::Object(address) => Pointer::Object(address),
                    Reference::Heap(reference) => match heap.object(reference.id(), self.context) {
                        Err(h5wire_reader::Error::Format(it)) if heap.gives_up(it) => Pointer::Null,
                        found => Pointer::Heap(reference, found?),
                    },
                    _ => Pointer::Null,
                })
            }
            Kind::Opaque(_) => Part::Opaque,
        })
    }

    #[inline]
    fn split(self, item: &'e Datatype, stride: usize) -> Items<'e> {
        let count = self.bytes.len().checked_div(stride).unwrap_or(0);
        Items { whole: self, item, opened_dims: 0, stride, size: stride, left: 0..count }
    }

    fn rows(self, shape: &[u64], item: &'e Datatype) -> Items<'e> {
        let opened_dims = self.opened_dims.saturating_add(1);
        match shape.get(self.opened_dims).filter(|_| opened_dims < shape.len()) {
            Some(&rows) => {
                let stride = (checked(self.bytes.len()) / rows).to().unwrap_or(0);
                Items { opened_dims, ..self.split(self.datatype, stride) }
            }
            None => self.split(item, item.size()),
        }
    }

    /// The heap object of a variable-length value whose items take `size` bytes.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn items<'a, S: Source + ?Sized>(
        self,
        size: u32,
        heap: &mut (impl Heap<'a, S> + ?Sized),
    ) -> Result<Option<Span<'a, S>>, S> {
        match self.find_items(size, heap) {
            Err(h5wire_reader::Error::Format(fault)) if heap.gives_up(fault) => Ok(None),
            found => found,
        }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn find_items<'a, S: Source + ?Sized>(
        self,
        size: u32,
        heap: &mut (impl Heap<'a, S> + ?Sized),
    ) -> Result<Option<Span<'a, S>>, S> {
        let fault = |structure, reason| Error::new(structure, reason, self.context.offset());
        let VariableLength { len, id, .. } = VariableLength::parse(self.bytes, self.context)?;
        // Only address 0 is null to libhdf5. It looks up even a value without items.
        let Some(id) = id else {
            return match self.bytes.get(ADDRESS_POSITION) {
                Some(0) => Ok(None),
                _ => Err(fault(Structure::Reference, Reason::UndefinedAddress).into()),
            };
        };
        let items = heap.object(id, self.context)?;
        if (checked(len) * size).get() != Some(items.len()) {
            return Err(fault(Structure::GlobalHeap, Reason::HeapObject).with(items.len()).into());
        }
        Ok(Some(items))
    }
}

fn is_reference(datatype: &Datatype) -> bool {
    matches!(datatype.kind(), Kind::Reference(_))
}

/// Elements of one type, one after another.
#[derive(Clone)]
pub struct Items<'e> {
    whole: Stored<'e>,
    item: &'e Datatype,
    opened_dims: usize,
    stride: usize,
    size: usize,
    left: core::ops::Range<usize>,
}

impl<'e> Items<'e> {
    /// The elements in `bytes`, which the file has at `context`.
    pub fn placed(datatype: &'e Datatype, bytes: &'e [u8], context: Context) -> Self {
        let whole = Stored { datatype, bytes, context, is_placed: true, opened_dims: 0 };
        whole.split(datatype, datatype.size())
    }

    /// The elements in `bytes`, which were decoded or gathered from what `context` points at.
    pub fn decoded(datatype: &'e Datatype, bytes: &'e [u8], context: Context) -> Self {
        let mut items = Self::placed(datatype, bytes, context);
        items.whole.is_placed = false;
        items
    }

    /// Of each element, only what lies at `offset`.
    pub(crate) fn narrowed(self, item: &'e Datatype, offset: usize) -> Self {
        let rest = self.whole.bytes.len().saturating_sub(offset);
        Self { whole: self.whole.part(item, offset, rest), item, size: item.size(), ..self }
    }
}

impl<'e> Iterator for Items<'e> {
    type Item = Stored<'e>;

    #[inline]
    fn next(&mut self) -> Option<Stored<'e>> {
        let offset = self.left.next()?.checked_mul(self.stride)?;
        let opened_dims = self.opened_dims;
        Some(Stored { opened_dims, ..self.whole.part(self.item, offset, self.size) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

impl ExactSizeIterator for Items<'_> {}

/// The members of a record, each with its name.
#[derive(Clone)]
pub struct Members<'e>(Stored<'e>, core::slice::Iter<'e, Member>);

impl<'e> Iterator for Members<'e> {
    type Item = (&'e Text, Stored<'e>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.1.next().map(|member| (&member.name, self.0.member(member)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.1.size_hint()
    }
}

impl ExactSizeIterator for Members<'_> {}

/// A string that was found, and not yet read.
pub enum StoredString<'e, 'a, S: ?Sized> {
    /// In the element.
    Fixed(&'e [u8], StringPadding),
    /// In a heap object, unless it is null.
    Variable(Option<Span<'a, S>>),
}

impl<'e, 'a: 'e, S: Source + ?Sized> StoredString<'e, 'a, S> {
    /// The text, less its padding. One that is padded, not terminated, can hold NULs, as in NumPy.
    #[inline]
    pub fn text(&self) -> Result<Cow<'e, [u8]>, S> {
        Ok(match *self {
            Self::Fixed(stored, padding) => unpadded(stored, padding).into(),
            Self::Variable(None) => Cow::default(),
            Self::Variable(Some(object)) => match borrowed(object)? {
                Cow::Borrowed(text) => until_nul(text).into(),
                Cow::Owned(mut text) => {
                    text.truncate(until_nul(&text).len());
                    text.into()
                }
            },
        })
    }

    /// The text up to its first NUL, less its padding, as C has it.
    pub fn terminated(&self) -> Result<Cow<'e, [u8]>, S> {
        match *self {
            Self::Fixed(stored, padding) => Self::Fixed(until_nul(stored), padding).text(),
            Self::Variable(_) => self.text(),
        }
    }
}

pub(crate) fn unpadded(stored: &[u8], padding: StringPadding) -> &[u8] {
    let fillers: &[u8] = match padding {
        StringPadding::NUL_TERMINATED => return until_nul(stored),
        StringPadding::SPACE_PADDED => b"\0 ",
        _ => b"\0",
    };
    let last = stored.iter().rposition(|byte| !fillers.contains(byte));
    last.and_then(|last| stored.get(..=last)).unwrap_or_default()
}

/// A list that was found, and not yet read.
///
/// Revised references state 64 bytes, their size in memory, and take 18 in a file. Every libhdf5
/// sizes the heap object by the first, but they disagree on where the items are in it:
///
/// ```text
/// 1.12         [ref 0 ........][ref 1 ........][ref 2 ........]     64 bytes apart
/// from 1.14    [ref 0][ref 1][ref 2]...........................     packed
/// ```
///
/// The dots are whatever the writer had in memory, and no version says which it wrote.
pub struct Sequence<'e, 'a, S: ?Sized> {
    /// The type of the items.
    pub item: &'e Datatype,
    /// The heap object, unless the list is null.
    pub stored: Option<Span<'a, S>>,
    /// What the heap object has for each item.
    size: u32,
    context: Context,
}

impl<'e, 'a, S: Source + ?Sized> Sequence<'e, 'a, S> {
    /// The bytes that [`items`](Self::items) needs.
    pub fn load(&self) -> Result<Cow<'a, [u8]>, S> {
        self.stored.map_or(Ok(Cow::default()), borrowed)
    }

    /// The items.
    pub fn items<'b>(&self, loaded: &'b [u8]) -> Items<'b>
    where
        'e: 'b,
    {
        self.readings(loaded).0
    }

    /// The items, and what another version of libhdf5 would take for them.
    pub fn readings<'b>(&self, loaded: &'b [u8]) -> (Items<'b>, Option<Items<'b>>)
    where
        'e: 'b,
    {
        let context = self.stored.map_or(self.context, |stored| self.context.at(stored.offset()));
        let (stated, stored) = (self.size as usize, self.item.size());
        let count = loaded.len().checked_div(stated).unwrap_or(0);
        let packed = Items { left: 0..count, ..Items::placed(self.item, loaded, context) };
        if stated == stored {
            return (packed, None);
        }
        let apart = Items { stride: stated, ..packed.clone() };
        // Old references are copied as they lie. Of revised ones, the right reading is well formed
        // throughout, and the wrong one mostly meets zeros.
        let is_revised = matches!(self.item.kind(), Kind::Reference(ReferenceType::Revised));
        match is_revised && revised_targets(packed.clone()) >= revised_targets(apart.clone()) {
            true => (packed, Some(apart)),
            false => (apart, Some(packed)),
        }
    }
}

/// How many of these revised references are not null, if all are well formed.
fn revised_targets(mut items: Items<'_>) -> Option<u64> {
    items.try_fold(0u64, |count, item| {
        match Reference::parse(item.bytes, ReferenceType::Revised, item.context).ok()? {
            Reference::Null => Some(count),
            // The superblock is there.
            Reference::Object(0) => None,
            _ => count.checked_add(1),
        }
    })
}

/// A reference that was found, and not yet read.
pub enum Pointer<'a, S: ?Sized> {
    /// It points nowhere.
    Null,
    /// The address of an object in this file.
    Object(u64),
    /// This heap object describes the target.
    Heap(HeapReference, Span<'a, S>),
}

impl<S: Source + ?Sized> Pointer<'_, S> {
    /// Shows `look` the target that a heap object describes.
    pub fn with_target<T>(
        &self,
        context: Context,
        look: impl FnOnce(TargetRef<'_>) -> T,
    ) -> Result<Option<T>, S> {
        let &Self::Heap(reference, stored) = self else { return Ok(None) };
        Ok(Some(look(reference.target(&borrowed(stored)?, context.at(stored.offset()))?)))
    }
}
