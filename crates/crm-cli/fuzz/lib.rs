//! The modules under test, which the `crm` binary cannot export.

#[path = "../src/count.rs"]
pub mod count;
#[path = "../src/output/mod.rs"]
pub mod output;
#[path = "../src/progress.rs"]
pub mod progress;
#[path = "../src/series/state/format.rs"]
pub mod state;
#[path = "../src/table/mod.rs"]
pub mod table;
#[path = "../src/series/changes/watch.rs"]
pub mod watch;

/// The one item that they need from the binary's `failure`, which would bring in every library.
pub mod failure {
    #[derive(Debug, thiserror::Error)]
    #[error("{0}")]
    pub struct Usage(pub String);
}
