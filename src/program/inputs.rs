//! What a scene sends to a program, and where a user's shader expects something else.

use gl::types::GLenum;

use super::linked::{Linked, Variable};
use super::{Attribute, Build};
use crate::assets::shader::{Diagnostic, ShaderStage};
use crate::settings::closest;

/// Names that the book's editions give to one uniform.
const SYNONYMS: [[&str; 2]; 2] = [["normalMat", "norm_matrix"], ["proj_matrix", "p_matrix"]];

/// Uniforms that the host works out from the frame's number and size.
pub const SUPPLIED: [&str; 3] = ["time", "frame", "resolution"];

/// The types that can have a control: each family by its number of components.
pub const CONTROLLABLE: [[(&str, GLenum); 4]; 4] = [
    [("float", gl::FLOAT), ("vec2", gl::FLOAT_VEC2), ("vec3", gl::FLOAT_VEC3), ("vec4", gl::FLOAT_VEC4)],
    [("int", gl::INT), ("ivec2", gl::INT_VEC2), ("ivec3", gl::INT_VEC3), ("ivec4", gl::INT_VEC4)],
    [
        ("uint", gl::UNSIGNED_INT),
        ("uvec2", gl::UNSIGNED_INT_VEC2),
        ("uvec3", gl::UNSIGNED_INT_VEC3),
        ("uvec4", gl::UNSIGNED_INT_VEC4),
    ],
    [("bool", gl::BOOL), ("bvec2", gl::BOOL_VEC2), ("bvec3", gl::BOOL_VEC3), ("bvec4", gl::BOOL_VEC4)],
];

/// A program's files, and what the scene sends to it. Any other uniform gets a control or a warning.
pub struct ProgramSpec {
    /// Within `glsl/`.
    pub vertex_file: &'static str,
    pub fragment_file: &'static str,

    /// `GL_TRIANGLES` or `GL_LINES`.
    pub primitive: GLenum,
    /// What it can feed, by the locations that our own shaders use.
    pub attributes: &'static [Attribute],
    /// Each uniform's name and GLSL type.
    pub uniforms: &'static [(&'static str, &'static str)],
    /// Whether texture unit 0 holds the sky.
    pub sky: bool,
}

fn spellings(name: &str) -> Vec<&str> {
    let synonyms = SYNONYMS.into_iter().filter(|pair| pair.contains(&name)).flatten();
    std::iter::once(name).chain(synonyms).collect()
}

/// The uniform of this name, or of another edition's name for it.
pub fn find<'a>(linked: &'a Linked, name: &str) -> Option<&'a Variable> {
    spellings(name).into_iter().find_map(|name| linked.uniform(name))
}

fn type_name(gl_type: GLenum) -> &'static str {
    let controllable = CONTROLLABLE.as_flattened().iter().find(|(_, known)| *known == gl_type);
    controllable.map_or(if gl_type == gl::FLOAT_MAT4 { "mat4" } else { "" }, |(name, _)| name)
}

impl Variable {
    pub fn can_have_a_control(&self) -> bool {
        self.location >= 0 && !self.name.ends_with(']') && !matches!(type_name(self.gl_type), "" | "mat4")
    }
}

impl ProgramSpec {
    pub fn sends(&self, name: &str) -> bool {
        self.uniforms.iter().any(|(sent, _)| *sent == name)
    }

    /// Errors for what GL would refuse to draw, and warnings for what nothing feeds.
    pub fn check(&self, build: &Build) -> Vec<Diagnostic> {
        let files = build.sources.iter().map(|(_, source)| source.name.as_str()).collect::<Vec<_>>().join(", ");
        let mut found: Vec<Diagnostic> =
            build.linked.uniforms.iter().filter_map(|uniform| self.check_uniform(build, uniform)).collect();
        for Variable { name, location, .. } in &build.linked.attributes {
            if build.feeds.iter().all(|feed| feed.0 != *location as u32) {
                let offered = self.attributes.iter().map(|attribute| attribute.noun()).collect::<Vec<_>>().join(", ");
                let message =
                    format!("nothing feeds the attribute `{name}` at location {location}; there are {offered}");
                found.push(Diagnostic::warning(None, format!("{files}: {message}")));
            }
        }
        let objection = self.stage_mismatch(&build.linked).or_else(|| build.linked.sampler_clash());
        found.extend(objection.map(|cause| Diagnostic::error(None, format!("{files}: {}", cause.trim()))));
        found
    }

    fn check_uniform(&self, build: &Build, uniform: &Variable) -> Option<Diagnostic> {
        let name = &uniform.name;
        let declarations = || build.declarations_of(name);
        let place = declarations().next().map(|declared| declared.place.clone());
        let is_this = |sent: &str| find(&build.linked, sent).is_some_and(|found| found.name == *name);
        if let Some((_, sent_type)) = self.uniforms.iter().find(|(sent, _)| is_this(sent)) {
            let message = format!("the scene sends `{name}` as a {sent_type}; declare it as one");
            return (type_name(uniform.gl_type) != *sent_type).then(|| Diagnostic::error(place, message));
        }
        let is_fed = match uniform.gl_type {
            gl::SAMPLER_CUBE => self.sky && uniform.initial == [0.0],
            // The host gives each an image, and its own hint.
            gl::SAMPLER_2D if !name.ends_with(']') => true,
            _ => {
                declarations().any(|declared| declared.initialiser.is_some())
                    || build.lighting_default(uniform).is_some()
                    || (SUPPLIED.contains(&name.as_str()) && uniform.can_have_a_control())
            }
        };
        let is_a_texture = declarations().any(|it| it.type_name.contains("sampler") || it.type_name.contains("image"));
        let sent = self.uniforms.iter().filter(|(_, sent_type)| *sent_type == type_name(uniform.gl_type));
        let alike = sent.map(|(sent, _)| *sent).chain(SUPPLIED.into_iter().filter(|_| uniform.can_have_a_control()));
        let advice = match closest(name, alike) {
            Some(likely) if likely != name => format!("did you mean `{likely}`?"),
            _ if uniform.gl_type == gl::SAMPLER_CUBE && self.sky => "the sky is a samplerCube at binding 0".into(),
            _ if is_a_texture => "only a single sampler2D can be given an image".into(),
            _ if uniform.can_have_a_control() => {
                "it is zero until you give it an initialiser, move its control or --set it".into()
            }
            _ if name.ends_with(']') => "an array has no control, so give it an initialiser".into(),
            _ if uniform.location < 0 => "no buffer is bound to its block, so make it a plain uniform".into(),
            _ => {
                let sent: Vec<String> = self.uniforms.iter().map(|(name, kind)| format!("{kind} {name}")).collect();
                format!("give it an initialiser, or use what this program is sent: {}", sent.join(", "))
            }
        };
        let mut warning = Diagnostic::warning(place, format!("nothing feeds the uniform `{name}`; {advice}"));
        warning.unfed_uniform = Some(name.clone());
        (!is_fed).then_some(warning)
    }

    fn stage_mismatch(&self, linked: &Linked) -> Option<String> {
        let has = |stage: ShaderStage| linked.stages.contains(&stage);
        if has(ShaderStage::TessControl) && !has(ShaderStage::TessEvaluation) {
            return Some("a tessellation control shader needs an evaluation shader (tessEShader.glsl) too".into());
        }
        let arriving = if !has(ShaderStage::TessEvaluation) {
            self.primitive
        } else if linked.get(gl::TESS_GEN_POINT_MODE) != 0 {
            gl::POINTS
        } else if linked.get(gl::TESS_GEN_MODE) as GLenum == gl::ISOLINES {
            gl::LINES
        } else {
            gl::TRIANGLES
        };
        let layout = match arriving {
            gl::POINTS => "points",
            gl::LINES => "lines",
            _ => "triangles",
        };
        (has(ShaderStage::Geometry) && linked.get(gl::GEOMETRY_INPUT_TYPE) as GLenum != arriving)
            .then(|| format!("the geometry shader is sent {layout}; declare `layout ({layout}) in;`"))
    }
}
