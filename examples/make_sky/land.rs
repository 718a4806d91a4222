//! Islands in the lake, and the hills and mountains around it.

use nalgebra_glm::{Vec2, Vec3, vec2, vec3};
use rayon::prelude::*;

use crate::air::{SUNLIGHT, TO_SUN, through_haze};
use crate::noise::{finer, fractal, noise};
use crate::smoothstep;

/// Metres from the eye to the edge of the world, and to its highest peak.
const REACH: f32 = 11_000.0;
const CEILING: f32 = 2_200.0;
const NEAREST_SHORE: f32 = 450.0;
const GRID: usize = 4096;

/// x, z, radius and height.
const ISLANDS: [[f32; 4]; 6] = [
    [-820.0, -1350.0, 620.0, 210.0],
    [1250.0, -1900.0, 800.0, 260.0],
    [1300.0, 300.0, 560.0, 190.0],
    [600.0, 1500.0, 650.0, 280.0],
    [-1900.0, 100.0, 700.0, 200.0],
    [430.0, -900.0, 170.0, 45.0],
];

/// Heights above the water, worked out once on a grid.
pub struct Land(Vec<f32>);

/// Sharp crests and smooth valleys, from 0 to about 1.
fn ridges(mut point: Vec2) -> f32 {
    let (mut sum, mut strength, mut weight) = (0.0, 0.55, 1.0);
    for _ in 0..8 {
        let crest = (1.0 - noise(point).abs()).powi(2);
        sum += crest * strength * weight;
        weight = (crest * weight * 1.6).min(1.0);
        point = finer(point);
        strength *= 0.47;
    }
    sum
}

fn height_of(point: Vec2) -> f32 {
    let distance = point.norm();
    // The land stays low under the sun, so that its glitter runs out to the horizon.
    let inlet = 1.0 - 0.85 * smoothstep(0.86, 0.98, point.normalize().dot(&TO_SUN.xz().normalize()));
    let shore = smoothstep(3000.0, 8000.0, distance + fractal(point / 2600.0, 3, 0.5) * 2200.0)
        * smoothstep(REACH, REACH - 1800.0, distance);
    let mountains = shore * inlet * (60.0 + 1500.0 * ridges(point / 3600.0 + vec2(5.3, 1.9)).powf(1.4));
    let island =
        |&[x, z, radius, height]: &[f32; 4]| height * smoothstep(1.15, 0.0, (point - vec2(x, z)).norm() / radius);
    let islands = ISLANDS.iter().map(island).sum::<f32>() * (0.25 + ridges(point / 650.0));
    mountains + islands - 12.0
}

impl Land {
    pub fn raise() -> Self {
        let metres = |index: usize| (index as f32 + 0.5) / GRID as f32 * 2.0 * REACH - REACH;
        Self((0..GRID * GRID).into_par_iter().map(|i| height_of(vec2(metres(i % GRID), metres(i / GRID)))).collect())
    }

    fn height(&self, point: Vec2) -> f32 {
        let at =
            point.map(|metres| ((metres + REACH) / (2.0 * REACH) * GRID as f32 - 0.5).clamp(0.0, GRID as f32 - 1.01));
        let row = |y: usize| {
            let left = y * GRID + at.x as usize;
            self.0[left] + (self.0[left + 1] - self.0[left]) * at.x.fract()
        };
        row(at.y as usize) * (1.0 - at.y.fract()) + row(at.y as usize + 1) * at.y.fract()
    }

    /// The light from the land that this ray meets within `limit` metres, if it meets any.
    pub fn seen(&self, from: Vec3, ray: Vec3, limit: f32) -> Option<Vec3> {
        let mut distance = (NEAREST_SHORE - from.xz().norm()).max(1.0);
        while distance < limit {
            let point = from + ray * distance;
            if point.y > CEILING || point.xz().norm() > REACH {
                break;
            }
            let clearance = point.y - self.height(point.xz());
            if clearance < distance * 0.0003 {
                return Some(through_haze(self.shade(point), ray, distance));
            }
            distance += (clearance * 0.45).max(distance * 0.0005);
        }
        None
    }

    fn shade(&self, point: Vec3) -> Vec3 {
        let ground = point.xz();
        let slope = |step: Vec2| (self.height(ground + step) - self.height(ground - step)) / 10.0;
        let rough = |shift: f32| fractal(ground / 14.0 + vec2(shift, point.y / 9.0), 3, 0.6);
        let normal = vec3(-slope(vec2(5.0, 0.0)), 1.0, -slope(vec2(0.0, 5.0))).normalize();
        let patches = fractal(ground / 170.0, 5, 0.6);

        let forest = smoothstep(-0.08, 0.08, patches + 0.1 - point.y / 1500.0);
        let mut colour = vec3(0.12, 0.165, 0.045).lerp(&(vec3(0.028, 0.07, 0.028) * (1.0 + rough(40.0))), forest);
        let bare =
            smoothstep(0.80, 0.66, normal.y + patches * 0.15).max(smoothstep(450.0, 750.0, point.y + patches * 250.0));
        colour = colour.lerp(&(vec3(0.135, 0.13, 0.115) * (1.0 + rough(7.0) * 0.7)), bare);
        colour = colour.lerp(
            &vec3(0.85, 0.87, 0.9),
            smoothstep(760.0, 900.0, point.y + patches * 380.0) * smoothstep(0.55, 0.72, normal.y),
        );
        colour = colour.lerp(&vec3(0.40, 0.33, 0.22), smoothstep(2.5, 0.5, point.y + patches * 4.0));

        let bumpy = (normal + vec3(rough(0.0), 0.0, rough(19.0)) * 0.6).normalize();
        let sun = SUNLIGHT * 2.7 * bumpy.dot(&TO_SUN).max(0.0) * self.sunshine(point);
        colour.component_mul(&(sun + vec3(0.26, 0.38, 0.62) * (0.5 + 0.5 * normal.y)))
    }

    /// 0 in the shadow of a hill and 1 in the open, with a soft edge.
    fn sunshine(&self, point: Vec3) -> f32 {
        let openness = |step: i32| {
            let distance = 12.0 * 1.08_f32.powi(step);
            let probe = point + TO_SUN * distance;
            smoothstep(-0.05, 0.05, (probe.y + 2.0 - self.height(probe.xz())) / distance)
        };
        (0..70).map(openness).fold(1.0, f32::min)
    }
}
