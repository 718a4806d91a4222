//! Messages and progress, on standard error.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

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
        *replay_status() = None;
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

/// The frame that a replay is at and how many there are, unless a `Progress` has moved since.
fn replay_status() -> MutexGuard<'static, Option<(u32, u32)>> {
    static STATUS: Mutex<Option<(u32, u32)>> = Mutex::new(None);
    STATUS.lock().expect("nothing panics under this lock")
}

pub fn note_replayed_frame(frame: u32, count: u32) {
    *replay_status() = Some((frame.min(count), count));
}

/// While it lives, a long replay gets a line now and then. They come from a thread, since one draw may take minutes.
pub struct ReplayProgress {
    _alive: Sender<()>,
}

impl ReplayProgress {
    const FIRST_LINE_AFTER: Duration = Duration::from_secs(4);

    pub fn start() -> Self {
        let (alive, is_alive) = mpsc::channel();
        *replay_status() = None;
        thread::spawn(move || {
            let (started, mut last_line) = (Instant::now(), Instant::now());
            while is_alive.recv_timeout(Duration::from_millis(20)) == Err(RecvTimeoutError::Timeout) {
                let Some((frame, count)) = *replay_status() else {
                    last_line = Instant::now();
                    continue;
                };
                if last_line.elapsed() > Self::FIRST_LINE_AFTER.max(started.elapsed() / 10) {
                    say(format_args!("replaying frame {frame} of {count} ({} s so far)", started.elapsed().as_secs()));
                    last_line = Instant::now();
                }
            }
        });
        Self { _alive: alive }
    }
}
