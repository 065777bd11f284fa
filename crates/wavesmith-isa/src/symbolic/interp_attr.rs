//! An attribute and its channel, as in `attr3.y`. The value is `attribute | channel << 6`.

use crate::Target;
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

const CHANNELS: [u8; 4] = *b"xyzw";
const LAST_ATTRIBUTE: i64 = 32;

pub(crate) fn parse(
    cursor: &mut Cursor,
    _: &Target,
    _: &mut impl Expressions,
) -> Result<i64, Fault> {
    let name = cursor.peek_name();
    let (attribute, channel) =
        split(name).ok_or_else(|| cursor.expected("an attribute and channel such as `attr0.x`"))?;
    if attribute > LAST_ATTRIBUTE {
        let span = cursor.token_span();
        return Err(Fault::out_of_range(
            span,
            "the attribute",
            attribute,
            0,
            LAST_ATTRIBUTE,
        ));
    }
    cursor.advance(name.len());
    Ok(attribute | channel << 6)
}

fn split(name: &[u8]) -> Option<(i64, i64)> {
    let [digits @ .., b'.', channel] = name.strip_prefix(b"attr")? else {
        return None;
    };
    let channel = CHANNELS.iter().position(|known| known == channel)?;
    Some((str::from_utf8(digits).ok()?.parse().ok()?, channel as i64))
}

pub(crate) fn print(value: i64, _: &Target, out: &mut Vec<u8>) {
    out.text("attr");
    out.decimal(value & 63);
    out.extend([b'.', CHANNELS[(value >> 6 & 3) as usize]]);
}
