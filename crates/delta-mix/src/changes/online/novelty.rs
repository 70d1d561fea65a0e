//! Whether a row is unlike anything before.

/// The traits of a row that keep records: for each, the rate of the delta rule that smooths it, and
/// the share by which a record must be beaten. Two are of the value, and two of the forecast's error.
const TRAITS: [(f64, f64); 4] = [
    (1.0, 0.01),
    (1.0 / 16.0, 0.03),
    (1.0 / 4.0, 0.03),
    (1.0 / 64.0, 0.03),
];
/// Records are kept for this block of values and the two before it.
const BLOCK: u64 = 2048;
/// The values that set records before any is news, and before errors count at all.
const FIRST: [u64; 4] = [20, 100, 100, 100];
/// After a record, this many values must pass without one before the next is news, unless it is
/// beaten by this share.
const QUIET: u64 = 50;
const STRIKING: f64 = 2.0;

/// The furthest that a stream has lately gone.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Records {
    count: u64,
    mean: f64,
    traits: [f64; 4],
    /// The least and greatest of each trait, in each block from the newest.
    ranges: [[[f64; 2]; 4]; 3],
    quiet_until: u64,
}

/// A row that was unlike anything before: for each such column, what was expected and what came.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Warning {
    pub index: u64,
    pub moves: Vec<(usize, f64, f64)>,
}

impl Warning {
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.moves.iter().map(|moved| moved.0)
    }
}

impl Records {
    #[cfg(feature = "serde")]
    pub fn after(values: &[f64]) -> Self {
        let mut records = Self::default();
        for pair in values.windows(2) {
            records.take(pair[1], pair[0]);
        }
        records
    }

    /// Takes in a value where another was `expected`. Returns whether it is news.
    #[inline]
    pub fn take(&mut self, value: f64, expected: f64) -> bool {
        // Eighths, so that no difference overflows.
        let (value, error) = (0.125 * value, 0.125 * value - 0.125 * expected);
        let inputs = [value, value, error, error];
        if self.count == 0 {
            (self.mean, self.traits) = (value, [value, value, 0.0, 0.0]);
            self.ranges = [self.traits.map(|first| [first; 2]); 3];
        }
        self.count = self.count.saturating_add(1);
        if self.count.is_multiple_of(BLOCK) {
            self.ranges.rotate_right(1);
            self.ranges[0] = self.traits.map(|now| [now; 2]);
        }
        let (mut is_record, mut is_striking) = (false, false);
        for (i, (rate, margin)) in TRAITS
            .into_iter()
            .enumerate()
            .filter(|&(i, _)| !inputs[i].is_nan() && (i < 2 || 2 * self.count > FIRST[i]))
        {
            self.traits[i] += rate * (inputs[i] - self.traits[i]);
            let (now, middle) = (self.traits[i], if i < 2 { self.mean } else { 0.0 });
            let [low, high] = &mut self.ranges[0][i];
            if *low <= now && now <= *high {
                continue;
            }
            let newest = [
                std::mem::replace(low, low.min(now)),
                std::mem::replace(high, high.max(now)),
            ];
            let [low, high] = self.ranges[1..].iter().fold(newest, |[low, high], block| {
                [low.min(block[i][0]), high.max(block[i][1])]
            });
            let is_beyond = |margin: f64| {
                now > high + margin * (high - middle).abs()
                    || now < low - margin * (middle - low).abs()
            };
            is_record |= self.count > FIRST[i] && is_beyond(margin);
            is_striking |= self.count > FIRST[i] && is_beyond(STRIKING);
        }
        self.mean += (value - self.mean) / self.count.min(2 * BLOCK) as f64;
        let quiet_until = if is_record {
            std::mem::replace(&mut self.quiet_until, self.count.saturating_add(QUIET))
        } else {
            u64::MAX
        };
        is_striking || quiet_until <= self.count
    }
}
