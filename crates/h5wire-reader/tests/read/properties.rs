//! Reads and plans of random selections, against picking elements from the whole dataset.

use std::collections::HashSet;

use h5wire_reader::h5wire::selection::{Axis, SelectionRef};
use h5wire_reader::profile::Trimmed;
use h5wire_reader::{Dataset, Decoder, File, Piece, Source};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::common::{AlwaysStreams, Device, decoding, fixture, objects, read, streaming};

const FIXTURES: [&str; 6] = [
    "chunks_btree_v1",
    "chunks_layout_v4",
    "chunks_large_indexes",
    "filters_v2",
    "layouts_latest",
    "example",
];
const CASES: usize = 24;

/// One dataset, in memory and on a device, with all its bytes.
struct Subject<'a> {
    name: String,
    in_memory: Dataset<'a>,
    on_device: Dataset<'a, Device>,
    /// If it has filters, and they can be streamed.
    streamed: Option<Dataset<'a, Trimmed<&'a Device, AlwaysStreams>>>,
    whole: Vec<u8>,
}

fn for_each_case(mut check: impl FnMut(&Subject, &mut TestRng)) {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    for name in FIXTURES {
        let device = Device::new(fixture(name));
        let trimmed = Trimmed::new(&device);
        for object in objects(name).iter().filter(|object| object["crc32"].is_u64()) {
            let path = object["path"].as_str().unwrap();
            let in_memory = File::open(&device.bytes[..]).unwrap().dataset(path).unwrap();
            if !(2..5000).contains(&in_memory.element_count().unwrap()) {
                continue;
            }
            let on_device = File::open(&device).unwrap().dataset(path).unwrap();
            let whole = read(&in_memory, SelectionRef::ALL).unwrap();
            let streamed = Some(File::open(&trimmed).unwrap().dataset(path).unwrap())
                .filter(|dataset| dataset.streaming_scratch_size().unwrap() > 0);
            let subject =
                Subject { name: format!("{name} {path}"), in_memory, on_device, streamed, whole };
            (0..CASES).for_each(|_| check(&subject, &mut rng));
        }
    }
}

impl Subject<'_> {
    /// `indexes` are the selected elements' row-major numbers.
    fn check(
        &self,
        selection: SelectionRef,
        indexes: &[u64],
        decodes_once: bool,
        rng: &mut TestRng,
    ) {
        let Self { name, in_memory, on_device, streamed, whole } = self;
        let size = in_memory.datatype().size() as usize;
        let element = |&index: &u64| &whole[index as usize * size..][..size];
        let expected: Vec<u8> = indexes.iter().flat_map(element).copied().collect();
        assert_eq!(read(in_memory, selection).unwrap(), expected, "{name} {selection:?}");
        assert_eq!(self.follow_plan(selection, decodes_once), expected, "{name} {selection:?}");

        let largest = if rng.random() { 4 } else { indexes.len() + 1 };
        let mut window = vec![0; rng.random_range(size..=size * largest)];
        let all =
            decoding(on_device, |decoder| by_windows(on_device, selection, decoder, &mut window));
        assert_eq!(all, expected, "{name} by {}: {selection:?}", window.len());
        if let Some(dataset) = streamed {
            let all = streaming(dataset, 0, |decoder| {
                by_windows(dataset, selection, decoder, &mut window)
            });
            assert_eq!(all, expected, "{name} streamed by {}: {selection:?}", window.len());
        }
    }

    fn follow_plan(&self, selection: SelectionRef, decodes_once: bool) -> Vec<u8> {
        let dataset = &self.in_memory;
        let size = dataset.datatype().size() as usize;
        let fill = dataset.fill_value().map_or(vec![0; size], |value| value.bytes().to_vec());
        let mut out = vec![None; selection.element_count(dataset.shape()).unwrap() as usize * size];
        let (mut plan, mut decoded) = (dataset.plan(selection).unwrap(), HashSet::new());
        while let Some(piece) = plan.try_next().unwrap() {
            let mut bytes =
                vec![0; dataset.chunk_size().map_or(self.whole.len(), |size| size as usize)];
            match piece {
                Piece::Plain(span) => bytes = span.bytes().to_vec(),
                Piece::Filtered(chunk) => {
                    let is_new = decoded.insert(chunk.span().offset());
                    assert!(is_new || !decodes_once, "{} {selection:?}", self.name);
                    let stored = chunk.span().bytes();
                    decoding(dataset, |decoder| {
                        dataset.decode_fetched(chunk, stored, decoder, &mut bytes)
                    })
                    .unwrap();
                }
                _ => bytes = fill.repeat(bytes.len() / size),
            }
            assert!(plan.transfers().next().is_some(), "{} {selection:?}", self.name);
            for run in plan.transfers() {
                for at in 0..run.len {
                    let byte = bytes[(run.from + at) as usize];
                    assert_eq!(out[(run.to + at) as usize].replace(byte), None);
                }
            }
        }
        out.into_iter().map(Option::unwrap).collect()
    }
}

fn by_windows<S: Source<Error = ()>>(
    dataset: &Dataset<S>,
    selection: SelectionRef,
    decoder: &mut Decoder,
    window: &mut [u8],
) -> Vec<u8> {
    let (mut reader, mut all) = (dataset.reader(selection, decoder).unwrap(), Vec::new());
    while let len @ 1.. = reader.read(window).unwrap() {
        all.extend_from_slice(&window[..len]);
        assert_eq!(reader.position() * u64::from(dataset.datatype().size()), all.len() as u64);
    }
    all
}

/// The row-major numbers of the elements that have one of the coordinates in each dimension.
fn product(shape: &[u64], sides: impl Iterator<Item = Vec<u64>>) -> Vec<u64> {
    shape.iter().zip(sides).fold(vec![0], |rows, (size, side)| {
        rows.iter().flat_map(|row| side.iter().map(move |at| row * size + at)).collect()
    })
}

#[test]
fn strided_hyperslabs() {
    for_each_case(|subject, rng| {
        let shape = subject.in_memory.shape();
        let axis = |&size: &u64| {
            if rng.random_ratio(1, 4) {
                return (0, size, 1, size);
            }
            let start = rng.random_range(0..size);
            let block = rng.random_range(1..=(size - start).min(5));
            let stride = block + rng.random_range(0..5);
            (start, stride, rng.random_range(1..=(size - start - block) / stride + 1), block)
        };
        let drawn: Vec<_> = shape.iter().map(axis).collect();
        let axes: Vec<_> = drawn.iter().map(|&(a, b, c, d)| Axis::new(a, b, c, d)).collect();
        let sides = drawn.iter().map(|&(start, stride, count, block)| {
            (0..count * block).map(|at| start + at / block * stride + at % block).collect()
        });
        subject.check(SelectionRef::regular(&axes).unwrap(), &product(shape, sides), true, rng);
    });
}

#[test]
fn points() {
    for_each_case(|subject, rng| {
        let (shape, count) = (subject.in_memory.shape(), rng.random_range(0..40));
        let sizes = shape.iter().cycle().take(count * shape.len());
        let coordinates: Vec<_> = sizes.map(|&size| rng.random_range(0..size)).collect();
        let index = |point: &[u64]| product(shape, point.iter().map(|&at| vec![at]))[0];
        let indexes: Vec<_> = coordinates.chunks(shape.len()).map(index).collect();
        let selection = SelectionRef::points(shape.len(), &coordinates).unwrap();
        subject.check(selection, &indexes, false, rng);
    });
}

/// Blocks as libhdf5 sorts them, each as its sides.
fn sorted_blocks(shape: &[u64], widest: u64, rng: &mut TestRng) -> Vec<Vec<(u64, u64)>> {
    let Some((&size, faster)) = shape.split_first() else { return vec![vec![]] };
    let (mut blocks, mut first) = (Vec::new(), rng.random_range(0..size.min(widest)));
    while first < size && blocks.len() < 100 {
        let last = (first + rng.random_range(0..widest)).min(size - 1);
        let sections = sorted_blocks(faster, widest, rng).into_iter();
        blocks.extend(sections.map(|rest| [vec![(first, last)], rest].concat()));
        first = last + 1 + rng.random_range(0..widest);
    }
    blocks
}

#[test]
fn block_lists() {
    for_each_case(|subject, rng| {
        let shape = subject.in_memory.shape();
        let blocks = sorted_blocks(shape, rng.random_range(1..7), rng);
        let (mut corners, mut indexes) = (Vec::new(), Vec::new());
        for block in blocks {
            corners.extend(block.iter().map(|side| side.0).chain(block.iter().map(|side| side.1)));
            indexes.extend(product(shape, block.iter().map(|side| (side.0..=side.1).collect())));
        }
        indexes.sort_unstable();
        subject.check(SelectionRef::blocks(shape.len(), &corners).unwrap(), &indexes, true, rng);
    });
}

#[test]
fn a_long_list_of_blocks_is_read_a_row_at_a_time() {
    let device = Device::new(fixture("chunks_large_indexes"));
    let in_memory = File::open(&device.bytes[..]).unwrap().dataset("wide").unwrap();
    let on_device = File::open(&device).unwrap().dataset("wide").unwrap();
    let whole = read(&in_memory, SelectionRef::ALL).unwrap();
    let subject = Subject { name: "wide".into(), in_memory, on_device, streamed: None, whole };
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    for (step, pieces) in [(4, 2 * 2 * 600), (2, 3 * 3 * 600)] {
        let columns = || (0..2400).step_by(step);
        let corners: Vec<_> = columns().flat_map(|at| [0, 0, at, 2, 2, at]).collect();
        let selection = SelectionRef::blocks(3, &corners).unwrap();
        let sides = [vec![0, 1, 2], vec![0, 1, 2], columns().collect()];
        subject.check(selection, &product(&[3, 3, 2400], sides.into_iter()), step == 4, &mut rng);
        assert_eq!(subject.in_memory.plan(selection).unwrap().count(), pieces);
    }
}
