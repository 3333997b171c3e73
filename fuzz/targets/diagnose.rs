//! Any bytes go through every reader, rule and the report, and a finding cites lines that exist.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let Ok(diagnosis) = gpudb::diagnose(text) else { return };
    assert_eq!(diagnosis.report.is_none(), diagnosis.machines.is_empty());
    let lines = 1 + text.iter().filter(|byte| matches!(byte, b'\n' | b'\r')).count();
    for finding in diagnosis.machines.iter().flat_map(|machine| &machine.findings) {
        assert!(finding.lines.iter().all(|&line| line as usize <= lines), "{finding:?}");
    }
});
