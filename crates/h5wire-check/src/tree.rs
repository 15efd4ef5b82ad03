//! The npm package's listing. It is here so that it shares the validator's copy of the reader.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use h5wire::message::{DataspaceKind, DataspaceRef};
use h5wire_reader::survey::Survey;
use h5wire_reader::{Error, Link, LinkTarget, ObjectKind, Source};
use serde::Serialize;

use crate::WorkLimit;
use crate::ledger::Ledger;
use crate::limits::{WORK_PER_ENTRY, WORK_PER_STEP};
use crate::meter::{File, Meter, Step, bytes, metered};
use crate::paths::text;

/// Lists the root and at most `max_links` links, breadth first, as the validator names objects.
/// Only a failure of the source itself is an error.
pub fn list<S: Source + ?Sized>(
    source: &S,
    max_links: usize,
) -> Result<impl Serialize + use<S>, S::Error> {
    metered(source, WorkLimit::ByFileSize, |meter, _| {
        let (entries, first, truncated) = Default::default();
        let mut tree = Tree { meter, max_links, entries, first, truncated };
        let truncated = tree.walk().is_err() || tree.truncated;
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
    meter: &'a Meter<'a>,
    max_links: usize,
    /// Also the queue of objects to open.
    entries: Vec<Entry>,
    /// The first entry for each address. No other is opened, which ends cycles.
    first: BTreeMap<u64, usize>,
    truncated: bool,
}

impl<'a> Tree<'a> {
    fn walk(&mut self) -> Step {
        self.entries.push(Entry { kind: "unreadable", ..Entry::default() });
        // Unlike `File::open`, a survey opens a file that is cut short.
        let (file, superblock) = match Survey::open(self.meter, &mut Ledger::new(false)) {
            Ok((file, superblock)) => (file.verifying(), superblock),
            Err(error) => return self.record(0, Err(error)),
        };
        self.entries.iter_mut().for_each(|root| root.address = Some(superblock.root_address()));
        let mut index = 0;
        while index < self.entries.len() {
            let outcome = self.open(file, index);
            self.record(index, outcome)?;
            index = index.wrapping_add(1);
        }
        Ok(())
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

    fn open(&mut self, file: File<'a>, index: usize) -> Step {
        let Some(entry) = self.entries.get_mut(index) else { return Ok(()) };
        let Some(address) = entry.address else { return Ok(()) };
        if let Some(&first) = self.first.get(&address) {
            entry.same_as = Some(first as u64);
            return Ok(());
        }
        self.first.insert(address, index);
        let object = file.object_at(address)?;
        match object.kind() {
            ObjectKind::Group => {
                entry.kind = "group";
                for link in object.links()? {
                    if self.entries.len() > self.max_links {
                        self.truncated = true;
                        break;
                    }
                    let outcome = link.and_then(|link| self.add(link, index));
                    self.record(index, outcome)?;
                }
                return Ok(());
            }
            ObjectKind::Dataset => {
                entry.kind = "dataset";
                let mut buf = [0; DataspaceRef::MAX_SIZE];
                let space = object.dataspace()?.load(&mut buf)?;
                entry.shape =
                    (space.kind() != DataspaceKind::Null).then(|| space.dims().iter().collect());
            }
            ObjectKind::Datatype => entry.kind = "datatype",
            _ => entry.kind = "other",
        }
        let datatype = object.datatype()?;
        let name = datatype.load(&mut bytes(datatype.body())?)?.to_string();
        entry.datatype = Some(keep(self.meter, text(name.as_bytes()).as_bytes())?);
        Ok(())
    }

    fn add(&mut self, link: Link<'a, Meter<'a>>, parent: usize) -> Step {
        self.meter.charge(WORK_PER_ENTRY)?;
        let read = |span| keep(self.meter, &bytes(span)?);
        let name = read(link.name())?;
        let mut entry = Entry { parent: parent as u64, name, ..Entry::default() };
        entry.kind = match link.target() {
            LinkTarget::Hard(address) => {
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
fn keep(meter: &Meter<'_>, bytes: &[u8]) -> Step<String> {
    meter.charge((bytes.len() as u64).saturating_mul(WORK_PER_STEP))?;
    Ok(String::from_utf8_lossy(bytes).into_owned())
}
