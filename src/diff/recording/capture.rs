//! Records an unmodified program with apitrace, and stops it once it has drawn enough.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::process::{Display, Group, last_words};
use super::{Survey, apitrace};
use crate::host::terminal::say;

/// How long a program may take to draw its first frame.
const PATIENCE: Duration = Duration::from_secs(12);
const MESA_CURE: (&str, &str) = ("MESA_GL_VERSION_OVERRIDE", "4.5COMPAT");

pub struct Capture {
    pub recording: PathBuf,
    pub survey: Survey,
    /// What the user should know about how it was made.
    pub notes: Vec<String>,
    log: PathBuf,
    /// `None` if we stopped it.
    ended: Option<ExitStatus>,
}

struct Recorder<'a> {
    program: PathBuf,
    display: &'a Display,
    scratch: &'a Path,
    frames: usize,
}

/// `is_required` says that the user named the frames, so fewer will not do.
pub fn record(program: &Path, frames: u32, is_required: bool, display: &Display, scratch: &Path) -> Result<Capture> {
    let absolute = std::path::absolute(program)?;
    ensure!(
        which::which(&absolute).is_ok(),
        "{} is not an executable file; --run takes the compiled program",
        program.display()
    );
    let recorder =
        Recorder { program: absolute, display, scratch, frames: (frames as usize).max(Survey::OPENING_FRAMES) };
    say(format_args!("recording {}", program.display()));
    let mut capture = recorder.record_enough(None)?;
    let tracker = &capture.survey.tracker;
    if capture.survey.draws_anything && tracker.is_core_profile && tracker.textures.last_loaded.is_none() {
        let cured = recorder.record_enough(Some(MESA_CURE))?;
        if cured.survey.tracker.textures.last_loaded.is_some() {
            capture = cured;
            capture.notes.push(format!(
                "As it stands, the program's window is black here: Mesa gives it a core context, and SOIL2 then refuses the cube map.\n\
                 It was recorded with {}={}. Set that when you run it yourself.",
                MESA_CURE.0, MESA_CURE.1
            ));
        }
    }

    let (drawn, output) = (capture.survey.swaps.len(), last_words(&capture.log));
    let said = if output.is_empty() { "It printed nothing.".into() } else { format!("It printed:\n{output}") };
    let name = program.display();
    let ending = match capture.ended {
        Some(status) if status.success() => "exited".into(),
        // apitrace passes on a signal as status 1, or as 128 plus the signal, and names it in the log.
        Some(status) => fs::read(&capture.log)
            .ok()
            .and_then(|log| signal_in(&log))
            .map_or(format!("failed ({status})"), |signal| format!("crashed with {signal}")),
        None => "stopped drawing and seems to hang".into(),
    };
    match capture.ended {
        None if drawn == 0 => bail!(
            "{name} drew no frame in {} seconds, so it hangs or never draws. The book's shader reader never returns if a .glsl file is missing from the program's folder. {said}",
            PATIENCE.as_secs()
        ),
        Some(_) if drawn == 0 => bail!("{name} {ending} before it drew a frame. {said}"),
        _ if !capture.survey.draws_anything => {
            bail!("{name} never draws: {drawn} frames hold no glDrawArrays or glDrawElements. {said}")
        }
        ended if drawn < frames as usize && (is_required || !ended.is_some_and(|status| status.success())) => {
            bail!("{name} {ending} after {drawn} of {frames} frames. {said}")
        }
        _ => {}
    }
    capture.notes.extend((!output.is_empty()).then_some(said));
    Ok(capture)
}

fn signal_in(log: &[u8]) -> Option<String> {
    let number = String::from_utf8_lossy(log).rsplit_once("caught signal ")?.1.split_whitespace().next()?.to_owned();
    let meaning = match number.as_str() {
        "11" => " (segmentation fault)",
        "6" => " (abort)",
        "8" => " (arithmetic error)",
        _ => "",
    };
    Some(format!("signal {number}{meaning}"))
}

impl Recorder<'_> {
    /// apitrace holds back about a thousand frames until the program ends, so we cannot watch it
    /// count. We run it for what should be long enough, and again for longer if it was not.
    fn record_enough(&self, variable: Option<(&str, &str)>) -> Result<Capture> {
        let mut time = Duration::from_secs_f64(1.5 + self.frames as f64 / 55.0);
        let mut drawn_before = None;
        loop {
            let capture = self.record_for(time, variable)?;
            let drawn = capture.survey.swaps.len();
            let is_stuck = drawn_before.is_some_and(|before| drawn <= before);
            if drawn >= self.frames || capture.ended.is_some() || is_stuck {
                return Ok(capture);
            }
            say(format_args!(
                "it drew {drawn} of {} frames in {:.0} s; recording again for longer",
                self.frames,
                time.as_secs_f64()
            ));
            let needed = time.mul_f64(1.5 * self.frames as f64 / drawn.max(1) as f64);
            (time, drawn_before) =
                (if drawn == 0 { PATIENCE } else { needed.min(PATIENCE.max(time * 3)) }, Some(drawn));
        }
    }

    fn record_for(&self, time: Duration, variable: Option<(&str, &str)>) -> Result<Capture> {
        let stem = self.scratch.join(variable.map_or("plain", |_| "cured"));
        let (recording, log) = (stem.with_extension("trace"), stem.with_extension("log"));
        let _ = fs::remove_file(&recording);
        let output = File::create(&log)?;
        let mut command = self.display.command(&apitrace()?);
        command.arg("trace").arg("--output").arg(&recording);
        // Output to a file is otherwise held back, and lost when the program crashes or is stopped.
        command.args(which::which("stdbuf").iter().flat_map(|stdbuf| [stdbuf.as_os_str(), "-oL".as_ref()]));
        command.arg(&self.program).envs(variable);
        command.current_dir(self.program.parent().unwrap_or(Path::new("/"))).stdout(output.try_clone()?).stderr(output);
        reveal_libglx(&mut command, self.scratch);

        let (mut process, started) = (Group::spawn(&mut command)?, Instant::now());
        let (mut ended, mut size_seen) = (None, 0);
        while ended.is_none() && started.elapsed() < time {
            ended = process.wait_for(Duration::from_millis(250))?;
            // A fast program fills apitrace's buffer, and then there is no need to wait.
            let size = recording.metadata().map_or(0, |metadata| metadata.len());
            if size != std::mem::replace(&mut size_seen, size)
                && Survey::of(&recording).is_ok_and(|survey| survey.swaps.len() >= self.frames)
            {
                break;
            }
        }
        drop(process);
        // A program that makes no GL call leaves no file, or only the start of one.
        let has_calls = recording.metadata().is_ok_and(|metadata| metadata.len() > 2);
        let survey = if has_calls {
            Survey::of(&recording).context("apitrace left a damaged recording")?
        } else {
            Survey::default()
        };
        Ok(Capture { recording, survey, notes: Vec::new(), log, ended })
    }
}

/// GLFW 3.4 opens libGLX.so.0, which apitrace before version 12 does not intercept. Preloading
/// apitrace's library under that name too, with the real one behind it, makes up for that.
pub fn reveal_libglx(command: &mut Command, scratch: &Path) -> Option<()> {
    const NAME: &str = "libGLX.so.0";
    let maps = Command::new(command.get_program())
        .args(["trace", "--output=/dev/null", "cat", "/proc/self/maps"])
        .output()
        .ok()?
        .stdout;
    let maps = String::from_utf8_lossy(&maps);
    let wrapper = Path::new(
        maps.lines()
            .filter(|line| line.ends_with("/glxtrace.so"))
            .find_map(|line| line.find('/').map(|start| &line[start..]))?,
    );
    if memchr::memmem::find(&fs::read(wrapper).ok()?, b"libGLX.so").is_some() {
        return None;
    }
    let real = wrapper.ancestors().map(|folder| folder.join(NAME)).find(|library| library.exists())?;
    #[cfg(unix)]
    let _ = std::os::unix::fs::symlink(wrapper, scratch.join(NAME));
    for (variable, ours) in [("LD_LIBRARY_PATH", vec![scratch.to_owned()]), ("LD_PRELOAD", vec![NAME.into(), real])] {
        let theirs = std::env::var_os(variable).filter(|value| !value.is_empty());
        command.env(
            variable,
            std::env::join_paths(ours.into_iter().chain(theirs.iter().flat_map(std::env::split_paths))).ok()?,
        );
    }
    Some(())
}
