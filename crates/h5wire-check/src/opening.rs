//! What libhdf5 asks of a dataset beyond what it takes to read it.

use alloc::vec::Vec;

use h5wire::internal::codes::fill_value::HAS_VALUE;
use h5wire::message::{ChunkIndex, FillValueRef, FilterId, LayoutRef, MessageKind, StorageRef};
use h5wire::{Context, Error, Reason, Structure};
use h5wire_reader::internal::methods::*;
use h5wire_reader::{Dataset, Filter, Storage};

use crate::meter::{Meter, Object, Span, Step, bytes};

/// libhdf5 rounds each dimension up to a power of two, and its element counts have a sign.
const SIGN_BIT: u64 = 1 << 63;

/// Where a virtual layout has the address of its mappings.
const MAPPINGS_POSITION: usize = 2;

fn ensure(holds: bool, structure: Structure, at: Span<'_>, reason: Reason, found: u64) -> Step {
    if holds { Ok(()) } else { Err(Error::new(structure, reason, at.offset()).with(found).into()) }
}

pub(crate) fn messages_agree<'a>(object: &Object<'a>, dataset: &Dataset<'a, Meter<'a>>) -> Step {
    let (count, element_size) = (dataset.element_count(), u64::from(dataset.datatype().size()));
    let is_external = matches!(dataset.storage(), Storage::External);
    for message in object.messages() {
        let message = message?;
        match message.kind() {
            MessageKind::DATASPACE => {
                let is_countable =
                    |count| count < SIGN_BIT && element_size.checked_mul(count).is_some();
                let fits = dataset.shape().iter().all(|&size| size < SIGN_BIT)
                    && (!is_external || count.is_some_and(is_countable));
                ensure(fits, Structure::Dataspace, message.body(), Reason::Overflow, 0)?;
            }
            MessageKind::LAYOUT => layout(object, message.body(), count, element_size)?,
            MessageKind::FILL_VALUE => fill_value(object, message.resolve()?.body(), element_size)?,
            // libhdf5 would read those files, and other readers the storage that the layout names.
            MessageKind::EXTERNAL_FILES => {
                let (structure, kind) = (Structure::ExternalFiles, message.kind().0.into());
                ensure(is_external, structure, message.body(), Reason::MisplacedMessage, kind)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Even a value that is never written must fit, and one that a flag announces cannot be empty.
fn fill_value(object: &Object<'_>, body: Span<'_>, element_size: u64) -> Step {
    let stored = bytes(body)?;
    let fill = FillValueRef::parse(&stored, object.file().context().at(body.offset()))?;
    let size = fill.value().map_or(0, |value| value.len() as u64);
    let is_announced = matches!(*stored, [3, flags, ..] if flags & HAS_VALUE != 0);
    let fits = size >= element_size || size == 0 && !is_announced;
    ensure(fits, Structure::FillValue, body, Reason::FillSize, size)
}

/// The fill value, even if it is never written: libhdf5 converts it for the creation properties.
pub(crate) fn stated_fill_value<'a>(
    object: &Object<'a>,
    dataset: &Dataset<'a, Meter<'a>>,
) -> Step<Option<Vec<u8>>> {
    let Some(message) = object.message(MessageKind::FILL_VALUE)? else {
        return dataset.fill_value().map(bytes).transpose();
    };
    let body = message.resolve()?.body();
    let stored = bytes(body)?;
    let fill = FillValueRef::parse(&stored, object.file().context().at(body.offset()))?;
    let size = dataset.datatype().size() as usize;
    Ok(fill.value().and_then(|value| value.get(..size)).map(<[u8]>::to_vec))
}

/// Whether a data chunk of `stored` bytes can decode to `size`, as far as that shows unread.
pub(crate) fn can_decode_to(filters: &[FilterId], skipped: u32, stored: u64, size: u64) -> bool {
    let (mut reach, mut is_exact, mut is_filtered) = (stored, true, false);
    for (place, id) in filters.iter().enumerate().rev() {
        if is_applied(skipped, place) {
            reach = id.max_decoded_size(reach).unwrap_or(u64::MAX);
            (is_exact, is_filtered) = (is_exact && id.added_size().is_some(), true);
        }
    }
    reach == size || reach > size && !(is_exact && is_filtered)
}

pub(crate) fn is_applied(skipped: u32, place: usize) -> bool {
    u32::try_from(place).is_ok_and(|place| skipped.unbounded_shr(place) & 1 == 0)
}

/// The size of the rows in the extent, if the data chunk at `start` reaches past its last row.
pub(crate) fn short_size<'a>(dataset: &Dataset<'a, Meter<'a>>, start: &[u64]) -> Option<u64> {
    let rows_left = dataset.shape().first()?.checked_sub(*start.first()?)?;
    dataset
        .last_rows_size()
        .filter(|_| Some(&rows_left) < dataset.chunk_shape().and_then(<[_]>::first))
}

fn layout(
    object: &Object<'_>,
    body: Span<'_>,
    element_count: Option<u64>,
    element_size: u64,
) -> Step {
    let (stored, context) = (bytes(body)?, object.file().context().at(body.offset()));
    let layout = LayoutRef::parse(&stored, context)?;
    let ensure = |holds, reason, found| ensure(holds, Structure::Layout, body, reason, found);
    if let StorageRef::Chunked(chunked) = layout.storage() {
        let stated = chunked.element_size();
        ensure(stated == element_size, Reason::DataChunkShape, stated)?;
    }
    match layout.storage() {
        // It takes an address for no bytes as one that overflowed.
        StorageRef::Contiguous { address: Some(_), size } => {
            ensure(element_count != Some(0), Reason::StorageSize, size.unwrap_or(0))
        }
        // Only the undefined address means no mappings, and 0 does not.
        StorageRef::Virtual(None) => {
            ensure(stored.get(MAPPINGS_POSITION) != Some(&0), Reason::HeapId, 0)
        }
        StorageRef::Chunked(chunked) if chunked.index() != ChunkIndex::BTree1 => {
            let (largest, width) = (layout.stored_dims().max().unwrap_or(0), layout.dim_width());
            let unused_bytes = largest.leading_zeros() / 8;
            // Only libhdf5 2.0 refuses a wider field than needed, so a checksum may vouch for one.
            let is_sound = unused_bytes.wrapping_add(width.into()) == 8
                || object.header_prefix()?.version() > 1;
            ensure(is_sound, Reason::FieldWidth, width.into())?;
            // It reads no narrower maximum as unlimited, and so cannot open what it wrote.
            let needs_unlimited = matches!(chunked.index(), ChunkIndex::ExtensibleArray(_));
            ensure(!needs_unlimited || context.length_size() == 8, Reason::DataChunkShape, 0)
        }
        _ => Ok(()),
    }
}

/// With wrong parameters, a filter refuses every chunk or crashes libhdf5.
pub(crate) fn filter_runs<'a>(filter: &Filter<'a, Meter<'a>>, chunk_size: Option<u64>) -> Step {
    let parameters = h5wire_file::internal::parameters(filter)?;
    let context = Context::default().at(filter.name()?.offset());
    Ok(filter.id().check_parameters(&parameters, chunk_size.unwrap_or(0), context)?)
}
