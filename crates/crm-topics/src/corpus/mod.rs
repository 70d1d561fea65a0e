//! From documents to numbered words.

mod passage;
mod text;
mod vocabulary;

pub use passage::{Assignment, Bag, PARTS, Passage, Usage};
pub use text::Document;
#[cfg(feature = "serde")]
pub use vocabulary::Word;
pub use vocabulary::{BANDS, Vocabulary};

/// A longer document is cut into passages, each with shares of its own. That bounds the work space,
/// and lets one book have topics. The size fits the 12 bits of an [`Assignment`].
pub const MAX_PASSAGE_WORDS: usize = 4096;
