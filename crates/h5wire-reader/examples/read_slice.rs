//! Reads one slice of a compressed dataset from a block device, as firmware would.
//!
//! `logger` uses nothing but `core`. The rest stands in for a board and its SD card.

mod logger {
    use h5wire_reader::{Axis, Decoder, File, Inflater, Result, SelectionRef, Source};

    /// All the large memory of a read. Firmware keeps it in a `static`.
    pub(crate) struct Workspace {
        inflater: Inflater,
        /// Room for one data chunk.
        scratch: [u8; 1024],
    }

    impl Workspace {
        pub(crate) const fn new() -> Self {
            Self { inflater: Inflater::new(), scratch: [0; 1024] }
        }
    }

    /// NumPy's `temperature[row, 0:30:5]`.
    pub(crate) fn temperatures<D: Source>(
        card: &D,
        workspace: &mut Workspace,
        row: u64,
    ) -> Result<[f32; 6], D> {
        let dataset = File::open(card)?.dataset("/run/temperature")?;
        let axes = [Axis::index(row), Axis::stepped(0..30, 5)];
        let mut decoder =
            Decoder::new(&mut workspace.scratch).with_inflater(&mut workspace.inflater);
        let mut kelvin = [0.0; 6];
        dataset.read_numbers(SelectionRef::regular(&axes)?, &mut decoder, &mut kelvin)?;
        Ok(kelvin)
    }
}

use h5wire_reader::{Error, PageCache, Source};

const BLOCK: usize = 512;

/// A card that holds one file, and is read in whole blocks.
struct SdCard(&'static [u8]);

#[derive(Debug, PartialEq)]
struct CardError;

impl Source for SdCard {
    type Error = CardError;

    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    /// Behind a `PageCache`, every read starts at a block.
    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), CardError> {
        let start = usize::try_from(offset).ok().filter(|start| start.is_multiple_of(BLOCK));
        let blocks = start.and_then(|start| self.0.get(start..)?.get(..buf.len()));
        buf.copy_from_slice(blocks.ok_or(CardError)?);
        Ok(())
    }
}

fn read_row(row: u64) -> Result<[f32; 6], Error<CardError>> {
    let card =
        PageCache::<_, BLOCK, 2>::new(SdCard(include_bytes!("../../../fixtures/example.h5")));
    logger::temperatures(&card, &mut logger::Workspace::new(), row)
}

fn main() -> Result<(), Error<CardError>> {
    println!("{:?}", read_row(12)?);
    Ok(())
}

#[test]
fn the_slice_is_what_h5py_reads() {
    assert_eq!(read_row(12), Ok([293.5, 318.0, 332.0, 339.0, 332.0, 314.5]));
}
