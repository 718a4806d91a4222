//! The lake: a rippled mirror over deep green-blue, with the sun's glitter.

use nalgebra_glm::{Vec2, Vec3, reflect_vec, vec2, vec3};

use crate::air::{SUNLIGHT, TO_SUN, sky};
use crate::land::Land;
use crate::noise::{fractal, noise};
use crate::smoothstep;

/// The surface's tilt. Each layer of waves is shorter than the last, and runs another way.
fn slope(point: Vec2) -> Vec2 {
    let layer = |index: i32| {
        let (sin, cos) = (0.35 + (index as f32 * 2.4).sin() * 0.55).sin_cos();
        let (along, across) = (vec2(cos, sin) * 0.42, vec2(-sin, cos));
        let wavelength = 9.0 * 0.55_f32.powi(index);
        let height = |point: Vec2| {
            noise(vec2(point.dot(&along), point.dot(&across)) / wavelength + vec2(index as f32 * 13.7, 0.0))
        };
        let (here, step) = (height(point), wavelength * 0.05);
        vec2(height(point + vec2(step, 0.0)) - here, height(point + vec2(0.0, step)) - here) / 0.05
            * 0.8_f32.powi(index)
    };
    (0..7).map(layer).sum::<Vec2>() * 0.04
}

pub fn seen(land: &Land, point: Vec3, ray: Vec3, distance: f32) -> Vec3 {
    // Gusts leave calm lanes, and the far water is calm enough to mirror the hills.
    let gusts = 0.85 + fractal(point.xz().component_mul(&vec2(0.004, 0.011)), 3, 0.5);
    let tilt = slope(point.xz()) * gusts * (1.0 - 0.72 * smoothstep(20.0, 260.0, distance));
    let normal = vec3(-tilt.x, 1.0, -tilt.y).normalize();
    let mut bounced = reflect_vec(&ray, &normal);
    // Ripples too small to see blur the mirror.
    bounced += vec3(noise(point.xz() * 41.0), noise(point.xz() * 37.0), noise(point.xz() * 43.0)) * 0.16 * -ray.y;
    bounced = vec3(bounced.x, bounced.y.abs(), bounced.z).normalize();
    let mirrored = land.seen(point + vec3(0.0, 0.5, 0.0), bounced, f32::INFINITY).unwrap_or_else(|| sky(bounced));
    let fresnel = 0.022 + 0.85 * (1.0 + ray.dot(&normal)).clamp(0.0, 1.0).powf(4.6);

    // For the sun, every wave counts in full: the glitter is what the far ones show of themselves.
    let steep = slope(point.xz()) * 1.5;
    let nearness = reflect_vec(&ray, &vec3(-steep.x, 1.0, -steep.y).normalize()).dot(&TO_SUN).max(0.0);
    let glitter = SUNLIGHT * (220.0 * nearness.powi(700) + 8.0 * nearness.powi(40));

    let depths = vec3(0.002, 0.014, 0.03) * (1.0 + 2.5 * tilt.dot(&-TO_SUN.xz()));
    depths * (1.0 - fresnel) + (mirrored.component_mul(&vec3(0.72, 0.9, 1.0)) + glitter) * fresnel
}
