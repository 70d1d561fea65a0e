//! One passage's topics, by collapsed variational Bayes of order zero (CVB0;
//! [Asuncion et al., 2009](https://arxiv.org/abs/1205.2662)):
//!
//! q(topic k | word w) ∝ (n_wk + η_w) / (n_k + Ση) · (m_k + αβ_k)
//!
//! The counts n leave the whole passage out, and its own counts m leave out the word. So every
//! probability here is one of held-out data, and a topic cannot live by fitting its own noise.
//!
//! A first stage, with topics in the lanes, picks the few that the passage may use. The second has
//! words in the lanes, and iterates on those topics only.

use crm_math::special::digamma;
use crm_math::vector::ln_normal;
use fearless_simd::{Level, dispatch, f32x16, f64x8, i32x16, prelude::*};

use super::counts::{Changes, LANES};
use super::{Fit, Mode, Model, Totals};
use crate::constants::{MIN_ACTIVE_SHARE, REFINE_STEPS, SURVEY_STEPS};
use crate::corpus::{Assignment, BANDS, PARTS, Passage, Usage};

type Lanes = [f32; LANES];

const NOT_ACTIVE: u16 = u16::MAX;
/// Keeps a product of small chances from being 0 or subnormal.
const TINY: f32 = 1e-25;

/// What the kernel needs of a model beside its counts, which are in parts of a word.
#[derive(Clone, Debug)]
pub struct Predictive {
    /// n_k + Ση, in parts.
    sizes: Vec<f32>,
    /// αβ_k.
    priors: Vec<f32>,
    /// η in parts, by band.
    smoothing: [f32; BANDS],
    concentration: f64,
    /// The words that every topic is given at the start of the first stage.
    head_start: f32,
}

impl Predictive {
    /// For a model whose shared weights are `weights`.
    pub fn new(model: &Model, weights: &[f64], mode: Mode) -> Self {
        let parts = f64::from(PARTS);
        let smoothing = model.total_smoothing() * parts;
        let concentration = match mode {
            Mode::Final => model.concentration,
            Mode::Search | Mode::Scatter => model.concentration.min(model.search_concentration()),
        };
        let size = |topic: &Totals| (topic.parts as f64 + smoothing).max(1.0) as f32;
        Self {
            sizes: model.topics.iter().map(size).collect(),
            priors: (weights.iter().map(|weight| (weight * concentration) as f32)).collect(),
            smoothing: model.smoothing.map(|eta| (eta * parts) as f32),
            concentration,
            head_start: if mode == Mode::Scatter { 1.0 } else { 0.0 },
        }
    }

    /// The same, with no chance of `topic`.
    pub fn without(&self, topic: usize) -> Self {
        let mut others = self.clone();
        others.priors[topic] = 0.0;
        others
    }
}

/// What visits have learned, for the model to take in.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub changes: Changes,
    /// The change in each topic's sum of counts.
    pub parts: Vec<i64>,
    pub fit: Fit,
}

/// The work space of one thread.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// For each topic: the passage's words in it, and its weight over its size.
    words: Vec<Lanes>,
    scales: Vec<Lanes>,
    /// The topics of the second stage, and each topic's place among them.
    active: Vec<usize>,
    places: Vec<u16>,
    /// For each active topic.
    topics: Vec<Active>,
    sums: Vec<Lanes>,
    /// For each block of words: how often each occurs, its η, and Σ_k of the formula above.
    counts: Vec<Lanes>,
    smoothing: Vec<Lanes>,
    totals: Vec<Lanes>,
    /// For each block of words and then each active topic: n + η, q, and the parts held before.
    chances: Vec<Lanes>,
    shares: Vec<Lanes>,
    held: Vec<[i32; LANES]>,
    assignments: Vec<Assignment>,
}

#[derive(Clone, Copy, Debug)]
struct Active {
    words: f32,
    prior: f32,
    /// n_k + Ση without the passage.
    size: f32,
}

fn reset<T: Clone>(values: &mut Vec<T>, length: usize, value: T) {
    values.clear();
    values.resize(length, value);
}

impl Kernel {
    /// Finds the topics of `passage`, and returns the expected number of its words in each.
    pub fn infer(
        &mut self,
        model: &Model,
        predictive: &Predictive,
        passage: &Passage,
    ) -> impl Iterator<Item = (usize, f32)> {
        dispatch!(Level::new(), simd => self.settle(simd, model, predictive, passage));
        let words = self.topics.iter().map(|topic| topic.words);
        self.active.iter().copied().zip(words)
    }

    /// Assigns the words of `passage` anew, and notes what that changes.
    pub fn visit(
        &mut self,
        model: &Model,
        predictive: &Predictive,
        passage: &mut Passage,
        findings: &mut Findings,
    ) {
        dispatch!(Level::new(), simd => {
                   self.settle(simd, model, predictive, passage);
                   let fit = self.measure(simd, predictive);
        passage.ln_likelihood = fit.ln_likelihood as f32;
        findings.fit.add(&fit);
                   self.assign(simd, model, passage, findings);
               });
        let (alpha, length) = (predictive.concentration, f64::from(passage.length));
        passage.exposure = (digamma(alpha + length) - digamma(alpha)) as f32;
    }

    #[inline(always)]
    fn settle<S: Simd>(&mut self, simd: S, model: &Model, with: &Predictive, passage: &Passage) {
        let blocks = passage.words.len().div_ceil(LANES);
        reset(&mut self.counts, blocks, [0.0; LANES]);
        reset(&mut self.smoothing, blocks, [1.0; LANES]);
        reset(&mut self.totals, blocks, [1.0; LANES]);
        for (entry, (&word, &count)) in passage.words.iter().zip(&passage.counts).enumerate() {
            self.counts.as_flattened_mut()[entry] = count.into();
            self.smoothing.as_flattened_mut()[entry] = with.smoothing[model.vocabulary.band(word)];
        }
        reset(
            &mut self.words,
            model.counts.blocks(),
            [with.head_start; LANES],
        );
        for _ in 0..SURVEY_STEPS {
            self.survey(simd, model, with, passage);
        }
        self.choose(with);
        self.gather(simd, model, passage);
        for _ in 0..REFINE_STEPS {
            self.refine(simd);
        }
    }

    /// One step of EM over every topic.
    #[inline(always)]
    fn survey<S: Simd>(&mut self, simd: S, model: &Model, with: &Predictive, passage: &Passage) {
        let (load, zero) = (f32x16::load_array, f32x16::splat(simd, 0.0));
        reset(&mut self.scales, self.words.len(), [0.0; LANES]);
        let topics = (self.words.as_flattened().iter().zip(&with.priors)).zip(&with.sizes);
        for (scale, ((words, prior), size)) in self.scales.as_flattened_mut().iter_mut().zip(topics)
        {
            *scale = (words + prior) / size;
        }
        let mut total = zero;
        for &scale in &self.scales {
            total += load(simd, scale);
        }
        let total = total.reduce_sum();
        self.words.fill([0.0; LANES]);
        let mut smoothed = 0.0;
        let entries = (self.counts.as_flattened().iter()).zip(self.smoothing.as_flattened());
        // Apart, the two loops have no long chain, so that many rows are fetched at once.
        let weights = self.totals.as_flattened_mut();
        for ((&word, (count, eta)), weight) in passage.words.iter().zip(entries).zip(&mut *weights)
        {
            let mut sum = zero;
            for (block, &scale) in model.counts.row(word).iter().zip(&self.scales) {
                let counts: f32x16<S> = i32x16::load_array(simd, block.0).to_float();
                sum = counts.mul_add(load(simd, scale), sum);
            }
            *weight = count / (sum.reduce_sum() + eta * total + TINY);
            smoothed += *weight * eta;
        }
        for (&word, &weight) in passage.words.iter().zip(&*weights) {
            for (block, words) in model.counts.row(word).iter().zip(&mut self.words) {
                let counts: f32x16<S> = i32x16::load_array(simd, block.0).to_float();
                *words = counts.mul_add(weight, load(simd, *words)).to_array();
            }
        }
        for (words, &scale) in self.words.iter_mut().zip(&self.scales) {
            *words = ((load(simd, *words) + smoothed) * load(simd, scale)).to_array();
        }
    }

    /// Picks the topics of the second stage.
    #[inline(always)]
    fn choose(&mut self, with: &Predictive) {
        let words = &self.words.as_flattened()[..with.sizes.len()];
        let most = words.iter().copied().fold(0.0, f32::max);
        let least = (most * MIN_ACTIVE_SHARE).min(1.0);
        self.active.clear();
        (self.active).extend((0..words.len()).filter(|&topic| words[topic] >= least));
        reset(&mut self.places, words.len(), NOT_ACTIVE);
        self.topics.clear();
        for (place, &topic) in self.active.iter().enumerate() {
            self.places[topic] = place as u16;
            self.topics.push(Active {
                words: words[topic],
                prior: with.priors[topic],
                size: with.sizes[topic],
            });
        }
    }

    /// Copies the active topics' counts, less the passage's own.
    #[inline(always)]
    fn gather<S: Simd>(&mut self, simd: S, model: &Model, passage: &Passage) {
        let (active, cells) = (self.active.len(), self.counts.len() * self.active.len());
        reset(&mut self.chances, cells, [0.0; LANES]);
        reset(&mut self.shares, cells, [0.0; LANES]);
        reset(&mut self.held, cells, [0; LANES]);
        for (words, chances) in (passage.words.chunks(LANES)).zip(self.chances.chunks_mut(active)) {
            for (lane, &word) in (0..LANES).zip(words) {
                let row = model.counts.flat_row(word);
                for (chance, &topic) in chances.iter_mut().zip(&self.active) {
                    // Whole vectors are converted below.
                    chance[lane] = f32::from_bits(row[topic] as u32);
                }
            }
        }
        for &old in &passage.assignments {
            let place = usize::from(self.places[old.topic()]);
            if place < active {
                self.held[old.entry() / LANES * active + place][old.entry() % LANES] += old.parts();
            }
        }
        reset(&mut self.sums, active, [0.0; LANES]);
        let blocks = (self.chances.chunks_mut(active)).zip(self.held.chunks(active));
        for ((chances, held), (&counts, &eta)) in
            blocks.zip(self.counts.iter().zip(&self.smoothing))
        {
            let (counts, eta) = (
                f32x16::load_array(simd, counts),
                f32x16::load_array(simd, eta),
            );
            for ((chance, &held), sum) in chances.iter_mut().zip(held).zip(&mut self.sums) {
                let all: f32x16<S> = f32x16::load_array(simd, *chance)
                    .bitcast::<i32x16<S>>()
                    .to_float();
                let own = i32x16::load_array(simd, held).to_float::<f32x16<S>>() * counts;
                *chance = ((all - own).max(0.0) + eta).to_array();
                *sum = (f32x16::load_array(simd, *sum) + own).to_array();
            }
        }
        for (topic, &own) in self.topics.iter_mut().zip(&self.sums) {
            let rest = topic.size - f32x16::load_array(simd, own).reduce_sum();
            topic.size = rest.max(topic.size * f32::EPSILON);
        }
    }

    /// One step of CVB0, for all the words at once.
    #[inline(always)]
    fn refine<S: Simd>(&mut self, simd: S) {
        let (load, active) = (f32x16::load_array, self.active.len());
        self.sums.fill([0.0; LANES]);
        let blocks = (self.chances.chunks(active)).zip(self.shares.chunks_mut(active));
        for ((chances, shares), (&counts, total)) in
            blocks.zip(self.counts.iter().zip(&mut self.totals))
        {
            let mut sum = f32x16::splat(simd, TINY);
            let counts = load(simd, counts);
            for ((&chance, share), topic) in chances.iter().zip(&mut *shares).zip(&self.topics) {
                let others =
                    (f32x16::splat(simd, topic.words) - load(simd, *share) * counts).max(0.0);
                let weight = (others + topic.prior) * load(simd, chance) * topic.size.recip();
                (sum, *share) = (sum + weight, weight.to_array());
            }
            *total = sum.to_array();
            let scale = sum.recip();
            for (share, words) in shares.iter_mut().zip(&mut self.sums) {
                let normalized = load(simd, *share) * scale;
                *share = normalized.to_array();
                *words = normalized.mul_add(counts, load(simd, *words)).to_array();
            }
        }
        for (topic, &words) in self.topics.iter_mut().zip(&self.sums) {
            topic.words = load(simd, words).reduce_sum();
        }
    }

    /// The held-out likelihood.
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, with: &Predictive) -> Fit {
        let words = f64::from(self.topics.iter().map(|topic| topic.words).sum::<f32>());
        let totals = self.totals.as_flattened().chunks_exact(LANES / 2);
        let mut sum = f64x8::splat(simd, 0.0);
        for (totals, counts) in totals.zip(self.counts.as_flattened().chunks_exact(LANES / 2)) {
            sum += ln_normal(widen(simd, totals)) * widen(simd, counts);
        }
        let others = (words - 1.0).max(0.0) + with.concentration;
        Fit {
            words,
            ln_likelihood: sum.reduce_sum() - words * others.ln(),
        }
    }

    /// Rounds the shares to whole parts, by systematic sampling so that none is lost on average.
    #[inline(always)]
    fn assign<S: Simd>(
        &mut self,
        simd: S,
        model: &Model,
        passage: &mut Passage,
        out: &mut Findings,
    ) {
        let (load, active) = (f32x16::load_array, self.active.len());
        for &old in &passage.assignments {
            if self.places[old.topic()] == NOT_ACTIVE {
                let (word, amount) = (passage.words[old.entry()], passage.amount(old));
                out.changes.push(&model.counts, word, old.topic(), -amount);
                out.parts[old.topic()] -= i64::from(amount);
            }
        }
        self.assignments.clear();
        self.sums.fill([0.0; LANES]);
        let lanes = f32x16::from_fn(
            simd,
            #[inline(always)]
            |lane| lane as f32,
        );
        let blocks = (self.shares.chunks(active)).zip(self.held.chunks(active));
        for (block, (shares, held)) in blocks.enumerate() {
            let (first, counts) = (block * LANES, load(simd, self.counts[block]));
            let is_word = counts.simd_gt(0.0).to_bitmask();
            // Multiples of the golden ratio spread evenly, and need no generator.
            let offset = (passage.serial as usize % 251 + first) as f32;
            let mut running = ((lanes + offset) * 0.618_034).fract() * 0.99 + 0.005;
            let mut given = i32x16::splat(simd, 0);
            for (((&share, &held), &topic), sum) in shares
                .iter()
                .zip(held)
                .zip(&self.active)
                .zip(&mut self.sums)
            {
                running = load(simd, share).mul_add(PARTS as f32, running);
                let reached: i32x16<S> = running.to_int();
                let (parts, held) = (reached - given, i32x16::load_array(simd, held));
                given = reached;
                *sum = parts
                    .to_float::<f32x16<S>>()
                    .mul_add(counts, load(simd, *sum))
                    .to_array();
                let (new, change) = (parts.to_array(), (parts - held).to_array());
                for lane in set_bits(parts.simd_gt(0).to_bitmask() & is_word) {
                    self.assignments
                        .push(Assignment::new(first + lane, topic, new[lane]));
                }
                let mut total = 0;
                for lane in set_bits(parts.simd_ne(held).to_bitmask() & is_word) {
                    let amount = change[lane] * i32::from(passage.counts[first + lane]);
                    out.changes
                        .push(&model.counts, passage.words[first + lane], topic, amount);
                    total += amount;
                }
                out.parts[topic] += i64::from(total);
            }
        }
        passage.assignments.clear();
        passage.assignments.reserve_exact(self.assignments.len());
        passage.assignments.extend_from_slice(&self.assignments);
        passage.usage.clear();
        for ((&topic, active), &parts) in self.active.iter().zip(&self.topics).zip(&self.sums) {
            let words = load(simd, parts).reduce_sum() / PARTS as f32;
            if words > 0.0 {
                // The words are an average over cases, in some of which the topic is not used.
                let used = -(-words).exp_m1();
                passage.usage.push(Usage {
                    topic: topic as u32,
                    words,
                    tables: used * tables(words / used, active.prior),
                });
            }
        }
    }
}

/// About the expected number of tables for so many customers in a Chinese restaurant.
#[inline(always)]
pub fn tables(customers: f32, concentration: f32) -> f32 {
    if customers <= 1.0 {
        return customers;
    }
    1.0 + concentration * ((customers - 1.0) / (concentration + 0.5)).ln_1p()
}

#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % LANES);
            bits &= bits.wrapping_sub(1);
            lane
        },
    )
}

#[inline(always)]
fn widen<S: Simd>(simd: S, values: &[f32]) -> f64x8<S> {
    f64x8::from_fn(
        simd,
        #[inline(always)]
        |lane| values[lane].into(),
    )
}
