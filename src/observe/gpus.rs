//! The GPUs that people name: in a form's field, in a sentence or in a page's title.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::Deserialize;

use super::pattern::{group, pattern};
use crate::hardware::amd;
use crate::record::{Basis, Event, EventKind, Vendor, group_by, tsv};

/// What may be the name of an AMD GPU: `gfx1101`, `MI300X`, `RX 580`, `7900xtx`, `780M`, `Navi 32`.
static AMD_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:gfx\d{2,3}[\da-f]|mi[ -]?\d{2,3}[axp]?|rx ?\d{3,4}(?: ?(?:xtx|xt|gre)|[ms])?",
        r"|[5-9]\d\d0(?: ?(?:xtx|xt|gre)|[ms])|[6-8]\d0m|[wvr]\d{3,4}|wx ?\d{4}|(?:rx )?vega ?(?:56|64)",
        r"|radeon (?:pro )?vii|navi ?\d\d|strix (?:halo|point)|polaris ?\d\d|r[579] ?m?\d{3}x?|hd ?[5-8]\d{3}",
        r"|tahiti|pitcairn|curacao|oland|bonaire|hawaii|kaveri|carrizo|topaz|tonga|fiji|ellesmere|baffin)\b",
    ))
});

/// A model's number alone, which names a GPU only in the field for one: `9070`.
static BARE_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[5-9]\d\d0\b"));

/// A value of the field `GPU`, or what a program's banner calls the device.
pub fn in_field(text: &str) -> Vec<Event> {
    let mut gpus = amd_gpus(text, &AMD_NAME, EventKind::GpuNamed);
    let nvidia = named_gpus(text).into_iter().filter(|(vendor, _)| *vendor == Vendor::Nvidia);
    gpus.extend(nvidia.map(|(vendor, product)| gpu(EventKind::GpuNamed, vendor, product)));
    if gpus.is_empty() { amd_gpus(text, &BARE_NUMBER, EventKind::GpuNamed) } else { gpus }
}

pub fn mentioned(sentence: &str) -> Vec<Event> {
    amd_gpus(sentence, &AMD_NAME, EventKind::GpuMentioned)
}

/// The GPU within the processor that the field `CPU` names.
pub fn in_processor(text: &str) -> Vec<Event> {
    #[derive(Deserialize)]
    struct Row {
        pattern: &'static str,
        target: &'static str,
    }
    static PROCESSORS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let rows: Vec<Row> = tsv::rows(include_str!("../../data/amd-processors.tsv"));
        rows.iter().map(|row| (pattern(&format!("(?i){}", row.pattern)), row.target)).collect()
    });
    let found = PROCESSORS.iter().find(|(regex, _)| regex.is_match(text.as_bytes()));
    let event =
        |target| Event::new(EventKind::ApuNamed, target, Basis::Stated).with("target", target);
    Vec::from_iter(found.map(|(_, target)| event(*target)))
}

/// One for each target. `Radeon 8060S (gfx1151)` names one GPU twice.
fn amd_gpus(text: &str, names: &Regex, kind: EventKind) -> Vec<Event> {
    const MOST_NAMES: usize = 8;
    let names = names.captures_iter(text.as_bytes()).take(MOST_NAMES).filter_map(|found| {
        let name = group(&found, 0);
        let [target] = amd::targets_named(name)[..] else { return None };
        Some((target, amd::product_named(name)))
    });
    let event = |equal: Vec<(&str, Option<String>)>| {
        let target = equal[0].0;
        let product = equal.into_iter().find_map(|(_, product)| product);
        gpu(kind, Vendor::Amd, product.unwrap_or_else(|| target.to_owned())).with("target", target)
    };
    group_by(names, |(target, _)| *target).into_iter().map(event).collect()
}

fn gpu(kind: EventKind, vendor: Vendor, name: String) -> Event {
    Event::new(kind, name, Basis::Stated).with("vendor", vendor.as_str())
}

/// The words that a GPU's name can begin with, after its vendor's.
const BRANDS: [(Vendor, &[&str]); 3] = [
    (Vendor::Nvidia, &["nvidia", "geforce", "quadro", "tesla", "titan", "gtx", "rtx"]),
    (Vendor::Amd, &["radeon", "instinct", "firepro"]),
    (Vendor::Intel, &["arc", "iris", "uhd"]),
];

/// Words of product names that hold no digit.
const SERIES: &[&str] = &[
    "gt", "rx", "hd", "pro", "vega", "vii", "fury", "xe", "graphics", "ti", "super", "xt", "xtx",
    "gre", "ada", "nvl", "x", "xp", "v", "black",
];

/// The letters that a product's number can begin with. They tell `K4200` from a host's `gpu02`.
const NUMBER_PREFIXES: &[&str] = &[
    "", "a", "b", "c", "e", "h", "k", "l", "m", "p", "r", "s", "t", "v", "w", "gb", "gh", "gp",
    "gt", "gv", "hd", "mi", "mx", "rx", "wx", "gtx", "nvs", "rtx",
];

/// Each vendor with the product that a title such as `NVIDIA Quadro K4200 - AMD Ryzen 7 5800X`
/// names, and none of the words around it, which may be private.
pub fn named_gpus(title: &str) -> Vec<(Vendor, String)> {
    let words: Vec<_> = title
        .split(|c: char| c.is_whitespace() || ",:;()[]/".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    let is_among =
        |word: &str, known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(word));
    let is_number = |word: &str| {
        word.len() <= 8
            && word.chars().all(|c| c.is_ascii_alphanumeric())
            && word
                .split_once(|c: char| c.is_ascii_digit())
                .is_some_and(|(prefix, _)| is_among(prefix, NUMBER_PREFIXES))
    };
    let product = |brands: &[&str], start: usize| {
        let mut numbers = 0;
        let belongs = |word: &&&str| {
            // `R9 290X` has two numbers; a size such as `4GB` is not one of them.
            numbers += usize::from(is_number(word) && word.len() > 2);
            is_among(word, brands)
                || is_among(word, SERIES)
                || is_number(word) && numbers <= 1 && !word.ends_with("GB")
        };
        let name: Vec<_> = words[start..].iter().take_while(belongs).copied().collect();
        let is_specific = name
            .iter()
            .any(|word| is_number(word) || is_among(word, &["titan", "vii", "fury", "xe"]));
        is_specific.then(|| name.join(" "))
    };
    let first_product = |(vendor, brands): (Vendor, &[&str])| {
        let mut starts = (0..words.len()).filter(|&start| is_among(words[start], brands));
        Some((vendor, starts.find_map(|start| product(brands, start))?))
    };
    BRANDS.into_iter().filter_map(first_product).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_product_is_taken() {
        let named =
            |title| named_gpus(title).into_iter().map(|(_, product)| product).collect::<Vec<_>>();
        assert_eq!(
            named("NVIDIA Quadro K4200 - AMD Ryzen 7 5800X 8-Core"),
            ["NVIDIA Quadro K4200"]
        );
        assert_eq!(named("lab 3: Radeon RX 6700 XT 12GB at example.org"), ["Radeon RX 6700 XT"]);
        assert_eq!(named("GeForce GTX 1080 Ti node17"), ["GeForce GTX 1080 Ti"]);
        assert_eq!(named("Quadro K4200 n7"), ["Quadro K4200"]);
        assert!(named("NVIDIA gpu02 is down").is_empty());
        assert!(named("AMD Ryzen 7 5700G with Radeon Graphics, NVIDIA driver broken").is_empty());
    }
}
