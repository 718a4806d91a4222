//! What a draw paints into: the window, or a framebuffer object with its attachments.
#![allow(unsafe_code)]

use gl::types::{GLenum, GLint, GLuint};

use super::texels::face_targets;
use crate::replay::bindings::{bound, target_of_texture, with_renderbuffer, with_texture};
use crate::replay::window::Window;
use crate::system::gl_query::answer;

/// GL promises this many colour attachments.
const COLOURS: u32 = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    pub framebuffer: GLuint,
    pub is_window: bool,
    /// `GL_FRAMEBUFFER_COMPLETE`, or why it is not.
    pub status: GLenum,
    pub size: (u32, u32),
    pub samples: u32,
    /// Each colour buffer, with a renderbuffer's format that can hold its values.
    pub colours: Vec<(GLenum, GLenum)>,
    /// The format of its depth and stencil buffer.
    pub depth: Option<GLenum>,
    /// Where the fragment shader's outputs go, in order.
    pub draw_buffers: Vec<GLenum>,
    pub textures: Vec<GLuint>,
    /// If it is incomplete: the first attachment that cannot be drawn into.
    pub flaw: Option<(GLenum, Flaw)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    TextureWithNoImage(GLuint),
    RenderbufferWithNoStorage,
    /// Colour where depth belongs, or the reverse.
    WrongFormat,
}

/// One attachment point of the framebuffer object that is bound for drawing.
#[derive(PartialEq, Eq, Hash)]
pub struct Attachment {
    point: GLenum,
    /// `GL_TEXTURE`, `GL_RENDERBUFFER` or `GL_NONE`.
    kind: GLenum,
    name: GLuint,
    level: GLint,
    /// A cube map's face, or 0.
    face: GLenum,
    /// `None` if all its layers are attached, or it has none.
    layer: Option<GLint>,
}

fn ask(point: GLenum, name: GLenum) -> GLint {
    answer(|out| unsafe { gl::GetFramebufferAttachmentParameteriv(gl::DRAW_FRAMEBUFFER, point, name, out) })
}

impl Attachment {
    fn at(point: GLenum) -> Self {
        let kind = ask(point, gl::FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) as GLenum;
        let name = if kind == gl::NONE { 0 } else { ask(point, gl::FRAMEBUFFER_ATTACHMENT_OBJECT_NAME) as GLuint };
        let of_texture = |name: GLenum| if kind == gl::TEXTURE { ask(point, name) } else { 0 };
        let face = of_texture(gl::FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE) as GLenum;
        let is_layered = of_texture(gl::FRAMEBUFFER_ATTACHMENT_LAYERED) != 0;
        let layer = (!is_layered).then(|| of_texture(gl::FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER));
        let level = of_texture(gl::FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL);
        Self { point, kind, name, level, face: if is_layered { 0 } else { face }, layer }
    }

    /// Empty points too. There are none if framebuffer 0 is bound.
    pub fn all() -> Vec<Self> {
        if bound(gl::DRAW_FRAMEBUFFER_BINDING) == 0 {
            return Vec::new();
        }
        let points = (gl::COLOR_ATTACHMENT0..gl::COLOR_ATTACHMENT0 + COLOURS)
            .chain([gl::DEPTH_ATTACHMENT, gl::STENCIL_ATTACHMENT]);
        points.map(Self::at).collect()
    }

    pub fn attach(&self) {
        let &Self { point, kind, name, level, face, layer } = self;
        let has_layers = || {
            matches!(target_of_texture(name), Some(gl::TEXTURE_3D | gl::TEXTURE_2D_ARRAY | gl::TEXTURE_CUBE_MAP_ARRAY))
        };
        unsafe {
            match layer {
                _ if kind != gl::TEXTURE => {
                    gl::FramebufferRenderbuffer(gl::DRAW_FRAMEBUFFER, point, gl::RENDERBUFFER, name)
                }
                _ if face != 0 => gl::FramebufferTexture2D(gl::DRAW_FRAMEBUFFER, point, face, name, level),
                Some(layer) if has_layers() => {
                    gl::FramebufferTextureLayer(gl::DRAW_FRAMEBUFFER, point, name, level, layer)
                }
                _ => gl::FramebufferTexture(gl::DRAW_FRAMEBUFFER, point, name, level),
            }
        }
    }

    fn size(&self) -> Option<(u32, u32)> {
        let [width, height] = if self.kind == gl::RENDERBUFFER {
            let ask = |name| answer(|out| unsafe { gl::GetRenderbufferParameteriv(gl::RENDERBUFFER, name, out) });
            with_renderbuffer(self.name, || [gl::RENDERBUFFER_WIDTH, gl::RENDERBUFFER_HEIGHT].map(ask))
        } else {
            let target = target_of_texture(self.name)?;
            let face = *face_targets(target).start();
            let ask = |name| answer(|out| unsafe { gl::GetTexLevelParameteriv(face, self.level, name, out) });
            with_texture(target, self.name, || [gl::TEXTURE_WIDTH, gl::TEXTURE_HEIGHT].map(ask))
        };
        Some((width as u32, height as u32))
    }

    fn flaw(&self) -> Option<Flaw> {
        let has_depth = || ask(self.point, gl::FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE) > 0;
        match (self.size().is_none_or(|(width, height)| width * height == 0), self.kind) {
            (true, gl::TEXTURE) => Some(Flaw::TextureWithNoImage(self.name)),
            (true, _) => Some(Flaw::RenderbufferWithNoStorage),
            _ if self.point == gl::STENCIL_ATTACHMENT => None,
            _ => (has_depth() != (self.point == gl::DEPTH_ATTACHMENT)).then_some(Flaw::WrongFormat),
        }
    }

    fn format(&self) -> GLenum {
        let ask = |name: GLenum| ask(self.point, name);
        let number_type = ask(gl::FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE) as GLenum;
        let has_stencil = ask(gl::FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE) > 0;
        match (ask(gl::FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE), number_type) {
            (1.., gl::FLOAT) if has_stencil => gl::DEPTH32F_STENCIL8,
            (1.., gl::FLOAT) => gl::DEPTH_COMPONENT32F,
            _ if has_stencil => gl::DEPTH24_STENCIL8,
            (16, _) => gl::DEPTH_COMPONENT16,
            (32, _) => gl::DEPTH_COMPONENT32,
            (1.., _) => gl::DEPTH_COMPONENT24,
            (_, gl::INT) => gl::RGBA32I,
            (_, gl::UNSIGNED_INT) => gl::RGBA32UI,
            (_, gl::UNSIGNED_NORMALIZED) if ask(gl::FRAMEBUFFER_ATTACHMENT_RED_SIZE) <= 8 => gl::RGBA8,
            _ => gl::RGBA32F,
        }
    }
}

pub fn attached_textures() -> Vec<GLuint> {
    Attachment::all().iter().filter(|it| it.kind == gl::TEXTURE).map(|it| it.name).collect()
}

pub fn read_draw_buffers() -> Vec<GLenum> {
    let mut buffers: Vec<GLenum> = (0..COLOURS).map(|index| bound(gl::DRAW_BUFFER0 + index)).collect();
    buffers.truncate(buffers.iter().rposition(|&buffer| buffer != gl::NONE).map_or(0, |last| last + 1));
    buffers
}

pub fn set_draw_buffers(buffers: &[GLenum]) {
    match buffers {
        [] => unsafe { gl::DrawBuffer(gl::NONE) },
        &[only] => unsafe { gl::DrawBuffer(only) },
        _ => unsafe { gl::DrawBuffers(buffers.len() as i32, buffers.as_ptr()) },
    }
}

impl Target {
    /// The one that is bound for drawing.
    pub fn read(window: &Window) -> Self {
        let mut target = Self {
            framebuffer: bound(gl::DRAW_FRAMEBUFFER_BINDING),
            is_window: window.is_bound(),
            status: unsafe { gl::CheckFramebufferStatus(gl::DRAW_FRAMEBUFFER) },
            samples: bound(gl::SAMPLES).max(1),
            draw_buffers: read_draw_buffers(),
            ..Self::default()
        };
        if target.is_window {
            let (colours, depth) = (vec![(window.buffer, gl::RGBA8)], window.has_depth.then_some(window.depth_format));
            return Self { size: window.size, colours, depth, ..target };
        }
        for attachment in Attachment::all().iter().filter(|it| it.kind != gl::NONE) {
            let (width, height) = attachment.size().unwrap_or_default();
            target.size = if target.size == (0, 0) {
                (width, height)
            } else {
                (width.min(target.size.0), height.min(target.size.1))
            };
            target.textures.extend((attachment.kind == gl::TEXTURE).then_some(attachment.name));
            if !target.is_complete() && target.flaw.is_none() {
                target.flaw = attachment.flaw().map(|flaw| (attachment.point, flaw));
            }
            match attachment.point {
                gl::DEPTH_ATTACHMENT => target.depth = Some(attachment.format()),
                gl::STENCIL_ATTACHMENT => {}
                point => target.colours.push((point, attachment.format())),
            }
        }
        target
    }

    pub fn is_offscreen(&self) -> bool {
        !self.is_window
    }

    pub fn is_complete(&self) -> bool {
        self.status == gl::FRAMEBUFFER_COMPLETE
    }

    /// A viewport that covers as much of a target of another size as `viewport` does of this one.
    pub fn scaled(&self, viewport: &[f64], (width, height): (u32, u32)) -> Vec<f64> {
        if self.size.0 * self.size.1 == 0 || width * height == 0 {
            return viewport.to_vec();
        }
        let sides = [(width, self.size.0), (height, self.size.1)].repeat(2);
        viewport.iter().zip(sides).map(|(value, (new, old))| value * f64::from(new) / f64::from(old)).collect()
    }
}
