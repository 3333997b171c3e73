//! Finds which file imports from which, following re-exports to the file that defines an item.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

/// The source files by their module's path, such as `render::html`.
pub struct Modules(BTreeMap<String, Module>);

#[derive(Default)]
struct Module {
    /// The path behind each name that a `use` brings in, whether or not it is `pub`.
    names: BTreeMap<String, String>,
    /// The paths that the file's own code uses. Merely re-exporting an item is not using it.
    paths: Vec<String>,
}

impl Modules {
    pub fn new(sources: impl IntoIterator<Item = (String, String)>) -> Self {
        let [comment, statement, path] =
            [r"(?m)^ *//.*", r"(?m)^(pub\S* )?use ([^;]+);", r"\w+(::\w+)*"]
                .map(|pattern| Regex::new(pattern).unwrap());
        let read = |source: &str| {
            let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let code = comment.replace_all(code, "");
            let mut module = Module::default();
            for found in statement.captures_iter(&code) {
                for used in expand(&found[2]) {
                    let (used, alias) = used.split_once(" as ").unwrap_or((&used, &used));
                    let name = alias.rsplit("::").next().unwrap();
                    module.names.insert(name.to_owned(), used.to_owned());
                    module.paths.extend(found.get(1).is_none().then(|| used.to_owned()));
                }
            }
            let code = statement.replace_all(&code, "");
            let is_type = |word: &str| word.starts_with(char::is_uppercase);
            let paths = path.find_iter(&code).map(|found| found.as_str());
            module
                .paths
                .extend(paths.filter(|it| it.contains("::") || is_type(it)).map(Into::into));
            module
        };
        Self(sources.into_iter().map(|(name, source)| (name, read(&source))).collect())
    }

    /// Each module with each other module that it imports from.
    pub fn imports(&self) -> BTreeSet<(String, String)> {
        let pairs = self.0.iter().flat_map(|(from, module)| {
            module.paths.iter().map(|path| (from.clone(), self.resolve(from, path)))
        });
        pairs.filter(|(from, to)| from != to && !to.is_empty()).collect()
    }

    /// The module that defines what `path` names within `from`. That is `from` for another crate's.
    fn resolve(&self, from: &str, path: &str) -> String {
        let mut here = from.to_owned();
        for segment in path.split("::") {
            if let Some(next) = self.enter(&here, segment) {
                here = next;
                continue;
            }
            let import = self.0.get(&here).and_then(|module| module.names.get(segment));
            let is_ours =
                |path: &&String| self.enter(&here, path.split("::").next().unwrap()).is_some();
            let Some(import) = import.filter(is_ours) else { break };
            here = self.resolve(&here, import);
            // What follows an item, as in `Status::Failed`, belongs to the item.
            if !here.ends_with(segment) {
                break;
            }
        }
        here
    }

    /// The module that one segment of a path leads to from `here`, if it names one.
    fn enter(&self, here: &str, segment: &str) -> Option<String> {
        let child = format!("{here}::{segment}").trim_start_matches("::").to_owned();
        match segment {
            "crate" => Some(String::new()),
            "super" => Some(here.rsplit_once("::").map_or("", |(parent, _)| parent).to_owned()),
            _ => self.0.contains_key(&child).then_some(child),
        }
    }
}

/// `a::{self, b::{c, d}}` gives `a`, `a::b::c` and `a::b::d`.
fn expand(tree: &str) -> Vec<String> {
    let Some((prefix, rest)) = tree.trim().split_once('{') else {
        return vec![tree.trim().to_owned()];
    };
    let mut depth = 0;
    let branches = rest.strip_suffix('}').unwrap().split(|mark| {
        depth += i32::from(mark == '{') - i32::from(mark == '}');
        mark == ',' && depth == 0
    });
    let paths = branches.filter(|branch| !branch.trim().is_empty()).flat_map(expand);
    paths.map(|path| format!("{prefix}{path}").trim_end_matches("::self").to_owned()).collect()
}

#[test]
fn imports_are_seen_within_braces_and_through_re_exports() {
    let sources = [
        ("a", "mod inner;\npub use inner::Item;"),
        ("a::inner", "use anyhow::anyhow;\nfn f() { super::super::c::g() }"),
        ("b", "use crate::{\n    a::{Item as Other},\n    c::{self},\n};"),
        ("c", "// See crate::b.\nuse std::fmt;"),
    ];
    let imports = Modules::new(sources.map(|(name, text)| (name.into(), text.into()))).imports();
    let expected = [("a::inner", "c"), ("b", "a::inner"), ("b", "c")];
    assert_eq!(imports, expected.map(|(from, to)| (from.into(), to.into())).into());
}
