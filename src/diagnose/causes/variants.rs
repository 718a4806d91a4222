//! Many edits of one expression in one shader, with a uniform that chooses among them. A driver takes far longer to
//! build a shader than to draw with it, so this rules out most edits at little cost.

use std::rc::Rc;

use super::edits::code_of;
use crate::book::gl_objects::Program;
use crate::book::utils::compile_shader;
use crate::diagnose::differences::shader_logic::Proposal;
use crate::program::linked::gl_kind;
use crate::replay::overrides::Override;
use crate::replay::state::programs::Shaders;
use crate::replay::state::uniforms::Uniform;

const CHOOSER: &str = "envmapVariant";

pub struct Variants {
    pub shaders: Rc<Shaders>,
    chooser: Uniform,
    /// The indices of the proposals that it holds.
    indices: Vec<usize>,
}

fn compiles(proposal: &Proposal) -> bool {
    let (shader, is_compiled) = compile_shader(gl_kind(proposal.stage), &proposal.text);
    // The program deletes it.
    Program::create().adopt(shader);
    is_compiled
}

impl Variants {
    /// Of all the proposals that edit the same expression as `one`. `None` if they do not build together, as in a constant.
    pub fn build(own: &Shaders, one: &Proposal, all: &[Proposal]) -> Option<Self> {
        let (code, expression) = (code_of(own.source(one.stage)?), one.expression.clone()?);
        let (before, after) = (&code[..expression.start], &code[expression.end..]);
        let is_member = |it: &Proposal| (it.stage, &it.expression) == (one.stage, &one.expression) && compiles(it);
        let indices: Vec<usize> = (0..all.len()).filter(|&index| is_member(&all[index])).collect();
        let choice = |&index: &usize| {
            let text = &all[index].text;
            format!("{CHOOSER} == {index} ? ({}) : ", &text[before.len()..text.len() - after.len()])
        };
        let choices: String = indices.iter().map(choice).collect();
        // A declaration must come after these.
        let directive = before.rfind("#extension").or(before.find("#version"))?;
        let (directives, start) = before.split_at(directive + before[directive..].find('\n')?);
        let text = format!("{directives}\nuniform int {CHOOSER};{start}{choices}({}){after}", &code[expression]);
        let shaders = Shaders::build(&own.with_source(one.stage, &text), None)?;
        let chooser = shaders.uniforms.iter().find(|it| it.name == CHOOSER)?.clone();
        Some(Self { shaders: shaders.into(), chooser, indices })
    }

    /// It follows the override that gives a draw these shaders. `None` if that proposal does not compile.
    pub fn choosing(&self, index: usize) -> Option<Override> {
        let chooser = Uniform { numbers: vec![index as f64], ..self.chooser.clone() };
        self.indices
            .contains(&index)
            .then(|| Override::Shaders(Rc::new(move |draw| draw.uniforms.push(chooser.clone()))))
    }
}
