//! Names the cause of a difference by experiment. Both programs become a `Setup`: all that their
//! two draw calls use. One aspect at a time is then moved from one setup to the other, and redrawn.
//! An aspect that changes no pixel is harmless, however different it looks, so there is no list of
//! known mistakes to fall outside of.

mod aspects;
mod cube_map;
mod geometry;
mod matrices;
mod reading;
mod redraw;
mod repair;
mod setup;
mod shading;
mod trial;

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::Result;
use image::RgbImage;

use super::pixels::Difference;
use super::recording::tracker::{RecordedFrame, Tracker};
use crate::assets::Mesh;
use crate::assets::sky::Sky;
use crate::host::studio::Studio;
use aspects::{Aspect, Weight};
use reading::Reader;
use redraw::Redraw;
use setup::Book;
use trial::Trial;

pub enum Finding {
    /// Every differing pixel is accounted for, by these.
    Rounding(Vec<String>),
    Causes(Vec<String>),
    /// With what stood in the way, if that is known.
    Unexplained(Option<String>),
}

pub struct Explainer {
    book: Book,
    reader: Reader,
    redraw: Redraw,
    not_followed: Vec<String>,
    /// Rounding is described once, not in every frame.
    noted: HashSet<Aspect>,
    /// How the torus turns, if the first frames show that to be wrong.
    pub wrong_motion: Option<String>,
}

impl Explainer {
    pub fn new(studio: &mut Studio, sky: Sky, model: Option<&Mesh>, recording: &Tracker) -> Self {
        let not_followed = recording.not_followed.iter().cloned().collect();
        Self {
            book: Book::new(studio, sky, model),
            reader: Reader::default(),
            redraw: Redraw::default(),
            not_followed,
            noted: HashSet::new(),
            wrong_motion: None,
        }
    }

    /// The torus's angle in a recorded frame, if it turns about x.
    pub fn angle_in(&mut self, frame: &RecordedFrame, studio: &mut Studio) -> Option<f32> {
        let book = self.book.setup(studio, frame.number, (1, 1));
        matrices::angle(&self.reader.read(frame, &book).parts[setup::TORUS], &book.parts[setup::TORUS])
    }

    /// `reproduces` says whether a picture is the one that the recording replays to.
    pub fn explain(
        &mut self,
        frame: &RecordedFrame,
        studio: &mut Studio,
        ours: &RgbImage,
        reproduces: &mut dyn FnMut(&RgbImage) -> Result<bool>,
    ) -> Result<Finding> {
        let book = self.book.setup(studio, frame.number, ours.dimensions());
        let theirs = self.reader.read(frame, &book);
        let mut trial = Trial::new(&mut self.redraw, book.clone(), theirs, ours);
        // The experiments say nothing of a picture that they cannot redraw.
        let is_faithful = reproduces(trial.their_picture())?;
        if !is_faithful && !self.not_followed.is_empty() {
            return Ok(Finding::Unexplained(Some(format!(
                "The program makes calls that the book's does not, and envmap cannot follow them: {}.",
                self.not_followed.join(", ")
            ))));
        }
        if trial.draw(&book) != *ours {
            return Ok(Finding::Unexplained(Some(
                "With these options our side is too far from the book's program to compare draw calls.".into(),
            )));
        }

        let (mut causes, mut suspects, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        let mut excused = trial.theirs.clone();
        for aspect in Aspect::all() {
            let Some((weight, description)) = aspect.compare(&trial.theirs, &trial.book, self.wrong_motion.as_deref())
            else {
                continue;
            };
            if weight == Weight::Rounding && self.noted.contains(&aspect) {
                aspect.copy(&trial.book, &mut excused);
                continue;
            }
            let alone = trial.draw(&trial.book_with(aspect));
            let is_noise = weight == Weight::Rounding || (weight == Weight::Arithmetic && trial.is_noise(&alone));
            if alone == *ours {
                // Their shaders are a better baseline than ours, since they treat wrong data as theirs do.
                if matches!(aspect, Aspect::Shaders(_)) {
                    aspect.copy(&trial.theirs, &mut trial.book);
                }
            } else if is_noise {
                aspect.copy(&trial.book, &mut excused);
                if self.noted.insert(aspect) {
                    let Difference { pixels, largest_step, .. } = Difference::between(&alone, ours);
                    let what = if weight == Weight::Rounding { description } else { aspect.same_result() };
                    notes.push(format!(
                        "Rounding: {what} By itself that moves {pixels} pixels of frame {}, by up to {largest_step}.",
                        frame.number
                    ));
                }
            } else {
                // What two choices do together may be right, though each would be wrong in the book's program.
                let list = if trial.matters_in_theirs(aspect) { &mut causes } else { &mut suspects };
                list.push((aspect, description));
            }
        }

        let rest = trial.draw(&excused);
        if causes.is_empty() && trial.is_noise(&rest) {
            if is_faithful {
                notes.extend(self.noted.is_empty().then(|| {
                    "Rounding: the draw calls differ from the book's only in ways that move a few pixels.".to_owned()
                }));
                return Ok(Finding::Rounding(notes));
            }
            let remarks = &trial.theirs.remarks;
            return Ok(if remarks.is_empty() { Finding::Unexplained(None) } else { Finding::Causes(remarks.clone()) });
        }
        // Two faults can each hide the other, as when both leave the window black.
        let found = if causes.is_empty() { suspects } else { causes };
        // With the wrong program in use, the matrices land in the wrong places too.
        let shares_program = Rc::ptr_eq(&trial.theirs.parts[0].shading, &trial.theirs.parts[1].shading);
        let mut messages: Vec<String> = Vec::new();
        for (aspect, description) in found {
            let message = match aspect {
                Aspect::Shaders(part) if trial.theirs.parts[part].shading.linked.is_ok() => {
                    repair::describe(&mut trial, part)
                }
                Aspect::Matrix(..) if shares_program => continue,
                _ => description,
            };
            messages.extend(Some(message).filter(|message| !messages.contains(message)));
        }
        messages.extend(trial.theirs.remarks.iter().filter(|_| !is_faithful).cloned());
        Ok(if messages.is_empty() { Finding::Unexplained(None) } else { Finding::Causes(messages) })
    }
}
