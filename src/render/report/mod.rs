//! The document for a ticket, and the page for a fleet's owner.

mod brief;
mod excerpt;
mod fit;
mod inventory;
mod log;
mod opening;
mod originals;
mod page;
mod redact;
mod request;

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value as Json, json};

pub use originals::{EvidenceByMachine, Originals, Quoting, gather_evidence};
pub use request::ReportRequest;

use super::views::{self, ComparisonView, FindingList, OutlierList};
use super::{Block, Document, HostLists, Terminal, View, html, jira, markdown, records, text};
use crate::check::{Absence, Incident, Unchecked, Verdict};
use crate::fleet::compare::Comparison;
use crate::fleet::history::ChangeSet;
use crate::fleet::outliers::Outlier;
use crate::fleet::summary::Summary;
use crate::machine::Machine;
use crate::record::units;
use excerpt::Excerpt;
use log::Log;
use redact::{Redactions, WITHHELD};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReportFormat {
    Md,
    Jira,
    Text,
    Html,
    Json,
}

impl ReportFormat {
    /// `None` for the format that is no document.
    fn writer(self) -> Option<fn(&Document) -> String> {
        const MAIL: Terminal = Terminal { width: Some(78), has_colour: false };
        Some(match self {
            Self::Md => |document| {
                format!("{}\n{}{}\n", markdown::SKIP, markdown::write(document), markdown::READ)
            },
            Self::Jira => jira::write,
            Self::Text => |document| text::write(document, MAIL),
            Self::Html => html::write,
            Self::Json => return None,
        })
    }
}

/// Everything in it has been redacted already, if it is to be.
struct Report<'a> {
    machines: &'a [Machine],
    summary: &'a Summary<'a>,
    verdicts: &'a [Arc<Verdict>],
    changes: &'a [ChangeSet],
    earlier_incidents: &'a [Incident],
    written: Timestamp,
    evidence: &'a EvidenceByMachine,
    logs: &'a [Log],
    excerpts: &'a [Excerpt],
    /// Further dumps, for which there is certainly no room.
    unread_dumps: usize,
    /// For a report on the whole fleet.
    outliers: Option<&'a [Outlier<'a>]>,
    comparison: Option<Comparison<'a>>,
    /// `None` if the report is not redacted.
    redactions: Option<Redactions>,
    lists: HostLists,
}

impl Report<'_> {
    fn write(&self, format: ReportFormat, limit: fit::Limit) -> Result<String> {
        let Some(write) = format.writer() else {
            return Ok(records::to_json(&self.object())? + "\n");
        };
        let mut sections = self.sections();
        if format == ReportFormat::Text {
            sections.head.iter_mut().for_each(unfold_wide_table);
        }
        Ok(fit::fit(&sections, limit, write))
    }

    fn findings(&self) -> FindingList<'_> {
        FindingList { machines: self.machines, verdicts: self.verdicts, evidence: self.evidence }
    }

    fn privacy(&self) -> String {
        let Some(Redactions { stand_ins, withheld }) = self.redactions else {
            return "Not redacted: this report keeps host names, paths, UUIDs and serials. Mind \
                where you post it, or use `--redact`."
                .to_owned();
        };
        let replaced = format!(
            "Redacted: {} (host, user and file names, paths, addresses, UUIDs and serials) \
             replaced by stand-ins.",
            units::counted(stand_ins, "item")
        );
        match withheld {
            0 => replaced,
            _ => format!("{replaced} `{WITHHELD}` stands for text that gpudb did not understand."),
        }
    }

    fn footer(&self) -> String {
        format!("{} Written by gpudb {}.", self.privacy(), env!("CARGO_PKG_VERSION"))
    }

    /// Those of the machines, and of their cards in other hosts, oldest first.
    fn incidents(&self) -> Vec<&Incident> {
        let own = self.verdicts.iter().flat_map(|verdict| verdict.incidents());
        let mut all: Vec<_> = own.chain(self.earlier_incidents).collect();
        all.sort_by_key(|incident| incident.since);
        all
    }

    fn differences(&self) -> Document {
        let Some(comparison) = &self.comparison else { return Document::new() };
        let heading = Block::Heading("Differences from a working machine".to_owned());
        [heading].into_iter().chain(ComparisonView(comparison).document(&self.lists)).collect()
    }

    fn sections(&self) -> fit::Sections<'_> {
        let mut head = opening::opening(self);
        if let Some(outliers) = self.outliers.filter(|outliers| !outliers.is_empty()) {
            head.extend([
                Block::Heading("Outliers".to_owned()),
                OutlierList(outliers).table(&self.lists),
            ]);
        }
        let summary = self.summary;
        match self.machines {
            [only] => head.extend(inventory::inventory(only)),
            _ => {
                head.extend(
                    [Block::Heading("Configurations".to_owned()), summary.table(&self.lists)]
                        .into_iter()
                        .filter(|_| !summary.blocks.is_empty()),
                );
                head.extend(summary.failure_table(&self.lists));
            }
        }
        let mut after_findings: Document =
            self.findings().unchecked_block(&self.lists).into_iter().collect();
        let incidents = self.incidents();
        // A file that was read once has no past, and its incidents only repeat its findings.
        let is_dated = |verdict: &Verdict| verdict.findings.iter().all(|it| it.since.is_some());
        if matches!(self.verdicts, [only] if is_dated(only)) && !incidents.is_empty() {
            after_findings.extend([
                Block::Heading("Incidents".to_owned()),
                views::incident_table(&incidents),
            ]);
        }
        after_findings.extend(self.differences());
        fit::Sections {
            head,
            findings: self.findings().finding_blocks(&self.lists),
            after_findings,
            logs: self.logs,
            excerpts: self.excerpts,
            unread_dumps: self.unread_dumps,
            has_cut_lists: self.lists.has_cut(),
            names_hosts: self.machines.len() > 1,
            footer: self.footer(),
        }
    }

    fn object(&self) -> Json {
        let unchecked = self.machines.iter().zip(self.verdicts).flat_map(|(machine, verdict)| {
            verdict.unchecked.iter().map(|Unchecked { message, command }| {
                json!({"host": machine.host, "message": message, "command": command})
            })
        });
        let differences = self.comparison.as_ref().map(ComparisonView);
        let machines = self.machines.iter().zip(self.verdicts).map(|(machine, verdict)| {
            let mut object = views::machine_object(machine, verdict.outcome(machine));
            if verdict.absence == Some(Absence::NeverSeen) {
                (object["status"], object["last_seen"]) = (Json::Null, Json::Null);
                object["fields"] = json!({});
            }
            object
        });
        json!({
            "machines": machines.collect::<Json>(),
            "findings": self.findings().objects().collect::<Json>(),
            "unchecked": unchecked.collect::<Json>(),
            "incidents": self.incidents().into_iter().map(views::incident_object).collect::<Json>(),
            "dumps": self.excerpts.iter().map(Excerpt::object).collect::<Json>(),
            "observations": self.logs.iter().flat_map(Log::objects).collect::<Json>(),
            "outliers": self.outliers,
            "differences": differences.map(|view| view.objects().collect::<Json>()),
            "stand_ins": self.redactions.map(|counts| counts.stand_ins),
            "withheld": self.redactions.map(|counts| counts.withheld),
            "privacy": self.privacy(),
        })
    }
}

/// Within a mail's width, the table of configurations would take ten lines for each row.
fn unfold_wide_table(block: &mut Block) {
    if let Block::Table { head, rows } = block
        && head[0] == "hosts"
    {
        let line = |row: &Vec<String>| {
            let cells = row[1..].iter().filter(|cell| !cell.is_empty());
            format!("{}: {}", row[0], cells.map(String::as_str).collect::<Vec<_>>().join("; "))
        };
        *block = Block::Lines(rows.iter().map(line).collect());
    }
}
