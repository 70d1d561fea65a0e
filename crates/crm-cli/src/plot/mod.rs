//! SVG plots: describe a [`Chart`], and save it to the file that [`PlotFlag`] names.

mod chart;
mod envelope;
mod pixels;
mod render;
mod scale;

use std::path::{Path, PathBuf};

use anyhow::bail;

pub use chart::{Axis, Chart, Color, Layer, Panel};
pub use envelope::Envelope;

use crate::failure::Usage;
use crate::output::OutputFile;

/// The `--plot` flag, for a command to flatten into its own.
#[derive(Debug, clap::Args)]
pub struct PlotFlag {
    /// Also draw the result in this SVG file
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

impl PlotFlag {
    /// The file to draw in, if one was asked for. It may be none of `others`, the command's inputs
    /// and other outputs.
    pub fn file(&self, others: &[&Path]) -> anyhow::Result<Option<OutputFile>> {
        let Some(path) = &self.plot else {
            return Ok(None);
        };
        let file = OutputFile::new("--plot", path, others)?;
        if (path.extension()).is_some_and(|extension| !extension.eq_ignore_ascii_case("svg")) {
            let path = path.display();
            bail!(Usage(format!("--plot is {path}, but must end in .svg")));
        }
        Ok(Some(file))
    }
}

impl Chart {
    /// Draws the chart into `file`.
    pub fn save(&self, file: &OutputFile) -> anyhow::Result<()> {
        let svg = render::svg(self)?;
        file.write(|out| out.write_all(svg.as_bytes()))
    }
}

#[cfg(test)]
mod tests;
