//! The codes in a message's envelope.

use core::fmt;

/// The type of a header message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MessageKind(pub u16);

macro_rules! kinds {
    ($($constant:ident $code:literal $name:literal,)*) => {
        impl MessageKind {
            $(#[doc = concat!("The ", $name, " message.")] pub const $constant: Self = Self($code);)*

            /// The name of a type that the format defines.
            pub fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($code => Some($name),)*
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    NIL 0x00 "NIL",
    DATASPACE 0x01 "dataspace",
    LINK_INFO 0x02 "link info",
    DATATYPE 0x03 "datatype",
    OLD_FILL_VALUE 0x04 "old fill value",
    FILL_VALUE 0x05 "fill value",
    LINK 0x06 "link",
    EXTERNAL_FILES 0x07 "external files",
    LAYOUT 0x08 "layout",
    GROUP_INFO 0x0a "group info",
    FILTER_PIPELINE 0x0b "filter pipeline",
    ATTRIBUTE 0x0c "attribute",
    COMMENT 0x0d "comment",
    OLD_MODIFICATION_TIME 0x0e "old modification time",
    SHARED_TABLE 0x0f "shared message table",
    CONTINUATION 0x10 "continuation",
    SYMBOL_TABLE 0x11 "symbol table",
    MODIFICATION_TIME 0x12 "modification time",
    BTREE_K 0x13 "B-tree K values",
    DRIVER_INFO 0x14 "driver info",
    ATTRIBUTE_INFO 0x15 "attribute info",
    REFERENCE_COUNT 0x16 "reference count",
    FILE_SPACE_INFO 0x17 "file space info",
    CACHE_IMAGE 0x18 "cache image",
}

impl MessageKind {
    /// Whether a [`SharedMessage`](super::SharedMessage) can stand in for a message of this type.
    pub fn is_shareable(self) -> bool {
        matches!(
            self,
            Self::DATASPACE
                | Self::DATATYPE
                | Self::OLD_FILL_VALUE
                | Self::FILL_VALUE
                | Self::FILTER_PIPELINE
                | Self::ATTRIBUTE
        )
    }
}

impl fmt::Display for MessageKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name().unwrap_or("unknown"))
    }
}

/// The flags of a header message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MessageFlags(pub u8);

impl MessageFlags {
    /// The message never changes.
    pub const CONSTANT: Self = Self(0x01);
    /// The body is a pointer to the real message.
    pub const SHARED: Self = Self(0x02);
    /// The message must not be shared.
    pub const NEVER_SHARE: Self = Self(0x04);
    /// A writer that does not know the type must refuse the object.
    pub const FAIL_IF_UNKNOWN_AND_WRITING: Self = Self(0x08);
    /// A writer that does not know the type must set [`WAS_UNKNOWN`](Self::WAS_UNKNOWN).
    pub const MARK_IF_UNKNOWN: Self = Self(0x10);
    /// A writer that did not know the type changed the object.
    pub const WAS_UNKNOWN: Self = Self(0x20);
    /// Other headers may point to this message.
    pub const SHAREABLE: Self = Self(0x40);
    /// Any reader that does not know the type must refuse the object.
    pub const FAIL_IF_UNKNOWN: Self = Self(0x80);

    /// The flags that are valid on any message, in any combination.
    pub(crate) const ALWAYS_ALLOWED: u8 = Self::CONSTANT.0
        | Self::NEVER_SHARE.0
        | Self::FAIL_IF_UNKNOWN_AND_WRITING.0
        | Self::MARK_IF_UNKNOWN.0;

    /// Whether all of `flags` are set.
    #[inline]
    pub fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }
}
