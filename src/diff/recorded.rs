//! References that hold GL calls: a recording, or a program that is recorded first.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::explain::{Explainer, Finding};
use super::motion::Motion;
use super::recording::process::Display;
use super::recording::replay::{self, Replay};
use super::recording::textures::CubeImages;
use super::recording::{self, FrameReader, Survey, capture};
use super::{Ours, Tally, Verdict, pixels, symptoms};
use crate::assets::sky::{FACE_NAMES, Sky, seams};
use crate::host::terminal::Progress;
use crate::host::{Request, interrupt};

/// Without `--frames`, a program is recorded for one second of the book's frames.
const FRAMES_RECORDED: u32 = 60;

struct Comparison<'a> {
    recording: &'a Path,
    survey: Survey,
    display: &'a Display,
    scratch: &'a Path,
}

pub fn compare_program(program: &Path, request: &Request, frames: Option<&[u32]>, tally: &mut Tally) -> Result<()> {
    recording::apitrace()?;
    let (_until_scratch_is_gone, scratch, display) =
        (interrupt::hold(), tempfile::tempdir()?, Display::find_or_start()?);
    let last = frames.and_then(<[u32]>::last).copied().unwrap_or(FRAMES_RECORDED);
    let capture = capture::record(program, last, frames.is_some(), &display, scratch.path())?;
    capture.notes.into_iter().for_each(|note| tally.note(note));
    let drawn: Vec<u32> = (1..=last.min(capture.survey.swaps.len() as u32)).collect();
    let comparison = Comparison {
        recording: &capture.recording,
        survey: capture.survey,
        display: &display,
        scratch: scratch.path(),
    };
    comparison.compare(request, frames.unwrap_or(&drawn), tally)
}

pub fn compare_recording(path: &Path, request: &Request, frames: Option<&[u32]>, tally: &mut Tally) -> Result<()> {
    let (apitrace, _until_scratch_is_gone, scratch) = (recording::apitrace()?, interrupt::hold(), tempfile::tempdir()?);
    let unpacked = scratch.path().join("unpacked.trace");
    let recording = if recording::is_plain_recording(path) {
        path
    } else {
        let repack = Command::new(apitrace).arg("repack").arg(std::path::absolute(path)?).arg(&unpacked).output()?;
        ensure!(
            repack.status.success() && FrameReader::open(&unpacked).is_ok(),
            "{} is not an apitrace recording",
            path.display()
        );
        &unpacked
    };
    let survey = Survey::of(recording)?;
    let count = survey.swaps.len() as u32;
    ensure!(
        count > 0,
        "{} holds no frame: the program never swapped buffers, or the file is cut short",
        path.display()
    );
    ensure!(
        survey.draws_anything || !survey.tracker.not_followed.is_empty(),
        "{} holds no draw call, so there is nothing to compare",
        path.display()
    );
    let all: Vec<u32> = (1..=count).collect();
    let frames = frames.unwrap_or(&all);
    ensure!(frames.iter().all(|&frame| frame <= count), "{} holds frames 1 to {count} only", path.display());
    let display = Display::find_or_start()?;
    Comparison { recording, survey, display: &display, scratch: scratch.path() }.compare(request, frames, tally)
}

/// The recording's sky, with its faces put where their edges say that they belong. A loader's slip
/// would otherwise be copied to our side, and pass.
fn own_sky(images: &CubeImages, tally: &mut Tally) -> Option<Sky> {
    let faces: Vec<_> = (0..6).map(|face| images.base(face).cloned()).collect::<Option<_>>()?;
    let mended = seams::mend(faces.clone());
    let was_mended = mended != faces;
    let how = if was_mended { ", its faces rearranged until their edges meet" } else { "" };
    if was_mended {
        tally.note("By their edges alone, two opposite faces that are swapped look the same as six that are flipped. --cube-map tells them apart.".into());
    }
    tally.sky = Some(format!("the recording's own{how} (pass --cube-map to check the images too)"));
    let twins = (0..6).flat_map(|a| (0..a).map(move |b| (b, a))).find(|&(a, b)| faces[a] == faces[b]);
    // A plain gradient has four equal sides, and they meet.
    if let Some((a, b)) = twins.filter(|_| seams::are_nearly_closed(&mended) && !seams::are_closed(&mended)) {
        tally.condemn(format!(
            "The cube map's {} and {} faces hold the same image, and it does not meet its neighbours.\nFix: load each of xp, xn, yp, yn, zp, zn once.",
            FACE_NAMES[a], FACE_NAMES[b]
        ));
    }
    Some(Sky::from_faces(mended))
}

impl Comparison<'_> {
    fn compare(&self, request: &Request, frames: &[u32], tally: &mut Tally) -> Result<()> {
        let swaps: Vec<u64> = frames.iter().map(|&frame| self.survey.swaps[frame as usize - 1]).collect();
        let mut replay = Replay::start(self.recording, &swaps, self.display, self.scratch)?;

        let (mut ours, mut explainer) = self.our_side(request, tally)?;
        let clock_cause = explainer
            .as_mut()
            .filter(|_| Ours::may_choose_angle(request))
            .and_then(|explainer| self.find_motion(explainer, &mut ours));
        let is_by_clock = clock_cause.is_some();

        let (mut recorded, mut progress) =
            (FrameReader::open(self.recording)?, Progress::new("comparing", frames.len()));
        let mut replay_renderer = None;
        for &number in frames {
            let frame = std::iter::from_fn(|| recorded.next_frame().transpose())
                .find(|frame| frame.as_ref().map_or(true, |frame| frame.number == number))
                .context("the recording changed while it was being read")??;
            let theirs = replay.next_picture(number)?;
            let size = theirs.dimensions();
            ensure!(
                request.size.is_none_or(|wanted| wanted == size),
                "the reference is {}x{}; leave --size out, since the reference gives it",
                size.0,
                size.1
            );
            if number == frames[0] {
                self.check_viewport(size, tally);
            }
            if let Some(angle) = explainer
                .as_mut()
                .filter(|_| is_by_clock)
                .and_then(|explainer| explainer.angle_in(&frame, &mut ours.studio))
            {
                ours.hold_angle(Some(angle));
            }
            let mine = ours.picture(number, size)?;
            let verdict = if theirs == mine {
                Verdict::Identical
            } else if tally.verdict() == Verdict::Different {
                Verdict::Different
            } else {
                let mut same_driver = || -> Result<bool> {
                    if replay_renderer.is_none() {
                        replay_renderer = Some(replay::renderer(self.recording, self.survey.swaps[0], self.display)?);
                    }
                    Ok(replay_renderer.as_ref() == Some(&tally.renderer))
                };
                let mut reproduces = |redrawn: &image::RgbImage| {
                    Ok(*redrawn == theirs || (pixels::beyond_rounding(&theirs, redrawn).is_none() && !same_driver()?))
                };
                let finding = match &mut explainer {
                    Some(explainer) => explainer.explain(&frame, &mut ours.studio, &mine, &mut reproduces)?,
                    None if reproduces(&mine)? => Finding::Rounding(Vec::new()),
                    None => Finding::Unexplained(None),
                };
                Self::judge(finding, (number, &theirs), &mut ours, tally)?
            };
            tally.add(number, verdict, theirs, mine);
            progress.advance();
        }
        if let Some(name) = replay_renderer.filter(|name| *name != tally.renderer) {
            tally.note(format!(
                "apitrace replayed on another driver ({name}), so rounding between drivers was allowed for."
            ));
        }
        clock_cause.into_iter().for_each(|cause| tally.cause(cause));
        Ok(())
    }

    /// There is an explainer only for a scene whose causes can be named.
    fn our_side(&self, request: &Request, tally: &mut Tally) -> Result<(Ours, Option<Explainer>)> {
        let loaded = self
            .survey
            .tracker
            .textures
            .last_loaded
            .as_ref()
            .filter(|_| request.cube_map.is_none() && request.scene.needs_cube_map);
        let own = loaded.and_then(|images| own_sky(images, tally));
        let mut copies = None;
        let mut ours = Ours::new(request, tally, |assets| {
            assets.sky = own.or(assets.sky.take());
            copies = assets.sky.clone().filter(|_| request.scene.has_backdrop).map(|sky| (sky, assets.model.clone()));
        })?;
        let explainer =
            copies.map(|(sky, model)| Explainer::new(&mut ours.studio, sky, model.as_ref(), &self.survey.tracker));
        Ok((ours, explainer))
    }

    /// Returns the cause if the torus turns by the clock. Any other wrong motion is left to the explainer.
    fn find_motion(&self, explainer: &mut Explainer, ours: &mut Ours) -> Option<String> {
        let opening = self.survey.opening.iter();
        let samples: Vec<(u32, f32)> =
            opening.filter_map(|frame| Some((frame.number, explainer.angle_in(frame, &mut ours.studio)?))).collect();
        let motion = Motion::of(&samples, 4e-6);
        explainer.wrong_motion = samples.first().and_then(|&first| motion.describe(first));
        explainer.wrong_motion.take_if(|_| matches!(motion, Motion::ByClock { .. }))
    }

    fn judge(
        finding: Finding,
        (number, theirs): (u32, &image::RgbImage),
        ours: &mut Ours,
        tally: &mut Tally,
    ) -> Result<Verdict> {
        let when = if number > 1 { format!("In frame {number}: ") } else { String::new() };
        match finding {
            Finding::Rounding(notes) => {
                notes.into_iter().for_each(|note| tally.note(note));
                return Ok(Verdict::Equivalent);
            }
            Finding::Causes(causes) => causes.into_iter().for_each(|cause| tally.cause(format!("{when}{cause}"))),
            Finding::Unexplained(why) => {
                let mine = ours.picture(number, theirs.dimensions())?;
                tally.cause(format!(
                    "{when}{}",
                    symptoms::describe(theirs, &mine, &ours.coverage(number, mine.dimensions())?)
                ));
                why.into_iter().for_each(|why| tally.cause(why));
            }
        }
        Ok(Verdict::Different)
    }

    /// apitrace grows its window to fit any viewport, which would hide one that is too large.
    fn check_viewport(&self, replayed: (u32, u32), tally: &mut Tally) {
        let first_draw = self.survey.opening.first().and_then(|frame| frame.draws.first());
        if let Some((draw, (width, height))) = first_draw.zip(self.survey.tracker.window_size) {
            let viewport = &draw.state.0["glViewport"];
            if replayed != (width, height)
                && (viewport.numbers[2] > width.into() || viewport.numbers[3] > height.into())
            {
                tally.condemn(format!("{} is larger than the {width}x{height} window, so part of the picture is cut off.\nFix: use the size from glfwGetFramebufferSize.", viewport.call));
            }
        }
    }
}
