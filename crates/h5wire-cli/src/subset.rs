//! The dataset that the user named, and the part of it that was selected.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use h5wire::selection::{Axis, SelectionRef};
use h5wire_reader::ObjectKind;

use crate::input::{self, Dataset, Found, Object, kind_name};
use crate::slices::{Side, Slices};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The elements, in NumPy's notation: 5 or -10: or '0:10:2, ..., 3'
    #[arg(short, long, value_name = "SLICES", allow_hyphen_values = true)]
    select: Option<Slices>,
    /// The HDF5 file
    pub file: PathBuf,
    /// The dataset: a path or an @ADDRESS
    object: OsString,
}

pub struct Subset<'a> {
    pub name: String,
    pub object: Object<'a>,
    pub dataset: Dataset<'a>,
    pub sides: Vec<Side>,
    axes: Vec<Axis>,
}

impl Args {
    pub fn has_selection(&self) -> bool {
        self.select.is_some()
    }

    /// Runs `job` on the subset. What it fails to read is reported under the dataset's name.
    pub fn with(&self, job: impl FnOnce(&Subset<'_>) -> Result<()>) -> Result<()> {
        let source = input::source(&self.file)?;
        let file = input::open(&source, &self.file)?;
        let found = Found::find(&file, &self.object)?;
        let (name, object) = (found.name(), found.open(&file)?);
        let is_dataset = object.kind() == ObjectKind::Dataset;
        ensure!(is_dataset, "{name} is a {}, not a dataset", kind_name(&object));
        let run = || {
            let dataset = object.dataset()?;
            let sides = self.select.clone().unwrap_or_default().resolve(dataset.shape())?;
            let axes = sides.iter().map(|side| match *side {
                Side { start, step: 1, count, .. } => Axis::range(start..start + count),
                Side { start, step, count, .. } => Axis::new(start, step, count, 1),
            });
            job(&Subset { name: name.clone(), object, dataset, axes: axes.collect(), sides })
        };
        crate::console::unless_printing(run())?.with_context(|| name.clone())
    }
}

impl Subset<'_> {
    pub fn selection(&self) -> Result<SelectionRef<'_>> {
        Ok(match self.sides[..] {
            [] if self.dataset.element_count() == Some(1) => SelectionRef::ALL,
            _ if self.shape().contains(&0) => SelectionRef::NONE,
            _ => SelectionRef::regular(&self.axes)?,
        })
    }

    /// The shape of the result. That of a null dataspace is `[0]`.
    pub fn shape(&self) -> Vec<u64> {
        if self.sides.is_empty() && self.dataset.element_count() == Some(0) {
            return vec![0];
        }
        self.sides.iter().filter(|side| side.is_kept).map(|side| side.count).collect()
    }

    /// Where the dataset's header is, which stands in for the offset of a decoded element.
    pub fn offset(&self) -> u64 {
        self.object.file().context().offset_of(self.object.address()).unwrap_or_default()
    }
}
