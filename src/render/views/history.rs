//! `history`: what changed, and when.

use serde_json::{Value as Json, json};

use crate::fleet::history::{Change, ChangeSet};
use crate::fleet::outliers::list_difference;
use crate::fleet::peers;
use crate::record::{Value, group_by, units};
use crate::render::{Block, Document, HostLists, View};

/// Oldest first.
pub struct ChangeList<'a>(pub &'a [ChangeSet]);

impl View for ChangeList<'_> {
    /// Files of one sweep are written seconds apart, so hosts fold by the day.
    fn document(&self, lists: &HostLists) -> Document {
        let lines = self.0.iter().flat_map(|event| {
            change_sentences(event).into_iter().map(move |sentence| (event, sentence))
        });
        let row = |equal: Vec<(&ChangeSet, String)>| {
            [
                equal[0].0.at.to_string(),
                lists.cell(equal.iter().map(|(event, _)| event.host.as_str())),
                equal[0].1.clone(),
            ]
        };
        let rows = group_by(lines, |(event, sentence)| {
            (event.at.as_second().div_euclid(24 * 3600), sentence.clone())
        });
        (!self.0.is_empty())
            .then(|| Block::table(["at", "hosts", "change"], rows.into_iter().map(row)))
            .into_iter()
            .collect()
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|event| event.host.as_str())
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        self.0.iter().map(|event| json!(event))
    }

    fn columns(&self) -> Vec<&str> {
        vec!["host", "at", "device", "field", "before", "after"]
    }

    fn flat_objects(&self) -> impl Iterator<Item = Json> {
        let changes =
            self.0.iter().flat_map(|event| event.changes.iter().map(move |change| (event, change)));
        changes.map(|(event, change)| {
            let mut object = json!(change);
            (object["host"], object["at"]) = (json!(event.host), json!(event.at));
            object
        })
    }
}

pub fn change_sentences(event: &ChangeSet) -> Vec<String> {
    if event.first && event.changes.iter().all(|change| change.device.is_none()) {
        let shown = |change: &Change| match (change.field.as_str(), change.after.as_ref()?) {
            ("status", status) if status.as_text() != Some("complete") => {
                Some(format!("a {status} run"))
            }
            ("gpus", gpus) => Some(gpus.to_string()),
            ("runtime_version", version) => Some(format!("runtime {version}")),
            _ => None,
        };
        return vec![format!(
            "first seen: {}",
            event.changes.iter().filter_map(shown).collect::<Vec<_>>().join(", ")
        )];
    }
    // A card that went has a line of its own, which its further partitions share.
    let slot = |change: &'_ Change| Some(peers::slot(change.device.as_deref()?)?.to_owned());
    let is_lost_card = |change: &&Change| {
        let device = change.device.as_deref().unwrap_or_default();
        change.last_seen.is_some() && (device.ends_with(".0") || peers::slot(device).is_none())
    };
    let cards: Vec<_> = event.changes.iter().filter(is_lost_card).collect();
    let is_of_lost_card = |change: &Change| {
        change.last_seen.is_some() && cards.iter().any(|card| slot(card) == slot(change))
    };
    let others = event.changes.iter().filter(|change| !is_of_lost_card(change));
    let equal = group_by(others, |change| (&change.field, &change.before, &change.after));
    let mut lost: Vec<_> = cards.iter().map(|card| lost_card(card)).collect();
    lost.dedup();
    equal.iter().map(|equal| sentence(equal)).chain(lost).collect()
}

/// `gone from af:00.0: AMD Instinct MI300X, GPU-8f2c1b0a77d4e3f1, last seen on 2026-03-01`.
fn lost_card(change: &Change) -> String {
    let serial = change.serial.as_ref().map(|serial| format!("serial {serial}"));
    let last_seen = change.last_seen.map(|time| format!("last seen on {}", units::day(time)));
    let details = [Some(sentence(&[change])), change.uuid.clone(), serial, last_seen];
    Vec::from_iter(details.into_iter().flatten()).join(", ")
}

/// One change, on one device or several.
fn sentence(equal: &[&Change]) -> String {
    let Change { field, before, after, .. } = equal[0];
    let devices: Vec<_> = equal.iter().filter_map(|change| change.device.as_deref()).collect();
    let place = |word: &str| match devices.len() {
        0 => String::new(),
        1..=3 => format!(" {word} {}", devices.join(", ")),
        count => format!(" on {count} devices"),
    };
    match (field.as_str(), before, after) {
        ("device", Some(model), _) => format!("gone{}: {model}", place("from")),
        ("device", None, Some(model)) => format!("new{}: {model}", place("at")),
        ("pci_address", None, Some(address)) => format!("the card is at {address}"),
        ("pci_address", Some(address), None) => format!("the card is gone from {address}"),
        ("pci_address", Some(old), Some(new)) => format!("a card moved from {old} to {new}"),
        ("uuid", Some(old), Some(new)) => format!("card replaced{}: {old} -> {new}", place("at")),
        ("serial", Some(old), Some(new)) => {
            format!("card replaced{}: serial {old} -> {new}", place("at"))
        }
        (_, Some(Value::List(old)), Some(Value::List(new))) if old.len() > 4 => {
            format!("{field}{} now {}", place("on"), list_difference(new, old))
        }
        (_, Some(old), Some(new)) => {
            format!("{field}{}: {}", place("on"), units::show_apart(field, [old, new]).join(" -> "))
        }
        _ => field.clone(),
    }
}
