//! An open file: its superblock, and the step from an address to bytes.

use h5wire::internal::{CHECKSUM_SIZE, Checked, checked};
use h5wire::message::{BTreeK, CacheImage, DriverInfoRef, MessageKind, SharedTable};
use h5wire::{Context, GlobalHeapId, Reason, Structure, Superblock};

use crate::error::Checks;
use crate::fields::Fields;
use crate::listing::Budget;
use crate::span::handle;
use crate::{GlobalHeap, Object, Result, Source, Span};

/// The drivers that spread one address space over several files.
const MULTI_FILE_DRIVERS: [&[u8; 8]; 2] = [b"NCSAfami", b"NCSAmult"];
/// The status flag of a single-writer, multiple-reader writer, which appends to the file without
/// updating its stored end.
const SWMR_WRITER: u32 = 0x04;
const DRIVER_BLOCK_HEAD: u8 = 16;

/// An open HDF5 file. It holds no state but its settings, and is cheap to copy.
pub struct File<'a, S: ?Sized = [u8]> {
    /// All that addresses can reach: from the superblock to the stored end of the file.
    space: Span<'a, S>,
    context: Context,
    root: u64,
    pub(crate) btree_k: BTreeK,
    pub(crate) shared_table: Option<SharedTable>,
}

handle!(File { space, context });

impl<'a> File<'a> {
    /// Opens a file that is in memory. Unlike [`open`](Self::open), it takes an array or a vector.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
        Self::open(bytes)
    }
}

impl<'a, S: Source + ?Sized> File<'a, S> {
    /// Finds the superblock, behind a user block if there is one, and reads the file's settings.
    pub fn open(source: &'a S) -> Result<Self, S> {
        Self::open_with(source, Context::default())
    }

    /// As [`open`](Self::open), with the options of `context`, such as
    /// [`with_checksums`](Context::with_checksums).
    pub fn open_with(source: &'a S, context: Context) -> Result<Self, S> {
        let superblock = find_superblock(Span::whole(source), context)?;
        let mut file = Self::bare(source, &superblock);
        file.driver_block(&superblock)?;
        file.check_size(&superblock)?;
        file.read_extension(&superblock)?;
        Ok(file)
    }

    /// The superblock.
    pub fn superblock(&self) -> Result<Superblock, S> {
        let mut buf = [0; Superblock::MAX_SIZE];
        Ok(Superblock::parse(self.space.head(&mut buf)?, self.context_of(self.space))?)
    }

    /// The context for parsing this file's bytes with the views of [`h5wire`].
    #[inline]
    pub fn context(&self) -> Context {
        self.context
    }

    /// Where the file's addresses end. That is [`Superblock::data_size`], unless a SWMR writer has
    /// the file open and so may have appended more.
    pub fn data_size(&self) -> u64 {
        self.space.len()
    }

    /// The root group.
    pub fn root(&self) -> Result<Object<'a, S>, S> {
        self.object_at(self.root)
    }

    /// The object at `path`, with or without its leading slash. See [`Object::get`].
    pub fn object(&self, path: impl AsRef<[u8]>) -> Result<Object<'a, S>, S> {
        self.root()?.get(path)
    }

    /// The object whose header is at `address`. Every chunk of the header is checked.
    #[inline]
    pub fn object_at(&self, address: u64) -> Result<Object<'a, S>, S> {
        Object::open(self, address)
    }

    /// An object of a global heap: what a variable-length element, a reference or a virtual
    /// layout points to. For many, use [`global_heap`](Self::global_heap).
    pub fn heap_object(&self, id: GlobalHeapId) -> Result<Span<'a, S>, S> {
        self.global_heap().get(id)
    }

    /// Finds one heap object after another, as for a dataset of variable-length values.
    pub fn global_heap(&self) -> GlobalHeap<'a, S> {
        GlobalHeap::new(*self)
    }

    /// The file as its superblock alone describes it.
    pub(crate) fn bare(source: &'a S, superblock: &Superblock) -> Self {
        let is_growing = superblock.version() > 2 && superblock.status_flags() & SWMR_WRITER != 0;
        let size = if is_growing { u64::MAX } else { superblock.data_size() };
        Self {
            space: Span::whole(source).skip(superblock.offset()).up_to(size),
            context: superblock.context(),
            root: superblock.root_address(),
            btree_k: superblock.btree_k().unwrap_or_default(),
            shared_table: None,
        }
    }

    pub(crate) fn check_size(&self, superblock: &Superblock) -> Checks {
        let size = superblock.data_size();
        self.space.ensure(self.space.len() >= size, Reason::FileTruncated, size)
    }

    /// The driver information block of an old superblock.
    pub(crate) fn driver_block(&self, superblock: &Superblock) -> Result<Option<Span<'a, S>>, S> {
        let Some(address) = superblock.driver_info_address() else { return Ok(None) };
        let mut buf = [0; DRIVER_BLOCK_HEAD as usize];
        let mut fields = self.fields(address, Structure::DriverInfo, &mut buf)?;
        fields.exactly(0, Reason::Version)?;
        let (_reserved, size, name) = (fields.take(3)?, fields.u32()?, fields.take(8)?);
        fields.ensure(!is_multi_file(name), Reason::Driver, 0u8)?;
        Ok(Some(self.span(address, checked(size) + DRIVER_BLOCK_HEAD, Structure::DriverInfo)?))
    }

    pub(crate) fn read_extension(&mut self, superblock: &Superblock) -> Result<(), S> {
        let Some(address) = superblock.extension_address() else { return Ok(()) };
        let extension = self.object_at(address)?;
        let mut buf = [0; 17];
        if let Some(body) = extension.body(MessageKind::BTREE_K)? {
            self.btree_k = BTreeK::parse(body.head(&mut buf)?, self.context_of(body))?;
        }
        if let Some(body) = extension.body(MessageKind::SHARED_TABLE)? {
            self.shared_table =
                Some(SharedTable::parse(body.head(&mut buf)?, self.context_of(body))?);
        }
        if let Some(body) = extension.body(MessageKind::DRIVER_INFO)? {
            let name = DriverInfoRef::parse_name(body.head(&mut buf)?, self.context_of(body))?;
            body.named(Structure::DriverInfo).ensure(!is_multi_file(&name), Reason::Driver, 0u8)?;
        }
        if let Some(body) = extension.body(MessageKind::CACHE_IMAGE)? {
            let image = CacheImage::parse(body.head(&mut buf)?, self.context_of(body))?;
            body.named(Structure::CacheImage).ensure(
                image.address.is_none(),
                Reason::CacheImage,
                0u8,
            )?;
        }
        Ok(())
    }

    /// The same file, with checksums verified.
    #[doc(hidden)]
    pub fn verifying(&self) -> Self {
        Self { context: self.context.with_checksums(true), ..*self }
    }

    pub(crate) fn root_address(&self) -> u64 {
        self.root
    }

    #[inline]
    pub(crate) fn budget(&self) -> Budget {
        Budget(self.space.len())
    }

    #[inline]
    pub(crate) fn context_of(&self, span: Span<'_, S>) -> Context {
        self.context.at(span.offset())
    }

    #[inline]
    pub(crate) fn address_size(&self) -> u8 {
        self.context.address_size()
    }

    #[inline]
    pub(crate) fn length_size(&self) -> u8 {
        self.context.length_size()
    }

    /// The `len` bytes at `address`, which are a `structure`.
    #[inline]
    pub(crate) fn span(
        &self,
        address: u64,
        len: impl Into<Checked>,
        structure: Structure,
    ) -> Checks<Span<'a, S>> {
        let len = len.into();
        self.space.named(structure).get(address, len).ok_or_else(|| {
            let offset = self.context.offset_of(address).unwrap_or(u64::MAX);
            h5wire::Error::new(structure, Reason::OutOfBounds, offset)
                .with(len.get().unwrap_or(u64::MAX))
        })
    }

    /// A part of a header that was a span before.
    #[inline]
    pub(crate) fn seen(&self, offset: u64, len: u64) -> Span<'a, S> {
        self.space
            .named(Structure::ObjectHeader)
            .skip(offset.wrapping_sub(self.space.offset()))
            .up_to(len)
    }

    /// Everything from `address` on, for a structure whose size is not known yet.
    #[inline]
    pub(crate) fn tail(&self, address: u64, structure: Structure) -> Checks<Span<'a, S>> {
        self.span(address, 1, structure)?;
        Ok(self.space.named(structure).skip(address))
    }

    /// The first fields of the structure at `address`, as far as `buf` could hold them.
    #[inline]
    pub(crate) fn fields<'b>(
        &self,
        address: u64,
        structure: Structure,
        buf: &'b mut [u8],
    ) -> Result<Fields<'b>, S>
    where
        'a: 'b,
    {
        self.fields_in(self.tail(address, structure)?, buf)
    }

    #[inline]
    pub(crate) fn fields_in<'b>(
        &self,
        span: Span<'a, S>,
        buf: &'b mut [u8],
    ) -> Result<Fields<'b>, S>
    where
        'a: 'b,
    {
        Ok(Fields::new(span.head(buf)?, self.context_of(span), span.structure()))
    }

    /// The structure at `address` whose checksum follows `len` bytes, verified.
    pub(crate) fn summed(
        &self,
        address: u64,
        len: impl Into<Checked>,
        structure: Structure,
    ) -> Result<Span<'a, S>, S> {
        let block = self.span(address, checked(len) + CHECKSUM_SIZE, structure)?;
        self.verify(block)?;
        Ok(block)
    }

    /// Verifies the checksum that `block` ends with.
    #[inline]
    pub(crate) fn verify(&self, block: Span<'a, S>) -> Result<(), S> {
        if !self.context.verifies_checksums() {
            return Ok(());
        }
        let covered = block.part(0, checked(block.len()) - CHECKSUM_SIZE)?;
        compare_checksum(block.skip(covered.len()), covered.hash()?)
    }
}

/// Holds the checksum that `field` starts with against the `computed` one.
#[inline]
pub(crate) fn compare_checksum<S: Source + ?Sized>(
    field: Span<'_, S>,
    computed: u32,
) -> Result<(), S> {
    let stored = u32::try_from(field.uint(0, CHECKSUM_SIZE)?).unwrap_or_default();
    Ok(field.ensure(stored == computed, Reason::Checksum, h5wire::Error::pair(stored, computed))?)
}

fn is_multi_file(driver: &[u8]) -> bool {
    MULTI_FILE_DRIVERS.iter().any(|name| name.as_slice() == driver)
}

pub(crate) fn find_superblock<S: Source + ?Sized>(
    whole: Span<'_, S>,
    context: Context,
) -> Result<Superblock, S> {
    for offset in Superblock::candidate_offsets().take_while(|&offset| offset < whole.len()) {
        let mut buf = [0; Superblock::MAX_SIZE];
        let bytes = whole.skip(offset).head(&mut buf)?;
        if bytes.starts_with(&Superblock::SIGNATURE) {
            return Ok(Superblock::parse(bytes, context.at(offset))?);
        }
    }
    Err(whole.error(Reason::NotHdf5).into())
}
