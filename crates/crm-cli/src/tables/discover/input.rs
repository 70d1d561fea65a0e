//! Reads which features each observation showed.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use crm_infer::crm_core::{Count, MAX_COUNT};
use crm_infer::discovery::Tally;
use crm_traits::Interval;
use unicode_normalization::UnicodeNormalization;

use crate::failure::Usage;
use crate::output::note;
use crate::table::{Contents, Request, Source, Table, TableFlags, find, listed};
use crate::tables::counted;

const NAMES: [&str; 3] = ["observation", "feature", "count"];

/// Numbers texts in the order that they come.
#[derive(Default)]
struct Numbering {
    numbers: HashMap<Box<str>, u64>,
    /// Rows mostly come grouped, so the last text often comes again.
    last: (String, u64),
}

impl Numbering {
    /// The number of a text that is not empty. A no-break space looks like a space, and is one.
    fn of(&mut self, text: &str) -> u64 {
        if self.last.0 != text {
            let is_odd_space = |c: char| !c.is_ascii() && c.is_whitespace();
            if !text.is_ascii() && text.contains(is_odd_space) {
                return self.of(&text.replace(is_odd_space, " "));
            }
            let next = self.numbers.len() as u64;
            self.last.1 = match self.numbers.get(text) {
                Some(&number) => number,
                None => *self.numbers.entry(text.into()).or_insert(next),
            };
            text.clone_into(&mut self.last.0);
        }
        self.last.1
    }

    /// If the texts are whole numbers with gaps: how many are skipped from 0 or 1 up, and whether
    /// they look like serial numbers.
    fn skipped(&self) -> Option<(u64, bool)> {
        // 12 is also written 12.0 and 1.2e1.
        let whole = |text: &str| {
            let number: f64 = text.nfkc().collect::<String>().parse().ok()?;
            (f64::from(number as u32) == number).then_some(number as u64)
        };
        let numbers = self.numbers.keys().map(|text| whole(text));
        let mut numbers: Vec<u64> = numbers.collect::<Option<_>>()?;
        numbers.sort_unstable();
        let (listed, first) = (numbers.len() as u64, *numbers.first()?);
        let span = numbers.last()? + u64::from(first == 0);
        let is_serial = listed >= 20
            && span <= 20 * listed
            && first <= 10 * span / listed
            && numbers.windows(2).any(|pair| pair[0] + 1 == pair[1]);
        let has_gaps = is_serial || numbers.last()? - first >= listed;
        let skipped = span
            .checked_sub(listed)
            .filter(|&skipped| has_gaps && skipped > 0)?;
        Some((skipped, is_serial))
    }
}

/// The file's name and its tally. `observations` is their number, if the user gave it.
pub fn read(
    path: &Path,
    flags: &TableFlags,
    wanted: &[String],
    observations: Option<u64>,
) -> Result<(String, Tally)> {
    let names: Vec<&str> = match wanted {
        [] => NAMES[..2].into(),
        [_, _] | [_, _, _] => wanted.iter().map(String::as_str).collect(),
        _ => bail!(Usage(format!(
            "--columns names {}, but must name two or three",
            wanted.len()
        ))),
    };
    let mut table = Source::open(path)?.table(
        flags,
        Request {
            names: &names,
            ..Request::new(Contents::Labels)
        },
    )?;
    let columns = pick_columns(&table, wanted)?;
    let (mut seen, mut features, mut counts) =
        (Numbering::default(), Numbering::default(), Vec::new());
    while table.advance()? {
        let count = columns.get(2).map(|&at| table.number(at)).transpose()?;
        let (observation, feature) = (table.key(columns[0])?, table.key(columns[1])?);
        if observation.is_empty() {
            bail!(table.error_at(
                table.line(),
                columns[0],
                "the observation is empty; each row needs its own",
            ));
        }
        let observation = seen.of(&observation);
        let count = match count {
            None | Some(None | Some(0.0)) if feature.is_empty() => continue,
            _ if feature.is_empty() => {
                bail!(table.error_at(
                    table.line(),
                    columns[1],
                    "there is a count, but the feature is empty",
                ));
            }
            None => 1,
            Some(Some(count))
                if count.fract() == 0.0 && (0.0..=MAX_COUNT as f64).contains(&count) =>
            {
                count as u64
            }
            Some(_) => {
                bail!(table.cell_error(
                    columns[2],
                    "is not a count; it must be a whole number from 0 up",
                ));
            }
        };
        counts.push(Count {
            observation,
            feature: features.of(&feature),
            count,
        });
    }

    let (file, listed) = (table.name().to_owned(), seen.numbers.len() as u64);
    let tally = Tally::from_counts(listed, counts).with_context(|| format!("cannot fit {file}"))?;
    let all = match (observations, seen.skipped()) {
        (Some(given), _) => Interval::at_least(listed as f64)
            .check("observations", given as f64)
            .map(|_| given)?,
        (None, Some((skipped, is_serial))) => {
            let are_empty = is_serial && tally.could_have_missed(skipped);
            let reading = if are_empty {
                "count as observations that showed nothing"
            } else {
                "are not counted"
            };
            note(format_args!(
                "the observations skip {}, which {reading}; -n sets how many there were",
                counted(skipped, "number")
            ));
            listed + if are_empty { skipped } else { 0 }
        }
        (None, None) => listed,
    };
    Ok((file, tally.with_observations(all)?))
}

/// The positions of the observation, the feature and any count.
fn pick_columns(table: &Table, wanted: &[String]) -> Result<Vec<usize>> {
    let columns = table.columns();
    let named = |name| columns.iter().position(|column| column.is_named(&[name]));
    let positions: Vec<usize> = match (wanted, NAMES.map(named)) {
        ([_, ..], _) => wanted
            .iter()
            .map(|name| find(table, "--columns", name))
            .collect::<Result<_>>()?,
        (_, [Some(observation), Some(feature), Some(count)]) => vec![observation, feature, count],
        (_, [Some(observation), Some(feature), None]) => {
            let unused = (0..columns.len()).filter(|&at| at != observation && at != feature);
            if columns.len() > 2 {
                note(format_args!(
                    "not used: {}; --columns can name a count",
                    listed(unused.map(|at| &columns[at]))
                ));
            }
            vec![observation, feature]
        }
        (_, [None | Some(0), None | Some(1), None]) if columns.len() == 2 => vec![0, 1],
        (_, [None | Some(0), None | Some(1), None | Some(2)])
            if columns.len() == 3 && columns[2].is_numeric() =>
        {
            vec![0, 1, 2]
        }
        _ => bail!(
            "cannot tell the observation, the feature and the count among the columns of {}, which are {}; name them with --columns",
            table.name(),
            listed(columns)
        ),
    };
    if (1..positions.len()).any(|at| positions[..at].contains(&positions[at])) {
        bail!(Usage("--columns names one column twice".into()));
    }
    Ok(positions)
}
