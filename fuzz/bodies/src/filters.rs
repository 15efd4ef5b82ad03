//! A pipeline of any filters, with any parameters, on any bytes.
//!
//! An input is the decoded size, the number of filters, each filter's id, number of parameters and
//! parameters, and then the stored bytes.

use h5wire::message::FilterId;
use h5wire_codecs::Codecs;
use h5wire_fuzzkit::arbitrary::{self, Unstructured};
use h5wire_reader::{Decoder, File, Pipeline};

const MAX_FILTERS: u8 = 4;

type Filters = Vec<(FilterId, Vec<u32>)>;

fn parse(input: &mut Unstructured<'_>) -> arbitrary::Result<(u16, Filters)> {
    let (size, count) = input.arbitrary::<(u16, u8)>()?;
    let filter = |_| {
        let (id, count) = input.arbitrary::<(u16, u8)>()?;
        Ok((FilterId(id), (0..count).map(|_| input.arbitrary()).collect::<Result<_, _>>()?))
    };
    Ok((size, (0..count % MAX_FILTERS).map(filter).collect::<Result<_, _>>()?))
}

/// The outcome does not depend on what the buffers held, and keeps to the table's bounds.
pub fn run(input: &[u8]) {
    let mut input = Unstructured::new(input);
    let Ok((size, filters)) = parse(&mut input) else { return };
    let (pipeline, stored, mut codecs) =
        (Pipeline::new(&filters), input.take_rest(), Codecs::new());
    let [first, second] = [0, 0xff].map(|dirt| {
        let mut scratch = vec![dirt; pipeline.scratch_size(size.into()).unwrap()];
        let (mut decoder, mut out) =
            (Decoder::new(&mut scratch).with_codec(&mut codecs), vec![dirt; size.into()]);
        pipeline.decode(stored, &mut decoder, &mut out).map(|()| out)
    });
    assert_eq!(first, second);
    let most = pipeline.max_decoded_size(stored.len() as u64);
    assert!(first.is_err() || most.is_none_or(|most| most >= size.into()));
}

/// An input for the first data chunk of each dataset in a file's root group, where that fits one.
pub fn seeds(file: &[u8]) -> Vec<Vec<u8>> {
    let Ok(root) = File::from_bytes(file).and_then(|file| file.root()) else { return Vec::new() };
    let seed = |link: h5wire_reader::Link<'_>| {
        let dataset = root.get(link.name().bytes()).ok()?.dataset().ok()?;
        let mut seed = u16::try_from(dataset.chunk_size()?).ok()?.to_le_bytes().to_vec();
        seed.push(dataset.filters().count().try_into().ok()?);
        for filter in dataset.filters().flatten() {
            let values: Vec<u32> = (0..).map_while(|index| filter.parameter(index).ok()?).collect();
            seed.extend(filter.id().0.to_le_bytes());
            seed.push(values.len().try_into().ok()?);
            seed.extend(values.into_iter().flat_map(u32::to_le_bytes));
        }
        seed.extend(dataset.chunks().ok()?.next()?.ok()?.span().bytes());
        Some(seed)
    };
    root.links().into_iter().flatten().flatten().filter_map(seed).collect()
}
