//! Filters, cache images and filtered heaps.

use h5wire_file::h5wire::Reason;
use h5wire_file::h5wire::message::FilterId;
use h5wire_file::{Codec, CodecError, File, LinkTarget, Options};

use crate::{fixture, fixture_bytes, position};

#[test]
fn the_callers_codec_comes_before_the_built_in_ones() {
    struct Ones;
    impl Codec for Ones {
        fn supports(&self, id: FilterId) -> bool {
            id == FilterId::LZF
        }
        fn decode(
            &mut self,
            _: FilterId,
            _: &[u32],
            _: &[u8],
            out: &mut [u8],
        ) -> Result<usize, CodecError> {
            out.fill(1);
            Ok(3000)
        }
    }
    let read = |options: Options, name| -> Vec<i16> {
        let file = options.open_bytes(fixture_bytes("codecs/compressors.h5")).unwrap();
        file.dataset(name).unwrap().read().unwrap()
    };
    assert_eq!(read(Options::new().codec(|| Ones), "lzf"), [0x0101; 1500]);
    assert_eq!(read(Options::new().codec(|| Ones), "bzip2"), read(Options::new(), "lzf"));
}

#[test]
fn a_cache_image_stands_for_the_metadata() {
    let name = "codecs/cache_image.h5";
    for file in [fixture(name), File::from_bytes(fixture_bytes(name)).unwrap()] {
        let values: Vec<u8> =
            file.dataset("paged").unwrap().slice("1089:1092").unwrap().read().unwrap();
        assert_eq!(values, [0, 5, 0]);
        let text: String = file.root().unwrap().attribute("text").unwrap().read().unwrap();
        assert_eq!(text, "in a global heap");
    }
    let mut bytes = fixture_bytes(name);
    let inside = position(&bytes, b"in a global heap");
    bytes[inside] ^= 1;
    assert_eq!(File::from_bytes(bytes).unwrap_err().fault().unwrap().reason(), Reason::Checksum);
}

#[test]
fn a_filtered_heap_gives_its_links() {
    let file = fixture("codecs/filtered_heaps.h5");
    let entries: Vec<_> = file.walk().map(Result::unwrap).collect();
    assert_eq!(entries.len(), 3 + 10 + 150);
    let soft =
        entries.iter().filter(|entry| matches!(entry.link().target(), LinkTarget::Soft { .. }));
    assert_eq!(soft.count(), 151);
    for path in
        ["root_block/link 8", "root_block/huge", "many_blocks/link 0", "many_blocks/link 149"]
    {
        assert_eq!(file.dataset(path).unwrap().read::<Vec<u8>>().unwrap(), [1, 8, 15], "{path}");
    }
}

#[test]
fn a_fault_in_a_decoded_heap_block_is_at_the_stored_one() {
    struct Misspelling;
    impl Codec for Misspelling {
        fn supports(&self, id: FilterId) -> bool {
            id == FilterId::DEFLATE
        }
        fn decode(
            &mut self,
            id: FilterId,
            parameters: &[u32],
            input: &[u8],
            out: &mut [u8],
        ) -> Result<usize, CodecError> {
            h5wire_codecs::Codecs::new().decode(id, parameters, input, out).inspect(|_| out[0] = 0)
        }
    }
    let bytes = fixture_bytes("codecs/filtered_heaps.h5");
    let file = Options::new().codec(|| Misspelling).open_bytes(bytes.clone()).unwrap();
    let error = file.object("many_blocks/link 0").unwrap_err();
    let (reason, offset) = error.fault().map(|it| (it.reason(), it.offset())).unwrap();
    assert_eq!(reason, Reason::Signature);
    // That is how a zlib stream starts.
    assert_eq!(bytes[offset as usize..][..2], [0x78, 0x9c]);
    assert!(error.to_string().contains(&format!(" at byte {offset}: ")), "{error}");
}

#[test]
fn decoded_heaps_stay_under_the_memory_limit() {
    let options = Options::new().memory_limit(100_000);
    let file = options.open_bytes(fixture_bytes("codecs/filtered_heaps.h5")).unwrap();
    let error = file.walk().find_map(Result::err).unwrap();
    assert_eq!(error.fault().unwrap().reason(), Reason::TooLarge);
}

#[test]
fn narrowed_integers_read_alike_as_their_own_type_and_as_a_wider_one() {
    let file = fixture("codecs/nbit.h5");
    let (small, signed) =
        (file.dataset("small").unwrap(), file.dataset("signed_at_offset").unwrap());
    let wide = |dataset: &h5wire_file::Dataset| dataset.read::<Vec<i64>>().unwrap();
    assert!(small.read::<Vec<u8>>().unwrap().into_iter().map(i64::from).eq(wide(&small)));
    assert!(signed.read::<Vec<i32>>().unwrap().into_iter().map(i64::from).eq(wide(&signed)));
    assert!(wide(&signed).iter().any(|&value| value < 0));
}
