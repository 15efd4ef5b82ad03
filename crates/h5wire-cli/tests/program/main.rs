//! The program as its users run it, on the fixtures.

mod bad_input;
mod check;
mod fuzzing;
mod libhdf5;
mod needs;
mod outputs;
#[cfg(target_os = "linux")]
mod process;
mod read;
mod structure;
mod urls;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

struct Run {
    code: i32,
    bytes: Vec<u8>,
    errors: String,
}

impl Run {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.errors);
        self
    }

    #[track_caller]
    fn fails(self, code: i32, cause: &str) -> Self {
        assert!(self.errors.contains(cause), "no {cause:?} in {:?}", self.errors);
        self.exits(code)
    }

    fn text(&self) -> &str {
        str::from_utf8(&self.bytes).unwrap()
    }

    fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap()
    }

    fn json_lines(&self) -> Vec<Value> {
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures")
}

/// The program, in the folder of the fixtures.
fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_h5wire"));
    command.args(args).current_dir(fixtures()).env("RUST_BACKTRACE", "0").env("NO_PROXY", "*");
    command
}

fn run(args: &[&str]) -> Run {
    let output = command(args).output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    Run { code: output.status.code().unwrap(), bytes: output.stdout, errors }
}

#[track_caller]
fn ok(args: &[&str]) -> Run {
    run(args).exits(0)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[track_caller]
fn entry<'a>(list: &'a Value, key: &str, value: impl Into<Value>) -> &'a Value {
    let value = value.into();
    let found = items(list).iter().find(|entry| entry[key] == value);
    found.unwrap_or_else(|| panic!("no entry whose {key} is {value}"))
}

/// Where a fixture's object has its header.
fn address(fixture: &str, path: &str) -> usize {
    ok(&["header", "--json", fixture, path]).json()["address"].as_u64().unwrap() as usize
}

/// Where the body of an object's first message of this name is.
fn message_offset(fixture: &str, path: &str, name: &str) -> usize {
    let header = ok(&["header", "--json", fixture, path]).json();
    let messages = items(&header["chunks"]).iter().flat_map(|chunk| items(&chunk["messages"]));
    entry(&messages.cloned().collect(), "name", name)["offset"].as_u64().unwrap() as usize
}

struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    fn file(&self, name: &str, bytes: &[u8]) -> String {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    fn edited(&self, fixture: &str, edit: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut bytes = fs::read(fixtures().join(fixture)).unwrap();
        edit(&mut bytes);
        self.file(fixture, &bytes)
    }

    fn file_count(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }
}
