//! The inner crates word their advice for the command line. This rewords it for a library's caller.

const PHRASES: [(&str, &str); 13] = [
    ("pass `--legacy`", "turn `legacy` on"),
    (
        "pass `--target gfx942`, say,",
        "give a `target`, such as `gfx942`,",
    ),
    ("`--allow ", "allowing `"),
    ("`--fix`", "`fix`"),
    ("`as -c` makes", "the option `relocatable` gives"),
    (", or link with `-Bsymbolic`", ""),
    ("add the folder that holds it with `-I`", ""),
    ("`--keep-debug` lists it as bytes", ""),
    ("; `--editable` keeps those with unused bits as text", ""),
    ("`wavesmith dis`", "`disassemble`"),
    ("`wavesmith info`", "`info`"),
    ("`wavesmith extract`", "`extract`"),
    ("`wavesmith bundle`", "`bundle`"),
];

pub(crate) fn message(mut text: String) -> String {
    for (for_command, for_library) in PHRASES {
        if text.contains(for_command) {
            text = text.replace(for_command, for_library);
        }
    }
    text
}

/// Advice that only the command can follow is dropped.
pub(crate) fn help(text: Option<String>) -> Option<String> {
    text.map(message).filter(|it| !it.is_empty())
}
