//! Which columns the clusters lie in.
//!
//! The table's density is a product over blocks of columns that are independent of each other, each
//! with a mixture of its own. The blocks that have several clusters are fitted as one, which gives the
//! table's clusters. So the other columns keep their density, and sway nothing.

use nalgebra::DMatrix;
use rand::{SeedableRng, rngs::ChaCha12Rng, seq::index};

use super::MAX_COMPONENTS;
use super::block::BlockFit;
use super::model::{Form, WeightPrior};
use super::search::{Observer, Settings};
use super::table::{Table, independence};

/// The blocks of a table with over twice this many rows are found on a sample of this size.
const SAMPLE: usize = 3000;
/// A lattice of clusters can hide from the tests of pairs, unless there are more columns than this.
/// So these few are also fitted as one block, which wins if it gains this many nats.
const FEW_COLUMNS: usize = 12;
const MARGIN: f64 = 5.0;
/// A lone column starts from this many components.
const LONE_START: usize = 4;

/// The fit of each block. The first holds the clusters, and is the one that follows `settings`.
pub fn fit(table: &Table, settings: Settings, observe: &Observer) -> Vec<BlockFit> {
    let (kept, count) = (&table.frame.kept, table.rows.len());
    let mut rng = ChaCha12Rng::seed_from_u64(settings.seed);
    let sample = (count > 2 * SAMPLE).then(|| index::sample(&mut rng, count, SAMPLE).into_vec());
    let sample = sample.as_deref();
    let blocks = if settings.moves {
        blocks(table, sample)
    } else {
        Vec::new()
    };
    if blocks.len() < 2 {
        return vec![BlockFit::new(table, kept, None, settings, observe)];
    }

    // Sticks need no level, so these mixtures add nothing to the truncation error.
    let form = match settings.weights.form {
        Form::Symmetric { .. } => Form::Sticks { discount: 0.0 },
        sticks => sticks,
    };
    let free = Settings {
        weights: WeightPrior {
            form,
            ..settings.weights
        },
        most_components: MAX_COMPONENTS as usize,
        ..settings
    };
    let fit = |columns: &[usize], sample: Option<&[usize]>, mut settings: Settings| {
        if columns.len() == 1 {
            settings.initial_clusters = settings.initial_clusters.min(LONE_START);
        }
        if columns.len() == 1 || sample.is_some() {
            settings.starts = 1;
        }
        BlockFit::new(table, columns, sample, settings, observe)
    };
    // The more lone columns, the likelier that one shows a valley by chance.
    let lone = blocks.iter().filter(|block| block.len() == 1).count() as f64;
    let alone = |block: &[usize], sample| {
        let caution = if block.len() == 1 { lone.ln() } else { 0.0 };
        fit(block, sample, Settings { caution, ..free })
    };
    let mut fits: Vec<_> = blocks.iter().map(|block| alone(block, sample)).collect();
    let can_compare = kept.len() <= FEW_COLUMNS && count >= 2 * kept.len();
    let joint = can_compare.then(|| fit(kept, sample, free));
    let apart: f64 = fits.iter().map(BlockFit::bound).sum();
    let is_final = sample.is_none() && free == settings;
    if joint
        .as_ref()
        .is_some_and(|joint| joint.bound() > apart + MARGIN)
    {
        return vec![
            joint
                .filter(|_| is_final)
                .unwrap_or_else(|| fit(kept, None, settings)),
        ];
    }
    for (block, own) in blocks.iter().zip(&mut fits) {
        if sample.is_some() && !own.is_clustered() {
            *own = alone(block, None);
        }
    }

    // Any link between categories can be told as clusters, so theirs count only if numbers show none.
    let rank = |fit: &BlockFit| {
        (
            fit.is_clustered(),
            fit.is_clustered() && !fit.block.layout.numbers.is_empty(),
        )
    };
    let best = fits.iter().map(rank).max().unwrap_or_default();
    let widest = (0..blocks.len()).rev().max_by_key(|&at| blocks[at].len());
    let (main, others): (Vec<_>, Vec<_>) = (fits.into_iter().enumerate()).partition(|(at, fit)| {
        if best.0 {
            rank(fit) == best
        } else {
            Some(*at) == widest
        }
    });
    let mut columns: Vec<usize> = main
        .iter()
        .flat_map(|(at, _)| &blocks[*at])
        .copied()
        .collect();
    columns.sort_unstable();
    // Blocks that are each clustered make a lattice, on which a search from few components ends in stripes.
    let cells = main.iter().map(|(_, fit)| fit.cluster_count());
    let cells = cells
        .fold(1, usize::saturating_mul)
        .min(MAX_COMPONENTS as usize);
    let start = Settings {
        initial_clusters: settings
            .initial_clusters
            .max(if main.len() > 1 { cells } else { 0 }),
        ..settings
    };
    let is_whole = |fit: &BlockFit| sample.is_none() || !fit.is_clustered();
    let mut known = main
        .into_iter()
        .map(|(_, fit)| fit)
        .chain(joint.filter(|_| is_final));
    let known = known.find(|fit| {
        fit.block.layout.all().count() == columns.len() && is_whole(fit) && free == start
    });
    let mut fits = vec![known.unwrap_or_else(|| fit(&columns, None, start))];
    fits.extend(others.into_iter().map(|(at, own)| {
        if is_whole(&own) {
            own
        } else {
            fit(&blocks[at], None, free)
        }
    }));
    fits
}

fn blocks(table: &Table, sample: Option<&[usize]>) -> Vec<Vec<usize>> {
    let (kept, count) = (
        &table.frame.kept,
        sample.map_or(table.rows.len(), <[_]>::len),
    );
    let at = |row: usize| sample.map_or(row, |sample| sample[row]);
    let values = DMatrix::from_fn(count, kept.len(), |row, j| {
        table.data[(table.rows[at(row)], kept[j])]
    });
    let weights: Vec<_> = (0..count).map(|row| table.draws(at(row))).collect();
    let in_table = |block: Vec<usize>| block.into_iter().map(|j| kept[j]).collect();
    independence::blocks(&values, &weights)
        .into_iter()
        .map(in_table)
        .collect()
}
