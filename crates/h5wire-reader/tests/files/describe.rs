//! What the reader finds in a file, in the form of fixtures/*.json.

mod dataset;
mod elements;

use std::cell::RefCell;

use h5wire::{Context, Result};
use h5wire_reader::{Error, File, LinkTarget, Object, ObjectKind, Source, Span};
use serde_json::{Map, Value, json};

/// Makes one call into the reader, as often as it takes. The call says whether the device held.
pub(crate) type Driver<'a> = &'a dyn Fn(&mut dyn FnMut() -> bool);

pub(crate) fn once(call: &mut dyn FnMut() -> bool) {
    assert!(call(), "the device failed");
}

fn drive<T, E>(driver: Driver, mut call: impl FnMut() -> Result<T, Error<E>>) -> Result<T> {
    let mut outcome = None;
    driver(&mut || {
        outcome = call().map_or_else(|error| error.format().map(Err), |value| Some(Ok(value)));
        outcome.is_some()
    });
    outcome.unwrap()
}

pub(crate) struct Reader<'a, S: ?Sized> {
    file: File<'a, S>,
    driver: Driver<'a>,
    /// Room for any name or message of the fixtures.
    buf: RefCell<Vec<u8>>,
}

impl<'a, S: Source + ?Sized> Reader<'a, S> {
    pub(crate) fn open(source: &'a S, driver: Driver<'a>) -> Result<Self> {
        Self::open_with(source, driver, Context::default())
    }

    pub(crate) fn open_with(source: &'a S, driver: Driver<'a>, context: Context) -> Result<Self> {
        let file = drive(driver, || File::open_with(source, context))?;
        Ok(Self { file, driver, buf: RefCell::new(vec![0; 1 << 16]) })
    }

    fn call<T>(&self, call: impl FnMut() -> h5wire_reader::Result<T, S>) -> Result<T> {
        drive(self.driver, call)
    }

    /// Calls `try_next` to the end.
    fn list<T>(
        &self,
        mut try_next: impl FnMut() -> h5wire_reader::Result<Option<T>, S>,
    ) -> Result<Vec<T>> {
        std::iter::from_fn(|| self.call(&mut try_next).transpose()).collect()
    }

    fn bytes(&self, span: Span<S>) -> Result<Vec<u8>> {
        let mut buf = self.buf.borrow_mut();
        let len = self.call(|| Ok(span.load(&mut buf)?.len()))?;
        let mut bytes = vec![0; len];
        self.call(|| span.read_at(0, &mut bytes))?;
        Ok(bytes)
    }

    fn text(&self, span: Span<S>) -> Result<String> {
        Ok(text(&self.bytes(span)?))
    }

    pub(crate) fn superblock(&self) -> Result<Value> {
        let superblock = self.call(|| self.file.superblock())?;
        let sizes = [self.file.context().address_size(), self.file.context().length_size()];
        Ok(json!({"version": superblock.version(), "offset": superblock.offset(), "sizes": sizes}))
    }

    pub(crate) fn object(&self, path: &str) -> Result<Value> {
        let object = self.call(|| self.file.object(path))?;
        let (kind, mut found) = match object.kind() {
            ObjectKind::Group => ("group", json!({"links": self.links(object)?})),
            ObjectKind::Dataset => ("dataset", self.dataset(object)?),
            _ => {
                ("datatype", json!({"datatype": self.datatype(self.call(|| object.datatype())?)?}))
            }
        };
        found["path"] = path.into();
        found["address"] = object.address().into();
        found["kind"] = kind.into();
        found["header"] = self.header(object)?;
        found["attributes"] = self.attributes(object)?;
        Ok(found)
    }

    fn header(&self, object: Object<S>) -> Result<Value> {
        let mut chunks = object.header_chunks();
        Ok(json!({
            "version": self.call(|| object.header_prefix())?.version(),
            "chunks": self.list(|| chunks.try_next())?.len(),
            "size": object.header_size(),
        }))
    }

    fn links(&self, group: Object<S>) -> Result<Value> {
        let mut links = self.call(|| group.links())?;
        by_name(self.list(|| links.try_next())?.into_iter().map(|link| {
            let target = match link.target() {
                LinkTarget::Hard(address) => json!(address),
                LinkTarget::Soft(path) => json!({"path": self.text(path)?}),
                LinkTarget::External { file, path } => {
                    json!({"file": self.text(file)?, "path": self.text(path)?})
                }
                LinkTarget::User { class, .. } => json!({"user": class}),
                other => panic!("{other:?}"),
            };
            Ok((self.text(link.name())?, target))
        }))
    }

    fn attributes(&self, object: Object<S>) -> Result<Value> {
        let mut attributes = self.call(|| object.attributes())?;
        let attributes = self.list(|| attributes.try_next())?.into_iter();
        by_name(attributes.map(|each| Ok((self.text(each.name())?, self.attribute(each)?))))
    }
}

/// A name that comes twice gets a value that no fixture has.
fn by_name(entries: impl Iterator<Item = Result<(String, Value)>>) -> Result<Value> {
    let mut map = Map::new();
    for entry in entries {
        let (name, value) = entry?;
        map.entry(name).and_modify(|first| *first = "listed twice".into()).or_insert(value);
    }
    Ok(map.into())
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
