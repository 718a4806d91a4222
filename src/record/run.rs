//! Watches one run of a program under apitrace, and stops it at the right time.

use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::failure;
use super::header::Message;
use super::launch::{PATIENCE, Running};
use super::process::POLL;
use super::recording::follower::Follower;
use super::recording::survey::Survey;

/// How long it first runs, once it seems to have loaded its files.
pub const GLANCE: Duration = Duration::from_millis(350);
/// While it is only time that must pass, the program is paused this long after each `POLL` of running.
const PAUSE: Duration = Duration::from_millis(150);

pub struct Run {
    pub path: PathBuf,
    pub survey: Survey,
    pub end: End,
    pub output: String,
    pub read_its_input: bool,
    pub pace: Pace,
    /// Whether the program includes `envmap.h` in any file.
    pub has_header_started: bool,
    /// The window's size in each frame that the header has told of.
    pub sizes: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    ByItself(ExitStatus),
    /// We stopped it, or the header did.
    Stopped,
    WaitsForEvents,
    SizeLimit,
}

/// From the program's start until it seemed to have loaded, and from then until it stopped.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    pub loading: Duration,
    pub drawing: Duration,
    pub frames: u32,
}

/// When to stop a program that does not count its own frames.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The recording should have this many, once apitrace has written out what it holds.
    pub needed: u32,
    pub wanted: u32,
    /// With none, the program gets a glance from when its recording stops growing.
    pub time: Option<Duration>,
    /// From then on it is paused for most of the time, so that its clock runs on and its recording stays small.
    pub slows_after: Option<Duration>,
    /// How long it may load if it has the header.
    pub loading_patience: Duration,
}

impl Pace {
    pub fn time_for(self, frames: u32) -> Duration {
        self.loading + (self.drawing / self.frames * frames).mul_f32(1.1).max(GLANCE)
    }
}

impl Run {
    pub fn failure(&self) -> Option<String> {
        failure::describe(if let End::ByItself(status) = self.end { Some(status) } else { None }, &self.output)
    }

    /// `path` is where apitrace is writing.
    pub fn watch(running: Running, path: PathBuf, plan: Plan) -> Result<Self> {
        let mut watch = Watch {
            running,
            follower: Follower::start(path.clone()),
            plan,
            started: Instant::now(),
            loading: Duration::ZERO,
            has_header_started: false,
            sizes: Vec::new(),
        };
        let end = watch.until_its_end()?;
        let Watch { mut running, follower, started, loading, has_header_started, sizes, .. } = watch;
        let drawing = started.elapsed() - loading;
        let read_its_input = running.has_read_its_input()?;
        // apitrace writes its last block as it is asked to end, and then spends long on a stack dump.
        let enough = match sizes.len() {
            0 => (follower.frame_count() + 1).clamp(plan.needed.min(plan.wanted), plan.wanted),
            told => told as u32,
        };
        running.process.stop_sooner_if(|| end != End::SizeLimit && follower.frame_count() >= enough);
        let survey = follower.finish().context("apitrace left a damaged recording")?;
        let (pace, output) = (Pace { loading, drawing, frames: survey.frame_count() }, running.process.output.text());
        Ok(Self { path, survey, end, output, read_its_input, pace, has_header_started, sizes })
    }
}

struct Watch {
    running: Running,
    follower: Follower,
    plan: Plan,
    started: Instant,
    loading: Duration,
    has_header_started: bool,
    sizes: Vec<(u32, u32)>,
}

impl Watch {
    fn until_its_end(&mut self) -> Result<End> {
        let (mut size, mut last_told) = (None, self.started);
        loop {
            let ended = self.running.process.wait_for(POLL)?;
            let has_enough = self.follower.frame_count() >= self.plan.wanted || self.follower.never_swaps();
            // What a program says last may come just after its end is seen, or its frames are.
            let may_say_more = ended.is_some() || (self.has_header_started && has_enough);
            while let Some(message) = self.running.sent_within(if may_say_more { 10 * POLL } else { POLL / 4 })? {
                last_told = Instant::now();
                match message {
                    Message::Started => self.has_header_started = true,
                    Message::Frame(frame) => self.sizes.push(frame.size),
                    Message::WaitsForEvents => return self.let_the_header_end_it(End::WaitsForEvents),
                }
                if self.sizes.len() >= self.plan.wanted as usize {
                    return self.let_the_header_end_it(End::Stopped);
                }
                if ended.is_none() && self.follower.is_too_large() {
                    break;
                }
            }
            if let Some(status) = ended {
                return Ok(End::ByItself(status));
            }
            if self.follower.is_too_large() {
                return Ok(End::SizeLimit);
            }
            if !self.sizes.is_empty() {
                if last_told.elapsed() > PATIENCE {
                    return Ok(End::Stopped);
                }
                continue;
            }

            let size_now = self.follower.size();
            let has_grown = size_now != std::mem::replace(&mut size, size_now);
            if self.follower.frame_count() == 0 {
                self.running.check_memory()?;
                self.loading = if has_grown { self.started.elapsed() } else { self.loading };
            }
            if has_enough {
                return Ok(End::Stopped);
            }
            if self.started.elapsed() > self.time_allowed(size.is_some()) {
                let is_waiting = size.is_some() && self.running.process.is_waiting_for_events();
                return Ok(if is_waiting { End::WaitsForEvents } else { End::Stopped });
            }
            if self.plan.slows_after.is_some_and(|time| self.started.elapsed() > time) {
                self.running.process.pause_for(PAUSE);
            }
        }
    }

    fn time_allowed(&self, has_begun: bool) -> Duration {
        match self.plan.time {
            _ if self.has_header_started => self.plan.loading_patience,
            Some(time) => time,
            None if has_begun => (self.loading + GLANCE).min(PATIENCE),
            None => PATIENCE,
        }
    }

    /// A second request to end would cut apitrace short as it writes its last block.
    fn let_the_header_end_it(&mut self, end: End) -> Result<End> {
        let deadline = Instant::now() + PATIENCE / 3;
        while (self.follower.frame_count() as usize) < self.sizes.len()
            && Instant::now() < deadline
            && self.running.process.wait_for(POLL)?.is_none()
        {}
        Ok(end)
    }
}
