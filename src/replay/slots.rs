//! The pieces of GL's state, and which of them a call is about to write.

use gl::types::{GLenum, GLuint};

use super::bindings::{TEXTURE_TARGETS, bound, bound_buffer, bound_texture};
use super::state::switches::Switch;
use super::state::target::attached_textures;
use super::state::texels::whole_target;
use crate::record::recording::call::Call;

/// Objects are named as our driver numbers them. 0 is one that should have been bound, and was not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Switch(Switch),
    BufferData(GLuint),
    /// By target.
    BufferBinding(GLenum),
    /// By target and binding point.
    BufferRange(GLenum, GLuint),
    VertexArrayBinding,
    /// These go by vertex array, and then by location or binding point.
    ElementBuffer(GLuint),
    AttributeFormat(GLuint, GLuint),
    AttributeBuffer(GLuint, GLuint),
    AttributeEnabled(GLuint, GLuint),
    AttributeDivisor(GLuint, GLuint),
    /// What a disabled attribute reads.
    AttributeConstant(GLuint),
    ProgramInUse,
    ShaderSource(GLuint),
    Link(GLuint),
    /// By program and location.
    Uniform(GLuint, i32),
    /// By program and block.
    BlockBinding(GLuint, GLuint),
    ActiveTexture,
    /// By unit and target.
    TextureBinding(GLuint, GLenum),
    /// These two go by unit.
    SamplerBinding(GLuint),
    ImageBinding(GLuint),
    TextureImage(GLuint),
    /// A texture's texels, where a draw or a clear gives them.
    Painted(GLuint),
    Mipmaps(GLuint),
    /// By texture or sampler object, and parameter.
    TextureParameter(GLuint, GLenum),
    SamplerParameter(GLuint, GLenum),
    RenderbufferBinding,
    /// `GL_DRAW_FRAMEBUFFER` or `GL_READ_FRAMEBUFFER`.
    FramebufferBinding(GLenum),
    /// These go by framebuffer.
    Attachments(GLuint),
    DrawBuffers(GLuint),
    ReadBuffer(GLuint),
}

impl Slot {
    pub fn capability(name: GLenum) -> Self {
        Self::Switch(Switch::Capability(name))
    }
}

/// The object that a call names, or else the one that is bound.
fn named_or(call: &Call, parameter: &str, bound: impl FnOnce() -> GLuint) -> GLuint {
    if call.position_of(parameter).is_some() { call.first(parameter) } else { bound() }
}

/// `call` has our driver's names, and is for `program`.
pub fn slots_of(call: &Call, program: GLuint) -> Vec<Slot> {
    let name = call.name().trim_start_matches("gl");
    if call.only_paints() {
        attached_textures().into_iter().map(Slot::Painted).collect()
    } else if call.sets_a_uniform() {
        let (first, count) = (call.first("location") as i32, call.first("count").clamp(1, 1024) as i32);
        (0..if first < 0 { 1 } else { count }).map(|i| Slot::Uniform(program, first.saturating_add(i))).collect()
    } else if let Some(switch) = Switch::set_by(call) {
        vec![Slot::Switch(switch)]
    } else if name.contains("Framebuffer") || name.contains("DrawBuffer") || name == "ReadBuffer" {
        framebuffer_slots(name, call)
    } else if name.contains("Tex") || name.contains("Mipmap") {
        texture_slots(name, call)
    } else if name.contains("Attrib") || name.starts_with("Vertex") || name == "BindVertexBuffer" {
        attribute_slots(name, call).unwrap_or_default()
    } else if name.contains("Buffer") {
        buffer_slots(name, call)
    } else {
        vec![match name {
            "BindVertexArray" => Slot::VertexArrayBinding,
            "UseProgram" => Slot::ProgramInUse,
            "ShaderSource" => Slot::ShaderSource(call.first("shader")),
            "LinkProgram" => Slot::Link(program),
            "UniformBlockBinding" => Slot::BlockBinding(program, call.first("uniformBlockIndex")),
            "BindSampler" => Slot::SamplerBinding(call.first("unit")),
            "BindRenderbuffer" => Slot::RenderbufferBinding,
            _ if name.starts_with("SamplerParameter") => {
                Slot::SamplerParameter(call.first("sampler"), call.first("pname"))
            }
            _ => return Vec::new(),
        }]
    }
}

fn buffer_slots(name: &str, call: &Call) -> Vec<Slot> {
    let target = call.first("target");
    vec![match name {
        "BindBuffer" if target == gl::ELEMENT_ARRAY_BUFFER => Slot::ElementBuffer(bound(gl::VERTEX_ARRAY_BINDING)),
        "BindBuffer" => Slot::BufferBinding(target),
        "BindBufferBase" | "BindBufferRange" => {
            return vec![Slot::BufferBinding(target), Slot::BufferRange(target, call.first("index"))];
        }
        _ if name.starts_with("Copy") => {
            Slot::BufferData(named_or(call, "writeBuffer", || bound_buffer(call.first("writeTarget"))))
        }
        _ if name.ends_with("Data") || name.ends_with("Storage") || name.starts_with("Map") => {
            Slot::BufferData(named_or(call, "buffer", || bound_buffer(target)))
        }
        _ => return Vec::new(),
    }]
}

fn attribute_slots(name: &str, call: &Call) -> Option<Vec<Slot>> {
    let array = named_or(call, "vaobj", || bound(gl::VERTEX_ARRAY_BINDING));
    let (index, binding) = (call.first("index").max(call.first("attribindex")), call.first("bindingindex"));
    Some(vec![if name.ends_with("Pointer") && name.contains("Attrib") {
        return Some(vec![Slot::AttributeFormat(array, index), Slot::AttributeBuffer(array, index)]);
    } else if name.ends_with("Format") || name.ends_with("AttribBinding") {
        Slot::AttributeFormat(array, index)
    } else if name.ends_with("VertexBuffer") {
        Slot::AttributeBuffer(array, binding)
    } else if name.ends_with("ElementBuffer") {
        Slot::ElementBuffer(array)
    } else if name.ends_with("Divisor") {
        Slot::AttributeDivisor(array, index.max(binding))
    } else if name.starts_with("Enable") || name.starts_with("Disable") {
        Slot::AttributeEnabled(array, index)
    } else {
        name.strip_prefix("VertexAttrib").map(|_| Slot::AttributeConstant(index))?
    }])
}

fn texture_slots(name: &str, call: &Call) -> Vec<Slot> {
    let target = whole_target(call.first("target"));
    let texture = || named_or(call, "texture", || bound_texture(target));
    vec![match name {
        "ActiveTexture" => Slot::ActiveTexture,
        "BindTexture" => Slot::TextureBinding(bound(gl::ACTIVE_TEXTURE) - gl::TEXTURE0, target),
        "BindTextureUnit" => {
            return TEXTURE_TARGETS
                .iter()
                .map(|&(target, _)| Slot::TextureBinding(call.first("unit"), target))
                .collect();
        }
        "BindImageTexture" => return vec![Slot::ImageBinding(call.first("unit")), Slot::Painted(texture())],
        _ if name.contains("Mipmap") => Slot::Mipmaps(texture()),
        _ if name.contains("Parameter") => Slot::TextureParameter(texture(), call.first("pname")),
        _ if (name.contains("Image") || name.contains("Storage")) && !name.starts_with("Bind") => {
            Slot::TextureImage(texture())
        }
        _ => return Vec::new(),
    }]
}

fn framebuffer_slots(name: &str, call: &Call) -> Vec<Slot> {
    let is_read = name.contains("ReadBuffer") || call.first("target") == gl::READ_FRAMEBUFFER;
    let binding = if is_read { gl::READ_FRAMEBUFFER_BINDING } else { gl::DRAW_FRAMEBUFFER_BINDING };
    let framebuffer = || named_or(call, "framebuffer", || bound(binding));
    vec![match name {
        "BindFramebuffer" if call.first("target") == gl::FRAMEBUFFER => {
            return [gl::DRAW_FRAMEBUFFER, gl::READ_FRAMEBUFFER].map(Slot::FramebufferBinding).into();
        }
        "BindFramebuffer" => Slot::FramebufferBinding(call.first("target")),
        _ if name.contains("DrawBuffer") => Slot::DrawBuffers(framebuffer()),
        _ if name.contains("ReadBuffer") => Slot::ReadBuffer(framebuffer()),
        _ if call.position_of("attachment").is_some() => Slot::Attachments(framebuffer()),
        _ => return Vec::new(),
    }]
}
