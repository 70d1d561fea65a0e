//! What the plots of series share.

use std::path::Path;

use anyhow::Result;

use super::input::Input;
use crate::output::{OutputFile, note, shortened};
use crate::plot::{Axis, Chart, Color, Envelope, Layer, Panel};

/// More panels than this are too tall to read.
const MAX_PANELS: usize = 12;
const MAX_TIMES: usize = 400;

/// The values of a stream and a sample of its times, in bounded memory.
#[derive(Clone, Debug)]
pub struct Backdrop {
    /// The index of the first value.
    pub start: u64,
    count: u64,
    values: Envelope,
    times: Vec<(f64, String)>,
    /// The rows between two of `times`.
    stride: u64,
}

impl Backdrop {
    pub fn new(start: u64) -> Self {
        Self {
            start,
            count: 0,
            values: Envelope::default(),
            times: Vec::new(),
            stride: 1,
        }
    }

    /// Adds the next row.
    #[inline]
    pub fn push(&mut self, time: Option<&str>, value: f64) {
        if let Some(time) = time.filter(|_| self.count.is_multiple_of(self.stride)) {
            if self.times.len() == MAX_TIMES {
                self.times = self.times.drain(..).step_by(10).collect();
                self.stride *= 10;
            }
            let index = (self.start + self.count) as f64;
            self.times.push((index, shortened(time, 40)));
        }
        self.values.push(value);
        self.count += 1;
    }

    /// A panel that shows the values of the `nth` column of `input`, in `stream`.
    pub fn panel(&self, input: &Input, nth: usize, stream: &str) -> Panel {
        let x = Axis::linear(input.time_name()).with_names(self.times.clone());
        let y = match input.columns.by {
            _ if input.columns.is_each => shortened(stream, 60),
            Some(_) => format!("{}: {}", shortened(stream, 20), input.value_name(nth)),
            None => input.value_name(nth),
        };
        let spans = self.values.spans(self.start as f64);
        let values = if self.values.is_exact() {
            Layer::points(spans.map(|(x, y, _)| (x, y))).with_name("values")
        } else {
            Layer::band(spans).with_name("range of the values")
        };
        Panel::new(x, Axis::linear(y)).with(values.with_color(Color::Gray))
    }
}

/// For the first streams of a live run: (position, values, what is drawn over them).
#[derive(Debug, Default)]
pub struct Sketches<T>(Vec<(usize, Backdrop, T)>);

impl<T: Default> Sketches<T> {
    /// Adds a row, and returns what is drawn over its stream, unless that has no panel.
    pub fn push(
        &mut self,
        stream: usize,
        index: u64,
        time: Option<&str>,
        value: f64,
    ) -> Option<&mut T> {
        let is_stream = |sketch: &(usize, Backdrop, T)| sketch.0 == stream;
        if self.0.len() < MAX_PANELS && !self.0.iter().any(is_stream) {
            self.0.push((stream, Backdrop::new(index), T::default()));
        }
        let (_, backdrop, overlay) = self.0.iter_mut().find(|sketch| is_stream(sketch))?;
        backdrop.push(time, value);
        Some(overlay)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(usize, Backdrop, T)> {
        self.0.iter()
    }
}

/// Saves the first of `count` panels, under a title that starts with `what`.
pub fn save(
    file: &OutputFile,
    what: &str,
    input: &Input,
    count: usize,
    panels: impl Iterator<Item = Panel>,
) -> Result<()> {
    if count > MAX_PANELS {
        note(format_args!(
            "the plot shows the first {MAX_PANELS} of {count} series"
        ));
    }
    let name = Path::new(input.table.name())
        .file_name()
        .unwrap_or_default();
    let title = format!("{what} {}", name.display());
    Chart::new(title, panels.take(MAX_PANELS)).save(file)
}

/// The marks for changes whose new segments start at `indices`.
pub fn change_marks(indices: impl Iterator<Item = f64>) -> Layer {
    let marks = Layer::vertical(indices.map(|index| index - 0.5));
    marks.with_color(Color::Nth(1)).with_name("changes")
}
