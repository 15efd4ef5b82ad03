//! The expected values are those that `tools/fixtures/datatypes.py` gives to libhdf5.

use h5wire_reader::{Axis, Decoder, ErrorKind, File, PageCache, Reason, SelectionRef};

use crate::card::Card;
use crate::fixture;

type Cache = PageCache<Card, 512, 2>;

fn each_version(check: impl Fn(File<Cache>)) {
    for name in ["datatypes_v1", "datatypes_v3", "datatypes_v5"] {
        check(File::open(&Cache::new(Card::new(&fixture(name)))).unwrap());
    }
}

fn reason<T, E>(outcome: Result<T, h5wire_reader::Error<E>>) -> Reason {
    outcome.err().unwrap().format().unwrap().reason()
}

#[test]
fn strings_lose_their_padding() {
    each_version(|file| {
        for (path, field, expected) in [
            ("terminated", None, &["ab", "wxyz"][..]),
            ("zero padded", None, &["ab", "filled"]),
            ("space padded", None, &["a b", "filled"]),
            ("variable string", None, &["one", "", "größe"]),
            ("compound with string", Some("label"), &["first"]),
        ] {
            let (dataset, mut decoder) = (file.dataset(path).unwrap(), Decoder::default());
            let field =
                field.map_or(Ok(dataset.element()), |name| dataset.field(name, &mut [0; 256]));
            let counted = allocation_counter::measure(|| {
                let (mut window, mut buf) = ([0; 24], [0; 7]);
                let all = dataset.field_strings(
                    &field.unwrap(),
                    SelectionRef::ALL,
                    &mut decoder,
                    &mut window,
                );
                let mut strings = all.unwrap();
                for text in expected {
                    assert_eq!(strings.try_next(&mut buf).unwrap(), Some(text.as_bytes()));
                }
                assert_eq!(strings.try_next(&mut buf).unwrap(), None);
            });
            assert_eq!(counted.count_total, 0);
        }
    });
}

#[test]
fn a_string_that_does_not_fit_can_be_asked_for_again() {
    each_version(|file| {
        let (dataset, mut decoder) = (file.dataset("variable string").unwrap(), Decoder::default());
        let (axes, mut window) = ([Axis::index(2)], [0; 16]);
        let last = SelectionRef::regular(&axes).unwrap();
        let mut strings = dataset.strings(last, &mut decoder, &mut window).unwrap();
        let error = strings.try_next(&mut [0; 6]).unwrap_err().format().unwrap();
        assert_eq!((error.kind(), error.needed()), (ErrorKind::BufferTooSmall, Some(7)));
        assert_eq!(strings.try_next(&mut [0; 7]).unwrap(), Some("größe".as_bytes()));
    });
}

#[test]
fn fields_are_found_by_name() {
    each_version(|file| {
        let (mut buf, mut decoder, all) = ([0; 1024], Decoder::default(), SelectionRef::ALL);
        let (wide, mut element) = (file.dataset("wide compound").unwrap(), [0; 300]);
        wide.read(all, &mut decoder, &mut element).unwrap();
        let last = wide.field("last", &mut buf).unwrap().number::<i64>(&element).unwrap();
        assert_eq!(last, i64::from(i32::from_le_bytes(*element.last_chunk().unwrap())));

        let (committed, mut y) = (file.dataset("committed").unwrap(), [0u8; 2]);
        let field = committed.field("y", &mut buf).unwrap();
        assert_eq!(committed.read_field(&field, all, &mut decoder, &mut [0; 8], &mut y), Ok(2));
        assert_eq!(y, [1, 1]);
        let short = committed.read_field(&field, all, &mut decoder, &mut [0; 8], &mut y[..1]);
        assert_eq!(reason(short), Reason::BufferTooSmall);

        let nested = file.dataset("compound").unwrap();
        let corners = nested.field("corners", &mut buf).unwrap();
        assert_eq!(corners.bytes(&element).unwrap(), &element[1..17]);
        assert_eq!(corners.number::<f32>(&element).unwrap_err().reason(), Reason::WrongType);
        assert_eq!(reason(corners.field("x", &mut buf)), Reason::WrongType);
        assert_eq!(reason(nested.field("Id", &mut buf)), Reason::NoSuchField);
        assert_eq!(reason(nested.field("id", &mut [])), Reason::BufferTooSmall);
        assert_eq!(reason(nested.strings(all, &mut decoder, &mut buf)), Reason::WrongType);
    });
}
