//! The rule that a refused call broke. Where its arguments and its slots tell which one, only that is given.

use crate::replay::history::Played;
use crate::replay::slots::Slot;

pub fn broken_rule(played: &Played, code: u32) -> &'static str {
    match code {
        gl::INVALID_ENUM => about_a_constant(played).unwrap_or("one of its constants is not one that it takes"),
        gl::INVALID_VALUE => about_a_number(played).unwrap_or("one of its numbers is out of range, or names no object"),
        gl::INVALID_OPERATION => about_the_state(played).unwrap_or("it is not allowed in the state that GL is in"),
        gl::INVALID_FRAMEBUFFER_OPERATION => "the framebuffer object that is bound must be complete",
        gl::OUT_OF_MEMORY => "the driver must have memory for it",
        _ => "it is not allowed in the state that GL is in",
    }
}

fn about_a_constant(played: &Played) -> Option<&'static str> {
    let (call, name) = (&played.call, played.name());
    let is_an_index_type = [gl::UNSIGNED_INT, gl::UNSIGNED_SHORT, gl::UNSIGNED_BYTE].contains(&call.first("type"));
    Some(match name {
        "glEnable" | "glDisable" => "it takes a capability of this profile, such as `GL_DEPTH_TEST`",
        "glActiveTexture" if call.first("texture") < gl::TEXTURE0 => {
            "it takes `GL_TEXTURE0 + unit`, and not the unit's number"
        }
        "glFrontFace" => "it takes `GL_CW` or `GL_CCW`",
        "glCullFace" => "it takes `GL_BACK`, `GL_FRONT` or `GL_FRONT_AND_BACK`",
        "glDepthFunc" => "it takes a comparison, such as `GL_LEQUAL`",
        "glPolygonMode" if call.first("face") != gl::FRONT_AND_BACK => "a core context takes only `GL_FRONT_AND_BACK`",
        "glGenerateMipmap" => "it takes a whole texture's target, such as `GL_TEXTURE_2D` or `GL_TEXTURE_CUBE_MAP`",
        "glTexImage2D" if call.first("target") == gl::TEXTURE_CUBE_MAP => {
            "it takes one face of a cube map, such as `GL_TEXTURE_CUBE_MAP_POSITIVE_X`"
        }
        "glDrawBuffer" | "glDrawBuffers" | "glReadBuffer" => BUFFER_NAMES,
        _ if name.starts_with("glTexStorage") => {
            "it takes a whole texture's target, not a face, and a sized format such as `GL_RGB8`"
        }
        _ if call.first("pname") == gl::TEXTURE_MAG_FILTER && name.contains("Parameter") => {
            "`GL_TEXTURE_MAG_FILTER` is `GL_NEAREST` or `GL_LINEAR`. Only `GL_TEXTURE_MIN_FILTER` can use mipmaps"
        }
        _ if call.is_draw() && call.position_of("type").is_some() && !is_an_index_type => {
            "the indices' type is `GL_UNSIGNED_INT`, `GL_UNSIGNED_SHORT` or `GL_UNSIGNED_BYTE`"
        }
        _ if call.is_draw() => "the mode is a primitive such as `GL_TRIANGLES`. A core context has no `GL_QUADS`",
        _ => return None,
    })
}

const BUFFER_NAMES: &str = "the window's buffers are `GL_BACK` and `GL_FRONT`, and a framebuffer object's are \
                            `GL_COLOR_ATTACHMENT0` and so on. Either takes `GL_NONE`";

fn about_a_number(played: &Played) -> Option<&'static str> {
    let (call, name) = (&played.call, played.name());
    let is_an_upload = name.starts_with("glTexImage");
    let is_a_face = (gl::TEXTURE_CUBE_MAP_POSITIVE_X..=gl::TEXTURE_CUBE_MAP_NEGATIVE_Z).contains(&call.first("target"));
    let is_a_pointer = name.starts_with("glVertexAttrib") && name.ends_with("Pointer");
    Some(match name {
        "glClear" => "it takes `GL_COLOR_BUFFER_BIT`, `GL_DEPTH_BUFFER_BIT` and `GL_STENCIL_BUFFER_BIT`",
        "glBufferSubData" => "the size and the offset must lie within the buffer",
        "glPatchParameteri" => "a patch has from 1 to 32 vertices",
        _ if is_a_pointer && !(1..=4).contains(&call.first("size")) => {
            "the size is the number of components, from 1 to 4"
        }
        _ if is_a_pointer && call.first("stride") > 2048 => "the stride is at most 2048 bytes",
        _ if name.contains("VertexAttrib") && call.first("index") as i32 == -1 => {
            "the location is -1, which `glGetAttribLocation` gives for an input that the shader lacks or does not use"
        }
        _ if is_an_upload && call.first("border") != 0 => "the border must be 0",
        _ if is_an_upload && is_a_face && call.first("width") != call.first("height") => {
            "a cube map's face must be square"
        }
        _ => return None,
    })
}

fn about_the_state(played: &Played) -> Option<&'static str> {
    let (call, name) = (&played.call, played.name());
    Some(match (name, played.slots.first()) {
        (_, Some(Slot::AttributeFormat(0, _) | Slot::AttributeEnabled(0, _) | Slot::AttributeDivisor(0, _))) => {
            "a vertex array object must be bound"
        }
        (_, Some(Slot::AttributeFormat(..))) if name.ends_with("Pointer") => "a `GL_ARRAY_BUFFER` must be bound",
        (_, Some(Slot::BufferData(0))) => "a buffer must be bound to that target",
        ("glBufferData", _) => "a buffer that `glBufferStorage` has made cannot be made again",
        (_, Some(Slot::Attachments(0))) => "a framebuffer object must be bound",
        (_, Some(Slot::DrawBuffers(_) | Slot::ReadBuffer(_))) => BUFFER_NAMES,
        (_, Some(Slot::Uniform(0, _))) => "a program must be in use",
        (_, Some(Slot::Uniform(..))) => "the call must suit the type and size of the uniform at that location",
        ("glGetUniformLocation" | "glUseProgram", _) => "it takes a program that is linked",
        ("glBindTexture", _) => "a texture comes from `glGenTextures`, and keeps the target that it was first bound to",
        ("glBindBuffer" | "glBindVertexArray" | "glBindFramebuffer" | "glBindRenderbuffer" | "glBindSampler", _) => {
            "the name must come from the matching `glGen` function"
        }
        ("glGenerateMipmap", _) => "the texture that is bound to that target must have all its images, of one size",
        _ if name.starts_with("glTexSubImage") => {
            "the texture must have an image or storage already, in a format that suits the data"
        }
        _ if name.starts_with("glTexImage") && call.first("internalformat") != call.first("format") => {
            "the internal format, the format and the type must suit each other, and the texture must not have storage"
        }
        _ => return None,
    })
}
