//! Asks the driver what comes out of a vertex shader, by transform feedback.
#![allow(unsafe_code)]

use std::ffi::CString;

use gl::types::{GLenum, GLuint};
use nalgebra_glm::Vec4;

use super::state::set_switch;
use crate::assets::shader::ShaderStage;
use crate::book::gl_objects::{Buffer, Program, size_of_data};
use crate::book::utils::compile_shader;
use crate::program::linked::gl_kind;
use crate::system::gl_query::{answer, integer, is_enabled};

/// A larger draw is followed only this far.
pub const MAX_VERTICES: usize = 3 << 20;

/// `captured` are outputs of type `vec4`. `None` if it does not link.
pub fn link(sources: &[(ShaderStage, String)], captured: &[String]) -> Option<Program> {
    let program = Program::create();
    for (stage, text) in sources {
        program.adopt(compile_shader(gl_kind(*stage), text).0);
    }
    let names: Vec<CString> = captured.iter().filter_map(|name| CString::new(name.as_str()).ok()).collect();
    let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
    unsafe {
        gl::TransformFeedbackVaryings(program.id(), names.len() as i32, names.as_ptr(), gl::INTERLEAVED_ATTRIBS);
        gl::LinkProgram(program.id());
    }
    let is_linked = answer(|out| unsafe { gl::GetProgramiv(program.id(), gl::LINK_STATUS, out) }) != 0;
    (is_linked && !sources.is_empty()).then_some(program)
}

/// A program that hands on `gl_VertexID`, and then the attributes at these locations.
pub fn pass_through(locations: &[GLuint]) -> Option<Program> {
    let (mut declarations, mut statements, mut captured) = (String::new(), String::new(), vec!["index".to_owned()]);
    for at in locations {
        declarations += &format!("layout (location = {at}) in vec4 in{at};\nout vec4 out{at};\n");
        statements += &format!("out{at} = in{at};\n");
        captured.push(format!("out{at}"));
    }
    let main = format!("void main() {{ index = vec4(gl_VertexID);\n{statements} }}");
    link(&[(ShaderStage::Vertex, format!("#version 410\n{declarations}out vec4 index;\n{main}"))], &captured)
}

/// The `outputs` vectors that `program` gives for each vertex of the primitives that `draw` makes.
pub fn capture(program: &Program, outputs: usize, primitive: GLenum, draw: &dyn Fn()) -> Vec<Vec4> {
    let (program_before, was_discarding) = (integer(gl::CURRENT_PROGRAM), is_enabled(gl::RASTERIZER_DISCARD));
    let (buffer, mut query, mut primitives) = (Buffer::generate(), 0, 0);
    let corners = match primitive {
        gl::POINTS => 1,
        gl::LINES => 2,
        _ => 3,
    };
    unsafe {
        gl::UseProgram(program.id());
        gl::Enable(gl::RASTERIZER_DISCARD);
        // One draw counts, and the next fills a buffer of that size.
        gl::GenQueries(1, &mut query);
        gl::BindBufferBase(gl::TRANSFORM_FEEDBACK_BUFFER, 0, buffer.id());
        gl::BufferData(gl::TRANSFORM_FEEDBACK_BUFFER, 16, std::ptr::null(), gl::STREAM_READ);
        // softpipe counts only while feedback is active.
        gl::BeginQuery(gl::PRIMITIVES_GENERATED, query);
        gl::BeginTransformFeedback(primitive);
        draw();
        gl::EndTransformFeedback();
        gl::EndQuery(gl::PRIMITIVES_GENERATED);
        gl::GetQueryObjectuiv(query, gl::QUERY_RESULT, &mut primitives);
        gl::DeleteQueries(1, &query);

        let mut values = vec![Vec4::zeros(); (primitives as usize * corners).min(MAX_VERTICES) * outputs];
        if !values.is_empty() {
            let (size, memory) = (size_of_data(&values), values.as_mut_ptr().cast());
            gl::BufferData(gl::TRANSFORM_FEEDBACK_BUFFER, size, std::ptr::null(), gl::STREAM_READ);
            gl::BeginTransformFeedback(primitive);
            draw();
            gl::EndTransformFeedback();
            gl::GetBufferSubData(gl::TRANSFORM_FEEDBACK_BUFFER, 0, size, memory);
        }
        set_switch(gl::RASTERIZER_DISCARD, was_discarding);
        gl::UseProgram(program_before as GLuint);
        values
    }
}
