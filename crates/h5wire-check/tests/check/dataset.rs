//! A file with one dataset, built from its messages.

use h5wire::message::MessageKind as Kind;

use crate::image::{Image, message};

pub(crate) const OBJECT_REFERENCE: [u32; 2] = [0x17, 8];
pub(crate) const REGION_REFERENCE: [u32; 2] = [0x117, 12];
pub(crate) const BYTE: [u32; 3] = [0x10, 1, 8 << 16];
pub(crate) const SEQUENCE: [u32; 5] = [0x19, 16, BYTE[0], BYTE[1], BYTE[2]];

/// The selection of all elements.
pub(crate) const ALL: [u32; 4] = [3, 1, 0, 0];

pub(crate) const HEAP_SIZE: u64 = 4096;

pub(crate) fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub(crate) fn longs(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// The dataset `d`. `storage` is given the address of `data`, and returns the other messages.
pub(crate) fn dataset(
    datatype: &[u32],
    shape: &[u64],
    data: &[u8],
    storage: impl FnOnce(u64) -> Vec<u8>,
) -> Image {
    const ROOT_SIZE: u64 = 56;
    Image::with_root(|start| {
        let address = start + ROOT_SIZE + data.len() as u64;
        let root = [
            message(Kind::LINK_INFO, &[&[0, 0][..], &[0xff; 16]].concat()),
            message(Kind::LINK, &[b"\x01\x00\x01d".to_vec(), longs(&[address])].concat()),
        ];
        (root.concat(), [data, &header(datatype, shape, storage(start + ROOT_SIZE))].concat())
    })
}

/// The dataset `d` and a global heap collection. `build` is given the collection's address, and
/// returns its objects by index, the bytes behind it, and the dataset's other messages.
pub(crate) fn with_heap(
    datatype: &[u32],
    shape: &[u64],
    build: impl Fn(u64) -> (Vec<(u64, Vec<u8>)>, Vec<u8>, Vec<u8>),
) -> Image {
    let mut address = 0;
    dataset(datatype, shape, &[], |at| {
        address = at;
        Vec::new()
    });
    let (objects, rest, messages) = build(address);
    dataset(datatype, shape, &[collection(objects), rest].concat(), |_| messages)
}

pub(crate) fn collection(objects: Vec<(u64, Vec<u8>)>) -> Vec<u8> {
    let mut heap = [b"GCOL\x01\0\0\0".to_vec(), longs(&[HEAP_SIZE])].concat();
    for (index, object) in objects {
        heap.extend([longs(&[index, object.len() as u64]), object].concat());
        heap.resize(heap.len().next_multiple_of(8), 0);
    }
    heap.extend(longs(&[0, HEAP_SIZE - heap.len() as u64]));
    heap.resize(HEAP_SIZE as usize, 0);
    heap
}

pub(crate) fn header(datatype: &[u32], shape: &[u64], storage: Vec<u8>) -> Vec<u8> {
    let space = [vec![2, shape.len() as u8, 0, 1], longs(shape)].concat();
    let messages =
        [message(Kind::DATATYPE, &words(datatype)), message(Kind::DATASPACE, &space), storage]
            .concat();
    [words(&[0xffff_0001, 1, messages.len() as u32, 0]), messages].concat()
}

pub(crate) fn contiguous(address: u64, size: u64) -> Vec<u8> {
    message(Kind::LAYOUT, &[vec![3, 1], longs(&[address, size])].concat())
}

/// The layout of one chunk, whose `dims` end with the element size and are `width` bytes each.
/// A filtered one has a stored size and a mask.
pub(crate) fn single_chunk(
    address: u64,
    dims: &[u64],
    width: u8,
    filtered: Option<(u64, u32)>,
) -> Vec<u8> {
    let mut body = vec![4, 2, if filtered.is_some() { 2 } else { 0 }, dims.len() as u8, width];
    body.extend(dims.iter().flat_map(|dim| dim.to_le_bytes().into_iter().take(width.into())));
    body.push(1);
    if let Some((size, mask)) = filtered {
        body.extend([longs(&[size]), words(&[mask])].concat());
    }
    message(Kind::LAYOUT, &[body, longs(&[address])].concat())
}

pub(crate) fn pipeline(filters: &[(u16, &[u32])]) -> Vec<u8> {
    let mut body = vec![2, filters.len() as u8];
    for (id, values) in filters {
        let name_size = (*id >= 256).then_some(0);
        let fields = [Some(*id), name_size, Some(0), Some(values.len() as u16)];
        body.extend(fields.into_iter().flatten().flat_map(u16::to_le_bytes));
        body.extend(words(values));
    }
    message(Kind::FILTER_PIPELINE, &body)
}

/// One element in one chunk, which says that it went through the filters that `mask` leaves.
pub(crate) fn filtered(datatype: &[u32], filters: &[(u16, &[u32])], mask: u32) -> Image {
    let size = datatype[1].into();
    dataset(datatype, &[1], &vec![0; size as usize], |address| {
        [pipeline(filters), single_chunk(address, &[1, size], 1, Some((size, mask)))].concat()
    })
}
