//! What a dataset says of itself, and the ways to select its elements.

use h5wire_file::internal::region_shape;
use h5wire_file::{Layout, PointSelection, Selection};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::elements::Elements;
use crate::failure::Outcome;
use crate::node::Node;

/// A dimension's label, its name, and its scales.
type Dimension = (Vec<u8>, Option<Vec<u8>>, Vec<Node>);

#[pyclass(frozen, module = "h5wire._native")]
pub(crate) struct Dataset(pub(crate) h5wire_file::Dataset);

#[pymethods]
impl Dataset {
    #[getter]
    fn shape(&self) -> Option<&[u64]> {
        (!self.0.is_null()).then(|| self.0.shape())
    }

    #[getter]
    fn max_shape(&self) -> &[Option<u64>] {
        self.0.max_shape()
    }

    #[getter]
    fn chunk_shape(&self) -> Option<&[u64]> {
        self.0.chunk_shape()
    }

    #[getter]
    fn is_virtual(&self) -> bool {
        *self.0.layout() == Layout::Virtual
    }

    fn is_scale(&self, py: Python<'_>) -> Outcome<bool> {
        Ok(py.detach(|| self.0.is_scale())?)
    }

    fn filters(&self, py: Python<'_>) -> Outcome<Vec<(u16, String, Vec<u32>)>> {
        let filters = py.detach(|| self.0.filters())?.into_iter();
        Ok(filters.map(|it| (it.id.0, it.to_string(), it.parameters)).collect())
    }

    fn dimensions(&self, py: Python<'_>) -> Outcome<Vec<Dimension>> {
        let convert = |dimension: h5wire_file::Dimension| {
            let name = dimension.name().map(|name| name.to_vec());
            let scales = dimension.scales.iter().map(|scale| Node((**scale).clone())).collect();
            (dimension.label.unwrap_or_default().to_vec(), name, scales)
        };
        Ok(py.detach(|| self.0.dimensions())?.into_iter().map(convert).collect())
    }

    fn fill_value(&self, py: Python<'_>) -> Outcome<Option<Elements>> {
        Ok(py.detach(|| self.0.fill_value())?.map(Elements))
    }

    fn slice(&self, slices: &str) -> Outcome<Elements> {
        Ok(Elements(self.0.slice(slices)?))
    }

    fn points(&self, py: Python<'_>, coordinates: PyReadonlyArray1<'_, u64>) -> Outcome<Elements> {
        let points = PointSelection::new(self.0.shape().len(), coordinates.as_array().to_vec())?;
        Ok(Elements(py.detach(|| self.0.select(&Selection::Points(points)))?))
    }

    /// With the shape that they get.
    fn region(&self, py: Python<'_>, encoded: &[u8]) -> Outcome<(Elements, Vec<u64>)> {
        py.detach(|| {
            let (region, _) = Selection::decode(encoded)?;
            Ok((Elements(self.0.select(&region)?), region_shape(&region, self.0.shape())?))
        })
    }
}
