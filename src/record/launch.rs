//! A reader's program, and where and how it is started.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::channel::Channel;
use super::environment::RunEnvironment;
use super::header::{Message, Requests};
use super::output::excerpt;
use super::process::{POLL, Process};
use super::{built, project};
use crate::system::terminal::plural;

/// How long a program may take over a frame, or over opening its window.
pub const PATIENCE: Duration = Duration::from_secs(12);
/// How long it may load. Unoptimised, the book's noise textures take most of a minute.
pub const LOADING_PATIENCE: Duration = Duration::from_secs(120);
/// On Mesa the book's program gets a core context, where SOIL2 refuses cube maps. This gives it the other profile.
pub const MESA_PROFILE_OVERRIDE: (&str, &str) = ("MESA_GL_VERSION_OVERRIDE", "4.5COMPAT");

const FILLS_MEMORY: &str = "took over 3 GB of memory before its first frame, and was stopped. The book's shader \
    reader does that if a file is missing: check each shader's name";

#[derive(Clone)]
pub struct Executable {
    pub path: PathBuf,
    /// Where it runs.
    pub folder: PathBuf,
}

pub struct Running {
    pub process: Process,
    channel: Channel,
    path: PathBuf,
    /// The program shares our place in this file, which tells whether it has read.
    input: File,
    has_drawn: bool,
    next_look_at_memory: Instant,
}

impl Executable {
    /// `path` is the program, or its project's folder.
    pub fn new(path: &Path, cwd: Option<&Path>) -> Result<Self> {
        let path = &if path.is_dir() { built::program_in(path)? } else { path.to_owned() };
        ensure!(
            which::which(std::path::absolute(path)?).is_ok(),
            "{} is not an executable file; --run takes the compiled program, or its project's folder",
            path.display()
        );
        let folder = cwd.map_or_else(|| project::working_folder(path), Path::to_owned);
        ensure!(folder.is_dir(), "--cwd {} is not a folder", folder.display());
        Ok(Self { path: path.to_owned(), folder })
    }

    /// `command` starts the program, by itself or under apitrace. With no `requests`, the header does nothing.
    pub fn start(
        &self,
        mut command: Command,
        requests: Option<Requests>,
        environment: &RunEnvironment,
    ) -> Result<Running> {
        let channel = Channel::open(environment.scratch.path())?;
        if let Some(requests) = requests {
            requests.add_to(&mut command, channel.path());
        }
        command.current_dir(&self.folder);
        let mut input = tempfile::tempfile()?;
        input.write_all(b"\n")?;
        input.rewind()?;
        let process = Process::spawn(command, input.try_clone()?.into())?;
        let next_look_at_memory = Instant::now() + Duration::from_secs(2);
        Ok(Running { process, channel, path: self.path.clone(), input, has_drawn: false, next_look_at_memory })
    }

    /// That one spoke on standard output, and now does nothing.
    pub fn has_an_older_header(&self) -> bool {
        project::holds_text(&self.path, "envmap.h starts")
    }

    pub fn can_resize_its_window(&self) -> bool {
        project::holds_text(&self.path, "glfwSetWindowSize\0")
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

    pub fn sent_within(&self, time: Duration) -> Result<Option<Message>> {
        self.channel.messages.next_within(time)
    }

    /// The header's next message. `None` if the program ends first, or `patience` does.
    pub fn next_message(&mut self, patience: Duration) -> Result<Option<Message>> {
        let deadline = Instant::now() + patience;
        let mut message = self.sent_within(5 * POLL)?;
        while message.is_none() && Instant::now() < deadline {
            if self.process.wait_for(POLL)?.is_some() {
                // Its last picture may still be on its way.
                return self.sent_within(Duration::from_secs(1));
            }
            if !self.has_drawn {
                self.check_memory()?;
            }
            message = self.sent_within(5 * POLL)?;
        }
        self.has_drawn |= matches!(message, Some(Message::Frame(_)));
        Ok(message)
    }

    /// For before the first frame.
    pub fn check_memory(&mut self) -> Result<()> {
        if Instant::now() > self.next_look_at_memory {
            self.next_look_at_memory = Instant::now() + Duration::from_secs(1);
            ensure!(!self.process.is_filling_memory(), "{} {FILLS_MEMORY}", self.path.display());
        }
        Ok(())
    }
}

pub fn waits_after(frames: u32) -> String {
    format!("draws {}, and then waits for an event such as a key", plural(frames as usize, "frame"))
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
