//! The fleet by configuration.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::{field_order, is_near};
use crate::machine::{self, Component, Machine};
use crate::record::catalog::{self, Class};
use crate::record::{DeviceKind, Lookup, Status, Value, group_by, key};

/// Machines that are alike in all but identities, card order and a little memory.
pub struct HostGroup<'a> {
    pub machines: Vec<&'a Machine>,
    /// What sets it apart from the largest block with the same CPU and GPU chips.
    pub differences: Vec<(&'a str, Value)>,
}

pub struct Summary<'a> {
    /// The largest first.
    pub blocks: Vec<HostGroup<'a>>,
    /// Hosts whose newest run failed.
    pub failed: Vec<&'a Machine>,
}

pub fn summarise<'a>(machines: impl IntoIterator<Item = &'a Machine>) -> Summary<'a> {
    let (failed, working): (Vec<_>, Vec<_>) =
        machines.into_iter().partition(|machine| machine.status() == Status::Failed);
    let mut keys = Keys::default();
    let groups = group_by(working, |machine| keys.of(machine));
    let mut groups: Vec<_> = groups.into_iter().flat_map(split_by_memory).collect();
    groups.sort_by_key(|machines| std::cmp::Reverse(machines.len()));
    let mut largest = FxHashMap::default();
    let block = |machines| {
        let machines: Vec<&Machine> = machines;
        let reference = *largest.entry(super::peers::peer_key(machines[0])).or_insert(machines[0]);
        HostGroup { differences: differences(machines[0], reference), machines }
    };
    Summary { blocks: groups.into_iter().map(block).collect(), failed }
}

type Settings<'a> = BTreeMap<&'a str, &'a Value>;

/// Gives equal numbers to configurations that differ only in order and in how they are known.
#[derive(Default)]
struct Keys<'a> {
    by_configuration: FxHashMap<machine::ConfigurationId, usize>,
    by_description: FxHashMap<machine::DescriptionId, usize>,
    settings: FxHashMap<Settings<'a>, usize>,
    sets: FxHashMap<Vec<usize>, usize>,
}

impl<'a> Keys<'a> {
    fn of(&mut self, machine: &'a Machine) -> usize {
        fn number<K: std::hash::Hash + Eq>(known: &mut FxHashMap<K, usize>, key: K) -> usize {
            let next = known.len();
            *known.entry(key).or_insert(next)
        }
        *self.by_configuration.entry(machine.configuration.id()).or_insert_with(|| {
            let component = |component: Component<'a>| {
                *self
                    .by_description
                    .entry(component.description.id())
                    .or_insert_with(|| number(&mut self.settings, settings(component).collect()))
            };
            let mut components: Vec<_> = machine.components().map(component).collect();
            components.sort_unstable();
            number(&mut self.sets, components)
        })
    }
}

fn settings(component: Component<'_>) -> impl Iterator<Item = (&str, &Value)> {
    component.shared_fields().filter(|(field, _)| catalog::class(field) == Class::Configuration)
}

/// Splits a group where its RAM, or its smallest GPU's memory, jumps by more than the tolerance.
fn split_by_memory(machines: Vec<&Machine>) -> Vec<Vec<&Machine>> {
    type Size = fn(&Machine) -> Option<u64>;
    let gpu_tolerance = machines[0].gpus().map(Component::tolerance).fold(0.0, f64::max);
    let sizes: [(Size, f64); 2] = [
        (|machine| machine.system().int(key::RAM_BYTES), machines[0].system().tolerance()),
        (least_gpu_memory, gpu_tolerance),
    ];
    let bands = sizes.map(|(size, tolerance)| {
        let sorted: Vec<_> = machines
            .iter()
            .filter_map(|machine| size(machine))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let starts: Vec<_> = sorted
            .chunk_by(|smaller, larger| is_near(*smaller, *larger, tolerance))
            .map(|band| band[0])
            .collect();
        move |machine: &Machine| {
            size(machine).map(|size| starts.partition_point(|start| *start <= size))
        }
    });
    group_by(machines.iter().copied(), |machine| (bands[0](machine), bands[1](machine)))
}

fn least_gpu_memory(machine: &Machine) -> Option<u64> {
    machine
        .devices()
        .filter_map(|device| device.int(key::MEMORY_BYTES).filter(|_| device.is(DeviceKind::Gpu)))
        .min()
}

/// The settings that the reference lacks, one for each cause.
fn differences<'a>(machine: &'a Machine, reference: &Machine) -> Vec<(&'a str, Value)> {
    if machine.configuration.id() == reference.configuration.id() {
        return Vec::new();
    }
    let usual: BTreeSet<_> = reference.components().flat_map(settings).collect();
    let own: BTreeSet<_> = machine
        .components()
        .flat_map(settings)
        .filter(|setting| !usual.contains(setting))
        .collect();
    let mut own: Vec<_> = own.into_iter().collect();
    own.sort_by_key(|(field, _)| field_order(field));
    let by_cause = group_by(own, |(field, _)| super::cause(field).ok_or(*field));
    by_cause.into_iter().map(|settings| (settings[0].0, settings[0].1.clone())).collect()
}
