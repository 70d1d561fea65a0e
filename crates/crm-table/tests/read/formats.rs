use std::io::{self, Cursor, Write};

use crm_table::{Contents, Request};
use flate2::{Compression, write::GzEncoder};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::harness::{Trickle, assert_reads, read, show};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn gzip_is_read_through_all_its_members_and_never_in_part() {
    let packed = [gzip("t;v\n1;2,5\n"), gzip("2;3\n")].concat();
    let slowly = Trickle(Cursor::new(packed.clone()));
    let found = show(slowly, "", Request::new(Contents::Series));
    assert_eq!(found, "t|v / 1|2.5 / 2|3");
    let cut = read(&packed[..packed.len() - 6], "", Contents::Series);
    assert!(cut.starts_with("error: cannot read f"), "{cut}");
    assert_eq!(read(gzip("{\"v\":1}"), "", Contents::Series), "v / 1");
}

#[test]
fn gzip_that_unpacks_too_far_is_refused() {
    let member = gzip(&format!("{}\n", " ".repeat(1 << 19)));
    let packed = [gzip("v\n1\n"), member.repeat(4000)].concat();
    assert!(read(packed, "", Contents::Series).contains("TooPacked"));
}

#[test]
fn json_lines() {
    let cases = [
        (
            "{\"t\":\"a,\\\"b\",\"v\":1.120}\n\n{\"v\":963,\"t\":\"Total\"}\n",
            "",
            "t|v / a,\"b|1.12 / Total|963",
        ),
        (
            "{\"t\":1700000000123456789}\n{\"t\":2,\"m\":{\"v\":\"5\"}}\n{\"m\":{\"v\":null}}",
            "",
            "t|m.v / 1700000000123456789|? / 2|5 / |?",
        ),
        ("{\"v\":1}\n{\"v\":2\n", "", "error: line 2…JSON object"),
        ("{\"v\":1}\n{\"v\":2} x\n", "", "error: line 2…JSON object"),
        (
            "// 2024-02-13\n\n{\"v\":1}\n",
            "",
            "error: line 3…JsonBelowText",
        ),
        ("// log\n\n{\"v\":1}\n", "--skip 1", "v / 1"),
        ("j,v\n\"{\"\"a\"\":1}\",2\n", "", "j|v / {\"a\":1}|2"),
        ("[\n {\"v\":1}\n]\n", "", "error: JSON Lines"),
    ];
    assert_reads(Contents::Series, &cases);
}

fn workbook() -> Workbook {
    let mut workbook = Workbook::new();
    workbook.add_worksheet();
    let sheet = workbook.add_worksheet().set_name("Flow").unwrap();
    sheet.write(0, 1, "The Nile, at \"Aswan\"").unwrap();
    sheet.write_row(2, 1, ["day", "flow"]).unwrap();
    let format = Format::new().set_num_format("dd/mm/yyyy");
    for (row, time) in (3..).zip(["2024-02-01", "2024-02-02T06:30:00", "2024-02-03"]) {
        let time = ExcelDateTime::parse_from_str(time).unwrap();
        sheet.write_with_format(row, 1, &time, &format).unwrap();
    }
    sheet.write(3, 2, 1.125).unwrap().write(5, 2, 963).unwrap();
    let other = workbook.add_worksheet().set_name("Other").unwrap();
    other.write(0, 0, 7).unwrap().write(4, 0, "oops").unwrap();
    workbook
}

#[test]
fn a_workbook_reads_like_its_export() {
    let bytes = workbook().save_to_buffer().unwrap();
    let sheet = |flag| read(&bytes, flag, Contents::Series);
    let flow = "day|flow / 2024-02-01|1.125 / 2024-02-02 06:30:00|? / 2024-02-03|963";
    assert_eq!([sheet(""), sheet("--sheet 2")], [flow; 2]);
    assert!(sheet("--sheet other").contains("line 5, column 1: \"oops\""));
    assert!(sheet("--sheet x").contains("Sheet1, Flow, Other"));
    assert!(read(&bytes[..500], "", Contents::Series).contains("workbook"));
}

#[test]
fn a_sheet_whose_cells_are_out_of_order_is_refused() {
    let bytes = workbook().save_to_buffer().unwrap();
    for place in ["r=\"A4\"", "r=\"B4\""] {
        let mut archive = ZipArchive::new(Cursor::new(&bytes)).unwrap();
        let mut changed = ZipWriter::new(Cursor::new(Vec::new()));
        for index in 0..archive.len() {
            let mut part = archive.by_index(index).unwrap();
            let text = io::read_to_string(&mut part).unwrap();
            let (name, text) = (part.name().unwrap(), text.replace("r=\"C4\"", place));
            changed
                .start_file(name, SimpleFileOptions::DEFAULT)
                .unwrap();
            changed.write_all(text.as_bytes()).unwrap();
        }
        let found = read(changed.finish().unwrap().get_ref(), "", Contents::Series);
        assert!(found.contains("out of order"), "{found}");
    }
}

#[test]
fn a_workbook_that_unpacks_too_far_is_refused() {
    let mut bytes = workbook().save_to_buffer().unwrap();
    // The size of the first part, in the archive's index.
    let size = bytes.windows(4).position(|w| w == b"PK\x01\x02").unwrap() + 24;
    bytes[size..size + 4].copy_from_slice(&(1u32 << 31).to_le_bytes());
    assert!(read(&bytes, "", Contents::Series).contains("WorkbookTooLarge"));
    bytes[size..size + 4].copy_from_slice(&5u32.to_le_bytes());
    assert!(read(&bytes, "", Contents::Series).contains("Workbook("));

    let mut sparse = Workbook::new();
    let sheet = sparse.add_worksheet();
    sheet.write_column(0, 0, 0..70_000).unwrap();
    sheet.write(0, 16_000, 1).unwrap();
    let bytes = sparse.save_to_buffer().unwrap();
    assert!(read(bytes, "", Contents::Series).contains("WorkbookTooLarge"));
}
