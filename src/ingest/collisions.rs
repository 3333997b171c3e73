//! Catches two machines that one run would give the same name.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::naming::short_name;
use super::sighted::{HostRule, Sighted};
use crate::machine::DumpSummary;
use crate::record::Tool;

#[derive(Default)]
pub struct Collisions {
    /// Where each host's dump of each tool first came from.
    first: FxHashMap<(String, Option<Tool>), Arc<FirstSource>>,
    /// By its short name, each name whose domain was dropped.
    full_names: FxHashMap<String, String>,
}

struct FirstSource {
    folder: String,
    source: String,
}

impl Collisions {
    /// Admits a text, or says why not.
    pub fn admit(&mut self, sighted: &Sighted, dumps: &[DumpSummary]) -> Result<(), String> {
        let Some(folder) = &sighted.folder else { return Ok(()) };
        let of_host = |host: &String| {
            let host = host.clone();
            dumps.iter().map(move |dump| (host.clone(), dump.tool))
        };
        let keys: Vec<_> = sighted.hosts.iter().flat_map(of_host).collect();
        for key in &keys {
            if let Some(first) = self.first.get(key).filter(|first| first.folder != *folder) {
                return Err(collision(&key.0, &first.source, sighted.host_rule));
            }
        }
        let place =
            Arc::new(FirstSource { folder: folder.clone(), source: sighted.source.clone() });
        for key in keys {
            self.first.entry(key).or_insert_with(|| place.clone());
        }
        Ok(())
    }

    /// The name without its domain, unless a host of another domain has that name too.
    pub fn shorten(&mut self, name: &str) -> Result<String, String> {
        let short = short_name(name);
        if short != name {
            let first = self.full_names.entry(short.clone()).or_insert_with(|| name.to_owned());
            if !first.starts_with(name) && !name.starts_with(&**first) {
                return Err(format!(
                    "`{name}` and `{first}` would both be host `{short}`; leave --short-names out"
                ));
            }
        }
        Ok(short)
    }
}

fn collision(host: &str, other: &str, rule: Option<HostRule>) -> String {
    let remedy = match rule {
        Some(HostRule::Label) => "have the collector print full names (pdsh -K)",
        Some(HostRule::Pattern) => "widen the group of --host-pattern",
        _ => "name their common parent folder, or use --host-pattern",
    };
    format!(
        "would be host `{host}`, as is {other} from another folder. \
         If they are two machines, {remedy}; if one, ingest them in separate runs"
    )
}
