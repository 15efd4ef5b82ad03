//! Conversions, against Rust's own casts.

use h5wire_reader::h5wire::Reason;
use h5wire_reader::h5wire::message::{DatatypeRef, NumberType};
use h5wire_reader::h5wire::selection::SelectionRef;
use h5wire_reader::{Decoder, File, Number};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::common::fixture;

fn format(datatype: &[u8]) -> NumberType {
    DatatypeRef::parse(datatype, Default::default()).unwrap().number().unwrap()
}

/// A little-endian float with its mantissa lowest, then its exponent and its sign.
fn float(size: u8, exponent: u8, mantissa: u8, is_implied: bool) -> NumberType {
    let (sign, [low, high]) = (exponent + mantissa, ((1u16 << (exponent - 1)) - 1).to_le_bytes());
    let head = [0x11, u8::from(is_implied) << 5, sign, 0, size, 0, 0, 0, 0, 0, sign + 1, 0];
    format(&[&head[..], &[mantissa, exponent, 0, mantissa, low, high, 0, 0]].concat())
}

#[test]
fn floats_round_as_the_hardware_does() {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let (single, double) = (float(4, 8, 23, true), float(8, 11, 52, true));
    for _ in 0..20_000 {
        // Exponents around the range of `f32`, and often a short mantissa, which makes ties.
        let mantissa = rng.random::<u64>() >> 12 & u64::MAX << rng.random_range(0..52);
        let bits =
            rng.random_range(0..2u64) << 63 | rng.random_range(860..1160u64) << 52 | mantissa;
        let (wide, bytes) = (f64::from_bits(bits), bits.to_le_bytes());
        let narrow = Some(wide as f32).filter(|narrow| narrow.is_finite());
        assert_eq!(
            f32::from_stored(double, &bytes).ok().map(f32::to_bits),
            narrow.map(f32::to_bits)
        );
        let whole =
            (wide.fract() == 0.0 && wide as i128 == i128::from(wide as i64)).then_some(wide as i64);
        assert_eq!(i64::from_stored(double, &bytes).ok(), whole, "{wide}");
        let narrow = wide as f32;
        assert_eq!(f64::from_stored(single, &narrow.to_le_bytes()), Ok(narrow.into()));
    }
}

#[test]
fn half_and_extended_precision() {
    let half = |bits: u16| f32::from_stored(float(2, 5, 10, true), &bits.to_le_bytes()).unwrap();
    assert_eq!(
        [0x7bff, 0x0001, 0xfc00].map(half),
        [65504.0, 1.0 / 16_777_216.0, f32::NEG_INFINITY]
    );
    assert!(half(0x7e00).is_nan());
    assert_eq!(u8::from_stored(float(2, 5, 10, true), &[0, 0x7e]), Err(Reason::ValueRange));

    let x87 = |bits: u128| f64::from_stored(float(16, 15, 64, false), &bits.to_le_bytes());
    assert_eq!(x87(0x4000_c90f_daa2_2168_c235), Ok(std::f64::consts::PI));
    assert_eq!(x87(0x7fff_8000_0000_0000_0000), Ok(f64::INFINITY));
    assert_eq!(x87(0x7ffe_8000_0000_0000_0000), Err(Reason::ValueRange));
}

#[test]
fn an_integer_is_exact_or_refused() {
    let int32 = format(&[0x10, 8, 0, 0, 4, 0, 0, 0, 0, 0, 32, 0]);
    assert_eq!(f32::from_stored(int32, &(1i32 << 30).to_le_bytes()), Ok(1_073_741_824.0));
    assert_eq!(f32::from_stored(int32, &16_777_217i32.to_le_bytes()), Err(Reason::ValueRange));
    assert_eq!(u64::from_stored(int32, &[0xff; 4]), Err(Reason::ValueRange));
    assert_eq!(i8::from_stored(int32, &(-128i32).to_le_bytes()), Ok(-128));
    assert_eq!(i8::from_stored(int32, &[0; 3]), Err(Reason::NumberFormat));

    let big_endian_bits_3_to_12 = format(&[0x10, 9, 0, 0, 2, 0, 0, 0, 3, 0, 10, 0]);
    assert_eq!(i16::from_stored(big_endian_bits_3_to_12, &[0b1011_0000, 0b0000_1111]), Ok(-511));
}

#[test]
fn a_dataset_refuses_what_it_cannot_give() {
    let refusal = |name, path| {
        let bytes = fixture(name);
        let dataset = File::open(&bytes[..]).unwrap().dataset(path).unwrap();
        let count = dataset.read_numbers(SelectionRef::ALL, &mut Decoder::default(), &mut [0i8; 8]);
        count.err().map(|error| error.format().unwrap().reason())
    };
    assert_eq!(refusal("layouts_latest", "filled"), Some(Reason::ValueRange));
    assert_eq!(refusal("datatypes_v1", "compound"), Some(Reason::WrongType));
    assert_eq!(refusal("datatypes_v1", "half"), None);
}
