//! Changes of where an address leads.

use h5wire::internal::{all_ones, le_uint};
use h5wire_check::Region;

use super::{Mutator, bytes_of};
use crate::dice::Dice;

impl Mutator<'_, '_> {
    pub(super) fn change_pointer(&mut self) -> Option<()> {
        let (holder, width) = (self.any_region()?, self.superblock.context().address_size());
        let pointers = self.pointers_in(holder, width)?;
        let &(at, target) = self.one_of(&pointers)?;
        let address = match (self.range(0..=7), target) {
            // Most checks pass, and two owners share what was one's.
            (0..=2, Some(target)) => {
                self.region_of(target.structure).and_then(|alike| self.address_of(alike))?
            }
            (3, _) => self.address_of(holder)?,
            (4, _) => self.pick([all_ones(width), 0]),
            (5, _) => self.superblock.data_size().wrapping_sub(self.range(0..=32)),
            _ => self.any_region().and_then(|any| self.address_of(any))?,
        };
        self.put_uint(at, width, address)
    }

    /// Where `holder` has the address of a region, with that region, or the undefined address.
    fn pointers_in(&self, holder: Region, width: u8) -> Option<Vec<(usize, Option<Region>)>> {
        let addressed = |&region: &Region| Some((self.address_of(region)?, region));
        let mut targets: Vec<_> = self.regions.iter().flatten().filter_map(addressed).collect();
        // Zeros are everywhere, and nothing points to the superblock.
        targets.retain(|&(address, _)| address != 0);
        targets.sort_unstable_by_key(|&(address, _)| address);

        let place = bytes_of(holder)?;
        let values = self.original.get(place.clone())?.windows(width.into()).map(le_uint);
        let pointers = place.zip(values).filter_map(|(at, value)| match value {
            0 => None,
            _ if value == all_ones(width) => Some((at, None)),
            _ => {
                let index = targets.binary_search_by_key(&value, |&(address, _)| address).ok()?;
                Some((at, Some(targets.get(index)?.1)))
            }
        });
        Some(pointers.collect())
    }
}
