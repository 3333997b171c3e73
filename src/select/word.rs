//! A whole word of an ISA, a model or a title.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::ArgumentKind;
use crate::hardware::{has_words, words};
use crate::machine::{Component, Machine};
use crate::record::{Lookup, key};

/// Keeps the machines that have the word, and returns what held it.
pub fn retain(machines: &mut Vec<Machine>, reading: ArgumentKind, word: &str) -> Vec<String> {
    let wanted = words(word);
    let holds = |name: &str| has_words(&words(name), &wanted);
    let in_device = |device: Component| {
        let isas = [device.text(key::ISA), device.text(key::NATIVE_ISA)];
        let isa =
            isas.into_iter().flatten().find(|isa| reading != ArgumentKind::Model && holds(isa));
        let is_named = || reading != ArgumentKind::Isa && device.names().any(holds);
        isa.map(|isa| format!("ISA {isa}"))
            .or_else(|| is_named().then(|| format!("model {}", device.model())))
    };
    let (mut matched, mut in_configuration) = (BTreeSet::new(), FxHashMap::default());
    machines.retain(|machine| {
        let known = in_configuration.entry(machine.configuration.id());
        let in_devices = *known.or_insert_with(|| {
            let found: Vec<_> = machine.devices().filter_map(in_device).collect();
            matched.extend(found.iter().cloned());
            !found.is_empty()
        });
        let in_title = !in_devices
            && reading != ArgumentKind::Isa
            && machine.title.as_deref().is_some_and(holds);
        matched.extend(in_title.then(|| "a title".to_owned()));
        in_devices || in_title
    });
    matched.into_iter().collect()
}
