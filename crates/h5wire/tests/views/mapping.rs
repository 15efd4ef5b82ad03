//! Virtual dataset mappings.

use h5wire::mapping::{MappingBlockRef, NameSlot};
use h5wire::{Context, Reason, lookup3};

const ALL: &[u8] = &[3, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
const POINT: &[u8] = &[1, 0, 0, 0, 2, 0, 0, 0, 2, 1, 0, 0, 0, 1, 0, 5, 0];
const UNLIMITED: u16 = u16::MAX;

fn slab(count: u16, block: u16) -> Vec<u8> {
    let fields = [0, 9, count, block].map(u16::to_le_bytes);
    [&[2, 0, 0, 0, 3, 0, 0, 0, 1, 2, 1, 0, 0, 0], fields.as_flattened()].concat()
}

fn block(version: u8, entries: &[&[&[u8]]]) -> Vec<u8> {
    let count = (entries.len() as u64).to_le_bytes();
    let body = [&[version][..], &count, &entries.concat().concat()].concat();
    [&body[..], &lookup3(&body).to_le_bytes()].concat()
}

type Names<'a> = (&'a [u8], &'a [u8]);

fn names(bytes: &[u8]) -> Result<Vec<Names<'_>>, Reason> {
    let block =
        MappingBlockRef::parse(bytes, Context::default()).map_err(|error| error.reason())?;
    let mut slots = vec![NameSlot::default(); block.name_slots()];
    let entries = block.entries(&mut slots).map_err(|error| error.reason())?;
    Ok(entries.map(|entry| (entry.file(), entry.dataset())).collect())
}

#[test]
fn shared_names_resolve_through_chains() {
    let [first, second] = [0u64, 1].map(u64::to_le_bytes);
    let bytes = block(
        1,
        &[
            &[b"\0a.h5\0x\0", ALL, ALL],
            &[b"\x01", &first, b"y\0", ALL, ALL],
            &[b"\x03", &second, &first, ALL, ALL],
            &[b"\x07", &second, ALL, ALL],
        ],
    );
    let expected = [("a.h5", "x"), ("a.h5", "y"), ("a.h5", "x"), (".", "y")];
    assert_eq!(
        names(&bytes).unwrap(),
        expected.map(|(file, path)| (file.as_bytes(), path.as_bytes()))
    );
    let parsed = MappingBlockRef::parse(&bytes, Context::default()).unwrap();
    assert_eq!(
        parsed.entries(&mut []).unwrap_err().needed(),
        Some(2 * size_of::<NameSlot>() as u64)
    );
    assert!((0..bytes.len()).all(|len| names(&bytes[..len]).is_err()));
}

#[test]
fn mappings_that_libhdf5_refuses_are_refused() {
    let one = |text: &[u8], source: &[u8], target: &[u8]| {
        names(&block(0, &[&[text, source, target]])).err()
    };
    assert_eq!(one(b"f%%\0d\0", &slab(2, 3), &slab(3, 2)), None);
    assert_eq!(one(b"f\0d\0", &slab(UNLIMITED, 3), &slab(1, UNLIMITED)), None);
    assert_eq!(one(b"f%b\0d\0", &slab(3, 1), &slab(UNLIMITED, 3)), None);
    assert_eq!(one(b"f\0d\0", POINT, ALL), Some(Reason::MappingPoints));
    assert_eq!(one(b"f\0d\0", &slab(2, 3), &slab(2, 2)), Some(Reason::MappingSize));
    assert_eq!(one(b"f\0d\0", &slab(UNLIMITED, 3), ALL), Some(Reason::MappingSize));
    assert_eq!(one(b"f\0d\0", ALL, &slab(UNLIMITED, 3)), Some(Reason::MappingPattern));
    assert_eq!(one(b"f%b\0d\0", ALL, ALL), Some(Reason::MappingPattern));
    assert_eq!(one(b"f%x\0d\0", ALL, ALL), Some(Reason::MappingPattern));
    assert_eq!(names(&block(1, &[&[b"\x06", &[0; 8], ALL, ALL]])), Err(Reason::MappingName));
    assert_eq!(names(&block(1, &[&[b"\x08f\0d\0", ALL, ALL]])), Err(Reason::Flags));
    let mut damaged = block(0, &[&[b"f\0d\0", ALL, ALL]]);
    damaged[9] = b'g';
    assert_eq!(names(&damaged), Err(Reason::Checksum));
}
