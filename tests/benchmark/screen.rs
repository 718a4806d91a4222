//! Times any program's frames from outside, by the X server's reports of what was drawn. Neither
//! side is changed or traced for it.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::damage::{ConnectionExt as _, ReportLevel};
use x11rb::protocol::xproto::{ConnectionExt as _, ImageFormat};
use x11rb::rust_connection::RustConnection;

use crate::desktop::{Desktop, Running};

/// A point of the sky in a window at the screen's corner.
const SKY: (i16, i16) = (20, 20);
const PATIENCE: Timespec = Timespec { tv_sec: 20, tv_nsec: 0 };

pub struct Watched {
    x: RustConnection,
    pixel: (i16, i16),
    pub process: Running,
    pub first_frame: Duration,
}

impl Watched {
    /// Returns once the program shows its first picture.
    pub fn launch(desktop: &Desktop, command: Command) -> Result<Self> {
        Self::launch_at(desktop, command, SKY, None)
    }

    /// It watches this pixel. What the program says goes to `log`.
    pub fn launch_at(desktop: &Desktop, mut command: Command, pixel: (i16, i16), log: Option<&Path>) -> Result<Self> {
        let x = x11rb::connect(Some(&desktop.name))?.0;
        let root = x.setup().roots[0].root;
        x.damage_query_version(1, 1)?.reply()?;
        x.damage_create(x.generate_id()?, root, ReportLevel::RAW_RECTANGLES)?.check()?;
        command
            .env("DISPLAY", &desktop.name)
            .stdout(Stdio::null())
            .stderr(log.map(fs::File::create).transpose()?.map_or(Stdio::null(), Stdio::from));
        let launched = Instant::now();
        let process = Running(command.spawn().with_context(|| format!("cannot start {command:?}"))?);
        let mut watched = Self { x, pixel, process, first_frame: Duration::ZERO };
        loop {
            watched.wait_for_frames(1)?;
            watched.first_frame = launched.elapsed();
            if watched.watched_pixel()? != [0; 3] {
                return Ok(watched);
            }
            ensure!(watched.first_frame.as_secs() < 20, "{command:?} shows only a black window");
        }
    }

    pub fn watched_pixel(&self) -> Result<[u8; 3]> {
        let (root, (x, y)) = (self.x.setup().roots[0].root, self.pixel);
        let bytes = self.x.get_image(ImageFormat::Z_PIXMAP, root, x, y, 1, 1, !0)?.reply()?.data;
        Ok([bytes[2], bytes[1], bytes[0]])
    }

    /// Those that have been drawn so far.
    pub fn forget_frames(&self) -> Result<()> {
        self.watched_pixel()?;
        while self.x.poll_for_event()?.is_some() {}
        Ok(())
    }

    pub fn wait_for_frames(&self, mut frames: u32) -> Result<()> {
        while frames > 0 {
            match self.x.poll_for_event()? {
                Some(Event::DamageNotify(drawn)) => {
                    let covers = |start: i16, length: u16, at: i16| (start..start + length as i16).contains(&at);
                    frames -= u32::from(
                        covers(drawn.area.x, drawn.area.width, self.pixel.0)
                            && covers(drawn.area.y, drawn.area.height, self.pixel.1),
                    );
                }
                Some(_) => {}
                None => ensure!(
                    poll(&mut [PollFd::new(self.x.stream(), PollFlags::IN)], Some(&PATIENCE))? > 0,
                    "the program stopped drawing, or never drew"
                ),
            }
        }
        Ok(())
    }

    /// The wall and the CPU time of each of the next frames, in milliseconds.
    pub fn time_frames(&self, frames: u32) -> Result<[f64; 2]> {
        let (started, cpu) = (Instant::now(), self.cpu_seconds()?);
        self.wait_for_frames(frames)?;
        Ok([started.elapsed().as_secs_f64(), self.cpu_seconds()? - cpu].map(|all| all * 1000.0 / f64::from(frames)))
    }

    /// Summed over its threads.
    pub fn cpu_seconds(&self) -> Result<f64> {
        let mut nanoseconds = 0.0;
        for thread in fs::read_dir(format!("/proc/{}/task", self.process.0.id()))? {
            let figures = fs::read_to_string(thread?.path().join("schedstat"))?;
            nanoseconds += figures.split(' ').next().unwrap_or_default().parse::<f64>()?;
        }
        Ok(nanoseconds / 1e9)
    }

    pub fn peak_megabytes(&self) -> f64 {
        crate::census::kilobytes(self.process.0.id(), "VmHWM") as f64 / 1000.0
    }
}
