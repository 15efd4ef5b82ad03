//! Moves whole objects: from one file into another, or into a file of their own.

use h5wire_alloc::message::{Link, LinkTarget};
use h5wire_reader::ObjectKind;

use super::Change;
use super::edit::{Choices, Done, Edit, done};
use crate::dice::Dice;
use crate::draft::{Header, pack};
use crate::map::Map;

/// A file with no more owners is not worth isolating from: itself, the root and two objects.
const FEW_OWNERS: usize = 4;

/// Copies an object of `donor` with all that it leads to, and links to it.
pub(super) fn of(edit: &mut Edit<'_>, donor: &Map) -> Option<Done> {
    let grafted = edit.choices.below(donor.owners.len());
    let (host, name) = (edit.map, donor.name(grafted)?);
    let group = edit.any_of_kind(ObjectKind::Group).or(host.root())?;
    let (mut header, mut links) = (Header::of(host, group)?, host.links(group)?);
    let before = edit.draft.image.len();
    let target = LinkTarget::Hard(edit.draft.graft(donor, grafted)?);

    // A harness may open only the names that it knows.
    let place = edit.choices.below(links.len());
    let name = match links.get_mut(place).filter(|_| edit.one_in(3)) {
        Some(link) => {
            link.target = target;
            link.name.clone()
        }
        None => {
            let mut name = name.to_vec();
            while links.iter().any(|link| link.name == name) {
                name.push(b'+');
            }
            links.push(Link::new(name.clone(), target).ok()?);
            name
        }
    };
    header.set_links(links)?;
    edit.draft.rewrite(&header)?;
    let from = donor.path(grafted).unwrap_or_default();
    let what =
        format!("the other file's {}, linked as \"{}\"", from.escape_ascii(), name.escape_ascii());
    done(group, before, what)
}

/// A file that has one object of this one, with all that it leads to.
pub(super) fn isolate(map: &Map, choices: &mut Choices, max_size: usize) -> Option<(Change, Map)> {
    if map.owners.len() <= FEW_OWNERS && map.bytes.len() <= max_size {
        return None;
    }
    // Objects with rare structures are likelier.
    let mut edit = Edit::new(map, choices, None);
    let owner = (0..4).find_map(|_| {
        let owner = edit.any_part()?.owner;
        map.name(owner).map(|name| (owner, name))
    });
    let (owner, name) = owner?;
    let link = Link::new(name, LinkTarget::Hard(map.owners.get(owner)?.address?)).ok()?;
    edit.draft.set_root(vec![link])?;
    let bytes = pack(&Map::new(edit.draft.image)?).filter(|bytes| bytes.len() <= max_size)?;
    let description = "the file, cut down to this object".into();
    Some((
        Change { kind: "isolate", offset: 0, path: map.path(owner), description },
        Map::new(bytes)?,
    ))
}
