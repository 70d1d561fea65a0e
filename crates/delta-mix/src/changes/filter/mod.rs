//! The filter for the model: nodes that are delta rules with a vector state, eight to a bank.

mod bank;
mod block;
mod likelihood;
mod mixture;
pub mod node;
mod step;
mod weigh;

pub use bank::{Bank, Belief, LANES};
pub use mixture::Mixture;
pub use node::{Node, Parts, Shock};
pub use weigh::{Cursor, Verdict, Weigher};
