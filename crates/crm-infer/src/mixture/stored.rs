//! The stored form of a [`MixtureFit`]. Whatever a release has written, later ones must read.

use crm_core::PitmanYor;
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::model::Whitening;
use super::predictive::{Block, Law};
use super::table::{Column, Layout};
use super::{Cluster, MixtureFit, Stop};

const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredFit {
    version: u32,
    columns: Vec<StoredColumn>,
    blocks: Vec<StoredBlock>,
    labels: Vec<usize>,
    clusters: Vec<(f64, Ellipsoid)>,
    #[serde(default)]
    draws: usize,
    concentration: Option<f64>,
    discount: Option<f64>,
    level: u64,
    truncation_error: f64,
    converged: bool,
    evidence_bounds: Vec<f64>,
    rows: u64,
    copies: u64,
    principal_axes: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredColumn {
    centre: f64,
    spread: f64,
    noise: f64,
    resolution: f64,
    distinct_values: usize,
    categories: Option<Vec<f64>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredBlock {
    columns: Vec<usize>,
    laws: Vec<StoredLaw>,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredLaw {
    weight: f64,
    freedom: f64,
    numbers: Ellipsoid,
    ln_shares: Vec<f64>,
}

/// A centre, and the lower triangle of a symmetric matrix, row after row.
#[derive(Debug, Serialize, Deserialize)]
struct Ellipsoid {
    centre: Vec<f64>,
    triangle: Vec<f64>,
}

/// Why a stored fit cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the mixture has version {0}, but this release reads only version {VERSION}")]
    Version(u32),
    #[error("the mixture's {0} do not fit together")]
    Unsound(&'static str),
}

impl Ellipsoid {
    fn new(centre: &DVector<f64>, matrix: &DMatrix<f64>) -> Self {
        let triangle = (0..centre.len()).flat_map(|i| (0..=i).map(move |j| matrix[(i, j)]));
        Self {
            centre: centre.as_slice().into(),
            triangle: triangle.collect(),
        }
    }

    fn unpacked(self, size: usize) -> Option<(DVector<f64>, DMatrix<f64>)> {
        let entry = |i: usize, j: usize| self.triangle[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)];
        let fits = self.centre.len() == size && self.triangle.len() == size * (size + 1) / 2;
        (fits
            && self
                .centre
                .iter()
                .chain(&self.triangle)
                .all(|x| x.is_finite()))
        .then(|| {
            (
                DVector::from_column_slice(&self.centre),
                DMatrix::from_fn(size, size, entry),
            )
        })
    }
}

impl From<MixtureFit> for StoredFit {
    fn from(fit: MixtureFit) -> Self {
        let column = |Column {
                          centre,
                          spread,
                          noise,
                          resolution,
                          distinct_values,
                          categories,
                      }| {
            StoredColumn {
                centre,
                spread,
                noise,
                resolution,
                distinct_values,
                categories,
            }
        };
        let law = |law: &Law| StoredLaw {
            weight: law.weight,
            freedom: law.freedom,
            numbers: Ellipsoid::new(&law.mean, &law.scale),
            ln_shares: law.ln_shares.as_slice().into(),
        };
        let block = |block: &Block| StoredBlock {
            columns: block.layout.all().collect(),
            laws: block.laws.iter().map(law).collect(),
        };
        let cluster = |c: &Cluster| (c.weight, Ellipsoid::new(&c.mean, &c.covariance));
        Self {
            version: VERSION,
            columns: fit.columns.into_iter().map(column).collect(),
            blocks: fit.blocks.iter().map(block).collect(),
            labels: fit.labels,
            clusters: fit.clusters.iter().map(cluster).collect(),
            draws: fit.draws,
            concentration: fit.process.map(|process| process.concentration()),
            discount: fit.process.map(|process| process.discount()),
            level: fit.level,
            truncation_error: fit.truncation_error,
            converged: fit.stop == Stop::Converged,
            evidence_bounds: fit.evidence_bounds,
            rows: fit.rows,
            copies: fit.copies,
            principal_axes: fit.principal_axes,
        }
    }
}

impl TryFrom<StoredFit> for MixtureFit {
    type Error = Refusal;

    fn try_from(stored: StoredFit) -> Result<Self, Refusal> {
        if stored.version != VERSION {
            return Err(Refusal::Version(stored.version));
        }
        let columns: Option<Vec<_>> = stored
            .columns
            .into_iter()
            .map(StoredColumn::checked)
            .collect();
        let columns = columns.ok_or(Refusal::Unsound("columns"))?;
        let blocks: Option<Vec<_>> = stored
            .blocks
            .into_iter()
            .map(|block| block.checked(&columns))
            .collect();
        let has_labels = |blocks: &Vec<Block>| {
            blocks
                .first()
                .is_some_and(|main| main.laws.len() == stored.labels.len() + 1)
        };
        let blocks = blocks
            .filter(has_labels)
            .ok_or(Refusal::Unsound("components"))?;
        let cluster = |(weight, moments): (f64, Ellipsoid)| {
            let (mean, covariance) = moments.unpacked(columns.len())?;
            Some(Cluster {
                weight,
                mean,
                covariance,
            })
        };
        let clusters: Option<Vec<_>> = stored.clusters.into_iter().map(cluster).collect();
        let are_labelled = |clusters: &Vec<Cluster>| {
            stored.labels.iter().all(|&label| label < clusters.len())
                && (0..clusters.len()).all(|label| stored.labels.contains(&label))
        };
        Ok(Self {
            clusters: clusters
                .filter(are_labelled)
                .ok_or(Refusal::Unsound("clusters"))?,
            columns,
            blocks,
            labels: stored.labels,
            draws: stored.draws.max(1),
            process: (stored.concentration.zip(stored.discount))
                .map(|(alpha, d)| PitmanYor::new(alpha, d))
                .transpose()
                .map_err(|_| Refusal::Unsound("parameters"))?,
            level: stored.level,
            truncation_error: stored.truncation_error,
            stop: if stored.converged {
                Stop::Converged
            } else {
                Stop::IterationLimit
            },
            evidence_bounds: stored.evidence_bounds,
            rows: stored.rows,
            copies: stored.copies,
            principal_axes: stored.principal_axes,
        })
    }
}

impl StoredColumn {
    fn checked(self) -> Option<Column> {
        let Self {
            centre,
            spread,
            noise,
            resolution,
            distinct_values,
            categories,
        } = self;
        let column = Column {
            centre,
            spread,
            noise,
            resolution,
            distinct_values,
            categories,
        };
        let is_sorted = column
            .categories
            .as_ref()
            .is_none_or(|values| values.is_sorted());
        (is_sorted && spread > 0.0 && (centre + column.ln_unit()).is_finite()).then_some(column)
    }
}

impl StoredBlock {
    fn checked(self, columns: &[Column]) -> Option<Block> {
        (self.laws.len() > 1 && self.columns.iter().all(|&j| j < columns.len())).then_some(())?;
        let layout = Layout::new(columns, &self.columns);
        let slots = layout.spans(columns).last().map_or(0, |span| span.end);
        let law = |StoredLaw {
                       weight,
                       freedom,
                       numbers,
                       ln_shares,
                   }| {
            let (mean, scale) = numbers.unpacked(layout.numbers.len())?;
            let ln_shares = DVector::from_vec(ln_shares);
            let is_sound = weight >= 0.0
                && freedom > 0.0
                && ln_shares.len() == slots
                && (weight + freedom + ln_shares.sum() + Whitening::of(&scale).ln_determinant)
                    .is_finite();
            is_sound.then_some(Law {
                weight,
                freedom,
                mean,
                scale,
                ln_shares,
            })
        };
        let laws = self.laws.into_iter().map(law).collect::<Option<_>>()?;
        Some(Block { layout, laws })
    }
}
