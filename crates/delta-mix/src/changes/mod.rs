//! Where a series changed.
