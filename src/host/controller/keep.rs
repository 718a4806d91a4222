//! Writes the values that the user has tuned into their shaders' initialisers.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::Controller;
use crate::assets::shader::declarations::{Declaration, Span};
use crate::assets::shader::{BUILT_IN, read_file, rewrite};
use crate::host::output::Draft;
use crate::program::linked::read_uniform;
use crate::program::{Build, lighting};

/// GLSL for a value of a plain type.
fn literal(type_name: &str, numbers: &[f64]) -> String {
    let one = |number: &f64| match type_name.as_bytes()[0] {
        b'b' => (*number != 0.0).to_string(),
        b'i' => number.to_string(),
        b'u' => format!("{number}u"),
        _ => format!("{:?}", *number as f32),
    };
    let list = numbers.iter().map(one).collect::<Vec<_>>().join(", ");
    if numbers.len() == 1 { list } else { format!("{type_name}({list})") }
}

/// A struct is given whole, with each member as the shader has it now.
fn struct_literal(build: &Build, declared: &Declaration) -> Result<String> {
    let mut members = Vec::new();
    for (type_name, member) in &declared.members {
        let name = format!("{}.{member}", declared.name);
        let is_plain = ["float", "int", "uint", "bool"].contains(&type_name.as_str()) || type_name.contains("vec");
        ensure!(is_plain && !member.contains('['), "`{name}` is of a type that cannot be written");
        let count = type_name.chars().last().and_then(|last| last.to_digit(10)).unwrap_or(1) as usize;
        let numbers = match build.linked.uniform(&name) {
            Some(used) => read_uniform(build.linked.id(), used.location, used.gl_type),
            None => lighting::default_of(&name, count).unwrap_or_else(|| vec![0.0; count]),
        };
        members.push(literal(type_name, &numbers));
    }
    Ok(format!("{}({})", declared.type_name, members.join(", ")))
}

impl Controller {
    pub fn keep_values(&mut self) {
        let outcome = self.write_initialisers();
        self.announce(outcome.unwrap_or_else(|error| format!("Nothing was written: {error:#}")));
    }

    fn write_initialisers(&mut self) -> Result<String> {
        let (renderer, mut changes) = (&self.renderer, BTreeMap::<String, Vec<(Span, String)>>::new());
        ensure!(!renderer.has_errors(), "mend the shader's error first");
        let tuned: Vec<_> =
            renderer.uniforms.controls.iter().filter_map(|it| Some((it, renderer.uniforms.chosen_for(it)?))).collect();
        ensure!(!tuned.is_empty(), "no control has been moved");
        for (control, value) in &tuned {
            for build in renderer.programs.iter().map(|program| &program.build) {
                // Initialisers in several stages must agree. Where there is none, one will do.
                let mut declarations: Vec<&Declaration> = build.declarations_of(&control.name).collect();
                declarations.sort_by_key(|declared| {
                    (declared.initialiser.is_none(), declared.place.file.starts_with(BUILT_IN))
                });
                declarations
                    .truncate(declarations.iter().filter(|declared| declared.initialiser.is_some()).count().max(1));
                for declared in declarations {
                    let file = &declared.place.file;
                    ensure!(
                        !file.starts_with(BUILT_IN),
                        "`{}` is in a built-in shader. `envmap init DIR` gives you copies",
                        control.name
                    );
                    ensure!(!declared.name.contains('['), "`{}` is part of an array", control.name);
                    let text = if declared.members.is_empty() {
                        literal(&declared.type_name, &value.numbers())
                    } else {
                        struct_literal(build, declared)?
                    };
                    let (change, in_file) = (declared.change_to(&text), changes.entry(file.clone()).or_default());
                    in_file.extend(Some(change).filter(|change| !in_file.contains(change)));
                }
            }
        }
        let (seen, mut drafts) = (renderer.programs.files_seen(), Vec::new());
        for (file, changes) in &changes {
            let seen = seen.iter().find(|seen| seen.path == Path::new(file)).context("its file is not known")?;
            let Ok(Some(bytes)) = &seen.contents else { bail!("{file} cannot be read") };
            let changed = rewrite::replace(bytes, changes).with_context(|| format!("{file} is not as it was read"))?;
            drafts.push((seen, Draft::new(&seen.path)?.write(|out| Ok(out.write_all(&changed)?))?));
        }
        // As late as it can be asked.
        for (seen, _) in &drafts {
            ensure!(
                read_file(&seen.path) == **seen,
                "{} has been edited since it was loaded; try again",
                seen.path.display()
            );
        }
        for (_, draft) in drafts {
            draft.finish()?;
        }
        let keys: Vec<String> = tuned.iter().map(|(control, _)| control.key.clone()).collect();
        self.renderer.forget_chosen(&keys);
        self.renderer.rebuild(|_| true);
        Ok(format!("Wrote {} to {}", keys.join(", "), changes.into_keys().collect::<Vec<_>>().join(", ")))
    }
}
