//! Input: an object header at address 0, and the bytes that its continuations point into. The last
//! byte also chooses the size of the block that the header is rewritten over.

use h5wire::Context;
use h5wire::header::ObjectHeaderRef;
use h5wire_alloc::{FormatContext, FormatResult, ObjectFormat, ObjectHeader};

pub fn run(input: &[u8]) {
    if let Ok((header, size)) = ObjectHeader::decode_any(input) {
        assert!(ObjectHeader::decode_any(&input[..size - 1]).is_err());
        header.recorded_times();
    }
    let Ok(header) = whole_header(input, Context::default().with_checksums(false)) else { return };
    let block = usize::from(input[input.len() - 1]);
    let (own, other) = match input[0] {
        1 => (ObjectFormat::Legacy, ObjectFormat::Modern),
        _ => (ObjectFormat::Modern, ObjectFormat::Legacy),
    };

    let bytes = header.encode_for(own, 1).unwrap();
    assert_eq!(ObjectHeader::decode_any(&bytes).unwrap(), (header.clone(), bytes.len()));
    if let Some(image) = rewrite(&header, own, block) {
        assert_eq!(whole_header(&image, Context::default()).unwrap(), header);
    }
    if let Some(image) = rewrite(&header, other, block) {
        let converted = whole_header(&image, Context::default()).unwrap();
        assert_eq!(converted.messages.len(), header.messages.len());
        for (new, old) in converted.messages.iter().zip(&header.messages) {
            assert!(new.msg_type == old.msg_type && new.data.starts_with(&old.data));
        }
    }
}

fn whole_header(image: &[u8], context: Context) -> FormatResult<ObjectHeader> {
    let view = ObjectHeaderRef::parse(image, context)?;
    let chunks = view.chunks(image.len() as u64, |next| image.get(next.address.try_into().ok()?..));
    ObjectHeader::from_chunks(view.prefix(), chunks)
}

/// Header chunk 0 in `block` bytes, with the continuation chunk right behind it.
fn rewrite(header: &ObjectHeader, format: ObjectFormat, block: usize) -> Option<Vec<u8>> {
    let ctx = FormatContext::default_v3();
    let plan = header.plan_chunks_in(format, block, &ctx).ok()?;
    let (first, rest) = header.encode_chunked(&plan, format, &ctx, block as u64, 1).unwrap();
    let rest = rest.unwrap_or_default();
    assert_eq!((first.len(), rest.len()), (block, plan.continuation_size));
    Some([first, rest].concat())
}
