//! Facts about chips, targets and software support, from the tables under `data/`.
//!
//! Where a table has no row, the answer is `None`: gpudb does not know.

pub mod amd;
mod names;
pub mod nvidia;
pub mod rocm;
pub mod systems;
mod version;
pub mod wheels;

pub use names::{are_other_products, has_words, without_marks, words};
pub use version::{FullVersion, Version};

#[cfg(test)]
mod tests {
    use super::rocm::{Releases, Support};
    use super::*;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn every_table_can_be_read() {
        assert_eq!(amd::targets_named("7800xt"), ["gfx1101"]);
        assert_eq!(rocm::best_override("gfx90c").unwrap().value, "9.0.0");
        assert!(systems::builds_rocm("Fedora 43") && !systems::builds_rocm("Ubuntu 24.04"));
        assert_eq!(systems::first_wsl_release("gfx1100"), FullVersion::parse("6.1.3"));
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
    fn a_version_is_within_a_range_by_the_numbers_that_both_have() {
        let kernel = FullVersion::parse("6.18.4-200.fc43.x86_64").unwrap();
        let ranges = [">=6.17", "<6.18.4", ">=6.18.4", "6.4-7.1,7.9-7.10", "6.6-6.6.2", "6.18"];
        assert_eq!(ranges.map(|it| kernel.is_within(it)), [true, false, true, true, false, true]);
    }

    #[test]
    fn what_therock_builds_is_not_dropped() {
        assert_eq!(rocm::support("gfx1150", version("7.9")), Some(Support::Builds));
        assert_eq!(rocm::support("gfx900", version("10.1")), Some(Support::Builds));
    }

    #[test]
    fn a_missing_row_is_unknown_and_not_unsupported() {
        assert_eq!(rocm::support("gfx942", version("6.4")), Some(Support::Supported));
        assert_eq!(rocm::support("gfx90c", version("6.1")), Some(Support::Unlisted));
        assert_eq!(rocm::support("gfx906", version("6.3")), Some(Support::Deprecated));
        assert_eq!(rocm::support("gfx1151", version("7.0")), None);
    }
}
