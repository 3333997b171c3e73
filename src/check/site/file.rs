//! Reads the site file.

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use regex::RegexBuilder;
use serde::Deserialize;
use toml::Spanned;

use super::entries::{Acceptance, HostClass, Message, Site};
use crate::check::{RuleId, Severity};
use crate::fleet::query::{Condition, FieldList, HostPattern, suggest};
use crate::record::units;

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
            silent_after,
            max_drain: file.max_drain,
            messages: file
                .message
                .into_iter()
                .map(|table| source.message(table))
                .collect::<Result<_>>()?,
            written: None,
            classes: classes.collect::<Result<_>>()?,
            acceptances: acceptances.collect::<Result<_>>()?,
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SiteFile {
    silent_after: Option<Spanned<String>>,
    max_drain: Option<usize>,
    #[serde(default)]
    message: Vec<MessageTable>,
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
    /// A serial number may be written without quotes.
    card: Option<Spanned<toml::Value>>,
    reason: String,
    /// A date, with or without quotes.
    until: Option<Spanned<toml::Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MessageTable {
    pattern: Spanned<String>,
    severity: Spanned<String>,
    reason: String,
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

    fn message(&self, table: MessageTable) -> Result<Message> {
        let pattern = |text: &String| {
            let pattern = RegexBuilder::new(text).multi_line(true).crlf(true).build()?;
            ensure!(!pattern.is_match(""), "`{text}` would match every line");
            Ok(pattern)
        };
        let severity = |word: &String| match word.as_str() {
            "error" => Ok(Some(Severity::Error)),
            "warning" => Ok(Some(Severity::Warning)),
            "harmless" => Ok(None),
            _ => bail!("`{word}` is no severity; write error, warning or harmless"),
        };
        let (pattern, severity) =
            (self.read(&table.pattern, pattern)?, self.read(&table.severity, severity)?);
        Ok(Message { pattern, severity, reason: table.reason })
    }

    fn acceptance(&self, table: AcceptTable) -> Result<Acceptance> {
        let card = table.card.map(|card| self.read(&card, card_name)).transpose()?;
        let of_card = card.as_ref().map(|card| format!(", card {card},")).unwrap_or_default();
        let title = format!("{} on {}{of_card}", table.finding.get_ref(), table.hosts.get_ref());
        Ok(Acceptance {
            key: blake3::hash(format!("{title}\n{}", table.reason).as_bytes()).to_string(),
            title,
            card,
            hosts: self.read(&table.hosts, |text| hosts(text))?,
            finding: self.read(&table.finding, |text| rule(text))?,
            reason: table.reason,
            ends: table.until.map(|day| self.read(&day, end_of_day)).transpose()?,
        })
    }
}

/// `n[01-08], login1` may have blanks after its commas.
fn hosts(text: &str) -> Result<HostPattern> {
    ensure!(!text.trim().is_empty(), "`hosts` is empty; write a range such as n[01-08]");
    HostPattern::new(&text.trim().replace(", ", ","))
}

fn card_name(card: &toml::Value) -> Result<String> {
    let name = card.as_str().map(str::to_owned).or_else(|| Some(card.as_integer()?.to_string()));
    name.context("`card` is a serial number, a UUID or a PCI address")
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
