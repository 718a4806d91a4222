//! `attribute-location`: `glBindAttribLocation` comes after linking, and so does nothing.

use super::Frame;
use crate::diagnose::finding::Finding;
use crate::diagnose::seen::Seen;
use crate::replay::slots::Slot;

pub fn check(_: &Frame, seen: &Seen) -> Vec<Finding> {
    let program = seen.draw.program;
    let Some(link) = seen.calls.writer(Slot::Link(program)) else { return Vec::new() };
    let late = seen.calls.after(link).iter().filter(|it| it.name() == "glBindAttribLocation" && it.program == program);
    let findings = late.filter_map(|bind| {
        let (name, wanted) = (bind.call.get("name").text(), bind.call.first("index"));
        let &(_, location, _) = seen.draw.shaders.inputs.iter().find(|input| input.0 == name)?;
        let outcome = if location == wanted { "only by luck".into() } else { format!("and not {wanted}") };
        let finding = seen
            .error("attribute-location", format!("`{name}` is attribute {location}, {outcome}"))
            .at(Some(bind), "this comes after linking, so it does nothing")
            .related(Some(link), "the locations were chosen here")
            .fix(format!("call it before `glLinkProgram`, or write `layout (location = {wanted})` in the shader"))
            .sign("bound after linking");
        Some(if location == wanted { finding.error_if(false) } else { seen.spoiling_all_vertices(finding) })
    });
    findings.collect()
}
