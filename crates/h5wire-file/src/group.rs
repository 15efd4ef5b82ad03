//! Groups.

use alloc::vec::Vec;
use core::ops::Deref;

use crate::error::About;
use crate::graph::Graph;
use crate::{Dataset, Link, Object, ObjectKind, Order, Result, Walk};

/// A group. It dereferences to its [`Object`], which has the attributes and [`object`](Object::object).
#[derive(Clone, Debug)]
pub struct Group(pub(crate) Object);

impl Deref for Group {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.0
    }
}

impl Group {
    /// The group at `path`, which starts at this one unless it starts with a slash.
    pub fn group(&self, path: impl AsRef<[u8]>) -> Result<Self> {
        self.object(path)?.into_group()
    }

    /// The dataset at `path`, which starts at this group unless it starts with a slash.
    pub fn dataset(&self, path: impl AsRef<[u8]>) -> Result<Dataset> {
        self.object(path)?.into_dataset()
    }

    /// The group's links. A damaged one is an error, where a [walk](Self::walk) would go on, or
    /// a loss if the file is being [salvaged](crate::Options::salvage).
    pub fn links(&self, order: Order) -> Result<Vec<Link>> {
        let links = self.surviving_links(order).map(|link| link.about(self.path()));
        let report = |error| self.file().report(error).err().map(Err);
        links.filter_map(|link| link.map_or_else(report, |link| Some(Ok(link)))).collect()
    }

    /// Every link below this group, with its path.
    ///
    /// ```
    /// use h5wire_file::{File, Order};
    ///
    /// let file = File::from_bytes(include_bytes!("../../../fixtures/example.h5"))?;
    /// for entry in file.group("run")?.walk().order(Order::Creation) {
    ///     let entry = entry?;
    ///     println!("{} is a {}", entry.path(), entry.object()?.kind_name());
    /// }
    /// # Ok::<(), h5wire_file::Error>(())
    /// ```
    pub fn walk(&self) -> Walk {
        Walk::new(self.file().clone(), self.address(), self.path())
    }
}

/// The private methods of a [`Group`].
pub trait GroupMethods {
    /// The faults of the links that are damaged, and then the others.
    fn surviving_links(&self, order: Order) -> impl Iterator<Item = Result<Link>>;
}

impl GroupMethods for Group {
    fn surviving_links(&self, order: Order) -> impl Iterator<Item = Result<Link>> {
        let (mut graph, mut errors) = (Graph::new(self.file().reader().data_size()), Vec::new());
        let mut links = self.list(&mut graph, &mut |error| errors.push(Err(error)));
        order.sort(&mut links);
        errors.into_iter().chain(links.into_iter().map(Ok))
    }
}

/// The word for a kind of object.
pub fn kind_name(kind: ObjectKind) -> &'static str {
    match kind {
        ObjectKind::Group => "group",
        ObjectKind::Dataset => "dataset",
        ObjectKind::Datatype => "datatype",
        _ => "other",
    }
}
