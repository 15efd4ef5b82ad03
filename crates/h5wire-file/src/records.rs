//! Elements as any type that serde can make.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Display;

use serde::de::{
    self, DeserializeOwned, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor,
};

use crate::error::About;
use crate::typed::{Decode, Reading};
use crate::visit::{Members, Part, Stored};
use crate::{Elements, Error, Kind, Number, Reference, Result, Text, Value};

impl Elements {
    /// Reads each element as a type of the caller's own.
    ///
    /// A struct takes the members that it names, and no other is decoded. A tuple takes all of a
    /// record, an array or a complex number. An enumeration's names match unit variants. A
    /// reference is its object's address, and `None` if it is null; for regions, read that
    /// [`field`](Self::field). Numbers convert as in [`read`](Self::read).
    ///
    /// ```
    /// #[derive(serde::Deserialize)]
    /// struct Station {
    ///     name: String,
    ///     position: [f64; 2],
    /// }
    ///
    /// # let file = h5wire_file::File::from_bytes(include_bytes!("../../../fixtures/records.h5"))?;
    /// let stations: Vec<Station> = file.dataset("stations")?.slice(":2")?.read_records()?;
    /// assert_eq!(stations[1].name, "Zürich");
    /// # Ok::<(), h5wire_file::Error>(())
    /// ```
    pub fn read_records<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.decode_each(|stored, reading| T::deserialize(Deserializer { stored, reading }))
            .map_err(|error| self.name(error))
    }
}

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        // serde quotes the file's names and strings as they are.
        Self::wrong_type(Text::from(alloc::format!("{message}")))
    }
}

struct Deserializer<'e, 'r, 'a> {
    stored: Stored<'e>,
    reading: &'r mut Reading<'a>,
}

impl Deserializer<'_, '_, '_> {
    fn address(self) -> Result<Option<u64>> {
        match Option::decode(self.stored, self.reading)? {
            None => Ok(None),
            Some(Reference { address, file: None, attribute: None, region: None }) => {
                Ok(Some(address))
            }
            Some(_) => {
                Err(Error::wrong_type("the reference is more than an address; read its field"))
            }
        }
    }

    fn is_reference(&self) -> bool {
        matches!(self.stored.datatype.kind(), Kind::Reference(_))
    }
}

macro_rules! typed {
    ($($method:ident $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.is_reference() {
                true => self.deserialize_any(visitor),
                false => visitor.$visit(Decode::decode(self.stored, self.reading)?),
            }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Deserializer<'_, '_, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.stored.datatype.kind() {
            Kind::Compound(_) => self.deserialize_map(visitor),
            Kind::Array { .. } | Kind::Sequence(_) | Kind::Complex(_) => {
                self.deserialize_seq(visitor)
            }
            Kind::String(_) | Kind::VariableString(_) => self.deserialize_string(visitor),
            Kind::Reference(_) => match self.address()? {
                Some(address) => visitor.visit_u64(address),
                None => visitor.visit_none(),
            },
            _ => match Value::decode(self.stored, self.reading)? {
                Value::Enum(_, Some(name)) => visitor.visit_str(&name.to_string_lossy()),
                Value::Number(number) | Value::Enum(number, None) => visit_number(number, visitor),
                _ => visitor.visit_bytes(self.stored.bytes),
            },
        }
    }

    typed! {
        deserialize_bool visit_bool,
        deserialize_i8 visit_i8,
        deserialize_i16 visit_i16,
        deserialize_i32 visit_i32,
        deserialize_i64 visit_i64,
        deserialize_i128 visit_i128,
        deserialize_u8 visit_u8,
        deserialize_u16 visit_u16,
        deserialize_u32 visit_u32,
        deserialize_u64 visit_u64,
        deserialize_u128 visit_u128,
        deserialize_f32 visit_f32,
        deserialize_f64 visit_f64,
        deserialize_str visit_string,
        deserialize_string visit_string,
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Self { stored, reading } = self;
        if matches!(stored.datatype.kind(), Kind::Reference(_))
            && Option::<Reference>::decode(stored, reading)?.is_none()
        {
            return visitor.visit_none();
        }
        visitor.visit_some(Self { stored, reading })
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Self { stored, reading } = self;
        match stored.datatype.kind() {
            Kind::Compound(members) => {
                visit_all(members.iter().map(|member| stored.member(member)), reading, visitor)
            }
            Kind::Opaque(_) => {
                reading.memory.take(stored.bytes.len().into())?;
                de::value::SeqDeserializer::new(stored.bytes.iter().copied())
                    .deserialize_any(visitor)
            }
            _ => reading.list(stored, |items, reading| {
                // The caller's type for an item is not known, so its widest number stands in.
                reading.memory.take(h5wire::internal::checked(items.len()) * size_of::<u128>())?;
                visit_all(items, reading, visitor)
            }),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.stored.open(&mut self.reading.heap)? {
            Part::Record(members) => {
                visitor.visit_map(Record { members, next: None, reading: self.reading })
            }
            _ => Err(crate::typed::wrong_type(self.stored, "a compound")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_any(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(String::decode(self.stored, self.reading)?.into_deserializer())
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! { char bytes byte_buf unit unit_struct identifier }
}

fn visit_number<'de, V: Visitor<'de>>(number: Number, visitor: V) -> Result<V::Value> {
    match number {
        Number::Signed(wide) => match wide.try_into() {
            Ok(narrow) => visitor.visit_i64(narrow),
            Err(_) => visitor.visit_i128(wide),
        },
        Number::Unsigned(wide) => match wide.try_into() {
            Ok(narrow) => visitor.visit_u64(narrow),
            Err(_) => visitor.visit_u128(wide),
        },
        Number::Single(float) => visitor.visit_f32(float),
        Number::Double(float) => visitor.visit_f64(float),
    }
}

/// A tuple that leaves items over would drop data unseen.
fn visit_all<'de, 'e, V: Visitor<'de>>(
    items: impl ExactSizeIterator<Item = Stored<'e>>,
    reading: &mut Reading<'_>,
    visitor: V,
) -> Result<V::Value> {
    let (len, mut list) = (items.len(), List { items, reading });
    let value = visitor.visit_seq(&mut list)?;
    match list.items.len() {
        0 => Ok(value),
        _ => Err(de::Error::invalid_length(len, &"fewer items")),
    }
}

struct List<'r, 'a, I> {
    items: I,
    reading: &'r mut Reading<'a>,
}

impl<'de, 'e, I: ExactSizeIterator<Item = Stored<'e>>> SeqAccess<'de> for List<'_, '_, I> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let read = |stored| seed.deserialize(Deserializer { stored, reading: self.reading });
        self.items.next().map(read).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.items.len())
    }
}

struct Record<'e, 'r, 'a> {
    members: Members<'e>,
    /// The member whose name was given last.
    next: Option<(&'e Text, Stored<'e>)>,
    reading: &'r mut Reading<'a>,
}

impl<'de> MapAccess<'de> for Record<'_, '_, '_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.next = self.members.next();
        let key =
            |(name, _): (&Text, _)| seed.deserialize(name.to_string_lossy().into_deserializer());
        self.next.map(key).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let (name, stored) =
            self.next.take().ok_or_else(|| Error::invalid("a value has no key"))?;
        seed.deserialize(Deserializer { stored, reading: self.reading })
            .about(format_args!("member {name:?}"))
    }
}
