//! `matrix-normal`: a normal matrix is not the inverse transpose of the matrix that places its object.

use nalgebra_glm::{self as glm, Mat3, Mat4};

use super::Frame;
use crate::diagnose::differences::uniform::with_value;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::meanings::{
    self, Meaning, candidates, inverse_transpose, is_affine, is_normal_matrix, is_normal_matrix_of,
};
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::state::uniforms::Uniform;

pub fn check(frame: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let normals = draw.state.uniforms.iter().filter(|uniform| is_normal_matrix(uniform));
    normals.filter_map(|normal| mismatch(frame, draw, normal)).collect()
}

/// The matrices of a draw that may be for this, by their names and their values.
fn matrices_for<'a>(draw: &'a PlayedDraw, meaning: Meaning) -> impl Iterator<Item = (&'a Uniform, Mat4)> {
    let may_be = move |it: &&Uniform| {
        it.is_matrix() && (candidates(it).first() == Some(&meaning) || candidates(it) == meanings::MATRICES)
    };
    let usable = |it: &'a Uniform| Some((it, it.matrix().filter(|it| is_affine(it) && it.is_invertible())?));
    draw.state.uniforms.iter().filter(may_be).filter_map(usable)
}

fn mismatch(frame: &Frame, draw: &PlayedDraw, normal: &Uniform) -> Option<Finding> {
    let value = normal.matrix().filter(|it| it.iter().all(|number| number.is_finite()) && *it != Mat4::zeros())?;
    let (source, placing) = matrices_for(draw, Meaning::ModelView).chain(matrices_for(draw, Meaning::Model)).next()?;
    // It may be for view space or for world space.
    let mut views: Vec<Mat4> =
        frame.draws.iter().flat_map(|it| matrices_for(it, Meaning::View)).map(|it| it.1).collect();
    views.dedup();
    let own = draw.state.uniforms.iter().filter(|it| it.name != normal.name).filter_map(Uniform::matrix);
    let mut sources = own.chain(views.iter().flat_map(|view| [view * placing, glm::inverse(view) * placing]));
    if sources.any(|source| is_normal_matrix_of(normal, &source)) {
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
    let relation = meanings::relation(normal, &placing);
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
    let is_stale = sender.is_some_and(|it| !draw.preparation().contains(it))
        && draw.sender(source).is_some_and(|it| draw.preparation().contains(it));
    let was_right = frame.draws.iter().any(|earlier| {
        earlier.state.uniform(of).and_then(Uniform::matrix).is_some_and(|it| is_normal_matrix_of(normal, &it))
    });
    if is_stale && was_right {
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
    let finding = finding
        .spoils(Aspect::Uniform(of.clone()))
        .note(format!("or else `{of}` is the one that is wrong"))
        .tentative();
    // With no view to be seen, a rotation between the two may be the camera's.
    let between: Mat3 = glm::mat4_to_mat3(&value) * glm::mat4_to_mat3(&placing).transpose();
    let is_rotation = (between * between.transpose() - Mat3::identity()).amax() < 1e-3;
    Some(match views.is_empty() && is_rotation && (between - Mat3::identity()).amax() > 1e-3 {
        true => finding.note("it is right if the shaders light in world space").error_if(false),
        false => finding,
    })
}
