use gl::types::{GLenum, GLuint};
use stb_image::image::{LoadResult, load_with_depth};

use crate::{choose, location, makes};

const SIDE: usize = 256;

fn generate(make: unsafe fn(i32, *mut GLuint)) -> GLuint {
    let mut name = 0;
    unsafe { make(1, &mut name) };
    name
}

fn upload(target: GLenum, level: usize, side: usize, texels: &[u8]) {
    let (side, order) = (side as i32, choose("bgr", gl::BGR, gl::RGB));
    unsafe {
        gl::TexImage2D(
            target,
            level as i32,
            gl::RGB as i32,
            side,
            side,
            0,
            order,
            gl::UNSIGNED_BYTE,
            texels.as_ptr().cast(),
        )
    }
}

/// Each texel is the rounded mean of its square of the face.
fn shrunk(face: &[u8], level: usize) -> Vec<u8> {
    let (side, span) = (SIDE >> level, 1 << level);
    let mean = |at: usize| {
        let (x, y) = (at / 3 % side * span, at / 3 / side * span);
        let sum: usize =
            (0..span * span).map(|i| usize::from(face[((y + i / span) * SIDE + x + i % span) * 3 + at % 3])).sum();
        ((sum + span * span / 2) / (span * span)) as u8
    };
    (0..side * side * 3).map(mean).collect()
}

pub fn load(ring_program: GLuint) {
    let folder =
        if makes("own-files") { "cubeMap" } else { concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/skies/probe") };
    let mut names = ["xp", "xn", "yp", "yn", "zp", "zn"];
    names.swap(0, choose("faces-swapped", 4, 0));
    names[1] = choose("face-twice", "xp", "xn");
    let has_own_mipmaps = !makes("driver-mipmaps") && !makes("no-mipmaps");
    unsafe {
        gl::BindTexture(gl::TEXTURE_CUBE_MAP, generate(gl::GenTextures));
        gl::PixelStorei(gl::UNPACK_ALIGNMENT, 1);
        for (target, name) in (gl::TEXTURE_CUBE_MAP_POSITIVE_X..).zip(&names[..choose("face-missing", 5, 6)]) {
            let LoadResult::ImageU8(face) = load_with_depth(format!("{folder}/{name}.jpg"), 3, false) else {
                eprintln!("no {name}.jpg");
                std::process::exit(1)
            };
            for level in 0..if has_own_mipmaps { 9 } else { 1 } {
                upload(target, level, SIDE >> level, &shrunk(&face.data, level));
            }
        }
        if !has_own_mipmaps {
            gl::GenerateMipmap(choose("no-mipmaps", gl::TEXTURE_3D + 1, gl::TEXTURE_CUBE_MAP));
        }
        let filter = choose("nearest", gl::NEAREST, gl::LINEAR_MIPMAP_LINEAR) as i32;
        if makes("sampler") {
            let sampler = generate(gl::GenSamplers);
            gl::SamplerParameteri(sampler, gl::TEXTURE_MIN_FILTER, filter);
            gl::BindSampler(0, sampler);
        } else {
            gl::TexParameteri(gl::TEXTURE_CUBE_MAP, gl::TEXTURE_MIN_FILTER, filter);
        }
        if !makes("not-seamless") {
            gl::Enable(gl::TEXTURE_CUBE_MAP_SEAMLESS);
        }
        if makes("pattern") {
            gl::ActiveTexture(choose("wrong-unit", gl::TEXTURE2, gl::TEXTURE1));
            gl::BindTexture(gl::TEXTURE_2D, generate(gl::GenTextures));
            upload(gl::TEXTURE_2D, 0, 2, &[255, 0, 0, 0, 255, 0, 0, 0, 255, 90, 90, 90]);
            gl::GenerateMipmap(gl::TEXTURE_2D);
            gl::TexParameteri(
                gl::TEXTURE_2D,
                gl::TEXTURE_WRAP_S,
                choose("clamped", gl::CLAMP_TO_EDGE, gl::REPEAT) as i32,
            );
            gl::ProgramUniform1i(ring_program, location(ring_program, "pattern"), 1);
        }
    }
}

/// A framebuffer object of the window's size.
pub fn make_target() -> GLuint {
    let framebuffer = generate(gl::GenFramebuffers);
    let attachments = [(gl::COLOR_ATTACHMENT0, gl::RGBA8), (gl::DEPTH_ATTACHMENT, gl::DEPTH_COMPONENT24)];
    unsafe {
        gl::BindFramebuffer(gl::FRAMEBUFFER, framebuffer);
        for &(point, format) in &attachments[..choose("no-depth-buffer", 1, 2)] {
            let storage = generate(gl::GenRenderbuffers);
            gl::BindRenderbuffer(gl::RENDERBUFFER, storage);
            gl::RenderbufferStorage(gl::RENDERBUFFER, format, 200, 160);
            gl::FramebufferRenderbuffer(gl::FRAMEBUFFER, point, gl::RENDERBUFFER, storage);
        }
    }
    framebuffer
}
