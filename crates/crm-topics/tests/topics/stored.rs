//! The stored form.

use crm_topics::{Document, Error, Passes, Topics};
use serde_json::{Value, json};

use crate::planted::{ONCE, Planted, everything, read};

fn text(topics: &Topics) -> String {
    serde_json::to_string(&topics.store()).unwrap()
}

fn small() -> Value {
    let documents = Planted::new(2, 12, 0.1, 19).draw(30, 12, 2, 0.1);
    serde_json::to_value(read(Topics::new(), &documents, ONCE).store()).unwrap()
}

#[test]
fn a_stream_goes_on_exactly() {
    let mut documents = Planted::new(10, 300, 0.03, 20).draw(4000, 50, 10, 1.0);
    for (index, document) in documents.iter_mut().enumerate() {
        document.text += &format!("once{index}");
    }
    let new = || Topics::new().with_max_vocabulary(450).unwrap();
    let whole = read(new(), &documents, ONCE);
    let mut parts = new();
    for part in [0..1, 1..77, 77..3001, 3001..4000] {
        let stored = serde_json::from_str(&text(&parts)).unwrap();
        parts = read(new().resume(stored).unwrap(), &documents[part], ONCE);
    }
    assert!(text(&whole) == text(&parts));
    assert!(everything(&whole.summary().unwrap()) == everything(&parts.summary().unwrap()));
}

#[test]
fn its_size_does_not_follow_the_documents() {
    let mut planted = Planted::new(5, 300, 0.05, 21);
    let topics = read(Topics::new(), &planted.draw(3000, 40, 5, 1.0), ONCE);
    let before = text(&topics).len();
    let after = text(&read(topics, &planted.draw(27_000, 40, 5, 1.0), ONCE)).len();
    // The window is cut at each review, and grows by a quarter before the next.
    assert!((after as f64) < 1.3 * before as f64, "{before} {after}");
}

#[test]
fn a_later_version_is_refused() {
    let mut stored = small();
    stored["version"] = json!(2);
    let result = Topics::new().resume(serde_json::from_value(stored).unwrap());
    assert!(matches!(result, Err(Error::Version(2))));
}

/// The JSON pointers to the numbers in `value`, in the first four items of each list.
fn numbers(value: &Value, path: String) -> Vec<String> {
    let inside = |key: &dyn std::fmt::Display, value| numbers(value, format!("{path}/{key}"));
    match value {
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, value)| inside(key, value))
            .collect(),
        Value::Array(items) => (0..4)
            .zip(items)
            .flat_map(|(key, value)| inside(&key, value))
            .collect(),
        Value::Number(_) => vec![path],
        _ => Vec::new(),
    }
}

#[test]
fn any_number_may_be_wrong_without_a_panic() {
    let (good, mut refused) = (small(), 0);
    let more = Planted::new(2, 12, 0.1, 19).draw(15, 12, 2, 0.1);
    for path in numbers(&good, String::new()) {
        for wrong in [
            json!(0),
            json!(-5),
            json!(4095),
            json!(u32::MAX),
            json!(1u64 << 56),
            json!(u64::MAX),
            json!(1e300),
        ] {
            let mut stored = good.clone();
            *stored.pointer_mut(&path).unwrap() = wrong;
            let Ok(stored) = serde_json::from_value(stored) else {
                continue;
            };
            let Ok(topics) = Topics::new().resume(stored) else {
                refused += 1;
                continue;
            };
            let mut corpus = topics.corpus(Passes::UntilSettled);
            let added = more
                .iter()
                .try_for_each(|drawn| corpus.add(Document::Tokens(&drawn.text)));
            if let Ok(summary) = added.and_then(|()| corpus.finish(|| {})?.into_summary()) {
                assert!(
                    summary.topics().iter().all(|topic| topic.share.is_finite()),
                    "{path}"
                );
                summary.label(&[Document::Tokens(&more[0].text)]).unwrap();
            }
        }
    }
    assert!(refused > 50);
}
