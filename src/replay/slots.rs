//! Which piece of GL's state a call is about to write.

use gl::types::{GLenum, GLuint};

use super::textures;
use crate::record::recording::call::Call;
use crate::system::gl_query::integer;

/// Objects are named as our driver numbers them. 0 is one that should have been bound, and was not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    BufferData(GLuint),
    /// By target.
    BufferBinding(GLenum),
    VertexArrayBinding,
    /// These go by vertex array, and then by location or binding point.
    AttributeFormat(GLuint, GLuint),
    AttributeBuffer(GLuint, GLuint),
    AttributeEnabled(GLuint, GLuint),
    /// What a disabled attribute reads.
    AttributeConstant(GLuint),
    ProgramInUse,
    ShaderSource(GLuint),
    Link(GLuint),
    /// By program and location.
    Uniform(GLuint, i32),
    /// By unit and target.
    TextureBinding(GLuint, GLenum),
    TextureImage(GLuint),
    Mipmaps(GLuint),
    /// By texture or sampler object, and parameter.
    TextureParameter(GLuint, GLenum),
    SamplerParameter(GLuint, GLenum),
    Capability(GLenum),
}

/// The buffer that is bound to a target, or 0.
pub fn bound_buffer(target: GLenum) -> GLuint {
    integer(match target {
        gl::ARRAY_BUFFER => gl::ARRAY_BUFFER_BINDING,
        gl::ELEMENT_ARRAY_BUFFER => gl::ELEMENT_ARRAY_BUFFER_BINDING,
        gl::UNIFORM_BUFFER => gl::UNIFORM_BUFFER_BINDING,
        gl::PIXEL_UNPACK_BUFFER => gl::PIXEL_UNPACK_BUFFER_BINDING,
        gl::SHADER_STORAGE_BUFFER => gl::SHADER_STORAGE_BUFFER_BINDING,
        gl::DRAW_INDIRECT_BUFFER => gl::DRAW_INDIRECT_BUFFER_BINDING,
        gl::COPY_READ_BUFFER | gl::COPY_WRITE_BUFFER | gl::TEXTURE_BUFFER => target,
        _ => return 0,
    }) as GLuint
}

/// `call` has our driver's names, and is for `program`.
pub fn slots_of(call: &Call, program: GLuint) -> Vec<Slot> {
    let name = call.name().trim_start_matches("gl");
    let has = |parameter: &str| call.position_of(parameter).is_some();
    if call.sets_a_uniform() {
        let (first, count) = (call.first("location") as i32, call.first("count").clamp(1, 1024) as i32);
        return (0..if first < 0 { 1 } else { count })
            .map(|i| Slot::Uniform(program, first.saturating_add(i)))
            .collect();
    }
    if name.contains("Tex") || name.contains("Mipmap") {
        return texture_slots(name, call);
    }
    if name.contains("Attrib") || name.contains("VertexBuffer") {
        return attribute_slots(name, call);
    }
    vec![match name {
        "BufferData" | "BufferSubData" | "BufferStorage" => Slot::BufferData(bound_buffer(call.first("target"))),
        "NamedBufferData" | "NamedBufferSubData" | "NamedBufferStorage" => Slot::BufferData(call.first("buffer")),
        "CopyBufferSubData" => Slot::BufferData(bound_buffer(call.first("writeTarget"))),
        "CopyNamedBufferSubData" => Slot::BufferData(call.first("writeBuffer")),
        "BindBuffer" | "BindBufferBase" | "BindBufferRange" => Slot::BufferBinding(call.first("target")),
        "VertexArrayElementBuffer" => Slot::BufferBinding(gl::ELEMENT_ARRAY_BUFFER),
        "BindVertexArray" => Slot::VertexArrayBinding,
        "UseProgram" => Slot::ProgramInUse,
        "ShaderSource" => Slot::ShaderSource(call.first("shader")),
        "LinkProgram" => Slot::Link(program),
        "Enable" | "Disable" => Slot::Capability(call.first("cap")),
        _ if name.starts_with("Map") && has("target") => Slot::BufferData(bound_buffer(call.first("target"))),
        _ if name.starts_with("Map") => Slot::BufferData(call.first("buffer")),
        _ if name.starts_with("SamplerParameter") => Slot::SamplerParameter(call.first("sampler"), call.first("pname")),
        _ => return Vec::new(),
    }]
}

fn attribute_slots(name: &str, call: &Call) -> Vec<Slot> {
    let array = match call.position_of("vaobj") {
        Some(_) => call.first("vaobj"),
        None => integer(gl::VERTEX_ARRAY_BINDING) as GLuint,
    };
    let index = call.first("index").max(call.first("attribindex"));
    if name.ends_with("Pointer") {
        vec![Slot::AttributeFormat(array, index), Slot::AttributeBuffer(array, index)]
    } else if name.ends_with("Format") {
        vec![Slot::AttributeFormat(array, index)]
    } else if name.ends_with("VertexBuffer") {
        vec![Slot::AttributeBuffer(array, call.first("bindingindex"))]
    } else if name.starts_with("Enable") || name.starts_with("Disable") {
        vec![Slot::AttributeEnabled(array, index)]
    } else if name.strip_prefix("VertexAttrib").is_some_and(|rest| rest.starts_with(char::is_numeric)) {
        vec![Slot::AttributeConstant(index)]
    } else {
        Vec::new()
    }
}

fn texture_slots(name: &str, call: &Call) -> Vec<Slot> {
    let target = textures::whole_target(call.first("target"));
    let texture =
        || if call.position_of("texture").is_some() { call.first("texture") } else { textures::bound(target) };
    vec![if name == "BindTexture" {
        Slot::TextureBinding(integer(gl::ACTIVE_TEXTURE) as GLuint - gl::TEXTURE0, target)
    } else if name == "BindTextureUnit" {
        return textures::TARGETS.iter().map(|&(target, _)| Slot::TextureBinding(call.first("unit"), target)).collect();
    } else if name.contains("Mipmap") {
        Slot::Mipmaps(texture())
    } else if name.contains("Parameter") {
        Slot::TextureParameter(texture(), call.first("pname"))
    } else if (name.contains("Image") || name.contains("Storage")) && !name.starts_with("Bind") {
        Slot::TextureImage(texture())
    } else {
        return Vec::new();
    }]
}
