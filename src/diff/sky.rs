//! Which sky the reference gets. Any but the one that `--cube-map` names is the reader's own, and is checked by its
//! seams: a slip in it would otherwise be copied to the reference, and pass.

use std::path::{Path, PathBuf};

use anyhow::Result;
use image::RgbImage;

use super::reference::Reference;
use crate::assets::listing::file_name;
use crate::assets::sky::{self, Sky, seams};
use crate::book::soil2::mipmap;
use crate::diagnose::finding::Finding;
use crate::diagnose::findings::are_one;
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::{differences, faces};
use crate::host::Request;
use crate::record::project;
use crate::record::recording::Recording;
use crate::replay::observer::Detail;
use crate::replay::replayer::{Painting, Replayer};
use crate::replay::state::texels;

const MOST_TRIED: usize = 8;
const AMBIGUOUS: &str = "By their edges alone, two opposite faces that are swapped look the same as six that are \
    flipped. --cube-map tells them apart.";

#[derive(Clone, Default)]
pub struct SkyChoice {
    pub description: Option<String>,
    /// Of its faces, unless it is the one that every subject gets, and of any other change to the reference.
    pub hash: u64,
    pub notes: Vec<String>,
    /// True if no file stands behind the reference's sky, but only what the program itself loaded.
    pub is_unchecked: bool,
    /// Set if the reader's own files do not make the sky that they should.
    pub misnamed_files: Option<Finding>,
    /// What is wrong with the recording's own, whatever the pictures show.
    pub flaw: Option<Finding>,
}

/// The cube map that a recording draws with.
struct Loaded {
    faces: Vec<RgbImage>,
    /// The same, with their edges made to meet.
    arranged: Vec<RgbImage>,
    flaw: Option<Finding>,
}

/// What is known of the sky that a program uses.
#[derive(Default)]
pub struct Clues<'a> {
    /// Where its files may be.
    pub folders: Vec<&'a Path>,
    pub program: Option<&'a Path>,
    /// It may have to wait for the program's run, so it is asked only if the files do not tell.
    pub recording: Option<&'a dyn Fn() -> Option<&'a Recording>>,
}

impl<'a> Clues<'a> {
    pub fn recording(&self) -> Option<&'a Recording> {
        self.recording?()
    }

    /// The folders that hold six faces: first `cubeMap`, and any that the program names.
    fn candidates(&self) -> Vec<(PathBuf, bool)> {
        let mut found: Vec<PathBuf> = self.folders.iter().map(|folder| folder.join("cubeMap")).collect();
        found.retain(|folder| folder.is_dir());
        // Pictures do not tell which of several skies was loaded.
        for folder in self.folders.iter().filter(|_| self.program.is_some() || self.recording.is_some()) {
            let others: Vec<PathBuf> = sky::sets_under(folder).into_iter().filter(|it| !found.contains(it)).collect();
            found.extend(others);
        }
        let is_named = |folder: &Path| {
            let name = file_name(folder);
            name == "cubeMap" || self.program.is_some_and(|program| project::names_folder(program, &name))
        };
        let mut candidates: Vec<(PathBuf, bool)> = found.into_iter().map(|it| (it.clone(), is_named(&it))).collect();
        candidates.sort_by_key(|(_, is_named)| !is_named);
        candidates.truncate(MOST_TRIED);
        candidates
    }

    fn loaded(&self) -> Option<Loaded> {
        let mut replayer = Replayer::new(self.recording()?, Painting::Quick, None).ok()?;
        let frame = replayer.observe(1, Detail::Values).ok()?;
        let mut samplers = frame.draws.iter().flat_map(|draw| draw.samplers.iter().map(move |sampler| (draw, sampler)));
        samplers.find_map(|(draw, sampler)| {
            let texels = texels::read(sampler.texture, 0).filter(|faces| faces.len() == 6)?;
            let faces: Vec<RgbImage> = texels.iter().map(faces::without_alpha).collect();
            let (arranged, draw) =
                (seams::put_in_order(faces.clone()), PlayedDraw::new(draw, &frame.history, 1, "skybox"));
            let flaw = differences::sky::flaw_of_its_own(&draw, sampler, &faces, &arranged);
            Some(Loaded { faces, arranged, flaw })
        })
    }

    /// The files that the program loads, and their faces.
    fn files(&self, notes: &mut Vec<String>) -> Option<(PathBuf, Vec<RgbImage>)> {
        let mut readable = Vec::new();
        for (folder, is_named) in self.candidates() {
            match sky::faces_at(&folder) {
                Ok(faces) => {
                    let side = mipmap::common_side(&faces);
                    let faces: Vec<RgbImage> = faces.into_iter().map(|face| mipmap::grow(face, side)).collect();
                    readable.push((folder, is_named, faces));
                }
                Err(error) if is_named => notes.push(format!("{} was not used: {error:#}.", folder.display())),
                Err(_) => {}
            }
        }
        if !matches!(readable[..], [] | [(_, true, _)]) {
            let loaded = self.loaded().map(|loaded| loaded.faces).unwrap_or_default();
            let is_loaded = |faces: &[RgbImage]| {
                let flaws = faces::face_flaws(&loaded, faces);
                flaws.iter().filter(|flaw| flaw.holds.is_none()).count() < loaded.len()
            };
            if let Some(index) = readable.iter().position(|(.., faces)| is_loaded(faces)) {
                readable = vec![readable.swap_remove(index)];
            } else if let ([(_, false, faces)], [first, ..]) = (&readable[..], &loaded[..]) {
                // The only sky that there is may have been scrambled as it was loaded, but not resized.
                if first.width().next_power_of_two() != faces[0].width() {
                    return None;
                }
            } else {
                readable.retain(|(_, is_named, _)| *is_named);
            }
        }
        readable.into_iter().next().map(|(folder, _, faces)| (folder, faces))
    }
}

/// Our scene, with the first sky that there is: the one given, the program's files, the one that it loaded, or the
/// built-in one.
pub fn open_port(request: &Request, clues: &Clues) -> Result<(Reference<'static>, SkyChoice)> {
    let mut choice = SkyChoice::default();
    if !request.scene.needs_cube_map || request.cube_map.is_some() {
        let given = request.cube_map.as_ref().filter(|_| request.scene.needs_cube_map);
        choice.description = given.map(|given| format!("{} (from --cube-map)", given.display()));
        return Ok((Reference::port(request, None)?, choice));
    }
    let faces = if let Some((folder, faces)) = clues.files(&mut choice.notes) {
        choice.description = Some(format!("{} (the program's own files)", folder.display()));
        let arranged = seams::put_in_order(faces.clone());
        if arranged != faces {
            let flaws = faces::face_flaws(&faces, &arranged);
            if flaws.iter().any(|flaw| flaw.holds.is_some_and(|(source, _)| source == flaw.face ^ 1)) {
                choice.notes.push(AMBIGUOUS.into());
            }
            choice.misnamed_files = Some(differences::sky::misnamed_files(&file_name(&folder), &flaws));
        }
        Some(arranged)
    } else if let Some(Loaded { faces, arranged, flaw }) = clues.loaded() {
        let how = if arranged == faces { "" } else { ", its faces rearranged until their edges meet" };
        choice.description = Some(format!("the recording's own{how} (pass --cube-map to check the images too)"));
        if arranged != faces {
            choice.notes.push(AMBIGUOUS.into());
        }
        (choice.flaw, choice.is_unchecked) = (flaw, true);
        Some(arranged)
    } else {
        choice.description = Some("the built-in one (no other was found; pass --cube-map for another)".into());
        None
    };
    choice.hash = faces.as_ref().map_or(0, |faces| ahash::RandomState::with_seed(1).hash_one(faces));
    Ok((Reference::port(request, faces.map(Sky::from_faces))?, choice))
}

impl SkyChoice {
    /// Faces that are wrong just as the files are, are the files' fault and not the loader's.
    pub fn blame_files(&self, finding: Finding) -> Finding {
        self.misnamed_files
            .clone()
            .filter(|files| are_one(files, &finding))
            .map_or(finding, |files| Finding { is_proved: true, ..files })
    }
}
