//! A fixture to damage.

use std::path::{Path, PathBuf};

use h5wire::Structure;
use h5wire::message::MessageKind;
use h5wire_check::{ByteMap, Options, Policy, Report, check_bytes};
use h5wire_reader::File;

/// Fields of a version 0 superblock.
pub(crate) const END_OF_FILE: u64 = 40;
pub(crate) const DRIVER_ADDRESS: u64 = 48;
const ROOT_ADDRESS: u64 = 64;

pub(crate) fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures")
}

pub(crate) fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::new(Policy::INTEGRITY);
    change(&mut options);
    options
}

pub(crate) struct Image {
    pub(crate) bytes: Vec<u8>,
    pub(crate) map: ByteMap,
    /// The offset of the latest change.
    pub(crate) changed: u64,
}

impl Image {
    pub(crate) fn of(fixture: &str) -> Self {
        let bytes = std::fs::read(fixtures().join(fixture).with_extension("h5")).unwrap();
        let map = check_bytes(&bytes, &options(|o| o.byte_map = true)).byte_map.unwrap();
        Self { bytes, map, changed: 0 }
    }

    pub(crate) fn check(&self, options: &Options) -> Report {
        check_bytes(&self.bytes, options)
    }

    pub(crate) fn file(&self) -> File<'_> {
        File::open(&self.bytes[..]).unwrap()
    }

    /// Where the `nth` structure of a kind starts.
    pub(crate) fn start_of(&self, structure: Structure, nth: usize) -> u64 {
        self.map.regions.iter().filter(|r| r.structure == structure).nth(nth).unwrap().offset
    }

    pub(crate) fn first_chunk_of(&self, path: &str) -> u64 {
        let dataset = self.file().dataset(path).unwrap();
        dataset.chunks().unwrap().next().unwrap().unwrap().span().offset()
    }

    pub(crate) fn find(&self, text: &[u8]) -> u64 {
        self.bytes.windows(text.len()).position(|window| window == text).unwrap() as u64
    }

    /// Overwrites bytes, and puts right the checksums that cover them.
    pub(crate) fn set(mut self, offset: u64, bytes: impl AsRef<[u8]>) -> Self {
        self.bytes[offset as usize..][..bytes.as_ref().len()].copy_from_slice(bytes.as_ref());
        for checksum in &self.map.checksums {
            let value = checksum.compute(&self.bytes).unwrap().to_le_bytes();
            self.bytes[checksum.offset as usize..][..4].copy_from_slice(&value);
        }
        Self { changed: offset, ..self }
    }

    /// Flips a bit, and leaves the checksums as they are.
    pub(crate) fn flip(mut self, offset: u64) -> Self {
        self.bytes[offset as usize] ^= 1;
        Self { changed: offset, ..self }
    }

    /// Sets a byte of the `nth` structure of a kind.
    pub(crate) fn field(self, structure: Structure, nth: usize, at: u64, value: u8) -> Self {
        let offset = self.start_of(structure, nth) + at;
        self.set(offset, [value])
    }

    /// Sets a byte in the body of an object's first message of a type.
    pub(crate) fn message(self, path: &str, kind: MessageKind, at: u64, value: u8) -> Self {
        let message = self.file().object(path).unwrap().message(kind).unwrap().unwrap();
        let offset = message.body().offset() + at;
        self.set(offset, [value])
    }

    /// Adds bytes to a file with a version 0 superblock, and points one of its fields at them.
    pub(crate) fn append(mut self, field: u64, bytes: &[u8]) -> Self {
        let address = self.bytes.len() as u64;
        self.bytes.extend(bytes);
        let end = self.bytes.len() as u64;
        self.set(END_OF_FILE, end.to_le_bytes()).set(field, address.to_le_bytes())
    }

    /// A file whose root is a version 1 header. `build` is given the address of its first message,
    /// and returns its first chunk and whatever follows.
    pub(crate) fn with_root(build: impl FnOnce(u64) -> (Vec<u8>, Vec<u8>)) -> Self {
        let image = Self::of("superblock_v0");
        let (messages, rest) = build(image.bytes.len() as u64 + 16);
        let prefix = [0xffff_0001, 1, messages.len() as u32, 0].map(u32::to_le_bytes).concat();
        image.append(ROOT_ADDRESS, &[prefix, messages, rest].concat())
    }
}

/// A message of a version 1 header.
pub(crate) fn message(kind: MessageKind, body: &[u8]) -> Vec<u8> {
    let size = body.len().next_multiple_of(8);
    let mut bytes = [kind.0, size as u16, 0, 0].map(u16::to_le_bytes).concat();
    bytes.extend(body);
    bytes.resize(8 + size, 0);
    bytes
}
