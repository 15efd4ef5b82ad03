//! Orders, cycles and damage.

use h5wire_file::{File, Order, Walk};
use serde_json::json;

use crate::{expected, fixture, fixture_bytes};

fn paths(walk: Walk) -> Vec<String> {
    walk.map(|entry| entry.map_or_else(|_| "error".into(), |it| it.path().to_string())).collect()
}

#[test]
fn a_walk_goes_depth_first_by_name() {
    let file = fixture("example.h5");
    let all =
        ["/instrument", "/instrument/probes", "/latest", "/run", "/run/temperature", "/run/time"];
    assert_eq!(paths(file.walk()), all);
    assert_eq!(paths(file.walk().max_depth(1)), ["/instrument", "/latest", "/run"]);
    assert_eq!(
        paths(file.group("latest/").unwrap().walk()),
        ["/latest/temperature", "/latest/time"]
    );
    let latest = file.walk().nth(2).unwrap().unwrap().object().unwrap();
    assert_eq!(
        (latest.path().to_string(), latest.address()),
        ("/latest".into(), file.object("run").unwrap().address())
    );
}

#[test]
fn creation_order_is_that_of_h5py() {
    let group = fixture("records.h5").group("ordered").unwrap();
    let names = |order| {
        json!(Vec::from_iter(group.links(order).unwrap().iter().map(|it| it.name().to_string())))
    };
    assert_eq!(names(Order::Creation), expected("creation_order")[0]["creation_order"]);
    assert_eq!(names(Order::Name), json!(["a", "m", "z"]));
    assert_eq!(paths(group.walk().order(Order::Creation))[0], "/ordered/z");
}

#[test]
fn every_order_reaches_the_same_links_and_ends_in_spite_of_cycles() {
    for file in ["groups_dense.h5", "links_v1.h5", "links_v2.h5"].map(fixture) {
        let links = |order| {
            let mut links: Vec<_> =
                file.walk().order(order).map(|it| format!("{:?}", it.unwrap().link())).collect();
            links.sort();
            links
        };
        assert_eq!(links(Order::Name), links(Order::Stored));
    }
    assert!(fixture("links_v2.h5").walk().any(|entry| entry.unwrap().is_repeat()));
}

#[test]
fn a_damaged_object_is_followed_by_its_error_and_hides_no_other() {
    let mut bytes = fixture_bytes("example.h5");
    bytes[fixture("example.h5").object("instrument").unwrap().address() as usize] = 9;
    let walk = File::from_bytes(bytes).unwrap().walk();
    assert_eq!(
        paths(walk),
        ["/instrument", "error", "/latest", "/run", "/run/temperature", "/run/time"]
    );
}
