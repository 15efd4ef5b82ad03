//! Where the fields of a structure are.
//!
//! The parsers give a field's value and not its place, and they stop at the first bad one. So the
//! kit lists the places itself. A symbol table node, for example, becomes two tables:
//!
//! ```text
//! SNOD | version, reserved, entry count | name offset, header address, cache type, ...
//!        one row                          as many rows as the count says
//! ```

use std::ops::Range;

use h5wire::Context;
use h5wire::internal::{checked, le_uint};

use super::{Map, range};

/// As many rows as there is room for.
pub(super) const ALL: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Number,
    /// A smaller value leaves less in the file.
    Count,
    Address,
    /// It is undefined until something is written.
    OptionalAddress,
    /// The address of what tracks the file's free space, which is void once anything moves.
    FreeSpaceAddress,
    /// The three fields of a data chunk's entry in its index.
    ChunkAddress,
    ChunkSize,
    FilterMask,
    /// The hash of a name, or the name's offset in a local heap.
    NameKey,
    /// The ID of a link or an attribute in its fractal heap.
    HeapId,
}

#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub(crate) name: &'static str,
    pub(crate) at: usize,
    pub(crate) width: u8,
    pub(crate) role: Role,
}

impl Field {
    pub(crate) fn range(self) -> Option<Range<usize>> {
        range(self.at, self.width)
    }

    pub(crate) fn is_address(self) -> bool {
        use Role::{Address, ChunkAddress, FreeSpaceAddress, OptionalAddress};
        matches!(self.role, Address | OptionalAddress | FreeSpaceAddress | ChunkAddress)
    }
}

/// One or more rows of the same fields, side by side.
pub(crate) struct Table {
    pub(crate) first_row: Range<usize>,
    pub(crate) rows: usize,
    /// Those of the first row. There is at least one.
    pub(crate) fields: Vec<Field>,
}

impl Table {
    pub(crate) fn row(&self, row: usize) -> Option<Range<usize>> {
        range(checked(self.first_row.len()) * row + self.first_row.start, self.first_row.len())
    }

    /// One of this table's `fields`, in another row.
    pub(crate) fn field_in(&self, row: usize, field: Field) -> Option<Field> {
        Some(Field { at: (checked(self.first_row.len()) * row + field.at).to()?, ..field })
    }

    /// The first field with this role, in one row.
    pub(crate) fn find(&self, row: usize, role: Role) -> Option<Field> {
        self.field_in(row, *self.fields.iter().find(|field| field.role == role)?)
    }

    /// The fields that are `wanted`, in all rows.
    pub(crate) fn all(&self, wanted: impl Fn(Field) -> bool) -> impl Iterator<Item = Field> {
        let columns = self.fields.iter().filter(move |&&field| wanted(field));
        columns
            .flat_map(move |&field| (0..self.rows).filter_map(move |row| self.field_in(row, field)))
    }
}

/// Cuts structures into tables. A call gives `None` once the structure's bytes have run out.
pub(super) struct Cutter<'m> {
    bytes: &'m [u8],
    pub(super) context: Context,
    /// What is left of the current structure.
    pub(super) rest: Range<usize>,
    fields: Vec<Field>,
    pub(super) tables: Vec<Table>,
}

impl<'m> Cutter<'m> {
    pub(super) fn new(map: &'m Map) -> Self {
        let (fields, tables) = Default::default();
        Self { bytes: &map.bytes, context: map.context(), rest: 0..0, fields, tables }
    }

    /// Lists the fields in `structure`, as far as `cut` gets.
    pub(super) fn within<T>(
        &mut self,
        structure: Range<usize>,
        cut: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        self.rest = structure;
        let result = cut(self);
        self.end_table(None, 1);
        result
    }

    /// Up to `count` rows, of which `cut` lists the first.
    pub(super) fn rows<T>(
        &mut self,
        count: u64,
        cut: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<()> {
        self.end_table(None, 1);
        let all = self.rest.clone();
        if count == 0 || all.is_empty() {
            return Some(());
        }
        let size = cut(self).and_then(|_| self.rest.start.checked_sub(all.start));
        let Some(fitting) = size.and_then(|size| all.len().checked_div(size)) else {
            self.fields.clear();
            return None;
        };
        let rows = usize::try_from(count).map_or(fitting, |count| count.min(fitting));
        self.end_table(Some(all.start), rows);
        self.rest.start = (checked(size?) * rows + all.start).to()?;
        Some(())
    }

    fn end_table(&mut self, start: Option<usize>, rows: usize) {
        if let Some(first) = self.fields.first() {
            let first_row = start.unwrap_or(first.at)..self.rest.start;
            self.tables.push(Table { first_row, rows, fields: self.fields.split_off(0) });
        }
    }

    pub(super) fn skip(&mut self, count: u64) -> Option<&'m [u8]> {
        let taken = range(self.rest.start, count).filter(|taken| taken.end <= self.rest.end)?;
        self.rest.start = taken.end;
        self.bytes.get(taken)
    }

    /// Gives the field's value.
    pub(super) fn field(&mut self, name: &'static str, width: u64, role: Role) -> Option<u64> {
        let at = self.rest.start;
        let width = u8::try_from(width).ok().filter(|width| (1..=8).contains(width))?;
        let value = le_uint(self.skip(width.into())?);
        self.fields.push(Field { name, at, width, role });
        Some(value)
    }

    pub(super) fn int(&mut self, name: &'static str, width: u64) -> Option<u64> {
        self.field(name, width, Role::Number)
    }

    /// Fields of one width.
    pub(super) fn ints(&mut self, names: &[&'static str], width: u64) -> Option<()> {
        names.iter().try_for_each(|name| self.int(name, width).map(drop))
    }

    pub(super) fn length(&mut self, name: &'static str) -> Option<u64> {
        self.int(name, self.length_size())
    }

    pub(super) fn address(&mut self, name: &'static str) -> Option<u64> {
        self.field(name, self.address_size(), Role::Address)
    }

    pub(super) fn optional(&mut self, name: &'static str) -> Option<u64> {
        self.field(name, self.address_size(), Role::OptionalAddress)
    }

    /// A data chunk's address and, in an entry of a `size` that has room, its size and mask.
    pub(super) fn chunk_entry(&mut self, size: u64) -> Option<()> {
        self.field("data chunk address", self.address_size(), Role::ChunkAddress)?;
        if let Some(width) = (checked(size) - self.address_size() - 4).get() {
            self.field("data chunk size", width, Role::ChunkSize)?;
            self.field("filter mask", 4, Role::FilterMask)?;
        }
        Some(())
    }

    pub(super) fn address_size(&self) -> u64 {
        self.context.address_size().into()
    }

    pub(super) fn length_size(&self) -> u64 {
        self.context.length_size().into()
    }
}
