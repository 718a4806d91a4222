//! The book's editions texture the torus in two ways. The first subtracts 1 from an `s` above 1 and clamps the texture.
//! The third lets `s` run to 2 and repeats it along `s` alone. Both are right, so the reference follows the program.

use super::reference::Reference;
use super::sky::Clues;
use crate::diagnose::surface;
use crate::program::Attribute;
use crate::replay::observer::Detail;
use crate::replay::replayer::{Painting, Replayer};

/// Gives a note if the reference had to change.
pub fn follow(clues: &Clues, reference: &mut Reference) -> Option<String> {
    let renderer = reference.renderer().filter(|renderer| !renderer.textures.slots.is_empty())?;
    let has_model = renderer.model.is_some();
    let frame = Replayer::new(clues.recording()?, Painting::Nothing, None).ok()?.observe(1, Detail::Values).ok()?;
    let draw = frame.draws.iter().max_by_key(|draw| draw.vertices.call.count())?;
    let sampler = draw.samplers.iter().find(|sampler| sampler.target == gl::TEXTURE_2D)?;
    let highest_s = surface::values(&draw.vertices, Attribute::TexCoord).iter().map(|it| it.x).reduce(f32::max)?;
    let wraps_s = !has_model && highest_s <= 1.0;
    let [clamps_s, clamps_t] =
        [gl::TEXTURE_WRAP_S, gl::TEXTURE_WRAP_T].map(|axis| sampler.parameter(axis) == gl::CLAMP_TO_EDGE);
    // Clamping an `s` that runs past 1 smears half of the torus, which no edition does.
    let clamps = [clamps_s && highest_s <= 1.0, clamps_t];

    reference.torus_settings()?.wrap_s |= wraps_s;
    reference.renderer()?.textures.clamps = clamps;
    let changes = [
        (wraps_s, "wraps `s` at 1"),
        (clamps[0], "clamps the texture along `s`"),
        (clamps[1], "clamps the texture along `t`"),
    ];
    let changes: Vec<&str> = changes.into_iter().filter(|change| change.0).map(|change| change.1).collect();
    (!changes.is_empty()).then(|| format!("Like your edition's program, the reference {}.", changes.join(", and ")))
}
