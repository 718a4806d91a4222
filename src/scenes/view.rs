//! Ways of looking that the scenes share. At their defaults they change no pixel.
#![allow(unsafe_code)]

use nalgebra_glm::{self as glm, Mat4, Vec3};

use super::Frame;
use crate::math::rotation_degrees;
use crate::settings::{Kind, Setting, Settings};

pub const ORBIT_YAW: Setting = Setting::new(
    "orbitYaw",
    Kind::float(-180.0, 180.0),
    "0",
    "degrees that the view is swung sideways; drag to change it",
);
pub const ORBIT_PITCH: Setting = Setting::new(
    "orbitPitch",
    Kind::float(-90.0, 90.0),
    "0",
    "degrees that the view is swung upward; drag to change it",
);
pub const ORBIT_ZOOM: Setting =
    Setting::new("orbitZoom", Kind::float(0.1, 10.0), "1", "how many times nearer the camera is; the wheel changes it");
pub const WIREFRAME: Setting = Setting::new("wireframe", Kind::SWITCH, "false", "draw only the edges of the triangles");

/// Swings the world about its origin, by the user's drag. `right` is the camera's own.
pub fn orbit(settings: &Settings, right: &Vec3) -> Mat4 {
    rotation_degrees(settings.float("orbitPitch"), right) * rotation_degrees(settings.float("orbitYaw"), &Vec3::y())
}

/// A view of the origin from `eye`, as the user has swung and zoomed it.
pub fn look_from(eye: Vec3, settings: &Settings) -> Mat4 {
    let view = glm::look_at(&(eye / settings.float("orbitZoom")), &Vec3::zeros(), &Vec3::y());
    view * orbit(settings, &Vec3::y().cross(&eye))
}

pub fn polygon_mode(settings: &Settings) -> gl::types::GLenum {
    if settings.is_on("wireframe") { gl::LINE } else { gl::FILL }
}

/// The part of `frame` that one of `count` columns gets.
pub fn column_of<'a>(frame: &Frame<'a>, count: usize) -> Frame<'a> {
    Frame { width: (frame.width / count as u32).max(1), ..*frame }
}

pub fn draw_in_column(column: &Frame, index: usize) {
    unsafe { gl::Viewport((column.width * index as u32) as i32, 0, column.width as i32, column.height as i32) }
}

/// Shrinks the picture so that a narrow column shows as much from side to side as a square would.
pub fn fit_width(column: &Frame) -> Mat4 {
    let shrink = column.aspect().min(1.0);
    glm::scaling(&glm::vec3(shrink, shrink, 1.0))
}
