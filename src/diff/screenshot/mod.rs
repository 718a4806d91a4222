//! References that are only pictures: a screenshot, or a folder of numbered frames.

mod angle;
mod borders;
mod near_miss;
mod resample;
mod scaling;
mod search;
mod treatment;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use image::RgbImage;

use crate::assets::listing::{file_name, list_paths};
use crate::assets::picture;
use crate::book::prog9_3::ROT_STEP;
use crate::compare::Verdict;
use crate::diagnose::differences::{motion, not_found, window};
use crate::diagnose::motion::Angles;
use crate::diagnose::symptoms;
use crate::diff::reference::Reference;
use crate::math::rot_amt;
use crate::record::project;
use crate::report::outcome::ReportBuilder;
use crate::system::terminal::Progress;
use crate::system::{MAX_SIDE, memory};
use angle::AngleFinder;
use borders::Rect;
use near_miss::NearMiss;
use resample::Filter;
use treatment::{Jpeg, Scaling, Shot};

fn open(path: &Path) -> Result<RgbImage> {
    let (width, height) = picture::dimensions(path)
        .context("give an image, a folder of frames or an apitrace recording (for a program, use --run)")?;
    ensure!(
        width.max(height) <= MAX_SIDE,
        "{} is {width}x{height}, and the limit is {MAX_SIDE} a side",
        path.display()
    );
    memory::check_room_to_compare((width, height))?;
    Ok(picture::open(path)?.into_rgb8())
}

/// The last run of digits in the file's name.
fn number_in_name(path: &Path) -> Option<u32> {
    path.file_stem()?
        .to_string_lossy()
        .rsplit(|c: char| !c.is_ascii_digit())
        .find(|digits| !digits.is_empty())?
        .parse()
        .ok()
}

fn jpeg_of(path: &Path) -> Option<Jpeg> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(1 << 20).read_to_end(&mut start).ok()?;
    Jpeg::of(&start)
}

/// Our picture as the shot would hold it, and whether that passes the rule for pictures.
fn look(reference: &mut Reference, frame: u32, shot: &Shot) -> Result<(RgbImage, Verdict)> {
    let (actual, mine) = (shot.actual(), shot.treat(reference.picture(frame, shot.drawn_size())?)?);
    let verdict = Verdict::of_pictures(&shot.coarsened(&actual), &shot.coarsened(&mine));
    Ok((mine, if shot.note().is_some() { verdict.max(Verdict::Equivalent) } else { verdict }))
}

fn judge(
    reference: &mut Reference,
    frame: u32,
    shot: &Shot,
    frees_angle: bool,
    report: &mut ReportBuilder,
) -> Result<()> {
    let (actual, (mine, mut verdict)) = (shot.actual(), look(reference, frame, shot)?);
    if verdict != Verdict::Identical && report.findings.iter().all(|finding| finding.id != "picture") {
        let cause = match near_miss::find(
            reference,
            frame,
            shot,
            report.comparison.frames.iter().all(|frame| frame.differing_pixels == 0),
            frees_angle,
        )? {
            Some(NearMiss::Named(words)) => Some(words),
            _ if verdict == Verdict::Different => {
                Some(symptoms::describe(&actual, &mine, &coverage(reference, frame, shot)?))
            }
            Some(NearMiss::Unnamed) => {
                Some("The view is slightly off, by more than rounding: a small change to the scene fits better.".into())
            }
            None => None,
        };
        if let Some(cause) = cause {
            verdict = Verdict::Different;
            report.findings.add(not_found::symptom(frame, &cause));
            report.note("A picture shows only symptoms. `envmap diff --run PROGRAM` compares exactly, and with apitrace names the cause. On a Mac it needs envmap.h: see `envmap header`.".into());
        }
    }
    match shot.note() {
        Some(note) => report.note(note),
        None if verdict == Verdict::Equivalent => {
            report.note(
                "The differences are no larger than those between two drivers or JPEG decoders, in any 16x16 tile."
                    .into(),
            );
        }
        None => {}
    }
    report.comparison.add_judged(frame, 0, verdict, actual, mine);
    Ok(())
}

/// For each pixel that is compared, whether our object is there.
fn coverage(reference: &mut Reference, frame: u32, shot: &Shot) -> Result<Vec<bool>> {
    reference.coverage(frame, (shot.rect.width, shot.rect.height))
}

/// The frame that fits, with the reference held at its angle if none does. Also gives a note on the choice.
fn choose_frame(
    reference: &mut Reference,
    shot: &Shot,
    guess: u32,
    given: Option<&[u32]>,
) -> Result<(u32, Option<String>)> {
    Ok(match given {
        Some(&[frame]) => (frame, None),
        Some(frames) => {
            let frame = angle::best_of(reference, shot, frames)?.candidate;
            (frame, Some(format!("Of the frames given, frame {frame} fits best.")))
        }
        None if angle::best_of(reference, shot, &[guess])?.error == 0.0 => (guess, None),
        None if !reference.may_choose_angle() => {
            let mut frames = vec![guess];
            frames.extend(1..=reference.frame_count().unwrap_or(0));
            (angle::best_of(reference, shot, &frames)?.candidate, None)
        }
        None => {
            let found = AngleFinder::new(reference, shot.drawn_size())?.frame_or_angle(reference, shot)?;
            reference.hold_angle(found.angle);
            (found.frame, Some(found.to_string()))
        }
    })
}

/// The shot with what seems to have been done to it.
fn find_treatment<'a>(
    reference: &mut Reference,
    frame: u32,
    mut shot: Shot<'a>,
    is_in_a_corner: bool,
) -> Result<Shot<'a>> {
    let scene = shot.rect;
    let radius = (scene.width.min(scene.height) / 20).min(40);
    let is_in_a_window = scene != Rect::all_of(shot.whole);
    let expected = reference.picture(frame, shot.drawn_size())?;
    if shot.has_rounded_corners(&expected) || (is_in_a_corner && expected != shot.actual()) {
        shot.corner_radius = radius;
    }
    if shot.jpeg.is_none() && look(reference, frame, &shot)?.0 == shot.actual() {
        return Ok(shot);
    }
    // Scaling and JPEG blend the scene's outermost pixels with its frame.
    let inner = scene.within(if is_in_a_window { 4 } else { 0 });
    // JPEG's own noise is most of any error.
    let share = if shot.jpeg.is_some() { 0.93 } else { 0.7 };
    let mut scaling = scaling::measure(reference, frame, shot.whole, [scene, inner], share)?;
    if shot.jpeg.is_some() && is_in_a_window {
        let edges = [scene.x, scene.y, scene.x + scene.width, scene.y + scene.height].map(|edge| edge as f32);
        scaling.get_or_insert(Scaling { drawn: (scene.width, scene.height), edges, filter: Filter::Nearest });
    }
    Ok(if scaling.is_some() { Shot { rect: inner, scaling, ..shot } } else { shot })
}

/// The size that a recorded reference has. The port can be drawn at any.
fn window_of(reference: &Reference) -> Option<(u32, u32)> {
    Some(reference.recording()?.survey.frames.last()?.size)
}

fn check_window(path: &Path, size: (u32, u32), reference: &Reference) -> Result<()> {
    let (width, height) = window_of(reference).unwrap_or(size);
    ensure!(
        (width, height) == size,
        "the reference's window is {width}x{height}, and {} holds no scene of that size. Take the picture at that size",
        path.display()
    );
    Ok(())
}

pub fn compare_image(
    path: &Path,
    reference: &mut Reference,
    size: Option<(u32, u32)>,
    frames: Option<&[u32]>,
    report: &mut ReportBuilder,
) -> Result<()> {
    let whole = open(path)?;
    let guess = frames.map_or_else(|| number_in_name(path).unwrap_or(1).max(1), |frames| frames[0]);
    let guess =
        guess.min(reference.recording().filter(|_| frames.is_none()).map_or(guess, |it| it.survey.frame_count()));
    let scene =
        borders::find_scene(&whole, size.or(window_of(reference)), guess, reference)?.unwrap_or(Rect::all_of(&whole));
    let Rect { x, y, width, height } = scene;
    if let Some(size) = size {
        ensure!(
            size == (width, height),
            "{} holds no scene of {}x{}; leave --size out, since the picture gives it",
            path.display(),
            size.0,
            size.1
        );
    }
    check_window(path, (width, height), reference)?;
    let has_backdrop = reference.renderer().is_none_or(|renderer| renderer.info().has_backdrop);
    let black_area = borders::black_area_around(&whole, scene).filter(|_| has_backdrop);
    if black_area.is_none() && scene != Rect::all_of(&whole) {
        report.note(format!(
            "The scene is the {width}x{height} part at x={x}, y={y}; the rest was taken for window borders."
        ));
    }
    let mut shot = Shot::untouched(&whole, scene);
    let (mut frame, mut choice) = choose_frame(reference, &shot, guess, frames)?;
    shot.jpeg = jpeg_of(path);
    shot = find_treatment(reference, frame, shot, black_area.is_some())?;
    if shot.note().is_some() {
        reference.release_angle();
        (frame, choice) = choose_frame(reference, &shot, guess, frames)?;
    }
    if let Some(choice) = choice {
        report.note(choice);
    }
    judge(reference, frame, &shot, frames.is_none(), report)?;
    if let Some(area) = black_area {
        report.findings.add(window::in_a_corner((width, height), area));
    }
    Ok(())
}

fn numbered_frames(folder: &Path, report: &mut ReportBuilder) -> Result<BTreeMap<u32, PathBuf>> {
    let images = picture::images_in(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    // A project's textures may have numbers in their names, as the book's brick1.jpg has.
    let stem = |path: &PathBuf| file_name(path).replace(|c: char| c.is_ascii_digit(), "");
    let is_a_frame = |path: &PathBuf| {
        let is_in_a_series = images.iter().filter(|other| stem(other) == stem(path)).count() > 2;
        is_in_a_series || stem(path).starts_with('.') || stem(path).to_lowercase().contains("frame")
    };
    let is_project = project::is_project(folder);
    let images: Vec<PathBuf> = images.iter().filter(|path| !is_project || is_a_frame(path)).cloned().collect();
    ensure!(
        !is_project || !images.is_empty(),
        "{} is a project's folder, and holds no frames. Build the program, and give its executable to `envmap diff \
            --run`",
        folder.display()
    );
    let mut frames = BTreeMap::new();
    for (number, path) in images.iter().filter_map(|path| number_in_name(path).zip(Some(path))) {
        if let Some(other) = frames.insert(number, path.clone()) {
            bail!(
                "{} and {} are both frame {number}; keep one set of frames in the folder",
                other.display(),
                path.display()
            );
        }
    }
    ensure!(
        !frames.is_empty(),
        "{} holds no numbered frames such as 0001.png; the images in it are: {}",
        folder.display(),
        list_paths(&images)
    );
    if frames.len() < images.len() {
        report.note(format!(
            "These have no frame number, and were not compared: {}.",
            list_paths(images.iter().filter(|path| number_in_name(path).is_none()))
        ));
    }
    if frames.contains_key(&0) {
        report.note("The files count from 0, so file 0 was taken as frame 1.".into());
        return Ok(frames.into_iter().map(|(number, path)| (number.saturating_add(1), path)).collect());
    }
    Ok(frames)
}

fn frame_shot<'a>(picture: &'a RgbImage, path: &Path) -> Shot<'a> {
    Shot { jpeg: jpeg_of(path), ..Shot::untouched(picture, Rect::all_of(picture)) }
}

pub fn compare_folder(
    folder: &Path,
    reference: &mut Reference,
    size: Option<(u32, u32)>,
    wanted: Option<&[u32]>,
    report: &mut ReportBuilder,
) -> Result<()> {
    let all = numbered_frames(folder, report)?;
    let pick =
        |frame: &u32| all.get_key_value(frame).with_context(|| format!("{} has no frame {frame}", folder.display()));
    let frames: Vec<(&u32, &PathBuf)> =
        wanted.map_or_else(|| Ok(all.iter().collect()), |wanted| wanted.iter().map(pick).collect())?;
    let mut finder =
        if reference.may_choose_angle() { finder_if_turned_otherwise(&all, reference, report)? } else { None };
    let mut progress = Progress::new("comparing", frames.len());
    for (&frame, path) in frames {
        let actual = open(path)?;
        ensure!(
            size.is_none_or(|size| size == actual.dimensions()),
            "{} is not of that --size; leave it out, since the picture gives it",
            path.display()
        );
        check_window(path, actual.dimensions(), reference)?;
        let shot = frame_shot(&actual, path);
        if let Some(finder) = &mut finder {
            let angle = finder.angle(reference, &shot)?;
            reference.hold_angle(Some(angle));
        }
        judge(reference, frame, &shot, false, report)?;
        progress.advance();
    }
    motion::say_whether_all_else_matches(&mut report.findings);
    Ok(())
}

/// If the first frames fit only at other angles, says how they turn.
fn finder_if_turned_otherwise(
    frames: &BTreeMap<u32, PathBuf>,
    reference: &mut Reference,
    report: &mut ReportBuilder,
) -> Result<Option<AngleFinder>> {
    let mut all_fit = true;
    for (&frame, path) in frames.iter().take(2) {
        let actual = open(path)?;
        let shot = frame_shot(&actual, path);
        all_fit &= look(reference, frame, &shot)?.1 != Verdict::Different
            && near_miss::find(reference, frame, &shot, false, false)?.is_none();
    }
    if all_fit {
        return Ok(None);
    }
    let (mut finder, mut samples) = (None, Vec::new());
    for (&frame, path) in frames.iter().take(10) {
        let actual = open(path)?;
        let finder = match &mut finder {
            Some(finder) => finder,
            None => finder.insert(AngleFinder::new(reference, actual.dimensions())?),
        };
        let shot = frame_shot(&actual, path);
        let angle = finder.angle(reference, &shot)?;
        reference.hold_angle(Some(angle));
        if look(reference, frame, &shot)?.1 == Verdict::Different {
            break;
        }
        samples.push((frame, angle));
    }
    reference.release_angle();
    // Half a revolution looks the same.
    let angles = Angles { samples, precision: 1e-4, period: std::f32::consts::PI };
    let Some(motion) = angles.against(rot_amt) else { return Ok(None) };
    report.findings.add(motion::finding(motion, Some(ROT_STEP), "torus", report.whose));
    Ok(finder)
}
