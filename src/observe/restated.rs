//! What a report restates of the lines around a dump.
//!
//! A report leaves most of those lines out and redacts the rest, so it keeps what they meant in
//! comments, and can then be read back with the same findings.

use crate::record::{Action, Basis, Event, EventKind, Lasts};

const OPENING: &str = "<!-- gpudb: observed ";
const CLOSING: &str = " -->";
const SEPARATOR: &str = " | ";

/// `<!-- gpudb: observed xid printed Xid 79 | number=79 | address=0000:9b:00.0 -->`
pub fn restate(event: &Event) -> String {
    let own = [
        ("address", event.address.map(|address| address.to_string())),
        ("action", event.action.map(|action| action.to_string())),
        ("lasts", event.lasts.map(|lasts| lasts.to_string())),
        ("count", event.is_repeated().then(|| event.count.to_string())),
    ];
    let own = own.iter().filter_map(|(name, value)| Some((*name, value.as_ref()?)));
    let values = event.values.iter().map(|(name, value)| (name.as_str(), value)).chain(own);
    let head = format!("{} {} {}", event.kind, event.basis, event.value);
    let items = [head].into_iter().chain(values.map(|(name, value)| format!("{name}={value}")));
    let inert = |item: String| item.replace(|c: char| c.is_control() || "<>|".contains(c), "_");
    format!("{OPENING}{}{CLOSING}", Vec::from_iter(items.map(inert)).join(SEPARATOR))
}

pub fn read(line: &str) -> Option<Event> {
    let mut items = line.strip_prefix(OPENING)?.split_once(CLOSING)?.0.split(SEPARATOR);
    let mut head = items.next()?.splitn(3, ' ');
    let kind = EventKind::from_spelling(head.next()?)?;
    let basis = Basis::from_spelling(head.next()?)?;
    let mut event = Event::new(kind, head.next()?, basis);
    for (name, value) in items.filter_map(|item| item.split_once('=')) {
        match name {
            "address" => event.address = value.parse().ok(),
            "action" => event.action = Action::from_spelling(value),
            "lasts" => event.lasts = Lasts::from_spelling(value),
            "count" => event.count = value.parse().ok()?,
            _ => event = event.with(name, value),
        }
    }
    Some(event)
}
