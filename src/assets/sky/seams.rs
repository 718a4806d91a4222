//! How well faces meet along the cube's twelve edges. That tells how they belong when their names
//! do not.

use std::sync::LazyLock;

use image::{DynamicImage, RgbImage, metadata::Orientation};
use nalgebra_glm::Vec3;

use super::direction;

const SAMPLES: usize = 64;
/// The mean step across an edge of a real sky stays below this.
const SMOOTH_STEP: f32 = 10.0;

/// A face's colours along its four sides, clockwise from the top left corner.
type Rim = [[Vec3; SAMPLES]; 4];

/// The point `along` (0 to 1) a side, as (s, t) from -1 to 1.
fn on_side(side: usize, along: f32) -> (f32, f32) {
    let u = along * 2.0 - 1.0;
    [(u, -1.0), (1.0, u), (-u, 1.0), (-1.0, -u)][side]
}

/// The two (face, side) pairs of each edge. They run in opposite directions.
static EDGES: LazyLock<Vec<[(usize, usize); 2]>> = LazyLock::new(|| {
    let middle = |(face, side): (usize, usize)| direction(face, on_side(side, 0.5).0, on_side(side, 0.5).1);
    let sides = || (0..24).map(|i| (i / 4, i % 4));
    sides().flat_map(|a| sides().map(move |b| [a, b])).filter(|&[a, b]| a < b && middle(a) == middle(b)).collect()
});

fn rim(face: &RgbImage) -> Rim {
    const AVERAGED: usize = 4;
    let texel = |side: usize, i: usize| {
        let (s, t) = on_side(side, (i as f32 + 0.5) / (SAMPLES * AVERAGED) as f32);
        let index = |u: f32, length: u32| (((u + 1.0) / 2.0 * length as f32) as u32).min(length - 1);
        Vec3::from(face[(index(s, face.width()), index(t, face.height()))].0.map(f32::from))
    };
    let mean = |side: usize, sample: usize| {
        (0..AVERAGED).map(|i| texel(side, sample * AVERAGED + i)).sum::<Vec3>() / AVERAGED as f32
    };
    std::array::from_fn(|side| std::array::from_fn(|sample| mean(side, sample)))
}

/// The mean step in a channel, from 0 to 255, across each edge.
fn steps(rims: [&Rim; 6]) -> impl Iterator<Item = f32> {
    EDGES.iter().map(move |&[(a, a_side), (b, b_side)]| {
        let pairs = rims[a][a_side].iter().zip(rims[b][b_side].iter().rev());
        pairs.map(|(here, there)| (here - there).abs().mean()).sum::<f32>() / SAMPLES as f32
    })
}

fn steps_between(faces: &[RgbImage]) -> Vec<f32> {
    let rims: Vec<Rim> = faces.iter().map(rim).collect();
    steps(std::array::from_fn(|face| &rims[face])).collect()
}

/// The mean step across all edges.
pub fn mismatch(faces: &[RgbImage]) -> f32 {
    steps_between(faces).iter().sum::<f32>() / 12.0
}

/// Whether the worst edge is as smooth as those of real skies are.
pub fn are_closed(faces: &[RgbImage]) -> bool {
    steps_between(faces).iter().all(|&step| step < SMOOTH_STEP)
}

/// Whether all the edges but those of one face are that smooth.
pub fn are_nearly_closed(faces: &[RgbImage]) -> bool {
    are_mostly_smooth(steps_between(faces).into_iter())
}

/// One face accounts for four of the twelve edges.
fn are_mostly_smooth(steps: impl Iterator<Item = f32>) -> bool {
    steps.filter(|&step| step < SMOOTH_STEP).count() >= 8
}

pub const ORIENTATIONS: [Orientation; 8] = [
    Orientation::NoTransforms,
    Orientation::FlipVertical,
    Orientation::FlipHorizontal,
    Orientation::Rotate180,
    Orientation::Rotate90,
    Orientation::Rotate270,
    Orientation::Rotate90FlipH,
    Orientation::Rotate270FlipH,
];

pub fn oriented(face: &RgbImage, orientation: Orientation) -> RgbImage {
    let mut image = DynamicImage::from(face.clone());
    image.apply_orientation(orientation);
    image.into_rgb8()
}

/// The rim that `oriented` would have.
fn oriented_rim(rim: &Rim, orientation: Orientation) -> Rim {
    let (quarter_turns, mirrored) = match orientation {
        Orientation::NoTransforms => (0, false),
        Orientation::Rotate90 => (1, false),
        Orientation::Rotate180 => (2, false),
        Orientation::Rotate270 => (3, false),
        Orientation::FlipHorizontal => (0, true),
        Orientation::Rotate90FlipH => (1, true),
        Orientation::FlipVertical => (2, true),
        Orientation::Rotate270FlipH => (3, true),
    };
    let mut rim = *rim;
    rim.rotate_right(quarter_turns);
    if mirrored {
        rim.swap(1, 3);
        for side in &mut rim {
            side.reverse();
        }
    }
    rim
}

/// For each place on the cube: which image goes there, and its index in `ORIENTATIONS`.
type Arrangement = [(usize, usize); 6];

/// Rearranges the faces if a candidate closes the seams far better than they are closed now. Among
/// candidates that do about equally well, the first wins.
fn rearrange(faces: Vec<RgbImage>, candidates: Vec<Arrangement>) -> Vec<RgbImage> {
    let rims: Vec<[Rim; 8]> =
        faces.iter().map(rim).map(|rim| ORIENTATIONS.map(|turn| oriented_rim(&rim, turn))).collect();
    let steps_of = |candidate: &Arrangement| steps(candidate.map(|(image, turn)| &rims[image][turn]));
    let costs: Vec<f32> = candidates.iter().map(|candidate| steps_of(candidate).sum()).collect();
    let lowest = costs.iter().copied().fold(f32::INFINITY, f32::min);
    let now = mismatch(&faces) * 12.0;
    let best = candidates.iter().zip(costs).find(|(_, cost)| *cost <= lowest * 1.02).map(|(candidate, _)| candidate);
    // Labelled test skies have no seam that closes, and must be left as they are.
    match best.filter(|best| lowest * 1.5 + 1.0 < now && are_mostly_smooth(steps_of(best))) {
        Some(best) => best.iter().map(|&(image, turn)| oriented(&faces[image], ORIENTATIONS[turn])).collect(),
        None => faces,
    }
}

/// Authors disagree on which axis "front" is, and on which way up the top and bottom go.
pub fn settle_convention(faces: Vec<RgbImage>) -> Vec<RgbImage> {
    const TURNS: [usize; 4] = [0, 3, 4, 5];
    let mut candidates = Vec::new();
    for top in TURNS {
        for bottom in TURNS {
            for (right, front) in [(0, 4), (0, 5), (1, 4)] {
                candidates.push([(right, 0), (right ^ 1, 0), (2, top), (3, bottom), (front, 0), (front ^ 1, 0)]);
            }
        }
    }
    candidates.sort_by_key(changes);
    rearrange(faces, candidates)
}

fn changes(arrangement: &Arrangement) -> usize {
    arrangement
        .iter()
        .enumerate()
        .map(|(place, &(image, turn))| usize::from(image != place) + usize::from(turn != 0))
        .sum()
}

/// Undoes the slips of a loader: faces in any order, or one of them turned. Six flipped faces are
/// closed by swapping two, into the mirror image of the sky; edges cannot tell the two apart.
pub fn put_in_order(faces: Vec<RgbImage>) -> Vec<RgbImage> {
    let orders = (0..6_usize.pow(6))
        .map(|code| std::array::from_fn::<usize, 6, _>(|place| code / 6_usize.pow(place as u32) % 6));
    let mut candidates: Vec<Arrangement> = orders
        .filter(|order| (0..6).all(|image| order.contains(&image)))
        .map(|order| order.map(|image| (image, 0)))
        .collect();
    for place in 0..6 {
        candidates
            .extend((1..8).map(|turn| std::array::from_fn(|image| (image, if image == place { turn } else { 0 }))));
    }
    candidates.sort_by_key(changes);
    rearrange(faces, candidates)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assets::sky::paint_face;

    fn smooth_sky() -> Vec<RgbImage> {
        let colour = |direction: Vec3| direction.normalize().map(|c| (c * 120.0 + 128.0) as u8).into();
        (0..6).map(|face| paint_face(face, 64, colour)).collect()
    }

    #[test]
    fn a_smooth_sky_is_closed_and_left_alone() {
        assert_eq!(EDGES.len(), 12);
        assert!(are_closed(&smooth_sky()));
        assert!(put_in_order(smooth_sky()) == smooth_sky() && settle_convention(smooth_sky()) == smooth_sky());
    }

    #[test]
    fn a_loaders_slips_are_mended() {
        for face in 0..6 {
            for turn in ORIENTATIONS {
                let mut sky = smooth_sky();
                sky[face] = oriented(&sky[face], turn);
                assert!(put_in_order(sky) == smooth_sky(), "{face} {turn:?}");
            }
            let mut sky = smooth_sky();
            sky.swap(face, (face + 1) % 6);
            assert!(put_in_order(sky) == smooth_sky(), "swap {face}");
        }
        let flipped = smooth_sky().iter().map(|face| oriented(face, Orientation::FlipVertical)).collect();
        assert!(are_closed(&put_in_order(flipped)));
    }
}
