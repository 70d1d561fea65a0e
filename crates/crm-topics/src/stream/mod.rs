//! A model that learns from documents as they come.

mod journal;
mod lineage;
mod passes;
mod restart;
mod review;
mod spool;
#[cfg(feature = "serde")]
mod stored;

use crm_bounds::Prior;
use crm_bounds::crm_core::PitmanYor;
use crm_traits::Interval;

pub use journal::Journal;
pub use lineage::{Lineage, Merge};
pub use passes::{Corpus, Passes};
#[cfg(feature = "serde")]
pub use stored::Stored;

use crate::constants::{
    DEFAULT_MAX_VOCABULARY, DEFAULT_TOLERANCE, FIRST_PASS_REVIEW_SHARE, MAX_VOCABULARY,
    REVIEW_SHARE,
};
use crate::corpus::{Bag, Passage};
use crate::model::{Mode, Model, SharedPrior};
use crate::{Document, Error, Summary};
use spool::Spool;

/// Topics that are learned from a stream of documents.
///
/// The result depends only on the documents and their order: not on how they are divided among
/// calls, on stops to [summarise](Self::summary) or store, or on the number of threads.
#[derive(Clone, Debug)]
pub struct Topics {
    pub(crate) model: Model,
    pub(crate) lineage: Lineage,
    /// Of the passages that have left the window.
    pub(crate) journal: Journal,
    /// The newest passages, of which the last `unread` have not been visited.
    window: Vec<Passage>,
    unread: usize,
    /// The sizes of the window's visited passages and of its others.
    sizes: [usize; 2],
    pub(crate) tally: Tally,
    pub(crate) tolerance: f64,
    max_vocabulary: u64,
}

/// What a stream has counted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub documents: u64,
    pub passages: u64,
    pub words: u64,
    /// The words read, again for each pass. Topics age by it.
    pub clock: u64,
    /// The searches for splits, each of which has other seeds.
    pub rounds: u64,
    /// The words dropped from a full vocabulary.
    pub forgotten: u64,
    /// The highest concentration of the shared weights. The level is planned for it, and so never falls.
    pub highest_concentration: f64,
}

impl Default for Topics {
    fn default() -> Self {
        Self::new()
    }
}

impl Topics {
    /// A model that has seen nothing. Its shared weights are a Dirichlet process, whose
    /// concentration is learned.
    pub fn new() -> Self {
        Self {
            model: Model::new(SharedPrior::Learned(0.0)),
            lineage: Lineage::new(),
            journal: Journal::new(1),
            window: Vec::new(),
            unread: 0,
            sizes: [0; 2],
            tally: Tally::default(),
            tolerance: DEFAULT_TOLERANCE,
            max_vocabulary: DEFAULT_MAX_VOCABULARY,
        }
    }

    /// Makes the shared weights a Pitman-Yor process with this discount, whose concentration is learned.
    ///
    /// # Errors
    /// Unless 0 ≤ `discount` < 1.
    pub fn with_discount(mut self, discount: f64) -> Result<Self, Error> {
        self.model.prior = SharedPrior::Learned(PitmanYor::new(1.0, discount)?.discount());
        Ok(self)
    }

    /// Gives the shared weights this prior, with its parameters as they are.
    ///
    /// # Errors
    /// If it is not normalised, or has no bound.
    pub fn with_prior(mut self, prior: Prior) -> Result<Self, Error> {
        self.model.prior = SharedPrior::given(prior)?;
        Ok(self)
    }

    /// Plans the level for this truncation error, in place of 0.001. It changes no topic.
    ///
    /// # Errors
    /// Unless 1e-300 ≤ `tolerance` < 1.
    pub fn with_tolerance(mut self, tolerance: f64) -> Result<Self, Error> {
        self.tolerance = Interval::at_least(1e-300)
            .below(1.0)
            .check("tolerance", tolerance)?;
        Ok(self)
    }

    /// Caps the vocabulary at so many words, in place of 100,000. When it is full, the quarter that
    /// is in the fewest documents is forgotten, so that new words can still enter.
    ///
    /// # Errors
    /// Unless the cap is from 100 to 10,000,000.
    pub fn with_max_vocabulary(mut self, words: u64) -> Result<Self, Error> {
        let allowed = Interval::at_least(100.0).at_most(MAX_VOCABULARY as f64);
        allowed.check("max_vocabulary", words as f64)?;
        self.max_vocabulary = words;
        self.cap_vocabulary();
        Ok(self)
    }

    /// How many documents it has been given, empty ones included.
    pub fn documents(&self) -> u64 {
        self.tally.documents
    }

    /// Learns from the next document of the stream. To read documents more than once, use
    /// [`corpus`](Self::corpus).
    ///
    /// # Errors
    /// If the document has too many words, or an integral over the prior misses its accuracy.
    pub fn learn(&mut self, document: Document) -> Result<(), Error> {
        self.read(document, None)
    }

    /// The topics as they stand. It copies the model; [`into_summary`](Self::into_summary) does not.
    ///
    /// # Errors
    /// If an integral over the prior misses its accuracy.
    pub fn summary(&self) -> Result<Summary, Error> {
        self.clone().into_summary()
    }

    /// The topics as they stand.
    ///
    /// # Errors
    /// As for [`summary`](Self::summary).
    pub fn into_summary(mut self) -> Result<Summary, Error> {
        rayon::scope(|_| {
            // No topic is born here: the stream may go on, and an id once shown must stay.
            self.visit_unread()?;
            let window = std::mem::take(&mut self.window);
            self.journal.record(&window, &self.tally);
            Summary::new(self)
        })
    }

    /// Takes in a document. Passages that leave the window go to `spool`, if they will be read again.
    fn read(&mut self, document: Document, mut spool: Option<&mut Spool>) -> Result<(), Error> {
        let (mut bag, mut result) = (Bag::default(), Ok(()));
        document.for_each_word(|word| {
            if result.is_ok() && bag.push(self.model.vocabulary.insert(word, self.tally.passages)) {
                result = self.take(&mut bag, spool.as_deref_mut());
            }
        })?;
        let result = result.and_then(|()| self.take(&mut bag, spool));
        self.tally.documents += 1;
        result
    }

    /// Puts the words of `bag` in the window, and reviews the topics if it is time.
    fn take(&mut self, bag: &mut Bag, spool: Option<&mut Spool>) -> Result<(), Error> {
        let Some(mut passage) = bag.take() else {
            return Ok(());
        };
        (passage.document, passage.serial) = (self.tally.documents, self.tally.passages);
        self.tally.passages += 1;
        self.tally.words += u64::from(passage.length);
        self.tally.clock += u64::from(passage.length);
        self.model.admit(&passage);
        self.sizes[1] += passage.size();
        self.unread += 1;
        self.window.push(passage);
        self.cap_vocabulary();
        let share = if spool.is_some() {
            FIRST_PASS_REVIEW_SHARE
        } else {
            REVIEW_SHARE
        };
        if self.sizes[1] as f64 >= share * self.sizes[0] as f64 {
            // Inside the pool, the many small parallel steps need no hand-over between threads.
            rayon::scope(|_| self.review(spool))?;
        }
        Ok(())
    }

    fn cap_vocabulary(&mut self) {
        let (known, most) = (self.model.vocabulary.len(), self.max_vocabulary as usize);
        if known > most {
            self.model.forget_rarest(most - most / 4);
            self.tally.forgotten += (known - self.model.vocabulary.len()) as u64;
            for passage in &mut self.window {
                passage.retain_known(&self.model.vocabulary);
            }
        }
    }

    fn visit_unread(&mut self) -> Result<(), Error> {
        let first = self.window.len() - std::mem::take(&mut self.unread);
        self.sizes = [self.sizes[0] + self.sizes[1], 0];
        self.model
            .sweep(&mut self.window[first..], Mode::Search)
            .map(drop)
    }
}
