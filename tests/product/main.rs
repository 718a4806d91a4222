//! The product as its users meet it: the real binary, real files, and a real window under Xvfb.
//! A GL error makes envmap fail, and so fails any of these.

#[allow(dead_code)]
#[path = "../common/census.rs"]
mod census;
mod chapters;
mod check;
#[path = "../common/desktop.rs"]
mod desktop;
mod diff_pictures;
mod diff_programs;
mod errors;
mod files;
mod gl_4_1;
mod header;
mod inspect;
mod layout;
mod lessons;
mod live;
mod loops;
mod manual;
mod models;
mod mutants;
mod mutation;
mod output;
mod panel;
mod port;
mod probe;
mod probe_property;
mod reference;
#[path = "../common/scene.rs"]
mod scene;
mod scene_mutants;
mod shaders;
mod skies;
#[path = "../common/support.rs"]
mod support;
mod torus;
mod tutorials;
mod wayland;
mod window;
mod write_values;
