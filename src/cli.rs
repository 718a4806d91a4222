//! Arguments, dispatch and the exit status.

use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, CommandFactory, Parser, Subcommand, ValueHint};
use clap_complete::Shell;

use crate::host::frames::{FrameList, parse_frame};
use crate::host::{Request, init, render, window};
use crate::record::built::expand_star;
use crate::record::header::HEADER;
use crate::report::Reporter;
use crate::report::summary::Summary;
use crate::scenes::{Instance, SCENES, SceneInfo};
use crate::system::MAX_SIDE;
use crate::system::terminal::say;
use crate::{check, diff, inspect};

/// The chrome torus of Gordon and Clevenger's Program 9.3: run it, diff it against the C++, and
/// edit its GLSL live.
#[derive(Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    after_help = "Exit status: 0 done or the same, 1 different or a mistake found, 2 an error."
)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Open a window (the default)
    Run(RunArgs),
    /// Draw frames to files; needs no display
    Render(RenderArgs),
    /// Compare with a program, a recording or pictures, and say why they differ
    Diff(DiffArgs),
    /// Find the mistakes in any OpenGL program, with no reference
    Check(CheckArgs),
    /// Open your own program in the window: edit its shaders live, probe its pixels and see its draws
    Inspect(InspectArgs),
    /// Show what each line of the shaders does at one pixel
    Probe(ProbeArgs),
    /// Copy glsl/ and cubeMap/ into a folder to edit; never overwrites
    Init {
        #[arg(value_hint = ValueHint::DirPath)]
        dir: PathBuf,
        /// Write this sky as cubeMap/xp.jpg ... zn.jpg, the six files that the book loads
        #[arg(long, value_name = "PATH")]
        cube_map: Option<PathBuf>,
    },
    /// For the window of `inspect`, which runs this in the background
    #[command(hide = true)]
    Findings { recording: PathBuf, last_frame: u32, subject: PathBuf, folder: Option<PathBuf> },
    /// List each scene with its settings, defaults and ranges
    Scenes,
    /// Print envmap.h, which lets envmap set your C or C++ program's clock and name its lines
    Header,
    /// Print a script that completes envmap's arguments in your shell
    Completions { shell: Shell },
}

#[derive(Args)]
struct RunArgs {
    #[arg(default_value = "torus", value_parser = scene_parser())]
    scene: &'static SceneInfo,
    /// Open paused on this frame
    #[arg(long, value_name = "N", value_parser = parse_frame, conflicts_with = "frames")]
    pause_at: Option<u32>,
    /// Show just these frames, one for each swap, then exit: 1,100,200-300
    #[arg(long, value_name = "LIST")]
    frames: Option<FrameList>,
    /// Show nothing but the scene
    #[arg(long)]
    no_panel: bool,
    #[command(flatten)]
    antialiasing: SamplesArg,
    #[command(flatten)]
    drawing: DrawingArgs,
}

#[derive(Args)]
struct RenderArgs {
    #[arg(default_value = "torus", value_parser = scene_parser())]
    scene: &'static SceneInfo,
    /// FILE.png, FILE.gif, or a folder for 0001.png, ...
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// The frames to draw: 1,100,200-300, or 1-629:4 for every fourth [default: 1; a revolution for a GIF]
    #[arg(long, value_name = "LIST")]
    frames: Option<FrameList>,
    /// Keep a lesson's captions and matrices in the picture
    #[arg(long)]
    labels: bool,
    #[command(flatten)]
    antialiasing: SamplesArg,
    #[command(flatten)]
    drawing: DrawingArgs,
}

#[derive(Args)]
struct DiffArgs {
    /// An image, a folder of numbered frames, or an apitrace recording
    #[arg(required_unless_present = "run", conflicts_with_all = ["run", "cwd"])]
    path: Option<PathBuf>,
    #[command(flatten)]
    judging: JudgingArgs,
    /// A program or a recording to compare with, in place of the book's
    #[arg(long, value_name = "REFERENCE", conflicts_with_all = ["scene", "glsl", "cube_map", "model", "set", "texture"])]
    against: Option<PathBuf>,
    /// The scene to compare with
    #[arg(long, default_value = "torus", value_parser = scene_parser())]
    scene: &'static SceneInfo,
    #[command(flatten)]
    drawing: DrawingArgs,
}

#[derive(Args)]
struct CheckArgs {
    /// An apitrace recording
    #[arg(required_unless_present = "run", conflicts_with_all = ["run", "cwd"])]
    recording: Option<PathBuf>,
    #[command(flatten)]
    judging: JudgingArgs,
}

#[derive(Args)]
struct JudgingArgs {
    /// Run these programs; a project's folder stands for the one program that was built from it
    #[arg(long, value_name = "PROGRAM", num_args = 1..)]
    run: Vec<PathBuf>,
    /// Where they run [default: the folder that has each one's shaders and cubeMap]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    cwd: Option<PathBuf>,
    /// The frames to look at [default: all that there are; one revolution with --run]
    #[arg(long, value_name = "LIST")]
    frames: Option<FrameList>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Also write one self-contained page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("subject").args(["recording", "run"]).required(true))]
struct InspectArgs {
    #[command(flatten)]
    program: ProgramArgs,
    /// Open paused on this frame
    #[arg(long, value_name = "N", value_parser = parse_frame)]
    pause_at: Option<u32>,
    /// Show nothing but the program's picture
    #[arg(long)]
    no_panel: bool,
    /// The frame whose draws --json prints [default: 1]
    #[arg(long = "frames", value_name = "N", value_parser = parse_frame, requires = "json")]
    frame: Option<u32>,
    /// Open no window, and print one frame's draws as JSON
    #[arg(long, conflicts_with_all = ["pause_at", "no_panel"])]
    json: bool,
}

#[derive(Args)]
struct ProgramArgs {
    /// An apitrace recording
    #[arg(conflicts_with_all = ["run", "cwd"])]
    recording: Option<PathBuf>,
    /// Run and record this program, or the one that was built from this folder
    #[arg(long, value_name = "PROGRAM")]
    run: Option<PathBuf>,
    /// Where it runs [default: the folder that has its shaders]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, requires = "run")]
    cwd: Option<PathBuf>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("subject").args(["recording", "run"]).conflicts_with_all(
    ["scene", "arrow", "size", "glsl", "cube_map", "model", "set", "texture"]
))]
struct ProbeArgs {
    /// The pixel, from the top left
    #[arg(value_name = "X,Y", value_parser = parse_pixel)]
    pixel: (u32, u32),
    #[command(flatten)]
    program: ProgramArgs,
    /// In your own program, step through this draw, and not the one on top. Draws count from 0
    #[arg(long, value_name = "N", requires = "subject")]
    draw: Option<usize>,
    #[arg(long, default_value = "torus", value_parser = scene_parser())]
    scene: &'static SceneInfo,
    /// The frame to ask about
    #[arg(long = "frames", value_name = "N", default_value_t = 1, value_parser = parse_frame)]
    frame: u32,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
    /// Also save the picture, with its arrows and the unfolded cube
    #[arg(long, value_name = "FILE.png")]
    out: Option<PathBuf>,
    /// Draw this vector too: NAME, or NAME:view, NAME:world or NAME:model to say which space it is in
    #[arg(long, value_name = "NAME", requires = "out")]
    arrow: Vec<String>,
    #[command(flatten)]
    drawing: DrawingArgs,
}

#[derive(Args)]
struct SamplesArg {
    /// Antialias with this many samples a pixel; the book takes 1
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=64))]
    samples: u32,
}

#[derive(Args)]
struct DrawingArgs {
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<(u32, u32)>,
    /// A folder of shaders, or the name of a built-in set; those it lacks are the built-in ones
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    glsl: Option<PathBuf>,
    /// A sky: a folder of six faces, a cross, a strip or a panorama
    #[arg(long, value_name = "PATH")]
    cube_map: Option<PathBuf>,
    /// A model to take the torus's or the cube's place
    #[arg(long, value_name = "FILE.obj")]
    model: Option<PathBuf>,
    /// Change a setting, or a uniform of your own; see `envmap scenes`
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_assignment)]
    set: Vec<(String, String)>,
    /// The image that a sampler2D reads
    #[arg(long, value_name = "SAMPLER=FILE", value_parser = parse_assignment)]
    texture: Vec<(String, String)>,
}

impl ProgramArgs {
    fn target(self) -> Option<inspect::Target> {
        let runs = self.run.is_some();
        Some(inspect::Target { path: self.run.or(self.recording)?, runs, cwd: self.cwd })
    }
}

impl DrawingArgs {
    fn request(self, scene: &'static SceneInfo, samples: u32, use_working_folder: bool) -> Request {
        let Self { size, glsl, cube_map, model, set, texture } = self;
        let textures = texture.into_iter().map(|(sampler, file)| (sampler, file.into())).collect();
        Request { scene, size, samples, glsl, cube_map, model, set, textures, use_working_folder }
    }
}

fn scene_parser() -> impl TypedValueParser<Value = &'static SceneInfo> {
    let names = PossibleValuesParser::new(SCENES.iter().map(|info| PossibleValue::new(info.name).help(info.summary)));
    names.map(|name| SCENES.iter().copied().find(|info| info.name == name).expect("clap has checked the name"))
}

fn parse_size(text: &str) -> Result<(u32, u32)> {
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| width.trim().parse().ok().zip(height.trim().parse().ok()));
    let (width, height) = sides.context("write it as WIDTHxHEIGHT, such as 800x600")?;
    ensure!(
        [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)),
        "each side must be from 1 to the limit of {MAX_SIDE}"
    );
    Ok((width, height))
}

fn parse_pixel(text: &str) -> Result<(u32, u32)> {
    let place = text.split_once(',').and_then(|(x, y)| x.trim().parse().ok().zip(y.trim().parse().ok()));
    place.context("write it as X,Y in pixels from the top left, such as 400,420")
}

fn parse_assignment(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("write it as NAME=VALUE, such as cameraZ=4")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

impl Cli {
    pub fn run(self) -> ExitCode {
        dispatch(self.command.unwrap_or(Command::Run(self.run))).unwrap_or_else(|error| {
            say(format_args!("envmap: {error:#}"));
            ExitCode::from(2)
        })
    }
}

fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::Run(RunArgs { scene, pause_at, frames, no_panel, antialiasing, drawing }) => {
            window::run(
                &drawing.request(scene, antialiasing.samples, true),
                &window::Options { pause_at, frames, no_panel },
            )?;
        }
        Command::Render(RenderArgs { scene, out, frames, labels, antialiasing, drawing }) => {
            render::render(&drawing.request(scene, antialiasing.samples, true), frames, labels, &out)?;
            print(&format!("wrote {}\n", out.display()))?;
        }
        Command::Diff(args) => return run_diff(args),
        Command::Check(args) => return run_check(args),
        Command::Inspect(args) => run_inspect(args)?,
        Command::Probe(args) => print(&run_probe(args)?)?,
        Command::Findings { recording, last_frame, subject, folder } => {
            print(&inspect::findings(&recording, last_frame, subject, folder)?)?
        }
        Command::Header => print(HEADER)?,
        Command::Init { dir, cube_map } => run_init(&dir, cube_map.as_deref())?,
        Command::Scenes => print(&describe_scenes())?,
        Command::Completions { shell } => print(&completions(shell)?)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn run_diff(DiffArgs { path, judging, against, scene, drawing }: DiffArgs) -> Result<ExitCode> {
    // An edited ./glsl must not change a verdict.
    let (request, frames) = (drawing.request(scene, 1, false), judging.frames.as_ref().map(FrameList::sorted));
    let options = diff::Options { request, runs: path.is_none(), frames, against, cwd: judging.cwd.clone() };
    judging.judge(path, |subjects, reporter| diff::compare(subjects, &options, reporter))
}

fn run_check(CheckArgs { recording, judging }: CheckArgs) -> Result<ExitCode> {
    let frames = judging.frames.as_ref().map(FrameList::sorted);
    let options = check::Options { runs: recording.is_none(), frames, cwd: judging.cwd.clone() };
    judging.judge(recording, |subjects, reporter| check::check(subjects, &options, reporter))
}

fn run_inspect(InspectArgs { program, pause_at, no_panel, frame, json }: InspectArgs) -> Result<()> {
    let target = program.target().expect("clap requires one");
    if json {
        return Ok(print(&inspect::draws(&target, frame.unwrap_or(1))?)?);
    }
    inspect::open_window(&target, &window::Options { pause_at, frames: None, no_panel })
}

fn run_probe(ProbeArgs { pixel, program, draw, scene, frame, json, out, arrow, drawing }: ProbeArgs) -> Result<String> {
    if let Some(target) = program.target() {
        return inspect::probe(&target, &inspect::Probing { frame, pixel, draw, json, out: out.as_deref() });
    }
    let answer = render::probe(&drawing.request(scene, 1, true), frame, pixel, &arrow, out.as_deref())?;
    Ok(if json { format!("{:#}\n", answer.json()) } else { answer.text(usize::MAX) })
}

impl JudgingArgs {
    fn judge(
        self,
        path: Option<PathBuf>,
        judge: impl FnOnce(&[PathBuf], Reporter) -> Result<Summary>,
    ) -> Result<ExitCode> {
        let subjects: Vec<PathBuf> = self.run.into_iter().flat_map(expand_star).chain(path).collect();
        let summary = judge(&subjects, Reporter::with_page(self.report.as_deref())?)?;
        print(&if self.json { summary.json()? + "\n" } else { summary.to_string() })?;
        Ok(ExitCode::from(summary.exit_status()))
    }
}

/// A reader that stops early, such as `head`, is no error.
fn print(text: &str) -> io::Result<()> {
    io::stdout()
        .write_all(text.as_bytes())
        .or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

fn run_init(dir: &Path, sky: Option<&Path>) -> Result<()> {
    let (written, kept) = init::copy_to(dir, sky)?;
    let files = if written == 1 { "file" } else { "files" };
    let kept: String = kept.iter().map(|path| format!("kept {}\n", path.display())).collect();
    Ok(print(&format!(
        "{kept}wrote {written} {files} to {}\nRun `envmap` in that folder, then edit glsl/fragShader.glsl.\n",
        dir.display()
    ))?)
}

fn completions(shell: Shell) -> Result<String> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "envmap", &mut script);
    Ok(String::from_utf8(script)?)
}

fn describe_scenes() -> String {
    let mut text = String::new();
    for info in SCENES {
        let _ = writeln!(text, "{} ({}x{}): {}", info.name, info.size.0, info.size.1, info.summary);
        for setting in Instance::new(info).settings() {
            let _ = writeln!(
                text,
                "  {:<27} {}\n  {:<27} ({})",
                format!("{}={}", setting.name, setting.default),
                setting.help,
                "",
                setting.domain
            );
        }
        text.push('\n');
    }
    text + "Change one with --set NAME=VALUE. That also reaches the uniforms that you add to a shader.\n"
}
