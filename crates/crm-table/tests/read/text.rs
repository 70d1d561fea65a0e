use std::io::{self, Cursor, Read};

use crm_table::{Contents, Request};

use crate::harness::{Trickle, assert_reads, read, show};

const CLEAN: &str = "year|flow / 1871|1120.5 / 1872|? / 1873|-963";
const SAVED_FORMS: [&str; 19] = [
    "year,flow\n1871,1120.5 m3/s\n1872,\n1873,-963 m3/s\nTotal,157.5 m3/s\n",
    "year,flow\n1871,\"$1,120.5\"\n1872,NA\n1873,-$963\n",
    "year;flow\n1871;1120,5%\n1872;\n1873;-963%\n",
    "year,flow\nAD,m3/s\n1871,1120.5\n1872,\n1873,-963\n",
    "year,flow\n1871,1120.5\n\u{feff}year,flow\n1872,\n1873,-963\n",
    "year,flow\n1871,1120.5\n1872,\n1873,-963\n",
    "year;flow\r\n1871;1120,5\r\n1872;NA\r\n1873;-963",
    "year\tflow\r1871\t1.120,5\r1872\tn/a\r1873\t−963\r",
    "\u{feff}year,flow\n1871,\"1,120.5\"\n1872,NaN\n1873,-9.63e2\n",
    "\"year\" , \"flow\"\n \"1871\", \" 1120.5\" \n1872 , null\n1873,\u{a0}-963\n",
    "year,flow\n1871,\"1120,5\"\n1872,\"\"\n1873,-963\n",
    "\nThe Nile, at Aswan\n\nyear,flow\n\n1871,1120.5\n  \n1872,\n,\n1873,-963\n\n,\n",
    "# rows, 3\n# Source: Cobb\nyear,flow\n1871,1120.5\n1872,\n1873,-963\n",
    "Station;1234\nRiver;Nile\nyear;flow\n1871;1\u{a0}120,5\n1872;\n1873;-963\n",
    "sep=;\nyear;flow;\n1871;1120.5;\n1872;;\n1873;-963;\n",
    "year,flow\n,m3/s\n1871,1120.5\n1872,\n1873,-963\n",
    "year,flow\n1871,1120.5\n1872,\n1873,-963\nTotal,157.5\n\nSource: Cobb\n",
    "```csv\nyear,flow\n1871,1120.5\n1872,\n1873,-963\n```\n",
    "# year,flow\n1871,1120.5\n1872,\n1873,-963\n",
];

#[test]
fn files_as_people_save_them_read_like_a_clean_one() {
    assert_reads(Contents::Series, &SAVED_FORMS.map(|text| (text, "", CLEAN)));
}

#[test]
fn a_slow_pipe_reads_like_a_file() {
    let request = Request {
        is_live: true,
        ..Request::new(Contents::Series)
    };
    for text in SAVED_FORMS {
        let found = show(Trickle(Cursor::new(text.into())), "", request);
        assert_eq!(found, CLEAN, "{text:?}");
    }
}

#[test]
fn encodings() {
    let text = SAVED_FORMS[1];
    let utf16 = |text: &str, to_bytes: fn(u16) -> [u8; 2], flag| {
        let bytes: Vec<_> = text.encode_utf16().flat_map(to_bytes).collect();
        read(bytes, flag, Contents::Series)
    };
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(utf16(&format!("\u{feff}{text}"), to_bytes, ""), CLEAN);
        assert!(utf16(text, to_bytes, "").contains("Binary"));
    }
    assert_eq!(utf16(text, u16::to_le_bytes, "--encoding utf-16le"), CLEAN);
    let latin = b"month,t\nM\xe4r,5\n";
    assert!(read(latin, "", Contents::Series).contains("NotUtf8"));
    assert_eq!(
        read(latin, "--encoding latin1", Contents::Series),
        "month|t / Mär|5"
    );
    let binary = b"\xfd7zXZ\0\0\x04\x01\n1\n";
    assert!(read(binary, "", Contents::Series).contains("not a text file"));
}

#[test]
fn one_column() {
    assert_reads(
        Contents::Series,
        &[
            ("5", "", " / 5"),
            ("v\n1\n\n2\n", "", "v / 1 / 2"),
            ("v\n1\n\n2\n", "--keep-blank-rows", "v / 1 / ? / 2"),
            ("v\n\"\"\n1\nNA\n", "", "v / ? / 1 / ?"),
            ("\"\"\n1\n2\n", "", " / ? / 1 / 2"),
            ("```\nv\n1\n```\n", "", "v / 1"),
            ("v\n```\n", "", "error: line 2"),
            ("NA\nNA\n", "", " / ? / ?"),
            ("v\nNA\nNA\n", "", "v / ? / ?"),
            ("v,\n1,\n2,\n", "", "v / 1 / 2"),
            ("26.680,\n1.125,\n", "", " / 26.68 / 1.125"),
            ("v\n-999\n2\n", "--missing -999", "v / ? / 2"),
            ("value\n1,5\n2,25\n3,5\n", "", "value / 1.5 / 2.25 / 3.5"),
            ("v\n1,5\n2,25\n3,5\n", "", "error: line 2…AmbiguousComma"),
            (
                "flow rate\n1,5\n4,7\n9,3\n",
                "",
                "flow rate / 1.5 / 4.7 / 9.3",
            ),
            ("12,5\n11,25\n12,75\n", "", " / 12.5 / 11.25 / 12.75"),
            ("10,5\n12,05\n17,5\n", "", " / 10.5 / 12.05 / 17.5"),
            ("v\n1,234.5\n987\n", "", "v / 1234.5 / 987"),
            (
                "1871,1120\n1872,1160\n1873,963\n",
                "",
                "| / 1871|1120 / 1872|1160 / 1873|963",
            ),
            (
                "Nile flow\n\n1871,1120\n1872,1160\n",
                "",
                "| / 1871|1120 / 1872|1160",
            ),
            ("1,5\n4,7\n9,3\n", "", "error: line 1…AmbiguousComma"),
            ("1,5\n4,7\n9,3\n", "--decimal comma", " / 1.5 / 4.7 / 9.3"),
            ("1,5\n4,7\n9,3\n", "--delimiter ,", "| / 1|5 / 4|7 / 9|3"),
            (
                "Report, 2024\n\n56,83\n81,75\n9,5\n",
                "",
                "Report, 2024 / 56.83 / 81.75 / 9.5",
            ),
            ("Report,\n13,5\n18,25\n", "", "Report, / 13.5 / 18.25"),
            ("Report;\nflow\n1\n", "", "flow / 1"),
            (
                "Nile\n1,9\n2,9\n3,9\n4,9\n5,9\n6,9\n7,9\n8,9\n",
                "",
                "error: line 2…AmbiguousComma",
            ),
            ("1 234\n2 345\n", "", "error: AmbiguousSpace"),
            (
                " 1  234\n 2  345 \n",
                "--delimiter space",
                "| / 1|234 / 2|345",
            ),
        ],
    );
}

#[test]
fn marks() {
    assert_reads(
        Contents::Series,
        &[
            (
                "t;v\n1;1,234\n2;2,345\n",
                "",
                "error: line 2, column 2 (v)…1,234…AmbiguousMark",
            ),
            ("v\n1,234\n2,345\n", "", "error: line 2…1,234…AmbiguousMark"),
            ("t,v\n1,\"1,234\"\n", "--decimal point", "t|v / 1|1234"),
            ("v\n1,234\n2,345\n", "--decimal point", "v / 1234 / 2345"),
            ("t;v\n1;1,234\n", "--decimal comma", "t|v / 1|1.234"),
            ("t;v\n1;1,234\n2;2,5\n", "", "t|v / 1|1.234 / 2|2.5"),
            (
                "t;v\n1;1,234\n2;1,234,567\n",
                "",
                "t|v / 1|1234 / 2|1234567",
            ),
            (
                "t;v\n1;(1,43)\n2;(1.200,5)\n",
                "",
                "t|v / 1|-1.43 / 2|-1200.5",
            ),
            ("v\n($1.43)\n$(2.5)\n$3\n", "", "v / -1.43 / -2.5 / 3"),
            ("v\n1\n(-2)\n", "", "error: line 3…not a finite number"),
            ("t;v\n1;1.234\n2;2.345\n", "", "t|v / 1|1.234 / 2|2.345"),
            ("t;v\n1;1.120\n2;963\n", "", "error: 1.120…AmbiguousMark"),
            ("t,v\n1,1.125\n2,100\n", "", "t|v / 1|1.125 / 2|100"),
            ("t;v\n0,5;1.120\n", "", "error: 1.120…AmbiguousMark"),
            ("t;v\n1;1.5\n2;2,5\n3;3.5\n", "", "error: line 3…2,5"),
            ("t;v\n1;1'234.5\n2;12 345\n", "", "t|v / 1|1234.5 / 2|12345"),
            (
                "t;v\n1;5\n2;1,23,4\n",
                "",
                "error: line 3…not a finite number",
            ),
        ],
    );
    let late = format!("t;v\n{}1;2,5\n", "1;1.234\n".repeat(2000));
    assert_reads(
        Contents::Series,
        &[(&late, "", "error: line 2002…OtherMark")],
    );
}

#[test]
fn a_bad_cell_is_never_taken_for_a_heading() {
    assert_reads(
        Contents::Series,
        &[
            (
                "t,v\n0,oops\n1,2\n2,3\n",
                "",
                "error: line 2, column 2 (v): \"oops\"",
            ),
            ("t,v\n0,oops\n", "", "error: line 2, column 2"),
            ("0,oops\n1,2.5\n2,3\n", "", "error: line 1, column 2"),
            ("2020-01,5\n2020-02,oops\n2020-03,6\n", "", "error: line 2"),
            ("m,v\nJan,oops\nFeb,2\nMar,3\n", "", "error: line 2"),
            ("m,v\nJan 2020,oops\nFeb 2020,2\n", "", "error: line 2"),
            ("v\nabc\ndef\n1\n2\n", "", "error: line 2…abc"),
            ("v\nabc\n", "", "error: line 2…abc"),
            ("12x\n1\n2\n", "", "error: line 1…12x"),
            ("#DIV/0!\n1\n2\n", "", "error: line 1"),
            ("v\ninf\n1\n", "", "error: line 2…inf"),
            ("v\n1\n1e999\n", "", "error: line 3"),
            ("v\n1\n2\nabc\n", "", "error: line 4"),
            ("Annual flow\nflow\n1\n2\n", "", "flow / 1 / 2"),
            (
                "Report, 2024\n\nm,v\nJan,1\nFeb,2\n",
                "",
                "m|v / Jan|1 / Feb|2",
            ),
            ("m,v\nJan,1\n\nFeb,oops\nMar,2\n", "", "error: line 4"),
            (
                "Report, 2024\n\n10:00\t2,8\n10:01\t2,5\n",
                "",
                "| / 10:00|2.8 / 10:01|2.5",
            ),
            ("Jan;0,5\n\nFeb;18,25\n", "", "error: AmbiguousHeader"),
            ("Report,\nJan,5\nFeb,6\n", "", "error: AmbiguousHeader"),
            ("Report,\nJan,5\n", "--skip 1", "| / Jan|5"),
            ("Nile\nvalue\n1\n2\n", "", "value / 1 / 2"),
            ("Nile\nflow\n1\n2\n", "--skip 1", "flow / 1 / 2"),
        ],
    );
}

#[test]
fn a_column_has_one_unit() {
    assert_reads(
        Contents::Series,
        &[
            ("6.5 ms\n7 ms\n", "", " / 6.5 / 7"),
            ("v\n6,5 €\n7,25 €\n", "", "v / 6.5 / 7.25"),
            ("v\n1e-3s\n2E3s\n", "", "v / 0.001 / 2000"),
            ("t,v\n-,-\nMon,1\n", "", "t|v / Mon|1"),
            ("t,v\nSun,-\nMon,1\n", "", "error: line 2"),
            ("v\nms\n1\n2\n", "", "v / 1 / 2"),
            ("t,v\nday,ms\nMon,1\n", "", "t|v / Mon|1"),
            (
                "t,v\n1,900 ms\n2,800 ms\n3,1.2 s\n",
                "",
                "error: not a finite number",
            ),
            ("t,v\n1,5%\n2,6%\n3,0.07\n", "", "error: line 4…0.07…in %"),
            ("t,v\n1,5\n2,6\n3,7%\n", "", "error: line 4…7%"),
        ],
    );
}

#[test]
fn a_quoted_cell_may_start_with_a_line_break() {
    assert_reads(
        Contents::Series,
        &[
            ("t,v\n\"\na, b\",1\nc,2\n", "", "t|v / a, b|1 / c|2"),
            ("t,s,v\n1,a,5\n2,6,\"\n3,7,\"\n", "", "error: line 3…quote"),
        ],
    );
}

#[test]
fn headers_that_look_like_numbers_are_asked_about() {
    for (text, table) in [
        ("date,2024\n2020-01,1.5\n", "date|2024 / 2020-01|1.5"),
        (",0\n0,1.5\n1,2.5\n", "|0 / 0|1.5 / 1|2.5"),
        ("0,1\n1.5,2.5\n3.5,4.5\n", "0|1 / 1.5|2.5 / 3.5|4.5"),
        (
            "land,2019,2020\nPeru,1.5,2\n",
            "land|2019|2020 / Peru|1.5|2",
        ),
    ] {
        let asked = (text, "", "error: line 1…AmbiguousHeader");
        assert_reads(Contents::Numbers, &[asked, (text, "--header", table)]);
    }
    assert_reads(
        Contents::Numbers,
        &[
            ("0,1\n1,2.5\n2,3.5\n", "", "| / 0|1 / 1|2.5 / 2|3.5"),
            ("x1,x2\n1,2\n", "", "x1|x2 / 1|2"),
            ("7\n1\n", "--header", "7 / 1"),
            ("start,5\n1,6\n", "--no-header", "| / start|5 / 1|6"),
        ],
    );
}

#[test]
fn broken_rows() {
    assert_reads(
        Contents::Series,
        &[
            ("", "", "error: no data rows"),
            ("t,v\n\n", "", "error: no data rows"),
            ("t,v\n1,2\n2,3,5\n3,4\n", "", "error: line 3…3 cells"),
            ("t,v\n1,2,5\n2,3,5\n", "", "error: line 2…3 cells"),
            ("t,v\n1,2\n2\n3,4\n", "", "error: line 3…1 cell"),
            ("t,v\n1,2\n2,3\n3", "", "error: line 4…1 cell"),
            ("t,v\n1,2\noops\n3,4\n", "", "error: line 3"),
            ("t,v\n1,2\nTotal,2\n3,4\n4,5\n", "", "error: line 3…total"),
            (
                "s,v\ntotal,1\na,2\ntotal,3\n",
                "",
                "s|v / total|1 / a|2 / total|3",
            ),
            (
                "s,v\nh1,1\ntotal,2\nh1,3\n",
                "",
                "s|v / h1|1 / total|2 / h1|3",
            ),
            ("t,v\n1,2\n\"2,3\n3,4\n", "", "error: line 3…quote"),
            ("t,v\n1,2\n\"a,3\n\"b\",4\n", "", "error: line 3…quote"),
            ("t,v\r\"a\rb\",1\rc,2\rd,x\r", "", "error: line 5"),
            (
                "t,v\n\"Big\" Joe,1\n\"a \"\"b\"\"\",2\n",
                "",
                "t|v / \"Big\" Joe|1 / a \"b\"|2",
            ),
        ],
    );
}

#[test]
fn limits_are_refused_without_reading_on() {
    let endless = |start: &str, byte| Cursor::new(start.to_owned()).chain(io::repeat(byte));
    let series = Request::new(Contents::Series);
    assert!(show(endless("", b'7'), "", series).contains("line 1: the row is longer"));
    assert!(show(endless("v\n1\n", b'7'), "", series).contains("line 3: the row is longer"));
    assert!(show(endless("a,b\n1,2\n\"", b'\n'), "", series).contains("line 3: a quote"));
    let wide = "1,".repeat(30_000);
    assert!(read(wide, "", Contents::Numbers).contains("20000 columns"));
}

#[test]
fn labels() {
    let body = "a,x\na,y\n".repeat(6);
    assert_reads(
        Contents::Labels,
        &[
            (
                "observation,feature\na,null\nb,NA\n",
                "",
                "observation|feature / a|null / b|NA",
            ),
            (
                "Birds, 2024\nsite;species\nA;1,5\n",
                "",
                "site|species / A|1,5",
            ),
            ("a,x\nb,y\nb,x\n", "", "| / a|x / b|y / b|x"),
            ("a,x\nb,y\nb,z\n", "", "error: line 1…AmbiguousHeader"),
            ("a,x\nb,y\n", "--no-header", "| / a|x / b|y"),
            ("```\nsite,species\na,x\n```\n", "", "site|species / a|x"),
            ("1,5\n1,7\n", "", "| / 1|5 / 1|7"),
            (
                "chapter,lemma\n1,the\n2,total\n",
                "",
                "chapter|lemma / 1|the / 2|total",
            ),
            ("wood,bird,n\na,x,2\n", "", "wood|bird|n / a|x|2"),
            (
                &format!("wood,bird\n{body}"),
                "",
                "error: line 1…AmbiguousHeader",
            ),
        ],
    );
}
