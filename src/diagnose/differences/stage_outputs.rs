//! `shader-logic`: compares what each side's vertex shader puts out for the same vertices, to find the line at fault.

use nalgebra_glm::{Mat4, Vec3, Vec4};

use super::Pair;
use crate::assets::shader::ShaderStage::{Fragment, Vertex};
use crate::assets::shader::glsl::{Shader, Storage};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::meanings::{Basis, Meaning, assigned};
use crate::diagnose::surface;
use crate::diagnose::words::vector;
use crate::program::Attribute;
use crate::replay::redraw::Redrawer;
use crate::replay::{Draw, Vertices};

const VERTICES_TRIED: usize = 24;

struct Output {
    name: String,
    values: Vec<Vec4>,
    /// Such as the normal, and "view", if it is one of the usual things.
    quantity: Option<(Attribute, &'static str)>,
}

/// The finding, and the line that it blames.
pub type Blame = (Finding, usize);

fn is_near(a: Vec3, b: Vec3) -> bool {
    (a - b).amax() <= 1e-3 * b.amax().max(1.0)
}

fn quantity(values: &[Vec4], vertices: &Vertices, basis: &Basis) -> Option<(Attribute, &'static str)> {
    let direction = |vector: Vec3| vector.try_normalize(1e-9).unwrap_or(vector);
    let spaces = [
        (Attribute::Position, "model", Mat4::identity()),
        (Attribute::Position, "world", basis.model),
        (Attribute::Position, "view", basis.value(Meaning::ModelView)),
        (Attribute::Position, "clip", basis.value(Meaning::Whole)),
        (Attribute::Normal, "model", Mat4::identity()),
        (Attribute::Normal, "world", basis.value(Meaning::WorldNormal)),
        (Attribute::Normal, "view", basis.value(Meaning::Normal)),
    ];
    let fits = |(attribute, _, matrix): &(Attribute, &str, Mat4)| {
        let inputs = surface::values(vertices, *attribute);
        let agrees = |(input, value): (&Vec3, &Vec4)| match attribute {
            Attribute::Position => is_near(value.xyz(), (matrix * input.push(1.0)).xyz()),
            _ => is_near(direction(value.xyz()), direction((matrix * input.push(0.0)).xyz())),
        };
        !inputs.is_empty() && inputs.iter().zip(values).all(agrees)
    };
    spaces.into_iter().find(fits).map(|(attribute, space, _)| (attribute, space))
}

/// With `gl_Position` first.
fn outputs(redrawer: &mut Redrawer, draw: &Draw, vertices: &Vertices, basis: &Basis) -> Option<Vec<Output>> {
    let shader = Shader::parse(draw.shaders.source(Vertex)?).ok()?;
    let declared = shader.globals_with(Storage::Out).filter_map(|it| Some((it.name.clone(), it.ty.numeric()?.count())));
    let run = |(name, components): (String, usize)| {
        let values = redrawer.vertex_output(draw, vertices, &name, components)?;
        Some(Output { quantity: quantity(&values, vertices, basis), name, values })
    };
    Some([("gl_Position".to_owned(), 4)].into_iter().chain(declared.filter(|it| it.1 <= 4)).filter_map(run).collect())
}

/// What both sides' vertex shaders put out for a sample of the reference's vertices.
pub struct StageOutputs {
    vertices: Vertices,
    own: Vec<Output>,
    proper: Vec<Output>,
}

impl StageOutputs {
    pub fn new(redrawer: &mut Redrawer, pair: &Pair, actual: &Draw, meanings: &[Option<Meaning>]) -> Option<Self> {
        let expected = pair.expected;
        // With everything moved and rotated, no two spaces are the same.
        let basis = pair.basis.varied(true).varied(false);
        let basis = if pair.is_backdrop { Basis { model: pair.basis.model, ..basis } } else { basis };
        let stride = (expected.vertices.count / VERTICES_TRIED).max(1) | 1;
        let values =
            expected.vertices.values.iter().map(|(kind, all)| (*kind, all.iter().step_by(stride).copied().collect()));
        let vertices = Vertices {
            count: expected.vertices.count.div_ceil(stride),
            values: values.collect(),
            ..Vertices::default()
        };
        let posed = Draw { uniforms: assigned(&actual.uniforms, meanings, &basis), ..actual.clone() };
        let mut own = outputs(redrawer, &posed, &vertices, &basis)?;
        let fragment = pair.seen.parsed(Fragment)?;
        let is_read = |name: &str| name == "gl_Position" || fragment.global(name).is_some_and(|it| it.is_used);
        own.retain(|output| actual.shaders.sources.len() > 2 || is_read(&output.name));
        let proper = outputs(redrawer, &pair.basis.carry(expected, &basis), &vertices, &basis)?;
        Some(Self { vertices, own, proper })
    }

    /// Whether both put out the same things in the same spaces, under whatever names.
    pub fn agree(&self) -> bool {
        let are_among = |some: &[Output], others: &[Output]| {
            some.iter().all(|it| it.quantity.is_some() && others.iter().any(|other| other.quantity == it.quantity))
        };
        are_among(&self.own, &self.proper) && are_among(&self.proper, &self.own)
    }
}

/// With `is_at_fault`, the vertex shader is known to be the wrong stage. Otherwise it may only work in another space,
/// on purpose.
pub fn compare(pair: &Pair, StageOutputs { vertices, own, proper }: &StageOutputs, is_at_fault: bool) -> Option<Blame> {
    let Pair { seen, whose, .. } = pair;
    let transforms_later = seen
        .parsed(Fragment)?
        .globals_with(Storage::Uniform)
        .any(|it| it.is_used && it.ty.to_string().starts_with("mat"));
    let message = own.iter().find_map(|output| {
        let is_position = output.name == "gl_Position";
        let of_its_kind = |other: &&Output| {
            other.name != "gl_Position" && other.quantity.zip(output.quantity).is_some_and(|(a, b)| a.0 == b.0)
        };
        let partner = proper.iter().find(|other| other.name == output.name).or(proper.iter().find(of_its_kind))?;
        // A backdrop may lie at any depth.
        let place = |value: &Vec4| if is_position { Vec3::new(value.x, value.y, value.w) } else { value.xyz() };
        let index = output.values.iter().zip(&partner.values).position(|(a, b)| !is_near(place(a), place(b)))?;
        let name = &output.name;
        let message = match (output.quantity, partner.quantity) {
            (Some(a), Some(b)) if a == b => return None,
            (Some((kind, space)), Some((other_kind, proper_space))) if kind == other_kind => {
                let may_be_meant = !is_position && !is_at_fault && (space != "model" || transforms_later);
                (!may_be_meant).then(|| format!("`{name}` is in {space} space; {whose} is in {proper_space} space"))?
            }
            _ if !is_position && !is_at_fault => return None,
            (_, Some((kind, space))) => format!("`{name}` is not the {} in {space} space, as {whose} is", kind.noun()),
            _ => format!("`{name}` is not what {whose} is"),
        };
        let [input, value, expected] = [
            surface::positions(vertices).get(index).copied()?,
            output.values[index].xyz(),
            partner.values[index].xyz(),
        ]
        .map(|it| vector(&it));
        Some((
            name,
            message,
            format!("for the vertex at {input}, in a test pose, it is {value}, and {whose} is {expected}"),
        ))
    });
    let (name, message, example) = message?;
    let line = seen.parsed(Vertex)?.assignments.iter().rfind(|it| it.variable == *name)?.line;
    let finding = seen.error("shader-logic", format!("the {}'s {message}", seen.name));
    Some((
        finding
            .at_line(seen.shader_line(Vertex, line, None), "it is written here")
            .note(example)
            .spoils(Aspect::Shaders),
        line,
    ))
}
