//! The user's model on the driver's side. It takes the place of a scene's own object.
#![allow(unsafe_code)]

use std::cell::Cell;

use gl::types::GLsizei;

use crate::assets::Mesh;
use crate::book::gl_objects::{Buffer, count_of, pointer_to, size_of_data};
use crate::program::{Attribute, Program};

const ATTRIBUTES: [Attribute; 4] = [Attribute::Position, Attribute::Normal, Attribute::TexCoord, Attribute::Tangent];

pub struct Model {
    /// They are centred, and reach 1 from the centre.
    positions: Vec<[f32; 3]>,
    /// As the file has them.
    own_positions: Vec<[f32; 3]>,
    /// How far those in the buffer reach, or `None` while it holds the file's own.
    reach: Cell<Option<f32>>,
    /// One for each of `ATTRIBUTES`, and then the indices.
    buffers: [Buffer; 5],
    pub index_count: GLsizei,
}

pub fn buffer_of<T>(data: &[T]) -> Buffer {
    let buffer = Buffer::generate();
    unsafe {
        gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
        gl::BufferData(gl::ARRAY_BUFFER, size_of_data(data), pointer_to(data), gl::STATIC_DRAW);
    }
    buffer
}

impl From<Mesh> for Model {
    fn from(Mesh { positions, own_positions, normals, tex_coords, tangents, indices }: Mesh) -> Self {
        // Each list is freed as soon as the driver has its copy.
        fn upload<T>(data: Vec<T>) -> Buffer {
            buffer_of(&data)
        }
        let index_count = count_of(&indices);
        let buffers = [buffer_of(&positions), upload(normals), upload(tex_coords), upload(tangents), upload(indices)];
        Self { positions, own_positions, reach: Cell::new(Some(1.0)), buffers, index_count }
    }
}

impl Model {
    /// Readies `glDrawElements` to draw it with this program, centred and reaching this far. With `None`, it keeps its
    /// own place and size.
    pub fn feed(&self, program: &Program, reach: Option<f32>) {
        if self.reach.replace(reach) != reach {
            match reach {
                Some(reach) => self.send_positions(&self.positions, reach),
                None => self.send_positions(&self.own_positions, 1.0),
            }
        }
        program.feed(&ATTRIBUTES.into_iter().zip(&self.buffers).collect::<Vec<_>>());
        unsafe { gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, self.buffers[ATTRIBUTES.len()].id()) };
    }

    /// A piece at a time, since fresh memory for a whole copy costs more than the copying.
    fn send_positions(&self, positions: &[[f32; 3]], scale: f32) {
        const PIECE: usize = 8192;
        unsafe { gl::BindBuffer(gl::ARRAY_BUFFER, self.buffers[0].id()) };
        for (offset, piece) in (0..).step_by(PIECE * size_of::<[f32; 3]>()).zip(positions.chunks(PIECE)) {
            let scaled: Vec<f32> = piece.as_flattened().iter().map(|coordinate| coordinate * scale).collect();
            unsafe { gl::BufferSubData(gl::ARRAY_BUFFER, offset, size_of_data(&scaled), pointer_to(&scaled)) };
        }
    }
}
