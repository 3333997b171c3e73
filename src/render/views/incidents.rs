//! `incidents` and `cards`: how many failures, where, for how long, and on which boards.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value as Json, json};

use crate::check::{Incident, Severity};
use crate::fleet::register::Board;
use crate::record::{group_by, units};
use crate::render::{Block, Document, HostLists, View};

pub fn incident_object(incident: &Incident) -> Json {
    let Incident { host, id, severity, message, card, since, until, accepted, .. } = incident;
    json!({
        "host": host, "id": id, "severity": severity, "message": message, "serial": card.serial,
        "uuid": card.uuid, "pci_address": card.pci_address, "product": card.product,
        "since": since, "until": until, "accepted": accepted,
    })
}

fn minute(time: Timestamp) -> String {
    time.strftime("%F %H:%M").to_string()
}

/// `5 h`, or from two days on `3 d`.
fn length(duration: SignedDuration) -> String {
    match duration.as_hours() {
        hours @ ..48 => format!("{hours} h"),
        hours => format!("{} d", (hours + 12) / 24),
    }
}

/// The name by which a vendor knows the incident's card, or failing that its place.
fn card_name(incident: &Incident) -> Option<String> {
    let card = &incident.card;
    let place = || Some(format!("{} {}", incident.host, card.pci_address.as_ref()?));
    card.serial.clone().or_else(|| card.uuid.clone()).or_else(place)
}

pub fn incident_table(incidents: &[&Incident]) -> Block {
    let row = |incident: &&Incident| {
        let accepted = incident.accepted.as_ref().map(|reason| format!(" (accepted: {reason})"));
        [
            minute(incident.since),
            incident.until.map_or("open".to_owned(), minute),
            incident.host.clone(),
            card_name(incident).unwrap_or_default(),
            incident.id.to_string(),
            incident.message.clone() + &accepted.unwrap_or_default(),
        ]
    };
    let head = ["since", "until", "host", "card", "finding", "message"];
    Block::table(head, incidents.iter().map(row)).without_empty_columns()
}

/// Oldest first.
pub struct IncidentList<'a> {
    pub incidents: &'a [&'a Incident],
    /// The stretch of time within which time out of service counts.
    pub period: (Timestamp, Timestamp),
}

impl IncidentList<'_> {
    /// How long hosts had an error or failing hardware. Faults that overlap on a host count once.
    fn out_of_service(&self, incidents: &[&Incident]) -> SignedDuration {
        let (start, end) = self.period;
        let grave = incidents.iter().filter(|it| it.drains || it.severity == Severity::Error);
        let mut total = SignedDuration::ZERO;
        for of_host in group_by(grave, |incident| &incident.host) {
            let mut counted_until = start;
            for incident in of_host {
                let from = incident.since.max(counted_until);
                counted_until = incident.until.unwrap_or(end).max(from);
                total += counted_until.duration_since(from);
            }
        }
        total
    }
}

impl View for IncidentList<'_> {
    fn document(&self, _: &HostLists) -> Document {
        if self.incidents.is_empty() {
            return Document::new();
        }
        let total = format!(
            "{} on {}, {} open; {} out of service in all.",
            units::counted(self.incidents.len(), "incident"),
            units::counted(group_by(self.hosts(), |host| *host).len(), "host"),
            self.incidents.iter().filter(|incident| incident.until.is_none()).count(),
            length(self.out_of_service(self.incidents)),
        );
        vec![incident_table(self.incidents), Block::Text(total)]
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.incidents.iter().map(|incident| incident.host.as_str())
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        self.incidents.iter().copied().map(incident_object)
    }

    fn columns(&self) -> Vec<&str> {
        vec![
            "host",
            "id",
            "severity",
            "message",
            "serial",
            "uuid",
            "pci_address",
            "product",
            "since",
            "until",
            "accepted",
        ]
    }
}

/// `incidents --by`.
pub struct IncidentCounts<'a> {
    pub list: IncidentList<'a>,
    /// `finding`, `host`, `card` or `product`.
    pub by: &'a str,
}

impl IncidentCounts<'_> {
    /// The most incidents first. Those of no card have no name under `card` and `product`.
    fn groups(&self) -> Vec<(Option<String>, Vec<&Incident>)> {
        let name = |incident: &Incident| match self.by {
            "finding" => Some(incident.id.to_string()),
            "host" => Some(incident.host.clone()),
            "card" => card_name(incident),
            _ => incident.card.product.clone(),
        };
        let mut groups = group_by(self.list.incidents.iter().copied(), |incident| name(incident));
        groups.sort_by_key(|equal| std::cmp::Reverse(equal.len()));
        groups.into_iter().map(|equal| (name(equal[0]), equal)).collect()
    }
}

fn hosts_of<'a>(incidents: &[&'a Incident]) -> Vec<&'a str> {
    group_by(incidents, |incident| &incident.host).iter().map(|equal| &*equal[0].host).collect()
}

impl View for IncidentCounts<'_> {
    fn document(&self, lists: &HostLists) -> Document {
        let row = |(name, equal): (Option<String>, Vec<&Incident>)| {
            [
                name.unwrap_or_else(|| "no card".to_owned()),
                equal.len().to_string(),
                equal.iter().filter(|incident| incident.until.is_none()).count().to_string(),
                length(self.list.out_of_service(&equal)),
                if self.by == "host" { String::new() } else { lists.cell(hosts_of(&equal)) },
            ]
        };
        let head = [self.by, "count", "open", "out of service", "hosts"];
        let table = Block::table(head, self.groups().into_iter().map(row)).without_empty_columns();
        Vec::from_iter((!self.list.incidents.is_empty()).then_some(table))
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.list.hosts()
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        self.groups().into_iter().map(|(name, equal)| {
            let open = equal.iter().filter(|incident| incident.until.is_none()).count();
            let seconds = self.list.out_of_service(&equal).as_secs();
            json!({
                self.by: name, "count": equal.len(), "open": open,
                "seconds_out_of_service": seconds, "hosts": hosts_of(&equal),
            })
        })
    }

    fn columns(&self) -> Vec<&str> {
        vec![self.by, "count", "open", "seconds_out_of_service", "hosts"]
    }
}

pub struct BoardList<'a>(pub &'a [Board<'a>]);

impl View for BoardList<'_> {
    fn document(&self, _: &HostLists) -> Document {
        let row = |board: &Board| {
            let text = |text: &Option<String>| text.clone().unwrap_or_default();
            [
                board.host.to_owned(),
                text(&board.card.pci_address),
                text(&board.card.product),
                text(&board.card.serial),
                text(&board.card.uuid),
                units::day(board.first_seen),
                units::day(board.last_seen),
                if board.present { "yes" } else { "no" }.to_owned(),
                board.incidents.to_string(),
            ]
        };
        let head = [
            "host",
            "address",
            "product",
            "serial",
            "uuid",
            "first seen",
            "last seen",
            "present",
            "incidents",
        ];
        Vec::from_iter(
            (!self.0.is_empty())
                .then(|| Block::table(head, self.0.iter().map(row)).without_empty_columns()),
        )
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|board| board.host)
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        self.0.iter().map(|board| json!(board))
    }

    fn columns(&self) -> Vec<&str> {
        vec![
            "serial",
            "uuid",
            "product",
            "host",
            "pci_address",
            "first_seen",
            "last_seen",
            "present",
            "incidents",
        ]
    }
}
