//! The number of topics, and the hyperparameters, are learned.

use crm_topics::Passes;

use crate::planted::{Drawn, ONCE, Planted, fit};

#[track_caller]
fn assert_counts(planted: &Planted, documents: &[Drawn], ways: &[Passes]) {
    let truth = planted.topics.len() as f64;
    for &passes in ways {
        let summary = fit(documents, passes);
        let (listed, found) = (
            summary.topics().len(),
            planted.ids(&summary).iter().flatten().count(),
        );
        let is_near = |count: usize| (count as f64 - truth).abs() <= 0.15 * truth;
        assert!(
            is_near(listed) && is_near(found),
            "{passes:?}: {listed} listed and {found} found of {truth}"
        );
    }
}

#[test]
fn planted_topics_are_counted() {
    for (topics, count) in [(1, 500), (5, 1000), (20, 2000), (80, 4000)] {
        let mut planted = Planted::new(topics, 3000, 0.02, 1);
        let documents = planted.draw(count, 60, topics, 1.0);
        assert_counts(&planted, &documents, &[Passes::UntilSettled, ONCE]);
    }
}

#[test]
fn they_are_counted_in_short_documents() {
    let mut planted = Planted::new(20, 2000, 0.01, 2);
    let documents = planted.draw(6000, 10, 20, 0.5);
    assert_counts(&planted, &documents, &[Passes::UntilSettled, ONCE]);
}

#[test]
fn they_are_counted_where_each_document_mixes_many_that_share_their_words() {
    let mut planted = Planted::new(80, 2000, 0.05, 3);
    let documents = planted.draw(5000, 100, 80, 6.0);
    // One pass is too few for these to draw apart.
    assert_counts(&planted, &documents, &[Passes::UntilSettled]);
}

#[test]
fn the_smoothing_and_the_concentration_follow_the_data() {
    for (smoothing, concentration) in [(0.01, 0.4), (0.1, 3.0)] {
        let mut planted = Planted::new(20, 1000, smoothing, 4);
        let learned = fit(
            &planted.draw(3000, 80, 20, concentration),
            Passes::UntilSettled,
        )
        .hyperparameters();
        let ratios = [
            learned.smoothing / smoothing,
            learned.document_concentration / concentration,
        ];
        assert!(
            ratios.iter().all(|ratio| (0.4..2.5).contains(ratio)),
            "{learned:?}"
        );
    }
}
