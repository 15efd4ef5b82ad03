//! A fixture to patch and add to, for what libhdf5 does not write.

use std::fmt::Debug;

use h5wire::message::MessageKind;
use h5wire::{Context, Reason};
use h5wire_reader::{File, Result};

use crate::fixture::Fixture;

/// Where a version 0 superblock has its end-of-file address.
const END_OF_FILE_FIELD: u64 = 40;
const UNDEFINED: [u8; 8] = [0xff; 8];

#[track_caller]
pub(crate) fn reason<T: Debug>(result: Result<T>) -> Reason {
    result.unwrap_err().format().unwrap().reason()
}

pub(crate) struct Image(pub(crate) Vec<u8>);

impl Image {
    pub(crate) fn of(name: &str) -> Self {
        Self(Fixture::named(name).bytes)
    }

    /// With checksums off, so that a patch reaches the check that it is aimed at.
    pub(crate) fn file(&self) -> File<'_> {
        File::open_with(&self.0[..], Context::default().with_checksums(false)).unwrap()
    }

    pub(crate) fn end(&self) -> u64 {
        self.0.len() as u64
    }

    pub(crate) fn u64_at(&self, offset: u64) -> u64 {
        u64::from_le_bytes(*self.0[offset as usize..].first_chunk().unwrap())
    }

    pub(crate) fn put<const N: usize>(&mut self, offset: u64, bytes: [u8; N]) {
        self.0[offset as usize..][..N].copy_from_slice(&bytes);
    }

    /// The offset of the body of an object's message.
    pub(crate) fn body(&self, path: &str, kind: MessageKind) -> u64 {
        self.file().object(path).unwrap().message(kind).unwrap().unwrap().body().offset()
    }

    /// Adds bytes to a file with a version 0 superblock, and returns their address.
    pub(crate) fn append(&mut self, bytes: &[u8]) -> u64 {
        let address = self.end();
        self.0.extend(bytes);
        self.put(END_OF_FILE_FIELD, self.end().to_le_bytes());
        address
    }

    /// Adds a version 1 header, with the type, flags and body of each message.
    pub(crate) fn append_header(&mut self, messages: &[(MessageKind, u8, &[u8])]) -> u64 {
        let chunk = messages.iter().map(|&(kind, flags, body)| message(kind, flags, body));
        let chunk = chunk.collect::<Vec<_>>().concat();
        let (count, size) = (messages.len() as u16, chunk.len() as u64);
        let link_count = 1u32.to_le_bytes();
        let prefix = [&[1, 0][..], &count.to_le_bytes(), &link_count, &size.to_le_bytes()];
        self.append(&[prefix.concat(), chunk].concat())
    }

    /// Adds a version 1 B-tree node of the same kind as `like`, with one key and one child repeated.
    pub(crate) fn append_node(&mut self, like: u64, level: u8, key: &[u8], child: u64) -> u64 {
        const CHILDREN: u8 = 16;
        /// Room for a node of either kind with the default number of entries.
        const NODE_SIZE: usize = 4096;
        let signature_and_kind = &self.0[like as usize..][..5];
        let entries = [key, &child.to_le_bytes()].concat().repeat(CHILDREN.into());
        let head = [signature_and_kind, &[level, CHILDREN, 0], &UNDEFINED, &UNDEFINED].concat();
        let mut node = [&head, &entries, key].concat();
        node.resize(NODE_SIZE, 0);
        self.append(&node)
    }
}

/// A message of a version 1 header.
pub(crate) fn message(kind: MessageKind, flags: u8, body: &[u8]) -> Vec<u8> {
    let size = body.len().next_multiple_of(8);
    let envelope = [&kind.0.to_le_bytes()[..], &(size as u16).to_le_bytes(), &[flags, 0, 0, 0]];
    let mut bytes = [&envelope.concat(), body].concat();
    bytes.resize(8 + size, 0);
    bytes
}
