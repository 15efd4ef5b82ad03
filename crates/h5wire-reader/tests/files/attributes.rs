//! Attributes of datasets, and those with no value.

use h5wire::Reason;
use h5wire::message::MessageKind;
use h5wire_reader::{Axis, Decoder, SelectionRef};

use crate::image::{Image, reason};

#[test]
fn a_dataset_has_its_attributes_and_whole_axes() {
    let image = Image::of("example");
    let time = image.file().dataset("run/time").unwrap();
    assert_eq!(time.attribute("units").unwrap().string().unwrap().bytes(), b"seconds");
    assert_eq!(reason(time.attribute("unit")), Reason::NoSuchAttribute);

    let (all, mut seconds) = (SelectionRef::regular(&[Axis::ALL]).unwrap(), [0u32; 40]);
    assert_eq!(time.read_numbers(all, &mut Decoder::default(), &mut seconds), Ok(40));
    assert_eq!(seconds[39], 39 * 60);
    let plane = SelectionRef::regular(&[Axis::ALL; 2]).unwrap();
    assert_eq!(reason(time.plan(plane)), Reason::RankMismatch);
}

#[test]
fn a_null_dataspace_is_an_empty_string_and_no_strings() {
    // As h5py writes `Empty("S1")`: a name, a string type and a null dataspace, each padded.
    let head = [1, 0, 2, 0, 8, 0, 4, 0];
    let parts = [head, *b"a\0\0\0\0\0\0\0", [0x13, 1, 0, 0, 1, 0, 0, 0], [2, 0, 0, 2, 0, 0, 0, 0]];
    let mut image = Image::of("example");
    let address = image.append_header(&[(MessageKind::ATTRIBUTE, 0, parts.as_flattened())]);
    let attribute = image.file().object_at(address).unwrap().attribute("a").unwrap();
    assert_eq!(attribute.string().unwrap().bytes(), b"");
    assert_eq!(attribute.strings().unwrap().count(), 0);
}
