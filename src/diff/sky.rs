//! Which sky our side gets. Any but the one that `--cube-map` names is the reader's own, and is checked by its
//! seams: a slip in it would otherwise be copied to our side, and pass.

use std::path::Path;

use anyhow::Result;
use image::RgbImage;

use crate::assets::sky::{Sky, seams};
use crate::capture::frame::textures::Images;
use crate::diagnose::cause::{Cause, FaceFlaw, Fault, TextureFlaw};
use crate::diagnose::experiments::images;
use crate::diff::reference::Reference;
use crate::host::Request;

#[derive(Clone, Default)]
pub struct SkyChoice {
    pub description: Option<String>,
    pub note: Option<&'static str>,
    /// How the reader's own files stand to the sky that they should make.
    pub file_flaws: Vec<FaceFlaw>,
    /// What is wrong with the recording's own, whatever the pictures show.
    pub flaw: Option<TextureFlaw>,
}

/// Our scene, with the first sky that there is: the one given, a `cubeMap` in one of `folders`, the recording's
/// `loaded` one, or the built-in one.
pub fn open_port(
    request: &Request,
    folders: &[&Path],
    loaded: Option<&Images>,
) -> Result<(Reference<'static>, SkyChoice)> {
    let (mut request, mut choice) = (request.clone(), SkyChoice::default());
    if !request.scene.needs_cube_map || request.cube_map.is_some() {
        let given = request.cube_map.as_ref().filter(|_| request.scene.needs_cube_map);
        choice.description = given.map(|given| format!("{} (from --cube-map)", given.display()));
        return Ok((Reference::port(&request, |_| {})?, choice));
    }
    request.cube_map = folders.iter().map(|folder| folder.join("cubeMap")).find(|folder| folder.is_dir());
    let reference = Reference::port(&request, |sky| match (&request.cube_map, loaded.and_then(images::bases)) {
        (Some(beside), _) => {
            choice.description = Some(format!("{} (beside the reference)", beside.display()));
            let faces: Vec<RgbImage> = sky.faces.iter().map(|levels| levels[0].clone()).collect();
            let patched = seams::mend(faces.clone());
            if patched != faces {
                choice.file_flaws = images::face_flaws(&faces, &patched);
                *sky = Sky::from_faces(patched);
            }
        }
        (None, Some(faces)) => {
            let patched = seams::mend(faces.clone());
            let how = if patched == faces { "" } else { ", its faces rearranged until their edges meet" };
            choice.description = Some(format!("the recording's own{how} (pass --cube-map to check the images too)"));
            choice.note = (patched != faces).then_some(AMBIGUOUS);
            choice.flaw = images::own_flaw(&faces, &patched);
            *sky = Sky::from_faces(patched);
        }
        (None, None) => {
            choice.description =
                Some("the built-in one (there is no cubeMap beside the reference; pass --cube-map for another)".into());
        }
    })?;
    if choice.file_flaws.iter().any(|flaw| flaw.holds.is_some_and(|(source, _)| source == flaw.face ^ 1)) {
        choice.note = Some(AMBIGUOUS);
    }
    Ok((reference, choice))
}

const AMBIGUOUS: &str = "By their edges alone, two opposite faces that are swapped look the same as six that are \
    flipped. --cube-map tells them apart.";

impl SkyChoice {
    /// Faces that are wrong just as the files are, are the files' fault and not the loader's.
    pub fn blame_files(&self, cause: Cause) -> Cause {
        match &cause.fault {
            Fault::Texture { flaw: TextureFlaw::Images(flaws), .. } if *flaws == self.file_flaws => {
                Cause::new(Fault::FaceFiles(flaws.clone()), cause.frame)
            }
            _ => cause,
        }
    }
}
