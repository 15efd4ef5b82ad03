//! The fixtures decode to the bytes that libhdf5 reads. `tools/fixtures/codecs.py` has their recipes.

use h5wire_codecs::Codecs;
use h5wire_reader::{Decoder, File, Inflater, Pipeline, SelectionRef};

use crate::{Chunk, fixture};

const CRC32: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

/// One codec serves all of a file's datasets, and the scratch starts dirty.
fn agrees(name: &str, count: usize) {
    let ((bytes, datasets), mut codecs) = (fixture(name), Codecs::new());
    assert_eq!(datasets.len(), count);
    for expected in datasets {
        let path = expected["path"].as_str().unwrap();
        let dataset = File::from_bytes(&bytes).unwrap().dataset(path).unwrap();
        let (mut scratch, mut inflater) =
            (vec![0xa5; dataset.scratch_size().unwrap()], Inflater::new());
        let mut decoder =
            Decoder::new(&mut scratch).with_inflater(&mut inflater).with_codec(&mut codecs);
        let size = dataset.element_count().unwrap() * u64::from(dataset.datatype().size());
        let mut out = vec![0; size as usize];
        let outcome = dataset.read(SelectionRef::ALL, &mut decoder, &mut out);
        assert!(outcome.is_ok(), "{path}: {outcome:?}");
        assert_eq!(expected["crc32"], CRC32.checksum(&out), "{path}");

        let chunk = Chunk::of(&bytes, path);
        assert_eq!(chunk.decode().unwrap(), out[..chunk.size], "{path}");
        let most = Pipeline::new(&chunk.filters).max_decoded_size(chunk.stored.len() as u64);
        assert!(most.is_none_or(|most| most >= chunk.size as u64), "{path}");
    }
}

#[test]
fn szip_with_padded_scanlines_and_every_coding() {
    agrees("szip", 13);
}

#[test]
fn nbit_with_offsets_nested_types_and_nothing_packed() {
    agrees("nbit", 9);
}

#[test]
fn scale_offset_with_fill_values_and_every_width() {
    agrees("scale_offset", 11);
}

#[test]
fn lzf_lz4_bzip2_zstandard_and_vbz() {
    agrees("compressors", 18);
}

#[test]
fn bitshuffle_with_a_short_block_and_a_raw_tail() {
    agrees("bitshuffle", 11);
}

#[test]
fn blosc_with_each_compressor_and_a_block_left_unshuffled() {
    agrees("blosc", 21);
}

#[test]
fn blosc2_with_shorthands_and_padded_boxes() {
    agrees("blosc2", 9);
}

#[test]
fn zfp_in_each_type_rank_and_mode() {
    agrees("zfp", 4);
}
