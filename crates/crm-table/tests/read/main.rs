//! The reader, on files as people save them.

mod formats;
mod harness;
mod text;
mod times;
