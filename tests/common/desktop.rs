//! A private Xvfb, and an envmap window on it that can be looked at, typed into and dropped on.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};
use serde_json::{Value, json};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{self, AtomEnum, ConnectionExt, EventMask, PropMode};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use crate::support::{Sandbox, assert_mentions};

/// The file in which the panel says where its widgets are.
pub const WIDGETS: &str = "widgets.json";

/// Only a guard against hanging: no test depends on how long something takes.
#[track_caller]
pub fn wait_for<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(40);
    loop {
        match check() {
            Some(found) => return found,
            None if Instant::now() > deadline => panic!("never happened: {what}"),
            None => std::thread::sleep(Duration::from_millis(25)),
        }
    }
}

pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            let _ =
                rustix::process::kill_process(rustix::process::Pid::from_child(&self.0), rustix::process::Signal::TERM);
            let _ = self.0.wait();
        }
    }
}

pub struct Desktop {
    x: RustConnection,
    pub name: String,
    _server: Running,
}

impl Desktop {
    pub fn new() -> Self {
        let options = ["-displayfd", "1", "-screen", "0", "1800x1700x24", "-nolisten", "tcp", "-noreset"];
        let mut server = Running(
            Command::new("Xvfb")
                .args(options)
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .expect("Xvfb; see scripts/test"),
        );
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        let name = format!(":{}", number.trim());
        Self { x: x11rb::connect(Some(&name)).unwrap().0, name, _server: server }
    }

    fn root(&self) -> u32 {
        self.x.setup().roots[0].root
    }

    fn atom(&self, name: &str) -> u32 {
        self.x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }

    pub fn set_dpi(&self, dpi: u32) {
        let resources = format!("Xft.dpi:\t{dpi}\n");
        self.x
            .change_property8(
                PropMode::REPLACE,
                self.root(),
                AtomEnum::RESOURCE_MANAGER,
                AtomEnum::STRING,
                resources.as_bytes(),
            )
            .unwrap()
            .check()
            .unwrap();
    }

    pub fn start_window_manager(&self) -> Running {
        let manager = Running(
            Command::new("openbox")
                .env("DISPLAY", &self.name)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .expect("openbox; see scripts/test"),
        );
        let clients = || {
            self.x
                .get_property(false, self.root(), self.atom("_NET_CLIENT_LIST"), AtomEnum::ANY, 0, 1)
                .unwrap()
                .reply()
                .unwrap()
        };
        wait_for("the window manager starts", || (clients().type_ != 0).then_some(()));
        manager
    }

    pub fn tool(&self, program: &str, arguments: &str) -> String {
        let output = Command::new(program)
            .args(shlex::split(arguments).unwrap())
            .env("DISPLAY", &self.name)
            .output()
            .expect("a test tool; see scripts/test");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    pub fn open(&self, sandbox: &Sandbox, arguments: &str) -> Window<'_> {
        // The title is set after the first frame is shown.
        self.open_found(sandbox.command(arguments), "--name ^envmap:", sandbox.path("terminal.log"))
    }

    /// `search` is how xdotool is to find its window.
    pub fn open_found(&self, command: Command, search: &str, log: PathBuf) -> Window<'_> {
        let window = self.launch(command, search, log);
        window.xdotool("windowfocus --sync WINDOW mousemove --window WINDOW 5 5");
        window
    }

    /// It leaves the pointer and the focus where they are.
    pub fn launch(&self, mut command: Command, search: &str, log: PathBuf) -> Window<'_> {
        command.env("ENVMAP_WIDGETS", log.with_file_name(WIDGETS));
        let mut process =
            Running(command.env("DISPLAY", &self.name).stderr(File::create(&log).unwrap()).spawn().unwrap());
        let id = wait_for("the window opens", || {
            assert!(
                process.0.try_wait().unwrap().is_none(),
                "{command:?} ended: {}",
                fs::read_to_string(&log).unwrap()
            );
            self.tool("xdotool", &format!("search --onlyvisible {search}")).parse().ok()
        });
        Window { desktop: self, id, process, log, origin: (0, 0).into() }
    }
}

pub struct Window<'a> {
    desktop: &'a Desktop,
    id: u32,
    process: Running,
    log: PathBuf,
    /// Where envmap's picture starts, if this is a compositor's window.
    pub origin: Cell<(u32, u32)>,
}

impl Window<'_> {
    pub fn process_id(&self) -> u32 {
        self.process.0.id()
    }

    pub fn xdotool(&self, script: &str) -> String {
        self.desktop.tool("xdotool", &script.replace("WINDOW", &self.id.to_string()))
    }

    pub fn press(&self, keys: &str) {
        self.xdotool(&format!("key {keys}"));
    }

    /// In the picture's pixels.
    pub fn point_at(&self, (x, y): (u32, u32)) {
        let (left, top) = self.origin.get();
        self.xdotool(&format!("mousemove --window WINDOW {} {}", left + x, top + y));
    }

    pub fn click_scene(&self, place: (u32, u32)) {
        self.point_at(place);
        self.xdotool("click 1");
    }

    pub fn drag_scene(&self, from: (u32, u32), to: (u32, u32)) {
        self.point_at(from);
        self.xdotool("mousedown 1");
        self.point_at(to);
        self.xdotool("mouseup 1");
    }

    #[track_caller]
    fn panel<T>(&self, what: &str, check: impl Fn(&Value) -> Option<T>) -> T {
        wait_for(what, || check(&serde_json::from_slice(&fs::read(self.log.with_file_name(WIDGETS)).ok()?).ok()?))
    }

    /// The left, top, right and bottom of the topmost widget whose name starts so.
    #[track_caller]
    pub fn widget(&self, name: &str) -> [u32; 4] {
        self.panel(name, |panel| {
            let widgets: Vec<(String, [f32; 4])> = serde_json::from_value(panel["widgets"].clone()).unwrap();
            let named = widgets.into_iter().filter(|(label, _)| label.starts_with(name));
            named
                .map(|(label, place)| (label.len(), place.map(|edge| edge as u32)))
                .min_by_key(|it| (it.0, it.1[1]))
                .map(|it| it.1)
        })
    }

    fn move_over_panel(&self, place: (u32, u32)) {
        self.point_at(place);
        self.panel("the panel sees the pointer", |panel| (panel["pointer"] == json!(place)).then_some(()));
    }

    fn hold_button(&self, is_pressed: bool) {
        self.xdotool(if is_pressed { "mousedown 1" } else { "mouseup 1" });
        self.panel("the panel sees the button", |panel| (panel["pressed"] == is_pressed).then_some(()));
    }

    /// Returns where it is. A widget may move as the panel settles, so the pointer follows it.
    #[track_caller]
    pub fn hover(&self, name: &str) -> (u32, u32) {
        wait_for(&format!("{name} stays in its place"), || {
            let place @ [left, top, right, bottom] = self.widget(name);
            let middle = ((left + right) / 4 * 2, (top + bottom) / 4 * 2);
            self.move_over_panel((middle.0 + 2, middle.1));
            self.move_over_panel(middle);
            (self.widget(name) == place).then_some(middle)
        })
    }

    #[track_caller]
    pub fn click(&self, name: &str) {
        let (x, _) = self.hover(name);
        // In one go, since a press that is held for long is no click.
        self.xdotool("click 1");
        self.move_over_panel((x, 2));
    }

    /// Drags from its middle, by this many pixels to the right.
    #[track_caller]
    pub fn drag(&self, name: &str, distance: i32) {
        let (x, y) = self.hover(name);
        self.hold_button(true);
        self.move_over_panel((x.saturating_add_signed(distance), y));
        self.hold_button(false);
    }

    #[track_caller]
    pub fn type_into(&self, name: &str, text: &str) {
        self.click(name);
        self.panel("the field takes the keys", |panel| (panel["typing"] == true).then_some(()));
        self.xdotool(&format!("type -- '{text}'"));
        self.press("Return");
        self.panel("the field lets go of the keys", |panel| (panel["typing"] == false).then_some(()));
    }

    fn picture(&self) -> Option<RgbImage> {
        let x = &self.desktop.x;
        let size = x.get_geometry(self.id).ok()?.reply().ok()?;
        let bytes = x
            .get_image(xproto::ImageFormat::Z_PIXMAP, self.id, 0, 0, size.width, size.height, !0)
            .ok()?
            .reply()
            .ok()?
            .data;
        let width = u32::from(size.width);
        Some(RgbImage::from_fn(width, size.height.into(), |x, y| {
            Rgb([2, 1, 0].map(|byte| bytes[(y * width + x) as usize * 4 + byte]))
        }))
    }

    pub fn centre_pixel(&self) -> [u8; 3] {
        let x = &self.desktop.x;
        let size = x.get_geometry(self.id).unwrap().reply().unwrap();
        let (across, down) = (size.width as i16 / 2, size.height as i16 / 2);
        let bytes =
            x.get_image(xproto::ImageFormat::Z_PIXMAP, self.id, across, down, 1, 1, !0).unwrap().reply().unwrap().data;
        [bytes[2], bytes[1], bytes[0]]
    }

    /// Waits until the window's picture passes `check`, and keeps the last one if it never does.
    #[track_caller]
    pub fn shows(&self, what: &str, check: impl Fn(&RgbImage) -> bool) -> RgbImage {
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join(format!("{}.png", std::thread::current().name().unwrap().replace("::", "-")));
        let started = Instant::now();
        wait_for(&format!("{what} (see {})", kept.display()), || {
            let picture = self.picture()?;
            if started.elapsed().as_secs() > 35 {
                picture.save(&kept).unwrap();
            }
            check(&picture).then_some(picture)
        })
    }

    #[track_caller]
    pub fn shows_exactly(&self, expected: &RgbImage) {
        self.shows("the expected picture", |picture| picture == expected);
    }

    #[track_caller]
    pub fn shows_in_centre(&self, colour: [u8; 3]) {
        wait_for(&format!("{colour:?} in the centre"), || (self.centre_pixel() == colour).then_some(()));
    }

    #[track_caller]
    pub fn is_titled(&self, title: &str) {
        wait_for(title, || (self.xdotool("getwindowname WINDOW") == title).then_some(()));
    }

    pub fn terminal(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn says(&self, expected: &[&str]) {
        wait_for(expected[0], || self.terminal().contains(expected[0]).then_some(()));
        assert_mentions(&self.terminal(), expected);
    }

    /// Does what `act` says, and returns the command that it copies.
    pub fn copied_by(&self, act: impl FnOnce()) -> String {
        let commands =
            || self.terminal().lines().filter(|line| line.starts_with("envmap ")).map(String::from).collect::<Vec<_>>();
        let before = commands().len();
        act();
        let command = wait_for("a command is printed", || commands().get(before).cloned());
        wait_for("it is on the clipboard", || {
            (self.desktop.tool("xclip", "-o -selection clipboard") == command).then_some(command.clone())
        })
    }

    /// Plays a file manager's part in the XDND protocol.
    pub fn drop_file(&self, path: &Path) {
        let Desktop { x, .. } = self.desktop;
        let atom = |name: &str| self.desktop.atom(name);
        let source = x.generate_id().unwrap();
        x.create_window(
            0,
            source,
            self.desktop.root(),
            0,
            0,
            1,
            1,
            0,
            xproto::WindowClass::INPUT_ONLY,
            0,
            &Default::default(),
        )
        .unwrap();
        x.set_selection_owner(source, atom("XdndSelection"), x11rb::CURRENT_TIME).unwrap();
        for (message, data) in
            [("XdndEnter", [source, 5 << 24, atom("text/uri-list"), 0, 0]), ("XdndDrop", [source, 0, 0, 0, 0])]
        {
            x.send_event(
                false,
                self.id,
                EventMask::NO_EVENT,
                xproto::ClientMessageEvent::new(32, self.id, atom(message), data),
            )
            .unwrap();
        }
        x.flush().unwrap();
        let request = wait_for("the window asks what was dropped", || match x.poll_for_event().unwrap()? {
            Event::SelectionRequest(request) => Some(request),
            _ => None,
        });
        let xproto::SelectionRequestEvent { time, requestor, selection, target, property, .. } = request;
        x.change_property8(
            PropMode::REPLACE,
            requestor,
            property,
            target,
            format!("file://{}\r\n", path.display()).as_bytes(),
        )
        .unwrap();
        let done = xproto::SelectionNotifyEvent {
            response_type: xproto::SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time,
            requestor,
            selection,
            target,
            property,
        };
        x.send_event(false, requestor, EventMask::NO_EVENT, done).unwrap().check().unwrap();
    }

    /// As its close button does. After a signal, apitrace may lose the end of its recording.
    pub fn stop(mut self) {
        let [protocols, delete] = ["WM_PROTOCOLS", "WM_DELETE_WINDOW"].map(|name| self.desktop.atom(name));
        let message = xproto::ClientMessageEvent::new(32, self.id, protocols, [delete, 0, 0, 0, 0]);
        self.desktop.x.send_event(false, self.id, EventMask::NO_EVENT, message).unwrap().check().unwrap();
        wait_for("it ends", || self.process.0.try_wait().unwrap());
    }

    /// Esc must end it, with no GL error on the way.
    #[track_caller]
    pub fn close(mut self) {
        self.press("Escape");
        assert!(wait_for("Esc closes the window", || self.process.0.try_wait().unwrap()).success());
        let said = self.terminal();
        assert!(!said.contains("OpenGL reported") && !said.contains("OpenGL driver"), "{said}");
    }
}
