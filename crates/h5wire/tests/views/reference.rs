//! References, and the elements of variable-length types.

use h5wire::message::ReferenceType::{Object, Region, Revised};
use h5wire::reference::{HeapReference, Reference};
use h5wire::{GlobalHeapId, Reason, Result, VariableLength};

use crate::build::{fault, sized};

const ID: GlobalHeapId = GlobalHeapId { collection: 2048, index: 3 };
const STORED_ID: [u32; 2] = [2048, 3];

fn point() -> Vec<u8> {
    bytes![1u32, 2u32, 2, 1u32, 1u16, 5u16]
}

fn in_heap(reference: Result<Reference>) -> HeapReference {
    let Ok(Reference::Heap(reference)) = reference else { panic!("{reference:?}") };
    assert_eq!(reference.id(), ID);
    reference
}

fn revised(class: u8, flags: u8) -> HeapReference {
    in_heap(Reference::parse(&bytes![class, flags, 9u32, STORED_ID], Revised, sized(4, 4)))
}

#[test]
fn zeros_are_null() {
    for form in [Object, Region, Revised] {
        assert_eq!(Reference::parse(&[0; 14], form, sized(4, 4)), Ok(Reference::Null));
    }
}

#[test]
fn an_object_in_this_file_needs_no_heap() {
    let context = sized(4, 4);
    assert_eq!(Reference::parse(&bytes![96u32], Object, context), Ok(Reference::Object(96)));
    let element = bytes![2, 0, 4, 96u32, [0; 7]];
    assert_eq!(Reference::parse(&element, Revised, context), Ok(Reference::Object(96)));
    assert_eq!(fault(Reference::parse(&element[..13], Revised, context)), (Reason::Truncated, 0));
}

#[test]
fn a_region_has_its_selection() {
    let context = sized(4, 4);
    let old = in_heap(Reference::parse(&bytes![STORED_ID], Region, context));
    for (reference, object) in
        [(old, bytes![96u32, point()]), (revised(3, 0), bytes![4, 96u32, 17u32, 1u32, point()])]
    {
        let longer = bytes![object, [0; 10]];
        let target = reference.target(&longer, context).unwrap();
        assert_eq!((target.address(), target.file(), target.attribute()), (96, None, None));
        assert!(target.region().unwrap().bounds().unwrap().eq([5..=5]));
        for len in 0..object.len() {
            assert_eq!(fault(reference.target(&object[..len], context)).0, Reason::Truncated);
        }
    }
}

#[test]
fn a_target_in_another_file_has_that_files_address_width() {
    let object = bytes![2, 96u16, 4u16, b"b.h5", 2u16, b"at"];
    for (class, attribute) in [(2, None), (4, Some(&b"at"[..]))] {
        let target = revised(class, 1).target(&object, sized(4, 4)).unwrap();
        assert_eq!((target.address(), target.file()), (96, Some(&b"b.h5"[..])));
        assert_eq!(target.attribute(), attribute);
    }
}

#[test]
fn each_fault_is_located() {
    let context = sized(4, 4);
    for (element, reason, offset) in [
        (bytes![1, [0; 13]], Reason::Class, 0),
        (bytes![5, [0; 13]], Reason::Class, 0),
        (bytes![2, 0, 0, [0; 11]], Reason::FieldWidth, 2),
        (bytes![2, 0, 16, [0; 11]], Reason::WideAddresses, 2),
        (bytes![3, [0; 13]], Reason::UndefinedAddress, 6),
    ] {
        assert_eq!(fault(Reference::parse(&element, Revised, context)), (reason, offset));
    }
    let other_rank = bytes![4, 96u32, 17u32, 2u32, point()];
    assert_eq!(fault(revised(3, 0).target(&other_rank, context)), (Reason::Parameter, 9));
}

#[test]
fn a_variable_length_element_has_a_length_and_an_id() {
    for (element, expected) in [(bytes![7u32, STORED_ID], (7, Some(ID))), (vec![0; 12], (0, None))]
    {
        let found = VariableLength::parse(&element, sized(4, 4)).unwrap();
        assert_eq!((found.len, found.id), expected);
    }
}
