//! Compares what each side's shaders make of the same data, stage by stage, to tell where they first differ.

use std::rc::Rc;

use nalgebra_glm::{Mat4, Vec3, Vec4};

use super::{Pair, other_shaders};
use crate::assets::shader::ShaderStage::{self, Fragment, Geometry, TessControl, Vertex};
use crate::assets::shader::glsl::Storage;
use crate::compare::pixels;
use crate::diagnose::meanings::Meaning;
use crate::diagnose::surface;
use crate::program::Attribute;
use crate::replay::canvas::count_primitives;
use crate::replay::overrides::{Override, Step};
use crate::replay::state::DrawState;
use crate::replay::state::programs::Shaders;
use crate::replay::state::target::Target;

const VERTICES_TRIED: usize = 300;
const MOST_MEMBERS: usize = 8;

/// The first thing that a draw's shaders get wrong.
pub enum Symptom {
    /// Tessellation or a geometry shader makes this many, and not as many as the reference's.
    Primitives {
        own: u32,
        expected: u32,
    },
    Position,
    /// One of the vertex shader's. `what` tells how it differs, if that is known.
    Output {
        name: String,
        what: Option<String>,
    },
    Colour,
    Unknown,
}

impl Symptom {
    /// Whether this line of code can cause it.
    pub fn may_come_from(&self, stage: ShaderStage, code: &str) -> bool {
        match self {
            Self::Primitives { .. } => matches!(stage, TessControl | Geometry) || code.starts_with("layout"),
            Self::Position => stage != Fragment,
            Self::Output { .. } | Self::Colour => !code.starts_with("gl_Position") && !code.starts_with("gl_Tess"),
            Self::Unknown => true,
        }
    }

    /// Of the stages that are unlike the reference's, in order.
    pub fn likeliest_of(&self, stages: &[ShaderStage]) -> Option<ShaderStage> {
        let likeliest = match self {
            Self::Output { .. } => stages.first(),
            _ => stages.iter().rfind(|stage| self.may_come_from(**stage, "")),
        };
        likeliest.or(stages.last()).copied()
    }

    /// How the assignment that shows it begins.
    pub fn variable(&self) -> &str {
        match self {
            Self::Primitives { .. } => "gl_TessLevel",
            Self::Position => "gl_Position",
            Self::Output { name, .. } => name,
            Self::Colour | Self::Unknown => "",
        }
    }

    pub fn describe(&self, whose: &str) -> String {
        match self {
            Self::Primitives { own, expected } => format!("they make {own} primitives, and {whose} make {expected}"),
            Self::Position => "they put the vertices in the wrong places".into(),
            Self::Output { name, what } => what.clone().unwrap_or(format!("`{name}` is different from {whose}")),
            Self::Colour => "they give the wrong colours".into(),
            Self::Unknown => "they draw a different picture".into(),
        }
    }
}

struct Output {
    name: String,
    values: Vec<Vec4>,
    /// Such as the normal, and "view", if it is one of the usual things.
    quantity: Option<(Attribute, &'static str)>,
}

fn is_near(a: Vec3, b: Vec3) -> bool {
    (a - b).amax() <= 1e-3 * b.amax().max(1.0)
}

fn quantity(Pair { basis, expected, .. }: &Pair, values: &[Vec4]) -> Option<(Attribute, &'static str)> {
    let direction = |vector: Vec3| vector.try_normalize(1e-9).unwrap_or(vector);
    let spaces = [
        (Attribute::Position, "view", basis.value(Meaning::ModelView)),
        (Attribute::Position, "world", basis.model),
        (Attribute::Position, "model", Mat4::identity()),
        (Attribute::Normal, "view", basis.value(Meaning::Normal)),
        (Attribute::Normal, "world", basis.value(Meaning::WorldNormal)),
        (Attribute::Normal, "model", Mat4::identity()),
    ];
    let fits = |(attribute, _, matrix): &(Attribute, &str, Mat4)| {
        let inputs = surface::values(&expected.vertices, *attribute);
        let agrees = |(input, value): (&Vec3, &Vec4)| match attribute {
            Attribute::Position => is_near(value.xyz(), (matrix * input.push(1.0)).xyz()),
            _ => is_near(direction(value.xyz()), direction((matrix * input.push(0.0)).xyz())),
        };
        !inputs.is_empty() && inputs.iter().zip(values).all(agrees)
    };
    spaces.into_iter().find(fits).map(|(attribute, space, _)| (attribute, space))
}

/// Those of the vertex shader of `side`, with `gl_Position` first. `feeding` gives it its data.
fn outputs(step: &Step, pair: &Pair, side: &DrawState, feeding: &[Override]) -> Option<Vec<Output>> {
    let text = side.shaders.source(Vertex)?;
    let shader = side.shaders.parsed(Vertex)?;
    // GL knows a block's member by the block's name, and the code knows it by the variable's.
    let declared = shader.globals_with(Storage::Out).flat_map(|global| {
        let of_gl = global.block.as_ref().filter(|_| global.ty.numeric().is_none()).unwrap_or(&global.name);
        let leaves = global.ty.leaves(MOST_MEMBERS).into_iter();
        leaves.map(move |it| (global.name.clone() + &it.path, of_gl.clone() + &it.path, it.ty.count()))
    });
    let count = pair.expected.vertices.call.count().min(VERTICES_TRIED);
    let run = |(name, captured, components): (String, String, usize)| {
        let capturing = Rc::new(Shaders::build(&[(Vertex, text.into())], Some(&captured))?);
        let floats =
            step.feedback(&[feeding, &[other_shaders::with_shaders(pair, capturing)]].concat(), count * components);
        let padded = |floats: &[f32]| Vec4::from_fn(|index, _| floats.get(index).copied().unwrap_or(0.0));
        let values: Vec<Vec4> = floats.chunks(components).map(padded).collect();
        Some(Output { quantity: quantity(pair, &values), name, values })
    };
    let position = ("gl_Position".into(), "gl_Position".into(), 4);
    Some([position].into_iter().chain(declared.filter(|it| it.2 <= 4)).filter_map(run).collect())
}

/// `feeding` gives the draw the reference's data.
pub fn compare(step: &Step, pair: &Pair, feeding: &[Override]) -> Symptom {
    let reference = [Override::replacement(pair.expected.clone())];
    if [pair.draw.state, pair.expected].iter().any(|draw| draw.shaders.sources.len() > 2) {
        return compare_surfaces(step, pair, [feeding, &reference]);
    }
    let both = outputs(step, pair, pair.draw.state, feeding).zip(outputs(step, pair, pair.expected, &reference));
    both.and_then(|(own, proper)| compare_outputs(pair, &own, &proper)).unwrap_or(Symptom::Unknown)
}

/// Tessellation and geometry shaders give their vertices in no fixed order, so the surfaces' depths are compared.
fn compare_surfaces(step: &Step, pair: &Pair, sides: [&[Override]; 2]) -> Symptom {
    let depth_only = Target { draw_buffers: Vec::new(), ..pair.expected.target.clone() };
    let [(own, depths), (expected, proper)] = sides.map(|side| count_primitives(|| step.output(side, &depth_only)));
    let moved = depths.pixels().zip(proper.pixels()).filter(|(a, b)| pixels::step(a, b) > 2).count();
    if own != expected {
        Symptom::Primitives { own, expected }
    } else if moved > depths.pixels().len() / 1000 {
        Symptom::Position
    } else {
        Symptom::Colour
    }
}

fn compare_outputs(Pair { draw, whose, .. }: &Pair, own: &[Output], proper: &[Output]) -> Option<Symptom> {
    let differ = |a: &Output, b: &Output, part: fn(&Vec4) -> Vec3| {
        a.values.iter().zip(&b.values).any(|(a, b)| !is_near(part(a), part(b)))
    };
    // A backdrop may lie at any depth, so a depth that differs only leaves the question open.
    let [position, proper_position] = [own, proper].map(|all| all.iter().find(|it| it.name == "gl_Position"));
    if differ(position?, proper_position?, |it| Vec3::new(it.x, it.y, it.w)) {
        return Some(Symptom::Position);
    }
    let fragment = draw.parsed(Fragment)?;
    let is_read = |it: &&Output| it.name.contains('.') || fragment.global(&it.name).is_some_and(|input| input.is_used);
    let wrong = own.iter().filter(is_read).find_map(|output| {
        let name = &output.name;
        let of_its_kind = |other: &&Output| other.quantity.zip(output.quantity).is_some_and(|(a, b)| a.0 == b.0);
        let partner = proper.iter().find(|other| other.name == *name).or(proper.iter().find(of_its_kind))?;
        // An output in another space may be meant, unless it is in the model's.
        let what = match (output.quantity, partner.quantity) {
            (Some((kind, "model")), Some((_, space))) if partner.name == *name || kind == Attribute::Normal => {
                Some(format!("`{name}` is in model space; {whose} is in {space} space"))
            }
            (None, Some((kind, space))) => Some(format!("`{name}` should be the {} in {space} space", kind.noun())),
            (None, None) => None,
            _ => return None,
        };
        differ(output, partner, Vec4::xyz).then(|| Symptom::Output { name: name.clone(), what })
    });
    wrong.or((!differ(position?, proper_position?, Vec4::xyz)).then_some(Symptom::Colour))
}
