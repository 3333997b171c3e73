//! From machines and their verdicts to a finished report.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::excerpt::Excerpt;
use super::fit::Limit;
use super::log::Log;
use super::originals::{Originals, Quoting, gather_evidence};
use super::redact::{NameCollector, Redactor};
use super::{Report, ReportFormat, brief, page};
use crate::check::{Absence, Finding, Incident, Verdict};
use crate::fleet::compare::{self, Comparison, Side};
use crate::fleet::history::ChangeSet;
use crate::fleet::outliers;
use crate::fleet::summary;
use crate::machine::{self, Machine, Sources};
use crate::record::{Lookup, Status, hostlist, key};
use crate::render::HostLists;

const GITHUB: Limit = Limit::Bytes(65_536);
const JIRA: Limit = Limit::Bytes(32_767);
const TWO_PAGES: Limit = Limit::Lines(120);

/// What a report is to be about, and how it is to be written.
pub struct ReportRequest<'a> {
    pub machines: &'a [Machine],
    /// One for each machine, made before any redaction.
    pub verdicts: &'a [Arc<Verdict>],
    /// The machines' history, oldest first. Only the fleet page shows it.
    pub changes: &'a [ChangeSet],
    /// Those that the machines' cards had in hosts that the report is not about.
    pub earlier_incidents: &'a [Incident],
    pub now: Timestamp,
    /// Working machines to show the differences from.
    pub against: Option<&'a [Machine]>,
    /// The machines are a whole fleet, and the report is for its owner.
    pub is_fleet: bool,
    pub format: ReportFormat,
    pub is_redacted: bool,
    /// Nothing is to be left out to fit a size limit.
    pub is_full: bool,
    /// A short reply is wanted, and not the whole report.
    pub is_brief: bool,
}

impl ReportRequest<'_> {
    pub fn write(&self, originals: &impl Originals) -> Result<String> {
        let Quotes { mut logs, mut excerpts, unread_dumps, naming_lines } =
            self.quotes(originals)?;
        let mut redactor = Redactor::new(self.is_redacted.then(|| self.names(&naming_lines)));
        let machines = redactor.machines(self.machines);
        let working = self.against.map(|working| redactor.machines(working));
        let summary = summary::summarise(self.seen(&machines));
        excerpts.iter_mut().for_each(|excerpt| excerpt.redact(&mut redactor));
        logs.iter_mut().for_each(|(_, log)| log.redact(&mut redactor));
        let mut evidence = gather_evidence(originals, self.verdicts, self.quoting())?;
        evidence.values_mut().flatten().flatten().for_each(|line| redactor.evidence(line));
        let verdicts = redactor.verdicts(self.verdicts);
        let changes = redactor.changes(self.changes);
        let earlier: Vec<_> =
            self.earlier_incidents.iter().map(|it| redactor.incident(it)).collect();
        for (index, log) in &mut logs {
            // These may rest on the host's past, peers or class, which the report does not hold.
            let is_restated = |real: &Finding| real.since.is_some() || real.topic.is_some();
            let findings = self.verdicts[*index].findings.iter().zip(&verdicts[*index].findings);
            log.restate(findings.filter(|(real, _)| is_restated(real)).map(|(_, shown)| shown));
        }
        let logs: Vec<_> =
            logs.into_iter().map(|(_, log)| log).filter(|log| !log.is_empty()).collect();

        let working = working.map(|working| Working::new(&machines, working.into_owned()));
        let outliers = self.is_fleet.then(|| outliers::survey(self.seen(&machines)).outliers);
        let report = Report {
            machines: &machines,
            summary: &summary,
            verdicts: &verdicts,
            changes: &changes,
            earlier_incidents: &earlier,
            written: self.now,
            evidence: &evidence,
            logs: &logs,
            excerpts: &excerpts,
            unread_dumps,
            outliers: outliers.as_deref(),
            comparison: working.as_ref().map(|working| working.compare(&machines)),
            redactions: redactor.counts(),
            lists: HostLists::new(self.is_full),
        };
        if let Some(write) = self.format.writer().filter(|_| self.is_brief) {
            return Ok(brief::write(&report, write));
        }
        if self.is_page() {
            return page::write(&report, self.is_full);
        }
        report.write(self.format, self.limit())
    }

    /// What stands in for a host that was never seen has no configuration and no peers.
    fn seen<'a>(&self, machines: &'a [Machine]) -> impl Iterator<Item = &'a Machine> {
        let judged = machines.iter().zip(self.verdicts);
        judged.filter(|(_, it)| it.absence != Some(Absence::NeverSeen)).map(|(it, _)| it)
    }

    fn names(&self, lines: &[String]) -> NameCollector {
        let mut names = NameCollector::default();
        let machines = self.machines.iter().chain(self.against.unwrap_or_default());
        machines.for_each(|machine| names.read_machine(machine));
        lines.iter().for_each(|line| names.read(line));
        names
    }

    fn is_page(&self) -> bool {
        self.is_fleet && self.format == ReportFormat::Html
    }

    fn limit(&self) -> Limit {
        match self.format {
            _ if self.is_full => Limit::None,
            ReportFormat::Md => GITHUB,
            ReportFormat::Jira => JIRA,
            ReportFormat::Text if self.is_fleet => TWO_PAGES,
            ReportFormat::Text | ReportFormat::Html | ReportFormat::Json => Limit::None,
        }
    }

    fn quoting(&self) -> Quoting {
        match self.format {
            ReportFormat::Json => Quoting::EveryMachine,
            _ if self.is_page() && self.is_full => Quoting::EveryMachine,
            _ if self.is_page() => Quoting::WorstMachines(page::MOST_QUOTED_HOSTS),
            _ => Quoting::FirstMachine { findings: self.limit().most_findings() },
        }
    }

    /// Reads the machines' texts only until they fill the report, which bounds its memory.
    fn quotes(&self, originals: &impl Originals) -> Result<Quotes> {
        const MACHINES_AT_ONCE: usize = 8;
        let room = match self.limit() {
            _ if self.is_page() => return Ok(Quotes::default()),
            Limit::None => usize::MAX,
            Limit::Bytes(most) => most,
            // A single dump is longer.
            Limit::Lines(_) => 0,
        };
        let (mut read, mut size, mut unread_dumps) = (BTreeMap::new(), 0, 0);
        let mut naming_lines = Vec::new();
        for indices in self.examples().chunks(MACHINES_AT_ONCE) {
            if size >= room {
                let counts = indices.iter().map(|index| dump_count(&self.machines[*index]));
                unread_dumps += counts.sum::<usize>();
                continue;
            }
            let quote = |index, sources: &Sources| {
                (index, Log::of(sources), Excerpt::all(sources), sources.naming_lines.clone())
            };
            for (index, log, excerpts, lines) in originals.map_sources(indices, quote)? {
                naming_lines.extend(lines);
                size += excerpts.iter().map(Excerpt::least_size).sum::<usize>();
                read.insert(index, ((index, log), excerpts));
            }
        }
        let (logs, excerpts): (Vec<_>, Vec<_>) = read.into_values().unzip();
        Ok(Quotes {
            logs,
            excerpts: excerpts.into_iter().flatten().collect(),
            unread_dumps,
            naming_lines,
        })
    }

    /// The index of one machine for each finding, then for each failure and each configuration.
    fn examples(&self) -> Vec<usize> {
        let (machines, summary) = (self.machines, summary::summarise(self.seen(self.machines)));
        let failures = machine::by_configuration(summary.failed.iter().copied());
        let groups = failures.iter().chain(summary.blocks.iter().map(|block| &block.machines));
        let typical = groups.filter_map(|alike| machines.element_offset(alike[0]));
        let with_findings = Quoting::FirstMachine { findings: usize::MAX }.machines(self.verdicts);
        let mut seen = BTreeSet::new();
        with_findings.into_iter().chain(typical).filter(|index| seen.insert(*index)).collect()
    }
}

/// What a report may carry of the machines' own texts.
#[derive(Default)]
struct Quotes {
    /// Each after its machine's index.
    logs: Vec<(usize, Log)>,
    excerpts: Vec<Excerpt>,
    /// The dumps that were not even read, since the others leave no room.
    unread_dumps: usize,
    naming_lines: Vec<String>,
}

/// A machine rests on each tool's last working run, and on any run that has failed since.
fn dump_count(machine: &Machine) -> usize {
    let failed = machine.configuration.runs.iter().filter(|run| run.status == Status::Failed);
    machine.system().words(key::TOOLS).count() + failed.count()
}

/// The machines of `--against`, with the headings of the table that compares them.
struct Working {
    machines: Vec<Machine>,
    headings: [String; 2],
}

impl Working {
    fn new(reported: &[Machine], machines: Vec<Machine>) -> Self {
        let names = |all: &[Machine]| hostlist::fold(all.iter().map(|machine| &machine.host));
        Self { headings: [names(reported), format!("{} (working)", names(&machines))], machines }
    }

    fn compare<'a>(&'a self, reported: &'a [Machine]) -> Comparison<'a> {
        let sides = [
            Side { name: &self.headings[0], machines: reported },
            Side { name: &self.headings[1], machines: &self.machines },
        ];
        compare::compare(&sides, false)
    }
}
