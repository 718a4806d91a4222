//! Writes the values that the user has tuned into their shaders' initialisers.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::Controller;
use crate::assets::shader::declarations::{Declaration, Span};
use crate::assets::shader::glsl::MAX_LEAVES;
use crate::assets::shader::{BUILT_IN, Seen, Severity, ShaderFolder, read_file, rewrite};
use crate::host::subject::Subject;
use crate::host::uniforms::Control;
use crate::program::linked::read_uniform;
use crate::program::{Attempt, Build, Program, lighting};
use crate::system::output::Draft;

/// The uniforms of one program that are to start with new values.
type Values = BTreeMap<String, Vec<f64>>;
/// By file.
type Edits = BTreeMap<String, Vec<(Span, String)>>;

/// Those of the tuned values that this program has a uniform for.
fn values_for(build: &Build, tuned: &[(&Control, Vec<f64>)]) -> Values {
    let declares = |control: &Control| {
        build.declarations_of(&control.name).any(|declared| {
            let leaves = declared.ty.leaves(MAX_LEAVES);
            leaves.iter().any(|leaf| {
                declared.name.clone() + &leaf.path == control.name && leaf.ty.to_string() == control.type_name
            })
        })
    };
    tuned
        .iter()
        .filter(|(control, _)| declares(control))
        .map(|(control, value)| (control.name.clone(), value.clone()))
        .collect()
}

/// Initialisers in several stages must agree. Where there is none, one will do.
fn declarations_to_edit<'a>(build: &'a Build, name: &'a str) -> Vec<&'a Declaration> {
    let mut declarations: Vec<&Declaration> = build.declarations_of(name).collect();
    declarations.sort_by_key(|declared| (!declared.has_initialiser(), declared.place.file.starts_with(BUILT_IN)));
    declarations.truncate(declarations.iter().filter(|declared| declared.has_initialiser()).count().max(1));
    declarations
}

/// `drawn` holds the values on show. A struct that gets its first initialiser has all of its members added to `values`.
fn edits_for(
    declared: &Declaration,
    build: &Build,
    drawn: &Build,
    values: &mut Values,
) -> Result<Vec<(Span, String)>, String> {
    if declared.place.file.starts_with(BUILT_IN) {
        return Err("it is in a built-in shader. `envmap init DIR` gives you copies".into());
    }
    let (mut changed, mut whole) = (Vec::new(), Vec::new());
    for leaf in declared.ty.leaves(MAX_LEAVES) {
        let (name, count) = (declared.name.clone() + &leaf.path, leaf.ty.count());
        let before = build.linked.uniform(&name).map(|uniform| &uniform.initial);
        let new = |index: usize| values.get(&name).map(|new| new[index]);
        let differs = |index: usize, new: f64| before.is_none_or(|before| before[index] as f32 != new as f32);
        changed.extend((0..count).map(|index| new(index).filter(|&new| differs(index, new))));
        if !declared.has_initialiser() {
            let on_show =
                drawn.linked.uniform(&name).map(|it| read_uniform(drawn.linked.id(), it.location, it.gl_type));
            // The light's control is in world space, and the shader has it in view space.
            let tuned = values.get(&name).filter(|_| name != lighting::LIGHT_POSITION).cloned();
            let value = tuned.or(on_show).or(lighting::default_of(&name, count)).unwrap_or_else(|| vec![0.0; count]);
            whole.extend(&value);
            values.insert(name, value);
        }
    }
    if declared.has_initialiser() {
        declared.change_initialiser(&changed)
    } else {
        Ok(vec![declared.add_initialiser(&whole)?])
    }
}

/// Fails unless the edited files compile, and give these uniforms these values and all others those that they had.
fn check(program: &Program, values: &Values, edited: &[Seen], folder: &ShaderFolder) -> Result<()> {
    let mut attempt = Attempt { seen: edited.to_vec(), diagnostics: Vec::new() };
    let Some(build) = Build::from_files(program.spec, folder, &mut attempt) else {
        let error = attempt.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
        bail!("the shader would not compile: {}", error.map(|error| error.headline()).unwrap_or_default());
    };
    let as_floats =
        |numbers: &Vec<f64>| numbers.iter().map(|&number| (number as f32 + 0.0).to_bits()).collect::<Vec<_>>();
    for uniform in &build.linked.uniforms {
        let expected = values.get(&uniform.name).or(program.build.linked.uniform(&uniform.name).map(|it| &it.initial));
        ensure!(
            expected.map(as_floats) == Some(as_floats(&uniform.initial)),
            "`{}` would get another value",
            uniform.name
        );
    }
    Ok(())
}

/// Writes all of the files, or none.
fn replace_files(before: &[Seen], edited: &[Seen]) -> Result<()> {
    let mut drafts = Vec::new();
    for Seen { path, contents } in edited {
        let bytes = contents.iter().flatten().next().context("an edited file has no text")?;
        drafts.push(Draft::new(path)?.write(|out| Ok(out.write_all(bytes)?))?);
    }
    // As late as it can be asked.
    for Seen { path, .. } in edited {
        ensure!(before.contains(&read_file(path)), "{} has been edited since it was loaded; try again", path.display());
    }
    drafts.into_iter().try_for_each(Draft::finish)
}

fn apply(edits: &Edits, seen: &[Seen]) -> Result<Vec<Seen>> {
    let edit = |(file, edits): (&String, &Vec<(Span, String)>)| {
        let seen = seen.iter().find(|seen| seen.path == Path::new(file)).context("its file is not known")?;
        let Ok(Some(bytes)) = &seen.contents else { bail!("{file} cannot be read") };
        let changed = rewrite::replace(bytes, edits).with_context(|| format!("{file} is not as it was read"))?;
        Ok(Seen { path: seen.path.clone(), contents: Ok(Some(changed)) })
    };
    edits.iter().map(edit).collect()
}

impl Controller {
    pub fn keep_values(&mut self) {
        let outcome = self.write_initialisers();
        self.announce(outcome.unwrap_or_else(|error| format!("Nothing was written: {error:#}")));
    }

    fn write_initialisers(&mut self) -> Result<String> {
        let drawn = self.renderer.drawn_programs();
        let (renderer, uniforms) = (&self.renderer, &self.renderer.uniforms);
        ensure!(!renderer.has_errors(), "fix the shader's error first");
        let tuned: Vec<_> =
            uniforms.controls.iter().filter_map(|it| Some((it, uniforms.chosen_for(it)?.numbers()))).collect();
        ensure!(!tuned.is_empty(), "no control has been moved");

        let (mut edits, mut all_values) = (Edits::new(), Vec::new());
        for Program { spec, build, .. } in renderer.programs.iter() {
            let mut values = values_for(build, &tuned);
            for name in values.keys().cloned().collect::<Vec<_>>() {
                for declared in declarations_to_edit(build, &name) {
                    let place = &declared.place;
                    let found = edits_for(declared, build, &drawn.get(spec).build, &mut values);
                    let found =
                        found.map_err(|why| anyhow!("{}:{}: cannot change `{name}`: {why}", place.file, place.line))?;
                    let in_file = edits.entry(place.file.clone()).or_default();
                    in_file.retain(|edit| !found.contains(edit));
                    in_file.extend(found);
                }
            }
            all_values.push(values);
        }
        if let Some((control, _)) =
            tuned.iter().find(|(it, _)| all_values.iter().all(|values| !values.contains_key(&it.name)))
        {
            bail!("envmap's parser cannot read the shader that declares `{}`", control.name);
        }
        let seen = renderer.programs.files_seen();
        let edited = apply(&edits, &seen)?;
        for (program, values) in renderer.programs.iter().zip(&all_values) {
            check(program, values, &edited, &renderer.shaders)?;
        }
        replace_files(&seen, &edited)?;

        let keys: Vec<String> = tuned.iter().map(|(control, _)| control.key.clone()).collect();
        self.renderer.forget_chosen(&keys);
        self.renderer.rebuild(|_| true);
        Ok(format!("Wrote {} to {}", keys.join(", "), edits.into_keys().collect::<Vec<_>>().join(", ")))
    }
}
