//! Levels, slopes and spreads in the data's own units.

use std::ops::Range;

use super::filter::node::{AMPLITUDE, SLOPE, covariance};
use super::filter::{Node, Parts};
use super::line_sums::LineSums;
use super::model::{Link, Model, Row};
use super::series::Series;
use super::{ChangeKind, Fit};

/// A slope is given if it is this many standard errors from 0.
const SLOPE_ERRORS: f64 = 3.0;
/// A trend is set against a jump by what it adds over this many rows.
const TREND_ROWS: f64 = 30.0;

/// A series under a model, with the rows that are set aside.
#[derive(Clone, Copy)]
pub struct Describer<'a> {
    pub model: &'a Model,
    pub series: Series<'a>,
    pub rows: &'a [Row],
    pub outliers: &'a [usize],
}

/// A least-squares line on the model's linked scale.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    link: Link,
    position: f64,
    height: f64,
    slope: f64,
    /// What the season is multiplied by.
    swing: f64,
    /// Under the logarithm: what makes a mean of a geometric mean, with the season and without.
    noise_factor: f64,
    season_factor: f64,
    /// The standard deviation about it: on the linked scale, and in the data's units.
    noise: f64,
    spread: f64,
    is_signed: bool,
}

/// One column's part in a change.
#[derive(Clone, Copy, Debug)]
pub struct Shift {
    pub before: f64,
    pub after: f64,
    pub percent: Option<f64>,
    pub kind: ChangeKind,
}

impl Describer<'_> {
    /// The line through `range`, in which the filter ended as `end`.
    pub fn line(&self, range: Range<usize>, end: &Node) -> Line {
        let is_sloped =
            end.0[SLOPE].powi(2) > SLOPE_ERRORS.powi(2) * end.0[covariance(SLOPE, SLOPE)];
        self.line_with(range, end.0[AMPLITUDE], is_sloped)
    }

    fn line_with(&self, range: Range<usize>, amplitude: f64, is_sloped: bool) -> Line {
        let transform = self.model.transform;
        let (link, swing) = (transform.link, amplitude * transform.unit);
        let is_log = matches!(link, Link::Log { .. });
        let mut aside = &self.outliers[self.outliers.partition_point(|&i| i < range.start)..];
        aside = &aside[..aside.partition_point(|&i| i < range.end)];
        let runs = runs_between(
            range.clone(),
            if 2 * aside.len() < range.len() {
                aside
            } else {
                &[]
            },
        );
        let kept = || runs.iter().cloned().flatten();
        let linked = |i: usize| {
            if is_log {
                transform.centre + transform.unit * self.rows[i].value
            } else {
                self.series.values[i]
            }
        };
        // Halves, and then shares of the largest, so that no sum overflows.
        let half = |i: usize| 0.5 * linked(i) - 0.5 * swing * self.rows[i].season;
        let (origin, start) = kept()
            .next()
            .map_or((f64::NAN, 0.0), |i| (half(i), self.series.positions[i]));
        let size = kept().fold(f64::MIN_POSITIVE, |size, i| {
            size.max((half(i) - origin).abs())
        });
        let (mut sums, mut is_signed, share) = (LineSums::default(), false, size.recip());
        kept().for_each(|i| {
            let (x, y) = (self.series.positions[i] - start, (half(i) - origin) * share);
            sums.add(x, y);
            is_signed |= self.series.values[i] < 0.0;
        });
        let (count, [mean_x, mean_y], [xx, xy, yy]) = (sums.count(), sums.means(), sums.centred());
        let slope = if is_sloped && xx > 0.0 { xy / xx } else { 0.0 };
        let variance =
            (yy - slope * xy).max(0.0) / (count - 1.0 - f64::from(slope != 0.0)).max(1.0);
        let noise = if count > 0.0 {
            (2.0 * variance.sqrt() * size).min(f64::MAX)
        } else {
            f64::NAN
        };
        let height = (2.0 * (origin + size * mean_y)).clamp(f64::MIN, f64::MAX);
        let mut line = Line {
            link,
            position: start + mean_x,
            height,
            slope: 2.0 * slope * size,
            swing,
            noise_factor: 1.0,
            season_factor: 1.0,
            noise,
            spread: noise,
            is_signed,
        };
        if is_log && count > 0.0 {
            let mut ratios: Vec<_> = kept()
                .map(|i| 2.0 * half(i) - line.linked_at(self.series.positions[i]))
                .collect();
            let mut seasons: Vec<_> = crate::robust::spread_out(self.rows.len(), 256)
                .map(|i| swing * self.rows[i].season)
                .collect();
            let [noise_factor, season_factor] = [&mut ratios, &mut seasons].map(|logs| {
                logs.iter_mut().for_each(|log| *log = log.min(300.0));
                crm_math::vector::exp_in_place(logs);
                logs.iter().sum::<f64>() / logs.len() as f64
            });
            (line.noise_factor, line.season_factor) = (noise_factor, season_factor);
            let squares: f64 = ratios
                .iter()
                .map(|ratio| (ratio / noise_factor - 1.0).powi(2))
                .sum();
            line.spread = (line.level_at(line.position).abs()
                * (squares / (count - 1.0).max(1.0)).sqrt())
            .min(f64::MAX);
        }
        line
    }

    /// How the level moved between two segments, whose lines and last states are given.
    pub fn shift(&self, ranges: [Range<usize>; 2], lines: [&Line; 2], parts: Parts) -> Shift {
        let [old, new] = ranges;
        let (mut before, mut after) = (*lines[0], *lines[1]);
        // Where the level wanders, only the rows near the change say where it was.
        if let Some(near) = self
            .model
            .dynamics
            .memory(old.len() + new.len())
            .filter(|_| !old.is_empty() && !new.is_empty())
        {
            let local = |range, line: &Line| {
                self.line_with(
                    range,
                    line.swing / self.model.transform.unit,
                    near > 4 && line.slope != 0.0,
                )
            };
            before = local(
                old.end.saturating_sub(near).max(old.start)..old.end,
                lines[0],
            );
            after = local(new.start..(new.start + near).min(new.end), lines[1]);
        }
        let positions = self.series.positions;
        let at = |i: usize| positions.get(i).copied().unwrap_or(f64::NAN);
        let (last, first) = (at(old.end.wrapping_sub(1)), at(new.start));
        let [from, to] = [before.level_at(last), after.level_at(first)];

        let noise = lines[0].noise.max(lines[1].noise) + f64::MIN_POSITIVE;
        let sizes = [
            (
                Parts::LEVEL,
                ChangeKind::Level,
                (after.linked_at(first) - before.linked_at(first)).abs() / noise,
            ),
            (
                Parts::SLOPE.with(Parts::FLAT),
                ChangeKind::Trend,
                (lines[1].slope - lines[0].slope).abs() * TREND_ROWS.min(new.len() as f64) / noise,
            ),
            (
                Parts::SCALE,
                ChangeKind::Spread,
                (lines[1].noise / lines[0].noise).ln().abs().min(1.0),
            ),
        ];
        let largest = sizes
            .into_iter()
            .filter(|size| parts.has(size.0))
            .max_by(|a, b| a.2.total_cmp(&b.2));
        let kind = largest.map_or(ChangeKind::Spread, |size| size.1);
        // A small jump at a bend is only that bend, placed a few rows off.
        let has_share = parts.has(Parts::LEVEL)
            && (kind != ChangeKind::Trend || sizes[0].2 > 2.0)
            && from.abs()
                > if lines[0].is_signed {
                    3.0 * lines[0].spread
                } else {
                    1e-6 * to.abs()
                };
        Shift {
            before: from,
            after: to,
            percent: has_share
                .then(|| 100.0 * ((to - from) / from.abs()))
                .filter(|percent| percent.is_finite()),
            kind,
        }
    }
}

/// `range`, cut at each of `aside`.
fn runs_between(range: Range<usize>, aside: &[usize]) -> Vec<Range<usize>> {
    let starts = [range.start].into_iter().chain(aside.iter().map(|i| i + 1));
    starts
        .zip(aside.iter().copied().chain([range.end]))
        .map(|(start, end)| start..end)
        .collect()
}

impl Line {
    #[inline]
    fn linked_at(&self, position: f64) -> f64 {
        if self.slope == 0.0 {
            self.height
        } else {
            self.height + self.slope * (position - self.position)
        }
    }

    #[inline]
    fn unlinked(&self, linked: f64, factor: f64) -> f64 {
        let value = match self.link {
            // So far below the knee, it is 0 but for rounding.
            Link::Log { .. } if linked.abs() < 1e-3 => 0.0,
            Link::Log { knee } => {
                ((knee.ln() + linked.abs()).exp() * factor - knee).copysign(linked)
            }
            _ => linked,
        };
        value.clamp(f64::MIN, f64::MAX)
    }

    /// The level, as a mean over the seasons.
    pub fn level_at(&self, position: f64) -> f64 {
        self.unlinked(
            self.linked_at(position),
            self.noise_factor * self.season_factor,
        )
    }

    /// The level with the season.
    #[inline]
    pub fn fitted_at(&self, position: f64, season: f64) -> f64 {
        self.unlinked(
            self.linked_at(position) + self.swing * season,
            self.noise_factor,
        )
    }

    /// As a straight line over `rows` rows, from the position `first` to `last`.
    pub fn fit(&self, first: f64, last: f64, rows: usize) -> Fit {
        let rise = 0.5 * self.level_at(last) - 0.5 * self.level_at(first);
        let slope = if self.slope == 0.0 {
            0.0
        } else {
            2.0 * rise / (rows - 1).max(1) as f64
        };
        Fit {
            level: self.level_at(0.5 * (first + last)),
            slope,
            spread: self.spread,
        }
    }
}
