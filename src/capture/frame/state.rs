//! The switches that a draw runs under.
#![allow(unsafe_code)]

use gl::types::GLenum;

use crate::gl_query::{floats, integer, is_enabled};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub viewport: [f32; 4],
    pub scissor: Option<[f32; 4]>,
    /// The side that is not drawn.
    pub culled: Option<GLenum>,
    pub front_face: GLenum,
    pub polygon_mode: GLenum,
    /// The arguments of `glBlendFuncSeparate`, then those of `glBlendEquationSeparate`.
    pub blend: Option<[GLenum; 6]>,
    pub logic_op: Option<GLenum>,
    pub colour_mask: [bool; 4],
    pub is_seamless: bool,
    pub is_srgb: bool,
    pub discards: bool,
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

/// A part of the state, apart from depth, that can be changed on its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Switch {
    Viewport,
    Scissor,
    FrontFace,
    Culling,
    PolygonMode,
    Blend,
    LogicOp,
    ColourMask,
    Seamless,
    Srgb,
    Discard,
}

impl Switch {
    pub const ALL: [Self; 11] = [
        Self::Viewport,
        Self::Scissor,
        Self::FrontFace,
        Self::Culling,
        Self::PolygonMode,
        Self::Blend,
        Self::LogicOp,
        Self::ColourMask,
        Self::Seamless,
        Self::Srgb,
        Self::Discard,
    ];

    pub fn copy(self, from: &State, to: &mut State) {
        match self {
            Self::Viewport => to.viewport = from.viewport,
            Self::Scissor => to.scissor = from.scissor,
            Self::FrontFace => to.front_face = from.front_face,
            Self::Culling => to.culled = from.culled,
            Self::PolygonMode => to.polygon_mode = from.polygon_mode,
            Self::Blend => to.blend = from.blend,
            Self::LogicOp => to.logic_op = from.logic_op,
            Self::ColourMask => to.colour_mask = from.colour_mask,
            Self::Seamless => to.is_seamless = from.is_seamless,
            Self::Srgb => to.is_srgb = from.is_srgb,
            Self::Discard => to.discards = from.discards,
        }
    }

    pub fn differs(self, a: &State, b: &State) -> bool {
        let mut changed = b.clone();
        self.copy(a, &mut changed);
        changed != *b
    }
}

pub fn set_switch(switch: GLenum, is_on: bool) {
    unsafe { if is_on { gl::Enable(switch) } else { gl::Disable(switch) } }
}

impl State {
    pub fn read(is_offscreen: bool, has_depth_buffer: bool) -> Self {
        let named = |name: GLenum| integer(name) as GLenum;
        let blend = [
            gl::BLEND_SRC_RGB,
            gl::BLEND_DST_RGB,
            gl::BLEND_SRC_ALPHA,
            gl::BLEND_DST_ALPHA,
            gl::BLEND_EQUATION_RGB,
            gl::BLEND_EQUATION_ALPHA,
        ];
        Self {
            viewport: floats(gl::VIEWPORT),
            scissor: is_enabled(gl::SCISSOR_TEST).then(|| floats(gl::SCISSOR_BOX)),
            culled: is_enabled(gl::CULL_FACE).then(|| named(gl::CULL_FACE_MODE)),
            front_face: named(gl::FRONT_FACE),
            polygon_mode: floats::<1>(gl::POLYGON_MODE)[0] as GLenum,
            blend: is_enabled(gl::BLEND).then(|| blend.map(named)),
            logic_op: is_enabled(gl::COLOR_LOGIC_OP).then(|| named(gl::LOGIC_OP_MODE)),
            colour_mask: floats(gl::COLOR_WRITEMASK).map(|flag| flag != 0.0),
            is_seamless: is_enabled(gl::TEXTURE_CUBE_MAP_SEAMLESS),
            is_srgb: is_enabled(gl::FRAMEBUFFER_SRGB),
            discards: is_enabled(gl::RASTERIZER_DISCARD),
            depth: Depth {
                has_buffer: has_depth_buffer,
                is_tested: is_enabled(gl::DEPTH_TEST),
                function: named(gl::DEPTH_FUNC),
                is_written: integer(gl::DEPTH_WRITEMASK) != 0,
                range: floats(gl::DEPTH_RANGE),
            },
            samples: if is_enabled(gl::MULTISAMPLE) { named(gl::SAMPLES).max(1) } else { 1 },
            is_offscreen,
        }
    }

    /// Whether the triangles that it keeps are those wound clockwise. `None` if it keeps both or neither.
    pub fn keeps_clockwise(&self) -> Option<bool> {
        let culled = self.culled.filter(|&side| side != gl::FRONT_AND_BACK)?;
        Some((self.front_face == gl::CW) == (culled == gl::BACK))
    }

    pub fn apply(&self) {
        set_switch(gl::SCISSOR_TEST, self.scissor.is_some());
        set_switch(gl::CULL_FACE, self.culled.is_some());
        set_switch(gl::BLEND, self.blend.is_some());
        set_switch(gl::COLOR_LOGIC_OP, self.logic_op.is_some());
        set_switch(gl::TEXTURE_CUBE_MAP_SEAMLESS, self.is_seamless);
        set_switch(gl::RASTERIZER_DISCARD, self.discards);
        set_switch(gl::DEPTH_TEST, self.depth.is_tested && self.depth.has_buffer);
        unsafe {
            gl::ViewportIndexedfv(0, self.viewport.as_ptr());
            let [x, y, width, height] = self.scissor.unwrap_or_default().map(|number| number as i32);
            gl::Scissor(x, y, width, height);
            gl::CullFace(self.culled.unwrap_or(gl::BACK));
            gl::FrontFace(self.front_face);
            gl::PolygonMode(gl::FRONT_AND_BACK, self.polygon_mode);
            if let Some([source, target, source_alpha, target_alpha, equation, equation_alpha]) = self.blend {
                gl::BlendFuncSeparate(source, target, source_alpha, target_alpha);
                gl::BlendEquationSeparate(equation, equation_alpha);
            }
            gl::LogicOp(self.logic_op.unwrap_or(gl::COPY));
            let [red, green, blue, alpha] = self.colour_mask.map(u8::from);
            gl::ColorMask(red, green, blue, alpha);
            gl::DepthFunc(self.depth.function);
            gl::DepthMask(self.depth.is_written.into());
            gl::DepthRangef(self.depth.range[0], self.depth.range[1]);
        }
    }
}
