//! A table's columns, and finding one by the name that a user typed.

use unicode_normalization::UnicodeNormalization;

use super::class::Class;
use crate::Table;
use crate::number::Convention;
use crate::unit::Unit;

/// A column, as the header and the first rows show it.
#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) position: usize,
    pub(crate) name: Option<String>,
    pub(crate) class: Class,
    pub(crate) course: Course,
    pub(crate) convention: Convention,
    pub(crate) unit: Option<Unit>,
    /// Of the numbers read so far.
    pub(crate) sum: f64,
}

/// How the first cells of a column follow one another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Course {
    /// Whole numbers in even steps, such as row numbers and years.
    Counting,
    /// Dates or times of day.
    Dated,
    /// Other numbers that go both up and down, as times do not.
    Wandering,
    /// One number, in three rows or more.
    Constant,
    /// Anything else.
    Unclear,
}

impl Column {
    /// The name in the header, or else one like `column 2`.
    pub fn name(&self) -> String {
        let numbered = || format!("column {}", self.position + 1);
        self.name.clone().unwrap_or_else(numbered)
    }

    /// Whether the header gives it one of `names`, in any case. The empty name stands for none.
    pub fn is_named(&self, names: &[&str]) -> bool {
        let name = self.folded_name();
        names.iter().any(|other| folded(other) == name)
    }

    /// The name in the header without its case and word breaks, or nothing.
    pub fn folded_name(&self) -> String {
        self.name.as_deref().map(folded).unwrap_or_default()
    }

    /// Whether most of its first cells are numbers. A bad one among them fails when it is read.
    pub fn is_numeric(&self) -> bool {
        self.class == Class::Number
    }

    /// Whether its first cells are all missing, so that it may yet hold anything.
    pub fn starts_empty(&self) -> bool {
        self.class == Class::Missing
    }

    /// Whether most of its first cells are words.
    pub fn is_text(&self) -> bool {
        self.class == Class::Word
    }

    /// Whether its name speaks of time, as `date`, `ts`, `Unix Time` and `created_at` do.
    pub fn has_time_name(&self) -> bool {
        let (name, parts) = (self.folded_name(), ["time", "date", "epoch", "unix"]);
        parts.iter().any(|part| name.contains(part))
            || self.is_named(&["t", "ts", "ds", "day", "when", "created"])
            || self.name().ends_with("_at")
    }

    /// How its first cells follow one another.
    pub fn course(&self) -> Course {
        self.course
    }
}

/// A name without its case and the ways of joining words.
pub fn folded(name: &str) -> String {
    let is_kept = |c: &char| !c.is_whitespace() && !"_-".contains(*c);
    String::from_iter(name.nfkc().filter(is_kept)).to_lowercase()
}

impl Table {
    /// The columns that `name` could mean: by exact name, else by loose name, else by number from 1.
    pub fn matching(&self, name: &str) -> Vec<usize> {
        let found = |test: &dyn Fn(&Column) -> bool| {
            let columns = self.columns().iter().filter(|column| test(column));
            Some(Vec::from_iter(columns.map(|c| c.position))).filter(|found| !found.is_empty())
        };
        found(&|column| column.name.as_deref() == Some(name))
            .or_else(|| found(&|column| column.is_named(&[name])))
            .or_else(|| found(&|column| name.parse() == Ok(column.position + 1)))
            .unwrap_or_default()
    }
}
