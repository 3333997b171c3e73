//! The limits on input. Below them, time and memory grow linearly.

/// One file, one archive member after unpacking, or standard input.
pub const TEXT_BYTES: u64 = 2 << 30;
pub const LINE_BYTES: usize = 16 << 20;
pub const RANGE_HOSTS: u64 = 100_000;
/// Without this, a short text of many ranges could name more hosts than memory holds.
pub const TEXT_HOSTS: usize = 1_000_000;
pub const DUMP_DEVICES: usize = 4096;
/// Every line of a text is tried against each of its prefixes.
pub const LOG_PREFIXES: usize = 256;

/// Why a text was refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LimitExceeded {
    /// The text is larger than 2 GiB.
    #[error("larger than the limit of 2 GiB for one text")]
    Text,
    /// A line is longer than 16 MiB.
    #[error("a line is longer than the limit of 16 MiB")]
    Line,
    /// A host range names more than 100,000 hosts.
    #[error("a host range names more than the limit of 100,000 hosts")]
    Range,
    /// The labels of the text name more than 1,000,000 hosts in all.
    #[error("its labels name more than the limit of 1,000,000 hosts for one text")]
    Hosts,
    /// A dump lists more than 4,096 devices, or as many platforms.
    #[error("a dump lists more than the limit of 4,096 devices")]
    Devices,
    /// The dumps of one host stand behind more than 256 different prefixes of loggers.
    #[error("its dumps stand behind more than the limit of 256 different log prefixes")]
    Prefixes,
}
