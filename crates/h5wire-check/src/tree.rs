//! The npm package's listing. It is here so that it shares the validator's copy of the reader.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use h5wire::message::{DataspaceKind, DataspaceRef};
use h5wire_file::LinkTarget;
use h5wire_file::internal::{Graph, kind_name};
use h5wire_reader::internal::Survey;
use h5wire_reader::internal::methods::*;
use h5wire_reader::{Error, ObjectKind, Source};
use serde::Serialize;

use crate::WorkLimit;
use crate::ledger::Ledger;
use crate::limits::{WORK_PER_ENTRY, WORK_PER_STEP};
use crate::meter::{File, Step, WorkCounter, bytes, metered};
use crate::text::text;

/// Lists the root and at most `max_links` links, breadth first, as the validator names objects.
/// Only a failure of the source itself is an error.
pub fn list<S: Source + ?Sized>(
    source: &S,
    max_links: usize,
) -> Result<impl Serialize + use<S>, S::Error> {
    metered(source, WorkLimit::ByFileSize, None, |meter, _| {
        let (graph, entries) = (Graph::new(meter.size()), Vec::new());
        let mut tree = Tree { meter, graph, entries, first_entries: Vec::new() };
        let truncated = tree.walk(max_links) != Ok(true);
        Listing { entries: tree.entries, truncated }
    })
}

#[derive(Serialize)]
struct Listing {
    entries: Vec<Entry>,
    truncated: bool,
}

/// A link and what it leads to. `package/types.d.ts` in `h5wire-wasm` describes the fields.
#[derive(Default, Serialize)]
struct Entry {
    parent: u64,
    name: String,
    kind: &'static str,
    address: Option<u64>,
    same_as: Option<u64>,
    shape: Option<Vec<u64>>,
    datatype: Option<String>,
    file: Option<String>,
    target: Option<String>,
    error: Option<Fault>,
}

#[derive(Serialize)]
struct Fault {
    code: &'static str,
    offset: u64,
    message: String,
}

struct Tree<'a> {
    meter: &'a WorkCounter<'a>,
    graph: Graph,
    entries: Vec<Entry>,
    /// For each node of the graph, the entry that first reached it.
    first_entries: Vec<usize>,
}

impl<'a> Tree<'a> {
    /// Says whether it came to the end.
    fn walk(&mut self, max_links: usize) -> Step<bool> {
        self.entries.push(Entry { kind: "unreadable", ..Entry::default() });
        // Unlike `File::open`, a survey opens a file that is cut short.
        let (file, superblock) = match Survey::open(self.meter.source(), &mut Ledger::default()) {
            Ok((file, superblock)) => (file.verifying(), superblock),
            Err(error) => return self.record(0, Err(error)).map(|()| true),
        };
        self.entries.iter_mut().for_each(|root| root.address = Some(superblock.root_address()));
        let mut new_node = Some(self.graph.add_start(superblock.root_address(), b""));
        loop {
            if let Some(node) = new_node {
                let index = self.entries.len().saturating_sub(1);
                self.first_entries.push(index);
                let outcome = self.open(file, node, index);
                self.record(index, outcome)?;
            }
            let Some(step) = self.graph.step() else { return Ok(true) };
            if self.entries.len() > max_links {
                return Ok(false);
            }
            self.add(&step)?;
            new_node = step.new_node();
        }
    }

    /// Keeps an entry's first fault, so that the walk goes on.
    fn record(&mut self, index: usize, outcome: Step) -> Step {
        let Err(Error::Format(fault)) = outcome else { return outcome };
        if let Some(entry) = self.entries.get_mut(index) {
            entry.error.get_or_insert_with(|| {
                let (code, offset) = (fault.reason().code(), fault.offset());
                Fault { code, offset, message: fault.to_string() }
            });
        }
        Ok(())
    }

    fn open(&mut self, file: File<'a>, node: usize, index: usize) -> Step {
        let Some(entry) = self.entries.get_mut(index) else { return Ok(()) };
        let object = file.object_at(self.graph.address(node))?;
        entry.kind = kind_name(object.kind());
        match object.kind() {
            ObjectKind::Group => {
                let mut first_fault = None;
                let links =
                    self.graph.list(&object, &mut |fault| _ = first_fault.get_or_insert(fault))?;
                self.graph.enter_last(node, links);
                return first_fault.map_or(Ok(()), |fault| Err(fault.into()));
            }
            ObjectKind::Dataset => {
                let mut buf = [0; DataspaceRef::MAX_SIZE];
                let space = object.dataspace()?.load(&mut buf)?;
                entry.shape =
                    (space.kind() != DataspaceKind::Null).then(|| space.dims().iter().collect());
            }
            _ => {}
        }
        let datatype = object.datatype()?;
        let name = datatype.load(&mut bytes(datatype.body())?)?.to_string();
        entry.datatype = Some(keep(self.meter, text(name.as_bytes()).as_bytes())?);
        Ok(())
    }

    fn add(&mut self, step: &h5wire_file::internal::Step) -> Step {
        self.meter.charge(WORK_PER_ENTRY)?;
        let read = |text: &[u8]| keep(self.meter, text);
        let first_entry = |node| self.first_entries.get(node).map(|&index| index as u64);
        let mut entry = Entry {
            parent: first_entry(step.parent).unwrap_or(0),
            name: read(step.link.name())?,
            same_as: step.node.and_then(first_entry),
            ..Entry::default()
        };
        entry.kind = match step.link.target() {
            &LinkTarget::Hard(address) => {
                entry.address = Some(address);
                "unreadable"
            }
            LinkTarget::Soft(path) => {
                entry.target = Some(read(path)?);
                "soft"
            }
            LinkTarget::External { file, path } => {
                (entry.file, entry.target) = (Some(read(file)?), Some(read(path)?));
                "external"
            }
            _ => "user",
        };
        self.entries.push(entry);
        Ok(())
    }
}

/// Charges for text that goes into the listing, so that its memory is bounded too.
fn keep(meter: &WorkCounter<'_>, bytes: &[u8]) -> Step<String> {
    meter.charge((bytes.len() as u64).saturating_mul(WORK_PER_STEP))?;
    Ok(String::from_utf8_lossy(bytes).into_owned())
}
