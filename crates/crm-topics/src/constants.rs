//! Every constant that shapes a fit, with its reason.

/// The truncation error that is planned for by default.
pub const DEFAULT_TOLERANCE: f64 = 1e-3;
/// The default cap on the vocabulary. With 128 topics its counts take 51 MB.
pub const DEFAULT_MAX_VOCABULARY: u64 = 100_000;
/// The highest cap, at which a cell of the counts can still be numbered in 32 bits.
pub const MAX_VOCABULARY: u64 = 10_000_000;
/// Time and memory follow the number of topics, so splits stop here.
pub const MAX_TOPICS: usize = 1024;
/// The newest so many merges are remembered, so that memory does not follow the stream.
pub const MAX_MERGES: usize = 10_000;

// One passage.

/// Steps of EM over all topics. The first finds the passage's subject, and the second its details.
pub const SURVEY_STEPS: usize = 2;
/// A topic is active in a passage if it has one word, or this share of the main topic's.
pub const MIN_ACTIVE_SHARE: f32 = 0.1;
/// Steps of CVB0 over the active topics. More gain little on held-out text.
pub const REFINE_STEPS: usize = 6;
/// Passages that see the same counts: enough to share among threads, and a small part of a window.
pub const MAX_BATCH_PASSAGES: usize = 256;

// The hyperparameters.

/// Where η starts.
pub const FIRST_SMOOTHING: f64 = 0.05;
/// The most that η may be while topics are sought, on average over words. With too few topics the
/// evidence asks for more, until the smoothing does their work and hides the next one.
pub const SEARCH_SMOOTHING: f64 = 0.06;
/// Steps of η's fixed point in a summary, where it is free.
pub const SMOOTHING_STEPS: usize = 3;
/// The least α. One-word documents say nothing of it, and its estimate would drift until it underflows.
pub const MIN_CONCENTRATION: f64 = 1e-3;
/// While topics are sought, α is at most the first of these plus the second for each topic. Too few
/// topics fit best as blurred axes with a large α, and no split of an axis gains anything.
pub const SEARCH_CONCENTRATION: [f64; 2] = [0.7, 0.05];

// The window, which holds the newest passages.

/// Its size for each known word, in distinct words of passages: a topic shows only in many times
/// as many words as it has parameters.
pub const WINDOW_PER_WORD: usize = 100;
/// The least and the greatest size. The greatest takes some 6 MB.
pub const WINDOW_SIZES: [usize; 2] = [50_000, 250_000];
/// The topics are reviewed whenever this share of the window is new.
pub const REVIEW_SHARE: f64 = 0.25;
/// The same where later passes follow, which makes it cheaper to leave the work to them.
pub const FIRST_PASS_REVIEW_SHARE: f64 = 1.0;
/// A review is repeated if it multiplies the topics by this much.
pub const FAST_GROWTH: f64 = 1.25;

// Splits and merges.

/// A topic must gain this many nats for each word read in its lifetime. Real text always has room
/// for one more, so without a price the topics would grow with the stream.
pub const PRICE_PER_WORD: f64 = 2e-4;
/// And this many in any case: odds of 22,000 to 1, as a long stream makes thousands of trials.
pub const MIN_PRICE: f64 = 10.0;
/// A child pays this share of the price at birth. It is tested on half of the window, and has not
/// yet drawn its words from other topics.
pub const BIRTH_DISCOUNT: f64 = 0.2;
/// A passage is an excerpt of each topic that has this share of its main topic's words.
pub const MIN_EXCERPT_SHARE: f32 = 0.1;
/// A passage is a misfit if the topics gain less on it than this share of their mean gain.
pub const MISFIT_GAIN: f32 = 0.25;
/// A child of the misfits, or of a topic that fell into several, may itself blend several subjects.
/// It is searched again, to this depth; deeper searches would be left with too few passages.
pub const SPLIT_DEPTH: usize = 3;
/// A child is smoothed towards its parent by Ση and so many more words, some tens of documents, so
/// that it grows from what its first members share and not from their accidents.
pub const CHILD_PULL: f64 = 3000.0;
/// Rounds in which excerpts join and leave a child.
pub const SEARCH_STEPS: usize = 3;
/// Any two halves of one topic seem about this far apart, since the words that they share follow
/// whichever half is ahead in a passage.
pub const CHANCE_SEPARATION: f64 = 0.06;
/// The halves of one topic have about 0.3 of the separation that whole topics would have.
pub const WHOLE_SEPARATION: f64 = 0.5;
/// The smaller half has at least this share of the other's words.
pub const MIN_HALF_SHARE: f64 = 0.3;
/// An untested topic is credited with its information times this power of its cohesion. One that has
/// fitted noise has about half the cohesion of a real one, and so gets next to nothing.
pub const COHESION_POWER: i32 = 4;
/// Of two merged topics the older id lives on, unless its topic has under this share of the other's words.
pub const MIN_ELDER_SHARE: f64 = 0.25;

// Passes.

/// Within a pass, topics are pruned whenever they have multiplied by this much.
pub const MAX_UNPRUNED_GROWTH: f64 = 1.4;
/// The search has settled when a pass gains fewer nats a word than this,
pub const SETTLED_GAIN: f64 = 0.06;
/// and changes the number of topics by no more than this factor.
pub const SETTLED_GROWTH: f64 = 1.15;
/// It stops here in any case.
pub const MAX_SEARCH_PASSES: u64 = 30;

// A restart.

/// It scatters the window among so many topics,
pub const RESTART_TOPICS: usize = 128;
/// and so has little to offer a fit that has more than these.
pub const MAX_RESTARTED_TOPICS: usize = 48;
/// With fewer topics than this, α says little of how many a passage mixes, so it is always tried.
pub const MIN_GAUGE_TOPICS: usize = 4;
/// Its sweeps in each of two modes: as many as topics take to draw apart from a random start.
pub const RESTART_SWEEPS: usize = 4;
/// One passage in so many is held out, to judge it. A prime keeps clear of any rhythm in the stream.
pub const RESTART_HOLDOUT: u64 = 13;
/// It must gain so many nats a held-out word, which is more than its extra sweeps alone would.
pub const RESTART_GAIN: f64 = 0.05;

// The summary.

/// A topic with less cohesion than this is background.
pub const MIN_COHESION: f64 = 0.45;
/// A word is telling if it says this share as much about a passage's topics as a topic's own word does.
pub const MIN_INFORMATION: f64 = 0.25;
/// A topic has appeared in a passage if it has half as many words as the main topic, and this many,
/// or half of a mean passage's if that is less. Fewer may be chance.
pub const MIN_APPEARANCE: f64 = 5.0;
/// A document's smaller shares are left out of its labels.
pub const MIN_LABEL_SHARE: f64 = 0.01;
