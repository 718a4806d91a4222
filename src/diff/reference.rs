//! What a program is compared with: our own scene, or the recording that `--against` gives.

use std::rc::Rc;

use anyhow::{Result, ensure};
use image::{RgbImage, imageops};

use crate::assets::sky::Sky;
use crate::host::Request;
use crate::host::renderer::{Assets, Renderer};
use crate::record::recording::Recording;
use crate::replay::driver::Driver;
use crate::replay::observer::{Detail, Observer};
use crate::replay::replayer::{Painting, Replayer};
use crate::replay::spy;
use crate::replay::state::FrameState;
use crate::scenes::torus::TorusSettings;
use crate::system::context::Offscreen;
use crate::system::{MAX_SIDE, framebuffer};

pub enum Reference<'a> {
    Port(Box<Port>),
    Recorded(Box<Replayer<'a>>),
}

/// The context is dropped last.
pub struct Port {
    renderer: Renderer,
    driver: Rc<Driver>,
    context: Offscreen,
    /// False if the user has set the torus's angle, and in other scenes.
    may_choose_angle: bool,
}

impl Drop for Port {
    fn drop(&mut self) {
        self.context.make_current();
    }
}

impl<'a> Reference<'a> {
    /// `sky` stands in for the request's.
    pub fn port(request: &Request, sky: Option<Sky>) -> Result<Self> {
        let (mut context, mut assets) = Assets::load_beside(request, || Offscreen::new((1, 1), 1))?;
        let driver = Rc::new(Driver::new(&mut context, gl::DEPTH_COMPONENT24));
        assets.sky = sky.or(assets.sky);
        let mut renderer = Renderer::new(request, assets)?;
        renderer.require_working_shaders()?;
        let is_angle_set = request.set.iter().any(|(name, _)| name == "rotAmt" || name == "spin");
        let may_choose_angle = renderer.instance.settings_as::<TorusSettings>().is_some() && !is_angle_set;
        Ok(Self::Port(Box::new(Port { renderer, driver, context, may_choose_angle })))
    }

    pub fn recorded(recording: &'a Recording) -> Result<Self> {
        Ok(Self::Recorded(Box::new(Replayer::new(recording, Painting::Exact, None)?)))
    }

    pub fn recording(&self) -> Option<&'a Recording> {
        let Self::Recorded(replayer) = self else { return None };
        Some(replayer.recording)
    }

    /// A replay that shares it can draw with the reference's textures and shaders.
    pub fn context(&self) -> &Offscreen {
        match self {
            Self::Port(port) => &port.context,
            Self::Recorded(replayer) => replayer.context(),
        }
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
        matches!(self, Self::Port(port) if port.may_choose_angle)
    }

    /// How many frames it draws before it ends or repeats itself, if that is known.
    pub fn frame_count(&mut self) -> Option<u32> {
        let recorded = self.recording().map(|recording| recording.survey.frame_count());
        recorded.or_else(|| self.renderer()?.instance.scene.period())
    }

    /// Holds the torus at an angle in every frame, or lets it rotate as it does.
    pub fn hold_angle(&mut self, angle: Option<f32>) {
        if let Some(settings) = self.torus_settings() {
            (settings.spin, settings.rot_amt) = (angle.is_none(), angle.unwrap_or(0.0));
        }
    }

    /// Leaves alone an angle that the user has set.
    pub fn release_angle(&mut self) {
        if self.may_choose_angle() {
            self.hold_angle(None);
        }
    }

    /// The port's is drawn at `size`. A recording's has the size of its window.
    pub fn real_picture(&mut self, frame: u32, size: (u32, u32)) -> Result<RgbImage> {
        let (width, height) = size;
        ensure!(width.max(height) <= MAX_SIDE, "the picture is {width}x{height}, and the limit is {MAX_SIDE} a side");
        match self {
            Self::Port(port) => {
                port.context.resize(size)?;
                port.renderer.picture(frame, size)
            }
            Self::Recorded(replayer) => {
                let count = replayer.recording.survey.frame_count();
                ensure!(frame <= count, "the reference has frames 1 to {count} only");
                replayer.picture(frame)
            }
        }
    }

    /// For fitting a screenshot. A recording's is shrunk or stretched to `size`.
    pub fn picture(&mut self, frame: u32, size: (u32, u32)) -> Result<RgbImage> {
        let picture = self.real_picture(frame, size)?;
        Ok(if picture.dimensions() == size { picture } else { imageops::thumbnail(&picture, size.0, size.1) })
    }

    /// With what each draw paints by itself. With `joins`, a draw that only adds to the one before is part of it.
    pub fn observe(&mut self, frame: u32, size: (u32, u32), joins: bool) -> Result<Rc<FrameState>> {
        let detail = Detail::Outputs { joins };
        match self {
            Self::Port(port) => {
                let Port { renderer, driver, context, .. } = &mut **port;
                context.resize(size)?;
                driver.set_size(size);
                spy::watch(Observer::new(frame, detail), driver, context, || renderer.picture(frame, size)).map(Rc::new)
            }
            Self::Recorded(replayer) => replayer.observe(frame, detail),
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
