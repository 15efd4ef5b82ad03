//! The map of a file: its objects, the structures that each owns, and their checksums.
//!
//! The validator draws a byte map too, but judges every message and value on the way. This one
//! only follows addresses, and can follow those of a single object, which is all that most
//! mutants need to have their checksums right.

mod messages;
mod structures;
mod table;
pub(crate) mod tour;
pub(crate) mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::OnceLock;

use h5wire::internal::{Checked, checked, le_uint};
use h5wire::{Context, Structure, Superblock};
use h5wire_alloc::FormatContext;
use h5wire_reader::internal::Survey;
use h5wire_reader::internal::methods::Rebind;
use h5wire_reader::{File, Object, Span};
pub(crate) use table::{Field, Role, Table};
pub(crate) use tour::{Claims, Sum};

/// The index of the owner of the superblock and the global heaps, which is no object.
pub(crate) const WHOLE_FILE: usize = 0;

pub(crate) struct Map {
    pub(crate) bytes: Vec<u8>,
    file: File<'static, ()>,
    pub(crate) superblock: Superblock,
    pub(crate) claims: Claims,
    pub(crate) owners: Vec<Owner>,
    /// The header addresses of the owners.
    pub(crate) addresses: BTreeSet<u64>,
    /// The indexes of the parts, by their structure. No list is empty.
    pub(crate) kinds: Vec<Vec<usize>>,
}

/// A structure's place in the file. An owner's adjacent data chunks are one part.
#[derive(Clone)]
pub(crate) struct Part {
    pub(crate) range: Range<usize>,
    pub(crate) structure: Structure,
    pub(crate) owner: usize,
}

/// An object, the superblock extension, or the [whole file](WHOLE_FILE).
#[derive(Default)]
pub(crate) struct Owner {
    pub(crate) address: Option<u64>,
    /// The group that first led here, and where the link's name is.
    pub(crate) link: Option<(usize, Range<usize>)>,
    /// The indexes of its parts. A header comes before the nodes and blocks that it describes.
    pub(crate) parts: Range<usize>,
    tables: OnceLock<Vec<Table>>,
}

impl Map {
    /// `None` if there is no readable superblock.
    pub(crate) fn new(bytes: Vec<u8>) -> Option<Self> {
        let mut claims = Claims::default();
        let (file, superblock) = Survey::open(&*bytes, &mut claims).ok()?;
        let mut owners = vec![Owner { parts: 0..claims.parts.len(), ..Owner::default() }];
        let mut addresses = BTreeSet::new();
        let roots = superblock.extension_address().into_iter().chain([superblock.root_address()]);
        let mut found: Vec<_> = roots.map(|address| (address, None)).collect();
        for index in 1usize.. {
            for (address, name) in found.drain(..).filter(|&(address, _)| addresses.insert(address))
            {
                let link = Some(claims.owner).zip(name);
                owners.push(Owner { address: Some(address), link, ..Owner::default() });
            }
            let Some(owner) = owners.get_mut(index) else { break };
            let first = claims.parts.len();
            claims.owner = index;
            tour::object(file, &superblock, owner.address?, &mut claims, &mut found);
            owner.parts = first..claims.parts.len();
        }
        claims.owner = WHOLE_FILE;
        tour::global_heaps(file, &bytes, superblock.offset(), &mut claims);

        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for (index, part) in claims.parts.iter().enumerate() {
            if !matches!(part.structure, Structure::UserBlock | Structure::FreeSpace) {
                kinds.entry(part.structure).or_default().push(index);
            }
        }
        let kinds = kinds.into_values().collect();
        let file = file.rebind(&());
        Some(Self { bytes, file, superblock, claims, owners, addresses, kinds })
    }

    /// The file, as far as it goes and with no checksum verified.
    pub(crate) fn file(&self) -> File<'_> {
        self.file.rebind(&*self.bytes)
    }

    pub(crate) fn object(&self, owner: usize) -> Option<Object<'_>> {
        self.file().object_at(self.owners.get(owner)?.address?).ok()
    }

    /// The owner that is the root group.
    pub(crate) fn root(&self) -> Option<usize> {
        let address = Some(self.superblock.root_address());
        self.owners.iter().position(|owner| owner.address == address)
    }

    pub(crate) fn parts_of(&self, owner: usize) -> &[Part] {
        let indexes = self.owners.get(owner).map(|owner| owner.parts.clone());
        indexes.and_then(|indexes| self.claims.parts.get(indexes)).unwrap_or_default()
    }

    /// The fields of all the owner's structures and messages. They are found on first use.
    pub(crate) fn tables(&self, owner: usize) -> &[Table] {
        let Some(Owner { tables, .. }) = self.owners.get(owner) else { return &[] };
        tables.get_or_init(|| {
            let mut tables = structures::tables(self, owner);
            tables.append(&mut messages::tables(self, owner));
            tables
        })
    }

    /// The name of the link that first led to the owner.
    pub(crate) fn name(&self, owner: usize) -> Option<&[u8]> {
        self.bytes.get(self.owners.get(owner)?.link.clone()?.1)
    }

    /// The path that first led to the owner, if one does.
    pub(crate) fn path(&self, mut owner: usize) -> Option<Vec<u8>> {
        let mut names = Vec::new();
        while let Some((parent, _)) = self.owners.get(owner)?.link {
            names.push(self.name(owner)?);
            owner = parent;
        }
        names.reverse();
        (Some(owner) == self.root()).then(|| [b"/".to_vec(), names.join(&b'/')].concat())
    }

    pub(crate) fn context(&self) -> Context {
        self.superblock.context()
    }

    pub(crate) fn widths(&self) -> FormatContext {
        self.context().into()
    }

    pub(crate) fn offset_of(&self, address: u64) -> Option<usize> {
        checked(self.context().offset_of(address)?).to()
    }

    pub(crate) fn address_of(&self, offset: usize) -> Option<u64> {
        (checked(offset) - self.superblock.offset()).get()
    }

    pub(crate) fn value(&self, field: Field) -> Option<u64> {
        self.bytes.get(field.range()?).map(le_uint)
    }
}

/// The `len` bytes from `start` on.
pub(crate) fn range(start: impl Into<Checked>, len: impl Into<Checked>) -> Option<Range<usize>> {
    let start = checked(start);
    Some(start.to()?..(start + len).to()?)
}

pub(crate) fn range_of(span: Span<'_>) -> Option<Range<usize>> {
    range(span.offset(), span.len())
}

pub(crate) fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}
