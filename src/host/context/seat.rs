//! GLFW 3.4 crashes as it starts on a Wayland compositor that has no seat, so we look first.

use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_registry::{Event, WlRegistry};
use wayland_client::{Connection, Dispatch, QueueHandle};

struct Onlooker;

impl Dispatch<WlRegistry, GlobalListContents> for Onlooker {
    fn event(_: &mut Self, _: &WlRegistry, _: Event, _: &GlobalListContents, _: &Connection, _: &QueueHandle<Self>) {}
}

/// False too if there is no compositor, which GLFW reports by itself.
pub fn is_missing() -> bool {
    let Ok(connection) = Connection::connect_to_env() else { return false };
    registry_queue_init::<Onlooker>(&connection)
        .is_ok_and(|(globals, _)| globals.contents().clone_list().iter().all(|global| global.interface != "wl_seat"))
}
