//! Finds the topics that do not pay for themselves: twins, and blends of others.
//!
//! It reads only the counts, so it is as fair to a topic of long ago as to the newest.

use rayon::prelude::*;

use super::evidence::Evidence;
use crate::constants::{CHANCE_SEPARATION, COHESION_POWER, MIN_HALF_SHARE, WHOLE_SEPARATION};
use crate::corpus::Passage;
use crate::model::{Column, Kernel, Mode, Model, Predictive};

/// A topic's nearest blend is fitted to a sample of this many of its words.
const SAMPLE_WORDS: usize = 256;
/// The topics of a blend, at most.
const BLEND_TOPICS: usize = 6;
/// Some three standard errors of the sample's estimate of a loss, in nats a word.
const SAMPLE_DOUBT: f64 = 0.3;
/// A topic with this share of a blend may not go in the same round as the topic that it explains.
const WITNESS_SHARE: f64 = 0.25;

/// What becomes of a topic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Stays,
    /// Its counts go to this topic, which stays.
    Merges(usize),
    /// Its counts are dropped, since others explain its words, and this one most of them.
    Dissolves(usize),
}

/// A move, what it would lose in nats, and the topics that its case rests on.
struct Proposal {
    topic: usize,
    fate: Fate,
    loss: f64,
    witnesses: Vec<usize>,
}

/// What a topic must show to stay.
#[derive(Clone, Copy, Debug)]
pub struct Burden {
    /// The nats that it must gain.
    pub price: f64,
    /// Whether it passed the test of a split when it was born. If not, it may have fitted noise.
    pub is_tested: bool,
}

/// The fate of each topic.
pub fn prune(model: &Model, weights: &[f64], columns: &[Column], burdens: &[Burden]) -> Vec<Fate> {
    let mut fates = vec![Fate::Stays; model.topics.len()];
    if fates.len() == 1 {
        return fates;
    }
    let judge = Judge {
        model,
        evidence: Evidence::new(model),
        predictive: Predictive::new(model, weights, Mode::Search),
        cohesion: model.cohesion(),
        columns,
        burdens,
    };
    let topics = (0..fates.len()).into_par_iter();
    let proposals = topics.map_init(Kernel::default, |kernel, topic| {
        judge.propose(kernel, topic)
    });
    let mut proposals: Vec<Proposal> = proposals.flatten_iter().collect();
    proposals.retain(|proposal| proposal.loss < 0.0);
    // A merge keeps the counts, so it goes first.
    let rank = |proposal: &Proposal| matches!(proposal.fate, Fate::Dissolves(_));
    proposals.sort_by(|a, b| rank(a).cmp(&rank(b)).then(a.loss.total_cmp(&b.loss)));
    let mut is_needed = vec![false; fates.len()];
    for proposal in proposals {
        let stays = |&topic: &usize| fates[topic] == Fate::Stays;
        if stays(&proposal.topic)
            && !is_needed[proposal.topic]
            && proposal.witnesses.iter().all(stays)
        {
            fates[proposal.topic] = proposal.fate;
            proposal
                .witnesses
                .iter()
                .for_each(|&topic| is_needed[topic] = true);
        }
    }
    fates
}

struct Judge<'a> {
    model: &'a Model,
    evidence: Evidence<'a>,
    predictive: Predictive,
    burdens: &'a [Burden],
    columns: &'a [Column],
    cohesion: Vec<f64>,
}

impl Judge<'_> {
    fn propose(&self, kernel: &mut Kernel, topic: usize) -> Vec<Proposal> {
        let sample = self.sample(topic);
        let blend = self.blend(kernel, topic, &sample);
        let others = (0..self.columns.len()).filter(|&other| other != topic);
        let by_separation = |&a: &usize, &b: &usize| {
            self.separation(topic, a)
                .total_cmp(&self.separation(topic, b))
        };
        let companion = others.min_by(by_separation).unwrap_or(topic);
        let nearest = blend.first().map_or(companion, |&(nearest, _)| nearest);
        let merge = |other: usize| {
            let size = |topic: usize| (self.model.topics[topic].parts, topic);
            let (small, large) = if size(topic) < size(other) {
                (topic, other)
            } else {
                (other, topic)
            };
            Proposal {
                topic: small,
                fate: Fate::Merges(large),
                loss: self.merge_loss(small, large)
                    - self.burdens[topic].price.min(self.burdens[other].price),
                witnesses: vec![large],
            }
        };
        let dissolve = Proposal {
            topic,
            fate: Fate::Dissolves(nearest),
            loss: self.dissolve_loss(topic, &blend, &sample) - self.burdens[topic].price,
            witnesses: blend
                .iter()
                .filter(|b| b.1 > WITNESS_SHARE)
                .map(|&(other, _)| other)
                .chain([nearest])
                .collect(),
        };
        let mut proposals = vec![dissolve, merge(nearest)];
        proposals.extend((companion != nearest).then(|| merge(companion)));
        proposals
    }

    /// A systematic sample of a topic's words.
    fn sample(&self, topic: usize) -> Passage {
        let step = self.model.topics[topic].words() / SAMPLE_WORDS as f64;
        let (mut sample, mut running) = (Passage::default(), 0.5f64);
        for &(word, count) in &self.columns[topic] {
            running += f64::from(count) / step;
            if running >= 1.0 {
                sample.words.push(word);
                sample.counts.push(running as u16);
                running = running.fract();
            }
        }
        sample
    }

    /// The shares of the other topics that best explain this one's words, greatest first.
    fn blend(&self, kernel: &mut Kernel, topic: usize, sample: &Passage) -> Vec<(usize, f64)> {
        let predictive = self.predictive.without(topic);
        let shares = kernel.infer(self.model, &predictive, sample);
        let shares = shares.filter(|&(other, words)| other != topic && words > 0.0);
        let mut blend: Vec<_> = shares
            .map(|(other, words)| (other, f64::from(words)))
            .collect();
        blend.sort_by(|a, b| b.1.total_cmp(&a.1));
        blend.truncate(BLEND_TOPICS);
        let total: f64 = blend.iter().map(|&(_, words)| words).sum();
        blend.iter_mut().for_each(|(_, share)| *share /= total);
        blend
    }

    /// The log Bayes factor of the topic's own words against the blend's, less any doubt that they
    /// are more than noise.
    fn dissolve_loss(&self, topic: usize, blend: &[(usize, f64)], sample: &Passage) -> f64 {
        let (model, smoothing) = (self.model, self.model.total_smoothing());
        let scaled = |&(other, share): &(usize, f64)| {
            (other, share / (model.topics[other].words() + smoothing))
        };
        let scales: Vec<_> = blend.iter().map(scaled).collect();
        let words = model.topics[topic].words();
        if words == 0.0 {
            return 0.0;
        }
        let ln_words = words.ln();
        let doubt = if self.burdens[topic].is_tested {
            0.0
        } else {
            1.0 - self.cohesion[topic].min(1.0).powi(COHESION_POWER)
        };
        let of_word = |word: u32, count: f64| {
            let eta = model.smoothing_of(word);
            let chances = scales
                .iter()
                .map(|&(other, scale)| (model.count(word, other) + eta) * scale);
            let in_blend = count * chances.sum::<f64>().ln();
            let information = self.evidence.x_ln_x(count) - count * ln_words - in_blend;
            self.evidence.of_word(word, count) - in_blend - doubt * information
        };
        let sampled = sample
            .words
            .iter()
            .zip(&sample.counts)
            .map(|(&word, &draws)| {
                let count = model.count(word, topic);
                of_word(word, count) / count * f64::from(draws)
            });
        let base = self.evidence.of_size(words);
        let estimate = base + sampled.sum::<f64>() * words / SAMPLE_WORDS as f64;
        if estimate > self.burdens[topic].price + SAMPLE_DOUBT * words {
            return estimate;
        }
        let terms = self.columns[topic]
            .iter()
            .map(|&(word, count)| of_word(word, count.into()));
        base + terms.sum::<f64>()
    }

    fn merge_loss(&self, small: usize, large: usize) -> f64 {
        // Words of one passage each fit any grouping of the passages, and so are evidence for none.
        let is_repeated = |&(word, _): &(u32, f32)| self.model.vocabulary.band(word) > 0;
        if !self.columns[small].iter().any(is_repeated) {
            return 0.0;
        }
        let shared = self.columns[small].iter();
        let shared =
            shared.map(|&(word, count)| (word, count.into(), self.model.count(word, large)));
        let sizes = [small, large].map(|topic| self.model.topics[topic].words());
        let contrast = self.evidence.contrast(sizes, shared);
        let separation = self.separation(small, large);
        let are_tested = self.burdens[small].is_tested && self.burdens[large].is_tested;
        let are_trusted = are_tested && !self.may_be_halves([small, large], separation);
        contrast.gain((separation - CHANCE_SEPARATION).max(0.0), are_trusted)
    }

    /// Whether two topics may be the halves of one, told apart only by rare words. Halves are far
    /// less separate than a Dirichlet law has it. So are a young child and its parent, but those
    /// differ in size.
    fn may_be_halves(&self, pair: [usize; 2], separation: f64) -> bool {
        let [small, large] = pair.map(|topic| self.model.topics[topic].words());
        let share = (small + large) / self.model.words();
        let expected = 1.0 / (1.0 + self.model.concentration * share);
        separation < WHOLE_SEPARATION * expected && small >= MIN_HALF_SHARE * large
    }

    /// Among pairs of words of one passage that are both in these two topics, the correlation of
    /// their topics: 1 if the topics never meet, and 0 if they always come in the same proportion.
    fn separation(&self, a: usize, b: usize) -> f64 {
        let topics = &self.model.topics;
        let alone = |topic: usize| topics[topic].alone(topic);
        let (first, second, mixed) = (alone(a), alone(b), topics[a].company[b].max(0.0));
        let correlation = (first * second - mixed * mixed) / ((first + mixed) * (second + mixed));
        correlation.max(0.0)
    }
}

/// Where each topic's counts go. A topic that stays keeps its number if it can, and the last ones
/// fill the gaps, so that few counts move.
pub fn heirs(fates: &[Fate]) -> Vec<Option<usize>> {
    let count = fates.iter().filter(|&&fate| fate == Fate::Stays).count();
    let mut gaps = (0..count).filter(|&topic| fates[topic] != Fate::Stays);
    let place = |(topic, &fate): (usize, &Fate)| match fate {
        Fate::Stays if topic < count => Some(topic),
        Fate::Stays => gaps.next(),
        _ => None,
    };
    let places: Vec<_> = fates.iter().enumerate().map(place).collect();
    let heir = |(topic, &fate): (usize, &Fate)| match fate {
        Fate::Merges(into) => places[into],
        _ => places[topic],
    };
    fates.iter().enumerate().map(heir).collect()
}

impl Fate {
    /// The topic that takes the place of this one, unless it stays.
    pub fn successor(self) -> Option<usize> {
        match self {
            Self::Stays => None,
            Self::Merges(topic) | Self::Dissolves(topic) => Some(topic),
        }
    }
}

/// What belongs to the topics that stay, in their new order.
pub fn survivors<T>(items: Vec<T>, fates: &[Fate], heirs: &[Option<usize>]) -> Vec<T> {
    let all = items.into_iter().zip(fates.iter().zip(heirs));
    let mut kept: Vec<_> = all.filter(|(_, (fate, _))| **fate == Fate::Stays).collect();
    kept.sort_by_key(|&(_, (_, heir))| heir);
    kept.into_iter().map(|(item, _)| item).collect()
}
