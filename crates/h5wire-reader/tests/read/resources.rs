//! What a read takes: memory, device reads and file offsets.

use std::io::{Seek, SeekFrom, Write};

use h5wire_reader::h5wire::selection::{Axis, SelectionRef};
use h5wire_reader::{Decoder, Error, File, FileSource, Reader};

use crate::common::{Device, decoding, fixture, objects, read};

const ALL: SelectionRef = SelectionRef::ALL;

#[test]
fn the_usual_filters_need_one_chunk_of_scratch() {
    let bytes = fixture("filters_v2");
    let scratch = |path| File::open(&bytes[..])?.dataset(path)?.scratch_size();
    assert_eq!(
        ["fletcher32", "shuffle", "deflate", "all_three"].map(scratch),
        [0, 80, 80, 80].map(Ok)
    );
    let bytes = fixture("chunks_layout_v4");
    assert_eq!(
        File::open(&bytes[..]).unwrap().dataset("fixed_array").unwrap().scratch_size(),
        Ok(0)
    );
}

#[test]
fn no_read_allocates() {
    let device = Device::new(fixture("chunks_layout_v4"));
    for object in objects("chunks_layout_v4").iter().filter(|object| object["kind"] == "dataset") {
        let dataset =
            File::open(&device).unwrap().dataset(object["path"].as_str().unwrap()).unwrap();
        let allocations = decoding(&dataset, |decoder| {
            allocation_counter::measure(|| {
                dataset.read_numbers(ALL, decoder, &mut [0f64; 200]).unwrap();
                dataset.crc32(ALL, decoder, &mut [0; 16]).unwrap();
                assert!(dataset.plan(ALL).unwrap().all(|piece| piece.is_ok()));
            })
        });
        assert_eq!(allocations.count_total, 0);
    }
}

#[test]
fn a_read_that_the_device_failed_can_be_repeated() {
    for (name, path) in [
        ("chunks_btree_v1", "btree_v1_filtered"),
        ("chunks_layout_v4", "extensible_array"),
        ("chunks_layout_v4", "btree_v2"),
        ("filters_v2", "reverse_order"),
    ] {
        let device = Device::new(fixture(name));
        let dataset = File::open(&device).unwrap().dataset(path).unwrap();
        let (expected, pieces) = (read(&dataset, ALL).unwrap(), dataset.plan(ALL).unwrap().count());
        for delay in 0..40 {
            let fail_later = || device.failing_read.set(Some(device.reads.get() + delay));
            let (mut all, mut failures) = (Vec::new(), 0);
            decoding(&dataset, |decoder| {
                let (mut reader, mut window) = (dataset.reader(ALL, decoder).unwrap(), [0; 100]);
                fail_later();
                loop {
                    match reader.read(&mut window) {
                        Ok(0) => break,
                        Ok(len) => all.extend_from_slice(&window[..len]),
                        Err(error) => failures += u8::from(error == Error::Device(())),
                    }
                }
            });
            assert_eq!((&all, failures), (&expected, 1), "{path} {delay}");

            let mut plan = dataset.plan(ALL).unwrap();
            fail_later();
            let steps = std::iter::from_fn(|| plan.try_next().transpose());
            assert_eq!(steps.filter(Result::is_ok).count(), pieces, "{path} {delay}");
            device.failing_read.set(None);
        }
    }
}

#[test]
fn work_follows_the_selection() {
    let device = Device::new(fixture("chunks_large_indexes"));
    let dataset = File::open(&device).unwrap().dataset("extensible_paged").unwrap();
    let axes = [Axis::stepped(2..136_000, 131_058)];
    let selection = SelectionRef::regular(&axes).unwrap();
    assert_eq!(dataset.plan(selection).unwrap().count(), 2);
    let before = device.reads.get();
    assert_eq!(read(&dataset, selection).unwrap(), [3, 61]);
    assert!(device.reads.get() - before < 100, "{}", device.reads.get() - before);
}

#[test]
fn a_window_of_the_ideal_size_decodes_each_chunk_once() {
    let device = Device::new(fixture("example"));
    let dataset = File::open(&device).unwrap().dataset("run/temperature").unwrap();
    decoding(&dataset, |decoder| {
        assert_eq!(dataset.reader(ALL, decoder).unwrap().ideal_window(), 300);
        let mut reads = |elements: usize| {
            let before = device.reads.get();
            dataset.crc32(ALL, decoder, &mut vec![0; elements * 4]).unwrap();
            device.reads.get() - before
        };
        let at_once = reads(1200);
        assert_eq!([300, 450, 700].map(&mut reads), [at_once; 3]);
        assert!(reads(299) > at_once);
    });
}

#[test]
fn a_read_can_move_to_another_thread() {
    fn is_send<T: Send>() {}
    is_send::<Decoder>();
    is_send::<Reader>();
}

#[test]
fn only_a_swmr_writers_data_can_lie_behind_the_stored_end() {
    let mut bytes = fixture("chunks_layout_v4");
    let read_all = |bytes: &[u8]| read(&File::open(bytes)?.dataset("extensible_array")?, ALL);
    let expected = read_all(&bytes).unwrap();
    for (flags, is_read) in [(0b001, false), (0b101, true)] {
        bytes[11] = flags;
        bytes[28..36].copy_from_slice(&512u64.to_le_bytes());
        let checksum = h5wire_reader::h5wire::lookup3(&bytes[..44]);
        bytes[44..48].copy_from_slice(&checksum.to_le_bytes());
        assert_eq!(read_all(&bytes).ok().as_ref(), is_read.then_some(&expected));
    }
}

#[test]
fn data_can_lie_beyond_4_gib() {
    const MOVE: u64 = 5 << 30;
    const END_OF_FILE_FIELD: usize = 44;
    let original = fixture("filters_v1");
    let dataset = File::open(&original[..]).unwrap().dataset("all_three").unwrap();

    // The chunks move to a copy of the file at the far end, and zeros take their place.
    let mut front = original.clone();
    let len = original.len() as u64;
    assert_eq!(front[END_OF_FILE_FIELD..][..8], len.to_le_bytes());
    front[END_OF_FILE_FIELD..][..8].copy_from_slice(&(MOVE + len).to_le_bytes());
    for span in dataset.chunks().unwrap().map(|chunk| chunk.unwrap().span()) {
        let pointer = front.windows(8).position(|word| word == span.offset().to_le_bytes());
        front[pointer.unwrap()..][..8].copy_from_slice(&(MOVE + span.offset()).to_le_bytes());
        front[span.offset() as usize..][..span.len() as usize].fill(0);
    }
    let mut sparse = tempfile::NamedTempFile::new().unwrap();
    sparse.write_all(&front).unwrap();
    sparse.seek(SeekFrom::Start(MOVE)).unwrap();
    sparse.write_all(&original).unwrap();

    let source = FileSource::open(sparse.path()).unwrap();
    let far = File::open(&source).unwrap().dataset("all_three").unwrap();
    assert_eq!(read(&far, ALL).unwrap(), read(&dataset, ALL).unwrap());
}
