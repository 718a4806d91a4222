//! The result for one program, recording or set of pictures.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use image::RgbImage;
use serde::Serialize;

use super::located::Located;
use super::snippet;
use super::sources::Sources;
use crate::compare::flip::Flip;
use crate::compare::{Comparison, FrameResult, Verdict};
use crate::diagnose::findings::Findings;

const HOW_TO_GET_LINES: &str = "To see each call's file and line, include envmap.h (see `envmap header`) and use \
    --run. On Linux, building with -g does as well.";

#[derive(Serialize)]
pub struct Outcome {
    /// `diff`'s, or for `check` "passed" or "failed".
    pub verdict: &'static str,
    /// The errors among `findings`, as the terminal shows them.
    pub causes: Vec<String>,
    pub findings: Vec<Located>,
    /// What was done or tolerated on the way.
    pub notes: Vec<String>,
    #[serde(rename = "reference")]
    pub name: String,
    /// Where the program ran.
    pub folder: Option<String>,
    pub renderer: String,
    /// The command that opens it in the window. `None` for pictures.
    pub inspect: Option<String>,
    #[serde(flatten)]
    pub compared: Option<Compared>,
    #[serde(skip)]
    pub is_failure: bool,
    /// Whether it is wrong by itself, and not only unlike the reference.
    #[serde(skip)]
    pub has_mistake: bool,
    /// What must be said beside the verdict.
    #[serde(skip)]
    pub caveat: &'static str,
}

#[derive(Serialize)]
pub struct Compared {
    pub against: Option<String>,
    pub sky: Option<String>,
    pub size: (u32, u32),
    pub compared_pixels: u64,
    pub differing_pixels: u64,
    pub largest_step: u8,
    pub worst_frame: u32,
    /// Of the worst frame.
    pub flip: Flip,
    pub frames: Vec<FrameResult>,
    /// "the book's" or "the reference's".
    #[serde(skip)]
    pub whose: &'static str,
}

/// Of the worst frame.
pub struct WorstFrame {
    pub actual: RgbImage,
    /// The reference's, and FLIP's error at each pixel.
    pub expected: Option<(RgbImage, Vec<f32>)>,
}

#[derive(Default)]
pub struct ReportBuilder {
    name: String,
    /// "the book's" or "the reference's".
    pub whose: &'static str,
    pub is_the_books: bool,
    pub against: Option<String>,
    /// Where the program ran.
    pub folder: Option<String>,
    pub sources: Sources,
    pub sky: Option<String>,
    pub is_sky_unchecked: bool,
    pub renderer: String,
    pub findings: Findings,
    /// `diff` may word a mistake as a difference, so its findings alone do not tell.
    pub fails_check: bool,
    notes: Vec<String>,
    /// The kinds of rounding that were allowed for.
    pub tolerated: BTreeSet<&'static str>,
    pub comparison: Comparison,
}

impl ReportBuilder {
    pub fn new(subject: &Path, whose: &'static str) -> Self {
        Self { name: subject.display().to_string(), whose, ..Self::default() }
    }

    pub fn note(&mut self, message: String) {
        if !self.notes.contains(&message) {
            self.notes.push(message);
        }
    }

    /// That of the worst frame so far. A finding can only make it worse.
    pub fn verdict(&self) -> Verdict {
        if self.findings.has_errors() { Verdict::Different } else { self.comparison.verdict() }
    }

    pub fn has_mistake(&self) -> bool {
        self.fails_check || self.findings.errors().any(|finding| finding.is_mistake)
    }

    /// With no comparison, as for `check`.
    pub fn into_findings(mut self) -> Outcome {
        let is_failure = self.findings.has_errors();
        let has_mistake = self.has_mistake();
        let in_order = std::mem::take(&mut self.findings).in_order();
        let findings: Vec<Located> = in_order.into_iter().map(|finding| Located::new(finding, &self.sources)).collect();
        if findings.iter().any(Located::lacks_a_line) {
            self.note(HOW_TO_GET_LINES.into());
        }
        let causes = findings.iter().filter(|finding| finding.is_error()).map(snippet::text).collect();
        let Self { name, folder, renderer, notes, .. } = self;
        let verdict = if is_failure { "failed" } else { "passed" };
        Outcome {
            verdict,
            causes,
            findings,
            notes,
            name,
            folder,
            renderer,
            inspect: None,
            compared: None,
            is_failure,
            has_mistake,
            caveat: "",
        }
    }

    pub fn finish(mut self) -> Result<(Outcome, WorstFrame)> {
        let verdict = self.verdict();
        if verdict == Verdict::Equivalent && !self.tolerated.is_empty() {
            let kinds: Vec<&str> = self.tolerated.iter().copied().collect();
            self.note(format!("Only rounding differs: {}.", kinds.join("; ")));
        }
        let caveat = if self.is_sky_unchecked { " (the sky's images were not checked)" } else { "" };
        if self.is_sky_unchecked {
            self.note("The sky's images were not checked: their files were not found. Pass --cube-map.".into());
        }
        let mut comparison = std::mem::take(&mut self.comparison);
        let (frames, compared_pixels) = (std::mem::take(&mut comparison.frames), comparison.compared_pixels);
        let worst = comparison.worst().with_context(|| format!("{} holds no frame to compare", self.name))?;
        let (worst_frame, actual, expected) = (worst.frame, worst.actual.clone(), worst.fitted_expected());
        if verdict != Verdict::Different && actual.pixels().all(|pixel| *pixel == actual[(0, 0)]) {
            self.note(format!("Both pictures are blank in frame {worst_frame}."));
        }
        let (flip, errors) = worst.flip().clone();
        let compared = Compared {
            against: self.against.take(),
            sky: self.sky.take(),
            size: actual.dimensions(),
            compared_pixels,
            differing_pixels: frames.iter().map(|frame| frame.differing_pixels).sum(),
            largest_step: frames.iter().map(|frame| frame.largest_step).max().unwrap_or(0),
            worst_frame,
            flip,
            frames,
            whose: self.whose,
        };
        let (verdict, is_failure) = (verdict.word(), verdict == Verdict::Different);
        let outcome = Outcome { verdict, is_failure, caveat, compared: Some(compared), ..self.into_findings() };
        Ok((outcome, WorstFrame { actual, expected: Some((expected, errors)) }))
    }
}

impl Compared {
    fn facts(&self) -> Vec<(&'static str, String)> {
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
        facts.extend(self.sky.clone().map(|sky| ("sky", sky)));
        facts
    }
}

impl Outcome {
    /// Each figure with its label.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = self.compared.as_ref().map(Compared::facts).unwrap_or_default();
        facts.extend(self.folder.clone().map(|folder| ("ran in", folder)));
        facts.push(("driver", self.renderer.clone()));
        facts
    }

    /// Each finding, with an empty line before and after.
    pub fn findings_text(&self) -> String {
        let text: String = self.findings.iter().map(|finding| format!("\n{}\n", snippet::text(finding))).collect();
        for_terminal(&if text.is_empty() { text } else { text + "\n" })
    }
}

/// Names and shader text come from the reader's program, and must not drive the terminal.
pub fn for_terminal(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}{}\n{}", self.verdict, for_terminal(&self.name), self.caveat, self.findings_text())?;
        for (label, text) in self.facts().into_iter().chain(self.notes.iter().map(|note| ("note", note.clone()))) {
            writeln!(formatter, "  {label:<7} {}", for_terminal(&text).replace('\n', "\n          "))?;
        }
        match &self.inspect {
            Some(command) => writeln!(formatter, "\nTo look at it: {}", for_terminal(command)),
            None => Ok(()),
        }
    }
}
