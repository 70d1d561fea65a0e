//! Works out what a file's rows and columns stand for.

use std::collections::HashSet;

use anyhow::{Result, bail};
use clap::ValueEnum;
use serde::Serialize;

use crate::failure::Usage;
use crate::table::{Column, Course, Table, find, listed};

/// Headings that name an observation, a feature and a count. The first of each outranks the others.
const HEADINGS: [&str; 3] = [
    "observation obs site plot sample station transect quadrat trap location locality survey visit \
     document doc paragraph sentence genome individual session user",
    "feature species spp sp taxon taxa otu asv scientificname word term token type gene variant allele item",
    "count n abundance individuals number frequency freq reads occurrences total",
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// observation,feature[,count]
    Pairs,
    /// Observations by features, or the other way up
    Matrix,
    /// feature,count: a sample of individuals
    Counts,
    /// count,features with that count: the same
    Frequencies,
    /// A paragraph is an observation, and a word a feature
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum FeaturesIn {
    Rows,
    Columns,
}

#[derive(Debug, clap::Args)]
pub struct ShapeFlags {
    /// What the file holds; needed only where a message asks
    #[arg(long)]
    pub format: Option<Format>,
    /// Which way up a matrix is
    #[arg(long, value_name = "WHICH")]
    pub features_in: Option<FeaturesIn>,
    /// The columns to read, by name or number, in the order of the format
    #[arg(
        long,
        value_name = "OBSERVATION,FEATURE[,COUNT]",
        value_delimiter = ','
    )]
    pub columns: Vec<String>,
}

/// The positions of the columns that are read.
#[derive(Debug)]
pub enum Shape {
    Pairs {
        observation: usize,
        feature: usize,
        count: Option<usize>,
    },
    Matrix {
        labels: Option<usize>,
        cells: Vec<usize>,
        features_in: FeaturesIn,
    },
    /// With no count, a row is one individual. With no feature, each row has its own.
    Counts {
        feature: Option<usize>,
        count: Option<usize>,
    },
    Frequencies {
        count: usize,
        features: usize,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Observation,
    Feature,
    Count,
}

/// What a heading such as `Site ID` or `species_name` says of its column, and how plainly.
fn role_of(heading: &str) -> Option<(Role, usize)> {
    let stems = ["", "s", "id", "name", "code"].map(|end| heading.strip_suffix(end));
    let roles = [Role::Observation, Role::Feature, Role::Count]
        .into_iter()
        .zip(HEADINGS);
    let rank = |known: &str| {
        known
            .split_whitespace()
            .position(|word| stems.contains(&Some(word)))
    };
    roles
        .filter_map(|(role, known)| Some((role, rank(known)?)))
        .next()
}

/// Whether `text` may head the labels of a matrix whose other headings are numbers.
pub fn is_corner(text: &str) -> bool {
    text.is_empty() || role_of(&text.to_lowercase()).is_some()
}

impl ShapeFlags {
    /// The shape of `table`. It may read on, and so use the table up.
    pub fn shape(&self, table: &mut Table) -> Result<Shape> {
        let mut named = Vec::new();
        for name in &self.columns {
            let position = find(table, "--columns", name)?;
            if named.contains(&position) {
                bail!(Usage("--columns names one column twice".into()));
            }
            named.push(position);
        }
        let format = match (self.format, self.features_in) {
            (None | Some(Format::Matrix), Some(_)) => Format::Matrix,
            (Some(_), Some(_)) => bail!(Usage("--features-in applies only to a matrix".into())),
            (Some(format), None) => format,
            (None, None) if named.is_empty() => likely_format(table)?,
            (None, None) if named.len() > 3 => Format::Matrix,
            (None, None) => Format::Pairs,
        };
        let columns = table.columns();
        if named.is_empty() && format != Format::Matrix {
            named = likely_columns(table, format)?;
        }
        Ok(match (format, &named[..]) {
            (Format::Matrix, _) => matrix(table, named, self.features_in)?,
            (Format::Pairs, &[observation, feature, ref rest @ ..]) if rest.len() < 2 => {
                Shape::Pairs {
                    observation,
                    feature,
                    count: rest.first().copied(),
                }
            }
            (Format::Counts, &[only]) => {
                let count = columns[only].is_numeric().then_some(only);
                Shape::Counts {
                    feature: count.xor(Some(only)),
                    count,
                }
            }
            (Format::Counts, &[feature, count]) => Shape::Counts {
                feature: Some(feature),
                count: Some(count),
            },
            (Format::Frequencies, &[count, features]) => Shape::Frequencies { count, features },
            _ => bail!(Usage(format!(
                "--columns names {}, but must name {}",
                named.len(),
                if format == Format::Pairs {
                    "two or three"
                } else {
                    "two"
                }
            ))),
        })
    }
}

/// The column whose heading most plainly has `role`.
fn with_role(columns: &[Column], role: Role) -> Option<usize> {
    let rank = |at: usize| {
        role_of(&columns[at].folded_name())
            .filter(|found| found.0 == role)
            .map(|found| (found.1, at))
    };
    let may_be = |&at: &usize| role != Role::Count || !columns[at].is_text();
    (0..columns.len())
        .filter(may_be)
        .filter_map(rank)
        .min()
        .map(|found| found.1)
}

fn likely_format(table: &mut Table) -> Result<Format> {
    let columns = table.columns();
    let [observation, feature, count] =
        [Role::Observation, Role::Feature, Role::Count].map(|role| with_role(columns, role));
    let (width, texts) = (
        columns.len(),
        columns
            .iter()
            .filter(|c| !c.is_numeric() && !c.starts_empty())
            .count(),
    );
    let is_numeric = |at: usize| columns[at].is_numeric();
    let (starts_with_number, ends_with_number) = (is_numeric(0), is_numeric(width - 1));
    // Among the many columns of a matrix, one may be headed by the word `word`.
    let is_wide = width > 4 + 2 * texts
        && [observation, feature]
            .iter()
            .flatten()
            .any(|&at| is_numeric(at) && at > 2);
    let choices = match (width, observation, feature, count) {
        (_, Some(_), Some(_), _) if !is_wide => return Ok(Format::Pairs),
        (1, ..) if texts == 1 || count.is_some() => return Ok(Format::Counts),
        (1, ..) => "counts if each number counts a feature",
        (2, None, Some(1), Some(0)) if ends_with_number => return Ok(Format::Frequencies),
        (2, None, Some(_), Some(_)) => return Ok(Format::Counts),
        (2, None, _, Some(1)) if !starts_with_number => return Ok(Format::Counts),
        (2, _, Some(0), _) if ends_with_number => {
            "pairs for feature,observation, or --format counts for feature,count"
        }
        (2, ..) if !ends_with_number || has_repeated_labels(table) => return Ok(Format::Pairs),
        (2, ..) => {
            "counts for feature,count, --format frequencies for count,features with that count, or --format pairs for observation,feature"
        }
        (_, _, Some(_), Some(_)) if width == 3 => return Ok(Format::Pairs),
        _ if is_wide || 2 * texts < width && (width > 4 || !has_repeated_labels(table)) => {
            return Ok(Format::Matrix);
        }
        _ => return Ok(Format::Pairs),
    };
    bail!(Usage(format!(
        "{} could be read in more than one way; pass --format {choices}",
        table.name()
    )))
}

/// Whether a text comes twice in the first column, as no row's own label does.
fn has_repeated_labels(table: &mut Table) -> bool {
    let mut labels = HashSet::new();
    while table.advance().unwrap_or(false) {
        if !labels.insert(table.text(0).unwrap_or_default().to_owned()) {
            return true;
        }
    }
    false
}

/// The columns for `format`, in its order: those that their headings name, and the others in theirs.
fn likely_columns(table: &Table, format: Format) -> Result<Vec<usize>> {
    let columns = table.columns();
    let roles: &[Role] = match format {
        Format::Pairs => &[Role::Observation, Role::Feature, Role::Count],
        Format::Counts => &[Role::Feature, Role::Count],
        _ => &[Role::Count, Role::Feature],
    };
    let found: Vec<_> = roles.iter().map(|&role| with_role(columns, role)).collect();
    let mut others = (0..columns.len()).filter(|&at| !found.contains(&Some(at)));
    let (has_spare, is_plain) = (
        columns.len() > roles.len(),
        found[..2].iter().all(Option::is_some),
    );
    let is_exact = |nth: usize| {
        found[nth].is_some_and(|at| columns[at].is_named(&[["observation", "feature"][nth]]))
    };
    let mut chosen = Vec::new();
    for (&role, &found) in roles.iter().zip(&found) {
        // A column with no telling name is a count only in a file that has no other use for it.
        let may_guess = !(has_spare || role == Role::Count && is_exact(0) && is_exact(1));
        let guess = || {
            others
                .next()
                .filter(|&at| may_guess && (role != Role::Count || columns[at].is_numeric()))
        };
        chosen.extend(found.or_else(guess));
    }
    if format == Format::Counts && columns.len() == 1 {
        return Ok(vec![0]);
    }
    if chosen.len() < 2 || (!is_plain && chosen.len() < columns.len()) {
        bail!(
            "cannot tell what the columns of {} hold, which are {}; name them with --columns, or pass --format",
            table.name(),
            listed(columns)
        );
    }
    Ok(chosen)
}

fn matrix(table: &Table, mut cells: Vec<usize>, features_in: Option<FeaturesIn>) -> Result<Shape> {
    let columns = table.columns();
    let role = role_of(&columns[0].folded_name())
        .map(|found| found.0)
        .filter(|&role| role != Role::Count);
    let is_serial = columns[0].course() == Course::Counting || columns[0].is_named(&["id"]);
    let has_heading = columns.iter().any(|column| !column.is_named(&[""]));
    let is_label = !columns[0].is_numeric()
        || role.is_some()
        || is_serial
        || (has_heading && columns[0].is_named(&[""]));
    let labels = (is_label && !cells.contains(&0)).then_some(0);
    if cells.is_empty() {
        let is_cell = |column: &Column| {
            (column.is_numeric() || column.starts_empty()) && !column.is_named(&["total", "sum"])
        };
        cells.extend((usize::from(is_label)..columns.len()).filter(|&at| is_cell(&columns[at])));
    }
    let told = role.map(|role| {
        if role == Role::Feature {
            FeaturesIn::Rows
        } else {
            FeaturesIn::Columns
        }
    });
    let Some(features_in) = features_in.or(told) else {
        bail!(Usage(format!(
            "{} looks like a matrix, but not which way up; pass --features-in rows or --features-in columns, \
             or --format pairs if it is none",
            table.name()
        )));
    };
    Ok(Shape::Matrix {
        labels,
        cells,
        features_in,
    })
}
