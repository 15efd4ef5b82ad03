//! Datatypes of all twelve classes.

use h5wire::internal::checked;
use h5wire::message::{ByteOrder, Charset, ReferenceType, StringPadding};
use h5wire_alloc::message::Datatype;
use h5wire_alloc::{FormatResult, LibverBound};

use super::{Feature, Generator, fit};
use crate::dice::Dice;

const MAX_NESTING: u8 = 2;

impl Generator<'_, '_> {
    pub(super) fn any_datatype(&mut self) -> FormatResult<Datatype> {
        let datatype = self.datatype(MAX_NESTING, false)?;
        if self.flip() {
            return Ok(datatype);
        }
        let newest = match self.options.oldest {
            oldest if oldest >= LibverBound::V200 => 5,
            oldest if oldest >= LibverBound::V112 => 4,
            _ => 3,
        };
        // Not every version holds every type.
        Ok(datatype.with_version(self.range(1..=newest)).unwrap_or(datatype))
    }

    fn datatype(&mut self, nesting: u8, in_sequence: bool) -> FormatResult<Datatype> {
        let order = self.pick([ByteOrder::Little, ByteOrder::Little, ByteOrder::Big]);
        let (size, ctx) = (self.pick([4, 8, 1, 2]), self.ctx);
        let (padding, charset) = (StringPadding(self.range(0..=2)), Charset(self.range(0..=1)));
        let inner = nesting.checked_sub(1);
        match (self.range(0..=16), inner) {
            (2 | 3, _) => Datatype::float(size.max(2), order),
            (4, _) => Datatype::string(self.range(1..=12), padding, charset),
            (5, _) => Datatype::bitfield(size, order),
            (6, _) => Datatype::opaque(self.range(1..=9), self.word(0..=17)),
            (7, _) if self.allows(Feature::VariableLength) => {
                Datatype::variable_string(padding, charset, &ctx)
            }
            (8, _) if self.options.oldest >= LibverBound::V200 => {
                Datatype::complex(&Datatype::float(size.max(4), order)?)
            }
            (9, _) if self.allows(Feature::Oddities) => Datatype::time(size.max(4), order),
            (10, _) if let Some(form) = self.reference_form(in_sequence) => {
                Datatype::reference(form, &ctx)
            }
            (11, _) => self.enumeration(size, order),
            (12, Some(inner)) if self.allows(Feature::VariableLength) => {
                Datatype::sequence(&self.datatype(inner, true)?, &ctx)
            }
            (13 | 14, Some(inner)) => {
                let dims = self.pick::<&[u64], 4>([&[2], &[3], &[2, 2], &[1, 2, 1, 1, 1]]);
                Datatype::array(&self.datatype(inner, in_sequence)?, dims)
            }
            (15 | 16, Some(inner)) => self.compound(inner, in_sequence),
            _ => Datatype::integer(size, self.flip(), order),
        }
    }

    /// libhdf5 misreads the old forms in a file with narrow addresses, and can crash on a
    /// sequence of the revised one.
    fn reference_form(&mut self, in_sequence: bool) -> Option<ReferenceType> {
        let form =
            self.pick([ReferenceType::Object, ReferenceType::Region, ReferenceType::Revised]);
        let is_readable = match form {
            ReferenceType::Revised => self.options.oldest >= LibverBound::V112 && !in_sequence,
            _ => self.ctx.sizeof_addr == 8,
        };
        (is_readable && self.allows(Feature::References)).then_some(form)
    }

    fn enumeration(&mut self, size: u32, order: ByteOrder) -> FormatResult<Datatype> {
        let base = Datatype::integer(size, self.flip(), order)?;
        let count = self.range(1..=4u8);
        let member = |index: u8| (self.name(index.into()), (0..size).map(|_| index).collect());
        Datatype::enumeration(&base, &(0..count).map(member).collect::<Vec<(_, Vec<_>)>>())
    }

    fn compound(&mut self, nesting: u8, in_sequence: bool) -> FormatResult<Datatype> {
        let (mut members, mut end) = (Vec::new(), checked(0));
        for index in 0..self.range(1..=3) {
            let (datatype, offset) =
                (self.datatype(nesting, in_sequence)?, end + self.pick([0, 0, 1, 4]));
            end = offset + datatype.size();
            members.push((self.name(index), fit(offset)?, datatype));
        }
        let members: Vec<_> = members.iter().map(|(name, at, part)| (name, *at, part)).collect();
        Datatype::compound(fit(end + self.pick([0, 0, 3]))?, &members)
    }
}
