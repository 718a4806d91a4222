//! A process and all that it starts: its process group and, on Linux, any that leave the group.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;
use std::{fs, io, thread};

use rustix::process::{self, Pid, Signal, WaitOptions};

const MARK: &str = "ENVMAP_FAMILY";

pub struct Family {
    group: Pid,
    /// An entry in the environment of each member.
    mark: String,
    /// Waits for its input to close, which happens however we end, and then ends the family.
    watchdog: Child,
}

/// `$1` is the process group, and `$2` the mark. It asks first, so that Xvfb can remove its socket.
const WATCHDOG: &str = r#"read -r _
for signal in TERM KILL; do
    kill -s $signal -- "-$1" $(grep -lszxF "$2" /proc/[0-9]*/environ | cut -d/ -f3)
    sleep 1
done"#;

impl Family {
    pub fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let value = format!("{}-{}", std::process::id(), STARTED.fetch_add(1, Ordering::Relaxed));
        // Orphans then become our children, and we can wait for them.
        #[cfg(target_os = "linux")]
        let _ = process::set_child_subreaper(Some(process::getpid()));
        let child = command.process_group(0).env(MARK, &value).spawn()?;
        let group = Pid::from_child(&child);
        let mark = format!("{MARK}={value}");
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCHDOG, "sh", &child.id().to_string(), &mark]).env_clear().process_group(0);
        let watchdog = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let watchdog = watchdog.inspect_err(|_| _ = process::kill_process_group(group, Signal::KILL))?;
        Ok((child, Self { group, mark, watchdog }))
    }

    fn marked(&self) -> Vec<Pid> {
        let member = |entry: fs::DirEntry| {
            let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let environment = fs::read(entry.path().join("environ")).ok()?;
            environment.split(|&byte| byte == 0).any(|entry| entry == self.mark.as_bytes()).then_some(id)
        };
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(member).collect()
    }

    /// For after the first process has been waited for.
    pub fn is_alive(&self) -> bool {
        while let Ok(Some(_)) = process::waitpgid(self.group, WaitOptions::NOHANG) {}
        process::test_kill_process_group(self.group).is_ok() || !self.marked().is_empty()
    }

    /// In bytes. 0 where the system does not tell.
    pub fn memory(&self) -> u64 {
        let pages = |id: Pid| {
            let figures = fs::read_to_string(format!("/proc/{}/statm", id.as_raw_nonzero())).ok()?;
            figures.split(' ').nth(1)?.parse::<u64>().ok()
        };
        self.marked().into_iter().filter_map(pages).sum::<u64>() * 4096
    }

    /// Whether some member's main thread sleeps in `poll` or `select`, and none wakes for a second. A program that waits
    /// for vsync or for its driver sleeps there too, but only for a moment.
    pub fn is_waiting_for_events(&self) -> bool {
        let members = self.marked();
        let read =
            |id: &Pid, file| fs::read_to_string(format!("/proc/{}/{file}", id.as_raw_nonzero())).unwrap_or_default();
        let is_polling = |id: &Pid| ["poll", "select"].iter().any(|call| read(id, "wchan").contains(call));
        let wakings = || -> Vec<String> {
            let counts = |id| read(id, "status").lines().filter(|line| line.contains("ctxt_switches")).collect();
            members.iter().map(counts).collect()
        };
        let at_first = wakings();
        for _ in 0..100 {
            if !members.iter().any(is_polling) || wakings() != at_first {
                return false;
            }
            thread::sleep(Duration::from_millis(10));
        }
        true
    }

    pub fn set_paused(&self, is_paused: bool) {
        let _ = process::kill_process_group(self.group, if is_paused { Signal::STOP } else { Signal::CONT });
    }

    fn signal(&self, signal: Signal) -> Vec<Pid> {
        let strays: Vec<Pid> =
            self.marked().into_iter().filter(|&id| process::getpgid(Some(id)) != Ok(self.group)).collect();
        let _ = process::kill_process_group(self.group, signal);
        for &stray in &strays {
            let _ = process::kill_process(stray, signal);
        }
        strays
    }

    pub fn ask_to_end(&self) {
        self.signal(Signal::TERM);
    }

    pub fn kill(&self) {
        for stray in self.signal(Signal::KILL) {
            let _ = process::waitpid(Some(stray), WaitOptions::empty());
        }
        while process::waitpgid(self.group, WaitOptions::empty()).is_ok() {}
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        let _ = self.watchdog.kill();
        let _ = self.watchdog.wait();
    }
}
