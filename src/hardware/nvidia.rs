//! NVIDIA's chips, by product name, and their generations.

use super::{Version, has_words, words};
use crate::record::tsv;

#[derive(Debug)]
pub struct NvidiaChip {
    pub name: &'static str,
    pub capability: &'static str,
}

#[derive(Debug)]
pub struct Generation {
    pub architecture: &'static str,
    /// `None` while the newest toolkit still supports it.
    pub last_cuda: Option<Version>,
    pub last_driver: Option<&'static str>,
}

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
    tsv::rows(include_str!("../../data/nvidia-chips.tsv"))
        .find(|[_, _, models]| tsv::items(models, ',').any(is_product))
        .map(|[name, capability, _]| NvidiaChip { name, capability })
}

pub fn generation(capability: &str) -> Option<Generation> {
    tsv::rows(include_str!("../../data/nvidia-generations.tsv"))
        .find(|[known, _, _, _]| *known == capability)
        .map(|[_, architecture, last_cuda, last_driver]| Generation {
            architecture,
            last_cuda: last_cuda.parse().ok(),
            last_driver: tsv::known(last_driver),
        })
}
