//! `matrix-normal`: a normal matrix is not the inverse transpose of the matrix that places its object.

use nalgebra_glm::{self as glm, Mat3, Mat4};

use super::Frame;
use super::data_flow::{names_in, places_vertices, sources};
use crate::assets::shader::ShaderStage;
use crate::diagnose::differences::uniform::with_value;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::meanings::{self, inverse_transpose, is_affine, is_normal_matrix_of};
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::state::uniforms::Uniform;
use crate::replay::state::vertices::{Array, Vertices};

/// How many triangles tell whether an attribute holds normals.
const TRIANGLES_TRIED: usize = 200;

/// The matrices of a vertex shader, by what it multiplies them with. Their names do not count.
struct Roles<'a> {
    /// Those that only turn an attribute which does not place the vertex, each with that attribute.
    for_directions: Vec<(&'a Uniform, &'a Array)>,
    /// The affine ones that are applied to the position. Those for `gl_Position` come first, in the order that they act.
    for_positions: Vec<(&'a Uniform, Mat4)>,
    position: &'a Array,
}

/// The word by which a shader names it.
fn word(uniform: &Uniform) -> &str {
    uniform.name.rsplit('.').next().unwrap_or_default()
}

impl<'a> Roles<'a> {
    fn of(draw: &PlayedDraw<'a>) -> Option<Self> {
        let (shader, arrays) = (draw.parsed(ShaderStage::Vertex)?, &draw.state.vertices.arrays);
        let placing = sources(shader, vec!["gl_Position"]);
        let position = arrays.iter().find(|array| placing.contains(array.name.as_str()) && array.divisor == 0)?;
        let matrix_named = |name: &&str| draw.state.uniforms.iter().find(|it| it.is_matrix() && word(it) == *name);
        let mut roles = Self { for_directions: Vec::new(), for_positions: Vec::new(), position };
        for assignment in &shader.assignments {
            let names = names_in(shader, assignment);
            let from = sources(shader, names.clone());
            // The factor at the right is applied first.
            for matrix in names.iter().rev().filter_map(matrix_named) {
                let direction = arrays.iter().find(|array| from.contains(array.name.as_str()));
                if from.contains(position.name.as_str()) || placing.contains(word(matrix)) {
                    let value = matrix.matrix().filter(|it| is_affine(it) && it.is_invertible());
                    let is_new = roles.for_positions.iter().all(|it| it.0.name != matrix.name);
                    roles.for_positions.extend(value.filter(|_| is_new).map(|value| (matrix, value)));
                } else if names.iter().filter_map(matrix_named).count() == 1 && !names.contains(&"inverse") {
                    roles.for_directions.extend(direction.map(|array| (matrix, array)));
                }
            }
        }
        roles.for_directions.retain(|(matrix, _)| roles.for_positions.iter().all(|it| it.0.name != matrix.name));
        roles.for_positions.sort_by_key(|(matrix, _)| !placing.contains(word(matrix)));
        Some(roles)
    }
}

/// Whether its values stand upright on the triangles, more or less.
fn holds_normals(vertices: &Vertices, array: &Array, position: &Array) -> bool {
    let ids = vertices.ids();
    let triangles = ids.as_chunks::<3>().0;
    let cosine = |corners: &[usize; 3]| {
        let [a, b, c] = corners.map(|id| position.value(id).xyz());
        let face = (b - a).cross(&(c - a)).try_normalize(0.0)?;
        Some(array.value(corners[0]).xyz().try_normalize(0.0).map_or(0.0, |normal| normal.dot(&face).abs()))
    };
    let cosines: Vec<f32> =
        triangles.iter().step_by(triangles.len() / TRIANGLES_TRIED + 1).filter_map(cosine).collect();
    let is_a_direction = array.size >= 3 && vertices.primitive() == gl::TRIANGLES;
    is_a_direction && cosines.iter().sum::<f32>() > 0.9 * cosines.len() as f32
}

pub fn check(frame: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let has_two_matrices = draw.state.uniforms.iter().filter(|uniform| uniform.is_matrix()).count() > 1;
    let Some(roles) = has_two_matrices.then(|| Roles::of(draw)).flatten() else { return Vec::new() };
    roles
        .for_directions
        .iter()
        .find_map(|(normal, array)| mismatch(frame, draw, &roles, normal, array))
        .into_iter()
        .collect()
}

fn mismatch(frame: &Frame, draw: &PlayedDraw, roles: &Roles, normal: &Uniform, array: &Array) -> Option<Finding> {
    let value = normal.matrix().filter(|it| it.iter().all(|number| number.is_finite()) && *it != Mat4::zeros())?;
    // It may be for any of the spaces that the position passes through.
    let mut spaces: Vec<Mat4> = roles.for_positions.iter().map(|it| it.1).collect();
    spaces.extend(roles.for_positions.iter().scan(Mat4::identity(), |so_far, (_, next)| {
        *so_far = next * *so_far;
        Some(*so_far)
    }));
    if spaces.iter().any(|space| is_normal_matrix_of(normal, space)) {
        return None;
    }
    let &(source, placing) = roles.for_positions.first()?;
    let relation = meanings::relation(normal, &placing);
    let is_stale = draw.sender(normal).is_some_and(|it| !draw.preparation().contains(it))
        && draw.sender(source).is_some_and(|it| draw.preparation().contains(it));
    let is_anothers = is_stale
        && frame.draws.iter().any(|earlier| {
            let placing = earlier.state.uniform(&source.name).and_then(Uniform::matrix);
            placing.is_some_and(|it| is_normal_matrix_of(normal, &it))
        });
    // A rotation between the two may be the camera's, with the light in another space.
    let between: Mat3 = glm::mat4_to_mat3(&value) * glm::mat4_to_mat3(&placing).transpose();
    let square = between * between.transpose();
    let is_rotation = (square / square.m11 - Mat3::identity()).amax() < 1e-3;
    let is_rigid = (between - Mat3::identity()).amax() < 1e-3;
    // One that does not place the vertex may be for a texture.
    let may_be_meant = (is_rotation && !is_rigid) || !places_vertices(draw, &source.name);
    if may_be_meant && relation.is_none() && !is_anothers {
        return None;
    }
    if !holds_normals(&draw.state.vertices, array, roles.position) {
        return None;
    }
    let proper = normal.holding(&inverse_transpose(&placing));
    // One line in a loop may make thousands of draws.
    let site =
        draw.call().callers.first().or(draw.call().call.lines.first()).map_or(draw.call().place, |it| it.line.into());
    if !frame.depends_on(draw, &format!("{} {site}", normal.name), with_value(proper)) {
        return None;
    }

    let (name, of, sender) = (&normal.name, &source.name, draw.sender(normal));
    let is_told_to_transpose = sender.is_some_and(|it| it.call.first("transpose") != 0);
    if is_told_to_transpose && is_normal_matrix_of(&normal.holding(&value.transpose()), &placing) {
        let finding = draw
            .error("matrix-transposed", format!("`{name}` is transposed once too often"))
            .at(sender, "it is sent here");
        return Some(finding.spoils(Aspect::Uniform(name.clone())).fix("pass `GL_FALSE` for `transpose`"));
    }
    let finding = draw
        .error(
            "matrix-normal",
            format!(
                "`{name}` {} `{of}`, and should be its inverse transpose",
                relation.unwrap_or("does not belong to")
            ),
        )
        .spoils(Aspect::Uniform(name.clone()))
        .fix(format!("send `transpose(inverse(...))` of the matrix that goes to `{of}`"));
    if is_anothers {
        let finding = finding.at(Some(draw.call()), format!("`{name}` is not sent again for this draw"));
        return Some(
            finding
                .related(draw.sender(source), format!("`{of}` is sent anew here"))
                .related(sender, "it still holds this, which is another object's"),
        );
    }
    let finding = finding.at(sender, "it is sent here").related(draw.sender(source), format!("this sends `{of}`"));
    if relation.is_some() {
        return Some(finding);
    }
    // The shader may make up for it in a way that is not read here.
    let finding = finding.spoils(Aspect::Uniform(of.clone())).error_if(false);
    Some(finding.note(format!("or else `{of}` is the one that is wrong")).tentative())
}
