//! A constant for each row of `data/fields.tsv`, such as [`COMPUTE_UNITS`] or [`FIRMWARE_SDMA`].
//!
//! Code names a field by its key, so a misspelt name, or text asked of a number, does not build.
//! `build/keys.rs` writes the constants.

#![allow(dead_code, reason = "most fields are only ever read by their label")]

use std::marker::PhantomData;

use super::catalog::{self, FieldSpec};
use super::{List, PciAddress, Value};

/// Names a field whose values are of the type `T`.
pub struct Key<T> {
    pub(crate) index: usize,
    pub name: &'static str,
    value_type: PhantomData<fn() -> T>,
}

impl<T> Key<T> {
    const fn new(index: usize, name: &'static str) -> Self {
        Self { index, name, value_type: PhantomData }
    }

    pub fn spec(self) -> &'static FieldSpec {
        &catalog::all()[self.index]
    }
}

// Deriving these would ask them of `T` too.
impl<T> Copy for Key<T> {}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> std::fmt::Debug for Key<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}

impl<T> PartialEq<Key<T>> for &str {
    fn eq(&self, key: &Key<T>) -> bool {
        *self == key.name
    }
}

impl<T> PartialEq<Key<T>> for String {
    fn eq(&self, key: &Key<T>) -> bool {
        self == key.name
    }
}

impl FieldSpec {
    pub fn is<T>(&self, key: Key<T>) -> bool {
        self.index == key.index
    }

    pub fn is_any<T>(&self, keys: &[Key<T>]) -> bool {
        keys.iter().any(|key| self.is(*key))
    }
}

/// Reads fields by their keys. An unknown value is `None`.
pub trait Lookup<'a>: Sized {
    /// For a name that is only known at run time, such as one that the user typed.
    fn by_name(self, name: &str) -> Option<&'a Value>;

    fn value<T>(self, key: Key<T>) -> Option<&'a Value> {
        self.by_name(key.name)
    }

    fn has<T>(self, key: Key<T>) -> bool {
        self.value(key).is_some()
    }

    fn text(self, key: Key<String>) -> Option<&'a str> {
        self.value(key)?.as_text()
    }

    fn int(self, key: Key<u64>) -> Option<u64> {
        self.value(key)?.as_int()
    }

    fn flag(self, key: Key<bool>) -> Option<bool> {
        self.value(key)?.as_bool()
    }

    fn pci_address(self) -> Option<PciAddress> {
        self.text(PCI_ADDRESS)?.parse().ok()
    }

    /// The items of a list; none when the field is unknown.
    fn words(self, key: Key<List>) -> impl Iterator<Item = &'a str> {
        self.value(key).into_iter().flat_map(Value::words)
    }
}

include!(concat!(env!("OUT_DIR"), "/keys.rs"));

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::catalog::Type;

    #[test]
    fn each_key_has_the_type_that_its_values_are_read_as() {
        let read_as = catalog::all().iter().map(|spec| match spec.syntax.value_type() {
            Type::Bool => "bool",
            Type::Int => "u64",
            Type::Text => "String",
            Type::List => "List",
        });
        assert_eq!(read_as.collect::<Vec<_>>(), RUST_TYPES);
        assert_eq!(FIRMWARE_SDMA.spec().name, "firmware.sdma");
    }
}
