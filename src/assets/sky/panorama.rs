//! Resamples an equirectangular panorama onto the cube.

use std::f32::consts::{PI, TAU};

use image::RgbImage;
use nalgebra_glm::Vec3;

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
        // Past a pole lies the same row, half a turn on.
        let column = if (0..height).contains(&row) { column } else { column + width / 2 };
        let rgb = panorama[(column.rem_euclid(width) as u32, row.clamp(0, height - 1) as u32)].0;
        Vec3::from(rgb.map(f32::from))
    };
    let (left, top) = (x.floor() as i32, y.floor() as i32);
    let blend_row = |row: i32| texel(left, row).lerp(&texel(left + 1, row), x - left as f32);
    let colour: [f32; 3] = blend_row(top).lerp(&blend_row(top + 1), y - top as f32).into();
    colour.map(|channel| (channel + 0.5) as u8)
}
