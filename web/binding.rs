//! gpudb's core as a WebAssembly module, which `src/worker.js` calls.
//!
//! A call can pass only numbers, so texts go in and JSON comes out through one buffer.

use std::cell::RefCell;

use gpudb::{CheckedMachine, Fields, LimitExceeded};
use serde_json::{Value as Json, json};

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Gives the buffer this length, and returns its address.
#[unsafe(no_mangle)]
pub extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Replaces the text in the buffer with its diagnosis, and returns the length of that.
#[unsafe(no_mangle)]
pub extern "C" fn diagnose() -> usize {
    answer(|text| {
        let diagnosis = gpudb::diagnose(text)?;
        let components: Json = diagnosis.machines.iter().map(components).collect();
        Ok(json!({"diagnosis": diagnosis, "components": components}))
    })
}

/// Like [`diagnose`], for two texts that stand one after the other in the buffer.
#[unsafe(no_mangle)]
pub extern "C" fn compare(first_length: usize) -> usize {
    answer(|texts| {
        let (first, second) = texts.split_at(first_length);
        Ok(json!({"comparison": gpudb::compare(("first", first), ("second", second))?}))
    })
}

fn answer(work: impl Fn(&[u8]) -> Result<Json, LimitExceeded>) -> usize {
    BUFFER.with_borrow_mut(|buffer| {
        let json = work(buffer).unwrap_or_else(|limit| json!({"refusal": limit.to_string()}));
        *buffer = json.to_string().into_bytes();
        buffer.len()
    })
}

/// The fields of each device and then of the host, with their units, as people read them.
fn components(machine: &CheckedMachine) -> Json {
    let shown = |fields: &Fields| -> Json {
        fields.iter().map(|field| (field.name(), field.to_string())).collect()
    };
    machine.devices.iter().chain([&machine.fields]).map(shown).collect()
}
