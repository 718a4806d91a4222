//! The image that each `sampler2D` reads.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gl::types::GLint;

use super::stamp::{Stamp, stamp};
use crate::assets::shader::declarations::Declaration;
use crate::assets::shader::{BUILT_IN, Diagnostic, Severity};
use crate::assets::{embedded, picture};
use crate::book::gl_objects::Texture;
use crate::book::utils::texture_from_image;
use crate::program::{Build, Programs};
use crate::system::gl_query::{check_errors, integer};

#[derive(Clone, PartialEq)]
pub enum Origin {
    File(PathBuf),
    BuiltIn(PathBuf),
}

/// What a sampler should show.
#[derive(PartialEq)]
struct Wanted {
    origin: Option<Origin>,
    /// That file, as it was when it was last tried.
    stamp: Option<Stamp>,
    is_read: bool,
}

pub struct Slot {
    pub sampler: String,
    wanted: Wanted,
    pub shown: Origin,
    texture: Texture,
    /// Why it does not show what was asked for, or how to ask.
    pub remark: Option<Diagnostic>,
}

#[derive(Default)]
pub struct Textures {
    /// By `--texture` or a drop. They outrank a file name in a comment.
    pub chosen: BTreeMap<String, PathBuf>,
    pub slots: Vec<Slot>,
    /// Along `s` and along `t`: whether they are clamped to the edge, and do not repeat.
    pub clamps: [bool; 2],
}

/// As the book's `loadTexture`.
fn load_texture(origin: &Origin) -> Result<Texture> {
    let image = match origin {
        Origin::File(path) => picture::open(path)?,
        Origin::BuiltIn(path) => picture::from_bytes(&embedded::get(path).context("that image is not built in")?)?,
    };
    let (width, height, limit) = (image.width() as GLint, image.height() as GLint, integer(gl::MAX_TEXTURE_SIZE));
    ensure!(width.max(height) <= limit, "{origin} is {width}x{height}, and the driver's limit is {limit} a side");
    let texture = texture_from_image(&image);
    check_errors("loading a texture")?;
    Ok(texture)
}

impl std::fmt::Display for Origin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::File(path) => write!(formatter, "{}", path.display()),
            Self::BuiltIn(path) => write!(formatter, "{BUILT_IN} {}", path.display()),
        }
    }
}

fn stand_in_for(sampler: &str) -> Origin {
    let is_for_normals = ["norm", "bump"].iter().any(|word| sampler.to_lowercase().contains(word));
    Origin::BuiltIn(if is_for_normals { "glsl/normal-map/bumps.png" } else { "glsl/brick/brick.png" }.into())
}

impl Origin {
    pub fn path(&self) -> &Path {
        let (Self::File(path) | Self::BuiltIn(path)) = self;
        path
    }
}

/// The image that a declaration's comment names, which is relative to its shader.
fn named_by(declared: &Declaration) -> Option<Origin> {
    let (image, file) = (declared.image.as_ref()?, &declared.place.file);
    Some(match file.strip_prefix(BUILT_IN) {
        Some(file) => Origin::BuiltIn(Path::new(file.trim()).with_file_name(image)),
        None => Origin::File(Path::new(file).with_file_name("").join(image)),
    })
}

/// Those that the driver finds no use for too, since the probe shows the lookups whose results are not used.
fn samplers_of(build: &Build) -> impl Iterator<Item = &String> {
    let declared = build.declarations.iter().filter(|declared| declared.ty.to_string() == "sampler2D");
    build.linked.image_samplers().map(|sampler| &sampler.name).chain(declared.map(|declared| &declared.name))
}

impl Slot {
    /// A file that is halfway through being saved leaves the `old` one in place.
    fn load(build: &Build, sampler: &str, wanted: Wanted, old: Option<Self>) -> Self {
        let loaded = match &wanted.origin {
            Some(origin) => load_texture(origin).map(|it| (origin.clone(), it)).map_err(|error| format!("{error:#}")),
            None => Err(format!(
                "give it one with a file name in its comment, `--texture {sampler}=FILE`, or a drop on its control"
            )),
        };
        let place = build.declarations_of(sampler).next().map(|declared| declared.place.clone());
        let why = loaded.as_ref().err().filter(|_| wanted.origin.is_some() || wanted.is_read);
        let remark = why.map(|why| Diagnostic::warning(place, format!("`{sampler}` has no image of its own; {why}")));
        let (shown, texture) = match (loaded, old.filter(|_| wanted.origin.is_some())) {
            (Ok(loaded), _) => loaded,
            (Err(_), Some(old)) => (old.shown, old.texture),
            (Err(_), None) => (stand_in_for(sampler), load_texture(&stand_in_for(sampler)).unwrap_or_default()),
        };
        Self { sampler: sampler.to_owned(), wanted, shown, texture, remark }
    }
}

impl Textures {
    /// Loads what the shaders now ask for, and what has been saved since. True if anything changed.
    pub fn refresh(&mut self, programs: &Programs) -> bool {
        let (mut before, mut changed) = (std::mem::take(&mut self.slots), false);
        for build in programs.iter().map(|program| &program.build) {
            for sampler in samplers_of(build) {
                if self.slots.iter().any(|slot| slot.sampler == *sampler) {
                    continue;
                }
                let chosen = self.chosen.get(sampler).cloned().map(Origin::File);
                let origin = chosen.or_else(|| build.declarations_of(sampler).find_map(named_by));
                let stamp = if let Some(Origin::File(path)) = &origin { stamp(path) } else { None };
                let wanted = Wanted { origin, stamp, is_read: build.linked.uniform(sampler).is_some() };
                let old = before.iter().position(|slot| slot.sampler == *sampler).map(|index| before.remove(index));
                self.slots.push(match old {
                    Some(old) if old.wanted == wanted => old,
                    old => {
                        changed = true;
                        Slot::load(build, sampler, wanted, old)
                    }
                });
            }
        }
        changed || !before.is_empty()
    }

    /// Fails if an image that a shader names cannot be used.
    pub fn check_named(&self) -> Result<()> {
        match self.slots.iter().filter(|slot| slot.wanted.origin.is_some()).find_map(|slot| slot.remark.clone()) {
            Some(mut remark) => {
                remark.severity = Severity::Error;
                bail!("a shader names an image that cannot be used\n{remark}")
            }
            None => Ok(()),
        }
    }

    /// Every file that an option or a shader names, whether or not it is read.
    pub fn inputs(&self, programs: &Programs) -> Vec<PathBuf> {
        let named = programs.iter().flat_map(|program| &program.build.declarations).filter_map(named_by);
        let named = named.filter_map(|origin| if let Origin::File(path) = origin { Some(path) } else { None });
        named.chain(self.chosen.values().cloned()).collect()
    }

    /// Fails if `--texture` has named a sampler that is not there, or a file that cannot be used.
    pub fn check_chosen(&self) -> Result<()> {
        for sampler in self.chosen.keys() {
            let Some(slot) = self.slots.iter().find(|slot| slot.sampler == *sampler) else {
                let known: Vec<String> = self.slots.iter().map(|slot| slot.sampler.clone()).collect();
                bail!(
                    "the shaders read no sampler2D `{sampler}`; they read {}",
                    crate::assets::listing::list_some(&known)
                );
            };
            if let Some(remark) = &slot.remark {
                bail!("{}", remark.message);
            }
        }
        Ok(())
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.slots
            .iter()
            .filter_map(|slot| if let Origin::File(path) = &slot.shown { Some(path.as_path()) } else { None })
    }

    /// Each slot has a unit of its own, whatever binding the shaders gave.
    pub fn bind(&self, programs: &Programs) {
        for (unit, slot) in (crate::program::linked::FIRST_IMAGE_UNIT..).zip(&self.slots) {
            unsafe {
                gl::ActiveTexture(gl::TEXTURE0 + unit);
                gl::BindTexture(gl::TEXTURE_2D, slot.texture.id());
                for (axis, clamps) in [gl::TEXTURE_WRAP_S, gl::TEXTURE_WRAP_T].into_iter().zip(self.clamps) {
                    gl::TexParameteri(
                        gl::TEXTURE_2D,
                        axis,
                        if clamps { gl::CLAMP_TO_EDGE } else { gl::REPEAT } as GLint,
                    );
                }
                gl::ActiveTexture(gl::TEXTURE0);
            }
            for linked in programs.iter().map(|program| &program.build.linked) {
                if let Some(sampler) = linked.uniform(&slot.sampler).filter(|found| found.gl_type == gl::SAMPLER_2D) {
                    linked.set_uniform(sampler, &[unit.into()]);
                }
            }
        }
    }
}
