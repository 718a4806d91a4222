//! The sky on the driver's side. A new one goes up a face at a time, so that a window can keep drawing the old.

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
    upload: Option<Upload>,
}

struct Upload {
    sky: Sky,
    texture: Texture,
    faces_done: usize,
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

    pub fn is_uploading(&self) -> bool {
        self.upload.is_some()
    }

    pub fn replace(&mut self, sky: Sky) {
        self.start_upload(sky);
        self.finish_upload();
    }

    pub fn finish_upload(&mut self) {
        while self.continue_upload() {}
    }

    pub fn start_upload(&mut self, sky: Sky) {
        let small = |levels: &Vec<RgbImage>| levels.iter().find(|level| level.width() <= 128).cloned();
        self.thumbnails = sky.faces.iter().filter_map(small).collect();
        self.upload = Some(Upload { sky, texture: Texture::generate(), faces_done: 0 });
    }

    /// False if there was nothing left to do.
    pub fn continue_upload(&mut self) -> bool {
        let Some(upload) = &mut self.upload else { return false };
        let levels = std::mem::take(&mut upload.sky.faces[upload.faces_done]);
        soil2::upload_face(&upload.texture, upload.faces_done, &levels);
        upload.faces_done += 1;
        if let Some(finished) = self.upload.take_if(|upload| upload.faces_done == 6) {
            self.current = Some(finished.texture);
        }
        true
    }
}
