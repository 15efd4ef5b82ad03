use serde_json::{Value, json};

use super::*;

fn each_object(mut check: impl FnMut(&Opened, u64, &Value)) {
    for entry in std::fs::read_dir(FIXTURES).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        let Some(name) = name.strip_suffix(".h5") else { continue };
        let expected = std::fs::read(path.with_extension("json")).unwrap();
        let (opened, expected) = (Opened::new(name), serde_json::from_slice::<Value>(&expected));
        for object in expected.unwrap()["objects"].as_array().unwrap() {
            check(&opened, object["address"].as_u64().unwrap(), object);
        }
    }
}

unsafe extern "C" fn keep_link(links: *mut c_void, link: *const h5wire_link) -> c_int {
    let (links, link) = unsafe { (&mut *links.cast::<Value>(), *link) };
    links[text(link.name)] = match link.kind {
        h5wire_link_kind::H5WIRE_LINK_HARD => json!(link.address),
        h5wire_link_kind::H5WIRE_LINK_SOFT => json!({"path": text(link.path)}),
        h5wire_link_kind::H5WIRE_LINK_EXTERNAL => {
            json!({"file": text(link.file), "path": text(link.path)})
        }
        h5wire_link_kind::H5WIRE_LINK_USER => json!({"user": 200}),
    };
    0
}

unsafe extern "C" fn keep_name(names: *mut c_void, name: *const c_char) -> c_int {
    unsafe { &mut *names.cast::<Vec<String>>() }.push(text(name));
    0
}

unsafe extern "C" fn keep_data(all: *mut c_void, data: *const c_void, size: usize) -> c_int {
    unsafe { (*all.cast::<Vec<u8>>()).extend(std::slice::from_raw_parts(data.cast::<u8>(), size)) };
    0
}

fn links(opened: &Opened, group: u64, size: usize) -> (Value, Result) {
    let (mut links, mut buffer) = (json!({}), vec![0; size]);
    let (buffer, context) = (buffer.as_mut_ptr(), (&raw mut links).cast());
    let outcome =
        call!(h5wire_list_links(opened.file, group, buffer, size, Some(keep_link), context));
    (links, outcome)
}

fn check_info(info: &h5wire_info, expected: &Value) {
    let shape = json!(info.shape[..info.rank as usize]);
    let is_null = info.rank == 0 && info.element_count == 0;
    assert_eq!(if is_null { Value::Null } else { shape }, expected["shape"]);
    let class = format!("{:?}", info.datatype.type_class).to_lowercase();
    let class = class.replace("h5wire_class_", "").replace("sequence", "vlen");
    assert_eq!(class, expected["datatype"]["class"]);
    let size = expected["datatype"]["size"].as_u64();
    assert!(size.is_none_or(|size| size == u64::from(info.datatype.size)));
}

#[test]
fn links_are_libhdf5s() {
    each_object(|opened, address, object| {
        if object["kind"] == "group" {
            let (links, outcome) = links(opened, address, 1 << 16);
            outcome.unwrap();
            assert_eq!(links, object["links"]);
        }
    });
}

#[test]
fn a_name_that_does_not_fit_hides_no_other() {
    let opened = Opened::new("links_v2");
    let root = opened.find("").unwrap().address;
    let (some, outcome) = links(&opened, root, 6);
    let error = outcome.unwrap_err();
    assert_eq!((error.status, &some["alias"]), (H5WIRE_BUFFER_TOO_SMALL, &json!(441)));
    assert!(links(&opened, root, error.needed as usize - 1).1.is_err());
    links(&opened, root, error.needed as usize).1.unwrap();
}

#[test]
fn attributes_are_libhdf5s() {
    let (mut buffer, mut out) = (vec![0; 1 << 16], vec![0f64; 1 << 14]);
    each_object(|opened, address, object| {
        let (file, mut names) = (opened.file, Vec::<String>::new());
        let (start, context) = (buffer.as_mut_ptr(), (&raw mut names).cast());
        call!(h5wire_list_attributes(file, address, start, 1 << 16, Some(keep_name), context))
            .unwrap();
        assert_eq!(names.len(), object["attributes"].as_object().unwrap().len());
        for name in names.iter().take(50) {
            let (expected, name, mut info) = (&object["attributes"][name], c(name), zeroed());
            let (name, to, size, mut len) = (name.as_ptr(), out.as_mut_ptr(), 8 << 14, 0);
            call!(h5wire_attribute_info(file, address, name, &mut info)).unwrap();
            check_info(&info, expected);
            let Some(values) = expected["values"].as_array() else { continue };
            if values.first().is_some_and(Value::is_string) && !info.datatype.is_number {
                call!(h5wire_read_attribute_strings(
                    file,
                    address,
                    name,
                    to.cast(),
                    size,
                    &mut len
                ))
                .unwrap();
                let all = unsafe { std::slice::from_raw_parts(to.cast(), len as usize) };
                let all = String::from_utf8_lossy(all);
                assert_eq!(json!(all.split_terminator('\0').collect::<Vec<_>>()), json!(values));
            } else if values.iter().all(|value| value.as_f64().is_some_and(|n| n.abs() < 1e15))
                && info.datatype.is_number
            {
                let (number, to) = (H5WIRE_DOUBLE, to.cast());
                call!(h5wire_read_attribute_numbers(
                    file, address, name, number, to, size, &mut len
                ))
                .unwrap();
                let expected: Vec<_> = values.iter().filter_map(Value::as_f64).collect();
                assert_eq!(out[..len as usize / 8], expected);
            }
        }
    });
}

#[test]
fn datasets_are_libhdf5s_in_one_buffer_and_through_a_window() {
    each_object(|opened, address, object| {
        let Some(crc32) = object["crc32"].as_u64() else { return };
        let info = opened.info(address);
        check_info(&info, object);
        let mut request = opened.request(object["path"].as_str().unwrap());
        let mut whole = vec![0; info.element_count as usize * info.datatype.size as usize];
        match opened.read(&request, &mut whole) {
            Err(error) if text(error.code.as_ptr()) == "missing-filter" => return,
            outcome => outcome.unwrap(),
        }
        assert_eq!(crc32, u64::from(crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(&whole)));

        request.work_size = info.least_work_size as usize;
        let mut streamed = Vec::<u8>::new();
        (request.consume, request.context) = (Some(keep_data as _), (&raw mut streamed).cast());
        opened.read(&request, &mut vec![0; whole.len() / 3 + info.datatype.size as usize]).unwrap();
        assert_eq!(streamed, whole);
    });
}

#[test]
fn a_slice_is_read_as_any_number() {
    let opened = Opened::new("layouts_latest");
    let axes =
        [(1, 2, 2), (2, 1, 0)].map(|(start, count, step)| h5wire_axis { start, count, step });
    let request = h5wire_request { axes: axes.as_ptr(), rank: 2, ..opened.request("compact") };
    let mut whole = [0; 40];
    opened.read(&opened.request("compact"), &mut whole).unwrap();
    let expected = [7, 17].map(|index| i16::from_le_bytes(whole.as_chunks().0[index]));
    macro_rules! check {
        ($($number:ident $type:ty),*) => {$(
            let (mut out, mut len) = ([0 as $type; 2], 0);
            let (to, size) = (out.as_mut_ptr().cast(), size_of_val(&out));
            call!(h5wire_read_numbers(opened.file, &request, $number, to, size, &mut len)).unwrap();
            assert_eq!((out, len), (expected.map(|value| value as $type), size as u64));
        )*};
    }
    check!(H5WIRE_INT8 i8, H5WIRE_INT16 i16, H5WIRE_INT32 i32, H5WIRE_INT64 i64, H5WIRE_FLOAT f32);
    check!(H5WIRE_UINT8 u8, H5WIRE_UINT16 u16, H5WIRE_UINT32 u32, H5WIRE_UINT64 u64);
    check!(H5WIRE_DOUBLE f64);
}

#[test]
fn narrower_numbers_are_the_same_in_the_least_memory() {
    let mut count = 0;
    each_object(|opened, address, object| {
        if object["filters"].is_null() || object["crc32"].is_null() {
            return;
        }
        let (info, request) =
            (opened.info(address), opened.request(object["path"].as_str().unwrap()));
        let read = |work_size| {
            let (request, len) = (h5wire_request { work_size, ..request }, info.element_count);
            let mut out = vec![0u32; len as usize];
            let (to, size) = (out.as_mut_ptr().cast(), size_of_val(&out[..]));
            let outcome = call!(h5wire_read_numbers(
                opened.file,
                &request,
                H5WIRE_FLOAT,
                to,
                size,
                null_mut()
            ));
            outcome.map(|()| out).map_err(|error| error.status)
        };
        assert_eq!(read(info.least_work_size as usize), read(info.work_size as usize));
        count += usize::from(info.least_work_size < info.work_size);
    });
    assert!(count > 0);
}

#[test]
fn a_failed_read_of_the_device_can_be_repeated() {
    let opened = Opened::new("chunks_btree_v1");
    let root = opened.find("/").unwrap().address;
    let (names, _) = links(&opened, root, 256);
    let request = opened.request(names.as_object().unwrap().keys().next().unwrap());
    let mut out = vec![0; 1 << 20];
    opened.card.failure.set(-5);
    let error = opened.read(&request, &mut out).unwrap_err();
    assert_eq!((error.status, error.callback_result), (H5WIRE_DEVICE, -5));
    opened.card.failure.set(0);
    opened.read(&request, &mut out).unwrap();
}

#[test]
fn an_error_has_a_number_an_offset_and_a_sentence() {
    let mut bytes = Opened::new("superblock_v2").card.bytes.clone();
    bytes[44] ^= 1;
    let (mut file, start) = (zeroed(), bytes.as_ptr().cast());
    let error = call!(h5wire_open_bytes(&mut file, start, bytes.len(), 0)).unwrap_err();
    assert_eq!((error.status as i32, error.offset), (3, 44));
    assert_eq!(text(error.code.as_ptr()), "bad-checksum");
    assert!(text(error.message.as_ptr()).starts_with("superblock at byte 44: the checksum"));
    call!(h5wire_open_bytes(&mut file, start, bytes.len(), H5WIRE_SKIP_CHECKSUMS)).unwrap();
    assert!(h5wire::Reason::ALL.iter().all(|reason| reason.code().len() < error.code.len()));
}
