//! The book's `Utils`. It keeps what it has loaded, so that `init` is cheap to run again and the
//! host can swap in edited files behind a scene's back.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::rc::Rc;

use gl::types::{GLint, GLuint};

use crate::assets::shader::ShaderFolder;
use crate::assets::sky::Sky;
use crate::gl_objects::{Texture, pointer_to};
use crate::program::{Inputs, Program};

pub struct CubeMap(RefCell<Texture>);

impl CubeMap {
    pub fn id(&self) -> GLuint {
        self.0.borrow().id()
    }
}

pub struct Utils {
    pub shaders: ShaderFolder,
    pub programs: Vec<Rc<Program>>,
    cube_map: Rc<CubeMap>,
    upload: Option<Upload>,
    pub was_offered_a_sky: bool,
}

/// A sky on its way to the driver.
struct Upload {
    sky: Sky,
    texture: Texture,
    faces_done: usize,
}

impl Utils {
    pub fn new(shaders: ShaderFolder) -> Self {
        Self {
            shaders,
            programs: Vec::new(),
            cube_map: Rc::new(CubeMap(RefCell::new(Texture::generate()))),
            upload: None,
            was_offered_a_sky: false,
        }
    }

    /// Geometry and tessellation shaders join in if their files are there, which takes the place of
    /// the book's overloads. Errors are kept in the program, for the host to show.
    pub fn create_shader_program(
        &mut self,
        vertex_file: &'static str,
        fragment_file: &'static str,
        inputs: &'static Inputs,
    ) -> Rc<Program> {
        if let Some(known) = self.programs.iter().find(|program| program.vertex_file == vertex_file) {
            return known.clone();
        }
        let program = Rc::new(Program::new(&self.shaders, vertex_file, fragment_file, inputs));
        self.programs.push(program.clone());
        program
    }

    /// The sky that was last offered, as a cube map texture.
    pub fn load_cube_map(&mut self) -> Rc<CubeMap> {
        while self.upload_next_face() {}
        self.cube_map.clone()
    }

    pub fn offer_sky(&mut self, sky: Sky) {
        self.was_offered_a_sky = true;
        self.upload = Some(Upload { sky, texture: Texture::generate(), faces_done: 0 });
    }

    pub fn is_uploading(&self) -> bool {
        self.upload.is_some()
    }

    /// One face at a time, so that a window can keep drawing. False if there was none left.
    pub fn upload_next_face(&mut self) -> bool {
        let Some(upload) = &mut self.upload else { return false };
        let target = gl::TEXTURE_CUBE_MAP_POSITIVE_X + upload.faces_done as GLuint;
        unsafe {
            gl::BindTexture(gl::TEXTURE_CUBE_MAP, upload.texture.id());
            // The filter comes first. Mesa otherwise allocates once without mipmaps, and again with them.
            gl::TexParameteri(gl::TEXTURE_CUBE_MAP, gl::TEXTURE_MAG_FILTER, gl::LINEAR as GLint);
            gl::TexParameteri(gl::TEXTURE_CUBE_MAP, gl::TEXTURE_MIN_FILTER, gl::LINEAR_MIPMAP_LINEAR as GLint);
            for axis in [gl::TEXTURE_WRAP_S, gl::TEXTURE_WRAP_T, gl::TEXTURE_WRAP_R] {
                gl::TexParameteri(gl::TEXTURE_CUBE_MAP, axis, gl::CLAMP_TO_EDGE as GLint);
            }
            gl::PixelStorei(gl::UNPACK_ALIGNMENT, 1);
            for (level, image) in std::mem::take(&mut upload.sky.faces[upload.faces_done]).iter().enumerate() {
                let side = image.width() as GLint;
                gl::TexImage2D(
                    target,
                    level as GLint,
                    gl::RGB8 as GLint,
                    side,
                    side,
                    0,
                    gl::RGB,
                    gl::UNSIGNED_BYTE,
                    pointer_to(image),
                );
            }
        }
        upload.faces_done += 1;
        if let Some(finished) = self.upload.take_if(|upload| upload.faces_done == 6) {
            self.cube_map.0.replace(finished.texture);
        }
        true
    }
}
