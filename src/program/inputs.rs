//! What a scene sends to a program, and where a user's shader expects something else.

use gl::types::GLenum;

use super::linked::{Linked, Variable};
use super::transforms::Meaning;
use super::{Attribute, Build};
use crate::assets::shader::declarations::Declaration;
use crate::assets::shader::glsl::Storage;
use crate::assets::shader::{Diagnostic, ShaderStage, Stage};

/// Other tutorials' usual names. Any spelling that `Meaning` knows will do.
const USUAL_NAMES: [&str; 6] = ["model", "view", "projection", "mvp", "normalMatrix", "cameraPos"];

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

/// Its words, in lower case: `normalMat` and `normal_mat` both have two.
fn words_of(name: &str) -> Vec<String> {
    let (mut words, mut before) = (vec![String::new()], '_');
    for letter in name.chars() {
        if letter == '_' || (letter.is_uppercase() && before.is_lowercase()) {
            words.push(String::new());
        }
        words.last_mut().expect("one is there").extend(letter.to_lowercase().filter(|&it| it != '_'));
        before = letter;
    }
    words
}

/// Whether one name is the other with a slip of typing. In a word as short as `mv`, any change is another meaning.
fn is_misspelt(name: &str, known: &str) -> bool {
    let (words, known_words) = (words_of(name), words_of(known));
    let slips = |(word, known): (&String, &String)| match strsim::damerau_levenshtein(word, known) {
        1 if word.len().max(known.len()) < 4 => 2,
        slips => slips,
    };
    words.concat() == known_words.concat()
        || (words.len() == known_words.len() && words.iter().zip(&known_words).map(slips).sum::<usize>() <= 1)
}

impl Variable {
    /// Empty for the types that envmap never sends by name.
    pub fn type_name(&self) -> &'static str {
        let matrices = [("mat3", gl::FLOAT_MAT3), ("mat4", gl::FLOAT_MAT4)];
        let mut known = CONTROLLABLE.as_flattened().iter().chain(&matrices);
        known.find(|(_, gl_type)| *gl_type == self.gl_type).map_or("", |(name, _)| name)
    }

    pub fn can_have_a_control(&self) -> bool {
        self.location >= 0 && !self.name.ends_with(']') && !matches!(self.type_name(), "" | "mat3" | "mat4")
    }
}

fn unfilled_buffers(stage: &Stage) -> impl Iterator<Item = Diagnostic> {
    let globals = stage.shader.iter().flat_map(|shader| shader.globals_with(Storage::Buffer));
    let mut used: Vec<_> = globals.filter(|global| global.is_used).collect();
    used.dedup_by_key(|global| &global.block);
    used.into_iter().map(|global| {
        let block = global.block.as_ref().unwrap_or(&global.name);
        let message = format!("nothing fills the storage buffer `{block}`; use a uniform or a constant array instead");
        Diagnostic::warning(Some(stage.place(&global.name_range)), message)
    })
}

impl ProgramSpec {
    pub fn sends(&self, name: &str) -> bool {
        self.uniforms.iter().any(|(sent, _)| *sent == name)
    }

    /// Whether its scene calls `send_transforms`, as each does that has a projection.
    pub fn has_camera(&self) -> bool {
        let projections = [Meaning::Projection, Meaning::ViewProjection, Meaning::ModelViewProjection];
        self.uniforms.iter().filter_map(|(name, _)| Meaning::of_name(name)).any(|it| projections.contains(&it))
    }

    /// Optional stages are named after the vertex shader: `geomShader.glsl` beside `vertShader.glsl`.
    pub fn files(&self) -> Vec<(ShaderStage, String)> {
        let mut files = vec![(ShaderStage::Vertex, self.vertex_file.to_owned())];
        files.extend(ShaderStage::OPTIONAL.map(|(stage, prefix)| (stage, self.vertex_file.replace("vert", prefix))));
        files.push((ShaderStage::Fragment, self.fragment_file.to_owned()));
        files
    }

    /// Errors for what GL would refuse to draw, and warnings for what nothing feeds.
    pub fn check(&self, build: &Build) -> Vec<Diagnostic> {
        let files = build.stages.iter().map(|stage| stage.source.name.as_str()).collect::<Vec<_>>().join(", ");
        let mut found: Vec<Diagnostic> =
            build.linked.uniforms.iter().filter_map(|uniform| self.check_uniform(build, uniform)).collect();
        found.extend(build.stages.iter().flat_map(unfilled_buffers));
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
        let (name, type_name) = (&uniform.name, uniform.type_name());
        let place = build.declarations_of(name).next().map(|declared| declared.place.clone());
        if let Some((_, sent_type)) = self.uniforms.iter().find(|(sent, _)| sent == name) {
            let fits =
                type_name == *sent_type || Meaning::of_name(name).is_some_and(|it| it.types().contains(&type_name));
            let message = format!("the scene sends `{name}` as a {sent_type}; declare it as one");
            return (!fits).then(|| Diagnostic::error(place, message));
        }
        let is_fed = match uniform.gl_type {
            gl::SAMPLER_CUBE => self.sky && uniform.initial == [0.0],
            // The host gives each an image, and its own hint.
            gl::SAMPLER_2D if !name.ends_with(']') => true,
            _ if uniform.location < 0 => false,
            _ => {
                build.declarations_of(name).any(Declaration::has_initialiser)
                    || build.meaning_of(self, name, type_name).is_some()
                    || build.lighting_default(uniform).is_some()
                    || (SUPPLIED.contains(&name.as_str()) && uniform.can_have_a_control())
                    // Where the text cannot be read, this shows that it has an initialiser.
                    || (place.is_none() && uniform.initial.iter().any(|&number| number != 0.0))
            }
        };
        let advice = self.advice_for(build, uniform);
        let mut warning = Diagnostic::warning(place, format!("nothing feeds the uniform `{name}`; {advice}"));
        warning.unfed_uniform = Some(name.clone());
        (!is_fed).then_some(warning)
    }

    /// The names that would be fed if a uniform of this type had them.
    fn names_for(&self, uniform: &Variable) -> Vec<&'static str> {
        let fits = |name: &str| Meaning::of_name(name).is_some_and(|it| it.types().contains(&uniform.type_name()));
        let sent = self.uniforms.iter().filter(|(name, sent_type)| *sent_type == uniform.type_name() || fits(name));
        let usual = USUAL_NAMES.into_iter().filter(|name| self.has_camera() && fits(name));
        sent.map(|(name, _)| *name).chain(usual).collect()
    }

    fn advice_for(&self, build: &Build, uniform: &Variable) -> String {
        let (name, known) = (&uniform.name, self.names_for(uniform));
        let mut types = build.declarations_of(name).map(|declared| declared.ty.to_string());
        let supplied = SUPPLIED.into_iter().filter(|_| uniform.can_have_a_control());
        let is_a_matrix = uniform.type_name().starts_with("mat");
        let meaning =
            Meaning::of_name(name).filter(|it| self.has_camera() && is_a_matrix && *it != Meaning::CameraPosition);
        match known.iter().copied().chain(supplied).find(|known| is_misspelt(name, known)) {
            _ if uniform.location < 0 => "no buffer is bound to its block, so make it a plain uniform".into(),
            Some(likely) => format!("did you mean `{likely}`?"),
            _ if meaning.is_some() => "declare it as a mat4".into(),
            _ if uniform.gl_type == gl::SAMPLER_CUBE && self.sky => "the sky is a samplerCube at binding 0".into(),
            _ if types.any(|it| it.contains("sampler") || it.contains("image")) => {
                "only a single sampler2D can be given an image".into()
            }
            _ if uniform.can_have_a_control() => {
                "it is zero until you give it an initialiser, move its control or --set it".into()
            }
            _ if name.ends_with(']') => "an array has no control, so give it an initialiser".into(),
            _ if known.is_empty() => "it is zero until you give it an initialiser".into(),
            _ => format!("it is zero until you give it an initialiser. These are fed: {}", known.join(", ")),
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_suggested_only_for_a_slip_of_typing() {
        for (name, known) in
            [("mv_matrx", "mv_matrix"), ("normalMatt", "normalMat"), ("Time", "time"), ("veiw", "view")]
        {
            assert!(is_misspelt(name, known), "{name}");
        }
        for (name, known) in
            [("t_matrix", "v_matrix"), ("mvl_matrix", "mv_matrix"), ("normalMap", "normalMat"), ("tint", "time")]
        {
            assert!(!is_misspelt(name, known), "{name}");
        }
    }
}
