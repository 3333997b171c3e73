//! `check --new`. With nothing new it prints nothing, so that cron sends no mail.

use serde_json::Value as Json;

use super::findings::FindingList;
use super::incidents::incident_object;
use crate::check::{self, Incident};
use crate::record::{group_by, units};
use crate::render::{Block, Document, HostLists, View};

/// From so many hosts on, findings of one rule that differ only in their details are one paragraph.
const MANY_HOSTS: usize = 3;

pub struct NewsLetter<'a> {
    /// Its verdicts hold only the findings that are new.
    pub begun: FindingList<'a>,
    pub ended: Vec<&'a Incident>,
    /// Those that were over before they could be told.
    pub passed: Vec<&'a Incident>,
    pub remarks: Vec<String>,
}

impl NewsLetter<'_> {
    fn paragraphs(&self, lists: &HostLists) -> Vec<Block> {
        let FindingList { machines, verdicts, .. } = self.begun;
        let name = |index: &usize| machines[*index].host.as_str();
        let folded =
            check::fold_findings(verdicts).into_iter().zip(self.begun.finding_blocks(lists));
        let mut paragraphs = Vec::new();
        for alike in group_by(folded, |(it, _)| (it.item.id, it.item.severity, &it.item.advice)) {
            let hosts =
                group_by(alike.iter().flat_map(|(it, _)| &it.machines).map(name), |host| *host);
            let is_common = alike.len() > 1 && hosts.len() >= MANY_HOSTS;
            for (folded, mut block) in
                alike.into_iter().take(if is_common { 1 } else { usize::MAX })
            {
                if let Block::Finding(finding) = &mut block {
                    finding.hosts = Some(lists.line(folded.machines.iter().map(name)));
                    if is_common {
                        finding.message += &format!(
                            " (on {}; `gpudb check` has the others)",
                            name(&folded.machines[0])
                        );
                        finding.hosts = Some(lists.line(hosts.iter().map(|equal| equal[0])));
                    }
                }
                paragraphs.push(block);
            }
        }
        paragraphs
    }
}

/// A line for each message, or for each rule and day where that has many hosts.
fn lines<'a>(opening: &str, incidents: &'a [&'a Incident], lists: &HostLists) -> Vec<String> {
    let line = |equal: Vec<&&Incident>| {
        let hosts = group_by(&equal, |incident| &incident.host);
        let hosts = lists.line(hosts.iter().map(|of_host| of_host[0].host.as_str()));
        let since = units::day(equal[0].since);
        let is_one_story = equal.iter().all(|incident| incident.message == equal[0].message);
        let message = if is_one_story { format!(": {}", equal[0].message) } else { String::new() };
        format!("{opening} on {hosts}: {} of {since}{message}", equal[0].id)
    };
    let parted = |alike: Vec<&'a &'a Incident>| {
        let is_common = group_by(&alike, |incident| &incident.host).len() >= MANY_HOSTS;
        group_by(alike, |incident| (!is_common).then_some(&incident.message))
    };
    let alike = group_by(incidents, |incident| (incident.id, units::day(incident.since)));
    alike.into_iter().flat_map(parted).map(line).collect()
}

impl View for NewsLetter<'_> {
    fn document(&self, lists: &HostLists) -> Document {
        let mut document = self.paragraphs(lists);
        let over =
            [lines("Ended", &self.ended, lists), lines("Came and went", &self.passed, lists)]
                .concat();
        document.extend((!over.is_empty()).then_some(Block::Lines(over)));
        document.extend(self.remarks.iter().map(|remark| Block::Text(format!("Note: {remark}"))));
        document
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.begun.hosts()
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        let open = self.begun.objects().map(|mut finding| {
            finding["until"] = Json::Null;
            finding
        });
        open.chain(self.ended.iter().chain(&self.passed).copied().map(incident_object))
    }

    fn columns(&self) -> Vec<&str> {
        [self.begun.columns(), vec!["until"]].concat()
    }
}
