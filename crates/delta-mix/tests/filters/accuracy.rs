//! The adaptive filter against the exact one, on the model's own streams.

use delta_mix::family::AnyFamily;
use delta_mix::{FamilyKind, Filter, Settings};

use crate::{assert_close, knowing, known_mean, own_stream, score, stream};

#[test]
fn four_nodes_are_nearly_exact_and_learning_costs_little() {
    for (hazard, prior_sd) in [
        (0.001, 3.0),
        (0.01, 1.0),
        (0.01, 10.0),
        (0.1, 1.0),
        (0.1, 10.0),
    ] {
        let from = (100.0 / hazard) as usize;
        let steps = stream(known_mean(prior_sd), hazard, from + from.max(20_000), 3);
        let score = |mut filter: Filter| score(&mut filter, FamilyKind::Mean, &steps, from);
        let known = AnyFamily::Mean(known_mean(prior_sd));
        let exact = Filter::exact(known).with_pruning(1e-9).unwrap();
        let exact = score(exact.with_hazard(hazard).unwrap());
        let adaptive = score(Filter::adaptive(known).with_hazard(hazard).unwrap());
        assert!(
            adaptive.0 < 1.03 * exact.0,
            "{hazard} {prior_sd}: {adaptive:?} {exact:?}"
        );
        assert!(
            adaptive.1 > exact.1 - 0.002,
            "{hazard} {prior_sd}: {adaptive:?} {exact:?}"
        );
        for family in [FamilyKind::Mean, FamilyKind::Gaussian] {
            let learned = score(
                Settings {
                    family,
                    ..Settings::default()
                }
                .build()
                .unwrap(),
            );
            assert!(
                learned.0 < 1.15 * exact.0,
                "{family} {hazard} {prior_sd}: {learned:?} {exact:?}"
            );
        }
    }
}

#[test]
fn every_family_learns_its_hazard_and_prior() {
    let hazard = 0.02;
    for &family in FamilyKind::ALL {
        let steps = own_stream(family, hazard, 30_000, 4);
        let known = *knowing(family, hazard).build().unwrap().family();
        let mut exact = Filter::exact(known)
            .with_pruning(1e-9)
            .unwrap()
            .with_hazard(hazard)
            .unwrap();
        let mut learner = Settings {
            family,
            ..Settings::default()
        }
        .build()
        .unwrap();
        let (learned, least) = (
            score(&mut learner, family, &steps, 5000),
            score(&mut exact, family, &steps, 5000),
        );
        assert!(
            learned.0 < 1.15 * least.0,
            "{family}: {learned:?} {least:?}"
        );
        assert_close(learner.hazard(), hazard, 0.5);
        assert_close(
            learner.prior().unwrap().mean,
            exact.prior().unwrap().mean,
            0.25,
        );
    }
}

#[test]
fn with_a_node_for_each_step_the_adaptive_filter_is_exact() {
    for &family in FamilyKind::ALL {
        let known = *knowing(family, 0.1).build().unwrap().family();
        let mut exact = Filter::exact(known);
        let mut adaptive = Filter::adaptive(known).with_nodes(42).unwrap();
        for step in own_stream(family, 0.1, 40, 5) {
            exact.step(step.value).unwrap();
            adaptive.step(step.value).unwrap();
            assert_close(
                adaptive.estimate().unwrap(),
                exact.estimate().unwrap(),
                1e-10,
            );
            assert_close(adaptive.sd().unwrap(), exact.sd().unwrap(), 1e-10);
        }
    }
}

#[test]
fn pruning_keeps_few_nodes_and_changes_little() {
    let known = AnyFamily::Mean(known_mean(5.0));
    let mut whole = Filter::exact(known).with_hazard(0.02).unwrap();
    let mut pruned = whole.clone().with_pruning(1e-8).unwrap();
    let mut sizes = [0, 0];
    for step in stream(known_mean(5.0), 0.02, 2000, 6) {
        for (filter, size) in [&mut whole, &mut pruned].into_iter().zip(&mut sizes) {
            filter.step(step.value).unwrap();
            *size += filter.nodes().len();
        }
        assert!((whole.estimate().unwrap() - pruned.estimate().unwrap()).abs() < 1e-3);
    }
    assert!(3 * sizes[1] < 2 * sizes[0], "{sizes:?}");
}
