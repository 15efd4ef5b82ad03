//! A buffer that is too small is told the size that it needs.

use h5wire::ErrorKind;
use h5wire_reader::{File, Result};

use crate::devices::Device;
use crate::fixture::Fixture;

#[track_caller]
fn assert_asks_for_enough<'a>(load: impl Fn(&mut [u8]) -> Result<(), Device<'a>>) {
    let refusal = |size: usize| load(&mut vec![0; size]).unwrap_err().format().unwrap();
    let needed = refusal(0).needed().unwrap();
    let one_short = refusal(needed as usize - 1);
    assert_eq!((one_short.kind(), one_short.needed()), (ErrorKind::BufferTooSmall, Some(needed)));
    load(&mut vec![0; needed as usize]).unwrap();
}

#[test]
fn each_load_names_its_size() {
    let fixture = Fixture::named("example");
    let device = Device::new(&fixture.bytes);
    let dataset = File::open(&device).unwrap().object("run/temperature").unwrap();
    let units = dataset.attribute("units").unwrap();

    assert_asks_for_enough(|buf| units.name().load(buf).map(drop));
    assert_asks_for_enough(|buf| units.string()?.load(buf).map(drop));
    assert_asks_for_enough(|buf| dataset.datatype()?.load(buf).map(drop));
    assert_asks_for_enough(|buf| dataset.dataspace()?.load(buf).map(drop));
    assert_asks_for_enough(|buf| dataset.layout(buf).map(drop));
    assert_asks_for_enough(|buf| dataset.messages().next().unwrap()?.load(buf).map(drop));
}

#[test]
fn a_slice_needs_no_buffer_and_is_not_copied() {
    let fixture = Fixture::named("example");
    let dataset = File::open(&fixture.bytes[..]).unwrap().object("run/temperature").unwrap();
    let units = dataset.attribute("units").unwrap().string().unwrap().load(&mut []).unwrap();
    assert_eq!(units, b"kelvin");
    assert!(fixture.bytes.as_ptr_range().contains(&units.as_ptr()));
}
