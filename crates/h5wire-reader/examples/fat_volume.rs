//! Reads a dataset from an HDF5 file on a FAT volume, as firmware does from an SD card.
//!
//! `cargo run -p h5wire-reader --example fat_volume -- card.img RUN.H5 /run/temperature`
//!
//! Only `DiskImage` and `main` need an operating system. On a board, `embedded_sdmmc::SdCard` takes
//! the image's place.
#![allow(clippy::arithmetic_side_effects)]

use std::cell::RefCell;
use std::error::Error;
use std::io::{self, Read, Seek, SeekFrom};

use embedded_sdmmc::{
    Block, BlockCount, BlockDevice, BlockIdx, Mode, TimeSource, Timestamp, VolumeIdx, VolumeManager,
};
use h5wire_reader::{Decoder, File, Inflater, IoSource, PageCache, SelectionRef};

/// The CRC-32 of a dataset in the file `name` of the first volume's root folder.
fn digest<D>(card: D, name: &str, dataset: &str) -> Result<u32, Box<dyn Error>>
where
    D: BlockDevice<Error: Error + 'static>,
{
    let volumes = VolumeManager::new(card, NoClock);
    let volume = volumes.open_volume(VolumeIdx(0))?;
    let folder = volume.open_root_dir()?;
    let stream = folder.open_file_in_dir(name, Mode::ReadOnly)?;

    let cache = PageCache::<_, 512, 4>::new(IoSource::new(stream)?);
    let dataset = File::open(&cache)?.dataset(dataset)?;
    let (mut scratch, mut inflater, mut window) = ([0; 32 << 10], Inflater::new(), [0; 4096]);
    let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater).with_streaming();
    Ok(dataset.crc32(SelectionRef::ALL, &mut decoder, &mut window)?)
}

/// Nothing is written, so nothing needs the time.
struct NoClock;

impl TimeSource for NoClock {
    fn get_timestamp(&self) -> Timestamp {
        Timestamp::from_fat(0, 0)
    }
}

struct DiskImage<R>(RefCell<R>);

impl<R: Read + Seek> BlockDevice for DiskImage<R> {
    type Error = io::Error;

    fn read(&self, blocks: &mut [Block], first: BlockIdx) -> io::Result<()> {
        let mut image = self.0.borrow_mut();
        image.seek(SeekFrom::Start(first.into_bytes()))?;
        blocks.iter_mut().try_for_each(|block| image.read_exact(&mut block.contents))
    }

    fn write(&self, _: &[Block], _: BlockIdx) -> io::Result<()> {
        Err(io::ErrorKind::ReadOnlyFilesystem.into())
    }

    fn num_blocks(&self) -> io::Result<BlockCount> {
        let blocks = self.0.borrow_mut().seek(SeekFrom::End(0))? / Block::LEN as u64;
        Ok(BlockCount(blocks.try_into().map_err(io::Error::other)?))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [image, name, dataset] = &arguments[..] else {
        return Err("usage: fat_volume IMAGE FILE DATASET".into());
    };
    println!("{}", digest(DiskImage(std::fs::File::open(image)?.into()), name, dataset)?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use super::*;

    /// A partitioned disk that another FAT driver wrote, with the file in many fragments.
    fn disk_with(bytes: &[u8]) -> Vec<u8> {
        const BLOCKS: u32 = 16_000;
        const FAT16: u8 = 6;
        let mut disk = vec![0; (BLOCKS as usize + 1) * 512];
        let (boot_record, partition) = disk.split_at_mut(512);
        boot_record[450] = FAT16;
        boot_record[454..462].copy_from_slice([1, BLOCKS].map(u32::to_le_bytes).as_flattened());
        boot_record[510..].copy_from_slice(&[0x55, 0xaa]);

        let format = fatfs::FormatVolumeOptions::new().bytes_per_cluster(1024);
        fatfs::format_volume(Cursor::new(&mut *partition), format).unwrap();
        let volume =
            fatfs::FileSystem::new(Cursor::new(partition), fatfs::FsOptions::new()).unwrap();
        let mut files =
            ["RUN.H5", "OTHER.BIN"].map(|name| volume.root_dir().create_file(name).unwrap());
        for piece in bytes.chunks(1500) {
            files[0].write_all(piece).unwrap();
            files[1].write_all(&[0xee; 1500]).unwrap();
        }
        drop(files);
        volume.unmount().unwrap();
        disk
    }

    #[test]
    fn datasets_on_a_fat_volume_have_libhdf5s_crc() {
        let disk = disk_with(include_bytes!("../../../fixtures/example.h5"));
        let expected: serde_json::Value =
            serde_json::from_str(include_str!("../../../fixtures/example.json")).unwrap();
        let objects = expected["objects"].as_array().unwrap();
        let datasets: Vec<_> = objects.iter().filter(|object| object["crc32"].is_u64()).collect();
        assert!(datasets.len() > 1);
        for dataset in datasets {
            let card = DiskImage(Cursor::new(&disk).into());
            let crc32 = digest(card, "run.h5", dataset["path"].as_str().unwrap()).unwrap();
            assert_eq!(crc32, dataset["crc32"]);
        }
    }
}
