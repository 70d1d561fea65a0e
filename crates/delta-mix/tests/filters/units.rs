//! What is learned does not depend on the data's units.

use delta_mix::FamilyKind;

use crate::{every_kind, own_stream, values_of};

#[test]
fn outputs_follow_the_scale_and_the_offset() {
    let real = [FamilyKind::Gaussian, FamilyKind::Mean, FamilyKind::Variance];
    for settings in every_kind().filter(|settings| real.contains(&settings.family)) {
        let mut values = values_of(&own_stream(settings.family, 0.02, 600, 1));
        values[..3].fill(0.0);
        values[100] = f64::NAN;
        for (scale, offset, tolerance) in [
            (1e-9, 0.0, 1e-9),
            (1e9, 0.0, 1e-9),
            (-1e-80, 0.0, 1e-9),
            (1.0, 6e9, 1e-3),
        ] {
            let (mut plain, mut moved) = (settings.build().unwrap(), settings.build().unwrap());
            for (index, &value) in values.iter().enumerate() {
                plain.step(value).unwrap();
                moved.step(value * scale + offset).unwrap();
                let estimate = match settings.family {
                    FamilyKind::Variance => moved.estimate().unwrap() / scale.abs(),
                    _ => (moved.estimate().unwrap() - offset) / scale,
                };
                let ln_predictive = moved
                    .ln_predictive()
                    .map(|ln| ln + if index > 3 { scale.abs().ln() } else { 0.0 });
                let pairs = [
                    (estimate, plain.estimate().unwrap()),
                    (moved.sd().unwrap() / scale.abs(), plain.sd().unwrap()),
                    (moved.run_length().ln(), plain.run_length().ln()),
                    (
                        ln_predictive.unwrap_or(0.0),
                        plain.ln_predictive().unwrap_or(0.0),
                    ),
                ];
                let agree = pairs.iter().all(|(a, b)| (a - b).abs() < tolerance);
                assert!(
                    agree,
                    "{settings:?} × {scale:e} + {offset:e}, step {index}: {pairs:?}"
                );
            }
        }
    }
}
