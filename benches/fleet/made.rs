//! The fleets that are measured.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use jiff::ToSpan;
use jiff::civil::{Date, date};

use crate::nodes::{self, FAULTS, Node};

/// The faults appear on this night, and stay.
pub const NIGHT_OF_FAULTS: usize = 2;

const AMD_SMI: &str = include_str!("../../corpus/mi300x-node/amd-smi.txt");

/// One night's sweep over hosts of three models, in three runs of names.
#[derive(Clone, Copy)]
pub struct Fleet {
    pub hosts: usize,
    /// Each dump has amd-smi's output and a kernel log beside it, as the nightly job collects them.
    pub is_swept_in_full: bool,
    /// The first host lacks a card on every other night.
    pub flaps: bool,
    /// Counted from 0.
    pub night: usize,
}

impl Fleet {
    pub fn new(hosts: usize, night: usize) -> Self {
        Self { hosts, is_swept_in_full: true, flaps: false, night }
    }

    pub fn name(index: usize) -> String {
        format!("n{index:06}")
    }

    pub fn date(self) -> Date {
        date(2025, 1, 1) + (self.night as i64).days()
    }

    /// The index of the host that has each of [`FAULTS`].
    pub fn faulty(self) -> impl Iterator<Item = usize> {
        (0..FAULTS.len()).map(move |fault| self.hosts / FAULTS.len() * fault + 7)
    }

    fn node(self, index: usize) -> Node {
        let mut node = Node::new(index * 3 / self.hosts, index);
        if self.flaps && index == 0 && self.night % 2 == 1 {
            node.gpus.pop();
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

    /// `amd-smi static` and `metric`, with counters that grow each night.
    fn amd_smi(self, index: usize, node: &Node) -> String {
        let blocks: Vec<_> = AMD_SMI.split("GPU: ").skip(1).map(|it| &it[1..]).collect();
        let (mut facts, mut counts) = (String::new(), String::new());
        for (slot, gpu) in node.gpus.iter().enumerate() {
            let get = |label| nodes::get(gpu, label);
            let bus = get("BDFID:").parse::<u32>().unwrap() >> 8;
            let mut block = format!("GPU: {slot}{}", blocks[0]);
            for (label, value) in [
                ("MARKET_NAME:", get("Marketing Name:").to_owned()),
                ("ASIC_SERIAL:", get("Uuid:").to_uppercase().replace("GPU-", "0x")),
                ("DEVICE_ID:", get("Chip ID:").split(['(', ')']).nth(1).unwrap().to_owned()),
                ("SIZE:", format!("{} MB", nodes::global_kib(gpu) >> 10)),
                ("NUM_COMPUTE_UNITS:", get("Compute Unit:").to_owned()),
                ("TARGET_GRAPHICS_VERSION:", get("Name:").to_owned()),
                ("BDF:", format!("0000:{bus:02x}:00.0")),
                ("PRODUCT_SERIAL:", format!("69{index:07}{bus:03}")),
            ] {
                nodes::set(&mut block, label, &value);
            }
            facts += &block;
            let mut block = format!("GPU: {slot}{}", blocks[8]);
            for label in ["BANDWIDTH:", "REPLAY_COUNT:", "TOTAL_CORRECTABLE_COUNT:"] {
                nodes::set(&mut block, label, &(self.night + (index + slot) % 5).to_string());
            }
            counts += &block;
        }
        facts + &counts
    }

    /// A quiet day's lines of the kernel.
    fn kernel_log(self, index: usize) -> String {
        let (day, host) = (self.date().strftime("%b %d"), Self::name(index));
        let line = |minute: usize| {
            let job = index * 131 + self.night * 17 + minute;
            format!(
                "{day} 00:{minute:02}:07 {host} kernel: audit: type=1400 operation=\"open\" \
                 profile=\"slurmstepd\" pid={job}\n"
            )
        };
        (0..40).map(line).collect()
    }

    /// Writes each host's files, and returns their size.
    pub fn write_folder(self, folder: &Path) -> u64 {
        fs::create_dir_all(folder).unwrap();
        let mut bytes = 0;
        for index in 0..self.hosts {
            let node = self.node(index);
            let mut files = vec![("rocminfo", self.preamble(index) + &node.to_string())];
            if self.is_swept_in_full {
                files.push(("amd-smi", self.amd_smi(index, &node)));
                files.push(("dmesg", self.kernel_log(index)));
            }
            for (tool, text) in files {
                bytes += text.len() as u64;
                fs::write(folder.join(format!("{}.{tool}.txt", Self::name(index))), text).unwrap();
            }
        }
        bytes
    }

    /// Writes what pdsh would: 32 hosts at a time, each in bursts of a few lines.
    pub fn write_stream(self, path: &Path) {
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
        out.flush().unwrap();
    }
}

/// The log of a card that reports one error over and over.
pub fn flood(lines: usize) -> String {
    let line = |count: usize| {
        format!(
            "Jan 03 00:00:01 {} kernel: amdgpu 0000:0c:00.0: amdgpu: {count} new uncorrectable \
             hardware errors detected in umc block\n",
            Fleet::name(0)
        )
    };
    (1..=lines).map(line).collect()
}

/// A ticket in which each author pastes a dump.
pub fn thread(dumps: usize) -> String {
    const DUMP: &str = include_str!("../../corpus/ryzen-5700g/rocminfo.txt");
    (0..dumps).map(|author| format!("\nuser{author} commented on Jan 3, 2025\n\n{DUMP}")).collect()
}
