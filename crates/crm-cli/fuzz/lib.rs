//! The modules under test, which the `crm` binary cannot export.

#[path = "../src/failure.rs"]
pub mod failure;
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
