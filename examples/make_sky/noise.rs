//! Smooth, repeatable randomness over a plane.

use nalgebra_glm::{Vec2, vec2};

fn slope_at(x: i32, y: i32) -> Vec2 {
    let mut bits = (x as u32).wrapping_mul(0x9e37_79b1) ^ (y as u32).wrapping_mul(0x85eb_ca77);
    bits = (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d);
    bits = (bits ^ bits >> 13).wrapping_mul(0x297a_2d39);
    vec2(f32::from(bits as i16), f32::from((bits >> 16) as i16)) / 32768.0
}

/// Gradient noise, mostly within -1 to 1, with features about 1 apart.
pub fn noise(point: Vec2) -> f32 {
    let cell = point.map(f32::floor);
    let within = point - cell;
    let ease = within.map(|t| t * t * t * (10.0 + t * (6.0 * t - 15.0)));
    let corner =
        |x: i32, y: i32| slope_at(cell.x as i32 + x, cell.y as i32 + y).dot(&(within - vec2(x as f32, y as f32)));
    let row = |y: i32| corner(0, y) * (1.0 - ease.x) + corner(1, y) * ease.x;
    (row(0) * (1.0 - ease.y) + row(1) * ease.y) * 1.8
}

/// The same point for the next octave: twice as fine, and turned so that no grid shows.
pub fn finer(point: Vec2) -> Vec2 {
    vec2(1.62 * point.x - 1.19 * point.y + 17.3, 1.19 * point.x + 1.62 * point.y - 9.1)
}

/// Octaves of noise, each `falloff` times as strong as the last.
pub fn fractal(mut point: Vec2, octaves: u32, falloff: f32) -> f32 {
    let (mut sum, mut strength) = (0.0, 0.5);
    for _ in 0..octaves {
        sum += noise(point) * strength;
        point = finer(point);
        strength *= falloff;
    }
    sum
}
