//! A buffer that instrumented shaders write, in records of four 32-bit words.
#![allow(unsafe_code)]

use std::ops::Range;

use crate::assets::shader::instrument::Channel;
use crate::book::gl_objects::{Buffer, pointer_to};
use crate::system::gl_query::{has_gl_4_3, integer};

pub type Record = [u32; 4];
const RECORD_BYTES: isize = size_of::<Record>() as isize;
const TARGET: u32 = gl::SHADER_STORAGE_BUFFER;

pub struct StorageBuffer(Buffer);

impl StorageBuffer {
    /// OpenGL 4.3 promises storage buffers only to the fragment shader.
    pub fn channel() -> Channel {
        let stages = [gl::MAX_VERTEX_SHADER_STORAGE_BLOCKS, gl::MAX_GEOMETRY_SHADER_STORAGE_BLOCKS];
        if has_gl_4_3() && stages.into_iter().all(|limit| integer(limit) > 0) {
            Channel::StorageBuffer
        } else {
            Channel::Colour
        }
    }

    pub fn new(records: usize) -> Self {
        let buffer = Buffer::generate();
        unsafe {
            gl::BindBuffer(TARGET, buffer.id());
            gl::BufferData(TARGET, records as isize * RECORD_BYTES, std::ptr::null(), gl::DYNAMIC_READ);
        }
        Self(buffer)
    }

    pub fn bind(&self, binding: u32) {
        unsafe { gl::BindBufferBase(TARGET, binding, self.0.id()) };
    }

    pub fn clear_record(&self, index: usize) {
        unsafe {
            gl::MemoryBarrier(gl::BUFFER_UPDATE_BARRIER_BIT);
            gl::BindBuffer(TARGET, self.0.id());
            gl::BufferSubData(TARGET, index as isize * RECORD_BYTES, RECORD_BYTES, pointer_to(&[0_u32; 4]));
        }
    }

    pub fn read(&self, indices: Range<usize>) -> Vec<Record> {
        let mut records = vec![[0; 4]; indices.len()];
        let (offset, length) = (indices.start as isize * RECORD_BYTES, indices.len() as isize * RECORD_BYTES);
        unsafe {
            gl::MemoryBarrier(gl::BUFFER_UPDATE_BARRIER_BIT);
            gl::BindBuffer(TARGET, self.0.id());
            gl::GetBufferSubData(TARGET, offset, length, records.as_mut_ptr().cast());
        }
        records
    }
}
