//! Values that are valid for their datatype, with the heap objects that they point to.

use h5wire::GlobalHeapId;
use h5wire::internal::checked;
use h5wire::message::{DatatypeKind, DatatypeRef, ReferenceType, StringPadding};
use h5wire_alloc::message::Datatype;
use h5wire_alloc::{FormatResult, Writer};

use super::{Generator, fit};
use crate::dice::Dice;

/// The type byte of a revised reference to an object.
const OBJECT_REFERENCE: u8 = 2;

impl Generator<'_, '_> {
    pub(super) fn elements(&mut self, datatype: &Datatype, count: u64) -> FormatResult<Vec<u8>> {
        self.repeat(datatype.as_view(), count)
    }

    fn repeat(&mut self, datatype: DatatypeRef<'_>, count: u64) -> FormatResult<Vec<u8>> {
        let elements = (0..count).map(|_| self.element(datatype));
        Ok(elements.collect::<FormatResult<Vec<_>>>()?.concat())
    }

    /// Whatever a case leaves unwritten is zeros, which is also the null pointer of every kind.
    fn element(&mut self, datatype: DatatypeRef<'_>) -> FormatResult<Vec<u8>> {
        let (size, mut out) = (fit(checked(datatype.size()))?, self.writer()?);
        match datatype.kind() {
            DatatypeKind::String(string) => {
                out.put(&self.word(0..=fit(checked(size) - 1)?));
                if string.padding == StringPadding::SPACE_PADDED {
                    out.bytes.resize(size, b' ');
                }
            }
            DatatypeKind::Enum(names) => {
                let values: Vec<_> = names.members().map(|(_, value)| value).collect();
                out.put(self.one_of(&values).copied().unwrap_or_default());
            }
            DatatypeKind::Array(array) => {
                out.put(&self.repeat(array.base(), array.dims().iter().product())?);
            }
            DatatypeKind::Compound(members) => {
                for member in members {
                    out.bytes.resize(fit(checked(member.offset()))?, 0);
                    out.put(&self.repeat(member.datatype(), member.dims().iter().product())?);
                }
            }
            DatatypeKind::VariableString(..) => {
                let text = self.word(0..=20);
                self.sequence(&mut out, text.len() as u64, &text)?;
            }
            DatatypeKind::Sequence(base) => {
                let count = self.range(0..=3);
                let items = self.repeat(base, count)?;
                self.sequence(&mut out, count, &items)?;
            }
            DatatypeKind::Reference(kind) => self.reference(&mut out, kind)?,
            _ => out.put(&self.noise(size)),
        }
        out.bytes.resize(size, 0);
        Ok(out.bytes)
    }

    fn sequence(&mut self, out: &mut Writer, count: u64, items: &[u8]) -> FormatResult<()> {
        if count == 0 || self.image.is_full() {
            return Ok(());
        }
        out.uint(count, 4, "a count")?;
        write_heap_id(out, self.image.heap_object(items)?)
    }

    fn reference(&mut self, out: &mut Writer, kind: ReferenceType) -> FormatResult<()> {
        let Some(&address) = self.input.one_of(&self.objects) else { return Ok(()) };
        match kind {
            ReferenceType::Object => out.address(address),
            ReferenceType::Revised => {
                out.put(&[OBJECT_REFERENCE, 0, self.ctx.sizeof_addr]);
                out.address(address)
            }
            // A region needs a dataset and its shape, so it stays null.
            _ => Ok(()),
        }
    }
}

fn write_heap_id(out: &mut Writer, id: GlobalHeapId) -> FormatResult<()> {
    out.address(id.collection)?;
    out.uint(id.index, 4, "a heap index")
}

/// Whether an element's bytes are all of it, with nothing that points elsewhere.
pub(super) fn is_self_contained(datatype: DatatypeRef<'_>) -> bool {
    match datatype.kind() {
        DatatypeKind::Sequence(_)
        | DatatypeKind::VariableString(..)
        | DatatypeKind::Reference(_) => false,
        DatatypeKind::Array(array) => is_self_contained(array.base()),
        DatatypeKind::Compound(mut members) => members.all(|m| is_self_contained(m.datatype())),
        _ => true,
    }
}
