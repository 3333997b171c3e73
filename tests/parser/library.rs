//! The library's typed views, and `diagnose`.

use gpudb::{Device, Severity, Value};

use crate::fixtures::{parse, read};

fn w7900() -> Device {
    parse(read("corpus/w7900-desk/rocminfo.txt")).remove(0).devices.remove(1)
}

#[test]
fn an_agent_has_typed_caches_pools_and_isas() {
    let gpu = w7900();
    let caches: Vec<_> = gpu.caches().map(|cache| (cache.level, cache.size_bytes)).collect();
    assert_eq!(caches, [(1, 32 << 10), (2, 6 << 20), (3, 96 << 20)]);

    let pools: Vec<_> = gpu.pools().collect();
    let [coarse, _, group] = pools[..] else { panic!("{pools:?}") };
    assert_eq!((coarse.name, coarse.size_bytes), ("global_coarse", Some(47_169_536 << 10)));
    assert_eq!((coarse.allocatable, coarse.accessible_by_all), (Some(true), Some(false)));
    let steps = [coarse.granule_bytes, coarse.recommended_granule_bytes, coarse.alignment_bytes];
    assert_eq!(steps, [4 << 10, 2 << 20, 4 << 10].map(Some));
    assert_eq!((group.name, group.size_bytes), ("group", Some(64 << 10)));

    let names: Vec<_> = gpu.isas().map(|isa| isa.name).collect();
    assert_eq!(names, ["amdgcn-amd-amdhsa--gfx1100", "amdgcn-amd-amdhsa--gfx11-generic"]);
    for isa in gpu.isas() {
        let limits = [isa.workgroup_max_size, isa.grid_max_size, isa.max_fbarriers];
        assert_eq!((isa.fast_f16, limits), (Some(true), [1024, u32::MAX.into(), 32].map(Some)));
    }
    let opencl = parse(read("corpus/h200/clinfo.txt")).remove(0).devices.remove(0);
    assert_eq!((opencl.pools().count(), opencl.isas().count()), (0, 0));
}

#[test]
fn a_getter_gives_only_a_field_of_its_own_type() {
    let fields = w7900().fields;
    assert_eq!(fields.get_int("compute_units"), Some(96));
    assert_eq!(fields.get_text("isa"), Some("gfx1100"));
    assert_eq!(fields.get_bool("isa.fast_f16"), Some(true));
    assert_eq!(fields.get_list("pools").and_then(<[_]>::last), Some(&Value::from("group")));
    assert_eq!((fields.get_int("isa"), fields.get_text("compute_units")), (None, None));
    assert_eq!((fields.get_bool("absent"), fields.get_list("isa")), (None, None));

    let borrowed: Vec<_> = (&fields).into_iter().cloned().collect();
    assert!(borrowed.iter().any(|field| field.name() == "compute_units"));
    assert_eq!(Vec::from_iter(fields), borrowed);
}

#[test]
fn diagnose_gives_each_host_of_a_sweep_its_findings_at_their_lines() {
    let labelled = |host: &str, file: &str| -> String {
        read(file).lines().map(|line| format!("{host}: {line}\n")).collect()
    };
    let sweep = labelled("rack1", "corpus/w7900-desk/rocminfo.txt")
        + &labelled("rack2", "corpus/denied/rocminfo.txt");
    let diagnosis = gpudb::diagnose(&sweep).unwrap();
    let [good, denied] = &diagnosis.machines[..] else { panic!("{diagnosis:?}") };
    assert_eq!((&*good.host, &*denied.host), ("rack1", "rack2"));
    assert_eq!(good.fields.get_int("gpu_count"), Some(1));
    assert_eq!(good.devices[1].get_text("model"), Some("AMD Radeon PRO W7900"));
    assert!(good.findings.is_empty() && good.summary.contains("gfx1100"), "{good:?}");

    let cause = &denied.findings[0];
    assert_eq!((cause.id, cause.severity), ("kfd-permission", Severity::Error));
    let quoted = sweep.lines().nth(cause.lines[0] as usize - 1).unwrap();
    assert!(
        quoted.starts_with("rack2: ") && quoted.contains("Unable to open /dev/kfd"),
        "{quoted}"
    );
    let report = diagnosis.report.unwrap();
    assert!(report.contains("kfd-permission") && !report.contains("rack"), "{report}");
}

#[test]
fn diagnose_tells_a_threads_machines_apart_and_calls_no_other_text_healthy() {
    let thread = read("corpus/w7900-desk/rocminfo.txt") + &read("corpus/apu-lab/rocminfo.txt");
    let machines = gpudb::diagnose(thread).unwrap().machines;
    let hosts: Vec<_> = machines.iter().map(|machine| &machine.host).collect();
    assert_eq!(hosts, ["unnamed", "unnamed/machine-2"]);

    let nothing = gpudb::diagnose("My card is slow.\nOS: Ubuntu 24.04\n").unwrap();
    assert_eq!((nothing.machines.len(), nothing.report), (0, None));
}
