//! A stream of any length, kept in just enough detail to draw.

/// Twice the pixels across a panel, so that at least one bucket is left for each after a merge.
const MOST_BUCKETS: usize = 2048;

/// The least and greatest value in each of at most 2,048 equal stretches of a stream.
#[derive(Clone, Debug, Default)]
pub struct Envelope {
    buckets: Vec<(f64, f64)>,
    /// A bucket holds 2 to this power values.
    doublings: u32,
    count: u64,
}

impl Envelope {
    /// Adds the next value, or NaN for a gap.
    #[inline]
    pub fn push(&mut self, value: f64) {
        self.push_range(value, value);
    }

    /// Adds a range as the next value.
    #[inline]
    pub fn push_range(&mut self, low: f64, high: f64) {
        if self.count >> self.doublings == MOST_BUCKETS as u64 {
            let pairs = self.buckets.chunks_exact(2);
            self.buckets = pairs.map(|pair| union(pair[0], pair[1])).collect();
            self.doublings += 1;
        }
        let position = (self.count >> self.doublings) as usize;
        match self.buckets.get_mut(position) {
            Some(bucket) => *bucket = union(*bucket, (low, high)),
            None => self.buckets.push((low, high)),
        }
        self.count += 1;
    }

    /// Whether every value is still there.
    pub fn is_exact(&self) -> bool {
        self.doublings == 0
    }

    /// Each stretch as (middle position, least, greatest), where the first value is at `start`.
    pub fn spans(&self, start: f64) -> impl Iterator<Item = (f64, f64, f64)> {
        let width = (1u64 << self.doublings) as f64;
        let middles = (0..).map(move |bucket| start + bucket as f64 * width + (width - 1.0) / 2.0);
        (middles.zip(&self.buckets)).map(|(x, &(low, high))| (x, low, high))
    }
}

/// `min` and `max` pass over NaN, so a stretch is a gap only if all of it is.
fn union(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    (a.0.min(b.0), a.1.max(b.1))
}
