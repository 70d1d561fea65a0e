//! The evidence for a topic's words: their Dirichlet-multinomial likelihood.

use crm_math::special::ln_gamma;

use crate::corpus::BANDS;
use crate::model::Model;

/// Most counts are below this, and are looked up.
const TABULATED: usize = 128;

pub struct Evidence<'a> {
    model: &'a Model,
    /// ln Γ(n + η) − ln Γ(η), by band and n.
    rising: [[f64; TABULATED]; BANDS],
    x_ln_x: [f64; TABULATED],
    total_smoothing: f64,
}

impl<'a> Evidence<'a> {
    pub fn new(model: &'a Model) -> Self {
        let rising = model.smoothing.map(|eta| {
            let mut sum = 0.0;
            std::array::from_fn(|n| {
                let before = sum;
                sum += (eta + n as f64).ln();
                before
            })
        });
        Self {
            model,
            rising,
            x_ln_x: std::array::from_fn(|n| n as f64 * (n.max(1) as f64).ln()),
            total_smoothing: model.total_smoothing(),
        }
    }

    /// The term for `count` of a word. A fraction is a chance of one more, so it is interpolated.
    #[inline]
    pub fn of_word(&self, word: u32, count: f64) -> f64 {
        let (band, whole) = (self.model.vocabulary.band(word), count as usize);
        match self.rising[band].get(whole..whole + 2) {
            Some(&[low, high]) => low + (high - low) * (count - whole as f64),
            _ => {
                let (eta, last) = (self.model.smoothing[band], TABULATED - 1);
                self.rising[band][last] + ln_gamma(eta + count) - ln_gamma(eta + last as f64)
            }
        }
    }

    /// x ln x, interpolated in the same way.
    #[inline]
    pub fn x_ln_x(&self, count: f64) -> f64 {
        let whole = count as usize;
        match self.x_ln_x.get(whole..whole + 2) {
            Some(&[low, high]) => low + (high - low) * (count - whole as f64),
            _ => count * count.ln(),
        }
    }

    /// The term for a topic of so many words.
    pub fn of_size(&self, words: f64) -> f64 {
        ln_gamma(self.total_smoothing) - ln_gamma(self.total_smoothing + words)
    }

    /// Compares two topics of `sizes` words with their union. `shared` has each word that both
    /// hold, and its two counts; the other words make no difference.
    pub fn contrast(
        &self,
        sizes: [f64; 2],
        shared: impl Iterator<Item = (u32, f64, f64)>,
    ) -> Contrast {
        let [a, b] = sizes;
        let mut contrast = Contrast {
            evidence: self.of_size(a) + self.of_size(b) - self.of_size(a + b),
            information: entropy(a, b),
        };
        for (word, a, b) in shared.filter(|&(_, a, b)| a > 0.0 && b > 0.0) {
            let apart = self.of_word(word, a) + self.of_word(word, b);
            contrast.evidence += apart - self.of_word(word, a + b);
            contrast.information -= self.x_ln_x(a + b) - self.x_ln_x(a) - self.x_ln_x(b);
        }
        contrast
    }
}

/// What is gained by keeping two topics' words apart, in nats.
#[derive(Clone, Copy, Debug)]
pub struct Contrast {
    /// The log Bayes factor, if each word's topic were known.
    evidence: f64,
    /// The log ratio of the greatest likelihoods, which charges nothing for a second topic.
    information: f64,
}

impl Contrast {
    /// The gain where a passage tells only `separation`, from 0 to 1, of which of the two topics
    /// its next word has. Unless they `are_trusted`, the topics may have fitted noise, so the second
    /// bears its whole cost however little it tells.
    pub fn gain(self, separation: f64, are_trusted: bool) -> f64 {
        let cost = (self.information - self.evidence).max(0.0);
        separation * self.information - cost * if are_trusted { separation } else { 1.0 }
    }
}

/// The nats needed to tell `a` things from `b` others.
fn entropy(a: f64, b: f64) -> f64 {
    let term = |part: f64| {
        if part > 0.0 {
            part * ((a + b) / part).ln()
        } else {
            0.0
        }
    };
    term(a) + term(b)
}
