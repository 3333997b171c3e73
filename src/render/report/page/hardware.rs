//! The hosts' hardware and software for the page, with what hosts have in common given once.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::fleet::outline;
use crate::machine::{Component, DescriptionId, Machine};
use crate::record::{DeviceKind, Lookup, key};
use crate::render::report::inventory;
use crate::render::views;

/// A host apart from its name, its RAM and its cards' UUIDs and serials.
#[derive(Serialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "camelCase")]
pub struct Setup {
    cpu: Option<String>,
    /// The dumps show that it has no GPU, and do not merely fail to show one.
    has_no_gpu: bool,
    /// How many more GPUs the dumps count than they describe.
    undescribed_gpus: u64,
    /// The devices in a sentence.
    devices: Option<String>,
    /// For each card, an index into [`Hardware::kinds`] and its PCI address.
    slots: Vec<(usize, Option<String>)>,
    /// Names and versions.
    software: Vec<(&'static str, String)>,
}

/// A physical GPU with all its partitions, or an accelerator.
#[derive(Serialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "camelCase")]
pub struct CardKind {
    is_gpu: bool,
    /// The newest run does not show it.
    is_stale: bool,
    product: String,
    model: String,
    isa: Option<String>,
    architecture: Option<String>,
    partitions: usize,
    /// The compute units of one partition. `memory` and `bytes` are also those of one.
    units: Option<u64>,
    memory: Option<String>,
    bytes: Option<u64>,
    firmware: String,
}

#[derive(Default)]
pub struct Hardware {
    pub setups: IndexSet<Setup>,
    pub kinds: IndexSet<CardKind>,
    /// Indices into `kinds`, by a card's description, memory and partitions. Describing a card
    /// takes a pass over all its fields, so it is done once for equal cards.
    known_kinds: FxHashMap<(DescriptionId, Option<u64>, usize), usize>,
}

/// The GPUs with their partitions together, then the accelerators.
pub fn cards(machine: &Machine) -> Vec<Vec<Component<'_>>> {
    let others = machine.devices().filter(|it| !it.is(DeviceKind::Cpu) && !it.is(DeviceKind::Gpu));
    machine.cards().into_iter().chain(others.map(|device| vec![device])).collect()
}

/// `32.0 GiB` becomes `32 GiB`. Elsewhere the zero says that a size was rounded, but in a column of
/// hosts it would make equal cards look different.
pub fn with_whole_sizes(text: String) -> String {
    static ZEROS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\.0+( [KMGT]iB)").expect("the pattern is valid"));
    ZEROS.replace_all(&text, "$1").into_owned()
}

impl Hardware {
    /// Adds the machine's setup unless it is known, and returns its index in [`Self::setups`].
    pub fn setup(&mut self, machine: &Machine, cards: &[Vec<Component>]) -> usize {
        let system = machine.system();
        let slot = |card: &Vec<Component>| {
            (self.kind(card), card[0].text(key::PCI_ADDRESS).map(str::to_owned))
        };
        let named = [("ROCm", key::ROCM_VERSION), ("kernel", key::KERNEL_VERSION), ("OS", key::OS)];
        let named =
            named.into_iter().filter_map(|(name, key)| Some((name, system.text(key)?.to_owned())));
        let declared = system.int(key::GPU_COUNT).unwrap_or(0);
        let setup = Setup {
            cpu: views::cpu(machine),
            has_no_gpu: system.int(key::GPU_COUNT) == Some(0),
            undescribed_gpus: declared.saturating_sub(machine.gpus().count() as u64),
            devices: outline::devices(machine).map(with_whole_sizes),
            slots: cards.iter().map(slot).collect(),
            software: outline::versions(machine).into_iter().chain(named).collect(),
        };
        self.setups.insert_full(setup).0
    }

    fn kind(&mut self, card: &[Component]) -> usize {
        let (device, partitions) = (card[0], card.len());
        let bytes = device.int(key::MEMORY_BYTES);
        let describe = || CardKind {
            is_gpu: device.is(DeviceKind::Gpu),
            is_stale: device.flag(key::STALE) == Some(true),
            product: device.text(key::PRODUCT).unwrap_or(device.model()).to_owned(),
            model: device.model().to_owned(),
            isa: outline::isa(device),
            architecture: device.text(key::ARCHITECTURE).map(str::to_owned),
            partitions,
            units: device.int(key::COMPUTE_UNITS),
            memory: outline::figure(device, key::MEMORY_BYTES).map(with_whole_sizes),
            bytes,
            firmware: inventory::firmware_versions(device),
        };
        let known = self.known_kinds.entry((device.description.id(), bytes, partitions));
        *known.or_insert_with(|| self.kinds.insert_full(describe()).0)
    }
}
