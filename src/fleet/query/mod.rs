//! Picks devices by their fields.

mod filter;
mod host_pattern;

use std::cmp::Ordering;

use anyhow::{Result, bail};
use globset::GlobMatcher;

pub use filter::{Condition, FieldList, Operator, glob, order_text, suggest};
pub use host_pattern::HostPattern;

use crate::machine::{Component, Configuration, Machine};
use crate::record::{DeviceKind, Key, Lookup, Value, key};

/// A device must meet every criterion, and any one of a criterion's values.
#[derive(Debug, Default)]
pub struct Filter {
    pub isas: Vec<TargetPattern>,
    /// In lower case.
    pub names: Vec<String>,
    pub vendors: Vec<String>,
    /// None means every device that is not a CPU.
    pub kinds: Vec<DeviceKind>,
    /// All of these.
    pub extensions: Vec<String>,
    pub is_apu: bool,
    /// All of these.
    pub conditions: Vec<Condition>,
    /// A host with no GPU is listed as its own component, unless a criterion asks for a device.
    pub takes_bare_hosts: bool,
}

/// `gfx90a`, `gfx11*` or `gfx90a:sramecc+:xnack-`.
#[derive(Debug)]
pub struct TargetPattern {
    glob: GlobMatcher,
    modes: Vec<(Key<bool>, bool)>,
}

impl TargetPattern {
    pub fn parse(text: &str) -> Result<Self> {
        let mut pieces = text.split(':');
        let glob = glob(pieces.next().unwrap_or_default())?;
        let mode = |piece: &str| match piece.to_lowercase().as_str() {
            "xnack+" => Ok((key::XNACK, true)),
            "xnack-" => Ok((key::XNACK, false)),
            "sramecc+" => Ok((key::SRAMECC, true)),
            "sramecc-" => Ok((key::SRAMECC, false)),
            _ => bail!("`{piece}` in `{text}` is none of xnack+, xnack-, sramecc+ and sramecc-"),
        };
        Ok(Self { glob, modes: pieces.map(mode).collect::<Result<_>>()? })
    }

    fn matches(&self, device: Component) -> bool {
        let mut targets =
            [key::ISA, key::NATIVE_ISA].into_iter().filter_map(|key| device.text(key));
        targets.any(|target| self.glob.is_match(target))
            && self.modes.iter().all(|(key, is_on)| device.flag(*key) == Some(*is_on))
    }
}

impl Filter {
    /// Whether any machine of this configuration could have a match, so that the rest go unread.
    pub fn may_match(&self, configuration: &Configuration) -> bool {
        self.lists_bare_hosts()
            || configuration.devices().any(|device| self.fits_description(device))
    }

    fn lists_bare_hosts(&self) -> bool {
        let Self { isas, names, vendors, kinds, extensions, is_apu, .. } = self;
        let takes_any_device = isas.is_empty()
            && names.is_empty()
            && vendors.is_empty()
            && kinds.is_empty()
            && extensions.is_empty()
            && !is_apu;
        self.takes_bare_hosts && takes_any_device
    }

    fn fits_description(&self, device: Component) -> bool {
        fn any<T>(wanted: &[T], holds: impl Fn(&T) -> bool) -> bool {
            wanted.is_empty() || wanted.iter().any(holds)
        }

        let has_extension = |wanted: &String| {
            device.words(key::EXTENSIONS).any(|extension| extension.eq_ignore_ascii_case(wanted))
        };
        (if self.kinds.is_empty() {
            !device.is(DeviceKind::Cpu)
        } else {
            any(&self.kinds, |kind| device.is(*kind))
        }) && any(&self.isas, |target| target.matches(device))
            && any(&self.names, |wanted| {
                device.names().any(|name| name.to_lowercase().contains(wanted))
            })
            && any(&self.vendors, |wanted| {
                device.text(key::VENDOR).is_some_and(|vendor| vendor.eq_ignore_ascii_case(wanted))
            })
            && self.extensions.iter().all(has_extension)
            && (!self.is_apu || device.flag(key::APU) == Some(true))
    }

    /// The matching devices, in the machines' order. Null satisfies no condition.
    pub fn apply<'a>(&self, machines: &'a [Machine]) -> Vec<(&'a Machine, Component<'a>)> {
        let mut fits = rustc_hash::FxHashMap::default();
        let devices = machines.iter().flat_map(|machine| {
            let is_bare = self.lists_bare_hosts()
                && machine.devices().all(|device| device.is(DeviceKind::Cpu));
            let host = is_bare.then(|| machine.system());
            machine.devices().chain(host).map(move |device| (machine, device))
        });
        let matches = |(machine, device): &(&Machine, Component)| {
            *fits.entry(device.description.id()).or_insert_with(|| self.fits_description(*device))
                && self.conditions.iter().all(|condition| {
                    machine
                        .field(Some(*device), &condition.field)
                        .is_some_and(|value| condition.holds(&value))
                })
        };
        devices.filter(matches).collect()
    }
}

pub struct SortKey {
    field: String,
    is_descending: bool,
}

impl SortKey {
    /// `FIELD`, or `-FIELD` for descending order.
    pub fn parse(text: &str, fields: &FieldList) -> Result<Self> {
        let field = fields.resolve(text.trim_start_matches('-'))?;
        Ok(Self { field, is_descending: text.starts_with('-') })
    }
}

/// Unknown values come last, whichever the direction.
pub fn sort(devices: &mut [(&Machine, Component)], keys: &[SortKey]) {
    devices.sort_by(|one, other| {
        let by_key = |key: &SortKey| match (
            one.0.field(Some(one.1), &key.field),
            other.0.field(Some(other.1), &key.field),
        ) {
            (Some(one), Some(other)) if key.is_descending => order(&key.field, &other, &one),
            (Some(one), Some(other)) => order(&key.field, &one, &other),
            (one, other) => other.is_some().cmp(&one.is_some()),
        };
        keys.iter().map(by_key).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    });
}

fn order(field: &str, one: &Value, other: &Value) -> Ordering {
    match (one, other) {
        (Value::Text(one), Value::Text(other)) => order_text(field, one, other),
        _ => one.cmp(other),
    }
}
