//! Resamples an equirectangular panorama onto the cube.

use std::f32::consts::{PI, TAU};

use image::RgbImage;
use nalgebra_glm::{Vec3, vec3};

use super::{MAX_FACE_SIDE, paint_face};

pub fn faces(panorama: &RgbImage) -> Vec<RgbImage> {
    let side = (panorama.width() / 4).next_power_of_two().min(MAX_FACE_SIDE);
    (0..6).map(|face| paint_face(face, side, |direction| look_up(panorama, direction))).collect()
}

/// The middle of the panorama lies ahead of the camera, at -Z, and is not mirrored.
fn look_up(panorama: &RgbImage, direction: Vec3) -> [u8; 3] {
    let (width, height) = (panorama.width() as i32, panorama.height() as i32);
    let x = (0.5 + direction.x.atan2(-direction.z) / TAU) * width as f32 - 0.5;
    let y = direction.xz().norm().atan2(direction.y) / PI * height as f32 - 0.5;
    let texel = |column: i32, row: i32| {
        // Past a pole lies the same row, 180 degrees further on.
        let column = if (0..height).contains(&row) { column } else { column + width / 2 };
        let [red, green, blue] = panorama[(column.rem_euclid(width) as u32, row.clamp(0, height - 1) as u32)].0;
        vec3(f32::from(red), f32::from(green), f32::from(blue))
    };
    let (left, top) = (x.floor() as i32, y.floor() as i32);
    let (across, down) = (x - left as f32, y - top as f32);
    let upper = texel(left, top) * (1.0 - across) + texel(left + 1, top) * across;
    let lower = texel(left, top + 1) * (1.0 - across) + texel(left + 1, top + 1) * across;
    let colour = upper * (1.0 - down) + lower * down;
    [(colour.x + 0.5) as u8, (colour.y + 0.5) as u8, (colour.z + 0.5) as u8]
}
