//! Posterior inference on the finite priors.
