//! From a path to an object.

use h5wire::Reason;
use h5wire::limits::{MAX_SOFT_LINK_BYTES, MAX_SOFT_LINKS};
use heapless::Vec;

use super::name::Name;
use crate::error::Checks;
use crate::{Feature, Link, LinkTarget, Object, Result, Source};

impl<'a, S: Source + ?Sized> Object<'a, S> {
    /// The object at `path`, which starts at this group unless it starts with a slash.
    ///
    /// Each name is found through its group's index, in logarithmic time. Soft links are followed,
    /// up to [`MAX_SOFT_LINKS`] of them. An external link is the error
    /// [`Reason::ExternalLink`], and [`link`](Self::link) tells where it leads.
    pub fn get(&self, path: impl AsRef<[u8]>) -> Result<Self, S> {
        self.resolve(path.as_ref())
    }

    #[inline(never)]
    fn resolve(&self, path: &[u8]) -> Result<Self, S> {
        let mut suspended = Suspended::new();
        let (mut object, mut walk) = (*self, PathWalk::new(path, &mut suspended));
        while let Some(component) = walk.next()? {
            let address = match component {
                Component::Root => Some(self.file.root_address()),
                Component::Name(name) => walk.follow(&object.find_link(name)?)?,
            };
            if let Some(address) = address.filter(|&address| address != object.address()) {
                object = self.file.object_at(address)?;
            }
        }
        Ok(object)
    }
}

pub(crate) enum Component<'a, S: ?Sized> {
    Root,
    Name(Name<'a, S>),
}

/// What is left of each path that a soft link interrupted.
pub(crate) type Suspended<'a, S> = Vec<Name<'a, S>, MAX_SOFT_LINKS>;

/// The components of a path, with those of its soft links spliced in.
pub(crate) struct PathWalk<'s, 'a, S: ?Sized> {
    rest: Name<'a, S>,
    is_at_start: bool,
    /// Lent, so that the other fields can live in registers.
    suspended: &'s mut Suspended<'a, S>,
    hops_left: usize,
    bytes_left: u64,
}

impl<'s, 'a, S: Source + ?Sized> PathWalk<'s, 'a, S> {
    #[inline(always)]
    pub(crate) fn new(path: &'a [u8], suspended: &'s mut Suspended<'a, S>) -> Self {
        let (hops_left, bytes_left) = (MAX_SOFT_LINKS, MAX_SOFT_LINK_BYTES);
        Self { rest: Name::Given(path), is_at_start: true, suspended, hops_left, bytes_left }
    }

    /// After a device error, the call can be repeated.
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Result<Option<Component<'a, S>>, S> {
        loop {
            if self.rest.len() == 0 {
                let Some(outer) = self.suspended.pop() else { return Ok(None) };
                (self.rest, self.is_at_start) = (outer, false);
                continue;
            }
            let (name, rest) = self.rest.split()?;
            let is_void = name.len() == 0 || name.is_dot()?;
            self.rest = rest;
            if core::mem::take(&mut self.is_at_start) && name.len() == 0 {
                return Ok(Some(Component::Root));
            } else if !is_void {
                return Ok(Some(Component::Name(name)));
            }
        }
    }

    /// The address that the last name's link leads to; `None` if the walk goes on along a soft one.
    #[inline(always)]
    pub(crate) fn follow(&mut self, link: &Link<'a, S>) -> Checks<Option<u64>> {
        match link.target {
            LinkTarget::Hard(address) => Ok(Some(address)),
            LinkTarget::Soft(path) => {
                link.name.needs(Feature::SoftLinks)?;
                let left =
                    self.hops_left.checked_sub(1).zip(self.bytes_left.checked_sub(path.len()));
                (self.hops_left, self.bytes_left) =
                    left.ok_or(link.name.error(Reason::SoftLinks))?;
                // A relative target starts at the group that holds the link.
                self.suspended.push(self.rest).ok();
                (self.rest, self.is_at_start) = (Name::Stored(path), true);
                Ok(None)
            }
            _ => Err(link.name.error(Reason::ExternalLink)),
        }
    }
}
