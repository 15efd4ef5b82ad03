//! The messages of the superblock extension.

use nom::Parser;

use crate::internal::{Parameter, all_ones};
use crate::wire::{self, Parsed, byte, ensure, le_u16};
use crate::{Context, Coords, Reason, Result, Structure};

const MAX_SHARED_INDEXES: u8 = 8;

/// The K values that size version 1 B-tree nodes, each of which holds up to 2K entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BTreeK {
    /// For the nodes of a data chunk index.
    pub chunk: u16,
    /// For the nodes of a group's B-tree.
    pub group_internal: u16,
    /// For symbol table nodes.
    pub group_leaf: u16,
}

impl Default for BTreeK {
    /// The values of a file that states none.
    fn default() -> Self {
        Self { chunk: 32, group_internal: 16, group_leaf: 4 }
    }
}

impl BTreeK {
    /// Parses a message's body.
    pub fn parse(body: &[u8], context: Context) -> Result<Self> {
        wire::parse(body, context, Structure::BTreeK, |input| {
            let (input, _) = wire::version(input, 0, 0)?;
            (
                nonzero(Parameter::ChunkK),
                nonzero(Parameter::GroupInternalK),
                nonzero(Parameter::GroupLeafK),
            )
                .map(|(chunk, group_internal, group_leaf)| Self {
                    chunk,
                    group_internal,
                    group_leaf,
                })
                .parse(input)
        })
    }
}

/// A 16-bit field that cannot be 0.
pub(crate) fn nonzero<'a>(parameter: Parameter) -> impl Fn(&'a [u8]) -> Parsed<'a, u16> {
    move |input| {
        let (rest, value) = le_u16(input)?;
        ensure(value != 0, input, parameter, value)?;
        Ok((rest, value))
    }
}

/// A shared message table message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SharedTable {
    /// The address of the table.
    pub address: u64,
    /// The number of indexes in it.
    pub index_count: u8,
}

impl SharedTable {
    /// Parses a message's body.
    pub fn parse(body: &[u8], context: Context) -> Result<Self> {
        wire::parse(body, context, Structure::SharedTable, |input| {
            let (input, _) = wire::version(input, 0, 0)?;
            let (at_count, address) = wire::defined_address(input, context)?;
            let (rest, index_count) = byte(at_count)?;
            let is_allowed = (1..=MAX_SHARED_INDEXES).contains(&index_count);
            ensure(is_allowed, at_count, Parameter::IndexCount, index_count)?;
            Ok((rest, Self { address, index_count }))
        })
    }
}

/// A driver info message.
#[derive(Clone, Copy, Debug)]
pub struct DriverInfoRef<'a> {
    name: [u8; 8],
    data: &'a [u8],
}

impl<'a> DriverInfoRef<'a> {
    /// Parses a message's body.
    pub fn parse(body: &'a [u8], context: Context) -> Result<Self> {
        wire::parse(body, context, Structure::DriverInfo, |input| {
            let (input, (name, len)) =
                (driver_name, nonzero(Parameter::DriverInfoSize)).parse(input)?;
            wire::take(input, len).map(|(rest, data)| (rest, Self { name, data }))
        })
    }

    /// Parses the first bytes of a body, as far as the name.
    pub(crate) fn parse_name(head: &[u8], context: Context) -> Result<[u8; 8]> {
        wire::parse(head, context, Structure::DriverInfo, driver_name)
    }

    /// The driver's name, such as `NCSAfami`.
    pub fn name(self) -> [u8; 8] {
        self.name
    }

    /// The driver's own settings.
    pub fn data(self) -> &'a [u8] {
        self.data
    }
}

fn driver_name(input: &[u8]) -> wire::Parsed<'_, [u8; 8]> {
    wire::array(wire::version(input, 0, 0)?.0)
}

/// A cache image message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheImage {
    /// The address of the image, once it is written.
    pub address: Option<u64>,
    /// Its length.
    pub length: u64,
}

impl CacheImage {
    /// Parses a message's body.
    pub fn parse(body: &[u8], context: Context) -> Result<Self> {
        wire::parse(body, context, Structure::CacheImage, |input| {
            let (input, _) = wire::version(input, 0, 0)?;
            let (input, address) = wire::address(input, context)?;
            wire::length(input, context).map(|(rest, length)| (rest, Self { address, length }))
        })
    }
}

/// A file space info message, of version 0 or 1.
#[derive(Clone, Copy, Debug)]
pub struct FileSpaceInfoRef<'a> {
    version: u8,
    strategy: u8,
    threshold: u64,
    page_size: Option<u64>,
    page_end_threshold: u16,
    end_before_managers: Option<u64>,
    managers: Coords<'a>,
    undefined: u64,
}

impl<'a> FileSpaceInfoRef<'a> {
    /// Parses a message's body.
    pub fn parse(body: &'a [u8], context: Context) -> Result<Self> {
        const V0_PERSISTENT: u8 = 1;
        const PAGE_SIZES: core::ops::RangeInclusive<u64> = 512..=1 << 30;
        let length = |input| wire::length(input, context);
        wire::parse(body, context, Structure::FileSpaceInfo, |input| {
            let (at_strategy, version) = wire::version(input, 0, 1)?;
            let (input, strategy) = byte(at_strategy)?;
            let strategies = if version == 0 { 1..=4 } else { 0..=3 };
            ensure(strategies.contains(&strategy), at_strategy, Reason::Class, strategy)?;
            let (mut page_end_threshold, mut end_before_managers) = (0, None);
            let (input, threshold, page_size, manager_count) = if version == 0 {
                let (input, threshold) = length(input)?;
                (input, threshold, None, if strategy == V0_PERSISTENT { 6 } else { 0 })
            } else {
                let (at_page_size, (persists, threshold)) = (byte, length).parse(input)?;
                let (input, (page_size, page_end, end)) =
                    (length, le_u16, |input| wire::address(input, context)).parse(at_page_size)?;
                ensure(
                    PAGE_SIZES.contains(&page_size),
                    at_page_size,
                    Parameter::PageSize,
                    page_size,
                )?;
                (page_end_threshold, end_before_managers) = (page_end, end);
                (input, threshold, Some(page_size), if persists == 0 { 0 } else { 12 })
            };
            let (rest, managers) = wire::coords(input, manager_count, context.address_size())?;
            let undefined = all_ones(context.address_size());
            Ok((
                rest,
                Self {
                    version,
                    strategy,
                    threshold,
                    page_size,
                    page_end_threshold,
                    end_before_managers,
                    managers,
                    undefined,
                },
            ))
        })
    }

    /// The version, which decides what [`strategy`](Self::strategy) means.
    pub fn version(self) -> u8 {
        self.version
    }

    /// The code of the free-space strategy, as stored. In version 1, 0 is managers and
    /// aggregators, 1 paged, 2 aggregators and 3 none. In version 0, 1 is persistent managers,
    /// 2 managers, 3 aggregators and 4 none.
    pub fn strategy(self) -> u8 {
        self.strategy
    }

    /// The smallest free section that is tracked.
    pub fn threshold(self) -> u64 {
        self.threshold
    }

    /// The size of a page of file space, from version 1 on.
    pub fn page_size(self) -> Option<u64> {
        self.page_size
    }

    /// The smallest section at the end of a page that is tracked; 0 in version 0.
    pub fn page_end_threshold(self) -> u16 {
        self.page_end_threshold
    }

    /// The end of the file before the free-space managers themselves were allocated.
    pub fn end_before_managers(self) -> Option<u64> {
        self.end_before_managers
    }

    /// The number of slots for free-space managers: none unless free space persists.
    pub fn manager_slots(self) -> usize {
        self.managers.len()
    }

    /// The address of the free-space manager in a slot, if there is one.
    pub fn manager(self, slot: usize) -> Option<u64> {
        self.managers.get(slot).filter(|&address| address != self.undefined)
    }
}
