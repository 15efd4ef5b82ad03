//! Walks, typed reads and salvage in `h5wire-file`, under a memory limit.

use h5wire_file::{Dataset, Options, Value};

const MEMORY_LIMIT: u64 = 1 << 20;
const MOST_OBJECTS: usize = 24;

pub fn run(bytes: &[u8]) {
    let options = Options::new().memory_limit(MEMORY_LIMIT).on_absent_source(|_| ());
    let Ok(file) = options.salvage(|_| ()).open_bytes(bytes.to_vec()) else { return };
    for object in file.walk().take(MOST_OBJECTS).flat_map(|entry| entry?.object()) {
        object
            .attributes()
            .flatten()
            .take(MOST_OBJECTS)
            .for_each(|it| drop(it.read::<Vec<Value>>()));
        if let Ok(dataset) = object.into_dataset() {
            read(&dataset);
        }
    }
}

/// In a damaged index, what a look-up finds can depend on the one before, so only sizes are compared.
fn read(dataset: &Dataset) {
    drop(dataset.dimensions());
    let corner = vec!["3::-2"; dataset.shape().len().min(6)].join(",");
    let elements = dataset.slice(&corner).unwrap();
    drop(elements.read::<Vec<Value>>());
    drop(elements.lossy().read::<Vec<f32>>());
    let Ok(whole) = elements.read_raw() else { return };
    let windows = elements.windows(whole.len() as u64 / 3).map(|part| part.read_raw());
    if let Ok(parts) = windows.collect::<Result<Vec<_>, _>>() {
        assert_eq!(parts.concat().len(), whole.len());
    }
}
