//! `h5wire generate`

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use h5wire_fuzzkit::h5wire_alloc::{LibverBound, Reference, ReferencePart};
use h5wire_fuzzkit::{Feature, GenerateOptions, Value, WrittenArray};
use serde_json::{Value as Json, json};

use crate::console::Console;
use crate::output::{self, Output};
use crate::text::{counted, file_name};
use crate::typed;

const RELEASES: [(&str, LibverBound); 5] = [
    ("1.8", LibverBound::V18),
    ("1.10", LibverBound::V110),
    ("1.12", LibverBound::V112),
    ("1.14", LibverBound::V114),
    ("2.0", LibverBound::V200),
];

/// Write small valid files, the same ones for the same seed
#[derive(clap::Args)]
#[command(after_long_help = feature_list())]
pub struct Args {
    /// Which series of files
    #[arg(long, value_name = "N", default_value = "0", value_parser = typed::unsigned)]
    seed: u64,
    /// How many
    #[arg(long, value_name = "K", default_value = "100", value_parser = typed::unsigned)]
    count: u64,
    /// Use only these features, which --help lists
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', value_parser = feature)]
    only: Vec<Feature>,
    /// Leave out these features
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', value_parser = feature)]
    without: Vec<Feature>,
    /// Fill each file to about this size, up to 64MiB [default: a few objects]
    #[arg(long, value_name = "BYTES", value_parser = size)]
    size: Option<u64>,
    /// The oldest libhdf5 that must read the files: 1.8, 1.10, 1.12, 1.14 or 2.0
    #[arg(long, value_name = "RELEASE", default_value = "2.0", value_parser = release)]
    oldest: LibverBound,
    /// Write the values of each file's datasets and attributes beside it, as JSON
    #[arg(long)]
    values: bool,
    /// Replace files of the same names
    #[arg(short, long)]
    force: bool,
    /// Where to put them; it is created if need be
    folder: PathBuf,
}

fn feature_list() -> String {
    let line = |feature: &Feature| format!("\n  {:20}  {}", feature.name(), feature.description());
    format!("Features:{}", Feature::ALL.iter().map(line).collect::<String>())
}

fn feature(typed: &str) -> Result<Feature, String> {
    let name = typed.trim().to_lowercase().replace(['_', ' '], "-");
    let names: Vec<_> = Feature::ALL.iter().map(|feature| feature.name()).collect();
    let found = Feature::ALL.iter().copied().find(|feature| feature.name() == name);
    found.ok_or_else(|| format!("expected one of {}", names.join(", ")))
}

fn size(typed: &str) -> Result<u64, String> {
    let most = GenerateOptions::MAX_SIZE;
    Some(typed::size(typed)?)
        .filter(|&size| size <= most)
        .ok_or(format!("the most is {}MiB", most >> 20))
}

/// A full version such as `v1.10.7` stands for its series, and every 2.x for 2.0.
fn release(typed: &str) -> Result<LibverBound, String> {
    let numbers: Vec<_> = typed.trim().trim_start_matches(['v', 'V']).split('.').take(2).collect();
    let series = if numbers.first() == Some(&"2") { "2.0".into() } else { numbers.join(".") };
    let found = RELEASES.iter().find(|(name, _)| *name == series).map(|&(_, bound)| bound);
    found.ok_or_else(|| format!("expected one of {}", RELEASES.map(|(name, _)| name).join(", ")))
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let (options, Self { seed, count, force, values, folder, .. }) = (self.options()?, self);
        let name = file_name(&folder);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create the folder {name}"))?;
        let path = |index, extension| folder.join(format!("{seed}-{index:05}.{extension}"));
        // A clash is found before the first file is written.
        for extension in ["h5"].into_iter().chain(values.then_some("json")) {
            (0..count).try_for_each(|index| {
                output::destination(&path(index, extension), force, None).map(drop)
            })?;
        }
        for index in 0..count {
            let generated = h5wire_fuzzkit::generate_with(seed, index, &options)?;
            Output::create(&path(index, "h5"), force, None)?.finish_with(&generated.bytes)?;
            if values {
                let arrays = generated.arrays.iter().map(array_json).collect::<Result<Vec<_>>>()?;
                let text = format!("{}\n", json!({ "arrays": arrays }));
                Output::create(&path(index, "json"), force, None)?.finish_with(text.as_bytes())?;
            }
        }
        Ok(writeln!(console.out, "wrote {} to {name}", counted(count, "file"))?)
    }

    fn options(&self) -> Result<GenerateOptions> {
        for feature in &self.only {
            let needed = RELEASES
                .iter()
                .find(|(_, bound)| *bound == feature.oldest())
                .map_or("", |release| release.0);
            ensure!(
                feature.oldest() <= self.oldest,
                "{} needs --oldest {needed} or later",
                feature.name()
            );
        }
        let mut options = GenerateOptions::default();
        options.features.retain(|feature| {
            (self.only.is_empty() || self.only.contains(feature)) && !self.without.contains(feature)
        });
        (options.size, options.oldest) = (self.size, self.oldest);
        Ok(options)
    }
}

fn array_json(array: &WrittenArray) -> Result<Json> {
    let WrittenArray { path, attribute, shape, elements, .. } = array;
    Ok(
        json!({ "path": path, "attribute": attribute, "shape": shape, "elements": list_json(elements)? }),
    )
}

fn list_json(values: &[Value]) -> Result<Json> {
    let value_json = |value: &Value| match value {
        Value::Bytes(bytes) => Ok(hex::encode(bytes).into()),
        Value::Text(text) => Ok(json!({ "text": text })),
        Value::List(items) => list_json(items),
        Value::Reference(Some(target)) => reference_json(target),
        _ => Ok(Json::Null),
    };
    values.iter().map(value_json).collect()
}

fn reference_json(Reference { address, part, .. }: &Reference) -> Result<Json> {
    Ok(match part {
        ReferencePart::Attribute(name) => {
            json!({ "address": address, "attribute": String::from_utf8_lossy(name) })
        }
        ReferencePart::Region { rank, selection } => {
            json!({ "address": address, "boxes": selection.to_boxes(&vec![0; *rank])? })
        }
        _ => json!({ "address": address }),
    })
}
