//! One NUMA node has less memory than the others.

use super::prelude::*;

const LEAST_PERCENT: u64 = 95;

pub fn check(context: &mut Context) {
    let nodes = || context.machine.cpus().map(|cpu| (cpu, cpu.int(key::MEMORY_BYTES).unwrap_or(0)));
    if !context.is_whole(Tool::Rocminfo) || context.machine.system().int(key::NUMA_NODES) < Some(2)
    {
        return;
    }
    let Some((largest, most)) = nodes().max_by_key(|(_, memory)| *memory) else { return };
    let short: Vec<_> = nodes().filter(|(_, memory)| memory * 100 < most * LEAST_PERCENT).collect();
    for (cpu, memory) in short {
        let node = cpu
            .int(key::NODE)
            .map(|node| text!("NUMA node {node}", node))
            .unwrap_or_else(|| "a NUMA node".into());
        context.report(
            Note,
            text!(
                "{node} has {memory} GiB where another has {most} GiB",
                node,
                memory = memory >> 30,
                most = most >> 30
            ),
            "Inspect the DIMMs' placement with `sudo dmidecode -t memory`, and the firmware's \
             interleaving.",
            [
                field(cpu, if memory == 0 { key::NODE } else { key::MEMORY_BYTES }),
                field(largest, key::MEMORY_BYTES),
            ],
        );
    }
}
