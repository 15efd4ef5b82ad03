//! Repair after changes of data. The `prove_repair` example has the test for all metadata.

use anyhow::{Context, Result};
use h5wire::Reason;
use h5wire::message::FilterId;
use h5wire::selection::SelectionRef;
use h5wire_fuzzkit::repair;
use h5wire_reader::{Decoder, File, Inflater, LinkTarget};

const FILTERS: &[u8] = include_bytes!("../../../fixtures/filters_v2.h5");

/// The address of a dataset whose only filter is Fletcher-32, and where its first chunk ends.
fn summed_dataset() -> Result<(u64, usize)> {
    let file = File::open(FILTERS)?;
    for link in file.root()?.links()? {
        let LinkTarget::Hard(address) = link?.target() else { continue };
        let Ok(dataset) = file.object_at(address)?.dataset() else { continue };
        if dataset.filters().flatten().map(|filter| filter.id()).eq([FilterId::FLETCHER32]) {
            let chunk = dataset.chunks()?.next().context("no chunk")??.span();
            return Ok((address, chunk.offset().strict_add(chunk.len()).try_into()?));
        }
    }
    anyhow::bail!("no such dataset")
}

fn read(image: &[u8], address: u64) -> Result<usize, Option<Reason>> {
    let (mut scratch, mut out, mut inflater) =
        (vec![0; 1 << 16], vec![0; 1 << 16], Inflater::new());
    let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
    let dataset = File::open(image).and_then(|file| file.object_at(address)?.dataset());
    let size = dataset.and_then(|dataset| dataset.read(SelectionRef::ALL, &mut decoder, &mut out));
    size.map_err(|error| error.format().map(h5wire::Error::reason))
}

#[test]
fn a_changed_data_chunk_reads_again() -> Result<()> {
    let ((address, end), mut image) = (summed_dataset()?, FILTERS.to_vec());
    image[end - 5] ^= 0x40;
    assert_eq!(read(&image, address), Err(Some(Reason::Fletcher32)));
    assert_eq!(repair(&mut image), 1);
    assert!(read(&image, address).is_ok());
    Ok(())
}

#[test]
fn a_zeroed_fletcher32_is_restored() -> Result<()> {
    let ((_, end), mut image) = (summed_dataset()?, FILTERS.to_vec());
    image[end - 4..end].fill(0);
    assert_eq!((repair(&mut image), &*image), (1, FILTERS));
    Ok(())
}

#[test]
fn a_fletcher32_in_the_old_byte_order_is_kept() -> Result<()> {
    let ((_, end), mut image) = (summed_dataset()?, FILTERS.to_vec());
    image[end - 4..end].chunks_mut(2).for_each(<[u8]>::reverse);
    assert_ne!(image, FILTERS);
    assert_eq!(repair(&mut image), 0);
    Ok(())
}

#[test]
fn bytes_that_are_no_file_are_kept() {
    assert_eq!(repair(&mut []), 0);
    assert_eq!(repair(&mut [0x89; 2000]), 0);
}
