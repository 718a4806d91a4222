//! One of a recording's shaders, and the file that the program read it from.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::assets::listing::visible_entries;
use crate::assets::shader::{Seen, ShaderStage, Source, read_file};
use crate::report::sources::Sources;

#[derive(Clone)]
pub struct OwnShader {
    pub stage: ShaderStage,
    pub recorded: Rc<str>,
    /// The last good text.
    pub in_use: Rc<str>,
    /// What messages call it.
    pub name: String,
    /// How many lines come before it in that file, if it is a string there.
    lines_before: usize,
    /// Each file that had its text, as it was last seen. If there are several, only the program knows which it reads.
    pub files: Vec<Seen>,
    /// What the last of those to be saved now holds, or why it cannot be read.
    pub saved: Result<Rc<str>, String>,
    pub why_not_live: Option<String>,
}

fn text_of(Seen { path, contents }: &Seen) -> Result<Rc<str>, String> {
    match contents {
        Ok(Some(bytes)) => Ok(encoding_rs::UTF_8.decode(bytes).0.into()),
        Ok(None) => Err(format!("{} is missing", path.display())),
        Err(cause) => Err(format!("cannot read {}: {cause}", path.display())),
    }
}

/// A program's reader may change the ends of lines, and add one.
fn is_same_text(a: &str, b: &str) -> bool {
    a.trim_end().lines().map(str::trim_end).eq(b.trim_end().lines().map(str::trim_end))
}

/// The file, and those beside it of the same size.
fn with_its_twins(file: &Path) -> Vec<PathBuf> {
    let size = |path: &Path| path.metadata().ok().map(|metadata| metadata.len());
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let beside = visible_entries(folder)
        .unwrap_or_default()
        .into_iter()
        .filter_map(|it| it.file_name().map(|name| file.with_file_name(name)));
    [file.to_owned()].into_iter().chain(beside.filter(|path| path != file && size(path) == size(file))).collect()
}

impl OwnShader {
    /// `earlier` are those of the recording before. They tell the file of a shader that has been saved again since.
    pub fn find(stage: ShaderStage, recorded: Rc<str>, sources: &Sources, earlier: &[Self]) -> Self {
        let holder = sources.holder_of(&recorded, &[]);
        let candidates = holder.iter().flat_map(|(file, _)| with_its_twins(Path::new(&file.name)));
        let has_its_text = |seen: &Seen| text_of(seen).is_ok_and(|text| is_same_text(&text, &recorded));
        let files: Vec<Seen> = candidates.map(|path| read_file(&path)).filter(has_its_text).collect();
        let (name, lines_before) = match holder {
            Some((file, start)) => (Some(file.name), start),
            None => (None, 0),
        };
        let why_not_live = files.is_empty().then(|| match &name {
            Some(file) => format!("it is only a part of {file}. Edit it there, and build the program again"),
            None => "no file has its text. It is a string in the C++, or the program puts it together, or its file \
                     has changed since the recording"
                .to_owned(),
        });
        let name = name.unwrap_or_else(|| format!("the {} shader", stage.name()));
        let (in_use, saved) = (recorded.clone(), Ok(recorded.clone()));
        let found = Self { stage, recorded, in_use, name, lines_before, files, saved, why_not_live };
        let was_it = |it: &&Self| [&it.recorded, &it.in_use].iter().any(|text| is_same_text(text, &found.recorded));
        match earlier.iter().filter(|it| found.files.is_empty() && it.files.len() == 1).find(was_it) {
            Some(same) => {
                let files = vec![Seen { path: same.files[0].path.clone(), contents: Ok(None) }];
                Self { name: same.name.clone(), lines_before: 0, files, why_not_live: None, ..found }
            }
            None => found,
        }
    }

    /// For any file that has been saved.
    pub fn take_in(&mut self, seen: &Seen) {
        if let Some(file) = self.files.iter_mut().find(|file| file.path == seen.path) {
            *file = seen.clone();
            self.name = seen.path.display().to_string();
            let as_recorded =
                |text: Rc<str>| if is_same_text(&text, &self.recorded) { self.recorded.clone() } else { text };
            self.saved = text_of(seen).map(as_recorded);
        }
    }

    pub fn has_a_new_text(&self) -> bool {
        self.saved.as_ref() != Ok(&self.in_use)
    }

    pub fn source(&self, text: &str) -> Source {
        let mut source = Source::from_text(&self.name, text);
        source.lines.iter_mut().for_each(|line| line.number += self.lines_before);
        source
    }
}
