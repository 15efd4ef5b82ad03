//! Errors name what was asked for.

use h5wire_file::{ErrorKind, File, Options, Result};

use crate::{fixture, fixture_bytes, fixture_path, position};

#[track_caller]
fn fails<T>(outcome: Result<T>, kind: ErrorKind, message: &str) {
    let error = outcome.err().unwrap();
    assert_eq!((error.kind(), error.to_string().as_str()), (kind, message));
}

#[test]
fn a_wrong_name_gets_the_nearest_right_one() {
    let (file, missing) = (fixture("example.h5"), ErrorKind::NotFound);
    let message = r#"no object /run/Tmie: /run has no link "Tmie"; did you mean "time"?"#;
    fails(file.dataset("run/Tmie"), missing, message);
    let message = r#"/run/time has no attribute "unit"; did you mean "units"?"#;
    fails(file.object("run/time").unwrap().attribute("unit"), missing, message);
    let message = r#"/instrument/probes: no member "modle"; did you mean "model"?"#;
    fails(file.dataset("instrument/probes").unwrap().elements().field("modle"), missing, message);
}

#[test]
fn a_request_that_does_not_fit_says_why() {
    let (file, invalid) = (fixture("example.h5"), ErrorKind::InvalidRequest);
    let time = file.dataset("run/time").unwrap();
    fails(file.dataset("run"), ErrorKind::WrongType, "/run is a group, not a dataset");
    fails(
        time.slice("40"),
        invalid,
        "/run/time: index 40 is outside dimension 0, whose size is 40",
    );
    fails(
        time.read::<f64>(),
        ErrorKind::WrongType,
        "/run/time: expected one value, and the shape is [40]; read a Vec",
    );
    let message =
        r#"/run/time: attribute "units": element 0: expected a number, and found string(variable)"#;
    fails(time.attribute("units").unwrap().read::<f32>(), ErrorKind::WrongType, message);
    let message = "/run/time: the shape is [40], and the buffer's length 39";
    fails(time.elements().read_into(&mut [0f64; 39]), invalid, message);
}

#[test]
fn damage_has_its_member_and_its_offset() {
    let mut bytes = fixture_bytes("records.h5");
    let heap = position(&bytes, b"GCOL");
    bytes[heap] = 0;
    let stations = File::from_bytes(bytes).unwrap().dataset("stations").unwrap();
    let error = stations.read::<Vec<h5wire_file::Value>>().unwrap_err();
    assert!(error.to_string().starts_with(r#"/stations: element 0: member "name": "#), "{error}");
    assert_eq!((error.kind(), error.fault().unwrap().offset()), (ErrorKind::Corrupt, heap as u64));
}

#[test]
fn a_read_stays_under_the_memory_limit() {
    let file = Options::new().memory_limit(4000).open(fixture_path("example.h5")).unwrap();
    let temperature = file.dataset("run/temperature").unwrap();
    assert_eq!(temperature.read::<Vec<f32>>().unwrap_err().kind(), ErrorKind::LimitExceeded);
    assert_eq!(temperature.slice(":10").unwrap().read::<Vec<f32>>().unwrap().len(), 300);
}

#[test]
fn the_sources_own_error_is_kept() {
    let error = h5wire_file::open(fixture_path("absent.h5")).unwrap_err();
    let cause = error.device_error().unwrap().downcast_ref::<std::io::Error>().unwrap();
    assert_eq!((error.kind(), cause.kind()), (ErrorKind::Io, std::io::ErrorKind::NotFound));
}
