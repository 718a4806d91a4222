//! `envmap inspect` beside the program itself, for the book's Programs 8.1 and 9.3.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use envmap::math::FRAMES_PER_REVOLUTION;

use crate::desktop::Desktop;
use crate::screen::Watched;
use crate::support::{Sandbox, project};
use crate::{census, inputs, median, peer};

/// On an object of each program, at the frame that the window is paused on.
const PIXEL: (i16, i16) = (300, 410);
const PAUSED: &str = "--pause-at 100";

/// A copy of a program's folder.
struct Bench {
    desktop: Desktop,
    sandbox: Sandbox,
    program: PathBuf,
}

pub fn measure(programs: &[PathBuf]) -> Result<()> {
    println!("{:<44}{:>9}{:>9}{:>8}", "medians", "program", "inspect", "ratio");
    for program in programs {
        println!("{}", program.display());
        let (desktop, sandbox) = (Desktop::new(), Sandbox::new());
        let (folder, name) = program.parent().zip(program.file_name()).context("give each program's path")?;
        ensure!(sandbox.tool("cp").arg("-rL").arg(folder).arg("copy").status()?.success(), "cannot copy its folder");
        let bench = Bench { program: sandbox.path("copy").join(name), desktop, sandbox };
        bench.launch()?;
        bench.frames(FRAMES_PER_REVOLUTION)?;
        bench.saves()?;
    }
    inputs::time_saves(&Sandbox::new(), "the torus", "");
    println!("2,000 draws a frame");
    let (desktop, sandbox) = (Desktop::new(), Sandbox::new());
    sandbox.write("copy/main.cpp", fs::read(project("tests/benchmark/many_draws.cpp"))?);
    sandbox.compile_in("copy", "main.cpp -o program");
    Bench { program: sandbox.path("copy/program"), desktop, sandbox }.frames(0)
}

impl Bench {
    fn open(&self, is_ours: bool, options: &str) -> Result<Watched> {
        let mut command = match is_ours {
            true => self.sandbox.command(&format!("inspect --run '{}' {options}", self.program.display())),
            false => self.sandbox.tool(&self.program),
        };
        // Without it, the book's cube maps are black on Mesa. Both sides get it.
        command.env("MESA_GL_VERSION_OVERRIDE", "4.5COMPAT").current_dir(self.sandbox.path("copy"));
        Watched::launch_at(&self.desktop, command, PIXEL, Some(&self.sandbox.path("terminal.log")))
    }

    /// It returns when the whole recording is on show.
    fn open_whole(&self, options: &str) -> Result<Watched> {
        let (window, started) = (self.open(true, options)?, Instant::now());
        while !fs::read_to_string(self.sandbox.path("terminal.log"))?.contains("frames 1 to") {
            ensure!(started.elapsed().as_secs() < 60, "the recording never ended");
            sleep(Duration::from_millis(20));
        }
        window.forget_frames()?;
        Ok(window)
    }

    fn launch(&self) -> Result<()> {
        peer::side_by_side(["Launch to first picture (ms)"], 5, |is_ours| {
            Ok([self.open(is_ours, "")?.first_frame.as_secs_f64() * 1000.0])
        })
    }

    /// The window plays at most 60 frames a second, so below that only the CPU time compares. With a `lap`, its
    /// memory is read before and after that many further frames.
    fn frames(&self, lap: u32) -> Result<()> {
        let mut megabytes = Vec::new();
        peer::side_by_side(["Time per frame, of 200 (ms)", "CPU per frame (ms)"], 1, |is_ours| {
            let window = if is_ours { self.open_whole("--no-panel")? } else { self.open(false, "")? };
            window.wait_for_frames(20)?;
            let times = window.time_frames(200)?;
            if is_ours && lap > 0 {
                for frames in [lap - 200, lap] {
                    window.wait_for_frames(frames)?;
                    megabytes.push(census::kilobytes(window.process.0.id(), "VmRSS") / 1000);
                }
            }
            Ok(times)
        })?;
        if let [first, second] = megabytes[..] {
            println!("Memory after one loop and after two: {first} MB, {second} MB");
        }
        Ok(())
    }

    fn saves(&self) -> Result<()> {
        let paths = ["frag2Shader.glsl", "fragShader.glsl"].map(|name| self.sandbox.path("copy").join(name));
        let path: &Path = paths.iter().find(|path| path.exists()).context("it has no fragment shader of the book's")?;
        let shader = fs::read_to_string(path)?.replacen("main", "its_main", 1);
        let window = self.open_whole(&format!("--no-panel {PAUSED}"))?;
        let save = |red: u8| {
            sleep(Duration::from_millis(fastrand::u64(150..200)));
            // The random factor keeps the driver's cache from knowing the shader.
            let colour = format!("vec4({red} / 255.0, fragColor.gb * {:?}, 1.0)", fastrand::f32());
            let started = Instant::now();
            fs::write(path, format!("{shader}\nvoid main() {{ its_main(); fragColor = {colour}; }}\n"))?;
            while window.watched_pixel()?[0] != red {
                ensure!(started.elapsed().as_secs() < 40, "the save never showed");
                sleep(Duration::from_millis(2));
            }
            Ok(started.elapsed().as_secs_f64() * 1000.0)
        };
        println!("save to picture: median {:.0} ms of 15", median((1..=15).map(save).collect::<Result<Vec<f64>>>()?));
        Ok(())
    }
}
