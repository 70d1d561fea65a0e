//! Conjugate families: what a change-point filter needs to know about the data.
