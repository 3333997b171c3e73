//! Writes what follows from the tables and the source: a constant for each field, and the words
//! that a redacted report may quote.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use proc_macro2::{TokenStream, TokenTree};
use walkdir::WalkDir;

const TABLE: &str = "data/fields.tsv";

fn main() {
    write("keys.rs", keys());
    // A message that the grammar learns, or a new rule, is then quoted with no list to keep in step.
    let tools = [
        strings("src/grammar"),
        strings("src/observe"),
        cells(TABLE, &["labels"]),
        files("data/messages", "tsv").map(|table| cells(&table, &["pattern", "value"])).collect(),
        cells("data/opencl-constants.tsv", &[]),
        cells("data/pci-vendors.tsv", &["names"]),
    ];
    write("tool-words.txt", words(&tools.concat()));
    let steps = ["src/check", "src/fleet", "src/hardware", "src/machine", "src/record"];
    let rules = steps.map(strings).concat();
    let tables = files("data", "tsv").map(|table| cells(&table, &[]));
    write("rule-words.txt", words(&(rules + &tables.collect::<String>())));
}

fn write(name: &str, text: String) {
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join(name), text).expect("cargo's folder is writable");
}

/// A typed constant for each row of the table of fields, for `record::key`.
fn keys() -> String {
    let table = fs::read_to_string(TABLE).expect("the table of fields is readable");
    let rows = table.lines().filter(|line| !line.starts_with('#') && !line.is_empty()).skip(1);
    let (mut code, mut types) = (String::new(), Vec::new());
    for (index, row) in rows.enumerate() {
        let [name, _scope, syntax, ..] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{TABLE}: `{row}` has fewer than three columns");
        };
        // `firmware.sdma` gives FIRMWARE_SDMA, and `pool.*.size_bytes` gives POOL_SIZE_BYTES.
        let constant = name.replace(".*", "").replace('.', "_").to_uppercase();
        let rust_type = rust_type(syntax);
        writeln!(code, "pub const {constant}: Key<{rust_type}> = Key::new({index}, {name:?});")
            .expect("a string takes any text");
        types.push(rust_type);
    }
    code + &format!("#[cfg(test)] const RUST_TYPES: &[&str] = &{types:?};")
}

/// A test in `record::key` holds this to `Syntax::value_type`.
fn rust_type(syntax: &str) -> &'static str {
    match syntax.split(':').next().unwrap_or_default() {
        "bool" => "bool",
        "int" | "kib" | "gib" | "l1" | "megahertz" => "u64",
        "flags" | "words" | "names" | "ints" | "versioned" => "List",
        _ => "String",
    }
}

fn files(folder: &str, extension: &str) -> impl Iterator<Item = String> {
    println!("cargo::rerun-if-changed={folder}");
    let paths = WalkDir::new(folder).into_iter().flatten().map(|file| file.into_path());
    paths
        .filter(move |path| path.extension().is_some_and(|own| own == extension))
        .map(|path| path.display().to_string())
}

/// The string literals of a folder's code. Comments and tests are left out, as they make up names.
fn strings(folder: &str) -> String {
    let of_file = |path: String| {
        let source = fs::read_to_string(path).expect("the source is readable");
        let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
        let lines: Vec<_> = code.lines().filter(|line| !line.trim().starts_with("//")).collect();
        // If it is not valid Rust, the compiler says so better.
        lines.join("\n").parse().map(literals).unwrap_or_default()
    };
    files(folder, "rs").filter(|path| !path.ends_with("tests.rs")).map(of_file).collect()
}

fn literals(tokens: TokenStream) -> String {
    let of_token = |token| match token {
        TokenTree::Group(group) => literals(group.stream()),
        TokenTree::Literal(literal) if literal.to_string().contains('"') => format!("{literal} "),
        _ => String::new(),
    };
    tokens.into_iter().map(of_token).collect()
}

/// The cells of these columns. With none named, those of all but the made-up examples.
fn cells(table: &str, columns: &[&str]) -> String {
    let text = fs::read_to_string(table).expect("the tables are readable");
    let mut rows = text.lines().filter(|line| !line.starts_with('#') && !line.is_empty());
    let header: Vec<_> = rows.next().unwrap_or_default().split('\t').collect();
    let is_wanted =
        |column: &str| columns.contains(&column) || columns.is_empty() && column != "example";
    let cells = rows.flat_map(|row| row.split('\t').zip(&header));
    cells.filter(|(_, column)| is_wanted(column)).map(|(cell, _)| format!("{cell} ")).collect()
}

/// Each word once. An escape such as `\n` or `\d` separates two words, and `\.` is a dot.
fn words(text: &str) -> String {
    let text = format!(" {}", text.replace("\\.", "."));
    let pieces = text.split('\\').map(|piece| piece.get(1..).unwrap_or_default());
    let words: BTreeSet<_> = pieces.flat_map(str::split_whitespace).collect();
    Vec::from_iter(words).join("\n")
}
