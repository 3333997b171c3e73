//! The fleets that are measured.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use jiff::ToSpan;
use jiff::civil::{Date, date};

use crate::nodes::{self, FAULTS, Node};

/// The faults appear on this night, and stay.
pub const NIGHT_OF_FAULTS: usize = 2;

/// One night's sweep over hosts of three models, in three runs of names.
#[derive(Clone, Copy)]
pub struct Fleet {
    pub hosts: usize,
    pub has_clinfo: bool,
    /// Each host has a card whose firmware no other has, so no two share a configuration.
    pub is_unlike: bool,
    /// Counted from 0.
    pub night: usize,
}

impl Fleet {
    pub fn new(hosts: usize, night: usize) -> Self {
        Self { hosts, has_clinfo: false, is_unlike: false, night }
    }

    pub fn name(index: usize) -> String {
        format!("n{index:06}")
    }

    pub fn date(self) -> Date {
        date(2025, 1, 1) + (self.night as i64).days()
    }

    /// The UUID of a card that is in the fleet on every night.
    pub fn some_uuid(self) -> String {
        nodes::get(&self.node(0).gpus[0], "Uuid:").to_owned()
    }

    /// The index of the host that has each of [`FAULTS`].
    pub fn faulty(self) -> impl Iterator<Item = usize> {
        (0..FAULTS.len()).map(move |fault| self.hosts / FAULTS.len() * fault + 7)
    }

    fn node(self, index: usize) -> Node {
        let mut node = Node::new(index * 3 / self.hosts, index);
        if self.is_unlike {
            let version = (1000 + index).to_string();
            nodes::set(&mut node.gpus[index % 4], "SDMA engine uCode::", &version);
        }
        match self.faulty().position(|faulty| faulty == index) {
            Some(fault) if self.night >= NIGHT_OF_FAULTS => node.with(FAULTS[fault].1),
            _ => node,
        }
    }

    /// What `date; hostname; uptime` prints above a dump, so that no two texts are alike.
    fn preamble(self, index: usize) -> String {
        let time = self.date().at(2, (index / 60 % 60) as i8, (index % 60) as i8, 0);
        let (days, load) = (self.night + index % 97, (index * 31 + self.night * 17) % 6400);
        let load = load as f64 / 100.0;
        format!(
            "{}\n{}\n {} up {days} days,  3:07,  0 users,  load average: {load:.2}, 1.05, 0.98\n",
            time.strftime("%a %b %e %T UTC %Y"),
            Self::name(index),
            time.time(),
        )
    }

    /// Writes a file for each dump, and returns their size.
    pub fn write_folder(self, folder: &Path) -> u64 {
        fs::create_dir_all(folder).unwrap();
        let mut bytes = 0;
        for index in 0..self.hosts {
            let node = self.node(index);
            let clinfo = self.has_clinfo.then(|| ("clinfo", node.clinfo()));
            for (tool, text) in [("rocminfo", node.to_string())].into_iter().chain(clinfo) {
                let text = self.preamble(index) + &text;
                bytes += text.len() as u64;
                fs::write(folder.join(format!("{}.{tool}.txt", Self::name(index))), text).unwrap();
            }
        }
        bytes
    }

    /// Writes what pdsh would: 32 hosts at a time, each in bursts of a few lines.
    pub fn write_stream(self, path: &Path) -> u64 {
        const FANOUT: usize = 32;
        let mut out = BufWriter::new(File::create(path).unwrap());
        for first in (0..self.hosts).step_by(FANOUT) {
            let indices = first..self.hosts.min(first + FANOUT);
            let text = |index| self.preamble(index) + &self.node(index).to_string();
            let texts: Vec<_> = indices.map(|index| (Self::name(index), text(index))).collect();
            let mut running: Vec<_> =
                texts.iter().map(|(host, text)| (host, text.lines())).collect();
            let mut bursts = [1, 3, 2, 7, 1, 12, 5].into_iter().cycle();
            while !running.is_empty() {
                running.retain_mut(|(host, lines)| {
                    let burst = lines.take(bursts.next().unwrap());
                    burst.map(|line| writeln!(out, "{host}: {line}").unwrap()).count() > 0
                });
            }
        }
        out.into_inner().unwrap().metadata().unwrap().len()
    }
}
