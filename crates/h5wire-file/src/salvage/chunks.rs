//! The data chunks that survive in a version 1 B-tree.
//!
//! It has no checksum, and a search by damaged keys misses chunks or finds wrong ones. So all its
//! leaves are read in turn, where the keys must rise. Of two that do not, either can be the damaged
//! one, and both are given up:
//!
//! ```text
//! stored   0   4   8   0  16  24       The fourth was 12.
//! kept     0   4   ?   ?  16  24       8 and 12 are lost, and 20 was never written.
//! ```

use alloc::vec::Vec;

use h5wire::{Error as Fault, Reason, Structure};
use h5wire_reader::DataChunk;
use h5wire_reader::internal::Survey;
use h5wire_reader::internal::methods::*;

use super::Heedless;
use crate::device::Device;
use crate::{Dataset, Result};

#[derive(Default)]
pub(crate) struct SurvivingChunks {
    /// Ascending.
    kept: Vec<Kept>,
    /// What was wrong behind the last of them.
    damage: Option<Fault>,
}

struct Kept {
    start: Vec<u64>,
    /// The key can be sound although the chunk is cut off.
    chunk: h5wire::Result<DataChunk<'static, ()>>,
    /// What was wrong between the one before and this.
    damage: Option<Fault>,
}

impl SurvivingChunks {
    /// Gives `None` for any other index.
    pub(crate) fn of(dataset: &Dataset) -> Result<Option<Self>> {
        let (stored, mut all) = (dataset.stored()?, Self::default());
        let is_keyed = Survey::new(dataset.file().reader(), &mut Heedless).surviving_chunks(
            &stored,
            &mut |found| match found {
                Ok((key, start, chunk)) => all.add(key, start, chunk.map(|it| it.rebind(&()))),
                Err(fault) => all.damage = all.damage.or(Some(fault)),
            },
        )?;
        Ok(is_keyed.then_some(all))
    }

    fn add(&mut self, key: u64, start: &[u64], chunk: h5wire::Result<DataChunk<'static, ()>>) {
        let disorder = Fault::new(Structure::BTree1Node, Reason::KeyOrder, key);
        match self.kept.pop_if(|last| *last.start >= *start) {
            Some(last) => self.damage = last.damage.or(self.damage).or(Some(disorder)),
            None => self.kept.push(Kept { start: start.into(), chunk, damage: self.damage.take() }),
        }
    }

    /// The chunk that starts at `start`, unless it was never written.
    pub(crate) fn find<'a>(
        &self,
        device: &'a Device,
        start: &[u64],
    ) -> Result<Option<DataChunk<'a, Device>>> {
        let damage = match self.kept.get(self.kept.partition_point(|it| *it.start < *start)) {
            Some(found) if found.start == start => return Ok(Some(found.chunk?.rebind(device))),
            Some(next) => next.damage,
            None => self.damage,
        };
        damage.map_or(Ok(None), |fault| Err(fault.into()))
    }
}
