//! What gpudb knows without any dump: its fields, its rules and ROCm's support.

use serde_json::{Value as Json, json};

use crate::check::Rule;
use crate::fleet::field_order;
use crate::hardware::{Version, rocm};
use crate::record::catalog::{self, Class, Type};
use crate::render::{Block, Document, HostLists, View, plain};

const KEYS: [&str; 6] = ["field", "type", "unit", "class", "labels", "note"];

pub struct FieldTable<'a>(pub Vec<&'a str>);

impl View for FieldTable<'_> {
    fn document(&self, _: &HostLists) -> Document {
        let row = |field: Json| {
            let [name, kind, unit, class, _, note] = KEYS.map(|key| plain(&field[key]));
            let class = if class == Class::Configuration.as_str() { String::new() } else { class };
            [name, if unit.is_empty() { kind } else { unit }, class, note]
        };
        let table =
            Block::table(["field", "type or unit", "class", "note"], self.objects().map(row));
        vec![table.without_empty_columns()]
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        let mut names = self.0.clone();
        names.sort_by_key(|name| field_order(name));
        names.into_iter().map(|name| {
            let spec = catalog::spec(name);
            json!({
                "field": name,
                "type": spec.map_or(Type::Text, |spec| spec.syntax.value_type()),
                "unit": spec.map(|spec| spec.unit).filter(|unit| !matches!(*unit, "" | "hex")),
                "class": catalog::class(name),
                "labels": spec.into_iter().flat_map(|spec| spec.labels()).collect::<Vec<_>>(),
                "note": spec.map(|spec| spec.note).filter(|note| !note.is_empty()),
            })
        })
    }

    fn columns(&self) -> Vec<&str> {
        KEYS.into()
    }
}

pub struct RuleList(pub &'static [Rule]);

impl View for RuleList {
    fn document(&self, _: &HostLists) -> Document {
        let page = |rule: &'static Rule| {
            let sources: Vec<_> =
                rule.sources.iter().map(|source| ("Source", (*source).to_owned())).collect();
            [Block::Heading(rule.id.to_string()), Block::Prose(format!("{}.", rule.summary))]
                .into_iter()
                .chain(rule.explanation.split("\n\n").map(|text| Block::Prose(text.to_owned())))
                .chain((!sources.is_empty()).then_some(Block::Facts(sources)))
        };
        self.0.iter().flat_map(page).collect()
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        self.0.iter().map(|Rule { id, summary, explanation, sources, .. }| {
            json!({"id": id, "summary": summary, "explanation": explanation, "sources": sources})
        })
    }

    fn columns(&self) -> Vec<&str> {
        vec!["id", "summary", "explanation", "sources"]
    }
}

/// What AMD's documents say of a target, in every release or in one.
pub struct SupportList<'a> {
    /// The user's name for it, which may be a product's.
    pub asked: &'a str,
    pub target: &'a str,
    pub release: Option<Version>,
}

impl View for SupportList<'_> {
    fn document(&self, _: &HostLists) -> Document {
        let row = |row: Json| {
            let [first, last, status, source] =
                ["first", "last", "status", "source"].map(|key| plain(&row[key]));
            let releases = if first == last { first } else { format!("{first} to {last}") };
            let basis = row["basis"].as_str().map(|basis| format!(" ({basis})"));
            format!("ROCm {releases}: {status}{}, by {source}", basis.unwrap_or_default())
        };
        let rows: Vec<_> = self.objects().map(row).collect();
        let scope = self.release.map(|release| format!(" in ROCm {release}")).unwrap_or_default();
        let is_by_product = !self.asked.to_lowercase().starts_with(self.target);
        let subject = match is_by_product {
            true => format!("{} ({})", self.asked, self.target),
            false => self.target.to_owned(),
        };
        let heading = format!("{subject}{scope}, as checked on {}", rocm::checked_on());
        let caveat = (is_by_product && !rows.is_empty()).then(|| {
            let text = "This is the target's status. AMD lists products, and may have added \
                this one later or not at all.";
            Block::Text(text.to_owned())
        });
        let support_rows = if rows.is_empty() {
            Block::Text("gpudb's table does not know.".to_owned())
        } else {
            Block::Lines(rows)
        };
        let tried = rocm::best_override(self.target).map(|tried| Block::Prose(tried.to_string()));
        [Block::Heading(heading), support_rows].into_iter().chain(caveat).chain(tried).collect()
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        let applies = |row: &&rocm::SupportRow| {
            self.release.is_none_or(|release| {
                rocm::support(self.target, release).is_some() && row.releases.contains(&release)
            })
        };
        rocm::support_rows(self.target).filter(applies).map(|row| {
            json!({
                "target": self.target,
                "first": self.release.unwrap_or(*row.releases.start()).to_string(),
                "last": self.release.unwrap_or(*row.releases.end()).to_string(),
                "status": row.support,
                "source": row.source.split(' ').next_back(),
                "basis": row.basis,
            })
        })
    }

    fn columns(&self) -> Vec<&str> {
        vec!["target", "first", "last", "status", "source", "basis"]
    }
}
