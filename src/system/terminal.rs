//! Messages and progress, on standard error.

use std::io::Write;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};

/// Writes a line to the terminal. Unlike `eprintln!`, it survives a closed pipe.
pub fn say(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// Such as "1 draw" or "2 draws".
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A bar on the terminal. Logs get a line now and then.
pub struct Progress {
    bar: ProgressBar,
    last_line: Instant,
}

impl Progress {
    pub fn new(doing: &'static str, frames: usize) -> Self {
        let style = ProgressStyle::with_template("{msg} frame {pos} of {len} {wide_bar} {eta} left").expect("valid");
        Self { bar: ProgressBar::new(frames as u64).with_style(style).with_message(doing), last_line: Instant::now() }
    }

    pub fn advance(&mut self) {
        self.bar.inc(1);
        if self.bar.is_hidden() && self.last_line.elapsed().as_secs() >= 2 {
            say(format_args!(
                "{} frame {} of {}",
                self.bar.message(),
                self.bar.position(),
                self.bar.length().unwrap_or(0)
            ));
            self.last_line = Instant::now();
        }
    }
}
