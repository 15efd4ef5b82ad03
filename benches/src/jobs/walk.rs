//! Walking a group of many datasets, and looking one of them up.

use std::hint::black_box;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use h5wire::message::StorageRef;
use h5wire_reader::{File, FileSource, LinkTarget, Source};
use rustyhdf5_format::attribute::extract_attributes;
use rustyhdf5_format::data_layout::DataLayout;
use rustyhdf5_format::dataspace::Dataspace;
use rustyhdf5_format::datatype::Datatype;
use rustyhdf5_format::message_type::MessageType;
use rustyhdf5_format::object_header::ObjectHeader;
use rustyhdf5_format::superblock::Superblock;
use rustyhdf5_format::symbol_table::SymbolTableMessage;
use rustyhdf5_format::{group_v1, group_v2};

use crate::race::{HDF5_PURE, HDF5_READER, Outcome, RUST_HDF5, RUSTYHDF5, Race, Track, Who};

const WANTED: &str = "dataset012345";

/// What a walk learns of one dataset.
struct Facts {
    /// The lengths of its own name and its attributes' names.
    name_bytes: u64,
    elements: u64,
    element_size: u64,
    data_address: u64,
}

impl Facts {
    fn digest(self) -> u64 {
        self.name_bytes + self.elements * self.element_size + self.data_address
    }
}

fn h5wire_walk<S>(source: &S) -> Result<u64>
where
    S: Source<Error: std::error::Error + Send + Sync + 'static> + ?Sized,
{
    let (file, mut sum, mut buf) = (File::open(source)?, 0, [0; 256]);
    for link in file.root()?.links()? {
        let link = link?;
        let LinkTarget::Hard(address) = link.target() else { bail!("not a hard link") };
        let dataset = file.object_at(address)?;
        let mut name_bytes = link.name().len();
        for attribute in dataset.attributes()? {
            name_bytes += attribute?.name().len();
        }
        let StorageRef::Contiguous { address, .. } = dataset.layout(&mut buf)?.storage() else {
            bail!("not contiguous")
        };
        let facts = Facts {
            name_bytes,
            elements: dataset.dataspace()?.element_count()?,
            element_size: dataset.datatype()?.size().into(),
            data_address: address.context("no data")?,
        };
        sum += facts.digest();
    }
    Ok(sum)
}

pub fn rustyhdf5_message(header: &ObjectHeader, kind: MessageType) -> Result<&[u8]> {
    Ok(&header.messages.iter().find(|m| m.msg_type == kind).context("no such message")?.data)
}

pub fn rustyhdf5_header(image: &[u8], path: &str) -> Result<ObjectHeader> {
    let address = group_v2::resolve_path_any(image, &Superblock::parse(image, 0)?, path)?;
    Ok(ObjectHeader::parse(image, address as usize, 8, 8)?)
}

fn rustyhdf5_walk(image: &[u8]) -> Result<u64> {
    let root = Superblock::parse(image, 0)?.root_group_address;
    let root = ObjectHeader::parse(image, root as usize, 8, 8)?;
    let table = SymbolTableMessage::parse(rustyhdf5_message(&root, MessageType::SymbolTable)?, 8)?;
    let mut sum = 0;
    for entry in group_v1::resolve_v1_group_entries(image, &table, 8, 8)? {
        let header = ObjectHeader::parse(image, entry.object_header_address as usize, 8, 8)?;
        let message = |kind| rustyhdf5_message(&header, kind);
        let names = extract_attributes(&header, 8)?.iter().map(|a| a.name.len()).sum::<usize>();
        let layout = DataLayout::parse(message(MessageType::DataLayout)?, 8, 8)?;
        let DataLayout::Contiguous { address, .. } = layout else { bail!("not contiguous") };
        let facts = Facts {
            name_bytes: (entry.name.len() + names) as u64,
            elements: Dataspace::parse(message(MessageType::Dataspace)?, 8)?.num_elements(),
            element_size: Datatype::parse(message(MessageType::Datatype)?)?.0.type_size().into(),
            data_address: address.context("no data")?,
        };
        sum += facts.digest();
    }
    Ok(sum)
}

fn hdf5_pure_walk(file: &hdf5_pure::File) -> Result<u64> {
    let mut sum = 0;
    for (name, dataset) in file.root().iter_datasets()? {
        let hdf5_pure::Layout::Contiguous { address, .. } = dataset.layout()? else {
            bail!("not contiguous")
        };
        let facts = Facts {
            name_bytes: (name.len() + dataset.attrs()?.keys().map(String::len).sum::<usize>())
                as u64,
            elements: dataset.shape()?.iter().product(),
            element_size: dataset.datatype()?.type_size().into(),
            data_address: address.context("no data")?,
        };
        sum += facts.digest();
    }
    Ok(sum)
}

/// rustyhdf5 cannot list a dense group of this size, so it runs on symbol tables only.
fn has_symbol_tables(track: &Track) -> Result<bool> {
    Ok(Superblock::parse(&track.image, 0)?.version == 0)
}

fn enter_libhdf5<'a>(track: &'a Track, race: &mut Race<'a>) -> Result<()> {
    if let Some(libhdf5) = track.libhdf5 {
        race.enter(Who::Libhdf5, || {
            let mut sum = 0;
            libhdf5.open(&track.path)?.each_link(|name, dataset| {
                let facts = Facts {
                    name_bytes: (name.len() + dataset.attribute_name_bytes()?) as u64,
                    elements: dataset.element_count()?,
                    element_size: dataset.element_size()? as u64,
                    data_address: dataset.data_address(),
                };
                sum += facts.digest();
                Ok(())
            })?;
            Ok(sum)
        })?;
    }
    Ok(())
}

pub fn walk(track: &Track) -> Result<Vec<Outcome>> {
    let mut race = track.race();
    race.enter(Who::H5wire, || h5wire_walk(black_box(&track.image[..])))?;
    if has_symbol_tables(track)? {
        race.enter(RUSTYHDF5, || rustyhdf5_walk(black_box(&track.image)))?;
    }
    let in_memory = hdf5_pure::File::from_bytes(track.image.clone())?;
    race.enter(HDF5_PURE, move || hdf5_pure_walk(&in_memory))?;
    enter_libhdf5(track, &mut race)?;
    race.run()
}

/// rustyhdf5 reads only memory, so it is given a map of the file.
pub fn mapped(track: &Track) -> Result<memmap2::Mmap> {
    // SAFETY: nothing changes an input once it is written.
    Ok(unsafe { memmap2::Mmap::map(&std::fs::File::open(&track.path)?)? })
}

pub fn walk_path(track: &Track) -> Result<Vec<Outcome>> {
    let mut race = track.race();
    race.enter(Who::H5wire, || h5wire_walk(&FileSource::open(&track.path)?))?;
    if has_symbol_tables(track)? {
        race.enter(RUSTYHDF5, || rustyhdf5_walk(&mapped(track)?))?;
    }
    race.enter(HDF5_PURE, || hdf5_pure_walk(&hdf5_pure::File::open(&track.path)?))?;
    enter_libhdf5(track, &mut race)?;
    race.run()
}

fn rustyhdf5_look_up(image: &[u8]) -> Result<u64> {
    let header = rustyhdf5_header(image, WANTED)?;
    Ok(Dataspace::parse(rustyhdf5_message(&header, MessageType::Dataspace)?, 8)?.num_elements())
}

/// Opens the file, finds one dataset by its name and counts its elements.
pub fn look_up(track: &Track) -> Result<Vec<Outcome>> {
    let mut race = track.race();
    race.enter(Who::H5wire, || {
        let file = File::open(black_box(&track.image[..]))?;
        Ok(file.object(WANTED)?.dataspace()?.element_count()?)
    })?;
    if has_symbol_tables(track)? {
        race.enter(RUSTYHDF5, || rustyhdf5_look_up(black_box(&track.image)))?;
    }
    let shared = Arc::<[u8]>::from(&track.image[..]);
    race.enter(HDF5_READER, move || {
        let file = hdf5_reader::Hdf5File::from_shared_bytes(shared.clone())?;
        Ok(file.dataset(WANTED)?.shape().iter().product())
    })?;
    race.run()
}

pub fn look_up_path(track: &Track) -> Result<Vec<Outcome>> {
    let (path, mut race) = (&track.path, track.race());
    race.enter(Who::H5wire, || {
        Ok(h5wire_file::open(path)?.dataset(WANTED)?.shape().iter().product())
    })?;
    if has_symbol_tables(track)? {
        race.enter(RUSTYHDF5, || rustyhdf5_look_up(&mapped(track)?))?;
    }
    race.enter(HDF5_PURE, || {
        Ok(hdf5_pure::File::open_streaming(path)?.dataset(WANTED)?.shape()?.iter().product())
    })?;
    race.enter(HDF5_READER, || {
        Ok(hdf5_reader::Hdf5File::open(path)?.dataset(WANTED)?.shape().iter().product())
    })?;
    race.enter(RUST_HDF5, || {
        Ok(rust_hdf5::H5File::open(path)?.dataset(WANTED)?.shape()?.iter().product())
    })?;
    if let Some(libhdf5) = track.libhdf5 {
        race.enter(Who::Libhdf5, || libhdf5.open(path)?.dataset(WANTED)?.element_count())?;
    }
    race.run()
}
