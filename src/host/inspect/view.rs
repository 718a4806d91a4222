//! The pictures that go with one draw: its target, with the draw outlined, and its textures.

use std::ops::Range;

use anyhow::{Context, Result};
use image::{GrayImage, Luma, Rgb, RgbImage};

use super::inspection::Inspection;
use crate::replay::overrides::{Override, Step};
use crate::replay::pictures::{Picture, thumbnails};
use crate::replay::state::FrameState;
use crate::replay::state::switches::Switch;
use crate::replay::state::target::Target;

const OUTLINE: Rgb<u8> = Rgb([255, 140, 240]);
const THUMBNAIL_SIDE: u32 = 256;

pub struct View {
    pub target: Picture,
    /// For each of the draw's samplers.
    pub textures: Vec<Vec<Picture>>,
}

/// The indices of a draw and of those around it that have the same target.
pub(super) fn pass_of(frame: &FrameState, index: usize) -> Range<usize> {
    let own = &frame.draws[index].target;
    let is_outside = |other: &usize| {
        let other = &frame.draws[*other].target;
        (other.framebuffer, &other.textures) != (own.framebuffer, &own.textures)
    };
    let start = (0..index).rev().find(is_outside).map_or(0, |before| before + 1);
    start..(index..frame.draws.len()).find(is_outside).unwrap_or(frame.draws.len())
}

/// All that a draw covers, even where another hides it.
fn silhouette(step: &Step, target: &Target) -> GrayImage {
    let plain = Override::Switch(Switch::Capability(gl::BLEND), vec![0.0]);
    let unmasked = Override::Switch(Switch::ColourMask, vec![1.0; 4]);
    let nothing = Override::Switch(Switch::Capability(gl::RASTERIZER_DISCARD), vec![1.0]);
    let (painted, ground) = (step.output(&[plain, unmasked], target), step.output(&[nothing], target));
    GrayImage::from_fn(target.size.0, target.size.1, |x, from_the_top| {
        let y = target.size.1 - 1 - from_the_top;
        Luma([u8::from(painted.get_pixel_checked(x, y) != ground.get_pixel_checked(x, y))])
    })
}

fn outline(picture: &mut RgbImage, silhouette: &GrayImage) {
    // A large target is shown smaller.
    let reach = 2 * (picture.width().max(picture.height()).div_ceil(1024)) as i32;
    let is_in = |x: u32, y: u32| silhouette.get_pixel_checked(x, y).is_some_and(|it| it.0 == [1]);
    for (x, y, pixel) in picture.enumerate_pixels_mut().filter(|(x, y, _)| is_in(*x, *y)) {
        let around = [(-reach, 0), (reach, 0), (0, -reach), (0, reach)];
        if around.into_iter().any(|(across, down)| !is_in(x.wrapping_add_signed(across), y.wrapping_add_signed(down))) {
            *pixel = OUTLINE;
        }
    }
}

impl Inspection {
    /// A framebuffer object is shown as it is when the draw's pass ends, and the window as it is when the frame does.
    pub fn view(&mut self, frame: u32, index: usize) -> Result<View> {
        let state = self.player.observe(frame)?;
        let draw = &state.draws[index];
        let last_of_the_pass = state.draws[pass_of(&state, index).end - 1].call;
        let (mut target, mut covered, mut textures) = (None, None, Vec::new());
        self.player.replay(draw.call, &mut |step| {
            if step.call.number == draw.call {
                textures = step.state().samplers.iter().map(|sampler| thumbnails(sampler, THUMBNAIL_SIDE)).collect();
                covered = step.can_be_repeated().then(|| silhouette(step, &draw.target));
            }
            step.make();
            if step.call.number == last_of_the_pass && draw.target.is_offscreen() {
                target = step.target_picture();
            }
        })?;
        let window = || Some(Picture { image: state.picture.clone(), depth_range: None });
        let mut target = target.or_else(window).context("its target cannot be read")?;
        covered.iter().for_each(|covered| outline(&mut target.image, covered));
        Ok(View { target, textures })
    }
}
