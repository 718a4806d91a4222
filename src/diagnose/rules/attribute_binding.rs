//! `attribute-location`: `glBindAttribLocation` comes after linking, and so does nothing.

use super::Frame;
use crate::diagnose::finding::Finding;
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::slots::Slot;

pub fn check(_: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let program = draw.state.program();
    let Some(link) = draw.calls.writer(Slot::Link(program)) else { return Vec::new() };
    let late = draw.calls.after(link).iter().filter(|it| it.name() == "glBindAttribLocation" && it.program == program);
    let findings = late.filter_map(|bind| {
        let (name, wanted) = (bind.call.get("name").text(), bind.call.first("index"));
        let location = draw.state.shaders.inputs.iter().find(|input| input.name == name)?.location;
        let outcome = if location == wanted { "only by luck".into() } else { format!("and not {wanted}") };
        let finding = draw
            .error("attribute-location", format!("`{name}` is attribute {location}, {outcome}"))
            .at(Some(bind), "this comes after linking, so it does nothing")
            .related(Some(link), "the locations were chosen here")
            .fix(format!("call it before `glLinkProgram`, or write `layout (location = {wanted})` in the shader"))
            .concerns(Slot::Link(program));
        Some(if location == wanted { finding.error_if(false) } else { draw.spoiling_all_vertices(finding) })
    });
    findings.collect()
}
