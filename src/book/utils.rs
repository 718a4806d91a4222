//! The book's `Utils`: shaders, textures and the cube map, from files to GL objects.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::path::Path;

use gl::types::{GLchar, GLenum, GLint, GLsizei, GLuint};
use image::DynamicImage;

use super::gl_objects::{Program, Texture, pointer_to};
use super::{Result, soil2};

/// These two come from an extension, which the `gl` crate leaves out.
pub const TEXTURE_MAX_ANISOTROPY: GLenum = 0x84FE;
const MAX_TEXTURE_MAX_ANISOTROPY: GLenum = 0x84FF;

/// What `init` asks of `Utils`. Port: it is a trait so that envmap can answer with files that it reloads.
pub trait Loader {
    fn create_shader_program(&mut self, vp: &str, fp: &str) -> Result<GLuint>;
    fn load_cube_map(&mut self, map_dir: &str) -> Result<GLuint>;
    /// Program 9.3 has no 2D texture. This is for the exercises, and reads a JPEG file.
    fn load_texture(&mut self, tex_image_path: &str) -> Result<GLuint>;
}

/// It keeps what it has made, and frees that when it is dropped.
#[derive(Default)]
pub struct Utils {
    programs: Vec<Program>,
    textures: Vec<Texture>,
}

impl Loader for Utils {
    fn create_shader_program(&mut self, vp: &str, fp: &str) -> Result<GLuint> {
        let program = Program::create();
        prepare_shader(&program, gl::VERTEX_SHADER, vp)?;
        prepare_shader(&program, gl::FRAGMENT_SHADER, fp)?;

        let (id, mut linked) = (program.id(), 0);
        unsafe {
            gl::LinkProgram(id);
            gl::GetProgramiv(id, gl::LINK_STATUS, &mut linked);
        }
        check_opengl_error();
        if linked == 0 {
            print_program_log(id);
            return Err(format!("{vp} and {fp} do not link").into());
        }
        self.programs.push(program);
        Ok(id)
    }

    fn load_cube_map(&mut self, map_dir: &str) -> Result<GLuint> {
        let mut faces = Vec::new();
        for face in soil2::FACE_NAMES {
            faces.push(read_jpeg(&Path::new(map_dir).join(format!("{face}.jpg")))?.into_rgb8());
        }
        self.keep(soil2::load_ogl_cubemap(faces), map_dir)
    }

    fn load_texture(&mut self, tex_image_path: &str) -> Result<GLuint> {
        let image = read_jpeg(Path::new(tex_image_path))?;
        self.keep(texture_from_image(&image), tex_image_path)
    }
}

impl Utils {
    fn keep(&mut self, texture: Texture, path: &str) -> Result<GLuint> {
        if check_opengl_error() {
            return Err(format!("the driver cannot make a texture from {path}").into());
        }
        let id = texture.id();
        self.textures.push(texture);
        Ok(id)
    }
}

/// What `loadTexture` does once it has read the file. The texture is left bound.
pub fn texture_from_image(image: &DynamicImage) -> Texture {
    // Upside down, so that t = 0 is the bottom row.
    let (format, texels) = match image.flipv() {
        image if image.has_alpha() => (gl::RGBA, image.into_rgba8().into_raw()),
        image => (gl::RGB, image.into_rgb8().into_raw()),
    };
    let (width, height) = (image.width() as GLint, image.height() as GLint);
    let (texture, target) = (Texture::generate(), gl::TEXTURE_2D);
    unsafe {
        gl::BindTexture(target, texture.id());
        gl::PixelStorei(gl::UNPACK_ALIGNMENT, 1);
        gl::TexImage2D(target, 0, format as GLint, width, height, 0, format, gl::UNSIGNED_BYTE, pointer_to(&texels));
        gl::TexParameteri(target, gl::TEXTURE_WRAP_S, gl::CLAMP_TO_EDGE as GLint);
        gl::TexParameteri(target, gl::TEXTURE_WRAP_T, gl::CLAMP_TO_EDGE as GLint);

        gl::TexParameteri(target, gl::TEXTURE_MIN_FILTER, gl::LINEAR_MIPMAP_LINEAR as GLint);
        gl::GenerateMipmap(target);
        if is_supported(c"GL_EXT_texture_filter_anisotropic") {
            let mut anisotropy = 0.0;
            gl::GetFloatv(MAX_TEXTURE_MAX_ANISOTROPY, &mut anisotropy);
            gl::TexParameterf(target, TEXTURE_MAX_ANISOTROPY, anisotropy);
        }
    }
    texture
}

/// `glewIsSupported`.
fn is_supported(extension: &CStr) -> bool {
    let mut count = 0;
    unsafe {
        gl::GetIntegerv(gl::NUM_EXTENSIONS, &mut count);
        let mut names = (0..count as GLuint).map(|index| gl::GetStringi(gl::EXTENSIONS, index));
        names.any(|name| !name.is_null() && CStr::from_ptr(name.cast()) == extension)
    }
}

fn read_jpeg(path: &Path) -> Result<DynamicImage> {
    let decoded = soil2::jpeg::decode(&read_file(path)?);
    Ok(decoded.map_err(|cause| format!("cannot read {}: {cause}", path.display()))?.0)
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| {
        format!("cannot read {}: {cause}. Run it in the folder that has glsl/ and cubeMap/", path.display()).into()
    })
}

pub fn read_shader_file(file_path: &str) -> Result<String> {
    let bytes = read_file(Path::new(file_path))?;
    if bytes.contains(&0) {
        return Err(format!("{file_path} is not plain text; if it is UTF-16, save it as UTF-8").into());
    }
    // Some editors begin a file with a byte-order mark, which would hide `#version` from the driver.
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

/// Reads and compiles one stage of a program.
fn prepare_shader(program: &Program, shader_type: GLenum, shader_path: &str) -> Result<()> {
    let (shader, is_compiled) = compile_shader(shader_type, &read_shader_file(shader_path)?);
    check_opengl_error();
    if !is_compiled {
        print_shader_log(shader);
    }
    program.adopt(shader);
    if is_compiled { Ok(()) } else { Err(format!("{shader_path} does not compile").into()) }
}

/// The new shader, and whether it compiled.
pub fn compile_shader(shader_type: GLenum, source: &str) -> (GLuint, bool) {
    let mut compiled = 0;
    unsafe {
        let shader = gl::CreateShader(shader_type);
        gl::ShaderSource(shader, 1, &source.as_ptr().cast(), &(source.len() as GLint));
        gl::CompileShader(shader);
        gl::GetShaderiv(shader, gl::COMPILE_STATUS, &mut compiled);
        (shader, compiled != 0)
    }
}

/// Prints the errors that GL has noted since it was last asked. True if there were any.
pub fn check_opengl_error() -> bool {
    let mut found_error = false;
    loop {
        let code = unsafe { gl::GetError() };
        if code == gl::NO_ERROR {
            return found_error;
        }
        eprintln!("OpenGL reported {}", error_name(code));
        found_error = true;
    }
}

pub fn error_name(code: GLenum) -> String {
    match code {
        gl::INVALID_ENUM => "GL_INVALID_ENUM".into(),
        gl::INVALID_VALUE => "GL_INVALID_VALUE".into(),
        gl::INVALID_OPERATION => "GL_INVALID_OPERATION".into(),
        gl::INVALID_FRAMEBUFFER_OPERATION => "GL_INVALID_FRAMEBUFFER_OPERATION".into(),
        gl::OUT_OF_MEMORY => "GL_OUT_OF_MEMORY".into(),
        _ => format!("error {code:#06x}"),
    }
}

pub fn print_shader_log(shader: GLuint) {
    eprintln!("{}", shader_log(shader).trim_end());
}

pub fn print_program_log(program: GLuint) {
    eprintln!("{}", program_log(program).trim_end());
}

pub fn shader_log(shader: GLuint) -> String {
    let mut length = 0;
    unsafe { gl::GetShaderiv(shader, gl::INFO_LOG_LENGTH, &mut length) };
    read_text(length, |room, written, text| unsafe { gl::GetShaderInfoLog(shader, room, written, text) })
}

pub fn program_log(program: GLuint) -> String {
    let mut length = 0;
    unsafe { gl::GetProgramiv(program, gl::INFO_LOG_LENGTH, &mut length) };
    read_text(length, |room, written, text| unsafe { gl::GetProgramInfoLog(program, room, written, text) })
}

/// GL gives text by filling a buffer that is lent to it.
pub fn read_text(length: GLint, fill: impl FnOnce(GLsizei, *mut GLsizei, *mut GLchar)) -> String {
    let (mut bytes, mut written) = (vec![0_u8; length.max(1) as usize], 0);
    fill(bytes.len() as GLsizei, &mut written, bytes.as_mut_ptr().cast());
    String::from_utf8_lossy(&bytes[..written as usize]).into_owned()
}
