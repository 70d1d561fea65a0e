//! New topics, from the passages that a topic fits badly.
//!
//! A topic's words in one passage are an excerpt. Eight searches run in the lanes of a vector. Each
//! starts a child from one excerpt, and lets the others join it or leave, by whether the child or
//! the rest of the topic foretells them better. A child is kept if it passes a test on excerpts that
//! the search has not seen, after [Wasserman, Ramdas and Balakrishnan (2020)](https://arxiv.org/abs/1912.11436).

use crm_math::vector::{ln_1p_exp, ln_normal};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rayon::prelude::*;

use crate::constants::{CHILD_PULL, MIN_EXCERPT_SHARE, MISFIT_GAIN, SEARCH_STEPS};
use crate::corpus::{PARTS, Passage};
use crate::model::Model;

const SEARCHES: usize = 8;
const UNSEEN: u32 = u32::MAX;

type Lanes = [f64; SEARCHES];

#[derive(Clone, Debug)]
struct Excerpt {
    passage: usize,
    words: f64,
    /// Its place in `Search::entries`.
    entries: std::ops::Range<usize>,
    /// 1 in the searches whose child holds it, and otherwise 0.
    joined: Lanes,
}

/// Where children are sought.
#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    /// In every topic, and among the passages that none fits.
    Everything,
    Topics(Vec<usize>),
}

/// What a search divides.
#[derive(Clone, Copy, Debug)]
enum Source<'a> {
    /// The excerpts of a topic.
    Topic(usize),
    /// Whole passages that no topic fits, set against these counts of the words in all topics. A
    /// new subject's words may be spread over so many topics that no excerpt shows it.
    Misfits(&'a [f32]),
}

/// Adds a topic for each child that gains `price` nats on `passages`, until there are `most`.
/// Returns the parent of each, if it has one. `round` varies the seeds.
pub fn split(
    model: &mut Model,
    passages: &mut [Passage],
    scope: &Scope,
    round: u64,
    price: f64,
    most: usize,
) -> Vec<Option<usize>> {
    let mut users = vec![Vec::new(); model.topics.len()];
    for (place, passage) in passages.iter().enumerate() {
        let least = MIN_EXCERPT_SHARE * passage.most_words();
        for usage in passage.usage.iter().filter(|usage| usage.words >= least) {
            users[usage.topic as usize].push(place);
        }
    }
    let totals;
    let mut sources: Vec<_> = (0..).map(Source::Topic).zip(users).collect();
    if let Scope::Topics(topics) = scope {
        sources.retain(|(source, _)| source.topic().is_some_and(|topic| topics.contains(&topic)));
    } else {
        totals = model.counts.totals();
        sources.push((Source::Misfits(&totals), misfits(model, &totals, passages)));
    }
    let search = |search: &mut Search, (source, places): &(Source, Vec<usize>)| {
        search.collect(model, *source, passages, places);
        let parent = source.topic();
        search
            .run(round, price)
            .into_iter()
            .map(move |members| (parent, members))
    };
    let found = sources.par_iter().map_init(Search::default, search);
    let mut children: Vec<(Option<usize>, Vec<usize>)> = found.flatten_iter().collect();
    let first = model.topics.len();
    children.truncate(most.saturating_sub(first));
    model.add_topics(children.len());
    for (child, (parent, members)) in (first..).zip(&children) {
        for &place in members {
            let is_taken = |topic| parent.is_none_or(|parent| parent == topic);
            model.transfer(&mut passages[place], is_taken, child);
        }
    }
    children.into_iter().map(|(parent, _)| parent).collect()
}

/// The places of the passages that the topics foretell little better than the words' `totals` do.
fn misfits(model: &Model, totals: &[f32], passages: &[Passage]) -> Vec<usize> {
    let all = (model.words() + model.total_smoothing()) as f32;
    let gain = |passage: &Passage| {
        let term = |(&word, &count): (&u32, &u16)| {
            let others = (totals[word as usize] - f32::from(count)).max(0.0);
            f32::from(count) * ((others + model.smoothing_of(word) as f32) / all).ln()
        };
        let plain: f32 = passage.words.iter().zip(&passage.counts).map(term).sum();
        (passage.ln_likelihood - plain) / passage.length as f32
    };
    let gains: Vec<f32> = passages.par_iter().map(gain).collect();
    let least = MISFIT_GAIN * gains.iter().sum::<f32>() / gains.len() as f32;
    (0..gains.len())
        .filter(|&place| gains[place] < least)
        .collect()
}

impl Source<'_> {
    fn topic(self) -> Option<usize> {
        match self {
            Self::Topic(topic) => Some(topic),
            Self::Misfits(_) => None,
        }
    }
}

/// The work space for one topic.
#[derive(Default)]
struct Search {
    /// The excerpts' words are numbered afresh: each slot's number, and each number's slot.
    numbers: Vec<u32>,
    slots: Vec<u32>,
    /// By number: the whole topic's count plus η, and each child's count.
    parent: Vec<f64>,
    child: Vec<Lanes>,
    /// The same, summed over the words, and the number of excerpts in each child.
    parent_size: f64,
    sizes: Lanes,
    members: Lanes,
    /// A child is smoothed towards its parent by so many words, so that a small one can attract.
    pull: f64,
    excerpts: Vec<Excerpt>,
    /// A word's number and its count.
    entries: Vec<(u32, f32)>,
}

impl Search {
    /// Takes the excerpts of `source` from the passages at `places`.
    fn collect(&mut self, model: &Model, source: Source, passages: &[Passage], places: &[usize]) {
        self.numbers.resize(model.vocabulary.slots().len(), UNSEEN);
        (self.slots.drain(..)).for_each(|slot| self.numbers[slot as usize] = UNSEEN);
        self.excerpts.clear();
        self.entries.clear();
        for &place in places {
            let (passage, start, mut words) = (&passages[place], self.entries.len(), 0.0);
            let mut add = |slot: u32, count: f32| {
                let number = &mut self.numbers[slot as usize];
                if *number == UNSEEN {
                    *number = self.slots.len() as u32;
                    self.slots.push(slot);
                }
                self.entries.push((*number, count));
                words += f64::from(count);
            };
            if let Source::Topic(topic) = source {
                for &held in passage
                    .assignments
                    .iter()
                    .filter(|held| held.topic() == topic)
                {
                    add(
                        passage.words[held.entry()],
                        passage.amount(held) as f32 / PARTS as f32,
                    );
                }
            } else {
                (passage.words.iter().zip(&passage.counts))
                    .for_each(|(&slot, &count)| add(slot, count.into()));
            }
            self.excerpts.push(Excerpt {
                passage: place,
                words,
                entries: start..self.entries.len(),
                joined: [0.0; SEARCHES],
            });
        }
        let count = |slot: u32| match source {
            Source::Topic(topic) => model.count(slot, topic),
            Source::Misfits(totals) => totals[slot as usize].into(),
        };
        self.parent = (self
            .slots
            .iter()
            .map(|&slot| count(slot) + model.smoothing_of(slot)))
        .collect();
        let words =
            (source.topic()).map_or_else(|| model.words(), |topic| model.topics[topic].words());
        self.parent_size = words + model.total_smoothing();
        self.child.clear();
        self.child.resize(self.slots.len(), [0.0; SEARCHES]);
        self.pull = model.total_smoothing() + CHILD_PULL;
    }

    /// The passages of each child that gains `price` nats, best first. No two share a passage.
    fn run(&mut self, round: u64, price: f64) -> Vec<Vec<usize>> {
        let count = self.excerpts.len();
        // Each half needs a seed and another excerpt.
        if count < 4 {
            return Vec::new();
        }
        // Every other excerpt is held out of the search, to test what it finds.
        let half = |parity: u64| (((round % 2) ^ parity) as usize..count).step_by(2);
        self.seed(half(0), round);
        let gains = dispatch!(Level::new(), simd => {
            for _ in 0..SEARCH_STEPS {
                for place in half(0) {
                    self.offer(simd, place);
                }
            }
            let gains = self.test(simd, half(1), half(0).len());
            if gains.iter().any(|&gain| gain > price) {
                for place in 0..count {
                    self.offer(simd, place);
                }
            }
            gains
        });
        let mut lanes: Vec<usize> = (0..SEARCHES).filter(|&lane| gains[lane] > price).collect();
        lanes.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        let mut children = Vec::new();
        for lane in lanes {
            let is_member = |excerpt: &Excerpt| excerpt.joined[lane] > 0.0;
            // One that has lost most of its members to better children is their twin.
            if 2.0 * self.excerpts.iter().filter(|e| is_member(e)).count() as f64
                > self.members[lane]
            {
                let members = self.excerpts.extract_if(.., |excerpt| is_member(excerpt));
                children.push(members.map(|excerpt| excerpt.passage).collect());
            }
        }
        children
    }

    /// Starts each child from one of the excerpts at `places`, drawn by its words.
    fn seed(&mut self, places: impl Iterator<Item = usize>, round: u64) {
        let mut total = 0.0;
        let running = places.map(|place| {
            total += self.excerpts[place].words;
            (place, total)
        });
        let ends: Vec<_> = running.collect();
        let start = (round as f64 * 0.618_033_988_749_895).fract();
        for lane in 0..SEARCHES {
            let word = (lane as f64 + start) / SEARCHES as f64 * total;
            let (place, _) = ends[ends
                .partition_point(|&(_, end)| end < word)
                .min(ends.len() - 1)];
            let excerpt = &mut self.excerpts[place];
            (excerpt.joined[lane], self.sizes[lane], self.members[lane]) =
                (1.0, excerpt.words, 1.0);
            for &(number, count) in &self.entries[excerpt.entries.clone()] {
                self.child[number as usize][lane] += f64::from(count);
            }
        }
    }

    /// The log likelihood ratio of child and rest together against the whole topic, on the excerpts
    /// at `places`, each foretold before it may join. If the topic is really one, a ratio passes
    /// eˣ with a chance of at most e⁻ˣ, however hard the search has tried.
    #[inline(always)]
    fn test<S: Simd>(
        &mut self,
        simd: S,
        places: impl Iterator<Item = usize>,
        seen: usize,
    ) -> Lanes {
        let mut ln_ratios = f64x8::splat(simd, 0.0);
        for (seen, place) in (seen..).zip(places) {
            let share = (f64x8::load_array(simd, self.members) + 0.5) / (seen as f64 + 1.0);
            let rest = self.ln_rest(simd, place) + ln_normal(f64x8::splat(simd, 1.0) - share);
            let odds =
                self.offer(simd, place) + ln_normal(share / (f64x8::splat(simd, 1.0) - share));
            ln_ratios += rest + ln_1p_exp(odds);
        }
        ln_ratios.to_array()
    }

    /// The log likelihood ratio of the rest against the whole topic, for an excerpt in no child.
    #[inline(always)]
    fn ln_rest<S: Simd>(&self, simd: S, place: usize) -> f64x8<S> {
        let excerpt = &self.excerpts[place];
        let mut sum = -ln_left(simd, self.parent_size - excerpt.words, self.sizes) * excerpt.words;
        for &(number, count) in &self.entries[excerpt.entries.clone()] {
            let (number, count) = (number as usize, f64::from(count));
            sum += ln_left(simd, self.parent[number] - count, self.child[number]) * count;
        }
        sum
    }

    /// Lets an excerpt choose, and returns its log likelihood ratio of the child against the rest.
    #[inline(always)]
    fn offer<S: Simd>(&mut self, simd: S, place: usize) -> f64x8<S> {
        let (load, splat) = (f64x8::load_array, f64x8::splat);
        let excerpt = &mut self.excerpts[place];
        let (joined, entries) = (
            load(simd, excerpt.joined),
            &self.entries[excerpt.entries.clone()],
        );
        let others = (self.parent_size - excerpt.words).max(f64::EPSILON);
        let child_size = (load(simd, self.sizes) - joined * excerpt.words).max(0.0);
        let rest_size = (splat(simd, others) - child_size).max(f64::EPSILON);
        let mut score = ln_normal(rest_size / (child_size + self.pull)) * excerpt.words;
        let scale = self.pull / others;
        for &(number, count) in entries {
            let count = f64::from(count);
            let all = (self.parent[number as usize] - count).max(f64::EPSILON);
            let child = (load(simd, self.child[number as usize]) - joined * count).max(0.0);
            let rest = (splat(simd, all) - child).max(f64::EPSILON);
            score = ln_normal((child + all * scale) / rest).mul_add(count, score);
        }
        let joins = score
            .simd_gt(0.0)
            .select(splat(simd, 1.0), splat(simd, 0.0));
        // A seed stays until another excerpt has joined it.
        let joins = child_size.simd_gt(0.0).select(joins, joined);
        if joins.simd_ne(joined).any_true() {
            let change = joins - joined;
            for &(number, count) in entries {
                let child = &mut self.child[number as usize];
                *child = change
                    .mul_add(f64::from(count), load(simd, *child))
                    .to_array();
            }
            self.sizes = change
                .mul_add(excerpt.words, load(simd, self.sizes))
                .to_array();
            self.members = (change + load(simd, self.members)).to_array();
            excerpt.joined = joins.to_array();
        }
        score
    }
}

/// The logarithm of the share of `all` that is left without `taken`.
#[inline(always)]
fn ln_left<S: Simd>(simd: S, all: f64, taken: Lanes) -> f64x8<S> {
    let share = f64x8::load_array(simd, taken) * all.max(f64::EPSILON).recip();
    ln_normal((f64x8::splat(simd, 1.0) - share).max(f64::EPSILON))
}
