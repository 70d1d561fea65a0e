//! A table's columns, and finding one by the name that a user typed.

use unicode_normalization::UnicodeNormalization;

use super::class::Class;
use crate::output::shortened;

/// A column, as the header and the first rows show it.
#[derive(Clone, Debug)]
pub struct Column {
    pub(super) position: usize,
    pub(super) name: Option<String>,
    pub(super) class: Class,
    pub(super) course: Course,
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

    pub fn course(&self) -> Course {
        self.course
    }
}

/// A name without its case and the ways of joining words.
pub fn folded(name: &str) -> String {
    let kept = name
        .nfkc()
        .filter(|c| !c.is_whitespace() && !"_-".contains(*c));
    kept.flat_map(char::to_lowercase).collect()
}

/// The columns that `name` could mean: by exact name, else by loose name, else by number from 1.
pub fn matching(columns: &[Column], name: &str) -> Vec<usize> {
    let tests: [&dyn Fn(&Column) -> bool; 3] = [
        &|column| column.name.as_deref() == Some(name),
        &|column| column.is_named(&[name]),
        &|column| name.parse() == Ok(column.position + 1),
    ];
    let found = |test: &dyn Fn(&Column) -> bool| -> Vec<_> {
        (0..columns.len()).filter(|&i| test(&columns[i])).collect()
    };
    let mut attempts = tests.into_iter().map(found);
    attempts.find(|found| !found.is_empty()).unwrap_or_default()
}

/// The first names of `columns`, for a message.
pub fn listed<'a>(columns: impl IntoIterator<Item = &'a Column>) -> String {
    let names = columns.into_iter().map(|c| shortened(&c.name(), 40));
    let mut names: Vec<_> = names.take(13).collect();
    if let Some(last) = names.get_mut(12) {
        *last = "…".into();
    }
    names.join(", ")
}
