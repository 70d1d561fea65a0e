//! Changes to the number of topics, after
//! [Hughes, Kim and Sudderth (2015)](https://proceedings.mlr.press/v38/hughes15.html).

mod evidence;
mod prune;
mod split;

pub use prune::{Burden, Fate, heirs, prune, survivors};
pub use split::{Scope, split};
