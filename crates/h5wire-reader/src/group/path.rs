//! From a path to an object.

use h5wire::Reason;
use h5wire::limits::{MAX_SOFT_LINK_BYTES, MAX_SOFT_LINKS};
use heapless::Vec;

use super::name::Name;
use crate::{LinkTarget, Object, Result, Source};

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
        let file = &self.file;
        let mut object = *self;
        // What is left of each path that a soft link interrupted.
        let mut suspended = Vec::<Name<'_, S>, MAX_SOFT_LINKS>::new();
        let (mut rest, mut is_at_start) = (Name::Given(path), true);
        let (mut hops_left, mut bytes_left) = (MAX_SOFT_LINKS, MAX_SOFT_LINK_BYTES);
        loop {
            if rest.len() == 0 {
                let Some(outer) = suspended.pop() else { return Ok(object) };
                (rest, is_at_start) = (outer, false);
                continue;
            }
            let name;
            (name, rest) = rest.split()?;
            let is_absolute = core::mem::take(&mut is_at_start) && name.len() == 0;
            let address = if is_absolute {
                file.root_address()
            } else if name.len() == 0 || name.is_dot()? {
                continue;
            } else {
                let link = object.find_link(name)?;
                match link.target {
                    LinkTarget::Hard(address) => address,
                    LinkTarget::Soft(path) => {
                        let left = hops_left.checked_sub(1).zip(bytes_left.checked_sub(path.len()));
                        (hops_left, bytes_left) = left.ok_or(link.name.error(Reason::SoftLinks))?;
                        suspended.push(rest).ok();
                        (rest, is_at_start) = (Name::Stored(path), true);
                        continue;
                    }
                    _ => return Err(link.name.error(Reason::ExternalLink).into()),
                }
            };
            if address != object.address() {
                object = file.object_at(address)?;
            }
        }
    }
}
