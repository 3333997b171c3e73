//! Makes what is equal one, so that work done for one card or machine serves all that are alike.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Configuration, Description, Machine, Run, group_by};
use crate::record::catalog::{self, Class};
use crate::record::{Field, Value};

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
    /// Components fields into those that machines share and the values that they do not.
    fn split<'a>(fields: impl Iterator<Item = &'a Field>) -> (Self, Vec<Value>) {
        let (mut description, mut own) = (Self::default(), Vec::new());
        for Field { name, value, .. } in fields {
            if matches!(catalog::class(name), Class::Configuration | Class::Provenance) {
                description.shared.push((name.clone(), value.clone()));
            } else {
                description.own.push(name.clone());
                own.push(value.clone());
            }
        }
        (description, own)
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
    descriptions: FxHashSet<Arc<Description>>,
    /// By the addresses of their descriptions, and their runs.
    configurations: FxHashMap<(Vec<usize>, Vec<Run>), Arc<Configuration>>,
}

impl Configurations {
    pub fn share(&self, machine: Machine) -> Machine {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut components = Vec::new();
        for equal in machine.configuration.components.chunk_by(Arc::ptr_eq) {
            let shared = known.descriptions.get(&equal[0]).cloned().unwrap_or_else(|| {
                known.descriptions.insert(equal[0].clone());
                equal[0].clone()
            });
            components.extend(std::iter::repeat_n(shared, equal.len()));
        }
        let addresses = components.iter().map(|component| Arc::as_ptr(component).addr()).collect();
        let runs = || machine.configuration.runs.clone();
        let entry = known.configurations.entry((addresses, runs()));
        let configuration =
            entry.or_insert_with(|| Arc::new(Configuration { components, runs: runs() })).clone();
        Machine { configuration, ..machine }
    }
}

/// Groups machines by their shared configuration, in order of first appearance.
pub fn by_configuration<'a>(
    machines: impl IntoIterator<Item = &'a Machine>,
) -> Vec<Vec<&'a Machine>> {
    group_by(machines, |machine| Arc::as_ptr(&machine.configuration))
}
