//! Virtual datasets, external storage and external links.

use std::sync::{Arc, Mutex};

use h5wire_file::{
    ErrorKind, File, FolderResolver, Options, PointSelection, Resolved, Resolver, Value,
};
use serde_json::{Value as Json, json};

use crate::libhdf5::CRC;
use crate::{fixture, fixture_path};

/// Remembers the names that it is asked for.
struct Recording(FolderResolver, Log);
type Log = Arc<Mutex<Vec<String>>>;

impl Resolver for Recording {
    fn resolve(&self, name: &[u8], named_by: &[u8]) -> Resolved {
        self.1.lock().unwrap().push(String::from_utf8_lossy(name).into());
        self.0.resolve(name, named_by)
    }
}

fn following(log: &Log) -> Options {
    Options::new()
        .resolver(Recording(FolderResolver::new([fixture_path("linked")]).unwrap(), log.clone()))
}

fn master(options: Options) -> File {
    options.open(fixture_path("linked/master.h5")).unwrap()
}

#[test]
fn every_dataset_and_its_parts_read_as_in_libhdf5() {
    let absent = Log::default();
    let reports = absent.clone();
    let file = master(
        following(&Log::default())
            .on_absent_source(move |it| reports.lock().unwrap().push(it.to_string())),
    );
    for line in std::fs::read_to_string(fixture_path("linked/expected.jsonl")).unwrap().lines() {
        let want: Json = serde_json::from_str(line).unwrap();
        let dataset = file.dataset(want["path"].as_str().unwrap()).unwrap();
        let whole = dataset.elements().read_raw().unwrap();
        assert_eq!(
            (json!(dataset.shape()), json!(CRC.checksum(&whole))),
            (want["shape"].clone(), want["crc32"].clone()),
            "{line}"
        );

        let rows: Vec<_> = whole.chunks(whole.len() / dataset.shape()[0] as usize).collect();
        let every_second: Vec<_> = rows.iter().rev().step_by(2).copied().collect();
        assert_eq!(dataset.slice("::-2").unwrap().read_raw().unwrap(), every_second.concat());
        assert!(
            dataset
                .elements()
                .windows(3 * 4)
                .flat_map(|it| it.read_raw().unwrap())
                .eq(whole.clone())
        );

        let (size, rank) = (dataset.datatype().size(), dataset.shape().len());
        let last: Vec<u64> = dataset.shape().iter().map(|size| size - 1).collect();
        let points =
            PointSelection::new(rank, [last.clone(), vec![0; rank], last].concat()).unwrap();
        let ends = [&whole[whole.len() - size..], &whole[..size], &whole[whole.len() - size..]];
        assert_eq!(dataset.select(&points.into()).unwrap().read_raw().unwrap(), ends.concat());
    }
    assert_eq!(absent.lock().unwrap()[0], r#"/absent: the source block in "nowhere.h5" is absent"#);
}

#[test]
fn a_slice_opens_only_the_sources_that_it_touches() {
    let log = Log::default();
    let dataset = master(following(&log)).dataset("absent").unwrap();
    dataset.slice("2:").unwrap().read_raw().unwrap();
    assert_eq!(*log.lock().unwrap(), ["part-1.h5"]);
    assert_eq!(dataset.elements().read_raw().unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn only_sources_in_the_same_file_need_no_resolver() {
    let file = fixture("linked/master.h5");
    let read = |path| file.dataset(path)?.elements().read_raw();
    assert_eq!(read("same file").unwrap()[32..64], read("100%").unwrap());
    for path in ["overlapping", "nested", "interleaved", "numbered", "raw", "link/block", "soft"] {
        assert_eq!(read(path).unwrap_err().kind(), ErrorKind::NeedsResolver, "{path}");
    }
    assert!(!file.dataset("numbered").unwrap().is_shape_known());
    assert!(file.dataset("numbered").unwrap().slice(":0").unwrap().read::<Vec<f64>>().is_err());
}

#[test]
fn cycles_and_ways_out_of_the_folder_are_refused() {
    let file = following(&Log::default()).open(fixture_path("linked/hostile.h5")).unwrap();
    let fault =
        |path| file.dataset(path).and_then(|it| it.elements().read_raw()).unwrap_err().kind();
    assert_eq!(["self", "ring", "up", "up to nothing"].map(fault), [ErrorKind::Refused; 4]);
    assert_eq!(fault("loop"), ErrorKind::LimitExceeded);
    assert_eq!(
        file.dataset("self").unwrap().elements().read_raw().unwrap_err().to_string(),
        "/self: source self: the virtual dataset is a source of itself"
    );
    assert_eq!(file.object("loop").unwrap_err().to_string().matches("hostile.h5").count(), 1);
}

#[test]
fn what_a_source_lacks_is_reported() {
    let log = Log::default();
    let report = |log: Log| move |it: &h5wire_file::Error| log.lock().unwrap().push(it.to_string());
    let options = following(&Log::default())
        .on_absent_source(report(log.clone()))
        .salvage(report(log.clone()));
    let file = options.open(fixture_path("linked/hostile.h5")).unwrap();
    let read = |path| file.dataset(path).unwrap().read::<Vec<i32>>().unwrap();
    let frames: Vec<i32> = fixture("linked/part-0.h5").dataset("frames").unwrap().read().unwrap();
    assert_eq!(read("ahead of its source"), [&frames[4..], &[0; 8]].concat());
    assert_eq!(read("no HDF5"), [0; 40]);
    let log = log.lock().unwrap();
    assert_eq!(log[0], "/ahead of its source: a part of the source /frames is absent");
    assert!(log[1].starts_with("/no HDF5: a part is lost: source x in "), "{log:?}");
}

/// The numbers and strings in a value.
fn leaves(value: &Value) -> Vec<Json> {
    match value {
        Value::String(text) => vec![json!(text.to_string())],
        Value::List(items) => items.iter().flat_map(leaves).collect(),
        Value::Record(members) => members.iter().flat_map(|(_, it)| leaves(it)).collect(),
        Value::Complex(real, imaginary) => {
            [real, imaginary].map(|part| json!(part.to_f64() as i64)).into()
        }
        _ => vec![json!(value.as_number().unwrap().to_f64() as i64)],
    }
}

#[test]
fn sources_that_differ_from_their_mappings_read_as_in_libhdf5() {
    for line in std::fs::read_to_string(fixture_path("linked/rows.jsonl")).unwrap().lines() {
        let want: Json = serde_json::from_str(line).unwrap();
        let options = following(&Log::default()).on_absent_source(|_| ());
        let file = options.open(fixture_path(want["file"].as_str().unwrap())).unwrap();
        let dataset = file.dataset(want["path"].as_str().unwrap()).unwrap();
        let read = |slices: String| match dataset.slice(slices).unwrap().read() {
            Ok(values) => Some(leaves(&Value::List(values))),
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::NotFound, "{error}");
                None
            }
        };
        let rows: Vec<_> = (0..dataset.shape()[0]).map(|row| read(row.to_string())).collect();
        assert_eq!(json!(rows), want["rows"], "{line}");
        let joined = rows.into_iter().collect::<Option<Vec<_>>>().map(|rows| rows.concat());
        assert_eq!(read(":".into()), joined, "{line}");
    }
}

#[test]
fn what_libhdf5_misreads_of_a_source_is_an_error() {
    let open = |options: Options| options.open(fixture_path("linked/inner/hostile.h5")).unwrap();
    let file = open(following(&Log::default()).on_absent_source(|_| ()));
    let salvaged = open(Options::new().salvage(|_| ()));
    let held = &file.dataset("contiguous").unwrap().read::<Vec<i32>>().unwrap()[2..];
    for path in ["past contiguous", "past full index"] {
        let dataset = file.dataset(path).unwrap();
        assert_eq!(dataset.slice(":2").unwrap().read::<Vec<i32>>().unwrap(), held);
        let error = dataset.elements().read_raw().unwrap_err();
        assert!(error.to_string().ends_with("the shape [3, 2], and ends before its mapping"));
        let survivors: Vec<i32> = salvaged.dataset(path).unwrap().read().unwrap();
        assert_eq!(survivors, [held, &[-5; 4]].concat());
    }
    let references = file.dataset("references").unwrap().read::<Value>();
    assert_eq!(references.unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
#[cfg(unix)]
fn a_folder_resolver_opens_only_regular_files_inside() {
    let (folder, outside) = (tempfile::tempdir().unwrap(), fixture_path("example.h5"));
    std::os::unix::fs::symlink(&outside, folder.path().join("link")).unwrap();
    std::fs::create_dir(folder.path().join("inner")).unwrap();
    std::fs::write(folder.path().join("inner/data"), b"").unwrap();
    let resolver = FolderResolver::new([&folder]).unwrap();
    let open = |name: &str| {
        let found = h5wire_file::internal::resolve(&resolver, name.as_bytes(), b"");
        found.map(|found| found.is_some()).map_err(|error| error.kind())
    };
    assert_eq!(["inner/../inner/data", "data"].map(open), [Ok(true), Ok(false)]);
    assert_eq!(
        ["link", "inner", "..", outside.to_str().unwrap()].map(open),
        [Err(ErrorKind::Refused); 4]
    );
}

#[test]
fn a_walk_can_cross_external_links_and_still_ends() {
    let walk = master(following(&Log::default())).walk().follow_external().map(Result::unwrap);
    let crossed = walk
        .filter(|it| it.path().starts_with(b"/link/"))
        .map(|it| (it.path().to_string(), it.is_repeat()));
    assert_eq!(
        Vec::from_iter(crossed.take(2)),
        [("/link/back".into(), true), ("/link/block".into(), false)]
    );
}

#[test]
fn a_loss_in_another_file_names_that_file() {
    let (folder, losses) = (tempfile::tempdir().unwrap(), Log::default());
    let part = crate::fixture_bytes("linked/part-0.h5");
    std::fs::write(folder.path().join("part-1.h5"), &part[..part.len() - 1]).unwrap();
    std::fs::copy(fixture_path("linked/master.h5"), folder.path().join("master.h5")).unwrap();
    let reports = losses.clone();
    let options = Options::new()
        .resolver(FolderResolver::new([folder.path()]).unwrap())
        .salvage(move |loss| reports.lock().unwrap().push(loss.to_string()));
    let file = options.open(folder.path().join("master.h5")).unwrap();
    file.dataset("link/last").unwrap().elements().read_raw().unwrap();
    let loss = losses.lock().unwrap().remove(0);
    assert!(loss.starts_with("file \"") && loss.contains("part-1.h5\": "), "{loss}");
}
