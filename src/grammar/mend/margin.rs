//! The width at which a text was wrapped. Lists of extensions are the longest lines of a dump,
//! and their names are unmistakable, so they show it.

use crate::grammar::label;
use crate::record::catalog::Syntax;
use crate::transcript::{self, Line};

#[derive(Debug, Clone, Copy)]
pub struct Margin {
    width: usize,
    /// Terminals cut anywhere, and mail between words.
    cuts_words: bool,
}

impl Margin {
    pub fn survey(text: &transcript::Transcript) -> Option<Self> {
        let mut margin: Option<Self> = None;
        let (mut widest_field, mut list_width) = (0, None);
        let read = transcript::read_lines(text, |line| {
            let continues = could_be_names(&line.text) && line.text.contains('_');
            if let Some(width) = list_width.filter(|_| continues) {
                let margin = margin.get_or_insert(Self { width, cuts_words: false });
                margin.width = margin.width.max(width);
                margin.cuts_words |= !begins_a_name(&line.text);
            }
            if label::leading(&line.text).is_some() {
                widest_field = widest_field.max(line.width);
            }
            let is_in_list = list_width.is_some() && continues || is_list(&line.text);
            list_width = is_in_list.then_some(line.width);
            Ok(())
        });
        // A field that is much wider shows that someone broke the list by hand.
        const SLACK: usize = 16;
        let margin =
            margin.filter(|margin| read.is_ok() && widest_field <= margin.width + SLACK)?;
        Some(if margin.cuts_words {
            margin
        } else {
            Self { width: widest_field.max(margin.width), ..margin }
        })
    }

    /// What to put between two lines, if the margin explains why the second began.
    pub fn glue(self, first: &Line, next: &Line) -> Option<&'static str> {
        if self.cuts_words {
            let is_within_word = first.width == self.width && first.padding + next.indent == 0;
            // A blank in the last column is often trimmed.
            let is_full = first.width == self.width || first.width + 1 == self.width;
            return is_full.then_some(if is_within_word { "" } else { " " });
        }
        let word = next.text.split(' ').next()?;
        let is_message = next.text.contains(": ") || next.text.ends_with(['!', '?']);
        let is_names = begins_a_name(&next.text) || !is_list(&first.text);
        (first.width + 1 + word.len() > self.width && !is_message && is_names).then_some(" ")
    }
}

pub fn is_list(text: &str) -> bool {
    label::leading(text).is_some_and(|line| {
        line.label.fields.iter().any(|spec| spec.syntax == Syntax::Words && spec.scope.is_clinfo())
    })
}

pub fn begins_a_name(text: &str) -> bool {
    text.starts_with("cl_") || text.starts_with("cles_")
}

/// Whether the text could be part of a list, of which the first and last name may be cut.
pub fn could_be_names(text: &str) -> bool {
    let is_name = |word: &str| word.contains('_') || "cles".starts_with(word);
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b';' | b' '))
        && text.split(' ').skip(1).all(is_name)
}
