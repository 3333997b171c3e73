//! AMD's chips, by PCI device id, and their gfx targets.

use std::cmp::Reverse;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::words;
use crate::record::tsv;

#[derive(Debug, Deserialize)]
pub struct AmdChip {
    device_id: u64,
    pub target: &'static str,
    pub code_name: &'static str,
    /// Such as `Sienna Cichlid` for `Navi 21`.
    #[serde(deserialize_with = "tsv::commas")]
    other_names: Vec<&'static str>,
    pub is_apu: bool,
    #[serde(deserialize_with = "tsv::commas")]
    other_targets: Vec<&'static str>,
    /// Set where the id names one product.
    pub product: Option<&'static str>,
    /// The compute units of the whole device, for chips that can be partitioned.
    pub full_units: Option<u64>,
}

#[derive(Debug, Deserialize)]
pub struct Target {
    /// `None` for chips from before there were targets.
    #[serde(rename = "target")]
    pub name: Option<&'static str>,
    pub architecture: Option<&'static str>,
    /// `None` where the target has chips of both kinds.
    pub is_apu: Option<bool>,
    #[serde(deserialize_with = "tsv::commas")]
    code_names: Vec<&'static str>,
    pub alias_of: Option<&'static str>,
    pub max_units: Option<u64>,
}

#[derive(Deserialize)]
struct Products {
    target: &'static str,
    #[serde(deserialize_with = "tsv::commas")]
    products: Vec<&'static str>,
}

static CHIPS: LazyLock<Vec<AmdChip>> =
    LazyLock::new(|| tsv::rows(include_str!("../../data/amd-chips.tsv")));
static TARGETS: LazyLock<Vec<Target>> =
    LazyLock::new(|| tsv::rows(include_str!("../../data/amd-targets.tsv")));

/// A product's name, its [`product_letters`] and its target.
static PRODUCTS: LazyLock<Vec<(&str, String, &str)>> = LazyLock::new(|| {
    let of_row = |Products { target, products }| {
        products.into_iter().map(move |name| (name, product_letters(name), target))
    };
    tsv::rows(include_str!("../../data/amd-products.tsv")).into_iter().flat_map(of_row).collect()
});

impl AmdChip {
    /// Whether some stack prints this target for the chip with no override set.
    pub fn is_printed_as(&self, isa: &str) -> bool {
        let isa_or_alias = [Some(isa), target(isa).and_then(|target| target.alias_of)];
        self.other_targets
            .iter()
            .chain([&self.target])
            .any(|known| isa_or_alias.contains(&Some(known)))
    }
}

pub fn chip(id: u64) -> Option<&'static AmdChip> {
    static BY_ID: LazyLock<FxHashMap<u64, &AmdChip>> =
        LazyLock::new(|| CHIPS.iter().rev().map(|chip| (chip.device_id, chip)).collect());
    BY_ID.get(&id).copied()
}

pub fn target(name: &str) -> Option<&'static Target> {
    TARGETS.iter().find(|target| target.name == Some(name))
}

/// The target and code name in an OpenCL device name: all of a legacy driver's, or one part of
/// Mesa's `PRODUCT (radeonsi, navi22, LLVM 21.1.5)`. The code name is spelled as for a chip id.
pub fn by_code_name(name: &str) -> Option<(&'static Target, &'static str)> {
    let parts: Vec<_> = name
        .split(['(', ')', ','])
        .map(|part| letters(part.trim_start_matches("AMD ").trim_start_matches("ATI ")))
        .collect();
    TARGETS.iter().filter(|target| target.alias_of.is_none()).find_map(|target| {
        let code_name =
            target.code_names.iter().find(|code_name| parts.contains(&letters(code_name)))?;
        Some((target, usual_spelling(code_name)))
    })
}

/// `Navi 22` for both `Navi22` and `Navy Flounder`.
fn usual_spelling(code_name: &'static str) -> &'static str {
    let wanted = letters(code_name);
    let is_named = |chip: &&AmdChip| {
        chip.code_name
            .split('/')
            .chain(chip.other_names.iter().copied())
            .any(|name| letters(name) == wanted)
    };
    CHIPS.iter().find(is_named).map_or(code_name, |chip| chip.code_name)
}

/// The targets that a person may mean by a name: `gfx1101`, `gfx90a:xnack-`, `RX 7800 XT`,
/// `7800xt`, `MI300X` or `Navi 32`. There are several if the name was sold on several chips.
pub fn targets_named(name: &str) -> Vec<&'static str> {
    let essence = product_letters(name);
    let products = PRODUCTS.iter().filter(|(_, known, _)| *known == essence);
    let mut targets: Vec<_> = products.map(|(.., target)| *target).collect();
    let before_features = name.split(':').next().unwrap_or(name);
    let found = target(&letters(before_features)).or_else(|| Some(by_code_name(name)?.0));
    targets.extend(found.and_then(|target| target.name));
    targets.dedup();
    targets
}

/// The full name of the product that `name` is a spelling of.
pub fn product_named(name: &str) -> Option<String> {
    let (essence, whole) = (product_letters(name), letters(name));
    // The Radeon VII and the Radeon Pro VII differ only in a word that people omit.
    let alike =
        PRODUCTS.iter().filter(|(_, known, _)| *known == essence).map(|(product, ..)| product);
    let closeness = |product: &&&str| {
        if whole.contains(&letters(product)) {
            (0, Reverse(product.len()))
        } else {
            (1, Reverse(0))
        }
    };
    let product = alike.min_by_key(closeness)?;
    let brand = match product {
        _ if product.starts_with("MI") => "AMD Instinct",
        _ if ["FirePro", "Ryzen", "Custom"].iter().any(|own| product.starts_with(own)) => "AMD",
        _ => "AMD Radeon",
    };
    Some(format!("{brand} {product}"))
}

/// `7800xt` for `AMD Radeon RX 7800 XT 16GB`: what is left without the words that people omit.
fn product_letters(name: &str) -> String {
    const BRANDS: [&str; 8] =
        ["amd", "radeon", "instinct", "tm", "graphics", "series", "ai", "pro"];
    let is_size = |word: &str| word.strip_suffix("gb").is_some_and(|n| n.parse::<u8>().is_ok());
    let essential = |word: &String| !BRANDS.contains(&word.as_str()) && !is_size(word);
    let joined: String = words(name).into_iter().filter(essential).collect();
    joined.trim_start_matches("rx").to_owned()
}

fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase()
}

/// A target's major version: 9 for gfx90c, 10 for gfx1030.
pub fn major(isa: &str) -> Option<u32> {
    isa.get("gfx".len()..isa.len().checked_sub(2)?)?.parse().ok()
}

/// The target that a value of `HSA_OVERRIDE_GFX_VERSION` sets: gfx90a for `9.0.10`.
pub fn target_of_override(value: &str) -> Option<String> {
    let mut numbers = value.split('.').map(|number| number.parse::<u32>().ok());
    Some(format!("gfx{}{}{:x}", numbers.next()??, numbers.next()??, numbers.next()??))
}
