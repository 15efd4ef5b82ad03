//! Input: the choices of the generators. What they generate is valid.

use h5wire::header::ObjectHeaderRef;
use h5wire_alloc::Selection;
use h5wire_fuzzkit::arbitrary::{Arbitrary, Unstructured};
use h5wire_fuzzkit::{ValidFile, ValidHeader, ValidSelection, repair};

use crate::check;

pub fn run(choices: &[u8]) {
    let ValidFile { mut bytes, .. } = generated(choices);
    assert!(check::accepts(&bytes), "{:?}", h5wire_check::check(&*bytes, &Default::default()));
    assert_eq!(repair(&mut bytes), 0);

    let ValidHeader { bytes, widths, .. } = generated(choices);
    let header = ObjectHeaderRef::parse(&bytes, widths.try_into().unwrap()).unwrap();
    header.first_chunk().messages().try_for_each(|message| message.parse().map(drop)).unwrap();

    let ValidSelection { bytes, selection, .. } = generated(choices);
    let (decoded, size) = Selection::decode(&bytes).unwrap();
    assert_eq!((decoded.canonical().unwrap().as_ref(), size), (&selection, bytes.len()));
}

fn generated<'a, T: Arbitrary<'a>>(choices: &'a [u8]) -> T {
    Unstructured::new(choices).arbitrary().expect("any choices give a value")
}
