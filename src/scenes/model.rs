//! The user's model on the driver's side. It takes the place of a scene's own object.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::mem::take;

use gl::types::GLsizei;

use crate::assets::Mesh;
use crate::book::gl_objects::{Buffer, count_of, pointer_to, size_of_data};
use crate::program::{Attribute, Program};

const ATTRIBUTES: [Attribute; 4] = [Attribute::Position, Attribute::Normal, Attribute::TexCoord, Attribute::Tangent];

/// A software driver holds a whole draw's triangles, and finding it the memory for a million takes half a frame.
const BATCH_TRIANGLES: GLsizei = 30_000;

pub struct Model {
    /// They are centred, and reach 1 from the centre.
    positions: Vec<[f32; 3]>,
    /// How far those in the buffer reach.
    reach: Cell<f32>,
    /// One for each of `ATTRIBUTES`, and then the indices.
    buffers: Vec<Buffer>,
    index_count: GLsizei,
    pub needs_one_draw: bool,
}

pub fn buffer_of<T>(data: &[T]) -> Buffer {
    let buffer = Buffer::generate();
    unsafe {
        gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
        gl::BufferData(gl::ARRAY_BUFFER, size_of_data(data), pointer_to(data), gl::STATIC_DRAW);
    }
    buffer
}

/// A mesh that goes up one buffer at a time, so that a window can draw between them.
pub struct Upload {
    mesh: Mesh,
    buffers: Vec<Buffer>,
}

impl Upload {
    pub fn new(mesh: Mesh) -> Self {
        Self { mesh, buffers: Vec::new() }
    }

    /// The last step gives the model.
    pub fn step(&mut self) -> Option<Model> {
        let Self { mesh, buffers } = self;
        buffers.push(match buffers.len() {
            0 => buffer_of(&mesh.positions),
            1 => buffer_of(&take(&mut mesh.normals)),
            2 => buffer_of(&take(&mut mesh.tex_coords)),
            3 => buffer_of(&take(&mut mesh.tangents)),
            4 => buffer_of(&mesh.indices),
            _ => {
                let (positions, index_count) = (take(&mut mesh.positions), count_of(&mesh.indices));
                return Some(Model {
                    positions,
                    reach: Cell::new(1.0),
                    buffers: take(buffers),
                    index_count,
                    needs_one_draw: false,
                });
            }
        });
        None
    }
}

impl From<Mesh> for Model {
    fn from(mesh: Mesh) -> Self {
        let mut upload = Upload::new(mesh);
        loop {
            if let Some(model) = upload.step() {
                return model;
            }
        }
    }
}

impl Model {
    /// Readies `glDrawElements` to draw it with this program, reaching this far from its centre.
    pub fn feed(&self, program: &Program, reach: f32) {
        if self.reach.replace(reach) != reach {
            self.scale_to(reach);
        }
        program.feed(&ATTRIBUTES.into_iter().zip(&self.buffers).collect::<Vec<_>>());
        unsafe { gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, self.buffers[ATTRIBUTES.len()].id()) };
    }

    /// How many indices one draw takes.
    pub fn batch(&self, program: &Program) -> GLsizei {
        // It counts from 0 in each draw.
        let mut lines = program.build.sources.iter().flat_map(|(_, source)| &source.lines);
        let counts_triangles = lines.any(|line| line.code.contains("gl_PrimitiveID"));
        if self.needs_one_draw || counts_triangles {
            self.index_count
        } else {
            self.index_count.min(3 * BATCH_TRIANGLES)
        }
    }

    /// Draws what is left once the scene has drawn the first batch.
    pub fn draw_the_rest(&self, program: &Program) {
        let batch = self.batch(program);
        for first in (batch..self.index_count).step_by(batch as usize) {
            let (count, offset) = (batch.min(self.index_count - first), first as usize * size_of::<u32>());
            unsafe {
                gl::Flush();
                gl::DrawElements(program.mode(gl::TRIANGLES), count, gl::UNSIGNED_INT, offset as *const _);
            }
        }
    }

    /// A piece at a time, since fresh memory for a whole copy costs more than the copying.
    fn scale_to(&self, reach: f32) {
        const PIECE: usize = 8192;
        unsafe { gl::BindBuffer(gl::ARRAY_BUFFER, self.buffers[0].id()) };
        for (offset, piece) in (0..).step_by(PIECE * size_of::<[f32; 3]>()).zip(self.positions.chunks(PIECE)) {
            let scaled: Vec<f32> = piece.as_flattened().iter().map(|coordinate| coordinate * reach).collect();
            unsafe { gl::BufferSubData(gl::ARRAY_BUFFER, offset, size_of_data(&scaled), pointer_to(&scaled)) };
        }
    }
}
