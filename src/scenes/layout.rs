//! Shares a lesson's picture out among its columns and its labels. All lengths are in pixels.
#![allow(unsafe_code)]

use nalgebra_glm::{self as glm, Mat4, Vec2, Vec3, vec2};

use super::Frame;

/// The room that is kept for captions above the drawing, and for matrices below it.
#[derive(Clone, Copy)]
pub struct Margins {
    /// The height of a line of text.
    pub line: f32,
    pub top: u32,
    pub bottom: u32,
}

impl Margins {
    /// Text grows with the picture, so that it can be read on a projector.
    pub fn new((width, height): (u32, u32), zoom: f32, caption_lines: u32) -> Self {
        // A matrix has a name and four rows. They take just under a quarter, which is free in the sources' pictures.
        let line = 0.048 * (height as f32 * zoom.min(1.5)).min(width as f32);
        Self { line, top: (1.25 * line * caption_lines as f32) as u32, bottom: (5.0 * line) as u32 }
    }

    pub fn for_frame(frame: &Frame, caption_lines: u32) -> Self {
        Self::new((frame.width, frame.height), frame.projector_zoom, caption_lines)
    }
}

/// A part of the picture, measured from its bottom left as a viewport is.
#[derive(Clone, Copy)]
pub struct Column {
    left: u32,
    bottom: u32,
    width: u32,
    height: u32,
}

impl Column {
    pub fn whole(frame: &Frame) -> Self {
        Self { left: 0, bottom: 0, width: frame.width, height: frame.height }
    }

    /// Equal columns between the margins, from the left.
    pub fn split(frame: &Frame, margins: Margins, count: usize) -> Vec<Self> {
        let (width, height) = ((frame.width / count as u32).max(1), frame.height - margins.top - margins.bottom);
        (0..count as u32).map(|index| Self { left: width * index, bottom: margins.bottom, width, height }).collect()
    }

    pub fn size(self) -> Vec2 {
        vec2(self.width as f32, self.height as f32)
    }

    pub fn corner(self) -> Vec2 {
        vec2(self.left as f32, self.bottom as f32)
    }

    pub fn aspect(self) -> f32 {
        self.width as f32 / self.height as f32
    }

    pub fn set_viewport(self) {
        unsafe { gl::Viewport(self.left as i32, self.bottom as i32, self.width as i32, self.height as i32) }
    }
}

/// Where a point lands, from -1 to 1 across the viewport. `None` if it is behind the camera, or at no finite place.
pub fn project(matrix: &Mat4, point: &Vec3) -> Option<Vec2> {
    let clip = matrix * point.push(1.0);
    Some(clip.xy() / clip.w).filter(|place| clip.w > 0.0 && place.iter().all(|it| it.is_finite()))
}

/// Follows a projection, and enlarges its picture about the middle.
pub fn magnification(times: f32) -> Mat4 {
    glm::scaling(&glm::vec3(times, times, 1.0))
}

/// Follows a projection, so that these projected points fill the column but for a border.
pub fn framing(points: impl Iterator<Item = Vec2>, column: Column, border: f32) -> Mat4 {
    let far = Vec2::repeat(f32::MAX);
    let (low, high) = points.fold((far, -far), |(low, high), point| (low.inf(&point), high.sup(&point)));
    let room = column.size().map(|side| (1.0 - 2.0 * border / side).max(0.5));
    let times = room.component_div(&((high - low) / 2.0)).min();
    magnification(times) * glm::translation(&(-(low + high) / 2.0).push(0.0))
}
