use rand::rngs::StdRng;
use rand::{SeedableRng, seq::SliceRandom};
use serde_json::{Value, json};

use crate::harness::{Folder, file, hourly, steps};

#[test]
fn rows_in_any_order_or_repeated_give_the_clean_answer() {
    let rows = hourly(&steps(&[0.0, 9.0], 100, 1));
    let clean = Folder::with(file(&rows)).json("changes in.csv");
    assert_eq!(clean["changes"][0]["index"], 100);
    let mut shuffled = [rows.clone(), rows[50..150].to_vec()].concat();
    shuffled.shuffle(&mut StdRng::seed_from_u64(1));
    let tripled: Vec<_> = rows.iter().flat_map(|row| vec![row.clone(); 3]).collect();
    for other in [
        rows.iter().rev().cloned().collect(),
        shuffled,
        tripled.clone(),
    ] {
        let found = Folder::with(file(&other)).json("changes in.csv");
        assert_eq!(found["changes"].as_array().unwrap().len(), 1);
        let change = &found["changes"][0];
        for field in ["time", "before", "after", "probability"] {
            assert_eq!(change[field], clean["changes"][0][field]);
        }
        assert_eq!(other[change["index"].as_u64().unwrap() as usize], rows[100]);
    }
    let online = Folder::with(file(&tripled)).json_lines("changes in.csv --online");
    let indices: Vec<_> = online.iter().map(|change| &change["index"]).collect();
    assert_eq!(json!(indices), json!([300]));
}

#[test]
fn row_by_row_disorder_is_refused() {
    let mut rows = hourly(&steps(&[0.0], 50, 1));
    rows.reverse();
    let folder = Folder::with(file(&rows));
    folder.assert_fails("track in.csv", 1, &["line 3", "earlier", "--keep-order"]);
    assert_eq!(
        folder
            .piped("changes - --online", &file(&rows))
            .status
            .code(),
        Some(1)
    );
    assert_eq!(folder.json_lines("track in.csv --keep-order").len(), 50);
}

#[test]
fn a_repeated_hour_and_equal_events_lose_no_row() {
    let night = |day: &str, value: fn(usize) -> usize| {
        let hours = [0, 1, 1, 2].into_iter();
        let times = hours.flat_map(|hour| (0..6).map(move |ten| format!("{hour:02}:{ten}0")));
        let rows = times
            .enumerate()
            .map(|(i, time)| format!("{day} {time},{}\n", value(i)));
        Folder::with(format!("time,value\n{}", rows.collect::<String>()))
    };
    for folder in [night("2024-11-03", |_| 0), night("2024-01-09", |i| i)] {
        assert_eq!(folder.json("changes in.csv")["observations"], 24);
        assert_eq!(folder.json_lines("track in.csv").len(), 24);
    }
    let event = |i: usize| format!("2024-01-{:02},{}\n", 1 + i / 10, u8::from(i % 4 == 3));
    let events = Folder::with(file(&(0..200).map(event).collect::<Vec<_>>()));
    assert_eq!(events.json("changes in.csv")["observations"], 200);
}

#[test]
fn streams_and_status_codes_are_not_taken_for_one_series() {
    let rows = hourly(&steps(&[0.0], 200, 1));
    let of = |name: &str| -> Vec<_> {
        rows.iter()
            .map(|r| r.replace(',', &format!(",{name},")))
            .collect()
    };
    let (a, b) = (of("a"), of("b"));
    let in_turn: String = a.iter().zip(&b).map(|(a, b)| format!("{a}{b}")).collect();
    for (name, rows) in [("host", in_turn), ("shop", [a, b].concat().concat())] {
        let folder = Folder::with(format!("time,{name},cpu\n{rows}"));
        folder.assert_fails("changes in.csv", 2, &[&format!("--by {name}")]);
        folder.output("changes in.csv --one-stream");
    }
    Folder::with("latency_ms,reply\n12,200\n9,200\n15,200\n").assert_fails(
        "track in.csv",
        2,
        &["latency_ms, reply"],
    );
    let rows: Vec<Value> =
        Folder::with("stat,v\nmax,9\nmin,1\nmean,5\n").json_lines("track in.csv --by stat");
    assert_eq!(rows[2]["stream"], "mean");
}
