//! Finds lines that were written for the C preprocessor. To the assembler they are comments.

use memchr::{memchr_iter, memmem};

use crate::{Fault, Severity, Span, is_name_part, name};

const DIRECTIVES: [&[u8]; 5] = [b"if", b"ifdef", b"ifndef", b"define", b"include"];

/// The command that turns the file into plain source.
pub fn command(file: &str, defines: &[(String, i64)]) -> String {
    let defines = defines
        .iter()
        .map(|(name, value)| format!(" -D{name}={value}"));
    let (defines, stem) = (
        String::from_iter(defines),
        file.strip_suffix(".S").unwrap_or("plain"),
    );
    format!("cpp -P -x assembler-with-cpp{defines} {file} -o {stem}.pp.s")
}

/// The first such line. It is a trap in a `.S` file, which compilers do preprocess.
pub fn first_line(file: &str, text: &[u8], defines: &[(String, i64)]) -> Option<Fault> {
    let (mut searched, mut is_in_comment) = (0, false);
    let span = memchr_iter(b'#', text).find_map(|start| {
        let length = text[start + 1..]
            .iter()
            .take_while(|&&it| is_name_part(it))
            .count();
        DIRECTIVES
            .contains(&&text[start + 1..][..length])
            .then_some(())?;
        let before = text[..start].iter().rfind(|it| !b" \t".contains(it));
        before.is_none_or(|it| b"\n\r".contains(it)).then_some(())?;
        let since = &text[std::mem::replace(&mut searched, start)..start];
        let [opened, closed] = [b"/*", b"*/"].map(|mark| memmem::rfind(since, mark));
        is_in_comment = if opened == closed {
            is_in_comment
        } else {
            opened > closed
        };
        (!is_in_comment).then(|| Span::new(start, start + 1 + length))
    })?;
    let severity = if file.ends_with(".S") {
        Severity::Trap
    } else {
        Severity::Warning
    };
    let message = "this line is for the C preprocessor, and the assembler skips it as a comment";
    let help = format!(
        "use `.if`, `.set` and `.include`, or run `{}` first",
        command(file, defines)
    );
    Some(Fault::new(severity, name::PREPROCESSOR_LINE, span, message).with_help(help))
}
