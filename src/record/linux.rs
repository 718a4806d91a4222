//! What recording takes on Linux alone.

use std::fs;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use super::process::{Process, apitrace};

const LIBGLX: &str = "libGLX.so.0";

/// Adds to an `apitrace trace` command what must come before the program.
pub fn prepare(command: &mut Command, scratch: &Path) {
    // Output to a pipe is otherwise held back, and lost when the program crashes or is stopped.
    if let Ok(stdbuf) = which::which("stdbuf") {
        command.arg(stdbuf).arg("-oL");
    }
    // GLFW 3.4 opens libGLX.so.0, which apitrace before version 12 does not intercept. Preloading
    // apitrace's library under that name too, with the real one behind it, makes up for that.
    static LIBRARIES: LazyLock<Option<(PathBuf, PathBuf)>> = LazyLock::new(old_wrapper_and_libglx);
    let Some((wrapper, real)) = &*LIBRARIES else { return };
    let _ = std::os::unix::fs::symlink(wrapper, scratch.join(LIBGLX));
    let lists = [("LD_LIBRARY_PATH", vec![scratch.to_owned()]), ("LD_PRELOAD", vec![LIBGLX.into(), real.clone()])];
    for (variable, mut paths) in lists {
        if let Some(theirs) = std::env::var_os(variable).filter(|value| !value.is_empty()) {
            paths.extend(std::env::split_paths(&theirs));
        }
        command.envs(std::env::join_paths(paths).map(|joined| (variable, joined)));
    }
}

fn old_wrapper_and_libglx() -> Option<(PathBuf, PathBuf)> {
    let mut command = Command::new(apitrace().ok()?);
    command.args(["trace", "--output=/dev/null", "cat", "/proc/self/maps"]);
    let is_wrapper = |line: &String| line.ends_with("/glxtrace.so");
    let (_cat, lines) =
        Process::spawn_for(command, move |maps| maps.lines().map_while(Result::ok).find(is_wrapper)).ok()?;
    let line = lines.next_within(Duration::from_secs(10)).ok()??;
    let wrapper = PathBuf::from(&line[line.find('/')?..]);
    if memchr::memmem::find(&fs::read(&wrapper).ok()?, b"libGLX.so").is_some() {
        return None;
    }
    let real = wrapper.ancestors().map(|folder| folder.join(LIBGLX)).find(|library| library.exists())?;
    Some((wrapper, real))
}
