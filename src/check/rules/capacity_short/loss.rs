//! What counts as a loss of capacity, and what to do about one.

/// Cards of one model differ this much in their top clock.
pub(super) const CLOCK_TOLERANCE: f64 = 0.03;

/// Another driver or firmware may keep this share of a card's memory for itself.
pub(super) const UPGRADE_TOLERANCE: f64 = 0.02;

pub(super) fn advice(is_of_gpu: bool) -> &'static str {
    if is_of_gpu {
        "Drain the node, read `sudo dmesg` and `amd-smi bad-pages` or `nvidia-smi -q`, and \
         power-cycle it. If that is no cure, `gpudb report HOST --no-redact` writes the vendor's \
         report."
    } else {
        "Look for a failed DIMM or CPU in the BMC's event log, and compare the BIOS settings. If \
         it is meant to be so, accept the finding in the site file."
    }
}

/// It is rounded, since the size of the RAM differs a little from boot to boot.
pub(super) fn percent_short(value: u64, norm: u64) -> u64 {
    (100.0 * norm.saturating_sub(value) as f64 / norm.max(1) as f64).round() as u64
}
