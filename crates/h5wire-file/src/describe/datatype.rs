//! A datatype with all its properties.

use alloc::string::ToString;

use h5wire::message::{
    ByteOrder, DatatypeKind, DatatypeRef, FloatType, IntegerType, MemberRef, ReferenceType,
    StringType,
};
use serde_json::{Value, json};

use super::{charset, joined, list, named, text};
use crate::Number;

/// The names of `H5Tget_class`, by their code.
const CLASSES: [&str; 12] = [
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

/// A datatype. This recurses, as deep as the parser lets types nest.
pub(super) fn datatype(of: DatatypeRef<'_>) -> Value {
    let front = json!({
        "class": named(of.class().0, &CLASSES),
        "size": of.size(),
        "version": of.version(),
        "text": of.to_string(),
    });
    let properties = match of.kind() {
        DatatypeKind::Integer(format) => {
            joined(json!({ "signed": format.is_signed }), bits(format))
        }
        DatatypeKind::Bitfield(format) | DatatypeKind::Time(format) => bits(format),
        DatatypeKind::Float(format) => float(format),
        DatatypeKind::String(format) => string(format, false),
        DatatypeKind::VariableString(format, _) => string(format, true),
        DatatypeKind::Opaque(tag) => json!({ "tag": text(tag) }),
        DatatypeKind::Compound(members) => json!({ "members": list(members.map(member)) }),
        DatatypeKind::Reference(ReferenceType::Object) => json!({ "form": "object" }),
        DatatypeKind::Reference(ReferenceType::Region) => json!({ "form": "region" }),
        DatatypeKind::Reference(_) => json!({ "form": "revised" }),
        DatatypeKind::Enum(enumeration) => {
            let members = enumeration.members().map(|(name, bytes)| {
                let stored = of.number().and_then(|format| Number::from_stored(format, bytes));
                let value = stored.and_then(number);
                json!({ "name": text(name), "value": value.unwrap_or(hex::encode(bytes).into()) })
            });
            json!({ "base": datatype(enumeration.base()), "members": list(members) })
        }
        DatatypeKind::Array(array) => {
            json!({ "shape": list(array.dims()), "base": datatype(array.base()) })
        }
        DatatypeKind::Sequence(base) | DatatypeKind::Complex(base) => {
            json!({ "base": datatype(base) })
        }
        _ => Value::Null,
    };
    joined(front, properties)
}

fn member(member: MemberRef<'_>) -> Value {
    let place = json!({ "name": text(member.name()), "offset": member.offset() });
    let shape = (!member.dims().is_empty()).then(|| json!({ "shape": list(member.dims()) }));
    let of = super::record([("datatype", datatype(member.datatype()))]);
    joined(joined(place, shape.unwrap_or_default()), of)
}

fn number(number: Number) -> Option<Value> {
    let number = match number {
        Number::Signed(integer) => serde_json::Number::from_i128(integer),
        Number::Unsigned(integer) => serde_json::Number::from_u128(integer),
        _ => serde_json::Number::from_f64(number.to_f64()),
    };
    number.map(Value::Number)
}

fn placement(order: ByteOrder, bit_offset: u16, precision: u16) -> Value {
    let order = match order {
        ByteOrder::Little => "little",
        ByteOrder::Big => "big",
        _ => "vax",
    };
    json!({ "order": order, "bit_offset": bit_offset, "precision": precision })
}

fn bits(format: IntegerType) -> Value {
    placement(format.order, format.bit_offset, format.precision)
}

fn float(format: FloatType) -> Value {
    let fields = json!({
        "sign_position": format.sign_position,
        "exponent": {
            "position": format.exponent_position,
            "bits": format.exponent_bits,
            "bias": format.exponent_bias,
        },
        "mantissa": {
            "position": format.mantissa_position,
            "bits": format.mantissa_bits,
            "normalization": named(format.normalization.0, &["none", "msb-set", "implied"]),
        },
    });
    joined(placement(format.order, format.bit_offset, format.precision), fields)
}

fn string(format: StringType, is_variable: bool) -> Value {
    json!({
        "class": "string",
        "variable": is_variable,
        "charset": charset(format.charset),
        "padding": named(format.padding.0, &["nul-terminated", "nul-padded", "space-padded"]),
    })
}
