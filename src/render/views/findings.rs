//! `check`: what is wrong.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value as Json, json};

use crate::check::{self, Confidence, Evidence, Finding, Outcome, Verdict};
use crate::fleet::outline;
use crate::machine::Machine;
use crate::record::{group_by, units};
use crate::render::{Block, Document, HostLists, View, document};

pub struct FindingList<'a> {
    pub machines: &'a [Machine],
    /// One for each machine.
    pub verdicts: &'a [Arc<Verdict>],
    /// By a machine's place, the evidence for each of its findings. A table needs it only for the
    /// first machine of each folded finding.
    pub evidence: &'a BTreeMap<usize, Vec<Vec<Evidence>>>,
}

/// `1 warning (target-unsupported), 2 notes`, or what the outcome is where there is no fault.
pub fn verdict_line(machines: &[Machine], verdicts: &[Arc<Verdict>]) -> String {
    let folded = check::fold_findings(verdicts);
    let outcomes: Vec<_> =
        verdicts.iter().zip(machines).map(|(it, machine)| it.outcome(machine)).collect();
    let worst = outcomes.iter().copied().max().unwrap_or(Outcome::Unverified);
    let hosts = units::counted(outcomes.iter().filter(|it| **it == worst).count(), "host");
    let grounds = |machine| Some(check::grounds(machine).join(", ")).filter(|it| !it.is_empty());
    let words = match (worst, machines) {
        (Outcome::Faulty, _) => return counts(&folded),
        (Outcome::Unexplained, [_]) if verdicts[0].has_problem() => {
            "no cause found for the failure".to_owned()
        }
        (Outcome::Unexplained, [_]) => "no cause found".to_owned(),
        (Outcome::Unexplained, _) => format!("no cause found for {hosts}"),
        (Outcome::Unverified, [only]) => match grounds(only) {
            Some(grounds) => format!("nothing wrong in what was read ({grounds})"),
            None => "nothing wrong in what was read".to_owned(),
        },
        (Outcome::Unverified, _) => {
            format!("nothing wrong in what was read, but no whole and current dump of {hosts}")
        }
        (Outcome::Healthy, _) if folded.iter().any(|note| note.item.accepted.is_some()) => {
            "nothing but what the site file accepts".to_owned()
        }
        (Outcome::Healthy, [only]) => {
            format!("no problem found in {}", grounds(only).unwrap_or_default())
        }
        (Outcome::Healthy, _) => "no problem found".to_owned(),
    };
    if folded.is_empty() { words } else { format!("{words}; {}", counts(&folded)) }
}

fn counts(folded: &[check::Folded<Finding>]) -> String {
    let of_severity = |equal: &Vec<&check::Folded<Finding>>| {
        let ids = group_by(equal.iter().map(|folded| folded.item.id), |id| *id);
        let ids: Vec<_> = ids.iter().map(|equal| equal[0].as_str()).collect();
        format!(
            "{} ({})",
            units::counted(equal.len(), equal[0].item.severity.as_str()),
            ids.join(", ")
        )
    };
    let by_severity = group_by(folded, |folded| folded.item.severity);
    Vec::from_iter(by_severity.iter().map(of_severity)).join(", ")
}

impl FindingList<'_> {
    fn hosts_of(&self, places: &[usize], lists: &HostLists) -> Option<String> {
        (self.machines.len() > 1)
            .then(|| lists.line(places.iter().map(|place| self.machines[*place].host.as_str())))
    }

    fn evidence_for(&self, place: usize, finding: &Finding) -> &[Evidence] {
        let index = self.verdicts[place].findings.iter().position(|own| own == finding);
        index.and_then(|index| self.evidence.get(&place)?.get(index)).map_or(&[], Vec::as_slice)
    }

    /// Says of a note that it may be why a machine fails.
    fn doubt(&self, finding: &Finding) -> &'static str {
        let fails = matches!((self.machines, self.verdicts), ([machine], [verdict]) if verdict.outcome(machine) > Outcome::Unverified);
        if fails && finding.confidence == Confidence::Possible { " (a possible cause)" } else { "" }
    }

    /// Equal findings as one, the best explanation first.
    pub fn finding_blocks(&self, lists: &HostLists) -> Vec<Block> {
        let block = |folded: check::Folded<Finding>| {
            let Finding { id, severity, advice, source, .. } = folded.item.clone();
            let evidence = self.evidence_for(folded.machines[0], folded.item).to_vec();
            Block::Finding(document::FindingBlock {
                id,
                severity,
                message: folded.item.full_message() + self.doubt(folded.item),
                hosts: self.hosts_of(&folded.machines, lists),
                evidence,
                advice: advice.to_string(),
                source,
            })
        };
        check::fold_findings(self.verdicts).into_iter().map(block).collect()
    }

    /// What could not be checked, a sentence each.
    pub fn unchecked(&self, lists: &HostLists) -> Vec<String> {
        let sentence = |folded: check::Folded<check::Unchecked>| {
            let remedy = folded
                .item
                .command
                .map(|command| format!("; the whole output of {command} would settle it"))
                .unwrap_or_default();
            let hosts = match self.machines.len() {
                all if all > 1 && all == folded.machines.len() => " (every host)".to_owned(),
                _ => self
                    .hosts_of(&folded.machines, lists)
                    .map(|hosts| format!(" (on {hosts})"))
                    .unwrap_or_default(),
            };
            format!("{}{remedy}{hosts}", folded.item.message)
        };
        check::fold_unchecked(self.verdicts).into_iter().map(sentence).collect()
    }

    pub fn unchecked_block(&self, lists: &HostLists) -> Option<Block> {
        let mut facts: Vec<_> =
            self.unchecked(lists).into_iter().map(|sentence| ("Not checked", sentence)).collect();
        if let ([machine], [verdict]) = (self.machines, self.verdicts) {
            let commands = verdict.next_commands(machine);
            facts.extend(commands.map(|commands| ("Next", format!("run {commands}"))));
        }
        (!facts.is_empty()).then_some(Block::Facts(facts))
    }
}

impl View for FindingList<'_> {
    fn document(&self, lists: &HostLists) -> Document {
        let subject = match self.machines {
            [only] => ("Machine", outline::machine(only)),
            all => ("Machines", units::counted(all.len(), "host")),
        };
        let opening =
            Block::Facts(vec![subject, ("Verdict", verdict_line(self.machines, self.verdicts))]);
        [opening]
            .into_iter()
            .chain(self.finding_blocks(lists))
            .chain(self.unchecked_block(lists))
            .collect()
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        let judged = self.machines.iter().zip(self.verdicts);
        judged.filter(|(_, verdict)| verdict.has_problem()).map(|(machine, _)| &*machine.host)
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        let findings = self.verdicts.iter().enumerate().flat_map(|(place, verdict)| {
            verdict.findings.iter().map(move |finding| (place, finding))
        });
        findings.map(|(place, finding)| {
            let Finding { id, severity, message, advice, source, since, accepted, cards, .. } =
                finding;
            let (host, evidence) = (&self.machines[place].host, self.evidence_for(place, finding));
            json!({
                "id": id, "severity": severity, "confidence": finding.confidence, "host": host, "message": message,
                "advice": advice, "source": source, "evidence": evidence,
                "since": since, "accepted": accepted, "cards": cards,
            })
        })
    }

    fn columns(&self) -> Vec<&str> {
        vec![
            "id",
            "severity",
            "host",
            "message",
            "advice",
            "source",
            "evidence",
            "since",
            "accepted",
            "confidence",
        ]
    }
}

/// `check --since`. With nothing new it prints nothing: cron then sends no mail, and nobody takes
/// the output for a clean bill of health.
pub struct NewFindings<'a> {
    pub list: FindingList<'a>,
    pub since: Timestamp,
}

impl View for NewFindings<'_> {
    fn document(&self, lists: &HostLists) -> Document {
        let FindingList { machines, verdicts, .. } = self.list;
        let folded = check::fold_findings(verdicts);
        if folded.is_empty() {
            return Document::new();
        }
        let since = self.since.strftime("%Y-%m-%d %H:%M UTC");
        let mut facts = vec![("New", format!("{}, since {since}", counts(&folded)))];
        if let [only] = machines {
            facts.insert(0, ("Host", only.host.clone()));
        }
        [Block::Facts(facts)].into_iter().chain(self.list.finding_blocks(lists)).collect()
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.list.hosts()
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        self.list.objects()
    }

    fn columns(&self) -> Vec<&str> {
        self.list.columns()
    }
}
