//! `face-files` and `texture-images`: what is wrong with a sky that is the reference's sky too, and so shows in no
//! comparison.

use image::RgbImage;

use super::texture;
use crate::assets::sky::{FACE_NAMES, seams};
use crate::diagnose::faces::{self, FaceFlaw};
use crate::diagnose::finding::{Finding, Subject};
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::state::samplers::Sampler;

/// Faces that are wrong in the same way are then the files' fault and not the loader's.
pub fn misnamed_files(folder: &str, flaws: &[FaceFlaw]) -> Finding {
    let message = format!(
        "the files in `{folder}` do not meet at their edges as they are named: {}",
        faces::describe(flaws, &FACE_NAMES)
    );
    Finding::error("face-files", 1, message).fix("rename or rotate those files").about(Subject::Faces(flaws.to_vec()))
}

/// `loaded` are the faces that `sampler` reads, and `arranged` the same with their edges made to meet.
pub fn flaw_of_its_own(
    draw: &PlayedDraw,
    sampler: &Sampler,
    loaded: &[RgbImage],
    arranged: &[RgbImage],
) -> Option<Finding> {
    if let Some((face, scrambling)) =
        loaded.iter().enumerate().find_map(|(face, image)| Some((face, faces::scrambling(image)?)))
    {
        return Some(texture::scrambled(draw, sampler, face, scrambling));
    }
    let (first, second) = (0..6).flat_map(|a| (0..a).map(move |b| (b, a))).find(|&(a, b)| loaded[a] == loaded[b])?;
    // A plain gradient has four equal sides, and they meet.
    (seams::are_nearly_closed(arranged) && !seams::are_closed(arranged)).then(|| {
        let names = format!("{} and {}", FACE_NAMES[first], FACE_NAMES[second]);
        draw.error(
            "texture-images",
            format!("the cube map's {names} faces hold the same image, and it does not meet its neighbours"),
        )
        .at(texture::upload(draw, sampler, second), "it is uploaded again here")
        .fix("load each of xp, xn, yp, yn, zp, zn once")
    })
}
