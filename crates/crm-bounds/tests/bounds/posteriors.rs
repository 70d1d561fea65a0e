//! Posteriors, partitions and counts, against closed forms and enumeration.

use crm_bounds::crm_core::*;
use crm_bounds::crm_finite::{Dirichlet, NonNested, Thresholded};
use crm_bounds::{Method, Prior, parameter_for_count};
use crm_math::special::{ln_beta, ln_gamma};
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// A measure that is known only by its density.
#[derive(Debug)]
struct Plain<M>(M);

impl<M: LevyMeasure> LevyMeasure for Plain<M> {
    fn ln_density(&self, weight: Weight) -> f64 {
        self.0.ln_density(weight)
    }

    fn support(&self) -> Support {
        self.0.support()
    }
}

#[track_caller]
fn assert_close(found: f64, truth: f64) {
    assert!(
        (found - truth).abs() < 1e-7 * (1.0 + truth.abs()),
        "{found}, not {truth}"
    );
}

fn gamma(mass: f64, rate: f64, discount: f64) -> GammaProcess {
    GammaProcess::new(mass, rate, discount).unwrap()
}

#[test]
fn a_tilted_gamma_process_has_a_greater_rate() {
    let process = Process::new(gamma(2.0, 3.0, 0.4)).unwrap();
    for t in [0.0, 1e-3, 5.0, 1e12] {
        let ln_moment = |power: f64| {
            process.ln_coefficient() + ln_gamma(power - 0.4) - (power - 0.4) * (3.0f64 + t).ln()
        };
        for power in [0.5, 1.0, 7.0, 1e6] {
            assert_close(
                process.ln_tilted_moment(power, t).unwrap(),
                ln_moment(power),
            );
        }
        assert_close(
            process.tilted(t).unwrap().mean_mass().unwrap().ln(),
            ln_moment(1.0),
        );
    }
    assert!(process.ln_tilted_moment(0.4, 1.0).is_err() && process.tilted(-1.0).is_err());
}

#[test]
fn the_posterior_of_a_beta_process_is_conjugate() {
    let (mass, alpha, d) = (2.0, 1.5, 0.3);
    let beta = BetaProcess::new(mass, alpha, d).unwrap();
    for (n, m) in [(1, 1), (10, 3), (100_000, 99_990)] {
        let posterior = Posterior::new(Plain(beta), Bernoulli, n, [vec![1; m]]).unwrap();
        let (atom, [a, b]) = (
            &posterior.fixed_atoms()[0],
            [m as f64 - d, (n - m as u64) as f64 + alpha + d],
        );
        assert_close(
            atom.ln_intensity(),
            mass.ln() + ln_beta(a, b) - ln_beta(1.0 - d, alpha + d),
        );
        assert_close(atom.mean().unwrap(), a / (a + b));
        let (sampler, mut rng) = (atom.sampler().unwrap(), StdRng::seed_from_u64(1));
        let mean = (0..4000).map(|_| rng.sample(&sampler).value()).sum::<f64>() / 4000.0;
        assert!(
            (mean - a / (a + b)).abs() < 4.0 * (a * b / (a + b + 1.0) / 4000.0).sqrt() / (a + b)
        );
        let features = |n| Process::new(beta).unwrap().features(Bernoulli, n).unwrap();
        assert_close(
            posterior.remaining().features(Bernoulli, 50).unwrap(),
            features(n + 50) - features(n),
        );
    }
    for counts in [vec![2], vec![0], vec![1; 4]] {
        assert!(Posterior::new(beta, Bernoulli, 3, [counts]).is_err());
    }
}

#[test]
fn the_allocations_of_two_observations_sum_to_one() {
    let probability = |patterns: usize, features: u32| {
        let counts =
            (0..features).map(|k| vec![1; 1 + usize::from(patterns / 3usize.pow(k) % 3 == 2)]);
        let measure = BetaPrimeProcess::new(0.1, 2.0, 0.2).unwrap();
        Posterior::new(measure, OddsBernoulli, 2, counts)
            .unwrap()
            .ln_probability()
            .exp()
    };
    let total: f64 = (0..=4)
        .flat_map(|features| {
            (0..3usize.pow(features)).map(move |patterns| probability(patterns, features))
        })
        .sum();
    assert!((1.0 - 3e-6..1.0).contains(&total), "{total}");
}

#[test]
fn an_atoms_mean_and_marginal_likelihood_are_those_of_its_family() {
    for level in [1, 10, 1_000_000] {
        let shape = 6.0 / level as f64;
        let ln_marginal = |total: f64| {
            ln_gamma(shape + total) - ln_gamma(shape) + shape * 3f64.ln()
                - (shape + total) * 6f64.ln()
        };
        for form in [
            NonNested::new(gamma(2.0, 3.0, 0.0)),
            NonNested::new(Plain(gamma(2.0, 3.0, 0.0))),
        ] {
            let law = form.unwrap().law(level).unwrap();
            assert_close(law.mean().unwrap() * level as f64, 2.0);
            assert_close(
                law.ln_marginal_likelihood(&Poisson, &[0, 0, 0]).unwrap(),
                ln_marginal(0.0),
            );
            assert_close(
                law.ln_marginal_likelihood(&Poisson, &[3, 0, 1]).unwrap(),
                ln_marginal(4.0) - 6f64.ln(),
            );
        }
    }
    let law = Thresholded::new(BetaProcess::new(2.0, 1.0, 0.0).unwrap())
        .unwrap()
        .law(8)
        .unwrap();
    assert_close(law.mean().unwrap(), (1.0 - (-4f64).exp()) / 4.0);
    let likelihood = NegativeBinomial::new(2.5).unwrap();
    let law = NonNested::new(BetaProcess::new(1.0, 8.0, 0.0).unwrap())
        .unwrap()
        .law(4)
        .unwrap();
    assert_close(
        (0..400)
            .map(|count| {
                law.ln_marginal_likelihood(&likelihood, &[count])
                    .unwrap()
                    .exp()
            })
            .sum(),
        1.0,
    );
}

#[test]
fn a_dirichlet_law_takes_any_shapes_and_fractional_counts() {
    let law = Dirichlet::from_concentrations(vec![0.5, 2.0]).unwrap();
    assert_eq!(law.updated(&[1.25, 0.25]).unwrap().mean(), [0.4375, 0.5625]);
    assert_close(
        law.ln_marginal_likelihood(&[1.25, 0.25]).unwrap(),
        ln_beta(1.75, 2.25) - ln_beta(0.5, 2.0),
    );
    assert!(law.updated(&[-1.0, 0.0]).is_err() && Dirichlet::from_concentrations(vec![]).is_err());
}

#[test]
fn partitions_by_quadrature_are_those_of_the_restaurant() {
    let stable = Prior::normalized(Plain(StableProcess::new(3.0, 0.4).unwrap())).unwrap();
    let dirichlet = Prior::normalized(Plain(gamma(0.5, 3.0, 0.0))).unwrap();
    for (prior, alpha, d) in [(stable, 0.0, 0.4), (dirichlet, 1.5, 0.0)] {
        let sticks = Prior::pitman_yor(PitmanYor::new(alpha, d).unwrap());
        for sizes in [&[2][..], &[1, 1], &[3, 1, 1, 2], &[5000, 30, 1]] {
            assert_close(
                prior.ln_partition_probability(sizes).unwrap(),
                sticks.ln_partition_probability(sizes).unwrap(),
            );
        }
    }
}

#[test]
fn the_number_of_clusters_sums_the_partitions() {
    let shapes: [(&[u64], f64); 5] = [
        (&[4], 1.0),
        (&[3, 1], 4.0),
        (&[2, 2], 3.0),
        (&[2, 1, 1], 6.0),
        (&[1; 4], 1.0),
    ];
    let beta = Prior::normalized(BetaProcess::new(2.0, 0.5, 0.2).unwrap()).unwrap();
    let generalised = Prior::normalized(gamma(1.0, 1e-3, 0.5)).unwrap();
    for (prior, error) in [
        (Prior::pitman_yor(PitmanYor::new(-0.2, 0.6).unwrap()), 1e-12),
        (beta, 0.025),
        (generalised, 0.025),
    ] {
        let (law, mut exact) = (prior.count_law(4).unwrap(), [0.0; 5]);
        for (sizes, ways) in shapes {
            exact[sizes.len()] += ways * prior.ln_partition_probability(sizes).unwrap().exp();
        }
        assert_close(exact.iter().sum(), 1.0);
        assert!(
            (0..5).all(|count| (law.probability(count as u64) - exact[count]).abs() < error),
            "{law:?} {exact:?}"
        );
    }
}

#[test]
fn counts_hold_at_large_sizes_and_can_be_solved_for() {
    let sticks = Prior::pitman_yor(PitmanYor::new(0.0, 0.4).unwrap());
    assert_close(
        sticks.count_law(5000).unwrap().mean(),
        sticks.expected_count(5000).unwrap(),
    );
    let law = Prior::normalized(Plain(StableProcess::new(1.0, 0.4).unwrap()))
        .unwrap()
        .count_law(5000)
        .unwrap();
    assert!((law.mean() - sticks.expected_count(5000).unwrap()).abs() < 4.0 * law.standard_error());

    let buffet = |mass| Prior::new(BetaProcess::new(mass, 1.0, 0.0)?, Bernoulli);
    assert_close(parameter_for_count(buffet, 3, 11.0).unwrap(), 6.0);
    let law = buffet(6.0).unwrap().count_law(3).unwrap();
    assert_eq!(
        [0.05, 0.5, 0.95].map(|share| law.quantile(share)),
        [6, 11, 17]
    );
    let normalized = |mass| Prior::normalized(GammaProcess::new(mass, 1.0, 0.2)?);
    let mass = parameter_for_count(normalized, 100, 12.0).unwrap();
    assert!((normalized(mass).unwrap().expected_count(100).unwrap() - 12.0).abs() < 0.3);
    assert!(parameter_for_count(normalized, 100, 100.0).is_err());
}

#[test]
fn methods_and_plans_are_text() {
    assert!(
        Method::ALL
            .into_iter()
            .all(|method| method.to_string().parse() == Ok(method))
    );
    assert!(
        "sticks"
            .parse::<Method>()
            .unwrap_err()
            .to_string()
            .contains("stick-breaking")
    );
    let plan = Prior::new(gamma(1.0, 1.0, 0.0), Poisson)
        .unwrap()
        .plan(100, 1e-3)
        .unwrap()
        .to_string();
    assert!(
        plan.lines().count() == 9 && plan.contains("bondesson            level 17,"),
        "{plan}"
    );
}

#[test]
fn a_one_off_sampler_gives_the_same_draw() {
    let form = Prior::normalized(gamma(3.0, 1.0, 0.3))
        .unwrap()
        .approximation(Method::InverseLevy)
        .unwrap();
    let [usual, once] = [form.sampler(500), form.one_off_sampler(500)]
        .map(|sampler| StdRng::seed_from_u64(1).sample(sampler.unwrap()));
    (usual.ln_weights().iter().zip(once.ln_weights()))
        .for_each(|(&usual, &once)| assert_close(once, usual));
}

#[test]
fn a_density_that_cancels_is_told_so() {
    #[derive(Debug)]
    struct Cancels;

    impl LevyMeasure for Cancels {
        fn ln_density(&self, weight: Weight) -> f64 {
            (1.0 - (-weight.value()).exp()).ln() - 2.5 * weight.ln()
        }

        fn support(&self) -> Support {
            Support::POSITIVE
        }
    }
    assert!(
        Process::new(Cancels)
            .unwrap_err()
            .to_string()
            .contains("exp_m1")
    );
}
