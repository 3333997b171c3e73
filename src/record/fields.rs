//! Named values, each with the line that printed it.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::{Key, Lookup, Value};

/// Most names come from the field table and cost no allocation.
pub type FieldName = Cow<'static, str>;

/// One named value of a dump.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    pub(crate) name: FieldName,
    pub(crate) value: Value,
    pub(crate) line: u32,
}

impl Field {
    /// Such as `cache.l1_bytes`, `CL_DEVICE_NAME`, or `raw.<label>` for a label that is not typed.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The typed value.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The physical line of the source that printed it, from 1.
    pub fn line(&self) -> u32 {
        self.line
    }
}

/// The value as people read it, with its unit: `192.0 GiB`.
impl std::fmt::Display for Field {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&super::units::show(&self.name, &self.value))
    }
}

/// The fields of a dump, platform or device, in printed order. They serialise as one map.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fields(pub(crate) Vec<Field>);

impl Fields {
    /// The value of the field with this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.field(name).map(Field::value)
    }

    /// The field with this name, if it is a number.
    pub fn get_int(&self, name: &str) -> Option<u64> {
        self.get(name)?.as_int()
    }

    /// The field with this name, if it is text.
    pub fn get_text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_text()
    }

    /// The field with this name, if it is yes or no.
    pub fn get_bool(&self, name: &str) -> Option<bool> {
        self.get(name)?.as_bool()
    }

    /// The items of the field with this name, if it is a list.
    pub fn get_list(&self, name: &str) -> Option<&[Value]> {
        self.get(name)?.as_list()
    }

    /// Every field.
    pub fn iter(&self) -> impl Iterator<Item = &Field> + Clone {
        self.0.iter()
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.0.iter().find(|field| field.name == name)
    }

    pub(crate) fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        let field = self.0.iter_mut().rfind(|field| field.name == name)?;
        Some(&mut field.value)
    }

    /// Adds a field. The caller knows that the name is new.
    pub(crate) fn push<T: Into<Value>>(&mut self, key: Key<T>, value: impl Into<T>, line: u32) {
        self.push_named(key.name.into(), value.into().into(), line);
    }

    /// Like [`Self::push`], for a name that is made at run time.
    pub(crate) fn push_named(&mut self, name: FieldName, value: Value, line: u32) {
        self.0.push(Field { name, value, line });
    }

    /// Adds a field unless it is there already.
    pub(crate) fn offer<T: Into<Value>>(&mut self, key: Key<T>, value: impl Into<T>, line: u32) {
        if !self.has(key) {
            self.push(key, value, line);
        }
    }

    /// Like [`Self::offer`], for a value that was read by its syntax and may be unknown.
    pub(crate) fn offer_value<T>(&mut self, key: Key<T>, value: Option<Value>, line: u32) {
        if let Some(value) = value.filter(|_| !self.has(key)) {
            self.push_named(key.name.into(), value, line);
        }
    }

    /// Works a field out from another, unless it is there already. It gets the other's line.
    pub(crate) fn derive<T: Into<Value>, From, V: Into<T>>(
        &mut self,
        key: Key<T>,
        from: Key<From>,
        convert: impl FnOnce(&Value) -> Option<V>,
    ) {
        let from = self.field(from.name);
        if let Some((value, line)) = from.and_then(|from| Some((convert(&from.value)?, from.line)))
        {
            self.offer(key, value, line);
        }
    }

    /// Gives a field the value and the line of another, unless it is there already.
    pub(crate) fn copy<T>(&mut self, key: Key<T>, from: Key<T>) {
        if let Some(from) = self.field(from.name).filter(|_| !self.has(key)) {
            self.0.push(Field { name: key.name.into(), ..from.clone() });
        }
    }
}

impl<'a> Lookup<'a> for &'a Fields {
    fn by_name(self, name: &str) -> Option<&'a Value> {
        self.get(name)
    }
}

impl IntoIterator for Fields {
    type Item = Field;
    type IntoIter = std::vec::IntoIter<Field>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Fields {
    type Item = &'a Field;
    type IntoIter = std::slice::Iter<'a, Field>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|field| (&field.name, &field.value)))
    }
}
