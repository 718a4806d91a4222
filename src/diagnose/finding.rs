//! One mistake: what it is, the call or shader line that made it, and how to fix it.

use std::rc::Rc;

use gl::types::{GLenum, GLuint};
use nalgebra_glm::DMat4;
use serde::Serialize;

use super::faces::FaceFlaw;
use crate::assets::shader::ShaderStage;
use crate::replay::history::Played;
use crate::replay::slots::Slot;
use crate::replay::state::switches::Switch;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It is certainly a mistake.
    Error,
    /// It is probably not meant, or works by luck.
    Warning,
}

#[derive(Clone)]
pub enum Site {
    Call(Rc<Played>),
    Shader(ShaderLine),
}

#[derive(Clone)]
pub struct ShaderLine {
    pub stage: Option<ShaderStage>,
    /// The whole shader.
    pub text: Rc<str>,
    /// From 1.
    pub line: usize,
    /// The word in it to mark, if not all of it.
    pub word: Option<String>,
    /// The `glShaderSource` call.
    pub sent_by: Option<Rc<Played>>,
}

/// A site, and what to say beneath it.
#[derive(Clone)]
pub struct Mark {
    pub site: Site,
    pub label: String,
}

#[derive(Clone, Serialize)]
pub struct Edit {
    pub before: String,
    pub after: String,
}

/// Something that a draw reads.
#[derive(Clone, Debug, PartialEq)]
pub enum Aspect {
    Everything,
    Shaders,
    Uniform(String),
    /// By location.
    Attribute(GLuint),
    /// The draw call's own arguments, and the indices.
    Primitives,
    /// These three go by the sampler's name. The first covers the other two.
    Texture(String),
    Texels(String),
    Filtering(String, GLenum),
    Switch(Switch),
    Target,
}

/// What must be overridden to remove a finding. Two findings that share one are one mistake.
#[derive(Clone, PartialEq)]
pub enum Subject {
    /// An aspect of the draw at this place in the frame.
    Draw(u64, Aspect),
    /// A piece of GL's state, in whichever draw reads it.
    State(Slot),
    /// A switch or a uniform, wherever it has the first value and should have the second.
    Value(Aspect, Vec<f64>, Vec<f64>),
    /// Matrices that are the right ones times this factor, on their left or on their right.
    LeftFactor(Box<DMat4>),
    RightFactor(Box<DMat4>),
    /// A matrix that is the right one, rotated by this angle.
    Rotation(f64),
    /// Uniforms that are one number, wherever they have the first value and should have the second.
    Number(f64, f64),
    /// The draw at this place, which the reference does not make.
    ExtraDraw(u64),
    /// The uniforms that are not sent again for the draw at this place.
    NotSentAgain(u64),
    /// The reference's call of this number, which the program lacks.
    MissingCall(u64),
    /// A sky's faces.
    Faces(Vec<FaceFlaw>),
}

#[derive(Clone)]
pub struct Finding {
    /// These never change, so that scripts can count them.
    pub id: &'static str,
    pub severity: Severity,
    /// Code is set between backticks, here and in every other text.
    pub message: String,
    pub guilty: Option<Mark>,
    pub related: Vec<Mark>,
    pub notes: Vec<String>,
    /// `None` where no fix is sure to be right.
    pub fix: Option<String>,
    pub edit: Option<Edit>,
    /// What to call the draws that it spoils.
    pub draws: Vec<String>,
    /// The first and the last that were seen to show it.
    pub frames: (u32, u32),
    /// Wrong by itself, and not only unlike the reference.
    pub is_mistake: bool,
    /// It tells that two things disagree, and a reference would tell which is wrong.
    pub is_tentative: bool,
    /// Whether an override of it has given the reference's pixels.
    pub is_proved: bool,
    pub subjects: Vec<Subject>,
    /// The place of the draw that it was found in.
    pub draw_place: u64,
}

impl Finding {
    pub fn error(id: &'static str, frame: u32, message: impl Into<String>) -> Self {
        Self {
            id,
            severity: Severity::Error,
            message: message.into(),
            guilty: None,
            related: Vec::new(),
            notes: Vec::new(),
            fix: None,
            edit: None,
            draws: Vec::new(),
            frames: (frame, frame),
            is_mistake: false,
            is_tentative: false,
            is_proved: false,
            subjects: Vec::new(),
            draw_place: 0,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn error_if(self, is_certain: bool) -> Self {
        Self { severity: if is_certain { Severity::Error } else { Severity::Warning }, ..self }
    }

    pub fn tentative(self) -> Self {
        Self { is_tentative: true, ..self }
    }

    /// Blames a call, if there is one and the program itself made it.
    pub fn at(mut self, call: Option<&Rc<Played>>, label: impl Into<String>) -> Self {
        if let Some(played) = call.filter(|played| !played.call.is_fake) {
            self.guilty = Some(Mark { site: Site::Call(played.clone()), label: label.into() });
        }
        self
    }

    pub fn at_line(self, line: ShaderLine, label: impl Into<String>) -> Self {
        Self { guilty: Some(Mark { site: Site::Shader(line), label: label.into() }), ..self }
    }

    pub fn related(mut self, call: Option<&Rc<Played>>, label: impl Into<String>) -> Self {
        if let Some(played) = call.filter(|played| !played.call.is_fake) {
            self.related.push(Mark { site: Site::Call(played.clone()), label: label.into() });
        }
        self
    }

    pub fn related_line(mut self, line: ShaderLine, label: impl Into<String>) -> Self {
        self.related.push(Mark { site: Site::Shader(line), label: label.into() });
        self
    }

    /// A line of it that begins with four spaces is code.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    /// Of the draw that it was found in.
    pub fn spoils(self, aspect: Aspect) -> Self {
        let place = self.draw_place;
        self.about(Subject::Draw(place, aspect))
    }

    pub fn concerns(self, slot: Slot) -> Self {
        self.about(Subject::State(slot))
    }

    pub fn about(mut self, subject: Subject) -> Self {
        self.subjects.push(subject);
        self
    }

    pub fn guilty_call(&self) -> Option<&Rc<Played>> {
        self.guilty.as_ref()?.site.call()
    }
}

impl Site {
    pub fn call(&self) -> Option<&Rc<Played>> {
        let Self::Call(played) = self else { return None };
        Some(played)
    }

    /// Whether both are one statement of the program, in whichever frame.
    pub fn is_same_line(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Call(a), Self::Call(b)) if a.call.lines.is_empty() => (a.name(), a.place) == (b.name(), b.place),
            (Self::Call(a), Self::Call(b)) => (a.name(), a.call.lines.first()) == (b.name(), b.call.lines.first()),
            (Self::Shader(a), Self::Shader(b)) => (a.line, &a.text) == (b.line, &b.text),
            _ => false,
        }
    }
}
