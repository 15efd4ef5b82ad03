//! Streams that no plug-in of the fixtures' script writes.

use h5wire::Reason;
use h5wire::message::FilterId;
use h5wire_codecs::Codecs;
use h5wire_reader::{Decoder, Pipeline};

use crate::Chunk;

fn reason(chunk: Chunk) -> Reason {
    chunk.decode().unwrap_err().reason()
}

#[test]
fn quantizers_leave_the_data_alone() {
    for id in [FilterId::BITGROOM, FilterId::GRANULAR_BITROUND, FilterId::BITROUND] {
        assert_eq!(Chunk::new(id, &[3, 4], b"data", 4).decode().unwrap(), b"data");
    }
}

#[test]
fn lzo_has_no_framing() {
    // Four literals, 8 bytes from 4 back, and the end.
    let stream = [21, b'a', b'b', b'c', b'd', 0xec, 0, 17, 0, 0];
    assert_eq!(Chunk::new(FilterId::LZO, &[], &stream, 12).decode().unwrap(), b"abcdabcdabcd");
    assert_eq!(reason(Chunk::new(FilterId::LZO, &[], &stream[..8], 12)), Reason::FilterData);
}

#[test]
fn a_match_cannot_start_before_the_output() {
    assert_eq!(Chunk::new(FilterId::LZF, &[], &[0, 7, 0x20, 0], 4).decode().unwrap(), [7; 4]);
    assert_eq!(reason(Chunk::new(FilterId::LZF, &[], &[0, 7, 0x20, 1], 4)), Reason::FilterData);
}

#[test]
fn zstandard_frames_follow_each_other_and_have_their_checksums_verified() {
    // `zstd --check` made this of six times "abc", with a window of 2 MiB and no stated size.
    let frame =
        b"\x28\xb5\x2f\xfd\x04\x58\x4d\x00\x00\x18\x61\x62\x63\x01\x00\x76\x6e\x08\xeb\xfe\x13\x27";
    let skippable = b"\x53\x2a\x4d\x18\x02\0\0\0hi";
    let mut chunk = Chunk::new(FilterId::ZSTD, &[], &[&frame[..], skippable, frame].concat(), 36);
    assert_eq!(chunk.decode().unwrap(), b"abc".repeat(12));
    *chunk.stored.last_mut().unwrap() ^= 1;
    assert_eq!(reason(chunk), Reason::FilterData);
}

#[test]
fn deflate_agrees_with_the_readers_inflater() {
    for len in [100, 50_000] {
        let data: Vec<u8> = (0..len).map(|index: u32| (index * index / 977) as u8).collect();
        let stream = miniz_oxide::deflate::compress_to_vec_zlib(&data, 6);
        let (filters, cut) = ([(FilterId::DEFLATE, [6])], &stream[..stream.len() - 1]);
        for (stored, size) in [(&*stream, len), (&stream, len / 2), (&stream, len + 1), (cut, len)]
        {
            let (mut scratch, mut out) = (vec![0; size as usize], vec![0; size as usize]);
            let mut codecs = Codecs::new();
            let mut decoder = Decoder::new(&mut scratch).with_codec(&mut codecs);
            let outcome = Pipeline::new(&filters).decode(stored, &mut decoder, &mut out);
            let inflated = Chunk::new(FilterId::DEFLATE, &[6], stored, size as usize).decode();
            assert_eq!(outcome.map(|()| out), inflated);
            assert_eq!(inflated.is_ok_and(|out| out == data), stored == stream && size == len);
        }
    }
}

#[test]
fn blosc_blocks_cannot_share_their_bytes() {
    let blocks = |count: u32| {
        let start = 16 + 4 * count;
        let header = [0x0110_0102, 100 * count, 100, start + 104];
        let words = header.into_iter().chain((0..count).map(|_| start)).chain([100]);
        let stored: Vec<u8> = words.flat_map(u32::to_le_bytes).chain([9; 100]).collect();
        Chunk::new(FilterId::BLOSC, &[], &stored, 100 * count as usize)
    };
    assert_eq!(blocks(1).decode().unwrap(), [9; 100]);
    assert_eq!(reason(blocks(2)), Reason::FilterData);
}

#[test]
fn an_unknown_filter_is_missing_unless_it_was_skipped() {
    let (filters, mut codecs) = ([(FilterId::LZF, []), (FilterId(405), [])], Codecs::new());
    let (pipeline, decoder) = (Pipeline::new(&filters), Decoder::default().with_codec(&mut codecs));
    assert_eq!(pipeline.missing_filter(&decoder), Some(FilterId(405)));
    assert_eq!(pipeline.skipping(0b10).missing_filter(&decoder), None);
    assert_eq!(reason(Chunk::new(FilterId(405), &[], &[0], 1)), Reason::MissingFilter);
}
