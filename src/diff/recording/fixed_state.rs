//! The switches and settings outside the shaders that can change the picture.

use std::collections::BTreeMap;

use gl::types::GLenum;

use super::file::Call;

/// A switch's state or a function's arguments, and the call that brings it about.
#[derive(Clone, Debug)]
pub struct Entry {
    pub numbers: Vec<f64>,
    pub call: String,
}

pub const SWITCHES: [(&str, GLenum); 7] = [
    ("GL_CULL_FACE", gl::CULL_FACE),
    ("GL_DEPTH_TEST", gl::DEPTH_TEST),
    ("GL_TEXTURE_CUBE_MAP_SEAMLESS", gl::TEXTURE_CUBE_MAP_SEAMLESS),
    ("GL_BLEND", gl::BLEND),
    ("GL_SCISSOR_TEST", gl::SCISSOR_TEST),
    ("GL_FRAMEBUFFER_SRGB", gl::FRAMEBUFFER_SRGB),
    ("GL_RASTERIZER_DISCARD", gl::RASTERIZER_DISCARD),
];

/// Each with the arguments that a new context has.
const FUNCTIONS: [(&str, &[GLenum], &str); 12] = [
    ("glFrontFace", &[gl::CCW], "GL_CCW"),
    ("glCullFace", &[gl::BACK], "GL_BACK"),
    ("glDepthFunc", &[gl::LESS], "GL_LESS"),
    ("glDepthMask", &[1], "GL_TRUE"),
    ("glClearDepth", &[1], "1"),
    ("glDepthRange", &[0, 1], "0, 1"),
    ("glBlendFunc", &[gl::ONE, gl::ZERO], "GL_ONE, GL_ZERO"),
    ("glPolygonMode", &[gl::FRONT_AND_BACK, gl::FILL], "GL_FRONT_AND_BACK, GL_FILL"),
    ("glColorMask", &[1, 1, 1, 1], "GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE"),
    ("glClearColor", &[0, 0, 0, 0], "0, 0, 0, 0"),
    ("glViewport", &[0, 0, 0, 0], ""),
    ("glScissor", &[0, 0, 0, 0], ""),
];

/// By the switch's or function's name.
#[derive(Clone, Debug)]
pub struct FixedState(pub BTreeMap<&'static str, Entry>);

impl Default for FixedState {
    fn default() -> Self {
        let mut state = Self(BTreeMap::new());
        SWITCHES.iter().for_each(|(name, _)| state.switch(name, false));
        FUNCTIONS.iter().for_each(|(name, numbers, text)| state.set(name, numbers, text));
        state
    }
}

impl FixedState {
    pub fn switch(&mut self, name: &'static str, on: bool) {
        self.0.insert(
            name,
            Entry { numbers: vec![on.into()], call: format!("{}({name})", if on { "glEnable" } else { "glDisable" }) },
        );
    }

    pub fn set(&mut self, function: &'static str, numbers: &[u32], text: &str) {
        self.0.insert(
            function,
            Entry {
                numbers: numbers.iter().map(|&number| number.into()).collect(),
                call: format!("{function}({text})"),
            },
        );
    }

    pub fn is_on(&self, switch: &str) -> bool {
        self.0[switch].numbers == [1.0]
    }

    /// False if the call is none of ours.
    pub fn apply(&mut self, call: &Call) -> bool {
        if matches!(&*call.name, "glEnable" | "glDisable") {
            let switch = SWITCHES.iter().find(|(_, switch)| *switch == call.int(0));
            return switch.map(|(name, _)| self.switch(name, &*call.name == "glEnable")).is_some();
        }
        let Some((function, defaults, _)) =
            FUNCTIONS.iter().find(|(name, ..)| *name == call.name.trim_end_matches('f'))
        else {
            return false;
        };
        let arguments = || (0..defaults.len()).map(|index| call.argument(index));
        let text: Vec<String> = arguments().map(|argument| argument.text()).collect();
        self.0.insert(
            function,
            Entry {
                numbers: arguments().map(|argument| argument.number()).collect(),
                call: format!("{function}({})", text.join(", ")),
            },
        );
        true
    }
}
