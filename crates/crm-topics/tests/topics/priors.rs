//! The prior of the shared weights, and its truncation.

use crm_topics::crm_bounds::Prior;
use crm_topics::crm_bounds::crm_core::{GammaProcess, PitmanYor};
use crm_topics::{Error, Passes, Topics};

use crate::planted::{ONCE, Planted, read};

#[test]
fn the_tolerance_sets_the_level_and_changes_no_topic() {
    let documents = Planted::new(20, 2000, 0.02, 15).draw(1000, 60, 20, 1.0);
    let [loose, tight] = [0.5, 1e-12].map(|tolerance| {
        let topics = Topics::new().with_tolerance(tolerance).unwrap();
        let summary = read(topics, &documents, Passes::UntilSettled)
            .into_summary()
            .unwrap();
        assert!(summary.truncation().error <= tolerance);
        summary
    });
    assert_eq!(loose.topics(), tight.topics());
    assert!(20 <= loose.truncation().level && loose.truncation().level < tight.truncation().level);
}

#[test]
fn the_error_covers_the_chance_that_a_word_passes_the_level() {
    let documents = Planted::new(5, 500, 0.02, 16).draw(2000, 50, 5, 1.0);
    let prior = Prior::pitman_yor(PitmanYor::dirichlet(3.0).unwrap());
    let (mut topics, mut last) = (Topics::new().with_prior(prior).unwrap(), 0);
    for part in [&documents[..20], &documents[20..]] {
        topics = read(topics, part, ONCE);
        let summary = topics.summary().unwrap();
        let (truncation, words) = (summary.truncation(), summary.words() as f64);
        // Each stick leaves 3/4 on average. So rare an event is a little less likely than its mean count.
        let expected = words * 0.75f64.powi(truncation.level as i32);
        assert!(
            (0.7 * expected..2.0 * expected).contains(&truncation.error),
            "{truncation:?} {expected}"
        );
        assert!(truncation.error <= 1e-3 && truncation.level > last);
        last = truncation.level;
    }
}

#[test]
fn other_priors_find_the_same_topics() {
    let mut planted = Planted::new(10, 1000, 0.02, 17);
    let documents = planted.draw(800, 60, 10, 1.0);
    let generalised = Prior::normalized(GammaProcess::new(2.0, 1.0, 0.1).unwrap()).unwrap();
    for topics in [
        Topics::new().with_discount(0.2),
        Topics::new().with_prior(generalised),
    ] {
        let summary = read(topics.unwrap(), &documents, Passes::UntilSettled)
            .into_summary()
            .unwrap();
        assert_eq!(summary.topics().len(), 10);
        assert!(planted.ids(&summary).iter().all(Option::is_some));
        assert!(summary.truncation().error <= 1e-3);
    }
}

#[test]
fn bad_settings_are_refused() {
    for result in [
        Topics::new().with_discount(1.0),
        Topics::new().with_tolerance(f64::NAN),
        Topics::new().with_max_vocabulary(99),
    ] {
        assert!(matches!(result, Err(Error::Parameter(_))));
    }
}
