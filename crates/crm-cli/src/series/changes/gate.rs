//! Which changes are kept, and whether they fail the run.

use anyhow::{Result, bail};
use delta_mix::changes::{ChangeKind, Segment, Segmentation};

use crate::count;
use crate::failure::ChangesLeft;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The gate (which changes count)")]
pub struct Gate {
    /// Keep only changes of level this large: a percentage such as 5%, or a size in the data's units
    #[arg(long, value_name = "SIZE", value_parser = size, allow_hyphen_values = true)]
    min_change: Option<Size>,
    /// Keep only rises of the level, or only falls
    #[arg(long)]
    direction: Option<Direction>,
    /// Keep only changes in the newest rows of each stream
    #[arg(
        long,
        value_name = "ROWS",
        conflicts_with = "online",
        allow_negative_numbers = true
    )]
    #[arg(value_parser = count::within(1..=u64::MAX))]
    last: Option<u64>,
    /// Count the newest rows too, if they are far off but too few to be a change; with --online,
    /// print a line as soon as a row is unlike anything before
    #[arg(long)]
    pub pending: bool,
    /// Exit with 3 if a change is left
    #[arg(long)]
    pub fail: bool,
}

#[derive(Clone, Copy, Debug)]
enum Size {
    Units(f64),
    Percent(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Direction {
    Up,
    Down,
}

fn size(text: &str) -> Result<Size, &'static str> {
    let percent = text.trim().strip_suffix('%');
    match percent.unwrap_or(text).trim().parse::<f64>() {
        Ok(size) if size.is_finite() && size >= 0.0 => Ok(match percent {
            Some(_) => Size::Percent(size),
            None => Size::Units(size),
        }),
        _ => Err("must be a size from 0 up, such as 5% or 0.2; --direction picks the sign"),
    }
}

impl Gate {
    /// Drops from `found`, in a stream of so many `rows`, what does not count.
    pub fn filter(&self, found: &mut Segmentation, rows: usize) {
        let mut segments = found.segments.iter().skip(1);
        found.changes.retain(|change| {
            let keeps = |at: usize, moved: &[usize], after: &[f64]| {
                self.is_recent(at, rows) && self.keeps(moved, &change.before, after)
            };
            // A trend that has begun counts by how far it has led, and is new for as long as it goes on.
            let has_led = |segment: &Segment| {
                let sloped: Vec<_> = (change.moved.iter().copied())
                    .filter(|&nth| segment.fits[nth].slope != 0.0)
                    .collect();
                keeps(
                    segment.end - 1,
                    &sloped,
                    &Vec::from_iter(segment.levels_at(segment.end - 1)),
                )
            };
            let trend = segments.next().filter(|_| change.kind == ChangeKind::Trend);
            trend.is_some_and(has_led) || keeps(change.index, &change.moved, &change.after)
        });
        (found.pending).take_if(|p| {
            !self.is_recent(p.index, rows) || !self.keeps(&p.moved, &p.before, &p.after)
        });
    }

    /// Whether the row at `position`, of `rows` in order of time, is new enough.
    fn is_recent(&self, position: usize, rows: usize) -> bool {
        (self.last).is_none_or(|last| (rows - position) as u64 <= last)
    }

    /// Whether the level of a column that `moved` goes far enough, and the right way.
    pub fn keeps(&self, moved: &[usize], before: &[f64], after: &[f64]) -> bool {
        moved
            .iter()
            .map(|&nth| (before[nth], after[nth]))
            .any(|(before, after)| {
                let rise = after - before;
                let is_right_way = self.direction.is_none_or(|direction| match direction {
                    Direction::Up => rise > 0.0,
                    Direction::Down => rise < 0.0,
                });
                is_right_way
                    && self.min_change.is_none_or(|size| match size {
                        Size::Units(least) => rise.abs() >= least,
                        Size::Percent(least) => rise.abs() >= least / 100.0 * before.abs(),
                    })
            })
    }

    /// The end of a run that has kept `count` changes.
    pub fn verdict(&self, count: u64) -> Result<()> {
        if self.fail && count > 0 {
            bail!(ChangesLeft(count));
        }
        Ok(())
    }
}
