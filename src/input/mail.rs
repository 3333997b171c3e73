//! Reads a saved mail as an archive of its text and its attachments.

use std::ops::ControlFlow::{self, Continue};

use mail_parser::{Encoding, MessageParser, MimeHeaders};

use super::archive::{member, member_origin};
use super::unpack::StreamInfo;
use super::{Item, Origin, Problem, Visit};

/// How a mail's parts were encoded for the journey, if the text is one and any was.
fn transfer_encoding(text: &[u8]) -> Option<Encoding> {
    /// A mail has said so by then, and a sweep need not be searched to its end.
    const HEAD_BYTES: usize = 1 << 20;
    const HEADERS: [(&[u8], Encoding); 2] = [
        (b"content-transfer-encoding: quoted-printable", Encoding::QuotedPrintable),
        (b"content-transfer-encoding: base64", Encoding::Base64),
    ];
    let head = &text[..text.len().min(HEAD_BYTES)];
    memchr::memmem::find_iter(head, b"ncoding: ").find_map(|at| {
        let line = &head[at.saturating_sub("content-transfer-e".len())..];
        HEADERS.iter().find_map(|(header, encoding)| {
            line.get(..header.len())?.eq_ignore_ascii_case(header).then_some(*encoding)
        })
    })
}

/// Visits the text's parts if it is an encoded mail, and else the text.
pub fn unpack(text: Vec<u8>, origin: Origin, stream: StreamInfo, visit: Visit) -> ControlFlow<()> {
    let encoding = transfer_encoding(&text);
    let mail = encoding
        .and_then(|_| MessageParser::default().parse(&text))
        .filter(|mail| mail.parts.iter().any(|part| part.encoding != Encoding::None));
    let Some(mail) = mail else {
        if encoding == Some(Encoding::QuotedPrintable) {
            let reason =
                "part of a mail in quoted-printable; save the whole mail, or only its text";
            return visit(Item::Problem(Problem::skipped(&origin.source, reason)));
        }
        return visit(Item::Text(origin, text));
    };
    // The mail's own name, and not a part's, is the host's.
    let stream = StreamInfo { is_named: false, ..stream };
    let bodies = (0..mail.text_body_count()).filter_map(|index| mail.body_text(index));
    let body = bodies.collect::<Vec<_>>().join("\n");
    let source = format!("{}!/body", origin.source);
    visit(Item::Text(Origin { source, ..origin.clone() }, body.into_bytes()))?;
    for (number, part) in (1..).zip(mail.attachments()) {
        let name = part.attachment_name().map_or(format!("attachment-{number}"), str::to_owned);
        let origin = member_origin(&origin, stream, name.as_bytes(), None);
        let mut contents = part.contents();
        let size = contents.len() as u64;
        member(&mut contents, size, stream, &origin, visit)?;
    }
    Continue(())
}
