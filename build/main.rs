//! Writes the code that follows from the tables in `data/`.

mod keys;
mod patterns;

use std::path::Path;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=data");
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    for (name, code) in [("keys.rs", keys::code()), ("patterns.rs", patterns::code())] {
        fs::write(Path::new(&folder).join(name), code).expect("cargo's folder is writable");
    }
}
