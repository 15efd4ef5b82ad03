//! The flag bits and codes that both the parsers and the encoders use, by structure.

pub mod header {
    pub const SIZE_WIDTH: u8 = 0x03;
    pub const ORDER_TRACKED: u8 = 0x04;
    pub const ORDER_INDEXED: u8 = 0x08;
    pub const HAS_THRESHOLDS: u8 = 0x10;
    pub const HAS_TIMES: u8 = 0x20;
}

pub mod mapping {
    pub const SHARED_FILE: u8 = 0x01;
    pub const SHARED_DATASET: u8 = 0x02;
    pub const SAME_FILE: u8 = 0x04;
    /// The file name that stands for the virtual dataset's own.
    pub const THIS_FILE: &[u8] = b".";
}

pub mod attribute {
    pub const SHARED_DATATYPE: u8 = 0x01;
    pub const SHARED_DATASPACE: u8 = 0x02;
}

pub mod pointer {
    pub const IN_HEAP: u8 = 1;
    pub const COMMITTED: u8 = 2;
}

pub mod reference {
    pub const NULL: u8 = 0;
    pub const OLD_REGION: u8 = 1;
    pub const OBJECT: u8 = 2;
    pub const REGION: u8 = 3;
    pub const ATTRIBUTE: u8 = 4;
    pub const EXTERNAL_FLAG: u8 = 0x01;
    /// An element's type, flags, blob size and heap index.
    pub const FIXED_FIELDS: u8 = 10;
}

pub mod datatype {
    pub const BIG_ENDIAN: u8 = 0x01;
    pub const SIGNED: u8 = 0x08;
    pub const NORMALIZATION_SHIFT: u8 = 4;
    pub const VAX_ORDER: u8 = 0x40;
    pub const VARIABLE_STRING: u8 = 1;
    pub const HOMOGENEOUS_RECTANGULAR: u8 = 0x01;
}

pub mod fill_value {
    pub const TIME_MASK: u8 = 0x03;
    pub const FILL_TIME_SHIFT: u8 = 2;
    pub const IS_UNDEFINED: u8 = 0x10;
    pub const HAS_VALUE: u8 = 0x20;
}

pub mod filter {
    pub const IS_OPTIONAL: u16 = 0x01;
}

pub mod info {
    pub const ORDER_TRACKED: u8 = 0x01;
    pub const ORDER_INDEXED: u8 = 0x02;
    pub const HAS_THRESHOLDS: u8 = 0x01;
    pub const HAS_ESTIMATES: u8 = 0x02;
}

pub mod layout {
    pub const UNFILTERED_EDGES: u8 = 0x01;
    pub const FILTERED_SINGLE_CHUNK: u8 = 0x02;
    /// The width of a dimension before version 4.
    pub const OLD_DIM_WIDTH: u8 = 4;
}

pub mod link {
    pub const NAME_WIDTH: u8 = 0x03;
    pub const HAS_CREATION_INDEX: u8 = 0x04;
    pub const HAS_CLASS: u8 = 0x08;
    pub const HAS_CHARSET: u8 = 0x10;
    pub const HARD: u8 = 0;
    pub const SOFT: u8 = 1;
    pub const EXTERNAL: u8 = 64;
}

pub mod selection {
    pub const NONE: u32 = 0;
    pub const POINTS: u32 = 1;
    pub const HYPERSLAB: u32 = 2;
    pub const ALL: u32 = 3;
    pub const REGULAR_FLAG: u8 = 0x01;
}
