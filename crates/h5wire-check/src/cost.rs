//! What h5py takes to load a file. `tools/load_cost.py` measures the figures here.
//!
//! Values are *kept*, and add up. What libhdf5 needs while it reads one dataset or attribute is
//! *overhead*, and only the largest counts.

use h5wire::message::{FloatType, NumberType};
use h5wire_file::{Datatype, Kind};
use h5wire_reader::Source;

use crate::checker::Checker;

/// An object or an attribute in libhdf5's metadata cache. A dataset takes four times as much.
pub(crate) const PER_OBJECT: u64 = 1024;
pub(crate) const PER_DATASET: u64 = 3 * PER_OBJECT;

/// Each data chunk that a read covers, written or not.
pub(crate) const PER_DATA_CHUNK: u64 = 4096;

/// A mapping with its dataspaces, and each dimension of each block that it selects.
pub(crate) const PER_MAPPING: u64 = 16 << 10;
pub(crate) const PER_BLOCK_SIDE: u64 = 64;

/// Each span of a mapping that reshapes a chunked source.
const PER_SPAN: u64 = 224;

/// A member in the dtype of each array that has the type.
const PER_ENUM_MEMBER: u64 = 160;
const PER_COMPOUND_MEMBER: u64 = 512;

/// The copies of a path or of a mapping's names, and the length that the fixed costs allow for.
const COPIES_OF_NAME: u64 = 2;
const USUAL_NAME: u64 = 256;

/// An attribute's text becomes a `str`, which can take 4 bytes for each that is stored.
pub(crate) const WIDENING_OF_TEXT: u64 = 3;

/// The Python object of an element, with its place in the array, even if it is null.
const PER_STRING: u64 = 24;
const PER_REFERENCE: u64 = 72;
const PER_SEQUENCE: u64 = 192;

/// On top of that, a value that is in a heap.
pub(crate) const PER_HEAP_VALUE: u64 = 96;

/// How many more times such a value is in memory on its way from the heap.
const COPIES_OF_HEAP_VALUE: u64 = 4;

/// The bytes of an element in memory, without the values that it points to. This recurses, as deep
/// as the parser lets types nest.
pub(crate) fn element_size(datatype: &Datatype) -> u64 {
    let in_memory = match datatype.kind() {
        &Kind::Number(NumberType::Float(float)) => float_size(float),
        Kind::Complex(part) => element_size(part).saturating_mul(2),
        Kind::VariableString(_) => PER_STRING,
        Kind::Reference(_) => PER_REFERENCE,
        Kind::Sequence(_) => PER_SEQUENCE,
        Kind::Array { shape, item } => {
            shape.iter().fold(element_size(item), |size, &dim| size.saturating_mul(dim))
        }
        Kind::Compound(members) => members
            .iter()
            .fold(0, |size: u64, member| size.saturating_add(element_size(&member.datatype))),
        _ => 0,
    };
    in_memory.max(datatype.size() as u64)
}

/// The bytes of the dtype itself. This recurses too.
pub(crate) fn type_size(datatype: &Datatype) -> u64 {
    match datatype.kind() {
        Kind::Enum { members, .. } => PER_ENUM_MEMBER.saturating_mul(members.len() as u64),
        Kind::Array { item, .. } | Kind::Sequence(item) => type_size(item),
        Kind::Compound(members) => members.iter().fold(0, |size: u64, member| {
            size.saturating_add(PER_COMPOUND_MEMBER).saturating_add(type_size(&member.datatype))
        }),
        _ => 0,
    }
}

pub(crate) fn name_size(len: u64) -> u64 {
    len.saturating_sub(USUAL_NAME).saturating_mul(COPIES_OF_NAME)
}

/// That of the narrowest of NumPy's floats which holds every value.
fn float_size(float: FloatType) -> u64 {
    // Half, single and double precision, each with its mantissa bits and its bias.
    for (size, mantissa_bits, bias) in [(2, 10, 15u64), (4, 23, 127), (8, 52, 1023)] {
        let own_bias = u64::from(float.exponent_bias);
        let exponents = 1u64.checked_shl(float.exponent_bits.into()).unwrap_or(u64::MAX);
        let reaches = exponents.saturating_sub(own_bias).saturating_sub(2) <= bias;
        if float.mantissa_bits <= mantissa_bits && own_bias <= bias && reaches {
            return size;
        }
    }
    16
}

/// The account of the dataset or attribute that is being checked, and of those before it.
#[derive(Default)]
pub(crate) struct Load {
    /// Of all so far.
    pub(crate) kept: u64,
    pub(crate) overhead: u64,
    largest_value: u64,
    most_spans: u64,
    largest_overhead: u64,
}

impl Load {
    /// Goes on to the next dataset or attribute.
    pub(crate) fn start(&mut self) {
        (self.overhead, self.largest_value, self.most_spans) = (0, 0, 0);
    }

    pub(crate) fn keep(&mut self, count: u64, size: u64) {
        self.kept = self.kept.saturating_add(count.saturating_mul(size));
    }

    pub(crate) fn borrow(&mut self, count: u64, size: u64) {
        self.overhead = self.overhead.saturating_add(count.saturating_mul(size));
        self.largest_overhead = self.largest_overhead.max(self.overhead);
    }

    /// A value from a heap, which takes `size` bytes in memory.
    pub(crate) fn heap_value(&mut self, size: u64) {
        self.keep(1, size.saturating_add(PER_HEAP_VALUE));
        self.borrow(COPIES_OF_HEAP_VALUE, size.saturating_sub(self.largest_value));
        self.largest_value = self.largest_value.max(size);
    }

    /// libhdf5 reads one mapping at a time.
    pub(crate) fn reshape(&mut self, spans: u64) {
        self.borrow(spans.saturating_sub(self.most_spans), PER_SPAN);
        self.most_spans = self.most_spans.max(spans);
    }

    pub(crate) fn total(&self) -> u64 {
        self.kept.saturating_add(self.largest_overhead)
    }
}

impl Checker<'_, '_> {
    /// Whether the policy still accepts what the file takes to load.
    pub(crate) fn cost_is_allowed(&self) -> bool {
        let (policy, load) = (&self.options.policy, self.load.total());
        policy.passed_size(load).is_none() && policy.passed_ratio(load, self.meter.size()).is_none()
    }
}
