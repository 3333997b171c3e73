//! From a host's dumps to one machine and its fields.
//!
//! A fleet repeats itself, so a machine is a shared [`Configuration`] plus its own values:
//! identities, exact memory sizes and whatever changes from run to run.

mod build;
mod card;
mod component;
mod configuration;
mod dated;
mod identity;
mod missed;
mod own;
mod pairing;
mod relevance;
mod run;
mod sharing;
mod signs;
mod sources;
mod unlisted;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

pub use build::{Built, build, identify, is_generic_name};
pub use component::Component;
pub use configuration::{Configuration, ConfigurationId, Description, DescriptionId};
use dated::DatedDump;
pub use identity::Identity;
pub use own::OwnValues;
pub use pairing::pair;
pub use relevance::{DumpSummary, fingerprint, is_same_sweep, relevant};
pub use run::{EarlierFailure, PlatformSummary, Run};
pub use sharing::{Configurations, by_configuration};
pub use signs::{STATED, WslSign};
pub use sources::Sources;
pub use unlisted::UnlistedGpu;

use crate::hardware::rocm::Releases;
use crate::hardware::{FullVersion, Version};
use crate::record::{DeviceKind, Event, Status, Tool, Value};
use crate::record::{Lookup, catalog, key};

/// What `seen_by` says of a device that only a page title names.
pub const TITLE: &str = "title";

#[derive(Debug, Clone)]
pub struct Machine {
    pub host: String,
    pub title: Option<String>,
    pub last_seen: Timestamp,
    /// The time of the newest dump that describes it. Its runs since then have failed.
    pub last_good: Option<Timestamp>,
    /// It is known from a ticket, so hosts with the same hardware are not its peers.
    pub is_ticket: bool,
    pub tags: BTreeMap<String, String>,
    pub configuration: Arc<Configuration>,
    pub own: OwnValues,
}

impl Machine {
    pub fn component(&self, position: usize) -> Component<'_> {
        let description = &self.configuration.components[position];
        Component { position, description, own: Some(&self.own) }
    }

    /// A copy with only what it shares with the machines of its configuration and events.
    pub fn without_own_values(&self) -> Self {
        Self {
            host: String::new(),
            title: None,
            last_seen: Timestamp::default(),
            last_good: None,
            tags: BTreeMap::new(),
            own: OwnValues::default().with_events(self.events().to_vec()),
            ..self.clone()
        }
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

    /// The GPUs, with the partitions of one PCI device together.
    pub fn cards(&self) -> Vec<Vec<Component<'_>>> {
        let gpus: Vec<_> = self.gpus().collect();
        let identities: Vec<_> = gpus.iter().map(|gpu| Identity::of(*gpu)).collect();
        let members = |card: Vec<usize>| card.into_iter().map(|place| gpus[place]).collect();
        card::cards(&identities).into_iter().map(members).collect()
    }

    pub fn cpus(&self) -> impl Iterator<Item = Component<'_>> + Clone {
        self.devices().filter(|device| device.is(DeviceKind::Cpu))
    }

    /// The messages of its texts, each once, oldest first.
    pub fn events(&self) -> &[Event] {
        self.own.events()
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

    /// Whether a newest run crashed or stopped part-way, so that an older dump describes it.
    pub fn has_broken_off(&self) -> bool {
        self.configuration.runs.iter().any(|run| run.is_cut_off && run.is_whole)
    }

    /// Why the newest run failed, in the words of the tool or the shell.
    pub fn failure(&self) -> Option<&str> {
        self.configuration.runs.iter().rfind(|run| run.status == Status::Failed)?.failure()
    }

    /// The release that its texts name, unless rocminfo's runtime cannot be from that one.
    pub fn release(&self) -> Option<FullVersion> {
        let named = FullVersion::parse(self.system().text(key::ROCM_VERSION)?)?;
        self.runtime_releases().is_none_or(|printed| printed.allow(named.series)).then_some(named)
    }

    /// The ROCm releases that it may have, if anything says so.
    pub fn releases(&self) -> Option<Releases> {
        let named = self.release().map(|release| Releases::named(release.series));
        named.or_else(|| self.runtime_releases())
    }

    fn runtime_releases(&self) -> Option<Releases> {
        let system = self.system();
        // The editions for WSL from 6.1.3 on print 1.1 and no Ext line, as 6.0 does elsewhere.
        if system.text(key::RUNTIME_VERSION)? == "1.1"
            && !system.has(key::RUNTIME_EXT_VERSION)
            && self.wsl_sign().is_some()
        {
            return None;
        }
        let releases = Releases::printing(
            system.text(key::RUNTIME_VERSION)?,
            system.text(key::RUNTIME_EXT_VERSION),
        );
        // Releases up to 6.0 all print the same runtime version. Narrow by fields: Mwaitx implies
        // 5.7 or later, ASIC Revision 5.3 or later.
        Some(if system.has(key::MWAITX) {
            releases.since(Version { major: 5, minor: 7 })
        } else if self.devices().any(|device| device.has(key::ASIC_REVISION)) {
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
            _ if name == key::HOST => text(&self.host),
            _ if name == key::TITLE => text(self.title.as_ref()?),
            _ if name == key::LAST_SEEN => text(&self.last_seen.to_string()),
            _ => match name.strip_prefix(catalog::TAG) {
                Some(key) => text(self.tags.get(key)?),
                None => device
                    .and_then(|device| device.by_name(name))
                    .or_else(|| self.system().by_name(name))
                    .map(Cow::Borrowed),
            },
        }
    }
}
