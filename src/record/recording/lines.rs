//! The line of the reader's own code that each call comes from: by apitrace's backtraces, or by `envmap.h`'s marks.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::call::Call;
pub use super::call::Location;

/// Loaders stand between the reader's line and GL, and may have lines of their own.
const LOADERS: [&str; 4] = ["glad.c", "gl.c", "glew.c", "bindings.rs"];
/// What these call on their own belongs to the line that called them.
const LIBRARIES: [&str; 3] = ["SOIL_", "glfw", "glewInit"];

#[derive(Clone, Default)]
pub struct StackFrame {
    pub function: Arc<str>,
    pub file: Arc<str>,
    pub line: u32,
    pub is_in_a_window_library: bool,
}

/// `module` is the executable itself where the library is linked statically.
pub fn is_window_library(module: &str, function: &str) -> bool {
    let is_shared = ["/libglfw", "/libglut"].iter().any(|name| module.contains(name));
    is_shared || function.trim_start_matches('_').starts_with("glfw")
}

/// The reader's own part of a backtrace. Both run from the innermost call outward.
pub fn readers_lines(stack: &[&StackFrame]) -> Vec<Location> {
    let is_library = |frame: &&StackFrame| LIBRARIES.iter().any(|start| frame.function.starts_with(start));
    let is_readers = |frame: &&&StackFrame| {
        let is_loader = Path::new(&*frame.file).file_name().is_some_and(|name| LOADERS.iter().any(|it| name == *it));
        let is_systems = frame.file.starts_with("/usr/")
            || frame.file.starts_with("/rustc/")
            || frame.function.starts_with("__libc");
        frame.line > 0 && !is_loader && !is_systems && !frame.file.ends_with("envmap.h")
    };
    // GLFW also calls back into the reader's code, so only the libraries that come before that are passed over.
    let own_start =
        stack.iter().position(|frame| frame.function.starts_with("glfwPoll") || frame.function.starts_with("glfwWait"));
    let inner = &stack[..own_start.unwrap_or(stack.len())];
    let outside = inner.iter().rposition(is_library).map_or(0, |index| index + 1);
    inner[outside..]
        .iter()
        .filter(is_readers)
        .map(|frame| Location { file: frame.file.clone(), line: frame.line })
        .collect()
}

/// The lines that a program reaches from more than one place. Such a line alone does not tell which object a call is for.
#[derive(Default)]
pub struct Helpers {
    first_callers: HashMap<Location, Location>,
    shared: HashSet<Location>,
}

impl Helpers {
    pub fn note(&mut self, call: &Call) {
        for [line, caller] in call.lines.array_windows() {
            if self.first_callers.entry(line.clone()).or_insert_with(|| caller.clone()) != caller {
                self.shared.insert(line.clone());
            }
        }
    }

    /// The callers that tell something, innermost first: those up to the outermost helper, or to another file.
    pub fn callers_of(&self, call: &Call) -> Vec<Location> {
        let tells = |[line, caller]: &[Location; 2]| self.shared.contains(line) || line.file != caller.file;
        let count = call.lines.array_windows().rposition(tells).map_or(0, |index| index + 1);
        call.lines.iter().skip(1).take(count).cloned().collect()
    }
}

#[derive(Default)]
pub struct Marks {
    /// For the next call of each function.
    waiting: HashMap<String, Location>,
    /// That of SOIL2's loader, if it was the last to be marked.
    library: Option<Location>,
}

impl Marks {
    /// True if the call was a mark, and no call of the program's own.
    pub fn take(&mut self, call: &Call) -> bool {
        let Some((function, location)) = Self::read(call) else { return false };
        self.library = None;
        if function.starts_with("SOIL_") {
            self.library = Some(location);
        } else {
            self.waiting.insert(function.replacen("__glew", "gl", 1), location);
        }
        true
    }

    fn read(call: &Call) -> Option<(String, Location)> {
        let text = call.arguments.last().filter(|_| call.name() == "glDebugMessageInsert")?.text();
        let (function, rest) = text.strip_prefix("envmap.h ")?.split_once(' ')?;
        let (line, file) = rest.split_once(' ')?;
        Some((function.to_owned(), Location { file: file.into(), line: line.parse().ok()? }))
    }

    pub fn location_of(&mut self, call: &Call) -> Option<Location> {
        if call.is_swap() {
            self.library = None;
        }
        if call.is_fake { None } else { self.waiting.remove(call.name()).or_else(|| self.library.clone()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(stack: &[(&str, &str, u32)]) -> Vec<u32> {
        let frames: Vec<StackFrame> = stack
            .iter()
            .map(|&(function, file, line)| StackFrame {
                function: function.into(),
                file: file.into(),
                line,
                ..StackFrame::default()
            })
            .collect();
        readers_lines(&frames.iter().collect::<Vec<_>>()).iter().map(|location| location.line).collect()
    }

    #[test]
    fn a_call_inside_a_library_belongs_to_the_line_that_led_to_it() {
        let through_soil = [
            ("createMipmaps", "SOIL2.c", 1),
            ("SOIL_load_OGL_cubemap", "SOIL2.c", 2),
            ("loadCubeMap", "Utils.cpp", 3),
            ("main", "main.cpp", 4),
            ("__libc_start_main", "../csu/libc-start.c", 5),
        ];
        assert_eq!(lines(&through_soil), [3, 4]);
        assert_eq!(
            lines(&[("resized", "main.cpp", 1), ("", "", 0), ("glfwPollEvents", "", 0), ("main", "main.cpp", 2)]),
            [1]
        );
    }
}
