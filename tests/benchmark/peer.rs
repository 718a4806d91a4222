//! envmap beside the book's C++. The two take turns, so that both meet the same machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use envmap::host::Request;
use envmap::host::frames::LAST_FRAME;
use envmap::host::renderer::{Assets, Renderer};
use envmap::math::FRAMES_PER_REVOLUTION;
use envmap::scenes::SCENES;
use envmap::system::context::Offscreen;

use crate::desktop::Desktop;
use crate::median;
use crate::screen::Watched;
use crate::support::Sandbox;

/// The torus looks the same after it, so any run of this many frames is the same work.
const HALF_TURN: u32 = FRAMES_PER_REVOLUTION / 2;
/// Long enough for the window's hint to leave.
const SETTLING_FRAMES: u32 = 300;

struct Bench<'a> {
    peer: &'a Path,
    sky: &'a Path,
    is_recording: bool,
    desktop: Desktop,
    sandbox: Sandbox,
}

pub fn measure(peer: &Path, sky: &Path) -> Result<()> {
    ensure!(peer.is_file(), "{} is neither a program nor a recording", peer.display());
    ensure!(sky.exists(), "there is no sky at {}; give the peer's sky after its path", sky.display());
    let is_recording = peer.extension().is_some_and(|extension| extension == "trace");
    let bench = Bench { peer, sky, is_recording, desktop: Desktop::new(), sandbox: Sandbox::new() };
    if is_recording {
        println!("The peer is a replay, which decodes no JPEG. For launch and memory, give the program.");
    }
    println!("{:<44}{:>9}{:>9}{:>8}", "medians", "peer", "envmap", "ratio");
    bench.launch()?;
    bench.frames()?;
    bench.pictures()?;
    bench.paused()?;
    bench.seeking()
}

/// Prints each figure's medians. `run` is told whether it is envmap's turn.
pub fn side_by_side<const N: usize>(
    labels: [&str; N],
    runs: usize,
    mut run: impl FnMut(bool) -> Result<[f64; N]>,
) -> Result<()> {
    let mut figures = [Vec::new(), Vec::new()];
    // Each goes first in turn.
    for is_ours in [false, true, true, false].into_iter().cycle().take(2 * runs) {
        figures[usize::from(is_ours)].push(run(is_ours)?);
    }
    for (index, label) in labels.iter().enumerate() {
        let [peer, ours] = figures.each_ref().map(|runs| median(runs.iter().map(|run| run[index])));
        println!("{:<44}{peer:>9.2}{ours:>9.2}{:>7.2}x", format!("{label}, of {runs}"), ours / peer);
    }
    Ok(())
}

impl Bench<'_> {
    fn ours(&self, arguments: &str) -> Command {
        let mut command = self.sandbox.command(arguments);
        command.arg("--cube-map").arg(self.sky);
        command
    }

    fn in_program_folder(&self, program: &Path) -> Command {
        let mut command = self.sandbox.tool(program);
        // Without it, the book's program draws black on Mesa.
        command.env("MESA_GL_VERSION_OVERRIDE", "4.5COMPAT").current_dir(self.peer.parent().expect("absolute"));
        command
    }

    fn open(&self, is_ours: bool, arguments: &str) -> Result<Watched> {
        let command = match (is_ours, self.is_recording) {
            (true, _) => self.ours(arguments),
            (false, false) => self.in_program_folder(self.peer),
            (false, true) => {
                let mut replay = self.sandbox.tool("glretrace");
                replay.arg("--benchmark").arg(self.peer);
                replay
            }
        };
        Watched::launch(&self.desktop, command)
    }

    fn launch(&self) -> Result<()> {
        side_by_side(["Launch to first frame (ms)"], 21, |is_ours| {
            Ok([self.open(is_ours, "run")?.first_frame.as_secs_f64() * 1000.0])
        })
    }

    fn frames(&self) -> Result<()> {
        side_by_side(["Time per frame, unpaced (ms)"], 11, |is_ours| {
            let window = self.open(is_ours, "run --frames 1-1000")?;
            window.wait_for_frames(10)?;
            Ok([window.time_frames(HALF_TURN)?[0]])
        })?;
        // The ordinary window waits out each sixtieth of a second, so only its CPU time compares.
        side_by_side(["CPU per frame, panel hidden (ms)", "Peak memory, window (MB)"], 5, |is_ours| {
            let window = self.open(is_ours, "run")?;
            window.wait_for_frames(SETTLING_FRAMES)?;
            Ok([window.time_frames(HALF_TURN)?[1], window.peak_megabytes()])
        })
    }

    fn recording(&self) -> Result<PathBuf> {
        if self.is_recording {
            return Ok(self.peer.to_owned());
        }
        let recording = self.sandbox.path("peer.trace");
        // apitrace would leave the program running, so the shell tells which process it is.
        let mut record = self.in_program_folder(Path::new("apitrace"));
        record.arg("trace").arg("--output").arg(&recording).args(["sh", "-c", "echo $$ >\"$1\"; exec \"$0\""]);
        record.arg(self.peer).arg(self.sandbox.path("pid"));
        let mut watched = Watched::launch(&self.desktop, record)?;
        watched.wait_for_frames(FRAMES_PER_REVOLUTION)?;
        self.sandbox.tool("sh").args(["-c", "kill $(cat pid)"]).status()?;
        watched.process.0.wait()?;
        Ok(recording)
    }

    fn pictures(&self) -> Result<()> {
        let recording = self.recording()?;
        let calls = self.sandbox.tool("apitrace").args(["dump", "--grep=glXSwapBuffers"]).arg(&recording).output()?;
        let calls = String::from_utf8(calls.stdout)?;
        let swaps: Vec<&str> = calls.lines().filter_map(|line| Some(line.split_once(" glXSwap")?.0)).collect();
        // The first is GLFW's own.
        ensure!(swaps.len() > FRAMES_PER_REVOLUTION as usize, "the recording holds less than a turn");
        let turn = format!("--calls={}", swaps[1..=FRAMES_PER_REVOLUTION as usize].join(","));
        side_by_side(["629 frames to PNG (s)", "Their size (MB)"], 3, |is_ours| {
            let folder = self.sandbox.path("frames");
            fs::create_dir(&folder)?;
            let mut command = self.ours(&format!("render --frames 1-{FRAMES_PER_REVOLUTION} --out frames"));
            if !is_ours {
                command = self.sandbox.tool("apitrace");
                command
                    .args(["dump-images", &turn, "-o", "frames/"])
                    .arg(&recording)
                    .env("DISPLAY", &self.desktop.name);
            }
            let started = Instant::now();
            command.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
            let seconds = started.elapsed().as_secs_f64();
            let sizes: Vec<u64> =
                fs::read_dir(&folder)?.map(|file| Ok(file?.metadata()?.len())).collect::<Result<_>>()?;
            ensure!(sizes.len() == FRAMES_PER_REVOLUTION as usize, "{command:?} wrote {} frames", sizes.len());
            fs::remove_dir_all(folder)?;
            Ok([seconds, sizes.iter().sum::<u64>() as f64 / 1e6])
        })
    }

    fn paused(&self) -> Result<()> {
        // So that there are shaders to watch, as well as a sky.
        let window = self.open(true, "run --pause-at 100 --glsl sets")?;
        let share_of_a_core = |_| {
            let (started, cpu) = (Instant::now(), window.cpu_seconds()?);
            std::thread::sleep(Duration::from_secs(3));
            Ok((window.cpu_seconds()? - cpu) / started.elapsed().as_secs_f64() * 100.0)
        };
        let shares: Vec<f64> = (0..7).map(share_of_a_core).collect::<Result<_>>()?;
        println!("{:<53}{:>9.2}", "CPU while paused (% of a core), of 7", median(shares));
        Ok(())
    }

    fn seeking(&self) -> Result<()> {
        let request = Request { cube_map: Some(self.sky.to_owned()), ..Request::new(SCENES[0]) };
        let _context = Offscreen::new(request.size(), 1)?;
        let mut renderer = Renderer::new(&request, Assets::load(&request)?)?;
        let mut slowest: f64 = 0.0;
        for frame in [1, 1000, 1_000_000, 23_000_000, LAST_FRAME] {
            let time = |_| {
                let started = Instant::now();
                renderer.picture(frame, request.size()).map(|_| started.elapsed().as_secs_f64() * 1000.0)
            };
            slowest = slowest.max(median((0..9).map(time).collect::<Result<Vec<f64>>>()?));
        }
        println!("{:<53}{slowest:>9.2}", "Reaching the slowest frame number (ms), of 9");
        Ok(())
    }
}
