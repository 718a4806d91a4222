//! Finds what is wrong with one draw, by itself: its shaders, uniforms, vertices, textures and switches.

use std::rc::Rc;

use anyhow::Result;
use gl::types::GLenum;

use super::meanings::{Basis, assigned};
use super::search::{Fix, Goal, fewest, with_fixes};
use super::shading::{self, Shading};
use super::{geometry, images, matrices};
use crate::diff::cause::{Fault, Meaning, TextureFlaw, constant};
use crate::diff::draws::redraw::Bench;
use crate::diff::draws::state::{State, Switch};
use crate::diff::draws::textures::Binding;
use crate::diff::draws::uniforms::Uniform;
use crate::diff::draws::{Draw, Shaders};

pub struct Pair<'a> {
    pub theirs: Draw,
    pub right: &'a Draw,
    pub basis: Basis,
    pub is_backdrop: bool,
}

pub struct Mended {
    pub draw: Draw,
    pub faults: Vec<Fault>,
}

impl Pair<'_> {
    /// For each of their samplers, the standard's that does the same job: that of its name, or else of its kind.
    fn textures(&self) -> Vec<(usize, &Binding)> {
        let (mut unpaired, mut pairs): (Vec<&Binding>, _) = (self.right.textures.iter().collect(), Vec::new());
        for by_name in [true, false] {
            for (index, theirs) in self.theirs.textures.iter().enumerate() {
                let fits =
                    |right: &&Binding| right.target == theirs.target && (!by_name || right.sampler == theirs.sampler);
                if let Some(found) =
                    unpaired.iter().position(fits).filter(|_| pairs.iter().all(|&(paired, _)| paired != index))
                {
                    pairs.push((index, unpaired.remove(found)));
                }
            }
        }
        pairs
    }

    /// Puts the standard's values in place of those that differ only by rounding, and says which those were.
    pub fn excuse_rounding(&mut self) -> Vec<&'static str> {
        let (mut theirs, right, mut excused) = (self.theirs.clone(), self.right, Vec::new());
        for uniform in &mut theirs.uniforms {
            let exact = self.basis.meaning_of(uniform).map(|meaning| uniform.holding(&self.basis.value(meaning)));
            if let Some(exact) = exact.filter(|exact| exact != uniform) {
                *uniform = exact;
                excused.push("matrices that agree to within 0.0002");
            }
        }
        // A reversed winding is a style where the culling is reversed to suit, or there is none.
        let culls_alike =
            theirs.state.keeps_clockwise().is_some_and(|side| side == right.state.keeps_clockwise().unwrap_or(false));
        if geometry::is_reversed(&theirs.vertices, &right.vertices) && !culls_alike {
            theirs.vertices = Rc::new(geometry::rewound(&theirs.vertices));
            theirs.state.front_face = if theirs.state.front_face == gl::CW { gl::CCW } else { gl::CW };
        }
        let has_all = theirs.vertices.values.keys().all(|attribute| right.vertices.values.contains_key(attribute));
        let is_other = theirs
            .vertices
            .values
            .iter()
            .any(|(attribute, values)| right.vertices.values.get(attribute) != Some(values));
        if has_all
            && is_other
            && !geometry::is_reversed(&theirs.vertices, &right.vertices)
            && geometry::faults(&theirs.vertices, &right.vertices).is_empty()
        {
            theirs.vertices = right.vertices.clone();
            excused.push("the same surface, in another vertex order or rounded otherwise");
        }
        for (index, right) in self.textures() {
            let binding = &mut theirs.textures[index];
            if binding.images == right.images {
                binding.images = right.images.clone();
            } else if images::flaws(binding, right).is_empty()
                && images::has_mipmaps(binding) == images::has_mipmaps(right)
            {
                excused.push(match images::bases(&binding.images).zip(images::bases(&right.images)) {
                    Some((theirs, right)) if theirs == right => {
                        "mipmaps that are rounded otherwise, as `glGenerateMipmap`'s are"
                    }
                    Some((theirs, right)) if theirs[0].width() != right[0].width() => {
                        "faces that are not enlarged to a power of two, as SOIL2's are"
                    }
                    _ => "texels that differ by a few steps, as another JPEG decoder's do",
                });
                binding.images = right.images.clone();
            }
        }
        self.theirs = theirs;
        excused
    }

    /// `None` if no set of changes gives the standard's picture.
    pub fn mend(&self, bench: &mut Bench, size: (u32, u32)) -> Result<Option<Mended>> {
        let mut goal = Goal::new(bench, self.right.alone(size))?;
        // Depth is about the frame as a whole, and is left for later.
        let alone = |draw: &Draw| {
            let mut drawing = draw.alone(size);
            drawing.draws[0].state.depth = self.right.state.depth.clone();
            drawing
        };
        if goal.is_met_by(bench, &alone(&self.theirs))? {
            return Ok(Some(Mended { draw: self.theirs.clone(), faults: Vec::new() }));
        }
        let (textures, vertices) = (self.texture_fixes(), self.vertex_fixes());
        let all = |start: &Draw, fixes: &[Fix<Draw>]| with_fixes(start, fixes, &(0..fixes.len()).collect::<Vec<_>>());
        let shading = match &self.theirs.shaders.failure {
            Some(failure) => {
                Shading { meanings: Vec::new(), fault: Some(Fault::Unbuilt(failure.clone())), mended: None }
            }
            None => {
                let mut own = Draw { state: self.right.state.clone(), was_refused: false, ..self.theirs.clone() };
                own.uniforms =
                    own.uniforms.iter().map(|uniform| self.namesake(uniform).unwrap_or(uniform).clone()).collect();
                let own_vertices = Draw { state: State { culled: None, ..own.state.clone() }, ..all(&own, &textures) };
                let feeds = [all(&all(&own, &textures), &vertices), own_vertices, all(&own, &vertices)];
                shading::judge(bench, &feeds, self.right, &self.basis, self.is_backdrop)?
            }
        };
        // Shaders that pass on a small picture may yet be wrong in a few pixels of the large one.
        let suspected =
            Shading { meanings: shading.meanings.clone(), fault: Some(Fault::Shaders { stage: None }), mended: None };
        for shading in [&shading, &suspected] {
            let mut fixes: Vec<Fix<Draw>> = self.shader_fix(shading).into_iter().collect();
            fixes.extend(self.uniform_fixes(&shading.meanings));
            fixes.extend(self.switch_fixes().into_iter().chain(self.texture_fixes()).chain(self.vertex_fixes()));
            if let Some(chosen) = fewest(&self.theirs, &fixes, |draw| goal.is_met_by(bench, &alone(draw)))? {
                let faults = chosen.iter().flat_map(|&index| fixes[index].faults.clone()).collect();
                return Ok(Some(Mended { draw: with_fixes(&self.theirs, &fixes, &chosen), faults }));
            }
        }
        Ok(None)
    }

    /// The standard's uniform of the same name, for one that is no matrix of the scene's.
    fn namesake(&self, uniform: &Uniform) -> Option<&Uniform> {
        let is_same = |right: &&Uniform| (&right.name, right.gl_type) == (&uniform.name, uniform.gl_type);
        self.right.uniforms.iter().find(is_same).filter(|right| self.basis.meaning_of(right).is_none())
    }

    fn shader_fix<'a>(&'a self, shading: &'a Shading) -> Option<Fix<'a, Draw>> {
        let fault = shading.fault.clone()?;
        Some(Fix::new([fault], move |draw: &mut Draw| {
            if let Some(mended) = &shading.mended {
                draw.shaders = mended.clone();
                return;
            }
            // The standard's shaders, with as much of their data as those can take.
            let theirs = std::mem::replace(&mut draw.uniforms, self.right.uniforms.clone());
            for uniform in &mut draw.uniforms {
                let meaning = self.basis.meaning_of(uniform);
                let same =
                    theirs.iter().zip(&shading.meanings).find(|(_, theirs)| meaning.is_some() && **theirs == meaning);
                if let Some(matrix) =
                    same.filter(|(theirs, _)| theirs.gl_type == uniform.gl_type).and_then(|(theirs, _)| theirs.matrix())
                {
                    *uniform = uniform.holding(&matrix);
                }
            }
            for (index, right) in self.textures() {
                draw.textures[index].sampler.clone_from(&right.sampler);
            }
            let unpaired = self
                .right
                .textures
                .iter()
                .filter(|right| self.textures().iter().all(|pair| pair.1.sampler != right.sampler));
            draw.textures.extend(unpaired.cloned());
            if self.is_backdrop
                && (is_at_far_plane(&draw.shaders) || draw.shaders.inputs.is_empty() && draw.shaders.failure.is_none())
            {
                draw.state.depth.range = [1.0; 2];
            }
            if draw.shaders.failure.is_some() {
                (draw.vertices, draw.was_refused) = (self.right.vertices.clone(), false);
            }
            draw.shaders = self.right.shaders.clone();
        }))
    }

    fn uniform_fixes(&self, meanings: &[Option<Meaning>]) -> Vec<Fix<'_, Draw>> {
        let theirs = &self.theirs.uniforms;
        let with_meaning =
            |wanted: Meaning| theirs.iter().zip(meanings).find(|(_, it)| **it == Some(wanted)).map(|it| it.0);
        let mut fixes = Vec::new();
        for ((uniform, &meaning), right) in theirs.iter().zip(meanings).zip(assigned(theirs, meanings, &self.basis)) {
            let right = self.namesake(uniform).filter(|_| meaning.is_none()).cloned().unwrap_or(right);
            if right.numbers == uniform.numbers {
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
                None => Some(Fault::Uniform { name, theirs: uniform.numbers.clone(), right: right.numbers.clone() }),
            };
            // The standard's shaders may have taken the place of theirs, with another name for it.
            let other_name =
                self.right.uniforms.iter().find(|it| meaning.is_some() && self.basis.meaning_of(it) == meaning);
            fixes.push(Fix::new(fault, move |draw: &mut Draw| {
                let right = other_name.filter(|_| Rc::ptr_eq(&draw.shaders, &self.right.shaders)).unwrap_or(&right);
                for target in draw.uniforms.iter_mut().filter(|target| target.name == right.name) {
                    target.numbers.clone_from(&right.numbers);
                }
            }));
        }
        fixes
    }

    fn switch_fixes(&self) -> Vec<Fix<'_, Draw>> {
        let right = &self.right.state;
        let differing = Switch::ALL.into_iter().filter(|switch| switch.differs(right, &self.theirs.state));
        let fix = |switch: Switch| {
            let fault = Fault::Switch { switch, right: call_for(switch, right) };
            Fix::new([fault], move |draw: &mut Draw| switch.copy(right, &mut draw.state))
        };
        differing.map(fix).collect()
    }

    fn vertex_fixes(&self) -> Vec<Fix<'_, Draw>> {
        let (theirs, right) = (&self.theirs.vertices, &self.right.vertices);
        let mut faults = Vec::new();
        if self.theirs.was_refused {
            faults.push(Fault::Refused);
        }
        if self.theirs.shaders.failure.is_none()
            && (theirs.count > 0 || !self.theirs.was_refused || theirs.fetch.indices.is_some_and(|it| it.1 == 0))
        {
            faults.extend(geometry::faults(theirs, right));
            if geometry::is_reversed(theirs, right) && faults.is_empty() {
                faults.push(Fault::Winding);
            }
        }
        // A refusal is the lesser news where its reason is known.
        let skipped = usize::from(self.theirs.was_refused && faults.len() > 1);
        let fix = Fix::new(faults.split_off(skipped), |draw: &mut Draw| {
            (draw.vertices, draw.was_refused) = (right.clone(), false)
        });
        if Rc::ptr_eq(theirs, right) && !self.theirs.was_refused { Vec::new() } else { vec![fix] }
    }

    fn texture_fixes(&self) -> Vec<Fix<'_, Draw>> {
        let mut fixes = Vec::new();
        for (index, right) in self.textures() {
            let theirs = &self.theirs.textures[index];
            let fault = |flaw: TextureFlaw| Fault::Texture { is_cube: theirs.target == gl::TEXTURE_CUBE_MAP, flaw };
            let flaws = images::flaws(theirs, right);
            // With no texture there, or one that was left half made, its parameters tell nothing.
            let is_unfinished = flaws.iter().any(|flaw| match flaw {
                TextureFlaw::Unbound { .. } | TextureFlaw::Empty => true,
                TextureFlaw::NoMipmaps { filter } => *filter == gl::NEAREST_MIPMAP_LINEAR,
                _ => false,
            });
            if !Rc::ptr_eq(&theirs.images, &right.images) {
                fixes.push(Fix::new(flaws.into_iter().map(fault), move |draw: &mut Draw| {
                    draw.textures[index].images = right.images.clone();
                    if is_unfinished {
                        draw.textures[index].sampling.clone_from(&right.sampling);
                    }
                }));
            }
            for (&name, &value) in
                right.sampling.iter().filter(|(name, value)| !is_unfinished && theirs.sampling[*name] != **value)
            {
                let needs_mipmaps = name == gl::TEXTURE_MIN_FILTER
                    && images::uses_mipmaps(right)
                    && !images::uses_mipmaps(theirs)
                    && !images::has_mipmaps(theirs);
                let flaw = TextureFlaw::Parameter { name, theirs: theirs.sampling[&name], right: value, needs_mipmaps };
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
