//! The modules under test, which the `crm` binary cannot export.

#[path = "../src/series/state/format.rs"]
pub mod state;
#[path = "../src/series/changes/watch.rs"]
pub mod watch;
