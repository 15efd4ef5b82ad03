//! `h5wire ls`

use std::fmt::Write as _;
use std::io::Write;

use anyhow::Result;
use h5wire::message::{DataspaceKind, DataspaceRef, FilterRef, MessageBodyRef, MessageKind};
use h5wire_reader::ObjectKind;

use crate::console::Console;
use crate::input::{self, File, LinkTarget, Object, kind_name, link_text, path_text, room};
use crate::text::Escaped;
use crate::walk::Walk;

const PATH_COLUMN: &str = "                              ";

/// List a group's links: kind, shape, type, filters and link targets
#[derive(clap::Args)]
pub struct Args {
    /// Also list the groups below, each once
    #[arg(short, short_alias = 'R', long)]
    recursive: bool,
    #[command(flatten)]
    start: input::Start,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let source = self.start.source()?;
        let (file, found) = self.start.find(&source)?;
        let start = found.open(&file)?;
        let mut listing = Listing {
            file,
            walk: Walk::new(found.path),
            is_recursive: self.recursive,
            line: String::new(),
            buf: Vec::new(),
            last_type: Default::default(),
        };
        if start.kind() != ObjectKind::Group {
            return listing.print(console, LinkTarget::Hard(start.address()));
        }
        listing.walk.is_new(start.address());
        listing.walk.enter(&start)?;
        while let Some(target) = listing.walk.next() {
            match target {
                Ok(target) => listing.print(console, target)?,
                Err(error) => console.report(&error),
            }
        }
        Ok(())
    }
}

struct Listing<'a> {
    file: File<'a>,
    walk: Walk<'a>,
    is_recursive: bool,
    line: String,
    buf: Vec<u8>,
    /// The last datatype's bytes and text. Neighbours mostly have the same.
    last_type: (Vec<u8>, String),
}

impl<'a> Listing<'a> {
    fn print(&mut self, console: &mut Console, target: LinkTarget<'a>) -> Result<()> {
        self.line.clear();
        write!(self.line, "{}", Escaped(self.walk.path()))?;
        self.line += PATH_COLUMN.get(self.line.chars().count()..).unwrap_or_default();
        let outcome = self.describe(target);
        self.line += if outcome.is_ok() { "\n" } else { "  (unreadable)\n" };
        console.out.write_all(self.line.as_bytes())?;
        if let Err(error) = outcome {
            console.report(&error.context(path_text(self.walk.path())));
        }
        Ok(())
    }

    fn describe(&mut self, target: LinkTarget<'a>) -> Result<()> {
        let LinkTarget::Hard(address) = target else {
            return Ok(write!(self.line, "  {}", link_text(target)?)?);
        };
        let object = self.file.object_at(address)?;
        self.line.extend(["  ", kind_name(&object)]);
        match object.kind() {
            ObjectKind::Group if !self.is_recursive => {}
            ObjectKind::Group if self.walk.is_new(address) => self.walk.enter(&object)?,
            ObjectKind::Group => self.line += "  (listed above)",
            ObjectKind::Dataset => self.dataset(&object)?,
            ObjectKind::Datatype => self.datatype(&object)?,
            _ => {}
        }
        Ok(())
    }

    fn dataset(&mut self, object: &Object<'_>) -> Result<()> {
        let mut buf = [0; DataspaceRef::MAX_SIZE];
        let space = object.dataspace()?.load(&mut buf)?;
        match space.kind() {
            DataspaceKind::Scalar => self.line += "  scalar",
            DataspaceKind::Null => self.line += "  null",
            _ => write!(self.line, "  {:?}", space.dims())?,
        }
        self.datatype(object)?;
        if let Some(message) = object.message(MessageKind::FILTER_PIPELINE)?
            && let MessageBodyRef::FilterPipeline(pipeline) =
                message.load(room(&mut self.buf, message.body())?)?
        {
            let names: Vec<String> = pipeline.filters().map(filter_text).collect();
            write!(self.line, "  {}", names.join(", "))?;
        }
        Ok(())
    }

    fn datatype(&mut self, object: &Object<'_>) -> Result<()> {
        let datatype = object.datatype()?;
        let (body, (bytes, text)) = (datatype.body(), &mut self.last_type);
        if !body.equals(&*bytes)? {
            let view = datatype.load(room(&mut self.buf, body)?)?;
            (*bytes, *text) = (body.to_vec()?, view.to_string());
        }
        self.line.extend(["  ", text]);
        Ok(())
    }
}

fn filter_text(filter: FilterRef<'_>) -> String {
    match (filter.id().name(), filter.name()) {
        (Some(name), _) => name.into(),
        (None, []) => format!("filter {}", filter.id().0),
        (None, name) => format!("filter {} ({})", filter.id().0, Escaped(name)),
    }
}
