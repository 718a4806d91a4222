//! A scene of any type with its current settings, so that the host can treat them all alike.

use std::any::Any;

use anyhow::Result;

use super::view::{Aids, Fill, ModelFit, Orbit, SkyChoice};
use super::{Frame, Readout, Scene, SceneInfo};
use crate::settings::{Setting, Settings, Value};

/// `Scene`, without its types.
pub trait AnyScene {
    fn settings(&mut self) -> &mut dyn Settings;
    fn display(&mut self, frame: &Frame) -> Result<Readout>;
    fn period(&self) -> Option<u32>;
    fn change_stage(&mut self, frame: u32, is_forward: bool);
    fn preset_names(&self) -> Vec<&'static str>;
    fn apply_preset(&mut self, index: usize) -> Orbit;
}

struct Typed<S: Scene> {
    settings: S::Settings,
    /// What `init` made, once it has run.
    objects: Option<S>,
}

pub fn boxed<S: Scene>() -> Box<dyn AnyScene> {
    Box::new(Typed::<S> { settings: S::Settings::default(), objects: None })
}

impl<S: Scene> AnyScene for Typed<S> {
    fn settings(&mut self) -> &mut dyn Settings {
        &mut self.settings
    }

    fn display(&mut self, frame: &Frame) -> Result<Readout> {
        let scene = match &mut self.objects {
            Some(scene) => scene,
            unmade => unmade.insert(S::init(&self.settings, frame)?),
        };
        Ok(scene.display(&self.settings, frame))
    }

    fn period(&self) -> Option<u32> {
        S::period(&self.settings)
    }

    fn change_stage(&mut self, frame: u32, is_forward: bool) {
        S::change_stage(&mut self.settings, frame, is_forward);
    }

    fn preset_names(&self) -> Vec<&'static str> {
        S::presets().iter().map(|preset| preset.name).collect()
    }

    fn apply_preset(&mut self, index: usize) -> Orbit {
        let preset = S::presets().swap_remove(index);
        self.settings = preset.settings;
        preset.orbit
    }
}

/// It needs no GL until it is first displayed.
pub struct Instance {
    pub info: &'static SceneInfo,
    pub scene: Box<dyn AnyScene>,
    pub orbit: Orbit,
    pub fill: Fill,
    pub model: ModelFit,
    pub sky: SkyChoice,
    pub aids: Aids,
}

impl Instance {
    pub fn new(info: &'static SceneInfo) -> Self {
        let (orbit, fill, model, sky, aids) = Default::default();
        Self { info, scene: (info.new)(), orbit, fill, model, sky, aids }
    }

    /// The scene's own, and then the ways of looking that it has.
    pub fn settings(&mut self) -> Vec<Setting<'_>> {
        let mut all = self.scene.settings().list();
        if self.info.orbits {
            all.extend(self.orbit.list());
        }
        if self.info.has_wireframe {
            all.extend(self.fill.list());
        }
        if self.info.takes_model {
            all.extend(self.model.list());
        }
        if self.info.needs_cube_map {
            all.extend(self.sky.list());
        }
        all.extend(self.aids.list());
        all
    }

    pub fn setting_names(&mut self) -> Vec<&'static str> {
        self.settings().iter().map(|setting| setting.name).collect()
    }

    /// `None` in any scene but the one whose settings have this type.
    pub fn settings_as<S: Settings>(&mut self) -> Option<&mut S> {
        (self.scene.settings() as &mut dyn Any).downcast_mut()
    }

    /// The settings that are not at their defaults.
    pub fn changed(&mut self) -> Vec<(&'static str, Value)> {
        let changed = self.settings().into_iter().filter(|setting| setting.field.value() != setting.default);
        changed.map(|setting| (setting.name, setting.field.value())).collect()
    }

    pub fn reset(&mut self) {
        for setting in self.settings() {
            setting.field.assign(&setting.default);
        }
    }

    pub fn apply_preset(&mut self, index: usize) {
        self.orbit = self.scene.apply_preset(index);
        self.fill = Fill::default();
    }
}
