//! The sun, the blue, the clouds and the haze.

use nalgebra_glm::{Vec3, vec2, vec3};

use crate::noise::fractal;
use crate::smoothstep;

/// A unit vector: behind the camera, which looks along -Z, and to its left.
pub const TO_SUN: Vec3 = Vec3::new(-0.7, 0.33, 0.633_325);
pub const SUNLIGHT: Vec3 = Vec3::new(1.0, 0.86, 0.66);

fn clear_sky(ray: Vec3) -> Vec3 {
    let height = ray.y.max(0.0);
    let blue = vec3(0.028, 0.125, 0.40).lerp(&vec3(0.15, 0.43, 0.9), (-height * 2.6).exp());
    let sky = blue.lerp(&vec3(0.86, 0.92, 1.02), (-height * 9.0).exp());
    let nearness = ray.dot(&TO_SUN).max(0.0);
    sky + SUNLIGHT * (0.45 * nearness.powi(7) + 1.1 * nearness.powi(45) + 4.0 * nearness.powi(500))
}

pub fn sun_disc(ray: Vec3) -> Vec3 {
    SUNLIGHT * 40.0 * smoothstep(0.9995, 0.9998, ray.dot(&TO_SUN))
}

pub fn sky(ray: Vec3) -> Vec3 {
    let clear = clear_sky(ray);
    let height = ray.y.max(0.0);
    let nearness = ray.dot(&TO_SUN).max(0.0);

    // The layers curve with the earth, so they thin out toward the horizon and never reach infinity.
    let high = ray.xz() / (height + 0.2);
    let streaks = fractal(
        vec2(high.x * 0.5 + high.y * 0.4, high.y * 2.2 - high.x) + vec2(fractal(high * 1.3, 3, 0.5) * 0.7, 4.0),
        6,
        0.6,
    );
    let behind = clear.lerp(&vec3(1.1, 1.1, 1.15), smoothstep(0.0, 0.7, streaks) * 0.3 * smoothstep(0.0, 0.2, height));

    let low = ray.xz() / (height + 0.11) * 1.15 + vec2(31.7, 8.2);
    let clearing = 0.5 * smoothstep(0.93, 0.995, nearness);
    let depth = |point, octaves: u32| fractal(point, octaves, 0.56) + fractal(point * 0.27, 2, 0.5) * 0.45 - clearing;
    let here = depth(low, 8);
    if here <= 0.0 {
        return behind;
    }
    // A cloud is shaded by what lies between it and the sun, and its far side shows its dark base.
    let step = TO_SUN.xz() * 0.05 - ray.xz() * 0.07;
    let shade: f32 = (1..=3).map(|i| depth(low + step * i as f32, 6).max(0.0)).sum();
    let lit = (-shade * 2.3 - here * 0.8).exp();
    let cloud = vec3(0.38, 0.47, 0.66) + SUNLIGHT * lit * (1.75 + 2.5 * nearness.powi(8));
    behind.lerp(&cloud, smoothstep(0.0, 0.26, here) * smoothstep(0.0, 0.13, height))
}

/// What is left of `light` after `distance` metres of air.
pub fn through_haze(light: Vec3, ray: Vec3, distance: f32) -> Vec3 {
    let haze = clear_sky(vec3(ray.x, 0.09, ray.z).normalize());
    let lost = vec3(0.6, 0.8, 1.15).map(|rate: f32| 1.0 - (-rate * distance / 34_000.0).exp());
    light + (haze - light).component_mul(&lost)
}
