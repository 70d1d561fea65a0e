//! A progress bar on standard error, shown on a terminal once the work has taken a second.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, io::IsTerminal};

use indicatif::{ProgressBar, ProgressStyle};

const DELAY: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(100);

/// Work under way, which threads may share. Dropping it clears the bar, so drop it before printing.
#[derive(Debug)]
pub struct Progress {
    done: Arc<AtomicU64>,
    /// The painter stops when the sender is dropped.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    /// A bar for `total` units of work, or a spinner if the total is unknown.
    pub fn new(label: &'static str, total: Option<u64>) -> Self {
        let done = Arc::new(AtomicU64::new(0));
        let painter = io::stderr().is_terminal().then(|| {
            let (sender, receiver) = mpsc::channel();
            let done = Arc::clone(&done);
            let lasts = move |time| receiver.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            let paint = move || {
                if lasts(DELAY) {
                    let bar = bar(label, total);
                    while lasts(REDRAW) {
                        bar.set_position(done.load(Ordering::Relaxed));
                        bar.tick();
                    }
                    bar.finish_and_clear();
                }
            };
            (sender, thread::spawn(paint))
        });
        Self { done, painter }
    }

    /// Counts `units` more as done.
    pub fn advance(&self, units: u64) {
        self.done.fetch_add(units, Ordering::Relaxed);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((sender, painter)) = self.painter.take() {
            drop(sender);
            // A bar that failed to draw does not spoil the result.
            let _ = painter.join();
        }
    }
}

fn bar(label: &'static str, total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{msg} {bar:30} {percent}% {eta}"),
        None => (ProgressBar::no_length(), "{msg} {spinner} {elapsed}"),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    bar.with_style(style)
        .with_message(label)
        .with_elapsed(DELAY)
}
