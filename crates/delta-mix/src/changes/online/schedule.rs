//! When to look back over the window.

/// The values between two looks in calm times, so that each is seen twice before it leaves the window.
const PERIOD: u32 = 120;
/// A look costs this much credit. Each value brings one, and a change that is found brings it all
/// back. So a filter that is always alarmed, as on a trend, cannot slow the stream much.
const LOOK_COST: u32 = 32;
const MAX_CREDIT: u32 = 12 * LOOK_COST;
/// Looks at longer intervals than this leave a reserve of credit for the next alarm.
const PROMPT: u32 = 8;
const RESERVE: u32 = 5 * LOOK_COST;
/// The wait after an alarm: a change needs three values to be told from a spike.
const FIRST_WAIT: u32 = 2;

/// After an alarm, looks come at growing intervals, until they find the change or the usual period
/// is reached. All of it is counted in values that are not missing.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Schedule {
    /// The values until the next look, and from that to the one after.
    wait: u32,
    interval: u32,
    credit: u32,
}

impl Default for Schedule {
    fn default() -> Self {
        Self {
            wait: PERIOD,
            interval: PERIOD,
            credit: MAX_CREDIT,
        }
    }
}

impl Schedule {
    /// Counts a value, and says whether to look now.
    pub fn is_due(&mut self, alarm: bool) -> bool {
        self.credit = self.credit.saturating_add(1).min(MAX_CREDIT);
        self.wait = self.wait.saturating_sub(1);
        if alarm {
            (self.wait, self.interval) = (self.wait.min(FIRST_WAIT), 2);
        }
        let reserve = if self.interval > PROMPT { RESERVE } else { 0 };
        if self.wait > 0 || self.credit < LOOK_COST + reserve {
            return false;
        }
        self.credit -= LOOK_COST;
        self.wait = self.interval.min(PERIOD);
        self.interval = self.wait + self.wait.div_ceil(2);
        true
    }

    /// Makes sure of the credit for the first looks after a jump.
    pub fn hurry(&mut self) {
        self.credit = self.credit.max(3 * LOOK_COST);
    }

    /// Starts afresh after a change is reported. `more` says that another waits its turn.
    pub fn reset(&mut self, more: bool) {
        *self = Self::default();
        if more {
            self.wait = 1;
        }
    }
}
