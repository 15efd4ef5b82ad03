//! What groups, datasets and committed datatypes have in common.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::{IntoIter, Vec};
use core::fmt;

use h5wire::Reason;
use h5wire_reader::internal::methods::*;

use crate::datatype::DatatypeMethods;
use crate::device::Device;
use crate::error::About;
use crate::mapped::Sources;
use crate::memory::bytes;
use crate::text::{Quoted, did_you_mean};
use crate::{
    Attribute, Dataset, Datatype, Error, ErrorKind, File, Group, Link, ObjectKind, Result, Text,
};

/// A group, a dataset or a committed datatype.
#[derive(Clone)]
pub struct Object(Arc<Opened>);

struct Opened {
    file: File,
    reader: h5wire_reader::Object<'static, ()>,
    path: Text,
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} {:?}>", self.kind_name(), self.path())
    }
}

impl Object {
    /// What tells it from all other objects: its file's name, and its address.
    pub(crate) fn identity(&self) -> (Text, u64) {
        (self.file().name().clone(), self.address())
    }

    pub(crate) fn open(file: &File, address: u64, path: Text) -> Result<Self> {
        let reader =
            file.steadily(|| Ok(file.reader().object_at(address)?.rebind(&()))).about(&path)?;
        Ok(Self(Arc::new(Opened { file: file.clone(), reader, path })))
    }

    pub(crate) fn reader(&self) -> h5wire_reader::Object<'_, Device> {
        self.0.reader.rebind(self.file().device())
    }

    /// The file that the object is in.
    pub fn file(&self) -> &File {
        &self.0.file
    }

    /// The path by which the object was opened. It starts with `/`, or with an `@address`.
    pub fn path(&self) -> &Text {
        &self.0.path
    }

    /// The address of the header, which identifies the object in its file.
    pub fn address(&self) -> u64 {
        self.reader().address()
    }

    /// What the object is.
    pub fn kind(&self) -> ObjectKind {
        self.reader().kind()
    }

    /// The [`kind`](Self::kind) as a word: `group`, `dataset`, `datatype` or `other`.
    pub fn kind_name(&self) -> &'static str {
        crate::group::kind_name(self.kind())
    }

    /// The object as a group.
    pub fn into_group(self) -> Result<Group> {
        self.expect(ObjectKind::Group).map(Group)
    }

    /// The object as a dataset.
    pub fn into_dataset(self) -> Result<Dataset> {
        Dataset::new(self.expect(ObjectKind::Dataset)?, &mut Sources::new(0))
    }

    /// The type that a committed datatype stands for, or that of a dataset's elements.
    pub fn read_datatype(&self) -> Result<Datatype> {
        let reader = self.reader();
        let read = |stored| Datatype::read(stored, reader.file().context());
        reader.datatype().and_then(read).about(self.path())
    }

    /// The attribute of this name.
    pub fn attribute(&self, name: impl AsRef<[u8]>) -> Result<Attribute> {
        let name = name.as_ref();
        self.find_attribute(name)?.ok_or_else(|| {
            let hint = did_you_mean(name, self.attribute_names().unwrap_or_default().into_iter());
            let message = format_args!("{} has no attribute {}{hint}", self.path(), Quoted(name));
            Error::new(ErrorKind::NotFound, message)
        })
    }

    /// The attribute of this name, if there is one.
    pub fn find_attribute(&self, name: impl AsRef<[u8]>) -> Result<Option<Attribute>> {
        match self.reader().attribute(name.as_ref()) {
            Ok(found) => {
                let name = bytes(found.name()).about(self.path())?;
                Attribute::new(self, name.into(), found).map(Some)
            }
            Err(error) if has_reason(&error, Reason::NoSuchAttribute) => Ok(None),
            Err(error) => Err(error).about(self.attribute_subject(name.as_ref())),
        }
    }

    /// The attributes, by name. One that is damaged is an error, and hides no other.
    pub fn attributes(&self) -> Attributes<'_> {
        let (mut found, mut errors) = (Vec::new(), Vec::new());
        for attribute in self.listed_attributes() {
            match attribute {
                Ok(named) => found.push(named),
                Err(error) => errors.push(error),
            }
        }
        found.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        Attributes { owner: self, errors: errors.into_iter(), found: found.into_iter() }
    }

    pub(crate) fn listed_attributes(
        &self,
    ) -> impl Iterator<Item = Result<(Text, h5wire_reader::Attribute<'_, Device>)>> {
        let (listing, failure) = match self.reader().attributes() {
            Ok(listing) => (Some(listing), None),
            Err(error) => (None, Some(Err(error))),
        };
        // The names of valid attributes lie apart, so they cannot take more memory than the file.
        let mut memory = crate::memory::Memory::new(self.file().reader().data_size());
        listing.into_iter().flatten().chain(failure).map(move |found| {
            let found = found.about(self.path())?;
            memory.take(found.name().len().into()).about(self.path())?;
            Ok((bytes(found.name()).about(self.path())?.into(), found))
        })
    }

    pub(crate) fn attribute_subject(&self, name: &[u8]) -> alloc::string::String {
        format!("{}: attribute {}", self.path(), Quoted(name))
    }

    fn expect(self, kind: ObjectKind) -> Result<Self> {
        if self.kind() == kind {
            return Ok(self);
        }
        let (found, wanted) = (self.kind_name(), crate::group::kind_name(kind));
        Err(Error::wrong_type(format_args!("{} is a {found}, not a {wanted}", self.path())))
    }
}

/// See [`Object::attributes`].
#[must_use]
pub struct Attributes<'a> {
    owner: &'a Object,
    errors: IntoIter<Error>,
    found: IntoIter<(Text, h5wire_reader::Attribute<'a, Device>)>,
}

impl fmt::Debug for Attributes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<attributes of {:?}>", self.owner.path())
    }
}

impl Iterator for Attributes<'_> {
    type Item = Result<Attribute>;

    fn next(&mut self) -> Option<Self::Item> {
        let opened =
            || self.found.next().map(|(name, found)| Attribute::new(self.owner, name, found));
        self.errors.next().map(Err).or_else(opened)
    }
}

/// The private methods of an [`Object`].
pub trait ObjectMethods {
    /// The names of the attributes, as they are stored. None is opened.
    fn attribute_names(&self) -> Result<Vec<Text>>;

    /// A group's link of this name, if there is one. It is not followed.
    fn find_link(&self, name: &[u8]) -> Result<Option<Link>>;
}

impl ObjectMethods for Object {
    fn attribute_names(&self) -> Result<Vec<Text>> {
        self.listed_attributes().map(|attribute| Ok(attribute?.0)).collect()
    }

    fn find_link(&self, name: &[u8]) -> Result<Option<Link>> {
        match self.look_up(name) {
            Err(error) if has_reason(&error, Reason::NoSuchLink) => Ok(None),
            found => found.map(Some).about(self.path()),
        }
    }
}

pub(crate) fn has_reason<E>(error: &h5wire_reader::Error<E>, reason: Reason) -> bool {
    error.format().is_some_and(|fault| fault.reason() == reason)
}
