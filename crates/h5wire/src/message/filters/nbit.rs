//! The parameters of N-bit, which spell out the datatype.
//!
//! Behind their own number, a flag and the number of elements comes one type:
//!
//! ```text
//! number    1, size, byte order, precision, bit offset
//! array     2, size, type
//! compound  3, size, number of members, and for each its offset and its type
//! other     4, size
//! ```
//!
//! So `8, 0, 100, 1, 2, 0, 12, 4` is a data chunk of 100 little-endian numbers of 2 bytes, of which
//! the upper 12 bits are kept.
//!
//! Behind an array of arrays or of compounds, libhdf5 does not go on to the next parameter, but back
//! to the size of the array's base. If a member follows, it is made up of what stands there. Writing
//! does the same, so the walk here must too.

use super::parameters::{Parsed, allow};
use crate::internal::checked;
use crate::limits::MAX_DATATYPE_DEPTH;

const NUMBER: u32 = 1;
const ARRAY: u32 = 2;
const COMPOUND: u32 = 3;
const OTHER: u32 = 4;

/// The parameters of an N-bit filter that packs something.
#[derive(Clone, Copy, Debug)]
pub struct NbitParameters<'a> {
    count: u32,
    size: u64,
    datatype: &'a [u32],
}

/// Adjacent fields of one kind in a data chunk. Each is stored as its kept bits, highest first.
#[derive(Clone, Copy, Debug)]
pub struct NbitFields {
    /// Where the first one starts.
    pub at: u64,
    /// How many there are.
    pub count: u64,
    /// The bytes of each.
    pub size: u32,
    /// Whether the most significant byte comes first.
    pub is_big_endian: bool,
    /// How many bits are kept: at least 1.
    pub precision: u32,
    /// The lowest of them.
    pub bit_offset: u32,
}

/// Adjacent compounds, whose members are being walked.
struct Compounds<'a> {
    at: u64,
    count: u64,
    size: u32,
    members: &'a [u32],
    member_count: u32,
    /// The members done of the current compound, and their bytes.
    done: (u32, u32),
    /// Where the parameters go on behind the current member, if that is not behind its type.
    back_to: Option<&'a [u32]>,
}

fn take<const N: usize>(rest: &mut &[u32]) -> Parsed<[u32; N]> {
    let taken;
    (taken, *rest) = rest.split_first_chunk().ok_or(rest.len() as u64)?;
    Ok(*taken)
}

impl<'a> NbitParameters<'a> {
    /// `None` if the datatype has no unused bits, which leaves the data as it is. The error is the
    /// value at fault, or else a number of parameters.
    pub fn parse(parameters: &'a [u32]) -> Parsed<Option<Self>> {
        let (len, mut datatype) = (parameters.len() as u64, parameters);
        let [stated_len, is_idle] = take(&mut datatype)?;
        if len != stated_len.into() {
            return Err(len);
        }
        if is_idle != 0 {
            return Ok(None);
        }
        let [count] = take(&mut datatype)?;
        let [_class, size] = take(&mut { datatype })?;
        let size = (checked(count) * size).get().filter(|&size| size > 0).ok_or(0u64)?;
        let packed = Self { count, size, datatype };
        // Going back could otherwise make a few parameters stand for billions of members.
        let mut steps = 0..len;
        packed.walk(false, &mut |_| steps.next().is_some()).map(|()| Some(packed))
    }

    /// The bytes of a data chunk.
    pub fn size(self) -> u64 {
        self.size
    }

    /// Shows `visit` all fields in their stored order, and says whether it returned `true` for all.
    pub fn fields(self, visit: &mut dyn FnMut(NbitFields) -> bool) -> bool {
        self.walk(true, visit).is_ok()
    }

    /// Without `repeats`, only the first of adjacent compounds is entered. That is enough to
    /// check them. No type is empty or larger than its parent, so no sum below can overflow.
    fn walk(self, repeats: bool, visit: &mut dyn FnMut(NbitFields) -> bool) -> Parsed<()> {
        let mut open = heapless::Vec::<Compounds<'_>, MAX_DATATYPE_DEPTH>::new();
        let (mut rest, mut at, mut count) = (self.datatype, 0, u64::from(self.count));
        loop {
            let [class, size] = take(&mut rest)?;
            allow(size > 0, size)?;
            let bytes = NbitFields {
                at,
                count: count.wrapping_mul(size.into()),
                size: 1,
                is_big_endian: false,
                precision: 8,
                bit_offset: 0,
            };
            match class {
                NUMBER => {
                    let [order, precision, bit_offset] = take(&mut rest)?;
                    allow(order <= 1, order)?;
                    let spare_bits = (checked(size) * 8 - precision - bit_offset).get();
                    allow(precision > 0 && spare_bits.is_some(), precision)?;
                    let is_big_endian = order == 1;
                    let numbers =
                        NbitFields { at, count, size, is_big_endian, precision, bit_offset };
                    allow(visit(numbers), class)?;
                }
                // libhdf5 goes by the array's size here, and passes over its base's.
                ARRAY if rest.first() == Some(&OTHER) => {
                    take::<2>(&mut rest)?;
                    allow(visit(bytes), class)?;
                }
                ARRAY => {
                    let [base_class, base_size] = take(&mut { rest })?;
                    if let Some(parent) = open.last_mut().filter(|_| base_class != NUMBER) {
                        parent.back_to = parent.back_to.or(rest.get(1..));
                    }
                    allow(size.is_multiple_of(base_size), base_size)?;
                    count = bytes.count.checked_div(base_size.into()).unwrap_or(0);
                    continue;
                }
                COMPOUND => {
                    let [member_count] = take(&mut rest)?;
                    allow(member_count > 0, member_count)?;
                    let compounds = Compounds {
                        at,
                        count,
                        size,
                        members: rest,
                        member_count,
                        done: (0, 0),
                        back_to: None,
                    };
                    allow(open.push(compounds).is_ok(), class)?;
                }
                OTHER => allow(visit(bytes), class)?,
                _ => return Err(class.into()),
            }
            (at, count) = loop {
                let Some(compounds) = open.last_mut() else { return Ok(()) };
                match compounds.next_member(&mut rest, repeats)? {
                    Some(at) => break (at, 1),
                    None => _ = open.pop(),
                }
            };
        }
    }
}

impl<'a> Compounds<'a> {
    /// Where the next member starts. `rest` is left at its type.
    fn next_member(&mut self, rest: &mut &'a [u32], repeats: bool) -> Parsed<Option<u64>> {
        *rest = self.back_to.take().unwrap_or(rest);
        if self.done.0 == self.member_count {
            if !repeats || self.count <= 1 {
                return Ok(None);
            }
            self.at = self.at.wrapping_add(self.size.into());
            (self.count, self.done, *rest) = (self.count.wrapping_sub(1), (0, 0), self.members);
        }
        let [offset] = take(rest)?;
        let [_class, size] = take(&mut { *rest })?;
        let end = |start: u32| start.checked_add(size).filter(|&end| end <= self.size);
        end(offset).ok_or(offset)?;
        self.done = (self.done.0.wrapping_add(1), end(self.done.1).ok_or(size)?);
        Ok(Some(self.at.wrapping_add(offset.into())))
    }
}
