use std::sync::Arc;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rustc_hash::{FxHashMap, FxHashSet};

use super::args::{self, Output, TagFilter};
use super::session::{Exit, Session};
use crate::check::{self, RuleId};
use crate::fleet::outliers;
use crate::fleet::query::{self, Filter, SortKey};
use crate::machine::{self, Condition, FieldList, Machine};
use crate::record::{DeviceKind, hostlist, key};
use crate::render::views::DeviceList;
use crate::select::HostPattern;
use crate::store::Store;

/// List devices across the fleet
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb query --isa gfx90c
  gpudb query --vendor amd --min-memory 16GiB --sort -memory_bytes
  gpudb query --where 'compute_units>=60' --columns host,firmware.sdma -f csv
  gpudb query --finding override-active --format hostlist")]
pub struct QueryArgs {
    /// A gfx target or a glob, as printed or as the silicon is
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

        let machines = self.candidates(store, &filter)?;
        let mut devices = filter.apply(&machines);
        query::sort(&mut devices, &sort_keys);
        let bare = machines.iter().filter(|machine| machine.gpus().next().is_none());
        if !self.finding.is_empty() && bare.clone().next().is_some() {
            let hosts = hostlist::fold(bare.map(|machine| &machine.host));
            session.selector.note(format!("with that finding and no GPU to list: {hosts}"));
        } else if devices.is_empty() {
            let hint = "no device matches; `gpudb query` lists them all, and --kind cpu the CPUs";
            session.selector.note(hint.to_owned());
        }
        let columns = (!columns.is_empty()).then_some(&columns[..]);
        session.show(&DeviceList { devices: &devices, columns }, self.output.format)?;
        Ok(Exit::Done)
    }

    /// The hosts that are asked about, less those whose configuration rules out a match.
    fn candidates(&self, store: &Store, filter: &Filter) -> Result<Vec<Machine>> {
        let hosts = self.host.iter().map(|host| HostPattern::new(host));
        let hosts = hosts.collect::<Result<Vec<_>>>()?;
        let is_named =
            |host: &str| hosts.is_empty() || hosts.iter().any(|pattern| pattern.matches(host));
        let mut machines = if self.finding.is_empty() {
            let mut may_match = FxHashMap::default();
            store.machines(|host, configuration| {
                let known = may_match.entry(configuration.id());
                is_named(host) && *known.or_insert_with(|| filter.may_match(configuration))
            })?
        } else {
            // Whether a host lacks a GPU is told by its peers, which must then be read too.
            with_finding(store.machines(|_, _| true)?, &self.finding)
        };
        machines.retain(|machine| is_named(&machine.host) && self.tags.admits(&machine.tags));
        Ok(machines)
    }

    fn filter(&self, fields: &FieldList) -> Result<Filter> {
        let least_memory = self.min_memory.iter().map(|size| format!("memory_bytes>={size}"));
        Ok(Filter {
            isas: self.isa.iter().map(|isa| machine::glob(isa)).collect::<Result<_>>()?,
            names: self.name.iter().map(|name| name.to_lowercase()).collect(),
            vendors: self.vendor.clone(),
            kinds: self.kind.clone(),
            extensions: self.extension.clone(),
            is_apu: self.apu,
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

/// `gpu-count-short` also takes the hosts that have fewer GPUs than their peers.
fn with_finding(machines: Vec<Machine>, ids: &[RuleId]) -> Vec<Machine> {
    let is_wanted = |id: RuleId| ids.contains(&id);
    let outliers = if is_wanted(RuleId::GpuCountShort) {
        outliers::survey(&machines).outliers
    } else {
        Vec::new()
    };
    let short: FxHashSet<_> = outliers
        .iter()
        .filter(|outlier| outlier.field == key::GPU_COUNT.name && outlier.value < outlier.usual)
        .map(|outlier| outlier.host.to_owned())
        .collect();
    let verdicts = check::check(&machines, &check::Options::default());
    let has_it = |(machine, verdict): &(Machine, Arc<check::Verdict>)| {
        short.contains(&machine.host)
            || verdict.findings.iter().any(|finding| is_wanted(finding.id))
    };
    machines.into_iter().zip(verdicts).filter(has_it).map(|(machine, _)| machine).collect()
}
