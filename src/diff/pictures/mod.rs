//! References that are only pictures: a screenshot, or a folder of numbered frames.

mod angle;
mod borders;
mod near_miss;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use image::{RgbImage, imageops};

use super::motion::Motion;
use super::{Ours, Tally, Verdict, symptoms};
use crate::assets::listing::list_paths;
use crate::assets::picture;
use crate::host::terminal::Progress;
use crate::host::{MAX_SIDE, Request};
use angle::AngleFinder;

fn open(path: &Path) -> Result<RgbImage> {
    let (width, height) = picture::dimensions(path)
        .context("a reference is an image, a folder of frames or an apitrace recording (for a program, use --run)")?;
    ensure!(
        width.max(height) <= MAX_SIDE,
        "{} is {width}x{height}, and the limit is {MAX_SIDE} a side",
        path.display()
    );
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

fn judge(ours: &mut Ours, frame: u32, theirs: RgbImage, path: &Path, tally: &mut Tally) -> Result<()> {
    let mine = ours.picture(frame, theirs.dimensions())?;
    let mut verdict = Verdict::of_pictures(&theirs, &mine);
    let needs_a_cause = tally.verdict() != Verdict::Different;
    let mut symptoms = None;
    if verdict == Verdict::Different && needs_a_cause {
        symptoms = Some(symptoms::describe(&theirs, &mine, &ours.coverage(frame, mine.dimensions())?));
    }
    if verdict == Verdict::Equivalent || symptoms.is_some() {
        let near_miss = near_miss::find(ours, frame, &theirs, &mine, tally.verdict() == Verdict::Identical)?;
        for cause in near_miss.into_iter().chain(symptoms) {
            verdict = Verdict::Different;
            tally.cause(cause);
        }
    }
    if verdict == Verdict::Different && image::ImageFormat::from_path(path).ok() == Some(image::ImageFormat::Jpeg) {
        tally.note("The reference is a JPEG, which changes pixels by itself. Save it as PNG.".into());
    }
    if verdict == Verdict::Equivalent {
        tally.note(
            "The differences are no larger than those between two drivers or JPEG decoders, in any 16x16 tile.".into(),
        );
    }
    tally.add(frame, verdict, theirs, mine);
    Ok(())
}

pub fn compare_image(path: &Path, request: &Request, frames: Option<&[u32]>, tally: &mut Tally) -> Result<()> {
    let whole = open(path)?;
    let mut ours = Ours::new(request, tally, |_| {})?;
    let guess = frames.map_or_else(|| number_in_name(path).unwrap_or(1).max(1), |frames| frames[0]);
    let theirs = match borders::find_scene(&whole, request.size, guess, &mut ours)? {
        Some(borders::Rect { x, y, width, height }) if (width, height) != whole.dimensions() => {
            tally.note(format!(
                "The scene is the {width}x{height} part at x={x}, y={y}; the rest was taken for window borders."
            ));
            imageops::crop_imm(&whole, x, y, width, height).to_image()
        }
        _ => whole,
    };
    if let Some((width, height)) = request.size {
        ensure!(
            (width, height) == theirs.dimensions(),
            "{} holds no scene of {width}x{height}; leave --size out, since the reference gives it",
            path.display()
        );
    }
    let frame = match frames {
        Some(&[frame]) => frame,
        Some(frames) => {
            let frame = angle::best_of(&mut ours, &theirs, frames)?.0;
            tally.note(format!("Of the frames given, frame {frame} fits best."));
            frame
        }
        None if ours.picture(guess, theirs.dimensions())? == theirs => guess,
        None if !Ours::may_choose_angle(request) => {
            let mut frames = vec![guess];
            frames.extend(1..=ours.studio.instance.scene.period().unwrap_or(0));
            angle::best_of(&mut ours, &theirs, &frames)?.0
        }
        None => {
            let found = AngleFinder::new(&mut ours, theirs.dimensions())?.frame_or_angle(&mut ours, &theirs)?;
            tally.note(found.to_string());
            ours.hold_angle(found.angle);
            found.frame
        }
    };
    judge(&mut ours, frame, theirs, path, tally)
}

fn numbered_frames(folder: &Path, tally: &mut Tally) -> Result<BTreeMap<u32, PathBuf>> {
    let images = picture::images_in(folder).with_context(|| format!("cannot read {}", folder.display()))?;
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
        tally.note(format!(
            "These have no frame number, and were not compared: {}.",
            list_paths(images.iter().filter(|path| number_in_name(path).is_none()))
        ));
    }
    if frames.contains_key(&0) {
        tally.note("The files count from 0, so file 0 was taken as frame 1.".into());
        return Ok(frames.into_iter().map(|(number, path)| (number.saturating_add(1), path)).collect());
    }
    Ok(frames)
}

pub fn compare_folder(folder: &Path, request: &Request, wanted: Option<&[u32]>, tally: &mut Tally) -> Result<()> {
    let all = numbered_frames(folder, tally)?;
    let pick =
        |frame: &u32| all.get_key_value(frame).with_context(|| format!("{} has no frame {frame}", folder.display()));
    let frames: Vec<(&u32, &PathBuf)> =
        wanted.map_or_else(|| Ok(all.iter().collect()), |wanted| wanted.iter().map(pick).collect())?;
    let mut ours = Ours::new(request, tally, |_| {})?;
    let mut finder = if Ours::may_choose_angle(request) { finder_if_by_clock(&all, &mut ours, tally)? } else { None };
    let mut progress = Progress::new("comparing", frames.len());
    for (&frame, path) in frames {
        let theirs = open(path)?;
        ensure!(
            request.size.is_none_or(|size| size == theirs.dimensions()),
            "{} is not of that --size; leave it out, since the reference gives it",
            path.display()
        );
        if let Some(finder) = &mut finder {
            let angle = finder.angle(&mut ours, &theirs)?;
            ours.hold_angle(Some(angle));
        }
        judge(&mut ours, frame, theirs, path, tally)?;
        progress.advance();
    }
    Ok(())
}

/// If the first frames fit only at other angles, says how they turn.
fn finder_if_by_clock(
    frames: &BTreeMap<u32, PathBuf>,
    ours: &mut Ours,
    tally: &mut Tally,
) -> Result<Option<AngleFinder>> {
    let mut all_fit = true;
    for (&frame, path) in frames.iter().take(2) {
        let theirs = open(path)?;
        let mine = ours.picture(frame, theirs.dimensions())?;
        all_fit &= Verdict::of_pictures(&theirs, &mine) != Verdict::Different
            && near_miss::find(ours, frame, &theirs, &mine, false)?.is_none();
    }
    if all_fit {
        return Ok(None);
    }
    let (mut finder, mut samples) = (None, Vec::new());
    for (&frame, path) in frames.iter().take(10) {
        let theirs = open(path)?;
        let finder = match &mut finder {
            Some(finder) => finder,
            None => finder.insert(AngleFinder::new(ours, theirs.dimensions())?),
        };
        let angle = finder.angle(ours, &theirs)?;
        ours.hold_angle(Some(angle));
        if Verdict::of_pictures(&theirs, &ours.picture(frame, theirs.dimensions())?) == Verdict::Different {
            break;
        }
        samples.push((frame, angle));
    }
    ours.hold_angle(None);
    let motion = Motion::of(&samples, 1e-4);
    samples.first().and_then(|&first| motion.describe(first)).into_iter().for_each(|cause| tally.cause(cause));
    Ok(finder.filter(|_| matches!(motion, Motion::ByClock { .. })))
}
