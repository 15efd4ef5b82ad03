//! What survives in a file that is cut short or damaged.

use std::sync::{Arc, Mutex};

use h5wire_file::{Dataset, ErrorKind, File, LinkTarget, Options, Order, Value};
use serde_json::Value as Json;

use crate::{fixture, fixture_bytes, position};

/// With the reports of its losses.
fn salvaged(bytes: &[u8]) -> (File, Arc<Mutex<Vec<String>>>) {
    let losses = Arc::<Mutex<Vec<String>>>::default();
    let reports = losses.clone();
    let options =
        Options::new().salvage(move |loss| reports.lock().unwrap().push(loss.to_string()));
    (options.open_bytes(bytes.to_vec()).unwrap(), losses)
}

#[test]
fn a_cut_file_gives_each_element_rightly_or_as_a_reported_fill_value() {
    let (whole, bytes) = (fixture("example.h5"), fixture_bytes("example.h5"));
    let mut partial_reads = [0; 2];
    for cut in (200..bytes.len()).step_by(37) {
        assert!(File::from_bytes(bytes[..cut].to_vec()).is_err());
        for (path, partial_reads) in ["run/temperature", "run/time"].iter().zip(&mut partial_reads)
        {
            let (file, losses) = salvaged(&bytes[..cut]);
            assert_eq!(file.missing_bytes(), (bytes.len() - cut) as u64);
            let Ok(dataset) = file.dataset(path) else { continue };
            let got: Vec<f64> = dataset.read().unwrap();
            let want: Vec<f64> = whole.dataset(path).unwrap().read().unwrap();
            assert!(got.iter().zip(&want).all(|(got, want)| got == want || *got == 0.0));
            assert_eq!(got == want, losses.lock().unwrap().is_empty(), "{path} cut at {cut}");
            *partial_reads += u32::from(got != want && got.iter().any(|&value| value != 0.0));
        }
    }
    assert!(partial_reads.iter().all(|&count| count > 0), "{partial_reads:?}");
}

#[test]
fn a_damaged_chunk_is_named_and_only_counts_if_it_is_selected() {
    let (mut bytes, whole) = (fixture_bytes("example.h5"), fixture("example.h5"));
    let chunk = whole.dataset("run/temperature").unwrap().slice("12, 25").unwrap();
    chunk.for_each_range(|range| range.map(|it| bytes[it.offset as usize + 9] ^= 0xff)).unwrap();
    let (file, losses) = salvaged(&bytes);
    let temperature = file.dataset("run/temperature").unwrap();
    temperature.slice("20:").unwrap().read_raw().unwrap();
    assert!(losses.lock().unwrap().is_empty());
    assert_eq!(
        temperature.read::<Vec<f32>>().unwrap().iter().filter(|&&it| it == 0.0).count(),
        100
    );
    assert!(
        losses.lock().unwrap()[0]
            .starts_with("/run/temperature: the data chunk at [10, 20] is lost")
    );
}

#[test]
fn damage_in_a_chunk_tree_loses_only_chunks_that_are_named() {
    let (whole, bytes) = (fixture("chunks_btree_v1.h5"), fixture_bytes("chunks_btree_v1.h5"));
    let read = |dataset: &Dataset, at| dataset.slice(at).unwrap().read::<i16>().unwrap();
    let places: Vec<_> =
        (0..13 * 11).map(|index| format!("{}, {}", index / 11, index % 11)).collect();
    let original = whole.dataset("btree_v1").unwrap();
    let want: Vec<_> = places.iter().map(|at| read(&original, at)).collect();
    let mut partial_reads = 0;
    for node in (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"TREE\x01")) {
        // Behind its head, a node has entries of 40 bytes.
        let zeros = (node + 8..node + 24 + 3 * 40).step_by(8).map(|at| (at, &[0; 40][..]));
        let first_child = &bytes[node + 56..][..8];
        let pointer = (bytes[node + 5] > 0).then_some((node + 96, first_child));
        let counts = [(node + 6, &[0; 40][..]), (node, &[0; 40])];
        let fewer_children = (bytes[node + 5] > 0).then_some((node + 6, &[1][..]));
        for (at, damage) in zeros.chain(counts).chain(pointer).chain(fewer_children) {
            let (file, losses) =
                salvaged(&[&bytes[..at], damage, &bytes[at + damage.len()..]].concat());
            let Ok(dataset) = file.dataset("btree_v1") else { continue };
            let mut lost = 0;
            for (place, want) in places.iter().zip(&want) {
                let got = read(&dataset, place);
                let is_named = losses.lock().unwrap().pop().is_some();
                assert!(got == *want || is_named, "[{place}] with damage at {at}");
                lost += usize::from(is_named);
            }
            partial_reads += u32::from((1..places.len() / 2).contains(&lost));
        }
    }
    assert!(partial_reads > 50, "{partial_reads}");
}

#[test]
fn a_lost_heap_leaves_the_rest_of_a_record() {
    let mut bytes = fixture_bytes("records.h5");
    let heap = position(&bytes, b"GCOL");
    bytes[heap] = 0;
    let (file, losses) = salvaged(&bytes);
    let station: Value = file.dataset("stations").unwrap().slice("2").unwrap().read().unwrap();
    assert_eq!(station.member("name"), Some(&Value::String("".into())));
    assert_eq!(station.member("id").unwrap().as_number().unwrap().to_i128(), Some(300));
    let losses = losses.lock().unwrap();
    assert_eq!(losses.len(), 2);
    assert!(losses[0].starts_with("/stations: a value is lost: "), "{losses:?}");
}

#[test]
fn a_cut_keeps_the_start_of_an_unfiltered_chunk() {
    let (whole, bytes) = (fixture("linked/part-0.h5"), fixture_bytes("linked/part-0.h5"));
    let (file, losses) = salvaged(&bytes[..bytes.len() - 1]);
    let read = |file: &File| file.dataset("last").unwrap().read::<Vec<i32>>().unwrap();
    assert_eq!(read(&file), [&read(&whole)[..599], &[0]].concat());
    assert!(losses.lock().unwrap()[0].starts_with("/last: the end of the data chunk at [0]"));
}

/// A group's links, as the fixture's JSON has them from libhdf5: each name, with any address.
fn links_in_libhdf5(name: &str, path: &str) -> Vec<(String, Option<u64>)> {
    let all: Json = serde_json::from_slice(&fixture_bytes(&format!("{name}.json"))).unwrap();
    let group = all["objects"].as_array().unwrap().iter().find(|it| it["path"] == path).unwrap();
    let links = group["links"].as_object().unwrap();
    let mut links = Vec::from_iter(links.iter().map(|(name, it)| (name.clone(), it.as_u64())));
    links.sort();
    links
}

/// The same of a salvaged file, where each name must also be found.
fn links_in(file: &File, path: &str) -> Option<Vec<(String, Option<u64>)>> {
    let group = file.group(path).ok()?;
    let links = group.links(Order::Name).unwrap().into_iter().map(|link| {
        let address = if let &LinkTarget::Hard(it) = link.target() { Some(it) } else { None };
        assert!(address.is_none_or(|it| group.object(link.name()).unwrap().address() == it));
        (link.name().to_string(), address)
    });
    Some(links.collect())
}

/// The file once for each structure with this signature, which is then zeros.
fn without_each(name: &str, signature: &'static [u8; 4]) -> impl Iterator<Item = Vec<u8>> {
    let bytes = fixture_bytes(&format!("{name}.h5"));
    let starts: Vec<_> =
        (0..bytes.len()).filter(|&at| bytes[at..].starts_with(signature)).collect();
    starts.into_iter().map(move |at| [&bytes[..at], &[0; 4], &bytes[at + 4..]].concat())
}

/// The fewest links that are left of a group without one such structure. None may be wrong.
fn fewest_links(name: &str, path: &str, signature: &'static [u8; 4]) -> usize {
    let want = links_in_libhdf5(name, path);
    let counts = without_each(name, signature).filter_map(|bytes| {
        let (file, losses) = salvaged(&bytes);
        let got = links_in(&file, path)?;
        assert!(got.iter().all(|link| want.binary_search(link).is_ok()), "{path}: {got:?}");
        assert!(got == want || !losses.lock().unwrap().is_empty());
        Some(got.len())
    });
    counts.min().unwrap()
}

#[test]
fn links_outlive_their_index() {
    // From the heap alone, from the other index, and from the other nodes.
    assert_eq!(fewest_links("groups_dense", "/deep", b"BTHD"), 1200);
    assert_eq!(fewest_links("groups_dense", "/indexed dense", b"BTHD"), 69);
    assert!(fewest_links("groups_dense", "/tracked dense", b"BTLF") > 0);
    assert!((86..90).contains(&fewest_links("groups_symbol_table", "/deep", b"SNOD")));
    // A link was deleted here, and the heap cannot say which.
    assert_eq!(fewest_links("groups_dense", "/tracked dense", b"BTHD"), 0);
}

#[test]
fn a_damaged_heap_block_hides_only_its_own_links() {
    assert!((30..69).contains(&fewest_links("groups_dense", "/indexed dense", b"FHDB")));
}

#[test]
fn a_link_whose_name_is_lost_has_its_address() {
    let name = |(_, address): (_, Option<u64>)| (format!("@{}", address.unwrap()), address);
    let mut want =
        Vec::from_iter(links_in_libhdf5("groups_symbol_table", "/").into_iter().map(name));
    want.sort();
    let (file, _) = salvaged(&without_each("groups_symbol_table", b"HEAP").next().unwrap());
    assert_eq!(links_in(&file, "/").unwrap(), want);
    assert_eq!(file.walk().flatten().count(), 4 + 90);
    assert_eq!(file.object("deep").unwrap_err().kind(), ErrorKind::Corrupt);
}

#[test]
fn objects_behind_a_lost_group_are_reported_and_not_listed() {
    for name in ["links_v1", "links_v2"] {
        let (mut bytes, whole) =
            (fixture_bytes(&format!("{name}.h5")), fixture(&format!("{name}.h5")));
        let address = |path| whole.object(path).unwrap().address();
        bytes[address("outer") as usize] = 0;
        let (file, losses) = salvaged(&bytes);
        assert!(file.walk().flatten().all(|entry| !entry.path().starts_with(b"/outer/")));
        let inner = address("outer/inner");
        let want =
            format!("no surviving link leads to the group @{inner}, which may be a deleted one");
        assert_eq!(*losses.lock().unwrap(), [want]);
    }
}

#[test]
fn a_superblock_needs_no_checksum() {
    let mut bytes = fixture_bytes("superblock_v3.h5");
    bytes[44] ^= 1;
    assert!(File::from_bytes(bytes.clone()).is_err());
    assert_eq!(links_in(&salvaged(&bytes).0, "/").unwrap(), links_in_libhdf5("superblock_v3", "/"));
}
