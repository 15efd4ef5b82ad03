//! The links that survive in a damaged group.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicUsize, Ordering};

use h5wire::internal::checked;
use h5wire::{Error as Fault, Reason, Structure};
use h5wire_reader::internal::{Sink, Survey, Survivors};

use crate::device::Device;
use crate::graph::Graph;
use crate::growing_map::GrowingMap;
use crate::heap::decoded_allowance;
use crate::link::LinkMethods;
use crate::{Link, Object, Order};

type Result<T> = h5wire_reader::Result<T, Device>;

pub(super) struct Salvaged {
    pub(super) links: Vec<Link>,
    /// What an ordinary listing of the group meets.
    pub(super) damage: Option<Fault>,
}

/// What was found of a file's groups. It is kept, since each look-up in such a group needs it.
#[derive(Default)]
pub(crate) struct SurvivingLinks {
    by_group: GrowingMap<Arc<Salvaged>>,
    /// The bytes that were looked at or kept, of all groups together, which can share structures.
    spent: AtomicUsize,
}

impl Object {
    /// The links that its index and its heap still vouch for, by name. One whose name is lost has
    /// its `@address` for a name.
    pub(super) fn salvaged_links(&self) -> Result<&Salvaged> {
        let (file, group) = (self.file(), self.reader());
        let SurvivingLinks { by_group, spent } = file.surviving_links();
        if let Some(known) = by_group.get(self.address()) {
            return Ok(known);
        }
        let budget = Budget { spent, limit: decoded_allowance(file.size()) };
        let mut found = Found { budget, links: BTreeMap::new(), verdicts: BTreeMap::new() };
        let mut claims = Claims { budget, offsets: BTreeSet::new() };
        Survey::new(group.file(), &mut claims).surviving_links(&group, &mut found)?;
        let mut links: Vec<Link> = found.links.into_values().collect();
        Order::Name.sort(&mut links);
        // Nameless links to one object are one.
        links.dedup_by(|a, b| (a.name(), a.target()) == (b.name(), b.target()));
        let mut damage = None;
        let listed =
            Graph::new(file.size()).list(&group, &mut |fault| damage = damage.or(Some(fault)));
        if let Err(error) = listed {
            damage = Some(error.format().ok_or(error)?);
        }
        Ok(by_group.get_or_insert(self.address(), Salvaged { links, damage }.into()))
    }
}

#[derive(Clone, Copy)]
struct Budget<'a> {
    spent: &'a AtomicUsize,
    limit: u64,
}

impl Budget<'_> {
    fn spend(self, bytes: u64) -> bool {
        let sum = |spent: usize| (checked(spent) + bytes).to().unwrap_or(usize::MAX);
        let before = self.spent.update(Ordering::Relaxed, Ordering::Relaxed, sum);
        sum(before) as u64 <= self.limit
    }
}

/// Lets a survey into each node once. The ordinary listing has said what is wrong.
struct Claims<'a> {
    budget: Budget<'a>,
    offsets: BTreeSet<u64>,
}

impl Sink for Claims<'_> {
    fn claim(&mut self, _: Structure, offset: u64, length: u64) -> bool {
        self.offsets.insert(offset) && self.budget.spend(length)
    }

    fn checksum(&mut self, _: u64, _: u64, _: u64) {}

    fn fault(&mut self, _: Fault) {}

    fn oddity(&mut self, _: Fault) {}
}

struct Found<'a> {
    budget: Budget<'a>,
    /// By where the file has them.
    links: BTreeMap<u64, Link>,
    verdicts: BTreeMap<(u64, u64), Option<h5wire::Result<()>>>,
}

impl Found<'_> {
    fn keep(&mut self, link: Link) -> h5wire::Result<()> {
        let too_many = link.name_error(Reason::Cycle);
        if !self.budget.spend((checked(link.text_size()) + size_of::<Link>()).or_max()) {
            return Err(too_many);
        }
        self.links.insert(too_many.offset(), link);
        Ok(())
    }
}

impl<'a> Survivors<'a, Device> for Found<'_> {
    fn link(&mut self, link: h5wire_reader::Link<'a, Device>) -> Result<()> {
        Ok(self.keep(Link::read(link)?)?)
    }

    fn nameless(&mut self, address: u64, offset: u64) {
        let name = format!("@{address}").into();
        self.keep(Link::hard(name, address, (Structure::SymbolNode, offset))).ok();
    }

    fn spend(&mut self, bytes: u64) -> bool {
        self.budget.spend(bytes)
    }

    fn verdict(&mut self, block: (u64, u64)) -> &mut Option<h5wire::Result<()>> {
        self.verdicts.entry(block).or_default()
    }
}
