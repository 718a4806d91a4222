//! Which lines `#if` leaves out. The driver is asked, since only it knows every macro.

use super::linked;
use crate::assets::shader::{ShaderStage, Source};

fn directive(code: &str) -> Option<&str> {
    code.trim_start().strip_prefix('#').map(str::trim_start)
}

/// Blanks the code that the driver skips, so that nothing takes a declaration there for a real one.
pub fn blank_skipped_lines(source: &mut Source) {
    // The directives alone, with a uniform after each branch that `main` reads if the branch is taken.
    let (mut skeleton, mut reads, mut branch_of_line) = (String::new(), String::new(), Vec::new());
    let (mut branch, mut is_continued, mut has_branched) = (0, false, false);
    for line in &source.lines {
        let is_directive = is_continued || directive(&line.code).is_some();
        if is_directive {
            skeleton += &format!("{}\n", line.code);
            has_branched |=
                directive(&line.code).is_some_and(|it| ["if", "el", "endif"].iter().any(|word| it.starts_with(word)));
        } else if !line.code.trim().is_empty() && std::mem::take(&mut has_branched) {
            branch += 1;
            skeleton += &format!("uniform float envmap_branch{branch};\n#define ENVMAP_TOOK{branch}\n");
            reads += &format!("#ifdef ENVMAP_TOOK{branch}\ngl_Position.x += envmap_branch{branch};\n#endif\n");
        }
        is_continued = is_directive && line.code.ends_with('\\');
        branch_of_line.push(if is_directive { 0 } else { branch });
    }
    if branch == 0 {
        return;
    }
    let text = format!("{skeleton}void main() {{ gl_Position = vec4(0);\n{reads}}}");
    let Some(linked) = linked::link(&[(ShaderStage::Vertex, Source::from_text(&source.name, &text))]).0 else { return };
    for (line, branch) in source.lines.iter_mut().zip(branch_of_line) {
        if branch > 0 && linked.uniform(&format!("envmap_branch{branch}")).is_none() {
            line.code.clear();
        }
    }
}
