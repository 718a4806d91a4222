//! The window and the context that a recorded program got, from its calls to GLX or WGL.

use std::collections::{HashMap, HashSet};

use super::call::{Argument, Call};

/// Each of these is GLX's number for an attribute, and then WGL's.
const SAMPLES: [u32; 2] = [100_001, 0x2042];
const DEPTH_BITS: [u32; 2] = [12, 0x2022];
const STENCIL_BITS: [u32; 2] = [13, 0x2023];
const SRGB_CAPABLE: [u32; 2] = [0x20b2, 0x20a9];
/// GLX and WGL number these alike.
const MAJOR_VERSION: u32 = 0x2091;
const MINOR_VERSION: u32 = 0x2092;
/// Where `cDepthBits` stands in a `PIXELFORMATDESCRIPTOR`. `cStencilBits` follows it.
const DESCRIPTOR_DEPTH: usize = 18;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WindowFormat {
    /// 0 if there is one in each pixel.
    pub samples: u32,
    pub depth_bits: u32,
    pub stencil_bits: u32,
    pub is_srgb: bool,
}

/// GLFW's, for a recording that does not tell.
impl Default for WindowFormat {
    fn default() -> Self {
        Self { samples: 0, depth_bits: 24, stencil_bits: 8, is_srgb: false }
    }
}

#[derive(Default)]
pub struct WindowSurvey {
    pub format: WindowFormat,
    /// The profile that the program really got.
    pub is_core: bool,
    is_profile_left_to_the_driver: bool,
    /// What is known of each format that the driver offers.
    formats: HashMap<u64, WindowFormat>,
    context: u64,
    contexts_drawn_in: HashSet<u64>,
}

/// The names and values of a list such as `{GLX_DEPTH_SIZE, 24, 0}`.
fn pairs(list: &Argument) -> impl Iterator<Item = (u32, u32)> {
    list.items().as_chunks().0.iter().map(|[name, value]| (name.int(), value.int()))
}

impl WindowSurvey {
    pub fn draws_in_several_contexts(&self) -> bool {
        self.contexts_drawn_in.len() > 1
    }

    pub fn note(&mut self, call: &Call) {
        if call.is_draw() {
            self.contexts_drawn_in.insert(self.context);
        }
        let last = call.arguments.last().unwrap_or(&Argument::Null);
        let format = call.get("config").number().max(call.get("iPixelFormat").number()) as u64;
        match call.name() {
            "glXMakeCurrent" | "glXMakeContextCurrent" | "wglMakeCurrent" => self.context = last.number() as u64,
            "glXGetFBConfigAttrib" => self.learn(format, call.first("attribute"), call.first("value")),
            "wglGetPixelFormatAttribivARB" => {
                for (name, value) in call.get("piAttributes").items().iter().zip(call.get("piValues").items()) {
                    self.learn(format, name.int(), value.int());
                }
            }
            "glXChooseFBConfig" => self.note_request(call),
            "wglSetPixelFormat" => {
                let descriptor = last.items().first().map_or(&[][..], Argument::items);
                if let Some([depth, stencil, ..]) =
                    descriptor.get(DESCRIPTOR_DEPTH..).filter(|_| !self.formats.contains_key(&format))
                {
                    self.learn(format, DEPTH_BITS[1], depth.int());
                    self.learn(format, STENCIL_BITS[1], stencil.int());
                }
                self.choose(format);
            }
            "glXCreateNewContext" => self.choose(format),
            "glXCreateContextAttribsARB" => {
                self.choose(format);
                self.note_profile(last);
            }
            "wglCreateContextAttribsARB" => self.note_profile(last),
            // Some drivers answer 0 for the compatibility profile.
            "glGetIntegerv"
                if call.first("pname") == gl::CONTEXT_PROFILE_MASK && self.is_profile_left_to_the_driver =>
            {
                self.is_core = call.first("params") == gl::CONTEXT_CORE_PROFILE_BIT;
            }
            _ => {}
        }
    }

    fn learn(&mut self, format: u64, name: u32, value: u32) {
        let format = self.formats.entry(format).or_default();
        if SAMPLES.contains(&name) {
            format.samples = value;
        } else if DEPTH_BITS.contains(&name) {
            format.depth_bits = value;
        } else if STENCIL_BITS.contains(&name) {
            format.stencil_bits = value;
        } else if SRGB_CAPABLE.contains(&name) {
            format.is_srgb = value != 0;
        }
    }

    /// GLUT takes GLX's best answer to a request, which has a buffer only if the request asks for one.
    fn note_request(&mut self, call: &Call) {
        let asked =
            |names: [u32; 2]| pairs(call.get("attribList")).find(|pair| pair.0 == names[0]).map_or(0, |it| it.1);
        let format = WindowFormat {
            samples: asked(SAMPLES),
            depth_bits: if asked(DEPTH_BITS) > 0 { 24 } else { 0 },
            stencil_bits: if asked(STENCIL_BITS) > 0 { 8 } else { 0 },
            is_srgb: asked(SRGB_CAPABLE) != 0,
        };
        self.formats.extend(call.result.items().first().map(|best| (best.number() as u64, format)));
    }

    fn choose(&mut self, format: u64) {
        self.format = self.formats.get(&format).copied().unwrap_or_default();
    }

    fn note_profile(&mut self, attributes: &Argument) {
        let value = |name: u32| pairs(attributes).find(|pair| pair.0 == name).map(|pair| pair.1);
        let has_profiles = (value(MAJOR_VERSION), value(MINOR_VERSION).unwrap_or(0)) >= (Some(3), 2);
        let asked = value(gl::CONTEXT_PROFILE_MASK);
        self.is_core = has_profiles && asked != Some(gl::CONTEXT_COMPATIBILITY_PROFILE_BIT);
        self.is_profile_left_to_the_driver = has_profiles && asked.is_none();
    }
}
