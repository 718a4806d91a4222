//! Holds Ctrl+C back while there is something to clean up: a half-written file, or a child process.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::time::Duration;
use std::{fs, io, thread};

use signal_hook::consts::signal;
use signal_hook::flag;

const SIGNALS: &[c_int] = &[
    signal::SIGINT,
    signal::SIGTERM,
    #[cfg(unix)]
    signal::SIGHUP,
    #[cfg(unix)]
    signal::SIGQUIT,
];

#[derive(Default)]
struct Holds {
    count: usize,
    /// Of the holds that have nothing else to clean up.
    files: Vec<PathBuf>,
    is_watched: bool,
}

struct State {
    holds: Mutex<Holds>,
    is_free: Arc<AtomicBool>,
    /// The signal that is being held back, or 0.
    waiting: Arc<AtomicUsize>,
}

static STATE: LazyLock<State> = LazyLock::new(|| {
    let state = State { holds: Mutex::default(), is_free: Arc::new(AtomicBool::new(true)), waiting: Arc::default() };
    // Under nohup, a hang-up must stay ignored.
    for &signal in SIGNALS.iter().filter(|&&signal| !is_ignored(signal)) {
        let _ = flag::register_usize(signal, state.waiting.clone(), signal as usize);
        let _ = flag::register_conditional_default(signal, state.is_free.clone());
    }
    state
});

fn is_ignored(signal: c_int) -> bool {
    unsafe {
        let action = libc::signal(signal, libc::SIG_IGN);
        libc::signal(signal, action);
        action == libc::SIG_IGN
    }
}

/// While one lives, a signal only makes `check` fail. When the last is dropped, the signal ends
/// the process as it would have, so that a shell's loop stops too.
pub struct Hold(Option<PathBuf>);

fn holds() -> MutexGuard<'static, Holds> {
    STATE.holds.lock().expect("nothing panics under this lock")
}

pub fn hold() -> Hold {
    let mut holds = holds();
    holds.count += 1;
    STATE.is_free.store(false, SeqCst);
    Hold(None)
}

impl Hold {
    /// A signal then need not wait for the holder, who may be inside a long draw: it deletes this file itself.
    pub fn is_only_for(&mut self, file: &Path) {
        let mut holds = holds();
        holds.files.push(self.0.insert(file.to_owned()).clone());
        holds.is_watched = holds.is_watched || thread::Builder::new().spawn(watch).is_ok();
    }
}

fn watch() {
    loop {
        thread::sleep(Duration::from_millis(50));
        let mut holds = holds();
        if holds.files.is_empty() {
            holds.is_watched = false;
            return;
        }
        end_if_free(&holds);
    }
}

fn end_if_free(holds: &Holds) {
    if holds.count == holds.files.len() && check().is_err() {
        holds.files.iter().for_each(|file| _ = fs::remove_file(file));
        let _ = signal_hook::low_level::emulate_default_handler(STATE.waiting.load(SeqCst) as c_int);
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut holds = holds();
        holds.count -= 1;
        holds.files.retain(|file| Some(file) != self.0.as_ref());
        STATE.is_free.store(holds.count == 0, SeqCst);
        end_if_free(&holds);
    }
}

pub fn check() -> io::Result<()> {
    if STATE.waiting.load(SeqCst) == 0 { Ok(()) } else { Err(io::Error::other("interrupted")) }
}
