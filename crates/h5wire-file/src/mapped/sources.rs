//! The sources that one call opens, and the limits on following them.
//!
//! Sources can be virtual themselves, and mappings can overlap. So a small file can stand for
//! endless work, which is counted here in copied elements.

use alloc::collections::VecDeque;
use alloc::string::ToString;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use h5wire::internal::codes::mapping::THIS_FILE;
use h5wire::internal::{Checked, checked};
use h5wire::selection::SelectionRef;
use h5wire::{Reason, Structure};
use h5wire_reader::internal::methods::*;

use super::Mappings;
use super::heaps::{HeapFiles, number_ids};
use crate::dataset::Route;
use crate::datatype::DatatypeMethods;
use crate::read::{Workspace, read_through};
use crate::{Dataset, Error, ErrorKind, File, Object, Result, Text};

/// How many virtual datasets may stand between the one that is read and its elements.
const MAX_DEPTH: usize = 16;
/// How many sources stay open. Each can hold a file descriptor.
const MAX_OPEN: usize = 64;
/// How many keep their last data chunk, which their next mapping may need too.
const MAX_WORKSPACES: usize = 4;
/// How often an element may be copied on average, through all levels, and the work on top of that.
const COPIES_PER_ELEMENT: u64 = 64;
const WORK_FOR_ANY_READ: u64 = 1 << 30;
/// The work of looking at a mapping, and of opening or reading a source, in a nested dataset.
const VISIT_WORK: u64 = 16;
const SOURCE_WORK: u64 = 2048;

/// The names in a mapping, and the number that `%b` stands for in them.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct SourceName {
    pub(super) file: Arc<Text>,
    pub(super) path: Arc<Text>,
    pub(super) number: u64,
}

impl SourceName {
    pub(super) fn is_elsewhere(&self) -> bool {
        **self.file != *THIS_FILE
    }
}

/// A mapping's name with `%%` as `%`, and `%b` as `number`.
pub fn expand_name(pattern: &[u8], number: u64) -> Text {
    let (mut name, mut bytes) = (Vec::new(), pattern.iter());
    while let Some(&byte) = bytes.next() {
        match byte == b'%' && bytes.next() == Some(&b'b') {
            true => name.extend(number.to_string().bytes()),
            false => name.push(byte),
        }
    }
    name.into()
}

impl fmt::Display for SourceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", expand_name(&self.path, self.number))?;
        match self.is_elsewhere() {
            true => write!(f, " in {:?}", expand_name(&self.file, self.number)),
            false => Ok(()),
        }
    }
}

pub(crate) struct Sources {
    /// The virtual datasets that are being followed, each by its file's name and its address.
    trail: Vec<(Text, u64)>,
    /// Each with the name of the file whose mapping it is. The last was opened last.
    open: VecDeque<(Text, SourceName, Option<Dataset>)>,
    workspaces: VecDeque<((Text, u64), Workspace)>,
    work_left: u64,
    /// If the dataset that is read has pointers: its file, and the others that they lead into.
    heaps: Option<(File, Arc<HeapFiles>)>,
}

impl Sources {
    /// For a call that gives this many elements.
    pub(crate) fn new(elements: u64) -> Self {
        let work_left =
            elements.saturating_mul(COPIES_PER_ELEMENT).saturating_add(WORK_FOR_ANY_READ);
        let (trail, open, workspaces) = Default::default();
        Self { trail, open, workspaces, work_left, heaps: None }
    }

    /// Notes where pointers are to lead, if `dataset` is the one that is read.
    pub(super) fn point_into(&mut self, dataset: &Dataset, mappings: &Mappings) {
        if self.trail.is_empty() && dataset.datatype().has_pointers() {
            self.heaps = Some((dataset.file().clone(), mappings.heap_files.clone()));
        }
    }

    /// Runs a step that derives the extent of `dataset`, which cannot depend on itself.
    pub(super) fn deriving<T>(
        &mut self,
        dataset: &Object,
        step: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        match self.trail.contains(&dataset.identity()) {
            true => Err(cycle(dataset)),
            false => self.inside(dataset, step),
        }
    }

    /// Runs a step that follows the mappings of `dataset`. They can lead back to other elements of
    /// it, so only the depth shows a cycle.
    pub(super) fn inside<T>(
        &mut self,
        dataset: &Object,
        step: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let key = dataset.identity();
        if self.trail.len() > MAX_DEPTH {
            let message = format_args!("virtual datasets nest more than {MAX_DEPTH} deep");
            return Err(match self.trail.contains(&key) {
                true => cycle(dataset),
                false => Error::new(ErrorKind::LimitExceeded, message),
            });
        }
        self.trail.push(key);
        let outcome = step(self);
        self.trail.pop();
        outcome
    }

    /// The source that a mapping of `dataset` names, unless its file or its path is absent.
    pub(super) fn open(&mut self, dataset: &Object, name: &SourceName) -> Result<Option<Dataset>> {
        let file = dataset.file();
        if let Some((.., known)) =
            self.open.iter().rfind(|it| it.1 == *name && it.0 == *file.name())
        {
            return Ok(known.clone());
        }
        self.charge_nested(SOURCE_WORK.into())?;
        let source = self.find(file, name).map_err(|error| self.name(error, name))?;
        if self.open.len() == MAX_OPEN {
            self.open.pop_front();
        }
        self.open.push_back((file.name().clone(), name.clone(), source.clone()));
        Ok(source)
    }

    /// Puts a source in front of its error. A cycle would be named once for each level.
    pub(super) fn name(&self, error: Error, name: &SourceName) -> Error {
        match is_cycle(&error) && self.trail.len() > 1 {
            true => error,
            false => error.about(format_args!("source {name}")),
        }
    }

    fn find(&mut self, file: &File, name: &SourceName) -> Result<Option<Dataset>> {
        let file = match name.is_elsewhere() {
            true => match (file.open_other(&expand_name(&name.file, name.number))?, &self.heaps) {
                (Some(other), Some((_, files))) => Some(files.keep(&other)?.1.clone()),
                (other, _) => other,
            },
            false => Some(file.clone()),
        };
        match file.map(|file| file.object(expand_name(&name.path, name.number))) {
            Some(Ok(object)) if object.kind() == crate::ObjectKind::Dataset => {
                Dataset::new(object, self).map(Some)
            }
            Some(Err(error)) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(None),
        }
    }

    /// Fills `out` with the selected elements of a source.
    pub(super) fn read(
        &mut self,
        source: &Dataset,
        selection: SelectionRef<'_>,
        out: &mut [u8],
    ) -> Result<()> {
        let (key, file) = (source.identity(), source.file());
        let kept = self.workspaces.iter().position(|it| it.0 == key);
        let mut workspace = match kept.and_then(|index| self.workspaces.remove(index)) {
            Some((_, workspace)) => workspace,
            None => Workspace::new(file.memory(), file.decoders()),
        };
        let outcome = read_through(source, selection, &mut workspace, self, out);
        self.workspaces.push_front((key, workspace));
        self.workspaces.truncate(MAX_WORKSPACES);
        match (source.route(), &outcome) {
            // Its own sources have numbered their IDs.
            (Route::Mapped(_), _) => {}
            (_, Ok(())) => self.number_ids(source, out)?,
            // Salvage goes on, and could not tell the IDs that were read from those that were there.
            (_, Err(_)) if self.heaps.is_some() => out.fill(0),
            (_, Err(_)) => {}
        }
        outcome
    }

    /// The fill value of the dataset that is read, or of any source.
    pub(super) fn fill_value(&self, dataset: &Dataset) -> Result<Vec<u8>> {
        let mut value = dataset.stored_fill_value()?;
        self.number_ids(dataset, &mut value).map(|()| value)
    }

    /// Marks the pointers in elements of `dataset` as leading into its file.
    fn number_ids(&self, dataset: &Dataset, elements: &mut [u8]) -> Result<()> {
        let Some((own, files)) = &self.heaps else { return Ok(()) };
        let number = if dataset.file().is(own) { 0 } else { files.keep(dataset.file())?.0 };
        number_ids(dataset.datatype(), elements, number);
        Ok(())
    }

    pub(super) fn charge_visits(&mut self, mappings: usize) -> Result<()> {
        self.charge_nested(checked(mappings) * VISIT_WORK)
    }

    pub(super) fn charge_read(&mut self, elements: u64) -> Result<()> {
        self.charge_nested(SOURCE_WORK.into())?;
        self.charge(elements.into())
    }

    /// The first dataset's own mappings are met once, so the file's size bounds them.
    fn charge_nested(&mut self, work: Checked) -> Result<()> {
        if self.trail.len() > 1 { self.charge(work) } else { Ok(()) }
    }

    fn charge(&mut self, work: Checked) -> Result<()> {
        self.work_left = (checked(self.work_left) - work).get().ok_or_else(|| {
            Error::new(ErrorKind::LimitExceeded, "the mappings overlap or nest more than the limit")
        })?;
        Ok(())
    }
}

fn cycle(dataset: &Object) -> Error {
    let offset = dataset.file().reader().context().offset_of(dataset.address()).unwrap_or(0);
    let error = Error::from(h5wire::Error::new(Structure::Mapping, Reason::Cycle, offset));
    error.of_kind(ErrorKind::Refused).saying("the virtual dataset is a source of itself")
}

pub(super) fn is_cycle(error: &Error) -> bool {
    error.kind() == ErrorKind::Refused
        && error.fault().is_some_and(|it| it.reason() == Reason::Cycle)
}

impl Object {
    /// What is absent of a source is an error, unless the caller takes reports of it.
    pub(super) fn report_absent(&self, what: fmt::Arguments<'_>) -> Result<()> {
        let error = Error::new(ErrorKind::NotFound, format_args!("{what} is absent"));
        let Some(report) = &self.file().options().on_absent_source else { return Err(error) };
        report(&error.about(self.path()));
        Ok(())
    }
}
