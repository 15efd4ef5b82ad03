//! Superblocks.

use h5wire::message::BTreeK;
use h5wire::{Context, Reason, Superblock};

use crate::build::{UNDEFINED, checksummed, fault, patched, sized};

const SIGNATURE: [u8; 8] = Superblock::SIGNATURE;

fn old(version: u8) -> Vec<u8> {
    let chunk_k = if version == 1 { bytes![7u16, 0u16] } else { vec![] };
    let root = bytes![0u64, 96u64, [0; 24]];
    let front = bytes![SIGNATURE, version, [0; 4], 8, 8, 0, 5u16, 6u16, 1u32];
    bytes![front, chunk_k, 0u64, UNDEFINED, 800u64, 700u64, root]
}

fn new(version: u8, flags: u8, [base, extension, end, root]: [u64; 4]) -> Vec<u8> {
    checksummed(bytes![SIGNATURE, version, 8, 8, flags, base, extension, end, root])
}

fn plain() -> Vec<u8> {
    new(2, 0, [0, UNDEFINED, 800, 48])
}

fn parse(bytes: &[u8]) -> h5wire::Result<Superblock> {
    Superblock::parse(bytes, Context::default())
}

#[test]
fn versions_0_and_1_give_their_fields() {
    for (version, size, chunk) in [(0, 96, 32), (1, Superblock::MAX_SIZE, 7)] {
        let found = parse(&old(version)).unwrap();
        assert_eq!(
            (found.version(), found.encoded_size(), found.status_flags()),
            (version, size, 1)
        );
        assert_eq!(found.btree_k(), Some(BTreeK { chunk, group_internal: 6, group_leaf: 5 }));
        assert_eq!((found.root_address(), found.data_size()), (96, 800));
        assert_eq!((found.driver_info_address(), found.extension_address()), (Some(700), None));
    }
}

#[test]
fn versions_2_and_3_give_their_fields() {
    for version in [2, 3] {
        let found = parse(&new(version, 5, [0, 300, 800, 48])).unwrap();
        assert_eq!((found.version(), found.encoded_size(), found.status_flags()), (version, 48, 5));
        assert_eq!((found.root_address(), found.data_size(), found.btree_k()), (48, 800, None));
        assert_eq!((found.driver_info_address(), found.extension_address()), (None, Some(300)));
    }
}

#[test]
fn the_roots_name_offset_is_as_wide_as_a_length() {
    let front = bytes![SIGNATURE, [0; 5], 2, 4, 0, 4u16, 16u16, 0u32];
    let bytes = bytes![front, 0u16, u16::MAX, 800u16, u16::MAX, 0u32, 96u16, [0; 24]];
    let found = parse(&bytes).unwrap();
    assert_eq!((found.root_address(), found.encoded_size()), (96, bytes.len()));
    assert_eq!((found.context(), found.driver_info_address()), (sized(2, 4), None));
}

#[test]
fn addresses_count_from_the_signature_whatever_base_is_stored() {
    for (offset, stored_base) in [(512, 512), (2048, 0), (0, 1024)] {
        let superblock = new(2, 0, [stored_base, UNDEFINED, stored_base + 800, 48]);
        let file = bytes![vec![0; offset as usize], superblock];
        let found = Superblock::find(&file, Context::default()).unwrap();
        assert_eq!((found.offset(), found.stored_base()), (offset, stored_base));
        assert_eq!((found.context().offset_of(48), found.data_size()), (Some(offset + 48), 800));
    }
}

#[test]
fn a_signature_counts_only_at_the_candidate_offsets() {
    assert!(Superblock::candidate_offsets().take(4).eq([0, 512, 1024, 2048]));
    assert_eq!(Superblock::candidate_offsets().last(), Some(1 << 63));
    for offset in [1, 256, 1536] {
        let file = bytes![vec![0; offset], plain()];
        assert_eq!(fault(Superblock::find(&file, Context::default())), (Reason::NotHdf5, 0));
    }
}

#[test]
fn a_fault_behind_a_user_block_has_its_file_offset() {
    let file = bytes![[0; 512], patched(&plain(), 8, 4)];
    assert_eq!(fault(Superblock::find(&file, Context::default())), (Reason::Version, 520));
}

#[test]
fn each_bad_field_of_an_old_superblock_is_located() {
    for (at, field, reason, offset) in [
        (3, bytes![0], Reason::Signature, 0),
        (8, bytes![4], Reason::Version, 8),
        (9, bytes![1], Reason::Version, 9),
        (10, bytes![1], Reason::Version, 10),
        (12, bytes![1], Reason::Version, 12),
        (13, bytes![3], Reason::FieldWidth, 13),
        (14, bytes![16], Reason::WideAddresses, 13),
        (16, bytes![0u16], Reason::Parameter, 16),
        (18, bytes![0u16], Reason::Parameter, 18),
        (20, bytes![8], Reason::Flags, 20),
        (24, bytes![0u16], Reason::Parameter, 24),
        (28, bytes![801u64], Reason::Parameter, 44),
        (36, bytes![300u64], Reason::Parameter, 28),
        (44, bytes![UNDEFINED], Reason::UndefinedAddress, 44),
        (68, bytes![UNDEFINED], Reason::UndefinedAddress, 60),
        (76, bytes![3], Reason::Class, 76),
    ] {
        assert_eq!(fault(parse(&patched(&old(1), at, field))), (reason, offset), "byte {at}");
    }
}

#[test]
fn each_bad_field_of_a_new_superblock_is_located() {
    assert_eq!(fault(parse(&new(3, 8, [0, UNDEFINED, 800, 48]))), (Reason::Flags, 11));
    let no_root = new(3, 0, [0, UNDEFINED, 800, UNDEFINED]);
    assert_eq!(fault(parse(&no_root)), (Reason::UndefinedAddress, 36));
}

#[test]
fn the_checksum_is_verified_unless_that_is_switched_off() {
    let damaged = patched(&plain(), 36, 49);
    assert_eq!(fault(parse(&damaged)), (Reason::Checksum, 44));
    let found = Superblock::parse(&damaged, Context::default().with_checksums(false)).unwrap();
    assert_eq!((found.root_address(), found.context().verifies_checksums()), (49, false));
}
