//! The sky on the driver's side. A large one goes up on another thread, so that a window can keep drawing the old.
#![allow(unsafe_code)]

use std::thread::{self, JoinHandle};
use std::time::Duration;

use gl::types::{GLint, GLuint};
use glfw::{Context, PWindow};
use image::RgbImage;

use super::context::GlWindow;
use crate::assets::sky::Sky;
use crate::book::gl_objects::{Texture, pointer_to};
use crate::book::soil2;

/// A face up to this wide goes up within a frame or two.
const QUICK_SIDE: u32 = 1024;
const STRIP_BYTES: usize = 1 << 21;

#[derive(Default)]
pub struct SkyTexture {
    current: Option<Texture>,
    /// A small level of each face.
    thumbnails: Vec<RgbImage>,
    /// The thread, and the hidden window whose context it uses.
    upload: Option<(JoinHandle<Texture>, PWindow)>,
    /// Until `poll` has told of it.
    has_arrived: bool,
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
        self.prepare_for(&sky);
        let texture = self.current.insert(Texture::generate());
        for (face, levels) in sky.faces.into_iter().enumerate() {
            soil2::upload_face(texture, face, &levels);
        }
    }

    pub fn start_upload(&mut self, sky: Sky, window: &GlWindow) {
        let is_large = sky.faces[0][0].width() > QUICK_SIDE && gl::TexStorage2D::is_loaded();
        let helper = is_large.then(|| window.window.create_shared(1, 1, "", glfw::WindowMode::Windowed)).flatten();
        let Some((mut helper, _)) = helper else {
            self.has_arrived = true;
            return self.replace(sky);
        };
        self.prepare_for(&sky);
        let mut context = helper.render_context();
        let thread = thread::spawn(move || {
            context.make_current();
            let texture = upload_in_strips(&sky);
            glfw::make_context_current(None);
            texture
        });
        self.upload = Some((thread, helper));
    }

    /// True once for each `start_upload`, when it has ended.
    pub fn poll(&mut self) -> bool {
        if self.upload.as_ref().is_some_and(|(thread, _)| thread.is_finished()) {
            self.finish_upload();
        }
        std::mem::take(&mut self.has_arrived)
    }

    fn finish_upload(&mut self) {
        if let Some((thread, _helper)) = self.upload.take() {
            (self.current, self.has_arrived) = (Some(thread.join().expect("it only makes GL calls")), true);
        }
    }

    fn prepare_for(&mut self, sky: &Sky) {
        self.finish_upload();
        let small = |levels: &Vec<RgbImage>| levels.iter().find(|level| level.width() <= 128).cloned();
        self.thumbnails = sky.faces.iter().filter_map(small).collect();
    }
}

impl Drop for SkyTexture {
    fn drop(&mut self) {
        self.finish_upload();
    }
}

/// Mesa stops every context's drawing while texels go up, but not while `glTexStorage2D` makes room for them.
fn upload_in_strips(sky: &Sky) -> Texture {
    let (texture, first) = (Texture::generate(), &sky.faces[0]);
    // With no levels, this only binds it and sets its parameters.
    soil2::upload_face(&texture, 0, &[]);
    let side = first[0].width() as GLint;
    unsafe { gl::TexStorage2D(gl::TEXTURE_CUBE_MAP, first.len() as GLint, gl::RGB8, side, side) };
    for (target, levels) in (gl::TEXTURE_CUBE_MAP_POSITIVE_X..).zip(&sky.faces) {
        for (level, image) in (0..).zip(levels) {
            let (width, row_bytes) = (image.width() as GLint, image.width() as usize * 3);
            let rows = STRIP_BYTES / row_bytes;
            for (top, strip) in (0..).step_by(rows).zip(image.chunks(rows * row_bytes)) {
                let (height, texels) = ((strip.len() / row_bytes) as GLint, pointer_to(strip));
                unsafe { gl::TexSubImage2D(target, level, 0, top, width, height, gl::RGB, gl::UNSIGNED_BYTE, texels) };
                thread::sleep(Duration::from_micros(500));
            }
        }
    }
    unsafe { gl::Finish() };
    texture
}
