//! Follows the variable-length values and references in elements.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire::message::ReferenceType;
use h5wire::reference::Reference;
use h5wire::{Context, Error, GlobalHeapId, Reason, Structure, VariableLength};
use h5wire_reader::survey::Sink;

use crate::checker::{Checker, PendingReference};
use crate::ledger::Place;
use crate::limits::{BATCH_BYTES, WORK_PER_ENTRY};
use crate::meter::{Span, Step, bytes, zeros};
use crate::pointers::{Part, Role};
use crate::rule;

/// The objects of a global heap collection, and where each index is in that list.
#[derive(Default)]
pub(crate) struct Collection<'a> {
    objects: Vec<Span<'a>>,
    by_index: BTreeMap<u64, usize>,
    /// What ended its survey, and so is the reason for any object that is missing.
    fault: Option<Error>,
}

/// Elements in memory. Those of a filtered chunk have no offsets of their own, only the chunk's.
pub(crate) struct Elements {
    pub(crate) bytes: Vec<u8>,
    pub(crate) offset: u64,
    pub(crate) is_decoded: bool,
}

/// Whether the element at a byte position counts.
type IsRead<'f> = &'f dyn Fn(u64) -> bool;

/// Where a variable-length element has its address.
const ADDRESS_POSITION: usize = 4;

/// `count` values of one part, from `at` on.
struct Task {
    part: usize,
    elements: Rc<Elements>,
    at: u64,
    count: u64,
}

impl<'a> Checker<'_, 'a> {
    /// Follows the values that are stored as they are in `data`.
    pub(crate) fn values_in(&mut self, parts: &[Part], data: Span<'_>) -> Step {
        self.values_where(parts, data, &|_| true)
    }

    pub(crate) fn values_where(
        &mut self,
        parts: &[Part],
        data: Span<'_>,
        is_read: IsRead<'_>,
    ) -> Step {
        let Some(root) = parts.first() else { return Ok(()) };
        let batch = BATCH_BYTES.next_multiple_of(root.size);
        let mut done = 0;
        while done < data.len() {
            let offset = data.offset().wrapping_add(done);
            let mut bytes = zeros(batch.min(data.len().abs_diff(done)), data.structure(), offset)?;
            data.read_at(done, &mut bytes)?;
            let elements = Elements { bytes, offset, is_decoded: false };
            self.values(parts, elements, &|at| is_read(at.wrapping_add(done)))?;
            done = done.saturating_add(batch);
        }
        Ok(())
    }

    pub(crate) fn values(
        &mut self,
        parts: &[Part],
        elements: Elements,
        is_read: IsRead<'_>,
    ) -> Step {
        let count =
            parts.first().and_then(|root| (checked(elements.bytes.len()) / root.size).get());
        let mut tasks =
            vec![Task { part: 0, elements: Rc::new(elements), at: 0, count: count.unwrap_or(0) }];
        while let Some(task) = tasks.last_mut() {
            let Some((part, left)) = parts.get(task.part).zip(task.count.checked_sub(1)) else {
                tasks.pop();
                continue;
            };
            let (first_inside, at, elements) =
                (task.part.wrapping_add(1), task.at, task.elements.clone());
            (task.at, task.count) = (at.saturating_add(part.size), left);
            let is_nested = task.part > 0;
            if !is_nested {
                if !is_read(at) {
                    continue;
                }
                self.followed_elements = self.followed_elements.wrapping_add(1);
            }
            let value =
                checked(at).to().and_then(|at: usize| elements.bytes.get(at..)).unwrap_or_default();
            let value =
                checked(part.size).to().and_then(|size: usize| value.get(..size)).unwrap_or(value);
            let context = self
                .file
                .context()
                .at(elements.offset.wrapping_add(if elements.is_decoded { 0 } else { at }));
            match part.role {
                Role::Container => {
                    let mut inside = first_inside;
                    while let Some(child) = parts.get(inside).filter(|_| inside < part.end) {
                        let at = at.saturating_add(child.offset);
                        tasks.push(Task {
                            part: inside,
                            elements: elements.clone(),
                            at,
                            count: child.count,
                        });
                        inside = child.end;
                    }
                }
                Role::Reference(form) => match self.reference(form, value, context) {
                    // A copy to another file resets no old reference inside another type, so its
                    // heap ID can name anything. A collection that is itself damaged is no such case.
                    Err(h5wire_reader::Error::Format(fault))
                        if is_nested
                            && form == ReferenceType::Region
                            && fault.reason() != Reason::HeapObject =>
                    {
                        let place = Place::at(context.offset(), Structure::Reference);
                        self.add(rule::DANGLING_REFERENCE, place, format_args!("{fault:#}"));
                    }
                    outcome => self.record(outcome)?,
                },
                Role::VariableLength(item_size) => self.attempt(|checker| {
                    let VariableLength { len, id, .. } = VariableLength::parse(value, context)?;
                    // Only address 0 is null to libhdf5. It looks up even a value without items.
                    let Some(id) = id else {
                        let fault = Error::new(
                            Structure::Reference,
                            Reason::UndefinedAddress,
                            context.offset(),
                        );
                        return if value.get(ADDRESS_POSITION) == Some(&0) {
                            Ok(())
                        } else {
                            Err(fault.into())
                        };
                    };
                    let items = checker.heap_object(id, context)?;
                    if (checked(len) * item_size).get() != Some(items.len()) {
                        return Err(Error::new(
                            Structure::GlobalHeap,
                            Reason::HeapObject,
                            context.offset(),
                        )
                        .with(items.len())
                        .into());
                    }
                    checker.load(items.len());
                    if first_inside < part.end {
                        let elements = Rc::new(Elements {
                            bytes: bytes(items)?,
                            offset: items.offset(),
                            is_decoded: false,
                        });
                        tasks.push(Task { part: first_inside, elements, at: 0, count: len.into() });
                    }
                    Ok(())
                })?,
            }
        }
        Ok(())
    }

    fn reference(&mut self, form: ReferenceType, value: &[u8], context: Context) -> Step {
        let reference = match Reference::parse(value, form, context)? {
            Reference::Object(address) => return self.follow(address, context),
            Reference::Heap(reference) => reference,
            _ => return Ok(()),
        };
        let stored = self.heap_object(reference.id(), context)?;
        let (bytes, inside) = (bytes(stored)?, context.at(stored.offset()));
        if form != ReferenceType::Region {
            // libhdf5 decodes a revised reference as it reads the element.
            self.load(stored.len());
        } else if let Reference::Object(address) =
            Reference::parse(&bytes, ReferenceType::Object, inside)?
        {
            // It opens an old one's object without a look at the selection behind the address.
            self.follow(address, context)?;
        }
        let target = reference.target(&bytes, inside)?;
        let Some(file) = target.file() else { return self.follow(target.address(), context) };
        let at = (Place::of(stored, Structure::Reference), None);
        self.outside(|all| &mut all.external_references, at, file, None)
    }

    /// Queues the object that the reference at `holder` leads to.
    fn follow(&mut self, address: u64, holder: Context) -> Step {
        let is_known = self.references.last().is_some_and(|last| last.address == address);
        if !is_known && !self.ledger.objects.contains(address) {
            self.meter.charge(WORK_PER_ENTRY)?;
            let (holder, offset) = (self.ledger.current, holder.offset());
            self.references.push(PendingReference { address, holder, offset });
        }
        Ok(())
    }

    /// The heap object that the ID at `holder` names. Each collection is surveyed once.
    pub(crate) fn heap_object(&mut self, id: GlobalHeapId, holder: Context) -> Step<Span<'a>> {
        let known = self.by_address.get(&id.collection).copied();
        if known.is_none() {
            self.meter.charge(WORK_PER_ENTRY)?;
            let (mut collection, mut repeated) = (Collection::default(), None);
            let outcome = self.survey().collection(id.collection, &mut |index, object| {
                if collection.by_index.insert(index.into(), collection.objects.len()).is_some() {
                    repeated = Some(
                        Error::new(Structure::GlobalHeap, Reason::HeapId, object.offset())
                            .with(index),
                    );
                }
                collection.objects.push(object);
            });
            collection.fault = outcome.err().and_then(|error| error.format());
            let is_collection = !collection.objects.is_empty();
            self.by_address.insert(id.collection, self.collections.len());
            self.collections.push(collection);
            // Its damage is not the fault of this ID, whose object may still lead somewhere.
            match (outcome, repeated) {
                (Ok(()), Some(fault)) => self.ledger.fault(fault),
                _ if is_collection => self.record(outcome)?,
                _ => outcome?,
            }
        }
        let collection = known.map_or(self.collections.last(), |index| self.collections.get(index));
        let object =
            collection.and_then(|heap| heap.objects.get(*heap.by_index.get(&id.index.into())?));
        let missing =
            Error::new(Structure::GlobalHeap, Reason::HeapId, holder.offset()).with(id.index);
        Ok(*object.ok_or(collection.and_then(|heap| heap.fault).unwrap_or(missing))?)
    }
}
