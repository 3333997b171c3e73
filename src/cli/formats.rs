//! The values of `--format`, with their help texts.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::render::Format;
use crate::render::report::ReportFormat;

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Table, Self::Json, Self::Csv, Self::Md, Self::Hostlist]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let value = PossibleValue::new;
        Some(match self {
            Self::Table => value("table").help("For people; what is equal is folded"),
            Self::Json => value("json"),
            Self::Csv => value("csv"),
            Self::Md => value("md").help("Markdown"),
            Self::Hostlist => value("hostlist").help("Only the hosts, as a range such as n[01-08]"),
        })
    }
}

impl ValueEnum for ReportFormat {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Md, Self::Jira, Self::Text, Self::Html, Self::Json]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let value = PossibleValue::new;
        Some(match self {
            Self::Md => value("md")
                .aliases(["github", "markdown"])
                .help("Markdown, within GitHub's 65,536 characters"),
            Self::Jira => value("jira").help("Jira's markup, within its 32,767 characters"),
            Self::Text => value("text").alias("txt").help("For mail"),
            Self::Html => value("html").help("One file that loads nothing"),
            Self::Json => value("json"),
        })
    }
}

/// `check` also writes for other programs to act on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CheckFormat {
    Common(Format),
    Slurm,
    Prometheus,
}

impl ValueEnum for CheckFormat {
    fn value_variants<'a>() -> &'a [Self] {
        use Format::*;
        &[
            Self::Common(Table),
            Self::Common(Json),
            Self::Common(Csv),
            Self::Common(Md),
            Self::Common(Hostlist),
            Self::Slurm,
            Self::Prometheus,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let value = |name, help| Some(PossibleValue::new(name).help(help));
        match self {
            Self::Common(format) => format.to_possible_value(),
            Self::Slurm => value("slurm", "A line of shell for each host to drain or to resume"),
            Self::Prometheus => {
                value("prometheus", "Metrics for node_exporter's textfile collector")
            }
        }
    }
}
