//! The topics' shares along the stream.

use crm_topics::Summary;

use crate::plot::{Axis, Chart, Color, Layer, Panel};

/// More lines than this in a panel cannot be told apart.
const PANEL_TOPICS: usize = 6;
const MAX_PANELS: usize = 8;

pub fn chart(summary: &Summary) -> Chart {
    let topics = summary.topics();
    let line = |place: usize| {
        let point = |period: &crm_topics::Period| {
            let middle = (period.documents.start + period.documents.end - 1) as f64 / 2.0;
            (middle, 100.0 * period.shares[place])
        };
        let words: Vec<&str> = topics[place]
            .words
            .iter()
            .take(3)
            .map(String::as_str)
            .collect();
        Layer::line(summary.periods().iter().map(point))
            .with_name(format!("{}: {}", topics[place].id, words.join(" ")))
            .with_color(Color::Nth(place % PANEL_TOPICS))
    };
    let shown = topics.len().min(MAX_PANELS * PANEL_TOPICS);
    let panel = |first: usize| {
        let empty = Panel::new(Axis::linear("document"), Axis::linear("share (%)"));
        (first..shown.min(first + PANEL_TOPICS))
            .map(line)
            .fold(empty, Panel::with)
    };
    let title = match topics.len() {
        all if all > shown => format!("The {shown} largest of {all} topics along the stream"),
        _ => "Topics along the stream".into(),
    };
    Chart::new(title, (0..shown).step_by(PANEL_TOPICS).map(panel))
}
