//! A command that someone typed, of which a report keeps only what bears on the GPU.

use std::sync::LazyLock;

use regex::Regex;

use super::secrets::regex;
use super::words;

/// What stands before a command: a prompt such as `ann@desk:~$ ` or `PS C:\> `, or the
/// words with which the kernel logs its own command line.
static PROMPT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^(?:\(\S+\) )?(?:\[?\S+@\S+(?: \S+)? ?[$#%] |(?:PS )?[A-Z]:\\[^>]*> ?|[$❯] |.*[Cc]ommand line: )",
    )
});

/// A command that has no prompt, and may stand within a sentence.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:sudo +)?(?:docker|podman) +run\s|^(?:[-*] |\d+\. )?`?(?:sudo |export |set |env |ENV |\$env:)*(?:[A-Z][A-Z\d_]* ?= ?\S+ +)*[A-Z]+_[A-Z\d_]+ ?=",
    )
});

/// A word, with any quoted blanks in it.
static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?:"[^"]*"|'[^']*'|\S)+"#));

/// The arguments that findings are about.
static ABOUT_THE_GPU: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^`?(?:\$env:)?(?:HSA|HIP|ROC[MR]|AMD|AMDGPU|GPU|PYTORCH|TORCH|CUDA|MIOPEN|RUSTICL)_\w+(?:=|$)",
        r"|^--(?:device|group-add|privileged|security-opt|gpus|runtime|usecase|(?:extra-)?index-url)",
        r"|^(?:amdgpu|amdttm|ttm|radeon|modprobe)\.|^(?:(?:amd_|intel_)?iommu|pci|pcie_aspm|nomodeset)\b",
        r"|/dev/(?:kfd|dri|dxg)|^/dev:/dev|(?i:rocm|amd|torch|clinfo|hipinfo|gfx\d|dkms)",
    ))
});

/// The words that say what a command does.
const VERBS: &str = "sudo export set env ENV docker podman run exec pip pip3 uv python python3 apt \
    apt-get dnf install modprobe usermod status uname cat grep dmesg |";

/// Where a command begins in the line, if the line has one.
pub fn start(line: &str) -> Option<usize> {
    PROMPT.find(line).map(|prompt| prompt.end()).or_else(|| Some(COMMAND.find(line)?.start()))
}

/// Each argument of a command, and whether it is kept.
pub fn arguments(command: &str) -> impl Iterator<Item = (&str, bool)> {
    const WITH_VALUES: [&str; 5] =
        ["--device", "--group-add", "--security-opt", "--gpus", "--runtime"];
    let mut previous = ("", true);
    ARGUMENT.find_iter(command).map(move |argument| {
        let (argument, (before, was_kept)) = (argument.as_str(), previous);
        // A password may be any word, so the value of an unknown option is not judged by its looks.
        let is_option_value = before.starts_with('-') && !was_kept && !before.contains('=');
        let is_other_setting = argument
            .split_once('=')
            .is_some_and(|(name, _)| !ABOUT_THE_GPU.is_match(name) && !name.starts_with('-'));
        let is_kept = WITH_VALUES.contains(&before) && words::is_software(argument)
            || ABOUT_THE_GPU.is_match(argument) && !is_other_setting
            || !is_option_value && VERBS.split(' ').any(|verb| verb == argument.trim_matches('`'));
        previous = (argument, is_kept);
        (argument, is_kept)
    })
}
