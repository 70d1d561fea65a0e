//! From values to the scale on which the model is additive, and back.

/// Larger values count as this many units, so that the level keeps the digits of the noise.
const MAX_UNITS: f64 = 1e12;

/// How values depend on the level.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Link {
    /// Noise and seasons add to it.
    Identity,
    /// They multiply it. Below `knee` the logarithm turns into a line, so 0 and less are allowed.
    Log { knee: f64 },
    /// They count events, at that rate.
    Counts,
    /// They are one of two values, with that chance.
    Binary,
}

/// g(y) = (link(y) − centre) / unit.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Transform {
    pub link: Link,
    pub centre: f64,
    pub unit: f64,
    /// The distance between neighbouring values that could have been recorded.
    pub resolution: f64,
}

impl Link {
    #[inline]
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::Log { knee } => ((value.abs() / knee).min(f64::MAX) + 1.0)
                .ln()
                .copysign(value),
            _ => value,
        }
    }

    pub fn is_discrete(self) -> bool {
        matches!(self, Self::Counts | Self::Binary)
    }
}

impl Transform {
    #[inline]
    pub fn apply(&self, value: f64) -> f64 {
        ((self.link.apply(value) - self.centre) / self.unit).clamp(-MAX_UNITS, MAX_UNITS)
    }

    pub fn apply_all(&self, values: &[f64]) -> Vec<f64> {
        values.iter().map(|&value| self.apply(value)).collect()
    }

    #[inline]
    pub fn invert(&self, units: f64) -> f64 {
        let linked = self.centre + self.unit * units;
        let value = match self.link {
            Link::Log { knee } => (knee * linked.abs().exp_m1()).copysign(linked),
            _ => linked,
        };
        value.clamp(f64::MIN, f64::MAX)
    }

    /// 1/g′ at `value`: the size there of one of the model's units.
    #[inline]
    pub fn unit_at(&self, value: f64) -> f64 {
        match self.link {
            Link::Log { knee } => self.unit * (value.abs() + knee),
            _ => self.unit.abs(),
        }
    }

    /// The variance of a Gaussian that gives the recorded value a probability of at most 1.
    #[inline]
    pub fn rounding(&self, value: f64) -> f64 {
        (self.resolution / self.unit_at(value))
            .min(MAX_UNITS)
            .powi(2)
            / 4.0
    }

    /// The same for a value of about `units`. Under the logarithm it is too small to count there.
    pub fn rounding_near(&self, units: f64) -> f64 {
        if self.link == Link::Identity {
            self.rounding(units)
        } else {
            0.0
        }
    }

    /// Whether it was chosen for values that were all the same.
    pub fn is_constant(&self) -> bool {
        self.resolution <= f64::MIN_POSITIVE && !self.link.is_discrete()
    }

    /// What turns the log density of g(`values`) into that of `values`, up to their last digit.
    pub fn ln_jacobian(&self, values: &[f64]) -> f64 {
        let count = values.len() as f64;
        match self.link {
            Link::Identity => count * (self.resolution.ln() - self.unit.ln()),
            Link::Log { .. } => {
                let mut units: Vec<_> = values.iter().map(|&value| self.unit_at(value)).collect();
                crm_math::vector::ln_in_place(&mut units);
                count * self.resolution.ln() - units.iter().sum::<f64>()
            }
            Link::Counts | Link::Binary => 0.0,
        }
    }

    /// Whether the values that this was chosen for could have included `value`.
    #[inline]
    pub fn admits(&self, value: f64) -> bool {
        match self.link {
            Link::Binary => [0.0, 1.0].contains(&self.apply(value)),
            Link::Log { .. } if value < 0.0 => false,
            Link::Counts => value == (value as u64) as f64,
            _ => !self.is_constant() || self.link.apply(value) == self.centre,
        }
    }
}
