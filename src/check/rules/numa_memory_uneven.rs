use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::NumaMemoryUneven,
    summary: "One NUMA node has less memory than the others",
    explanation: "A CPU agent has no memory, or over 5% less than the largest. A DIMM is missing \
        or has failed, or the modules are unevenly placed. `gpudb outliers` finds the same between \
        hosts.\n\n\
        The kernel's reservations take less than that. Some processors have nodes without memory \
        by design.",
    sources: &[
        "https://github.com/open-mpi/hwloc/issues/430",
        "https://github.com/numactl/numactl/issues/165",
    ],
    caused_by: &[],
    check,
};

const LEAST_PERCENT: u64 = 95;

fn check(context: &mut Context) {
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
            .map(|node| format!("NUMA node {node}"))
            .unwrap_or_else(|| "a NUMA node".to_owned());
        context.report(
            Note,
            format!("{node} has {} GiB where another has {} GiB", memory >> 30, most >> 30),
            "Inspect the DIMMs' placement with `sudo dmidecode -t memory`, and the firmware's \
             interleaving.",
            [
                field(cpu, if memory == 0 { key::NODE } else { key::MEMORY_BYTES }),
                field(largest, key::MEMORY_BYTES),
            ],
        );
    }
}
