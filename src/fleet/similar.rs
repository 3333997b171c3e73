//! The hosts that are most like a machine, for a support engineer with a backlog of tickets.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

use crate::machine::Machine;
use crate::record::{Lookup, key};

/// What a machine is compared by.
#[derive(Default, Serialize)]
pub struct Traits<'a> {
    /// The ids of its warnings and errors.
    pub findings: BTreeSet<&'a str>,
    pub notes: BTreeSet<&'a str>,
    /// Its GPUs' targets, or their chips where they have none.
    pub chips: BTreeSet<&'a str>,
    pub products: BTreeSet<&'a str>,
    /// `ROCm 6.4`, or `runtime 1.15` where the release is not known.
    pub releases: BTreeSet<String>,
}

#[derive(Serialize)]
pub struct Likeness<'a> {
    pub host: &'a str,
    pub title: Option<&'a str>,
    /// Only its order means anything.
    pub score: usize,
    pub shares: Traits<'a>,
}

impl<'a> Traits<'a> {
    /// Without its findings.
    pub fn of(machine: &'a Machine) -> Self {
        let system = machine.system();
        let major_minor = |version: &str| Vec::from_iter(version.split('.').take(2)).join(".");
        let rocm = system.text(key::ROCM_VERSION).map(|it| format!("ROCm {}", major_minor(it)));
        let runtime = system.text(key::RUNTIME_VERSION).map(|it| format!("runtime {it}"));
        let chips = machine.gpus().filter_map(|gpu| gpu.target().or_else(|| gpu.text(key::CHIP)));
        let unlisted = || machine.unlisted_gpus();
        let products = machine.gpus().filter_map(|gpu| gpu.text(key::PRODUCT));
        Self {
            chips: chips.chain(unlisted().filter_map(|gpu| gpu.text(key::NATIVE_ISA))).collect(),
            products: products.chain(unlisted().filter_map(|gpu| gpu.text(key::PRODUCT))).collect(),
            releases: rocm.into_iter().chain(runtime).collect(),
            ..Self::default()
        }
    }

    fn shared_with(&self, other: &Self) -> Self {
        Self {
            findings: &self.findings & &other.findings,
            notes: &self.notes & &other.notes,
            chips: &self.chips & &other.chips,
            products: &self.products & &other.products,
            // Equal releases have equal runtimes, which then say nothing more.
            releases: self.releases.intersection(&other.releases).take(1).cloned().collect(),
        }
    }

    /// One problem in common outweighs all the hardware and software.
    fn score(&self) -> usize {
        let any = |shared: &BTreeSet<&str>| usize::from(!shared.is_empty());
        let rest = 4 * any(&self.chips) + 2 * self.releases.len() + any(&self.products);
        10 * self.findings.len() + rest + any(&self.notes)
    }
}

/// The hosts that share anything with `wanted`, the likest first, and then the newest.
pub fn rank<'a>(
    wanted: &Traits<'a>,
    hosts: impl Iterator<Item = (&'a Machine, Traits<'a>)>,
) -> Vec<Likeness<'a>> {
    let likeness = |(machine, traits): (&'a Machine, Traits<'a>)| {
        let (shares, title) = (wanted.shared_with(&traits), machine.title.as_deref());
        let likeness = Likeness { host: &machine.host, title, score: shares.score(), shares };
        (Reverse((likeness.score, machine.last_seen)), likeness)
    };
    let mut all: Vec<_> = hosts.map(likeness).filter(|(_, it)| it.score > 0).collect();
    all.sort_by_key(|(order, _)| *order);
    all.into_iter().map(|(_, likeness)| likeness).collect()
}
