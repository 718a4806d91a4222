//! Paints the built-in sky: a mountain lake in the afternoon, with the sun behind the camera.
//!
//!     cargo run --release --example make_sky -- cubeMap [SIDE]
//!
//! Each texel is a ray traced from one point, so the faces meet without a seam.

mod air;
mod land;
mod noise;
mod water;

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::PathBuf;

use anyhow::{Context, Result};
use envmap::assets::sky::{FACE_NAMES, paint_face};
use image::codecs::jpeg::JpegEncoder;
use nalgebra_glm::{Vec3, vec3};

/// Metres above the water.
const EYE_HEIGHT: f32 = 14.0;
/// Rays for each texel, along each side.
const SAMPLES: u32 = 3;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().context("usage: make_sky FOLDER [SIDE]")?);
    let side: u32 = arguments.next().map_or(Ok(1024), |side| side.parse())?;
    fs::create_dir_all(&folder)?;
    let land = land::Land::raise();
    for (face, name) in FACE_NAMES.iter().enumerate() {
        let image = paint_face(face, side, |centre| texel(&land, centre, 2.0 / side as f32));
        let path = folder.join(format!("{name}.jpg"));
        image.write_with_encoder(JpegEncoder::new_with_quality(BufWriter::new(File::create(&path)?), 93))?;
        println!("wrote {}", path.display());
    }
    Ok(())
}

/// `centre` lies on the cube, where a texel is `width` wide.
fn texel(land: &land::Land, centre: Vec3, width: f32) -> [u8; 3] {
    let axis = centre.iamax();
    let (across, down) = (Vec3::ith((axis + 1) % 3, width), Vec3::ith((axis + 2) % 3, width));
    let offset = |step: u32| (step as f32 + 0.5) / SAMPLES as f32 - 0.5;
    let ray = |i: u32| (centre + across * offset(i % SAMPLES) + down * offset(i / SAMPLES)).normalize();
    let sum: Vec3 = (0..SAMPLES * SAMPLES).map(|i| develop(trace(land, ray(i)))).sum();
    (sum / (SAMPLES * SAMPLES) as f32).map(|value| (value.powf(1.0 / 2.2) * 255.0).round() as u8).into()
}

fn trace(land: &land::Land, ray: Vec3) -> Vec3 {
    let eye = vec3(0.0, EYE_HEIGHT, 0.0);
    let to_water = if ray.y < 0.0 { EYE_HEIGHT / -ray.y } else { f32::INFINITY };
    match land.seen(eye, ray, to_water) {
        Some(light) => light,
        None if to_water.is_finite() => {
            air::through_haze(water::seen(land, eye + ray * to_water, ray, to_water), ray, to_water)
        }
        None => air::sky(ray) + air::sun_disc(ray),
    }
}

/// Light to a value from 0 to 1, with a soft shoulder and a little contrast, as film gives.
fn develop(light: Vec3) -> Vec3 {
    light.map(|amount| 1.0 - (-1.45 * amount.max(0.0).powf(1.15)).exp())
}

fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let along = ((value - from) / (to - from)).clamp(0.0, 1.0);
    along * along * (3.0 - 2.0 * along)
}
