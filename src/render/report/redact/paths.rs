//! Which parts of a path or a URL are the same for everyone.

use std::sync::LazyLock;

use regex::Regex;

use super::secrets::regex;
use super::words;

/// The folders that the system or ROCm fills.
static SYSTEM: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^/(?:dev|sys|proc|boot|etc|s?bin|lib\d*|usr|var/(?:lib/(?:dkms|dpkg|apt)|cache|crash))(?:/|$)",
        r"|^/opt/(?:rocm|amdgpu)|^[A-Za-z]:[\\/]+(?i:Program Files|Windows)",
    ))
});

/// A folder below which public software is installed or built, wherever it stands.
static SOFTWARE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"[\\/](?:(?:site|dist)-packages[\\/]+(?<package>[^\\/]+)|rocm-\d[\d.]*[\\/]|(?i:amd|aten|c10|ggml|rocm-libraries|rocm-systems|rocr-runtime|clr|rocclr|miopen|rocblas|hipblaslt|rccl|llvm-project)[\\/])",
    )
});

/// Where ROCm's users get their software.
static PUBLIC_SITE: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^(?:\w+://)?(?:(?:[a-z\d-]+\.)*(?:amd\.com|radeon\.com|pytorch\.org|pypi\.org|pythonhosted\.org",
        r"|ubuntu\.com|debian\.org|nvidia\.com|llvm\.org|kernel\.org)|github\.com(?:$|/(?i:rocm|pytorch|llvm)))(?:/|$)",
    ))
});

/// Splits a path into its private start, which may be empty, and the rest. Of
/// `/home/ann/app/libamdhip64.so`, the rest is `/libamdhip64.so`.
pub fn split(path: &str) -> (&str, &str) {
    // A header such as `hip/hip_runtime.h`.
    let is_header = path.ends_with(".h") && path.split('/').all(words::is_software);
    if is_header || SYSTEM.is_match(path) && !path.contains("/home/") {
        return ("", path);
    }
    let installed = SOFTWARE.captures_iter(path).find(|found| {
        found.name("package").is_none_or(|package| words::is_software(package.as_str()))
    });
    let file = path.rfind(['/', '\\']).filter(|at| {
        let name = &path[at + 1..];
        // `/home/ubuntu` ends in an account, and not in a file.
        words::is_software(name) && user(path) != Some(name)
    });
    path.split_at(installed.map(|found| found.get_match().start()).or(file).unwrap_or(path.len()))
}

/// The account whose home folder the path is in.
pub fn user(path: &str) -> Option<&str> {
    static HOME: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?:[\\/](?:home\d*|[Uu]sers)[\\/]+|^~)([^\\/]+)"));
    Some(HOME.captures(path)?.get(1)?.as_str())
}

/// The URL without its query, if it leads to a public site.
pub fn public_url(url: &str) -> Option<&str> {
    url.split(['?', '#']).next().filter(|url| PUBLIC_SITE.is_match(url))
}
