//! What is told of one draw, in the panel and as JSON.

use serde::Serialize;

use super::code::CodeLine;
use super::findings::Remark;
use crate::replay::pictures::Picture;

/// A draw's entry in the list.
#[derive(Clone, Serialize)]
pub struct Row {
    pub location: Option<CodeLine>,
    /// Innermost first.
    pub callers: Vec<CodeLine>,
    /// With its arguments' values.
    pub call: String,
    /// Such as "625 of 3456 vertices, as GL_TRIANGLES".
    pub summary: String,
    /// Such as "the window".
    pub target: String,
    /// Why it paints nothing, if it does not.
    pub unseen: Option<String>,
    pub findings: Vec<Remark>,
    /// Whether its own line draws other objects too, so that its caller's tells more.
    #[serde(skip)]
    pub is_in_a_helper: bool,
}

#[derive(Serialize)]
pub struct Draw {
    #[serde(flatten)]
    pub row: Row,
    pub shaders: Vec<Shader>,
    pub attributes: Vec<Fact>,
    pub uniforms: Vec<Fact>,
    pub textures: Vec<Texture>,
    /// Only what is not GL's default.
    pub state: Vec<Fact>,
}

#[derive(Serialize)]
pub struct Shader {
    pub stage: &'static str,
    pub name: String,
    /// `None` if saving its file changes the picture.
    pub why_not_live: Option<String>,
}

/// One value that a draw uses.
#[derive(Default, Serialize)]
pub struct Fact {
    pub name: String,
    /// In words, such as "60 degrees, aspect 1.5, from 0.1 to 1000", or else its numbers.
    pub text: String,
    /// A matrix comes column by column.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub value: Vec<f32>,
    /// The line that set it.
    pub location: Option<CodeLine>,
    /// The call that set it, or why there is none.
    pub set_by: String,
    /// A matrix, row by row.
    #[serde(skip)]
    pub rows: Vec<Vec<f32>>,
}

#[derive(Serialize)]
pub struct Texture {
    /// Its sampler's name, and the line that bound it.
    #[serde(flatten)]
    pub binding: Fact,
    /// The line that loaded it, or drew into it.
    pub filled_at: Option<CodeLine>,
    #[serde(skip)]
    pub pictures: Vec<Picture>,
}

impl Row {
    /// Such as "main.cpp:114, from main.cpp:165".
    pub fn place(&self) -> String {
        match (&self.location, self.callers.first()) {
            (Some(own), Some(caller)) => format!("{own}, from {caller}"),
            (Some(own), None) => own.to_string(),
            (None, _) => self.call.clone(),
        }
    }

    /// The line of C++ that best tells which object it is.
    pub fn code(&self) -> &str {
        let line = self.callers.first().filter(|_| self.is_in_a_helper).or(self.location.as_ref());
        line.map_or("", |line| &line.code)
    }
}
