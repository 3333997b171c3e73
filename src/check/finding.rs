//! What one rule says of one machine.

use jiff::Timestamp;
use serde::Serialize;

use crate::known::{Confidence, RuleId, Severity};
use crate::machine::Machine;
use crate::record::{Argument, Event, Lookup, Symptom, Text, key, text};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Finding {
    pub id: RuleId,
    pub severity: Severity,
    pub confidence: Confidence,
    pub message: Text,
    /// Commands stand in backticks.
    pub advice: Text,
    pub source: Option<&'static str>,
    pub clues: Vec<Clue>,
    /// Set if it says that something failed, and not why.
    pub symptom: Option<Symptom>,
    /// The symptoms that it can be the cause of, besides those that follow from them.
    pub explains: &'static [Symptom],
    /// The field or the card that differs from the host's past, peers or class. Two findings of
    /// one rule with different topics are different faults.
    pub topic: Option<String>,
    /// When the host began to have it, where that is known.
    pub since: Option<Timestamp>,
    /// The reason for which the site file accepts it.
    pub accepted: Option<String>,
    /// The cards that are lost or failing.
    pub cards: Vec<AffectedCard>,
    /// Grows as the fault gets worse, so that an acceptance or an old mail no longer covers it.
    pub figure: u64,
    /// Set where the rule's id and severity do not settle whether the host should be drained.
    pub drains: Option<bool>,
}

impl Finding {
    pub(super) fn new(
        id: RuleId,
        severity: Severity,
        message: impl Into<Text>,
        advice: impl Into<Text>,
    ) -> Self {
        let rule = id.rule();
        Self {
            id,
            severity,
            confidence: rule.confidence,
            message: message.into(),
            advice: advice.into(),
            source: rule.sources.first().map(String::as_str),
            clues: Vec::new(),
            symptom: rule.symptom,
            explains: &rule.explains,
            topic: None,
            since: None,
            accepted: None,
            cards: Vec::new(),
            figure: 0,
            drains: None,
        }
    }

    /// The message, and the reason for which the finding is accepted.
    pub fn full_message(&self) -> String {
        let accepted = self.accepted.as_ref().map(|reason| Argument::Private.of(reason));
        let accepted = accepted.map(|reason| text!("(accepted: {reason})", reason));
        self.message.clone().then(accepted.unwrap_or_default()).to_string()
    }

    /// Whether it is a warning or an error.
    pub fn is_problem(&self) -> bool {
        self.severity > Severity::Note
    }

    /// Whether the host should take no more jobs. That takes a fault of the hardware or the driver
    /// that the node itself printed. Any other may be the sweep's, and is for a person to judge.
    pub fn calls_for_drain(&self) -> bool {
        use RuleId::*;
        let stops_driver =
            |symptom: &Symptom| (Symptom::ModuleFailure..=Symptom::NoGpu).contains(symptom);
        let by_rule = || match self.id {
            GpuCountShort | CapacityShort | EccErrors | LinkDegraded => true,
            // These are about the account or the container in which the sweep ran.
            KfdPermission | ContainerDevices | OverrideActive | MissingLibrary | WrongPath => false,
            _ if self.severity < Severity::Error => false,
            id => {
                id.is_about_hardware() || self.symptom.iter().chain(self.explains).any(stops_driver)
            }
        };
        self.is_problem() && self.drains.unwrap_or_else(by_rule)
    }

    /// Whether it is the note that the whole sweep has stopped running a tool.
    pub fn is_about_dropped_tool(&self) -> bool {
        self.id == RuleId::RunFailed
            && !self.is_problem()
            && self.accepted.is_none()
            && self.clues.is_empty()
    }

    pub fn events(&self) -> impl Iterator<Item = &Event> + Clone {
        self.clues
            .iter()
            .filter_map(|clue| if let Clue::Event(it) = clue { Some(&**it) } else { None })
    }
}

/// Where to look for a finding's evidence.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Clue {
    /// A field of the machine's component at this position.
    Field(usize, &'static str),
    /// The first line of the machine's unlisted GPU with this index.
    Unlisted(usize),
    /// The OpenCL platforms of this name, and their counts of devices.
    Platform(String),
    Title,
    Event(Box<Event>),
}

impl From<&Event> for Clue {
    fn from(event: &Event) -> Self {
        Self::Event(Box::new(event.clone()))
    }
}

/// A card that a finding is about, as a vendor's support case needs it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct AffectedCard {
    pub product: Option<String>,
    pub serial: Option<String>,
    pub part_number: Option<String>,
    pub vbios_version: Option<String>,
    pub pci_address: Option<String>,
    pub uuid: Option<String>,
    /// `None` for a card that only the host's peers have.
    pub last_seen: Option<Timestamp>,
}

impl AffectedCard {
    pub fn of<'a>(gpu: impl Lookup<'a> + Copy, host: &Machine) -> Self {
        let text = |key| gpu.text(key).map(str::to_owned);
        Self {
            product: text(key::PRODUCT).or_else(|| text(key::MODEL)),
            serial: text(key::SERIAL),
            part_number: text(key::PART_NUMBER),
            vbios_version: text(key::VBIOS_VERSION),
            pci_address: text(key::PCI_ADDRESS),
            uuid: text(key::UUID),
            last_seen: host.last_good,
        }
    }
}
