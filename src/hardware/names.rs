//! Compares the names of products, which each tool spells in its own way.

/// The lower-case words of a name, without its punctuation.
pub fn words(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// `Intel Arc A770` for `Intel(R) Arc(TM)  A770`.
pub fn without_marks(name: &str) -> String {
    let marks = ["(TM)", "(tm)", "(R)", "™", "®"];
    let unmarked = marks.iter().fold(name.to_owned(), |name, mark| name.replace(mark, " "));
    unmarked.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether the words of `part` stand together in `whole`, so that `K420` is not in `K4200`.
pub fn has_words(whole: &[String], part: &[String]) -> bool {
    !part.is_empty() && whole.windows(part.len()).any(|window| window == part)
}

/// Whether two names cannot be of one card: `A100` and `H200`, `RTX 3060` and `RTX 3060 Ti`, or
/// `A100 40GB` and `A100 80GB`. A name that gives no model, such as `Radeon Graphics`, fits any.
pub fn are_other_products(one: &str, other: &str) -> bool {
    let Some((one, other)) = ModelWords::of(one).zip(ModelWords::of(other)) else { return false };
    !one.numbers.iter().any(|number| other.numbers.contains(number))
        || one.variants != other.variants
        || one.size.zip(other.size).is_some_and(|(one, other)| one != other)
}

/// The words that tell one model from another.
struct ModelWords {
    numbers: Vec<String>,
    variants: Vec<String>,
    size: Option<String>,
}

impl ModelWords {
    fn of(name: &str) -> Option<Self> {
        const VARIANTS: [&str; 5] = ["ti", "super", "xt", "xtx", "gre"];
        /// A name with one of these is that of a family, a chip or the processor around a GPU.
        const VAGUE: [&str; 6] = ["series", "device", "ryzen", "navi", "vega", "polaris"];
        let mut words = words(name);
        let is_vague = |word: &String| VAGUE.iter().any(|vague| word.starts_with(vague));
        if name.contains('/') || words.iter().any(is_vague) {
            return None;
        }
        let size = words.extract_if(.., |word| word.ends_with("gb")).last();
        let variants = words.extract_if(.., |word| VARIANTS.contains(&word.as_str())).collect();
        words.retain(|word| {
            let is_packaging = ["sxm", "hbm"].iter().any(|mark| word.starts_with(mark));
            word.contains(|c: char| c.is_ascii_digit()) && !is_packaging
        });
        (!words.is_empty()).then_some(Self { numbers: words, variants, size })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_model_tells_two_names_apart() {
        for (one, other, differ) in [
            ("NVIDIA A100-SXM4-40GB", "NVIDIA H200", true),
            ("NVIDIA A100-SXM4-40GB", "NVIDIA A100-SXM4-80GB", true),
            ("GeForce RTX 3060", "NVIDIA GeForce RTX 3060 Ti", true),
            ("Radeon RX 7900 XT", "AMD Radeon RX 7900 XTX", true),
            ("NVIDIA A100-SXM4-40GB", "A100 SXM4 40GB", false),
            ("AMD Instinct MI300X OAM", "Instinct MI300X", false),
            ("AMD Radeon Graphics", "AMD Radeon 780M", false),
            ("Radeon RX 580 Series", "Radeon RX 570", false),
        ] {
            assert_eq!(are_other_products(one, other), differ, "{one} and {other}");
        }
    }
}
