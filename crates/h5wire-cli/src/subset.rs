//! The dataset that the user named, and the part of it that was selected.

use anyhow::Result;
use h5wire_file::{Dataset, Elements};

use crate::console::Console;
use crate::input;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The elements, in NumPy's notation: 5 or -10: or ::-1 or '0:10:2, ..., 3'
    #[arg(short, long, value_name = "SLICES", allow_hyphen_values = true)]
    pub select: Option<String>,
    #[command(flatten)]
    pub start: input::Start,
}

impl Args {
    pub fn dataset(&self, console: &Console) -> Result<Dataset> {
        Ok(self.start.find(console)?.open()?.into_dataset()?)
    }

    pub fn slice(&self, dataset: &Dataset) -> Result<Elements> {
        Ok(dataset.slice(self.select.as_deref().unwrap_or_default())?)
    }
}
