//! `--save` and `--model`: a fit, with the columns that it takes.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use crm_infer::mixture::MixtureFit;
use serde::{Deserialize, Serialize};

use super::input::Schema;
use crate::stored::{self, Format, StoredFile};

const FORMAT: Format = Format {
    name: "crm-mixture",
    noun: "saved mixture",
    version: 1,
};

/// This is also its form in a file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Saved {
    pub schema: Schema,
    /// The name of the approximation.
    pub rep: String,
    pub fit: MixtureFit,
}

impl Saved {
    pub fn destination(path: &Path, others: &[&Path]) -> Result<StoredFile> {
        StoredFile::open("--save", path, others, FORMAT)
    }

    pub fn load(path: &Path) -> Result<Self> {
        let saved: Self = stored::read(path, FORMAT)
            .map_err(|error| anyhow!("--model {} {error}", path.display()))?;
        if saved.fit.clusters()[0].mean.len() != saved.schema.fields.len() {
            bail!(
                "--model {} is damaged (its columns are not its fit's)",
                path.display()
            );
        }
        Ok(saved)
    }
}
