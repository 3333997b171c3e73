//! What the page's scripts are given. `fleet.js` has the same types.
//!
//! Times are in seconds since 1970. What many hosts share is given once, and referred to by index.

use indexmap::IndexSet;
use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::hardware::{self, CardKind, Hardware, Setup};
use super::state::{self, HostMark, HostState};
use crate::check::{Absence, AffectedCard, Evidence, Finding, Incident, RuleId, Severity};
use crate::fleet::cards::CardId;
use crate::fleet::history::ChangeSet;
use crate::fleet::outline;
use crate::record::{Key, Lookup, hostlist, key};
use crate::render::report::Report;
use crate::render::{document, views};

#[derive(Serialize)]
pub struct PageData<'a> {
    written: i64,
    texts: Vec<String>,
    findings: Vec<SharedFinding<'a>>,
    kinds: Vec<CardKind>,
    setups: Vec<Setup>,
    /// In natural order.
    hosts: Vec<PageHost<'a>>,
}

/// What is equal in the findings that `check` prints as one.
#[derive(Serialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "camelCase")]
struct SharedFinding<'a> {
    id: RuleId,
    severity: Severity,
    message: String,
    /// An index into [`PageData::texts`].
    advice: usize,
    source: Option<&'a str>,
    is_accepted: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PageHost<'a> {
    name: &'a str,
    state: HostState,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    marks: Vec<HostMark>,
    /// When the host was last seen. `None` if only the site file knows it.
    seen: Option<i64>,
    /// The time of the dump that shows its hardware, where that may have gone since.
    #[serde(skip_serializing_if = "Option::is_none")]
    outdated: Option<i64>,
    setup: usize,
    /// An index into [`PageData::texts`], as are `ram` and each of `unchecked`.
    verdict: usize,
    ram: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unchecked: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tags: Vec<String>,
    /// One for each slot of the setup, or none at all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    uuids: Vec<Option<&'a str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    serials: Vec<Option<&'a str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    findings: Vec<OwnFinding<'a>>,
    /// Oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    incidents: Vec<PageIncident<'a>>,
    /// The time of each change and an index into [`PageData::texts`], the newest first.
    changes: Vec<(i64, usize)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted_changes: Option<usize>,
    #[serde(skip)]
    is_unquoted: bool,
}

#[derive(Serialize)]
struct OwnFinding<'a> {
    /// An index into [`PageData::findings`].
    shared: usize,
    since: Option<i64>,
    /// The quoted lines, each after its place, such as `ticket.txt:83`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    evidence: Vec<[String; 2]>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    cards: &'a [AffectedCard],
}

#[derive(Serialize)]
struct PageIncident<'a> {
    id: RuleId,
    severity: Severity,
    /// An index into [`PageData::texts`].
    message: usize,
    since: i64,
    until: Option<i64>,
    #[serde(flatten)]
    card: &'a CardId,
}

impl<'a> PageData<'a> {
    /// Each host gets at most `most_changes` of its changes.
    pub fn new(report: &Report<'a>, most_changes: usize) -> Self {
        let mut changes: FxHashMap<&str, Vec<&ChangeSet>> = FxHashMap::default();
        report.changes.iter().for_each(|set| changes.entry(&set.host).or_default().push(set));
        let mut shared = SharedParts::default();
        let host = |place: usize| {
            let sets = changes.remove(&*report.machines[place].host).unwrap_or_default();
            shared.host(report, place, &sets, most_changes)
        };
        let mut hosts: Vec<_> = (0..report.machines.len()).map(host).collect();
        hosts.sort_by(|a, b| hostlist::natural(a.name, b.name));
        Self {
            written: report.written.as_second(),
            texts: Vec::from_iter(shared.texts),
            findings: Vec::from_iter(shared.findings),
            kinds: Vec::from_iter(shared.hardware.kinds),
            setups: Vec::from_iter(shared.hardware.setups),
            hosts,
        }
    }

    pub fn omitted_changes(&self) -> usize {
        self.hosts.iter().filter_map(|host| host.omitted_changes).sum()
    }

    /// How many hosts have findings whose lines were not looked up.
    pub fn unquoted_hosts(&self) -> usize {
        self.hosts.iter().filter(|host| host.is_unquoted).count()
    }
}

#[derive(Default)]
struct SharedParts<'a> {
    texts: IndexSet<String>,
    findings: IndexSet<SharedFinding<'a>>,
    hardware: Hardware,
}

impl<'a> SharedParts<'a> {
    fn text(&mut self, text: String) -> usize {
        self.texts.insert_full(text).0
    }

    fn host(
        &mut self,
        report: &Report<'a>,
        place: usize,
        changes: &[&ChangeSet],
        most_changes: usize,
    ) -> PageHost<'a> {
        let (machine, verdict) = (&report.machines[place], &report.verdicts[place]);
        let cards = hardware::cards(machine);
        let of_cards = |key: Key<String>| {
            let values: Vec<_> = cards.iter().map(|card| card[0].text(key)).collect();
            if values.iter().any(Option::is_some) { values } else { Vec::new() }
        };
        let evidence = report.evidence.get(&place);
        let findings = verdict.findings.iter().enumerate().map(|(index, finding)| {
            self.finding(finding, evidence.and_then(|all| all.get(index)).map_or(&[], |it| it))
        });
        let findings = findings.collect();
        let alone = views::FindingList {
            machines: &report.machines[place..=place],
            verdicts: &report.verdicts[place..=place],
            evidence: report.evidence,
        };
        let mut changes = changes.iter().rev().flat_map(|set| {
            views::change_sentences(set)
                .into_iter()
                .map(hardware::with_whole_sizes)
                .map(|sentence| (set.at.as_second(), sentence))
        });
        let recent = changes.by_ref().take(most_changes).map(|(at, text)| (at, self.text(text)));
        let recent = recent.collect();
        let is_seen = verdict.absence != Some(Absence::NeverSeen);
        let outdated = machine.last_good.filter(|_| state::is_outdated(machine, verdict));
        PageHost {
            name: &machine.host,
            state: HostState::of(machine, verdict),
            marks: HostMark::all_of(machine, verdict),
            seen: is_seen.then(|| machine.last_seen.as_second()),
            outdated: outdated.map(Timestamp::as_second),
            setup: self.hardware.setup(machine, &cards),
            verdict: self.text(views::verdict_line(alone.machines, alone.verdicts)),
            ram: outline::figure(machine.system(), key::RAM_BYTES)
                .map(|ram| self.text(hardware::with_whole_sizes(ram))),
            unchecked: alone.unchecked(&report.lists).into_iter().map(|it| self.text(it)).collect(),
            failure: machine.failure(),
            tags: machine.tags.iter().map(|(key, value)| format!("{key}={value}")).collect(),
            uuids: of_cards(key::UUID),
            serials: of_cards(key::SERIAL),
            findings,
            incidents: verdict.incidents().map(|incident| self.incident(incident)).collect(),
            changes: recent,
            omitted_changes: Some(changes.count()).filter(|count| *count > 0),
            is_unquoted: evidence.is_none()
                && verdict.findings.iter().any(|finding| !finding.clues.is_empty()),
        }
    }

    fn incident(&mut self, incident: &'a Incident) -> PageIncident<'a> {
        PageIncident {
            id: incident.id,
            severity: incident.severity,
            message: self.text(incident.message.clone()),
            since: incident.since.as_second(),
            until: incident.until.map(Timestamp::as_second),
            card: &incident.card,
        }
    }

    fn finding(&mut self, finding: &'a Finding, evidence: &[Evidence]) -> OwnFinding<'a> {
        let shared = SharedFinding {
            id: finding.id,
            severity: finding.severity,
            message: finding.full_message(),
            advice: self.text(finding.advice.to_string()),
            source: finding.source,
            is_accepted: finding.accepted.is_some(),
        };
        let quote = |line| [document::place(line), document::quote(line)];
        OwnFinding {
            shared: self.findings.insert_full(shared).0,
            since: finding.since.map(Timestamp::as_second),
            evidence: evidence.iter().map(quote).collect(),
            cards: &finding.cards,
        }
    }
}
