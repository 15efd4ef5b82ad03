//! Dataspaces, datatypes and the values of attributes.

use h5wire::Result;
use h5wire::message::{DataspaceKind, DataspaceRef, DatatypeClass, DatatypeKind, DatatypeRef};
use h5wire::reference::Reference;
use h5wire::selection::{Form, SelectionRef};
use h5wire_reader::{Attribute, Dataspace, Datatype, Number, Source};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Reader, text};

const MOST_VALUES: u64 = 64;
const CRC32: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
const CLASS_NAMES: [&str; 12] = [
    "integer",
    "float",
    "time",
    "string",
    "bitfield",
    "opaque",
    "compound",
    "reference",
    "enum",
    "vlen",
    "array",
    "complex",
];

fn points_elsewhere(datatype: DatatypeRef) -> bool {
    match datatype.kind() {
        DatatypeKind::Compound(mut members) => members.any(|m| points_elsewhere(m.datatype())),
        DatatypeKind::Array(array) => points_elsewhere(array.base()),
        _ => [DatatypeClass::REFERENCE, DatatypeClass::VARIABLE_LENGTH].contains(&datatype.class()),
    }
}

pub(super) fn selection(selection: SelectionRef) -> Result<Value> {
    let kind = match selection.form() {
        Form::None => return Ok(json!({"kind": "none"})),
        Form::All => return Ok(json!({"kind": "all"})),
        Form::Points(_) => "points",
        _ => "hyperslab",
    };
    let Some(bounds) = selection.bounds() else {
        return Ok(json!({"kind": kind, "unlimited": true}));
    };
    let (low, high): (Vec<_>, Vec<_>) = bounds.map(|range| range.into_inner()).unzip();
    let elements = selection.element_count(&vec![u64::MAX; low.len()][..])?;
    Ok(json!({"kind": kind, "elements": elements, "low": low, "high": high}))
}

impl<S: Source + ?Sized> Reader<'_, S> {
    /// The shape and the maximum shape.
    pub(super) fn dataspace(&self, dataspace: Dataspace<S>) -> Result<[Value; 2]> {
        let mut buf = [0; DataspaceRef::MAX_SIZE];
        let shape = self.call(|| dataspace.shape())?;
        let (kind, limits) = self.call(|| {
            let space = dataspace.load(&mut buf)?;
            Ok((space.kind(), space.max_dims().collect::<heapless::Vec<_, 32>>()))
        })?;
        Ok([json!(*shape), json!(*limits)].map(|dims| match kind {
            DataspaceKind::Null => Value::Null,
            _ => dims,
        }))
    }

    pub(super) fn datatype(&self, datatype: Datatype<S>) -> Result<Value> {
        self.call(|| datatype.load(&mut self.buf.borrow_mut()).map(drop))?;
        let body = self.bytes(datatype.body())?;
        let view = DatatypeRef::parse(&body, self.file.context())?;
        let mut found = json!({"class": CLASS_NAMES[usize::from(datatype.class().0)]});
        let mut members = Vec::new();
        match view.kind() {
            DatatypeKind::VariableString(..) => found["class"] = "string".into(),
            DatatypeKind::Compound(fields) => members.extend(fields.map(|m| text(m.name()))),
            DatatypeKind::Enum(names) => {
                members.extend(names.members().map(|(name, _)| text(name)))
            }
            _ => {}
        }
        if !members.is_empty() {
            members.sort();
            found["members"] = members.into();
        }
        if !points_elsewhere(view) {
            found["size"] = datatype.size().into();
        }
        Ok(found)
    }

    pub(super) fn attribute(&self, attribute: Attribute<S>) -> Result<Value> {
        let dataspace = self.call(|| attribute.dataspace())?;
        let datatype = self.datatype(self.call(|| attribute.datatype())?)?;
        let mut found = json!({"shape": self.dataspace(dataspace)?[0], "datatype": datatype});
        if datatype.get("size").is_some() {
            found["crc32"] = CRC32.checksum(&self.bytes(self.call(|| attribute.data())?)?).into();
        }
        if (1..=MOST_VALUES).contains(&self.call(|| dataspace.element_count())?)
            && let Some(values) = self.values(attribute, datatype["class"].as_str().unwrap())?
        {
            found["values"] = values;
        }
        Ok(found)
    }

    fn values(&self, attribute: Attribute<S>, class: &str) -> Result<Option<Value>> {
        let values: Result<Value> = match class {
            "string" => {
                let mut strings = self.call(|| attribute.strings())?;
                self.list(|| strings.try_next())?.into_iter().map(|each| self.text(each)).collect()
            }
            "reference" => {
                let mut references = self.call(|| attribute.references())?;
                let references = self.list(|| references.try_next())?;
                references.into_iter().map(|each| self.reference(each)).collect()
            }
            "integer" => self.numbers::<i128>(attribute),
            "float" => self.numbers::<f64>(attribute),
            _ => return Ok(None),
        };
        values.map(Some)
    }

    fn numbers<T: Number + Serialize>(&self, attribute: Attribute<S>) -> Result<Value> {
        let mut numbers = self.call(|| attribute.numbers::<T>())?;
        // A damaged datatype can give a number that JSON cannot hold.
        Ok(serde_json::to_value(self.list(|| numbers.try_next())?).unwrap_or_default())
    }

    fn reference(&self, reference: Reference) -> Result<Value> {
        let reference = match reference {
            Reference::Object(address) => return Ok(json!({"address": address})),
            Reference::Heap(reference) => reference,
            _ => return Ok(Value::Null),
        };
        let bytes = self.bytes(self.call(|| self.file.heap_object(reference.id()))?)?;
        let target = reference.target(&bytes, self.file.context())?;
        let mut found = json!({"address": target.address()});
        if let Some(region) = target.region() {
            found["region"] = selection(region)?;
        }
        if let Some(name) = target.attribute() {
            found["attribute"] = text(name).into();
        }
        Ok(found)
    }
}
