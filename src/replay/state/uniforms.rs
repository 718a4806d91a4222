//! A program's uniforms as one flat list, whether they stand alone or in a block.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::rc::Rc;

use gl::types::{GLenum, GLint, GLuint};
use nalgebra_glm::{self as glm, Mat4};

use crate::book::utils::read_text;
use crate::record::recording::call::Argument;
use crate::replay::bindings::bound_range;
use crate::replay::functions;
use crate::system::gl_query::answer;

/// The letters that end the name of a `glUniform` function, and the types that it sets: one number, and then vectors.
const VECTORS: [(&str, [GLenum; 4]); 5] = [
    ("f", [gl::FLOAT, gl::FLOAT_VEC2, gl::FLOAT_VEC3, gl::FLOAT_VEC4]),
    ("d", [gl::DOUBLE, gl::DOUBLE_VEC2, gl::DOUBLE_VEC3, gl::DOUBLE_VEC4]),
    ("i", [gl::INT, gl::INT_VEC2, gl::INT_VEC3, gl::INT_VEC4]),
    ("i", [gl::BOOL, gl::BOOL_VEC2, gl::BOOL_VEC3, gl::BOOL_VEC4]),
    ("ui", [gl::UNSIGNED_INT, gl::UNSIGNED_INT_VEC2, gl::UNSIGNED_INT_VEC3, gl::UNSIGNED_INT_VEC4]),
];
/// By their columns and then their rows, each from 2.
const MATRICES: [[GLenum; 3]; 3] = [
    [gl::FLOAT_MAT2, gl::FLOAT_MAT2x3, gl::FLOAT_MAT2x4],
    [gl::FLOAT_MAT3x2, gl::FLOAT_MAT3, gl::FLOAT_MAT3x4],
    [gl::FLOAT_MAT4x2, gl::FLOAT_MAT4x3, gl::FLOAT_MAT4],
];

#[derive(Clone, Copy)]
pub struct Shape {
    letters: &'static str,
    pub columns: usize,
    pub rows: usize,
}

impl Shape {
    /// `None` for a sampler, an image and the like, each of which holds the number of a unit.
    pub fn of(gl_type: GLenum) -> Option<Self> {
        let place = |types: &[GLenum]| types.iter().position(|&it| it == gl_type);
        let vector =
            VECTORS.iter().find_map(|(letters, types)| Some(Self { letters, columns: 1, rows: place(types)? + 1 }));
        let mut matrices = (2..).zip(&MATRICES);
        vector.or_else(|| {
            matrices.find_map(|(columns, types)| Some(Self { letters: "f", columns, rows: place(types)? + 2 }))
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Uniform {
    pub name: String,
    pub gl_type: GLenum,
    /// A matrix is column by column.
    pub numbers: Vec<f64>,
    pub program: GLuint,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Location(GLint),
    /// Each number is 4 bytes, and `steps` lead to the next row and to the next column.
    Block {
        block: GLuint,
        /// The buffer that it was read from, and that buffer's binding point.
        source: (GLuint, GLuint),
        offset: usize,
        steps: [usize; 2],
    },
}

impl Uniform {
    fn shape(&self) -> Shape {
        Shape::of(self.gl_type).unwrap_or(Shape { letters: "i", columns: 1, rows: 1 })
    }

    /// Gives the program its value, unless it is in a block.
    pub fn send(&self) {
        let (Place::Location(location), Shape { letters, columns, rows }) = (self.place, self.shape()) else { return };
        let mut arguments = [self.program.into(), location.into(), 1.0].map(Argument::Number).to_vec();
        arguments.extend((columns > 1).then_some(Argument::Number(gl::FALSE.into())));
        arguments.push(Argument::List(self.numbers.iter().copied().map(Argument::Number).collect()));
        let size = match columns {
            1 => rows.to_string(),
            _ if columns == rows => format!("Matrix{rows}"),
            _ => format!("Matrix{columns}x{rows}"),
        };
        functions::set(&format!("glProgramUniform{size}{letters}v"), &arguments);
    }

    /// With the value that a draw would now use. `contents` gives what a buffer holds.
    pub fn read(&self, contents: impl Fn(GLuint) -> Rc<[u8]>) -> Self {
        let mut place = self.place;
        let numbers = match self.place {
            Place::Location(location) => {
                let mut numbers = [0.0; 16];
                // SAFETY: no uniform has more numbers.
                unsafe { gl::GetUniformdv(self.program, location, numbers.as_mut_ptr()) };
                numbers[..self.numbers.len()].to_vec()
            }
            Place::Block { block, offset, steps, .. } => {
                let binding = block_binding(self.program, block);
                let (buffer, start, _) = bound_range(gl::UNIFORM_BUFFER, binding);
                place = Place::Block { block, source: (buffer, binding), offset, steps };
                let bytes = contents(buffer);
                let number = |at: usize| {
                    let word = bytes.get(at..).and_then(<[u8]>::first_chunk).copied().unwrap_or_default();
                    if self.shape().letters == "f" {
                        f32::from_ne_bytes(word).into()
                    } else {
                        f64::from(i32::from_ne_bytes(word))
                    }
                };
                self.byte_offsets(start + offset, steps).into_iter().map(number).collect()
            }
        };
        Self { numbers, place, ..self.clone() }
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
        let rows = self.shape().rows;
        (0..self.numbers.len()).map(|i| offset + i % rows * down + i / rows * across).collect()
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
                    Place::Block { block, source: (0, 0), offset, steps }
                }
                Err(_) => {
                    let name = CString::new(name.clone()).unwrap_or_default();
                    Place::Location(unsafe { gl::GetUniformLocation(program, name.as_ptr()) })
                }
            };
            let count = Shape::of(gl_type).map_or(1, |shape| shape.columns * shape.rows);
            // Built-in ones and atomic counters have no location.
            if place != Place::Location(-1) {
                uniforms.push(Uniform { name, gl_type, numbers: vec![0.0; count], program, place });
            }
        }
    }
    uniforms
}

pub fn at_location(program: GLuint, location: GLint) -> Option<Uniform> {
    Some(list(program).iter().find(|uniform| uniform.place == Place::Location(location))?.read(|_| Rc::default()))
}

/// What a buffer must hold for a block to read these values.
pub fn block_bytes(program: GLuint, block: GLuint, values: &[Uniform]) -> Vec<u8> {
    let mut bytes = vec![0_u8; block_property(program, block, gl::UNIFORM_BLOCK_DATA_SIZE) as usize];
    for uniform in values.iter().filter(|uniform| uniform.program == program) {
        let Place::Block { block: own, offset, steps, .. } = uniform.place else { continue };
        for (at, &number) in
            uniform.byte_offsets(offset, steps).into_iter().zip(&uniform.numbers).filter(|_| own == block)
        {
            let word = if uniform.shape().letters == "f" { (number as f32).to_bits() } else { number as i64 as u32 };
            bytes[at..at + 4].copy_from_slice(&word.to_ne_bytes());
        }
    }
    bytes
}

fn block_property(program: GLuint, block: GLuint, name: GLenum) -> GLint {
    answer(|out| unsafe { gl::GetActiveUniformBlockiv(program, block, name, out) })
}

pub fn block_binding(program: GLuint, block: GLuint) -> GLuint {
    block_property(program, block, gl::UNIFORM_BLOCK_BINDING) as GLuint
}
