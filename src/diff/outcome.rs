//! Adds up a comparison frame by frame, keeping only the worst pair of pictures, and words the result.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use image::RgbImage;
use serde::Serialize;

use super::pixels::{self, Difference, Flip};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Identical,
    Equivalent,
    Different,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Identical => "identical",
            Self::Equivalent => "equivalent",
            Self::Different => "different",
        }
    }

    /// For two pictures that may come from different drivers.
    pub fn of_pictures(theirs: &RgbImage, ours: &RgbImage) -> Self {
        match () {
            () if theirs == ours => Self::Identical,
            () if pixels::beyond_rounding(theirs, ours).is_none() => Self::Equivalent,
            () => Self::Different,
        }
    }
}

#[derive(Clone, Copy, Serialize)]
pub struct FrameResult {
    pub frame: u32,
    pub verdict: Verdict,
    pub differing_pixels: u64,
    pub largest_step: u8,
}

#[derive(Serialize)]
pub struct Outcome {
    pub verdict: Verdict,
    /// Why it differs from the book, the first cause first.
    pub causes: Vec<String>,
    /// What was done or excused on the way.
    pub notes: Vec<String>,
    pub reference: String,
    pub sky: Option<String>,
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
    pub theirs: RgbImage,
    pub ours: RgbImage,
    /// FLIP's error at each pixel.
    pub errors: Vec<f32>,
}

pub struct Tally {
    reference: String,
    pub sky: Option<String>,
    pub renderer: String,
    causes: Vec<String>,
    notes: Vec<String>,
    frames: Vec<FrameResult>,
    compared_pixels: u64,
    /// Its rank, its number and its pictures.
    worst: Option<((Verdict, u64), u32, [RgbImage; 2])>,
    /// Set by a fault that the pixels cannot show.
    is_condemned: bool,
}

fn push_once(list: &mut Vec<String>, message: String) {
    if !list.contains(&message) {
        list.push(message);
    }
}

impl Tally {
    pub fn new(reference: &Path) -> Self {
        Self {
            reference: reference.display().to_string(),
            sky: None,
            renderer: String::new(),
            causes: Vec::new(),
            notes: Vec::new(),
            frames: Vec::new(),
            compared_pixels: 0,
            worst: None,
            is_condemned: false,
        }
    }

    pub fn note(&mut self, message: String) {
        push_once(&mut self.notes, message);
    }

    pub fn cause(&mut self, message: String) {
        push_once(&mut self.causes, message);
    }

    pub fn condemn(&mut self, cause: String) {
        self.is_condemned = true;
        self.cause(cause);
    }

    /// That of the worst frame so far.
    pub fn verdict(&self) -> Verdict {
        self.worst.as_ref().map_or(Verdict::Identical, |((verdict, _), ..)| *verdict)
    }

    pub fn add(&mut self, frame: u32, verdict: Verdict, theirs: RgbImage, ours: RgbImage) {
        let Difference { pixels, largest_step, total } = Difference::between(&theirs, &ours);
        self.frames.push(FrameResult { frame, verdict, differing_pixels: pixels, largest_step });
        self.compared_pixels += u64::from(ours.width()) * u64::from(ours.height());
        if self.worst.as_ref().is_none_or(|(rank, ..)| (verdict, total) > *rank) {
            self.worst = Some(((verdict, total), frame, [theirs, ours]));
        }
    }

    pub fn finish(self) -> Result<(Outcome, Worst)> {
        let Self { reference, sky, renderer, causes, notes, frames, compared_pixels, .. } = self;
        let ((verdict, _), worst_frame, [theirs, ours]) =
            self.worst.with_context(|| format!("{reference} holds no frame to compare"))?;
        let (flip, errors) = pixels::flip(&theirs, &ours);
        let outcome = Outcome {
            verdict: if self.is_condemned { Verdict::Different } else { verdict },
            causes,
            notes,
            reference,
            sky,
            renderer,
            size: ours.dimensions(),
            compared_pixels,
            differing_pixels: frames.iter().map(|frame| frame.differing_pixels).sum(),
            largest_step: frames.iter().map(|frame| frame.largest_step).max().unwrap_or(0),
            worst_frame,
            flip,
            frames,
        };
        Ok((outcome, Worst { theirs, ours, errors }))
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
        facts.extend(self.sky.clone().map(|sky| ("sky", sky)));
        facts.push(("driver", self.renderer.clone()));
        facts
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{}: {}", self.verdict.word(), self.reference)?;
        let causes = self.causes.iter().map(|cause| ("cause", cause.clone()));
        let notes = self.notes.iter().map(|note| ("note", note.clone()));
        for (label, text) in causes.chain(self.facts()).chain(notes) {
            // Shader text comes from the reference, and must not drive the terminal.
            let text = text.replace(|c: char| c.is_control() && c != '\n', " ").replace('\n', "\n          ");
            writeln!(formatter, "  {label:<7} {text}")?;
        }
        Ok(())
    }
}
