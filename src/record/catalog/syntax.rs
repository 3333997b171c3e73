//! How the values of fields are printed, and the types that they are read as.

use serde::Deserialize;

use crate::record::spelled_enum;

spelled_enum! {
    pub enum Type {
        Bool = "boolean",
        Int = "integer",
        Text = "text",
        List = "list",
    }
}

/// How a printed value is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Bool,
    /// Decimal or hexadecimal, with any unit or restatement after it.
    Int,
    /// An integer in units of 1024 bytes.
    Kib,
    /// Like `Kib`, but in bytes when it is 1024 or more.
    L1,
    /// A decimal number of GiB, kept in bytes.
    Gib,
    /// A decimal number of MHz, kept in Hz.
    Megahertz,
    /// An integer that can exceed 2^53, kept as text.
    Digits,
    Text,
    Uuid,
    Address,
    /// An OpenCL version packed into one number, kept as `3.0.0`.
    Version,
    /// One constant of the named family.
    Choice(&'static str),
    /// Any number of constants of the named family.
    Flags(&'static str),
    Words,
    Ints,
    /// Names with packed versions, kept as `name:1.0.0`.
    Versioned,
}

impl Syntax {
    pub(super) fn from_cell<D: serde::Deserializer<'static>>(cell: D) -> Result<Self, D::Error> {
        let cell = <&str>::deserialize(cell)?;
        Ok(match cell.split_once(':').unwrap_or((cell, "")) {
            ("bool", _) => Self::Bool,
            ("int", _) => Self::Int,
            ("kib", _) => Self::Kib,
            ("gib", _) => Self::Gib,
            ("l1", _) => Self::L1,
            ("megahertz", _) => Self::Megahertz,
            ("digits", _) => Self::Digits,
            ("text", _) => Self::Text,
            ("uuid", _) => Self::Uuid,
            ("address", _) => Self::Address,
            ("version", _) => Self::Version,
            ("choice", family) => Self::Choice(family),
            ("flags", family) => Self::Flags(family),
            ("words", _) => Self::Words,
            ("ints", _) => Self::Ints,
            ("versioned", _) => Self::Versioned,
            _ => return Err(serde::de::Error::custom(format!("unknown syntax `{cell}`"))),
        })
    }

    pub fn value_type(self) -> Type {
        use Syntax::*;
        match self {
            Bool => Type::Bool,
            Int | Kib | Gib | L1 | Megahertz => Type::Int,
            Digits | Text | Uuid | Address | Version | Choice(_) => Type::Text,
            Flags(_) | Words | Ints | Versioned => Type::List,
        }
    }
}
