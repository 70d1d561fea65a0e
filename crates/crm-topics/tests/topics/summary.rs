//! What a summary says of the topics and of documents.

use crm_topics::{Document, Passes};
use rand::RngExt;

use crate::planted::{Planted, fit};

#[test]
fn labels_give_the_shares_of_new_documents() {
    let mut planted = Planted::new(10, 2000, 0.02, 12);
    let summary = fit(&planted.draw(1500, 80, 10, 1.0), Passes::UntilSettled);
    let (ids, new) = (planted.ids(&summary), planted.draw(200, 400, 10, 1.0));
    let documents: Vec<_> = new
        .iter()
        .map(|drawn| Document::Tokens(&drawn.text))
        .collect();
    for (labels, drawn) in summary.label(&documents).unwrap().iter().zip(&new) {
        for (id, truth) in ids.iter().zip(&drawn.shares) {
            let share = labels
                .iter()
                .find(|label| Some(label.0) == *id)
                .map_or(0.0, |label| label.1);
            // Four standard errors of a share of 400 words.
            assert!((share - truth).abs() < 0.1, "{labels:?} {:?}", drawn.shares);
        }
    }
    assert_eq!(summary.label(&[Document::Tokens("unknown")]).unwrap(), [[]]);
}

#[test]
fn shares_periods_and_typical_documents_are_those_of_the_stream() {
    let mut planted = Planted::new(4, 400, 0.02, 13);
    let mut documents = planted.draw(2048, 60, 2, 0.5);
    documents.extend(planted.draw(2048, 60, 4, 0.5));
    let summary = fit(&documents, Passes::UntilSettled);
    assert_eq!(summary.periods().len(), 64);
    for (truth, id) in planted.ids(&summary).into_iter().enumerate() {
        let place = summary
            .topics()
            .iter()
            .position(|topic| Some(topic.id) == id)
            .unwrap();
        let mean = |range: std::ops::Range<u64>| {
            let shares = range
                .clone()
                .filter_map(|index| documents[index as usize].shares.get(truth));
            shares.sum::<f64>() / range.count() as f64
        };
        let topic = &summary.topics()[place];
        assert!((topic.share - mean(0..4096)).abs() < 0.015, "{topic:?}");
        for period in summary.periods() {
            assert!(
                (period.shares[place] - mean(period.documents.clone())).abs() < 0.05,
                "{period:?}"
            );
        }
        assert_eq!(topic.typical_documents.len(), 5);
        assert!(
            topic
                .typical_documents
                .iter()
                .all(|&index| mean(index..index + 1) > 0.9),
            "{topic:?}"
        );
    }
}

#[test]
fn words_that_every_document_uses_are_not_listed() {
    let mut planted = Planted::new(8, 2000, 0.02, 14);
    let mut documents = planted.draw(1500, 50, 8, 0.5);
    for document in &mut documents {
        for _ in 0..50 {
            // Zipf's law over 30 words, the first of which is far commoner than any topic's.
            document.text += &format!("the{} ", 30f64.powf(planted.rng.random()) as u32);
        }
    }
    let summary = fit(&documents, Passes::UntilSettled);
    assert_eq!(summary.topics().len(), 8);
    for topic in summary.topics() {
        assert_eq!(topic.words.len(), 10);
        assert!(
            topic.words.iter().all(|word| word.starts_with('w')),
            "{topic:?}"
        );
    }
}
