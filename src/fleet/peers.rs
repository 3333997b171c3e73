//! Who a host's peers are, and what is usual among them.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::is_near;
use crate::machine::{self, Component, Machine};
use crate::record::catalog::{self, Class};
use crate::record::{DeviceKind, Lookup, Status, Tool, Value, group_by, key};

pub const LEAST_PEERS: usize = 3;

/// Whether a value that `sharing` of `printing` peers have is usual.
pub fn is_usual(sharing: usize, printing: usize) -> bool {
    sharing >= LEAST_PEERS && sharing * 3 >= printing * 2
}

/// The CPU model and the GPU chips, however many cards are left.
pub type PeerKey<'a> = (Option<&'a str>, BTreeSet<String>);

pub fn peer_key(machine: &Machine) -> PeerKey<'_> {
    let former = machine.system().words(key::FORMER_CHIPS).map(str::to_owned);
    (
        machine.system().text(key::CPU_MODEL),
        machine.gpus().map(Component::chip_key).chain(former).collect(),
    )
}

/// Machines by configuration.
pub type Alike<'a> = Vec<&'a Machine>;

pub struct PeerGroup<'a> {
    /// The hosts that are judged.
    pub members: Vec<Alike<'a>>,
    /// The hosts that they are judged by. They include the members, unless those failed.
    pub voters: Vec<Alike<'a>>,
}

pub fn peer_groups<'a>(machines: impl IntoIterator<Item = &'a Machine>) -> Vec<PeerGroup<'a>> {
    let configurations =
        machine::by_configuration(machines).into_iter().map(|alike| (peer_key(alike[0]), alike));
    let by_cpu = group_by(configurations, |((cpu, _), _)| *cpu);
    by_cpu.into_iter().flat_map(groups_of_one_cpu).collect()
}

fn groups_of_one_cpu<'a>(configurations: Vec<(PeerKey<'a>, Alike<'a>)>) -> Vec<PeerGroup<'a>> {
    let mut sizes: FxHashMap<BTreeSet<String>, usize> = FxHashMap::default();
    configurations
        .iter()
        .for_each(|((_, chips), alike)| *sizes.entry(chips.clone()).or_default() += alike.len());
    // A group of at most three hosts joins the largest group (of three or more, same CPU) whose
    // chips include all of its own. So {A} is compared with {A, B}, in case B was lost.
    let home = |chips: &BTreeSet<String>| {
        let richer = sizes.iter().filter(|(other, size)| {
            sizes[chips] <= LEAST_PEERS
                && **size >= LEAST_PEERS
                && !chips.is_empty()
                && other.is_superset(chips)
        });
        richer
            .max_by_key(|(other, size)| (**size, *other))
            .map_or(chips, |(other, _)| other)
            .clone()
    };
    let working = |all: &mut dyn Iterator<Item = &Alike<'a>>| {
        all.filter(|alike| alike[0].status() != Status::Failed).cloned().collect()
    };
    let group = |members: Vec<&(PeerKey, Alike<'a>)>| {
        // A host that never showed a GPU is judged by all that have its CPU.
        let voters = match &members[0].0 {
            (Some(_), chips) if chips.is_empty() => {
                working(&mut configurations.iter().map(|(_, alike)| alike))
            }
            _ => working(&mut members.iter().map(|(_, alike)| alike)),
        };
        PeerGroup { voters, members: members.into_iter().map(|(_, alike)| alike.clone()).collect() }
    };
    group_by(&configurations, |((_, chips), _)| home(chips)).into_iter().map(group).collect()
}

/// What a component is compared with on other hosts.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    Host,
    Cpu,
    Device(Arc<str>),
}

impl Slot {
    pub fn of(component: Component) -> Self {
        match component.position {
            0 => Self::Host,
            _ if component.is(DeviceKind::Cpu) => Self::Cpu,
            _ => Self::Device(component.chip_key().into()),
        }
    }
}

/// How many hosts print a field, and how many have each value on some component.
#[derive(Default)]
pub struct Votes<'a> {
    pub printing: usize,
    pub sharing: FxHashMap<&'a Value, usize>,
}

impl<'a> Votes<'a> {
    pub fn commonest(&self) -> Option<(&'a Value, usize)> {
        self.sharing
            .iter()
            .map(|(value, count)| (*value, *count))
            .max_by_key(|(value, count)| (*count, *value))
    }
}

/// The settings that a configuration votes with. A count of GPUs that may be short has no vote.
pub fn settings(machine: &Machine) -> Vec<(Slot, &str, &Value)> {
    let is_exact = machine.system().flag(key::GPU_COUNT_EXACT) == Some(true);
    let mut described = FxHashSet::default();
    let components =
        machine.components().filter(|component| described.insert(component.description.id()));
    let of_component = |component| {
        let slot = Slot::of(component);
        let votes = move |(field, _): &(&str, _)| {
            catalog::class(field) == Class::Configuration
                && (*field != key::GPU_COUNT.name || is_exact)
        };
        Component::shared_fields(component)
            .filter(votes)
            .map(move |(field, value)| (slot.clone(), field, value))
    };
    let mut settings: Vec<_> = components.flat_map(of_component).collect();
    settings.sort();
    settings.dedup();
    settings
}

/// A memory size's place: the slot, which NUMA node, and the field.
pub type SizeKey<'a> = (Slot, usize, &'a str);

/// Where a configuration's machines hold their memory sizes, by component and own value.
pub fn size_places(machine: &Machine) -> Vec<(SizeKey<'_>, Vec<(usize, usize)>)> {
    let mut numa_nodes = 0;
    let mut places = Vec::new();
    for device in machine.devices() {
        let slot = Slot::of(device);
        numa_nodes += usize::from(slot == Slot::Cpu);
        let node = if slot == Slot::Cpu { numa_nodes } else { 0 };
        let sizes = device
            .description
            .own
            .iter()
            .enumerate()
            .filter(|(_, field)| catalog::class(field) == Class::Capacity);
        places.extend(
            sizes.map(|(index, field)| ((slot.clone(), node, &**field), (device.position, index))),
        );
    }
    let grouped = group_by(places, |(key, _)| key.clone());
    grouped
        .into_iter()
        .map(|equal| (equal[0].0.clone(), equal.into_iter().map(|(_, place)| place).collect()))
        .collect()
}

pub fn size_at(machine: &Machine, (position, index): (usize, usize)) -> Option<u64> {
    machine.own.of(position).get(index)?.as_int()
}

/// The median of a memory size, and how many hosts are near it.
pub struct UsualSize {
    pub median: u64,
    pub tolerance: f64,
    pub sharing: usize,
    pub printing: usize,
}

pub struct PeerBaseline<'a> {
    pub hosts: usize,
    pub settings: FxHashMap<(Slot, &'a str), Votes<'a>>,
    pub sizes: FxHashMap<SizeKey<'a>, UsualSize>,
    /// For each slot, the hosts whose whole rocminfo dump has such a component.
    pub whole: FxHashMap<Slot, usize>,
    voters: &'a [Alike<'a>],
    addresses: OnceCell<BTreeSet<&'a str>>,
}

impl<'a> PeerBaseline<'a> {
    pub fn of(voters: &'a [Alike<'a>]) -> Self {
        let mut norms = Self {
            hosts: 0,
            settings: FxHashMap::default(),
            sizes: FxHashMap::default(),
            whole: FxHashMap::default(),
            voters,
            addresses: OnceCell::new(),
        };
        let mut sizes: FxHashMap<SizeKey, (f64, Vec<u64>)> = FxHashMap::default();
        for alike in voters {
            norms.hosts += alike.len();
            for values in settings(alike[0]).chunk_by(|a, b| (&a.0, a.1) == (&b.0, b.1)) {
                let votes = norms.settings.entry((values[0].0.clone(), values[0].1)).or_default();
                votes.printing += alike.len();
                values.iter().for_each(|(_, _, value)| {
                    *votes.sharing.entry(value).or_default() += alike.len()
                });
            }
            if alike[0].run(Tool::Rocminfo).is_some_and(|run| run.is_whole) {
                for slot in BTreeSet::from_iter(alike[0].components().map(Slot::of)) {
                    *norms.whole.entry(slot).or_default() += alike.len();
                }
            }
            for (key, places) in size_places(alike[0]) {
                let (widest, all) = sizes.entry(key).or_default();
                *widest = widest.max(alike[0].component(places[0].0).tolerance());
                all.extend(alike.iter().filter_map(|machine| {
                    places.iter().filter_map(|place| size_at(machine, *place)).max()
                }));
            }
        }
        for (key, (tolerance, mut all)) in sizes.into_iter().filter(|(_, (_, all))| !all.is_empty())
        {
            let (printing, middle) = (all.len(), all.len() / 2);
            let median = *all.select_nth_unstable(middle).1;
            let sharing = all.iter().filter(|size| is_near(**size, median, tolerance)).count();
            norms.sizes.insert(key, UsualSize { median, tolerance, sharing, printing });
        }
        norms
    }

    /// Whether a working host, itself a voter, has enough peers for any value to be usual.
    pub fn can_judge(&self) -> bool {
        self.hosts > LEAST_PEERS
    }

    /// The slots in which the peers usually have a GPU. Few hosts need them.
    pub fn usual_addresses(&self) -> &BTreeSet<&'a str> {
        self.addresses.get_or_init(|| {
            let (mut printing, mut sharing) = (0, FxHashMap::default());
            for own in self.voters.iter().flatten().map(|machine| addresses(machine)) {
                printing += usize::from(!own.is_empty());
                own.into_iter().for_each(|address| *sharing.entry(address).or_default() += 1);
            }
            sharing.retain(|_, count| is_usual(*count, printing - 1));
            sharing.into_keys().collect()
        })
    }

    /// Some peer that has the given number of GPUs.
    pub fn peer_with(&self, gpu_count: u64) -> Option<&'a Machine> {
        let having = self
            .voters
            .iter()
            .filter(|alike| alike[0].system().int(key::GPU_COUNT) == Some(gpu_count));
        having.max_by_key(|alike| alike.len()).map(|alike| alike[0])
    }
}

/// The slots of its GPUs, such as `af:00`.
pub fn addresses(machine: &Machine) -> BTreeSet<&str> {
    machine.gpus().filter_map(|gpu| slot(gpu.text(key::PCI_ADDRESS)?)).collect()
}

/// `af:00` for `0000:af:00.1`. Only some tools print the domain, and the partitions of a card
/// differ in the last digit.
pub fn slot(address: &str) -> Option<&str> {
    let (slot, _) = address.rsplit_once('.')?;
    slot.get(slot.len().checked_sub("00:00".len())?..)
}

/// Into how many GPUs each card is split.
pub fn partitions(machine: &Machine) -> Option<u64> {
    let system = machine.system();
    let cards = system.int(key::PHYSICAL_GPU_COUNT).filter(|cards| *cards > 0)?;
    Some(system.int(key::GPU_COUNT)?.div_ceil(cards))
}
