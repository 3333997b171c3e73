//! The inputs that the topics share, and ways to compare records.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use gpudb::{DiagnosticCode, Dump, Fields, Value};

/// A file of the repository.
pub fn read(path: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The path and text of every dump in `corpus/`. The library does not return companions.
pub fn corpus() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = walkdir::WalkDir::new(root.join("corpus")).sort_by_file_name();
    let files: Vec<_> = entries
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file() && entry.file_name() != "README.md")
        .filter(|entry| !entry.file_name().to_string_lossy().ends_with("-smi.txt"))
        .map(|entry| entry.path().strip_prefix(root).unwrap().to_str().unwrap().to_owned())
        .map(|path| (path.clone(), read(&path)))
        .collect();
    assert!(!files.is_empty(), "corpus/ holds no dump");
    files
}

pub fn parse(text: impl AsRef<[u8]>) -> Vec<Dump> {
    gpudb::parse(text).expect("the text is within the limits")
}

#[track_caller]
pub fn only_dump(text: impl AsRef<[u8]>) -> Dump {
    let mut dumps = parse(text);
    assert_eq!(dumps.len(), 1, "expected one dump");
    dumps.remove(0)
}

pub fn codes(dump: &Dump) -> Vec<DiagnosticCode> {
    dump.diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}

/// Every field, under a name such as `device 1: compute_units`.
pub fn values(dump: &Dump) -> BTreeMap<String, Value> {
    let mut values = BTreeMap::new();
    let mut add = |owner: String, fields: &Fields| {
        for field in fields.iter() {
            values.insert(format!("{owner}: {}", field.name()), field.value().clone());
        }
    };
    add("dump".to_owned(), &dump.fields);
    for (index, platform) in dump.platforms.iter().enumerate() {
        add(format!("platform {index}"), &platform.fields);
    }
    for (index, device) in dump.devices.iter().enumerate() {
        add(format!("device {index}"), &device.fields);
    }
    values
}

/// All that a dump says of its machine, without line numbers and notes of foreign lines.
fn facts(dump: &Dump) -> BTreeMap<String, String> {
    let mut codes = codes(dump);
    codes.retain(|code| *code != DiagnosticCode::ForeignLine);
    let announced: Vec<_> = dump.platforms.iter().map(|platform| platform.device_count).collect();
    let platform_of: Vec<_> = dump.devices.iter().map(|device| device.platform).collect();
    let outline = [
        ("title", format!("{:?}", dump.title)),
        ("layout", format!("{:?} {:?}", dump.tool, dump.dialect)),
        ("status", dump.status.to_string()),
        ("diagnostics", format!("{codes:?}")),
        ("structure", format!("{announced:?} {platform_of:?}")),
    ];
    let fields = values(dump).into_iter().map(|(name, value)| (name, format!("{value:?}")));
    fields.chain(outline.map(|(name, value)| (name.to_owned(), value))).collect()
}

/// How the facts of two dumps differ; nothing if they are equal.
pub fn differences(expected: &Dump, found: &Dump) -> Vec<String> {
    let (expected, found) = (facts(expected), facts(found));
    let names = expected.keys().chain(found.keys().filter(|name| !expected.contains_key(*name)));
    names
        .filter(|name| expected.get(*name) != found.get(*name))
        .map(|name| format!("{name}: {:?} became {:?}", expected.get(name), found.get(name)))
        .collect()
}

#[track_caller]
pub fn assert_same_facts(expected: &Dump, found: &Dump) {
    assert_eq!(differences(expected, found), [""; 0]);
}

/// The text with `prefix` before each line.
pub fn prefixed(prefix: &str, text: &str) -> String {
    text.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(to_bytes).collect()
}
