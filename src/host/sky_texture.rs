//! The sky on the driver's side.

use gl::types::GLuint;
use image::RgbImage;

use crate::assets::sky::Sky;
use crate::book::gl_objects::Texture;
use crate::book::soil2;

#[derive(Default)]
pub struct SkyTexture {
    current: Option<Texture>,
    /// A small level of each face.
    thumbnails: Vec<RgbImage>,
}

impl SkyTexture {
    /// 0 until a sky has been uploaded.
    pub fn id(&self) -> GLuint {
        self.current.as_ref().map_or(0, Texture::id)
    }

    pub fn thumbnails(&self) -> &[RgbImage] {
        &self.thumbnails
    }

    pub fn is_loaded(&self) -> bool {
        self.current.is_some()
    }

    pub fn replace(&mut self, sky: Sky) {
        let small = |levels: &Vec<RgbImage>| levels.iter().find(|level| level.width() <= 128).cloned();
        self.thumbnails = sky.faces.iter().filter_map(small).collect();
        let texture = self.current.insert(Texture::generate());
        for (face, levels) in sky.faces.into_iter().enumerate() {
            soil2::upload_face(texture, face, &levels);
        }
    }
}
