//! When a stream's model is fitted, and how much other work the stream may do.

/// The model is fitted again when the stream has grown by this share or, once it is old, has about
/// doubled. It waits for no more than this many histories.
const GROWTH: f64 = 0.5;
const MAX_HISTORIES: f64 = 6.0;
/// Work beyond that is paid from credit, in rows of the filter. A row earns the first, and the
/// stream starts with the most that it can hold.
const EARNED: f64 = 3.0;
const MAX_CREDIT: f64 = 1e6;
/// For each value: the price of improving the model, and of fitting it afresh.
const UPDATE_PRICE: f64 = 15.0;
const FIT_PRICE: f64 = 100.0;

/// Times are counts of values.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Schedule {
    fitted_at: u64,
    updated_at: u64,
    credit: f64,
    /// When the guess began that was last looked at, and when it or any may be looked at again.
    guess: u64,
    guess_rests_until: u64,
    all_rest_until: u64,
    /// When a change began that is only just sure, and since when it has been.
    probation: Option<(u64, u64)>,
}

/// What is done to the model before a change is believed.
pub enum Work {
    Update,
    Fit,
}

impl Default for Schedule {
    fn default() -> Self {
        Self {
            fitted_at: 0,
            updated_at: 0,
            credit: MAX_CREDIT,
            guess: 0,
            guess_rests_until: 0,
            all_rest_until: 0,
            probation: None,
        }
    }
}

impl Schedule {
    /// Counts a value, and says whether a fit is due in a stream that keeps `capacity` of them.
    #[inline]
    pub fn tick(&mut self, now: u64, capacity: usize) -> bool {
        self.credit = (self.credit + EARNED).min(MAX_CREDIT);
        let (seen, capacity) = (self.fitted_at as f64, capacity as f64);
        let interval = (GROWTH * seen)
            .max(seen - capacity)
            .min(MAX_HISTORIES * capacity);
        now.saturating_sub(self.fitted_at) as f64 >= interval
    }

    pub fn fitted(&mut self, now: u64) {
        *self = Self {
            fitted_at: now,
            updated_at: now,
            credit: self.credit,
            ..Self::default()
        };
    }

    /// Whether to look at a guess of this `age`. The older it is, the less a few more rows add.
    pub fn may_look(&mut self, now: u64, age: u64) -> bool {
        let born = now.saturating_sub(age);
        if now < self.all_rest_until
            || (now < self.guess_rests_until && born <= self.guess.saturating_add(3))
        {
            return false;
        }
        (self.guess, self.guess_rests_until) = (born, now + 1 + age / 8);
        true
    }

    /// Pays for a look over `rows` that found nothing. In debt, looks come seldom.
    pub fn looked_in_vain(&mut self, now: u64, rows: usize) {
        self.credit -= rows as f64;
        if self.credit < 0.0 {
            (self.credit, self.all_rest_until) = (0.0, now + rows as u64 / 64);
        }
    }

    /// Whether a change of this `age` was sure two values ago too, at about the same row. The first
    /// rows of a step can lend their evidence to a change before it.
    pub fn has_lasted(&mut self, now: u64, age: u64) -> bool {
        let born = now.saturating_sub(age);
        let same = self
            .probation
            .filter(|&(at, _)| at.abs_diff(born) <= 1 + age / 4);
        let since = same.map_or(now, |(_, since)| since);
        self.probation = Some((born, since));
        now.saturating_sub(since) >= 2
    }

    /// Lets the next guess be looked at at once.
    pub fn reported(&mut self) {
        (self.guess_rests_until, self.probation) = (0, None);
    }

    /// Pays for an update on `length` values, or for a fit on all the `stored` ones, if either has
    /// enough new values to learn from and the credit allows.
    pub fn afford(&mut self, now: u64, length: usize, stored: usize) -> Option<Work> {
        let new = |since: u64| now.saturating_sub(since) as usize;
        let (work, price) =
            if 10 * new(self.fitted_at) > stored && self.credit > FIT_PRICE * stored as f64 {
                (Work::Fit, FIT_PRICE * stored as f64)
            } else {
                (Work::Update, UPDATE_PRICE * length as f64)
            };
        // A fifth is kept for looks.
        (50 * new(self.updated_at) >= length && self.credit > 0.2 * MAX_CREDIT).then(|| {
            (self.credit, self.updated_at) = (self.credit - price, now);
            work
        })
    }
}
