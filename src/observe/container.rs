//! `docker run` and `podman run`, and the devices that they pass in.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::pattern::{group, pattern};
use crate::record::{Basis, Event, EventKind};
use crate::transcript::{self, Line};

const PHRASE: &str = " run ";

/// No command is longer, however many lines end in a backslash.
const LONGEST_COMMAND: usize = 4000;

/// The command at the start of a line, after a prompt or a list's mark: `ann@ci2:~$ sudo podman run`.
static START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:.*[$#%] |(?:\d+\.|[-*]) `?)?(sudo +)?(docker|podman) +run\s"));

/// An option that gives the container a device, or all of them.
static DEVICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"--privileged|/dev/kfd|/dev/dri(?:/renderD\d+)?|/dev/dxg|/dev:/dev|amd\.com/gpu|--runtime[=\s]amd",
    )
});

/// Options that the text does not show: `$DOCKER_ARGS`, or `...`.
static HIDDEN_OPTIONS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\s(?:"?\$\{?[\w@\[\]]+\}?"?|\.\.\.|<\w+>)\s"#));

/// A command counts only once a tool's output follows it. Until then it may be a suggestion.
#[derive(Default)]
pub struct Commands {
    /// The last command, and the number of its first line.
    last: Option<(u32, String)>,
    is_continued: bool,
}

impl Commands {
    /// Takes each line that is not blank. Gives the command that led to this line, if one did.
    pub fn read(&mut self, line: &Line, found_no_gpu: bool) -> Option<(Event, u32, String)> {
        let text = &*line.text;
        let is_continued = std::mem::take(&mut self.is_continued);
        if text.contains(PHRASE) && START.is_match(text.as_bytes()) {
            self.last = Some((line.number, text.to_owned()));
        } else if let Some((_, command)) = &mut self.last
            && (is_continued || text.starts_with("--"))
            && command.len() < LONGEST_COMMAND
        {
            command.extend([" ", text]);
        } else {
            let (number, command) =
                self.last.take_if(|_| found_no_gpu || transcript::has_opener(text))?;
            return Some((summary(&command)?, number, command));
        }
        self.is_continued = text.ends_with('\\') || line.width == transcript::TERMINAL_WIDTH;
        None
    }
}

/// `podman run /dev/kfd /dev/dri/renderD129`. Its other words may be private.
fn summary(command: &str) -> Option<Event> {
    let start = START.captures(command.as_bytes())?;
    let options = &command.as_bytes()[start.get_match().end() - 1..];
    if HIDDEN_OPTIONS.is_match(options) {
        return None;
    }
    let is_root = start.get(1).is_some() || group(&start, 0).contains("root@");
    let mut devices = Vec::new();
    for device in DEVICE.captures_iter(options) {
        let device = group(&device, 0);
        devices.extend(Some(device).filter(|device| !devices.contains(device)));
    }
    let (engine, devices) = (group(&start, 2), devices.join(" "));
    let value = format!("{}{engine} run {devices}", if is_root { "sudo " } else { "" });
    let event = Event::new(EventKind::ContainerRun, value.trim_end(), Basis::Printed);
    let event = event.with("engine", engine).with("devices", devices);
    Some(if is_root { event.with("user", "root") } else { event })
}
