//! Any bytes give rows or an error, and the same ones however the bytes arrive.
#![no_main]

use std::io::{self, Cursor, Read};

use crm_table::{Contents, Options, Request, Table};

struct InPieces(Cursor<Vec<u8>>, usize);

impl Read for InPieces {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

fn cells(bytes: &[u8], piece: usize, request: Request) -> Option<Vec<(u64, String, Option<f64>)>> {
    let bytes = InPieces(Cursor::new(bytes.to_vec()), piece);
    let mut table = Table::open("f", bytes, &Options::default(), request, drop).ok()?;
    let mut cells = Vec::new();
    let mut clock = table.clock(0, None).ok().flatten();
    while table.advance().ok()? {
        if let Some(Ok(Some(time))) = clock.as_mut().map(|clock| table.time(clock)) {
            assert!(time.wall_seconds().is_finite());
            let _ = (time.months(), time.may_come_twice());
        }
        for column in 0..table.columns().len() {
            let number = table.number(column).ok().flatten();
            assert!(number.is_none_or(f64::is_finite));
            let text = table.key(column).unwrap_or_default();
            cells.push((table.line(), text.into_owned(), number));
        }
    }
    assert!(!cells.is_empty(), "an open table has a row");
    Some(cells)
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, bytes @ ..] = data else { return };
    let kinds = [Contents::Series, Contents::Numbers, Contents::Labels];
    let request = Request {
        names: if choice & 4 == 0 { &[] } else { &["v"] },
        ..Request::new(kinds[usize::from(choice % 3)])
    };
    assert_eq!(cells(bytes, usize::MAX, request), cells(bytes, 4, request));
    let live = Request {
        is_live: true,
        ..request
    };
    cells(bytes, 16, live);
});
