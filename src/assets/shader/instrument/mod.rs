//! Copies of a shader that do a little more than it does. Its own expressions stay as they are, with text put around
//! them, and a new `main` calls its own.

pub mod budget;
pub mod log;
mod lookups;
pub mod loud_nan;
pub mod trace;

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::glsl::{Layout, Numeric, Scalar, Shader, Storage, Type};
use super::{BUILT_IN, ShaderStage, Source, Stage};

/// How every name that is added begins.
pub const PREFIX: &str = "envmap_";

/// How a shader gets its news to the host.
#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    StorageBuffer,
    /// OpenGL 4.1 has no storage buffers.
    Colour,
}

/// The output that reaches the picture.
#[derive(Clone)]
pub struct ColourOutput {
    pub name: String,
    pub ty: Numeric,
}

impl ColourOutput {
    /// `is_first` asks the driver whether an output is at location 0.
    pub fn of(shader: &Shader, is_first: impl Fn(&str) -> bool) -> Option<Self> {
        if shader.mentions("gl_FragColor") {
            return Some(Self { name: "gl_FragColor".into(), ty: Numeric::vector(Scalar::Float, 4) });
        }
        let outputs = || shader.globals_with(Storage::Out).filter(|output| !output.name.starts_with("gl_"));
        // A driver forgets an output that is set only after an endless loop.
        let by_the_text = || outputs().find(|output| matches!(output.location, Layout::Absent | Layout::Number(0)));
        let output = outputs().find(|output| is_first(&output.name)).or_else(by_the_text)?;
        match &output.ty {
            Type::Array { element, .. } => Some(Self { name: format!("{}[0]", output.name), ty: element.numeric()? }),
            ty => Some(Self { name: output.name.clone(), ty: ty.numeric()? }),
        }
    }

    fn as_vec4(&self) -> String {
        format!("vec4({}{})", self.name, [", 0, 0, 1", ", 0, 1", ", 1", ""][self.ty.rows - 1])
    }

    /// A statement that sets it to a `vec4`.
    fn set(&self, colour: &str) -> String {
        format!("{} = {}({colour});", self.name, self.ty)
    }
}

/// Has every fragment pass, whatever its shader would have done.
pub fn skip_the_fragment_shader(stages: &mut [Rewrite]) {
    for rewrite in stages {
        budget::limit(rewrite, &budget::WINDOW_BUDGET.to_string(), 1);
        if rewrite.stage.kind == ShaderStage::Fragment {
            rewrite.at_start +=
                if rewrite.shader.mentions("gl_FragDepth") { "gl_FragDepth = 0.0; return;" } else { "return;" };
        }
    }
}

/// Has the fragment shader go on where it would discard.
pub fn never_discard(stages: &mut [Rewrite]) {
    for rewrite in stages {
        budget::limit(rewrite, &budget::WINDOW_BUDGET.to_string(), 1);
        let shader = rewrite.shader;
        for discard in shader.statements.iter().filter(|statement| statement.is_discard) {
            rewrite.replace(&discard.range, ";");
        }
    }
}

/// Text to put in. Sorted, the pieces at one place nest as their ranges do.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Insertion {
    at: usize,
    /// What ends at a place comes before what starts there.
    starts: bool,
    order: (isize, isize),
    text: String,
}

pub struct Rewrite<'a> {
    pub stage: &'a Stage,
    pub shader: &'a Shader,
    insertions: Vec<Insertion>,
    removals: Vec<Range<usize>>,
    /// Wanted where the shader's version is before 4.30.
    extensions: BTreeSet<&'static str>,
    /// Declarations before the shader's own.
    prelude: String,
    declared: HashSet<String>,
    /// Statements before and after its `main`.
    at_start: String,
    at_end: String,
}

impl<'a> Rewrite<'a> {
    /// `None` if our parser cannot read it.
    pub fn of(stage: &'a Stage) -> Option<Self> {
        let shader = stage.shader.as_ref().ok()?;
        let (insertions, removals, extensions, prelude, declared, at_start, at_end) = Default::default();
        let mut rewrite = Self { stage, shader, insertions, removals, extensions, prelude, declared, at_start, at_end };
        // It must be redeclared before anything reads it, and the prelude does.
        if let Some(qualifiers) = shader.global("gl_FragCoord").and_then(|global| global.qualifiers.as_ref()) {
            rewrite.declare(&format!("{} vec4 gl_FragCoord;", stage.excerpt(qualifiers)));
        }
        for main in &shader.mains {
            rewrite.wrap(main, PREFIX, "");
        }
        for statement in shader.statements.iter().filter(|statement| statement.is_bare) {
            rewrite.wrap(&statement.range, "{ ", " }");
        }
        Some(rewrite)
    }

    /// Of two that wrap the same range, the later goes inside.
    fn wrap(&mut self, range: &Range<usize>, before: &str, after: &str) {
        let (length, count) = (range.len() as isize, self.insertions.len() as isize);
        self.insertions.push(Insertion { at: range.start, starts: true, order: (-length, count), text: before.into() });
        self.insertions.push(Insertion { at: range.end, starts: false, order: (length, -count), text: after.into() });
    }

    /// It goes inside whatever wraps the range, and after what has been appended before.
    fn append(&mut self, range: &Range<usize>, text: &str) {
        let order = (range.len() as isize, isize::MIN + self.insertions.len() as isize);
        self.insertions.push(Insertion { at: range.end, starts: false, order, text: text.into() });
    }

    fn replace(&mut self, range: &Range<usize>, text: &str) {
        self.wrap(range, text, "");
        self.removals.push(range.clone());
    }

    /// Adds a declaration to the prelude, unless it is there.
    fn declare(&mut self, declaration: &str) {
        if self.declared.insert(declaration.to_owned()) {
            self.prelude += declaration;
            self.prelude.push('\n');
        }
    }

    /// `declaration` is what the block holds.
    fn declare_buffer(&mut self, binding: u32, declaration: &str) {
        self.extensions.extend([
            "GL_ARB_shader_storage_buffer_object",
            "GL_ARB_shading_language_420pack",
            // It brings the word `coherent`.
            "GL_ARB_shader_image_load_store",
        ]);
        self.declare(&format!(
            "layout (std430, binding = {binding}) coherent buffer envmap_block{binding} {{ {declaration} }};"
        ));
    }

    /// What is added is written in desktop GLSL 3.30.
    fn heading(&self) -> String {
        let expanded = &self.shader.expanded;
        let mut heading = match expanded.version {
            310 | 320 => "#version 430\n".to_owned(),
            ..330 => "#version 330\n".to_owned(),
            _ => expanded.version_directive.clone(),
        };
        for extension in self.extensions.iter().filter(|_| expanded.version < 430) {
            heading += &format!("#extension {extension} : enable\n");
        }
        heading + &expanded.other_directives
    }

    pub fn finish(mut self) -> Source {
        let mut original = self.shader.expanded.text.clone();
        for range in &self.removals {
            original.replace_range(range.clone(), &" ".repeat(range.len()));
        }
        self.insertions.sort();
        let (mut text, mut copied) = (self.heading() + &self.prelude, 0);
        for Insertion { at, text: inserted, .. } in &self.insertions {
            text += &original[copied..*at];
            text += inserted;
            copied = *at;
        }
        let Self { at_start, at_end, .. } = &self;
        text += &format!("{}\nvoid main() {{\n{at_start}\nenvmap_main();\n{at_end}\n}}", &original[copied..]);
        Source::from_text(BUILT_IN, &text)
    }
}
