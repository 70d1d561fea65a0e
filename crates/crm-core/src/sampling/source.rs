//! The measure that a representation really draws.

use std::sync::Arc;

use crm_traits::{Leftover, Mapping, Removal};

use crate::Process;

/// A process, and the mappings that take its weights to those of the process that was asked for.
#[derive(Clone, Debug)]
pub struct Source {
    process: Process,
    mappings: Vec<Arc<dyn Mapping>>,
}

impl From<Process> for Source {
    fn from(process: Process) -> Self {
        Self {
            process,
            mappings: Vec::new(),
        }
    }
}

impl Source {
    /// The first of `process` and its preimages for which `find` gives something, with that thing.
    pub fn find<T>(process: &Process, find: impl Fn(&Process) -> Option<T>) -> Option<(Self, T)> {
        let mut source = Self::from(process.clone());
        // Two measures may each name the other.
        for _ in 0..8 {
            if let Some(found) = find(&source.process) {
                return Some((source, found));
            }
            let (measure, mapping) = source.process.measure().closed_forms().preimage()?;
            source.process = Process::new(measure).ok()?;
            source.mappings.insert(0, mapping);
        }
        None
    }

    /// The process that is drawn.
    pub fn process(&self) -> &Process {
        &self.process
    }

    /// The mappings, in the order that they are applied.
    pub fn mappings(&self) -> &[Arc<dyn Mapping>] {
        &self.mappings
    }

    /// Passes log weights through the mappings.
    pub fn map_in_place(&self, ln_weights: &mut [f64]) {
        self.mappings
            .iter()
            .for_each(|mapping| mapping.apply_in_place(ln_weights));
    }

    /// The leftover of a representation that does `removal` to the process.
    pub fn leftover(&self, removal: Removal) -> Leftover {
        Leftover::Atoms {
            measure: self.process.measure().clone(),
            mappings: self.mappings.clone(),
            removal,
        }
    }
}
