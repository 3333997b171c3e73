//! Makes any number of eight-GPU nodes from the corpus, for the tests and the benchmark.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

const MODELS: [&str; 3] = [
    include_str!("../../corpus/mi300x-node/rocminfo.txt"),
    include_str!("../../corpus/mi250-node/rocminfo.txt"),
    include_str!("../../corpus/mi100-node/rocminfo.txt"),
];

const CLINFO: &str = include_str!("../../corpus/mi300x-node/clinfo.txt");

pub type Edit = fn(&mut Node);

/// What goes wrong on real nodes, each with the field that `outliers` should name.
pub const FAULTS: [(&str, Edit); 10] = [
    ("gpu_count", |node| drop(node.gpus.remove(5))),
    ("firmware.packet_processor", |node| set(&mut node.gpus[2], "Packet Processor uCode::", "11")),
    ("firmware.sdma", |node| node.set_all("SDMA engine uCode::", "3")),
    ("runtime_version", |node| set(&mut node.system, "Runtime Version:", "1.12")),
    ("memory_bytes", |node| resize(&mut node.gpus[7], |kib| kib / 8 * 7)),
    ("memory_bytes", |node| resize(&mut node.cpus[1], |kib| kib / 12 * 11)),
    ("compute_units", |node| set(&mut node.gpus[0], "Compute Unit:", "97")),
    ("max_clock_mhz", |node| set(&mut node.gpus[4], "Max Clock Freq. (MHz):", "800")),
    ("xnack", |node| node.gpus.iter_mut().for_each(|gpu| *gpu = gpu.replace("xnack-", "xnack+"))),
    ("status", |node| node.failure = Some(include_str!("../../corpus/denied/rocminfo.txt"))),
];

const AGENT: &str = "Agent ";
const END: &str = "*** Done ***";

/// A rocminfo dump that can be edited an agent at a time.
#[derive(Clone)]
pub struct Node {
    pub system: String,
    pub cpus: Vec<String>,
    pub gpus: Vec<String>,
    /// Printed instead of the dump.
    pub failure: Option<&'static str>,
}

impl Node {
    pub const MI300X: usize = 0;
    pub const MI250: usize = 1;
    pub const MI100: usize = 2;

    /// Each serial number gives other UUIDs, and RAM sizes that differ by up to 128 MiB a socket.
    pub fn new(model: usize, serial: usize) -> Self {
        let (text, _) = MODELS[model % MODELS.len()].split_once(END).unwrap();
        let mut sections = text
            .split(&format!("\n{AGENT}"))
            .map(|section| format!("{section}\n"))
            .collect::<Vec<_>>();
        let system = sections.remove(0);
        let agents = sections.iter().map(|agent| agent.split_once('\n').unwrap().1.to_owned());
        let (mut cpus, mut gpus): (Vec<_>, Vec<_>) =
            agents.partition(|agent| agent.contains("CPU-XX"));
        let noise = |place: usize| {
            let mut hasher = DefaultHasher::new();
            (model, serial, place).hash(&mut hasher);
            hasher.finish()
        };
        for (place, cpu) in cpus.iter_mut().enumerate() {
            resize(cpu, |kib| kib - noise(place) % (32 << 10) * 4);
        }
        for (place, gpu) in gpus.iter_mut().enumerate() {
            set(gpu, "Uuid:", &format!("GPU-{:016x}", noise(place)));
        }
        Self { system, cpus, gpus, failure: None }
    }

    pub fn with(mut self, edit: impl FnOnce(&mut Self)) -> Self {
        edit(&mut self);
        self
    }

    /// What AMD's clinfo would print on the node.
    pub fn clinfo(&self) -> String {
        const DEVICE: &str = "  Device Type:";
        let [platform, template, ..] = CLINFO.split(DEVICE).collect::<Vec<_>>()[..] else {
            unreachable!("the corpus's dump has devices")
        };
        let device = |gpu: &String| {
            let mut device = format!("{DEVICE}{template}");
            let bus = get(gpu, "BDFID:").parse::<u32>().unwrap() >> 8;
            let target = gpu.split_once("amdhsa--").unwrap().1.split_whitespace().next().unwrap();
            set(&mut device, "Board name:", get(gpu, "Marketing Name:"));
            set(&mut device, "Device Topology:", &format!("PCI[ B#{bus}, D#0, F#0 ]"));
            set(&mut device, "Max compute units:", get(gpu, "Compute Unit:"));
            set(&mut device, "Global memory size:", &(global_kib(gpu) << 10).to_string());
            set(&mut device, "  Name:", target);
            device
        };
        let mut text = platform.to_owned();
        set(&mut text, "Number of devices:", &self.gpus.len().to_string());
        text.extend(self.gpus.iter().map(device));
        text
    }

    /// Sets a label's value on every GPU.
    pub fn set_all(&mut self, label: &str, value: &str) {
        self.gpus.iter_mut().for_each(|gpu| set(gpu, label, value));
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(failure) = self.failure {
            return f.write_str(failure);
        }
        f.write_str(&self.system)?;
        for (number, agent) in (1..).zip(self.cpus.iter().chain(&self.gpus)) {
            // Each agent but the model's last ends with the rule that opens the next.
            let body = agent.trim_end().trim_end_matches('*').trim_end();
            let rule = if number > 1 { "*******\n" } else { "" };
            write!(f, "{rule}{AGENT}{number}\n{body}\n")?;
        }
        writeln!(f, "{END}")
    }
}

/// The value of the first line with this label.
pub fn get<'a>(section: &'a str, label: &str) -> &'a str {
    section.split_once(label).unwrap().1.lines().next().unwrap().trim()
}

/// Replaces the value of the first line with this label.
pub fn set(section: &mut String, label: &str, value: &str) {
    let old = get(section, label);
    let start = old.as_ptr().addr() - section.as_ptr().addr();
    section.replace_range(start..start + old.len(), value);
}

/// Changes the size, in KiB, of each of an agent's global pools.
pub fn resize(agent: &mut String, new: impl Fn(u64) -> u64) {
    let old = global_kib(agent);
    let spell = |kib: u64| format!("{kib}({kib:#x}) KB");
    *agent = agent.replace(&spell(old), &spell(new(old)));
}

pub fn global_kib(agent: &str) -> u64 {
    let (_, pool) = agent.split_once("GLOBAL").unwrap();
    get(pool, "Size:").split_once('(').unwrap().0.parse().unwrap()
}
