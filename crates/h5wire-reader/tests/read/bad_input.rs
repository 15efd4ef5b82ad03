//! Each kind of bad request and bad data has an error of its own.

use h5wire_reader::h5wire::message::FilterId;
use h5wire_reader::h5wire::selection::{Axis, SelectionRef};
use h5wire_reader::h5wire::{Context, Error, ErrorKind, Reason};
use h5wire_reader::{Codec, CodecError, Decoder, File, Inflater};
use miniz_oxide::deflate::compress_to_vec_zlib;

use crate::common::{Device, decoding, fixture, read};

const ALL: SelectionRef = SelectionRef::ALL;

/// The error of a read, which is the same in memory and on a device.
fn refusal(bytes: Vec<u8>, path: &str, selection: SelectionRef) -> Error {
    let device = Device::new(bytes);
    let in_memory = read(&File::open(&device.bytes[..]).unwrap().dataset(path).unwrap(), selection);
    let on_device = read(&File::open(&device).unwrap().dataset(path).unwrap(), selection);
    let error = in_memory.unwrap_err().format();
    assert_eq!(error, on_device.unwrap_err().format());
    error.unwrap()
}

/// The filters fixture with an edit from a dataset's first chunk on, and that chunk's offset.
fn edited(path: &str, edit: impl FnOnce(&mut [u8])) -> (Vec<u8>, u64) {
    let mut bytes = fixture("filters_v1");
    let dataset = File::open(&bytes[..]).unwrap().dataset(path).unwrap();
    let span = dataset.chunks().unwrap().next().unwrap().unwrap().span();
    let (offset, len) = (span.offset(), span.len());
    edit(&mut bytes[offset as usize..][..len as usize]);
    (bytes, offset)
}

#[test]
fn a_selection_must_fit_the_extent() {
    let reason = |axes: &[Axis]| {
        let error = refusal(fixture("filters_v1"), "deflate", SelectionRef::regular(axes).unwrap());
        (error.reason(), error.found())
    };
    assert_eq!(reason(&[Axis::index(6), Axis::range(5..10)]), (Reason::OutsideExtent, Some(1)));
    assert_eq!(reason(&[Axis::index(0)]), (Reason::RankMismatch, Some(1)));
    let point = SelectionRef::points(2, &[7, 0]).unwrap();
    assert_eq!(refusal(fixture("filters_v1"), "deflate", point).reason(), Reason::OutsideExtent);
}

#[test]
fn no_range_is_taken_for_unlimited() {
    let reason = |axis| SelectionRef::regular(&[axis]).unwrap_err().reason();
    assert_eq!(reason(Axis::range(0..u64::MAX)), Reason::Overflow);
    assert_eq!(reason(Axis::stepped(0..u64::MAX, 1)), Reason::Overflow);
    assert_eq!(reason(Axis::stepped(0..4, 0)), Reason::Stride);
}

#[test]
fn arrays_that_make_no_selection_are_no_fault_of_a_file() {
    let axes = [Axis::stepped(0..4, 0)];
    for built in [
        SelectionRef::regular(&axes),
        SelectionRef::points(0, &[]),
        SelectionRef::blocks(1, &[5, 4]),
    ] {
        assert_eq!(built.unwrap_err().kind(), ErrorKind::InvalidRequest);
    }
}

#[test]
fn a_chunk_must_inflate_to_its_size() {
    for size in [0, 79, 81, 10_000] {
        let stream = compress_to_vec_zlib(&vec![7; size], 9);
        let (bytes, offset) =
            edited("deflate", |chunk| chunk[..stream.len()].copy_from_slice(&stream));
        let error = refusal(bytes, "deflate", ALL);
        assert_eq!((error.reason(), error.offset()), (Reason::DataChunkSize, offset), "{size}");
    }
}

#[test]
fn a_damaged_stream_names_its_filter() {
    for at in [0, 55] {
        let error = refusal(edited("deflate", |chunk| chunk[at] ^= 1).0, "deflate", ALL);
        assert_eq!((error.reason(), error.found()), (Reason::FilterData, Some(1)));
    }
}

#[test]
fn a_shuffle_without_a_size_fails_only_the_chunks_that_use_it() {
    let mut bytes = fixture("filters_v1");
    let stored = b"shuffle\0\x02\0\0\0";
    let name = bytes.windows(stored.len()).position(|window| window == stored).unwrap();
    bytes[name + 8] = 0;
    let dataset = File::open(&bytes[..]).unwrap().dataset("masked").unwrap();
    assert!(read(&dataset, SelectionRef::regular(&[Axis::range(4..8)]).unwrap()).is_ok());
    let error = refusal(bytes, "masked", ALL);
    assert_eq!((error.reason(), error.found()), (Reason::FilterData, Some(2)));
}

#[test]
fn fletcher32_is_verified_unless_checksums_are_off() {
    for path in ["fletcher32", "fletcher32_odd", "all_three"] {
        let (bytes, offset) = edited(path, |chunk| *chunk.last_mut().unwrap() ^= 1);
        let trusting = File::open_with(&bytes[..], Context::default().with_checksums(false));
        assert!(read(&trusting.unwrap().dataset(path).unwrap(), ALL).is_ok());
        let error = refusal(bytes, path, ALL);
        assert_eq!((error.reason(), error.offset()), (Reason::Fletcher32, offset));
    }
}

#[test]
fn the_byte_swapped_fletcher32_of_old_writers_is_accepted() {
    let whole = |bytes: Vec<u8>| read(&File::open(&bytes[..])?.dataset("fletcher32")?, ALL);
    let (swapped, _) =
        edited("fletcher32", |chunk| chunk[80..].chunks_mut(2).for_each(<[u8]>::reverse));
    assert_ne!(swapped, fixture("filters_v1"));
    assert_eq!(whole(swapped).unwrap(), whole(fixture("filters_v1")).unwrap());
}

#[test]
fn a_chunk_must_lie_inside_the_file() {
    let (mut bytes, offset) = edited("shuffle", |_| {});
    let pointer = bytes.windows(8).position(|word| word == offset.to_le_bytes()).unwrap();
    let moved = bytes.len() as u64 - 10;
    bytes[pointer..][..8].copy_from_slice(&moved.to_le_bytes());
    let error = refusal(bytes, "shuffle", ALL);
    assert_eq!((error.reason(), error.offset()), (Reason::OutOfBounds, moved));
}

#[test]
fn what_is_not_built_is_unsupported() {
    let external = refusal(fixture("layouts_latest"), "external", ALL);
    assert_eq!(
        (external.reason(), external.kind()),
        (Reason::ExternalData, ErrorKind::Unsupported)
    );
    assert_eq!(refusal(fixture("virtual_v0"), "whole", ALL).reason(), Reason::VirtualData);

    let bytes = fixture("filters_v1");
    let dataset = File::open(&bytes[..]).unwrap().dataset("lzf").unwrap();
    let error = dataset.read(ALL, &mut Decoder::default(), &mut [0; 512]).unwrap_err();
    assert_eq!(error.format().unwrap().kind(), ErrorKind::Unsupported);
    assert!(error.to_string().ends_with("(filter 32000, lzf)"), "{error}");
    let missing = dataset.missing_filter(&Decoder::default()).unwrap().unwrap();
    assert_eq!((missing.id(), missing.name().unwrap().bytes()), (FilterId(32000), &b"lzf"[..]));
    assert!(decoding(&dataset, |decoder| dataset.missing_filter(decoder)).unwrap().is_none());
}

#[test]
fn a_codec_is_held_to_its_word() {
    struct Fixed(Result<usize, CodecError>);
    impl Codec for Fixed {
        fn supports(&self, _: FilterId) -> bool {
            true
        }
        fn decode(
            &mut self,
            _: FilterId,
            _: &[u32],
            _: &[u8],
            _: &mut [u8],
        ) -> Result<usize, CodecError> {
            self.0
        }
    }
    let bytes = fixture("filters_v1");
    let dataset = File::open(&bytes[..]).unwrap().dataset("lzf").unwrap();
    for (outcome, reason) in [
        (Ok(255), Reason::DataChunkSize),
        (Ok(usize::MAX), Reason::DataChunkSize),
        (Err(CodecError::InvalidData), Reason::FilterData),
        (Err(CodecError::Unsupported), Reason::MissingFilter),
    ] {
        let (mut scratch, mut codec) = ([0; 256], Fixed(outcome));
        let mut decoder = Decoder::new(&mut scratch).with_codec(&mut codec);
        let error = dataset.read(ALL, &mut decoder, &mut [0; 512]).unwrap_err();
        assert_eq!(error.format().unwrap().reason(), reason);
    }
}

#[test]
fn a_small_buffer_is_told_the_size_that_will_do() {
    let device = Device::new(fixture("filters_v1"));
    let dataset = File::open(&device).unwrap().dataset("all_three").unwrap();
    let (mut scratch, mut inflater) = ([0; 79], Inflater::new());
    let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
    let needed =
        |result: h5wire_reader::Result<usize, Device>| result.unwrap_err().format()?.needed();
    assert_eq!(needed(dataset.read(ALL, &mut decoder, &mut [0; 251])), Some(252));
    assert_eq!(needed(dataset.read_numbers(ALL, &mut decoder, &mut [0i64; 62])), Some(504));
    assert_eq!(needed(dataset.read(ALL, &mut decoder, &mut [0; 252])), Some(80));
    assert_eq!(needed(dataset.reader(ALL, &mut decoder).unwrap().read(&mut [0; 3])), Some(4));
}
