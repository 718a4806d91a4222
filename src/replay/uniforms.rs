//! A program's uniforms as one flat list, whether they stand alone or in a block.
#![allow(unsafe_code)]

use std::ffi::CString;

use gl::types::{GLenum, GLint, GLuint};
use nalgebra_glm::{self as glm, Mat4};

use crate::book::gl_objects::{Buffer, pointer_to, size_of_data};
use crate::book::utils::read_text;
use crate::program::linked::{component_count, is_float, read_uniform, write_uniform};
use crate::system::gl_query::{answer, integer};

#[derive(Clone, Debug, PartialEq)]
pub struct Uniform {
    pub name: String,
    pub gl_type: GLenum,
    /// A matrix is column by column.
    pub numbers: Vec<f64>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Location(GLint),
    /// Each number is 4 bytes, and `steps` lead to the next row and to the next column.
    Block {
        block: GLuint,
        offset: usize,
        steps: [usize; 2],
    },
}

impl Uniform {
    fn rows(&self) -> usize {
        match self.gl_type {
            gl::FLOAT_MAT3 => 3,
            _ => 4,
        }
    }

    pub fn is_matrix(&self) -> bool {
        matches!(self.gl_type, gl::FLOAT_MAT3 | gl::FLOAT_MAT4)
    }

    /// A `mat3` is filled out with the identity, and a `vec3` or `vec4` is a translation.
    pub fn matrix(&self) -> Option<Mat4> {
        let numbers: Vec<f32> = self.numbers.iter().map(|&number| number as f32).collect();
        match self.gl_type {
            gl::FLOAT_MAT4 => Some(glm::make_mat4(&numbers)),
            gl::FLOAT_MAT3 => Some(glm::mat3_to_mat4(&glm::make_mat3(&numbers))),
            gl::FLOAT_VEC3 | gl::FLOAT_VEC4 => Some(glm::translation(&glm::make_vec3(&numbers[..3]))),
            _ => None,
        }
    }

    /// With as much of `matrix` as its type holds.
    pub fn holding(&self, matrix: &Mat4) -> Self {
        let matrix = matrix.cast::<f64>();
        let mut numbers = self.numbers.clone();
        match self.gl_type {
            gl::FLOAT_MAT4 => numbers.copy_from_slice(matrix.as_slice()),
            gl::FLOAT_MAT3 => numbers.copy_from_slice(glm::mat4_to_mat3(&matrix).as_slice()),
            _ => numbers[..3].copy_from_slice(matrix.column(3).xyz().as_slice()),
        }
        Self { numbers, ..self.clone() }
    }

    /// Where each of its numbers begins in its block.
    fn byte_offsets(&self, offset: usize, [down, across]: [usize; 2]) -> Vec<usize> {
        (0..self.numbers.len()).map(|i| offset + i % self.rows() * down + i / self.rows() * across).collect()
    }
}

/// Each active uniform, and each element of an array, with zero for its value.
pub fn list(program: GLuint) -> Vec<Uniform> {
    let mut uniforms = Vec::new();
    for index in 0..answer(|out| unsafe { gl::GetProgramiv(program, gl::ACTIVE_UNIFORMS, out) }) as GLuint {
        let ask = |name: GLenum| answer(|out| unsafe { gl::GetActiveUniformsiv(program, 1, &index, name, out) });
        let name = read_text(ask(gl::UNIFORM_NAME_LENGTH), |room, written, text| unsafe {
            gl::GetActiveUniformName(program, index, room, written, text)
        });
        let gl_type = ask(gl::UNIFORM_TYPE) as GLenum;
        for element in 0..ask(gl::UNIFORM_SIZE) {
            let name = name.strip_suffix("[0]").map_or_else(|| name.clone(), |array| format!("{array}[{element}]"));
            let place = match GLuint::try_from(ask(gl::UNIFORM_BLOCK_INDEX)) {
                Ok(block) => {
                    let offset = (ask(gl::UNIFORM_OFFSET) + element * ask(gl::UNIFORM_ARRAY_STRIDE)) as usize;
                    let stride = ask(gl::UNIFORM_MATRIX_STRIDE) as usize;
                    let steps = if ask(gl::UNIFORM_IS_ROW_MAJOR) != 0 { [stride, 4] } else { [4, stride] };
                    Place::Block { block, offset, steps }
                }
                Err(_) => {
                    let name = CString::new(name.clone()).unwrap_or_default();
                    Place::Location(unsafe { gl::GetUniformLocation(program, name.as_ptr()) })
                }
            };
            uniforms.push(Uniform { name, gl_type, numbers: vec![0.0; component_count(gl_type).unwrap_or(0)], place });
        }
    }
    uniforms
}

fn block_property(program: GLuint, block: GLuint, name: GLenum) -> GLint {
    answer(|out| unsafe { gl::GetActiveUniformBlockiv(program, block, name, out) })
}

/// Runs `ask` with `buffer` bound to `GL_COPY_READ_BUFFER`, and leaves the program's own binding as it was.
pub fn with_buffer<T>(buffer: GLuint, ask: impl FnOnce(usize) -> T) -> T {
    let before = integer(gl::COPY_READ_BUFFER) as GLuint;
    unsafe { gl::BindBuffer(gl::COPY_READ_BUFFER, buffer) };
    let size = |out| unsafe { gl::GetBufferParameteriv(gl::COPY_READ_BUFFER, gl::BUFFER_SIZE, out) };
    let result = ask(if buffer == 0 { 0 } else { answer(size) as usize });
    unsafe { gl::BindBuffer(gl::COPY_READ_BUFFER, before) };
    result
}

/// What the buffer behind a block holds. It is short, or empty, if the buffer is.
fn block_bytes(program: GLuint, block: GLuint) -> Vec<u8> {
    let binding = block_property(program, block, gl::UNIFORM_BLOCK_BINDING) as GLuint;
    let bound = |name: GLenum| answer(|out| unsafe { gl::GetIntegeri_v(name, binding, out) }) as usize;
    let start = bound(gl::UNIFORM_BUFFER_START);
    with_buffer(bound(gl::UNIFORM_BUFFER_BINDING) as GLuint, |size| {
        let wanted = block_property(program, block, gl::UNIFORM_BLOCK_DATA_SIZE) as usize;
        let mut bytes = vec![0_u8; wanted.min(size.saturating_sub(start))];
        if !bytes.is_empty() {
            let (length, into) = (size_of_data(&bytes), bytes.as_mut_ptr().cast());
            unsafe { gl::GetBufferSubData(gl::COPY_READ_BUFFER, start as isize, length, into) };
        }
        bytes
    })
}

/// Fills in the values that `program` would draw with now.
pub fn read(program: GLuint, uniforms: &mut [Uniform]) {
    for uniform in uniforms.iter_mut().filter(|uniform| !uniform.numbers.is_empty()) {
        uniform.numbers = match uniform.place {
            Place::Location(location) => read_uniform(program, location, uniform.gl_type),
            Place::Block { block, offset, steps } => {
                let bytes = block_bytes(program, block);
                let number = |at: usize| {
                    let word = bytes.get(at..).and_then(<[u8]>::first_chunk).copied().unwrap_or_default();
                    if is_float(uniform.gl_type) {
                        f32::from_ne_bytes(word).into()
                    } else {
                        i32::from_ne_bytes(word).into()
                    }
                };
                uniform.byte_offsets(offset, steps).into_iter().map(number).collect()
            }
        };
    }
}

/// Gives each of `targets`, which are `program`'s, the value of that name. The buffers must outlive the draw.
pub fn write(program: GLuint, targets: &[Uniform], values: &[Uniform]) -> Vec<Buffer> {
    let count = answer(|out| unsafe { gl::GetProgramiv(program, gl::ACTIVE_UNIFORM_BLOCKS, out) }) as GLuint;
    let empty = |block: GLuint| vec![0_u8; block_property(program, block, gl::UNIFORM_BLOCK_DATA_SIZE) as usize];
    let mut blocks: Vec<Vec<u8>> = (0..count).map(empty).collect();
    for target in targets {
        let Some(value) = values.iter().find(|value| value.name == target.name) else { continue };
        match target.place {
            Place::Location(location) => write_uniform(program, location, target.gl_type, &value.numbers),
            Place::Block { block, offset, steps } => {
                for (at, &number) in target.byte_offsets(offset, steps).into_iter().zip(&value.numbers) {
                    let word = if is_float(target.gl_type) { (number as f32).to_bits() } else { number as i64 as u32 };
                    blocks[block as usize][at..at + 4].copy_from_slice(&word.to_ne_bytes());
                }
            }
        }
    }
    let upload = |(block, bytes): (GLuint, &Vec<u8>)| unsafe {
        let buffer = Buffer::generate();
        gl::UniformBlockBinding(program, block, block);
        gl::BindBufferBase(gl::UNIFORM_BUFFER, block, buffer.id());
        gl::BufferData(gl::UNIFORM_BUFFER, size_of_data(bytes), pointer_to(bytes), gl::STREAM_DRAW);
        buffer
    };
    (0..).zip(&blocks).map(upload).collect()
}
