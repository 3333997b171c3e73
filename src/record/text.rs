//! gpudb's own sentences, with what they take from a machine kept apart from the fixed words.

use std::fmt;

use serde::{Serialize, Serializer};

/// A template and its arguments. Redaction changes the arguments and never the fixed words.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Text(Vec<Part>);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Part {
    Fixed(&'static str),
    Argument(Argument, String),
}

/// Where an argument comes from, which decides how much of it may be made public.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Argument {
    /// A number, a version, a date, a PCI address or a cell of gpudb's own tables.
    Figure,
    /// A value that a reader typed, such as a model's name or a UUID.
    Value,
    /// One host's name.
    Host,
    /// What a program printed, in its own words.
    Quote,
    /// A name that the site chose, such as that of a class or of a group of users.
    Private,
}

impl Argument {
    pub fn of(self, text: impl ToString) -> Text {
        Text(vec![Part::Argument(self, text.to_string())])
    }
}

/// What can fill a hole of a template. A plain string is taken for a [`Argument::Value`].
pub trait ToText {
    fn to_text(&self) -> Text;
}

/// Fills a template as `format!` does: `text!("{model} has {count} errors", model, count = 2)`.
macro_rules! text {
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
    ($template:literal $(, $name:ident $(= $value:expr)?)+ $(,)?) => {{
        // This makes the compiler check that the holes and the arguments agree.
        let _ = format_args!(concat!($template) $(, $name = "")+);
        let arguments = [$((
            stringify!($name),
            $crate::record::ToText::to_text(&$crate::record::text!(@value $name $($value)?)),
        )),+];
        $crate::record::Text::fill($template, |hole| {
            arguments.iter().find(|(name, _)| *name == hole).map(|(_, filling)| filling.clone())
        })
    }};
}
pub(crate) use text;

impl Text {
    /// Braces for which `argument` has nothing stay as they are, as in `${HOME}`.
    pub fn fill(template: &'static str, argument: impl Fn(&str) -> Option<Self>) -> Self {
        let (mut parts, mut done) = (Vec::new(), 0);
        for (start, _) in template.match_indices('{') {
            let Some((name, _)) = template[start + 1..].split_once('}') else { break };
            if let Some(filling) = argument(name) {
                parts.push(Part::Fixed(&template[done..start]));
                parts.extend(filling.0);
                done = start + name.len() + "{}".len();
            }
        }
        parts.push(Part::Fixed(&template[done..]));
        Self(parts)
    }

    /// Leaves out the empty items.
    pub fn join(items: impl IntoIterator<Item = impl ToText>, separator: &'static str) -> Self {
        let mut parts = Vec::new();
        for item in items.into_iter().map(|item| item.to_text()).filter(|item| !item.is_empty()) {
            parts.extend((!parts.is_empty()).then_some(Part::Fixed(separator)));
            parts.extend(item.0);
        }
        Self(parts)
    }

    /// Adds a further sentence, unless that is empty.
    pub fn then(self, sentence: impl Into<Self>) -> Self {
        Self::join([self, sentence.into()], " ")
    }

    pub fn is_empty(&self) -> bool {
        self.pieces().all(str::is_empty)
    }

    pub fn map_arguments(&self, mut change: impl FnMut(Argument, &str) -> String) -> Self {
        let part = |part: &Part| match part {
            Part::Argument(kind, text) => Part::Argument(*kind, change(*kind, text)),
            fixed => fixed.clone(),
        };
        Self(self.0.iter().map(part).collect())
    }

    fn pieces(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|part| match part {
            Part::Fixed(text) => *text,
            Part::Argument(_, text) => text,
        })
    }
}

impl From<&'static str> for Text {
    fn from(words: &'static str) -> Self {
        Self(vec![Part::Fixed(words)])
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces().try_for_each(|piece| f.write_str(piece))
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl ToText for Text {
    fn to_text(&self) -> Text {
        self.clone()
    }
}

impl<T: ToText + ?Sized> ToText for &T {
    fn to_text(&self) -> Text {
        T::to_text(self)
    }
}

impl<T: ToText> ToText for Option<T> {
    fn to_text(&self) -> Text {
        self.as_ref().map(T::to_text).unwrap_or_default()
    }
}

/// Lets values of these types fill a hole, as arguments of one kind.
macro_rules! arguments {
    ($kind:ident: $($type:ty),+) => {$(
        impl $crate::record::ToText for $type {
            fn to_text(&self) -> $crate::record::Text {
                $crate::record::Argument::$kind.of(self)
            }
        }
    )+};
}
pub(crate) use arguments;

arguments!(Value: str, String);
arguments!(Figure: u32, u64, usize, super::Tool);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_arguments_can_be_changed() {
        let (host, count) = (Argument::Host.of("has"), 2_u64);
        let sentence = text!("{host} has {count} of {model}", host, count, model = "{count}");
        assert_eq!(sentence.to_string(), "has has 2 of {count}");
        let kinds = sentence.map_arguments(|kind, _| format!("{kind:?}"));
        assert_eq!(kinds.to_string(), "Host has Figure of Value");
    }

    #[test]
    fn other_braces_and_empty_sentences_do_no_harm() {
        let filled = Text::fill("${HOME} {a} {", |name| (name == "a").then(|| "b".into()));
        assert_eq!(filled.then("").then("Go.").to_string(), "${HOME} b { Go.");
    }
}
