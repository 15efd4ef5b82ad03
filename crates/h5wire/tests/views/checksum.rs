//! lookup3, whole and streamed.

use h5wire::{Lookup3, lookup3};

#[test]
fn the_published_values_come_out() {
    assert_eq!(lookup3(b""), 0xdead_beef);
    assert_eq!(lookup3(b"Four score and seven years ago"), 0x1777_0551);
}

/// Each way for a text to end: short of a block, on a block, and after one.
#[test]
fn libhdf5s_values_come_out() {
    let bytes: Vec<u8> = (1..=40).collect();
    for (len, expected) in [
        (1, 0x04ec_883b),
        (5, 0xf855_54a4),
        (11, 0x1894_f68c),
        (12, 0x2471_b813),
        (13, 0xe7d7_a0e5),
        (15, 0x0cbb_e541),
        (16, 0x29fb_5548),
        (17, 0x1738_11e1),
        (24, 0xa118_8176),
        (25, 0x7d6f_b9a4),
        (40, 0xdfa0_596b),
    ] {
        assert_eq!(lookup3(&bytes[..len]), expected, "{len} bytes");
    }
}

#[test]
fn any_split_gives_the_same_hash() {
    let bytes: Vec<u8> = (0..64).map(|i| i ^ 0xa5).collect();
    for len in 0..=bytes.len() {
        for piece in 1..=26 {
            let mut hash = Lookup3::new(len as u64);
            for piece in bytes[..len].chunks(piece) {
                hash.update(piece);
                hash.update(&[]);
            }
            assert_eq!(hash.finish(), lookup3(&bytes[..len]), "{len} by {piece}");
        }
    }
}
