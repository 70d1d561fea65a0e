//! Numbers the names of observations or of features.

use std::borrow::Cow;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

/// Numbers texts in the order that they come.
#[derive(Default)]
pub struct Numbering {
    keeps_case: bool,
    numbers: HashMap<Box<str>, u64>,
    /// The checksum of each one's first spelling.
    spellings: Vec<u32>,
    /// The first text that came before in another case.
    pub recased: Option<String>,
    /// Rows mostly come grouped, so the last text often comes again.
    last: (String, u64),
}

impl Numbering {
    pub fn new(keeps_case: bool) -> Self {
        Self {
            keeps_case,
            ..Self::default()
        }
    }

    pub fn len(&self) -> u64 {
        self.numbers.len() as u64
    }

    pub fn has(&self, text: &str) -> bool {
        self.numbers.contains_key(&*if self.keeps_case {
            text.into()
        } else {
            text.to_lowercase()
        })
    }

    /// The number of a text that is not empty. A no-break space looks like a space, and is one.
    pub fn of(&mut self, text: &str) -> u64 {
        if self.last.0 != text {
            let is_odd_space = |c: char| !c.is_ascii() && c.is_whitespace();
            if !text.is_ascii() && text.contains(is_odd_space) {
                return self.of(&text.replace(is_odd_space, " "));
            }
            let is_folded = !self.keeps_case && text.contains(char::is_uppercase);
            let key = if is_folded {
                text.to_lowercase().into()
            } else {
                Cow::Borrowed(text)
            };
            let (next, spelling) = (self.len(), crc32fast::hash(text.as_bytes()));
            self.last.1 = self.numbers.get(&*key).copied().unwrap_or(next);
            if self.last.1 == next {
                self.numbers.insert(key.into(), next);
                self.spellings.push(spelling);
            } else if self.spellings[self.last.1 as usize] != spelling {
                self.recased.get_or_insert_with(|| text.into());
            }
            text.clone_into(&mut self.last.0);
        }
        self.last.1
    }

    /// If the texts are whole numbers with gaps: how many are skipped from 0 or 1 up, and whether
    /// they look like serial numbers.
    pub fn skipped(&self) -> Option<(u64, bool)> {
        // 12 is also written 12.0 and 1.2e1.
        let whole = |text: &str| {
            let number: f64 = text.nfkc().collect::<String>().parse().ok()?;
            (f64::from(number as u32) == number).then_some(number as u64)
        };
        let numbers = self.numbers.keys().map(|text| whole(text));
        let mut numbers: Vec<u64> = numbers.collect::<Option<_>>()?;
        numbers.sort_unstable();
        let (listed, first) = (numbers.len() as u64, *numbers.first()?);
        let span = numbers.last()? + u64::from(first == 0);
        let is_serial = listed >= 20
            && span <= 20 * listed
            && first <= 10 * span / listed
            && numbers.windows(2).any(|pair| pair[0] + 1 == pair[1]);
        let has_gaps = is_serial || numbers.last()? - first >= listed;
        let skipped = span
            .checked_sub(listed)
            .filter(|&skipped| has_gaps && skipped > 0)?;
        Some((skipped, is_serial))
    }
}
