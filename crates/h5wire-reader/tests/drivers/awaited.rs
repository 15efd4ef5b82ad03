//! The awaitable calls against the blocking ones, which other tests hold against libhdf5.

use std::cell::Cell;
use std::collections::HashSet;
use std::path::Path;

use h5wire_reader::profile::{Smallest, Trimmed};
use h5wire_reader::{
    AsyncCache, Axis, Decoder, DriverError, Error, Feature, File, Inflater, LinkTarget, PageCache,
    SelectionRef,
};

use crate::card::{Awaited, Card, block_on, poll_times};
use crate::{FIXTURES, fixture};

const LARGEST_READ: usize = 1 << 20;
/// Of the links or attributes of one object, this many are tried.
const SAMPLE: usize = 8;

thread_local! {
    /// All reads so far, blocking and awaited.
    static READS: Cell<[usize; 2]> = const { Cell::new([0; 2]) };
}

fn sample<T>(items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let items: Vec<_> = items.collect();
    let step = items.len().div_ceil(SAMPLE).max(1);
    items.into_iter().rev().step_by(step)
}

/// Paths of all sorts, and the names of some attributes at each.
fn paths(file: File) -> Vec<(Vec<u8>, Vec<Vec<u8>>)> {
    let (mut paths, mut seen, mut next) = (vec![(vec![], vec![])], HashSet::new(), 0);
    while next < paths.len().min(200) {
        let path: Vec<u8> = paths[next].0.clone();
        if let Ok(object) = file.object(&path)
            && seen.insert(object.address())
        {
            let attributes = object.attributes().into_iter().flatten().flatten();
            paths[next].1 = sample(attributes).map(|at| at.name().bytes().to_vec()).collect();
            let links = || object.links().into_iter().flatten().flatten();
            let soft = links().filter(|link| matches!(link.target(), LinkTarget::Soft(_)));
            for link in sample(links()).chain(soft) {
                paths.push(([&path[..], b"/", link.name().bytes()].concat(), vec![]));
            }
        }
        next += 1;
    }
    paths.push((b"no such link".to_vec(), vec![]));
    paths
}

#[track_caller]
fn of_file<T, E: std::fmt::Debug>(outcome: Result<T, Error<E>>) -> Result<T, h5wire::Error> {
    outcome.map_err(|error| error.format().unwrap_or_else(|| panic!("{error:?}")))
}

/// Gives the number of datasets that were read.
fn compare<const PAGE: usize, const PAGES: usize>(bytes: &[u8]) -> usize {
    let (plain_card, card) = (Card::new(bytes), Card::new(bytes));
    let blocking = PageCache::<_, PAGE, PAGES>::new(&plain_card);
    let cache = AsyncCache::<_, PAGE, PAGES>::new(Awaited(&card));
    let check_reads = || {
        let (plain, awaited) = (plain_card.reads.take(), card.reads.take());
        assert!(awaited <= 2 * plain, "{awaited} reads against {plain}");
        // Each call starts with nothing cached, so that one is not charged for another.
        blocking.invalidate();
        cache.invalidate();
        READS.set([READS.get()[0] + plain, READS.get()[1] + awaited]);
    };
    let (expected, found) = (of_file(File::open(&blocking)), of_file(block_on(cache.open())));
    assert_eq!(found.err(), expected.err());
    let (Ok(plain_file), Ok(file)) = (expected, found) else { return 0 };
    let (mut inflater, mut count) = (Inflater::new(), 0);
    for (path, attributes) in paths(File::open(bytes).unwrap()) {
        let expected = of_file(plain_file.object(&path));
        let found = of_file(block_on(cache.object(&file, &path)));
        assert_eq!(found.map(|at| at.address()), expected.map(|at| at.address()));
        check_reads();
        let (Ok(plain_object), Ok(object)) = (expected, found) else { continue };

        for name in attributes.iter().map(Vec::as_slice).chain([&b"no such attribute"[..]]) {
            let expected = plain_object.attribute(name).and_then(|attribute| {
                let is_string = attribute.datatype()?.is_string() && attribute.shape()?.is_empty();
                if is_string { attribute.string()? } else { attribute.data()? }.to_vec()
            });
            let found = block_on(async {
                let attribute = cache.attribute(&object, name).await?;
                let value = cache.run(|| {
                    let is_string =
                        attribute.datatype()?.is_string() && attribute.shape()?.is_empty();
                    if is_string { attribute.string() } else { attribute.data() }
                });
                let span = value.await?;
                Ok(cache.load(span, &mut vec![0; span.len() as usize]).await?.to_vec())
            });
            assert_eq!(of_file(found), of_file(expected));
            check_reads();
        }

        let expected = of_file(plain_object.dataset());
        let found = of_file(block_on(cache.run(|| object.dataset())));
        assert_eq!(found.as_ref().err(), expected.as_ref().err());
        let (Ok(plain), Ok(dataset)) = (expected, found) else { continue };
        let scratch_size = block_on(cache.scratch_size(&dataset)).unwrap();
        plain.scratch_size().unwrap();
        check_reads();
        let mut scratch = vec![0; scratch_size.min(64 << 20)];
        let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
        let axes: Vec<_> =
            dataset.shape().iter().map(|&len| Axis::stepped(0..len.min(40), 3)).collect();
        for selection in [SelectionRef::ALL].into_iter().chain(SelectionRef::regular(&axes)) {
            let elements = selection.element_count(dataset.shape()).unwrap_or(0) as usize;
            let size =
                elements.saturating_mul(dataset.datatype().size() as usize).min(LARGEST_READ);
            let (mut expected, mut found) = (vec![1; size], vec![2; size]);
            let outcome = of_file(plain.read(selection, &mut decoder, &mut expected));
            let read = cache.read(&dataset, selection, &mut decoder, &mut found);
            assert_eq!(of_file(block_on(read)), outcome);
            // A chunk is fetched before its filters are known to be missing.
            let Ok(len) = outcome.inspect_err(|_| card.reads.set(0)) else { continue };
            check_reads();
            assert!(found[..len] == expected[..len]);

            let (mut expected, mut found) = (vec![1f64; elements], vec![1f64; elements]);
            let outcome = of_file(plain.read_numbers(selection, &mut decoder, &mut expected));
            let read = cache.read_numbers(&dataset, selection, &mut decoder, &mut found);
            assert_eq!(of_file(block_on(read)), outcome);
            let bits = |numbers: Vec<f64>| numbers.into_iter().map(f64::to_bits);
            assert!(outcome.is_err() || bits(found).eq(bits(expected)));
            check_reads();

            count += 1;
        }
    }
    count
}

fn compare_folder(folder: &Path, compare: fn(&[u8]) -> usize) -> usize {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let compare_file = |path: &Path| {
        println!("{}", path.display());
        compare(&std::fs::read(path).unwrap())
    };
    paths
        .map(
            |path| if path.is_dir() { compare_folder(&path, compare) } else { compare_file(&path) },
        )
        .sum()
}

#[test]
fn one_page_reads_what_the_blocking_path_does() {
    assert!(compare_folder(Path::new(FIXTURES), compare::<512, 1>) > 300);
}

#[test]
#[ignore = "needs folders of files, in H5WIRE_FOLDERS"]
fn so_do_two_pages_in_other_files() {
    for folder in std::env::split_paths(&std::env::var_os("H5WIRE_FOLDERS").unwrap()) {
        assert!(compare_folder(&folder, compare::<512, 2>) > 0);
    }
    println!("device reads, blocking and awaited: {:?}", READS.get());
}

#[test]
fn a_read_that_fails_or_is_dropped_can_be_repeated() {
    let bytes = fixture("example");
    let (mut scratch, mut inflater, mut expected) = ([0; 1 << 14], Inflater::new(), [0; 4800]);
    let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
    let plain = File::from_bytes(&bytes).unwrap().dataset("run/temperature").unwrap();
    plain.read(SelectionRef::ALL, &mut decoder, &mut expected).unwrap();

    let card = Card::new(&bytes);
    let cache = AsyncCache::<_, 64, 1>::single_pages(Awaited(&card));
    let file = block_on(cache.open()).unwrap();
    let dataset = block_on(cache.dataset(&file, "run/temperature")).unwrap();
    let mut reader = block_on(cache.reader(&dataset, SelectionRef::ALL, &mut decoder)).unwrap();
    let (mut found, mut window, mut setbacks) = (Vec::<u8>::new(), [0; 700], 0);
    for attempt in 0.. {
        card.failure_period.set(if attempt % 3 == 1 { 1 + attempt % 5 } else { 0 });
        match poll_times(
            if attempt % 3 == 0 { 2 + attempt % 7 } else { 9999 },
            reader.read(&mut window),
        ) {
            Some(Ok(0)) => break,
            Some(Ok(len)) => found.extend(&window[..len]),
            None | Some(Err(Error::Device(DriverError::Driver(_)))) => setbacks += 1,
            Some(Err(error)) => panic!("{error}"),
        }
    }
    assert!(found == expected && setbacks > 5);
}

#[test]
fn scratch_that_is_too_small_says_what_will_do() {
    let card = Card::new(&fixture("example"));
    let cache = AsyncCache::<_, 512, 2>::new(Awaited(&card));
    let dataset = block_on(cache.dataset(&block_on(cache.open()).unwrap(), "run/temperature"));
    let (dataset, axes) = (dataset.unwrap(), [Axis::index(0); 2]);
    let read = |size| {
        let (mut scratch, mut inflater) = (vec![0; size], Inflater::new());
        let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
        let corner = SelectionRef::regular(&axes).unwrap();
        of_file(block_on(cache.read(&dataset, corner, &mut decoder, &mut [0; 4])))
    };
    let needed = read(0).unwrap_err().needed().unwrap();
    assert_eq!(read(needed as usize - 1).unwrap_err().needed(), Some(needed));
    assert_eq!(read(needed as usize), Ok(4));
}

#[test]
fn a_profile_without_filters_refuses_before_it_asks_for_scratch() {
    let card = Card::new(&fixture("example"));
    let cache = AsyncCache::<_, 512, 2>::new(Trimmed::<_, Smallest>::new(Awaited(&card)));
    let dataset = block_on(cache.dataset(&block_on(cache.open()).unwrap(), "run/temperature"));
    let (dataset, mut decoder, mut out) = (dataset.unwrap(), Decoder::default(), [0; 4800]);
    let read = cache.read(&dataset, SelectionRef::ALL, &mut decoder, &mut out);
    assert_eq!(of_file(block_on(read)).unwrap_err().left_out(), Some(Feature::WholeChunks));
}

#[test]
fn chunks_stream_through_one_page_and_a_ring() {
    let (mut count, mut inflater) = (0, Inflater::new());
    for name in ["example", "filters_v1", "filters_v2"] {
        let bytes = fixture(name);
        let (plain_card, card) = (Card::new(&bytes), Card::new(&bytes));
        let blocking = PageCache::<_, 64, 1>::single_pages(&plain_card);
        let cache = AsyncCache::<_, 64, 1>::single_pages(Awaited(&card));
        let (plain_file, file) = (File::open(&blocking).unwrap(), block_on(cache.open()).unwrap());
        for (path, _) in paths(File::from_bytes(&bytes).unwrap()) {
            let Ok(plain) = plain_file.dataset(&path) else { continue };
            let dataset = block_on(cache.dataset(&file, &path)).unwrap();
            // Too little for a stored chunk beside a decoded one.
            let mut ring = vec![0; plain.chunk_size().unwrap_or(0) as usize + 8];
            let mut scratch = vec![0; plain.scratch_size().unwrap()];
            let len = plain.element_count().unwrap() as usize;
            let (mut expected, mut found) = (vec![0f64; len], vec![1f64; len]);
            let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
            let is_streamed = |id: u16| (1..=3).contains(&id);
            let ids: Vec<_> = plain.filters().map(|filter| filter.unwrap().id().0).collect();
            let is_in_order = ids.iter().filter(|&&id| id != 3).is_sorted_by(|a, b| a > b);
            plain_card.reads.set(0);
            if plain.read_numbers(SelectionRef::ALL, &mut decoder, &mut expected).is_err()
                || !(ids.iter().copied().all(is_streamed) && is_in_order)
            {
                continue;
            }
            card.reads.set(0);
            let mut decoder = Decoder::new(&mut ring).with_inflater(&mut inflater).with_streaming();
            let read = cache.read_numbers(&dataset, SelectionRef::ALL, &mut decoder, &mut found);
            assert_eq!((block_on(read), &found), (Ok(len), &expected));
            assert!(card.reads.get() <= 2 * plain_card.reads.get());
            count += usize::from(!ids.is_empty());
        }
    }
    assert!(count > 6);
}

#[test]
fn misuse_is_an_error_and_no_hang() {
    let card = Card::new(&fixture("groups_symbol_table"));
    let cache = AsyncCache::<_, 512, 2>::new(Awaited(&card));
    let file = block_on(cache.open()).unwrap();
    assert_eq!(file.root().err(), Some(Error::Device(DriverError::NotAwaited)));
    let nested = block_on(cache.run(|| Ok(block_on(cache.open()).err())));
    assert_eq!(nested, Ok(Some(Error::Device(DriverError::Busy))));

    let few_notes = AsyncCache::<_, 512, 2, 32>::new(Awaited(&card));
    assert_eq!(block_on(few_notes.open()).err(), Some(Error::Device(DriverError::StepTooLarge)));
}

#[test]
fn nothing_is_allocated() {
    let card = Card::new(&fixture("example"));
    let counted = allocation_counter::measure(|| {
        let (mut scratch, mut inflater, mut out) = ([0; 1 << 14], Inflater::new(), [0f64; 1200]);
        let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
        let cache = AsyncCache::<_, 512, 2>::new(Awaited(&card));
        let read = async {
            let dataset = cache.dataset(&cache.open().await?, "run/temperature").await?;
            cache.read_numbers(&dataset, SelectionRef::ALL, &mut decoder, &mut out).await
        };
        assert!(size_of_val(&read) < 7 << 10 && size_of_val(&cache) < 7 << 10);
        assert_eq!(block_on(read), Ok(1200));
        assert_eq!(out[0], 295.0);
    });
    assert_eq!(counted.count_total, 0);
}
