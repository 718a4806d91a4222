//! What every scene gets for free: a window, a clock, reloading, the panel and files.

pub mod clock;
pub mod controller;
pub mod frames;
pub mod init;
pub mod inspect;
mod loop_report;
mod panel;
pub mod probe;
pub mod reload;
pub mod render;
pub mod renderer;
mod shown;
pub mod sky_texture;
mod stamp;
mod storage_buffer;
pub mod subject;
mod supply;
pub mod textures;
mod uniforms;
mod unused_files;
mod visibility;
pub mod window;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::assets::shader::ShaderFolder;
use crate::assets::sky::FACE_NAMES;
use crate::scenes::{Instance, SceneInfo};

/// What the user asked to see.
#[derive(Clone)]
pub struct Request {
    pub scene: &'static SceneInfo,
    pub size: Option<(u32, u32)>,
    /// How many are taken in each pixel. The book takes 1.
    pub samples: u32,
    pub glsl: Option<PathBuf>,
    pub cube_map: Option<PathBuf>,
    pub model: Option<PathBuf>,
    pub set: Vec<(String, String)>,
    /// Each sampler's name, and its image.
    pub textures: Vec<(String, PathBuf)>,
    /// Whether `./glsl` and `./cubeMap` may stand in for options that were not given.
    pub use_working_folder: bool,
}

impl Request {
    pub fn new(scene: &'static SceneInfo) -> Self {
        Self {
            scene,
            size: None,
            samples: 1,
            glsl: None,
            cube_map: None,
            model: None,
            set: Vec::new(),
            textures: Vec::new(),
            use_working_folder: false,
        }
    }

    pub fn size(&self) -> (u32, u32) {
        self.size.unwrap_or(self.scene.size)
    }

    /// The scene with its settings, and the rest of `--set`, which is for the user's own uniforms.
    pub fn instance(&self) -> Result<(Instance, BTreeMap<String, String>)> {
        let (mut instance, mut uniforms) = (Instance::new(self.scene), BTreeMap::new());
        for (name, text) in &self.set {
            match instance.settings().iter_mut().find(|setting| setting.name == name) {
                Some(setting) => setting.set(text)?,
                None => _ = uniforms.insert(name.clone(), text.clone()),
            }
        }
        Ok((instance, uniforms))
    }

    /// `None` for the built-in sky.
    pub fn sky_path(&self) -> Option<PathBuf> {
        let local = Path::new("cubeMap");
        let is_ours = || {
            let has_a_face = FACE_NAMES.iter().any(|face| local.join(format!("{face}.jpg")).exists());
            has_a_face || (local.is_dir() && ShaderFolder::in_working_folder().root().is_some())
        };
        self.cube_map.clone().or_else(|| (self.use_working_folder && is_ours()).then(|| local.to_owned()))
    }
}
