//! A reader's program, and where and how it is started.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::header::{self, Message};
use super::output::excerpt;
use super::process::{Errors, Parts, Process};
use super::project;

/// How long a program may take over a frame, or over opening its window.
pub const PATIENCE: Duration = Duration::from_secs(12);
/// How long it may load. Unoptimised, the book's noise textures take most of a minute.
pub const LOADING_PATIENCE: Duration = Duration::from_secs(120);
/// On Mesa the book's program gets a core context, where SOIL2 refuses cube maps. This gives it the other profile.
pub const MESA_PROFILE_OVERRIDE: (&str, &str) = ("MESA_GL_VERSION_OVERRIDE", "4.5COMPAT");

pub const FILLS_MEMORY: &str = "took over 3 GB of memory before its first frame, and was stopped. The book's shader \
    reader does that if a file is missing: check each shader's name";

#[derive(Clone)]
pub struct Executable {
    pub path: PathBuf,
    /// Where it runs.
    pub folder: PathBuf,
}

pub struct Running {
    pub messages: Parts<Message>,
    pub process: Process,
    /// The program shares our place in this file, which tells whether it has read.
    input: File,
}

impl Executable {
    pub fn new(path: &Path, cwd: Option<&Path>) -> Result<Self> {
        ensure!(
            which::which(std::path::absolute(path)?).is_ok(),
            "{} is not an executable file; --run takes the compiled program, which may be in a build folder",
            path.display()
        );
        let folder = cwd.map_or_else(|| project::working_folder(path), Path::to_owned);
        ensure!(folder.is_dir(), "--cwd {} is not a folder", folder.display());
        Ok(Self { path: path.to_owned(), folder })
    }

    /// `command` starts the program, by itself or under apitrace.
    pub fn start(&self, mut command: Command, frames: u32, errors: Errors) -> Result<Running> {
        header::ask_for_frames(command.current_dir(&self.folder), frames);
        let mut input = tempfile::tempfile()?;
        input.write_all(b"\n")?;
        input.rewind()?;
        let (process, messages) = Process::spawn_for(command, input.try_clone()?.into(), errors, header::read_message)?;
        Ok(Running { messages, process, input })
    }

    pub fn missing_files(&self) -> Vec<String> {
        project::missing_files(&self.path, &self.folder)
    }

    /// The book's shader reader never returns if a file is missing, so then there is no use in waiting.
    pub fn loading_patience(&self) -> Duration {
        if self.missing_files().is_empty() { LOADING_PATIENCE } else { PATIENCE }
    }
}

impl Running {
    pub fn has_read_its_input(&mut self) -> Result<bool> {
        Ok(self.input.stream_position()? > 0)
    }
}

/// Such as "1 frame" or "19 frames".
pub fn frames(count: u32) -> String {
    format!("{count} frame{}", if count == 1 { "" } else { "s" })
}

pub fn profile_note() -> String {
    format!(
        "As it stands, the program's window is black here: Mesa gives it a core context, and SOIL2 then refuses the \
         cube map.\nIt was run with `{}={}`. Set that when you run it yourself.",
        MESA_PROFILE_OVERRIDE.0, MESA_PROFILE_OVERRIDE.1
    )
}

pub fn what_it_printed(output: &str) -> String {
    let lines = excerpt(output);
    if lines.is_empty() { "It printed nothing.".into() } else { format!("It printed:\n{lines}") }
}

/// How a run went wrong, if it did. `status` is `None` if we stopped it.
pub fn failure(status: Option<ExitStatus>, output: &str) -> Option<String> {
    // apitrace names a signal in its output, even when a launcher hides the status.
    let signals = output.split("caught signal ").skip(1).filter_map(|rest| rest.split_whitespace().next());
    let meanings = [("11", "segmentation fault"), ("6", "abort"), ("8", "arithmetic error"), ("4", "trap")];
    for signal in signals {
        if let Some((number, meaning)) = meanings.iter().find(|(number, _)| *number == signal) {
            return Some(format!("crashed with signal {number} ({meaning})"));
        }
    }
    status.filter(|status| !status.success()).map(|status| format!("failed ({status})"))
}
