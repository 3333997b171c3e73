//! Any bytes give dumps or a limit's error, and a dump lies within its text.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let Ok(dumps) = gpudb::parse(text) else { return };
    let lines = 1 + text.iter().filter(|byte| matches!(byte, b'\n' | b'\r')).count();
    for dump in dumps {
        assert!(dump.first_line.max(dump.last_line) as usize <= lines, "{dump:?}");
        let mut platforms = dump.devices.iter().filter_map(|device| device.platform);
        assert!(platforms.all(|index| index < dump.platforms.len()), "{dump:?}");
    }
});
