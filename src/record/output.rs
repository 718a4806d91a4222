//! What a child prints. Only the start and the end are kept, since a program in a loop can print gigabytes.

use std::io::{self, PipeWriter, Read};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const KEPT_OF_EACH_END: usize = 1 << 15;
const LINES_OF_EACH_END: usize = 10;

pub struct Output {
    kept: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Output {
    pub fn new() -> io::Result<(Self, PipeWriter)> {
        let (mut from_child, to_us) = io::pipe()?;
        let kept = Arc::new(Mutex::new(Vec::new()));
        let shared = kept.clone();
        let reader = thread::spawn(move || {
            let mut chunk = [0; 1 << 14];
            while let Ok(count @ 1..) = from_child.read(&mut chunk) {
                let mut kept = shared.lock().expect("nothing panics under this lock");
                kept.extend(&chunk[..count]);
                if let Some(end_starts) = kept.len().checked_sub(KEPT_OF_EACH_END).filter(|&at| at > KEPT_OF_EACH_END) {
                    kept.drain(KEPT_OF_EACH_END..end_starts);
                }
            }
        });
        Ok((Self { kept, reader }, to_us))
    }

    /// For when the child has ended, or is about to.
    pub fn text(&self) -> String {
        let deadline = Instant::now() + Duration::from_millis(300);
        while !self.reader.is_finished() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
        let kept = self.kept.lock().expect("nothing panics under this lock");
        String::from_utf8_lossy(&kept).replace(|c: char| c.is_control() && c != '\n', " ")
    }
}

/// The first and last lines of `text`. Of apitrace's own, only the errors are kept.
pub fn excerpt(text: &str) -> String {
    // From the first signal on, the text is apitrace's stack dump.
    let text = text.split("apitrace: warning: caught signal").next().unwrap_or_default();
    let mut lines: Vec<String> = Vec::new();
    for line in text.lines() {
        let line = if line.contains("apitrace: error") { line } else { line.split("apitrace: ").next().unwrap_or("") };
        let line: String = line.trim_end().chars().take(300).collect();
        if !line.is_empty() && lines.last() != Some(&line) {
            lines.push(line);
        }
    }
    // The first error is often the cause of the rest.
    if lines.len() > 2 * LINES_OF_EACH_END {
        lines.splice(LINES_OF_EACH_END..lines.len() - LINES_OF_EACH_END, ["...".to_owned()]);
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_flood_keeps_only_its_two_ends() {
        let (output, mut pipe) = Output::new().unwrap();
        write!(pipe, "first\n{}apitrace: loaded\napitrace: error: no\nlast", "again\n".repeat(500_000)).unwrap();
        drop(pipe);
        while !output.reader.is_finished() {
            thread::yield_now();
        }
        let text = output.text();
        assert!(text.len() <= 2 * KEPT_OF_EACH_END && text.starts_with("first"));
        let numbered: String = (1..=99).map(|number| format!("{number}\n")).collect();
        assert!(excerpt(&numbered).starts_with("1\n2\n") && excerpt(&numbered).contains("10\n...\n90\n"));
        assert!(excerpt(&text).ends_with("again\napitrace: error: no\nlast"));
    }
}
