//! What the book's C++ program must supply for the shaders on show, beyond what its listing does.

use super::renderer::Renderer;
use crate::assets::listing::file_name;
use crate::assets::shader::glsl::Layout;
use crate::assets::shader::{ShaderStage, directive};
use crate::program::linked::{Variable, is_float, read_uniform};
use crate::program::transforms::Meaning;
use crate::program::{Attribute, Build, Program, lighting};
use crate::scenes::torus;

/// What the listing sends to each of its programs.
struct Listing {
    program: &'static str,
    uniforms: &'static [&'static str],
    attributes: &'static [Attribute],
}

const TORUS: Listing = Listing {
    program: "the torus",
    uniforms: &["mv_matrix", "proj_matrix", "normalMat"],
    attributes: &[Attribute::Position, Attribute::Normal],
};
const SKYBOX: Listing =
    Listing { program: "the sky", uniforms: &["v_matrix", "p_matrix"], attributes: &[Attribute::Position] };

/// One line for each thing. `None` in a scene that is not the book's.
pub fn beyond_the_listing(renderer: &mut Renderer) -> Option<Vec<String>> {
    if !std::ptr::eq(renderer.info(), &torus::INFO) {
        return None;
    }
    let (programs, mut lines) = (renderer.drawn_programs(), Vec::new());
    for (spec, listing) in [(&torus::TORUS, TORUS), (&torus::SKYBOX, SKYBOX)] {
        let program = programs.get(spec);
        let mut needs = attributes(&program.build, &listing, renderer.model.is_some());
        needs.extend(program.build.linked.uniforms.iter().filter_map(|it| uniform(renderer, program, &listing, it)));
        needs.extend(files(&program.build));
        lines.extend(needs.into_iter().map(|need| format!("For {}, {need}", listing.program)));
    }
    Some(lines)
}

fn attributes(build: &Build, listing: &Listing, has_model: bool) -> Vec<String> {
    let mut feeds = build.feeds.clone();
    feeds.retain(|&(location, attribute)| listing.attributes.get(location as usize) != Some(&attribute));
    feeds.sort();
    let describe = |(location, attribute): (u32, Attribute)| {
        let (floats, getter) = match attribute {
            Attribute::TexCoord if has_model => (2, "getTextureCoords()"),
            Attribute::TexCoord => (2, "getTexCoords()"),
            Attribute::Tangent if has_model => (3, "your own code: ImportedModel has none"),
            Attribute::Tangent => (3, "getStangents()"),
            Attribute::Normal => (3, "getNormals()"),
            Attribute::Position | Attribute::Colour => (3, "getVertices()"),
        };
        format!("attribute {location}: {}, {floats} floats for each vertex, from {getter}", attribute.noun())
    };
    feeds.into_iter().map(describe).collect()
}

fn uniform(renderer: &Renderer, program: &Program, listing: &Listing, uniform: &Variable) -> Option<String> {
    let (build, name) = (&program.build, uniform.name.as_str());
    if uniform.gl_type == gl::SAMPLER_2D {
        return Some(texture(renderer, build, name));
    }
    let is_as_listed = listing.uniforms.contains(&name) && uniform.gl_type == gl::FLOAT_MAT4;
    if is_as_listed || uniform.type_name().is_empty() || uniform.location < 0 {
        return None;
    }
    let has_initialiser = build.declarations_of(name).any(|declared| declared.has_initialiser());
    let now = read_uniform(build.linked.id(), uniform.location, uniform.gl_type);
    let show =
        |&number: &f64| if is_float(uniform.gl_type) { format!("{:?}", number as f32) } else { number.to_string() };
    let numbers = now.iter().map(show).collect::<Vec<_>>().join(", ");
    let value = match (build.meaning_of(program.spec, name, uniform.type_name()), name) {
        (Some(meaning), _) => {
            let formula = formula(meaning, build, std::ptr::eq(program.spec, &torus::SKYBOX));
            if uniform.gl_type == gl::FLOAT_MAT3 { format!("glm::mat3({formula})") } else { formula }
        }
        (_, "time") => "currentTime".into(),
        (_, "frame") => "the number of the frame, from 1".into(),
        (_, "resolution") => "width, height".into(),
        (_, lighting::LIGHT_POSITION) if !has_initialiser => format!("{numbers} (in view space)"),
        _ if has_initialiser && now == uniform.initial => format!("{numbers} (optional: its initialiser has that)"),
        _ => numbers,
    };
    let is_for_orbiting = name == "v_matrix" && has_initialiser;
    let note = if is_for_orbiting { " (if it is not sent, the shader uses its initialiser)" } else { "" };
    Some(format!("uniform {} {name} = {value}{note}", uniform.type_name()))
}

/// In the listing's own variables.
fn formula(meaning: Meaning, build: &Build, is_for_the_sky: bool) -> String {
    let (view, model) =
        if is_for_the_sky { ("glm::mat4(glm::mat3(vMat))", "glm::mat4(1.0f)") } else { ("vMat", "mMat") };
    match meaning {
        Meaning::Model => model.into(),
        Meaning::View => view.into(),
        Meaning::Projection => "pMat".into(),
        Meaning::ModelView => format!("{view} * {model}"),
        Meaning::ViewProjection => format!("pMat * {view}"),
        Meaning::ModelViewProjection => format!("pMat * {view} * {model}"),
        Meaning::Normal if build.works_in_view_space() => format!("glm::transpose(glm::inverse({view} * {model}))"),
        Meaning::Normal => format!("glm::transpose(glm::inverse({model}))"),
        Meaning::CameraPosition if is_for_the_sky => "0.0, 0.0, 0.0".into(),
        Meaning::CameraPosition => "cameraX, cameraY, cameraZ".into(),
    }
}

/// envmap gives each image a unit of its own, and the C++ must go by the shader's binding.
fn texture(renderer: &Renderer, build: &Build, sampler: &str) -> String {
    let slot = renderer.textures.slots.iter().find(|slot| slot.sampler == sampler);
    let image = slot.map(|slot| file_name(slot.shown.path())).unwrap_or_default();
    let unit_of = |name: &str| {
        let mut bindings = build.declarations_of(name).map(|declared| declared.binding);
        bindings.find_map(|it| if let Layout::Number(unit) = it { Some(unit) } else { None }).unwrap_or(0)
    };
    let (unit, is_a_sampler) =
        (unit_of(sampler), |it: &&Variable| matches!(it.gl_type, gl::SAMPLER_2D | gl::SAMPLER_CUBE));
    let mut others = build.linked.uniforms.iter().filter(is_a_sampler).filter(|other| other.name != sampler);
    match others.find(|other| unit_of(&other.name) == unit) {
        Some(other) => format!(
            "texture {sampler}: {image}, with GL_REPEAT. It shares unit {unit} with {}, so give it another in \
             layout (binding = ...) first",
            other.name
        ),
        None => format!("texture {sampler}: {image} on unit {unit}, with GL_REPEAT"),
    }
}

fn files(build: &Build) -> Vec<String> {
    let mut needs = Vec::new();
    for stage in build.stages.iter() {
        let name = file_name(stage.source.name.as_ref());
        if !matches!(stage.kind, ShaderStage::Vertex | ShaderStage::Fragment) {
            needs.push(format!("the {} shader {name}, given to createShaderProgram", stage.kind.name()));
        }
        if stage.kind == ShaderStage::TessEvaluation {
            needs.push("GL_PATCHES in the draw call, with 3 vertices in each patch".into());
        }
        if stage.source.lines.iter().any(|line| matches!(directive(&line.written), Some(("include", _)))) {
            needs.push(format!("the text of each #include, pasted into {name}: the book's Utils does not follow them"));
        }
    }
    needs
}
