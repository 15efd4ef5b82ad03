//! What libhdf5 asks of a dataset beyond what it takes to read it.

use h5wire::internal::codes::fill_value::HAS_VALUE;
use h5wire::message::{ChunkIndex, FillValueRef, FilterId, LayoutRef, MessageKind, StorageRef};
use h5wire::{Error, Reason, Structure};
use h5wire_reader::{Dataset, Filter, Storage};

use crate::meter::{Meter, Object, Span, Step, bytes};

/// libhdf5 rounds each dimension up to a power of two, and its element counts have a sign.
const SIGN_BIT: u64 = 1 << 63;

/// Where a virtual layout has the address of its mappings.
const MAPPINGS_POSITION: usize = 2;

const MAX_DEFLATE_LEVEL: u32 = 9;
const SZIP_PARAMETERS: u32 = 4;
const SCALE_OFFSET_PARAMETERS: u32 = 20;

/// Places among the parameters of N-bit. The last two are those of scale-offset too.
const NBIT_IS_IDLE: usize = 1;
const ELEMENT_COUNT: usize = 2;
const ELEMENT_SIZE: usize = 4;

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
            MessageKind::LAYOUT => layout(object, message.body(), count)?,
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

fn layout(object: &Object<'_>, body: Span<'_>, element_count: Option<u64>) -> Step {
    let (stored, context) = (bytes(body)?, object.file().context().at(body.offset()));
    let layout = LayoutRef::parse(&stored, context)?;
    let ensure = |holds, reason, found| ensure(holds, Structure::Layout, body, reason, found);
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

/// libhdf5's own filters refuse every chunk if their parameters are wrong.
pub(crate) fn filter_runs<'a>(filter: &Filter<'a, Meter<'a>>, chunk_size: Option<u64>) -> Step {
    let first = filter.parameter(0)?.unwrap_or(0);
    let (count, is_allowed) = match filter.id() {
        FilterId::DEFLATE => (1, first <= MAX_DEFLATE_LEVEL),
        FilterId::SHUFFLE => (1, first > 0),
        FilterId::SZIP => (SZIP_PARAMETERS, true),
        FilterId::NBIT => (first, true),
        FilterId::SCALE_OFFSET => (SCALE_OFFSET_PARAMETERS, true),
        _ => return Ok(()),
    };
    let mut present = 0;
    while filter.parameter(present)?.is_some() {
        present = present.wrapping_add(1);
    }
    let found = if is_allowed { present as u64 } else { first.into() };
    let runs = is_allowed && present > 0 && present as u64 == count.into();
    let name = filter.name()?;
    ensure(runs, Structure::FilterPipeline, name, Reason::Parameter, found)?;

    // These two size their output by their parameters alone.
    let is_packed = filter.id() == FilterId::SCALE_OFFSET
        || filter.id() == FilterId::NBIT && filter.parameter(NBIT_IS_IDLE)? == Some(0);
    if !is_packed {
        return Ok(());
    }
    let parameter = |index| filter.parameter(index).map(|value| u64::from(value.unwrap_or(0)));
    let size = parameter(ELEMENT_COUNT)?.wrapping_mul(parameter(ELEMENT_SIZE)?);
    ensure(Some(size) == chunk_size, Structure::FilterPipeline, name, Reason::Parameter, size)
}
