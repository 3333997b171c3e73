//! NVIDIA's chips, by product name, and their generations.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Version, has_words, words};
use crate::record::tsv;

#[derive(Debug)]
pub struct NvidiaChip {
    /// `None` for a product that was sold on several chips, such as the RTX 3060.
    pub name: Option<&'static str>,
    pub capability: &'static str,
}

#[derive(Deserialize)]
struct ChipRow {
    chip: &'static str,
    capability: &'static str,
    #[serde(deserialize_with = "tsv::commas")]
    models: Vec<&'static str>,
}

#[derive(Debug, Deserialize)]
pub struct Generation {
    capability: &'static str,
    pub architecture: &'static str,
    /// Whether it is the GPU of a Tegra or Jetson, and so no card.
    pub is_module: bool,
    pub first_cuda: Option<Version>,
    /// `None` while the newest toolkit still supports it.
    pub last_cuda: Option<Version>,
    pub last_driver: Option<&'static str>,
}

static CHIPS: LazyLock<Vec<ChipRow>> =
    LazyLock::new(|| tsv::rows(include_str!("../../data/nvidia-chips.tsv")));
static GENERATIONS: LazyLock<Vec<Generation>> =
    LazyLock::new(|| tsv::rows(include_str!("../../data/nvidia-generations.tsv")));

/// The chip of a product. Names that differ only by a suffix can be of different generations
/// (GTX 750 and GTX 750 Ti, TITAN and TITAN RTX), so only a size or form factor may follow.
pub fn chip(product: &str) -> Option<NvidiaChip> {
    let is_packaging = |word: &String| {
        ["gb", "sxm", "pcie", "hbm"].iter().any(|mark| word.contains(mark))
            || matches!(word.as_str(), "nvidia" | "corporation")
    };
    let essential =
        |name: &str| words(name).into_iter().filter(|word| !is_packaging(word)).collect::<Vec<_>>();
    let product = essential(product);
    let mark = product
        .iter()
        .find(|word| word.contains(|c: char| c.is_ascii_digit()))
        .or(product.last())?
        .to_uppercase();
    let is_product = |model: &str| {
        let model = if model.to_uppercase().contains(&mark) {
            essential(model)
        } else {
            Default::default()
        };
        // A title or a driver may leave out the brand.
        model == product
            || model.len() == product.len() + 1
                && has_words(&model[1..], &product)
                && mark.starts_with(char::is_alphabetic)
    };
    let mut rows = CHIPS.iter().filter(|row| row.models.iter().any(|model| is_product(model)));
    let ChipRow { chip, capability, .. } = *rows.next()?;
    let others: Vec<_> = rows.map(|row| row.capability).collect();
    let chip = NvidiaChip { name: others.is_empty().then_some(chip), capability };
    others.iter().all(|other| *other == capability).then_some(chip)
}

pub fn generation(capability: &str) -> Option<&'static Generation> {
    GENERATIONS.iter().find(|generation| generation.capability == capability)
}
