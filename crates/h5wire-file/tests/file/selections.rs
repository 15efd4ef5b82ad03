//! Any selection, against the same elements of the whole dataset.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use h5wire_file::{BlockList, File, PointSelection, Selection, Source};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::fixture_bytes;

const SHAPE: [u64; 3] = [7, 6, 9];

/// Lends nothing, and counts the reads that start at one offset.
struct Watched(Vec<u8>, u64, Arc<AtomicU64>);

impl Source for Watched {
    type Error = h5wire_reader::OutOfRange;

    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), Self::Error> {
        self.2.fetch_add((offset == self.1).into(), Ordering::Relaxed);
        self.0.read_at(offset, buf)
    }
}

fn point() -> impl Strategy<Value = [u64; 3]> {
    SHAPE.map(|size| 0..size)
}

/// Reads `selection`, which stands for these points.
fn check(selection: Selection, points: &[[u64; 3]]) {
    let bytes = fixture_bytes("records.h5");
    let cube = File::from_bytes(bytes.clone()).unwrap().dataset("cube").unwrap();
    let (whole, mut first_chunk) = (cube.read::<Vec<i16>>().unwrap(), 0);
    cube.slice("0, 0, 0")
        .unwrap()
        .for_each_range(|range| range.map(|it| first_chunk = it.offset))
        .unwrap();
    let want: Vec<i16> =
        points.iter().map(|[z, y, x]| whole[((z * 6 + y) * 9 + x) as usize]).collect();
    let decodes = Arc::new(AtomicU64::new(0));
    let file = File::from_source(Watched(bytes, first_chunk, decodes.clone())).unwrap();
    for name in ["cube", "flat_cube"] {
        let selected = file.dataset(name).unwrap().select(&selection).unwrap();
        assert_eq!(selected.read::<Vec<i16>>().unwrap(), want);
    }
    let is_touched = points.iter().any(|&[z, y, x]| z < 3 && y < 4 && x < 2);
    assert_eq!(decodes.load(Ordering::Relaxed), u64::from(is_touched));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(100) })]

    #[test]
    fn points_come_as_listed_and_decode_each_chunk_once(points in prop::collection::vec(point(), 1..200)) {
        check(PointSelection::new(3, points.concat()).unwrap().into(), &points);
    }

    #[test]
    fn blocks_come_in_row_major_order_and_decode_each_chunk_once(corners in prop::collection::vec((point(), point()), 1..12)) {
        let blocks: Vec<_> = corners.iter().map(|(a, b)| [[0, 1, 2].map(|d| a[d].min(b[d])), [0, 1, 2].map(|d| a[d].max(b[d]))]).collect();
        let all = (0..7 * 6 * 9).map(|index| [index / 54, index / 9 % 6, index % 9]);
        let is_inside = |at: &[u64; 3]| blocks.iter().any(|[low, high]| (0..3).all(|d| (low[d]..=high[d]).contains(&at[d])));
        check(BlockList::new(3, blocks.concat().concat()).unwrap().into(), &Vec::from_iter(all.filter(is_inside)));
    }
}
