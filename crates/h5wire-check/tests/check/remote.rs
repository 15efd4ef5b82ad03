//! Checks through a sparse source. The example `remote` has the large files.

use h5wire_check::{check, check_bytes};

use crate::driver::drive;
use crate::image::{fixtures, options};

const A_PAGE_AT_A_TIME: (u64, u64) = (1 << 20, 4096);

#[test]
fn reports_equal_those_of_the_whole_file() {
    let options = options(|o| (o.deep, o.byte_map) = (true, true));
    let names = ["example", "chunks_layout_v4", "user_block", "shared_messages_list", "records"];
    for name in names {
        let whole = std::fs::read(fixtures().join(name).with_extension("h5")).unwrap();
        let mut damaged = whole.clone();
        damaged.iter_mut().skip(5000).step_by(701).for_each(|byte| *byte ^= 0x55);
        for file in [&whole[..], &damaged, &whole[..whole.len() / 2], &whole[9..], &[]] {
            let (report, traffic) =
                drive(file, A_PAGE_AT_A_TIME, |it| check(it, &options)).unwrap();
            assert_eq!(report, Ok(check_bytes(file, &options)), "{name}");
            assert_eq!(traffic.bytes_fetched_twice, 0);
            assert!(file.is_empty() || traffic.passes > 1 && traffic.reads > 0);
        }
    }
}
