//! From a host's dumps to one machine and its fields.
//!
//! A fleet repeats itself, so a machine is a shared [`Configuration`] plus its own values:
//! identities, exact memory sizes and whatever changes from run to run.

mod build;
mod component;
mod describe;
mod filter;
mod identity;
mod merge;
mod sharing;
mod system;
mod timeline;
mod title;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use build::{Built, build};
pub use component::Component;
pub use describe::{AMD, NVIDIA, is_generic_name};
pub use filter::{Condition, FieldList, Operator, glob, order_text, suggest};
pub use identity::{Identity, pair};
pub use sharing::{Configurations, by_configuration};
pub use timeline::{DumpSummary, fingerprint, relevant};
pub use title::named_gpus;

use crate::hardware::Version;
use crate::hardware::rocm::Releases;
use crate::record::catalog;
use crate::record::{DeviceKind, DiagnosticCode, Dialect, FieldName, Status, Tool, Value};

/// What `seen_by` says of a device that only a page title names.
pub const TITLE: &str = "title";

#[derive(Debug, Clone)]
pub struct Machine {
    pub host: String,
    pub title: Option<String>,
    pub last_seen: Timestamp,
    pub tags: BTreeMap<String, String>,
    pub configuration: Arc<Configuration>,
    /// For each of the configuration's components, the values of its `own` names.
    pub own: Vec<Vec<Value>>,
}

/// What machines that are alike have in common.
#[derive(Debug)]
pub struct Configuration {
    /// The host itself, then each device.
    pub components: Vec<Arc<Description>>,
    pub runs: Vec<Run>,
}

/// The fields of a host or device.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Description {
    pub shared: Vec<(FieldName, Value)>,
    /// The fields whose values each machine holds for itself.
    pub own: Vec<FieldName>,
}

/// How one tool last fared on a machine.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Run {
    /// `None` when the host did not answer.
    pub tool: Option<Tool>,
    /// Of the newest dump.
    pub status: Status,
    /// Whether the dump that describes the machine is complete, and more than a list of names.
    pub is_whole: bool,
    pub dialect: Option<Dialect>,
    pub complaints: Vec<(DiagnosticCode, String)>,
    pub platforms: Vec<PlatformSummary>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PlatformSummary {
    pub name: String,
    pub version: Option<String>,
    pub device_count: Option<u64>,
}

impl Machine {
    pub fn component(&self, position: usize) -> Component<'_> {
        let own = self.own.get(position).map_or(&[][..], Vec::as_slice);
        Component { position, description: &self.configuration.components[position], own }
    }

    /// The fields of the host as a whole.
    pub fn system(&self) -> Component<'_> {
        self.component(0)
    }

    /// The host, then each device.
    pub fn components(&self) -> impl Iterator<Item = Component<'_>> + Clone {
        (0..self.configuration.components.len()).map(|position| self.component(position))
    }

    pub fn devices(&self) -> impl Iterator<Item = Component<'_>> + Clone {
        self.components().skip(1)
    }

    pub fn gpus(&self) -> impl Iterator<Item = Component<'_>> + Clone {
        self.devices().filter(|device| device.is(DeviceKind::Gpu))
    }

    pub fn cpus(&self) -> impl Iterator<Item = Component<'_>> + Clone {
        self.devices().filter(|device| device.is(DeviceKind::Cpu))
    }

    pub fn status(&self) -> Status {
        self.configuration.status()
    }

    pub fn run(&self, tool: Tool) -> Option<&Run> {
        self.configuration.runs.iter().find(|run| run.tool == Some(tool))
    }

    pub fn has_failed(&self, tool: Tool) -> bool {
        self.run(tool).is_some_and(|run| run.status == Status::Failed)
    }

    /// Why the newest run failed, in the words of the tool or the shell.
    pub fn failure(&self) -> Option<&str> {
        let run = self.configuration.runs.iter().rfind(|run| run.status == Status::Failed)?;
        // A failed call's first line gives a place in the source, and its second the cause.
        let cause = run
            .complaints
            .iter()
            .find(|(_, message)| !message.starts_with("hsa api call failure at:"));
        cause.or(run.complaints.first()).map(|(_, message)| message.as_str())
    }

    /// The ROCm releases that its rocminfo may be from, if that says anything of them.
    pub fn releases(&self) -> Option<Releases> {
        let system = self.system();
        let releases =
            Releases::printing(system.text("runtime_version")?, system.text("runtime_ext_version"));
        // The runtime's version is mute before 6.1, but some labels came with a known release.
        Some(if system.get("mwaitx").is_some() {
            releases.since(Version { major: 5, minor: 7 })
        } else if self.devices().any(|device| device.get("asic_revision").is_some()) {
            releases.since(Version { major: 5, minor: 3 })
        } else {
            releases
        })
    }

    /// Any field by name: the device's if it has one, else the host's.
    pub fn field<'a>(
        &'a self,
        device: Option<Component<'a>>,
        name: &str,
    ) -> Option<Cow<'a, Value>> {
        let text = |text: &str| Some(Cow::Owned(text.into()));
        match name {
            "host" => text(&self.host),
            "title" => text(self.title.as_ref()?),
            "last_seen" => text(&self.last_seen.to_string()),
            _ => match name.strip_prefix(catalog::TAG) {
                Some(key) => text(self.tags.get(key)?),
                None => device
                    .and_then(|device| device.get(name))
                    .or_else(|| self.system().get(name))
                    .map(Cow::Borrowed),
            },
        }
    }
}

impl Configuration {
    /// The devices, without the values that are each machine's own.
    pub fn devices(&self) -> impl Iterator<Item = Component<'_>> {
        self.components.iter().enumerate().skip(1).map(|(position, description)| Component {
            position,
            description,
            own: &[],
        })
    }

    pub fn status(&self) -> Status {
        self.runs.iter().map(|run| run.status).max().unwrap_or(Status::Failed)
    }
}

/// Groups items with equal keys, in order of first appearance.
pub fn group_by<T, K: std::hash::Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    mut key: impl FnMut(&T) -> K,
) -> Vec<Vec<T>> {
    let mut places = rustc_hash::FxHashMap::default();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}
