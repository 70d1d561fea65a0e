//! `crm topics`.

mod files;
mod input;
mod lines;
mod picture;
mod report;
mod settings;

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use crm_topics::{Document, Passes, Summary, Topics};

use crate::count;
use crate::output::{self, OutputFile};
use crate::plot::PlotFlag;
use crate::progress::Progress;
use crate::stored::{self, StoredFile};
use crate::table::TableFlags;
use files::Backlog;
use input::Input;
use report::Report;
use settings::{FORMAT, SettingFlags, Settings, State};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm topics news.txt --documents labels.csv --plot shares.svg
  crm topics today.csv --column text --state topics.json
  crm topics inbox/ --model topics.json --documents labels.csv

The prior of the topics' shares is always normalised. It is dirichlet by default, and the
concentration of dirichlet or pitman-yor is learned unless it is given.")]
pub struct Command {
    /// A file with a document a line, a table, a folder of text files, or - for standard input
    file: PathBuf,
    /// The column of a table that holds the text, by name or number
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Read the documents this many times [default: a file until the fit settles, a pipe once]
    #[arg(long, value_name = "N", value_parser = count::within(1..=1000), allow_hyphen_values = true)]
    passes: Option<u64>,
    /// Go on from this file if it exists, and save to it
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Apply this saved state to the documents, and learn nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["state", "passes", "max_vocabulary"])]
    model: Option<PathBuf>,
    /// Write index,topic,share for each document's topics
    #[arg(long, value_name = "OUT.csv")]
    documents: Option<PathBuf>,
    /// Write the probability of every known word in each topic
    #[arg(long, value_name = "OUT.csv")]
    weights: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    table: TableFlags,
}

impl Command {
    pub fn run(self) -> Result<()> {
        let mut paths: Vec<&Path> = vec![&self.file];
        paths.extend(self.model.as_deref());
        let open = |path| StoredFile::open("--state", path, &paths, FORMAT);
        let state = self.state.as_deref().map(open).transpose()?;
        paths.extend(self.state.as_deref());
        let output = |flag, path: Option<&Path>, others: &[&Path]| {
            path.map(|path| OutputFile::new(flag, path, others))
                .transpose()
        };
        let documents = output("--documents", self.documents.as_deref(), &paths)?;
        paths.extend(self.documents.as_deref());
        let weights = output("--weights", self.weights.as_deref(), &paths)?;
        paths.extend(self.weights.as_deref());
        let plot = self.plot.file(&paths)?;
        input::keep_outputs_out(
            &self.file,
            paths[1..]
                .iter()
                .copied()
                .chain(plot.as_ref().map(OutputFile::path)),
        )?;

        let (settings, topics) = self.start(state.as_ref())?;
        let input = Input::open(
            &self.file,
            self.column.as_deref(),
            &self.table,
            state.is_some(),
        )?;
        let signals = input.signals.clone();
        let mut backlog = documents.as_ref().map(|_| Backlog::new()).transpose()?;
        let first = if self.model.is_some() {
            0
        } else {
            topics.documents()
        };
        let names = input.names();

        let mut labelled = None;
        let (summary, unsaved) = if self.model.is_some() {
            if documents.is_none() {
                output::note("--model writes the documents' topics only if --documents is given");
            }
            let count = input.for_each(|text| backlog.as_mut().map_or(Ok(()), |b| b.push(text)))?;
            labelled = Some(count);
            (topics.into_summary()?, None)
        } else {
            let topics = self.learn(topics, input, &settings, backlog.as_mut())?;
            let unsaved = state.map(|file| (file, State::new(settings.clone(), &topics)));
            (topics.into_summary()?, unsaved)
        };
        self.check(&summary)?;

        if let Some((file, backlog)) = documents.zip(backlog) {
            files::write_documents(&file, backlog, &summary, &settings, first)?;
        }
        if let Some(file) = weights {
            files::write_weights(&file, &summary)?;
        }
        if let Some(file) = plot {
            picture::chart(&summary).save(&file)?;
        }
        // Saved last, so that a run that fails can be repeated without counting its documents twice.
        if let Some((file, state)) = unsaved {
            file.save(&state)?;
        }
        let report = Report::new(
            &summary,
            labelled,
            names
                .filter(|_| labelled.is_none())
                .map(|names| (first, names)),
        );
        match self.json {
            true => output::print_json(&report)?,
            false => output::print(report)?,
        }
        Ok(signals.obey()?)
    }

    /// The settings and the model, from the flags and any saved state.
    fn start(&self, state: Option<&StoredFile>) -> Result<(Settings, Topics)> {
        let path = self.model.as_deref().or(self.state.as_deref());
        let name = path.unwrap_or(&self.file).display();
        let saved: Result<Option<State>, _> = match (&self.model, state) {
            (Some(path), _) => stored::read(path, FORMAT).map(Some),
            (None, Some(file)) => file.load(),
            (None, None) => Ok(None),
        };
        let saved = saved.map_err(|error| anyhow::anyhow!("{name} {error}"))?;
        let settings = self
            .settings
            .over(saved.as_ref().map(|state| &state.settings))?;
        let mut topics = settings.topics()?;
        if let Some(state) = saved {
            topics = topics
                .resume(state.topics)
                .with_context(|| format!("{name} is damaged"))?;
        }
        Ok((settings, topics))
    }

    fn learn(
        &self,
        topics: Topics,
        input: Input,
        settings: &Settings,
        mut backlog: Option<&mut Backlog>,
    ) -> Result<Topics> {
        let passes = self.passes.or(input.is_pipe().then_some(1));
        let mut corpus = topics.corpus(
            passes
                .and_then(NonZeroU64::new)
                .map_or(Passes::UntilSettled, Passes::Exactly),
        );
        input.for_each(|text| {
            corpus.add(settings.document(text))?;
            backlog
                .as_mut()
                .map_or(Ok(()), |backlog| backlog.push(text))
        })?;
        let progress = Progress::new("refining", passes.map(|passes| passes - 1));
        Ok(corpus.finish(|| progress.advance(1))?)
    }

    fn check(&self, summary: &Summary) -> Result<()> {
        if summary.topics().is_empty() {
            let documents = output::counted(summary.documents(), "document");
            bail!("found no words in {documents}; a word has a letter, unless --tokens is given");
        }
        if summary.forgotten() > 0 && self.model.is_none() {
            output::note(format_args!(
                "the vocabulary is full, and {} have been dropped, the rarest first; --max-vocabulary raises its cap",
                output::counted(summary.forgotten(), "word")
            ));
        }
        Ok(())
    }
}

impl Settings {
    fn document<'a>(&self, text: &'a str) -> Document<'a> {
        match self.tokens {
            true => Document::Tokens(text),
            false => Document::Text(text),
        }
    }
}
