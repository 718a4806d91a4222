//! `draw-invisible`, `not-shown` and `nothing-drawn`: the window is one plain colour in every frame, and why.

use std::rc::Rc;

use anyhow::Result;
use image::{Rgb, RgbImage};
use nalgebra_glm::Vec4;

use super::Frame;
use super::frame::for_each;
use crate::assets::shader::ShaderStage;
use crate::diagnose::finding::Finding;
use crate::diagnose::out_of_view::OutOfView;
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::{constant, number};
use crate::record::recording::Recording;
use crate::replay::history::Played;
use crate::replay::overrides::Override;
use crate::replay::replayer::{Painting, Replayer};
use crate::replay::slots::Slot;
use crate::replay::state::clip_space::ClipSpace;
use crate::replay::state::switches::Switch;

/// Of a longer recording, this many frames are looked at, evenly spread.
const MOST_FRAMES: u32 = 300;

/// A frame that shows nothing of what was drawn.
pub struct Blank {
    pub finding: Finding,
    /// The window's, if a draw does cover it. Another colour is then that draw showing.
    painted_colour: Option<Rgb<u8>>,
}

pub fn plain_colour(picture: &RgbImage) -> Option<Rgb<u8>> {
    picture.pixels().next().copied().filter(|first| picture.pixels().all(|pixel| pixel == first))
}

impl Blank {
    pub fn of(frame: &Frame) -> Option<Self> {
        let colour = plain_colour(&frame.state.picture)?;
        let paints = frame.draws.iter().any(|draw| draw.state.target.is_window && !draw.state.shows_nothing());
        Some(Self {
            finding: Finding { is_mistake: true, frames: (1, frame.number), ..why(frame, paints)? },
            painted_colour: paints.then_some(colour),
        })
    }

    /// Whether the other frames of a recording are blank too.
    pub fn lasts_through(&self, recording: &Recording) -> Result<bool> {
        let (mut replayer, count) = (Replayer::new(recording, Painting::Quick, None)?, recording.survey.frame_count());
        // The first frame may show what the state that it leaves hides ever after.
        for frame in (count.min(2)..=count).step_by(count.div_ceil(MOST_FRAMES).max(1) as usize) {
            let colour = plain_colour(&replayer.picture(frame)?);
            if colour.is_none_or(|colour| self.painted_colour.is_some_and(|painted| painted != colour)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn why(frame: &Frame, paints: bool) -> Option<Finding> {
    let survey = &frame.recording.survey;
    let keeps_results = survey.reads_back || survey.has_draws_that_compute || !frame.state.dispatches.is_empty();
    let is_for_the_window = |draw: &PlayedDraw| {
        draw.state.target.is_window
            && !draw.state.switches.is_on(gl::RASTERIZER_DISCARD)
            && draw.state.coverage.is_some()
    };
    if keeps_results && !frame.draws.iter().any(is_for_the_window) {
        return None;
    }
    if survey.draws == 0 {
        return nothing_drawn(frame);
    }
    let size = |draw: &&PlayedDraw| draw.state.vertices.call.count();
    let largest_stopped = frame.draws.iter().filter(|draw| draw.state.shows_nothing()).max_by_key(size);
    if paints && frame.changes_with(for_each(&frame.draws, &Override::Skip)) {
        // A pass that copies an empty picture to the window paints it all the same.
        let is_empty_scene = frame.draws.iter().all(|draw| draw.state.target.is_window || draw.state.shows_nothing());
        return stopped(frame, largest_stopped.filter(|draw| is_empty_scene && draw.state.target.is_offscreen())?);
    }
    let last = frame.draws.last()?;
    match largest_stopped {
        _ if frame.draws.iter().all(|draw| draw.state.target.is_offscreen()) && frame.state.blits.is_empty() => Some(
            last.error(
                "not-shown",
                "the scene is drawn into a framebuffer object, and nothing copies that to the window",
            )
            .at(last.calls.writer(Slot::FramebufferBinding(gl::DRAW_FRAMEBUFFER)), "it is bound here")
            .fix("bind framebuffer 0 before drawing, or copy the picture with `glBlitFramebuffer`"),
        ),
        Some(draw) if !paints || size(&draw) > 0 => stopped(frame, draw),
        _ => Some(leaves_no_mark(frame, frame.draws.iter().rfind(|draw| !draw.state.shows_nothing())?)),
    }
}

fn nothing_drawn(frame: &Frame) -> Option<Finding> {
    let link = frame.calls.named("glLinkProgram")?;
    let preparation = frame.own_calls().rfind(|it| {
        frame.number > 1 && (it.call.sets_a_uniform() || matches!(it.slots.first(), Some(Slot::AttributeFormat(..))))
    });
    let filler =
        frame.calls.last(|it| matches!(it.slots[..], [Slot::BufferData(_)]) && !it.call.get("data").bytes().is_empty());
    let finding = Finding::error("nothing-drawn", 1, "the program sets up its shaders, and never draws")
        .at(Some(link), "no draw uses this program")
        .at(frame.calls.writer(Slot::ProgramInUse), "no draw follows this")
        .at(preparation, "no draw follows this")
        .related(filler, "no draw reads this buffer")
        .fix("call `glDrawArrays` or `glDrawElements` in each frame");
    // Without vertices it may be waiting for the first click.
    Some(finding.error_if(filler.is_some()))
}

fn invisible(draw: &PlayedDraw, reason: &str) -> Finding {
    draw.error("draw-invisible", format!("nothing shows: {reason}"))
}

fn setter<'a>(draw: &PlayedDraw<'a>, switch: Switch) -> Option<&'a Rc<Played>> {
    draw.calls.writer(Slot::Switch(switch))
}

/// For a draw that reaches no pixel.
fn stopped(frame: &Frame, draw: &PlayedDraw) -> Option<Finding> {
    let (vertices, enabler) = (&draw.state.vertices, |test| setter(draw, Switch::Capability(test)));
    if vertices.call.count() == 0 || vertices.call.instances == 0 {
        // A batch with no vertices yet is ordinary.
        vertices.arrays.iter().find_map(|array| draw.contents(array.buffer))?;
        let what = if vertices.call.count() == 0 { "count" } else { "number of instances" };
        return Some(
            invisible(draw, &format!("this draw's {what} is 0")).fix("work it out before the draw").error_if(false),
        );
    }
    if draw.state.switches[Switch::Viewport][2..].contains(&0.0) {
        return Some(invisible(draw, "the viewport is empty").at(setter(draw, Switch::Viewport), "it is set here"));
    }
    let by_a_test = |test: &str, switch: Switch, capability: u32| {
        invisible(draw, &format!("the {test} test hides everything"))
            .at(enabler(capability), "it is enabled here")
            .at(setter(draw, switch), "this chose what passes")
    };
    Some(match draw.state.coverage?.stopped_by {
        Some(gl::CULL_FACE) => invisible(draw, "every triangle is culled")
            .related(enabler(gl::CULL_FACE), "culling is enabled here")
            .related(setter(draw, Switch::FrontFace), "this chose which side is the front")
            .related(setter(draw, Switch::CullFace), "this chose which side is culled")
            .fix(how_to_stop_the_culling(frame, draw)),
        Some(gl::DEPTH_TEST) => by_a_test("depth", Switch::DepthFunc, gl::DEPTH_TEST)
            .related(frame.calls.writer(Slot::Switch(Switch::ClearDepth)), "this chose the depth that a clear leaves"),
        Some(gl::STENCIL_TEST) => by_a_test("stencil", Switch::StencilFunc, gl::STENCIL_TEST),
        Some(gl::SCISSOR_TEST) => by_a_test("scissor", Switch::Scissor, gl::SCISSOR_TEST),
        Some(test) => invisible(draw, &format!("`{}` throws everything away", constant(test)))
            .at(enabler(test), "it is enabled here"),
        None => match frame.clip_space(&[(draw, &[])]).pop().flatten() {
            Some(clip_space) => by_its_place(draw, &clip_space),
            None => invisible(draw, "this draw covers no pixel"),
        },
    })
}

fn how_to_stop_the_culling(frame: &Frame, draw: &PlayedDraw) -> &'static str {
    let clip_space = frame.clip_space(&[(draw, &[])]);
    if clip_space.iter().flatten().any(|it| it.positions.iter().any(|position| position.w <= 0.0)) {
        "a part of it is behind the camera. If the camera is inside it, move the camera. If not, change `glFrontFace`"
    } else {
        "change `glFrontFace` for this draw, or the order of each triangle's corners"
    }
}

fn by_its_place(draw: &PlayedDraw, ClipSpace { primitive, positions }: &ClipSpace) -> Finding {
    let all = |is_so: fn(&Vec4) -> bool| positions.iter().all(is_so);
    let nearest = positions.iter().map(|position| position.w).fold(f32::MAX, f32::min);
    let is_flat = |[a, b, c]: &[Vec4; 3]| {
        let [a, b, c] = [a, b, c].map(|it| it.xy() / it.w);
        (b - a).perp(&(c - a)) == 0.0
    };
    let (reason, fix): (String, &str) = if positions.is_empty() {
        ("this draw makes no primitive".into(), "look at its count, its tessellation levels and its geometry shader")
    } else if !all(|it| it.iter().all(|number| number.is_finite())) {
        ("this draw's `gl_Position` is NaN or infinite".into(), "look for a division by zero, or `normalize` of zero")
    } else if all(|it| it.w == 0.0) {
        ("the `w` of this draw's `gl_Position` is 0".into(), "a position is `vec4(x, y, z, 1.0)`")
    } else if all(|it| it.w == 1.0) && (all(|it| it.z > 1.0) || all(|it| it.z < -1.0)) {
        let fix = "check that a projection is applied, and that its near and far planes hold the scene";
        (format!("this draw's depth is {}, and only -1 to 1 is in view", number(positions[0].z)), fix)
    } else if let Some(side) = OutOfView::of(positions) {
        let distance = if side == OutOfView::TooFar { format!(", {} away", number(nearest)) } else { String::new() };
        (format!("this draw is {side}{distance}"), how_to_bring_into_view(side))
    } else if *primitive == gl::TRIANGLES && positions.as_chunks().0.iter().all(is_flat) {
        ("this draw's triangles have no area".into(), "look at its positions, and for a scale of 0")
    } else if draw.parsed(ShaderStage::Fragment).is_some_and(|it| it.mentions("discard")) {
        ("this draw's fragments are all discarded, or it covers no pixel".into(), "look at the condition of `discard`")
    } else {
        (
            "this draw covers no pixel. It is too small, or beside the view".into(),
            "look at its matrices and its positions",
        )
    };
    invisible(draw, &reason).fix(fix)
}

fn how_to_bring_into_view(side: OutOfView) -> &'static str {
    match side {
        OutOfView::Behind => {
            "the camera looks along -Z. The view matrix moves the scene by minus the camera's position"
        }
        OutOfView::TooFar => "move the far plane out, or the object in",
        OutOfView::TooNear => "move the camera back, or the near plane in",
        _ => "look at its matrices, and at the order of their factors",
    }
}

/// For a draw that reaches pixels, and leaves them as they were.
fn leaves_no_mark(frame: &Frame, draw: &PlayedDraw) -> Finding {
    let (state, blend) = (draw.state, Switch::Capability(gl::BLEND));
    if state.switches[Switch::ColourMask][..3] == [0.0; 3] {
        invisible(draw, "the colour mask is off").at(setter(draw, Switch::ColourMask), "it is set here")
    } else if state.target.draw_buffers.is_empty() {
        invisible(draw, "this draw goes into no colour buffer")
            .at(draw.calls.writer(Slot::DrawBuffers(state.target.framebuffer)), "that is chosen here")
            .fix("call `glDrawBuffer(GL_BACK)` before the draws into the window")
    } else if state.switches.is_on(gl::BLEND)
        && frame.changes_with(vec![(state.call, Override::Switch(blend, vec![0.0]))])
    {
        invisible(draw, "blending leaves the background as it is")
            .related(setter(draw, Switch::BlendFunc), "this is the blend function")
            .fix("check that the fragment shader's alpha is not 0")
    } else {
        invisible(draw, "this draw is in view, and has the colour of the background")
            .fix("give `glClearColor` another colour to see its shape, and then look at its lights and textures")
    }
}
