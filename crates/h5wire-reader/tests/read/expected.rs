//! Every fixture, against what libhdf5 reads from it.

use h5wire_reader::h5wire::selection::SelectionRef;
use h5wire_reader::{Dataset, File, Source};
use serde_json::Value;

use crate::common::{Device, decoding, fixture, fixture_names, objects, read};

const CRC32: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

fn check_bytes<S: Source<Error: std::fmt::Debug> + ?Sized>(
    dataset: &Dataset<S>,
    crc32: u64,
    name: &str,
) {
    let all = SelectionRef::ALL;
    assert_eq!(u64::from(CRC32.checksum(&read(dataset, all).unwrap())), crc32, "{name}");
    let is_long = dataset.element_count() > Some(2000);
    for elements in [1, 7, 4096].into_iter().skip(if is_long { 2 } else { 0 }) {
        let mut window = vec![0; elements * dataset.datatype().size() as usize];
        let streamed = decoding(dataset, |decoder| dataset.crc32(all, decoder, &mut window));
        assert_eq!(u64::from(streamed.unwrap()), crc32, "{name} by {elements}");
    }
}

#[test]
fn datasets_have_the_bytes_that_libhdf5_reads() {
    let mut checked = 0;
    for name in fixture_names() {
        let device = Device::new(fixture(&name));
        for object in objects(&name).iter().filter(|object| object["kind"] == "dataset") {
            let Some(crc32) = object["crc32"].as_u64() else { continue };
            let path = object["path"].as_str().unwrap();
            let name = format!("{name} {path}");
            check_bytes(
                &File::open(&device.bytes[..]).unwrap().dataset(path).unwrap(),
                crc32,
                &name,
            );
            check_bytes(&File::open(&device).unwrap().dataset(path).unwrap(), crc32, &name);
            checked += 1;
        }
    }
    assert!(checked > 150, "{checked}");
}

/// The values of a dataset or an attribute of floats or integers, as the one or the other.
fn numbers(expected: &Value) -> Option<Result<Vec<f64>, Vec<i128>>> {
    let values = expected["values"].as_array()?.iter();
    match expected["datatype"]["class"].as_str()? {
        "float" => Some(Ok(values.map(|value| value.as_f64().unwrap()).collect())),
        "integer" => Some(Err(values.map(|value| value.to_string().parse().unwrap()).collect())),
        _ => None,
    }
}

#[test]
fn datasets_and_attributes_have_the_numbers_that_libhdf5_reads() {
    macro_rules! both {
        ($expected:expr, |$values:ident| $check:expr) => {
            match numbers($expected) {
                Some(Ok($values)) => $check,
                Some(Err($values)) => $check,
                None => {}
            }
        };
    }
    let mut checked = 0;
    for name in fixture_names() {
        let bytes = fixture(&name);
        for expected in objects(&name) {
            let path = expected["path"].as_str().unwrap();
            let object = File::open(&bytes[..]).unwrap().object(path).unwrap();
            for (key, attribute) in expected["attributes"].as_object().into_iter().flatten() {
                both!(attribute, |values| {
                    let mut found = values[..0].to_vec();
                    object
                        .attribute(key)
                        .unwrap()
                        .numbers()
                        .unwrap()
                        .for_each(|n| found.push(n.unwrap()));
                    assert_eq!(found, values, "{name} {path} {key}");
                });
            }
            if expected["crc32"].is_null() {
                continue;
            }
            both!(&expected, |values| {
                let dataset = object.dataset().unwrap();
                let mut found: Vec<_> = values.iter().map(|_| 99u8.into()).collect();
                let count = decoding(&dataset, |decoder| {
                    dataset.read_numbers(SelectionRef::ALL, decoder, &mut found)
                });
                assert_eq!((count, found), (Ok(values.len()), values), "{name} {path}");
                checked += 1;
            });
        }
    }
    assert!(checked > 50, "{checked}");
}
