//! Targets and textures as pictures for a person to look at, with t = 1 at the top.
#![allow(unsafe_code)]

use gl::types::{GLenum, GLint};
use image::{DynamicImage, ImageBuffer, Luma, Rgb, RgbImage, imageops};

use super::bindings::{with_framebuffers, with_texture};
use super::overrides::Step;
use super::state::samplers::Sampler;
use super::state::texels::{self, face_targets};
use super::undo::with_plain_packing;
use super::window::Window;
use crate::system::framebuffer::read_depth;
use crate::system::gl_query::answer;

/// Its first row is at t = 0.
pub type Depths = ImageBuffer<Luma<f32>, Vec<f32>>;

pub struct Picture {
    pub image: RgbImage,
    /// If it shows depth: the nearest and the farthest, leaving out 1, where nothing was drawn.
    pub depth_range: Option<(f32, f32)>,
}

impl Picture {
    /// A perspective crowds depths together near 1, so they are spread from black to light grey. Only 1 is white.
    fn of_depths(depths: &Depths) -> Self {
        let drawn = depths.iter().copied().filter(|&depth| depth < 1.0);
        let (nearest, farthest) = drawn.fold((1.0_f32, 0.0_f32), |(low, high), it| (low.min(it), high.max(it)));
        let grey =
            |depth: f32| if depth < 1.0 { (200.0 * (depth - nearest) / (farthest - nearest)) as u8 } else { 255 };
        let image = RgbImage::from_fn(depths.width(), depths.height(), |x, y| Rgb([grey(depths[(x, y)].0[0]); 3]));
        Self { image, depth_range: Some((nearest, farthest.max(nearest))) }
    }
}

impl Step<'_> {
    /// What its target now holds: the first colour buffer, or else the depths.
    pub fn target_picture(&self) -> Option<Picture> {
        let target = Some(self.driver.target()).filter(|target| target.is_complete())?;
        let (framebuffer, size) = (target.framebuffer, target.size);
        let is_attached = |buffer: &&GLenum| target.colours.iter().any(|colour| colour.0 == **buffer);
        if let Some(&buffer) = target.draw_buffers.iter().find(is_attached) {
            let image = Window { framebuffer, buffer, size, ..self.driver.window.get() }.picture();
            return Some(Picture { image, depth_range: None });
        }
        let read = || with_framebuffers(framebuffer, framebuffer, || with_plain_packing(|| read_depth(size)));
        target.depth.map(|_| Picture::of_depths(&read()))
    }
}

/// Each face or layer of a depth texture. There are none for any other texture.
pub fn depths_of(sampler: &Sampler) -> Vec<Depths> {
    let read_face = |face: GLenum| {
        let ask = |name: GLenum| answer(|out| unsafe { gl::GetTexLevelParameteriv(face, 0, name, out) }) as u32;
        let [width, height, layers] = [gl::TEXTURE_WIDTH, gl::TEXTURE_HEIGHT, gl::TEXTURE_DEPTH].map(ask);
        if ask(gl::TEXTURE_DEPTH_SIZE) == 0 || ask(gl::TEXTURE_SAMPLES) > 0 || width == 0 || height == 0 {
            return Vec::new();
        }
        let area = width as usize * height as usize;
        let mut depths = vec![0.0_f32; area * layers.max(1) as usize];
        // SAFETY: there is room for one float for each texel, and rows are packed tightly.
        unsafe { gl::GetTexImage(face, 0, gl::DEPTH_COMPONENT, gl::FLOAT, depths.as_mut_ptr().cast()) };
        depths.chunks(area).filter_map(|layer| Depths::from_raw(width, height, layer.to_vec())).collect()
    };
    let read_all = || with_plain_packing(|| face_targets(sampler.target).flat_map(read_face).collect());
    with_texture(sampler.target, sampler.texture, read_all)
}

/// A cube map's six faces, or else one picture: of a texture with layers, the middle one. No side is over `largest`.
pub fn thumbnails(sampler: &Sampler, largest: u32) -> Vec<Picture> {
    let is_cube = sampler.target == gl::TEXTURE_CUBE_MAP;
    let mut pictures: Vec<Picture> = depths_of(sampler).iter().map(Picture::of_depths).collect();
    if pictures.is_empty() {
        pictures = colours_of(sampler, largest).into_iter().map(|image| Picture { image, depth_range: None }).collect();
    } else if !is_cube {
        pictures = vec![pictures.swap_remove(pictures.len() / 2)];
    }
    for Picture { image, .. } in &mut pictures {
        let (longest, (width, height)) = (image.width().max(image.height()), image.dimensions());
        if longest > largest {
            *image =
                imageops::thumbnail(image, (width * largest / longest).max(1), (height * largest / longest).max(1));
        }
        // A cube map's faces have t = 0 at the top.
        if !is_cube {
            imageops::flip_vertical_in_place(image);
        }
    }
    pictures
}

/// From the smallest level that is large enough.
fn colours_of(sampler: &Sampler, largest: u32) -> Vec<RgbImage> {
    let Some(levels) = sampler.sizes.first().filter(|levels| !levels.is_empty()) else { return Vec::new() };
    let is_large_enough = |&(width, height): &(u32, u32)| width.max(height) >= largest && sampler.uses_mipmaps();
    let level = levels.iter().rposition(is_large_enough).unwrap_or(0);
    let (width, height) = levels[level];
    let middle_layer = |layers| {
        let layers = DynamicImage::ImageRgba8(layers);
        layers.crop_imm(0, layers.height() / height.max(1) / 2 * height, width, height).into_rgb8()
    };
    texels::read(sampler.texture, level as GLint).into_iter().flatten().map(middle_layer).collect()
}
