//! The switches that a draw runs under.
#![allow(unsafe_code)]

use gl::types::GLenum;

use crate::system::gl_query::{floats, integer, is_enabled};

/// A part of the state, apart from depth, that one call sets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Switch {
    Viewport,
    FrontFace,
    CullFace,
    /// One that `glEnable` turns on.
    Capability(GLenum),
    Scissor,
    PolygonMode,
    PolygonOffset,
    BlendFunction,
    BlendEquation,
    BlendColour,
    LogicOp,
    ColourMask,
    PointSize,
    LineWidth,
    PatchVertices,
}

use Switch::*;

const SWITCHES: [Switch; 26] = [
    Viewport,
    FrontFace,
    CullFace,
    Capability(gl::CULL_FACE),
    Capability(gl::SCISSOR_TEST),
    Capability(gl::BLEND),
    Capability(gl::COLOR_LOGIC_OP),
    Capability(gl::TEXTURE_CUBE_MAP_SEAMLESS),
    Capability(gl::FRAMEBUFFER_SRGB),
    Capability(gl::RASTERIZER_DISCARD),
    Capability(gl::PROGRAM_POINT_SIZE),
    Capability(gl::POLYGON_OFFSET_FILL),
    Capability(gl::DEPTH_CLAMP),
    Capability(gl::CLIP_DISTANCE0),
    Capability(gl::CLIP_DISTANCE1),
    Scissor,
    PolygonMode,
    PolygonOffset,
    BlendFunction,
    BlendEquation,
    BlendColour,
    LogicOp,
    ColourMask,
    PointSize,
    LineWidth,
    PatchVertices,
];

/// The arguments of a switch's call, and then zeros.
pub type Setting = [f32; 4];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    settings: [Setting; SWITCHES.len()],
    pub depth: Depth,
    /// These two describe the target, and a redraw cannot take them on.
    pub samples: u32,
    pub is_offscreen: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Depth {
    pub has_buffer: bool,
    pub is_tested: bool,
    pub function: GLenum,
    pub is_written: bool,
    pub range: [f32; 2],
}

pub fn set_switch(switch: GLenum, is_on: bool) {
    unsafe { if is_on { gl::Enable(switch) } else { gl::Disable(switch) } }
}

impl Switch {
    fn read(self) -> Setting {
        let each = |names: &[GLenum]| std::array::from_fn(|i| names.get(i).map_or(0.0, |&name| floats::<1>(name)[0]));
        match self {
            Viewport => floats(gl::VIEWPORT),
            FrontFace => each(&[gl::FRONT_FACE]),
            CullFace => each(&[gl::CULL_FACE_MODE]),
            Capability(name) => [f32::from(is_enabled(name)), 0.0, 0.0, 0.0],
            Scissor => floats(gl::SCISSOR_BOX),
            PolygonMode => each(&[gl::POLYGON_MODE]),
            PolygonOffset => each(&[gl::POLYGON_OFFSET_FACTOR, gl::POLYGON_OFFSET_UNITS]),
            BlendFunction => each(&[gl::BLEND_SRC_RGB, gl::BLEND_DST_RGB, gl::BLEND_SRC_ALPHA, gl::BLEND_DST_ALPHA]),
            BlendEquation => each(&[gl::BLEND_EQUATION_RGB, gl::BLEND_EQUATION_ALPHA]),
            BlendColour => floats(gl::BLEND_COLOR),
            LogicOp => each(&[gl::LOGIC_OP_MODE]),
            ColourMask => floats(gl::COLOR_WRITEMASK),
            PointSize => each(&[gl::POINT_SIZE]),
            LineWidth => each(&[gl::LINE_WIDTH]),
            PatchVertices => each(&[gl::PATCH_VERTICES]),
        }
    }

    fn apply(self, setting: Setting) {
        let ([a, b, c, d], [i, j, k, l]) = (setting, setting.map(|number| number as GLenum));
        unsafe {
            match self {
                Viewport => gl::ViewportIndexedf(0, a, b, c, d),
                FrontFace => gl::FrontFace(i),
                CullFace => gl::CullFace(i),
                // A pbuffer may or may not obey it, so it is left for the real pictures to show.
                Capability(gl::FRAMEBUFFER_SRGB) => {}
                Capability(name) => set_switch(name, i != 0),
                Scissor => gl::Scissor(a as i32, b as i32, c as i32, d as i32),
                PolygonMode => gl::PolygonMode(gl::FRONT_AND_BACK, i),
                PolygonOffset => gl::PolygonOffset(a, b),
                BlendFunction => gl::BlendFuncSeparate(i, j, k, l),
                BlendEquation => gl::BlendEquationSeparate(i, j),
                BlendColour => gl::BlendColor(a, b, c, d),
                LogicOp => gl::LogicOp(i),
                ColourMask => gl::ColorMask(i as u8, j as u8, k as u8, l as u8),
                PointSize => gl::PointSize(a),
                LineWidth => gl::LineWidth(a),
                PatchVertices => gl::PatchParameteri(gl::PATCH_VERTICES, a as i32),
            }
        }
    }

    /// The capability without which it does nothing.
    pub fn needs(self) -> Option<GLenum> {
        match self {
            FrontFace | CullFace => Some(gl::CULL_FACE),
            Scissor => Some(gl::SCISSOR_TEST),
            PolygonOffset => Some(gl::POLYGON_OFFSET_FILL),
            BlendFunction | BlendEquation | BlendColour => Some(gl::BLEND),
            LogicOp => Some(gl::COLOR_LOGIC_OP),
            _ => None,
        }
    }
}

impl std::ops::Index<Switch> for State {
    type Output = Setting;

    fn index(&self, switch: Switch) -> &Setting {
        &self.settings[SWITCHES.iter().position(|it| *it == switch).expect("it is one that is read")]
    }
}

impl std::ops::IndexMut<Switch> for State {
    fn index_mut(&mut self, switch: Switch) -> &mut Setting {
        &mut self.settings[SWITCHES.iter().position(|it| *it == switch).expect("it is one that is read")]
    }
}

impl State {
    pub fn read(is_offscreen: bool, has_depth_buffer: bool) -> Self {
        Self {
            settings: SWITCHES.map(Switch::read),
            depth: Depth {
                has_buffer: has_depth_buffer,
                is_tested: is_enabled(gl::DEPTH_TEST),
                function: integer(gl::DEPTH_FUNC) as GLenum,
                is_written: integer(gl::DEPTH_WRITEMASK) != 0,
                range: floats(gl::DEPTH_RANGE),
            },
            samples: if is_enabled(gl::MULTISAMPLE) { integer(gl::SAMPLES).max(1) as u32 } else { 1 },
            is_offscreen,
        }
    }

    pub fn is_on(&self, capability: GLenum) -> bool {
        self[Capability(capability)][0] != 0.0
    }

    /// The switches whose settings differ, and do something on both sides.
    pub fn differences(&self, other: &Self) -> Vec<Switch> {
        let counts = |switch: Switch| switch.needs().is_none_or(|capability| other.is_on(capability));
        SWITCHES.into_iter().filter(|&switch| self[switch] != other[switch] && counts(switch)).collect()
    }

    /// Whether the triangles that it keeps are those wound clockwise. `None` if it keeps both or neither.
    pub fn keeps_clockwise(&self) -> Option<bool> {
        let culled = Some(self[CullFace][0] as GLenum)
            .filter(|&side| self.is_on(gl::CULL_FACE) && side != gl::FRONT_AND_BACK)?;
        Some((self[FrontFace][0] as GLenum == gl::CW) == (culled == gl::BACK))
    }

    pub fn reverse_front_face(&mut self) {
        self[FrontFace][0] = if self[FrontFace][0] as GLenum == gl::CW { gl::CCW } else { gl::CW } as f32;
    }

    pub fn fill_window(&mut self, (width, height): (u32, u32)) {
        self[Viewport] = [0.0, 0.0, width as f32, height as f32];
    }

    pub fn apply(&self) {
        for (switch, setting) in SWITCHES.into_iter().zip(self.settings) {
            switch.apply(setting);
        }
        set_switch(gl::DEPTH_TEST, self.depth.is_tested && self.depth.has_buffer);
        unsafe {
            gl::DepthFunc(self.depth.function);
            gl::DepthMask(self.depth.is_written.into());
            gl::DepthRangef(self.depth.range[0], self.depth.range[1]);
        }
    }
}
