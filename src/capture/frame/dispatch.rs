//! Makes a recorded call on the current context. Each function's own signature says how to pass its arguments.
#![allow(unsafe_code)]

use std::any::Any;
use std::ffi::{CString, c_char, c_void};
use std::ptr::null;

use crate::capture::recording::call::{Argument, Call};

/// Hands out a call's arguments in order, and keeps alive what they point to.
pub struct Arguments<'a> {
    rest: std::slice::Iter<'a, Argument>,
    /// How many numbers GL may read from a list: a matrix for each that the call counts.
    list_length: usize,
    kept: Vec<Box<dyn Any>>,
    /// Where `glGenBuffers` and its like write.
    pub new_names: Vec<u32>,
}

impl<'a> Arguments<'a> {
    /// `None` if the call claims more data than was recorded with it.
    pub fn of(call: &'a Call) -> Option<Self> {
        let counts =
            ["count", "n", "drawcount", "numAttachments"].map(|name| call.get(name).number().max(1.0) as usize);
        let count = counts.into_iter().max().unwrap_or(1);
        for argument in &call.arguments {
            match argument {
                Argument::Bytes(bytes) if call.get("size").number() > bytes.len() as f64 => return None,
                Argument::List(items) if count > items.len().max(1) => return None,
                _ => {}
            }
        }
        Some(Self {
            rest: call.arguments.iter(),
            list_length: 16 * count.min(1 << 16),
            kept: Vec::new(),
            new_names: Vec::new(),
        })
    }

    fn next<T: Parameter>(&mut self) -> T {
        const MISSING: &Argument = &Argument::Null;
        let argument = self.rest.next().unwrap_or(MISSING);
        T::from(argument, self)
    }

    fn keep<T: 'static>(&mut self, items: Vec<T>) -> *const T {
        let pointer = items.as_ptr();
        self.kept.push(Box::new(items));
        pointer
    }

    fn list<T: Parameter + 'static>(&mut self, argument: &Argument) -> *const T {
        let Argument::List(items) = argument else { return null() };
        let padded = items.iter().chain(std::iter::repeat(&Argument::Null)).take(self.list_length.max(items.len()));
        let items = padded.map(|item| T::from(item, self)).collect();
        self.keep(items)
    }
}

trait Parameter {
    fn from(argument: &Argument, all: &mut Arguments) -> Self;
}

macro_rules! numbers {
    ($($type:ty: $convert:expr;)*) => {$(
        impl Parameter for $type {
            fn from(argument: &Argument, _: &mut Arguments) -> Self {
                $convert(argument.number())
            }
        }

        impl Parameter for *const $type {
            fn from(argument: &Argument, all: &mut Arguments) -> Self {
                all.list(argument)
            }
        }
    )*};
}

numbers! {
    i32: |number: f64| number as i64 as i32;
    u32: |number: f64| number as i64 as u32;
    isize: |number: f64| number as isize;
    f32: |number: f64| number as f32;
    f64: |number: f64| number;
}

impl Parameter for u8 {
    fn from(argument: &Argument, _: &mut Arguments) -> Self {
        argument.int() as u8
    }
}

impl Parameter for *mut u32 {
    fn from(_: &Argument, all: &mut Arguments) -> Self {
        all.new_names = vec![0; all.list_length];
        all.new_names.as_mut_ptr()
    }
}

impl Parameter for *const c_char {
    fn from(argument: &Argument, all: &mut Arguments) -> Self {
        let text = if let Argument::Text(text) = argument { text.split('\0').next() } else { None };
        all.keep(CString::new(text.unwrap_or("")).unwrap_or_default().into_bytes_with_nul()).cast()
    }
}

/// Recorded data, or an offset into a buffer.
impl Parameter for *const c_void {
    fn from(argument: &Argument, _: &mut Arguments) -> Self {
        match argument {
            Argument::Bytes(bytes) => bytes.as_ptr().cast(),
            offset => offset.number() as usize as Self,
        }
    }
}

impl<T: 'static> Parameter for *const *const T
where
    *const T: Parameter,
{
    fn from(argument: &Argument, all: &mut Arguments) -> Self {
        all.list(argument)
    }
}

trait Returned {
    fn number(self) -> i64;
}

impl Returned for () {
    fn number(self) -> i64 {
        0
    }
}

impl Returned for u32 {
    fn number(self) -> i64 {
        self.into()
    }
}

impl Returned for i32 {
    fn number(self) -> i64 {
        self.into()
    }
}

macro_rules! invoke {
    ($name:ident, $arguments:ident, [$($place:tt)*]) => {
        gl::$name::is_loaded().then(|| unsafe { gl::$name($({ let $place: (); $arguments.next() }),*) }.number())
    };
}

macro_rules! functions {
    ($($places:tt $($name:ident)*;)*) => {
        /// The function's result, or 0 if it has none. `None` if it is not one of these.
        ///
        /// SAFETY: lists are padded and sizes checked in `Arguments`, and the caller sends pixels through a buffer,
        /// which the driver checks. Arrays in the program's own memory are read as far as apitrace recorded them.
        pub fn make(name: &str, arguments: &mut Arguments) -> Option<i64> {
            let name = name.strip_prefix("gl")?.trim_end_matches("ARB").trim_end_matches("EXT");
            match name {
                $($(stringify!($name) => invoke!($name, arguments, $places),)*)*
                _ => None,
            }
        }
    };
}

// By their number of arguments.
functions! {
    [] CreateProgram;
    [_] ActiveTexture BindVertexArray BlendEquation Clear ClearDepth ClearDepthf ClearStencil CompileShader
        CreateShader CullFace DeleteProgram DepthFunc DepthMask Disable DisableVertexAttribArray DrawBuffer Enable
        EnableVertexAttribArray FrontFace GenerateMipmap GenerateTextureMipmap LineWidth LinkProgram LogicOp PointSize
        PrimitiveRestartIndex ProvokingVertex ReadBuffer StencilMask UseProgram;
    [_ _] AttachShader BindBuffer BindFramebuffer BindRenderbuffer BindSampler BindTexture BindTextureUnit
        BlendEquationSeparate BlendFunc ClipControl CreateBuffers CreateFramebuffers CreateRenderbuffers CreateSamplers
        CreateVertexArrays DeleteBuffers DeleteFramebuffers DeleteRenderbuffers DeleteSamplers DeleteTextures
        DeleteVertexArrays DepthRange DepthRangef DisableVertexArrayAttrib Disablei DrawArraysIndirect DrawBuffers
        EnableVertexArrayAttrib Enablei GenBuffers GenFramebuffers GenRenderbuffers GenSamplers GenTextures
        GenVertexArrays GetUniformBlockIndex GetUniformLocation Hint NamedFramebufferDrawBuffer
        NamedFramebufferReadBuffer PatchParameterfv PatchParameteri PixelStorei PolygonMode PolygonOffset Uniform1f
        Uniform1i Uniform1ui VertexArrayElementBuffer VertexAttrib3fv VertexAttrib4fv VertexAttribBinding
        VertexAttribDivisor VertexBindingDivisor ViewportIndexedfv;
    [_ _ _] BindAttribLocation BindBufferBase BindFragDataLocation BindSamplers BindTextures ClearBufferfv
        CreateTextures DrawArrays DrawElementsIndirect NamedFramebufferDrawBuffers ProgramParameteri ProgramUniform1f
        ProgramUniform1i ProgramUniform1ui SamplerParameterf SamplerParameterfv SamplerParameteri SamplerParameteriv
        StencilFunc StencilOp TexParameterf TexParameterfv TexParameteri TexParameteriv TextureParameterf
        TextureParameterfv TextureParameteri TextureParameteriv Uniform1fv Uniform1iv Uniform2f Uniform2fv Uniform2i
        Uniform2iv Uniform3fv Uniform3iv Uniform4fv Uniform4iv UniformBlockBinding VertexArrayAttribBinding
        VertexArrayBindingDivisor GetProgramResourceLocation GetProgramResourceIndex;
    [_ _ _ _] BindVertexBuffer BlendColor BlendFuncSeparate BufferData BufferStorage BufferSubData ClearBufferfi
        ClearColor ClearNamedFramebufferfv ColorMask DrawArraysInstanced DrawElements FramebufferRenderbuffer
        FramebufferTexture MultiDrawArrays MultiDrawArraysIndirect NamedBufferData NamedBufferStorage
        NamedBufferSubData NamedFramebufferRenderbuffer NamedFramebufferTexture NamedRenderbufferStorage
        ProgramUniform1fv ProgramUniform1iv ProgramUniform2f ProgramUniform2fv ProgramUniform3fv ProgramUniform4fv
        RenderbufferStorage Scissor ShaderSource Uniform3f Uniform3i UniformMatrix2fv UniformMatrix3fv UniformMatrix4fv
        VertexAttrib3f Viewport;
    [_ _ _ _ _] BindBufferRange BindVertexBuffers CopyBufferSubData CopyNamedBufferSubData
        DrawArraysInstancedBaseInstance DrawElementsBaseVertex DrawElementsInstanced FramebufferTexture2D
        MultiDrawElements MultiDrawElementsIndirect NamedRenderbufferStorageMultisample ProgramUniform3f
        ProgramUniformMatrix3fv ProgramUniformMatrix4fv RenderbufferStorageMultisample TexStorage2D TextureStorage2D
        Uniform4f Uniform4i VertexArrayVertexBuffer VertexAttrib4f VertexAttribFormat VertexAttribIPointer
        ViewportIndexedf;
    [_ _ _ _ _ _] DrawElementsInstancedBaseInstance DrawElementsInstancedBaseVertex DrawRangeElements
        MultiDrawElementsBaseVertex ProgramUniform4f TexImage2DMultisample TexStorage2DMultisample
        TextureStorage2DMultisample VertexArrayAttribFormat VertexArrayVertexBuffers VertexAttribPointer;
    [_ _ _ _ _ _ _] DrawElementsInstancedBaseVertexBaseInstance DrawRangeElementsBaseVertex;
    [_ _ _ _ _ _ _ _ _] TexImage2D TexSubImage2D TextureSubImage2D;
    [_ _ _ _ _ _ _ _ _ _] BlitFramebuffer;
    [_ _ _ _ _ _ _ _ _ _ _] TextureSubImage3D;
    [_ _ _ _ _ _ _ _ _ _ _ _] BlitNamedFramebuffer;
}
