//! The mixture of one block of columns.

use nalgebra::{DMatrix, DVector};

use super::kernel::Rows;
use super::model::{Base, Categories, Component, Moments, WeightPrior};
use super::predictive::{Block, Law};
use super::search::{Observer, Search, Settings, Stop};
use super::table::{Column, Layout, Projection, Table};

/// The steps in which the prior of the covariances is moved from the draws to all the rows.
const RELEARNINGS: usize = 3;

pub struct BlockFit {
    pub block: Block,
    /// For each component: its share of the rows, the posterior mean of its covariance, and the first
    /// component of its cluster.
    pub shares: Vec<f64>,
    pub covariances: Vec<DMatrix<f64>>,
    pub clusters: Vec<usize>,
    pub base: Base,
    pub weights: WeightPrior,
    pub stop: Stop,
    /// The evidence bound after each iteration, in the table's units.
    pub bounds: Vec<f64>,
    pub principal_axes: Option<usize>,
}

/// The rows of some columns as the model takes them, each with the weight of its draws.
pub struct BlockRows {
    layout: Layout,
    /// Which distinct rows they are.
    pub used: Vec<usize>,
    pub rows: Rows,
    noise: DVector<f64>,
    projection: Option<Projection>,
}

impl BlockRows {
    /// The `chosen` columns, in those of the distinct rows `sample`, or of all, that have a value there.
    pub fn new(table: &Table, chosen: &[usize], sample: Option<&[usize]>) -> Self {
        let (columns, data) = (&table.frame.columns, table.data);
        let layout = Layout::new(columns, chosen);
        let has_value = |&at: &usize| chosen.iter().any(|&j| !data[(table.rows[at], j)].is_nan());
        let mut used = sample.map_or_else(Vec::new, |sample| {
            sample.iter().copied().filter(has_value).collect()
        });
        if used.is_empty() {
            used.extend((0..table.rows.len()).filter(has_value));
        }
        let mut rows = layout.rows(columns, data, used.len(), |row| table.rows[used[row]]);
        let mut noise = DVector::from_iterator(
            rows.columns(),
            layout.numbers.iter().map(|&j| columns[j].noise),
        );
        let projection = project(&mut rows, &mut noise);
        Self {
            rows: rows.with_weights(|row| table.draws(used[row])),
            layout,
            used,
            noise,
            projection,
        }
    }

    /// From the axes of the rows to the columns.
    pub fn lift(&self, mean: &DVector<f64>, spread: DMatrix<f64>) -> (DVector<f64>, DMatrix<f64>) {
        match &self.projection {
            Some(projection) => projection.lift(mean, &spread),
            None => (mean.clone(), spread),
        }
    }

    pub fn covariance(&self, base: &Base, component: &Component) -> DMatrix<f64> {
        self.lift(&component.mean, base.covariance(component)).1
    }

    /// The law of a new row in `component`.
    pub fn law(&self, base: &Base, component: &Component, weight: f64) -> Law {
        let freedom = component.freedom - self.rows.columns() as f64 + 1.0;
        let widening = (1.0 + component.mean_strength.recip()) / freedom;
        let (mean, scale) = self.lift(
            &component.mean,
            base.posterior_scale(&component.moments) * widening,
        );
        let ln_shares = base.categories.ln_mean_shares(&component.moments.tallies);
        Law {
            weight,
            freedom,
            mean,
            scale,
            ln_shares,
        }
    }
}

impl BlockFit {
    /// Fits the `chosen` columns in the distinct rows `sample`, or in all.
    pub fn new(
        table: &Table,
        chosen: &[usize],
        sample: Option<&[usize]>,
        settings: Settings,
        observe: &Observer,
    ) -> Self {
        let (columns, data) = (&table.frame.columns, table.data);
        let mut block = BlockRows::new(table, chosen, sample);
        let used = std::mem::take(&mut block.used);
        let BlockRows { layout, rows, .. } = &block;
        let ln_stretch = |&j: &usize| {
            let present = used
                .iter()
                .filter(|&&at| !data[(table.rows[at], j)].is_nan());
            columns[j].ln_unit() * present.map(|&at| table.draws(at)).sum::<f64>()
        };
        let ln_stretch: f64 = chosen.iter().map(ln_stretch).sum();

        let copied = table.has_repeats().then(|| {
            let mut copies: Vec<_> = used
                .iter()
                .map(|&at| table.copies(at) / table.draws(at))
                .collect();
            let usual = *copies
                .select_nth_unstable_by(used.len() / 2, f64::total_cmp)
                .1;
            (
                rows.clone().with_weights(|row| table.copies(used[row])),
                usual,
            )
        });
        drop(used);

        let vague = Base::vague(block.noise.clone(), categories(rows, layout, columns));
        let (mut search, stop) = Search::best(rows, &vague, settings, observe);
        let mut components = search.state.components.clone();
        let mut support: Vec<f64> = components.iter().map(Component::count).collect();
        let all_draws: f64 = support.iter().sum();
        let covariance = |component: &Component| block.covariance(&search.base, component);
        let mut covariances: Vec<_> = components.iter().map(covariance).collect();
        if let Some((copied, usual)) = copied.filter(|_| !components.is_empty()) {
            // The draws decide which components there are. Their moments are those of all the rows, with the
            // weight of the draws. A row that is there far more often than most, as 0 may be, speaks for as many.
            let all = search.moments_in(&copied);
            let under = |base: &Base| {
                Vec::from_iter(
                    all.iter()
                        .map(|moments| Component::new(moments.weighted(usual.recip()), base)),
                )
            };
            let suited = (0..RELEARNINGS).fold(search.base.clone(), |base, _| {
                base.learned_from(&under(&base))
            });
            covariances = under(&suited)
                .iter()
                .map(|c| block.covariance(&suited, c))
                .collect();
            let factor = all_draws / all.iter().map(|moments| moments.count).sum::<f64>();
            for ((moments, component), support) in all.iter().zip(&mut components).zip(&mut support)
            {
                *support = support.max(moments.count / usual);
                *component = Component::new(moments.weighted(factor), &search.base);
            }
        }
        let (clusters, base) = (search.clusters(&support), &search.base);
        let shares: Vec<f64> = components.iter().map(|c| c.count() / all_draws).collect();

        let scaled: Vec<_> = shares.iter().map(|share| share * all_draws).collect();
        let (mut ln_weights, ln_new) = search.weights().ln_mean_weights(&scaled);
        ln_weights.push(ln_new);
        let new = Component::new(Moments::none(base), base);
        let law = |(c, ln_weight): (&Component, f64)| block.law(base, c, ln_weight.exp());
        let laws = components
            .iter()
            .chain([&new])
            .zip(ln_weights)
            .map(law)
            .collect();
        Self {
            block: Block {
                layout: layout.clone(),
                laws,
            },
            base: base.clone(),
            shares,
            covariances,
            clusters,
            weights: search.weights(),
            stop,
            bounds: search
                .bounds
                .iter()
                .map(|bound| bound - ln_stretch)
                .collect(),
            principal_axes: block.projection.is_some().then_some(rows.columns()),
        }
    }

    pub fn bound(&self) -> f64 {
        self.bounds.last().copied().unwrap_or(f64::NAN)
    }

    pub fn cluster_count(&self) -> usize {
        (0..self.clusters.len())
            .filter(|&k| self.clusters[k] == k)
            .count()
    }

    pub fn is_clustered(&self) -> bool {
        self.cluster_count() > 1
    }

    /// Writes the mean and the covariance of these `components` together into those of the whole table,
    /// in standardized units. A category counts as its number.
    pub fn summarize(
        &self,
        components: &[usize],
        columns: &[Column],
        into: &mut (DVector<f64>, DMatrix<f64>),
    ) {
        let Block { layout, laws } = &self.block;
        let (all, spans): (Vec<_>, _) = (layout.all().collect(), layout.spans(columns));
        let total: f64 = components.iter().map(|&k| self.shares[k]).sum();
        let (mut means, mut spread) = (Vec::new(), DMatrix::zeros(all.len(), all.len()));
        for &k in components {
            let (law, share, size) = (&laws[k], self.shares[k] / total, layout.numbers.len());
            let mut mean = law.mean.clone().resize_vertically(all.len(), 0.0);
            spread
                .view_range_mut(..size, ..size)
                .zip_apply(&self.covariances[k], |sum, x| *sum += share * x);
            for (at, span) in (size..).zip(&spans) {
                let column = &columns[all[at]];
                let moment = |power: i32| -> f64 {
                    let values = column.categories.iter().flatten().zip(span.clone());
                    values
                        .map(|(&value, slot)| {
                            law.ln_shares[slot].exp() * column.standardize(value).powi(power)
                        })
                        .sum()
                };
                mean[at] = moment(1) / moment(0);
                spread[(at, at)] +=
                    share * ((moment(2) / moment(0) - mean[at].powi(2)).max(0.0) + 1e-12);
            }
            means.push((share, mean));
        }
        let mean = means
            .iter()
            .fold(DVector::zeros(all.len()), |sum, (share, mean)| {
                sum + *share * mean
            });
        for (share, own) in means {
            let gap = own - &mean;
            spread.ger(share, &gap, &gap, 1.0);
        }
        for (a, &i) in all.iter().enumerate() {
            into.0[i] = mean[a];
            (all.iter().enumerate()).for_each(|(b, &j)| into.1[(i, j)] = spread[(a, b)]);
        }
    }
}

fn categories(rows: &Rows, layout: &Layout, columns: &[Column]) -> Categories {
    let spans = layout.spans(columns);
    let mut tallies = vec![0.0; spans.last().map_or(0, |span| span.end)];
    for row in 0..rows.len() {
        rows.slots(row)
            .iter()
            .for_each(|&slot| tallies[slot as usize] += rows.weight(row));
    }
    Categories::new(spans, &tallies)
}

/// Moves `rows` and their `noise` to principal axes, if there are under two rows a column. A missing
/// number then counts as its column's median.
fn project(rows: &mut Rows, noise: &mut DVector<f64>) -> Option<Projection> {
    if rows.len() >= 2 * rows.columns() {
        return None;
    }
    let value = |row, j| {
        Some(rows.get(row, j))
            .filter(|value| !value.is_nan())
            .unwrap_or(0.0)
    };
    let (projection, along) = Projection::new(
        DMatrix::from_fn(rows.len(), rows.columns(), value),
        noise.mean(),
    )?;
    *noise = projection.project_noise(noise);
    *rows = rows.with_numbers(along.ncols(), |row, j| along[(row, j)]);
    Some(projection)
}
