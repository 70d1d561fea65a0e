use std::collections::HashMap;

use crm_core::*;
use rand::SeedableRng;
use rand::rngs::StdRng;

const DRAWS: usize = 20_000;

#[track_caller]
fn assert_means<const N: usize>(exact: [f64; N], mut draw: impl FnMut(&mut StdRng) -> [f64; N]) {
    let mut rng = StdRng::seed_from_u64(1);
    let draws: Vec<[f64; N]> = (0..DRAWS).map(|_| draw(&mut rng)).collect();
    for (i, exact) in exact.into_iter().enumerate() {
        let mean = draws.iter().map(|draw| draw[i]).sum::<f64>() / DRAWS as f64;
        let error = draws
            .iter()
            .map(|draw| (draw[i] - mean).powi(2))
            .sum::<f64>()
            .sqrt()
            / DRAWS as f64;
        assert!(
            (mean - exact).abs() <= 4.0 * error,
            "statistic {i}: {mean} against {exact}"
        );
    }
}

/// The number of features, the last observation's total, and the features shared by the first two.
fn summary(data: Observations, last: u64) -> [f64; 3] {
    let (mut users, mut total) = (HashMap::<u64, Vec<u64>>::new(), 0);
    for Count {
        observation,
        feature,
        count,
    } in data.map(Result::unwrap)
    {
        users.entry(feature).or_default().push(observation);
        total += if observation == last { count } else { 0 };
    }
    [
        users.len() as f64,
        total as f64,
        users
            .values()
            .filter(|users| users.starts_with(&[0, 1]))
            .count() as f64,
    ]
}

#[test]
fn the_indian_buffet_follows_its_rule() {
    for (alpha, d) in [(2.0, 0.0), (-0.3, 0.5), (40.0, 0.9)] {
        let buffet = IndianBuffet::new(BetaProcess::new(3.0, alpha, d).unwrap());
        let new_dishes = (0..6).map(|n| {
            (1..=n)
                .map(f64::from)
                .map(|j| (alpha + d + j - 1.0) / (alpha + j))
                .product::<f64>()
        });
        let exact = [
            3.0 * new_dishes.sum::<f64>(),
            3.0,
            3.0 * (1.0 - d) / (1.0 + alpha),
        ];
        assert_means(exact, |rng| summary(buffet.observe(6, rng).unwrap(), 5));
    }
}

#[test]
fn gamma_poisson_data_have_their_moments() {
    for d in [0.0, 0.6] {
        let model = GammaPoisson::new(GammaProcess::new(3.0, 0.5, d).unwrap());
        let phi = |n: f64| {
            1.5 * if d == 0.0 {
                (1.0 + 2.0 * n).ln()
            } else {
                ((1.0 + 2.0 * n).powf(d) - 1.0) / d
            }
        };
        assert_means([phi(6.0), 3.0, 2.0 * phi(1.0) - phi(2.0)], |rng| {
            summary(model.observe(6, rng).unwrap(), 5)
        });
    }
}

#[test]
fn the_chinese_restaurant_follows_its_rule() {
    for (alpha, d) in [(2.0, 0.0), (-0.3, 0.5), (1.0, 0.9)] {
        let restaurant = ChineseRestaurant::new(PitmanYor::new(alpha, d).unwrap());
        let tables = (1..20).fold(1.0, |tables, n| {
            tables + (alpha + d * tables) / (alpha + f64::from(n))
        });
        assert_means([tables, (1.0 - d) / (1.0 + alpha)], |rng| {
            let seats: Vec<u64> = restaurant.seat(rng).take(20).collect();
            [
                1.0 + *seats.iter().max().unwrap() as f64,
                f64::from(seats[7] == seats[19]),
            ]
        });
    }
}

#[test]
fn counts_of_one_atom_have_the_likelihood_as_their_law() {
    fn assert_law(likelihood: impl Likelihood + Copy, weight: f64, zero: f64, one: f64, mean: f64) {
        let draw: Draw = [Weight::new(weight)].into_iter().collect();
        assert_means([zero, one, mean], |rng| {
            let count = Observations::new(&draw, likelihood, 1, rng)
                .unwrap()
                .next()
                .map_or(0, |entry| entry.unwrap().count);
            [f64::from(count == 0), f64::from(count == 1), count as f64]
        });
    }
    assert_law(Poisson, 1.5, (-1.5f64).exp(), 1.5 * (-1.5f64).exp(), 1.5);
    assert_law(Bernoulli, 0.3, 0.7, 0.3, 0.3);
    assert_law(OddsBernoulli, 3.0, 0.25, 0.75, 0.75);
    assert_law(
        NegativeBinomial::new(0.5).unwrap(),
        0.75,
        0.5,
        0.5 * 0.75 * 0.5,
        1.5,
    );
}

#[test]
fn data_that_cannot_be_given_are_errors() {
    let mut rng = StdRng::seed_from_u64(1);
    let huge: Draw = [Weight::new(1e30)].into_iter().collect();
    assert!(matches!(
        Observations::new(&huge, Bernoulli, 1, &mut rng),
        Err(Error::OutsideSupport { .. })
    ));
    assert!(matches!(
        Observations::new(&huge, Poisson, 1, &mut rng)
            .unwrap()
            .next(),
        Some(Err(Error::CountOverflow { .. }))
    ));
    assert_eq!(Draw::default().normalize(), Err(Error::EmptyDraw));
}
