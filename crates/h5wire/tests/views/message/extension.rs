//! The messages of the superblock extension.

use h5wire::Reason;
use h5wire::message::{BTreeK, MessageKind};

use super::{assert_faults, view};
use crate::build::{UNDEFINED, sized};

#[test]
fn the_chunk_indexs_k_comes_first() {
    let found = view!(BTREE_K => BTreeK, &bytes![0, [7u16, 6, 5]]);
    assert_eq!(found, BTreeK { chunk: 7, group_internal: 6, group_leaf: 5 });
    assert_faults(MessageKind::BTREE_K, [(bytes![0, [7u16, 0, 5]], Reason::Parameter, 3)]);
}

#[test]
fn a_shared_table_has_1_to_8_indexes() {
    let table = view!(SHARED_TABLE => SharedTable, &bytes![0, 96u64, 8]);
    assert_eq!((table.address, table.index_count), (96, 8));
    let cases = [0, 9].map(|count| (bytes![0, 96u64, count], Reason::Parameter, 9));
    assert_faults(MessageKind::SHARED_TABLE, cases);
}

#[test]
fn driver_info_has_a_name_and_settings() {
    let body = bytes![0, b"NCSAfami", 3u16, b"abc"];
    let driver = view!(DRIVER_INFO => DriverInfo, &body);
    assert_eq!((&driver.name(), driver.data()), (b"NCSAfami", &b"abc"[..]));
    assert_faults(MessageKind::DRIVER_INFO, [(bytes![0, [0; 10]], Reason::Parameter, 9)]);
}

#[test]
fn a_cache_image_has_an_address_and_a_length() {
    let image = view!(CACHE_IMAGE => CacheImage, &bytes![0, 96u16, 500u32], sized(2, 4));
    assert_eq!((image.address, image.length), (Some(96), 500));
}

#[test]
fn file_space_info_lists_managers_if_free_space_persists() {
    let paged = |persists| bytes![1, 1, persists, 5u64, 4096u64, 0u16, UNDEFINED];
    for (body, page_size, slots) in [
        (bytes![0, 2, 5u64], None, 0),
        (bytes![0, 1, 5u64, 96u64, [UNDEFINED; 5]], None, 6),
        (paged(0), Some(4096), 0),
        (bytes![paged(1), 96u64, [UNDEFINED; 11]], Some(4096), 12),
    ] {
        let info = view!(FILE_SPACE_INFO => FileSpaceInfo, &body);
        assert_eq!([info.version(), info.strategy()], body[..2]);
        assert_eq!(
            (info.threshold(), info.page_size(), info.manager_slots()),
            (5, page_size, slots)
        );
        assert_eq!((info.manager(0), info.manager(1)), ((slots > 0).then_some(96), None));
    }
}

#[test]
fn each_fault_of_file_space_info_is_located() {
    let cases = [
        (bytes![0, 0], Reason::Class, 1),
        (bytes![1, 4], Reason::Class, 1),
        (bytes![1, 1, 0, 5u64, 511u64, 0u16, UNDEFINED], Reason::Parameter, 11),
    ];
    assert_faults(MessageKind::FILE_SPACE_INFO, cases);
}

#[test]
fn no_later_version_is_known() {
    use MessageKind as Kind;
    for kind in [Kind::BTREE_K, Kind::SHARED_TABLE, Kind::DRIVER_INFO, Kind::CACHE_IMAGE] {
        assert_faults(kind, [(vec![1; 32], Reason::Version, 0)]);
    }
    assert_faults(Kind::FILE_SPACE_INFO, [(vec![2; 32], Reason::Version, 0)]);
}
