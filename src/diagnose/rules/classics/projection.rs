//! `matrix-projection`: a perspective has degrees for radians, another shape than its viewport, or a near plane at 0.

use nalgebra_glm::Mat4;

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::meanings::{degrees_taken_for_radians, is_affine, is_perspective};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::rules::data_flow::places_vertices;
use crate::diagnose::rules::frame::for_each;
use crate::diagnose::words::number;
use crate::replay::overrides::Override;
use crate::replay::state::switches::Switch;
use crate::replay::state::uniforms::Uniform;

/// What `glm::perspective` was given, read from a matrix that has it as its left factor.
struct Perspective {
    near: f32,
    /// 1 / tan(fovy / 2), and the aspect ratio. `None` if the other factors have changed the shape.
    shape: Option<(f32, f32)>,
    /// Whether the matrix has no other factor.
    is_alone: bool,
}

impl Perspective {
    fn of(matrix: &Mat4) -> Option<Self> {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| matrix.row(row).transpose().xyz());
        let depth_scale = -z.dot(&w) / w.norm_squared();
        // In any other matrix these two rows are not parallel. A reversed depth has a positive scale.
        if !((z + depth_scale * w).norm() <= 1e-4 * z.norm() && depth_scale < -0.5) {
            return None;
        }
        let near = (matrix.m34 + depth_scale * matrix.m44) / (depth_scale - 1.0);
        let is_square = [(x, y), (x, w), (y, w)].iter().all(|(a, b)| a.dot(b).abs() <= 1e-4 * a.norm() * b.norm());
        Some(Self {
            near,
            shape: is_square.then(|| (y.norm() / w.norm(), y.norm() / x.norm())),
            is_alone: is_perspective(matrix),
        })
    }

    /// A draw that has a product often has its model-view too, and that can be divided out.
    fn in_draw(draw: &PlayedDraw, uniform: &Uniform) -> Option<Self> {
        let matrix = uniform.matrix()?;
        let whole = Self::of(&matrix)?;
        let others = draw.state.uniforms.iter().filter(|it| it.is_matrix()).filter_map(Uniform::matrix);
        let mut quotients = others.filter(is_affine).filter_map(|other| Some(matrix * other.try_inverse()?));
        let alone = quotients.find(is_perspective).filter(|_| !whole.is_alone).as_ref().and_then(Self::of);
        Some(Self { near: whole.near, ..alone.unwrap_or(whole) })
    }
}

pub fn check(frame: &Frame, draws: &[&PlayedDraw]) -> Option<Finding> {
    let mut seen = Vec::new();
    for &draw in draws {
        for uniform in draw.state.uniforms.iter().filter(|it| it.gl_type == gl::FLOAT_MAT4) {
            let key = (draw.state.program(), &uniform.name, &draw.state.switches[Switch::Viewport]);
            if seen.contains(&key) {
                continue;
            }
            seen.push(key);
            let perspective = Perspective::in_draw(draw, uniform).filter(|_| places_vertices(draw, &uniform.name));
            let Some(perspective) = perspective else { continue };
            let flaws = [near_plane, degrees, aspect];
            if let Some(finding) = flaws.iter().find_map(|flaw| flaw(frame, draw, uniform, &perspective)) {
                let finding = finding.at(draw.sender(uniform), "it is sent here");
                return Some(finding.spoils(Aspect::Uniform(uniform.name.clone())));
            }
        }
    }
    None
}

fn near_plane(frame: &Frame, draw: &PlayedDraw, uniform: &Uniform, perspective: &Perspective) -> Option<Finding> {
    let &Perspective { near, .. } = perspective;
    if near > 1e-3 || !draw.state.switches.is_on(gl::DEPTH_TEST) {
        return None;
    }
    let clip_space = frame.clip_space(&[(draw, &[])]).pop()??;
    let distance = clip_space.positions.iter().map(|position| position.w).fold(0.0, f32::max);
    // With a near plane at a ten-thousandth of that, 24 bits of depth tell apart about a thousandth of it.
    if distance == 0.0 || near > 1e-4 * distance {
        return None;
    }
    // Any further out, it could cut into the scene.
    let better = (0.005 * distance).min(0.1);
    let further_out = Override::of_draw(move |draw| {
        for uniform in draw.uniforms.iter_mut().filter(|it| it.gl_type == gl::FLOAT_MAT4) {
            let mut matrix = uniform.matrix().unwrap_or_default();
            if Perspective::of(&matrix).is_some_and(|it| (it.near - near).abs() < 1e-4 * distance) {
                matrix.set_row(2, &matrix.row(3).clone_owned());
                matrix.m34 -= 2.0 * better;
                *uniform = uniform.holding(&matrix);
            }
        }
    });
    let pass = frame.draws.iter().filter(|other| other.state.target == draw.state.target);
    let at = if near.abs() < 1e-7 { "0".into() } else { format!("{near:.1e}") };
    frame.changes_with(for_each(pass, &further_out)).then(|| {
        draw.error("matrix-projection", format!("the near plane of `{}` is at {at}", uniform.name))
            .note("so nearly every point has the same depth, and the depth test cannot tell near from far")
            .fix("put the near plane as far out as the scene allows, such as at 0.1")
            .error_if(near < 1e-3 * better)
    })
}

fn degrees(_: &Frame, draw: &PlayedDraw, uniform: &Uniform, perspective: &Perspective) -> Option<Finding> {
    let degrees = degrees_taken_for_radians(perspective.shape?.0)?;
    let real = (f32::from(degrees) / 2.0).tan().atan().to_degrees() * 2.0;
    let effect = if real < 0.0 { ", and the picture is upside down" } else { "" };
    let message = format!("`{}` has a field of view of {degrees} radians, and not {degrees} degrees", uniform.name);
    Some(
        draw.error("matrix-projection", message)
            .note(format!("that comes to {:.0} degrees{effect}", real.abs()))
            .fix(format!("give `glm::radians({degrees}.0f)`"))
            // 45 comes to 58, which looks well enough to have been left so.
            .error_if(!(20.0..120.0).contains(&real)),
    )
}

fn aspect(frame: &Frame, draw: &PlayedDraw, uniform: &Uniform, perspective: &Perspective) -> Option<Finding> {
    let ((_, own), viewport) = (perspective.shape?, &draw.state.switches[Switch::Viewport]);
    let (width, height) = (viewport[2] as f32, viewport[3] as f32);
    let (proper, is) = (width / height, |value: f32| (own / value - 1.0).abs() < 1e-4);
    // A picture in a texture may be stretched back later.
    if !draw.state.target.is_window || !proper.is_normal() || (own / proper - 1.0).abs() < 0.02 {
        return None;
    }
    // If it suits the window, and there are no views side by side, it is the viewport that is wrong.
    let (target, mut draws) = (&draw.state.target, frame.draws.iter());
    let is_the_only_view =
        draws.all(|it| it.state.target != *target || it.state.switches[Switch::Viewport] == *viewport);
    if is(target.size.0 as f32 / target.size.1 as f32) && is_the_only_view && viewport[..2] == [0.0, 0.0] {
        return None;
    }
    let cause = if is(proper.recip()) {
        Some("it is the height divided by the width")
    } else {
        is(proper.floor()).then_some("dividing two `int`s gives that, since it drops the fraction")
    };
    // In a product, a model that is scaled along one axis gives the same numbers.
    if !perspective.is_alone && cause.is_none() {
        return None;
    }
    let message = format!(
        "`{}` has an aspect ratio of {}, and the viewport is {width}x{height}, which is {}",
        uniform.name,
        number(own),
        number(proper)
    );
    let finding = draw.error("matrix-projection", message).note("so the picture is stretched");
    let finding = cause.into_iter().fold(finding, Finding::note);
    Some(finding.fix("give `(float)width / (float)height`").error_if(false))
}

#[cfg(test)]
mod tests {
    use nalgebra_glm as glm;

    use super::*;

    #[test]
    fn a_perspective_is_read_out_of_a_product() {
        let pose = glm::translation(&glm::vec3(1.0, 2.0, -7.0)) * glm::rotation(0.7, &glm::vec3(1.0, 2.0, 3.0));
        let product = glm::perspective(1.5, 1.0, 0.25, 90.0) * pose * glm::scaling(&glm::vec3(3.0, 3.0, 3.0));
        let Perspective { near, shape, .. } = Perspective::of(&product).unwrap();
        let (focal_length, aspect) = shape.unwrap();
        assert!((near - 0.25).abs() + (aspect - 1.5).abs() + (focal_length - 0.5_f32.tan().recip()).abs() < 1e-4);
        assert!(Perspective::of(&pose).is_none() && Perspective::of(&Mat4::zeros()).is_none());
    }

    #[test]
    fn no_whole_number_of_real_degrees_is_taken_for_radians() {
        for degrees in 1..180_u8 {
            assert_eq!(
                degrees_taken_for_radians((f32::from(degrees).to_radians() / 2.0).tan().recip()),
                None,
                "{degrees}"
            );
        }
        assert_eq!(
            [45.0_f32, 60.0].map(|it| degrees_taken_for_radians((it / 2.0).tan().recip().abs())),
            [Some(45), Some(60)]
        );
    }
}
