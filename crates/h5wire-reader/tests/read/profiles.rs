//! Reading without features.

use std::collections::BTreeSet;

use h5wire_reader::{
    Decoder, ErrorKind, Feature, File, Inflater, OutOfRange, Result, SelectionRef, Source,
};

use crate::common::{fixture, fixture_names, objects};

/// Leaves a feature out when it runs, so that one build can try them all.
struct Without<'a>(&'a [u8], Option<Feature>);

impl Source for Without<'_> {
    type Error = OutOfRange;

    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> std::result::Result<(), OutOfRange> {
        self.0.read_at(offset, buf)
    }

    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        self.0.lend(offset, len)
    }

    fn allows(&self, feature: Feature) -> bool {
        Some(feature) != self.1
    }
}

/// The bytes of an object's attributes, and the CRC-32 of a dataset's first element.
fn visit<'a>(source: &Without<'a>, path: &str) -> Result<(u64, u32), Without<'a>> {
    let (object, mut size) = (File::open(source)?.object(path)?, 0);
    for attribute in object.attributes()? {
        size += attribute?.data()?.len();
    }
    if object.shape().is_err_and(|error| error.format().unwrap().left_out().is_none()) {
        return Ok((size, 0));
    }
    let dataset = object.dataset()?;
    let origin = vec![0; dataset.shape().len()];
    let first = SelectionRef::points(origin.len(), &origin).unwrap_or(SelectionRef::ALL);
    let (mut scratch, mut inflater) = (vec![0; dataset.scratch_size()?], Inflater::new());
    let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
    Ok((size, dataset.crc32(first, &mut decoder, &mut [0; 1024])?))
}

#[test]
fn a_missing_feature_changes_nothing_or_is_named() {
    let mut named = BTreeSet::new();
    for name in fixture_names() {
        let (bytes, objects) = (fixture(&name), objects(&name));
        let paths = objects.iter().map(|object| object["path"].as_str().unwrap());
        for path in paths.take(12).chain(["latest"]) {
            let Ok(expected) = visit(&Without(&bytes, None), path) else { continue };
            for &feature in Feature::ALL {
                match visit(&Without(&bytes, Some(feature)), path) {
                    Ok(found) => assert_eq!(found, expected, "{name} {path} without {feature}"),
                    Err(error) => {
                        let error = error.format().unwrap();
                        assert_eq!(error.left_out(), Some(feature), "{name} {path}: {error}");
                        assert_eq!(error.kind(), ErrorKind::Unsupported);
                        named.insert(feature);
                    }
                }
            }
        }
    }
    // No library writes the old layouts any more, and a whole chunk stands in for a stream.
    let unnamed: Vec<_> = Feature::ALL.iter().filter(|feature| !named.contains(feature)).collect();
    assert_eq!(unnamed, [&Feature::OldLayouts, &Feature::StreamedChunks]);
}
