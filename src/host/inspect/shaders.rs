//! A recording's shaders, kept in step with their files. A save that does not build leaves the last good text in use.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

use super::shader_files::OwnShader;
use crate::assets::shader::instrument::{Rewrite, budget};
use crate::assets::shader::{Diagnostic, Seen, Severity, ShaderStage};
use crate::host::uniforms::{Control, Uniforms};
use crate::program::Build;
use crate::program::linked::{bare_name, gl_kind};
use crate::replay::edits::Edits;
use crate::replay::recorded_programs::{RecordedProgram, RecordedPrograms};
use crate::report::sources::Sources;

/// A copy of a program, if it links, and what the driver said of it.
type Built = (Option<Rc<Build>>, Vec<Diagnostic>);

struct OwnProgram {
    recorded: Rc<RecordedProgram>,
    /// Indices into `LiveShaders::shaders`, in the order of their stages.
    shaders: Vec<usize>,
    /// Of the texts in use. It is made when it is first needed.
    built: OnceCell<Built>,
    /// Why the saved texts are not in use.
    errors: Vec<Diagnostic>,
    /// Where it uses what the recording has no value for.
    gap: Option<Diagnostic>,
}

#[derive(Default)]
pub struct LiveShaders {
    shaders: Vec<OwnShader>,
    /// Those of the recording before.
    earlier: Vec<OwnShader>,
    /// In the order of `RecordedPrograms::all`.
    programs: Vec<OwnProgram>,
    pub uniforms: Uniforms,
}

fn is_error(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == Severity::Error
}

/// A name that the C++ would now get another location for than it did. What it would send there was not recorded.
fn newly_used<'a>(recorded: &'a RecordedProgram, build: &Build) -> Option<&'a str> {
    let has_moved = |(name, location): &(&String, &i32)| build.linked.input_location(name) != **location;
    let uniforms = recorded.uniforms.iter().filter(|(name, was_found)| !**was_found && build.linked.can_look_up(name));
    uniforms
        .map(|(name, _)| name)
        .chain(recorded.inputs.iter().filter(has_moved).map(|it| it.0))
        .min()
        .map(String::as_str)
}

impl LiveShaders {
    /// For a new recording of the same program.
    pub fn succeed(&mut self, before: &Self) {
        (self.earlier, self.uniforms.chosen) = (before.shaders.clone(), before.uniforms.chosen.clone());
    }

    /// True if there are new ones.
    pub fn add_programs(&mut self, recorded: &RecordedPrograms, sources: &Sources) -> bool {
        let known = self.programs.len();
        for (program, recorded) in self.programs.iter_mut().zip(&recorded.all) {
            if program.recorded.uniforms.len() < recorded.uniforms.len() {
                program.recorded = Rc::new(recorded.clone());
            }
        }
        for program in &recorded.all[known..] {
            let mut shaders = Vec::new();
            for stage in ShaderStage::ALL.into_iter().chain([ShaderStage::Compute]) {
                for (_, text) in program.shaders.iter().filter(|(kind, _)| *kind == gl_kind(stage)) {
                    shaders.push(self.shader_with(stage, text, sources));
                }
            }
            let (recorded, built) = (Rc::new(program.clone()), OnceCell::new());
            self.programs.push(OwnProgram { recorded, shaders, built, errors: Vec::new(), gap: None });
        }
        self.programs.len() > known
    }

    fn shader_with(&mut self, stage: ShaderStage, text: &Rc<str>, sources: &Sources) -> usize {
        self.shaders.iter().position(|known| known.stage == stage && known.recorded == *text).unwrap_or_else(|| {
            self.shaders.push(OwnShader::find(stage, text.clone(), sources, &self.earlier));
            self.shaders.len() - 1
        })
    }

    pub fn shaders_of(&self, program: usize) -> impl Iterator<Item = &OwnShader> {
        self.programs[program].shaders.iter().map(|&index| &self.shaders[index])
    }

    pub fn files(&self) -> impl Iterator<Item = &Seen> {
        self.shaders.iter().flat_map(|shader| &shader.files)
    }

    /// A copy of a program as it now draws.
    pub fn build(&self, program: usize) -> Option<&Rc<Build>> {
        let make = || self.link(program, |shader| Ok(shader.in_use.clone()));
        self.programs[program].built.get_or_init(make).0.as_ref()
    }

    fn link(&self, program: usize, text_of: impl Fn(&OwnShader) -> Result<Rc<str>, String>) -> Built {
        let source_of = |shader: &OwnShader| Ok((shader.stage, shader.source(&text_of(shader)?)));
        let sources = match self.shaders_of(program).map(source_of).collect::<Result<Vec<_>, String>>() {
            Ok(sources) => sources,
            Err(why) => return (None, vec![Diagnostic::error(None, why)]),
        };
        let recorded = self.programs[program].recorded.clone();
        let (build, said) = Build::from_sources(sources, move |program| recorded.prepare(program));
        (build.map(Rc::new), said)
    }

    pub fn is_edited(&self) -> bool {
        self.shaders.iter().any(|shader| shader.in_use != shader.recorded)
    }

    /// Whether the program would now read a shader that we know to be broken.
    pub fn has_a_broken_save(&self) -> bool {
        self.programs.iter().any(|program| !program.errors.is_empty())
    }

    /// A driver's warnings are told only of shaders that have been edited here. `check` tells of the others.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all = Vec::new();
        for (index, program) in self.programs.iter().enumerate() {
            let is_edited = self.shaders_of(index).any(|shader| shader.in_use != shader.recorded);
            let said = match program.built.get() {
                Some((build, said)) if program.errors.is_empty() && (is_edited || build.is_none()) => said,
                _ => &program.errors,
            };
            for diagnostic in said.iter().chain(&program.gap) {
                if !all.contains(diagnostic) {
                    all.push(diagnostic.clone());
                }
            }
        }
        all
    }

    /// Uses each saved text that builds. True if only a new recording can show one, which `can_record` allows.
    /// `try_loops` tells of a loop in a program's new build that does not end.
    pub fn take_in(
        &mut self,
        saved: &[Seen],
        can_record: bool,
        mut try_loops: impl FnMut(usize, &Build) -> Option<Diagnostic>,
    ) -> bool {
        for seen in saved {
            self.shaders.iter_mut().for_each(|shader| shader.take_in(seen));
        }
        let (mut ready, mut held_back, mut needs_recording) = (Vec::new(), HashSet::new(), false);
        for index in 0..self.programs.len() {
            self.programs[index].errors.clear();
            let changed = self.changed_shaders_of(index);
            if changed.is_empty() {
                continue;
            }
            let (build, mut said) = self.link(index, |shader| shader.saved.clone());
            said.extend(build.as_ref().and_then(|build| try_loops(index, build)));
            let Some(build) = build.filter(|_| !said.iter().any(is_error)) else {
                self.programs[index].errors = said;
                held_back.extend(changed);
                continue;
            };
            let has_twins = changed.iter().any(|&shader| self.shaders[shader].files.len() > 1);
            if can_record && (has_twins || newly_used(&self.programs[index].recorded, &build).is_some()) {
                needs_recording = true;
                held_back.extend(changed);
            } else {
                ready.push((index, changed, (Some(build), said)));
            }
        }
        // Programs that share a shader all get its new text, or none does.
        while let Some(place) = ready.iter().position(|(_, changed, _)| changed.iter().any(|it| held_back.contains(it)))
        {
            held_back.extend(ready.remove(place).1);
        }
        for (index, changed, built) in ready {
            self.adopt(index, &changed, built);
        }
        needs_recording
    }

    fn changed_shaders_of(&self, program: usize) -> Vec<usize> {
        self.programs[program].shaders.iter().copied().filter(|&index| self.shaders[index].has_a_new_text()).collect()
    }

    fn adopt(&mut self, program: usize, changed: &[usize], built: Built) {
        for &index in changed {
            let shader = &mut self.shaders[index];
            shader.in_use = shader.saved.clone().expect("it has been built");
        }
        let program = &mut self.programs[program];
        program.gap = built.0.as_ref().and_then(|build| newly_used(&program.recorded, build)).map(|name| {
            let message = format!(
                "the shaders did not use `{name}` when this was recorded, so the recording has no value for it, and \
                 this is not what the program would draw. Record it again, or use `envmap inspect --run`"
            );
            Diagnostic::error(None, message)
        });
        program.built = built.into();
    }

    /// One for each uniform that has an initialiser, and that the C++ does not ask for.
    pub fn find_controls(&mut self) {
        let mut controls: Vec<Control> = Vec::new();
        let is_asked_for = |name: &str| {
            let mut asked = self.programs.iter().flat_map(|program| program.recorded.uniforms.keys());
            asked.any(|asked| bare_name(asked) == bare_name(name))
        };
        for build in (0..self.programs.len()).filter_map(|program| self.build(program)) {
            for uniform in build.linked.uniforms.iter().filter(|uniform| uniform.can_have_a_control()) {
                let is_new = controls.iter().all(|known| known.name != uniform.name) && !is_asked_for(&uniform.name);
                if is_new && build.declarations_of(&uniform.name).any(|declared| declared.has_initialiser()) {
                    controls.extend(Control::new(&uniform.name, Some(uniform), build, &[]));
                }
            }
        }
        self.uniforms.controls = controls;
    }

    /// What the replay must change, to draw with the texts in use and the controls' values.
    pub fn edits(&self) -> Edits {
        let mut edits = Edits::default();
        for (index, program) in self.programs.iter().enumerate() {
            let stages = program.built.get().and_then(|built| built.0.as_ref()).map(|build| &build.stages[..]);
            let edited = self.shaders_of(index).zip(stages.unwrap_or_default());
            for (shader, stage) in edited.filter(|(shader, _)| shader.in_use != shader.recorded) {
                // Its loops have ended in one frame, and may not in another.
                let limited = Rewrite::of(stage).filter(|it| budget::is_needed(it.shader)).map(|mut rewrite| {
                    budget::limit(&mut rewrite, &budget::RENDER_BUDGET.to_string(), 1);
                    rewrite.finish().code().into()
                });
                edits.texts.insert(shader.recorded.clone(), limited.unwrap_or_else(|| shader.in_use.clone()));
            }
        }
        for control in &self.uniforms.controls {
            edits.uniforms.extend(self.uniforms.chosen_for(control).map(|it| (control.name.clone(), it.numbers())));
        }
        edits
    }
}
