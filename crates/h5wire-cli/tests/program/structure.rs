//! What `ls`, `dump`, `header` and `selection` show.

use serde_json::json;

use crate::{entry, items, ok, run};

fn words(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn ls_gives_one_line_a_link() {
    assert_eq!(
        words(ok(&["ls", "--recursive", "example.h5"]).text()),
        [
            "/instrument group",
            "/instrument/probes dataset [30] compound{id: u16, position: f32[2], model: string(8)}",
            "/latest soft link to /run",
            "/run group",
            "/run/temperature dataset [40, 30] f32 shuffle, deflate",
            "/run/time dataset [40] f64",
        ]
    );
    assert_eq!(ok(&["ls", "example.h5"]).text().lines().count(), 3);
}

#[test]
fn an_object_can_be_named_in_many_ways() {
    for name in ["run/time", "/run//time/", " ./latest/time ", "@9552", "@0x2550", "@4992/time"] {
        assert!(ok(&["ls", "example.h5", name]).text().ends_with("dataset  [40]  f64\n"), "{name}");
    }
}

#[test]
fn a_cycle_of_groups_is_listed_once() {
    let listing = words(ok(&["ls", "-r", "links_v2.h5"]).text());
    assert!(listing.contains(&"/outer/inner/root group (listed above)".into()));
    assert!(
        listing
            .contains(&r#"/external/elsewhere external link to /some/object in "other.h5""#.into())
    );
    assert!(listing.contains(&"/user user-defined link of class 200".into()));
}

#[test]
fn names_cannot_drive_a_terminal() {
    for command in [&["ls", "-r"][..], &["dump"], &["dump", "--json"], &["header"]] {
        let shown = ok(&[command, &["links_v2.h5", "names"]].concat());
        assert!(shown.text().chars().all(|c| c == '\n' || !c.is_control()), "{command:?}");
        assert!(shown.text().contains("温度") && shown.text().contains(r"tab\tescape\u"));
    }
    assert!(ok(&["ls", "links_v2.h5", "names"]).text().contains(r"latin\xe9"));
    run(&["ls", "no\x1b[2Jfile"]).fails(2, r"no\u{1b}[2Jfile");
    assert!(run(&["check", "--json", "c1\u{9b}"]).text().contains(r"c1\u009b"));
}

#[test]
fn dump_shows_values_to_people() {
    let dump = ok(&["dump", "example.h5", "run"]);
    assert!(dump.text().contains("\n/run/temperature: dataset @6176\n"));
    assert!(dump.text().contains("  attribute valid_range: [2] f32 = [250.0, 400.0]\n"));
    assert!(!dump.text().contains("probes"));
    assert!(ok(&["dump", "layouts_latest.h5", "filled"]).text().contains("  fill value: -300\n"));
}

#[test]
fn dump_follows_references() {
    let dump = ok(&["dump", "--json", "references_revised.h5"]).json();
    let grid = &entry(&dump["objects"], "path", "/grid")["address"];
    let values = &entry(&dump["objects"][0]["attributes"], "name", "revised")["values"];
    assert_eq!(values[1], json!({ "address": grid, "attribute": "units" }));
    assert_eq!(values[4]["region"]["points"], json!([[5, 1], [0, 7], [2, 2]]));
    assert_eq!(values[7], json!(null));
}

#[test]
fn header_decodes_fields_and_finds_shared_bodies() {
    let header = ok(&["header", "--json", "datatypes_v3.h5", "committed"]).json();
    let fields = &entry(&header["chunks"][0]["messages"], "name", "datatype")["fields"];
    assert_eq!(fields["shared"]["address"], crate::address("datatypes_v3.h5", "point"));
    assert_eq!(items(&fields["members"])[1]["datatype"]["order"], "big");
    let outline = ok(&["header", "example.h5", "run/temperature"]);
    assert!(
        outline.text().contains("    layout (0x08) at byte 6360, 24 bytes\n      version: 3\n")
    );
}

#[test]
fn hex_can_be_typed_in_many_ways() {
    let plain = ok(&["selection", "01000000020000000202000000010005000a00"]).bytes;
    let list = "[0x1, 0x0, 0x0, 0x0, 0x2, 0x00000002, 0X02, 000000, 01:00:05:00:0A:00]";
    assert_eq!(ok(&["selection", list]).bytes, plain);
    assert_eq!(
        ok(&["selection", "0x01000000", "02000000\n0202000000", r"\x01\x0005000a00"]).bytes,
        plain
    );
    run(&["selection", "01g0"]).fails(2, "found 'g'");
    run(&["selection", "010"]).fails(2, "3 hexadecimal digits");
    run(&["selection", "01000000020000000202"]).fails(1, "at byte 9");
}

#[test]
fn a_vast_selection_is_measured_in_closed_form() {
    let axis = "00000000 02000000 00ca9a3b 01000000";
    let got = ok(&["selection", "--json", "02000000 03000000 01 04 02000000", axis, axis]).json();
    assert_eq!(got["elements"], 10u64.pow(18));
    assert_eq!(got["bounds"], json!([[0, 0], [1_999_999_998, 1_999_999_998]]));
}

#[test]
fn overlapping_blocks_count_each_element_once() {
    let blocks = "02000000 03000000 00 02 01000000 0200  0400 0900  0000 0500";
    assert_eq!(ok(&["selection", "--json", blocks]).json()["elements"], 10);
}

#[test]
fn h5sencode_gives_all_its_extent() {
    let space = "010008 18000000 0101010000000000 0500000000000000 0500000000000000";
    let got = ok(&["selection", "--json", space, "03000000 01000000 0000000000000000"]).json();
    assert_eq!((&got["elements"], &got["shape"]), (&json!(5), &json!([5])));
}

#[test]
fn a_listing_names_dimensions_for_people_and_in_json() {
    assert!(ok(&["ls", "dimensions.h5"]).text().contains("[time: 2, height: 3, x: 4, 5]"));
    let lines = serde_json::Value::from(ok(&["ls", "--json", "-r", "dimensions.h5"]).json_lines());
    let track = crate::entry(&lines, "path", "/axes/track");
    assert_eq!(track["dimensions"], serde_json::json!(["track", "z"]));
    let latest = &ok(&["ls", "--json", "example.h5"]).json_lines()[1];
    assert_eq!([&latest["path"], &latest["kind"], &latest["target"]], ["/latest", "soft", "/run"]);
}
