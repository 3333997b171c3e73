//! Keeps one copy of equal descriptions and configurations, since a fleet repeats itself.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Configuration, ConfigurationId, Description, DescriptionId, Machine};
use crate::record::catalog::{self, Class};
use crate::record::{Field, Value, group_by};

/// A machine's components in the making.
#[derive(Default)]
pub struct Components {
    pub descriptions: Vec<Arc<Description>>,
    pub own: Vec<Vec<Value>>,
}

impl Components {
    /// A card is mostly like the one before it, and then only its own values are copied.
    pub fn push<'a>(&mut self, fields: impl Iterator<Item = &'a Field> + Clone) {
        let like_last = |last: &Arc<Description>| Some((last.clone(), last.fit(fields.clone())?));
        let (description, own) =
            self.descriptions.last().and_then(like_last).unwrap_or_else(|| {
                let (description, own) = Description::split(fields);
                (Arc::new(description), own)
            });
        self.descriptions.push(description);
        self.own.push(own);
    }
}

impl Description {
    /// Splits fields into those that machines share and the values that they do not.
    fn split<'a>(fields: impl Iterator<Item = &'a Field>) -> (Self, Vec<Value>) {
        let (mut shared, mut own_names, mut own) = (Vec::new(), Vec::new(), Vec::new());
        for Field { name, value, .. } in fields {
            if matches!(
                catalog::class(name),
                Class::Configuration | Class::Derived | Class::Provenance
            ) {
                shared.push((name.clone(), value.clone()));
            } else {
                own_names.push(name.clone());
                own.push(value.clone());
            }
        }
        (Self::new(shared, own_names), own)
    }

    /// The own values, if [`Self::split`] would give this description.
    fn fit<'a>(&self, fields: impl Iterator<Item = &'a Field>) -> Option<Vec<Value>> {
        let (mut shared, mut own) = (self.shared.iter(), Vec::with_capacity(self.own.len()));
        for Field { name, value, .. } in fields {
            if self.own.get(own.len()) == Some(name) {
                own.push(value.clone());
            } else {
                shared.next().filter(|shared| shared.0 == *name && shared.1 == *value)?;
            }
        }
        (shared.next().is_none() && own.len() == self.own.len()).then_some(own)
    }
}

/// The configurations of the machines so far.
#[derive(Default)]
pub struct Configurations(Mutex<Known>);

#[derive(Default)]
struct Known {
    descriptions: FxHashMap<DescriptionId, Arc<Description>>,
    configurations: FxHashMap<ConfigurationId, Arc<Configuration>>,
}

impl Configurations {
    /// The same machine, holding the copies that earlier machines hold.
    pub fn share(&self, machine: Machine) -> Machine {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Known { descriptions, configurations } = &mut *known;
        let configuration = configurations.entry(machine.configuration.id()).or_insert_with(|| {
            let components = machine.configuration.components.iter().map(|description| {
                descriptions.entry(description.id()).or_insert_with(|| description.clone()).clone()
            });
            Arc::new(Configuration::new(components.collect(), machine.configuration.runs.clone()))
        });
        Machine { configuration: configuration.clone(), ..machine }
    }
}

/// Groups machines by their shared configuration, in order of first appearance.
pub fn by_configuration<'a>(
    machines: impl IntoIterator<Item = &'a Machine>,
) -> Vec<Vec<&'a Machine>> {
    group_by(machines, |machine| machine.configuration.id())
}
