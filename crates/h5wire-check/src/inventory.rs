//! Entries in the inventory, and the policy's word on each.

use alloc::string::String;
use alloc::vec::Vec;

use h5wire::internal::codes::mapping::THIS_FILE;
use h5wire::message::FilterId;

use crate::checker::Checker;
use crate::ledger::Place;
use crate::limits::{MAX_TEXT_BYTES, WORK_PER_STEP};
use crate::meter::Step;
use crate::text::text;
use crate::{Inventory, Plugin, Target, rule};

/// Picks one of the inventory's lists.
pub(crate) type List<T> = fn(&mut Inventory) -> &mut Vec<T>;

impl Checker<'_, '_> {
    /// Notes something in another file, which the current object or its `link` names.
    pub(crate) fn outside(
        &mut self,
        list: List<Target>,
        (place, link): (Place, Option<&[u8]>),
        file: &[u8],
        path_in_file: Option<&[u8]>,
    ) -> Step {
        let mut stored = [Vec::new(), Vec::new()];
        if self.extras.resolver.is_some() {
            for (copy, name) in stored.iter_mut().zip([file, path_in_file.unwrap_or_default()]) {
                // The part that is shown is charged for below.
                let hidden = name.len().saturating_sub(MAX_TEXT_BYTES) as u64;
                self.meter.charge(hidden.saturating_mul(WORK_PER_STEP))?;
                *copy = name.into();
            }
        }
        let target = Target {
            path: self.ledger.path(link),
            file: text(file),
            target: path_in_file.map(text),
            stored,
        };
        if list(self.inventory).last() == Some(&target) {
            return Ok(());
        }
        let is_this_file = place.structure == h5wire::Structure::Mapping && file == THIS_FILE;
        if !self.options.policy.allow_external && !is_this_file {
            let message = format_args!(
                "expected nothing outside the file, and found the file name \"{}\"",
                target.file
            );
            self.add(rule::REACHES_OUTSIDE, place, message);
        }
        self.keep(&[&target.path, &target.file, target.target.as_deref().unwrap_or("")])?;
        list(self.inventory).push(target);
        Ok(())
    }

    /// Whether a filter passes a policy that denies plugins.
    pub(crate) fn needs_no_leave(&self, id: FilterId) -> bool {
        id.is_built_in() || self.extras.allowed_filters.contains(&id)
    }

    /// Notes a filter or a link class that libhdf5 does not have.
    pub(crate) fn plugin(
        &mut self,
        list: List<Plugin>,
        (place, link): (Place, Option<&[u8]>),
        id: u16,
        name: String,
    ) -> Step {
        if !self.options.policy.allow_plugins
            && (link.is_some() || !self.needs_no_leave(FilterId(id)))
        {
            let known = FilterId(id).name().filter(|_| link.is_none());
            let (comma, known) = known.map_or(("", ""), |name| (", ", name));
            let what = if link.is_some() { "link class" } else { "filter" };
            self.add(
                rule::NEEDS_PLUGIN,
                place,
                format_args!(
                    "expected only what libhdf5 has built in, and found {what} {id}{comma}{known}"
                ),
            );
        }
        let plugin = Plugin { path: self.ledger.path(link), id, name };
        self.keep(&[&plugin.path, &plugin.name])?;
        list(self.inventory).push(plugin);
        Ok(())
    }
}
