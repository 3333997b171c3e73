//! The one table of fields, `data/fields.tsv`: each field's type, unit, class and labels.

mod syntax;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{FieldName, spelled_enum, tsv};
pub use syntax::{Syntax, Type};

/// The prefix of a label that the table lacks.
pub const RAW: &str = "raw.";
/// The prefix of a host's tags.
pub const TAG: &str = "tag.";
/// The prefix of what one OpenCL platform among several says: `platform.<name>.CL_...`.
pub const PLATFORM: &str = "platform.";
/// The prefix of the fields of a GPU that the runtime does not list: `unlisted.<number>.serial`.
pub const UNLISTED: &str = "unlisted.";

#[derive(Debug, Deserialize)]
pub struct FieldSpec {
    /// The row's index in the table.
    #[serde(skip)]
    pub index: usize,
    #[serde(rename = "field")]
    pub name: &'static str,
    pub scope: Scope,
    #[serde(deserialize_with = "Syntax::from_cell")]
    pub syntax: Syntax,
    pub unit: &'static str,
    #[serde(deserialize_with = "Class::from_cell")]
    pub class: Class,
    pub cause: Option<Cause>,
    #[serde(deserialize_with = "tsv::bars")]
    labels: Vec<&'static str>,
    pub note: &'static str,
}

spelled_enum! {
    /// Where a field is printed.
    pub enum Scope {
        Host = "host",
        Device = "device",
        System = "system",
        Agent = "agent",
        Pool = "pool",
        Isa = "isa",
        Banner = "banner",
        BannerDevice = "banner-device",
        Platform = "platform",
        Opencl = "opencl",
        Loader = "loader",
        Companion = "companion",
    }
}

spelled_enum! {
    /// What a difference in a field means.
    pub enum Class {
        /// Equal on machines that are alike.
        Configuration = "configuration",
        /// A memory size, nearly equal on machines that are alike.
        Capacity = "capacity",
        /// Tells one machine or card from another.
        Identity = "identity",
        /// Changes from run to run.
        Volatile = "volatile",
        /// Restates other fields in a form that is fit for counting.
        Derived = "derived",
        /// Tells how gpudb knows, and nothing of the machine.
        Provenance = "provenance",
    }
}

spelled_enum! {
    /// What makes several fields change together, so that they are reported as one.
    pub enum Cause {
        Chip = "chip",
        Clock = "clock",
        Count = "count",
        Firmware = "firmware",
        Memory = "memory",
        Name = "name",
        Platforms = "platforms",
        Software = "software",
        Target = "target",
        Units = "units",
        Vbios = "vbios",
    }
}

impl Scope {
    /// Whether a machine holds such a field itself, rather than each of its devices.
    pub fn is_host_wide(self) -> bool {
        matches!(self, Self::Host | Self::System | Self::Banner | Self::Loader)
    }

    pub fn is_rocminfo(self) -> bool {
        matches!(self, Self::System | Self::Agent | Self::Pool | Self::Isa)
    }

    pub fn is_clinfo(self) -> bool {
        matches!(self, Self::Platform | Self::Opencl | Self::Loader)
    }
}

impl Class {
    fn from_cell<D: serde::Deserializer<'static>>(cell: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(cell)?.unwrap_or(Self::Configuration))
    }

    /// Whether a difference is worth reporting.
    pub fn is_comparable(self) -> bool {
        matches!(self, Self::Configuration | Self::Capacity)
    }
}

impl FieldSpec {
    pub fn labels(&self) -> impl Iterator<Item = &'static str> {
        self.labels.iter().copied()
    }
}

static SPECS: LazyLock<Vec<FieldSpec>> = LazyLock::new(|| {
    let rows = tsv::rows(include_str!("../../../data/fields.tsv"));
    rows.into_iter().enumerate().map(|(index, spec)| FieldSpec { index, ..spec }).collect()
});

/// Most of an agent's fields are those of these pools and this further ISA.
const USUAL_POOLS: [&str; 5] =
    ["global_coarse", "global_fine", "global_extended_fine", "global_kernarg_fine", "group"];
const USUAL_ISAS: [&str; 1] = ["generic"];

/// For each row, its name under each usual qualifier, so that those cost no allocation either.
static USUAL_MEMBERS: LazyLock<Vec<Vec<(&str, String)>>> = LazyLock::new(|| {
    let names = |spec: &FieldSpec| {
        let qualifiers: &[&'static str] = match spec.scope {
            Scope::Pool if spec.name.contains('*') => &USUAL_POOLS,
            Scope::Isa => &USUAL_ISAS,
            _ => &[],
        };
        qualifiers.iter().map(|qualifier| (*qualifier, qualified(spec, qualifier))).collect()
    };
    all().iter().map(names).collect()
});

/// The rows by their own names and their usual qualified ones. Its own row describes a name best.
static BY_NAME: LazyLock<FxHashMap<&str, &FieldSpec>> = LazyLock::new(|| {
    let members = |spec: &'static FieldSpec| {
        USUAL_MEMBERS[spec.index].iter().map(move |(_, name)| (name.as_str(), spec))
    };
    all().iter().flat_map(members).chain(all().iter().map(|spec| (spec.name, spec))).collect()
});

/// The fields of pools and ISAs, by their first and last word.
static MEMBERS: LazyLock<FxHashMap<(&str, &str), &FieldSpec>> = LazyLock::new(|| {
    let member = |spec: &'static FieldSpec| {
        let of_pool = spec.name.strip_prefix("pool.*.").map(|member| ("pool", member));
        Some((of_pool.or_else(|| Some(("isa", spec.name.strip_prefix("isa.")?)))?, spec))
    };
    all().iter().filter_map(member).collect()
});

pub fn all() -> &'static [FieldSpec] {
    &SPECS
}

/// `pool.group.allocatable` for the row `pool.*.allocatable` and the pool `group`, or
/// `isa.generic.name` for `isa.name` and the ISA `generic`.
pub fn member_name(spec: &FieldSpec, qualifier: &str) -> FieldName {
    let usual = USUAL_MEMBERS[spec.index].iter().find(|(usual, _)| *usual == qualifier);
    usual.map_or_else(|| qualified(spec, qualifier).into(), |(_, name)| name.as_str().into())
}

fn qualified(spec: &FieldSpec, qualifier: &str) -> String {
    let group = spec.name.split('.').next().unwrap_or_default();
    let member = spec.name.rsplit('.').next().unwrap_or_default();
    [group, qualifier, member].join(".")
}

/// The same name, which takes no memory of its own if the table has it.
pub fn shared_name(name: String) -> FieldName {
    let known: &'static FxHashMap<&'static str, _> = &BY_NAME;
    known.get_key_value(name.as_str()).map(|(known, _)| (*known).into()).unwrap_or(name.into())
}

/// The row of a field, also of one that is qualified by a pool, a second ISA or a platform.
pub fn spec(name: &str) -> Option<&'static FieldSpec> {
    if let Some(spec) = BY_NAME.get(name) {
        return Some(spec);
    }
    let (group, rest) = name.split_at(name.bytes().position(|byte| byte == b'.')?);
    let member = &rest[rest[1..].bytes().position(|byte| byte == b'.')? + 2..];
    match group {
        "platform" | "unlisted" => BY_NAME.get(member).copied(),
        _ => MEMBERS.get(&(group, member)).copied(),
    }
}

/// A label that is not typed yet counts as configuration, so that it is compared.
pub fn class(name: &str) -> Class {
    if name.starts_with(UNLISTED) {
        return Class::Identity;
    }
    spec(name).map_or(Class::Configuration, |spec| spec.class)
}

/// Whether a field's name, or a label that prints it, holds the text, ignoring case.
pub fn mentions(name: &str, text: &str) -> bool {
    let text = text.to_lowercase();
    let labels = spec(name).into_iter().flat_map(FieldSpec::labels);
    [name]
        .into_iter()
        .chain(labels.map(|label| label as &str))
        .any(|own| own.to_lowercase().contains(&text))
}

/// `Max Clock Freq. (MHz)` gives `max_clock_freq_mhz`.
pub fn snake_case(label: &str) -> String {
    let words = label.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// The name under which a label is kept while the table lacks it.
pub fn raw_name(label: &str) -> String {
    format!("{RAW}{}", snake_case(label))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_unique() {
        assert!(all().iter().all(|spec| BY_NAME[spec.name].index == spec.index));
    }

    #[test]
    fn qualified_names_find_their_row() {
        assert_eq!(class("pool.global_coarse.size_bytes"), Class::Capacity);
        assert_eq!(class("pool.group.size_bytes"), Class::Configuration);
        assert_eq!(class("platform.rusticl.CL_DEVICE_UUID_KHR"), Class::Identity);
        assert_eq!(spec("isa.generic.name").unwrap().name, "isa.name");
    }
}
