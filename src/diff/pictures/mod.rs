//! References that are only pictures: a screenshot, or a folder of numbered frames.

mod angle;
mod borders;
mod near_miss;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use image::{RgbImage, imageops};

use super::cause::{Cause, Fault};
use super::motion::Angles;
use super::outcome::{Tally, Verdict};
use super::standard::Standard;
use super::symptoms;
use crate::assets::listing::list_paths;
use crate::assets::picture;
use crate::host::MAX_SIDE;
use crate::host::terminal::Progress;
use crate::math::rot_amt;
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

fn judge(standard: &mut Standard, frame: u32, theirs: RgbImage, path: &Path, tally: &mut Tally) -> Result<()> {
    let mine = standard.picture(frame, theirs.dimensions())?;
    let mut verdict = Verdict::of_pictures(&theirs, &mine);
    let needs_a_cause = !tally.has(|fault| matches!(fault, Fault::Symptom(_)));
    let mut symptoms = None;
    if verdict == Verdict::Different && needs_a_cause {
        symptoms = Some(symptoms::describe(&theirs, &mine, &standard.coverage(frame, mine.dimensions())?));
    }
    if verdict == Verdict::Equivalent || symptoms.is_some() {
        let near_miss = near_miss::find(standard, frame, &theirs, &mine, tally.is_unblemished())?;
        for cause in near_miss.into_iter().chain(symptoms) {
            verdict = Verdict::Different;
            tally.cause(Cause::new(Fault::Symptom(cause), frame));
        }
    }
    if verdict == Verdict::Different && image::ImageFormat::from_path(path).ok() == Some(image::ImageFormat::Jpeg) {
        tally.note("The reference is a JPEG, which changes pixels by itself. Save it as PNG.".into());
    }
    if verdict == Verdict::Different {
        tally.note("A picture shows only symptoms. `envmap diff --run PROGRAM` can name the cause.".into());
    }
    if verdict == Verdict::Equivalent {
        tally.note(
            "The differences are no larger than those between two drivers or JPEG decoders, in any 16x16 tile.".into(),
        );
    }
    tally.add(frame, verdict, theirs, mine);
    Ok(())
}

pub fn compare_image(
    path: &Path,
    standard: &mut Standard,
    size: Option<(u32, u32)>,
    frames: Option<&[u32]>,
    tally: &mut Tally,
) -> Result<()> {
    let whole = open(path)?;
    let guess = frames.map_or_else(|| number_in_name(path).unwrap_or(1).max(1), |frames| frames[0]);
    let theirs = match borders::find_scene(&whole, size, guess, standard)? {
        Some(borders::Rect { x, y, width, height }) if (width, height) != whole.dimensions() => {
            tally.note(format!(
                "The scene is the {width}x{height} part at x={x}, y={y}; the rest was taken for window borders."
            ));
            imageops::crop_imm(&whole, x, y, width, height).to_image()
        }
        _ => whole,
    };
    if let Some((width, height)) = size {
        ensure!(
            (width, height) == theirs.dimensions(),
            "{} holds no scene of {width}x{height}; leave --size out, since the reference gives it",
            path.display()
        );
    }
    let frame = match frames {
        Some(&[frame]) => frame,
        Some(frames) => {
            let frame = angle::best_of(standard, &theirs, frames)?.0;
            tally.note(format!("Of the frames given, frame {frame} fits best."));
            frame
        }
        None if standard.picture(guess, theirs.dimensions())? == theirs => guess,
        None if !standard.may_choose_angle() => {
            let mut frames = vec![guess];
            frames.extend(1..=standard.studio().and_then(|studio| studio.instance.scene.period()).unwrap_or(0));
            angle::best_of(standard, &theirs, &frames)?.0
        }
        None => {
            let found = AngleFinder::new(standard, theirs.dimensions())?.frame_or_angle(standard, &theirs)?;
            tally.note(found.to_string());
            standard.hold_angle(found.angle);
            found.frame
        }
    };
    judge(standard, frame, theirs, path, tally)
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

pub fn compare_folder(
    folder: &Path,
    standard: &mut Standard,
    size: Option<(u32, u32)>,
    wanted: Option<&[u32]>,
    tally: &mut Tally,
) -> Result<()> {
    let all = numbered_frames(folder, tally)?;
    let pick =
        |frame: &u32| all.get_key_value(frame).with_context(|| format!("{} has no frame {frame}", folder.display()));
    let frames: Vec<(&u32, &PathBuf)> =
        wanted.map_or_else(|| Ok(all.iter().collect()), |wanted| wanted.iter().map(pick).collect())?;
    let mut finder =
        if standard.may_choose_angle() { finder_if_turned_otherwise(&all, standard, tally)? } else { None };
    let mut progress = Progress::new("comparing", frames.len());
    for (&frame, path) in frames {
        let theirs = open(path)?;
        ensure!(
            size.is_none_or(|size| size == theirs.dimensions()),
            "{} is not of that --size; leave it out, since the reference gives it",
            path.display()
        );
        if let Some(finder) = &mut finder {
            let angle = finder.angle(standard, &theirs)?;
            standard.hold_angle(Some(angle));
        }
        judge(standard, frame, theirs, path, tally)?;
        progress.advance();
    }
    tally.say_whether_all_else_matches();
    Ok(())
}

/// If the first frames fit only at other angles, says how they turn.
fn finder_if_turned_otherwise(
    frames: &BTreeMap<u32, PathBuf>,
    standard: &mut Standard,
    tally: &mut Tally,
) -> Result<Option<AngleFinder>> {
    let mut all_fit = true;
    for (&frame, path) in frames.iter().take(2) {
        let theirs = open(path)?;
        let mine = standard.picture(frame, theirs.dimensions())?;
        all_fit &= Verdict::of_pictures(&theirs, &mine) != Verdict::Different
            && near_miss::find(standard, frame, &theirs, &mine, false)?.is_none();
    }
    if all_fit {
        return Ok(None);
    }
    let (mut finder, mut samples) = (None, Vec::new());
    for (&frame, path) in frames.iter().take(10) {
        let theirs = open(path)?;
        let finder = match &mut finder {
            Some(finder) => finder,
            None => finder.insert(AngleFinder::new(standard, theirs.dimensions())?),
        };
        let angle = finder.angle(standard, &theirs)?;
        standard.hold_angle(Some(angle));
        if Verdict::of_pictures(&theirs, &standard.picture(frame, theirs.dimensions())?) == Verdict::Different {
            break;
        }
        samples.push((frame, angle));
    }
    standard.hold_angle(None);
    // Half a turn looks the same.
    let angles = Angles { samples, precision: 1e-4, period: std::f32::consts::PI };
    let Some(motion) = angles.against(rot_amt) else { return Ok(None) };
    let fault = Fault::Motion { motion, right_step: Some(0.01), all_else_matches: None };
    tally.cause(Cause { draws: vec!["torus".into()], ..Cause::new(fault, 1) });
    Ok(finder)
}
