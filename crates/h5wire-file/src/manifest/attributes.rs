//! Attributes and values as JSON, in the form that Python's netCDF4 gives them.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{list, quoted};
use crate::datatype::DatatypeMethods;
use crate::{Attribute, Kind, Number, Object, Result, Value};

/// What netCDF-C keeps to itself, and what xarray takes for an encoding.
const HIDDEN: [&str; 13] = [
    "CLASS",
    "NAME",
    "DIMENSION_LIST",
    "REFERENCE_LIST",
    "_ARRAY_DIMENSIONS",
    "_Codecs",
    "_Format",
    "_IsNetcdf4",
    "_NCProperties",
    "_Netcdf4Coordinates",
    "_Netcdf4Dimid",
    "_nc3_strict",
    "least_significant_digit",
];

/// The text of `.zattrs`: the `added` entries, and the attributes but for the one that was `taken`.
pub(super) fn describe(
    object: &Object,
    taken: Option<&str>,
    added: &[(&str, String)],
) -> Result<String> {
    let mut entries: Vec<String> =
        added.iter().map(|(name, json)| format!("{}:{json}", quoted(name))).collect();
    for attribute in object.attributes() {
        let attribute = attribute?;
        let name = attribute.name().to_string_lossy();
        if !HIDDEN.contains(&&*name) && taken != Some(&name) {
            entries.push(format!("{}:{}", quoted(&name), values(&attribute)?));
        }
    }
    Ok(format!("{{{}}}", entries.join(",")))
}

/// One value stands alone, and any other number of them is a flat list.
fn values(attribute: &Attribute) -> Result<String> {
    let is_text = matches!(attribute.datatype().kind(), Kind::String(_));
    // netCDF's text is all the bytes of one string, or a list of single characters.
    if is_text && (attribute.shape().is_empty() || attribute.datatype().stride() == 1) {
        let mut text = attribute.elements().read_raw()?;
        text.retain(|&byte| byte != 0);
        return Ok(quoted(&String::from_utf8_lossy(&text)));
    }
    Ok(match &attribute.read::<Vec<Value>>()?[..] {
        [one] => json(one),
        many => list(many.iter().map(json)),
    })
}

/// This recurses, as deep as the parser lets types nest.
pub(super) fn json(value: &Value) -> String {
    match value {
        &(Value::Number(it) | Value::Enum(it, _)) => number(it),
        &Value::Complex(re, im) => list([re, im].map(number)),
        Value::String(text) => quoted(&text.to_string_lossy()),
        Value::List(items) => list(items.iter().map(json)),
        Value::Record(members) => {
            let entry = |(name, value): &(crate::Text, _)| {
                format!("{}:{}", quoted(&name.to_string_lossy()), json(value))
            };
            format!("{{{}}}", members.iter().map(entry).collect::<Vec<_>>().join(","))
        }
        Value::Reference(None) => "null".into(),
        Value::Reference(Some(reference)) => format!("{{\"address\":{}}}", reference.address),
        Value::Bytes(bytes) => quoted(&BASE64_STANDARD.encode(bytes)),
    }
}

/// A single is widened, so that it still equals the data. Python reads `NaN` and `Infinity`.
pub(super) fn number(number: Number) -> String {
    match number {
        Number::Single(float) => Number::Double(float.into()).to_string(),
        _ => number.to_string(),
    }
}
