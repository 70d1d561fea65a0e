//! The result, as JSON and as text.

use std::fmt;

use crm_topics::crm_bounds::Method;
use crm_topics::{Merge, Summary, Topic};
use serde::Serialize;

use crate::output::{TextTable, counted, number, shortened};

/// The text shows so many of a topic's typical documents, and of the last merges.
const SHOWN_TYPICAL: usize = 3;
const SHOWN_MERGES: usize = 5;

#[derive(Debug, Serialize)]
pub struct Report<'a> {
    documents: u64,
    words: u64,
    vocabulary: usize,
    /// With `--model`, how many documents were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    labelled: Option<u64>,
    topics: Vec<Listed<'a>>,
    merges: &'a [Merge],
    background: f64,
    smoothing: f64,
    document_concentration: f64,
    concentration: Option<f64>,
    representation: Method,
    level: u64,
    truncation_error: f64,
}

#[derive(Debug, Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    topic: &'a Topic,
    /// For a folder, the file of each typical document, unless it is of an earlier run.
    #[serde(skip_serializing_if = "Option::is_none")]
    typical_files: Option<Vec<Option<String>>>,
}

impl<'a> Report<'a> {
    /// `files` has the index of this run's first document, and the names from there on.
    pub fn new(
        summary: &'a Summary,
        labelled: Option<u64>,
        files: Option<(u64, Vec<String>)>,
    ) -> Self {
        let listed = |topic: &'a Topic| Listed {
            topic,
            typical_files: files.as_ref().map(|(first, names)| {
                let name = |index: &u64| names.get(index.checked_sub(*first)? as usize).cloned();
                topic.typical_documents.iter().map(name).collect()
            }),
        };
        let (learned, truncation) = (summary.hyperparameters(), summary.truncation());
        Self {
            documents: summary.documents(),
            words: summary.words(),
            vocabulary: summary.vocabulary().count(),
            labelled,
            topics: summary.topics().iter().map(listed).collect(),
            merges: summary.merges(),
            background: summary.background(),
            smoothing: learned.smoothing,
            document_concentration: learned.document_concentration,
            concentration: learned.concentration,
            representation: truncation.method,
            level: truncation.level,
            truncation_error: truncation.error,
        }
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(count) = self.labelled {
            write!(
                f,
                "Read {}, and learned nothing. The model has",
                counted(count, "document")
            )?;
        } else {
            write!(f, "Found")?;
        }
        writeln!(
            f,
            " {} in {} of {}.\n",
            counted(self.topics.len() as u64, "topic"),
            counted(self.documents, "document"),
            counted(self.words, "word")
        )?;
        let mut table = TextTable::new(["topic", "share", "first", "typical", "words"]);
        for Listed {
            topic,
            typical_files,
        } in &self.topics
        {
            let name = |(place, index): (usize, &u64)| {
                let file = typical_files
                    .as_ref()
                    .and_then(|files| files[place].as_ref());
                file.map_or_else(|| index.to_string(), |file| shortened(file, 30))
            };
            let typical = topic
                .typical_documents
                .iter()
                .enumerate()
                .take(SHOWN_TYPICAL);
            let words: Vec<_> = topic.words.iter().map(|word| shortened(word, 30)).collect();
            table.row([
                topic.id.to_string(),
                format!("{:.1}%", 100.0 * topic.share),
                topic.first_document.to_string(),
                typical.map(name).collect::<Vec<_>>().join(", "),
                words.join(" "),
            ]);
        }
        writeln!(f, "{table}")?;
        if !self.merges.is_empty() {
            let last = &self.merges[self.merges.len().saturating_sub(SHOWN_MERGES)..];
            let last: Vec<_> = last
                .iter()
                .map(|m| format!("{} into {}", m.from, m.into))
                .collect();
            writeln!(
                f,
                "{}, lately {}.",
                counted(self.merges.len() as u64, "merge"),
                last.join(", ")
            )?;
        }
        // The factor keeps the rounded figure from falling below the bound.
        let error = number((self.truncation_error * 1.001).min(1.0));
        writeln!(
            f,
            "Level {}, with a truncation error of at most {error}.",
            self.level
        )
    }
}
