//! An open file: its superblock, and the step from an address to bytes.

use h5wire::internal::methods::*;
use h5wire::internal::{Bounded, CHECKSUM_SIZE, Checked, all_ones, checked};
use h5wire::message::{BTreeK, CacheImage, DriverInfoRef, MessageKind, SharedTable};
use h5wire::{Context, GlobalHeapId, Reason, Structure, Superblock};

use crate::error::Checks;
use crate::fields::{FieldSizes, Fields};
use crate::listing::Budget;
use crate::span::handle;
use crate::{Feature, GlobalHeap, Object, Result, Source, Span};

/// The drivers that spread one address space over several files.
const MULTI_FILE_DRIVERS: [&[u8; 8]; 2] = [b"NCSAfami", b"NCSAmult"];
/// The status flag of a single-writer, multiple-reader writer, which appends to the file without
/// updating its stored end.
const SWMR_WRITER: u32 = 0x04;
/// A version, three reserved bytes, the size of the driver's data, and its name.
const DRIVER_BLOCK_HEAD: FieldSizes = FieldSizes::new(1 + 3 + 4 + 8, 0, 0);
/// Of the extension's messages, the cache image's is longest: a version, an address and a length.
const EXTENSION_MESSAGE: FieldSizes = FieldSizes::new(1, 1, 1);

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

impl<'a, S: Source + ?Sized> File<'a, S> {
    #[inline(always)]
    pub(crate) fn source(&self) -> &'a S {
        self.space.source()
    }
}

impl<S: ?Sized> File<'_, S> {
    #[inline(always)]
    pub(crate) fn rebind<'b, T: ?Sized>(&self, source: &'b T) -> File<'b, T> {
        let Self { space, context, root, btree_k, shared_table } = *self;
        File { space: space.rebind(source), context, root, btree_k, shared_table }
    }
}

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
        // Addresses end where the superblock says, even if the file goes on.
        let size = if has_swmr_writer(superblock) { u64::MAX } else { superblock.data_size() };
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
        self.needs(Feature::SuperblockExtension, address, Structure::DriverInfo)?;
        let mut buf = [0; DRIVER_BLOCK_HEAD.max()];
        let mut fields =
            self.fields(address, DRIVER_BLOCK_HEAD, Structure::DriverInfo, &mut buf)?;
        fields.exactly(0, Reason::Version)?;
        let (_reserved, size, name) = (fields.take(3), fields.u32(), fields.take(8));
        fields.ensure(!is_multi_file(name), Reason::Driver, 0u8)?;
        Ok(Some(self.span(
            address,
            DRIVER_BLOCK_HEAD.checked(self) + size,
            Structure::DriverInfo,
        )?))
    }

    pub(crate) fn read_extension(&mut self, superblock: &Superblock) -> Result<(), S> {
        let Some(address) = superblock.extension_address() else { return Ok(()) };
        self.needs(Feature::SuperblockExtension, address, Structure::ObjectHeader)?;
        let extension = self.object_at(address)?;
        let mut buf = [0; EXTENSION_MESSAGE.max()];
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
            if let Some(address) = image.address {
                let unsupported = body.named(Structure::CacheImage).error(Reason::CacheImage);
                let overlay = body.overlay().ok_or(unsupported)?;
                let image = self.span(address, image.length, Structure::CacheImage)?;
                overlay.add_cache_image(image.extent(), self.context)?;
            }
        }
        Ok(())
    }

    pub(crate) fn to_end_of_source(self) -> Self {
        Self { space: self.space.to_end_of_source(), ..self }
    }

    /// The same file, with checksums verified.
    pub(crate) fn verifying(&self) -> Self {
        Self { context: self.context.with_checksums(true), ..*self }
    }

    /// The same file, with checksums not verified.
    pub(crate) fn trusting(&self) -> Self {
        Self { context: self.context.with_checksums(false), ..*self }
    }

    #[inline(always)]
    pub(crate) fn has_overlay(&self) -> bool {
        self.space.overlay().is_some()
    }

    #[inline(always)]
    pub(crate) fn allows(&self, feature: Feature) -> bool {
        self.space.allows(feature)
    }

    /// As [`Span::needs`], for the `structure` at `address`.
    #[inline(always)]
    pub(crate) fn needs(&self, feature: Feature, address: u64, structure: Structure) -> Checks {
        if self.allows(feature) {
            return Ok(());
        }
        Err(h5wire::Error::new(structure, Reason::LeftOut, self.offset_of(address))
            .with(feature as u8))
    }

    /// The offset of `address`, or the largest there is.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn offset_of(&self, address: u64) -> u64 {
        self.space.offset().saturating_add(address)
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
    #[inline(always)]
    pub(crate) fn span(
        &self,
        address: u64,
        len: impl Into<Checked>,
        structure: Structure,
    ) -> Checks<Span<'a, S>> {
        self.span_of(address, len.into().or_max(), structure)
    }

    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    fn span_of(&self, address: u64, len: u64, structure: Structure) -> Checks<Span<'a, S>> {
        self.space.named(structure).get(address, len).ok_or_else(|| {
            h5wire::Error::new(structure, Reason::OutOfBounds, self.offset_of(address)).with(len)
        })
    }

    /// A part of a header that was a span before.
    #[inline]
    pub(crate) fn seen(&self, offset: u64, len: u64) -> Span<'a, S> {
        self.space
            .named(Structure::ObjectHeader)
            .skip((Bounded(offset) - self.space.offset()).0)
            .up_to(len)
    }

    /// Everything from `address` on, for a structure whose size is not known yet.
    #[inline]
    pub(crate) fn tail(&self, address: u64, structure: Structure) -> Checks<Span<'a, S>> {
        self.span(address, 1, structure)?;
        Ok(self.space.named(structure).skip(address))
    }

    /// The fields that the structure at `address` starts with. `buf` has room for them.
    #[inline]
    pub(crate) fn fields<'b>(
        &self,
        address: u64,
        sizes: FieldSizes,
        structure: Structure,
        buf: &'b mut [u8],
    ) -> Result<Fields<'b>, S>
    where
        'a: 'b,
    {
        self.fields_in(self.span(address, sizes.in_file(self), structure)?, buf)
    }

    /// The fields of `span`, which holds all that will be read of them.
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

    /// The address at `at` in `span`. `None` is the undefined one.
    #[inline]
    pub(crate) fn address_in(&self, span: Span<'a, S>, at: Checked) -> Result<Option<u64>, S> {
        let width = self.address_size();
        Ok(Some(span.uint(at, width)?).filter(|&address| address != all_ones(width)))
    }

    /// Checks that the structure at `address` starts with `signature`.
    pub(crate) fn check_signature(
        &self,
        address: u64,
        signature: [u8; 4],
        structure: Structure,
    ) -> Result<(), S> {
        let mut buf = [0; FieldSizes::SIGNATURE.max()];
        Ok(self
            .fields(address, FieldSizes::SIGNATURE, structure, &mut buf)?
            .signature(signature)?)
    }

    /// The structure at `address` whose checksum follows `len` bytes, verified.
    #[inline(always)]
    pub(crate) fn summed(
        &self,
        address: u64,
        len: impl Into<Checked>,
        structure: Structure,
    ) -> Result<Span<'a, S>, S> {
        self.verified(address, (checked(len) + CHECKSUM_SIZE).or_max(), structure)
    }

    fn verified(&self, address: u64, len: u64, structure: Structure) -> Result<Span<'a, S>, S> {
        let block = self.span(address, len, structure)?;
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

/// Whether the superblock says that a SWMR writer has the file open.
pub fn has_swmr_writer(superblock: &Superblock) -> bool {
    superblock.version() > 2 && superblock.status_flags() & SWMR_WRITER != 0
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
            return Ok(Superblock::parse_allowed(bytes, context.at(offset), whole.features())?);
        }
    }
    Err(whole.error(Reason::NotHdf5).into())
}
