//! Each message, in each of its versions.

mod attribute;
mod dataset;
mod datatype;
mod extension;
mod group;
mod layout;
mod nested_datatype;
mod small;

use h5wire::message::{MessageBodyRef, MessageFlags, MessageKind};
use h5wire::{Context, Reason, Result};

use crate::build::fault;

/// Where every body here pretends to lie, so that an offset cannot be right by counting from 0.
const BODY_OFFSET: u64 = 1000;

fn parse(kind: MessageKind, body: &[u8], context: Context) -> Result<MessageBodyRef<'_>> {
    MessageBodyRef::parse(kind, MessageFlags::default(), body, context.at(BODY_OFFSET))
}

/// Parses a body that has no padding, and sees that every truncation of it is refused.
#[track_caller]
fn exact(kind: MessageKind, body: &[u8], context: Context) -> MessageBodyRef<'_> {
    for len in 0..body.len() {
        let (reason, offset) = fault(parse(kind, &body[..len], context));
        assert_eq!(reason, Reason::Truncated, "cut to {len}");
        assert!((0..=len as u64).contains(&(offset - BODY_OFFSET)), "cut to {len}");
    }
    parse(kind, body, context).unwrap()
}

/// The view in a variant of `MessageBodyRef`, after `exact`.
macro_rules! view {
    ($kind:ident => $variant:ident, $body:expr) => {
        view!($kind => $variant, $body, h5wire::Context::default())
    };
    ($kind:ident => $variant:ident, $body:expr, $context:expr) => {
        match $crate::message::exact(h5wire::message::MessageKind::$kind, $body, $context) {
            h5wire::message::MessageBodyRef::$variant(view) => view,
            other => panic!("{other:?}"),
        }
    };
}
use view;

/// Each case is a body, the reason to refuse it, and the offset in it of the field at fault.
#[track_caller]
fn assert_faults<const N: usize>(kind: MessageKind, cases: [(Vec<u8>, Reason, u64); N]) {
    for (body, reason, offset) in cases {
        let found = fault(parse(kind, &body, Context::default()));
        assert_eq!(found, (reason, BODY_OFFSET + offset), "{body:?}");
    }
}
