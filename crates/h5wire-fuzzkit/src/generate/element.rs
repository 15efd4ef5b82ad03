//! Values that are valid for their datatype, with the heap objects that they point to.

use h5wire::internal::checked;
use h5wire::message::{DatatypeKind, DatatypeRef, ReferenceType, StringPadding};
use h5wire_alloc::message::Datatype;
use h5wire_alloc::{
    FormatResult, PointSelection, Reference, ReferencePart, Selection, encode_variable_length,
};

use super::{Generator, Target, Value, fit};
use crate::dice::Dice;

/// An element as it is stored, and as it reads.
#[derive(Clone)]
pub(super) struct Element {
    pub(super) bytes: Vec<u8>,
    pub(super) value: Value,
}

/// The elements as they are stored.
pub(super) fn bytes_of<'e>(elements: impl IntoIterator<Item = &'e Element>) -> Vec<u8> {
    elements.into_iter().flat_map(|element| &element.bytes).copied().collect()
}

impl Generator<'_, '_> {
    pub(super) fn elements(
        &mut self,
        datatype: &Datatype,
        count: u64,
    ) -> FormatResult<Vec<Element>> {
        (0..count).map(|_| self.element(datatype, false)).collect()
    }

    /// A blank element is zeros, which is also the null pointer of every kind.
    pub(super) fn element(&mut self, datatype: &Datatype, is_blank: bool) -> FormatResult<Element> {
        let mut element = self.part(datatype.as_view(), is_blank)?;
        if is_self_contained(datatype.as_view()) {
            element.value = Value::Bytes(element.bytes.clone());
        }
        Ok(element)
    }

    fn list(
        &mut self,
        datatype: DatatypeRef<'_>,
        count: u64,
        is_blank: bool,
    ) -> FormatResult<Element> {
        let items =
            (0..count).map(|_| self.part(datatype, is_blank)).collect::<FormatResult<Vec<_>>>()?;
        Ok(Element {
            bytes: bytes_of(&items),
            value: Value::List(items.into_iter().map(|item| item.value).collect()),
        })
    }

    fn part(&mut self, datatype: DatatypeRef<'_>, is_blank: bool) -> FormatResult<Element> {
        let size = fit(checked(datatype.size()))?;
        let is_null = is_blank || self.is_full();
        let mut element = match datatype.kind() {
            DatatypeKind::Array(array) => {
                self.list(array.base(), array.dims().iter().product(), is_blank)?
            }
            DatatypeKind::Compound(members) => {
                let (mut bytes, mut values) = (Vec::new(), Vec::new());
                for member in members {
                    // Version 1 has no array class, and gives a member dimensions instead.
                    let part = match member.dims().is_empty() {
                        true => self.part(member.datatype(), is_blank)?,
                        false => {
                            self.list(member.datatype(), member.dims().iter().product(), is_blank)?
                        }
                    };
                    bytes.resize(fit(checked(member.offset()))?, 0);
                    bytes.extend(part.bytes);
                    values.push(part.value);
                }
                Element { bytes, value: Value::List(values) }
            }
            DatatypeKind::VariableString(..) => {
                let text = if is_null { Vec::new() } else { self.word(0..=20) };
                let bytes = self.variable_length(text.len() as u64, &text)?;
                Element { bytes, value: Value::Text(text.into_iter().map(char::from).collect()) }
            }
            DatatypeKind::Sequence(base) => {
                let count = if is_null { 0 } else { self.range(0..=3) };
                let Element { bytes, value } = self.list(base, count, false)?;
                Element { bytes: self.variable_length(count, &bytes)?, value }
            }
            DatatypeKind::Reference(form) => {
                let target = if is_null { None } else { self.reference(form)? };
                let (bound, ctx) = (self.selection_bound(), self.ctx);
                let encode = |target: &Reference| {
                    target.encode(form, bound, &ctx, |bytes| self.image.heap_object(bytes))
                };
                let bytes = target.as_ref().map(encode).transpose()?.unwrap_or_default();
                Element { bytes, value: Value::Reference(target.map(Box::new)) }
            }
            _ => {
                let bytes = if is_blank { vec![0; size] } else { self.atom(datatype, size) };
                Element { value: Value::Bytes(bytes.clone()), bytes }
            }
        };
        element.bytes.resize(size, 0);
        Ok(element)
    }

    fn atom(&mut self, datatype: DatatypeRef<'_>, size: usize) -> Vec<u8> {
        match datatype.kind() {
            DatatypeKind::String(string) => {
                let mut text = self.word(0..=size.saturating_sub(1));
                text.resize(
                    size,
                    if string.padding == StringPadding::SPACE_PADDED { b' ' } else { 0 },
                );
                text
            }
            DatatypeKind::Enum(names) => {
                let values: Vec<_> = names.members().map(|(_, value)| value).collect();
                self.one_of(&values).copied().unwrap_or_default().into()
            }
            _ => self.noise(size),
        }
    }

    fn variable_length(&mut self, count: u64, items: &[u8]) -> FormatResult<Vec<u8>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        encode_variable_length(fit(checked(count))?, self.image.heap_object(items)?, &self.ctx)
    }

    /// A reference to an object that is finished, if one suits the `form`.
    fn reference(&mut self, form: ReferenceType) -> FormatResult<Option<Reference>> {
        let Some(Target { address, dims, attribute }) = self.input.one_of(&self.objects).cloned()
        else {
            return Ok(None);
        };
        let has_elements = !dims.is_empty() && !dims.contains(&0);
        let part = match (form, attribute) {
            (ReferenceType::Revised, Some(name)) if self.flip() => {
                ReferencePart::Attribute(name.into())
            }
            (ReferenceType::Region | ReferenceType::Revised, _)
                if has_elements && !self.one_in(3) =>
            {
                ReferencePart::Region { rank: dims.len(), selection: self.region(&dims)? }
            }
            (ReferenceType::Region, _) => return Ok(None),
            _ => ReferencePart::Object,
        };
        Ok(Some(Reference { address, file: None, part }))
    }

    fn region(&mut self, dims: &[u64]) -> FormatResult<Selection> {
        if !self.one_in(3) {
            return self.hyperslab_in(dims);
        }
        let sizes = dims.repeat(self.range(1..=3));
        Ok(PointSelection::new(
            dims.len(),
            sizes.into_iter().map(|size| self.below(size)).collect(),
        )?
        .into())
    }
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
