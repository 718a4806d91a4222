//! Follows a recording's cube maps: their images and how they are sampled.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use gl::types::GLenum;
use image::{Rgb, RgbImage};

use super::file::Call;
use super::fixed_state::Entry;
use crate::assets::sky::Sky;

#[derive(Clone)]
pub struct Level {
    pub internal_format: GLenum,
    pub image: Rc<RgbImage>,
}

#[derive(Clone, Default)]
pub struct CubeImages {
    /// For each face, by mip level.
    pub faces: [BTreeMap<u32, Level>; 6],
    pub generated_mipmaps: bool,
}

impl CubeImages {
    pub fn of(sky: Sky) -> Self {
        let mut faces = sky.faces.into_iter();
        let level = |(level, image): (usize, RgbImage)| {
            (level as u32, Level { internal_format: gl::RGB8, image: Rc::new(image) })
        };
        Self {
            faces: std::array::from_fn(|_| faces.next().into_iter().flatten().enumerate().map(level).collect()),
            generated_mipmaps: false,
        }
    }

    fn is_empty(&self) -> bool {
        self.faces.iter().all(BTreeMap::is_empty)
    }

    pub fn base(&self, face: usize) -> Option<&RgbImage> {
        self.faces[face].get(&0).map(|level| &*level.image)
    }
}

/// By parameter.
#[derive(Clone)]
pub struct Sampling(pub BTreeMap<GLenum, Entry>);

impl Sampling {
    /// All that the book sets, with its minification filter and wrap mode.
    fn with(min_filter: (GLenum, &str), wrap: (GLenum, &str)) -> Self {
        let parameters = [
            (gl::TEXTURE_MIN_FILTER, "MIN_FILTER", min_filter),
            (gl::TEXTURE_MAG_FILTER, "MAG_FILTER", (gl::LINEAR, "GL_LINEAR")),
            (gl::TEXTURE_WRAP_S, "WRAP_S", wrap),
            (gl::TEXTURE_WRAP_T, "WRAP_T", wrap),
            (gl::TEXTURE_WRAP_R, "WRAP_R", wrap),
        ];
        Self(
            parameters
                .map(|(key, name, (value, text))| {
                    (key, Entry { numbers: vec![value.into()], call: format!("GL_TEXTURE_{name} = {text}") })
                })
                .into(),
        )
    }

    pub fn the_books() -> Self {
        Self::with((gl::LINEAR_MIPMAP_LINEAR, "GL_LINEAR_MIPMAP_LINEAR"), (gl::CLAMP_TO_EDGE, "GL_CLAMP_TO_EDGE"))
    }
}

impl Default for Sampling {
    fn default() -> Self {
        Self::with((gl::NEAREST_MIPMAP_LINEAR, "GL_NEAREST_MIPMAP_LINEAR"), (gl::REPEAT, "GL_REPEAT"))
    }
}

#[derive(Clone, Default)]
pub struct CubeTexture {
    pub images: Rc<CubeImages>,
    pub sampling: Rc<Sampling>,
}

#[derive(Default)]
pub struct Textures {
    cube_maps: HashMap<u32, CubeTexture>,
    /// The texture's name on each unit.
    bound: BTreeMap<u32, u32>,
    active_unit: u32,
    unpack_alignment: Option<u32>,
    /// The cube map that was last given an image.
    pub last_loaded: Option<Rc<CubeImages>>,
}

impl Textures {
    pub fn on_each_unit(&self) -> BTreeMap<u32, CubeTexture> {
        let loaded = |name: &u32| self.cube_maps.get(name).filter(|texture| !texture.images.is_empty());
        let names = [(0, 0)].into_iter().chain(self.bound.clone()).collect::<BTreeMap<u32, u32>>();
        names.iter().filter_map(|(unit, name)| Some((*unit, loaded(name)?.clone()))).collect()
    }

    fn current(&mut self) -> &mut CubeTexture {
        self.cube_maps.entry(self.bound.get(&self.active_unit).copied().unwrap_or(0)).or_default()
    }

    fn edit_images(&mut self, edit: impl FnOnce(&mut CubeImages)) {
        edit(Rc::make_mut(&mut self.current().images));
        let images = self.current().images.clone();
        if !images.is_empty() {
            self.last_loaded = Some(images);
        }
    }

    /// False if the call is none of ours, or one that cannot be followed.
    pub fn apply(&mut self, call: &Call) -> bool {
        let face = Some(call.int(0).wrapping_sub(gl::TEXTURE_CUBE_MAP_POSITIVE_X) as usize).filter(|face| *face < 6);
        let is_cube_map = call.int(0) == gl::TEXTURE_CUBE_MAP;
        match (&*call.name, face) {
            ("glActiveTexture", _) => self.active_unit = call.int(0).wrapping_sub(gl::TEXTURE0),
            ("glPixelStorei", _) if call.int(0) == gl::UNPACK_ALIGNMENT => {
                self.unpack_alignment = Some(call.int(1).max(1))
            }
            ("glBindTexture", _) if is_cube_map => _ = self.bound.insert(self.active_unit, call.int(1)),
            ("glDeleteTextures", _) => {
                call.argument(1).items().iter().for_each(|name| _ = self.cube_maps.remove(&(name.number() as u32)))
            }
            ("glGenerateMipmap", _) if is_cube_map => self.edit_images(|images| images.generated_mipmaps = true),
            ("glTexParameteri" | "glTexParameterf", _) if is_cube_map => {
                let entry = Entry {
                    numbers: vec![call.argument(2).number()],
                    call: format!("{} = {}", call.argument(1).text(), call.argument(2).text()),
                };
                Rc::make_mut(&mut self.current().sampling).0.insert(call.int(1), entry);
            }
            ("glTexImage2D", Some(face)) => return self.upload(call, face, call.int(2), (call.int(3), call.int(4))),
            ("glTexSubImage2D", Some(face)) if (call.int(2), call.int(3)) == (0, 0) => {
                return self.upload(call, face, gl::RGB8, (call.int(4), call.int(5)));
            }
            // These concern other kinds of texture, or change no texel.
            (
                "glBindTexture" | "glGenerateMipmap" | "glTexParameteri" | "glTexParameterf" | "glTexImage2D"
                | "glTexStorage2D",
                _,
            ) => {}
            _ => return false,
        }
        true
    }

    fn upload(&mut self, call: &Call, face: usize, internal_format: GLenum, (width, height): (u32, u32)) -> bool {
        let Some(bytes) = call.argument(8).bytes() else { return true };
        // Where red, green and blue are among a pixel's bytes.
        let (size, channels) = match call.int(6) {
            gl::RGB => (3, [0, 1, 2]),
            gl::BGR => (3, [2, 1, 0]),
            gl::RGBA => (4, [0, 1, 2]),
            gl::BGRA => (4, [2, 1, 0]),
            _ => return false,
        };
        let row = (width as usize * size).next_multiple_of(self.unpack_alignment.unwrap_or(4) as usize);
        if call.int(7) != gl::UNSIGNED_BYTE
            || width == 0
            || height == 0
            || bytes.len() < row.saturating_mul(height as usize - 1).saturating_add(width as usize * size)
        {
            return false;
        }
        let image = RgbImage::from_fn(width, height, |x, y| {
            Rgb(channels.map(|channel| bytes[y as usize * row + x as usize * size + channel]))
        });
        self.edit_images(|images| {
            _ = images.faces[face].insert(call.int(1), Level { internal_format, image: Rc::new(image) })
        });
        true
    }
}
