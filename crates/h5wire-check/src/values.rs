//! Follows the variable-length values and references in elements, with the visitor that reads them.

use h5wire::internal::checked;
use h5wire::message::ReferenceType;
use h5wire::reference::Reference;
use h5wire::{Context, GlobalHeapId, Reason, Structure};
use h5wire_file::internal::methods::*;
use h5wire_file::internal::{Heap, Items, Part, Pointer, Stored, StoredString};
use h5wire_file::{Datatype, Kind};
use h5wire_reader::Error;

use crate::checker::{Checker, PendingReference};
use crate::ledger::Place;
use crate::limits::{BATCH_BYTES, WORK_PER_ENTRY};
use crate::meter::{Meter, Span, Step, bytes, zeros};
use crate::{cost, rule};

/// Whether the element of this index counts.
type IsRead<'f> = &'f dyn Fn(u64) -> bool;

impl<'a> Checker<'_, 'a> {
    /// Follows the values that are stored as they are in `data`.
    pub(crate) fn values_in(&mut self, datatype: &Datatype, data: Span<'_>) -> Step {
        self.values_where(datatype, data, &|_| true)
    }

    pub(crate) fn values_where(
        &mut self,
        datatype: &Datatype,
        data: Span<'_>,
        is_read: IsRead<'_>,
    ) -> Step {
        let size = u64::from(datatype.stride());
        let (batch, mut done) = (BATCH_BYTES.next_multiple_of(size), 0);
        while datatype.has_pointers() && done < data.len() {
            let offset = data.offset().saturating_add(done);
            let mut bytes = zeros(batch.min(data.len().abs_diff(done)), data.structure(), offset)?;
            data.read_at(done, &mut bytes)?;
            let first = (checked(done) / size).get().unwrap_or(0);
            let items = Items::placed(datatype, &bytes, self.file.context().at(offset));
            self.values(items, &|index| is_read(first.saturating_add(index)))?;
            done = done.saturating_add(batch);
        }
        Ok(())
    }

    pub(crate) fn values(&mut self, items: Items<'_>, is_read: IsRead<'_>) -> Step {
        for (index, element) in (0..).zip(items.take_while(|it| it.datatype.has_pointers())) {
            if is_read(index) {
                self.followed_elements = self.followed_elements.saturating_add(1);
                self.judged_value(element)?;
            }
        }
        Ok(())
    }

    fn value(&mut self, stored: Stored<'_>) -> Step {
        match stored.open(self)? {
            Part::String(StoredString::Variable(Some(text))) => self.load.heap_value(text.len()),
            Part::Array(items) => self.inner_values(&mut { items })?,
            Part::Record(members) => self.inner_values(&mut members.map(|(_, member)| member))?,
            Part::Sequence(sequence) => {
                if let Some(stored) = sequence.stored {
                    let count =
                        stored.len().checked_div(sequence.item.stride().into()).unwrap_or(0);
                    self.load.heap_value(count.saturating_mul(cost::element_size(sequence.item)));
                }
                if sequence.item.has_pointers() {
                    let loaded = sequence.load()?;
                    let (mut items, other_reading) = sequence.readings(&loaded);
                    self.inner_values(&mut items)?;
                    // Some libhdf5 reads these instead. They are mostly no references at all, so
                    // their faults say nothing, but where they lead must not pass a policy.
                    for item in other_reading
                        .filter(|_| self.options.policy.restricts())
                        .into_iter()
                        .flatten()
                    {
                        if let halt @ Err(Error::Device(_)) = self.value(item) {
                            return halt;
                        }
                    }
                }
            }
            Part::Reference(pointer) => self.reference(&pointer, stored)?,
            _ => {}
        }
        Ok(())
    }

    fn inner_values(&mut self, parts: &mut dyn Iterator<Item = Stored<'_>>) -> Step {
        parts.filter(|part| part.datatype.has_pointers()).try_for_each(|it| self.judged_value(it))
    }

    /// Follows a value, and records its fault.
    fn judged_value(&mut self, stored: Stored<'_>) -> Step {
        match self.value(stored) {
            // libhdf5 reads an old reference without following it, and one can hold anything: it
            // was never written, or was copied from another file inside another type. A collection
            // that is itself damaged is no such case.
            Err(Error::Format(fault))
                if is_old_region(stored) && fault.reason() != Reason::HeapObject =>
            {
                let place = Place::at(stored.context.offset(), Structure::Reference);
                self.add(rule::DANGLING_REFERENCE, place, format_args!("{fault:#}"));
                Ok(())
            }
            outcome => self.record(outcome),
        }
    }

    fn reference(&mut self, pointer: &Pointer<'a, Meter<'a>>, element: Stored<'_>) -> Step {
        let context = element.context;
        let stored = match *pointer {
            Pointer::Null => return Ok(()),
            Pointer::Object(address) => return self.follow(address, context),
            Pointer::Heap(_, stored) => stored,
        };
        if !is_old_region(element) {
            // libhdf5 decodes a revised reference as it reads the element.
            self.load.heap_value(stored.len());
        } else if let Reference::Object(address) =
            Reference::parse(&bytes(stored)?, ReferenceType::Object, context.at(stored.offset()))?
        {
            // It opens an old one's object without a look at the selection behind the address.
            self.follow(address, context)?;
        }
        let followed = pointer.with_target(context, |target| match target.file() {
            None => self.follow(target.address(), context),
            Some(file) => {
                let at = (Place::of(stored, Structure::Reference), None);
                self.outside(|all| &mut all.external_references, at, file, None)
            }
        });
        followed?.unwrap_or(Ok(()))
    }

    /// Queues the object that the reference at `holder` leads to.
    fn follow(&mut self, address: u64, holder: Context) -> Step {
        let is_known = self.references.last().is_some_and(|last| last.address == address);
        if !is_known && self.ledger.objects.find(address).is_none() {
            self.meter.charge(WORK_PER_ENTRY)?;
            let (holder, offset) = (self.ledger.current, holder.offset());
            self.references.push(PendingReference { address, holder, offset });
        }
        Ok(())
    }

    /// The heap object that the ID at `holder` names. Each collection is surveyed once.
    pub(crate) fn heap_object(&mut self, id: GlobalHeapId, holder: Context) -> Step<Span<'a>> {
        if let Some(object) = self.heap.recent(id) {
            return Ok(object);
        }
        if !self.heap.has(id.collection) {
            self.meter.charge(WORK_PER_ENTRY)?;
            self.heap.survey(self.file, id.collection, self.ledger)?;
        }
        Ok(self.heap.get(id, holder)?)
    }
}

impl<'a> Heap<'a, Meter<'a>> for Checker<'_, 'a> {
    fn object(&mut self, id: GlobalHeapId, holder: Context) -> Step<Span<'a>> {
        self.heap_object(id, holder)
    }
}

fn is_old_region(stored: Stored<'_>) -> bool {
    matches!(stored.datatype.kind(), Kind::Reference(ReferenceType::Region))
}
