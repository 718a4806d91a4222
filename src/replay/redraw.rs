//! Draws any `FrameCapture`, on a context of its own.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::rc::Rc;

use anyhow::Result;
use gl::types::{GLenum, GLuint};
use image::RgbImage;
use nalgebra_glm::{Mat4, Vec4, vec4};

use super::textures::{Binding, Images};
use super::uniforms::{self, Uniform};
use super::{Clears, Draw, FrameCapture, Shaders, Vertices, feedback};
use crate::assets::shader::ShaderStage;
use crate::book::gl_objects::{Buffer, Program, Texture, VertexArray, pointer_to, size_of_data};
use crate::program::attributes::Attribute;
use crate::program::linked::write_uniform;
use crate::system::context::Offscreen;
use crate::system::framebuffer;
use crate::system::gl_query::check_errors;

const MOST_KEPT: usize = 8;

/// What has been made from the last few shared values.
struct Cache<K, V>(Vec<(Rc<K>, Rc<V>)>);

impl<K, V> Cache<K, V> {
    fn get(&mut self, key: &Rc<K>, make: impl FnOnce() -> V) -> Rc<V> {
        let entry = match self.0.iter().position(|(known, _)| Rc::ptr_eq(known, key)) {
            Some(index) => self.0.remove(index),
            None => (key.clone(), Rc::new(make())),
        };
        self.0.truncate(MOST_KEPT);
        self.0.insert(0, entry);
        self.0[0].1.clone()
    }
}

/// A program and its uniforms, if it links.
type Built = Option<(Program, Vec<Uniform>)>;

fn build(sources: &[(ShaderStage, String)], captured: &[String]) -> Built {
    let program = feedback::link(sources, captured)?;
    let uniforms = uniforms::list(program.id());
    Some((program, uniforms))
}

pub struct Redrawer {
    programs: Cache<Shaders, Built>,
    vertex_stages: Cache<Shaders, Built>,
    textures: Cache<Images, Texture>,
    context: Offscreen,
}

impl Drop for Redrawer {
    fn drop(&mut self) {
        self.context.make_current();
    }
}

impl Redrawer {
    pub fn new() -> Result<Self> {
        Self::with_samples(1)
    }

    pub fn with_samples(samples: u32) -> Result<Self> {
        let context = Offscreen::new((1, 1), samples)?;
        Ok(Self { programs: Cache(Vec::new()), vertex_stages: Cache(Vec::new()), textures: Cache(Vec::new()), context })
    }

    pub fn picture(&mut self, capture: &FrameCapture) -> Result<RgbImage> {
        self.context.resize(capture.size)?;
        // Depth that a frame writes and never clears is left from the frame before, and hides what comes.
        let all_clears = capture.draws.iter().map(|draw| draw.cleared_before).chain([capture.cleared_at_end]);
        let is_written = capture.draws.iter().any(|draw| draw.state.depth.is_tested && draw.state.depth.is_written);
        let left_over = all_clears.filter_map(|clears| clears.depth).next_back().unwrap_or(f32::from(!is_written));
        clear(Clears { colour: Some([0.0; 4]), depth: Some(left_over), masked_depth: None });
        for draw in &capture.draws {
            clear(draw.cleared_before);
            self.draw(draw);
        }
        clear(capture.cleared_at_end);
        let picture = framebuffer::read_colour(capture.size);
        // The reader's values may be ones that GL refuses, and the picture shows that already.
        let _ = check_errors("");
        Ok(picture)
    }

    /// The names of the uniforms that the shaders use. `None` if they do not link.
    pub fn uniforms_of(&mut self, shaders: &Rc<Shaders>) -> Option<Vec<Uniform>> {
        self.context.make_current();
        let built = self.programs.get(shaders, || build(&shaders.sources, &[]));
        built.as_ref().as_ref().map(|(_, uniforms)| uniforms.clone())
    }

    fn draw(&mut self, draw: &Draw) {
        let built = self.programs.get(&draw.shaders, || build(&draw.shaders.sources, &[]));
        let Some((program, targets)) = built.as_ref().as_ref().filter(|_| !draw.was_refused && !draw.skip) else {
            return;
        };
        let _blocks = uniforms::write(program.id(), targets, &draw.uniforms);
        let mut in_use = Vec::new();
        for (unit, binding @ Binding { sampler, .. }) in (0..).zip(&draw.textures) {
            unsafe { gl::ActiveTexture(gl::TEXTURE0 + unit) };
            // The same images may be filtered in two ways, but never within one draw.
            let texture = self.textures.get(&binding.images, || binding.images.upload(sampler.target));
            unsafe { gl::BindTexture(sampler.target, texture.id()) };
            for (&name, &value) in &sampler.sampling {
                unsafe { gl::TexParameterf(sampler.target, name, value) };
            }
            if let Some(Uniform { place: uniforms::Place::Location(location), .. }) =
                targets.iter().find(|target| target.name == sampler.name)
            {
                write_uniform(program.id(), *location, gl::INT, &[unit.into()]);
            }
            in_use.push(texture);
        }
        let _arrays = feed(program.id(), &draw.shaders, &draw.vertices);
        let is_tessellated = draw.shaders.sources.iter().any(|(stage, _)| *stage == ShaderStage::TessEvaluation);
        let mode: GLenum = match draw.vertices.mode {
            _ if is_tessellated => gl::PATCHES,
            gl::PATCHES => gl::TRIANGLES,
            mode => mode,
        };
        draw.state.apply();
        unsafe {
            gl::UseProgram(program.id());
            gl::DrawArrays(mode, 0, draw.vertices.count as i32);
        }
    }

    /// The matrix by which the draw's vertex shader really places a point, however it works that out.
    pub fn placement(&mut self, draw: &Draw) -> Option<Mat4> {
        self.context.make_current();
        let built = self.vertex_stages.get(&draw.shaders, || build_vertex_stage(&draw.shaders, "gl_Position"));
        let points = vec![vec4(1., 0., 0., 1.), vec4(0., 1., 0., 1.), vec4(0., 0., 1., 1.), Vec4::w()];
        let vertices = Vertices { count: 4, values: [(Attribute::Position, points)].into(), ..Vertices::default() };
        let &[x, y, z, origin] = &run_vertex_stage(&built, draw, &vertices)?[..] else { return None };
        Some(Mat4::from_columns(&[x - origin, y - origin, z - origin, origin]))
    }

    /// What the draw's vertex shader gives for each of `vertices`, in an output of up to four floats.
    pub fn vertex_output(
        &mut self,
        draw: &Draw,
        vertices: &Vertices,
        name: &str,
        components: usize,
    ) -> Option<Vec<Vec4>> {
        self.context.make_current();
        let packed = run_vertex_stage(&build_vertex_stage(&draw.shaders, name), draw, vertices)?;
        let floats: Vec<f32> = packed.iter().flatten().copied().collect();
        let unpack = |values: &[f32]| Vec4::from_fn(|index, _| values.get(index).copied().unwrap_or(0.0));
        Some(floats.chunks(components).take(vertices.count).map(unpack).collect())
    }
}

fn build_vertex_stage(shaders: &Shaders, captured: &str) -> Built {
    build(&[(ShaderStage::Vertex, shaders.source(ShaderStage::Vertex)?.to_owned())], &[captured.to_owned()])
}

fn run_vertex_stage(built: &Built, draw: &Draw, vertices: &Vertices) -> Option<Vec<Vec4>> {
    let (program, targets) = built.as_ref()?;
    let _objects =
        (uniforms::write(program.id(), targets, &draw.uniforms), feed(program.id(), &draw.shaders, vertices));
    Some(feedback::capture(program, 1, gl::POINTS, &|| unsafe { gl::DrawArrays(gl::POINTS, 0, vertices.count as i32) }))
}

fn clear(Clears { colour, depth, .. }: Clears) {
    unsafe {
        gl::Disable(gl::SCISSOR_TEST);
        gl::Disable(gl::RASTERIZER_DISCARD);
        gl::ColorMask(gl::TRUE, gl::TRUE, gl::TRUE, gl::TRUE);
        gl::DepthMask(gl::TRUE);
        // Not glClearBuffer, which on Mesa leaves a pbuffer's colour as it was.
        if let Some([red, green, blue, alpha]) = colour {
            gl::ClearColor(red, green, blue, alpha);
            gl::Clear(gl::COLOR_BUFFER_BIT);
        }
        if let Some(depth) = depth {
            gl::ClearDepthf(depth);
            gl::Clear(gl::DEPTH_BUFFER_BIT);
        }
    }
}

/// Gives each of the program's inputs the values of its kind.
fn feed(program: GLuint, shaders: &Shaders, vertices: &Vertices) -> (VertexArray, Vec<Buffer>) {
    let (vertex_array, mut buffers) = (VertexArray::generate(), Vec::new());
    unsafe { gl::BindVertexArray(vertex_array.id()) };
    for (name, _, attribute) in &shaders.inputs {
        let name = CString::new(name.as_str()).unwrap_or_default();
        let location = GLuint::try_from(unsafe { gl::GetAttribLocation(program, name.as_ptr()) });
        let (Ok(location), Some(values)) = (location, vertices.values.get(attribute)) else { continue };
        let buffer = Buffer::generate();
        unsafe {
            gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
            gl::BufferData(gl::ARRAY_BUFFER, size_of_data(values), pointer_to(values), gl::STREAM_DRAW);
            gl::VertexAttribPointer(location, 4, gl::FLOAT, gl::FALSE, 0, std::ptr::null());
            gl::EnableVertexAttribArray(location);
        }
        buffers.push(buffer);
    }
    (vertex_array, buffers)
}
