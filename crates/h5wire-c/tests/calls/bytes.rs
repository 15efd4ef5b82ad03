use std::ptr::null;

use serde_json::{Value, json};

use super::*;

unsafe extern "C" fn keep_run(elements: *mut c_void, start: u64, count: u64) -> c_int {
    unsafe { &mut *elements.cast::<Vec<u64>>() }.extend(start..start + count);
    0
}

unsafe extern "C" fn keep_continuation(pending: *mut c_void, at: *const h5wire_message) -> c_int {
    let (pending, message) = unsafe { (&mut *pending.cast::<Vec<(u64, u64)>>(), *at) };
    let next = (message.continuation_address, message.continuation_size);
    pending.extend((message.kind == 0x10).then_some(next));
    message.status as c_int
}

#[test]
fn selections_are_libhdf5s() {
    for line in std::fs::read_to_string(format!("{FIXTURES}/selections.jsonl")).unwrap().lines() {
        let expected: Value = serde_json::from_str(line).unwrap();
        let images = expected["images"].as_object().unwrap().values();
        for bytes in images.filter_map(Value::as_str).map(|image| hex::decode(image).unwrap()) {
            let (start, size, mut parsed) = (bytes.as_ptr().cast(), bytes.len(), zeroed());
            call!(h5wire_parse_selection(start, size, &mut parsed)).unwrap();
            assert_eq!(parsed.encoded_size, size);
            let unlimited = expected["unlim_dim"].as_i64().unwrap_or(-1);
            assert_eq!(i64::from(parsed.unlimited_dimension), unlimited);
            if unlimited < 0 && !["all", "none"].contains(&expected["kind"].as_str().unwrap()) {
                let rank = parsed.rank as usize;
                assert!(parsed.has_bounds && parsed.has_element_count);
                assert_eq!(json!([parsed.low[..rank], parsed.high[..rank]]), expected["bounds"]);
                assert_eq!(parsed.element_count, expected["npoints"]);
            }
            let error = call!(h5wire_parse_selection(start, size - 1, &mut parsed)).unwrap_err();
            assert_eq!(error.status, H5WIRE_TRUNCATED);

            if expected["elements"].is_array() {
                let shape: Vec<u64> = serde_json::from_value(expected["dims"].clone()).unwrap();
                let (mut elements, rank) = (Vec::<u64>::new(), shape.len());
                let to = (&raw mut elements).cast();
                call!(h5wire_selection_runs(start, size, shape.as_ptr(), rank, Some(keep_run), to))
                    .unwrap();
                assert_eq!(json!(elements), expected["elements"]);
            }
        }
    }
}

#[test]
fn headers_have_libhdf5s_chunks() {
    for name in ["header_continuations_v1", "header_continuations_v2", "sizes_4_4"] {
        let expected = std::fs::read(format!("{FIXTURES}/{name}.json")).unwrap();
        let expected: Value = serde_json::from_slice(&expected).unwrap();
        let narrow = h5wire_format { address_size: 4, length_size: 4, flags: 0 };
        let format = if name == "sizes_4_4" { &raw const narrow } else { null() };
        let bytes = &Opened::new(name).card.bytes;
        for object in expected["objects"].as_array().unwrap() {
            let first = &bytes[object["address"].as_u64().unwrap() as usize..];
            let (first, len, mut header) = (first.as_ptr().cast(), first.len(), zeroed());
            let mut pending = Vec::<(u64, u64)>::new();
            let (visit, to) = (Some(keep_continuation as _), &raw mut pending);
            call!(h5wire_parse_header(first, len, format, &mut header, visit, to.cast())).unwrap();
            let (mut chunks, mut total) = (1, header.size);
            while let Some((address, size)) = unsafe { (*to).pop() } {
                (chunks, total) = (chunks + 1, total + size);
                let (next, size) = (bytes[address as usize..].as_ptr().cast(), size as usize);
                call!(h5wire_parse_continuation(first, len, next, size, format, visit, to.cast()))
                    .unwrap();
            }
            let found = json!({"version": header.version, "chunks": chunks, "size": total});
            assert_eq!(found, object["header"]);
        }
    }
}
