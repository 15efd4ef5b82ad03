//! Devices that fail, and what the reader asks of a device.

use std::cell::Cell;

use h5wire_reader::{Error, File, Object, PageCache, Source};

use crate::assert_answers;
use crate::describe::Reader;
use crate::fixture::Fixture;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Glitch;

/// Lends nothing, and can be set to fail once.
pub(crate) struct Device<'a> {
    bytes: &'a [u8],
    reads: Cell<u64>,
    failing_read: Cell<Option<u64>>,
}

impl<'a> Device<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, reads: Cell::new(0), failing_read: Cell::new(None) }
    }

    pub(crate) fn reads(&self) -> u64 {
        self.reads.get()
    }

    fn fail_after(&self, good_reads: u64) {
        self.failing_read.set(Some(self.reads() + good_reads));
    }

    /// Whether the read that was set to fail has been made. It is no longer set after this.
    fn has_failed(&self) -> bool {
        self.failing_read.take().is_some_and(|read| read < self.reads())
    }

    /// Fails a call's first read, then its second, and so on until the call needs no more. Long
    /// calls are failed at ever wider steps.
    fn harass(&self, call: &mut dyn FnMut() -> bool) {
        let mut good_reads = 0;
        loop {
            self.fail_after(good_reads);
            let is_done = call();
            assert_ne!(is_done, self.has_failed(), "a device error must reach the caller");
            if is_done {
                return;
            }
            good_reads += 1 + good_reads / 8 * (good_reads / 8).min(8);
        }
    }
}

impl Source for Device<'_> {
    type Error = Glitch;

    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), Glitch> {
        if Some(self.reads.replace(self.reads() + 1)) == self.failing_read.get() {
            buf.fill(0xa5);
            return Err(Glitch);
        }
        buf.copy_from_slice(&self.bytes[offset as usize..][..buf.len()]);
        Ok(())
    }
}

#[test]
fn every_call_can_be_retried() {
    for fixture in Fixture::all() {
        let device = Device::new(&fixture.bytes);
        assert_answers(&fixture, &Reader::open(&device, &|call| device.harass(call)).unwrap());
    }
}

#[test]
fn a_failed_page_is_not_kept() {
    for fixture in ["superblock_v1", "superblock_v3", "attributes_dense"].map(Fixture::named) {
        let cache = PageCache::<_, 512, 2>::new(Device::new(&fixture.bytes));
        let harass = |call: &mut dyn FnMut() -> bool| cache.device().harass(call);
        assert_answers(&fixture, &Reader::open(&cache, &harass).unwrap());
    }
}

/// A listing that gives the file offset of each item.
type Listing<'a> = Box<dyn FnMut() -> Result<Option<u64>, Error<Glitch>> + 'a>;

/// Runs a listing once for each read that it makes, with that read failing.
fn assert_survives_any_failure<'a>(device: &Device, start: impl Fn() -> Listing<'a>) {
    let list = |failing_read: Option<u64>| {
        let (mut try_next, mut offsets, mut errors) = (start(), Vec::new(), 0);
        let reads_before = device.reads();
        failing_read.inspect(|&read| device.fail_after(read));
        loop {
            match try_next() {
                Ok(Some(offset)) => offsets.push(offset),
                Ok(None) => return (offsets, errors, device.reads() - reads_before),
                Err(Error::Device(Glitch)) => errors += 1,
                Err(error) => panic!("{error:?} after read {failing_read:?} failed"),
            }
        }
    };
    let (expected, _, reads) = list(None);
    assert!(expected.len() > 1 && reads > 0);
    for read in 0..reads {
        let (offsets, errors, _) = list(Some(read));
        assert_eq!((&offsets, errors), (&expected, 1), "read {read} failed");
    }
}

fn on_devices(objects: &[(&str, &str)], test: impl Fn(&Device, Object<Device>)) {
    for (name, path) in objects {
        println!("{name} {path}");
        let fixture = Fixture::named(name);
        let device = Device::new(&fixture.bytes);
        test(&device, File::open(&device).unwrap().object(path).unwrap());
    }
}

#[test]
fn an_error_at_any_read_skips_and_repeats_no_link() {
    let groups = [
        ("groups_symbol_table", "deep"),
        ("groups_dense", "indexed compact"),
        ("groups_dense", "indexed dense"),
        ("groups_dense", "huge link"),
        ("links_v1", "outer"),
    ];
    on_devices(&groups, |device, group| {
        assert_survives_any_failure(device, || {
            let mut links = group.links().unwrap();
            Box::new(move || Ok(links.try_next()?.map(|link| link.name().offset())))
        });
    });
}

#[test]
fn an_error_at_any_read_skips_and_repeats_no_attribute() {
    let objects = [
        ("attributes_v1", "numbers"),
        ("attributes_dense", "ordered"),
        ("attributes_dense", "huge"),
        ("shared_messages_list", "twin 1"),
        ("shared_messages_btree", "dense 1"),
    ];
    on_devices(&objects, |device, object| {
        assert_survives_any_failure(device, || {
            let mut attributes = object.attributes().unwrap();
            Box::new(move || Ok(attributes.try_next()?.map(|each| each.name().offset())))
        });
    });
}

#[test]
fn an_error_at_any_read_skips_and_repeats_no_message() {
    on_devices(&[("header_continuations_v2", "scattered")], |device, object| {
        assert_survives_any_failure(device, || {
            let mut messages = object.messages();
            Box::new(move || Ok(messages.try_next()?.map(|message| message.body().offset())))
        });
    });
}

#[test]
fn an_error_at_any_read_skips_and_repeats_no_data_chunk() {
    let datasets = [
        ("chunks_btree_v1", "btree_v1"),
        ("chunks_layout_v4", "fixed_array_filtered"),
        ("chunks_layout_v4", "extensible_array_last_axis"),
        ("chunks_layout_v5", "btree_v2_filtered"),
    ];
    on_devices(&datasets, |device, object| {
        let dataset = object.dataset().unwrap();
        assert_survives_any_failure(device, || {
            let mut chunks = dataset.chunks().unwrap();
            Box::new(move || Ok(chunks.try_next()?.map(|chunk| chunk.span().offset())))
        });
    });
}

#[test]
fn next_ends_after_a_device_error() {
    let fixture = Fixture::named("groups_symbol_table");
    let device = Device::new(&fixture.bytes);
    let mut links = File::open(&device).unwrap().object("deep").unwrap().links().unwrap();
    device.fail_after(0);
    assert_eq!(links.next().unwrap().unwrap_err(), Error::Device(Glitch));
    assert!(links.next().is_none());
    assert!(links.try_next().unwrap().is_some());
}
