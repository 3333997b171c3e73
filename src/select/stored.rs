//! Machines from the database, by name, range, glob, word or time.

use anyhow::{Result, bail};
use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::{ArgumentKind, Group, Selector, Storage, Subjects, word};
use crate::fleet::query::{HostPattern, suggest};
use crate::machine::{self, Machine};
use crate::record::{Lookup, hostlist, key, units};
use crate::replay;
use crate::store::{ConfigurationRows, HostId};

impl Selector {
    pub(super) fn stored(&self, argument: &str, subjects: Subjects) -> Result<Group> {
        if !self.database.exists() {
            bail!(
                "`{argument}` is not a file, and there is no database {} to look it up in; `gpudb \
                 ingest PATH` creates one",
                self.database.display()
            );
        }
        let (reading, text) = ArgumentKind::split(argument);
        let group = self.current(reading, text, subjects)?;
        if !group.machines.is_empty() {
            return Ok(group);
        }
        if let Some((name, time)) = text.rsplit_once('@') {
            let until = replay::parse_moment(time)
                .map_err(|expected| anyhow::anyhow!("`{argument}`: {expected}"))?
                .end;
            let current = self.current(reading, name, Subjects::Described)?.machines;
            if !current.is_empty() {
                return self.as_of(text, current, until);
            }
        }
        let machines = self.machines(|_, _| true)?;
        let devices = || {
            machine::by_configuration(&machines).into_iter().flat_map(|alike| alike[0].devices())
        };
        let device_words =
            devices().flat_map(|device| device.model().split(' ').chain(device.text(key::ISA)));
        let near =
            suggest(text, machines.iter().map(|machine| machine.host.as_str()).chain(device_words));
        bail!(
            "`{argument}` is no file, host, ISA or model{near}; `gpudb hosts` and `gpudb query` \
             list what is stored"
        )
    }

    /// Retired or not.
    pub fn by_id(&self, hosts: impl IntoIterator<Item = HostId>) -> Result<Group> {
        let mut rows = ConfigurationRows::default();
        let machines =
            hosts.into_iter().filter_map(|host| self.machine(host, &mut rows).transpose());
        let mut machines = machines.collect::<Result<Vec<_>>>()?;
        machines.sort_by(|a, b| hostlist::natural(&a.host, &b.host));
        Ok(Group::stored(machines))
    }

    /// A stand-in for each of these hosts that the database lacks.
    pub fn absent<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<Group> {
        let (store, mut seen, mut machines) = (self.store()?, FxHashSet::default(), Vec::new());
        let unknown = machine::build("", &[], &[]).machine;
        for name in names.into_iter().filter(|name| seen.insert(*name)) {
            if store.find_host(name)?.is_none() {
                machines.push(Machine { host: name.to_owned(), ..unknown.clone() });
            }
        }
        Ok(Group::new(machines, &Storage::Absent))
    }

    /// A retired host is taken only by its own name.
    fn by_name(&self, text: &str, subjects: Subjects) -> Result<Group> {
        let store = self.store()?;
        let retired = store.retired_hosts()?;
        if let Some(host) = store.find_host(text)? {
            if retired.iter().any(|(id, _)| *id == host) {
                self.note(format!("{text} is retired"));
            }
            let group = self.by_id([host])?;
            if group.machines.is_empty() {
                bail!("every dump of {text} is dated after {}", self.clock.now.strftime("%FT%TZ"));
            }
            return Ok(group);
        }
        let pattern = HostPattern::new(text)?;
        let mut group = Group::stored(self.machines(|host, _| pattern.matches(host))?);
        let retired: Vec<_> =
            retired.iter().map(|(_, name)| name).filter(|name| pattern.matches(name)).collect();
        if !retired.is_empty() && (subjects == Subjects::Described || group.machines.is_empty()) {
            self.note(format!("retired: {}", hostlist::mention(retired)));
        }
        if !group.machines.is_empty() {
            let absent = self.absent(pattern.names())?;
            if subjects == Subjects::Judged {
                group.append(absent);
            } else if !absent.machines.is_empty() {
                let names = hostlist::mention(absent.machines.iter().map(|machine| &machine.host));
                self.note(format!("not in the database: {names}"));
            }
        }
        Ok(group)
    }

    fn current(&self, reading: ArgumentKind, text: &str, subjects: Subjects) -> Result<Group> {
        if matches!(reading, ArgumentKind::Any | ArgumentKind::Host) {
            let group = self.by_name(text, subjects)?;
            if !group.machines.is_empty() || reading == ArgumentKind::Host {
                return Ok(group);
            }
        }
        let mut machines = self.machines(|_, _| true)?;
        let matched = word::retain(&mut machines, reading, text);
        if !machines.is_empty() {
            let names = machines.iter().map(|machine| &machine.host);
            let hosts = hostlist::abridge(names, hostlist::LINE_WIDTH).text();
            self.note(format!(
                "`{text}` matched {} on {}: {hosts}",
                matched.join(", "),
                units::counted(machines.len(), "host")
            ));
        }
        Ok(Group::stored(machines))
    }

    fn as_of(&self, name: &str, current: Vec<Machine>, until: Timestamp) -> Result<Group> {
        let current = Group::new(current, &Storage::Database(until));
        let (now, configurations) = (&current.machines, machine::Configurations::default());
        let past = self.map_windows(&current, &current.places(), |place, fetched| {
            let Some((window, texts)) = fetched else { return Ok(None) };
            let Machine { host, tags, .. } = &now[place];
            let past = Machine { tags: tags.clone(), ..window.machine(host, texts)? };
            Ok(Some(configurations.share(past)))
        })?;
        let machines: Vec<_> = past.into_iter().flatten().collect();
        if machines.is_empty() {
            bail!(
                "`{name}`: not seen until later; `gpudb history {}` shows when",
                current.machines[0].host
            );
        }
        Ok(Group::new(machines, &Storage::Database(until)))
    }
}
