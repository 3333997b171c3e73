//! Arguments that mean the same in every command that has them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use clap::Args;
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use regex::Regex;

use super::session::Session;
use crate::check::{self, RULES, RuleId};
use crate::fleet::query::{FieldList, HostPattern, suggest};
use crate::hardware::Version;
use crate::ingest::Naming;
use crate::machine::{Machine, by_configuration};
use crate::record::hostlist::HostList;
use crate::render::Format;
use crate::select::{Group, Subjects};
use crate::store::{HostId, Store};

#[derive(Args)]
pub struct Output {
    /// How to print the result
    #[arg(long, short, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct HostNaming {
    /// The host that the files are from
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    host: Option<String>,

    /// Take each file's host from the first group of this pattern on its path
    #[arg(long, value_name = "REGEX", value_parser = host_pattern)]
    host_pattern: Option<Regex>,
}

fn host_pattern(text: &str) -> Result<Regex> {
    let pattern = Regex::new(text)?;
    anyhow::ensure!(
        pattern.captures_len() > 1,
        "it needs a group around the host's name, as in 'logs/([^/]+)/'"
    );
    Ok(pattern)
}

impl HostNaming {
    pub fn naming(&self) -> Naming {
        Naming { host: self.host.clone(), pattern: self.host_pattern.clone(), ..Naming::default() }
    }
}

pub fn tag(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or_else(|| "expected KEY=VALUE, such as site=lab2".to_owned())
}

#[derive(Args)]
pub struct TagFilter {
    /// Only hosts that were ingested with this tag
    #[arg(long = "tag", value_name = "KEY=VALUE", value_parser = tag)]
    tags: Vec<(String, String)>,
}

impl TagFilter {
    pub fn is_empty(&self) -> bool {
        self.tags.is_empty()
    }

    pub fn admits(&self, tags: &BTreeMap<String, String>) -> bool {
        self.tags.iter().all(|(key, value)| tags.get(key) == Some(value))
    }
}

/// Some machines, or else the fleet.
#[derive(Args)]
pub struct MachineArgs {
    /// Files, `-`, hosts, ranges, globs, ISAs or models [default: the fleet]
    #[arg(id = "machines", value_name = "MACHINE")]
    pub names: Vec<String>,

    #[command(flatten)]
    pub tags: TagFilter,

    #[command(flatten)]
    naming: HostNaming,
}

impl MachineArgs {
    /// Whether nothing narrows it.
    pub fn is_fleet(&self) -> bool {
        self.names.is_empty() && self.tags.is_empty()
    }

    pub fn select(&self, session: &Session) -> Result<Group> {
        self.select_as(session, Subjects::Described)
    }

    /// For questions about the past, in which the retired hosts are part of the fleet.
    pub fn select_with_retired(&self, session: &Session) -> Result<Group> {
        if !self.names.is_empty() {
            return self.select(session);
        }
        let mut group = session.selector.every_host()?;
        group.retain(|machine| self.tags.admits(&machine.tags));
        Ok(group)
    }

    pub fn select_as(&self, session: &Session, subjects: Subjects) -> Result<Group> {
        let naming = self.naming.naming();
        session
            .selector
            .keeps_texts
            .set(session.site().is_ok_and(|site| !site.messages.is_empty()));
        let mut group = match self.only_never_seen(session, subjects)? {
            Some(absent) => absent,
            None => session.selector.all(&self.names, &naming, subjects)?,
        };
        if let Some(host) = naming.host.filter(|_| group.is_stored()) {
            anyhow::bail!(
                "--host names the host of a file; for a stored host, write `{host}` without the \
                 flag"
            );
        }
        group.retain_known(|machine| self.tags.admits(&machine.tags));
        if subjects == Subjects::Judged && self.is_fleet() {
            group.append(session.selector.absent(session.site()?.expected_hosts())?);
        }
        Ok(group)
    }

    /// The named hosts, if the site file expects them all and the database lacks them all. Without
    /// a stored host beside them they would be taken for a mistake in typing.
    fn only_never_seen(&self, session: &Session, subjects: Subjects) -> Result<Option<Group>> {
        let hosts_in = |name: &String| {
            HostList::parse(name).filter(|_| !Path::new(name).exists())?.expand().ok()
        };
        let lists: Option<Vec<_>> = self.names.iter().map(hosts_in).collect();
        let named = BTreeSet::from_iter(lists.iter().flatten().flatten().map(String::as_str));
        if subjects != Subjects::Judged || named.is_empty() {
            return Ok(None);
        }
        if !named.is_subset(&session.site()?.expected_hosts().collect()) {
            return Ok(None);
        }
        let absent = session.selector.absent(named.iter().copied())?;
        Ok((absent.machines.len() == named.len()).then_some(absent))
    }

    /// For commands that would call an empty selection healthy.
    pub fn select_some(&self, session: &Session, subjects: Subjects) -> Result<Group> {
        let group = self.select_as(session, subjects)?;
        anyhow::ensure!(
            !group.machines.is_empty(),
            "no host is stored{}",
            if self.tags.is_empty() { "" } else { " with that tag" }
        );
        Ok(group)
    }
}

pub fn rule_ids() -> impl TypedValueParser<Value = RuleId> {
    PossibleValuesParser::new(RULES.iter().map(|rule| rule.id.as_str()))
        .try_map(|id| RuleId::from_spelling(&id).ok_or("no such rule"))
}

#[derive(Args)]
pub struct RuleArgs {
    /// Judge AMD targets by this ROCm release, as before an upgrade
    #[arg(long, value_name = "RELEASE")]
    rocm: Option<Version>,

    /// Judge NVIDIA cards by this CUDA release
    #[arg(long, value_name = "RELEASE")]
    cuda: Option<Version>,

    /// Leave out the findings of these rules
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    #[arg(value_parser = rule_ids(), hide_possible_values = true)]
    ignore: Vec<RuleId>,
}

impl RuleArgs {
    pub fn options(&self, session: &Session) -> Result<check::Options> {
        let Self { rocm, cuda, ref ignore } = *self;
        Ok(check::Options { rocm, cuda, ignore: ignore.clone(), ..session.check_options()? })
    }
}

/// The stored hosts that names, ranges or globs match, retired ones too. Each must match some.
pub fn stored_hosts(store: &Store, patterns: &[String]) -> Result<Vec<(HostId, String)>> {
    let (stored, mut found) = (store.hosts()?, BTreeSet::new());
    for text in patterns.iter().map(|text| text.strip_prefix("host:").unwrap_or(text)) {
        let mut matches: Vec<_> = stored.iter().filter(|(_, name)| name == text).collect();
        if matches.is_empty() {
            let pattern = HostPattern::new(text)?;
            matches.extend(stored.iter().filter(|(_, name)| pattern.matches(name)));
        }
        if matches.is_empty() {
            let near = suggest(text, stored.iter().map(|(_, name)| name.as_str()));
            anyhow::bail!("no stored host is `{text}`{near}");
        }
        found.extend(matches);
    }
    Ok(found.into_iter().cloned().collect())
}

pub fn fields_of(machines: &[Machine]) -> FieldList {
    FieldList::of(by_configuration(machines).iter().map(|alike| &*alike[0].configuration))
}
