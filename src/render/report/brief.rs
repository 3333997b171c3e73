//! A short reply to a ticket: the machine, the error, the cause with its evidence, the fix, and
//! what to send if that does not help.

use super::redact::WITHHELD;
use super::{Report, opening};
use crate::check::{Confidence, Finding, Outcome, RuleId};
use crate::fleet::outline;
use crate::record::{EventKind, units};
use crate::render::document::{self, Block, Document};
use crate::render::views;

const MOST_LINES: usize = 30;

/// How many further findings and how many lines of evidence are tried, until the reply fits.
const SIZES: [(usize, usize); 5] = [(2, 4), (2, 2), (1, 2), (0, 2), (0, 0)];

pub fn write(report: &Report, write: fn(&Document) -> String) -> String {
    let outcome = |index: usize| report.verdicts[index].outcome(&report.machines[index]);
    // A thread's first machine is its reporter's. Of a sweep, one that has trouble is meant.
    let index =
        (0..report.machines.len()).find(|it| outcome(*it) > Outcome::Unverified).unwrap_or(0);
    let reply = Reply { report, index, outcome: outcome(index) };
    let text = |(others, lines)| write(&reply.document(others, lines));
    let fitting = SIZES.into_iter().map(text).find(|text| text.lines().count() <= MOST_LINES);
    fitting.unwrap_or_else(|| text((0, 0)))
}

struct Reply<'a> {
    report: &'a Report<'a>,
    /// The machine that it is about.
    index: usize,
    outcome: Outcome,
}

impl Reply<'_> {
    fn document(&self, most_others: usize, most_lines: usize) -> Document {
        let errors = opening::errors(self.report, self.index).into_iter().map(|(_, line)| line);
        let errors: Vec<_> = errors.take(most_lines.clamp(1, 2)).collect();
        let mut blocks = vec![self.machine()];
        if !errors.is_empty() {
            blocks.extend([point("The error:", "", ""), Block::Quote(errors.clone())]);
        }
        let mut causes = self.causes().into_iter().peekable();
        if causes.peek().is_none_or(|(_, first)| !first.is_problem()) {
            blocks.push(self.without_cause(!errors.is_empty()));
        }
        let has_cause = causes.peek().is_some();
        if let Some((position, cause)) = causes.next() {
            let evidence =
                self.report.evidence.get(&self.index).map_or(&[][..], |all| &all[position]);
            let lines = evidence
                .iter()
                .map(document::quote)
                .filter(|line| !errors.contains(line) && line.matches(WITHHELD).count() < 3);
            let lines: Vec<_> = lines.take(most_lines).collect();
            blocks.push(point(lead(cause, self.is_failing()), &format!("{}.", cause.message), ""));
            blocks.extend((!lines.is_empty()).then_some(Block::Quote(lines)));
            let source =
                cause.source.map(|url| format!(" More is at `{url}`.")).unwrap_or_default();
            blocks.push(point("What to do:", "", &format!("{}{source}", cause.advice)));
        }
        let findings = self.report.verdicts[self.index].findings.iter();
        let symptom = findings.filter(|it| !it.is_problem()).find(|it| it.symptom.is_some());
        let symptom = symptom.filter(|_| !has_cause && !errors.is_empty());
        blocks.extend(symptom.map(|it| point("What to try:", "", &it.advice.to_string())));
        let others = causes.filter(|(_, other)| other.symptom.is_none());
        blocks.extend(others.take(most_others).map(|(_, other)| {
            let lead = if other.is_problem() { "Also:" } else { "It could also be that" };
            point(lead, &format!("{}.", other.message), &other.advice.to_string())
        }));
        blocks.extend([self.request(has_cause), self.footer()]);
        blocks
    }

    fn machine(&self) -> Block {
        let (all, machine) = (self.report.machines, &self.report.machines[self.index]);
        let among = (all.len() > 1)
            .then(|| format!("{}, one of {}", machine.host, units::counted(all.len(), "machine")));
        let software = opening::software(machine).map(|(label, value)| {
            let value = value.trim_end_matches(" (stated)");
            if label == "System" {
                value.to_owned()
            } else {
                format!("{} {value}", label.replace('K', "k"))
            }
        });
        let mut software: Vec<_> = software.collect();
        if !software.iter().any(|it| it.starts_with("ROCm ")) {
            software.extend(outline::runtime(machine));
        }
        let software = Some(software.join(", ")).filter(|it| !it.is_empty());
        let parts: Vec<_> =
            [among, outline::devices(machine), software].into_iter().flatten().collect();
        let words = if parts.is_empty() { "not shown".to_owned() } else { parts.join("; ") };
        let cards = opening::cards(&self.report.verdicts[self.index]).into_iter().take(2);
        Block::Facts([("Machine", words)].into_iter().chain(cards).collect())
    }

    /// Whether something is known to fail, which a finding could be the cause of.
    fn is_failing(&self) -> bool {
        let machine = &self.report.machines[self.index];
        machine.reports_a_problem() || !crate::check::failures(machine).is_empty()
    }

    fn is_request(&self) -> bool {
        self.report.machines[self.index].event(EventKind::Request).is_some()
            && !self.report.verdicts[self.index].has_problem()
    }

    /// The findings that are worth telling, each after its index in the verdict, the best first.
    fn causes(&self) -> Vec<(usize, &Finding)> {
        let is_told = |finding: &Finding| match finding.id {
            RuleId::UnexplainedFailure => false,
            _ if finding.is_problem() => true,
            _ => self.outcome == Outcome::Unexplained && finding.confidence == Confidence::Possible,
        };
        let findings = self.report.verdicts[self.index].findings.iter().enumerate();
        findings.filter(|(_, finding)| is_told(finding)).collect()
    }

    fn without_cause(&self, has_error: bool) -> Block {
        let alone = self.index..=self.index;
        Block::Text(match self.outcome {
            Outcome::Unexplained if has_error => {
                "Nothing here shows the cause of this error yet.".into()
            }
            _ if self.is_request() => "This is a request, and shows no failure.".into(),
            Outcome::Unexplained => "Nothing here shows the cause yet.".into(),
            _ => {
                let (machines, verdicts) = (self.report.machines, self.report.verdicts);
                format!(
                    "The check says: {}.",
                    views::verdict_line(&machines[alone.clone()], &verdicts[alone])
                )
            }
        })
    }

    fn request(&self, has_cause: bool) -> Block {
        let (machine, verdict) =
            (&self.report.machines[self.index], &self.report.verdicts[self.index]);
        let unexplained = verdict.findings.iter().find(|it| it.id == RuleId::UnexplainedFailure);
        let wanted = match (verdict.further_commands(machine), unexplained) {
            (Some(commands), _) => format!("send the output of {commands}."),
            (None, Some(failure)) => {
                return point(
                    "Next step:",
                    "",
                    &format!("{} Please send what you get.", failure.advice),
                );
            }
            (None, None) => "send all that the failing command prints.".to_owned(),
        };
        match self.outcome {
            _ if has_cause => point("If that does not help,", "", &format!("please {wanted}")),
            Outcome::Unexplained if !self.is_request() => {
                point("To find it,", "", &format!("please {wanted}"))
            }
            _ => point("If something fails,", "", &format!("please quote its error, and {wanted}")),
        }
    }

    fn footer(&self) -> Block {
        let privacy = match self.report.redactions {
            Some(_) => "with stand-ins for private names",
            None => "and not redacted",
        };
        Block::Prose(format!("Written by gpudb {}, {privacy}.", env!("CARGO_PKG_VERSION")))
    }
}

/// Claims no more than the evidence does.
fn lead(finding: &Finding, is_failing: bool) -> &'static str {
    match finding.confidence {
        _ if !is_failing => "The problem:",
        Confidence::Certain => "The cause:",
        Confidence::Likely => "The likely cause:",
        Confidence::Possible => "A possible cause:",
    }
}

fn point(lead: &'static str, text: &str, prose: &str) -> Block {
    Block::Point { lead, text: text.to_owned(), prose: prose.to_owned() }
}
