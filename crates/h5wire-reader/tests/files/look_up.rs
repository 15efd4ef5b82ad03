//! Finding links, attributes and data chunks through their indexes.

use std::collections::HashMap;

use h5wire::Reason;
use h5wire::limits::MAX_SOFT_LINKS;
use h5wire_reader::{File, ObjectKind};

use crate::devices::Device;
use crate::fixture::Fixture;
use crate::image::reason;

#[test]
fn what_is_listed_is_found_by_its_name_and_by_no_other() {
    let near_misses = |name: &[u8]| [[name, b"\x01"].concat(), [b"\x01", name].concat()];
    for fixture in Fixture::all() {
        let file = File::open(&fixture.bytes[..]).unwrap();
        for expected in fixture.objects() {
            let object = file.object_at(expected["address"].as_u64().unwrap()).unwrap();
            // Compact storage is scanned, so the first few stand for the rest.
            let is_scanned = object.header_chunks().count() > 8;
            for attribute in object.attributes().unwrap().take(if is_scanned { 8 } else { 1000 }) {
                let name = attribute.unwrap().name();
                assert_eq!(object.attribute(name.bytes()).unwrap().name().offset(), name.offset());
                for other in near_misses(name.bytes()) {
                    assert_eq!(reason(object.attribute(other)), Reason::NoSuchAttribute);
                }
            }
            if object.kind() != ObjectKind::Group {
                continue;
            }
            for link in object.links().unwrap() {
                let name = link.unwrap().name();
                assert_eq!(object.link(name.bytes()).unwrap().name().offset(), name.offset());
                for other in near_misses(name.bytes()) {
                    assert_eq!(reason(object.link(other)), Reason::NoSuchLink);
                }
            }
        }
    }
}

#[test]
fn a_look_up_reads_a_small_part_of_a_large_group() {
    for fixture in ["groups_symbol_table", "groups_dense"].map(Fixture::named) {
        let device = Device::new(&fixture.bytes);
        let group = File::open(&device).unwrap().object("deep").unwrap();
        let before = device.reads();
        let links: Vec<_> = group.links().unwrap().map(|link| link.unwrap().name()).collect();
        let listing = device.reads() - before;
        for name in links.iter().step_by(7) {
            let (name, before) = (name.to_vec().unwrap(), device.reads());
            group.link(name).unwrap();
            assert!((device.reads() - before) * 5 < listing, "{}", fixture.name);
        }
    }
}

#[test]
fn paths_follow_soft_links_up_to_the_limit() {
    for fixture in ["links_v1", "links_v2"].map(Fixture::named) {
        let file = File::open(&fixture.bytes[..]).unwrap();
        let longest_chain = format!("chain/{MAX_SOFT_LINKS}");
        for path in [
            "outer/inner/data",
            "//outer/./inner//data",
            "/outer/absolute",
            "/outer/relative",
            "/to group/itself/data",
            "/through",
            "/names/..",
            &longest_chain,
        ] {
            assert_eq!(file.object(path).unwrap().address(), fixture.address("/alias"), "{path}");
        }
        for (path, expected) in [
            (format!("chain/{}", MAX_SOFT_LINKS + 1).as_str(), Reason::SoftLinks),
            ("loops/self", Reason::SoftLinks),
            ("loops/ping", Reason::SoftLinks),
            ("outer/dangling", Reason::NoSuchLink),
            ("alias/below", Reason::NotAGroup),
            ("external/elsewhere", Reason::ExternalLink),
        ] {
            assert_eq!(reason(file.object(path)), expected, "{path}");
        }
    }
}

#[test]
fn creation_indexes_count_links_in_the_order_they_were_made() {
    let fixture = Fixture::named("groups_dense");
    let file = File::open(&fixture.bytes[..]).unwrap();
    let second_name = format!("{:x}", 7919);
    for (path, index) in [("tracked compact", Some(1)), ("indexed dense", Some(1)), ("deep", None)]
    {
        assert_eq!(file.object(path).unwrap().link(&second_name).unwrap().creation_index(), index);
    }
}

/// The first element of every cell of a chunk grid.
fn grid(shape: &[u64], chunk_shape: &[u64]) -> Vec<Vec<u64>> {
    shape.iter().zip(chunk_shape).fold(vec![vec![]], |starts, (&size, &step)| {
        let along = |start: Vec<u64>| {
            (0..size).step_by(step as usize).map(move |at| [&start[..], &[at]].concat())
        };
        starts.into_iter().flat_map(along).collect()
    })
}

#[test]
fn the_finder_gives_libhdf5s_data_chunk_or_none_for_every_cell() {
    for fixture in Fixture::all() {
        let file = File::open(&fixture.bytes[..]).unwrap();
        for expected in fixture.objects().iter().filter(|object| object["layout"] == "chunked") {
            let path = expected["path"].as_str().unwrap();
            let listed: Vec<(Vec<u64>, u64, u64, u32)> =
                serde_json::from_value(expected["chunks"].clone()).unwrap();
            let stored: HashMap<_, _> = listed.iter().map(|c| (&c.0, (c.1, c.2, c.3))).collect();

            let dataset = file.dataset(path).unwrap();
            let (shape, chunk_shape) = (dataset.shape(), dataset.chunk_shape().unwrap());
            let (mut finder, cells) = (dataset.chunk_finder().unwrap(), grid(shape, chunk_shape));
            // Backwards too, since the finder remembers where it was.
            for start in cells.iter().chain(cells.iter().rev().step_by(3)) {
                let last: Vec<_> = (0..shape.len())
                    .map(|axis| (start[axis] + chunk_shape[axis]).min(shape[axis]) - 1)
                    .collect();
                let found = finder.find(&last).unwrap();
                let found = found.map(|c| (c.span().offset(), c.span().len(), c.filter_mask()));
                assert_eq!(found.as_ref(), stored.get(start), "{} {path} {start:?}", fixture.name);
            }
        }
    }
}
