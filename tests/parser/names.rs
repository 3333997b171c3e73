//! Names are as the tool printed them, and no other program's.

use crate::fixtures::{only_dump, parse, read};

fn names(text: &str) -> Vec<String> {
    let devices = parse(text).into_iter().flat_map(|dump| dump.devices);
    devices.flat_map(|device| [device.name, device.marketing_name]).flatten().collect()
}

#[test]
fn a_package_is_no_agent() {
    let package = "Name: torch\nVersion: 2.6.0\nSummary: Tensors\nRequires: sympy\n";
    let agent = "  Name:          gfx1030\n  Marketing Name:   Card\n";
    for excerpt in [agent.to_owned(), format!("*******\nAgent 2\n*******\n{agent}")] {
        for gap in ["", "\n", "```\n```\n", "And the card:\n"] {
            for text in [format!("{package}{gap}{excerpt}"), format!("{excerpt}{gap}{package}")] {
                assert_eq!(names(&text), ["gfx1030", "Card"], "{text}");
            }
        }
    }
}

#[test]
fn the_code_after_a_string_is_no_part_of_a_name() {
    let dump = r"ROCk module is loaded\nAgent 1\n  Name: gfx90c\n  Marketing Name: Card";
    for code in [format!("out=\"{dump}\","), format!("run(args=['x'], out=b'{dump}', err='')")] {
        assert_eq!(names(&code), ["gfx90c", "Card"], "{code}");
    }
}

#[test]
fn a_tag_between_the_words_of_a_name_stays() {
    let named = |name: &str| names(&format!("Agent 1\n  Marketing Name:   {name}\n"));
    for name in ["Card {code} Two", "Card [code] Two", "Card <b> Two", "Card ** Two"] {
        assert_eq!(named(name), [name]);
    }
    for name in ["Card Two{code}", "Card [b]Two[/b]", "Card <b> Two </b>", "Card **Two**"] {
        assert_eq!(named(name), ["Card Two"]);
    }
}

#[test]
fn a_platform_that_someone_annotated_keeps_its_devices() {
    let dump = only_dump(read("grammar-tests/damage/platform-name-differs.txt"));
    assert_eq!(dump.platforms.len(), 1);
    assert_eq!(
        (dump.devices[0].isa.as_deref(), dump.devices[0].platform),
        (Some("gfx900"), Some(0))
    );
}

#[test]
fn raw_and_column_layouts_name_flags_alike() {
    let flags = |case: &str| {
        let dump = only_dump(read(&format!("grammar-tests/clinfo/{case}.txt")));
        assert_eq!(dump.diagnostics, []);
        dump.devices[0]
            .fields
            .get_list("CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT")
            .unwrap()
            .to_vec()
    };
    assert_eq!(flags("raw-fp-atomic").len(), 3);
    assert_eq!(flags("raw-fp-atomic"), flags("columns-new-labels"));
}
