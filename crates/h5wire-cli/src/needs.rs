//! `h5wire needs`

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use h5wire_file::internal::{Location, Needs, describe};
use h5wire_file::{LinkTarget, ObjectKind};
use h5wire_reader::{Feature, Inflater};
use serde_json::json;

use crate::console::Console;
use crate::{input, json};

/// Say which features and how much memory a microcontroller needs to read each dataset
#[derive(clap::Args)]
pub struct Args {
    /// Print one line of JSON for each dataset
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    start: input::Start,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let start =
            self.start.find_for(console, |start| input::rehearse_walk(start, usize::MAX))?;
        if start.clone().open()?.kind() != ObjectKind::Group {
            return self.print(console, &start, &start.needs()?);
        }
        let mut used = BTreeSet::new();
        for entry in start.walk() {
            let object = match entry {
                Ok(entry)
                    if entry.is_repeat()
                        || !matches!(entry.link().target(), LinkTarget::Hard(_)) =>
                {
                    None
                }
                // The walk reports an object that does not open.
                Ok(entry) => entry.object().ok(),
                Err(error) => {
                    console.pass_over(error)?;
                    None
                }
            };
            let Some(object) = object.filter(|it| it.kind() == ObjectKind::Dataset) else {
                continue;
            };
            let (file, path) = (start.file.clone(), object.path().clone());
            let location = Location { file, address: object.address(), path };
            match location.needs() {
                Ok(needs) => {
                    self.print(console, &location, &needs)?;
                    used.extend(needs.features);
                }
                Err(error) => console.pass_over(error)?,
            }
        }
        if !self.json {
            let unused = Feature::ALL.iter().filter(|feature| !used.contains(feature));
            writeln!(console.out, "None of these needs {}", names(unused).join(", "))?;
        }
        Ok(())
    }

    fn print(&self, console: &mut Console, location: &Location, needs: &Needs) -> Result<()> {
        let (out, Needs { scratch, whole_scratch, window, ideal_window, .. }) =
            (&mut console.out, needs);
        let (features, for_attributes) = (names(&needs.features), names(&needs.attribute_features));
        let inflater = if needs.inflater { size_of::<Inflater>() } else { 0 };
        if self.json {
            let line = json!({
                "path": describe::text(&location.path),
                "profile": needs.profile(),
                "features": features,
                "attribute_features": for_attributes,
                "codecs": needs.codecs.iter().map(|id| id.0).collect::<Vec<_>>(),
                "inflater_bytes": inflater,
                "scratch_bytes": scratch,
                "whole_scratch_bytes": whole_scratch,
                "window_bytes": window,
                "ideal_window_bytes": ideal_window,
            });
            return Ok(json::line(out, &line)?);
        }
        writeln!(out, "{}", location.path)?;
        writeln!(out, "  profile     {}", needs.profile().unwrap_or("your own, or none"))?;
        writeln!(out, "  features    {}", features.join(", "))?;
        if !for_attributes.is_empty() {
            writeln!(out, "  attributes  {}", for_attributes.join(", "))?;
        }
        for id in &needs.codecs {
            writeln!(out, "  codec       filter {}, {}", id.0, id.name().unwrap_or("a plug-in"))?;
        }
        if needs.inflater {
            writeln!(out, "  inflater    {inflater} bytes")?;
        }
        writeln!(out, "  scratch     {scratch} bytes; {whole_scratch} for whole chunks")?;
        Ok(writeln!(out, "  window      {window} bytes; {ideal_window} to decode each chunk once")?)
    }
}

fn names<'a>(features: impl IntoIterator<Item = &'a Feature>) -> Vec<&'static str> {
    features.into_iter().map(|feature| feature.name()).collect()
}
