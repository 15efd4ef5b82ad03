//! The files in fixtures/, with what libhdf5 reads from them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

pub(crate) struct Fixture {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
    pub(crate) expected: Value,
}

impl Fixture {
    pub(crate) fn named(name: &str) -> Self {
        let read = |extension| fs::read(Path::new(FOLDER).join(name).with_extension(extension));
        let expected = serde_json::from_slice(&read("json").unwrap()).unwrap();
        Self { name: name.to_owned(), bytes: read("h5").unwrap(), expected }
    }

    pub(crate) fn all() -> Vec<Self> {
        let names = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().file_name());
        let mut all: Vec<_> =
            names.filter_map(|name| name.to_str()?.strip_suffix(".h5").map(Self::named)).collect();
        assert!(!all.is_empty());
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    pub(crate) fn path(&self) -> PathBuf {
        Path::new(FOLDER).join(&self.name).with_extension("h5")
    }

    pub(crate) fn objects(&self) -> &[Value] {
        self.expected["objects"].as_array().unwrap()
    }

    pub(crate) fn address(&self, path: &str) -> u64 {
        let object = self.objects().iter().find(|object| object["path"] == path).unwrap();
        object["address"].as_u64().unwrap()
    }
}
