//! Decodes saved mails and mailboxes.

use std::borrow::Cow;
use std::sync::LazyLock;

use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::mailbox::mbox::MessageIterator;
use mail_parser::{Encoding, MessageParser, MimeHeaders};
use memchr::memmem;
use regex::bytes::Regex;

/// The text of a mail, under its sender and subject, and what was attached to it.
pub struct Mail {
    pub body: Vec<u8>,
    /// Each has its file name. A forwarded mail is one of them.
    pub attachments: Vec<(String, Vec<u8>)>,
}

/// The mails of a mailbox in mbox format, or `None` for any other text.
pub fn mailbox(text: &[u8]) -> Option<impl Iterator<Item = Vec<u8>>> {
    let after_envelope = text.strip_prefix(b"From ")?.splitn(2, |byte| *byte == b'\n').nth(1)?;
    let mails = MessageIterator::new(text).flatten().map(|mail| mail.unwrap_contents());
    starts_with_headers(after_envelope).then_some(mails)
}

/// `None` for a text that can be read as it stands: one that is no mail, or has nothing encoded.
pub fn decode(text: &[u8]) -> Option<Mail> {
    if !starts_with_headers(text) || !may_be_encoded(text) {
        return None;
    }
    let text = without_nesting(text);
    let mail = MessageParser::default().parse(&*text)?;
    let is_packed = |part: &mail_parser::MessagePart| {
        part.encoding != Encoding::None
            || part.content_type().is_some_and(|kind| kind.ctype() == "x-message")
    };
    if !mail.parts.iter().any(is_packed) {
        return None;
    }
    let sender = mail.from().and_then(|from| from.first()?.address());
    let headers = [("From", sender), ("Subject", mail.subject())];
    let headers = headers.into_iter().filter_map(|(name, it)| Some(format!("{name}: {}\n", it?)));
    let bodies = (0..mail.text_body_count()).filter_map(|index| mail.body_text(index));
    let body: String = headers.chain(bodies.map(|body| format!("\n{body}\n"))).collect();
    let attachments = (1..).zip(mail.attachments()).map(|(number, part)| {
        let name = part.attachment_name().map_or(format!("attachment-{number}"), str::to_owned);
        (name, part.contents().to_vec())
    });
    Some(Mail { body: body.into_bytes(), attachments: attachments.collect() })
}

/// Decodes the source of a mail that was pasted into another text. The header's words alone prove
/// nothing, so a line after them must also end in the `=` with which quoted-printable wraps lines.
pub fn decode_pasted_part(mut text: Vec<u8>) -> Vec<u8> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        let header = r"(?im-u)^content-transfer-encoding: quoted-printable\r?\n";
        Regex::new(&format!(r"{header}(?:.+\n)*?\r?\n((?s:.*[^=\s] ?=\r?\n.*))")).expect("valid")
    });
    let part = may_be_encoded(&text).then(|| PART.captures(&text)?.get(1)).flatten();
    if let Some((start, decoded)) =
        part.and_then(|part| Some((part.start(), quoted_printable_decode(part.as_bytes())?)))
    {
        text.splice(start.., decoded);
    }
    text
}

/// A quick test that spares dumps and sweeps a closer look.
pub fn may_be_encoded(text: &[u8]) -> bool {
    [&b"ncoding:"[..], b"/rfc822"].iter().any(|mark| memmem::find(text, mark).is_some())
}

/// Whether the first paragraph is all lines such as `Subject: No GPU`, and their continuations.
/// mail-parser would take any first paragraph for headers, and so lose a dump.
fn starts_with_headers(text: &[u8]) -> bool {
    let is_header = |line: &[u8]| {
        let name = line.iter().take_while(|byte| byte.is_ascii_graphic() && **byte != b':').count();
        name > 0 && line.get(name) == Some(&b':')
    };
    let lines = text.split(|byte| *byte == b'\n');
    let mut paragraph = lines.take_while(|line| !line.trim_ascii().is_empty());
    paragraph.next().is_some_and(is_header)
        && paragraph.all(|line| is_header(line) || line[0].is_ascii_whitespace())
}

/// Makes each enclosed mail an ordinary attachment. mail-parser would follow them to any depth, and
/// overflow the stack.
fn without_nesting(text: &[u8]) -> Cow<'_, [u8]> {
    static ENCLOSING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?im-u)^(content-type\s*:\s*(?:multipart/)?)(message/(?:rfc822|global)|digest)",
        )
        .expect("valid")
    });
    ENCLOSING.replace_all(text, b"${1}x-$2")
}
