//! Which lines `#if` leaves out. The driver is asked, since only it knows every macro.

use super::linked;
use crate::assets::shader::{BUILT_IN, ShaderStage, Source, directive};

/// Blanks the lines that the driver skips, and the conditions themselves.
pub fn resolve(mut source: Source) -> Source {
    // The directives alone, and a uniform for each branch, which `main` reads if the branch is taken.
    let (mut skeleton, mut uniforms, mut reads) = (String::new(), String::new(), String::new());
    // Each line's branch, or `None` for a condition.
    let mut branch_of_line = Vec::new();
    let (mut branch, mut name) = (0, None);
    for line in &source.lines {
        name = name.or(directive(&line.code).map(|(name, _)| name));
        let is_a_condition = matches!(name, Some("if" | "ifdef" | "ifndef" | "elif" | "else" | "endif"));
        branch_of_line.push((!is_a_condition).then_some(branch));
        if name.is_some() {
            skeleton += &format!("{}\n", line.code);
        }
        if line.code.ends_with('\\') {
            continue;
        }
        name = None;
        if is_a_condition {
            branch += 1;
            skeleton += &format!("#define ENVMAP_TOOK{branch}\n");
            uniforms += &format!("uniform float branch{branch};\n");
            reads += &format!("#ifdef ENVMAP_TOOK{branch}\ngl_Position.x += branch{branch};\n#endif\n");
        }
    }
    if branch == 0 {
        return source;
    }
    let text = format!("{skeleton}{uniforms}void main() {{ gl_Position = vec4(0);\n{reads}}}");
    let Some(linked) = linked::link(&[(ShaderStage::Vertex, Source::from_text(BUILT_IN, &text))]).0 else {
        return source;
    };
    for (line, branch) in source.lines.iter_mut().zip(branch_of_line) {
        if branch.is_none_or(|branch| branch > 0 && linked.uniform(&format!("branch{branch}")).is_none()) {
            line.code.clear();
        }
    }
    source
}
