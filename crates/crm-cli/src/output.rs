//! Writes results: CSV, JSON and readable tables.
