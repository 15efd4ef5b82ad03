//! Reads into the memory of an array.

use h5wire_alloc::LibverBound;
use h5wire_file::internal::{Array, ArrayType, Form, Pointee};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyList};

use crate::failure::{Failure, Outcome};
use crate::signals::Signals;

#[pyclass(frozen, module = "h5wire._native")]
pub(crate) struct Elements(pub(crate) h5wire_file::Elements);

#[pymethods]
impl Elements {
    #[getter]
    fn shape(&self) -> Vec<u64> {
        self.0.shape()
    }

    fn datatype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        describe(py, &ArrayType::new(self.0.datatype()))
    }

    fn field(&self, name: &[u8]) -> Outcome<Self> {
        Ok(Self(self.0.field(name)?))
    }

    /// The memory, the objects whose indexes are in it, and whether floats were rounded.
    fn read<'py>(&self, py: Python<'py>) -> Outcome<(Bound<'py, PyAny>, Bound<'py, PyList>, bool)> {
        let array = Array::new(&self.0)?;
        // By this way, a lack of memory is an exception.
        let memory = py.import("numpy")?.call_method1("zeros", (array.size(), "u1"))?;
        let pointees = {
            let mut borrowed = memory.cast::<PyArray1<u8>>().map_err(PyErr::from)?.readwrite();
            let out = borrowed.as_slice_mut().map_err(PyErr::from)?;
            py.detach(|| {
                let signals = Signals::new();
                array.read(out, || signals.handle().map_err(Failure::from))
            })?
        };
        let objects = PyList::empty(py);
        for pointee in pointees.objects {
            py.check_signals()?;
            objects.append(object(py, pointee, &pointees.texts)?)?;
        }
        Ok((memory, objects, array.is_rounded()))
    }
}

fn object<'py>(py: Python<'py>, pointee: Pointee, texts: &[u8]) -> Outcome<Bound<'py, PyAny>> {
    Ok(match pointee {
        Pointee::String(place) => PyBytes::new(py, texts.get(place).unwrap_or_default()).into_any(),
        Pointee::Sequence(items) => PyByteArray::new(py, &items).into_any(),
        Pointee::Reference(None) => ().into_bound_py_any(py)?,
        Pointee::Reference(Some(it)) => {
            let region = it.region.map(|it| it.encode_at(LibverBound::V112)).transpose()?;
            let (file, attribute) = (it.file.as_deref(), it.attribute.as_deref());
            (it.address, file, attribute, region).into_bound_py_any(py)?
        }
    })
}

/// The type as nested tuples, each led by the name of its form.
pub(crate) fn describe<'py>(py: Python<'py>, it: &ArrayType) -> PyResult<Bound<'py, PyAny>> {
    match &it.form {
        Form::Number(code) => ("number", code).into_bound_py_any(py),
        Form::Opaque(code) => ("opaque", code).into_bound_py_any(py),
        Form::Boolean => ("number", "?").into_bound_py_any(py),
        Form::Enum(base, names) => {
            let names: Vec<_> = names.iter().map(|(name, value)| (&**name, *value)).collect();
            ("enum", describe(py, base)?, names).into_bound_py_any(py)
        }
        Form::Complex(part) => ("complex", describe(py, part)?).into_bound_py_any(py),
        Form::String(is_utf8) => ("string", it.size, is_utf8).into_bound_py_any(py),
        Form::Array(count, item) => ("array", count, describe(py, item)?).into_bound_py_any(py),
        Form::Record(fields) => {
            let fields = fields.iter().map(|(name, at, it)| Ok((&**name, at, describe(py, it)?)));
            ("record", it.size, fields.collect::<PyResult<Vec<_>>>()?).into_bound_py_any(py)
        }
        Form::VariableString(is_utf8) => ("variable string", is_utf8).into_bound_py_any(py),
        Form::Sequence(item) => ("sequence", describe(py, item)?).into_bound_py_any(py),
        Form::Reference(is_region) => ("reference", is_region).into_bound_py_any(py),
    }
}
