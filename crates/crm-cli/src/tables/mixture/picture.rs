//! The clusters, drawn on the two columns that set them furthest apart.

use std::f64::consts::TAU;

use crm_infer::mixture::{Cluster, GibbsFit, Prediction};
use crm_infer::nalgebra::DMatrix;

use super::saved::Saved;
use crate::plot::{Axis, Chart, Color, Layer, Panel};
use crate::tables::counted;

/// The legend lists this many clusters, and they choose the view. Each also has its number at its centre.
const NAMED: usize = 20;
const STEPS: u32 = 96;

pub fn chart(
    Saved { schema, fit, .. }: &Saved,
    values: &DMatrix<f64>,
    predictions: &[Option<Prediction>],
    sampled: Option<&GibbsFit>,
) -> Chart {
    let clusters = fit.clusters();
    let redundant = fit.redundant_columns();
    let columns: Vec<usize> = (0..values.ncols())
        .filter(|j| !redundant.contains(j))
        .collect();
    let (x, y) = best_view(clusters, &columns);

    let mut dots = vec![Vec::new(); clusters.len()];
    for (row, prediction) in predictions.iter().enumerate() {
        if let Some(prediction) = prediction {
            dots[prediction.label].push((values[(row, x)], y.map_or(0.0, |y| values[(row, y)])));
        }
    }
    let dots = dots
        .into_iter()
        .enumerate()
        .map(|(label, dots)| Layer::points(dots).with_color(Color::Nth(label)));
    let outlines = clusters.iter().enumerate().map(|(label, cluster)| {
        let outline = y
            .map_or_else(|| bell(cluster, x), |y| ellipse(cluster, x, y))
            .with_color(Color::Nth(label));
        match label < NAMED {
            true => outline.with_name(format!("{label}: {:.1}%", 100.0 * cluster.weight)),
            false => outline,
        }
    });
    let number = |(label, cluster): (usize, &Cluster)| {
        let height = y.map_or_else(|| peak(cluster, x), |y| cluster.mean[y]);
        (cluster.mean[x], height, label.to_string())
    };
    let up = Axis::linear(y.map_or("density", |y| &schema.fields[y].name));
    let panel = dots
        .chain(outlines)
        .chain([Layer::texts(clusters.iter().enumerate().map(number))])
        .fold(
            Panel::new(Axis::linear(&schema.fields[x].name), up),
            Panel::with,
        );
    let detail = if y.is_some() {
        ", outlined at two standard deviations"
    } else {
        ""
    };
    let band = |j: usize| density_band(sampled?, values, j, &schema.fields[j].name);
    Chart::new(
        format!("{}{detail}", counted(clusters.len() as u64, "cluster")),
        [panel]
            .into_iter()
            .chain([x].into_iter().chain(y).filter_map(band)),
    )
}

/// The density of the column `j`, with its posterior's 90% band.
fn density_band(fit: &GibbsFit, values: &DMatrix<f64>, j: usize, name: &str) -> Option<Panel> {
    let ends = (f64::MAX, f64::MIN);
    let (low, high) = values
        .column(j)
        .fold(ends, |(low, high), x| (low.min(x), high.max(x)));
    let place =
        |step: u32| low + (high - low) * (1.1 * f64::from(step) / f64::from(4 * STEPS) - 0.05);
    let places: Vec<_> = (0..=4 * STEPS).map(place).collect();
    let band = fit.density_band(j, &places)?;
    let spans = || places.iter().zip(&band);
    let band = Layer::band(spans().map(|(&x, span)| (x, span[0], span[2]))).with_name("90% band");
    let median = Layer::line(spans().map(|(&x, span)| (x, span[1]))).with_name("median");
    let panel = Panel::new(Axis::linear(name), Axis::linear("density"));
    Some(
        [band, median]
            .map(|layer| layer.with_color(Color::Gray))
            .into_iter()
            .fold(panel, Panel::with),
    )
}

/// The column that best separates the clusters, and the one that adds most to it.
fn best_view(clusters: &[Cluster], columns: &[usize]) -> (usize, Option<usize>) {
    let separation = |view: &[usize]| {
        let largest = &clusters[..clusters.len().min(NAMED)];
        let pairs = (1..largest.len())
            .flat_map(|k| largest[..k].iter().map(move |other| (&largest[k], other)));
        let told_apart = pairs.map(|(a, b)| {
            let squares = view.iter().map(|&j| {
                (a.mean[j] - b.mean[j]).powi(2) / (a.covariance[(j, j)] + b.covariance[(j, j)])
            });
            -a.weight * b.weight * (-0.25 * squares.fold(0.0, f64::max)).exp_m1()
        });
        told_apart.sum::<f64>()
    };
    let best = |with: &[usize]| {
        let scored = columns
            .iter()
            .rev()
            .filter(|j| !with.contains(j))
            .map(|&j| (separation(&[with, &[j]].concat()), j));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, j)| j)
    };
    let first = best(&[]).unwrap_or(0);
    best(&[first]).map_or((first, None), |second| {
        (first.min(second), Some(first.max(second)))
    })
}

fn ellipse(cluster: &Cluster, x: usize, y: usize) -> Layer {
    let [across, up] = [x, y].map(|j| cluster.covariance[(j, j)].sqrt());
    let phase = (cluster.covariance[(x, y)] / across / up)
        .clamp(-1.0, 1.0)
        .acos();
    Layer::line((0..=STEPS).map(|step| {
        let angle = TAU * f64::from(step) / f64::from(STEPS);
        (
            cluster.mean[x] + 2.0 * across * angle.cos(),
            cluster.mean[y] + 2.0 * up * (angle + phase).cos(),
        )
    }))
}

fn peak(cluster: &Cluster, x: usize) -> f64 {
    cluster.weight / (TAU * cluster.covariance[(x, x)]).sqrt()
}

fn bell(cluster: &Cluster, x: usize) -> Layer {
    let sd = cluster.covariance[(x, x)].sqrt();
    Layer::line((0..=STEPS).map(|step| {
        let z = 7.0 * (f64::from(step) / f64::from(STEPS) - 0.5);
        (
            cluster.mean[x] + sd * z,
            peak(cluster, x) * (-0.5 * z * z).exp(),
        )
    }))
}
