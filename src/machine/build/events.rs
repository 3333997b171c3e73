//! What a host's messages add to its machine: events, three fields, and the GPUs that they name.

use std::cmp::Reverse;

use indexmap::IndexMap;
use jiff::Timestamp;
use rustc_hash::FxBuildHasher;

use crate::machine::signs::FIELDS;
use crate::machine::{DatedDump, Run};
use crate::observe;
use crate::record::EventKind::{self, *};
use crate::record::{Basis, Event, Fields, List, Lookup, key};

/// The messages within the dumps of these runs, and within those of `others`.
pub fn complaints(runs: &[Run], all: &[DatedDump], others: &[DatedDump]) -> Vec<Event> {
    let of_run = |run: &Run, (code, message): &(_, String)| {
        let mut dumps = all.iter().rev().map(|dated| dated.dump).filter(|it| it.tool == run.tool);
        dumps.find_map(|dump| {
            let found =
                dump.diagnostics.iter().find(|it| it.code == *code && it.message == *message);
            Some(observe::complaint(dump, found?))
        })
    };
    let counted =
        runs.iter().flat_map(|run| run.complaints.iter().filter_map(|it| of_run(run, it)));
    let uncounted = others.iter().flat_map(|dated| {
        let diagnostics = dated.dump.diagnostics.iter().filter(|it| it.code.is_about_machine());
        diagnostics.map(|diagnostic| observe::complaint(dated.dump, diagnostic))
    });
    counted.chain(uncounted).filter(|event| event.kind != Noise).collect()
}

/// Sets the fields that events give, and returns the machine's events, in order of first
/// appearance. Of the lines that name the release, the kernel or the system, only the one that is
/// believed is kept.
pub fn take(
    system: &mut Fields,
    observed: &[(Timestamp, &Event)],
    complaints: Vec<Event>,
) -> Vec<Event> {
    let (mut believed, mut stated) = (Vec::new(), Vec::new());
    for (key, kinds) in FIELDS {
        // A path such as `C:\ROCm\` may be another machine's, beside the output of `uname`.
        let fits = |event: &&Event| {
            event.kind != OsHint || event.value != "Windows" || !system.has(key::KERNEL_VERSION)
        };
        if let Some(event) = kinds.iter().find_map(|kind| best_of(*kind, observed)).filter(fits) {
            system.push(key, event.value.as_str(), 0);
            stated.extend((event.basis == Basis::Stated).then_some(key.name));
            believed.push(event);
        }
    }
    if !stated.is_empty() {
        system.push(key::STATED, List::of(stated), 0);
    }
    let is_kept = |event: &&Event| match event.kind {
        Post => false,
        RocmVersion | KernelVersion | KernelHint | Os | OsHint => believed.contains(event),
        _ => true,
    };
    let mut counts: IndexMap<&Event, u32, FxBuildHasher> = IndexMap::default();
    for event in observed.iter().map(|(_, event)| *event).filter(is_kept).chain(&complaints) {
        let count = counts.entry(event).or_default();
        *count = count.saturating_add(event.count);
    }
    counts.into_iter().map(|(event, count)| Event { count, ..event.clone() }).collect()
}

fn best_of<'a>(kind: EventKind, observed: &[(Timestamp, &'a Event)]) -> Option<&'a Event> {
    let of_kind = observed.iter().filter(|(_, event)| event.kind == kind);
    let (newest, _) = of_kind.clone().max_by_key(|(at, _)| *at)?;
    let candidates: Vec<_> = of_kind.filter(|(at, _)| at == newest).map(|(_, it)| *it).collect();
    let chosen = most_trusted(&candidates)?;
    // Packages, folders or sentences about several versions do not say which one is in use. Of
    // kernels, people name the failing one first, and then one that works.
    let is_hint = matches!(kind, RocmPackage | RocmHint | OsHint);
    (!is_hint || candidates.iter().all(|other| says_less(other, chosen))).then_some(chosen)
}

/// What a program printed last, or else what a person said first. `Ubuntu` then gives way to
/// `Ubuntu 24.04`, which agrees with it and says more.
fn most_trusted<'a>(candidates: &[&'a Event]) -> Option<&'a Event> {
    let printed = candidates.iter().filter(|event| event.basis == Basis::Printed);
    let chosen = printed.max_by_key(|event| event.last_line).or(candidates.first())?;
    let fuller = candidates.iter().filter(|other| says_less(chosen, other));
    fuller.min_by_key(|other| (Reverse(other.value.len()), other.basis)).copied()
}

/// Whether the one value is the other, or its beginning: `6.4` of `6.4.1`.
fn says_less(one: &Event, other: &Event) -> bool {
    let rest = other.value.strip_prefix(&one.value);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '.', '-']))
}

/// The GPUs to go by where no tool lists any. A program's banner beats a form, a form beats a
/// sentence, and a processor's own GPU comes last.
pub fn named_gpus(events: &[Event]) -> Vec<&Event> {
    let of = |kind, basis| events.iter().filter(move |it| it.kind == kind && it.basis == basis);
    let distinct = |kind, basis| {
        let equal = crate::record::group_by(of(kind, basis), |event| {
            event.target().unwrap_or(&event.value)
        });
        Vec::from_iter(equal.iter().map(|equal| equal[0]))
    };
    let mentioned = Some(distinct(GpuMentioned, Basis::Stated)).filter(|all| all.len() == 1);
    // Desktop processors have this one, and nobody computes on it.
    let integrated =
        of(ApuNamed, Basis::Stated).filter(|it| it.target() != Some("gfx1036")).take(1);
    let choices = [
        distinct(GpuNamed, Basis::Printed),
        distinct(GpuNamed, Basis::Stated),
        mentioned.unwrap_or_default(),
        integrated.collect(),
    ];
    choices.into_iter().find(|gpus| !gpus.is_empty()).unwrap_or_default()
}
