//! The part of `capacity-short` that compares a host with its past.

use super::loss::{CLOCK_TOLERANCE, UPGRADE_TOLERANCE, advice, percent_short};
use crate::check::rules::prelude::*;
use crate::fleet::is_near;
use crate::machine::{self, Identity, Machine};
use crate::record::{DeviceKind, Value, group_by, units};

const CARD_FIGURES: [Key<u64>; 3] = [key::MEMORY_BYTES, key::COMPUTE_UNITS, key::MAX_CLOCK_MHZ];

/// A figure of the host or of one card, in one state.
#[derive(Clone, Copy)]
struct Figure<'a> {
    state: &'a Machine,
    /// The host, or the card's first partition.
    component: Component<'a>,
    partitions: usize,
    value: u64,
}

/// Returns the fields that it found short.
pub(super) fn check(context: &mut Context) -> Vec<&'static str> {
    let (machine, past) = (context.machine, context.fleet.past);
    let mut falls = Vec::new();
    for key in [key::RAM_BYTES, key::CPU_THREADS] {
        let figure = |state| {
            let component = Machine::system(state);
            Some(Figure { state, component, partitions: 1, value: component.int(key)? })
        };
        let earlier = past.iter().rev().filter_map(|state| figure(state));
        falls.extend(figure(machine).and_then(|now| fall(key, now, earlier)));
    }
    if past.iter().any(|state| may_have_had_more(state, machine)) {
        falls.extend(card_falls(machine, past));
    }
    falls.retain(|(key, ..)| !context.is_stated_by_class(&[key.name]));
    let equal = group_by(&falls, |(key, now, best)| (key.name, now.value, best.value));
    equal.iter().for_each(|equal| report(context, equal));
    falls.iter().map(|(key, ..)| key.name).collect()
}

/// Pairing the cards takes a while, and most hosts have never lost anything.
fn may_have_had_more(state: &Machine, now: &Machine) -> bool {
    let had_more = |(old, new): (Component, Component)| {
        let is_alike = old.description.id() == new.description.id();
        let keys = if is_alike { &CARD_FIGURES[..1] } else { &CARD_FIGURES };
        keys.iter().any(|key| old.int(*key) > new.int(*key)) && old.is(DeviceKind::Gpu)
    };
    state.configuration.components.len() != now.configuration.components.len()
        || state.devices().zip(now.devices()).any(had_more)
}

/// A field, its figure now, and the higher one that it had.
type Fall<'a> = (Key<u64>, Figure<'a>, Figure<'a>);

fn card_falls<'a>(machine: &'a Machine, past: &[&'a Machine]) -> Vec<Fall<'a>> {
    let identities =
        |cards: &[Vec<Component>]| Vec::from_iter(cards.iter().map(|card| Identity::of(card[0])));
    let cards = machine.cards();
    // Each earlier state, the newest first, with its cards and each present card's place there.
    let earlier: Vec<_> = (past.iter().rev())
        .map(|state| {
            let old = state.cards();
            let partners = machine::pair(&identities(&old), &identities(&cards), |_, _| true);
            (*state, old, partners)
        })
        .collect();
    let mut falls = Vec::new();
    for (place, card) in cards.iter().enumerate() {
        for key in CARD_FIGURES {
            let figures = earlier.iter().filter_map(|(state, old, partners)| {
                card_figure(state, &old[partners[place]?], key)
            });
            falls.extend(card_figure(machine, card, key).and_then(|now| fall(key, now, figures)));
        }
    }
    falls
}

/// A card's units are those of all its partitions. How they share its memory depends on the mode,
/// and an APU's memory is the host's.
fn card_figure<'a>(
    state: &'a Machine,
    card: &[Component<'a>],
    key: Key<u64>,
) -> Option<Figure<'a>> {
    let (component, partitions) = (card[0], card.len());
    let value = if key.name == key::COMPUTE_UNITS {
        card.iter().try_fold(0, |sum: u64, partition| sum.checked_add(partition.int(key)?))?
    } else if key.name == key::MEMORY_BYTES && (partitions > 1 || is_apu(component)) {
        return None;
    } else {
        component.int(key)?
    };
    (value > 0).then_some(Figure { state, component, partitions, value })
}

/// Goes back through the earlier figures until a step that explains a difference.
fn fall<'a>(
    key: Key<u64>,
    now: Figure<'a>,
    earlier: impl Iterator<Item = Figure<'a>>,
) -> Option<Fall<'a>> {
    // Each tool counts units and clocks in its own way.
    let tool = |figure: &Figure<'a>| figure.component.words(key::SEEN_BY).next();
    let tolerance = if key.name == key::MAX_CLOCK_MHZ {
        CLOCK_TOLERANCE
    } else if key.name == key::MEMORY_BYTES || key.name == key::RAM_BYTES {
        now.component.tolerance()
    } else {
        0.0
    };
    let (mut newer, mut best) = (now, now);
    for older in earlier.filter(|older| tool(older) == tool(&now)) {
        if is_explained(key, older, newer) {
            break;
        }
        if older.value > best.value && !is_near(best.value, older.value, tolerance) {
            best = older;
        }
        newer = older;
    }
    (best.value > now.value).then_some((key, now, best))
}

fn is_explained(key: Key<u64>, older: Figure, newer: Figure) -> bool {
    let differ = |old: Component, new: Component, names: &[&str]| {
        names.iter().any(|it| old.by_name(it).zip(new.by_name(it)).is_some_and(|(a, b)| a != b))
    };
    let (old, new) = (older.component, newer.component);
    if old.position == 0 {
        // What the BIOS gives to an integrated GPU, it takes from the RAM.
        let share = |state: &Machine| state.gpus().find(|gpu| is_apu(*gpu))?.int(key::MEMORY_BYTES);
        let has_given = key.name == key::RAM_BYTES && share(newer.state) > share(older.state);
        return has_given || differ(old, new, &[key::CPU_MODEL.name]);
    }
    let is_replaced = differ(old, new, &[key::PCI_DEVICE_ID.name, key::SERIAL.name])
        || older.partitions == newer.partitions && differ(old, new, &[key::UUID.name]);
    let is_upgraded = differ(older.state.system(), newer.state.system(), &HOST_SOFTWARE)
        || differ(old, new, &CARD_SOFTWARE);
    let follows_software = older.value != newer.value
        && (key.name == key::MAX_CLOCK_MHZ
            || key.name == key::MEMORY_BYTES
                && is_near(newer.value, older.value, UPGRADE_TOLERANCE));
    is_replaced || is_upgraded && follows_software
}

const HOST_SOFTWARE: [&str; 5] = [
    key::RUNTIME_VERSION.name,
    key::RUNTIME_EXT_VERSION.name,
    key::KERNEL_MODULE_VERSION.name,
    key::ROCM_VERSION.name,
    key::KERNEL_VERSION.name,
];

const CARD_SOFTWARE: [&str; 3] =
    [key::DRIVER_VERSION.name, key::FIRMWARE_PACKET_PROCESSOR.name, key::VBIOS_VERSION.name];

fn is_apu(gpu: Component) -> bool {
    gpu.flag(key::APU) == Some(true)
}

/// One finding for cards that fell alike.
fn report(context: &mut Context, equal: &[&Fall]) {
    let (key, now, best) = equal[0];
    let cards: Vec<_> = equal.iter().map(|(_, now, _)| now.component).collect();
    let is_of_gpu = now.component.position > 0;
    let place = match Vec::from_iter(cards.iter().map(|card| card.location())) {
        _ if !is_of_gpu => Text::default(),
        all if all.len() > 1 && all.len() == now.state.cards().len() => {
            text!(" on all {all} cards", all = all.len())
        }
        some => text!(" on {some}", some = some.join(", ")),
    };
    let [value, was] =
        units::show_apart(key.name, [&Value::Int(now.value), &Value::Int(best.value)]);
    let until = units::day(best.state.last_good.unwrap_or(best.state.last_seen));
    let message = text!(
        "{name} is {value}{place}, and was {was} until {until}",
        value,
        place,
        was,
        until,
        name = key.name
    );
    let finding =
        context.about(&format!("{}{place}", key.name), Warning, message, advice(is_of_gpu));
    let clues = cards.iter().filter(|_| is_of_gpu).map(|card| field(*card, *key)).collect();
    context.add(Finding { clues, figure: percent_short(now.value, best.value), ..finding });
}
