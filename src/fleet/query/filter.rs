//! Field names as users type them, and conditions such as `compute_units>=60`.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Result, anyhow, bail};
use globset::{GlobBuilder, GlobMatcher};

use crate::machine::{Component, Configuration};
use crate::record::catalog::{self, Class, Type};
use crate::record::{Value, key, units};

/// Short names that people guess.
const ALIASES: [(&str, &str); 5] = [
    ("gpus", key::GPU_COUNT.name),
    ("target", key::ISA.name),
    ("memory", key::MEMORY_BYTES.name),
    ("ram", key::RAM_BYTES.name),
    ("driver", key::DRIVER_VERSION.name),
];

/// The fields that can be named: the table's, and those that only the machines at hand have.
pub struct FieldList(BTreeSet<String>);

impl FieldList {
    pub fn of<'a>(configurations: impl IntoIterator<Item = &'a Configuration>) -> Self {
        let mut names: BTreeSet<&str> = catalog::all()
            .iter()
            .map(|spec| spec.name)
            .filter(|name| !name.contains('*'))
            .collect();
        for component in
            configurations.into_iter().flat_map(|configuration| &configuration.components)
        {
            names.extend(
                component
                    .shared
                    .iter()
                    .map(|(name, _)| &**name)
                    .chain(component.own.iter().map(|name| &**name)),
            );
        }
        Self(names.into_iter().map(str::to_owned).collect())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// The field that a user means, or an error that suggests one.
    pub fn resolve(&self, typed: &str) -> Result<String> {
        let typed = typed.trim();
        if let Some(label) = typed.strip_prefix(catalog::RAW) {
            return Ok(catalog::raw_name(label));
        }
        if self.0.contains(typed)
            || catalog::spec(typed).is_some()
            || typed.starts_with(catalog::TAG)
        {
            return Ok(typed.to_owned());
        }
        let alias = ALIASES.iter().find(|(alias, _)| *alias == typed).map(|(_, name)| *name);
        if let Some(name) =
            alias.or_else(|| self.names().find(|name| name.eq_ignore_ascii_case(typed)))
        {
            return Ok(name.to_owned());
        }
        bail!(
            "no field is named `{typed}`{}; `gpudb fields` lists them",
            suggest(typed, self.names())
        )
    }
}

/// ` (did you mean ...?)` with the nearest names, or nothing if none is near.
pub fn suggest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> String {
    const NEAR: f64 = 0.8;
    let typed = typed.to_lowercase();
    let score = |name: &str| {
        let name = name.to_lowercase();
        strsim::jaro_winkler(&typed, &name).max(if name.contains(&typed) { NEAR } else { 0.0 })
    };
    let mut near: Vec<_> =
        names.map(|name| (score(name), name)).filter(|(score, _)| *score >= NEAR).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    near.dedup();
    let near: Vec<_> = near.iter().take(3).map(|(_, name)| format!("`{name}`")).collect();
    if near.is_empty() { String::new() } else { format!(" (did you mean {}?)", near.join(" or ")) }
}

/// A pattern that ignores case and matches a whole name.
pub fn glob(pattern: &str) -> Result<GlobMatcher> {
    Ok(GlobBuilder::new(pattern).case_insensitive(true).build()?.compile_matcher())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    More,
    AtLeast,
    Contains,
    Lacks,
}

/// Longer spellings come first.
const OPERATORS: [(&str, Operator); 9] = [
    ("!=", Operator::NotEqual),
    ("!~", Operator::Lacks),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("==", Operator::Equal),
    ("=", Operator::Equal),
    ("<", Operator::Less),
    (">", Operator::More),
    ("~", Operator::Contains),
];

#[derive(Debug, Clone)]
pub struct Condition {
    pub field: String,
    pub operator: Operator,
    pub wanted: Value,
    /// As it was typed, operator included.
    spelling: String,
}

impl Condition {
    pub fn parse(text: &str, fields: &FieldList) -> Result<Self> {
        let usage = || {
            anyhow!(
                "`{text}` is not FIELD OP VALUE, such as compute_units>=60; OP is one of = != < <= \
                 > >= ~ !~"
            )
        };
        let (field, rest) = text.split_at(text.find(['!', '<', '>', '=', '~']).ok_or_else(usage)?);
        let (typed, operator) = OPERATORS
            .iter()
            .find_map(|(sign, operator)| Some((rest.strip_prefix(sign)?, *operator)))
            .ok_or_else(usage)?;
        let field = fields.resolve(field)?;
        let typed = typed.trim().trim_matches(['"', '\'']);
        let unit = catalog::spec(&field).map_or("", |spec| spec.unit);
        let wanted = match catalog::spec(&field).map(|spec| spec.syntax.value_type()) {
            _ if typed.is_empty() => return Err(usage()),
            _ if matches!(operator, Operator::Contains | Operator::Lacks) => typed.into(),
            Some(Type::Int) => units::quantity(typed, unit)
                .ok_or_else(|| {
                    let examples = units::examples(unit);
                    anyhow!("{field} is a number such as {examples}, and `{typed}` is not")
                })?
                .into(),
            Some(Type::Bool) => truth(typed)
                .ok_or_else(|| anyhow!("{field} is true or false, and `{typed}` is neither"))?
                .into(),
            _ => typed.into(),
        };
        Ok(Self { field, operator, wanted, spelling: rest.trim().to_owned() })
    }

    /// Like [`Self::holds`] for a field of `component`. A memory size within that component's
    /// tolerance of the wanted one is equal to it, since a 64 GiB card shows a little less.
    pub fn holds_on(&self, component: Component, value: &Value) -> bool {
        let is_near = |(size, wanted): (u64, u64)| {
            catalog::class(&self.field) == Class::Capacity
                && size.abs_diff(wanted) as f64 <= wanted as f64 * component.tolerance()
        };
        let is_equal = value.as_int().zip(self.wanted.as_int()).is_some_and(is_near);
        self.holds(if is_equal { &self.wanted } else { value })
    }

    /// For a list, `=` asks whether any item is the value, and `!=` whether none is.
    pub fn holds(&self, value: &Value) -> bool {
        let items = value.as_list().unwrap_or(std::slice::from_ref(value));
        let any = |test: fn(Ordering) -> bool| items.iter().any(|item| test(self.compare(item)));
        let contains =
            || value.to_string().to_lowercase().contains(&self.wanted.to_string().to_lowercase());
        match self.operator {
            Operator::Equal => any(Ordering::is_eq),
            Operator::NotEqual => !any(Ordering::is_eq),
            Operator::Less => any(Ordering::is_lt),
            Operator::AtMost => any(Ordering::is_le),
            Operator::More => any(Ordering::is_gt),
            Operator::AtLeast => any(Ordering::is_ge),
            Operator::Contains => contains(),
            Operator::Lacks => !contains(),
        }
    }

    fn compare(&self, value: &Value) -> Ordering {
        match (value, &self.wanted) {
            (Value::Int(_), Value::Int(_)) | (Value::Bool(_), Value::Bool(_)) => {
                value.cmp(&self.wanted)
            }
            _ => order_text(&self.field, &value.to_string(), &self.wanted.to_string()),
        }
    }
}

/// What was asked for: `8`, or `>=60`.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.spelling.trim_start_matches('=').trim_start())
    }
}

/// Orders text as people do, ignoring case: 1.9 before 1.13, and gfx906 before gfx90a and gfx1030.
pub fn order_text(field: &str, left: &str, right: &str) -> Ordering {
    let (left, right) = (left.to_lowercase(), right.to_lowercase());
    if field == key::ISA || field == key::NATIVE_ISA {
        (left.len(), left).cmp(&(right.len(), right))
    } else {
        alphanumeric_sort::compare_str(left, right)
    }
}

fn truth(typed: &str) -> Option<bool> {
    match typed.to_lowercase().as_str() {
        "true" | "yes" | "on" | "enabled" | "1" => Some(true),
        "false" | "no" | "off" | "disabled" | "0" => Some(false),
        _ => None,
    }
}
