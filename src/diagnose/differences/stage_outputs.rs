//! `shader-logic`: compares what each side's vertex shader puts out for the same vertices, to find the line at fault.

use std::rc::Rc;

use nalgebra_glm::{Mat4, Vec3, Vec4};

use super::{Pair, shader_logic};
use crate::assets::shader::ShaderStage::{Fragment, Vertex};
use crate::assets::shader::glsl::Storage;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::meanings::Meaning;
use crate::diagnose::surface;
use crate::program::Attribute;
use crate::replay::overrides::{Override, Step};
use crate::replay::state::DrawState;
use crate::replay::state::programs::Shaders;

const VERTICES_TRIED: usize = 300;

pub enum VertexOutputs {
    Wrong(Box<Finding>),
    /// So the mistake is in the fragment shader.
    Right,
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
    let declared = shader.globals_with(Storage::Out).filter_map(|it| Some((it.name.clone(), it.ty.numeric()?.count())));
    let count = pair.expected.vertices.call.count().min(VERTICES_TRIED);
    let run = |(name, components): (String, usize)| {
        let capturing =
            shader_logic::with_shaders(pair, Rc::new(Shaders::build(&[(Vertex, text.into())], Some(&name))?));
        let floats = step.feedback(&[feeding, &[capturing]].concat(), count * components);
        let values: Vec<Vec4> = floats
            .chunks(components)
            .map(|it| Vec4::from_fn(|index, _| it.get(index).copied().unwrap_or(0.0)))
            .collect();
        Some(Output { quantity: quantity(pair, &values), name, values })
    };
    Some([("gl_Position".to_owned(), 4)].into_iter().chain(declared.filter(|it| it.1 <= 4)).filter_map(run).collect())
}

/// `feeding` gives the draw the reference's data. An output in another space may be meant, unless it is in the model's.
pub fn compare(step: &Step, pair @ Pair { draw, whose, .. }: &Pair, feeding: &[Override]) -> Option<VertexOutputs> {
    let fragment = draw.parsed(Fragment).filter(|_| draw.state.shaders.sources.len() == 2)?;
    let own = outputs(step, pair, draw.state, feeding)?;
    let proper = outputs(step, pair, pair.expected, &[Override::replacement(pair.expected.clone())])?;
    let wrong = own.iter().find_map(|output| {
        let (name, is_position) = (&output.name, output.name == "gl_Position");
        let of_its_kind = |other: &&Output| other.quantity.zip(output.quantity).is_some_and(|(a, b)| a.0 == b.0);
        let partner = proper.iter().find(|other| other.name == *name).or(proper.iter().find(of_its_kind))?;
        // A backdrop may lie at any depth.
        let place = |value: &Vec4| if is_position { Vec3::new(value.x, value.y, value.w) } else { value.xyz() };
        let differs = output.values.iter().zip(&partner.values).any(|(a, b)| !is_near(place(a), place(b)));
        let is_read = is_position || fragment.global(name).is_some_and(|input| input.is_used);
        let message = match (output.quantity, partner.quantity) {
            (Some((_, "model")), Some((_, space)))
                if partner.name == *name || output.quantity?.0 == Attribute::Normal =>
            {
                format!("`{name}` is in model space; {whose} is in {space} space")
            }
            (None, Some((kind, space))) => {
                format!("`{name}` is not the {} in {space} space, as {whose} is", kind.noun())
            }
            (None, None) => format!("`{name}` is not what {whose} is"),
            _ => return None,
        };
        (differs && is_read).then_some((name, message))
    });
    let Some((name, message)) = wrong else {
        let is_theirs = |output: &Output| {
            proper.iter().any(|it| it.values.iter().zip(&output.values).all(|(a, b)| is_near(a.xyz(), b.xyz())))
        };
        return own
            .iter()
            .skip(1)
            .all(|output| output.quantity.is_some() || is_theirs(output))
            .then_some(VertexOutputs::Right);
    };
    let line = draw.parsed(Vertex)?.assignments.iter().rfind(|it| it.variable == *name)?.line;
    let finding = draw.error("shader-logic", format!("the {}'s {message}", draw.name));
    let finding = finding.at_line(draw.shader_line(Vertex, line, None), "it is written here");
    Some(VertexOutputs::Wrong(finding.spoils(Aspect::Shaders).into()))
}
