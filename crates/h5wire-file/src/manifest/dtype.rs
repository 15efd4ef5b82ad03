//! The Zarr type of a variable, and how stored elements become values of it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use base64::prelude::{BASE64_STANDARD, Engine};
use h5wire::internal::checked;
use h5wire::message::{NumberType, StringPadding};

use super::terminated::Terminated;
use super::{attributes, list, quoted};
use crate::datatype::DatatypeMethods;
use crate::numpy::dtype::Dtype;
use crate::stream::ElementsMethods;
use crate::typed::{Decode, Reading};
use crate::{Dataset, Datatype, Error, ErrorKind, Kind, Number, Result, Text, Value};

/// netCDF's fill value for floats that have none of their own.
const DEFAULT_FLOAT_FILL: f64 = 9.969_209_968_386_869e36;

pub(super) struct ZarrType {
    /// As `.zarray` has it.
    pub(super) json: String,
    /// The dimensions that an array type adds.
    pub(super) shape: Vec<u64>,
    pub(super) form: Form,
}

pub(super) enum Form {
    AsStored,
    /// Numbers that NumPy lacks, in a format that it has.
    Converted(Dtype),
    Strings,
    /// What Zarr has no type for is a string of JSON for each element.
    Json,
}

impl ZarrType {
    pub(super) fn of(datatype: &Datatype) -> Self {
        let object = |form| Self { json: quoted("|O"), shape: Vec::new(), form };
        if let Kind::VariableString(_) = datatype.kind() {
            return object(Form::Strings);
        }
        let Some(dtype) = Dtype::new(datatype, 0).ok().filter(|_| !datatype.has_pointers()) else {
            return object(Form::Json);
        };
        let (item, shape) = (innermost(datatype), dtype.shape.clone());
        match (as_stored(item), simple(&dtype)) {
            (Some(json), _) => Self { json, shape, form: Form::AsStored },
            (None, Some(json)) => Self { json, shape, form: Form::Converted(dtype) },
            (None, None) => object(Form::Json),
        }
    }

    /// The bytes of Zarr's chunk for these stored elements, before any compression, and whether
    /// all its text was UTF-8.
    pub(super) fn encode(
        &self,
        dataset: &Dataset,
        mut stored: Vec<u8>,
        limit: u64,
    ) -> Result<(Vec<u8>, bool)> {
        let elements = dataset.elements();
        let too_large =
            || Error::new(ErrorKind::LimitExceeded, "its values are too large to inline");
        match &self.form {
            Form::AsStored => {
                if let Some(strings) = Terminated::of(dataset.datatype()) {
                    strings.clear_leftovers(&mut stored);
                }
                return Ok((stored, true));
            }
            Form::Converted(dtype) => {
                return Ok((crate::numpy::pack(&elements, dtype, &stored)?, true));
            }
            Form::Strings | Form::Json => {}
        }
        // numcodecs' vlen-utf8: a count, and each string behind its length.
        let word = |len: usize| checked(len).to().map(u32::to_le_bytes).ok_or_else(too_large);
        let items = elements.items(&stored);
        let (mut chunk, mut is_exact) = (Vec::from(word(items.len())?), true);
        let mut reading = Reading { is_lossy: true, ..Reading::new(&elements, elements.memory()) };
        for item in items {
            let value = Value::decode(item, &mut reading)?;
            is_exact &= is_utf8(&value);
            let text = match (&self.form, &value) {
                (Form::Strings, Value::String(text)) => text.to_string_lossy(),
                _ => attributes::json(&value).into(),
            };
            chunk.extend(word(text.len())?.into_iter().chain(text.bytes()));
            // The caller finds that it passes the limit, and says so.
            if chunk.len() as u64 > limit {
                break;
            }
        }
        Ok((chunk, is_exact))
    }
}

/// This recurses, as deep as the parser lets types nest.
fn is_utf8(value: &Value) -> bool {
    match value {
        Value::String(text) => text.to_str().is_some(),
        Value::List(items) => items.iter().all(is_utf8),
        Value::Record(members) => members.iter().all(|(_, value)| is_utf8(value)),
        _ => true,
    }
}

pub(super) fn innermost(datatype: &Datatype) -> &Datatype {
    match datatype.kind() {
        Kind::Array { item, .. } => innermost(item),
        _ => datatype,
    }
}

/// A dtype's own code as JSON, unless it is a record.
fn simple(dtype: &Dtype) -> Option<String> {
    Some(quoted(dtype.descr.strip_prefix('\'')?.strip_suffix('\'')?))
}

/// The Zarr type whose values are the stored bytes, if there is one. A record's gaps become members.
fn as_stored(datatype: &Datatype) -> Option<String> {
    if let Kind::String(string) = datatype.kind() {
        let has_spaces = string.padding == StringPadding::SPACE_PADDED;
        return (!has_spaces).then(|| quoted(&format!("|S{}", datatype.size())));
    }
    let dtype = Dtype::new(datatype, 0).ok().filter(|dtype| dtype.shape.is_empty())?;
    let (Kind::Compound(members), None) = (datatype.kind(), simple(&dtype)) else {
        return simple(&dtype).filter(|_| dtype.is_as_stored());
    };
    let mut members: Vec<_> = members.iter().collect();
    members.sort_unstable_by_key(|member| member.offset);
    let (mut fields, mut end) = (Vec::new(), 0);
    let gap = |from: usize, to: usize| {
        let size = to.checked_sub(from).filter(|&size| size > 0)?;
        Some(list([quoted(&format!("_gap_{from}")), quoted(&format!("|V{size}"))]))
    };
    for member in members {
        // Zarr takes no record inside a record.
        let own = as_stored(&member.datatype)
            .filter(|json| member.offset >= end && json.starts_with('"'))?;
        fields.extend(gap(end, member.offset));
        fields.push(list([quoted(&member.name.to_string_lossy()), own]));
        end = member.offset.saturating_add(member.datatype.size());
    }
    fields.extend(gap(end, datatype.size()));
    Some(list(fields))
}

/// A variable's `_FillValue` as Zarr's `fill_value`, which xarray takes for it.
pub(super) struct FillValue {
    pub(super) json: String,
    value: Value,
}

impl FillValue {
    /// Gives `None` unless the attribute is there, and is one value that fits the variable.
    pub(super) fn of(dataset: &Dataset) -> Result<Option<Self>> {
        let Some(attribute) = dataset.find_attribute("_FillValue")? else { return Ok(None) };
        let [value] = &attribute.read::<Vec<Value>>()?[..] else { return Ok(None) };
        let integer = |number: Number| number.to_i128().map(|it| format!("{it}"));
        let json = match (dataset.datatype().kind(), value) {
            (Kind::Number(NumberType::Float(_)), &Value::Number(it)) if it.to_f64().is_finite() => {
                Some(attributes::number(it))
            }
            (Kind::Number(NumberType::Float(_)), &Value::Number(it)) => {
                Some(quoted(&attributes::number(it)))
            }
            (Kind::Number(_), &Value::Number(it)) => integer(it),
            (Kind::String(_), Value::String(text)) => Some(quoted(&BASE64_STANDARD.encode(text))),
            (Kind::VariableString(_), Value::String(_)) => Some(attributes::json(value)),
            _ => None,
        };
        Ok(json.map(|json| Self { json, value: value.clone() }))
    }
}

/// Whether Zarr reads an absent chunk as this stored element.
pub(super) fn is_implied(fill: Option<&FillValue>, datatype: &Datatype, element: &[u8]) -> bool {
    match (fill.map(|fill| &fill.value), datatype.kind()) {
        (None, _) => defaults_to_zeros(datatype) && element.iter().all(|&byte| byte == 0),
        (Some(&Value::Number(wanted)), &Kind::Number(format)) => {
            Number::from_stored(format, element).is_some_and(|it| {
                let (a, b) = (it.to_f64(), wanted.to_f64());
                it.to_i128() == wanted.to_i128() && (a == b || a.is_nan() && b.is_nan())
            })
        }
        (Some(Value::String(wanted)), _) => {
            Text::from(h5wire::internal::until_nul(element)) == *wanted
        }
        _ => false,
    }
}

/// With no `fill_value`, Zarr makes a time `NaT`, and casts the number 0 to each member of a record.
/// That is `"0"` in a string, and fails in a gap.
fn defaults_to_zeros(datatype: &Datatype) -> bool {
    let item = innermost(datatype);
    match item.kind() {
        Kind::Opaque(_) => as_stored(item).is_some_and(|json| json.starts_with("\"|V")),
        Kind::Compound(members) => {
            let types = members.iter().map(|member| &member.datatype);
            types.clone().fold(checked(0), |sum, it| sum + it.size()).to() == Some(item.size())
                && !types.clone().any(|it| matches!(it.kind(), Kind::String(_) | Kind::Opaque(_)))
        }
        _ => true,
    }
}

/// What netCDF-C reads past the end of a variable that has no fill value: a number near the end of
/// its type's range.
pub(super) fn default_fill(datatype: &Datatype) -> Vec<u8> {
    let size = datatype.size();
    let usual = match datatype.kind() {
        &Kind::Number(format) => crate::number::Usual::of(format, size),
        _ => None,
    };
    #[expect(clippy::cast_possible_truncation, reason = "the value is an f32")]
    let mut bytes: Vec<u8> = match (usual.map(|usual| usual.class), size) {
        (Some(b'f'), 4) => (DEFAULT_FLOAT_FILL as f32).to_le_bytes().into(),
        (Some(b'f'), 8) => DEFAULT_FLOAT_FILL.to_le_bytes().into(),
        (Some(b'i'), 1) => (-127i8).to_le_bytes().into(),
        (Some(b'i'), 2) => (-32_767i16).to_le_bytes().into(),
        (Some(b'i'), 4) => (-2_147_483_647i32).to_le_bytes().into(),
        (Some(b'i'), 8) => (i64::MIN + 2).to_le_bytes().into(),
        (Some(b'u'), 8) => (u64::MAX - 1).to_le_bytes().into(),
        (Some(b'u'), _) => alloc::vec![u8::MAX; size],
        _ => Vec::new(),
    };
    if usual.is_some_and(|usual| usual.is_big_endian) {
        bytes.reverse();
    }
    bytes
}
