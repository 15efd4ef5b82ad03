//! Records, conversions, dimensions and strides.

use h5wire_file::{Dimension, ErrorKind, File, Number, PackedStrings, Reference, Value};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{expected, fixture, fixture_bytes, position};

#[derive(Debug, Deserialize, PartialEq)]
enum Sky {
    Clear,
    Rain,
}

#[derive(Deserialize, Serialize)]
struct Station {
    id: u32,
    name: String,
    position: [f64; 2],
    is_manned: bool,
    sky: u8,
    readings: Vec<i64>,
    sensor: Sensor,
    site: Option<u64>,
}

#[derive(Deserialize, Serialize)]
struct Sensor {
    model: String,
    gain: f32,
}

#[test]
fn records_are_those_that_h5py_reads() {
    let stations = fixture("records.h5").dataset("stations").unwrap().elements();
    let records: Vec<Station> = stations.read_records().unwrap();
    assert_eq!(json!(records), expected("stations")[0]["stations"]);
}

#[test]
fn chosen_fields_are_read_alone() {
    #[derive(Deserialize)]
    struct Weather {
        sky: Sky,
    }
    let stations = fixture("records.h5").dataset("stations").unwrap().slice("1::-1").unwrap();
    let weather: Vec<Weather> = stations.read_records().unwrap();
    assert!(weather.into_iter().map(|it| it.sky).eq([Sky::Clear, Sky::Rain]));
    let pairs: Vec<(String, u16)> =
        stations.fields(["name", "id"]).unwrap().read_records().unwrap();
    assert_eq!(pairs, [("Zürich".into(), 2), ("Oslo".into(), 1)]);
    let gain = stations.field("sensor").unwrap().field("gain").unwrap();
    assert_eq!(gain.read::<Vec<f64>>().unwrap(), [2.0, 0.5]);
    assert_eq!(stations.field("id").unwrap().read::<Vec<u16>>().unwrap(), [2, 1]);
    let readings: Vec<Vec<i8>> = stations.field("readings").unwrap().read().unwrap();
    assert_eq!(readings, [vec![], vec![3, -1, 4]]);
    let values: Vec<Value> = stations.read().unwrap();
    assert_eq!(
        values[1].member("sky"),
        Some(&Value::Enum(Number::Unsigned(3), Some("Rain".into())))
    );
    assert!(stations.read_records::<(u16, String)>().is_err());
}

#[test]
fn strings_in_one_buffer_are_each_utf8() {
    let names = |bytes: Vec<u8>| {
        let stations = File::from_bytes(bytes).unwrap().dataset("stations").unwrap();
        stations.slice(":2").unwrap().field("name").unwrap()
    };
    let mut bytes = fixture_bytes("records.h5");
    let strings: PackedStrings = names(bytes.clone()).read().unwrap();
    assert_eq!([0, 1, 2].map(|index| strings.get(index)), [Some("Oslo"), Some("Zürich"), None]);

    // Joined, the two names would be UTF-8.
    for (old, new) in [(&b"Oslo"[..], &b"Osl\xc3"[..]), ("Zür".as_bytes(), b"\xbcZur")] {
        let at = bytes.windows(old.len()).position(|it| it == old).unwrap();
        bytes[at..at + old.len()].copy_from_slice(new);
    }
    let names = names(bytes);
    assert_eq!(names.read::<PackedStrings>().unwrap_err().kind(), ErrorKind::Inexact);
    assert!(
        names.lossy().read::<PackedStrings>().unwrap().iter().eq(["Osl\u{fffd}", "\u{fffd}Zurich"])
    );
}

#[test]
fn a_conversion_that_loses_something_must_be_asked_for() {
    let stations = fixture("records.h5").dataset("stations").unwrap().elements();
    let (id, position) = (stations.field("id").unwrap(), stations.field("position").unwrap());
    assert_eq!(
        id.read::<Vec<u8>>().unwrap_err().to_string(),
        r#"/stations: member "id": element 2: u8 does not hold 300 exactly; read it as lossy"#
    );
    assert_eq!(id.lossy().read::<Vec<u8>>().unwrap(), [1, 2, 255]);
    assert_eq!(position.read::<Vec<Vec<f32>>>().unwrap_err().kind(), ErrorKind::Inexact);
    assert_eq!(position.lossy().read::<Vec<Vec<f32>>>().unwrap()[0], [59.9, 10.75]);
}

#[test]
fn slices_are_those_of_numpy_in_every_number_type() {
    let file = fixture("records.h5");
    for (want, name) in
        expected("slice").iter().flat_map(|want| [(want, "cube"), (want, "flat_cube")])
    {
        let slice = file.dataset(name).unwrap().slice(want["slice"].as_str().unwrap()).unwrap();
        let array: ndarray::ArrayD<i16> = slice.read().unwrap();
        assert_eq!(
            (json!(array.shape()), json!(array.as_slice())),
            (want["shape"].clone(), want["values"].clone())
        );
        let halves: Vec<half::f16> = slice.read().unwrap();
        assert!(halves.iter().map(|half| half.to_f32() as i16).eq(array.iter().copied()));
        for size in [0, 14, 100] {
            let parts = slice.windows(size).flat_map(|part| part.read::<Vec<u64>>().unwrap());
            assert_eq!(json!(Vec::from_iter(parts)), want["values"]);
        }
    }
    assert!(file.dataset("cube").unwrap().read::<ndarray::Array2<i16>>().is_err());
}

#[test]
fn labels_and_scales_are_those_that_h5py_reads() {
    let file = fixture("dimensions.h5");
    let dimensions = |path| file.dataset(path).unwrap().dimensions().unwrap();
    let described = dimensions("field").into_iter().map(|Dimension { label, scales, .. }| {
        let scales: Vec<_> = scales.iter().map(|scale| scale.path().to_string()).collect();
        json!({ "label": label.unwrap_or_default().to_string(), "scales": scales })
    });
    assert_eq!(Vec::from_iter(described), expected("label"));
    let names = |path| -> Vec<_> {
        dimensions(path).iter().map(|it| it.name().unwrap_or_default()).collect()
    };
    assert_eq!(names("field"), ["time", "height", "x", ""]);
    assert_eq!(names("axes/track"), ["track", "z"]);
}

#[test]
fn revised_references_in_a_sequence_are_read_at_either_stride() {
    let packed = fixture_bytes("references_in_sequence.h5");
    let (mut apart, items) = (packed.clone(), position(&packed, b"GCOL") + 32);
    apart[items..items + 3 * 64].fill(0);
    for index in 0..3 {
        apart[items + 64 * index..][..18].copy_from_slice(&packed[items + 18 * index..][..18]);
    }
    for file in [packed, apart].map(|bytes| File::from_bytes(bytes).unwrap()) {
        let lists: Vec<Vec<Reference>> = file.dataset("sequence").unwrap().read().unwrap();
        let paths = lists[0].iter().map(|it| file.path_of(it.address).unwrap().unwrap());
        assert_eq!(Vec::from_iter(paths), ["/one", "/two", "/three"]);
    }
}

#[test]
fn a_pointer_of_another_stated_size_moves_the_members_behind_it() {
    let mut bytes = fixture_bytes("records.h5");
    // Restate the type as it is in memory: `name` takes 8 bytes, and all behind it lie 8 lower.
    let start = position(&bytes, b"id\0\0\0\0\0\0") - 4;
    let mut lower = |at: usize| bytes[at] -= 8;
    let original = fixture_bytes("records.h5");
    let behind = |name: &str| {
        start + position(&original[start..], name.as_bytes()) + (name.len() + 1).next_multiple_of(8)
    };
    lower(start);
    lower(behind("name") + 8);
    ["position", "is_manned", "sky", "readings", "sensor", "site"]
        .map(behind)
        .into_iter()
        .for_each(lower);
    let stations = File::from_bytes(bytes).unwrap().dataset("stations").unwrap().elements();
    assert_eq!(
        json!(stations.read_records::<Station>().unwrap()),
        expected("stations")[0]["stations"]
    );
}

#[test]
fn numbers_are_read_into_the_callers_buffer() {
    let temperature = fixture("example.h5").dataset("run/temperature").unwrap();
    let corner = temperature.slice("1::-1, :3").unwrap();
    let (mut same, mut wider) = ([0f32; 6], [0f64; 6]);
    corner.read_into(&mut same).unwrap();
    corner.read_into(&mut wider).unwrap();
    assert_eq!(same[3], 295.0);
    assert_eq!(corner.read::<Vec<f32>>().unwrap(), same);
    assert_eq!(same.map(f64::from), wider);
}
