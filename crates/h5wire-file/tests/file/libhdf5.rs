//! Every dataset and attribute of every fixture.

use h5wire_file::{Elements, ErrorKind, PackedStrings, Reference, Value};
use serde_json::{Value as Json, json};

use crate::{fixture, fixture_path};

pub(crate) const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

/// Gives whether there was anything to compare.
fn compare(elements: &Elements, want: &Json) -> bool {
    if let Some(crc32) = want["crc32"].as_u64() {
        match elements.read_raw() {
            Err(error)
                if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::NeedsResolver) =>
            {
                return false;
            }
            raw => assert_eq!(u64::from(CRC.checksum(&raw.unwrap())), crc32, "{elements:?}"),
        }
    }
    let (Some(want), Ok(got)) = (want["values"].as_array(), elements.read::<Vec<Value>>()) else {
        return false;
    };
    assert_eq!(want.len(), got.len(), "{elements:?}");
    if let Some(Value::String(_)) = got.first() {
        let (each, packed) = (elements.lossy().read::<Vec<String>>(), elements.lossy().read());
        assert!(PackedStrings::iter(&packed.unwrap()).eq(&each.unwrap()), "{elements:?}");
    }
    for (want, got) in want.iter().zip(got) {
        match got {
            Value::Number(number) if want.is_f64() => assert_eq!(json!(number.to_f64()), *want),
            Value::Number(number) => assert_eq!(number.to_string(), want.to_string()),
            Value::String(text) => {
                assert_eq!(
                    text.to_string_lossy().split('\0').next(),
                    want.as_str(),
                    "{elements:?}"
                );
            }
            Value::Reference(None) => assert!(want.is_null()),
            Value::Reference(Some(reference)) => follow(elements, &reference, want),
            other => panic!("{other:?} for {want}"),
        }
    }
    true
}

fn follow(holder: &Elements, reference: &Reference, want: &Json) {
    assert_eq!(reference.address, want["address"], "{holder:?}");
    assert_eq!(reference.region.is_some(), want.get("region").is_some());
    assert_eq!(json!(reference.attribute.as_ref().map(|it| it.to_string())), want["attribute"]);
}

#[test]
fn values_are_those_that_libhdf5_reads() {
    let mut compared = 0;
    for entry in std::fs::read_dir(fixture_path("")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "h5") {
            continue;
        }
        let want: Json =
            serde_json::from_slice(&std::fs::read(path.with_extension("json")).unwrap()).unwrap();
        let file = h5wire_file::open(&path).unwrap();
        for want in want["objects"].as_array().unwrap() {
            let object = file.object_at(want["address"].as_u64().unwrap()).unwrap();
            for attribute in object.attributes().map(Result::unwrap) {
                let want = &want["attributes"][&*attribute.name().to_string_lossy()];
                compared += u32::from(compare(&attribute.elements(), want));
            }
            if want["kind"] == "dataset" {
                compared += u32::from(compare(&object.into_dataset().unwrap().elements(), want));
            }
        }
    }
    assert!(compared > 900, "{compared}");
}

#[test]
fn references_lead_to_objects_regions_and_attributes() {
    let mut kinds = [0; 3];
    for file in ["references_old.h5", "references_revised.h5"].map(fixture) {
        let datasets = file.walk().flat_map(|entry| entry?.object()?.into_dataset());
        for reference in
            datasets.flat_map(|it| it.read::<Vec<Option<Reference>>>()).flatten().flatten()
        {
            if reference.file.is_some() {
                assert_eq!(reference.open(&file).unwrap_err().kind(), ErrorKind::NeedsResolver);
                continue;
            }
            let object = reference.open(&file).unwrap();
            let path = file.path_of(reference.address).unwrap().unwrap();
            assert_eq!(file.object(path).unwrap().address(), object.address());
            if let Some(name) = &reference.attribute {
                assert_eq!(reference.open_attribute(&file).unwrap().name(), name);
                kinds[2] += 1;
            } else if let Some(region) = &reference.region {
                let dataset = object.into_dataset().unwrap();
                if dataset.shape().iter().all(|&size| size < 1000) {
                    let whole: Vec<f64> = dataset.read().unwrap();
                    let runs = region.as_view().unwrap().runs(dataset.shape()).unwrap();
                    let want = runs
                        .flat_map(|run| run.start..run.start + run.len)
                        .map(|at| whole[at as usize]);
                    assert!(
                        want.eq(reference.open_region(&file).unwrap().read::<Vec<f64>>().unwrap())
                    );
                    kinds[1] += 1;
                }
            } else {
                kinds[0] += 1;
            }
        }
    }
    assert!(kinds.iter().all(|&count| count > 0), "{kinds:?}");
}
