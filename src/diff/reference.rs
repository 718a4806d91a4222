//! What a program is compared with: our own scene, or the recording that `--against` gives.

use anyhow::{Result, ensure};
use image::RgbImage;
use nalgebra_glm::{self as glm, Mat3, Vec3};

use crate::assets::sky::Sky;
use crate::capture::frame::observe::{Detail, Observer};
use crate::capture::frame::player::Player;
use crate::capture::frame::redraw::Redrawer;
use crate::capture::frame::{FrameCapture, spy};
use crate::capture::recording::Recording;
use crate::diagnose::experiments::meanings::Basis;
use crate::diagnose::motion::{axis_of, rotation_in};
use crate::host::context::{self, Offscreen};
use crate::host::renderer::{Assets, Renderer};
use crate::host::{MAX_SIDE, Request, framebuffer};
use crate::math::rot_amt;
use crate::scenes::torus::TorusSettings;

pub enum Reference<'a> {
    Port(Box<Port>),
    Recorded(Box<Recorded<'a>>),
}

/// The studio is dropped before its context.
pub struct Port {
    pub studio: Renderer,
    observer: Observer,
    context: Offscreen,
    /// False if the user has set the torus's angle, and in other scenes.
    may_choose_angle: bool,
}

impl Drop for Port {
    fn drop(&mut self) {
        self.context.make_current();
    }
}

pub struct Recorded<'a> {
    pub recording: &'a Recording,
    player: Player<'a>,
    /// The frame that the player stands at.
    current: (u32, FrameCapture),
    redrawer: Redrawer,
    axis: Vec3,
    held_angle: Option<f32>,
}

/// How the largest object of a frame is turned, as its vertex shader has it.
pub fn rotation_of(redrawer: &mut Redrawer, capture: &FrameCapture) -> Option<Mat3> {
    rotation_in(&redrawer.placement(&capture.draws[capture.largest()?])?)
}

/// A drawing of the reference's with its largest object turned further, in a window of another size.
pub fn posed(capture: &FrameCapture, turn: &Mat3, size: (u32, u32)) -> FrameCapture {
    let aspect = |(width, height): (u32, u32)| width as f32 / height as f32;
    let mut posed = FrameCapture { size, ..capture.clone() };
    for (index, draw) in posed.draws.iter_mut().enumerate() {
        let basis = Basis::of(capture, draw);
        let mut wanted = basis;
        wanted.projection.m11 *= aspect(capture.size) / aspect(size);
        if capture.largest() == Some(index) && *turn != Mat3::identity() {
            let view = glm::mat4_to_mat3(&basis.view);
            let turned = view.transpose() * turn * view * glm::mat4_to_mat3(&basis.model);
            wanted.model.fixed_view_mut::<3, 3>(0, 0).copy_from(&turned);
        }
        *draw = basis.carry(draw, &wanted);
        if size != capture.size {
            draw.state.viewport = [0.0, 0.0, size.0 as f32, size.1 as f32];
        }
    }
    posed
}

pub fn rotation_about(axis: &Vec3, angle: f32) -> Mat3 {
    glm::mat4_to_mat3(&glm::rotation(angle, axis))
}

impl<'a> Reference<'a> {
    /// `choose_sky` may change the sky before it goes to the driver.
    pub fn port(request: &Request, choose_sky: impl FnOnce(&mut Sky)) -> Result<Self> {
        let (context, mut assets) = Assets::load_beside(request, || Offscreen::new((1, 1), 1))?;
        if let Some(sky) = &mut assets.sky {
            choose_sky(sky);
        }
        let mut studio = Renderer::new(request, assets)?;
        studio.require_working_shaders()?;
        let is_angle_set = request.set.iter().any(|(name, _)| name == "rotAmt" || name == "spin");
        let may_choose_angle = studio.instance.settings_as::<TorusSettings>().is_some() && !is_angle_set;
        Ok(Self::Port(Box::new(Port { studio, observer: Observer::new(), context, may_choose_angle })))
    }

    pub fn recorded(recording: &'a Recording) -> Result<Self> {
        let (mut redrawer, mut player) = (Redrawer::new()?, Player::new(recording)?);
        let first = player.capture(1, Detail::All)?;
        let is_broken = first.draws.iter().any(|draw| draw.shaders.failure.is_some());
        ensure!(!is_broken, "the reference's own shaders do not compile or link");
        ensure!(
            first.unfollowed.is_empty(),
            "the reference uses what envmap cannot follow: {}",
            first.unfollowed.join(", ")
        );
        let mut reference = Recorded {
            recording,
            player,
            current: (1, first),
            redrawer: Redrawer::new()?,
            axis: Vec3::x(),
            held_angle: None,
        };
        reference.axis = axis_of(&rotations(&mut redrawer, recording, 30)?).unwrap_or_else(Vec3::x);
        Ok(Self::Recorded(Box::new(reference)))
    }

    pub fn renderer(&mut self) -> String {
        if let Self::Port(port) = self {
            port.context.make_current();
        }
        context::renderer()
    }

    pub fn studio(&mut self) -> Option<&mut Renderer> {
        let Self::Port(port) = self else { return None };
        port.context.make_current();
        Some(&mut port.studio)
    }

    pub fn torus_settings(&mut self) -> Option<&mut TorusSettings> {
        self.studio()?.instance.settings_as()
    }

    pub fn may_choose_angle(&self) -> bool {
        !matches!(self, Self::Port(port) if !port.may_choose_angle)
    }

    /// Holds the object at an angle in every frame, or lets it turn as it does.
    pub fn hold_angle(&mut self, angle: Option<f32>) {
        if let Self::Recorded(recorded) = self {
            recorded.held_angle = angle;
        } else if let Some(settings) = self.torus_settings() {
            (settings.spin, settings.rot_amt) = (angle.is_none(), angle.unwrap_or(0.0));
        }
    }

    /// Leaves alone an angle that the user has set.
    pub fn release_angle(&mut self) {
        if self.may_choose_angle() {
            self.hold_angle(None);
        }
    }

    pub fn picture(&mut self, frame: u32, size: (u32, u32)) -> Result<RgbImage> {
        self.picture_within(frame, size, size)
    }

    /// In the bottom left of a larger surface, where a few pixels round otherwise.
    pub fn picture_within(&mut self, frame: u32, size: (u32, u32), surface: (u32, u32)) -> Result<RgbImage> {
        ensure!(
            size.0.max(size.1) <= MAX_SIDE,
            "the reference is {}x{}, and the limit is {MAX_SIDE} a side",
            size.0,
            size.1
        );
        match self {
            Self::Port(port) => {
                port.context.resize(surface)?;
                port.studio.picture(frame, size)
            }
            Self::Recorded(recorded) => recorded.picture(frame, size),
        }
    }

    pub fn capture(&mut self, frame: u32, size: (u32, u32)) -> Result<FrameCapture> {
        match self {
            Self::Port(port) => port.watch(frame, size, Detail::All),
            Self::Recorded(recorded) => Ok(posed(recorded.go_to(frame)?, &Mat3::identity(), size)),
        }
    }

    /// That of the largest object, in each frame from 1 to `last`.
    pub fn rotations(&mut self, redrawer: &mut Redrawer, last: u32) -> Result<Vec<Option<Mat3>>> {
        match self {
            Self::Port(port) => {
                let drawings: Vec<FrameCapture> =
                    (1..=last).map(|frame| port.watch(frame, (1, 1), Detail::Placement)).collect::<Result<_>>()?;
                Ok(drawings.iter().map(|capture| rotation_of(redrawer, capture)).collect())
            }
            Self::Recorded(recorded) => rotations(redrawer, recorded.recording, last),
        }
    }

    /// For each pixel, whether the object is there and not the backdrop. Empty where that is not known.
    pub fn coverage(&mut self, frame: u32, size: (u32, u32)) -> Result<Vec<bool>> {
        if !self.studio().is_some_and(|studio| studio.info().has_backdrop) {
            return Ok(Vec::new());
        }
        self.picture(frame, size)?;
        Ok(framebuffer::read_depth(size).iter().map(|&depth| depth < 1.0).collect())
    }
}

/// That of the largest object, in each frame of a recording from 1 to `last`.
pub fn rotations(redrawer: &mut Redrawer, recording: &Recording, last: u32) -> Result<Vec<Option<Mat3>>> {
    let mut player = Player::new(recording)?;
    let frames = 1..=last.min(recording.survey.frame_count());
    frames.map(|frame| Ok(rotation_of(redrawer, &player.capture(frame, Detail::Placement)?))).collect()
}

impl Port {
    fn watch(&mut self, frame: u32, size: (u32, u32), detail: Detail) -> Result<FrameCapture> {
        let Self { studio, observer, context, .. } = self;
        context.make_current();
        spy::watch(observer, detail, |name| context.function(name), || studio.draw(frame, size))?;
        Ok(observer.finish(size))
    }
}

impl Recorded<'_> {
    fn go_to(&mut self, frame: u32) -> Result<&FrameCapture> {
        if frame < self.current.0 {
            (self.player, self.current.0) = (Player::new(self.recording)?, 0);
        }
        if frame > self.current.0 {
            self.current = (frame, self.player.capture(frame, Detail::All)?);
        }
        Ok(&self.current.1)
    }

    fn picture(&mut self, frame: u32, size: (u32, u32)) -> Result<RgbImage> {
        // Past its last frame, it is taken to turn as the book's does.
        let angle = self.held_angle.or((frame > self.recording.survey.frame_count()).then(|| rot_amt(frame)));
        let turn = angle.map_or(Mat3::identity(), |angle| rotation_about(&self.axis, angle - rot_amt(1)));
        let capture = self.go_to(if angle.is_some() { 1 } else { frame })?;
        if angle.is_none() && capture.size == size {
            return Ok(self.player.picture(size));
        }
        let posed = posed(capture, &turn, size);
        self.redrawer.picture(&posed)
    }
}
