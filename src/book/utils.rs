//! The book's `Utils`: shaders and the cube map, from files to GL objects.
#![allow(unsafe_code)]

use std::path::Path;

use gl::types::{GLchar, GLenum, GLint, GLsizei, GLuint};

use super::gl_objects::{Program, Texture};
use super::{Result, soil2};

/// What `init` asks of `Utils`. Port: it is a trait so that envmap can answer with files that it reloads.
pub trait Loader {
    fn create_shader_program(&mut self, vp: &str, fp: &str) -> Result<GLuint>;
    fn load_cube_map(&mut self, map_dir: &str) -> Result<GLuint>;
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
        let files = soil2::FACE_NAMES.map(|face| Path::new(map_dir).join(format!("{face}.jpg")));
        let mut faces = Vec::new();
        for file in files {
            let face = soil2::jpeg::decode(&read_file(&file)?);
            faces.push(face.map_err(|cause| format!("cannot read {}: {cause}", file.display()))?.0.into_rgb8());
        }
        let texture = soil2::load_ogl_cubemap(faces);
        if check_opengl_error() {
            return Err(format!("the driver refused the faces in {map_dir}").into());
        }
        let id = texture.id();
        self.textures.push(texture);
        Ok(id)
    }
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
        eprintln!("GL error {code:#06x}");
        found_error = true;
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
