//! `crm topics`.

use std::fs;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::harness::Folder;

const SUBJECTS: [[&str; 6]; 3] = [
    ["rain", "wind", "cloud", "storm", "frost", "sun"],
    ["goal", "match", "team", "coach", "league", "cup"],
    ["pâte", "crème", "œuf", "сыр", "farine", "sucre"],
];

/// Lines of eight words. Line i is about subject i mod 3.
fn lines(count: usize) -> Vec<String> {
    let mut rng = StdRng::seed_from_u64(1);
    let line = |index: usize| {
        let words = [(); 8].map(|()| *SUBJECTS[index % 3].choose(&mut rng).unwrap());
        words.join(" ")
    };
    (0..count).map(line).collect()
}

fn file(lines: &[String]) -> String {
    lines.join("\n") + "\n"
}

/// The id of the topic whose words are those of each subject.
#[track_caller]
fn ids(result: &Value) -> [String; 3] {
    let topics = result["topics"].as_array().unwrap();
    assert_eq!(topics.len(), 3, "{result}");
    SUBJECTS.map(|subject| {
        let is_it = |topic: &&Value| {
            let words = topic["words"].as_array().unwrap();
            words.len() == 6 && subject.iter().all(|&word| words.contains(&word.into()))
        };
        topics.iter().find(is_it).expect(subject[0])["id"].to_string()
    })
}

fn rows(csv: &str) -> Vec<Vec<&str>> {
    csv.lines().map(|line| line.split(',').collect()).collect()
}

#[test]
fn the_topics_their_documents_and_their_weights_are_written() {
    let folder = Folder::with("");
    folder.write("in.txt", file(&lines(300)) + "\n");
    let result = folder.json("topics in.txt --documents d.csv --weights w.csv --plot p.svg");
    assert_eq!(
        (&result["documents"], &result["words"]),
        (&301.into(), &2400.into())
    );
    assert!(
        result["level"].as_u64() > Some(3) && result["truncation_error"].as_f64() <= Some(1e-3)
    );
    let ids = ids(&result);

    let documents = folder.read("d.csv");
    let documents = rows(&documents);
    assert_eq!(
        (documents.len(), &documents[0][..]),
        (301, &["index", "topic", "share"][..])
    );
    for (index, row) in documents[1..].iter().enumerate() {
        assert_eq!(row[..], [&index.to_string(), &ids[index % 3], "1.0"]);
    }
    let weights = folder.read("w.csv");
    let weights = rows(&weights);
    let column = weights[0].iter().position(|&id| id == ids[1]).unwrap();
    assert_eq!((weights.len(), weights[0][0]), (19, "word"));
    for row in &weights[1..] {
        let expected = if SUBJECTS[1].contains(&row[0]) {
            1.0 / 6.0
        } else {
            0.0
        };
        assert!(
            (row[column].parse::<f64>().unwrap() - expected).abs() < 0.04,
            "{row:?}"
        );
    }
    let legend = format!("{}: ", ids[2]);
    assert!(
        folder
            .plot_texts("p.svg")
            .iter()
            .any(|text| text.starts_with(&legend))
    );
    assert!(
        folder
            .output("topics in.txt")
            .starts_with("Found 3 topics in 301 documents")
    );
}

#[test]
fn every_form_of_the_same_documents_gives_the_same_topics() {
    let (folder, lines) = (Folder::with(""), lines(90));
    folder.write("in.txt", file(&lines));
    let expected = folder.json("topics in.txt");

    folder.write(
        "windows.txt",
        format!("\u{feff}{}", lines.join("!\r\n").to_uppercase()),
    );
    let units = format!("\u{feff}{}", lines.join("\r"));
    folder.write(
        "wide.txt",
        Vec::from_iter(units.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    let row = |line: &String| format!("7,\"{}\"\n", line.replacen(' ', ",\n", 1));
    folder.write(
        "in.csv",
        format!("stars,text\n{}", String::from_iter(lines.iter().map(row))),
    );
    let object = |line| format!("{{\"text\": \"{line}\"}}\n");
    folder.write("in.jsonl", String::from_iter(lines.iter().map(object)));
    for input in [
        "windows.txt",
        "wide.txt",
        "in.csv --column text",
        "in.jsonl",
        "in.txt --tokens",
    ] {
        assert_eq!(folder.json(&format!("topics {input}")), expected, "{input}");
    }

    fs::create_dir(folder.path("texts")).unwrap();
    folder.write("texts/.hidden", [0, 1, 2, 3]);
    for (index, line) in lines.iter().enumerate() {
        folder.write(&format!("texts/{index:02}.txt"), line.replace(' ', "\n"));
    }
    let mut result = folder.json("topics texts");
    for topic in result["topics"].as_array_mut().unwrap() {
        let files = topic
            .as_object_mut()
            .unwrap()
            .remove("typical_files")
            .unwrap();
        assert_eq!(
            files[0],
            format!("{:02}.txt", topic["typical_documents"][0].as_u64().unwrap())
        );
    }
    assert_eq!(result, expected);
}

#[test]
fn a_state_goes_on_exactly_and_a_pipe_is_read_once() {
    let (folder, lines) = (Folder::with(""), lines(300));
    folder.write("in.txt", file(&lines));
    let expected = folder.output("topics in.txt --passes 1 --state whole.json --json");
    let runs = [&lines[..7], &lines[7..150], &[][..], &lines[150..]].map(|part| {
        let text: String = part.iter().map(|line| format!("{line}\n")).collect();
        folder
            .piped(
                "topics - --state parts.json --json --documents d.csv",
                &text,
            )
            .stdout
    });
    assert_eq!(String::from_utf8_lossy(&runs[3]), expected);
    assert!(folder.read("whole.json") == folder.read("parts.json"));
    assert_eq!(rows(&folder.read("d.csv"))[1][0], "150");
}

#[cfg(unix)]
#[test]
fn a_live_run_holds_its_state_and_saves_it_on_a_signal() {
    let folder = Folder::with("");
    let mut live = folder.start("topics - --state s.json");
    // This is more than a pipe holds, so the run has begun to read when it returns.
    live.send(&file(&lines(9000)));
    folder.assert_fails("topics in.csv --state s.json", 1, &["in use"]);
    assert!(live.stop("TERM")[0].starts_with("Found 3 topics"));
    folder.write("none.txt", "");
    ids(&folder.json("topics none.txt --model s.json"));
}

#[test]
fn a_state_of_version_1_labels_documents_and_goes_on() {
    let (folder, state) = (Folder::with(""), include_str!("../fixtures/topics-v1.json"));
    folder.write("s.json", state);
    folder.write(
        "new.txt",
        "Sun after the storm\nunknown words\nThe coach's team\n",
    );
    let before = ids(&folder.json("topics new.txt --model s.json --documents d.csv"));
    let [weather, sport, _] = &before;
    assert_eq!(
        folder.read("d.csv"),
        format!("index,topic,share\n0,{weather},1.0\n2,{sport},1.0\n")
    );
    assert!(folder.read("s.json") == state);

    folder.write("in.txt", file(&lines(90)));
    let result = folder.json("topics in.txt --state s.json");
    assert_eq!((ids(&result), &result["documents"]), (before, &150.into()));
}

#[test]
fn tokens_stay_text() {
    let folder = Folder::with("");
    folder.write("in.txt", "=SUM(A1) <b>&\"x\", \u{1b}[2J\n".repeat(5));
    let text = folder.output("topics in.txt --tokens --weights w.csv --plot p.svg");
    assert!(!text.contains('\u{1b}'));
    let weights = folder.read("w.csv");
    assert!(
        weights.contains("'=SUM(A1)") && weights.contains("\"<b>&\"\"x\"\",\""),
        "{weights}"
    );
    assert!(
        folder
            .plot_texts("p.svg")
            .iter()
            .any(|text| text.contains("<b>&"))
    );
}

#[test]
fn bad_input_is_named_and_leaves_the_state_alone() {
    let folder = Folder::with("id,text\n1,rain\n");
    folder.write("in.txt", file(&lines(30)));
    folder.output("topics in.txt --state s.json");
    let state = folder.read("s.json");
    let mut rng = StdRng::seed_from_u64(2);
    folder.write(
        "noise.bin",
        Vec::from_iter((0..4096).map(|_| rng.random::<u8>())),
    );
    folder.write("latin.txt", b"rain\ncr\xe8me\n");
    folder.write("empty.txt", "\n\n1 2\n");
    folder.write("damaged.json", state.replacen("rain", "pain", 1));
    for (arguments, status, parts) in [
        ("noise.bin --state s.json", 1, &["noise.bin", "line 1"][..]),
        ("latin.txt --state s.json", 1, &["line 2", "--encoding"]),
        ("in.csv --state s.json", 2, &["--column", "id, text"]),
        ("empty.txt", 1, &["no words in 3 documents"]),
        (
            "in.txt --model damaged.json",
            1,
            &["damaged.json", "checksum"],
        ),
        ("in.txt --model absent.json", 1, &["absent.json"]),
        ("in.txt --tolerance 2", 2, &["--tolerance is 2"]),
        ("in.txt --max-vocabulary 5", 2, &["--max-vocabulary is 5"]),
        ("in.txt --weights in.txt", 2, &["--weights"]),
        (". --state s.json", 2, &["folder of documents"]),
    ] {
        folder.assert_fails(&format!("topics {arguments}"), status, parts);
    }
    assert!(folder.read("s.json") == state);
    assert_eq!(
        folder.json("topics latin.txt --encoding windows-1252")["words"],
        2
    );
}
