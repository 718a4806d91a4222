//! Child processes that end when we do, with all that they have started, and a display for them.

#[cfg(unix)]
#[path = "unix.rs"]
mod family;
#[cfg(windows)]
#[path = "windows.rs"]
mod family;

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::output::Output;
use crate::book::window::is_set;
use crate::system::interrupt;
use family::Family;

pub const POLL: Duration = Duration::from_millis(10);
/// A program may draw this many pictures while we are busy with an earlier one.
const PARTS_AHEAD: usize = 4;
const MOST_MEMORY: u64 = 3 << 30;

/// apitrace cannot record on macOS.
pub fn can_record() -> bool {
    !cfg!(target_os = "macos") && apitrace().is_ok()
}

pub fn apitrace() -> Result<PathBuf> {
    which::which("apitrace").ok().context(
        "this needs apitrace, which is not installed. On Debian or Ubuntu: sudo apt install apitrace. \
         Elsewhere, see https://apitrace.github.io",
    )
}

pub struct Process {
    child: Child,
    /// Ctrl+C reaches only us, and its clean-up must end the family too.
    family: Arc<Family>,
    pub output: Output,
    is_stopped: bool,
    _hold: interrupt::Hold,
}

impl Process {
    pub fn spawn(command: Command, stdin: Stdio) -> Result<Self> {
        let (output, pipe) = Output::new()?;
        Self::spawn_with(command, [stdin, pipe.try_clone()?.into(), pipe.into()], output)
    }

    fn spawn_with(mut command: Command, [stdin, stdout, stderr]: [Stdio; 3], output: Output) -> Result<Self> {
        let hold = interrupt::hold();
        interrupt::check()?;
        let started = Family::start(command.stdin(stdin).stdout(stdout).stderr(stderr));
        let (child, family) = started.with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let family = Arc::new(family);
        let shared = family.clone();
        hold.on_signal(move || end_quickly(&shared));
        Ok(Self { child, family, output, is_stopped: false, _hold: hold })
    }

    /// `read` takes its standard output apart. Only its errors go to `output`.
    pub fn spawn_for<T: Send + 'static>(
        command: Command,
        read: impl FnMut(&mut dyn BufRead) -> Option<T> + Send + 'static,
    ) -> Result<(Self, Parts<T>)> {
        let ((output, errors), (from_child, to_us)) = (Output::new()?, std::io::pipe()?);
        let process = Self::spawn_with(command, [Stdio::null(), to_us.into(), errors.into()], output)?;
        Ok((process, Parts::read_from(from_child, read)))
    }

    /// The first process's status, once all that it started have ended too. `None` if `time` passes first.
    pub fn wait_for(&mut self, time: Duration) -> Result<Option<ExitStatus>> {
        let deadline = Instant::now() + time;
        loop {
            interrupt::check()?;
            match self.child.try_wait()?.filter(|_| !self.family.is_alive()) {
                None if Instant::now() < deadline => std::thread::sleep(POLL),
                status => return Ok(status),
            }
        }
    }

    /// The book's shader reader never returns if a file is missing, and fills memory all the while.
    pub fn is_filling_memory(&self) -> bool {
        self.family.memory() > MOST_MEMORY
    }

    /// As in `glfwWaitEvents`.
    pub fn is_waiting_for_events(&self) -> bool {
        self.family.is_waiting_for_events()
    }

    /// Where the system cannot pause it, it runs on.
    pub fn pause_for(&self, time: Duration) {
        self.family.set_paused(true);
        std::thread::sleep(time);
        self.family.set_paused(false);
    }

    /// Asks first: apitrace writes out its last calls then, and Xvfb removes its socket.
    pub fn stop(&mut self) {
        self.stop_sooner_if(|| false);
    }

    /// It is killed as soon as it `has_done_enough`, and is not left to tidy up.
    pub fn stop_sooner_if(&mut self, has_done_enough: impl Fn() -> bool) {
        if std::mem::replace(&mut self.is_stopped, true) {
            return;
        }
        if interrupt::check().is_err() {
            return end_quickly(&self.family);
        }
        self.family.ask_to_end();
        let deadline = Instant::now() + Duration::from_secs(3);
        while Instant::now() < deadline
            && !has_done_enough()
            && (matches!(self.child.try_wait(), Ok(None)) || self.family.is_alive())
        {
            std::thread::sleep(POLL / 4);
        }
        self.family.kill();
        let _ = self.child.wait();
    }
}

/// Xvfb needs a moment to remove its socket.
fn end_quickly(family: &Family) {
    family.ask_to_end();
    let deadline = Instant::now() + Duration::from_millis(300);
    while family.is_alive() && Instant::now() < deadline {
        std::thread::sleep(POLL);
    }
    family.kill();
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

pub struct Parts<T>(Receiver<T>);

impl<T: Send + 'static> Parts<T> {
    /// `read` runs on another thread, so that waiting for a part can time out.
    pub fn read_from(
        pipe: impl Read + Send + 'static,
        mut read: impl FnMut(&mut dyn BufRead) -> Option<T> + Send + 'static,
    ) -> Self {
        let (sender, receiver) = mpsc::sync_channel(PARTS_AHEAD);
        std::thread::spawn(move || {
            let mut pipe = BufReader::new(pipe);
            while read(&mut pipe).is_some_and(|part| sender.send(part).is_ok()) {}
        });
        Self(receiver)
    }

    /// `None` if the output has ended, or nothing comes in time.
    pub fn next_within(&self, time: Duration) -> Result<Option<T>> {
        let deadline = Instant::now() + time;
        loop {
            interrupt::check()?;
            match self.0.recv_timeout(time.min(5 * POLL)) {
                Err(RecvTimeoutError::Timeout) if Instant::now() < deadline => {}
                part => return Ok(part.ok()),
            }
        }
    }
}

/// The user's display, or a private one.
pub struct Display {
    private: Option<(String, Process)>,
}

impl Display {
    pub fn find_or_start() -> Result<Self> {
        if is_set("DISPLAY") || !cfg!(target_os = "linux") {
            return Ok(Self { private: None });
        }
        let mut xvfb = Command::new(which::which("Xvfb").ok().context(
            "a program needs an X display, and DISPLAY is not set. Install Xvfb (sudo apt install xvfb), and envmap \
             will use that",
        )?);
        xvfb.args(["-displayfd", "1", "-screen", "0", "4096x2304x24", "-nolisten", "tcp", "-noreset"]);
        let (server, lines) = Process::spawn_for(xvfb, |stdout| stdout.lines().next()?.ok())?;
        let number = lines.next_within(Duration::from_secs(30))?;
        let number = number.with_context(|| format!("Xvfb did not start. It said:\n{}", server.output.text()))?;
        Ok(Self { private: Some((format!(":{}", number.trim()), server)) })
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        // apitrace follows GLX, so a program must not choose Wayland.
        command.env_remove("WAYLAND_DISPLAY").env("XDG_SESSION_TYPE", "x11");
        command.envs(self.private.iter().map(|(name, _)| ("DISPLAY", name)));
        command
    }
}
