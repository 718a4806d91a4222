//! Changes to a recording's shaders that hold in every frame.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use gl::types::GLuint;

use super::recorded_programs::source_text;
use super::state::uniforms::{self, Uniform};
use crate::record::recording::call::{Argument, Call};

#[derive(Clone, Default, PartialEq)]
pub struct Edits {
    /// By the text that was recorded, the one that takes its place.
    pub texts: HashMap<Rc<str>, Rc<str>>,
    /// By name, the values that uniforms start with, in place of their initialisers.
    pub uniforms: BTreeMap<String, Vec<f64>>,
}

impl Edits {
    /// For a `glShaderSource` call.
    pub(super) fn text_for(&self, call: &Call) -> Option<&Rc<str>> {
        let is_wanted = !self.texts.is_empty() && call.name() == "glShaderSource";
        is_wanted.then(|| self.texts.get(source_text(call).as_str())).flatten()
    }

    /// For each call, before it is made.
    pub(super) fn change(&self, call: &mut Call) {
        if let Some(text) = self.text_for(call) {
            call.arguments[2] = Argument::List(vec![Argument::Text(text.clone())]);
        }
    }

    /// For a program that has been linked.
    pub(super) fn send_uniforms(&self, program: GLuint) {
        if self.uniforms.is_empty() {
            return;
        }
        for uniform in uniforms::list(program) {
            if let Some(numbers) = self.uniforms.get(&uniform.name).filter(|it| it.len() == uniform.numbers.len()) {
                Uniform { numbers: numbers.clone(), ..uniform }.send();
            }
        }
    }
}
