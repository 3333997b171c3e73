//! The messages that the tools and their libraries print.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::record::DiagnosticCode::{self, *};
use crate::record::Tool;
use crate::transcript::phrases;

#[derive(Debug)]
pub struct Notice {
    pub phrase: &'static str,
    /// The tool whose run the message proves; `None` for one that any program may print.
    pub tool: Option<Tool>,
    /// `None` for one that is no complaint.
    pub code: Option<DiagnosticCode>,
    lead: Lead,
}

/// What the message itself puts before its phrase, as `ann` in `ann is member of render group`.
#[derive(Debug, Clone, Copy)]
enum Lead {
    Nothing,
    OneWord,
    Anything,
}

pub const MODULE_VERSION: &str = "module version ";
pub const MODULE_LOADED: &str = "module is loaded";
pub const WSL: &str = "WSL environment detected";
pub const DTIF: &str = "HSA-DTIF environment detected";
pub const NO_DEVICES: &str = "ERROR: clGetDeviceIDs(-1)";
pub const BUILD_LOG: &str = "CL_PROGRAM_BUILD_LOG";

const ROCMINFO: &[(&str, Lead, Option<DiagnosticCode>)] = &[
    (MODULE_LOADED, Lead::OneWord, None),
    (MODULE_VERSION, Lead::OneWord, None),
    ("module is NOT loaded", Lead::OneWord, Some(ModuleNotLoaded)),
    ("module is NOT live", Lead::OneWord, Some(ModuleNotLoaded)),
    (WSL, Lead::Nothing, None),
    (DTIF, Lead::Nothing, None),
    ("Able to open /dev/kfd", Lead::Nothing, None),
    ("Unable to open /dev/kfd", Lead::Nothing, Some(KfdOpenFailed)),
    ("is member of ", Lead::OneWord, None),
    ("is not member of \"", Lead::OneWord, Some(NotInGroup)),
    ("Failed to get group info to check", Lead::Nothing, Some(GroupLookupFailed)),
    ("Failed to get user name to check", Lead::Nothing, Some(GroupLookupFailed)),
    ("Failed to find pwd entry for user", Lead::Nothing, Some(GroupLookupFailed)),
    ("Failed to get user group list", Lead::Nothing, Some(GroupLookupFailed)),
    ("ROCm initialization failed", Lead::Nothing, Some(HsaCallFailed)),
    ("hsa_init Failed", Lead::Nothing, Some(HsaCallFailed)),
    ("hsa api call failure at", Lead::Nothing, Some(HsaCallFailed)),
    ("Call returned HSA_STATUS", Lead::Nothing, Some(HsaCallFailed)),
    ("Call returned 0x", Lead::Nothing, Some(HsaCallFailed)),
];

const CLINFO: &[(&str, DiagnosticCode)] = &[
    ("ERROR: clGetPlatformIDs(", NoPlatform),
    (NO_DEVICES, OpenclCallFailed),
    ("ERROR: clGetDevice", OpenclCallFailed),
    ("ERROR: clGetPlatformInfo(", OpenclCallFailed),
];

/// Printed by the runtimes and drivers, under any program.
const INCIDENTAL: &[(&str, DiagnosticCode)] = &[
    ("ROCR: unsupported GPU", UnsupportedGpu),
    ("Incompatible kernel and userspace", IncompatibleKernel),
    ("Agent creation failed", UnrecognizedGpu),
    ("has an unrecognized id", UnrecognizedGpu),
    ("is not supported in libhsakmt", UnrecognizedGpu),
    ("HSA_OVERRIDE_GFX_VERSION ", InvalidOverride),
    ("does not support xnack mode query", RuntimeWarning),
    ("must assume xnack is disabled", RuntimeWarning),
    ("Windows driver is old", RuntimeWarning),
    ("amdgpu.ids", NameTableMissing),
    ("dlerror: ", LibraryMissing),
    ("cannot open shared object file", LibraryMissing),
    (BUILD_LOG, BuildFailed),
    ("BUILD LOG", BuildFailed),
    ("-mesa-mesa3d.bc", BuildFailed),
    ("ERROR: clBuildProgram(", BuildFailed),
    ("ERROR: clCreate", BuildFailed),
    ("ERROR: clGetKernel", BuildFailed),
    ("() failed (-", BuildFailed),
    (" : error -", OpenclCallFailed),
    ("Memory access fault by GPU", Crashed),
];

static NOTICES: LazyLock<(Vec<Notice>, AhoCorasick)> = LazyLock::new(|| {
    let rocminfo = ROCMINFO.iter().map(|&(phrase, lead, code)| Notice {
        phrase,
        tool: Some(Tool::Rocminfo),
        code,
        lead,
    });
    let complaint =
        |tool, lead| move |&(phrase, code)| Notice { phrase, tool, code: Some(code), lead };
    let clinfo = CLINFO.iter().map(complaint(Some(Tool::Clinfo), Lead::Nothing));
    let incidental = INCIDENTAL.iter().map(complaint(None, Lead::Anything));
    let notices: Vec<_> = rocminfo.chain(clinfo).chain(incidental).collect();
    let phrases = phrases(notices.iter().map(|notice| notice.phrase));
    (notices, phrases)
});

/// The message that the line is, and what follows its phrase. Prose that quotes one is none.
pub fn recognise(text: &str) -> Option<(&'static Notice, &str)> {
    let (notices, phrases) = &*NOTICES;
    let found = phrases.find(text)?;
    let notice = &notices[found.pattern().as_usize()];
    let (head, tail) = (text[..found.start()].trim_end(), &text[found.end()..]);
    let (before_word, word) = head.rsplit_once(' ').unwrap_or(("", head));

    let fits = match notice.lead {
        Lead::Nothing => is_log_prefix(head),
        Lead::OneWord if notice.is_about_module() => {
            is_log_prefix(before_word) && matches!(word, "ROCk" | "OCk" | "ROCm")
        }
        Lead::OneWord => is_log_prefix(before_word) && !word.is_empty() && tail.contains("group"),
        Lead::Anything if notice.code == Some(InvalidOverride) => tail.ends_with("is invalid"),
        Lead::Anything => true,
    };
    fits.then_some((notice, tail))
}

/// Nothing, `[job-7]` or `rocminfo[12]:`. A failed run can be a single line, which has no
/// neighbour for `transcript` to learn its prefix from.
fn is_log_prefix(head: &str) -> bool {
    head.is_empty() || head.trim_end_matches(':').ends_with([']', '|'])
}

impl Notice {
    /// Whether it is a run's first line: `ROCk module is loaded`, or one of its alternatives.
    pub fn is_about_module(&self) -> bool {
        self.phrase.starts_with("module ") || self.phrase == WSL
    }
}
