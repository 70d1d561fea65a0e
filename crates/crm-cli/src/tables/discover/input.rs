//! Reads which features each observation showed.

use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use crm_infer::crm_core::{Count, MAX_COUNT};
use crm_infer::discovery::Tally;
use crm_traits::Interval;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use super::numbering::Numbering;
use super::shape::{self, FeaturesIn, Format, Shape, ShapeFlags};
use crate::count;
use crate::failure::Usage;
use crate::output::{counted, note, shortened};
use crate::table::{Contents, Request, Source, Table, TableFlags, listed};

/// The file is held whole, since its shape may show only far down.
const MAX_BYTES: u64 = 1 << 31;
/// A file is prose if over a fifth of its first rows fit no table, and its lines have this many words.
const PROSE_WORDS: usize = 4;
const FIRST_ROWS: usize = 200;

#[derive(Debug, clap::Args)]
pub struct InputFlags {
    /// How many observations there were, with any that the file does not list
    #[arg(short = 'n', long, value_name = "N", value_parser = count::within(1..=MAX_COUNT), allow_hyphen_values = true)]
    observations: Option<u64>,
    #[command(flatten)]
    shape: ShapeFlags,
    /// Take names that differ only in case, as Oak and oak do, for different ones
    #[arg(long)]
    keep_case: bool,
    #[command(flatten)]
    table: TableFlags,
}

/// What was taken as the observations and as the features.
#[derive(Debug, Serialize)]
pub struct Reading {
    pub format: Format,
    pub observations: String,
    pub features: String,
}

struct File {
    name: String,
    bytes: Arc<[u8]>,
}

/// What the rows of a file have shown.
struct Seen {
    observations: Numbering,
    features: Numbering,
    counts: Vec<Count>,
}

impl InputFlags {
    /// The file's name, its tally, and how it was read.
    pub fn read(&self, path: &Path) -> Result<(String, Tally, Reading)> {
        let (source, mut bytes) = (Source::open(path)?, Vec::new());
        if source.length.unwrap_or(0) <= MAX_BYTES {
            (source.bytes.take(MAX_BYTES + 1).read_to_end(&mut bytes))
                .with_context(|| format!("cannot read {}", source.name))?;
        }
        if source.length.unwrap_or(bytes.len() as u64) > MAX_BYTES {
            bail!(
                "{} is larger than the limit of {MAX_BYTES} bytes",
                source.name
            );
        }
        let file = File {
            name: source.name,
            bytes: bytes.into(),
        };
        let numbering = || Numbering::new(self.keep_case);
        let mut seen = Seen {
            observations: numbering(),
            features: numbering(),
            counts: Vec::new(),
        };
        let (tally, format, [observations, features]) = match self.prose(&file)? {
            Some(text) => seen.read_text(&text),
            None => self.read_table(&file, &mut seen)?,
        };
        let mut tally = tally.with_context(|| format!("cannot fit {}", file.name))?;
        if let Some(name) = seen
            .features
            .recased
            .as_ref()
            .or(seen.observations.recased.as_ref())
            .filter(|_| format != Format::Text)
        {
            let name = shortened(name, 40);
            note(format_args!(
                "names that differ only in case, such as \"{name}\", were taken as one; --keep-case tells them apart"
            ));
        }
        if format != Format::Text && (seen.features.has("NA") || seen.observations.has("NA")) {
            note(
                "\"NA\" was taken as a name; if it stands for a missing one, leave those rows out",
            );
        }
        let all = match (
            self.observations,
            seen.observations
                .skipped()
                .filter(|_| format == Format::Pairs),
        ) {
            (Some(_), _) if tally.is_of_individuals() => {
                bail!(Usage(
                    "--observations does not apply to counts of individuals".into()
                ))
            }
            (Some(given), _) => Interval::at_least(tally.observations() as f64)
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
                tally.observations() + if are_empty { skipped } else { 0 }
            }
            (None, None) => tally.observations(),
        };
        tally = tally.with_observations(all)?;
        Ok((
            file.name,
            tally,
            Reading {
                format,
                observations,
                features,
            },
        ))
    }

    /// The file's text, if it is prose.
    fn prose(&self, file: &File) -> Result<Option<String>> {
        let text = || {
            crm_table::plain_text(
                &file.name,
                Cursor::new(Arc::clone(&file.bytes)),
                &self.table.options(),
            )
        };
        match self.shape.format {
            Some(Format::Text) => return Ok(Some(text()?)),
            None if self.shape.features_in.is_none() && self.shape.columns.is_empty() => {}
            _ => return Ok(None),
        }
        let is_table = self.open_quietly(file, &self.table).is_ok_and(|mut table| {
            let is_wide = table.columns().len() > 1;
            let rows = std::iter::from_fn(|| match table.advance() {
                Ok(has_row) => has_row.then(|| {
                    is_wide
                        || table
                            .text(0)
                            .is_ok_and(|text| text.split(' ').count() <= PROSE_WORDS)
                }),
                Err(_) => Some(false),
            });
            rows.take(FIRST_ROWS)
                .map(|fits| if fits { 1 } else { -4 })
                .sum::<i32>()
                > 0
        });
        let is_wordy = |text: &String| {
            let lines = text
                .lines()
                .filter(|line| !line.trim().is_empty())
                .take(FIRST_ROWS);
            let words = lines.map(|line| {
                line.split(' ')
                    .filter(|word| word.contains(char::is_alphabetic))
                    .take(100)
                    .count()
            });
            words
                .map(|words| words as i64 - PROSE_WORDS as i64)
                .sum::<i64>()
                > 0
        };
        Ok(if is_table {
            None
        } else {
            text().ok().filter(is_wordy)
        })
    }

    fn names(&self) -> Vec<&str> {
        match &self.shape.columns[..] {
            [] => vec!["observation", "feature"],
            wanted => wanted.iter().map(String::as_str).collect(),
        }
    }

    fn open_quietly(&self, file: &File, flags: &TableFlags) -> crm_table::Result<Table> {
        let request = Request {
            names: &self.names(),
            ..Request::new(Contents::Labels)
        };
        Table::open(
            &file.name,
            Cursor::new(Arc::clone(&file.bytes)),
            &flags.options(),
            request,
            |_| {},
        )
    }

    fn read_table(&self, file: &File, seen: &mut Seen) -> Result<Outcome> {
        // The headings of a matrix may be numbers, which look like data.
        let has_corner = self.open_quietly(file, &self.table).and_then(|mut table| {
            let has_no_header = table.columns().iter().all(|column| column.is_named(&[""]));
            Ok(has_no_header && table.advance()? && shape::is_corner(table.text(0)?))
        });
        let flags = if has_corner? {
            self.table.with_header()
        } else {
            self.table.clone()
        };
        let shape = self.shape.shape(&mut self.open_quietly(file, &flags)?)?;
        let (bytes, length) = (
            Box::new(Cursor::new(Arc::clone(&file.bytes))),
            Some(file.bytes.len() as u64),
        );
        let request = Request {
            names: &self.names(),
            ..Request::new(Contents::Labels)
        };
        let table = &mut Source {
            name: file.name.clone(),
            bytes,
            length,
        }
        .table(&flags, request)?;

        let columns = table.columns().to_vec();
        let name = |at: usize| format!("the column \"{}\"", shortened(&columns[at].name(), 40));
        let (used, outcome): (Vec<_>, _) = match shape {
            Shape::Pairs {
                observation,
                feature,
                count,
            } => {
                let tally = seen.read_pairs(table, [observation, feature], count)?;
                (
                    [observation, feature].into_iter().chain(count).collect(),
                    (tally, Format::Pairs, [name(observation), name(feature)]),
                )
            }
            Shape::Matrix {
                labels,
                cells,
                features_in,
            } => {
                let tally = seen.read_matrix(table, labels, &cells, features_in)?;
                let sides = if features_in == FeaturesIn::Rows {
                    ["the columns", "the rows"]
                } else {
                    ["the rows", "the columns"]
                };
                (
                    cells.into_iter().chain(labels).collect(),
                    (tally, Format::Matrix, sides.map(String::from)),
                )
            }
            Shape::Counts { feature, count } => {
                let tally = seen.read_counts(table, feature, count)?;
                let individuals = count.map_or("the rows".into(), |at| {
                    format!("the individuals counted in {}", name(at))
                });
                (
                    feature.into_iter().chain(count).collect(),
                    (
                        tally,
                        Format::Counts,
                        [individuals, feature.map_or("the rows".into(), name)],
                    ),
                )
            }
            Shape::Frequencies { count, features } => {
                let mut spectrum = Vec::new();
                while table.advance()? {
                    spectrum.push((whole(table, count)?, whole(table, features)?));
                }
                let sides = [
                    format!("the individuals, so many a feature as {} says", name(count)),
                    format!("those counted in {}", name(features)),
                ];
                (
                    vec![count, features],
                    (Tally::of_individuals(spectrum), Format::Frequencies, sides),
                )
            }
        };
        if self.shape.columns.is_empty() && used.len() < columns.len() {
            let unused = (0..columns.len())
                .filter(|at| !used.contains(at))
                .map(|at| &columns[at]);
            note(format_args!(
                "not used: {}; --columns picks others",
                listed(unused)
            ));
        }
        Ok(outcome)
    }
}

type Tallied = Result<Tally, crm_infer::Error>;
/// With what the observations and the features are.
type Outcome = (Tallied, Format, [String; 2]);

impl Seen {
    fn read_pairs(
        &mut self,
        table: &mut Table,
        columns: [usize; 2],
        count: Option<usize>,
    ) -> Result<Tallied> {
        while table.advance()? {
            let has_feature = !table.text(columns[1])?.is_empty();
            let count = match count {
                Some(at) if has_feature || table.number(at)?.is_some() => whole(table, at)?,
                _ => u64::from(has_feature),
            };
            let (observation, feature) = (table.key(columns[0])?, table.key(columns[1])?);
            if observation.is_empty() {
                bail!(table.error_at(
                    table.line(),
                    columns[0],
                    "the observation is empty; each row needs its own"
                ));
            }
            let observation = self.observations.of(&observation);
            if has_feature {
                self.counts.push(Count {
                    observation,
                    feature: self.features.of(&feature),
                    count,
                });
            } else if count > 0 {
                bail!(table.error_at(table.line(), columns[1], NO_FEATURE));
            }
        }
        Ok(Tally::from_counts(
            self.observations.len(),
            self.counts.drain(..),
        ))
    }

    /// An empty cell is 0. If any has a fraction, as cover or biomass has, only presence counts.
    fn read_matrix(
        &mut self,
        table: &mut Table,
        labels: Option<usize>,
        cells: &[usize],
        features_in: FeaturesIn,
    ) -> Result<Tallied> {
        let (mut rows, mut has_fractions) = (0, false);
        let is_upright = features_in == FeaturesIn::Columns;
        let headings = cells.iter().map(|&at| table.columns()[at].name());
        let across: Vec<u64> = match is_upright {
            true => headings.map(|heading| self.features.of(&heading)).collect(),
            false => (0..cells.len() as u64).collect(),
        };
        while table.advance()? {
            let label = labels
                .filter(|_| !is_upright)
                .map(|at| table.key(at))
                .transpose()?;
            // No name holds a line break, so a row without one is a feature of its own.
            let label = label
                .filter(|label| !label.is_empty())
                .unwrap_or_else(|| format!("\n{rows}").into());
            let down = if is_upright {
                rows
            } else {
                self.features.of(&label)
            };
            for (&at, &across) in cells.iter().zip(&across) {
                let value = table.number(at)?.unwrap_or(0.0);
                if !(0.0..=MAX_COUNT as f64).contains(&value) {
                    bail!(table.cell_error(
                        at,
                        "is no amount of a feature; --columns picks the columns that hold those"
                    ));
                }
                has_fractions |= value.fract() > 0.0;
                let (observation, feature) = if is_upright {
                    (down, across)
                } else {
                    (across, down)
                };
                self.counts.extend((value > 0.0).then(|| Count {
                    observation,
                    feature,
                    count: value.ceil() as u64,
                }));
            }
            rows += 1;
        }
        if has_fractions {
            note("some cells are fractions, so only presence is fitted");
            self.counts.iter_mut().for_each(|entry| entry.count = 1);
        }
        Ok(Tally::from_counts(
            if is_upright { rows } else { cells.len() as u64 },
            self.counts.drain(..),
        ))
    }

    fn read_counts(
        &mut self,
        table: &mut Table,
        feature: Option<usize>,
        count: Option<usize>,
    ) -> Result<Tallied> {
        let mut totals: Vec<u64> = Vec::new();
        while table.advance()? {
            let count = count.map_or(Ok(1), |at| whole(table, at))?;
            let number = match feature {
                Some(at) if table.text(at)?.is_empty() => {
                    bail!(table.error_at(table.line(), at, NO_FEATURE))
                }
                Some(at) => self.features.of(&table.key(at)?) as usize,
                None => totals.len(),
            };
            totals.resize(totals.len().max(number + 1), 0);
            totals[number] = totals[number].saturating_add(count);
        }
        Ok(Tally::of_individuals(
            totals.into_iter().map(|total| (total, 1)),
        ))
    }

    /// Blank lines end paragraphs. In a text that has none, each line is one.
    fn read_text(&mut self, text: &str) -> Outcome {
        let text: String = text
            .nfc()
            .map(|c| if c == '’' { '\'' } else { c })
            .collect();
        let is_blank = |line: &str| line.trim().is_empty();
        let has_blank_lines = text.trim().lines().any(is_blank);
        let (mut paragraphs, mut is_open) = (0, false);
        for line in text.lines() {
            is_open &= has_blank_lines && !is_blank(line);
            for word in line
                .unicode_words()
                .filter(|word| word.contains(char::is_alphabetic))
            {
                paragraphs += u64::from(!std::mem::replace(&mut is_open, true));
                self.counts.push(Count {
                    observation: paragraphs,
                    feature: self.features.of(word),
                    count: 1,
                });
            }
        }
        let units = if has_blank_lines {
            "the paragraphs"
        } else {
            "the lines"
        };
        (
            Tally::from_counts(paragraphs, self.counts.drain(..)),
            Format::Text,
            [units, "the words"].map(String::from),
        )
    }
}

const NO_FEATURE: &str = "there is a count, but the feature is empty";

/// The current row's count in `column`.
fn whole(table: &mut Table, column: usize) -> Result<u64> {
    match table.number(column)? {
        Some(count) if count.fract() == 0.0 && (0.0..=MAX_COUNT as f64).contains(&count) => {
            Ok(count as u64)
        }
        _ => bail!(table.cell_error(
            column,
            "is not a count; it must be a whole number from 0 up"
        )),
    }
}
