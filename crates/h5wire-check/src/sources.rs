//! What libhdf5 asks of a virtual dataset's sources.

use alloc::vec::Vec;

use h5wire::internal::{after, checked};
use h5wire::limits::MAX_SOFT_LINKS;
use h5wire::mapping::MappingRef;
use h5wire::message::{DataspaceRef, DatatypeClass, NumberType};
use h5wire::selection::{Axis, Form, SelectionRef};
use h5wire::{Reason, Structure};
use h5wire_file::internal::methods::*;
use h5wire_file::internal::{expand_name, fills_past_extent};
use h5wire_file::{Datatype, Kind};
use h5wire_reader::internal::Sink;
use h5wire_reader::{Error, LinkTarget, ObjectKind, Storage};

use crate::checker::{Checker, SourceName};
use crate::ledger::Place;
use crate::mappings::clipped;
use crate::meter::{Object, Step, WorkCounter, bytes};
use crate::reshaping::{Footprint, confuses_chunks};
use crate::rule;
use crate::text::text;

/// The virtual dataset whose mappings are being checked.
pub(crate) struct Mapped<'d> {
    pub(crate) datatype: &'d Datatype,
    pub(crate) place: Place,
    /// The source whose datatype was compared last.
    pub(crate) converted: Option<u64>,
    /// Of the present mapping's virtual selection, unless that is unlimited.
    pub(crate) footprint: Option<Footprint>,
}

impl Mapped<'_> {
    fn error(&self, reason: Reason) -> h5wire::Error {
        h5wire::Error::new(Structure::Mapping, reason, self.place.offset)
    }

    /// A selection's fault, as one of the mappings.
    pub(crate) fn fault(&self, error: h5wire::Error) -> h5wire::Error {
        self.error(error.reason()).with(error.found().unwrap_or(0))
    }

    pub(crate) fn same_count(&self, wanted: Option<u64>, given: Option<u64>) -> Step {
        let agree = wanted.zip(given).is_none_or(|(wanted, given)| wanted == given);
        if agree { Ok(()) } else { Err(self.error(Reason::MappingSize).into()) }
    }
}

impl<'a> Checker<'_, 'a> {
    /// Gives `None` for an absent source, which reads as the fill value, and else why the source
    /// cannot be judged. The first numbered source that is absent only ends the series.
    pub(crate) fn open_source(
        &mut self,
        path: &[u8],
        is_numbered: bool,
        place: Place,
    ) -> Step<Result<Option<Object<'a>>, &'static str>> {
        let found = match self.file.object(path) {
            Ok(object) if object.kind() == ObjectKind::Dataset => return Ok(Ok(Some(object))),
            Ok(_) => Some("another kind of object"),
            Err(Error::Format(fault)) => match fault.reason() {
                Reason::NoSuchLink if is_numbered || self.has_parent(path)? => return Ok(Ok(None)),
                Reason::NoSuchLink | Reason::NotAGroup => Some("no group to hold it"),
                Reason::SoftLinks => Some("too many soft links"),
                // The source is in another file, or is damaged, which is reported where it lies.
                _ => None,
            },
            Err(halt) => return Err(halt),
        };
        if let Some(found) = found {
            self.no_dataset(path, found, place);
        }
        Ok(Err("a source that cannot be opened"))
    }

    /// Whether only the last link is missing, of the path or of the soft link that ends it.
    fn has_parent(&self, path: &[u8]) -> Step<bool> {
        let mut path = path.to_vec();
        for _ in 0..MAX_SOFT_LINKS {
            while path.pop_if(|byte| *byte == b'/').is_some() {}
            let name = path.split_off(path.iter().rposition(|&byte| byte == b'/').map_or(0, after));
            let link = match self.file.object(&path).map(|parent| parent.link(&name)) {
                Err(halt @ Error::Device(_)) | Ok(Err(halt @ Error::Device(_))) => {
                    return Err(halt);
                }
                Err(_) => return Ok(false),
                Ok(link) => link,
            };
            let Ok(LinkTarget::Soft(target)) = link.map(|link| link.target()) else { break };
            let target = bytes(target)?;
            if target.starts_with(b"/") {
                path.clear();
            }
            path.extend_from_slice(&target);
        }
        Ok(true)
    }

    /// Holds a mapping's sources in other files against it, if there is a resolver.
    pub(crate) fn outside_sources(
        &mut self,
        mapping: MappingRef<'_>,
        (count, is_numbered): (Option<u64>, bool),
        mapped: &mut Mapped<'_>,
    ) -> Step {
        let Some((open, named_by)) = self.extras.resolver else { return Ok(()) };
        let mut first = Vec::new();
        for number in 0..if is_numbered { u64::MAX } else { 1 } {
            let [file, path] =
                [mapping.file(), mapping.dataset()].map(|it| expand_name(it, number));
            let mut outcome = Ok(false);
            let name = SourceName {
                named_by,
                file: &file,
                path: &path,
                make_codec: self.meter.make_codec,
            };
            let work = open(name, &mut |source| {
                // An address says nothing across files.
                let mapped = &mut Mapped { converted: None, ..*mapped };
                match source.kind() {
                    ObjectKind::Dataset => {
                        let selection = mapping.source_selection();
                        outcome = self.source_fits(source, selection, count, &mut first, mapped);
                    }
                    _ => self.no_dataset(&path, "another kind of object", mapped.place),
                }
            });
            let Some(work) = work else { break };
            self.meter.charge(work)?;
            if let Err(Error::Format(fault)) = outcome
                && fault.structure() == Structure::Mapping
            {
                return Err(fault.into());
            }
        }
        Ok(())
    }

    fn no_dataset(&mut self, path: &[u8], found: &str, place: Place) {
        let message = format_args!("expected a dataset at {}, and found {found}", text(path));
        self.add(rule::VIRTUAL_SOURCE, place, message);
    }

    /// Holds a source against the `selection` of `count` elements that is taken from it. Gives
    /// whether it is virtual too. `first` keeps the extent of the mapping's first source.
    pub(crate) fn source_fits(
        &mut self,
        object: &Object<'_>,
        selection: SelectionRef<'_>,
        count: Option<u64>,
        first: &mut Vec<Axis>,
        mapped: &mut Mapped<'_>,
    ) -> Step<bool> {
        let datatype = Datatype::read(object.datatype()?, object.file().context())?;
        let source = object.with_stride(datatype.stride())?;
        if mapped.converted.replace(object.address()) != Some(object.address())
            && count != Some(0)
            && !converts(&datatype, mapped.datatype, self.meter)?
        {
            let message = format_args!("expected a source whose datatype converts to this one");
            self.add(rule::VIRTUAL_SOURCE, mapped.place, message);
        }
        let mut buf = [0; DataspaceRef::MAX_SIZE];
        let space = object.dataspace()?.load(&mut buf)?;
        let (dims, storage) = (source.shape(), source.storage());
        let is_virtual = matches!(storage, Storage::Virtual(_));
        // The extent of such a source comes from its own sources.
        let can_grow = is_virtual && space.max_dims().any(|max| max.is_none());
        let mut selection = clipped(selection, dims);
        if matches!(selection.form(), Form::All) && !can_grow {
            let fits = mapped.same_count(count, source.element_count());
            if first.is_empty() {
                fits?;
                first.extend(dims.iter().map(|&size| Axis::range(0..size)));
            } else if fits.is_err() {
                // To libhdf5, "all" of numbered sources is the extent of the first.
                selection = SelectionRef::regular(first)?;
            }
        }
        let chunk_shape = source.chunk_shape().unwrap_or_default();
        let reshaped = (mapped.footprint)
            .filter(|it| !chunk_shape.is_empty() && it.reshapes(Footprint::of(selection, dims)));
        self.load.reshape(reshaped.map_or(0, |it| it.spans));
        if let Err(error) = selection.check_extent(dims) {
            if error.reason() != Reason::OutsideExtent
                || !fills_past_extent(object, storage, space, selection)?
                // Element by element, it fails, crashes or gives other values there.
                || reshaped.is_some()
                || confuses_chunks(selection, dims, chunk_shape)
            {
                return Err(mapped.fault(error).into());
            }
            if !can_grow {
                self.ledger.oddity(mapped.fault(error));
            }
        }
        Ok(is_virtual)
    }

    /// Notes that the virtual dataset at `address` reads from that at `source`.
    pub(crate) fn note_virtual_source(&mut self, address: u64, source: u64) {
        if self.virtual_sources.last() != Some(&(address, source)) {
            self.virtual_sources.push((address, source));
        }
    }

    /// libhdf5 follows virtual sources until its stack overflows. Mappings whose source has no
    /// virtual source left are dropped in rounds, and those that stay lead into a cycle.
    pub(crate) fn virtual_cycles(&mut self) -> Step {
        let mut left = core::mem::take(&mut self.virtual_sources);
        loop {
            let (count, nodes) = (left.len(), self.ledger.objects.nodes().len());
            let Some(&(address, _)) = left.first() else { return Ok(()) };
            self.meter.charge((checked(count) * 64 + nodes).get().unwrap_or(u64::MAX))?;
            let node = |address| self.ledger.objects.find(address).unwrap_or(usize::MAX);
            let mut reads_on = alloc::vec![false; nodes];
            for &(address, _) in &left {
                reads_on.get_mut(node(address)).into_iter().for_each(|flag| *flag = true);
            }
            left.retain(|&(_, source)| reads_on.get(node(source)) == Some(&true));
            if left.len() == count {
                self.ledger.current = self.ledger.objects.find(address);
                let place = Place::at(self.offset_of(address), Structure::ObjectHeader);
                let message = format_args!("expected sources that end, and found a cycle of them");
                self.add(rule::VIRTUAL_SOURCE, place, message);
                return Ok(());
            }
        }
    }
}

/// Whether libhdf5 2.0 has a conversion, its own or h5py's. This recurses, as deep as the parser
/// lets types nest.
fn converts(from: &Datatype, to: &Datatype, meter: &WorkCounter<'_>) -> Step<bool> {
    use Kind::{Array, Complex, Compound, Enum, Number, Opaque, Reference, Sequence, String};
    let class = |datatype: &Datatype| datatype.view().class();
    Ok(match (from.kind(), to.kind()) {
        _ if from.view().bytes() == to.view().bytes() && from.size() == to.size() => true,
        // It would write padding up to that precision.
        (_, Number(NumberType::Float(float)))
            if (checked(to.size()) * 8 - float.bit_offset - float.precision).get().is_none() =>
        {
            false
        }
        (Enum { .. }, Complex(_)) => false,
        (Number(_) | Enum { .. } | Complex(_), Number(_) | Enum { .. } | Complex(_)) => {
            let is_apart = matches!(class(from), DatatypeClass::BITFIELD | DatatypeClass::TIME)
                || class(to) == DatatypeClass::TIME;
            !is_apart || class(from) == class(to)
        }
        (String(from), String(to)) => from.charset == to.charset,
        (Kind::VariableString(_), String(_) | Kind::VariableString(_))
        | (String(_), Kind::VariableString(_))
        | (Reference(_), Reference(_)) => true,
        (Sequence(item), Kind::VariableString(_)) | (Kind::VariableString(_), Sequence(item)) => {
            matches!(item.kind(), Number(_))
        }
        (Compound(parts), Complex(_)) | (Complex(_), Compound(parts)) => parts.len() == 2,
        (Opaque(tag), Opaque(other)) => tag == other && from.size() == to.size(),
        (Sequence(from), Sequence(to)) => converts(from, to, meter)?,
        (Array { shape, item }, Array { shape: other, item: to }) => {
            shape == other && converts(item, to, meter)?
        }
        // Members are matched by name, and the others are left out.
        (Compound(from), Compound(to)) => {
            for member in from {
                meter.charge(to.len() as u64)?;
                if let Some(namesake) = to.iter().find(|other| other.name == member.name)
                    && !converts(&member.datatype, &namesake.datatype, meter)?
                {
                    return Ok(false);
                }
            }
            true
        }
        _ => false,
    })
}
