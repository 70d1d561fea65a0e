//! The modules under test, which the `crm` binary cannot export.

#[path = "../src/stored/envelope.rs"]
pub mod envelope;
#[path = "../src/series/changes/watch.rs"]
pub mod watch;
