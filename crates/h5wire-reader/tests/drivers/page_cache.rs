use std::sync::OnceLock;

use h5wire_reader::{File, OutOfRange, PageCache, Source};

use crate::card::Card;
use crate::fixture;

#[test]
fn a_swapped_card_is_read_once_the_cache_is_invalidated() {
    let card = Card::new(&fixture("superblock_v0"));
    let cache = PageCache::<_, 512, 64>::new(&card);
    let version = || File::open(&cache).unwrap().superblock().unwrap().version();
    assert_eq!(version(), 0);
    card.bytes.replace(fixture("superblock_v3"));
    cache.invalidate();
    assert_eq!(version(), 3);
}

#[test]
fn single_pages_are_single_and_aligned() {
    let bytes = fixture("example");
    let (card, mut out) = (Card::new(&bytes), [0; 2049]);
    PageCache::<_, 512, 2>::new(&card).read_at(512, &mut out[1..]).unwrap();
    assert_eq!((card.reads.take(), card.last.get()), (1, (512, 2048, out[1..].as_ptr().addr())));
    out.fill(0);
    PageCache::<_, 512, 2>::single_pages(&card).read_at(512, &mut out[1..]).unwrap();
    let (offset, len, address) = card.last.get();
    assert_eq!((card.reads.get(), offset, len, address % 32), (4, 2048, 512, 0));
    assert_eq!(out[1..], bytes[512..2560]);
}

#[test]
fn a_static_cache_that_is_in_use_still_reads_whole_pages() {
    static BYTES: OnceLock<Vec<u8>> = OnceLock::new();
    static CACHE: PageCache<Interrupted, 512, 2> = PageCache::single_pages(Interrupted);
    struct Interrupted;
    impl Source for Interrupted {
        type Error = OutOfRange;

        fn size(&self) -> u64 {
            4096
        }

        fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), OutOfRange> {
            assert_eq!((offset % 512, buf.len()), (0, 512));
            let bytes = BYTES.get_or_init(|| fixture("example"));
            if offset == 0 {
                let mut other = [0; 700];
                CACHE.read_at(1000, &mut other)?;
                assert_eq!(other, bytes[1000..1700]);
            }
            bytes.read_at(offset, buf)
        }
    }
    let mut signature = [0; 3];
    CACHE.read_at(1, &mut signature).unwrap();
    assert_eq!(&signature, b"HDF");
}
