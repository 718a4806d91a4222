//! Child processes that end when we do, with all that they have started, and a display for them.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::book::window::is_set;
use crate::host::interrupt;

/// It has its own process group, so Ctrl+C reaches only us, and we must unwind to end it.
pub struct Group(pub Child, interrupt::Hold);

impl Group {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let hold = interrupt::hold();
        interrupt::check()?;
        // Orphans then become our children, and we can wait for them.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let child = command.stdin(Stdio::null()).spawn();
        Ok(Self(child.with_context(|| format!("cannot start {}", command.get_program().display()))?, hold))
    }

    /// `None` if it is still running after `time`.
    pub fn wait_for(&mut self, time: Duration) -> Result<Option<ExitStatus>> {
        let deadline = Instant::now() + time;
        loop {
            interrupt::check()?;
            match self.0.try_wait()? {
                None if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(10)),
                status => return Ok(status),
            }
        }
    }
}

impl Drop for Group {
    /// Asks first: apitrace writes out its last calls then, and Xvfb removes its socket.
    #[cfg(unix)]
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, waitpgid};
        let group = Pid::from_child(&self.0);
        let _ = kill_process_group(group, Signal::TERM);
        let deadline = Instant::now() + Duration::from_secs(1);
        while Instant::now() < deadline && waitpgid(group, WaitOptions::NOHANG).is_ok() {
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = kill_process_group(group, Signal::KILL);
        while waitpgid(group, WaitOptions::empty()).is_ok() {}
    }

    #[cfg(not(unix))]
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The user's X display, or a private one.
pub struct Display {
    private: Option<(String, Group)>,
}

impl Display {
    pub fn find_or_start() -> Result<Self> {
        if is_set("DISPLAY") || !cfg!(target_os = "linux") {
            return Ok(Self { private: None });
        }
        let xvfb = which::which("Xvfb").ok().context("apitrace needs an X display, and DISPLAY is not set. Install Xvfb (sudo apt install xvfb), and envmap will use that")?;
        let options = ["-displayfd", "1", "-screen", "0", "4096x2304x24", "-nolisten", "tcp", "-noreset"];
        let mut server = Group::spawn(Command::new(xvfb).args(options).stdout(Stdio::piped()).stderr(Stdio::null()))?;
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().expect("piped")).read_line(&mut number)?;
        ensure!(!number.trim().is_empty(), "Xvfb did not start; run it by hand to see why");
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

/// The end of what a child wrote to `log`, without apitrace's own chatter.
pub fn last_words(log: &Path) -> String {
    let mut bytes = Vec::new();
    let _ = File::open(log).and_then(|mut file| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(1 << 16)))?;
        file.read_to_end(&mut bytes)
    });
    let text = String::from_utf8_lossy(&bytes).replace(|c: char| c.is_control() && c != '\n', " ");
    // From the first signal on, the log is apitrace's stack dump.
    let text = text.split("apitrace: warning: caught signal").next().unwrap_or_default();
    let lines = text.lines().map(|line| line.split("apitrace: ").next().unwrap_or_default().trim_end());
    let mut lines: Vec<String> =
        lines.filter(|line| !line.is_empty()).map(|line| line.chars().take(300).collect()).collect();
    lines.dedup();
    lines[lines.len().saturating_sub(20)..].join("\n")
}
