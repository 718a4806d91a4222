//! Adds up a comparison frame by frame, keeping only the worst pair of pictures, and words the result.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use image::{RgbImage, imageops};
use serde::Serialize;

use crate::capture::pictures::is_blank;
use crate::compare::pixels::{self, Flip};
use crate::compare::{Comparison, Exhibit, FrameResult, Verdict};
use crate::diagnose::cause::{self, Cause, Fault, Finding};

#[derive(Serialize)]
pub struct Outcome {
    pub verdict: Verdict,
    /// Why it differs, as text and as data.
    pub causes: Vec<String>,
    pub findings: Vec<Finding>,
    /// What was done or excused on the way.
    pub notes: Vec<String>,
    pub reference: String,
    pub against: Option<String>,
    /// Where the program ran.
    pub folder: Option<String>,
    /// "the book's" or "the reference's".
    #[serde(skip)]
    pub whose: &'static str,
    pub sky: Option<String>,
    #[serde(skip)]
    pub is_sky_unchecked: bool,
    pub renderer: String,
    pub size: (u32, u32),
    pub compared_pixels: u64,
    pub differing_pixels: u64,
    pub largest_step: u8,
    pub worst_frame: u32,
    /// Of the worst frame.
    pub flip: Flip,
    pub frames: Vec<FrameResult>,
}

pub struct Worst {
    pub actual: RgbImage,
    pub expected: RgbImage,
    /// FLIP's error at each pixel.
    pub errors: Vec<f32>,
}

#[derive(Default)]
pub struct ReportBuilder {
    reference: String,
    whose: &'static str,
    pub against: Option<String>,
    /// Where the program ran.
    pub folder: Option<String>,
    pub sky: Option<String>,
    pub renderer: String,
    causes: Vec<Cause>,
    notes: Vec<String>,
    /// The kinds of rounding that were allowed for.
    pub tolerated: BTreeSet<&'static str>,
    pub is_sky_unchecked: bool,
    pub comparison: Comparison,
    /// The best that the way of comparing allows.
    pub best_verdict: Verdict,
}

impl ReportBuilder {
    pub fn new(reference: &Path, whose: &'static str) -> Self {
        Self { reference: reference.display().to_string(), whose, ..Self::default() }
    }

    pub fn note(&mut self, message: String) {
        if !self.notes.contains(&message) {
            self.notes.push(message);
        }
    }

    pub fn cause(&mut self, cause: Cause) {
        self.causes.retain(|known| !matches!(known.fault, Fault::NotFound { .. }));
        cause::add(&mut self.causes, cause);
    }

    pub fn replace_causes(&mut self, cause: Cause) {
        self.causes = vec![cause];
    }

    pub fn has(&self, is_it: impl Fn(&Fault) -> bool) -> bool {
        self.causes.iter().any(|cause| is_it(&cause.fault))
    }

    pub fn has_causes(&self) -> bool {
        !self.causes.is_empty()
    }

    /// For when frames that turn wrongly have been compared at their own angles too.
    pub fn say_whether_all_else_matches(&mut self) {
        let is_alone = self.causes.len() == 1;
        for cause in &mut self.causes {
            if let Fault::Motion { all_else_matches, .. } = &mut cause.fault {
                *all_else_matches = Some(is_alone);
            }
        }
    }

    /// That of the worst frame so far. A cause can only make it worse.
    pub fn verdict(&self) -> Verdict {
        if self.has_causes() { Verdict::Different } else { self.comparison.verdict().max(self.best_verdict) }
    }

    pub fn finish(mut self) -> Result<(Outcome, Worst)> {
        let verdict = self.verdict();
        if verdict == Verdict::Equivalent && !self.tolerated.is_empty() {
            let kinds: Vec<&str> = self.tolerated.iter().copied().collect();
            self.note(format!("Only rounding differs: {}.", kinds.join("; ")));
        }
        if self.is_sky_unchecked {
            self.note("The sky's images were not checked: their files were not found. Pass --cube-map.".into());
        }
        if verdict != Verdict::Different && self.comparison.exhibits.iter().all(|exhibit| is_blank(&exhibit.actual)) {
            self.note("Both pictures are blank.".into());
        }
        let Self {
            reference,
            against,
            folder,
            whose,
            sky,
            renderer,
            causes,
            notes,
            mut comparison,
            is_sky_unchecked,
            ..
        } = self;
        let findings: Vec<Finding> = causes.iter().map(|cause| cause.finding(whose)).collect();
        let (frames, compared_pixels) = (std::mem::take(&mut comparison.frames), comparison.compared_pixels);
        let Exhibit { frame: worst_frame, actual, mut expected, .. } =
            comparison.into_worst().with_context(|| format!("{reference} holds no frame to compare"))?;
        if expected.dimensions() != actual.dimensions() {
            expected = imageops::thumbnail(&expected, actual.width(), actual.height());
        }
        let (flip, errors) = pixels::flip(&actual, &expected);
        let outcome = Outcome {
            verdict,
            causes: findings.iter().map(Finding::text).collect(),
            findings,
            against,
            folder,
            whose,
            notes,
            reference,
            sky,
            is_sky_unchecked,
            renderer,
            size: expected.dimensions(),
            compared_pixels,
            differing_pixels: frames.iter().map(|frame| frame.differing_pixels).sum(),
            largest_step: frames.iter().map(|frame| frame.largest_step).max().unwrap_or(0),
            worst_frame,
            flip,
            frames,
        };
        Ok((outcome, Worst { actual, expected, errors }))
    }
}

impl Outcome {
    /// Each figure with its label.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let differing = self.frames.iter().filter(|frame| frame.differing_pixels > 0).count();
        let Self { differing_pixels, compared_pixels, largest_step, worst_frame, size: (width, height), flip, .. } =
            self;
        let mut facts = vec![
            ("frames", format!("{differing} of {} differ, at {width}x{height}", self.frames.len())),
            (
                "pixels",
                format!("{differing_pixels} of {compared_pixels} differ; the largest step is {largest_step} of 255"),
            ),
            (
                "FLIP",
                format!(
                    "mean {:.4}, max {:.4}, in frame {worst_frame} (0 is the same, 1 the worst)",
                    flip.mean, flip.max
                ),
            ),
        ];
        facts.extend(self.against.clone().map(|against| ("against", against)));
        facts.extend(self.folder.clone().map(|folder| ("ran in", folder)));
        facts.extend(self.sky.clone().map(|sky| ("sky", sky)));
        facts.push(("driver", self.renderer.clone()));
        facts
    }
}

/// Names and shader text come from the reference, and must not drive the terminal.
pub fn for_terminal(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let caveat = if self.is_sky_unchecked { " (the sky's images were not checked)" } else { "" };
        writeln!(formatter, "{}: {}{caveat}", self.verdict.word(), for_terminal(&self.reference))?;
        let causes = self.causes.iter().map(|cause| ("cause", cause.clone()));
        let notes = self.notes.iter().map(|note| ("note", note.clone()));
        for (label, text) in causes.chain(self.facts()).chain(notes) {
            let text = for_terminal(&text).replace('\n', "\n          ");
            writeln!(formatter, "  {label:<7} {text}")?;
        }
        Ok(())
    }
}
