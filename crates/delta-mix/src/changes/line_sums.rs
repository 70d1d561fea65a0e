//! The sums that a least-squares line rests on.

/// Sums of 1, x, y, xx, xy and yy over some points.
#[derive(Clone, Copy, Default)]
pub struct LineSums([f64; 6]);

impl LineSums {
    #[inline]
    pub fn add(&mut self, x: f64, y: f64) {
        let terms = [1.0, x, y, x * x, x * y, y * y];
        self.0 = std::array::from_fn(|i| self.0[i] + terms[i]);
    }

    /// Over the points that were added after `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] - earlier.0[i]))
    }

    pub fn count(self) -> f64 {
        self.0[0]
    }

    /// Of x and of y. They are NaN if there are no points.
    pub fn means(self) -> [f64; 2] {
        [self.0[1] / self.count(), self.0[2] / self.count()]
    }

    /// The sums of xx, xy and yy about the means.
    pub fn centred(self) -> [f64; 3] {
        let [count, x, y, xx, xy, yy] = self.0;
        let count = count.max(1.0);
        [xx - x * x / count, xy - x * y / count, yy - y * y / count]
    }
}
