//! `texture-reloaded`: the same image is loaded again in each frame.

use std::rc::Rc;

use super::Frame;
use crate::diagnose::finding::Finding;
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::history::Played;
use crate::replay::slots::Slot;

fn texels(played: &Played) -> &[u8] {
    played.call.get("pixels").bytes()
}

pub fn check(frame: &Frame, _: &[&PlayedDraw]) -> Option<Finding> {
    let is_a_load =
        |it: &&Rc<Played>| it.name().starts_with("glTexImage") && !it.is_refused() && !texels(it).is_empty();
    let loads = |number: u32| frame.calls.iter().filter(move |it| it.frame == number).filter(is_a_load);
    // A texture that takes several images in turn, such as the letters of a text, needs each load.
    let is_its_only_image = |load: &Played| {
        let of_one_level =
            |it: &&Rc<Played>| (&it.slots, &it.call.arguments[..2]) == (&load.slots, &load.call.arguments[..2]);
        loads(frame.number).filter(of_one_level).all(|it| texels(it) == texels(load))
    };
    let is_repeated = |load: &Played| loads(frame.number - 1).any(|it| it.call.arguments == load.call.arguments);
    let load = loads(frame.number).find(|load| is_repeated(load) && is_its_only_image(load))?;
    let (width, height) = (load.call.first("width"), load.call.first("height").max(1));
    let message = format!("the same {width}x{height} image is loaded again in each frame");
    let finding = Finding::error("texture-reloaded", 2, message)
        .at(Some(load), "it is uploaded here")
        .fix("load it once, in `init`, and only bind it in `display`")
        .error_if(false);
    let is_a_new_texture = matches!(load.slots[..], [slot @ Slot::TextureImage(_)]
        if frame.calls.attempts(slot).all(|it| it.frame == frame.number));
    Some(match is_a_new_texture && frame.own_calls().all(|it| it.name() != "glDeleteTextures") {
        true => finding.note("each load makes a new texture, so the program will run out of memory"),
        false => finding.note("that makes the program slow"),
    })
}
