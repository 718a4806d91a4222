//! The product as its users meet it: the real binary, real files, and a real window under Xvfb.
//! A GL error makes envmap fail, and so fails any of these.

mod desktop;
mod diff_pictures;
mod diff_programs;
mod errors;
mod lessons;
mod live;
mod models;
mod panel;
mod reference;
mod shaders;
mod skies;
mod support;
mod torus;
mod window;
