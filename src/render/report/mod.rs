//! The document for a ticket, and the page for a fleet's owner.

mod fit;
mod inventory;
mod originals;
mod page;
mod redact;
mod secrets;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value as Json, json};

pub use originals::Excerpt;
pub use redact::Redactor;

use super::views::{self, ComparisonView, FindingList, OutlierList};
use super::{Block, Document, Terminal, View, html, jira, markdown, records, text};
use crate::check::{Evidence, Unchecked, Verdict};
use crate::fleet::compare::Comparison;
use crate::fleet::outliers::Outlier;
use crate::fleet::{outline, summary};
use crate::machine::Machine;
use crate::record::units;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ReportFormat {
    /// Markdown, within GitHub's 65,536 characters
    #[value(alias = "github", alias = "markdown")]
    Md,
    /// Jira's markup, within its 32,767 characters
    Jira,
    /// For mail
    #[value(alias = "txt")]
    Text,
    /// One file that loads nothing
    Html,
    Json,
}

/// Everything in it has been redacted already, if it is to be.
pub struct Report<'a> {
    pub machines: &'a [Machine],
    pub verdicts: &'a [Arc<Verdict>],
    pub evidence: &'a BTreeMap<usize, Vec<Vec<Evidence>>>,
    pub excerpts: &'a [Excerpt],
    /// For a report on the whole fleet.
    pub outliers: Option<&'a [Outlier<'a>]>,
    pub comparison: Option<&'a Comparison<'a>>,
    /// How many items became stand-ins; `None` if none was meant to.
    pub stand_ins: Option<usize>,
}

impl Report<'_> {
    pub fn write(&self, format: ReportFormat, is_unlimited: bool) -> Result<String> {
        const GITHUB_LIMIT: usize = 65_536;
        const JIRA_LIMIT: usize = 32_767;
        const MAIL_WIDTH: u16 = 78;
        let limited = |limit| if is_unlimited { usize::MAX } else { limit };
        let as_markdown = |document: &Document| {
            format!("{}\n{}{}\n", markdown::SKIP, markdown::write(document), markdown::READ)
        };
        let as_mail = |document: &Document| {
            text::write(document, Terminal { width: Some(MAIL_WIDTH), has_colour: false })
        };
        Ok(match format {
            ReportFormat::Md => fit::fit(&self.sections(), limited(GITHUB_LIMIT), as_markdown),
            ReportFormat::Jira => fit::fit(&self.sections(), limited(JIRA_LIMIT), jira::write),
            ReportFormat::Text => fit::fit(&self.sections(), usize::MAX, as_mail),
            ReportFormat::Html if self.outliers.is_some() => page::write(self),
            ReportFormat::Html => fit::fit(&self.sections(), usize::MAX, html::write),
            ReportFormat::Json => records::to_json(&self.object())? + "\n",
        })
    }

    fn findings(&self) -> FindingList<'_> {
        FindingList { machines: self.machines, verdicts: self.verdicts, evidence: self.evidence }
    }

    /// The first five lines, in any format, say what the machine is and what is wrong with it.
    fn opening(&self) -> Document {
        let (title, subject) = match self.machines {
            [only] if self.outliers.is_none() => {
                (format!("GPU report: {}", only.host), ("Machine", outline::machine(only)))
            }
            all => {
                let kind = if self.outliers.is_some() { "Fleet" } else { "GPU" };
                let title = format!("{kind} report: {}", units::counted(all.len(), "host"));
                (title, ("Machines", outline::fleet(all)))
            }
        };
        let outliers = self
            .outliers
            .filter(|outliers| !outliers.is_empty())
            .map(|outliers| format!("; {}", units::counted(outliers.len(), "outlier")));
        let verdict =
            ("Verdict", views::verdict_line(self.verdicts) + &outliers.unwrap_or_default());
        vec![Block::Title(title), Block::Facts(vec![verdict, subject])]
    }

    fn privacy(&self) -> String {
        match self.stand_ins {
            Some(count) => format!(
                "Redacted: {} (host, user and file names, paths, addresses and \
                UUIDs) replaced by stand-ins.",
                units::counted(count, "item")
            ),
            None => "Not redacted: this report keeps host names, paths and UUIDs. Mind where you \
                post it, or use `--redact`."
                .to_owned(),
        }
    }

    fn sections(&self) -> fit::Sections<'_> {
        let mut head = self.opening();
        if let Some(outliers) = self.outliers.filter(|outliers| !outliers.is_empty()) {
            head.extend([Block::Heading("Outliers".to_owned()), OutlierList(outliers).table()]);
        }
        let summary = summary::summarise(self.machines);
        match self.machines {
            [only] => head.extend(inventory::inventory(only)),
            _ => {
                head.extend(
                    [Block::Heading("Configurations".to_owned()), summary.table()]
                        .into_iter()
                        .filter(|_| !summary.blocks.is_empty()),
                );
                head.extend(summary.failure_table());
            }
        }
        let mut after_findings: Document = self.findings().unchecked_block().into_iter().collect();
        if let Some(comparison) = self.comparison {
            after_findings.push(Block::Heading("Differences from a working machine".to_owned()));
            after_findings.extend(ComparisonView(comparison).document());
        }
        let footer = format!("{} Written by gpudb {}.", self.privacy(), env!("CARGO_PKG_VERSION"));
        fit::Sections {
            head,
            findings: self.findings().finding_blocks(),
            after_findings,
            excerpts: self.excerpts,
            names_hosts: self.machines.len() > 1,
            footer,
        }
    }

    fn object(&self) -> Json {
        let unchecked = self.machines.iter().zip(self.verdicts).flat_map(|(machine, verdict)| {
            verdict.unchecked.iter().map(|Unchecked { message, command }| {
                json!({"host": machine.host, "message": message, "command": command})
            })
        });
        let differences = self.comparison.map(ComparisonView);
        json!({
            "machines": self.machines.iter().map(views::machine_object).collect::<Json>(),
            "findings": self.findings().objects().collect::<Json>(),
            "unchecked": unchecked.collect::<Json>(),
            "dumps": self.excerpts.iter().map(Excerpt::object).collect::<Json>(),
            "outliers": self.outliers,
            "differences": differences.map(|view| view.objects().collect::<Json>()),
            "stand_ins": self.stand_ins,
            "privacy": self.privacy(),
        })
    }
}
