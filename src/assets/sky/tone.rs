//! Brings images of any depth and channel count to 8-bit RGB, tone-mapping those that hold light.

use image::{DynamicImage, Rgb32FImage, RgbImage};
use rayon::prelude::*;

fn holds_light(image: &DynamicImage) -> bool {
    matches!(image, DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_))
}

/// All the images get one exposure, so that faces still meet.
pub fn to_display(images: Vec<DynamicImage>) -> Vec<RgbImage> {
    let exposure = exposure(&images);
    let convert = |image: DynamicImage| {
        if holds_light(&image) { tone_map(&image.into_rgb32f(), exposure) } else { image.into_rgb8() }
    };
    images.into_par_iter().map(convert).collect()
}

/// 1, unless the sky as a whole would be too dark or too bright: files come in any unit.
fn exposure(images: &[DynamicImage]) -> f32 {
    // A float's bits grow as its logarithm does. Whole numbers add up alike in any order, so every
    // layout of one sky gets the same exposure.
    let (mut sum, mut count) = (0_u128, 0_u128);
    for samples in images.iter().filter_map(DynamicImage::as_flat_samples_f32) {
        for pixel in samples.samples.chunks_exact(samples.layout.channels.into()) {
            let luminance = 0.2126 * pixel[0] + 0.7152 * pixel[1] + 0.0722 * pixel[2];
            if luminance.is_normal() && luminance > 0.0 {
                sum += u128::from(luminance.to_bits());
                count += 1;
            }
        }
    }
    let Some(mean_bits) = sum.checked_div(count) else { return 1.0 };
    let typical = f32::from_bits(mean_bits as u32);
    typical.clamp(0.1, 0.4) / typical
}

/// Reinhard's curve, which keeps the sun apart from the clouds, then sRGB's.
fn tone_map(image: &Rgb32FImage, exposure: f32) -> RgbImage {
    const STEPS: f32 = 16383.0;
    let srgb: Vec<u8> = (0..=STEPS as u32).map(|step| encode_srgb(step as f32 / STEPS)).collect();
    let map = |&light: &f32| srgb[((1.0 - 1.0 / (1.0 + (light * exposure).max(0.0))) * STEPS + 0.5) as usize];
    RgbImage::from_raw(image.width(), image.height(), image.par_iter().map(map).collect()).expect("one byte a sample")
}

fn encode_srgb(linear: f32) -> u8 {
    let encoded = if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    (encoded * 255.0).round() as u8
}
