//! Reads the tab-separated tables under `data/`, which are compiled in.

use serde::de::value::{BorrowedStrDeserializer, Error};
use serde::de::{Error as _, Visitor};
use serde::{Deserialize, Deserializer};

/// The rows of a table whose header has a column for each member of `T`. Further columns, such as
/// sources, are for people. An empty cell is `None`, and an integer may be written as `0x1002`.
///
/// Members may be `&'static str`, because the cells are never freed. So call this once for each
/// table, from a `LazyLock`.
///
/// # Panics
///
/// If a column is missing, a row has too few or too many cells, or a cell is not of its type.
pub fn rows<T: Deserialize<'static>>(table: &str) -> Vec<T> {
    read(table).unwrap_or_else(|error| {
        panic!("{error}, in the table that begins {:?}", table.lines().next().unwrap_or_default())
    })
}

fn read<T: Deserialize<'static>>(table: &str) -> Result<Vec<T>, Box<dyn std::error::Error>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .quoting(false)
        .comment(Some(b'#'))
        .from_reader(table.as_bytes());
    let header: &csv::StringRecord = Box::leak(Box::new(reader.headers()?.clone()));
    // Serde would take a missing column for a column of empty cells.
    let mut members: &[&str] = &[];
    T::deserialize(MemberNames(&mut members)).ok();
    if let Some(member) = members.iter().find(|member| !header.iter().any(|name| name == **member))
    {
        return Err(format!("the header lacks the column `{member}`").into());
    }
    let records = reader.records().collect::<Result<Vec<_>, _>>()?.leak();
    Ok(records.iter().map(|record| record.deserialize(Some(header))).collect::<Result<_, _>>()?)
}

/// A deserializer that only notes the names of a struct's members.
struct MemberNames<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for MemberNames<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("there is no data"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        members: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.0 = members;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// For `deserialize_with`: a cell such as `gfx900,gfx902`, whose items are read as text.
pub fn commas<'de, D: Deserializer<'de>, T: Deserialize<'de>>(cell: D) -> Result<Vec<T>, D::Error> {
    list(cell, ',')
}

/// Like [`commas`], for items that hold commas themselves and so are separated by `|`.
pub fn bars<'de, D: Deserializer<'de>, T: Deserialize<'de>>(cell: D) -> Result<Vec<T>, D::Error> {
    list(cell, '|')
}

fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    cell: D,
    separator: char,
) -> Result<Vec<T>, D::Error> {
    let items = <&str>::deserialize(cell)?.split(separator).filter(|item| !item.is_empty());
    items.map(|item| T::deserialize(BorrowedStrDeserializer::new(item))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    struct Row {
        id: u64,
        #[serde(borrow, deserialize_with = "commas")]
        names: Vec<&'static str>,
        units: Option<u64>,
    }

    #[test]
    fn columns_are_found_by_name_past_comments_and_quotes() {
        let table = "# Chips\nnames\tid\tunits\tsource\n\n\"a,b\t0x10\t\tweb\n# More\n\t2\t8\t\n";
        let expected = [
            Row { id: 16, names: vec!["\"a", "b"], units: None },
            Row { id: 2, names: vec![], units: Some(8) },
        ];
        assert_eq!(rows::<Row>(table), expected);
    }

    #[test]
    fn a_slip_in_a_table_is_an_error() {
        let error = |table| read::<Row>(table).unwrap_err().to_string();
        assert!(error("id\tnames\tunit\n1\ta\t8\n").contains("lacks the column `units`"));
        assert!(error("id\tnames\tunits\n1\ta\n").contains("record with 2 fields"));
        assert!(error("id\tnames\tunits\n1\ta\t8o\n").contains("invalid digit"));
    }
}
