//! Encodings, line ends and other scripts.

use crate::fixtures::{assert_same_facts, only_dump, parse, prefixed, read, utf16};

const TITLE: &str = "Büro de José, 実験室 №3";

fn titled() -> String {
    format!("clinfo - {TITLE}\n{}", read("corpus/apu-lab/clinfo.txt"))
}

#[test]
fn a_title_keeps_its_accents() {
    assert_eq!(only_dump(titled()).title.as_deref(), Some(TITLE));
}

#[test]
fn encodings_and_line_ends_change_not_even_a_line_number() {
    let expected = only_dump(titled());
    for end in ["\n", "\r\n", "\r"] {
        let text = titled().replace('\n', end);
        assert_eq!(only_dump(format!("\u{feff}{text}")), expected, "{end:?}");
        assert_eq!(only_dump(utf16(&text, u16::to_le_bytes)), expected, "{end:?}");
        assert_eq!(only_dump(utf16(&text, u16::to_be_bytes)), expected, "{end:?}");
    }
}

#[test]
fn bytes_that_are_not_utf8_cost_only_themselves() {
    let text = read("corpus/apu-lab/clinfo.txt");
    let dump = only_dump([b"clinfo - B\xfcro\n", text.as_bytes()].concat());
    assert_eq!(dump.title.as_deref(), Some("B ro"));
    assert_eq!(dump.devices[0].isa.as_deref(), Some("gfx90c"));
}

#[test]
fn a_sweep_keeps_accented_hosts_under_any_line_end() {
    let text = read("corpus/apu-lab/clinfo.txt");
    let sweep = prefixed("nœud1: ", &text) + &prefixed("nœud2: ", &text);
    for end in ["\n", "\r\n", "\r"] {
        let dumps = parse(utf16(&sweep.replace('\n', end), u16::to_le_bytes));
        let hosts: Vec<_> = dumps.iter().map(|dump| dump.host.as_deref()).collect();
        assert_eq!(hosts, [Some("nœud1"), Some("nœud2")], "{end:?}");
        dumps.iter().for_each(|dump| assert_same_facts(&only_dump(&text), dump));
    }
}

#[test]
fn the_no_break_spaces_of_windows_1252_are_blanks() {
    for path in ["corpus/apu-lab/clinfo.txt", "corpus/apu-lab/rocminfo.txt"] {
        let text = read(path);
        for (blanks, saved) in [(" ", "\u{a0}"), ("  ", "\u{a0}\u{a0}"), ("  ", "\u{a0} ")] {
            let changed = text.replace(blanks, saved);
            let bytes = encoding_rs::WINDOWS_1252.encode(&changed).0;
            assert_same_facts(&only_dump(&text), &only_dump(bytes));
        }
    }
}
