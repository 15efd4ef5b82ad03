use std::ptr::null;

use super::*;

#[track_caller]
fn refused(outcome: Result, message: &str) {
    let error = outcome.unwrap_err();
    assert_eq!((error.status, &*text(error.message.as_ptr())), (H5WIRE_BAD_ARGUMENT, message));
}

#[test]
fn a_file_must_be_open_and_where_it_was_opened() {
    let (opened, mut object) = (Opened::new("example"), zeroed());
    let mut find = |file| call!(h5wire_find(file, c"run".as_ptr(), &mut object));
    refused(find(null()), "`file` is NULL");
    refused(find(opened.file.wrapping_byte_add(1)), "`file` is not aligned for its type");
    refused(find(&zeroed()), "`file` is not open, or was moved");
    refused(find(&unsafe { opened.file.read() }), "`file` is not open, or was moved");
    find(opened.file).unwrap();
    refused(call!(h5wire_open(opened.file, &zeroed(), 0)), "`source->read` is NULL");
    refused(find(opened.file), "`file` is not open, or was moved");
}

#[test]
fn pointers_lengths_and_constants_are_checked() {
    let opened = Opened::new("example");
    let (file, request, mut out) = (opened.file, opened.request("run/temperature"), [0f64; 1200]);
    let out = out.as_mut_ptr().cast::<c_void>();
    let read = |request, number, out, size| {
        call!(h5wire_read_numbers(file, &request, number, out, size, null_mut()))
    };
    let with = |request| read(request, H5WIRE_FLOAT, out, 4800);
    let into = |out, size| read(request, H5WIRE_FLOAT, out, size);
    with(request).unwrap();
    refused(read(request, 0, out, 4800), "`number` is not one of the number types");
    refused(into(null_mut(), 4800), "`out` is NULL");
    refused(into(out.wrapping_add(1), 4800), "`out` is not aligned for its type");
    refused(into(out, usize::MAX), "`out` has a length that no object can have");
    refused(into(file.cast(), 8), "`out` overlaps another argument");
    refused(into(request.work.wrapping_add(3), 4), "`work` overlaps another argument");
    refused(with(h5wire_request { rank: 2, ..request }), "`axes` is NULL");
    refused(with(h5wire_request { rank: 33, ..request }), "`rank` is above 32");
    refused(call!(h5wire_find(file, null(), &mut zeroed())), "`path` is NULL");
    refused(call!(h5wire_find(file, c"".as_ptr(), null_mut())), "`object` is NULL");
    refused(call!(h5wire_open_bytes(&mut zeroed(), out, 8, 4)), "`flags` has an unknown bit");
    refused(call!(h5wire_open_bytes(out.cast(), out, 8, 0)), "`file` overlaps another argument");
    refused(call!(h5wire_list_links(file, 0, null_mut(), 0, None, out)), "`visit` is NULL");
    let without_error = unsafe { h5wire_find(file, c"no".as_ptr(), &mut zeroed(), null_mut()) };
    assert_eq!(without_error, H5WIRE_NOT_FOUND);
}

#[test]
fn memory_that_is_too_small_says_what_will_do() {
    let opened = Opened::new("example");
    let request = opened.request("run/temperature");
    let error = opened.read(&request, &mut [0; 4799]).unwrap_err();
    assert_eq!((error.status, error.needed), (H5WIRE_BUFFER_TOO_SMALL, 4800));
    let least = opened.info(request.dataset).least_work_size;
    let with = |size| opened.read(&h5wire_request { work_size: size, ..request }, &mut [0; 4800]);
    for size in [0, least as usize - 1] {
        let error = with(size).unwrap_err();
        assert_eq!((error.status, error.needed), (H5WIRE_WORK_TOO_SMALL, least));
    }
    with(least as usize).unwrap();
}

#[test]
fn a_callback_can_stop_a_read() {
    extern "C" fn stop(_: *mut c_void, _: *const c_void, _: usize) -> c_int {
        7
    }
    let opened = Opened::new("example");
    let request = h5wire_request { consume: Some(stop), ..opened.request("run/temperature") };
    let error = opened.read(&request, &mut [0; 4]).unwrap_err();
    assert_eq!((error.status, error.callback_result), (H5WIRE_STOPPED, 7));
}
