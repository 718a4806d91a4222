//! Calls a GL function by its name. Each function's own signature says how to pass a recorded call's arguments.
#![allow(unsafe_code)]

use std::any::Any;
use std::ffi::{CString, c_char, c_void};

use crate::record::recording::call::Argument;

/// The most items that a call may claim for a list.
const MAX_COUNT: usize = 1 << 16;

/// Hands out a call's arguments in order, and keeps alive what they point to.
pub struct Arguments<'a> {
    rest: std::slice::Iter<'a, Argument>,
    /// The largest of the call's `GLint`s and `GLsizei`s. A list's length is one of them.
    largest: usize,
    kept: Vec<Box<dyn Any>>,
    /// Set when a list's length may be past `MAX_COUNT`. The call is then not made.
    is_too_long: bool,
    /// Where `glGenBuffers` and its like write.
    pub new_names: Vec<u32>,
}

impl<'a> Arguments<'a> {
    pub fn new(all: &'a [Argument]) -> Self {
        // Only glMultiDraw's count comes after its lists, as the fourth or fifth argument.
        let later = all.iter().skip(3).take(2);
        let largest = later.map(|it| it.int() as i32).fold(1, i32::max) as usize;
        Self { rest: all.iter(), largest, kept: Vec::new(), is_too_long: false, new_names: Vec::new() }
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

    /// As many items as GL could read or write, whatever the call claims: a matrix for each.
    fn room(&mut self) -> usize {
        self.is_too_long |= self.largest > MAX_COUNT;
        16 * self.largest.min(MAX_COUNT)
    }

    fn list<T: Parameter + 'static>(&mut self, argument: &Argument) -> *const T {
        let (room, recorded, largest) = (self.room(), argument.items(), self.largest);
        let mut items: Vec<T> = recorded.iter().map(|item| T::from(item, self)).collect();
        let zero = T::from(&Argument::Null, self);
        self.largest = largest;
        items.resize(room.max(recorded.len()), zero);
        self.keep(items)
    }
}

trait Parameter: Copy {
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
    u32: |number: f64| number as i64 as u32;
    isize: |number: f64| number as isize;
    f32: |number: f64| number as f32;
    f64: |number: f64| number;
}

impl Parameter for i32 {
    fn from(argument: &Argument, all: &mut Arguments) -> Self {
        all.largest = all.largest.max((argument.int() as i32).max(0) as usize);
        argument.int() as i32
    }
}

impl Parameter for *const i32 {
    fn from(argument: &Argument, all: &mut Arguments) -> Self {
        all.list(argument)
    }
}

impl Parameter for u8 {
    fn from(argument: &Argument, _: &mut Arguments) -> Self {
        argument.int() as u8
    }
}

impl Parameter for *mut u32 {
    fn from(_: &Argument, all: &mut Arguments) -> Self {
        all.new_names = vec![0; all.room()];
        all.new_names.as_mut_ptr()
    }
}

impl Parameter for *const c_char {
    fn from(argument: &Argument, all: &mut Arguments) -> Self {
        let text = if let Argument::Text(text) = argument { text.split('\0').next() } else { None };
        all.keep(CString::new(text.unwrap_or("")).unwrap_or_default().into_bytes_with_nul()).cast()
    }
}

/// Always an offset into a buffer, and never an address of ours.
impl Parameter for *const c_void {
    fn from(argument: &Argument, _: &mut Arguments) -> Self {
        std::ptr::without_provenance(argument.number() as usize)
    }
}

impl Parameter for *const *const c_void {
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
    ($name:ident, $arguments:ident, [$($place:ident)*]) => {{
        $(let $place = $arguments.next();)*
        // SAFETY: each list has all the room that the call can claim. The caller answers for offsets.
        (gl::$name::is_loaded() && !$arguments.is_too_long).then(|| unsafe { gl::$name($($place),*) }.number())
    }};
}

macro_rules! functions {
    ($($places:tt $($name:ident)*;)*) => {
        /// The function's result, or 0 if it has none. `None` if it is not one of these. `name` has no `gl`.
        ///
        /// # Safety
        /// A buffer must be bound wherever the call gives an offset, and behind each enabled attribute of a draw.
        /// GL would otherwise take the offset for an address.
        pub unsafe fn call(name: &str, arguments: &mut Arguments) -> Option<i64> {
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
    [a] ActiveTexture BindVertexArray BlendEquation Clear ClearDepth ClearDepthf ClearStencil CompileShader
        CreateShader CullFace DeleteProgram DepthFunc DepthMask Disable DisableVertexAttribArray DrawBuffer Enable
        EnableVertexAttribArray FrontFace GenerateMipmap GenerateTextureMipmap LineWidth LinkProgram LogicOp
        MemoryBarrier MinSampleShading PointSize PrimitiveRestartIndex ProvokingVertex ReadBuffer StencilMask
        UseProgram;
    [a b] AttachShader BindBuffer BindFramebuffer BindRenderbuffer BindSampler BindTexture BindTextureUnit
        BlendEquationSeparate BlendFunc ClipControl CreateBuffers CreateFramebuffers CreateRenderbuffers CreateSamplers
        CreateVertexArrays DeleteBuffers DeleteFramebuffers DeleteRenderbuffers DeleteSamplers DeleteTextures
        DeleteVertexArrays DepthRange DepthRangef DisableVertexArrayAttrib Disablei DrawArraysIndirect DrawBuffers
        EnableVertexArrayAttrib Enablei GenBuffers GenFramebuffers GenRenderbuffers GenSamplers GenTextures
        GenVertexArrays GetUniformBlockIndex GetUniformLocation Hint NamedFramebufferDrawBuffer
        NamedFramebufferReadBuffer PatchParameterfv PatchParameteri PixelStorei PointParameterf PointParameteri
        PolygonMode PolygonOffset SampleCoverage StencilMaskSeparate Uniform1d Uniform1f Uniform1i Uniform1ui
        VertexArrayElementBuffer VertexAttrib1f VertexAttrib2fv VertexAttrib3fv VertexAttrib4fv VertexAttribBinding
        VertexAttribDivisor VertexBindingDivisor ViewportIndexedfv;
    [a b c] BindAttribLocation BindBufferBase BindFragDataLocation BindSamplers BindTextures BlendFunci ClearBufferfv
        ClearBufferiv ClearBufferuiv CreateTextures DispatchCompute DrawArrays DrawElementsIndirect
        GetProgramResourceIndex GetProgramResourceLocation NamedFramebufferDrawBuffers ProgramParameteri
        ProgramUniform1f ProgramUniform1i ProgramUniform1ui SamplerParameterf SamplerParameterfv SamplerParameteri
        SamplerParameteriv ShaderStorageBlockBinding StencilFunc StencilOp TexBuffer TexParameterf TexParameterfv
        TexParameteri TexParameteriv TextureParameterf TextureParameterfv TextureParameteri TextureParameteriv
        Uniform1fv Uniform1iv Uniform1uiv Uniform2f Uniform2fv Uniform2i Uniform2iv Uniform2ui Uniform2uiv Uniform3fv
        Uniform3iv Uniform3uiv Uniform4fv Uniform4iv Uniform4uiv UniformBlockBinding VertexArrayAttribBinding
        VertexArrayBindingDivisor VertexAttrib2f;
    [a b c d] BindVertexBuffer BlendColor BlendFuncSeparate ClearBufferfi ClearColor ClearNamedFramebufferfv ColorMask
        DrawArraysInstanced DrawElements FramebufferRenderbuffer FramebufferTexture MultiDrawArrays
        MultiDrawArraysIndirect NamedFramebufferRenderbuffer NamedFramebufferTexture NamedRenderbufferStorage
        ProgramUniform1fv ProgramUniform1iv ProgramUniform2f ProgramUniform2fv ProgramUniform2i ProgramUniform3fv
        ProgramUniform4fv RenderbufferStorage Scissor StencilFuncSeparate StencilOpSeparate TexStorage1D Uniform3f
        Uniform3i Uniform3ui UniformMatrix2fv UniformMatrix3fv UniformMatrix3x4fv UniformMatrix4fv UniformMatrix4x3fv
        VertexAttrib3f VertexAttribIFormat Viewport;
    [a b c d e] BindBufferRange BindVertexBuffers ColorMaski CopyBufferSubData CopyNamedBufferSubData
        DrawArraysInstancedBaseInstance DrawElementsBaseVertex DrawElementsInstanced FramebufferTexture2D
        FramebufferTextureLayer MultiDrawElements MultiDrawElementsIndirect NamedRenderbufferStorageMultisample
        ProgramUniform3f ProgramUniform3i ProgramUniformMatrix3fv ProgramUniformMatrix4fv
        RenderbufferStorageMultisample TexStorage2D TextureStorage2D Uniform4f Uniform4i Uniform4ui
        VertexArrayAttribIFormat VertexArrayVertexBuffer VertexAttrib4f VertexAttribFormat VertexAttribIPointer
        ViewportIndexedf;
    [a b c d e f] DrawElementsInstancedBaseInstance DrawElementsInstancedBaseVertex DrawRangeElements
        FramebufferTexture3D MultiDrawElementsBaseVertex ProgramUniform4f TexImage2DMultisample TexStorage2DMultisample
        TexStorage3D TextureStorage2DMultisample TextureStorage3D VertexArrayAttribFormat VertexArrayVertexBuffers
        VertexAttribPointer;
    [a b c d e f g] BindImageTexture DrawElementsInstancedBaseVertexBaseInstance DrawRangeElementsBaseVertex
        TexSubImage1D;
    [a b c d e f g h] CompressedTexImage2D CopyTexImage2D CopyTexSubImage2D TexImage1D;
    [a b c d e f g h i] CompressedTexSubImage2D TexImage2D TexSubImage2D TextureSubImage2D;
    [a b c d e f g h i j] BlitFramebuffer TexImage3D;
    [a b c d e f g h i j k] TexSubImage3D TextureSubImage3D;
    [a b c d e f g h i j k l] BlitNamedFramebuffer;
}
