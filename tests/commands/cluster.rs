//! A small cluster that is swept each night of March 2026, as the manual's nightly job does it.

use std::fmt::Write;

use serde_json::Value;

use crate::support::nodes::{Node, get, set};
use crate::support::{Ran, Workspace};

pub const BOOT: &str = "Linux version 5.15.0-119-generic (buildd@lcy02) #129-Ubuntu SMP";
pub const RESET_FAILED: &str = "amdgpu 0000:22:00.0: amdgpu: GPU reset(2) failed with error -62";
pub const CONDEMNED: &str =
    "amdgpu 0000:22:00.0: amdgpu: Saved bad pages 129 reaches threshold value 128";
pub const LOST: &str = "amdgpu 0000:22:00.0: amdgpu: device lost from bus!";
pub const REFUSED: &str = "root@node: Permission denied (publickey).\n";

#[derive(Clone)]
pub struct Card {
    agent: String,
    pub serial: String,
    /// `None` is printed as N/A, here and below.
    pub width: Option<u64>,
    pub correctable: u64,
    pub uncorrectable: Option<u64>,
}

/// What one node would print tonight. Its second card is at 22:00.0.
#[derive(Clone)]
pub struct Host {
    pub node: Node,
    pub cards: Vec<Card>,
    pub runs_rocminfo: bool,
    pub runs_amd_smi: bool,
    pub log: Vec<String>,
    /// Printed in place of all else. An empty text leaves the node out of the sweep.
    pub instead: Option<&'static str>,
}

impl Host {
    pub fn new(number: usize) -> Self {
        let node = Node::new(Node::MI300X, number);
        let card = |(slot, agent): (usize, &String)| Card {
            agent: agent.clone(),
            serial: format!("6924{number:04}{slot:04}"),
            width: Some(16),
            correctable: 0,
            uncorrectable: Some(0),
        };
        let cards = node.gpus.iter().take(4).enumerate().map(card).collect();
        Self {
            node,
            cards,
            runs_rocminfo: true,
            runs_amd_smi: true,
            log: Vec::new(),
            instead: None,
        }
    }

    pub fn lose(&mut self, slot: usize) {
        self.cards.remove(slot);
    }

    pub fn logs(&mut self, lines: &[&str]) {
        self.log.extend(lines.iter().map(|line| format!("Mar 01 00:10:00 node kernel: {line}")));
    }

    /// Puts the card from the same slot of another node here.
    pub fn swap_in(&mut self, slot: usize, from: usize) {
        self.cards[slot] = Self::new(from).cards.remove(slot);
    }

    pub fn trade_slots(&mut self, one: usize, other: usize) {
        let addresses = [one, other].map(|slot| get(&self.cards[slot].agent, "BDFID:").to_owned());
        self.cards.swap(one, other);
        set(&mut self.cards[one].agent, "BDFID:", &addresses[0]);
        set(&mut self.cards[other].agent, "BDFID:", &addresses[1]);
    }

    pub fn text(&self) -> String {
        if let Some(text) = self.instead {
            return text.to_owned();
        }
        let gpus = self.cards.iter().map(|card| card.agent.clone()).collect();
        let mut text = if self.runs_rocminfo {
            Node { gpus, ..self.node.clone() }.to_string()
        } else {
            String::new()
        };
        for (number, card) in self.cards.iter().enumerate().filter(|_| self.runs_amd_smi) {
            let Card { agent, serial, width, correctable, uncorrectable } = card;
            let bus = get(agent, "BDFID:").parse::<u32>().unwrap() >> 8;
            let [width, errors] =
                [width, uncorrectable].map(|it| it.map_or("N/A".to_owned(), |it| it.to_string()));
            let _ = writeln!(
                text,
                "GPU: {number}\n    BUS:\n        BDF: 0000:{bus:02x}:00.0\n    BOARD:\n        \
                 PRODUCT_SERIAL: {serial}\n    PCIE:\n        WIDTH: {width}\n    ECC:\n        \
                 TOTAL_CORRECTABLE_COUNT: {correctable}\n        TOTAL_UNCORRECTABLE_COUNT: {errors}\n"
            );
        }
        text + &self.log.iter().map(|line| format!("{line}\n")).collect::<String>()
    }
}

pub struct Cluster {
    pub workspace: Workspace,
    pub size: usize,
}

impl std::ops::Deref for Cluster {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.workspace
    }
}

pub fn healthy(_: usize, _: &mut Host) {}

/// Changes one node, and leaves the others healthy.
pub fn only(number: usize, edit: impl Fn(&mut Host)) -> impl Fn(usize, &mut Host) {
    move |own, host| {
        if own == number {
            edit(host);
        }
    }
}

impl Cluster {
    /// Nodes n1 and up, which have had one healthy night.
    pub fn new(size: usize) -> Self {
        let cluster = Self { workspace: Workspace::new(), size };
        cluster.quiet_night(1, healthy);
        cluster
    }

    /// Writes a night's output of pdsh, and returns its folder.
    pub fn sweep(&self, day: &str, edit: impl Fn(usize, &mut Host)) -> String {
        let mut text = String::new();
        for number in 1..=self.size {
            let mut host = Host::new(number);
            edit(number, &mut host);
            text.extend(host.text().lines().map(|line| format!("n{number}: {line}\n")));
        }
        self.write(format!("sweeps/{day}/pdsh.txt"), text);
        format!("sweeps/{day}")
    }

    /// Sweeps and ingests, and then gives what cron would mail.
    pub fn night(&self, day: u32, edit: impl Fn(usize, &mut Host)) -> Ran {
        self.output(&["ingest", &self.sweep(&format!("2026-03-{day:02}"), edit)]);
        self.mail(day)
    }

    pub fn mail(&self, day: u32) -> Ran {
        self.set_clock(&format!("2026-03-{day:02}T06:00:00Z"));
        self.run(&["check", "--new"])
    }

    #[track_caller]
    pub fn quiet_night(&self, day: u32, edit: impl Fn(usize, &mut Host)) {
        let mail = self.night(day, edit).exits(0);
        assert_eq!(mail.stdout + &mail.stderr, "", "night {day}");
    }

    /// `DRAIN n2` or `RESUME n2` for each line for Slurm.
    pub fn actions(&self) -> Vec<String> {
        let action = |line: &str| {
            let (host, rest) =
                line.split_once("update NodeName=").unwrap().1.split_once(" State=").unwrap();
            format!("{} {host}", rest.split(' ').next().unwrap())
        };
        self.run(&["check", "-f", "slurm"]).stdout.lines().map(action).collect()
    }

    pub fn with_outcome(&self, outcome: &str) -> Vec<String> {
        let hosts = self.json(&["hosts"]);
        let hosts = hosts.as_array().unwrap().iter().filter(|host| host["outcome"] == outcome);
        hosts.map(|host| host["host"].as_str().unwrap().to_owned()).collect()
    }

    /// Some keys of each object of a command's JSON, with blanks between them and times cut to the day.
    pub fn table(&self, args: &[&str], keys: &str) -> Vec<String> {
        let cell = |value: &Value| match value.as_str() {
            Some(text) => text.strip_prefix("2026-03-").map_or(text, |time| &time[..2]).to_owned(),
            None => value.to_string(),
        };
        let row =
            |row: &Value| Vec::from_iter(keys.split(' ').map(|key| cell(&row[key]))).join(" ");
        self.json(args).as_array().unwrap().iter().map(row).collect()
    }
}
