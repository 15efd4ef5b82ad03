//! Changes of several messages at once, after which a dataset is still valid.
//!
//! A reader checks a dataset's shape, type and layout against each other before it reads, so a
//! change of one alone seldom gets as far as the code that copies and converts elements.

use h5wire::internal::checked;
use h5wire::message::{AllocationTime, ByteOrder, Charset, ChunkIndex, MessageKind, StringPadding};
use h5wire_alloc::message::{
    Dataspace, Datatype, FillValue, FilterPipeline, Layout, MessageBody, Storage,
};
use h5wire_reader::ObjectKind;

use super::edit::{Done, Edit, done};
use crate::dice::Dice;
use crate::draft::Header;

/// The most bytes of new storage.
const MAX_STORED_SIZE: usize = 8 << 10;

pub(super) fn change(edit: &mut Edit<'_>) -> Option<Done> {
    let owner = edit.any_of_kind(ObjectKind::Dataset)?;
    let dataset = edit.dataset(owner)?;
    let (mut header, size) = (Header::of(edit.map, owner)?, dataset.datatype().size());
    let what = match edit.range(0..=9) {
        0..=2 if dataset.chunk_shape().is_some() => edit.resize_extent(&mut header)?,
        0..=4 => edit.retype(&mut header, size)?,
        5 => edit.refill(&mut header, size)?,
        _ => {
            let size = if edit.flip() { size } else { edit.pick([1, 2, 2, 3, 4, 4, 8, 8, 16]) };
            if size != dataset.datatype().size() {
                edit.retype(&mut header, size)?;
                edit.refill(&mut header, size)?;
            }
            edit.store_anew(&mut header, size)?
        }
    };
    edit.draft.rewrite(&header)?;
    done(owner, edit.header_offset(owner)?, what)
}

impl Edit<'_> {
    /// As `H5Dset_extent` does, but data chunks outside the new extent stay.
    fn resize_extent(&mut self, header: &mut Header<'_>) -> Option<String> {
        let MessageBody::Dataspace(mut space) = header.get(MessageKind::DATASPACE)? else {
            return None;
        };
        let limits = space.max_dims.get_or_insert(space.dims.iter().copied().map(Some).collect());
        for (dim, limit) in space.dims.iter_mut().zip(limits) {
            let most = limit.unwrap_or(u64::MAX);
            let near = self.range(1..=dim.saturating_mul(2).max(4).min(most).max(1));
            let far = self.range(1..=62u8);
            *dim = self.pick([*dim, near, near, 1 << far]).min(most);
        }
        let description = format!("the extent, set to {:?}", space.dims);
        header.set(&MessageBody::Dataspace(space)).map(|()| description)
    }

    fn retype(&mut self, header: &mut Header<'_>, size: u32) -> Option<String> {
        let datatype = self.datatype_of(size, 2)?;
        let datatype = datatype.with_version(self.range(1..=5)).unwrap_or(datatype);
        let description = format!("the datatype, set to {}", datatype.as_view());
        header.set(&MessageBody::Datatype(datatype)).map(|()| description)
    }

    fn datatype_of(&mut self, size: u32, nesting: u8) -> Option<Datatype> {
        let order = self.pick([ByteOrder::Little, ByteOrder::Big]);
        let part = self.pick([1, 2, 4, 8]).min(size);
        let datatype = match (self.range(0..=12), nesting.checked_sub(1)) {
            (0..=3, _) if matches!(size, 2 | 4 | 8) => Datatype::float(size, order),
            (4, _) => Datatype::bitfield(size, order),
            (5, _) => Datatype::string(size, StringPadding(self.range(0..=2)), Charset::ASCII),
            (6, _) => {
                let base = Datatype::integer(size, self.flip(), order).ok()?;
                Datatype::enumeration(&base, &[("zero", vec![0; usize::try_from(size).ok()?])])
            }
            (7, Some(inner)) if size.is_multiple_of(part) => {
                Datatype::array(&self.datatype_of(part, inner)?, &[size.checked_div(part)?.into()])
            }
            (8, Some(inner)) if part < size => {
                let rest = self.datatype_of(size.checked_sub(part)?, inner)?;
                let first = self.datatype_of(part, inner)?;
                Datatype::compound(size, &[("first", 0, &first), ("rest", part, &rest)])
            }
            _ => Datatype::integer(size, self.flip(), order),
        };
        datatype.or_else(|_| Datatype::opaque(size, "")).ok()
    }

    fn refill(&mut self, header: &mut Header<'_>, size: u32) -> Option<String> {
        let count = usize::try_from(size).ok().filter(|&size| size <= MAX_STORED_SIZE)?;
        let mut value = vec![self.range(0..=u8::MAX); count];
        self.change_elements(&mut value, size)?;
        header.remove(&[MessageKind::OLD_FILL_VALUE]);
        let mut fill = FillValue::new(value, AllocationTime::EARLY);
        fill.version = self.range(1..=3);
        header.set(&MessageBody::FillValue(fill)).map(|()| "another fill value".into())
    }

    /// Noise, or repeats of few values, for which deflate writes codes and distances.
    fn any_data(&mut self, size: usize) -> Vec<u8> {
        let (period, mask) = (self.pick([1, 3, 40, 600, size]), self.pick([1, 0x0f, u8::MAX]));
        self.choices.noise(period).iter().map(|byte| byte & mask).cycle().take(size).collect()
    }

    /// Gives the dataset another shape, in a layout that needs no index.
    fn store_anew(&mut self, header: &mut Header<'_>, size: u32) -> Option<String> {
        let rank = self.pick([1, 1, 2, 2, 2, 3, 3, 4, 7, 32]);
        let mut room = (checked(MAX_STORED_SIZE) / size).get().filter(|&room| room > 0)?;
        let (mut dims, mut shape, mut count) = (Vec::new(), Vec::new(), checked(size));
        for _ in 0..rank {
            let longest = self.pick([2, 6, 6, 200]).min(room).max(1);
            let dim = self.range(1..=longest);
            let side = self.range(1..=dim);
            let padded = dim.checked_next_multiple_of(side)?;
            (room, count) = (room.checked_div(padded)?, count * padded);
            dims.push(dim);
            shape.push(side);
        }
        let mut data = self.any_data(count.to()?);
        self.change_elements(&mut data, size)?;
        let exact = dims.iter().fold(checked(size), |size, &dim| size * dim);
        header.remove(&[MessageKind::FILTER_PIPELINE, MessageKind::EXTERNAL_FILES]);
        let chunked = |shape, index, address| Storage::Chunked {
            shape,
            element_size: size.into(),
            index,
            address: Some(address),
            has_unfiltered_edges: false,
        };
        let (storage, name) = match self.range(0..=10) {
            0 => (Storage::Compact(data.get(..exact.to()?)?.into()), "compact".into()),
            1 | 2 => {
                let address = if self.one_in(4) { None } else { Some(self.draft.append(&data)?) };
                (Storage::Contiguous { address, size: exact.get() }, "contiguous".into())
            }
            3..=6 => {
                let name = format!("in data chunks of {shape:?}");
                (chunked(shape, ChunkIndex::Implicit, self.draft.append(&data)?), name)
            }
            _ => {
                let pipeline = self.any_pipeline(size);
                data.truncate(exact.to()?);
                let (stored, mask) = self.encode(&pipeline, data, true);
                let index = ChunkIndex::Single { filtered: Some((stored.len() as u64, mask)) };
                header.set(&MessageBody::FilterPipeline(FilterPipeline::new(pipeline).ok()?))?;
                let name = "in one filtered data chunk".into();
                (chunked(dims.clone(), index, self.draft.append(&stored)?), name)
            }
        };
        header.set(&MessageBody::Layout(Layout::new(storage).ok()?))?;
        header.set(&MessageBody::Dataspace(Dataspace::simple(&dims).ok()?))?;
        Some(format!("new elements of {size} bytes in the shape {dims:?}, {name}"))
    }
}

#[cfg(test)]
mod tests {
    use super::super::edit::Choices;
    use super::*;
    use crate::map::Map;

    #[test]
    fn elements_larger_than_new_storage_get_none() {
        let map = Map::new(include_bytes!("../../../../fixtures/example.h5").to_vec()).unwrap();
        let mut choices = Choices::new(1, &map);
        let mut edit = Edit::new(&map, &mut choices, None);
        let mut header = Header::of(&map, edit.any_of_kind(ObjectKind::Dataset).unwrap()).unwrap();
        assert!(edit.store_anew(&mut header, 8 << 10).is_some());
        assert!(edit.store_anew(&mut header, (8 << 10) + 1).is_none());
    }
}
