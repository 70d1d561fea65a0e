//! The law of a new row: a mixture of Student's t distributions.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use crm_math::special::ln_gamma_ratio;
use crm_math::vector::{exp_in_place, ln_in_place};
use nalgebra::{DMatrix, DVector};

use super::kernel::{Distance, Lanes, Scorer, TILE, for_each_tile};
use super::model::Whitening;
use super::table::Frame;

/// What a fitted mixture says of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Prediction {
    /// The index of the likeliest cluster.
    pub label: usize,
    /// The probability that the row belongs there, and not to another cluster or a new one.
    pub probability: f64,
    /// The log predictive density of the values that the row has, in the table's units.
    pub ln_density: f64,
}

/// A weighted multivariate t distribution on the standardized kept columns.
#[derive(Clone, Debug)]
pub struct Student {
    pub ln_weight: f64,
    pub freedom: f64,
    pub mean: DVector<f64>,
    pub scale: DMatrix<f64>,
}

/// A [`Student`] on some of the columns: ln density = `peak` − `power` · ln(1 + distance).
struct Shape {
    peak: f64,
    power: f64,
}

impl Student {
    fn marginal(&self, columns: &[usize]) -> (Shape, Scorer) {
        let whitening = Whitening::of(&self.scale.select_rows(columns).select_columns(columns));
        let half = 0.5 * columns.len() as f64;
        let shape = Shape {
            peak: self.ln_weight + ln_gamma_ratio(0.5 * self.freedom, half)
                - half * (self.freedom * PI).ln()
                - 0.5 * whitening.ln_determinant,
            power: 0.5 * self.freedom + half,
        };
        let centre = self.mean.select_rows(columns);
        let distance = Distance::new(&centre, &whitening.matrix, self.freedom.recip());
        let height = -1.0;
        (shape, Scorer { height, distance })
    }
}

/// A prediction for each row that has a value. The last of `students` is for a new cluster.
pub fn predict(
    students: &[Student],
    frame: &Frame,
    data: &DMatrix<f64>,
) -> Vec<Option<Prediction>> {
    let mut predictions = vec![None; data.nrows()];
    for (present, rows) in group_by_present(data, frame.kept()) {
        if present.is_empty() {
            continue;
        }
        let columns: Vec<usize> = present.iter().map(|&at| frame.kept()[at]).collect();
        let ln_stretch = frame.ln_stretch(&columns);
        let (shapes, scorers): (Vec<_>, Vec<_>) =
            students.iter().map(|s| s.marginal(&present)).unzip();
        let standardized = frame.standardize(data, &rows, &columns);
        for_each_tile(&standardized, &scorers, |tile, scores| {
            for (&row, mut prediction) in rows[tile].iter().zip(predict_tile(&shapes, scores)) {
                prediction.ln_density -= ln_stretch;
                predictions[row] = Some(prediction);
            }
        });
    }
    predictions
}

/// `scores` holds −(1 + distance) for each shape.
fn predict_tile(shapes: &[Shape], scores: &mut [Lanes]) -> [Prediction; TILE] {
    let mut top = [f64::NEG_INFINITY; TILE];
    for (Lanes(values), shape) in scores.iter_mut().zip(shapes) {
        *values = values.map(|value| -value);
        ln_in_place(values);
        for (value, top) in values.iter_mut().zip(&mut top) {
            *value = shape.peak - shape.power * *value;
            *top = top.max(*value);
        }
    }
    let mut labels = [0; TILE];
    let (mut best, mut total) = ([f64::NEG_INFINITY; TILE], [0.0; TILE]);
    for (k, Lanes(values)) in scores.iter_mut().enumerate() {
        for lane in 0..TILE {
            if values[lane] > best[lane] && k + 1 < shapes.len() {
                (best[lane], labels[lane]) = (values[lane], k);
            }
            values[lane] = (values[lane] - top[lane]).max(-700.0);
        }
        exp_in_place(values);
        (total.iter_mut().zip(values)).for_each(|(total, share)| *total += *share);
    }
    std::array::from_fn(|lane| Prediction {
        label: labels[lane],
        probability: scores[labels[lane]].0[lane] / total[lane],
        ln_density: top[lane] + total[lane].ln(),
    })
}

/// The rows, grouped by which of `columns` they have a value in.
fn group_by_present(data: &DMatrix<f64>, columns: &[usize]) -> BTreeMap<Vec<usize>, Vec<usize>> {
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    let mut complete = Vec::new();
    for row in 0..data.nrows() {
        let has = |&at: &usize| !data[(row, columns[at])].is_nan();
        if (0..columns.len()).all(|at| has(&at)) {
            complete.push(row);
        } else {
            let present = (0..columns.len()).filter(has).collect();
            groups.entry(present).or_default().push(row);
        }
    }
    if !complete.is_empty() {
        groups.insert((0..columns.len()).collect(), complete);
    }
    groups
}
