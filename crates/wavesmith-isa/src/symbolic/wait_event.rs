//! What `s_wait_event` waits for, as LLVM 24 can spell it: `{export_ready: 1}`.

use crate::{Features, Target};
use wavesmith_text::{Cursor, Expressions, Fault};

pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    let field = match target.has(Features::GFX12) {
        true => "export_ready",
        false => "dont_wait_export_ready",
    };
    let mut value = 0;
    cursor.expect(b'{')?;
    if cursor.eat_name_and(field, b':') {
        value = expressions.constant_in(cursor, field, 0, 1)?;
    } else if cursor.peek() != b'}' {
        return Err(cursor.expected(&format!("`{field}:`")));
    }
    cursor.expect(b'}').map(|()| value)
}
