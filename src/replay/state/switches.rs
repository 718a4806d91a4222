//! The state that belongs to no object: capabilities, the viewport, the depth function and so on.
#![allow(unsafe_code)]

use gl::types::GLenum;

use crate::record::recording::call::{Argument, Call};
use crate::replay::functions;
use crate::system::gl_query::is_enabled;
use Switch::*;

/// A part of the state that one call sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Switch {
    /// One that `glEnable` turns on.
    Capability(GLenum),
    PixelStore(GLenum),
    Viewport,
    FrontFace,
    CullFace,
    DepthFunc,
    DepthMask,
    DepthRange,
    StencilFunc,
    StencilOp,
    StencilMask,
    Scissor,
    PolygonMode,
    PolygonOffset,
    BlendFunc,
    BlendEquation,
    BlendColour,
    LogicOp,
    ColourMask,
    PointSize,
    LineWidth,
    PatchVertices,
    PatchLevels(GLenum),
    ProvokingVertex,
    RestartIndex,
    ClearColour,
    ClearDepth,
    ClearStencil,
}

/// Those that a draw depends on, besides the `CAPABILITIES`.
const OF_A_DRAW: [Switch; 24] = [
    Viewport,
    FrontFace,
    CullFace,
    DepthFunc,
    DepthMask,
    DepthRange,
    StencilFunc,
    StencilOp,
    StencilMask,
    Scissor,
    PolygonMode,
    PolygonOffset,
    BlendFunc,
    BlendEquation,
    BlendColour,
    LogicOp,
    ColourMask,
    PointSize,
    LineWidth,
    PatchVertices,
    PatchLevels(gl::PATCH_DEFAULT_OUTER_LEVEL),
    PatchLevels(gl::PATCH_DEFAULT_INNER_LEVEL),
    ProvokingVertex,
    RestartIndex,
];
const CAPABILITIES: [GLenum; 22] = [
    gl::DEPTH_TEST,
    gl::CULL_FACE,
    gl::BLEND,
    gl::STENCIL_TEST,
    gl::SCISSOR_TEST,
    gl::COLOR_LOGIC_OP,
    gl::TEXTURE_CUBE_MAP_SEAMLESS,
    gl::FRAMEBUFFER_SRGB,
    gl::RASTERIZER_DISCARD,
    gl::PROGRAM_POINT_SIZE,
    gl::POLYGON_OFFSET_FILL,
    gl::POLYGON_OFFSET_LINE,
    gl::DEPTH_CLAMP,
    gl::MULTISAMPLE,
    gl::SAMPLE_ALPHA_TO_COVERAGE,
    gl::LINE_SMOOTH,
    gl::PRIMITIVE_RESTART,
    gl::PRIMITIVE_RESTART_FIXED_INDEX,
    gl::CLIP_DISTANCE0,
    gl::CLIP_DISTANCE1,
    gl::CLIP_DISTANCE2,
    gl::CLIP_DISTANCE3,
];

/// The arguments of a switch's call. A stencil switch has those for the front, and then those for the back.
pub type Setting = Vec<f64>;

impl Switch {
    /// The function that sets it, the names by which GL tells its arguments, and how many numbers each name gives.
    fn description(self) -> (&'static str, Vec<GLenum>, usize) {
        match self {
            Capability(name) => ("glEnable", vec![name], 1),
            PixelStore(name) => ("glPixelStorei", vec![name], 1),
            Viewport => ("glViewport", vec![gl::VIEWPORT], 4),
            FrontFace => ("glFrontFace", vec![gl::FRONT_FACE], 1),
            CullFace => ("glCullFace", vec![gl::CULL_FACE_MODE], 1),
            DepthFunc => ("glDepthFunc", vec![gl::DEPTH_FUNC], 1),
            DepthMask => ("glDepthMask", vec![gl::DEPTH_WRITEMASK], 1),
            DepthRange => ("glDepthRange", vec![gl::DEPTH_RANGE], 2),
            StencilFunc => (
                "glStencilFunc",
                vec![
                    gl::STENCIL_FUNC,
                    gl::STENCIL_REF,
                    gl::STENCIL_VALUE_MASK,
                    gl::STENCIL_BACK_FUNC,
                    gl::STENCIL_BACK_REF,
                    gl::STENCIL_BACK_VALUE_MASK,
                ],
                1,
            ),
            StencilOp => (
                "glStencilOp",
                vec![
                    gl::STENCIL_FAIL,
                    gl::STENCIL_PASS_DEPTH_FAIL,
                    gl::STENCIL_PASS_DEPTH_PASS,
                    gl::STENCIL_BACK_FAIL,
                    gl::STENCIL_BACK_PASS_DEPTH_FAIL,
                    gl::STENCIL_BACK_PASS_DEPTH_PASS,
                ],
                1,
            ),
            StencilMask => ("glStencilMask", vec![gl::STENCIL_WRITEMASK, gl::STENCIL_BACK_WRITEMASK], 1),
            Scissor => ("glScissor", vec![gl::SCISSOR_BOX], 4),
            PolygonMode => ("glPolygonMode", vec![gl::POLYGON_MODE], 1),
            PolygonOffset => ("glPolygonOffset", vec![gl::POLYGON_OFFSET_FACTOR, gl::POLYGON_OFFSET_UNITS], 1),
            BlendFunc => {
                ("glBlendFunc", vec![gl::BLEND_SRC_RGB, gl::BLEND_DST_RGB, gl::BLEND_SRC_ALPHA, gl::BLEND_DST_ALPHA], 1)
            }
            BlendEquation => ("glBlendEquation", vec![gl::BLEND_EQUATION_RGB, gl::BLEND_EQUATION_ALPHA], 1),
            BlendColour => ("glBlendColor", vec![gl::BLEND_COLOR], 4),
            LogicOp => ("glLogicOp", vec![gl::LOGIC_OP_MODE], 1),
            ColourMask => ("glColorMask", vec![gl::COLOR_WRITEMASK], 4),
            PointSize => ("glPointSize", vec![gl::POINT_SIZE], 1),
            LineWidth => ("glLineWidth", vec![gl::LINE_WIDTH], 1),
            PatchVertices => ("glPatchParameteri", vec![gl::PATCH_VERTICES], 1),
            PatchLevels(name) => {
                ("glPatchParameterfv", vec![name], if name == gl::PATCH_DEFAULT_OUTER_LEVEL { 4 } else { 2 })
            }
            ProvokingVertex => ("glProvokingVertex", vec![gl::PROVOKING_VERTEX], 1),
            RestartIndex => ("glPrimitiveRestartIndex", vec![gl::PRIMITIVE_RESTART_INDEX], 1),
            ClearColour => ("glClearColor", vec![gl::COLOR_CLEAR_VALUE], 4),
            ClearDepth => ("glClearDepth", vec![gl::DEPTH_CLEAR_VALUE], 1),
            ClearStencil => ("glClearStencil", vec![gl::STENCIL_CLEAR_VALUE], 1),
        }
    }

    pub fn function(self) -> &'static str {
        self.description().0
    }

    pub fn set_by(call: &Call) -> Option<Self> {
        match call.name() {
            "glEnable" | "glDisable" => Some(Capability(call.first("cap"))),
            "glPixelStorei" => Some(PixelStore(call.first("pname"))),
            "glPatchParameterfv" => Some(PatchLevels(call.first("pname"))),
            name => {
                let name = name.trim_end_matches("Separate").trim_end_matches('f');
                OF_A_DRAW.into_iter().chain([ClearColour, ClearDepth, ClearStencil]).find(|it| it.function() == name)
            }
        }
    }

    /// Whether it has a setting for each side of a triangle.
    pub fn is_two_sided(self) -> bool {
        matches!(self, StencilFunc | StencilOp | StencilMask)
    }

    pub fn read(self) -> Setting {
        if let Capability(name) = self {
            return vec![is_enabled(name).into()];
        }
        let ((_, names, count), mut setting) = (self.description(), Vec::new());
        for name in names {
            let mut values = [0.0; 16];
            // SAFETY: it is one of the names above, or one that a call has just set, and none has more numbers.
            unsafe { gl::GetDoublev(name, values.as_mut_ptr()) };
            setting.extend(&values[..count]);
        }
        if matches!(self, StencilFunc | StencilMask) {
            // Drivers differ in the bits that a stencil buffer lacks.
            let side = setting.len() / 2;
            for mask in setting.iter_mut().skip(side - 1).step_by(side) {
                *mask = (*mask as i64 & 0xff) as f64;
            }
        }
        setting
    }

    pub fn write(self, setting: &[f64]) {
        let numbers = |numbers: &[f64]| numbers.iter().copied().map(Argument::Number).collect::<Vec<_>>();
        let after = |name: GLenum, rest: Vec<Argument>| [vec![Argument::Number(name.into())], rest].concat();
        let (function, separate) = (self.function(), format!("{}Separate", self.function()));
        match self {
            Capability(name) if setting[0] == 0.0 => unsafe { gl::Disable(name) },
            Capability(name) => unsafe { gl::Enable(name) },
            PixelStore(name) => functions::set(function, &after(name, numbers(setting))),
            // Only this takes parts of a pixel.
            Viewport => functions::set("glViewportIndexedf", &after(0, numbers(setting))),
            PolygonMode => functions::set(function, &after(gl::FRONT_AND_BACK, numbers(setting))),
            PatchVertices => functions::set(function, &after(gl::PATCH_VERTICES, numbers(setting))),
            PatchLevels(name) => functions::set(function, &after(name, vec![Argument::List(numbers(setting))])),
            BlendFunc | BlendEquation => functions::set(&separate, &numbers(setting)),
            _ if self.is_two_sided() => {
                for (side, setting) in [gl::FRONT, gl::BACK].into_iter().zip(setting.chunks(setting.len() / 2)) {
                    functions::set(&separate, &after(side, numbers(setting)));
                }
            }
            _ => functions::set(function, &numbers(setting)),
        }
    }

    /// The capability without which it does nothing.
    pub fn needs(self) -> Option<GLenum> {
        Some(match self {
            CullFace => gl::CULL_FACE,
            DepthFunc | DepthMask => gl::DEPTH_TEST,
            StencilFunc | StencilOp | StencilMask => gl::STENCIL_TEST,
            Scissor => gl::SCISSOR_TEST,
            BlendFunc | BlendEquation | BlendColour => gl::BLEND,
            LogicOp => gl::COLOR_LOGIC_OP,
            RestartIndex => gl::PRIMITIVE_RESTART,
            _ => return None,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Switches(Vec<(Switch, Setting)>);

impl std::ops::Index<Switch> for Switches {
    type Output = Setting;

    fn index(&self, switch: Switch) -> &Setting {
        &self.0.iter().find(|it| it.0 == switch).expect("it is one that is read").1
    }
}

impl std::ops::IndexMut<Switch> for Switches {
    fn index_mut(&mut self, switch: Switch) -> &mut Setting {
        &mut self.0.iter_mut().find(|it| it.0 == switch).expect("it is one that is read").1
    }
}

impl Switches {
    pub fn read() -> Self {
        Self(CAPABILITIES.map(Capability).into_iter().chain(OF_A_DRAW).map(|switch| (switch, switch.read())).collect())
    }

    pub fn is_on(&self, capability: GLenum) -> bool {
        self[Capability(capability)][0] != 0.0
    }

    /// The switches that `other` has set otherwise.
    pub fn differences(&self, other: &Self) -> Vec<Switch> {
        self.0.iter().zip(&other.0).filter(|(own, others)| own != others).map(|(own, _)| own.0).collect()
    }
}
