//! Objects, their links and their attributes.

use std::path::PathBuf;

use h5wire_file::internal::methods::*;
use h5wire_file::internal::{ArrayType, attribute_names_by_creation, object_reference};
use h5wire_file::{Error, File, LinkTarget, Object, Options, Order, Text};
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::elements::{Elements, describe};
use crate::failure::Outcome;
use crate::input::{Given, resolver};

/// How to open a file.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Settings {
    folders: Vec<PathBuf>,
    memory_limit: Option<u64>,
    threads: Option<usize>,
    /// These are given a message for each thing that reads as the fill value.
    on_absent_source: Option<Py<PyAny>>,
    on_loss: Option<Py<PyAny>>,
}

impl Settings {
    pub(crate) fn open(self, source: Given) -> Outcome<File> {
        let mut options = Options::new();
        options = resolver(&self.folders)?.into_iter().fold(options, Options::resolver);
        options = self.memory_limit.into_iter().fold(options, Options::memory_limit);
        options = self.threads.into_iter().fold(options, Options::threads);
        options =
            self.on_absent_source.map(tell).into_iter().fold(options, Options::on_absent_source);
        options = self.on_loss.map(tell).into_iter().fold(options, Options::salvage);
        Ok(match source {
            Given::Path(path) => options.open(path)?,
            source => options.open_source(source.open()?)?,
        })
    }
}

fn tell(listener: Py<PyAny>) -> impl Fn(&Error) + Send + Sync {
    move |error| {
        Python::attach(|py| {
            if let Err(raised) = listener.call1(py, (error.to_string(),)) {
                raised.write_unraisable(py, None);
            }
        });
    }
}

/// Gives the root group.
#[pyfunction]
pub(crate) fn open(py: Python<'_>, source: Given, settings: Settings) -> Outcome<Node> {
    py.detach(|| Ok(Node(settings.open(source)?.object("/")?)))
}

/// A link's kind, and the path and the file that it names.
type Link = (&'static str, Vec<u8>, Vec<u8>);

#[pyclass(frozen, module = "h5wire._native")]
pub(crate) struct Node(pub(crate) Object);

#[pymethods]
impl Node {
    #[getter]
    fn kind(&self) -> &'static str {
        self.0.kind_name()
    }

    #[getter]
    fn address(&self) -> u64 {
        self.0.address()
    }

    #[getter]
    fn file_name(&self) -> &[u8] {
        self.0.file().name()
    }

    fn path(&self, py: Python<'_>) -> Outcome<Option<Vec<u8>>> {
        if self.0.path().starts_with(b"/") {
            return Ok(Some(self.0.path().to_vec()));
        }
        Ok(py.detach(|| self.0.file().path_of(self.0.address()))?.map(|path| path.to_vec()))
    }

    fn get(&self, py: Python<'_>, path: &[u8]) -> Outcome<Self> {
        Ok(Self(py.detach(|| self.0.object(path))?))
    }

    fn at(&self, py: Python<'_>, address: u64, file: Option<&[u8]>) -> Outcome<Self> {
        let reference = object_reference(address, file.map(Text::from));
        Ok(Self(py.detach(|| reference.open(self.0.file()))?))
    }

    fn link_names(&self, py: Python<'_>) -> Outcome<Vec<Vec<u8>>> {
        let links = py.detach(|| self.0.clone().into_group()?.links(Order::Creation))?;
        Ok(links.iter().map(|link| link.name().to_vec()).collect())
    }

    fn link(&self, py: Python<'_>, name: &[u8]) -> Outcome<Option<Link>> {
        Ok(py.detach(|| self.0.find_link(name))?.map(|link| match link.target() {
            LinkTarget::Hard(_) => ("hard", Vec::new(), Vec::new()),
            LinkTarget::Soft(path) => ("soft", path.to_vec(), Vec::new()),
            LinkTarget::External { file, path } => ("external", path.to_vec(), file.to_vec()),
            _ => ("user", Vec::new(), Vec::new()),
        }))
    }

    fn walk(&self, py: Python<'_>) -> Outcome<Walk> {
        let walk = py.detach(|| self.0.clone().into_group().map(|group| group.walk()))?;
        Ok(Walk { walk, start: self.0.path().clone() })
    }

    fn attribute_names(&self, py: Python<'_>) -> Outcome<Vec<Vec<u8>>> {
        let names = py.detach(|| attribute_names_by_creation(&self.0))?;
        Ok(names.iter().map(|name| name.to_vec()).collect())
    }

    fn has_attribute(&self, py: Python<'_>, name: &[u8]) -> Outcome<bool> {
        Ok(py.detach(|| self.0.find_attribute(name))?.is_some())
    }

    /// With whether its dataspace is null.
    fn attribute(&self, py: Python<'_>, name: &[u8]) -> Outcome<(Elements, bool)> {
        let attribute = py.detach(|| self.0.attribute(name))?;
        Ok((Elements(attribute.elements()), attribute.is_null()))
    }

    fn datatype<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyAny>> {
        Ok(describe(py, &ArrayType::new(&py.detach(|| self.0.read_datatype())?))?)
    }

    fn dataset(&self, py: Python<'_>) -> Outcome<Dataset> {
        Ok(Dataset(py.detach(|| self.0.clone().into_dataset())?))
    }
}

/// The objects that hard links reach, each once, with their paths from the start.
#[pyclass(module = "h5wire._native")]
pub(crate) struct Walk {
    walk: h5wire_file::Walk,
    start: Text,
}

#[pymethods]
impl Walk {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> Outcome<Option<(Vec<u8>, Node)>> {
        py.detach(|| {
            for entry in &mut self.walk {
                let entry = entry?;
                if matches!(entry.link().target(), LinkTarget::Hard(_)) && !entry.is_repeat() {
                    let path = entry.path().strip_prefix(&*self.start).unwrap_or(entry.path());
                    let path = path.strip_prefix(b"/").unwrap_or(path);
                    return Ok(Some((path.to_vec(), Node(entry.object()?))));
                }
            }
            Ok(None)
        })
    }
}
