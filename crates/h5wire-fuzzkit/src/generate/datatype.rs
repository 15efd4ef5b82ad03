//! Datatypes of all twelve classes.

use h5wire::internal::checked;
use h5wire::message::{ByteOrder, Charset, ReferenceType, StringPadding};
use h5wire_alloc::FormatResult;
use h5wire_alloc::message::Datatype;

use super::{Generator, fit};
use crate::dice::Dice;

const MAX_NESTING: u8 = 2;

impl Generator<'_, '_> {
    pub(super) fn any_datatype(&mut self) -> FormatResult<Datatype> {
        let datatype = self.datatype(MAX_NESTING)?;
        if self.flip() {
            return Ok(datatype);
        }
        // Not every version holds every type.
        Ok(datatype.with_version(self.range(1..=5)).unwrap_or(datatype))
    }

    fn datatype(&mut self, nesting: u8) -> FormatResult<Datatype> {
        let order = self.pick([ByteOrder::Little, ByteOrder::Little, ByteOrder::Big]);
        let (size, ctx) = (self.pick([4, 8, 1, 2]), self.ctx);
        let (padding, charset) = (StringPadding(self.range(0..=2)), Charset(self.range(0..=1)));
        let inner = nesting.checked_sub(1);
        match (self.range(0..=16), inner) {
            (2 | 3, _) => Datatype::float(size.max(2), order),
            (4, _) => Datatype::string(self.range(1..=12), padding, charset),
            (5, _) => Datatype::bitfield(size, order),
            (6, _) => Datatype::opaque(self.range(1..=9), self.word(0..=17)),
            (7, _) => Datatype::variable_string(padding, charset, &ctx),
            (8, _) => Datatype::complex(&Datatype::float(size.max(4), order)?),
            (9, _) => Datatype::time(size.max(4), order),
            (10, _) => {
                let kinds = [ReferenceType::Object, ReferenceType::Region, ReferenceType::Revised];
                Datatype::reference(self.pick(kinds), &ctx)
            }
            (11, _) => self.enumeration(size, order),
            (12, Some(inner)) => Datatype::sequence(&self.datatype(inner)?, &ctx),
            (13 | 14, Some(inner)) => {
                let dims = self.pick::<&[u64], 4>([&[2], &[3], &[2, 2], &[1, 2, 1, 1, 1]]);
                Datatype::array(&self.datatype(inner)?, dims)
            }
            (15 | 16, Some(inner)) => self.compound(inner),
            _ => Datatype::integer(size, self.flip(), order),
        }
    }

    fn enumeration(&mut self, size: u32, order: ByteOrder) -> FormatResult<Datatype> {
        let base = Datatype::integer(size, self.flip(), order)?;
        let count = self.range(1..=4u8);
        let member = |index: u8| (self.name(index.into()), (0..size).map(|_| index).collect());
        Datatype::enumeration(&base, &(0..count).map(member).collect::<Vec<(_, Vec<_>)>>())
    }

    fn compound(&mut self, nesting: u8) -> FormatResult<Datatype> {
        let (mut members, mut end) = (Vec::new(), checked(0));
        for index in 0..self.range(1..=3) {
            let (datatype, offset) = (self.datatype(nesting)?, end + self.pick([0, 0, 1, 4]));
            end = offset + datatype.size();
            members.push((self.name(index), fit(offset)?, datatype));
        }
        let members: Vec<_> = members.iter().map(|(name, at, part)| (name, *at, part)).collect();
        Datatype::compound(fit(end + self.pick([0, 0, 3]))?, &members)
    }
}
