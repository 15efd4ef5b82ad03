//! From a path to an object, with errors that say where it broke off.

use alloc::format;
use core::fmt;

use h5wire::Reason;
use h5wire::limits::MAX_SOFT_LINKS;

use crate::error::About;
use crate::link::LinkMethods;
use crate::memory::bytes;
use crate::object::has_reason;
use crate::text::{Quoted, did_you_mean};
use crate::{Error, ErrorKind, File, Link, LinkTarget, Object, ObjectKind, Result, Text, Walk};

/// An object that was found and not yet opened, since its header may be damaged.
#[derive(Clone, Debug)]
pub struct Location {
    /// The file that it is in.
    pub file: File,
    /// Of its header.
    pub address: u64,
    /// The path that led there, made regular.
    pub path: Text,
}

impl Object {
    /// The object at `path`, which starts at this group unless it starts with a slash. Soft links
    /// are followed, and external links if the file has a [`Resolver`](crate::Resolver).
    pub fn object(&self, path: impl AsRef<[u8]>) -> Result<Self> {
        let (file, address) = (self.file().clone(), self.address());
        Location { file, address, path: self.path().clone() }.follow(path.as_ref())?.open()
    }
}

impl Location {
    /// The root group.
    pub fn root(file: &File) -> Self {
        Self { file: file.clone(), address: file.superblock().root_address(), path: "/".into() }
    }

    /// A wrong address is the caller's fault, and says nothing against the file.
    pub fn at(file: &File, address: u64) -> Result<Self> {
        let missing = |message: fmt::Arguments<'_>| Err(Error::new(ErrorKind::NotFound, message));
        let (reader, path) = (file.reader(), Text::from(format!("@{address}")));
        let end = reader.data_size();
        if address >= end {
            return missing(format_args!("no object at {path}: the file's addresses end at {end}"));
        }
        if let Some(fault) = reader.object_at(address).err().and_then(|error| error.format())
            && Some(fault.offset()) == reader.context().offset_of(address)
            && matches!(fault.reason(), Reason::Version | Reason::Signature)
        {
            return missing(format_args!("no object header starts at {path}"));
        }
        Ok(Self { file: file.clone(), address, path })
    }

    /// Reads the object's header.
    pub fn open(self) -> Result<Object> {
        Object::open(&self.file, self.address, self.path)
    }

    /// Every link below the object.
    pub fn walk(&self) -> Walk {
        Walk::new(self.file.clone(), self.address, &self.path)
    }

    /// The object at `path`, which starts here unless it starts with a slash.
    pub fn follow(self, path: &[u8]) -> Result<Self> {
        self.follow_within(path, &mut { MAX_SOFT_LINKS })
    }

    /// As in libhdf5, soft and external links count against one limit, which bounds the recursion.
    fn follow_within(self, path: &[u8], hops_left: &mut usize) -> Result<Self> {
        let start = if path.starts_with(b"/") { Self::root(&self.file) } else { self };
        let mut names =
            path.split(|&byte| byte == b'/').filter(|name| !matches!(*name, b"" | b"."));
        names.try_fold(start, |group, name| Self::of_link(&group.open()?, name, hops_left))
    }

    fn of_link(object: &Object, name: &[u8], hops_left: &mut usize) -> Result<Self> {
        let (group, own) = (object.reader(), object.path());
        let path = Text::from([own.strip_suffix(b"/").unwrap_or(own), name].join(&b'/'));
        let missing = |cause: fmt::Arguments<'_>| {
            Error::new(ErrorKind::NotFound, format_args!("no object {path}: {own} {cause}"))
        };
        if object.kind() != ObjectKind::Group {
            return Err(missing(format_args!("is a {}", object.kind_name())));
        }
        let link = match object.look_up(name) {
            Err(error) if has_reason(&error, Reason::NoSuchLink) => {
                let links = group.links().into_iter().flatten().flatten();
                let hint =
                    did_you_mean(name, links.flat_map(|it| bytes(it.name())).map(Text::from));
                return Err(missing(format_args!("has no link {}{hint}", Quoted(name))));
            }
            link => link.about(own)?,
        };
        let target = link.target();
        let is_first = *hops_left == MAX_SOFT_LINKS;
        let found = Self::of_target(object, &link, hops_left).map_err(|error| {
            // A circle would otherwise be named once for each hop.
            let is_circle = error.fault().is_some_and(|fault| fault.reason() == Reason::SoftLinks);
            if is_circle && !is_first {
                error
            } else {
                error.about(format_args!("{path} ({target})"))
            }
        })?;
        Ok(Self { path, ..found })
    }

    fn of_target(group: &Object, link: &Link, hops_left: &mut usize) -> Result<Self> {
        let file = group.file();
        let here = |address| Self { file: file.clone(), address, path: group.path().clone() };
        let unfollowed = || Error::from(link.name_error(Reason::ExternalLink));
        let (start, path) = match link.target() {
            &LinkTarget::Hard(address) => return Ok(here(address)),
            LinkTarget::Soft(path) => (here(group.address()), path),
            LinkTarget::External { .. } if file.options().resolver.is_none() => {
                return Err(unfollowed()
                    .of_kind(ErrorKind::NeedsResolver)
                    .saying("other files were not allowed"));
            }
            LinkTarget::External { file: name, path } => {
                let absent = || Error::new(ErrorKind::NotFound, "the file is absent");
                (Self::root(&file.open_other(name)?.ok_or_else(absent)?), path)
            }
            LinkTarget::User { .. } => return Err(unfollowed()),
        };
        *hops_left = hops_left.checked_sub(1).ok_or(link.name_error(Reason::SoftLinks))?;
        start.follow_within(path, hops_left)
    }
}
