//! What a program is compared with: our own scene, or the recording that `--against` gives.

use anyhow::{Result, ensure};
use image::RgbImage;
use nalgebra_glm::{Mat3, Vec3};

use crate::assets::sky::Sky;
use crate::diagnose::faithful::is_faithful;
use crate::diagnose::motion::axis_of;
use crate::diagnose::poses::posed;
use crate::diagnose::rotations::{rotation_about, rotation_of, rotations_in};
use crate::host::Request;
use crate::host::renderer::{Assets, Renderer};
use crate::math::rot_amt;
use crate::record::recording::Recording;
use crate::replay::backdrop::Backdrop;
use crate::replay::observe::{Detail, Observer};
use crate::replay::player::Player;
use crate::replay::redraw::Redrawer;
use crate::replay::{FrameCapture, spy};
use crate::scenes::torus::TorusSettings;
use crate::system::context::Offscreen;
use crate::system::{MAX_SIDE, framebuffer};

/// Keeping the backdrop pays only for more than these, since the driver has a shader to compile for it.
const FEW_PICTURES: u32 = 12;

pub enum Reference<'a> {
    Port(Box<Port>),
    Recorded(Box<Recorded<'a>>),
}

/// The renderer is dropped before its context.
pub struct Port {
    pub renderer: Renderer,
    observer: Observer,
    backdrop: Backdrop,
    pictures_drawn: u32,
    context: Offscreen,
    /// It is dropped after the rest, since that makes its own context the current one.
    redrawer: Option<Redrawer>,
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
    /// Each of these two is made when it is first needed.
    player: Option<Player<'a>>,
    poser: Option<Poser>,
    held_angle: Option<f32>,
}

/// Redraws a recording's first frame at any angle and size, to fit a screenshot.
struct Poser {
    first: FrameCapture,
    axis: Vec3,
    redrawer: Redrawer,
}

impl<'a> Reference<'a> {
    /// `sky` stands in for the request's.
    pub fn port(request: &Request, sky: Option<Sky>) -> Result<Self> {
        let (context, mut assets) = Assets::load_beside(request, || Offscreen::new((1, 1), 1))?;
        assets.sky = sky.or(assets.sky);
        let mut renderer = Renderer::new(request, assets)?;
        renderer.require_working_shaders()?;
        let is_angle_set = request.set.iter().any(|(name, _)| name == "rotAmt" || name == "spin");
        let may_choose_angle = renderer.instance.settings_as::<TorusSettings>().is_some() && !is_angle_set;
        let (observer, backdrop) = (Observer::new(), Backdrop::new());
        Ok(Self::Port(Box::new(Port {
            renderer,
            observer,
            backdrop,
            pictures_drawn: 0,
            context,
            redrawer: None,
            may_choose_angle,
        })))
    }

    pub fn recorded(recording: &'a Recording) -> Self {
        Self::Recorded(Box::new(Recorded { recording, player: None, poser: None, held_angle: None }))
    }

    pub fn recording(&self) -> Option<&'a Recording> {
        let Self::Recorded(recorded) = self else { return None };
        Some(recorded.recording)
    }

    pub fn renderer(&mut self) -> Option<&mut Renderer> {
        let Self::Port(port) = self else { return None };
        port.context.make_current();
        Some(&mut port.renderer)
    }

    pub fn torus_settings(&mut self) -> Option<&mut TorusSettings> {
        self.renderer()?.instance.settings_as()
    }

    pub fn may_choose_angle(&self) -> bool {
        !matches!(self, Self::Port(port) if !port.may_choose_angle)
    }

    /// Holds the object at an angle in every frame, or lets it rotate as it does.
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
            "the picture is {}x{}, and the limit is {MAX_SIDE} a side",
            size.0,
            size.1
        );
        match self {
            Self::Port(port) => port.picture(frame, size, surface),
            Self::Recorded(recorded) => recorded.picture(frame, size),
        }
    }

    /// For time that would be spent waiting: has a redrawer load the port's shaders and sky.
    pub fn prepare_redrawer(&mut self) -> Result<()> {
        let Self::Port(port) = self else { return Ok(()) };
        let capture = port.watch(1, (1, 1), Detail::All)?;
        port.redrawer.insert(Redrawer::new()?).picture(&capture).map(drop)
    }

    /// The prepared one, or else a new one.
    pub fn take_redrawer(&mut self) -> Result<Redrawer> {
        let Self::Port(port) = self else { return Redrawer::new() };
        port.redrawer.take().map_or_else(Redrawer::new, Ok)
    }

    /// A recording's frame has its own size.
    pub fn capture(&mut self, frame: u32, size: (u32, u32)) -> Result<FrameCapture> {
        match self {
            Self::Port(port) => port.watch(frame, size, Detail::All),
            Self::Recorded(recorded) => recorded.player()?.capture(frame, Detail::All),
        }
    }

    /// That of the largest object, in each frame from 1 to `last`.
    pub fn rotations(&mut self, redrawer: &mut Redrawer, last: u32) -> Result<Vec<Option<Mat3>>> {
        match self {
            Self::Port(port) => {
                let captures: Vec<FrameCapture> =
                    (1..=last).map(|frame| port.watch(frame, (1, 1), Detail::Placement)).collect::<Result<_>>()?;
                Ok(captures.iter().map(|capture| rotation_of(redrawer, capture)).collect())
            }
            Self::Recorded(recorded) => rotations_in(redrawer, recorded.recording, last),
        }
    }

    /// For each pixel, whether the object is there and not the backdrop. Empty where that is not known.
    pub fn coverage(&mut self, frame: u32, size: (u32, u32)) -> Result<Vec<bool>> {
        if !self.renderer().is_some_and(|renderer| renderer.info().has_backdrop) {
            return Ok(Vec::new());
        }
        self.picture(frame, size)?;
        Ok(framebuffer::read_depth(size).iter().map(|&depth| depth < 1.0).collect())
    }
}

impl Port {
    fn picture(&mut self, frame: u32, size: (u32, u32), surface: (u32, u32)) -> Result<RgbImage> {
        let Self { renderer, backdrop, pictures_drawn, context, .. } = self;
        context.resize(surface)?;
        *pictures_drawn += 1;
        if *pictures_drawn <= FEW_PICTURES {
            return renderer.picture(frame, size);
        }
        backdrop.begin_frame(size);
        spy::watch(backdrop, context, || renderer.picture(frame, size))
    }

    fn watch(&mut self, frame: u32, size: (u32, u32), detail: Detail) -> Result<FrameCapture> {
        let Self { renderer, observer, context, .. } = self;
        observer.detail = detail;
        spy::watch(observer, context, || renderer.draw(frame, size))?;
        Ok(observer.finish(size))
    }
}

impl<'a> Recorded<'a> {
    fn player(&mut self) -> Result<&mut Player<'a>> {
        Ok(match &mut self.player {
            Some(player) => player,
            unmade => unmade.insert(Player::new(self.recording)?),
        })
    }

    fn played(&mut self, frame: u32) -> Result<(FrameCapture, RgbImage)> {
        let player = self.player()?;
        let capture = player.capture(frame, Detail::All)?;
        let unknown: Vec<&str> = player.unknown.iter().map(String::as_str).collect();
        ensure!(
            unknown.is_empty(),
            "the reference calls {}, so it can be compared with a program or a recording, but not with pictures",
            unknown.join(", ")
        );
        let picture = player.picture(capture.size);
        Ok((capture, picture))
    }

    fn make_poser(&mut self) -> Result<Poser> {
        let ((first, picture), mut redrawer) = (self.played(1)?, Redrawer::new()?);
        ensure!(
            is_faithful(&mut redrawer, &first, &picture)?,
            "envmap cannot draw this reference at another angle or size. Give pictures of its size, and their --frames"
        );
        let axis = axis_of(&rotations_in(&mut redrawer, self.recording, 30)?).unwrap_or_else(Vec3::x);
        Ok(Poser { first, axis, redrawer })
    }

    fn picture(&mut self, frame: u32, size: (u32, u32)) -> Result<RgbImage> {
        let survey = &self.recording.survey;
        if self.held_angle.is_none() && frame <= survey.frame_count() && survey.frame(frame).size == size {
            return Ok(self.played(frame)?.1);
        }
        let mut poser = match self.poser.take() {
            Some(poser) => poser,
            None => self.make_poser()?,
        };
        let capture = if self.held_angle.is_none() && frame <= survey.frame_count() {
            posed(&self.played(frame)?.0, &Mat3::identity(), size)
        } else {
            // Past its last frame, it is taken to rotate as the book's does.
            let angle = self.held_angle.unwrap_or_else(|| rot_amt(frame));
            posed(&poser.first, &rotation_about(&poser.axis, angle - rot_amt(1)), size)
        };
        let picture = poser.redrawer.picture(&capture);
        self.poser = Some(poser);
        picture
    }
}
