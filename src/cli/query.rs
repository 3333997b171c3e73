use std::sync::Arc;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rustc_hash::FxHashMap;

use super::args::{self, Output, TagFilter};
use super::session::{Exit, Session};
use crate::check::{Absence, Outcome, RuleId, Verdict};
use crate::fleet::query::{
    self, Condition, FieldList, Filter, HostPattern, SortKey, TargetPattern,
};
use crate::machine::Machine;
use crate::record::{DeviceKind, Status};
use crate::render::Format;
use crate::render::views::DeviceList;
use crate::select::Group;

/// List devices across the fleet
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb query --isa gfx90c
  gpudb query --vendor amd --min-memory 16GiB --sort -memory_bytes
  gpudb query --where 'compute_units>=60' --columns host,firmware.sdma -f csv
  gpudb query --finding override-active --format hostlist")]
pub struct QueryArgs {
    /// A gfx target or a glob, as printed or as the silicon is; gfx90a:xnack+ adds a mode
    #[arg(long, value_name = "ISA", value_delimiter = ',')]
    isa: Vec<String>,

    /// A part of any of the device's names
    #[arg(long, value_name = "TEXT")]
    name: Vec<String>,

    /// amd, nvidia, intel, ...
    #[arg(long, value_delimiter = ',')]
    vendor: Vec<String>,

    /// The kind of device [default: all but cpu]
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = kinds())]
    kind: Vec<DeviceKind>,

    /// A host name, range or glob
    #[arg(long, value_name = "HOSTS")]
    host: Vec<String>,

    /// An OpenCL extension that the device has
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    extension: Vec<String>,

    /// Only integrated GPUs
    #[arg(long)]
    apu: bool,

    /// Such as 8GiB
    #[arg(long, value_name = "SIZE")]
    min_memory: Option<String>,

    /// A condition on any field; OP is one of = != < <= > >= ~ (contains) !~
    #[arg(long = "where", value_name = "FIELD OP VALUE")]
    conditions: Vec<String>,

    /// Only hosts that have this finding of `check`
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    #[arg(value_parser = args::rule_ids(), hide_possible_values = true)]
    finding: Vec<RuleId>,
    /// Only hosts that are shown to be healthy: whole, current evidence with no failure in it
    #[arg(long)]
    healthy: bool,

    #[command(flatten)]
    tags: TagFilter,

    /// The fields to print; `gpudb fields` lists them
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',')]
    columns: Vec<String>,

    /// The fields to sort by; a leading - reverses one
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',', allow_hyphen_values = true)]
    sort: Vec<String>,

    #[command(flatten)]
    output: Output,
}

fn kinds() -> impl TypedValueParser<Value = DeviceKind> {
    PossibleValuesParser::new(["cpu", "gpu", "accelerator"])
        .try_map(|kind| DeviceKind::from_spelling(&kind.to_lowercase()).ok_or("no such kind"))
}

impl QueryArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let store = session.selector.store()?;
        let names_fields =
            !(self.conditions.is_empty() && self.columns.is_empty() && self.sort.is_empty());
        let configurations = if names_fields { store.configurations()? } else { Vec::new() };
        let fields = FieldList::of(configurations.iter().map(Arc::as_ref));
        let filter = self.filter(&fields)?;
        let column = |name: &String| Ok((name.trim().to_owned(), fields.resolve(name)?));
        let columns = self.columns.iter().map(column).collect::<Result<Vec<_>>>()?;
        let sort_keys = self.sort.iter().map(|key| SortKey::parse(key, &fields));
        let sort_keys = sort_keys.collect::<Result<Vec<_>>>()?;

        let machines = self.candidates(session, &filter)?;
        let mut devices = filter.apply(&machines);
        query::sort(&mut devices, &sort_keys);
        if devices.is_empty() {
            let hint = "no device matches; `gpudb query` lists them all, and --kind cpu the CPUs";
            session.selector.note(hint.to_owned());
        }
        let format = self.output.format;
        let is_table = matches!(format, Format::Table | Format::Md);
        let marks = if is_table { marks(session, &machines)? } else { FxHashMap::default() };
        let columns = (!columns.is_empty()).then_some(&columns[..]);
        session.show(&DeviceList { devices: &devices, columns, marks: &marks }, format)?;
        Ok(Exit::Done)
    }

    /// The hosts that are asked about, less those whose configuration rules out a match.
    fn candidates(&self, session: &Session, filter: &Filter) -> Result<Vec<Machine>> {
        let hosts = self.host.iter().map(|host| HostPattern::new(host));
        let hosts = hosts.collect::<Result<Vec<_>>>()?;
        let is_named =
            |host: &str| hosts.is_empty() || hosts.iter().any(|pattern| pattern.matches(host));
        let (selector, mut may_match) = (&session.selector, FxHashMap::default());
        let mut group = Group::stored(selector.machines(|host, configuration| {
            let known = may_match.entry(configuration.id());
            is_named(host) && *known.or_insert_with(|| filter.may_match(configuration))
        })?);
        group.retain(|machine| self.tags.admits(&machine.tags));
        if self.finding.is_empty() && !self.healthy {
            return Ok(group.machines);
        }
        let options = session.check_options()?;
        if self.tags.is_empty() {
            group.append(selector.absent(options.site.expected_hosts().filter(|it| is_named(it)))?);
        }
        let is_wanted = |machine: &Machine, verdict: &Verdict| {
            let has_it = verdict.findings.iter().any(|it| self.finding.contains(&it.id));
            (has_it || self.finding.is_empty())
                && (!self.healthy || verdict.outcome(machine) == Outcome::Healthy)
        };
        let verdicts = selector.verdicts(&group, &options)?;
        let judged = group.machines.into_iter().zip(verdicts);
        Ok(judged
            .filter(|(machine, verdict)| is_wanted(machine, verdict))
            .map(|(machine, _)| machine)
            .collect())
    }

    fn filter(&self, fields: &FieldList) -> Result<Filter> {
        let least_memory = self.min_memory.iter().map(|size| format!("memory_bytes>={size}"));
        Ok(Filter {
            isas: self.isa.iter().map(|isa| TargetPattern::parse(isa)).collect::<Result<_>>()?,
            names: self.name.iter().map(|name| name.to_lowercase()).collect(),
            vendors: self.vendor.clone(),
            kinds: self.kind.clone(),
            extensions: self.extension.clone(),
            is_apu: self.apu,
            takes_bare_hosts: !self.finding.is_empty(),
            conditions: self
                .conditions
                .iter()
                .cloned()
                .chain(least_memory)
                .map(|text| Condition::parse(&text, fields))
                .collect::<Result<_>>()?,
        })
    }
}

/// A word for each host whose devices may not be there to use.
fn marks<'a>(session: &Session, machines: &'a [Machine]) -> Result<FxHashMap<&'a str, &'a str>> {
    let (activity, site) = (session.selector.activity()?, session.site()?);
    let mut marks = FxHashMap::default();
    for machine in machines {
        let mark = match activity.absence(&machine.host, site.silent_after)? {
            Some(Absence::Silent(_)) => "silent",
            Some(Absence::NeverSeen | Absence::Retired) => "never seen",
            _ if machine.status() == Status::Failed || machine.has_broken_off() => "failed",
            _ => continue,
        };
        marks.insert(machine.host.as_str(), mark);
    }
    Ok(marks)
}
