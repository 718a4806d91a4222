use std::ptr::null;

use gl::types::{GLenum, GLuint};
use nalgebra_glm::{Mat3, Vec3, vec3};

use crate::{choose, makes};

const STEPS: u32 = 48;

pub struct Shapes {
    cube: GLuint,
    /// Positions and normals in turn.
    ring: GLuint,
    vertices: Vec<[Vec3; 2]>,
}

/// Entry by entry, as GLM works it out.
pub fn rotation(angle: f32, axis: Vec3) -> Mat3 {
    let (sin, cos) = (angle.sin(), angle.cos());
    Mat3::from_fn(|row, column| {
        let product = (1.0 - cos) * axis[column] * axis[row];
        match (row + 3 - column) % 3 {
            0 => cos + product,
            1 => product + sin * axis[3 - row - column],
            _ => product - sin * axis[3 - row - column],
        }
    })
}

pub fn buffer<T>(target: GLenum, data: &[T]) -> GLuint {
    let mut name = 0;
    unsafe {
        gl::GenBuffers(1, &mut name);
        gl::BindBuffer(target, name);
        gl::BufferData(target, size_of_val(data) as isize, data.as_ptr().cast(), gl::STATIC_DRAW);
    }
    name
}

pub fn load() -> Shapes {
    let angle = |step: u32| step as f32 * 360.0 / STEPS as f32 * 2.0 * 3.14159 / 360.0;
    let mut vertices = Vec::new();
    for (ring, step) in (0..=STEPS).flat_map(|ring| (0..=STEPS).map(move |step| (ring, step))) {
        let (outward, swing) = (vec3(angle(step).cos(), angle(step).sin(), 0.0), rotation(angle(ring), Vec3::y()));
        vertices.push([swing * (outward * choose("thin", 0.3, 0.4) + vec3(0.8, 0.0, 0.0)), swing * outward]);
    }
    let cells = (0..STEPS * STEPS).map(|cell| cell + cell / STEPS);
    let mut indices: Vec<u32> =
        cells.flat_map(|a| [0, STEPS + 1, 1, 1, STEPS + 1, STEPS + 2].map(|by| a + by)).collect();
    if makes("other-order") {
        // This also reverses the winding, which `display` makes up for.
        indices.reverse();
    }
    if makes("strips") {
        indices = (0..STEPS * (STEPS + 1)).flat_map(|a| [a, a + STEPS + 1]).collect();
    }
    // Bits 0, 1 and 2 of each digit say that a corner's x, y and z are +1.
    let corner = |digit: u8| [1, 2, 4].map(|bit| if digit & bit == 0 { -1.0_f32 } else { 1.0 });
    let cube = b"201132153573547467406026451104237762".map(corner);
    unsafe {
        let mut vertex_array = 0;
        gl::GenVertexArrays(1, &mut vertex_array);
        gl::BindVertexArray(vertex_array);
    }
    buffer(gl::ELEMENT_ARRAY_BUFFER, &indices);
    Shapes { cube: buffer(gl::ARRAY_BUFFER, &cube), ring: buffer(gl::ARRAY_BUFFER, &vertices), vertices }
}

impl Shapes {
    pub fn draw_cube(&self) {
        unsafe {
            gl::BindBuffer(gl::ARRAY_BUFFER, self.cube);
            gl::VertexAttribPointer(0, 3, gl::FLOAT, gl::FALSE, 0, null());
            gl::EnableVertexAttribArray(0);
            gl::DrawArrays(gl::TRIANGLES, 0, 36);
        }
    }

    pub fn turn_ring(&self, turn: &Mat3) {
        let turned: Vec<[Vec3; 2]> = self.vertices.iter().map(|vertex| vertex.map(|vector| turn * vector)).collect();
        unsafe {
            gl::BindBuffer(gl::ARRAY_BUFFER, self.ring);
            gl::BufferSubData(gl::ARRAY_BUFFER, 0, size_of_val(&turned[..]) as isize, turned.as_ptr().cast());
        }
    }

    pub fn draw_ring(&self) {
        unsafe {
            gl::BindBuffer(gl::ARRAY_BUFFER, self.ring);
            gl::VertexAttribPointer(0, 3, gl::FLOAT, gl::FALSE, 24, null());
            gl::VertexAttribPointer(3, 3, gl::FLOAT, gl::FALSE, choose("stride", 6, 24), 12 as _);
            gl::EnableVertexAttribArray(0);
            gl::EnableVertexAttribArray(choose("normals-off", 0, 3));
            if makes("strips") {
                for strip in 0..STEPS as usize {
                    gl::DrawElements(gl::TRIANGLE_STRIP, 98, gl::UNSIGNED_INT, (strip * 98 * 4) as _);
                }
            } else {
                let index_type = choose("short-indices", gl::UNSIGNED_SHORT, gl::UNSIGNED_INT);
                gl::DrawElementsInstanced(gl::TRIANGLES, choose("short-count", 2401, 13824), index_type, null(), 1);
            }
        }
    }
}
