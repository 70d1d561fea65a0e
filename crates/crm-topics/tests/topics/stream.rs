//! What holds along a stream.

use crm_topics::{Document, Passes, Topics};

use crate::planted::{ONCE, Planted, everything, fit, read};

#[test]
fn late_topics_are_found_and_the_early_ones_keep_their_ids() {
    // With 60 early topics, each word of a late one fits some early one.
    for (early, all, count) in [(6, 9, 600), (15, 20, 1000), (60, 80, 4000)] {
        let mut planted = Planted::new(all, 3000, 0.03, 5);
        let first = planted.draw(2 * count, 60, early, 1.0);
        let last = planted.draw(count, 60, all, 1.0);
        for passes in [ONCE, Passes::UntilSettled] {
            let topics = read(Topics::new(), &first, passes);
            let before = planted.ids(&topics.summary().unwrap());
            let summary = read(topics, &last, passes).into_summary().unwrap();
            let after = planted.ids(&summary);
            assert!(after.iter().all(Option::is_some), "{passes:?}: {after:?}");
            assert_eq!(before[..early], after[..early], "{passes:?}");
            for topic in summary.topics() {
                let is_late = !before.contains(&Some(topic.id));
                assert_eq!(
                    topic.first_document >= 2 * count as u64,
                    is_late,
                    "{passes:?}: {topic:?}"
                );
            }
        }
    }
}

#[test]
fn late_topics_are_found_in_one_corpus() {
    let mut planted = Planted::new(80, 3000, 0.03, 6);
    let mut documents = planted.draw(8000, 60, 60, 1.0);
    documents.extend(planted.draw(4000, 60, 80, 1.0));
    let ids = planted.ids(&fit(&documents, Passes::UntilSettled));
    assert!(ids.iter().all(Option::is_some), "{ids:?}");
}

#[test]
fn an_id_that_was_shown_stays_or_has_a_merge() {
    // The second stream is fitted afresh when its window fills.
    for (topics, concentration) in [(20, 1.0), (80, 6.0)] {
        let mut planted = Planted::new(topics, 2000, 0.05, 7);
        let (mut model, mut shown) = (Topics::new(), Vec::new());
        for documents in planted.draw(3000, 100, topics, concentration).chunks(100) {
            model = read(model, documents, ONCE);
            shown.extend(
                model
                    .summary()
                    .unwrap()
                    .topics()
                    .iter()
                    .map(|topic| topic.id),
            );
        }
        let summary = model.into_summary().unwrap();
        assert!(!summary.merges().is_empty());
        for mut id in shown {
            for merge in summary.merges() {
                id = if merge.from == id { merge.into } else { id };
            }
            assert!(
                summary.topics().iter().any(|topic| topic.id == id),
                "{id} of {topics}"
            );
        }
    }
}

#[test]
fn a_topic_outlives_its_documents() {
    let mut planted = Planted::new(8, 500, 0.02, 8);
    let mut documents = planted.draw(800, 50, 8, 0.5);
    documents.extend(planted.draw(10_000, 50, 4, 0.5));
    let summary = fit(&documents, ONCE);
    let ids = planted.ids(&summary);
    assert!(ids.iter().all(Option::is_some), "{ids:?}");
    assert_eq!(summary.topics().len(), 8);
}

#[test]
fn threads_change_nothing() {
    let documents = Planted::new(12, 500, 0.03, 9).draw(3000, 50, 12, 1.0);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| everything(&fit(&documents, Passes::UntilSettled)))
    };
    assert!(on(1) == on(3));
}

#[test]
fn new_words_enter_a_full_vocabulary() {
    let mut planted = Planted::new(4, 200, 0.05, 10);
    let mut documents = planted.draw(3000, 40, 4, 0.5);
    for (index, document) in documents.iter_mut().enumerate() {
        document.text += &format!(
            "once{index} {}",
            if index >= 2000 { "newcomer" } else { "" }
        );
    }
    for passes in [ONCE, Passes::UntilSettled] {
        let topics = Topics::new().with_max_vocabulary(400).unwrap();
        let summary = read(topics, &documents, passes).into_summary().unwrap();
        assert!(summary.vocabulary().count() <= 400 && summary.forgotten() > 2600);
        assert!(summary.probabilities("newcomer").is_some());
        assert!(planted.ids(&summary).iter().all(Option::is_some));
        let total: f64 = summary
            .vocabulary()
            .map(|word| summary.probabilities(word).unwrap()[0])
            .sum();
        assert!((total - 1.0).abs() < 1e-9, "{total}");
    }
}

#[test]
fn one_pass_over_a_corpus_is_the_stream() {
    let documents = Planted::new(5, 500, 0.03, 11).draw(500, 50, 5, 1.0);
    let mut topics = Topics::new();
    for document in &documents {
        topics.learn(Document::Tokens(&document.text)).unwrap();
    }
    assert!(everything(&topics.summary().unwrap()) == everything(&fit(&documents, ONCE)));
}
