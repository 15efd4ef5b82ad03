//! The ways to leave less in a file.

use std::collections::BTreeMap;

use h5wire::Structure;
use h5wire::internal::{all_ones, checked};
use h5wire::message::MessageKind;
use h5wire_alloc::message::{Link, LinkTarget};
use h5wire_alloc::{ObjectHeader, ObjectHeaderMessage};
use h5wire_reader::ObjectKind;

use crate::draft::{Draft, Header};
use crate::map::{Field, Map, Role};

/// An owner and the index of something in it, or a field's offset and its width.
type Target = (usize, usize);

pub(super) struct Cut {
    pub(super) targets: fn(&Map) -> Vec<Target>,
    pub(super) make: fn(&mut Draft<'_>, &[Target]) -> Option<()>,
}

/// From coarse to fine.
pub(super) const CUTS: [Cut; 8] = [
    Cut { targets: links, make: unlink },
    Cut { targets: named_objects, make: hollow },
    Cut { targets: indexed, make: move_into_header },
    Cut { targets: messages, make: remove_messages },
    Cut { targets: nested_objects, make: hoist },
    Cut { targets: |map| fields(map, is_defined_address), make: undefine },
    Cut { targets: |map| fields(map, is_large_count), make: halve },
    Cut { targets: |map| owners(map, |_| Some(1)), make: tighten },
];

/// As many targets in each owner as `count` says.
fn owners(map: &Map, count: impl Fn(usize) -> Option<usize>) -> Vec<Target> {
    let with_header = (0..map.owners.len()).filter(|&owner| map.object(owner).is_some());
    let targets = |owner| (0..count(owner).unwrap_or(0)).map(move |index| (owner, index));
    with_header.flat_map(targets).collect()
}

/// Rewrites the header of each owner among the targets, given the indexes in it.
fn each_header(
    draft: &mut Draft<'_>,
    targets: &[Target],
    change: impl Fn(&mut Header<'_>, usize, &[usize]) -> Option<()>,
) -> Option<()> {
    let mut by_owner = BTreeMap::<_, Vec<_>>::new();
    targets.iter().for_each(|&(owner, index)| by_owner.entry(owner).or_default().push(index));
    by_owner.into_iter().try_for_each(|(owner, mut indexes)| {
        let mut header = Header::of(draft.map, owner)?;
        indexes.sort_unstable();
        change(&mut header, owner, &indexes)?;
        draft.rewrite(&header)
    })
}

fn without<T>(items: Vec<T>, sorted_indexes: &[usize]) -> Vec<T> {
    let kept = (0..).zip(items).filter(|(index, _)| sorted_indexes.binary_search(index).is_err());
    kept.map(|(_, item)| item).collect()
}

fn links(map: &Map) -> Vec<Target> {
    owners(map, |owner| Some(map.links(owner)?.len()))
}

/// The group's other links become messages.
fn unlink(draft: &mut Draft<'_>, targets: &[Target]) -> Option<()> {
    let map = draft.map;
    each_header(draft, targets, |header, owner, gone| {
        header.set_links(without(map.links(owner)?, gone))
    })
}

fn named_objects(map: &Map) -> Vec<Target> {
    owners(map, |owner| map.name(owner).map(|_| 1))
}

/// Makes objects empty groups, for when the fault is in the index that links to them.
fn hollow(draft: &mut Draft<'_>, targets: &[Target]) -> Option<()> {
    each_header(draft, targets, |header, _, _| {
        header.content = ObjectHeader::new();
        header.set_links(Vec::new())
    })
}

/// The first target of an owner is its links, and the second its attributes.
fn indexed(map: &Map) -> Vec<Target> {
    let has_heap = |owner| {
        let mut structures = map.parts_of(owner).iter().map(|part| part.structure);
        structures.any(|it| matches!(it, Structure::LocalHeap | Structure::FractalHeap))
    };
    owners(map, |owner| has_heap(owner).then_some(2))
}

fn move_into_header(draft: &mut Draft<'_>, targets: &[Target]) -> Option<()> {
    let map = draft.map;
    each_header(draft, targets, |header, owner, which| {
        let object = map.object(owner)?;
        if which.contains(&0) && object.kind() == ObjectKind::Group {
            header.set_links(map.links(owner)?)?;
        }
        if which.contains(&1) {
            header.remove(&[MessageKind::ATTRIBUTE_INFO, MessageKind::ATTRIBUTE]);
            for attribute in object.attributes().ok()?.flatten() {
                let (msg_type, data) = (MessageKind::ATTRIBUTE.0, attribute.body().bytes().into());
                let message = ObjectHeaderMessage { msg_type, data, ..Default::default() };
                header.content.messages.push(message);
            }
        }
        Some(())
    })
}

/// Those that make an object a group stay, since libhdf5 needs more of them than the validator.
fn messages(map: &Map) -> Vec<Target> {
    let removable = |(owner, _)| {
        let messages = Header::of(map, owner).map(|it| it.content.messages).unwrap_or_default();
        let is_essential = |kind| [MessageKind::LINK_INFO, MessageKind::GROUP_INFO].contains(&kind);
        let others =
            (0..).zip(messages).filter(move |(_, it)| !is_essential(MessageKind(it.msg_type)));
        others.map(move |(index, _)| (owner, index))
    };
    owners(map, |_| Some(1)).into_iter().flat_map(removable).collect()
}

fn remove_messages(draft: &mut Draft<'_>, targets: &[Target]) -> Option<()> {
    each_header(draft, targets, |header, _, gone| {
        header.content.messages = without(std::mem::take(&mut header.content.messages), gone);
        Some(())
    })
}

fn nested_objects(map: &Map) -> Vec<Target> {
    let parent = |owner: usize| Some(map.owners.get(owner)?.link.as_ref()?.0);
    owners(map, |owner| parent(owner).filter(|&parent| Some(parent) != map.root()).map(|_| 1))
}

/// Makes the last target the root's only member.
fn hoist(draft: &mut Draft<'_>, targets: &[Target]) -> Option<()> {
    let (map, &(owner, _)) = (draft.map, targets.last()?);
    let target = LinkTarget::Hard(map.owners.get(owner)?.address?);
    draft.set_root(vec![Link::new(map.name(owner)?, target).ok()?])
}

/// The addresses that may be undefined in a valid file: those of data and of free space.
fn is_defined_address(map: &Map, field: Field) -> bool {
    let is_optional = matches!(field.role, Role::ChunkAddress | Role::OptionalAddress);
    is_optional && map.value(field) != Some(all_ones(field.width))
}

fn is_large_count(map: &Map, field: Field) -> bool {
    field.role == Role::Count && map.value(field) > Some(1)
}

fn fields(map: &Map, wanted: fn(&Map, Field) -> bool) -> Vec<Target> {
    let tables = (0..map.owners.len()).flat_map(|owner| map.tables(owner));
    let all = tables.flat_map(|table| table.all(|_| true)).filter(|&field| wanted(map, field));
    all.map(|field| (field.at, field.width.into())).collect()
}

fn field((at, width): Target) -> Option<Field> {
    Some(Field { name: "", at, width: width.try_into().ok()?, role: Role::Number })
}

fn undefine(draft: &mut Draft<'_>, targets: &[Target]) -> Option<()> {
    let mut fields = targets.iter().filter_map(|&target| field(target));
    fields.try_for_each(|field| draft.set(field, all_ones(field.width)))
}

fn halve(draft: &mut Draft<'_>, targets: &[Target]) -> Option<()> {
    let mut fields = targets.iter().filter_map(|&target| field(target));
    fields.try_for_each(|field| draft.set(field, draft.map.value(field)? / 2))
}

/// Drops the free space in headers.
fn tighten(draft: &mut Draft<'_>, targets: &[Target]) -> Option<()> {
    targets.iter().try_for_each(|&(owner, _)| {
        let header = Header::of(draft.map, owner)?;
        let block = header.first.first_chunk();
        match header.content.encode_for(header.format, header.link_count()).ok()? {
            mut tight if tight.len() <= block.bytes().len() => {
                tight.resize(block.bytes().len(), 0);
                draft.replace(checked(block.offset()).to()?, &tight)
            }
            _ => draft.rewrite(&header),
        }
    })
}
