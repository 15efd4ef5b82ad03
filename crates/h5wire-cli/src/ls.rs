//! `h5wire ls`

use std::cell::RefCell;
use std::io::{self, Write};

use anyhow::Result;
use h5wire_file::internal::describe;
use h5wire_file::{Dataset, Entry, Filter, Link, LinkTarget, Object, ObjectKind, Text};
use serde_json::{Value, json};

use crate::console::{Console, Out};
use crate::{input, json};

const PATH_COLUMN: usize = 30;

/// List a group's links: kind, shape, dimension names, type, filters and link targets
#[derive(clap::Args)]
pub struct Args {
    /// Also list the groups below, each once
    #[arg(short, short_alias = 'R', long)]
    recursive: bool,
    /// Print one line of JSON for each link
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    start: input::Start,
    #[arg(skip)]
    last_type: LastType,
}

/// The datatype that was printed last, in words, with a dataset that has it.
#[derive(Default)]
struct LastType(RefCell<Option<(Dataset, String)>>);

impl LastType {
    /// Neighbours mostly share their datatype.
    fn print(&self, out: &mut Out, dataset: Dataset) -> io::Result<()> {
        let mut last = self.0.borrow_mut();
        last.take_if(|(last, _)| !std::ptr::eq(last.datatype(), dataset.datatype()));
        let (_, words) =
            last.get_or_insert_with(|| (dataset.clone(), dataset.datatype().to_string()));
        out.write_all(words.as_bytes())
    }
}

/// What a link that was followed leads to.
enum Listed {
    Dataset { dataset: Dataset, names: Vec<Option<Text>>, filters: Vec<Filter> },
    Datatype(h5wire_file::Datatype),
    Other(&'static str),
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let max_depth = if self.recursive { usize::MAX } else { 1 };
        let start = self.start.find_for(console, |start| input::rehearse_walk(start, max_depth))?;
        // The walk reports a start that does not open, and salvage then looks behind it.
        if let Some(object) = start.clone().open().ok().filter(|it| it.kind() != ObjectKind::Group)
        {
            return self.print(console, &start.path, None, Some(object), false);
        }
        for entry in self.start.walk(&start).max_depth(max_depth) {
            match entry {
                Ok(entry) => self.print_entry(console, &entry)?,
                Err(error) => console.pass_over(error)?,
            }
        }
        Ok(())
    }

    fn print_entry(&self, console: &mut Console, entry: &Entry) -> Result<()> {
        let is_followed = match entry.link().target() {
            LinkTarget::Hard(_) => true,
            LinkTarget::External { .. } => self.start.follow.is_on(),
            _ => false,
        };
        // The walk reports an object that does not open.
        let object = is_followed.then(|| entry.object().ok()).flatten();
        self.print(console, entry.path(), Some(entry.link()), object, entry.is_repeat())
    }

    fn print(
        &self,
        console: &mut Console,
        path: &Text,
        link: Option<&Link>,
        object: Option<Object>,
        is_repeat: bool,
    ) -> Result<()> {
        let (mut errors, address) = (Vec::new(), object.as_ref().map(Object::address));
        let listed = object
            .and_then(|it| Listed::read(it, &mut errors).map_err(|error| errors.push(error)).ok());
        if matches!(&listed, Some(Listed::Dataset { dataset, .. }) if !dataset.is_shape_known()) {
            console.gaps.warn(format_args!("{path} can have grown with its sources; see --follow"));
        }
        let is_hard = link.is_none_or(|link| matches!(link.target(), LinkTarget::Hard(_)));
        if self.json {
            let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
            let mut line = link.map_or_else(
                || json!({ "name": describe::text(name), "address": address }),
                describe::link,
            );
            // In a listing, `path` is the link's own.
            if let target @ Value::String(_) =
                std::mem::replace(&mut line["path"], describe::text(path))
            {
                line["target"] = target;
            }
            match listed.map(Listed::into_json) {
                details if is_hard => {
                    line = describe::joined(
                        line,
                        details.unwrap_or_else(|| json!({ "kind": "unreadable" })),
                    )
                }
                Some(details) => line["object"] = details,
                None => {}
            }
            json::line(&mut console.out, &line)?;
        } else {
            let out = start_line(&mut console.out, path)?;
            if let Some(link) = link.filter(|_| !is_hard) {
                write!(out, "{}{}", link.target(), if listed.is_some() { ": " } else { "" })?;
            }
            match listed {
                Some(Listed::Other("group")) if is_repeat && self.recursive => {
                    writeln!(out, "group  (listed above)")?
                }
                Some(listed) => listed.print(out, &self.last_type)?,
                None => writeln!(out, "{}", if is_hard { "(unreadable)" } else { "" })?,
            }
        }
        errors.into_iter().try_for_each(|error| console.pass_over(error))
    }
}

fn start_line<'o>(out: &'o mut Out, path: &Text) -> io::Result<&'o mut Out> {
    // `write!` pads a character at a time, which is slow.
    let path = path.to_string();
    out.write_all(path.as_bytes())?;
    out.write_all(&[b' '; PATH_COLUMN + 2][path.chars().count().min(PATH_COLUMN)..]).map(|()| out)
}

impl Listed {
    /// Dimensions that cannot be read go to `errors`, and leave the rest to list.
    fn read(object: Object, errors: &mut Vec<h5wire_file::Error>) -> h5wire_file::Result<Self> {
        Ok(match object.kind() {
            ObjectKind::Dataset => {
                let dataset = object.into_dataset()?;
                let dimensions = dataset.dimensions().map_err(|error| errors.push(error));
                let mut names: Vec<_> = dimensions.iter().flatten().map(|it| it.name()).collect();
                names.resize(dataset.shape().len(), None);
                Self::Dataset { filters: dataset.filters()?, dataset, names }
            }
            ObjectKind::Datatype => Self::Datatype(object.read_datatype()?),
            _ => Self::Other(object.kind_name()),
        })
    }

    fn print(self, out: &mut Out, last_type: &LastType) -> io::Result<()> {
        let (dataset, names, filters) = match self {
            Self::Dataset { dataset, names, filters } => (dataset, names, filters),
            Self::Datatype(datatype) => return writeln!(out, "datatype  {datatype}"),
            Self::Other(kind) => return writeln!(out, "{kind}"),
        };
        out.write_all(b"dataset  ")?;
        for (dim, (size, name)) in dataset.shape().iter().zip(names).enumerate() {
            out.write_all(if dim == 0 { b"[" } else { b", " })?;
            name.map_or(Ok(()), |name| write!(out, "{name}: "))?;
            write!(out, "{size}")?;
        }
        let end = match dataset.shape() {
            [] if dataset.is_null() => "null  ",
            [] => "scalar  ",
            _ => "]  ",
        };
        out.write_all(end.as_bytes())?;
        last_type.print(out, dataset)?;
        for (place, filter) in filters.iter().enumerate() {
            write!(out, "{}{filter}", if place == 0 { "  " } else { ", " })?;
        }
        writeln!(out)
    }

    fn into_json(self) -> Value {
        match self {
            Self::Dataset { dataset, names, filters } => json!({
                "kind": "dataset",
                "shape": (!dataset.is_null()).then(|| dataset.shape()),
                "dimensions": Vec::from_iter(names.iter().map(|it| it.as_deref().map(describe::text))),
                "datatype": dataset.datatype().to_string(),
                "chunk_shape": dataset.chunk_shape(),
                "filters": Vec::from_iter(filters.iter().map(Filter::to_string)),
            }),
            Self::Datatype(datatype) => {
                json!({ "kind": "datatype", "datatype": datatype.to_string() })
            }
            Self::Other(kind) => json!({ "kind": kind }),
        }
    }
}
