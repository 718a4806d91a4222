//! Finds the six faces in a folder, under any of the usual namings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::assets::listing::{list_paths, list_some, visible_entries};
use crate::assets::picture::images_in;

/// Each in the order +X, -X, +Y, -Y, +Z, -Z, and written without separators.
const BY_AXIS: &[[&str; 6]] = &[
    super::FACE_NAMES,
    ["px", "nx", "py", "ny", "pz", "nz"],
    ["posx", "negx", "posy", "negy", "posz", "negz"],
    ["xpos", "xneg", "ypos", "yneg", "zpos", "zneg"],
    ["positivex", "negativex", "positivey", "negativey", "positivez", "negativez"],
    ["xpositive", "xnegative", "ypositive", "ynegative", "zpositive", "znegative"],
];
const BY_WORDS: &[[&str; 6]] = &[
    ["right", "left", "top", "bottom", "front", "back"],
    ["right", "left", "up", "down", "front", "back"],
    ["ft", "bk", "up", "dn", "rt", "lf"],
];
/// Here the hyphen is a sign, so separators count.
const BY_SIGN: &[[&str; 6]] = &[["+x", "-x", "+y", "-y", "+z", "-z"], ["x+", "x-", "y+", "y-", "z+", "z-"]];

pub struct FaceSet {
    pub files: Vec<PathBuf>,
    /// Words such as "front" mean different axes to different authors.
    pub named_by_words: bool,
}

/// Files whose names differ only in one naming's word for the face.
struct Family {
    words: [&'static str; 6],
    files: [Vec<PathBuf>; 6],
}

impl Family {
    fn faces_found(&self) -> usize {
        self.files.iter().filter(|files| !files.is_empty()).count()
    }

    /// Where a face comes in several image types, `like` chooses among them.
    fn into_set(self, like: Option<&Path>) -> Option<FaceSet> {
        let choose = |files: Vec<PathBuf>| match files.len() {
            1 => files.into_iter().next(),
            _ => files.into_iter().find(|file| like.is_some_and(|like| like.extension() == file.extension())),
        };
        let files = self.files.into_iter().map(choose).collect::<Option<_>>()?;
        Some(FaceSet { files, named_by_words: BY_WORDS.contains(&self.words) })
    }
}

/// The families among `images`, the fullest first.
fn families(images: &[PathBuf]) -> Vec<Family> {
    let mut found: BTreeMap<(usize, String, String), Family> = BTreeMap::new();
    for image in images {
        let stem = image.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let joined = stem.replace(['-', '_', ' ', '.'], "");
        for (naming, words) in BY_AXIS.iter().chain(BY_WORDS).chain(BY_SIGN).enumerate() {
            let name = if BY_SIGN.contains(words) { &stem } else { &joined };
            for (face, word) in words.iter().enumerate() {
                for (at, _) in name.match_indices(word) {
                    let key = (naming, name[..at].to_owned(), name[at + word.len()..].to_owned());
                    let family =
                        found.entry(key).or_insert_with(|| Family { words: *words, files: Default::default() });
                    family.files[face].push(image.clone());
                }
            }
        }
    }
    let mut families: Vec<Family> = found.into_values().collect();
    families.sort_by_key(|family| 6 - family.faces_found());
    families
}

fn faces_in(folder: &Path) -> usize {
    families(&images_in(folder).unwrap_or_default()).first().map_or(0, Family::faces_found)
}

/// The folders one, two and three levels down.
fn levels_under(folder: &Path) -> impl Iterator<Item = Vec<PathBuf>> {
    const MOST_SEARCHED: usize = 200;
    let below = |level: &Vec<PathBuf>| {
        let entries = level.iter().flat_map(|folder| visible_entries(folder).unwrap_or_default());
        Some(entries.filter(|entry| entry.is_dir()).take(MOST_SEARCHED).collect())
    };
    std::iter::successors(Some(vec![folder.to_owned()]), below).skip(1).take(3)
}

/// Each folder that holds a whole set, from `folder` itself down.
pub fn sets_under(folder: &Path) -> Vec<PathBuf> {
    [folder.to_owned()].into_iter().chain(levels_under(folder).flatten()).filter(|it| faces_in(it) == 6).collect()
}

/// The folders that hold a whole set, at the least depth where any does. Zips unpack into folders of their own.
pub fn folders_with_a_set(folder: &Path) -> Vec<PathBuf> {
    // A set with faces missing is a fault to tell of.
    for level in levels_under(folder).take_while(|_| faces_in(folder) < 3) {
        let found: Vec<PathBuf> = level.into_iter().filter(|folder| faces_in(folder) == 6).collect();
        if !found.is_empty() {
            return found;
        }
    }
    vec![folder.to_owned()]
}

pub fn only_set_in(folder: &Path) -> Result<FaceSet> {
    let folder = match &folders_with_a_set(folder)[..] {
        [only] => &only.clone(),
        several => {
            let names: Vec<String> = several.iter().map(|folder| folder.display().to_string()).collect();
            bail!("it holds more than one sky: {}. Give the one that you want", list_some(&names))
        }
    };
    let mut families = families(&images_in(folder)?);
    let complete = families.iter().take_while(|family| family.faces_found() == 6);
    let faces: Vec<PathBuf> = complete.flat_map(|family| family.files.concat()).collect();
    let is_one_set = families.get(1).is_none_or(|second| second.faces_found() < 6);
    // The book's own folder has each face as a TIFF too, and its loader reads the JPEG.
    if is_one_set
        && faces.len() > 6
        && let Some(set) = families.remove(0).into_set(Some(Path::new("face.jpg")))
    {
        return Ok(set);
    }
    if faces.len() > 6 {
        bail!(
            "it holds more than one set of faces: {}. Give one face of the set that you want, or move the others away",
            list_paths(&faces)
        );
    }
    let found = list_paths(&visible_entries(folder)?);
    families.truncate(1);
    let Some(family) = families.pop().filter(|family| family.faces_found() > 1) else {
        bail!(
            "it holds no cube faces; found {found}. Name them xp xn yp yn zp zn \
             (or px.., posx.., right left top bottom front back), or give a cross, strip or panorama as the file itself"
        );
    };
    let missing: Vec<&str> =
        (0..6).filter(|&face| family.files[face].is_empty()).map(|face| family.words[face]).collect();
    match family.into_set(None) {
        Some(set) => Ok(set),
        None => bail!("the face {} is missing; found {found}. A sky needs all six", missing.join(" and the face ")),
    }
}

/// The set that `file` is one face of.
pub fn set_around(file: &Path) -> Option<FaceSet> {
    let file = std::path::absolute(file).ok().filter(|file| file.is_file())?;
    let is_member = |family: &Family| family.files.iter().any(|files| files.contains(&file));
    families(&images_in(file.parent()?).ok()?).into_iter().find(is_member)?.into_set(Some(&file))
}
