//! The codecs, cache images and filtered heaps.

use h5wire_check::{FilterId, Options, Policy, Structure, Validator, Verdict};
use h5wire_reader::{Codec, CodecError};

use crate::image::{Image, options};

/// Each finding's code and offset.
fn found(image: &Image) -> Vec<(&'static str, u64)> {
    let report = image.check(&options(|options| options.deep = true));
    report.findings.iter().map(|finding| (finding.code, finding.offset)).collect()
}

#[test]
fn the_fixtures_have_no_finding() {
    let names =
        "szip nbit scale_offset compressors bitshuffle blosc blosc2 cache_image filtered_heaps";
    for name in names.split(' ') {
        assert_eq!(found(&Image::of(&format!("codecs/{name}"))), [], "{name}");
    }
}

#[test]
fn damage_behind_a_codec_is_found() {
    let image = Image::of("codecs/compressors");
    let chunk = image.first_chunk_of("zstd_1");
    assert_eq!(found(&image.flip(chunk)), [("bad-filter-data", chunk)]);
}

#[test]
fn damage_to_a_filtered_heap_is_found_at_the_stored_block() {
    for structure in [Structure::HeapDirectBlock, Structure::HeapHugeObject] {
        let image = Image::of("codecs/filtered_heaps");
        let block = image.start_of(structure, 0);
        let report = image.flip(block + 9).check(&options(|_| ()));
        let first = &report.findings[0];
        assert_eq!(
            (report.verdict, first.structure, first.offset),
            (Verdict::Corrupt, structure, block)
        );
    }
}

#[test]
fn a_heaps_filter_can_be_the_callers_and_need_a_plugin() {
    const OWN: FilterId = FilterId(200);
    struct Renumbered;
    impl Codec for Renumbered {
        fn supports(&self, id: FilterId) -> bool {
            id == OWN
        }
        fn decode(
            &mut self,
            _: FilterId,
            parameters: &[u32],
            input: &[u8],
            out: &mut [u8],
        ) -> Result<usize, CodecError> {
            h5wire_codecs::Codecs::new().decode(FilterId::DEFLATE, parameters, input, out)
        }
    }
    // There the header of the first heap has the id of its first filter, which is deflate.
    let image = Image::of("codecs/filtered_heaps").field(Structure::FractalHeap, 0, 156, 200);
    let codes = |validator: Validator| {
        let findings = validator.check(&image.bytes[..]).unwrap().findings;
        Vec::from_iter(findings.iter().map(|finding| finding.code))
    };
    let strict = || Validator::new(Options::new(Policy::UNTRUSTED)).codecs(|| Renumbered);
    assert_eq!(image.check(&Options::default()).verdict, Verdict::Unsupported);
    assert_eq!(codes(strict()), ["needs-plugin"]);
    assert_eq!(codes(strict().allow_filters([OWN])), [""; 0]);
}

#[test]
fn damage_to_an_entry_is_found_in_the_image() {
    let image = Image::of("codecs/cache_image");
    let header = image.find(b"FAHD");
    assert!(header > image.start_of(Structure::CacheImage, 0));
    assert_eq!(found(&image.set(header + 4, [9]))[0], ("bad-version", header + 4));
    let flipped = found(&Image::of("codecs/cache_image").flip(header));
    assert_eq!(Vec::from_iter(flipped.iter().map(|it| it.0)), ["bad-signature", "bad-checksum"]);
}

#[test]
fn an_entry_cannot_cover_another_structure() {
    let image = Image::of("codecs/cache_image");
    // An entry's address and size lie just before its bytes.
    let (address, other) = (image.find(b"GCOL") - 16, image.start_of(Structure::CacheImage, 0));
    let moved = image.set(address, other.to_le_bytes());
    assert!(found(&moved).iter().any(|&(code, _)| code == "overlap"));
}
