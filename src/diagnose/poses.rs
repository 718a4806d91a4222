//! A captured frame as it would be at another angle, or in a window of another size.

use nalgebra_glm::{self as glm, Mat3};

use super::meanings::Basis;
use crate::replay::FrameCapture;

/// One of the reference's frames, with its largest object rotated further.
pub fn posed(capture: &FrameCapture, rotation: &Mat3, size: (u32, u32)) -> FrameCapture {
    let aspect = |(width, height): (u32, u32)| width as f32 / height as f32;
    let mut posed = FrameCapture { size, ..capture.clone() };
    for (index, draw) in posed.draws.iter_mut().enumerate() {
        let basis = Basis::of(capture, draw);
        let mut wanted = basis;
        if size != capture.size {
            wanted.projection.m11 *= aspect(capture.size) / aspect(size);
        }
        if capture.largest() == Some(index) && *rotation != Mat3::identity() {
            let view = glm::mat4_to_mat3(&basis.view);
            let rotated = view.transpose() * rotation * view * glm::mat4_to_mat3(&basis.model);
            wanted.model.fixed_view_mut::<3, 3>(0, 0).copy_from(&rotated);
        }
        *draw = basis.carry(draw, &wanted);
        if size != capture.size {
            draw.state.fill_window(size);
        }
    }
    posed
}
