//! Input: a whole file, whose hash also chooses selections. A slice and a device read the same
//! elements, in one go or through a window, and they are those that the data chunks hold.

use std::sync::LazyLock;

use h5wire::selection::SelectionRef;
use h5wire_fuzzkit::arbitrary::Unstructured;
use h5wire_reader::{Dataset, Decoder, Inflater, ObjectKind, Storage};

use crate::tour::{Device, Fallible, Tour};
use crate::{check, pick};

/// The most bytes in an element, a decoded data chunk, or the scratch space.
const MAX_ELEMENT_SIZE: u32 = 4 << 10;
const MAX_CHUNK_SIZE: usize = 256 << 10;

/// Set by `cargo xtask fuzz --reader-alone`. The validator goes on behind a bad checksum, so with
/// it this target is no measure of how a mutator does on an ordinary reader.
static IS_READER_ALONE: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("H5WIRE_FUZZ_READER_ALONE").is_some());

pub fn run(file: &[u8]) {
    let seed = h5wire::lookup3(file);
    let from_memory = tour(file, seed);
    from_memory.assert_same(&tour(&Device::new(file), seed));
    if from_memory.damage.is_some() && !*IS_READER_ALONE {
        // This fails if the validator finds nothing wrong.
        check::accepts(file);
    }
}

pub(crate) fn tour<S: Fallible + ?Sized>(source: &S, seed: u32) -> Tour<'_, S> {
    let mut inflater = Inflater::new();
    Tour::new(source).objects(|tour, object| {
        let dataset = (object.kind() == ObjectKind::Dataset).then(|| tour.ask(|| object.dataset()));
        let Some(dataset) = dataset.flatten() else { return };
        let Some(scratch_size) = tour.show(|| dataset.scratch_size()) else { return };
        if scratch_size > 2 * MAX_CHUNK_SIZE
            || dataset.datatype().size() > MAX_ELEMENT_SIZE
            || dataset.element_count().is_none_or(|count| count == 0)
        {
            return;
        }
        let mut scratch = vec![0; scratch_size];
        let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
        let word = |at| {
            h5wire::lookup3(
                [seed.into(), object.address(), at].map(u64::to_le_bytes).as_flattened(),
            )
        };
        let choices: Vec<u8> = (0..64).flat_map(|at| word(at).to_le_bytes()).collect();
        let mut choices = Unstructured::new(&choices);
        let picked = pick::selection(dataset.shape(), &mut choices);
        let window = choices.int_in_range(1..=40).unwrap();
        read(tour, &dataset, picked.as_view().unwrap(), &mut decoder, window);
    })
}

fn read<S: Fallible + ?Sized>(
    tour: &mut Tour<'_, S>,
    dataset: &Dataset<'_, S>,
    selection: SelectionRef<'_>,
    decoder: &mut Decoder<'_>,
    window: usize,
) {
    let size = dataset.datatype().size() as usize;
    let count = selection.element_count(dataset.shape()).unwrap() as usize;
    let mut whole = vec![0x5a; count * size];
    let Some(written) = tour.show(|| dataset.read(selection, decoder, &mut whole)) else { return };
    assert_eq!(written, whole.len());
    tour.note(h5wire::lookup3(&whole));

    // A damaged index can answer by the order of the questions, so these may differ there.
    let windows = in_windows(tour, dataset, selection, decoder, window * size);
    tour.expect(windows.as_ref() == Some(&whole), || "windows read other bytes".into());
    let expected = one_by_one(tour, dataset, selection, decoder);
    tour.expect(expected.is_none_or(|bytes| bytes == whole), || "wrong elements".into());

    tour.show(|| dataset.read_numbers(selection, decoder, &mut vec![0f64; count]));
    tour.show(|| dataset.read_numbers(selection, decoder, &mut vec![0i32; count]));
    if let Some(mut plan) = tour.ask(|| dataset.plan(selection)) {
        let mut moved = 0;
        while let Some(Some(_)) = tour.show(|| plan.try_next()) {
            for transfer in plan.transfers() {
                assert!(transfer.to + transfer.len <= whole.len() as u64, "{transfer:?}");
                moved += transfer.len;
            }
        }
        tour.expect(moved == whole.len() as u64, || format!("a plan moves {moved} bytes"));
    }
}

fn in_windows<S: Fallible + ?Sized>(
    tour: &mut Tour<'_, S>,
    dataset: &Dataset<'_, S>,
    selection: SelectionRef<'_>,
    decoder: &mut Decoder<'_>,
    window_size: usize,
) -> Option<Vec<u8>> {
    let (mut all, mut window) = (Vec::new(), vec![0xa5; window_size]);
    let mut reader = dataset.reader(selection, decoder).ok()?;
    loop {
        match tour.ask(|| reader.read(&mut window))? {
            0 => return Some(all),
            size => all.extend(&window[..size]),
        }
    }
}

/// The elements by plain arithmetic on whole data chunks; `None` if those cannot be had.
fn one_by_one<S: Fallible + ?Sized>(
    tour: &mut Tour<'_, S>,
    dataset: &Dataset<'_, S>,
    selection: SelectionRef<'_>,
    decoder: &mut Decoder<'_>,
) -> Option<Vec<u8>> {
    let (shape, size) = (dataset.shape(), dataset.datatype().size() as usize);
    let fill = dataset.fill_value().map_or(vec![0; size], |value| tour.bytes(value));
    let chunk_size = dataset.chunk_size().unwrap_or(0);
    let (mut all, mut decoded, mut decoded_from) = (Vec::new(), Vec::new(), None);
    decoded.resize(usize::try_from(chunk_size).ok().filter(|&size| size <= MAX_CHUNK_SIZE)?, 0);

    for index in selection.runs(shape).unwrap().flat_map(|run| run.start..run.start + run.len) {
        let mut element = fill.clone();
        if let Storage::Compact(data) | Storage::Contiguous(Some(data)) = dataset.storage() {
            tour.ask(|| data.read_at(index * size as u64, &mut element))?;
        } else if let Some(chunk_shape) = dataset.chunk_shape() {
            let at = coordinates(index, shape);
            if let Some(chunk) = tour.ask(|| dataset.chunk_finder()?.find(&at))? {
                if decoded_from.replace(chunk.span().offset()) != Some(chunk.span().offset()) {
                    tour.ask(|| dataset.decode_chunk(chunk, decoder, &mut decoded))?;
                }
                let sides = at.iter().zip(chunk_shape);
                let within = sides.fold(0, |index, (at, side)| index * side + at % side);
                element.copy_from_slice(&decoded[within as usize * size..][..size]);
            }
        }
        all.extend(element);
    }
    Some(all)
}

fn coordinates(mut index: u64, shape: &[u64]) -> Vec<u64> {
    let mut at = vec![0; shape.len()];
    for (coordinate, size) in at.iter_mut().zip(shape).rev() {
        (*coordinate, index) = (index % size, index / size);
    }
    at
}
