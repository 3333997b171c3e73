//! The fixed words of each pattern in `data/`. Parsing hundreds of patterns would otherwise take
//! most of the time in which one ticket is checked.

use std::collections::BTreeSet;
use std::fs;

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind};

/// The start of a longer phrase is as rare, and is quicker to index.
const LONGEST_PHRASE: usize = 16;

/// The code for `observe::pattern::PREPARED`.
pub fn code() -> String {
    let patterns: BTreeSet<_> = of_messages().chain(of_problems()).collect();
    let row = |text: &String| {
        let expression = forgiving(text);
        let phrases: Vec<_> = phrases(&expression).iter().map(|it| format!("&{it:?}")).collect();
        format!("({text:?}, {expression:?}, &[{}]),\n", phrases.join(", "))
    };
    format!("[{}]", patterns.iter().map(row).collect::<String>())
}

fn files(folder: &str, extension: &str) -> impl Iterator<Item = String> {
    let paths = fs::read_dir(folder).expect("the folder is there").flatten().map(|it| it.path());
    let tables = paths.filter(move |path| path.extension().is_some_and(|it| it == extension));
    tables.map(|path| fs::read_to_string(path).expect("a table is UTF-8"))
}

/// The columns `after` and `pattern`.
fn of_messages() -> impl Iterator<Item = String> {
    let tables = files("data/messages", "tsv");
    tables.filter(|table| table.contains("\nkind\tplace\tafter\tpattern\t")).flat_map(|table| {
        let rows = table.lines().filter(|line| !line.starts_with('#') && !line.is_empty()).skip(1);
        let cells = rows.flat_map(|row| row.split('\t').skip(2).take(2));
        Vec::from_iter(cells.filter(|cell| !cell.is_empty()).map(str::to_owned))
    })
}

/// What stands between the slashes of a condition, as in `not said /No space left/`.
fn of_problems() -> impl Iterator<Item = String> {
    files("data/problems", "toml").flat_map(|text| {
        let file: toml::Table =
            text.parse().unwrap_or_else(|error| panic!("data/problems: {error}"));
        let problems = file["problem"].as_array().into_iter().flatten();
        let conditions = problems.filter_map(|problem| problem.get("when")?.as_array()).flatten();
        let patterns =
            conditions.filter_map(|it| it.as_str()?.split_once('/')?.1.strip_suffix('/'));
        Vec::from_iter(patterns.map(str::to_owned))
    })
}

/// A selection with the mouse often misses the first letter, as in `ocBLAS error: ...`. So a
/// pattern that begins with a long word may do without that letter at the start of a line.
fn forgiving(text: &str) -> String {
    const LONG_WORD: usize = 6;
    match text.as_bytes().get(..LONG_WORD) {
        Some(word) if word.iter().all(u8::is_ascii_alphabetic) => {
            format!("(?:{}|^){}", &text[..1], &text[1..])
        }
        _ => text.to_owned(),
    }
}

/// None for a pattern with no fixed words, which only the answer to an `after` may be.
fn phrases(expression: &str) -> BTreeSet<Vec<u8>> {
    let in_one_case = expression.replace("(?i)", "").replace("(?i:", "(?:");
    let parsed = ParserBuilder::new().unicode(false).utf8(false).build().parse(&in_one_case);
    let phrases = required_phrases(&parsed.unwrap_or_else(|error| panic!("{error}")));
    phrases
        .iter()
        .flatten()
        .map(|it| it[..it.len().min(LONGEST_PHRASE)].to_ascii_lowercase())
        .collect()
}

/// `amdgpu.*(?:ring \w+ timeout|hang)` gives `amdgpu`, the choice whose shortest phrase is longest.
fn required_phrases(hir: &Hir) -> Option<Vec<Vec<u8>>> {
    match hir.kind() {
        HirKind::Literal(literal) => Some(vec![literal.0.to_vec()]),
        HirKind::Capture(group) => required_phrases(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => required_phrases(&repeated.sub),
        HirKind::Alternation(choices) => {
            Some(choices.iter().map(required_phrases).collect::<Option<Vec<_>>>()?.concat())
        }
        HirKind::Concat(parts) => {
            let shortest = |phrases: &Vec<Vec<u8>>| phrases.iter().map(Vec::len).min();
            parts.iter().filter_map(required_phrases).max_by_key(shortest)
        }
        _ => None,
    }
}
