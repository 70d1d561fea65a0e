//! Gaussian clusters with a normal-inverse-Wishart prior, and columns of categories beside them.
//!
//! A sweep handles each cluster once, so its matrices are plain lower triangles, row after row.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use crm_math::special::{ln_add_exp, ln_gamma};
use crm_traits::Interval;
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use nalgebra::{DMatrix, DVector};
use rand::{Rng, RngExt};
use rand_distr::{ChiSquared, StandardNormal};

use super::ClusterModel;
use super::weights::ln_gamma_variate;
use crate::Error;
use crate::mixture::{Base, Categories, Moments, Rows, check_values};

/// The prior Σ ~ InverseWishart(Ψ, ν), μ ~ N(m, Σ/κ) of a cluster.
#[derive(Clone, Debug)]
pub struct NormalInverseWishart {
    mean: DVector<f64>,
    base: Base,
}

impl NormalInverseWishart {
    /// From m, κ, ν and the lower triangle of Ψ.
    ///
    /// # Errors
    /// Unless κ > 0, ν > D − 1, and Ψ is positive definite, with as many rows and columns as m has values.
    pub fn new(
        mean: DVector<f64>,
        strength: f64,
        freedom: f64,
        scale: DMatrix<f64>,
    ) -> Result<Self, Error> {
        let size = mean.len() as f64;
        for side in [scale.nrows(), scale.ncols()] {
            Interval::at_least(size)
                .at_most(size)
                .check("size of the scale", side as f64)?;
        }
        check_values(&DMatrix::from_column_slice(1, mean.len(), mean.as_slice()))?;
        Interval::at_least(0.0).check("norm of the mean", mean.norm())?;
        let (strength, freedom) = (
            Interval::POSITIVE.check("strength", strength)?,
            Interval::above(size - 1.0).check("freedom", freedom)?,
        );
        let determinant = scale
            .clone()
            .cholesky()
            .map_or(0.0, |root| root.l_dirty().diagonal().min());
        Interval::POSITIVE.check("least pivot of the scale", determinant)?;
        let base = Base::new(
            scale,
            freedom,
            strength,
            DVector::zeros(mean.len()),
            Arc::new(Categories::default()),
        );
        Ok(Self { mean, base })
    }
}

/// Rows of numbers, as a [`ClusterModel`] of Gaussians with full covariances.
#[derive(Clone, Debug)]
pub struct Gaussians {
    rows: usize,
    size: usize,
    /// Column after column, each padded to `stride`, about the prior's mean.
    values: Vec<f64>,
    stride: usize,
    /// For each row: the columns that it misses, and its slot in each column of categories.
    missing: Arc<Vec<(usize, usize)>>,
    slots: Arc<Vec<u32>>,
    width: usize,
    base: Base,
    /// The root of Ψ after one row at the prior's mean, and the log evidence of its numbers.
    first: (Vec<f64>, f64),
}

/// The sufficient statistics of some [`Gaussians`]' rows.
#[derive(Clone, Debug)]
pub struct GaussianSummary {
    count: f64,
    /// The first row; the sums of the rows' distances from it, and of their products; and the tallies.
    sums: Vec<f64>,
}

/// The parameters of one cluster of [`Gaussians`].
#[derive(Clone, Debug)]
pub struct Gaussian {
    size: usize,
    ln_peak: f64,
    /// A centre c, an offset o and a triangle W, such that W(x − c) − o is standard normal; then the log
    /// probability of each slot.
    numbers: Vec<f64>,
}

const fn triangle(size: usize) -> usize {
    size * (size + 1) / 2
}

impl Gaussian {
    fn parts(&self) -> [&[f64]; 4] {
        let (centre, rest) = self.numbers.split_at(self.size);
        let (offset, rest) = rest.split_at(self.size);
        let (whitening, ln_shares) = rest.split_at(triangle(self.size));
        [centre, offset, whitening, ln_shares]
    }

    /// μ − m and Σ, where m is the prior's mean.
    pub fn mean_and_covariance(&self) -> (DVector<f64>, DMatrix<f64>) {
        let ([centre, offset, whitening, _], size) = (self.parts(), self.size);
        let whitening = DMatrix::from_fn(size, size, |i, j| {
            if j <= i {
                whitening[triangle(i) + j]
            } else {
                0.0
            }
        });
        let mut root = DMatrix::identity(size, size);
        whitening.solve_lower_triangular_mut(&mut root);
        let mean = DVector::from_column_slice(centre) + &root * DVector::from_column_slice(offset);
        (mean, &root * root.transpose())
    }
}

impl Gaussians {
    /// The rows of `data`, in which NaN is a missing value.
    ///
    /// # Errors
    /// If it has other columns than `prior`, or a value beyond ±10¹⁵⁰.
    pub fn new(data: &DMatrix<f64>, prior: &NormalInverseWishart) -> Result<Self, Error> {
        if data.ncols() != prior.mean.len() {
            return Err(Error::OtherColumns {
                found: data.ncols(),
                fitted: prior.mean.len(),
            });
        }
        check_values(data)?;
        let rows = Rows::from_fn(data.nrows(), data.ncols(), |row, j| {
            data[(row, j)] - prior.mean[j]
        });
        Ok(Self::of_rows(
            &rows,
            &Vec::from_iter(0..rows.len()),
            prior.base.clone(),
        ))
    }

    pub(crate) fn of_rows(rows: &Rows, chosen: &[usize], base: Base) -> Self {
        let (size, stride) = (rows.columns(), chosen.len() + 8);
        let (mut values, mut missing) = (vec![0.0; size * stride], Vec::new());
        for (row, j) in (0..chosen.len()).flat_map(|row| (0..size).map(move |j| (row, j))) {
            match rows.get(chosen[row], j) {
                value if value.is_nan() => missing.push((row, j)),
                value => values[j * stride + row] = value,
            }
        }
        let slots = chosen
            .iter()
            .flat_map(|&row| rows.slots(row))
            .copied()
            .collect();
        let width = base.categories.spans().len();
        let mut model = Self {
            rows: chosen.len(),
            size,
            values,
            stride,
            missing: Arc::new(missing),
            slots: Arc::new(slots),
            width,
            base,
            first: (Vec::new(), 0.0),
        };
        let central = GaussianSummary {
            count: 1.0,
            ..model.empty()
        };
        model.first = (model.root(&central), model.ln_evidence_of_numbers(&central));
        model
    }

    /// The mean of the rows of `summary`, and their scatter about it.
    fn centred<'a>(
        &self,
        summary: &'a GaussianSummary,
    ) -> (
        impl Fn(usize) -> f64 + 'a,
        impl Fn(usize, usize) -> f64 + 'a,
    ) {
        let (size, sums, share) = (self.size, &summary.sums, summary.count.max(1.0).recip());
        (
            move |j: usize| sums[j] + sums[size + j] * share,
            move |i: usize, j: usize| {
                sums[2 * size + triangle(i) + j] - sums[size + i] * sums[size + j] * share
            },
        )
    }

    fn tallies<'a>(&self, summary: &'a GaussianSummary) -> &'a [f64] {
        &summary.sums[2 * self.size + triangle(self.size)..]
    }

    pub(crate) fn moments(&self, summary: &GaussianSummary) -> Moments {
        let (mean, scatter) = self.centred(summary);
        Moments {
            count: summary.count,
            mean: DVector::from_fn(self.size, |j, _| mean(j)),
            scatter: DMatrix::from_fn(self.size, self.size, |i, j| scatter(i.max(j), i.min(j))),
            tallies: DVector::from_column_slice(self.tallies(summary)),
            entropy: 0.0,
        }
    }

    /// [`ClusterModel::add`], where `size` is the number of columns. A constant one unrolls the loops.
    #[inline(always)]
    fn add_sized(&self, size: usize, summary: &mut GaussianSummary, row: usize) {
        let (origin, rest) = summary.sums.split_at_mut(size);
        let (sums, mut products) = rest.split_at_mut(size);
        let value = |j: usize| self.values[j * self.stride + row];
        if summary.count == 0.0 {
            (origin.iter_mut().enumerate()).for_each(|(j, origin)| *origin = value(j));
        }
        summary.count += 1.0;
        for (i, sum) in sums.iter_mut().enumerate() {
            let (distance, own) = (value(i) - origin[i], products.split_at_mut(i + 1));
            *sum += distance;
            for (j, (product, origin)) in own.0.iter_mut().zip(&*origin).enumerate() {
                *product += distance * (value(j) - origin);
            }
            products = own.1;
        }
        let tallies = products;
        if self.width > 0 {
            (self.slots[row * self.width..][..self.width].iter())
                .for_each(|&slot| tallies[slot as usize] += 1.0);
        }
    }

    #[inline(always)]
    fn add_all_sized(&self, size: usize, summaries: &mut [GaussianSummary], labels: &[u32]) {
        for (row, &label) in labels.iter().enumerate() {
            self.add_sized(size, &mut summaries[label as usize], row);
        }
    }

    fn ln_evidence_of_numbers(&self, summary: &GaussianSummary) -> f64 {
        let (root, base, count) = (self.root(summary), &self.base, summary.count);
        let freedom = base.freedom + count;
        let of_column =
            |i: usize| ln_gamma(0.5 * (freedom - i as f64)) - freedom * root[triangle(i) + i].ln();
        (0..self.size).map(of_column).sum::<f64>()
            - 0.5 * self.size as f64 * ((base.mean_strength + count).ln() + count * PI.ln())
            - base.ln_normalizer
    }

    /// The same for one row, which is Student's t and needs no new root.
    fn ln_evidence_of_one(&self, row: &[f64]) -> f64 {
        let ((root, ln_peak), mut standards) = (&self.first, Vec::with_capacity(self.size));
        for (i, value) in row.iter().enumerate() {
            standards.push((value - dot(&standards, &root[triangle(i)..])) / root[triangle(i) + i]);
        }
        let pull = self.base.mean_strength / (self.base.mean_strength + 1.0);
        ln_peak - 0.5 * (self.base.freedom + 1.0) * (pull * dot(&standards, &standards)).ln_1p()
    }

    /// The Cholesky factor of the posterior's Ψ.
    fn root(&self, summary: &GaussianSummary) -> Vec<f64> {
        let ((mean, scatter), base, count) = (self.centred(summary), &self.base, summary.count);
        let pull = base.mean_strength * count / (base.mean_strength + count);
        let mut root = vec![0.0; triangle(self.size)];
        for i in 0..self.size {
            let (earlier, row) = root.split_at_mut(triangle(i));
            let entry = |j: usize| base.scale[(i, j)] + scatter(i, j) + pull * mean(i) * mean(j);
            for j in 0..i {
                let other = &earlier[triangle(j)..][..=j];
                row[j] = (entry(j) - dot(&row[..j], other)) / other[j];
            }
            // Beside a wild value, the pivot may be all rounding.
            let diagonal = entry(i) + count * base.noise[i];
            row[i] = (diagonal - dot(&row[..i], &row[..i]))
                .max(1e-14 * diagonal)
                .sqrt();
        }
        root
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl ClusterModel for Gaussians {
    type Summary = GaussianSummary;
    type Parameters = Gaussian;

    fn rows(&self) -> usize {
        self.rows
    }

    fn empty(&self) -> GaussianSummary {
        GaussianSummary {
            count: 0.0,
            sums: vec![0.0; 2 * self.size + triangle(self.size) + self.base.categories.slots()],
        }
    }

    fn add(&self, summary: &mut GaussianSummary, row: usize) {
        self.add_sized(self.size, summary, row);
    }

    fn add_all(&self, summaries: &mut [GaussianSummary], labels: &[u32]) {
        match self.size {
            1 => self.add_all_sized(1, summaries, labels),
            2 => self.add_all_sized(2, summaries, labels),
            size => self.add_all_sized(size, summaries, labels),
        }
    }

    fn ln_evidence(&self, summary: &GaussianSummary) -> f64 {
        let of_numbers = if summary.count == 1.0 {
            self.ln_evidence_of_one(&summary.sums[..self.size])
        } else {
            self.ln_evidence_of_numbers(summary)
        };
        if self.width == 0 {
            return of_numbers;
        }
        of_numbers
            + (self.base.categories).ln_evidence(&DVector::from_column_slice(self.tallies(summary)))
    }

    fn draw<R: Rng + ?Sized>(&self, summary: &GaussianSummary, rng: &mut R) -> Gaussian {
        let (root, base, size, count) = (self.root(summary), &self.base, self.size, summary.count);
        let (strength, mean) = (base.mean_strength + count, self.centred(summary).0);
        let mut numbers = Vec::with_capacity(summary.sums.len());
        numbers.extend((0..size).map(|j| mean(j) * count / strength));
        numbers.extend((0..size).map(|_| rng.sample::<f64, _>(StandardNormal) / strength.sqrt()));
        let mut ln_peak = -0.5 * size as f64 * TAU.ln();
        for i in 0..size {
            // A row of Bartlett's triangle, times the inverse of the root.
            let start = numbers.len();
            numbers.extend((0..i).map(|_| rng.sample::<f64, _>(StandardNormal)));
            let chi = ChiSquared::new(base.freedom + count - (size - 1 - i) as f64);
            numbers.push(chi.map_or(f64::NAN, |law| rng.sample(law).sqrt()));
            let row = &mut numbers[start..];
            for j in (0..=i).rev() {
                let other = &root[triangle(j)..][..=j];
                let solved = row[j] / other[j];
                (row.iter_mut().zip(other)).for_each(|(entry, other)| *entry -= solved * other);
                row[j] = solved;
                // A value stands for its whole rounding cell.
                ln_peak -= 0.5 * solved * solved * base.noise[j];
            }
            ln_peak += row[i].ln();
        }
        let start = numbers.len();
        numbers.resize(summary.sums.len(), 0.0);
        for span in base.categories.spans() {
            let ln_shares = &mut numbers[start..][span.clone()];
            for (ln_share, slot) in ln_shares.iter_mut().zip(span.clone()) {
                *ln_share = ln_gamma_variate(
                    base.categories.pseudo_count(slot) + self.tallies(summary)[slot],
                    rng,
                );
            }
            let ln_total = ln_shares
                .iter()
                .copied()
                .fold(f64::NEG_INFINITY, ln_add_exp);
            ln_shares
                .iter_mut()
                .for_each(|ln_share| *ln_share -= ln_total);
        }
        Gaussian {
            size,
            ln_peak,
            numbers,
        }
    }

    fn ln_likelihoods(&self, parameters: &Gaussian, first: usize, out: &mut [f64]) {
        let [centre, offset, whitening, ln_shares] = parameters.parts();
        let (whole, part) = out.as_chunks_mut::<8>();
        let mut last = [0.0; 8];
        let vectors = whole
            .iter_mut()
            .chain((!part.is_empty()).then_some(&mut last));
        dispatch!(Level::new(), simd => for (row, out) in (first..).step_by(8).zip(vectors) {
            let (mut squares, mut rest) = (f64x8::splat(simd, 0.0), whitening);
            for (i, offset) in offset.iter().enumerate() {
                let (mut standard, own) = (f64x8::splat(simd, -offset), rest.split_at(i + 1));
                for (j, (&entry, &centre)) in own.0.iter().zip(centre).enumerate() {
                    let values = f64x8::from_slice(simd, &self.values[j * self.stride + row..][..8]);
                    standard = (values - centre).mul_add(entry, standard);
                }
                (squares, rest) = (standard.mul_add(standard, squares), own.1);
            }
            squares.mul_add(-0.5, f64x8::splat(simd, parameters.ln_peak)).store_slice(out);
        });
        part.iter_mut()
            .zip(last)
            .for_each(|(out, score)| *out = score);
        if self.width > 0 {
            for (score, slots) in out
                .iter_mut()
                .zip(self.slots[first * self.width..].chunks(self.width))
            {
                *score += slots
                    .iter()
                    .map(|&slot| ln_shares[slot as usize])
                    .sum::<f64>();
            }
        }
    }

    fn incomplete_rows(&self) -> Vec<usize> {
        self.missing
            .chunk_by(|a, b| a.0 == b.0)
            .map(|cells| cells[0].0)
            .collect()
    }

    fn impute<R: Rng + ?Sized>(&mut self, row: usize, parameters: &Gaussian, rng: &mut R) {
        let [centre, offset, whitening, _] = parameters.parts();
        let distances: Vec<_> = (0..self.size)
            .map(|j| self.values[j * self.stride + row] - centre[j])
            .collect();
        let standard = |i: usize| dot(&whitening[triangle(i)..][..=i], &distances) - offset[i];
        let mut standards: Vec<_> = (0..self.size).map(standard).collect();
        let cells = &self.missing[self.missing.partition_point(|cell| cell.0 < row)..];
        for &(_, j) in cells.iter().take_while(|cell| cell.0 == row) {
            let column = || (j..self.size).map(|i| whitening[triangle(i) + j]);
            let precision: f64 = column().map(|entry| entry * entry).sum();
            let pull: f64 = column()
                .zip(&standards[j..])
                .map(|(entry, standard)| entry * standard)
                .sum();
            let shift =
                (rng.sample::<f64, _>(StandardNormal) * precision.sqrt() - pull) / precision;
            self.values[j * self.stride + row] += shift;
            (standards[j..].iter_mut().zip(column()))
                .for_each(|(standard, entry)| *standard += shift * entry);
        }
    }
}
