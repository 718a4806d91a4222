//! Reads matrices back into what the listing gave: field of view, position, angle.

use std::f64::consts::TAU;

use nalgebra_glm::{self as glm, Mat3, Mat4, Vec3};

use super::aspects::{Contrast, Weight};
use super::setup::Part;
use super::shading::Role;

/// `frame * 0.01` in place of the running sum stays within this for a thousand frames.
const TOLERANCE: f32 = 2e-4;

fn is_near(a: &Mat4, b: &Mat4) -> bool {
    (a - b).iter().all(|gap| gap.abs() <= TOLERANCE)
}

fn show(number: f32) -> String {
    let rounded = if number.abs() < 100.0 { (number * 1e4).round() / 1e4 } else { number.round() };
    (rounded + 0.0).to_string()
}

pub fn show_vector(vector: &Vec3) -> String {
    format!("({}, {}, {})", show(vector.x), show(vector.y), show(vector.z))
}

fn show_matrix(matrix: &Mat4) -> String {
    let rows: Vec<String> =
        matrix.row_iter().map(|row| row.iter().map(|&entry| show(entry)).collect::<Vec<_>>().join(" ")).collect();
    format!("[{}]", rows.join("; "))
}

fn inverse_transpose(matrix: &Mat4) -> Mat4 {
    glm::inverse(matrix).transpose()
}

/// The torus's turn about x, to the last bit where the recording's sine and cosine allow.
pub fn angle(theirs: &Part, book: &Part) -> Option<f32> {
    let has_own = [Role::ModelView, Role::Model].iter().any(|&role| theirs.shading.name_of(role).is_some());
    let turn = glm::mat4_to_mat3(&book.matrices[&Role::View]).transpose()
        * glm::mat4_to_mat3(&theirs.matrices[&Role::ModelView]);
    let (sin, cos) = (turn[(2, 1)], turn[(1, 1)]);
    let angle = f64::from(sin).atan2(cos.into());
    let about_x = glm::mat4_to_mat3(&glm::rotation(angle as f32, &Vec3::x()));
    if !theirs.is_drawn || !has_own || !(turn - about_x).iter().all(|gap| gap.abs() <= TOLERANCE) {
        return None;
    }
    let candidates = (0..200)
        .map(|turns| (angle + f64::from(turns) * TAU) as f32)
        .flat_map(|near| [near, near.next_down(), near.next_up()]);
    Some(candidates.into_iter().find(|exact| (exact.sin(), exact.cos()) == (sin, cos)).unwrap_or(angle as f32))
}

/// Whether their normal matrix is right for their own model-view, be that right or wrong.
pub fn normal_follows(part: &Part) -> bool {
    (part.matrices[&Role::Normal] - inverse_transpose(&part.matrices[&Role::ModelView]))
        .iter()
        .all(|gap| gap.abs() <= 10.0 * TOLERANCE)
        && !part.unset.contains_key(&Role::Normal)
}

/// What follows "The torus draw's".
pub fn compare(role: Role, theirs: &Part, book: &Part, wrong_motion: Option<&str>) -> Option<Contrast> {
    let name = theirs.shading.name_of(role)?;
    let (value, right) = (&theirs.matrices[&role], &book.matrices[&role]);
    if value == right {
        return None;
    }
    let is_rounding = if role == Role::Normal { normal_follows(theirs) } else { is_near(value, right) };
    if is_rounding {
        return Some((Weight::Rounding, format!("`{name}` is the book's to within {:.0e}.", (value - right).amax())));
    }
    let equals = |other: Role| {
        other != role && theirs.shading.name_of(other).is_some() && is_near(value, &theirs.matrices[&other])
    };
    let should_be = match role {
        Role::Projection => "pMat",
        Role::View => "vMat",
        Role::Model => "mMat",
        Role::ModelView => "mvMat = vMat * mMat",
        Role::Whole => "pMat * vMat * mMat",
        Role::Normal => "invTrMat = glm::transpose(glm::inverse(mvMat))",
    };
    let message = if let Some(why) = theirs.unset.get(&role) {
        format!("is never set, so it is all zeros. {why}")
    } else if !value.iter().all(|entry| entry.is_finite()) {
        format!(
            "holds NaN or infinity: {}.\nFix: look for a division by zero or a zero axis in {should_be}.",
            show_matrix(value)
        )
    } else if value.amax() == 0.0 {
        format!(
            "is all zeros, and should be {}.\nFix: work out {should_be} before sending it, starting from glm::mat4(1.0f).",
            show_matrix(right)
        )
    } else if role == Role::Normal {
        format!("{}\nFix: send {should_be}.", describe_normal(value, theirs))
    } else if is_near(&value.transpose(), right) {
        "is transposed.\nFix: pass GL_FALSE to glUniformMatrix4fv; GLM's matrices are in GL's order already.".into()
    } else if let Some(other) = Role::ALL.into_iter().find(|&other| {
        equals(other)
            || (role == Role::Projection) != (other == Role::Projection)
                && is_near(value, &book.matrices[&other])
                && other != Role::Model
    }) {
        format!(
            "holds the {} matrix, and should hold the {} matrix.\nFix: send {should_be} to its location.",
            noun(other),
            noun(role)
        )
    } else {
        let decoded = match role {
            Role::Projection => describe_projection(value, right),
            Role::Whole => None,
            _ => describe_placement(value, right, book, wrong_motion),
        };
        decoded.unwrap_or_else(|| {
            format!("is {}, and should be {}.\nFix: send {should_be}.", show_matrix(value), show_matrix(right))
        })
    };
    Some((Weight::Arithmetic, format!("`{name}` {message}")))
}

fn noun(role: Role) -> &'static str {
    match role {
        Role::Projection => "projection",
        Role::View => "view",
        Role::Model => "model",
        Role::ModelView => "model-view",
        Role::Whole => "model-view-projection",
        Role::Normal => "normal",
    }
}

fn describe_normal(value: &Mat4, theirs: &Part) -> String {
    let model_view = theirs.matrices[&Role::ModelView];
    let name =
        theirs.shading.name_of(Role::ModelView).map_or("the model-view matrix".into(), |name| format!("`{name}`"));
    let lookalikes = [
        (model_view, format!("equals {name}")),
        (glm::inverse(&model_view), format!("is the inverse of {name}, not transposed")),
        (model_view.transpose(), format!("is the transpose of {name}, not inverted")),
        (Mat4::identity(), format!("is the identity, which ignores {name}")),
    ];
    match lookalikes.into_iter().find(|(lookalike, _)| is_near(value, lookalike)) {
        Some((_, what)) => format!("{what}, and should be its inverse transpose."),
        None => format!(
            "is {}, and should be the inverse transpose of {name}: {}.",
            show_matrix(value),
            show_matrix(&inverse_transpose(&model_view))
        ),
    }
}

/// The arguments of `glm::perspective`: field of view, aspect, near and far.
fn perspective_arguments(m: &Mat4) -> Option<[f32; 4]> {
    let is_perspective = m[(3, 2)] == -1.0 && m[(3, 3)] == 0.0 && m[(0, 1)] == 0.0 && m[(1, 2)] == 0.0;
    let (a, b) = (f64::from(m[(2, 2)]), f64::from(m[(2, 3)]));
    is_perspective.then(|| {
        [2.0 * (1.0 / m[(1, 1)]).atan(), m[(1, 1)] / m[(0, 0)], (b / (a - 1.0)) as f32, (b / (a + 1.0)) as f32]
    })
}

fn describe_projection(value: &Mat4, right: &Mat4) -> Option<String> {
    let (theirs, book) = (perspective_arguments(value)?, perspective_arguments(right)?);
    let mut faults = Vec::new();
    if (theirs[0] - book[0]).abs() > 1e-4 {
        // GLM takes the tangent of half the angle, so a whole number of degrees can be recognised.
        let as_degrees = (10..=120).find(|&degrees| ((degrees as f32 / 2.0).tan() * value[(1, 1)] - 1.0).abs() < 1e-4);
        let hint = as_degrees
            .map(|degrees| format!(": {degrees} was passed in degrees, where glm::perspective takes radians"))
            .unwrap_or_default();
        faults.push(format!(
            "a field of view of {:.1} degrees, and should have {:.1}{hint}",
            theirs[0].to_degrees(),
            book[0].to_degrees()
        ));
    }
    for (index, name, slack) in [(1, "an aspect ratio", 1e-4), (2, "a near plane", 0.01), (3, "a far plane", 0.01)] {
        if (theirs[index] / book[index] - 1.0).abs() > slack {
            faults.push(format!("{name} of {}, and should have {}", show(theirs[index]), show(book[index])));
        }
    }
    let fix = format!(
        "glm::perspective({}f, aspect, 0.1f, 1000.0f), with aspect = (float)width / (float)height",
        show(book[0])
    );
    (!faults.is_empty()).then(|| format!("has {}.\nFix: {fix}.", faults.join("; ")))
}

fn describe_turn(rotation: &Mat3) -> String {
    let axis_times_sine =
        glm::vec3(rotation.m32 - rotation.m23, rotation.m13 - rotation.m31, rotation.m21 - rotation.m12) / 2.0;
    let angle = axis_times_sine.norm().atan2((rotation.trace() - 1.0) / 2.0);
    match axis_times_sine.try_normalize(1e-7) {
        Some(axis) => format!("{} radians about the axis {}", show(angle), show_vector(&axis)),
        None => format!("{} radians", show(angle)),
    }
}

/// A view, model or model-view matrix, as a position, a scale and a turn.
fn describe_placement(value: &Mat4, right: &Mat4, book: &Part, wrong_motion: Option<&str>) -> Option<String> {
    if value.row(3) != right.row(3) {
        return None;
    }
    let (view, model) = (book.matrices[&Role::View], book.matrices[&Role::Model]);
    let (position, right_position) = (value.column(3).xyz(), right.column(3).xyz());
    let places =
        format!("at {} from the eye, and should put it at {}", show_vector(&position), show_vector(&right_position));
    if is_near(value, &(model * view)) {
        return Some(format!(
            "is mMat * vMat, which puts the origin {places}.\nFix: mvMat = vMat * mMat; the order matters."
        ));
    }
    let (linear, right_linear) = (glm::mat4_to_mat3(value), glm::mat4_to_mat3(right));
    let scale = Vec3::from_fn(|column, _| linear.column(column).norm());
    let mut faults = Vec::new();
    if (position - right_position).amax() > TOLERANCE {
        faults.push(format!("puts the origin {places}.\nFix: check the camera's position (cameraX, cameraY, cameraZ, negated in vMat) and torLocX, torLocY, torLocZ."));
    }
    if (scale - Vec3::repeat(1.0)).amax() > TOLERANCE || linear.determinant() < 0.0 {
        faults.push(format!(
            "scales{} by {}, and should not.",
            if linear.determinant() < 0.0 { " and mirrors" } else { "" },
            show_vector(&scale)
        ));
    } else if (linear - right_linear).amax() > TOLERANCE {
        let fix = wrong_motion.unwrap_or("Fix: each frame, make mMat afresh and rotate it by rotAmt about glm::vec3(1.0f, 0.0f, 0.0f); vMat only translates.");
        faults.push(format!(
            "has a rotation of {}, and should have {}.\n{fix}",
            describe_turn(&linear),
            describe_turn(&right_linear)
        ));
    }
    (!faults.is_empty()).then(|| faults.join("\nIt also "))
}
