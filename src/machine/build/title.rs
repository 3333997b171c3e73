//! The GPUs that a page title names, as in `NVIDIA Quadro K4200 - AMD Ryzen 7 5800X 8-Core`.

use crate::record::Vendor;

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

/// Each vendor with the product named, and none of the words around it, which may be private.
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
