//! Facts about chips, targets and software support, from the tables under `data/`.
//!
//! Where a table has no row, the answer is `None`: gpudb does not know.

pub mod amd;
mod full_version;
pub mod nvidia;
pub mod rocm;
pub mod systems;

use std::fmt;
use std::str::FromStr;

pub use full_version::FullVersion;

/// A release of ROCm or CUDA, or a compute capability.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

/// `12` is 12.0, `6.4.1` is 6.4, and `11.x` is the last of 11.
impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.split('.');
        let major = parts.next().and_then(|major| major.parse().ok());
        let minor = parts.next().map_or(Some(0), |minor| {
            if minor == "x" { Some(u32::MAX) } else { minor.parse().ok() }
        });
        major
            .zip(minor)
            .map(|(major, minor)| Self { major, minor })
            .ok_or_else(|| "expected a version such as 6.4".to_owned())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.minor {
            u32::MAX => write!(f, "{}.x", self.major),
            minor => write!(f, "{}.{minor}", self.major),
        }
    }
}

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

#[cfg(test)]
mod tests {
    use super::rocm::{Releases, Support};
    use super::*;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn a_chip_id_gives_the_silicon() {
        let chip = amd::chip(0x1638).unwrap();
        assert_eq!((chip.target, chip.code_name, chip.is_apu), ("gfx90c", "Cezanne", true));
        assert_eq!(amd::chip(0x74a1).unwrap().full_units, Some(304));
        assert!(amd::chip(0xffff).is_none());
    }

    #[test]
    fn a_code_name_gives_the_target_in_any_spelling() {
        let target = |name| amd::by_code_name(name).and_then(|(target, _)| target.name);
        assert_eq!(target("Ellesmere"), Some("gfx803"));
        assert_eq!(
            target("AMD Radeon RX 6800 (SIENNA_CICHLID, DRM 3.44.0, LLVM 13.0.1)"),
            Some("gfx1030")
        );
        assert_eq!(target("AMD Radeon RX 7600 (radeonsi, navi33, LLVM 15.0.7)"), Some("gfx1102"));
        assert_eq!(target("AMD POLARIS10 (DRM 3.2.0 / 4.8, LLVM 4.0.0)"), Some("gfx803"));
    }

    #[test]
    fn a_models_letter_is_no_guide_to_its_generation() {
        let architecture = |name| {
            nvidia::generation(nvidia::chip(name)?.capability).map(|found| found.architecture)
        };
        assert_eq!(architecture("NVIDIA Quadro K4200"), Some("Kepler"));
        assert_eq!(architecture("Quadro K2200"), Some("Maxwell"));
        assert_eq!(nvidia::chip("Quadro K420").unwrap().name, Some("GK107"));
        assert_eq!(architecture("Quadro K42"), None);
    }

    #[test]
    fn a_runtime_narrows_the_release() {
        assert_eq!(Releases::printing("1.13", Some("1.4")).to_string(), "ROCm 6.1");
        assert_eq!(Releases::printing("1.14", Some("1.6")).to_string(), "ROCm 6.2 to 6.3");
        assert_eq!(Releases::printing("1.1", Some("1.14")).to_string(), "ROCm 7.1");
        assert_eq!(Releases::printing("1.1", None).to_string(), "ROCm 6.0 or older");
        assert!(Releases::printing("9.99", Some("9.9")).versions().is_empty());
    }

    #[test]
    fn a_target_ships_as_packaged_and_else_as_built() {
        let ships = |target, release| rocm::ships(target, version(release));
        assert!(ships("gfx1010", "6.3") && !ships("gfx1010", "6.1") && !ships("gfx906", "6.4"));
        assert!(ships("gfx1151", "7.1") && !ships("gfx1103", "7.1"));
    }

    #[test]
    fn a_patch_release_can_list_more_kernels() {
        let newest = |release| {
            let rows = systems::listed_kernels(FullVersion::parse(release).unwrap());
            rows.iter().flat_map(|row| row.kernels.clone()).max().map(|it| it.to_string())
        };
        let expected = [Some("6.11"), Some("6.14"), Some("6.14"), None];
        assert_eq!(
            ["6.4.1", "6.4.3", "6.4", "5.4"].map(newest),
            expected.map(|it| it.map(String::from))
        );
    }

    #[test]
    fn each_bad_version_has_ranges_that_can_be_read() {
        let kernel = FullVersion::parse("6.18.4-200.fc43.x86_64").unwrap();
        let rows = systems::BAD_VERSIONS.iter().filter(|row| row.component == "kernel");
        let ranges = rows.flat_map(|row| [Some(row.versions), row.releases]).flatten();
        let within: Vec<_> = ranges.filter(|ranges| kernel.is_within(ranges)).collect();
        assert_eq!(within, [">=6.17", ">=6.18.4", "6.4-7.1,7.9-7.10"]);
    }

    #[test]
    fn a_missing_row_is_unknown_and_not_unsupported() {
        assert_eq!(rocm::support("gfx942", version("6.4")), Some(Support::Supported));
        assert_eq!(rocm::support("gfx90c", version("6.1")), Some(Support::Unlisted));
        assert_eq!(rocm::support("gfx906", version("6.3")), Some(Support::Deprecated));
        assert_eq!(rocm::support("gfx1151", version("7.0")), None);
    }
}
