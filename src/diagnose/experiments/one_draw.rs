//! Finds what is wrong with one draw, by itself: its shaders, uniforms, vertices, textures and switches.

use std::rc::Rc;

use anyhow::Result;
use gl::types::GLenum;

use super::meanings::{Basis, assigned};
use super::search::{Fix, Goal, fewest, with_fixes};
use super::shading::{self, Shading};
use super::{geometry, images, matrices};
use crate::capture::frame::redraw::Redrawer;
use crate::capture::frame::state::{State, Switch};
use crate::capture::frame::textures::Binding;
use crate::capture::frame::uniforms::Uniform;
use crate::capture::frame::{Draw, Shaders};
use crate::diagnose::cause::{Fault, Meaning, TextureFlaw, constant};

pub struct Pair<'a> {
    pub actual: Draw,
    pub expected: &'a Draw,
    pub basis: Basis,
    pub is_backdrop: bool,
}

pub struct Patched {
    pub draw: Draw,
    pub faults: Vec<Fault>,
}

impl Pair<'_> {
    /// For each of the actual samplers, the reference's that does the same job: that of its name, or else of its kind.
    fn textures(&self) -> Vec<(usize, &Binding)> {
        let (mut unpaired, mut pairs): (Vec<&Binding>, _) = (self.expected.textures.iter().collect(), Vec::new());
        for by_name in [true, false] {
            for (index, actual) in self.actual.textures.iter().enumerate() {
                let fits = |expected: &&Binding| {
                    expected.target == actual.target && (!by_name || expected.sampler == actual.sampler)
                };
                if let Some(found) =
                    unpaired.iter().position(fits).filter(|_| pairs.iter().all(|&(paired, _)| paired != index))
                {
                    pairs.push((index, unpaired.remove(found)));
                }
            }
        }
        pairs
    }

    /// Puts the reference's values in place of those that differ only by rounding, and says which those were.
    pub fn tolerate_rounding(&mut self) -> Vec<&'static str> {
        let (mut actual, expected, mut tolerated) = (self.actual.clone(), self.expected, Vec::new());
        for uniform in &mut actual.uniforms {
            let exact = self.basis.meaning_of(uniform).map(|meaning| uniform.holding(&self.basis.value(meaning)));
            if let Some(exact) = exact.filter(|exact| exact != uniform) {
                *uniform = exact;
                tolerated.push("matrices that agree to within 0.0002");
            }
        }
        // A reversed winding is a style where the culling is reversed to suit, or there is none.
        let culls_alike = actual
            .state
            .keeps_clockwise()
            .is_some_and(|side| side == expected.state.keeps_clockwise().unwrap_or(false));
        if geometry::is_reversed(&actual.vertices, &expected.vertices) && !culls_alike {
            actual.vertices = Rc::new(geometry::rewound(&actual.vertices));
            actual.state.front_face = if actual.state.front_face == gl::CW { gl::CCW } else { gl::CW };
        }
        let has_all = actual.vertices.values.keys().all(|attribute| expected.vertices.values.contains_key(attribute));
        let is_other = actual
            .vertices
            .values
            .iter()
            .any(|(attribute, values)| expected.vertices.values.get(attribute) != Some(values));
        if has_all
            && is_other
            && !geometry::is_reversed(&actual.vertices, &expected.vertices)
            && geometry::faults(&actual.vertices, &expected.vertices).is_empty()
        {
            actual.vertices = expected.vertices.clone();
            tolerated.push("the same surface, in another vertex order or rounded otherwise");
        }
        for (index, expected) in self.textures() {
            let binding = &mut actual.textures[index];
            if binding.images == expected.images {
                binding.images = expected.images.clone();
            } else if images::flaws(binding, expected).is_empty()
                && images::has_mipmaps(binding) == images::has_mipmaps(expected)
            {
                tolerated.push(match images::bases(&binding.images).zip(images::bases(&expected.images)) {
                    Some((actual, expected)) if actual == expected => {
                        "mipmaps that are rounded otherwise, as `glGenerateMipmap`'s are"
                    }
                    Some((actual, expected)) if actual[0].width() != expected[0].width() => {
                        "faces that are not enlarged to a power of two, as SOIL2's are"
                    }
                    _ => "texels that differ by a few steps, as another JPEG decoder's do",
                });
                binding.images = expected.images.clone();
            }
        }
        self.actual = actual;
        tolerated
    }

    /// `None` if no set of changes gives the reference's picture.
    pub fn mend(&self, redrawer: &mut Redrawer, size: (u32, u32)) -> Result<Option<Patched>> {
        let mut goal = Goal::new(redrawer, self.expected.alone(size))?;
        // Depth is about the frame as a whole, and is left for later.
        let alone = |draw: &Draw| {
            let mut capture = draw.alone(size);
            capture.draws[0].state.depth = self.expected.state.depth.clone();
            capture
        };
        if goal.is_met_by(redrawer, &alone(&self.actual))? {
            return Ok(Some(Patched { draw: self.actual.clone(), faults: Vec::new() }));
        }
        let (textures, vertices) = (self.texture_fixes(), self.vertex_fixes());
        let all = |start: &Draw, fixes: &[Fix<Draw>]| with_fixes(start, fixes, &(0..fixes.len()).collect::<Vec<_>>());
        let shading = match &self.actual.shaders.failure {
            Some(failure) => {
                Shading { meanings: Vec::new(), fault: Some(Fault::Unbuilt(failure.clone())), patched: None }
            }
            None => {
                let mut own = Draw { state: self.expected.state.clone(), was_refused: false, ..self.actual.clone() };
                own.uniforms =
                    own.uniforms.iter().map(|uniform| self.namesake(uniform).unwrap_or(uniform).clone()).collect();
                let own_vertices = Draw { state: State { culled: None, ..own.state.clone() }, ..all(&own, &textures) };
                let feeds = [all(&all(&own, &textures), &vertices), own_vertices, all(&own, &vertices)];
                shading::judge(redrawer, &feeds, self.expected, &self.basis, self.is_backdrop)?
            }
        };
        // Shaders that pass on a small picture may yet be wrong in a few pixels of the large one.
        let suspected =
            Shading { meanings: shading.meanings.clone(), fault: Some(Fault::Shaders { stage: None }), patched: None };
        for shading in [&shading, &suspected] {
            let mut fixes: Vec<Fix<Draw>> = self.shader_fix(shading).into_iter().collect();
            fixes.extend(self.uniform_fixes(&shading.meanings));
            fixes.extend(self.switch_fixes().into_iter().chain(self.texture_fixes()).chain(self.vertex_fixes()));
            if let Some(chosen) = fewest(&self.actual, &fixes, |draw| goal.is_met_by(redrawer, &alone(draw)))? {
                let faults = chosen.iter().flat_map(|&index| fixes[index].faults.clone()).collect();
                return Ok(Some(Patched { draw: with_fixes(&self.actual, &fixes, &chosen), faults }));
            }
        }
        Ok(None)
    }

    /// The reference's uniform of the same name, for one that is no matrix of the scene's.
    fn namesake(&self, uniform: &Uniform) -> Option<&Uniform> {
        let is_same = |expected: &&Uniform| (&expected.name, expected.gl_type) == (&uniform.name, uniform.gl_type);
        self.expected.uniforms.iter().find(is_same).filter(|expected| self.basis.meaning_of(expected).is_none())
    }

    fn shader_fix<'a>(&'a self, shading: &'a Shading) -> Option<Fix<'a, Draw>> {
        let fault = shading.fault.clone()?;
        Some(Fix::new([fault], move |draw: &mut Draw| {
            if let Some(patched) = &shading.patched {
                draw.shaders = patched.clone();
                return;
            }
            // The reference's shaders, with as much of their data as those can take.
            let actual = std::mem::replace(&mut draw.uniforms, self.expected.uniforms.clone());
            for uniform in &mut draw.uniforms {
                let meaning = self.basis.meaning_of(uniform);
                let same =
                    actual.iter().zip(&shading.meanings).find(|(_, actual)| meaning.is_some() && **actual == meaning);
                if let Some(matrix) =
                    same.filter(|(actual, _)| actual.gl_type == uniform.gl_type).and_then(|(actual, _)| actual.matrix())
                {
                    *uniform = uniform.holding(&matrix);
                }
            }
            for (index, expected) in self.textures() {
                draw.textures[index].sampler.clone_from(&expected.sampler);
            }
            let unpaired = self
                .expected
                .textures
                .iter()
                .filter(|expected| self.textures().iter().all(|pair| pair.1.sampler != expected.sampler));
            draw.textures.extend(unpaired.cloned());
            if self.is_backdrop
                && (is_at_far_plane(&draw.shaders) || draw.shaders.inputs.is_empty() && draw.shaders.failure.is_none())
            {
                draw.state.depth.range = [1.0; 2];
            }
            if draw.shaders.failure.is_some() {
                (draw.vertices, draw.was_refused) = (self.expected.vertices.clone(), false);
            }
            draw.shaders = self.expected.shaders.clone();
        }))
    }

    fn uniform_fixes(&self, meanings: &[Option<Meaning>]) -> Vec<Fix<'_, Draw>> {
        let actual = &self.actual.uniforms;
        let with_meaning =
            |wanted: Meaning| actual.iter().zip(meanings).find(|(_, it)| **it == Some(wanted)).map(|it| it.0);
        let mut fixes = Vec::new();
        for ((uniform, &meaning), expected) in actual.iter().zip(meanings).zip(assigned(actual, meanings, &self.basis))
        {
            let expected = self.namesake(uniform).filter(|_| meaning.is_none()).cloned().unwrap_or(expected);
            if expected.numbers == uniform.numbers {
                continue;
            }
            let is_normal = matches!(meaning, Some(Meaning::Normal | Meaning::WorldNormal));
            let source = with_meaning(Meaning::ModelView).or(with_meaning(Meaning::Model)).filter(|_| is_normal);
            let name = uniform.name.clone();
            let fault = match meaning {
                // One that is rightly made from a wrong matrix is no second mistake.
                _ if source.is_some_and(|source| matrices::follows(uniform, source)) => None,
                Some(meaning) => Some(Fault::Matrix {
                    names: vec![name],
                    meaning,
                    flaw: matrices::flaw(uniform, meaning, &self.basis, source),
                }),
                None => {
                    Some(Fault::Uniform { name, actual: uniform.numbers.clone(), expected: expected.numbers.clone() })
                }
            };
            // The reference's shaders may have taken the place of theirs, with another name for it.
            let other_name =
                self.expected.uniforms.iter().find(|it| meaning.is_some() && self.basis.meaning_of(it) == meaning);
            fixes.push(Fix::new(fault, move |draw: &mut Draw| {
                let expected =
                    other_name.filter(|_| Rc::ptr_eq(&draw.shaders, &self.expected.shaders)).unwrap_or(&expected);
                for target in draw.uniforms.iter_mut().filter(|target| target.name == expected.name) {
                    target.numbers.clone_from(&expected.numbers);
                }
            }));
        }
        fixes
    }

    fn switch_fixes(&self) -> Vec<Fix<'_, Draw>> {
        let expected = &self.expected.state;
        let differing = Switch::ALL.into_iter().filter(|switch| switch.differs(expected, &self.actual.state));
        let fix = |switch: Switch| {
            let fault = Fault::Switch { switch, expected: call_for(switch, expected) };
            Fix::new([fault], move |draw: &mut Draw| switch.copy(expected, &mut draw.state))
        };
        differing.map(fix).collect()
    }

    fn vertex_fixes(&self) -> Vec<Fix<'_, Draw>> {
        let (actual, expected) = (&self.actual.vertices, &self.expected.vertices);
        let mut faults = Vec::new();
        if self.actual.was_refused {
            faults.push(Fault::Refused);
        }
        if self.actual.shaders.failure.is_none()
            && (actual.count > 0 || !self.actual.was_refused || actual.fetch.indices.is_some_and(|it| it.1 == 0))
        {
            faults.extend(geometry::faults(actual, expected));
            if geometry::is_reversed(actual, expected) && faults.is_empty() {
                faults.push(Fault::Winding);
            }
        }
        // A refusal is the lesser news where its reason is known.
        let skipped = usize::from(self.actual.was_refused && faults.len() > 1);
        let fix = Fix::new(faults.split_off(skipped), |draw: &mut Draw| {
            (draw.vertices, draw.was_refused) = (expected.clone(), false)
        });
        if Rc::ptr_eq(actual, expected) && !self.actual.was_refused { Vec::new() } else { vec![fix] }
    }

    fn texture_fixes(&self) -> Vec<Fix<'_, Draw>> {
        let mut fixes = Vec::new();
        for (index, expected) in self.textures() {
            let actual = &self.actual.textures[index];
            let fault = |flaw: TextureFlaw| Fault::Texture { is_cube: actual.target == gl::TEXTURE_CUBE_MAP, flaw };
            let flaws = images::flaws(actual, expected);
            // With no texture there, or one that was left half made, its parameters tell nothing.
            let is_unfinished = flaws.iter().any(|flaw| match flaw {
                TextureFlaw::Unbound { .. } | TextureFlaw::Empty => true,
                TextureFlaw::NoMipmaps { filter } => *filter == gl::NEAREST_MIPMAP_LINEAR,
                _ => false,
            });
            if !Rc::ptr_eq(&actual.images, &expected.images) {
                fixes.push(Fix::new(flaws.into_iter().map(fault), move |draw: &mut Draw| {
                    draw.textures[index].images = expected.images.clone();
                    if is_unfinished {
                        draw.textures[index].sampling.clone_from(&expected.sampling);
                    }
                }));
            }
            for (&name, &value) in
                expected.sampling.iter().filter(|(name, value)| !is_unfinished && actual.sampling[*name] != **value)
            {
                let needs_mipmaps = name == gl::TEXTURE_MIN_FILTER
                    && images::uses_mipmaps(expected)
                    && !images::uses_mipmaps(actual)
                    && !images::has_mipmaps(actual);
                let flaw =
                    TextureFlaw::Parameter { name, actual: actual.sampling[&name], expected: value, needs_mipmaps };
                fixes.push(Fix::new([fault(flaw)], move |draw: &mut Draw| {
                    _ = draw.textures[index].sampling.insert(name, value)
                }));
            }
        }
        fixes
    }
}

/// Whether the vertex shader makes z equal to w.
fn is_at_far_plane(shaders: &Shaders) -> bool {
    shaders.sources.iter().any(|(_, text)| text.contains("xyww") || text.contains("gl_Position.w"))
}

/// The call that gives a switch the value that it has in `state`.
pub fn call_for(switch: Switch, state: &State) -> String {
    let turn = |name: &str, is_on: bool| format!("{}(GL_{name})", if is_on { "glEnable" } else { "glDisable" });
    let with = |function: &str, value: GLenum| format!("{function}{})", constant(value));
    match switch {
        Switch::Viewport => format!("glViewport(0, 0, {}, {})", state.viewport[2], state.viewport[3]),
        Switch::Scissor => turn("SCISSOR_TEST", state.scissor.is_some()),
        Switch::FrontFace => with("glFrontFace(", state.front_face),
        Switch::Culling => {
            state.culled.map_or(turn("CULL_FACE", false), |side| with("glEnable(GL_CULL_FACE); glCullFace(", side))
        }
        Switch::PolygonMode => with("glPolygonMode(GL_FRONT_AND_BACK, ", state.polygon_mode),
        Switch::Blend => turn("BLEND", state.blend.is_some()),
        Switch::LogicOp => turn("COLOR_LOGIC_OP", state.logic_op.is_some()),
        Switch::ColourMask => {
            format!("glColorMask({})", state.colour_mask.map(|on| if on { "GL_TRUE" } else { "GL_FALSE" }).join(", "))
        }
        Switch::Seamless => turn("TEXTURE_CUBE_MAP_SEAMLESS", state.is_seamless),
        Switch::Srgb => turn("FRAMEBUFFER_SRGB", state.is_srgb),
        Switch::Discard => turn("RASTERIZER_DISCARD", state.discards),
    }
}
