//! Attributes, in the header or in dense storage.

use h5wire::message::{MessageKind, StorageInfo};
use h5wire_alloc::index::DenseIndex;
use h5wire_alloc::message::{Attribute, MessageBody};
use h5wire_alloc::{FormatResult, ObjectFormat, ObjectHeader, Thresholds};

use super::element::bytes_of;
use super::group::USUAL_MAX_COMPACT;
use super::{Feature, Generator};
use crate::dice::Dice;

/// An object gets no further attribute once its messages have this many bytes.
const MOST_BYTES: usize = 2048;

impl Generator<'_, '_> {
    pub(super) fn add_attributes(
        &mut self,
        header: &mut ObjectHeader,
        format: ObjectFormat,
    ) -> FormatResult<()> {
        let is_dense = format == ObjectFormat::Modern && self.chooses(Feature::DenseAttributes, 5);
        let count = match self.allows(Feature::Attributes) {
            _ if is_dense => self.pick([1, 3, 6, 18]),
            true => self.pick([0, 0, 1, 1, 2, 4]),
            false => 0,
        };
        let (mut names, mut size) = (Vec::new(), 0usize);
        while names.len() < count && size < MOST_BYTES && !self.is_full() {
            let attribute = self.attribute(names.len())?;
            names.push(attribute.name.clone());
            header.add_attribute(attribute, format, &self.ctx)?;
            size = size.saturating_add(header.messages.last().map_or(0, |added| added.data.len()));
        }
        if is_dense && !names.is_empty() { self.make_dense(header, names) } else { Ok(()) }
    }

    fn attribute(&mut self, index: usize) -> FormatResult<Attribute> {
        let (name, datatype) = (self.name(index), self.any_datatype()?);
        let dataspace = self.dataspace(&datatype, 2)?;
        let elements = self.elements(&datatype, dataspace.element_count().unwrap_or(0))?;
        self.note(Some(&name), &datatype, &dataspace, &elements);
        let mut attribute = Attribute::new(name, datatype, dataspace, bytes_of(&elements))?;
        if self.share_part(&mut attribute.datatype, MessageBody::Datatype)?
            | self.share_part(&mut attribute.dataspace, MessageBody::Dataspace)?
        {
            attribute.version = attribute.version.max(2);
        }
        attribute.version = self.range(attribute.version..=3);
        Ok(attribute)
    }

    /// Moves the attributes, which have these `names`, out of the header.
    fn make_dense(&mut self, header: &mut ObjectHeader, names: Vec<Vec<u8>>) -> FormatResult<()> {
        let messages =
            header.messages.extract_if(.., |message| message.msg_type == MessageKind::ATTRIBUTE.0);
        let mut attributes: Vec<_> = names.into_iter().zip(messages).collect();
        attributes.iter_mut().try_for_each(|(_, message)| self.share(message).map(drop))?;

        let (order, mut info) = (header.attribute_creation_order(), StorageInfo::default());
        info.max_creation_index = order.is_tracked().then_some(attributes.len() as u64);
        info.is_order_indexed = order.is_indexed();
        let index = self.dense_index(DenseIndex::for_attributes(), order.is_indexed())?;
        info.dense = Some(index.encode_attributes(&attributes, &mut self.image.segment)?);
        let always = Thresholds { max_compact: 0, min_dense: 0 };
        header.attribute_thresholds = (attributes.len() <= USUAL_MAX_COMPACT).then_some(always);
        header.replace(&MessageBody::AttributeInfo(info), &self.ctx).map(drop)
    }
}
