//! The site file: what an admin knows and no dump shows.

use anyhow::{Context, Result, anyhow};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use toml::Spanned;

use super::RuleId;
use crate::fleet::query::{Condition, FieldList, HostPattern, suggest};
use crate::record::units;

#[derive(Debug)]
pub struct Site {
    pub silent_after: SignedDuration,
    classes: Vec<HostClass>,
    acceptances: Vec<Acceptance>,
}

/// Hosts that are meant to be alike.
#[derive(Debug)]
pub struct HostClass {
    pub name: String,
    hosts: HostPattern,
    pub expectations: Vec<Condition>,
}

/// A finding that is known, and no reason to act.
#[derive(Debug)]
pub struct Acceptance {
    hosts: HostPattern,
    finding: RuleId,
    pub reason: String,
    /// The end of its last day.
    pub ends: Option<Timestamp>,
}

impl Default for Site {
    fn default() -> Self {
        let silent_after = SignedDuration::from_hours(3 * 24);
        Self { silent_after, classes: Vec::new(), acceptances: Vec::new() }
    }
}

impl Site {
    /// An error gives the line.
    pub fn parse(text: &str) -> Result<Self> {
        let source = SiteText(text);
        let file: SiteFile = toml::from_str(text).map_err(|error| {
            let line = source.line_of(error.span().map_or(0, |span| span.start));
            anyhow!("line {line}: {}", error.message().trim_end())
        })?;
        let duration = |text: &String| {
            let length = units::duration(text).filter(SignedDuration::is_positive);
            length.with_context(|| format!("`{text}` is no length of time, such as 36h or 3d"))
        };
        let silent_after =
            file.silent_after.map(|text| source.read(&text, duration)).transpose()?;
        let fields = FieldList::of([]);
        let classes = file.class.into_iter().map(|table| source.class(table, &fields));
        let acceptances = file.accept.into_iter().map(|table| source.acceptance(table));
        Ok(Self {
            silent_after: silent_after.unwrap_or(Self::default().silent_after),
            classes: classes.collect::<Result<_>>()?,
            acceptances: acceptances.collect::<Result<_>>()?,
        })
    }

    pub fn classes_of(&self, host: &str) -> Vec<&HostClass> {
        self.classes.iter().filter(|class| class.hosts.matches(host)).collect()
    }

    /// The hosts that the classes spell out.
    pub fn expected_hosts(&self) -> impl Iterator<Item = &str> {
        self.classes.iter().flat_map(|class| class.hosts.names())
    }

    /// Of those that fit, the one that lasts longest.
    pub fn acceptance(&self, host: &str, finding: RuleId) -> Option<&Acceptance> {
        let fitting =
            self.acceptances.iter().filter(|it| it.finding == finding && it.hosts.matches(host));
        fitting.max_by_key(|acceptance| acceptance.ends.unwrap_or(Timestamp::MAX))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SiteFile {
    silent_after: Option<Spanned<String>>,
    #[serde(default)]
    class: Vec<ClassTable>,
    #[serde(default)]
    accept: Vec<AcceptTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ClassTable {
    name: String,
    hosts: Spanned<String>,
    #[serde(default)]
    expect: Vec<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AcceptTable {
    hosts: Spanned<String>,
    finding: Spanned<String>,
    reason: String,
    /// A date, with or without quotes.
    until: Option<Spanned<toml::Value>>,
}

struct SiteText<'a>(&'a str);

impl SiteText<'_> {
    fn line_of(&self, offset: usize) -> usize {
        self.0.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
    }

    fn read<V, T>(&self, value: &Spanned<V>, read: impl Fn(&V) -> Result<T>) -> Result<T> {
        read(value.get_ref()).with_context(|| format!("line {}", self.line_of(value.span().start)))
    }

    fn class(&self, table: ClassTable, fields: &FieldList) -> Result<HostClass> {
        let condition = |text| self.read(text, |text: &String| Condition::parse(text, fields));
        Ok(HostClass {
            name: table.name,
            hosts: self.read(&table.hosts, |text| hosts(text))?,
            expectations: table.expect.iter().map(condition).collect::<Result<_>>()?,
        })
    }

    fn acceptance(&self, table: AcceptTable) -> Result<Acceptance> {
        Ok(Acceptance {
            hosts: self.read(&table.hosts, |text| hosts(text))?,
            finding: self.read(&table.finding, |text| rule(text))?,
            reason: table.reason,
            ends: table.until.map(|day| self.read(&day, end_of_day)).transpose()?,
        })
    }
}

/// `n[01-08], login1` may have blanks after its commas.
fn hosts(text: &str) -> Result<HostPattern> {
    anyhow::ensure!(!text.trim().is_empty(), "`hosts` is empty; write a range such as n[01-08]");
    HostPattern::new(&text.trim().replace(", ", ","))
}

fn rule(id: &str) -> Result<RuleId> {
    RuleId::from_spelling(id).with_context(|| {
        let near = suggest(id, RuleId::all().map(RuleId::as_str));
        format!("no rule is named `{id}`{near}; `gpudb check --explain all` lists them")
    })
}

fn end_of_day(day: &toml::Value) -> Result<Timestamp> {
    let text = day.as_str().map(str::to_owned).or_else(|| Some(day.as_datetime()?.to_string()));
    let day: Option<Date> = text.and_then(|text| text.parse().ok());
    let end = day.and_then(|day| day.tomorrow().ok()?.to_zoned_datetime(TimeZone::UTC).ok());
    Ok(end.context("`until` is a date, such as 2027-01-15")?.timestamp())
}
