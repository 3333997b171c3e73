//! Finds the stored host that a text belongs to, where its own name does not settle that.

use anyhow::Result;

use super::gather::why_skipped;
use super::prepare::Prepared;
use super::sighted::{HostRule, Sighted};
use super::{naming, remnant};
use crate::input::Problem;
use crate::store::Store;

/// The name that a text's host has today, after any `gpudb rename`.
pub fn name_now(store: &Store, name: &str, sighted: &Sighted) -> Result<String> {
    // If n1 was renamed to n9 and a new node then became n1, an export lists both under today's
    // names. So a name from a manifest is not looked up among the former names, if a host has it.
    let is_current =
        sighted.host_rule == Some(HostRule::Manifest) && store.find_host(name)?.is_some();
    let renamed = if is_current { None } else { store.renamed(name, sighted.at)? };
    Ok(renamed.unwrap_or_else(|| name.to_owned()))
}

/// Whether a log can be written at once, since it is plain whose it is. A short text with no
/// dump may be a failed run, which depends on dumps that can come later in the run.
pub fn resolve_early(store: &Store, log: &mut Prepared) -> Result<bool> {
    let [(sighted, _)] = &mut log.sightings[..] else { return Ok(false) };
    if sighted.hosts.is_empty() || log.remnant.is_some() && !sighted.is_named_as_log {
        return Ok(false);
    }
    let mut hosts = Vec::new();
    for name in &sighted.hosts {
        let likeliest = naming::owners_of_log(name, sighted).into_iter().take(2);
        let Some(host) = first_stored(store, likeliest, sighted)? else { return Ok(false) };
        hosts.push(host);
    }
    sighted.hosts = hosts;
    Ok(true)
}

/// The hosts that a text with no dump joins. If it `stands_alone`, its own name will do.
pub fn hosts_of_log(
    store: Option<&Store>,
    sighted: &Sighted,
    stands_alone: bool,
) -> Result<Vec<String>> {
    let Some(store) = store else { return Ok(Vec::new()) };
    let mut hosts = Vec::new();
    for name in &sighted.hosts {
        let found = first_stored(store, naming::owners_of_log(name, sighted), sighted)?;
        let alone = stands_alone.then(|| name.clone());
        hosts.extend(found.or(alone));
    }
    Ok(hosts)
}

/// The first of the names that is a stored host's.
fn first_stored(
    store: &Store,
    names: impl IntoIterator<Item = String>,
    sighted: &Sighted,
) -> Result<Option<String>> {
    for name in names {
        if store.find_host(&name_now(store, &name, sighted)?)?.is_some() {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// Makes a short text a failed run where it is one. Returns the problem with one that says nothing.
pub fn classify_short_text(store: Option<&Store>, text: &mut Prepared) -> Result<Option<Problem>> {
    let (Some(bytes), [(sighted, _)]) = (&text.remnant, &text.sightings[..]) else {
        return Ok(None);
    };
    let skipped = Problem::skipped(&sighted.source, why_skipped(bytes.is_empty()));
    let is_log = sighted.is_named_as_log;
    if let (Some(store), [name]) = (store, &sighted.hosts[..]) {
        let name = name_now(store, name, sighted)?;
        if let Some(host) = store.find_host(&name)? {
            remnant::read_as_failure(store, (host, &name), text)?;
        }
    }
    Ok((!is_log && text.parsed()?.contents.is_empty()).then_some(skipped))
}
