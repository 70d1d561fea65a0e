//! The known words, each in a numbered slot.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

/// Words are banded by the number of passages that have them: 1, 2 to 3, 4 to 7 and so on.
pub const BANDS: usize = 16;

/// What a slot holds. It is vacant if `passages` is 0.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: Box<str>,
    /// How many passages have it.
    pub passages: u64,
    /// The first passage in which the slot means this word.
    pub since: u64,
}

impl Word {
    pub fn vacant() -> Self {
        Self {
            text: "".into(),
            passages: 0,
            since: u64::MAX,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    words: Vec<Word>,
    /// Each slot's band, apart from `words` to keep it in the cache.
    bands: Vec<u8>,
    band_sizes: [u32; BANDS],
    index: HashTable<u32>,
    hasher: DefaultHashBuilder,
    /// From the highest down.
    vacant: Vec<u32>,
}

fn band_of(passages: u64) -> u8 {
    passages.max(1).ilog2().min(BANDS as u32 - 1) as u8
}

impl Vocabulary {
    /// The vocabulary with these slots, unless a word is in two of them.
    #[cfg(feature = "serde")]
    pub fn from_slots(words: Vec<Word>) -> Option<Self> {
        let mut vocabulary = Self {
            words,
            ..Self::default()
        };
        vocabulary.reindex();
        let is_own = |(slot, word): (u32, &Word)| vocabulary.find(&word.text) == Some(slot);
        let is_distinct = vocabulary.iter().all(is_own);
        is_distinct.then_some(vocabulary)
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    pub fn slots(&self) -> &[Word] {
        &self.words
    }

    /// The slots that hold a word.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &Word)> {
        (0..).zip(&self.words).filter(|(_, word)| word.passages > 0)
    }

    #[inline(always)]
    pub fn band(&self, slot: u32) -> usize {
        self.bands[slot as usize].into()
    }

    pub fn band_sizes(&self) -> &[u32; BANDS] {
        &self.band_sizes
    }

    #[inline]
    pub fn find(&self, text: &str) -> Option<u32> {
        let is_it = |&slot: &u32| *self.words[slot as usize].text == *text;
        self.index.find(self.hasher.hash_one(text), is_it).copied()
    }

    /// The slot of `text`, which is met in the passage numbered `serial`.
    pub fn insert(&mut self, text: &str, serial: u64) -> u32 {
        self.find(text).unwrap_or_else(|| {
            let slot = self.vacant.pop().unwrap_or_else(|| {
                self.words.push(Word::vacant());
                self.bands.push(0);
                self.words.len() as u32 - 1
            });
            self.words[slot as usize] = Word {
                text: text.into(),
                passages: 0,
                since: serial,
            };
            self.enter(slot);
            slot
        })
    }

    /// Counts one more passage for each of `slots`.
    pub fn count(&mut self, slots: &[u32]) {
        for &slot in slots {
            let (word, band) = (
                &mut self.words[slot as usize],
                &mut self.bands[slot as usize],
            );
            word.passages = word.passages.saturating_add(1);
            self.band_sizes[usize::from(*band)] -= 1;
            *band = band_of(word.passages);
            self.band_sizes[usize::from(*band)] += 1;
        }
    }

    /// Whether `slot` still holds the word that it held in the passage numbered `serial`.
    pub fn holds(&self, slot: u32, serial: u64) -> bool {
        self.words[slot as usize].since <= serial
    }

    /// Forgets all but `keep` words: the rarest go first, and among those the oldest. Returns the
    /// slots that it has emptied.
    pub fn forget_rarest(&mut self, keep: usize) -> Vec<u32> {
        let mut slots: Vec<u32> = self.iter().map(|(slot, _)| slot).collect();
        slots.sort_by_key(|&slot| {
            let word = &self.words[slot as usize];
            (word.passages, word.since)
        });
        slots.truncate(slots.len().saturating_sub(keep));
        for &slot in &slots {
            self.words[slot as usize] = Word::vacant();
        }
        self.reindex();
        slots
    }

    fn reindex(&mut self) {
        self.bands = self.words.iter().map(|w| band_of(w.passages)).collect();
        self.band_sizes = [0; BANDS];
        self.index.clear();
        self.vacant.clear();
        for slot in (0..self.words.len() as u32).rev() {
            match self.words[slot as usize].passages {
                0 => self.vacant.push(slot),
                _ => self.enter(slot),
            }
        }
    }

    fn enter(&mut self, slot: u32) {
        let hash = |&slot: &u32| self.hasher.hash_one(&*self.words[slot as usize].text);
        self.index.insert_unique(hash(&slot), slot, hash);
        self.band_sizes[usize::from(self.bands[slot as usize])] += 1;
    }
}
