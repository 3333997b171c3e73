//! Single lines around a dump that say something of the host.

use serde::{Deserialize, Serialize};

use super::spelled_enum;

/// One line that says something of the host, such as a kernel message or a form's ROCm version.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Observation {
    /// The path as given, with `!/` before an archive's member.
    pub source: Option<String>,
    pub host: Option<String>,
    pub kind: ObservationKind,
    /// What was understood of the line. It holds no time, user, host or home folder, so a
    /// redacted report can quote it and a repeated event has the same value.
    pub value: String,
    /// The physical line, from 1.
    pub line: u32,
    pub basis: Basis,
    /// The line itself, without colour, quoting or a logger's prefix.
    #[serde(skip)]
    pub text: String,
}

spelled_enum! {
    /// Who says so.
    pub enum Basis {
        /// A program printed it.
        Printed = "printed",
        /// A person wrote it, as in an issue form.
        Stated = "stated",
    }
}

spelled_enum! {
    /// What an observation is about.
    pub enum ObservationKind {
        /// The installed release: `6.4.1`.
        RocmVersion = "rocm-version",
        /// The running kernel: `6.8.0-51-generic`.
        KernelVersion = "kernel-version",
        /// The operating system: `Ubuntu 24.04.1`.
        Os = "os",
    }
}
