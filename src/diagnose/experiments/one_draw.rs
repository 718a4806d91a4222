//! Finds which differences matter in one draw, by itself: its shaders, uniforms, vertices, textures and switches.

use std::rc::Rc;

use anyhow::Result;

use super::search::{Fix, Goal, fewest, with_fixes};
use super::shading::{self, Shading};
use crate::assets::shader::ShaderStage;
use crate::diagnose::differences::{Pair, shader_logic, state, texture, uniform, vertices};
use crate::diagnose::finding::Finding;
use crate::diagnose::surface;
use crate::replay::Draw;
use crate::replay::redraw::Redrawer;
use crate::replay::state::Switch;

pub struct Patched {
    pub draw: Draw,
    pub findings: Vec<Finding>,
}

/// Puts the reference's values in place of those that differ only by rounding, and says which those were.
pub fn tolerate_rounding(pair: &mut Pair) -> Vec<&'static str> {
    let (expected, mut tolerated) = (pair.expected, Vec::new());
    for uniform in &mut pair.actual.uniforms {
        let exact = pair.basis.meaning_of(uniform).map(|meaning| uniform.holding(&pair.basis.value(meaning)));
        if let Some(exact) = exact.filter(|exact| exact != uniform) {
            *uniform = exact;
            tolerated.push("matrices that agree to within 0.0002");
        }
    }
    // A reversed winding is a style where the culling is reversed to suit, or there is none.
    let actual = &mut pair.actual;
    let culls_alike =
        actual.state.keeps_clockwise().is_some_and(|side| side == expected.state.keeps_clockwise().unwrap_or(false));
    if surface::is_reversed(&actual.vertices, &expected.vertices) && !culls_alike {
        actual.vertices = Rc::new(surface::rewound(&actual.vertices));
        actual.state.reverse_front_face();
    }
    let has_all = actual.vertices.values.keys().all(|attribute| expected.vertices.values.contains_key(attribute));
    let is_other =
        actual.vertices.values.iter().any(|(kind, values)| expected.vertices.values.get(kind) != Some(values));
    if has_all && is_other && vertices::findings(pair).is_empty() {
        pair.actual.vertices = expected.vertices.clone();
        tolerated.push("the same surface, in another vertex order or rounded otherwise");
    }
    for (index, expected) in texture::partners(&pair.actual, expected) {
        let binding = &pair.actual.textures[index];
        if binding.images != expected.images {
            let has_like_mipmaps = binding.sampler.has_mipmaps() == expected.sampler.has_mipmaps();
            if !has_like_mipmaps || !texture::texel_findings(pair, binding, expected).is_empty() {
                continue;
            }
            tolerated.push(match binding.images.bases().zip(expected.images.bases()) {
                Some((actual, expected)) if actual == expected => {
                    "mipmaps that are rounded otherwise, as `glGenerateMipmap`'s are"
                }
                Some((actual, expected)) if actual[0].width() != expected[0].width() => {
                    "faces that are not enlarged to a power of two, as SOIL2's are"
                }
                _ => "texels that differ by a few steps, as another JPEG decoder's do",
            });
        }
        pair.actual.textures[index].images = expected.images.clone();
    }
    tolerated
}

/// `None` if no set of changes gives the reference's picture.
pub fn patch(pair: &Pair, redrawer: &mut Redrawer, size: (u32, u32)) -> Result<Option<Patched>> {
    let mut goal = Goal::new(redrawer, pair.expected.alone(size))?;
    // Depth is about the frame as a whole, and is left for later.
    let alone = |draw: &Draw| {
        let mut capture = draw.alone(size);
        capture.draws[0].state.depth = pair.expected.state.depth.clone();
        capture
    };
    if goal.is_met_by(redrawer, &alone(&pair.actual))? {
        return Ok(Some(Patched { draw: pair.actual.clone(), findings: Vec::new() }));
    }
    let shading = match pair.actual.shaders.failure {
        // The rules say why.
        Some(_) => Shading { is_wrong: true, ..Shading::default() },
        None => shading::judge(redrawer, pair, &feeds(pair))?,
    };
    // Shaders that pass on a small picture may yet be wrong in a few pixels of the large one.
    let finding = Some(shader_logic::unexplained(pair, None));
    let suspected = Shading { meanings: shading.meanings.clone(), is_wrong: true, finding, patched: None };
    for shading in [&shading, &suspected] {
        let mut fixes: Vec<Fix<Draw>> = shader_fix(pair, shading).into_iter().collect();
        fixes.extend(uniform::fixes(pair, &shading.meanings));
        fixes.extend(state::fixes(pair).into_iter().chain(texture::fixes(pair)).chain(vertices::fix(pair)));
        if let Some(chosen) = fewest(&pair.actual, &fixes, |draw| goal.is_met_by(redrawer, &alone(draw)))? {
            let findings = chosen.iter().flat_map(|&index| fixes[index].findings.clone()).collect();
            return Ok(Some(Patched { draw: with_fixes(&pair.actual, &fixes, &chosen), findings }));
        }
    }
    Ok(None)
}

/// The actual shaders with data that is right in some style: the likeliest first.
fn feeds(pair: &Pair) -> [Draw; 3] {
    let all = |start: &Draw, fixes: &[Fix<Draw>]| with_fixes(start, fixes, &(0..fixes.len()).collect::<Vec<_>>());
    let mut own = Draw { state: pair.expected.state.clone(), was_refused: false, ..pair.actual.clone() };
    own.uniforms = own.uniforms.iter().map(|it| uniform::namesake(pair, it).unwrap_or(it).clone()).collect();
    let with_vertices = |draw: &Draw| Draw { vertices: pair.expected.vertices.clone(), ..draw.clone() };
    let with_textures = all(&own, &texture::fixes(pair));
    let mut own_vertices = with_textures.clone();
    own_vertices.state[Switch::Capability(gl::CULL_FACE)][0] = 0.0;
    [with_vertices(&with_textures), own_vertices, with_vertices(&own)]
}

fn shader_fix<'a>(pair: &'a Pair, shading: &'a Shading) -> Option<Fix<'a, Draw>> {
    let fix = Fix::new(shading.finding.clone(), move |draw: &mut Draw| match &shading.patched {
        Some(patched) => draw.shaders = patched.clone(),
        None => give_reference_shaders(draw, pair, shading),
    });
    shading.is_wrong.then_some(fix)
}

/// With as much of the draw's own data as those can take.
fn give_reference_shaders(draw: &mut Draw, pair: &Pair, shading: &Shading) {
    let Pair { expected, basis, .. } = pair;
    let own = std::mem::replace(&mut draw.uniforms, expected.uniforms.clone());
    for uniform in &mut draw.uniforms {
        let meaning = basis.meaning_of(uniform);
        let same = own.iter().zip(&shading.meanings).find(|(_, it)| meaning.is_some() && **it == meaning);
        if let Some(matrix) = same.filter(|(it, _)| it.gl_type == uniform.gl_type).and_then(|(it, _)| it.matrix()) {
            *uniform = uniform.holding(&matrix);
        }
    }
    let partners = texture::partners(&pair.actual, expected);
    for (index, partner) in &partners {
        draw.textures[*index].sampler.name.clone_from(&partner.sampler.name);
    }
    let unpaired =
        expected.textures.iter().filter(|it| partners.iter().all(|pair| pair.1.sampler.name != it.sampler.name));
    draw.textures.extend(unpaired.cloned());
    let vertex = pair.seen.parsed(ShaderStage::Vertex);
    let is_at_far_plane =
        vertex.is_some_and(|it| it.mentions("xyww") || it.assignments.iter().any(|it| it.target == "gl_Position.z"));
    if pair.is_backdrop && (is_at_far_plane || (draw.shaders.inputs.is_empty() && draw.shaders.failure.is_none())) {
        draw.state.depth.range = [1.0; 2];
    }
    if draw.shaders.failure.is_some() {
        (draw.vertices, draw.was_refused) = (expected.vertices.clone(), false);
    }
    // An input that its own shaders do not read has no values yet.
    for (attribute, values) in &expected.vertices.values {
        if !draw.vertices.values.contains_key(attribute) && draw.vertices.count == values.len() {
            Rc::make_mut(&mut draw.vertices).values.insert(*attribute, values.clone());
        }
    }
    draw.shaders = expected.shaders.clone();
}
