//! Ways of looking that the scenes share. At their defaults they change no pixel.

use nalgebra_glm::{self as glm, Mat4, Vec3};

use super::Frame;
use crate::math::rotation_degrees;
use crate::settings::{Domain, settings};

const MOST_PITCH: f32 = 90.0;
const MOST_ZOOM: f32 = 10.0;

settings! {
    pub struct Orbit {
        /// degrees that the view orbits sideways; drag to change it
        yaw: f32 = 0.0, "orbitYaw", Domain::float(-180.0, 180.0);
        /// degrees that the view orbits upward; drag to change it
        pitch: f32 = 0.0, "orbitPitch", Domain::float(-MOST_PITCH, MOST_PITCH);
        /// how many times nearer the camera is; the wheel changes it
        zoom: f32 = 1.0, "orbitZoom", Domain::float(1.0 / MOST_ZOOM, MOST_ZOOM);
    }
}

settings! {
    pub struct Fill {
        /// draw only the edges of the triangles
        wireframe: bool = false, "wireframe", Domain::SWITCH;
    }
}

settings! {
    pub struct ModelFit {
        /// centre and scale a --model; false keeps its own place and size, as the book's C++ does
        is_fitted: bool = true, "fitModel", Domain::SWITCH;
    }
}

settings! {
    pub struct SkyChoice {
        /// show a sky whose faces bear their names
        is_labelled: bool = false, "labelledSky", Domain::SWITCH;
    }
}

settings! {
    pub struct Aids {
        /// paint magenta where a shader's output is NaN or infinite
        shows_nan: bool = false, "showNaN", Domain::SWITCH;
        /// how many times larger text and lines are, for a projector
        zoom: f32 = 1.0, "projectorZoom", Domain::float(1.0, Aids::MOST_ZOOM);
    }
}

impl Aids {
    const MOST_ZOOM: f32 = 4.0;

    pub fn zoom_by(&mut self, steps: f32) {
        self.zoom = (self.zoom + steps / 4.0).clamp(1.0, Self::MOST_ZOOM);
    }
}

impl Orbit {
    /// Rotates the world about its origin. `right` is the camera's own.
    pub fn rotation(&self, right: &Vec3) -> Mat4 {
        rotation_degrees(self.pitch, right) * rotation_degrees(self.yaw, &Vec3::y())
    }

    /// A view of the origin from `eye`, as the user has orbited and zoomed it.
    pub fn look_from(&self, eye: Vec3) -> Mat4 {
        glm::look_at(&(eye / self.zoom), &Vec3::zeros(), &Vec3::y()) * self.rotation(&Vec3::y().cross(&eye))
    }

    /// `across` and `down` are in points.
    pub fn drag(&mut self, across: f32, down: f32) {
        let tidy = |degrees: f32| (degrees * 10.0).round() / 10.0;
        self.yaw = tidy((self.yaw + across * 0.4 + 180.0).rem_euclid(360.0) - 180.0);
        self.pitch = tidy(self.pitch + down * 0.4).clamp(-MOST_PITCH, MOST_PITCH);
    }

    pub fn scroll(&mut self, notches: f32) {
        // Rounding lets a notch in and a notch out come back to exactly 1.
        let doublings = ((self.zoom.log2() + notches / 8.0) * 1024.0).round() / 1024.0;
        self.zoom = doublings.exp2().clamp(1.0 / MOST_ZOOM, MOST_ZOOM);
    }
}

pub fn polygon_mode(frame: &Frame) -> gl::types::GLenum {
    if frame.wireframe { gl::LINE } else { gl::FILL }
}
