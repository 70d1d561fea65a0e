//! How much of each word each topic holds.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch, i32x16, prelude::*};
use rayon::prelude::*;

use super::kernel::set_bits;
use crate::corpus::PARTS;

/// The `f32` lanes of the widest vectors. Narrower ones work on the same blocks.
pub const LANES: usize = 16;
/// Words are dealt among this many tables, so that threads can change them with no lock.
pub const SHARDS: usize = 8;

/// One topic's words and their counts, by slot.
pub type Column = Vec<(u32, f32)>;

/// One cache line of a row.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Block(pub [i32; LANES]);

/// A row of topics for each word, in [parts](crate::corpus::PARTS) of a word.
#[derive(Clone, Debug, Default)]
pub struct Counts {
    shards: [Vec<Block>; SHARDS],
    /// In a row.
    blocks: usize,
    rows: usize,
}

/// Amounts to add to the counts, by shard: a cell and its change.
#[derive(Clone, Debug, Default)]
pub struct Changes([Vec<(u32, i32)>; SHARDS]);

impl Changes {
    #[inline(always)]
    pub fn push(&mut self, counts: &Counts, word: u32, topic: usize, amount: i32) {
        let cell = word as usize / SHARDS * counts.blocks * LANES + topic;
        self.0[word as usize % SHARDS].push((cell as u32, amount));
    }

    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(Vec::clear);
    }
}

/// A count that would overflow stays at its limit, some 134 million words.
#[inline(always)]
fn add_to(shard: &mut [Block], cell: usize, amount: i32) {
    let count = &mut shard[cell / LANES].0[cell % LANES];
    *count = count.saturating_add(amount).max(0);
}

impl Counts {
    /// The number of blocks in a row.
    #[inline(always)]
    pub fn blocks(&self) -> usize {
        self.blocks
    }

    #[inline(always)]
    pub fn row(&self, word: u32) -> &[Block] {
        let start = word as usize / SHARDS * self.blocks;
        &self.shards[word as usize % SHARDS][start..start + self.blocks]
    }

    #[inline(always)]
    pub fn flat_row(&self, word: u32) -> &[i32] {
        bytemuck::cast_slice(self.row(word))
    }

    #[inline(always)]
    pub fn get(&self, word: u32, topic: usize) -> i32 {
        self.flat_row(word)[topic]
    }

    /// The topics that hold some of `word`, and how much.
    pub fn holders(&self, word: u32) -> impl Iterator<Item = (usize, i32)> {
        let counts = self.row(word).iter().flat_map(|block| block.0);
        counts.enumerate().filter(|&(_, count)| count > 0)
    }

    /// For each topic of one block, its words and their counts.
    pub fn columns(&self, block: usize) -> [Column; LANES] {
        let mut columns: [Vec<_>; LANES] = Default::default();
        dispatch!(Level::new(), simd => for word in 0..(self.rows * SHARDS) as u32 {
            let counts = &self.row(word)[block].0;
            for lane in set_bits(i32x16::load_array_ref(simd, counts).simd_gt(0).to_bitmask()) {
                columns[lane].push((word, counts[lane] as f32 / PARTS as f32));
            }
        });
        columns
    }

    /// Each word's count in all topics, by slot.
    pub fn totals(&self) -> Vec<f32> {
        let total = |word| {
            self.flat_row(word)
                .iter()
                .map(|&parts| i64::from(parts))
                .sum::<i64>()
        };
        let words = (0..(self.rows * SHARDS) as u32).into_par_iter();
        words
            .map(|word| total(word) as f32 / PARTS as f32)
            .collect()
    }

    #[inline]
    pub fn add(&mut self, word: u32, topic: usize, amount: i32) {
        let cell = word as usize / SHARDS * self.blocks * LANES + topic;
        add_to(&mut self.shards[word as usize % SHARDS], cell, amount);
    }

    pub fn apply(&mut self, changes: &[&Changes]) {
        (self.shards.par_iter_mut().enumerate()).for_each(|(index, shard)| {
            for changes in changes {
                for &(cell, amount) in &changes.0[index] {
                    add_to(shard, cell as usize, amount);
                }
            }
        });
    }

    /// Makes room for at least so many words and topics.
    pub fn reserve(&mut self, words: usize, topics: usize) {
        if topics > self.blocks * LANES {
            self.reshape(topics, |old, new| new[..old.len()].copy_from_slice(old));
        }
        self.rows = self.rows.max(words.div_ceil(SHARDS));
        for shard in &mut self.shards {
            shard.resize(self.rows * self.blocks, Block::default());
        }
    }

    /// Gives each topic's counts to its heir among `topics` new ones, or drops them if it has none.
    pub fn relabel(&mut self, heirs: &[Option<usize>], topics: usize) {
        let moved = heirs.iter().enumerate();
        let moved: Vec<_> = moved.filter(|&(from, &to)| to != Some(from)).collect();
        self.reshape(topics, |old, new| {
            new.copy_from_slice(&old[..new.len()]);
            for &(from, _) in moved
                .iter()
                .filter(|&&(from, _)| from < topics.next_multiple_of(LANES))
            {
                new[from / LANES].0[from % LANES] = 0;
            }
            for &(from, to) in &moved {
                to.inspect(|&to| add_to(new, to, old[from / LANES].0[from % LANES]));
            }
        });
    }

    /// Rewrites each row, a shard at a time so that there is never a second table.
    fn reshape(&mut self, topics: usize, fill: impl Fn(&[Block], &mut [Block]) + Sync) {
        let (old, new) = (self.blocks.max(1), topics.div_ceil(LANES));
        self.shards.par_iter_mut().for_each(|shard| {
            let mut rows = vec![Block::default(); self.rows * new];
            (shard.chunks(old).zip(rows.chunks_mut(new))).for_each(|(old, new)| fill(old, new));
            *shard = rows;
        });
        self.blocks = new;
    }
}
