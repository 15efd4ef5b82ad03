//! Data chunks that pass through a ring. `properties` streams random selections too.

use h5wire_reader::profile::Trimmed;
use h5wire_reader::{Axis, Dataset, Decoder, Error, File, Inflater, Number, Reason, SelectionRef};

use crate::common::{AlwaysStreams, Device, decoding, fixture, objects, read, streaming};

const FIXTURE: &str = "filters_large_chunks";
const ORDERS: [&str; 3] = ["h5py", "netcdf", "summed_planes"];

fn streamed_crc32(bytes: &[u8], path: &str) -> Result<u32, Reason> {
    let dataset = File::open(bytes).unwrap().dataset(path).unwrap();
    let mut window = vec![0; 1 << 18];
    streaming(&dataset, 0, |decoder| dataset.crc32(SelectionRef::ALL, decoder, &mut window))
        .map_err(|error| error.format().unwrap().reason())
}

#[test]
fn large_chunks_take_32_kib_and_read_as_libhdf5_does() {
    let bytes = fixture(FIXTURE);
    let datasets: Vec<_> = objects(FIXTURE)
        .into_iter()
        .filter(|it| it["crc32"].is_u64() && it["path"] != "/many")
        .collect();
    assert_eq!(datasets.len(), 4);
    for object in datasets {
        let path = object["path"].as_str().unwrap();
        let dataset = File::from_bytes(&bytes).unwrap().dataset(path).unwrap();
        assert!(dataset.chunk_size() > Some(64 << 10));
        assert_eq!(dataset.streaming_scratch_size(), Ok(32 << 10));
        assert_eq!(streamed_crc32(&bytes, path).map(u64::from).ok(), object["crc32"].as_u64());
    }
}

#[test]
fn every_kind_of_selection_is_picked_from_the_planes() {
    let device = Device::new(fixture(FIXTURE));
    let axes = [Axis::stepped(0..6, 2), Axis::ALL, Axis::new(3, 7, 240, 4)];
    let points = [5, 0, 1699, 0, 0, 0, 2, 1, 696, 2, 0, 695, 0, 0, 0];
    let corners = [1, 0, 5, 4, 1, 900, 1, 0, 1000, 4, 1, 1699, 5, 1, 0, 5, 1, 1699];
    let selections = [
        SelectionRef::regular(&axes),
        SelectionRef::points(3, &points),
        SelectionRef::blocks(3, &corners),
    ];
    for path in ORDERS {
        let dataset = File::open(&device).unwrap().dataset(path).unwrap();
        for selection in selections.map(Result::unwrap) {
            let expected = read(&dataset, selection).unwrap();
            let mut out = vec![0xaa; expected.len()];
            streaming(&dataset, 0, |decoder| dataset.read(selection, decoder, &mut out)).unwrap();
            assert!(out == expected, "{path} {selection:?}");
        }
    }
}

/// Holds streamed numbers against those of whole chunks, and gives the device's reads.
fn reads_for<T: Number + Default + PartialEq>(device: &Device, path: &str, spare: usize) -> u64 {
    let dataset: Dataset<_> = File::open(device).unwrap().dataset(path).unwrap();
    let axes = [Axis::range(2..4), Axis::index(1), Axis::range(100..612)];
    let axes = if dataset.shape().len() == 3 { &axes[..] } else { &[axes[0], axes[2]] };
    let selection = SelectionRef::regular(axes).unwrap();
    let [mut expected, mut out] = [[T::default(); 1024]; 2];
    decoding(&dataset, |decoder| dataset.read_numbers(selection, decoder, &mut expected)).unwrap();
    device.reads.set(0);
    let count =
        streaming(&dataset, spare, |decoder| dataset.read_numbers(selection, decoder, &mut out));
    assert!(count == Ok(1024) && out == expected);
    device.reads.get()
}

#[test]
fn numbers_are_converted_in_one_pass_where_there_is_room() {
    let device = Device::new(fixture(FIXTURE));
    let once = reads_for::<f64>(&device, "netcdf", 0);
    assert_eq!(reads_for::<f32>(&device, "netcdf", 1024 * 8), once);
    assert!(reads_for::<f32>(&device, "netcdf", 0) > once);
    assert_eq!(
        reads_for::<i32>(&device, "far_matches", 0),
        reads_for::<u8>(&device, "far_matches", 0)
    );
}

#[test]
fn damage_is_refused_as_for_a_whole_chunk() {
    let intact = fixture(FIXTURE);
    for path in ORDERS.into_iter().chain(["far_matches"]) {
        let dataset = File::from_bytes(&intact).unwrap().dataset(path).unwrap();
        let span = dataset.chunks().unwrap().next().unwrap().unwrap().span();
        for at in [0, span.len() / 2, span.len() - 6, span.len() - 1] {
            let mut bytes = intact.clone();
            bytes[(span.offset() + at) as usize] ^= 0x10;
            let dataset = File::from_bytes(&bytes).unwrap().dataset(path).unwrap();
            let whole = read(&dataset, SelectionRef::ALL).unwrap_err().format().unwrap().reason();
            assert_eq!(streamed_crc32(&bytes, path), Err(whole), "{path} at {at}");
        }
    }
}

#[test]
fn a_checksum_under_an_intact_zlib_stream_is_verified() {
    for path in ["netcdf", "summed_planes"] {
        let mut bytes = fixture(FIXTURE);
        let dataset = File::from_bytes(&bytes).unwrap().dataset(path).unwrap();
        let span = dataset.chunks().unwrap().next().unwrap().unwrap().span();
        let mut plain = miniz_oxide::inflate::decompress_to_vec_zlib(span.bytes()).unwrap();
        plain[70_000..80_000].fill(0);
        let (offset, again) =
            (span.offset(), miniz_oxide::deflate::compress_to_vec_zlib(&plain, 9));
        assert!(again.len() as u64 <= span.len());
        bytes[offset as usize..][..again.len()].copy_from_slice(&again);
        assert_eq!(streamed_crc32(&bytes, path), Err(Reason::Fletcher32));
    }
}

#[test]
fn a_read_that_the_device_failed_can_be_repeated() {
    let device = Device::new(fixture(FIXTURE));
    let dataset = File::open(&device).unwrap().dataset("h5py").unwrap();
    let axes = [Axis::index(5), Axis::ALL, Axis::range(0..4)];
    let selection = SelectionRef::regular(&axes).unwrap();
    device.reads.set(0);
    let (mut expected, mut out) = ([0; 64], [0; 64]);
    streaming(&dataset, 0, |decoder| dataset.read(selection, decoder, &mut expected)).unwrap();
    // The last read is of the second chunk's stored bytes.
    device.failing_read.set(Some(device.reads.replace(0) - 1));
    streaming(&dataset, 0, |decoder| {
        let mut reader = dataset.reader(selection, decoder).unwrap();
        assert_eq!(reader.read(&mut out), Err(Error::Device(())));
        assert_eq!((reader.read(&mut out), out), (Ok(64), expected));
    });
}

#[test]
fn what_cannot_be_streamed_says_what_it_lacks() {
    let error = |name, path, ring| {
        let bytes = fixture(name);
        let source = Trimmed::<_, AlwaysStreams>::new(&bytes[..]);
        let dataset = File::open(&source).unwrap().dataset(path).unwrap();
        let (mut scratch, mut inflater) = (vec![0; ring], Inflater::new());
        let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
        dataset.crc32(SelectionRef::ALL, &mut decoder, &mut [0; 64]).unwrap_err().format().unwrap()
    };
    assert_eq!(error(FIXTURE, "h5py", 1000).needed(), Some(32 << 10));
    assert_eq!(error("filters_v1", "lzf", 1000).reason(), Reason::MissingFilter);
    assert!(error("filters_v1", "reverse_order", 1000).to_string().ends_with("(whole-chunks)"));
}
