//! `image-format`: a texture is bound as an image, and has a format that no image can have.

use std::rc::Rc;

use super::Frame;
use crate::diagnose::finding::Finding;
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::constant;
use crate::replay::history::Played;
use crate::replay::slots::Slot;

/// Those with no size, and the usual ones with three channels.
const UNFIT: [u32; 7] = [gl::RED, gl::RG, gl::RGB, gl::RGBA, gl::RGB8, gl::RGB16F, gl::RGB32F];

pub fn check(frame: &Frame, _: &[&PlayedDraw]) -> Option<Finding> {
    frame.calls.iter().filter(|it| !it.is_refused()).find_map(|binding| {
        let [Slot::ImageBinding(_), Slot::Painted(texture)] = binding.slots[..] else { return None };
        let gives_a_format = |it: &&Rc<Played>| it.call.position_of("internalformat").is_some() && !it.is_refused();
        let upload = frame.calls.attempts(Slot::TextureImage(texture)).rfind(gives_a_format)?;
        let format = Some(upload.call.first("internalformat")).filter(|format| UNFIT.contains(format))?;
        let (own, wanted) = (constant(format), constant(binding.call.first("format")));
        Some(
            Finding::error(
                "image-format",
                frame.number,
                format!("a texture in the format `{own}` is bound as an image"),
            )
            .at(Some(upload), "an image needs a sized format with 1, 2 or 4 channels")
            .related(Some(binding), format!("it is bound as `{wanted}` here"))
            .note("so on many drivers `imageStore` does nothing, and `imageLoad` gives zeros")
            .fix(format!("give `{wanted}` as the internal format")),
        )
    })
}
