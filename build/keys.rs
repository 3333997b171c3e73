//! A constant for each row of the table of fields.

use std::fmt::Write;
use std::fs;

const TABLE: &str = "data/fields.tsv";

/// The code for `record::key`.
pub fn code() -> String {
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
