//! Makes a `Setup` of a recorded frame: which draw is which, and what each was given.

use std::rc::Rc;

use nalgebra_glm::{self as glm, Mat4};

use super::aspects::Contrast;
use super::cube_map;
use super::geometry::{Geometry, Wanted};
use super::setup::{Part, SKY, Setup, TORUS};
use super::shading::{Role, Shading, WORD};
use crate::assets::shader::{ShaderStage, Source};
use crate::diff::recording::textures::CubeImages;
use crate::diff::recording::tracker::{Draw, RecordedFrame, RecordedProgram, VertexInput};
use crate::program::linked::Variable;

/// Keeps the last few results, since most frames repeat the one before.
pub struct Recent<K, V>(Vec<(K, Rc<V>)>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K, V> Recent<K, V> {
    pub fn get(&mut self, key: K, is_same: impl Fn(&K, &K) -> bool, make: impl FnOnce(&K) -> V) -> Rc<V> {
        let entry = match self.0.iter().position(|(known, _)| is_same(known, &key)) {
            Some(index) => self.0.remove(index),
            None => {
                let value = Rc::new(make(&key));
                (key, value)
            }
        };
        self.0.insert(0, entry);
        self.0.truncate(4);
        self.0[0].1.clone()
    }
}

/// The part, its draw calls, and the attributes that its shader reads.
type GeometryKey = (usize, Vec<VertexInput>, [Option<Wanted>; 2]);

#[derive(Default)]
pub struct Reader {
    shading: Recent<Rc<Vec<(ShaderStage, String)>>, Shading>,
    geometry: Recent<GeometryKey, Geometry>,
    skies: Recent<Rc<CubeImages>, Option<Contrast>>,
}

impl Reader {
    fn shading_of(&mut self, draw: &Draw) -> Rc<Shading> {
        let shaders = draw.program.as_ref().map(|program| program.shaders.clone()).unwrap_or_default();
        self.shading.get(shaders, PartialEq::eq, |shaders| {
            Shading::new(
                shaders
                    .iter()
                    .map(|(stage, text)| (*stage, Source::from_text(&format!("{} shader", stage.name()), text)))
                    .collect(),
            )
        })
    }

    /// From 0 to 4. No one sign is enough, since any of them may be the mistake.
    fn likeness_to_sky(&mut self, draw: &Draw) -> usize {
        let shading = self.shading_of(draw);
        let reflects = shading.code_of(ShaderStage::Fragment).contains("reflect");
        [draw.input.count <= 36, draw.input.indices.is_none(), shading.normal.is_none(), !reflects]
            .into_iter()
            .filter(|&sign| sign)
            .count()
    }

    pub fn read(&mut self, frame: &RecordedFrame, book: &Setup) -> Setup {
        let is_piece = |a: &Draw, b: &Draw| {
            let same_program = a.program.as_ref().map(Rc::as_ptr) == b.program.as_ref().map(Rc::as_ptr);
            same_program && a.input.attributes == b.input.attributes && b.cleared == 0
        };
        // One shape may be drawn in several calls, a strip or a face at a time.
        let shapes: Vec<&[Draw]> = frame.draws.chunk_by(is_piece).collect();
        let likeness: Vec<usize> = shapes.iter().map(|shape| self.likeness_to_sky(&shape[0])).collect();
        let sky = (0..shapes.len())
            .rev()
            .max_by_key(|&index| likeness[index])
            .filter(|&index| likeness[index] >= 2 + usize::from(shapes.len() == 1));
        let torus = (0..shapes.len()).filter(|&index| Some(index) != sky).min_by_key(|&index| likeness[index]);

        let mut setup = Setup {
            sky_is_last: sky.zip(torus).is_some_and(|(sky, torus)| sky > torus),
            cleared_at_end: frame.cleared,
            ..book.clone()
        };
        for (index, shape) in [(SKY, sky), (TORUS, torus)] {
            match shape {
                Some(shape) => setup.parts[index] = self.part(shapes[shape], index, &book.parts[index]),
                None => setup.parts[index].is_drawn = false,
            }
        }
        if shapes.len() > 2 {
            let counts: Vec<String> = shapes.iter().take(8).map(|shape| shape[0].input.count.to_string()).collect();
            setup.remarks.push(format!(
                "The frame draws {} things (of {} vertices); the book draws only the skybox and the torus.",
                shapes.len(),
                counts.join(", ")
            ));
        }
        let first_tested = frame.draws.iter().position(|draw| draw.state.is_on("GL_DEPTH_TEST"));
        let cleared = first_tested
            .map(|last| frame.draws[..=last].iter().fold(frame.cleared, |cleared, draw| cleared | draw.cleared));
        if cleared.is_some_and(|cleared| cleared & gl::DEPTH_BUFFER_BIT == 0) {
            setup.remarks.push("The depth buffer is not cleared before it is tested, so what was in it hides this frame.\nFix: glClear(GL_DEPTH_BUFFER_BIT) at the top of display().".into());
        }
        setup
    }

    fn part(&mut self, shape: &[Draw], index: usize, book: &Part) -> Part {
        let draw = &shape[0];
        let mut part =
            Part { shading: self.shading_of(draw), state: draw.state.clone(), cleared: draw.cleared, ..book.clone() };
        let (Some(program), Ok(linked)) = (&draw.program, &part.shading.linked) else { return part };

        let mut unit = None;
        for uniform in linked.uniforms.iter().filter(|uniform| uniform.location >= 0) {
            let given = value_of(program, uniform);
            let numbers = given.unwrap_or(&uniform.initial);
            match part.shading.matrices.iter().find(|(matrix, _)| matrix.name == uniform.name) {
                Some(&(_, role)) => {
                    part.matrices.insert(role, to_mat4(numbers));
                    part.unset.extend(given.is_none().then(|| (role, why_unset(program, uniform, &part.shading))));
                }
                None if uniform.gl_type == gl::SAMPLER_CUBE => unit = numbers.first().map(|&unit| unit as u32),
                None => part.other_uniforms.push((uniform.name.clone(), numbers.clone())),
            }
        }
        if part.shading.name_of(Role::ModelView).is_none() && part.shading.name_of(Role::Model).is_some() {
            part.matrices.insert(Role::ModelView, part.matrices[&Role::View] * part.matrices[&Role::Model]);
        }
        match unit.map(|unit| (unit, draw.textures.get(&unit), draw.textures.keys().next())) {
            Some((_, Some(texture), _)) => {
                (part.images, part.sampling) = (Ok(texture.images.clone()), texture.sampling.clone())
            }
            Some((unit, None, Some(other))) => {
                part.images = Err(format!(
                    "the sampler reads texture unit {unit}, and the cube map is bound to unit {other}.\nFix: use GL_TEXTURE0 and `layout (binding = 0)`."
                ));
            }
            Some((unit, None, None)) => {
                part.images = Err(format!(
                    "no loaded cube map is bound to texture unit {unit}. Either Utils::loadCubeMap returned 0, or its texture is not bound to GL_TEXTURE_CUBE_MAP.\n\
                     Fix: check the cubeMap folder. On Mesa, SOIL2 refuses a core context: run with MESA_GL_VERSION_OVERRIDE=4.5COMPAT."
                ));
            }
            None => {}
        }

        if let (Ok(images), Ok(right)) = (&part.images, &book.images) {
            part.images_difference =
                (*self.skies.get(images.clone(), Rc::ptr_eq, |images| cube_map::compare(images, right))).clone();
        }

        let wanted = [&part.shading.position, &part.shading.normal].map(|attribute| {
            let Variable { name, location, .. } = attribute.as_ref()?;
            Some(Wanted {
                name: name.clone(),
                location: program.attribute_locations.get(name).copied().unwrap_or(*location as u32),
            })
        });
        let key = (index, shape.iter().map(|draw| draw.input.clone()).collect(), wanted);
        part.geometry =
            self.geometry.get(key, PartialEq::eq, |(_, inputs, wanted)| Geometry::read(inputs, wanted, &book.geometry));
        if part.geometry.is_reversed {
            let front = part.state.0.get_mut("glFrontFace").expect("always there");
            front.numbers[0] = f64::from(gl::CW + gl::CCW) - front.numbers[0];
            front.call += " on triangles wound the other way from the book's";
        }
        part
    }
}

/// What the program gave the uniform, if it gave anything that GL would have taken.
fn value_of<'a>(program: &'a RecordedProgram, uniform: &Variable) -> Option<&'a Vec<f64>> {
    // A location fixed in the shader needs no looking up.
    let is_unclaimed = !program.uniform_locations.values().any(|&location| location == uniform.location);
    let location = program.uniform_locations.get(&uniform.name).copied().or(is_unclaimed.then_some(uniform.location))?;
    program.uniforms.get(&location).filter(|numbers| numbers.len() == uniform.initial.len())
}

fn why_unset(program: &RecordedProgram, uniform: &Variable, shading: &Shading) -> String {
    let name = &uniform.name;
    let is_declared = |asked: &str| {
        shading.sources.iter().any(|(_, source)| WORD.find_iter(&source.code()).any(|word| word.as_str() == asked))
    };
    let unknown = program
        .uniform_locations
        .iter()
        .filter(|(asked, location)| **location < 0 && !is_declared(asked))
        .map(|(asked, _)| asked);
    let sent = program.uniform_locations.get(name).and_then(|location| program.uniforms.get(location));
    match (unknown.max_by_key(|asked| (strsim::jaro_winkler(asked, name) * 1000.0) as u32), sent) {
        (_, Some(sent)) => format!(
            "It holds {} numbers and is sent {}, which GL refuses.\nFix: declare it as mat4.",
            uniform.initial.len(),
            sent.len()
        ),
        (Some(asked), _) if !program.uniform_locations.contains_key(name) => {
            format!(
                "glGetUniformLocation is asked for \"{asked}\", which the shaders do not have, and returns -1.\nFix: spell it \"{name}\", as in the shader."
            )
        }
        _ => format!(
            "Fix: after glUseProgram, get \"{name}\" from this program with glGetUniformLocation, and send it with glUniformMatrix4fv before the draw."
        ),
    }
}

fn to_mat4(numbers: &[f64]) -> Mat4 {
    let floats: Vec<f32> = numbers.iter().map(|&number| number as f32).collect();
    if floats.len() == 9 { glm::mat3_to_mat4(&glm::make_mat3(&floats)) } else { glm::make_mat4(&floats) }
}
