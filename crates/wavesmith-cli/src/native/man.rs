//! `wavesmith man`: one page for every command, from the same words as `--help`.

use clap::{Arg, Command};
use roff::{Roff, bold, italic, roman};

use crate::failure::Outcome;
use crate::files;

const DESCRIPTION: &str = "Wavesmith assembles, links, disassembles and checks code for AMD GPUs \
    (GCN, CDNA and RDNA). It takes the same source as LLVM 22 and gives the same bytes. \
    A file named - is standard input or output, and @FILE reads more arguments from FILE. \
    Called as llvm-mc, clang, amdclang, ld.lld or llvm-objdump, it stands in for that program.";

const STATUSES: [(&str, &str); 3] = [
    ("0", "Success."),
    (
        "1",
        "Faulty input, or findings. As in LLVM, the stand-ins give this for wrong usage too.",
    ),
    ("2", "Wrong usage."),
];

pub fn run(mut command: Command) -> Outcome {
    command.build();
    let mut page = Roff::new();
    let version = concat!("wavesmith ", env!("CARGO_PKG_VERSION"));
    page.control("TH", ["WAVESMITH", "1", "\"\"", version]);
    section(&mut page, "NAME").text([roman("wavesmith - the assembler for AMD GPUs")]);
    let synopsis = [
        bold("wavesmith "),
        italic("COMMAND"),
        roman(" [ARGUMENT]..."),
    ];
    section(&mut page, "SYNOPSIS").text(synopsis);
    section(&mut page, "DESCRIPTION").text([roman(DESCRIPTION)]);
    examples(&mut page, &command);
    section(&mut page, "COMMANDS");
    for subcommand in command
        .get_subcommands_mut()
        .filter(|it| it.get_name() != "help")
    {
        let usage = subcommand.render_usage().to_string();
        page.control(
            "SS",
            [usage
                .trim_start_matches("Usage: ")
                .lines()
                .next()
                .unwrap_or_default()],
        );
        page.text([roman(
            subcommand.get_about().unwrap_or_default().to_string() + ".",
        )]);
        let arguments = subcommand.get_arguments();
        for argument in arguments.filter(|it| !it.is_hide_set() && it.get_id() != "help") {
            let (heading, help) = describe(argument);
            item(&mut page, &heading, &help);
        }
        examples(&mut page, subcommand);
    }
    section(&mut page, "EXIT STATUS");
    for (status, meaning) in STATUSES {
        item(&mut page, status, meaning);
    }
    item(
        section(&mut page, "ENVIRONMENT"),
        "NO_COLOR",
        "Turns colour off, unless a flag asks for it.",
    );
    files::print(&page.render()).map(|()| true)
}

fn section<'a>(page: &'a mut Roff, title: &str) -> &'a mut Roff {
    page.control("SH", [title])
}

fn item(page: &mut Roff, heading: &str, text: &str) {
    page.control("TP", [])
        .text([bold(heading)])
        .text([roman(text)]);
}

fn describe(argument: &Arg) -> (String, String) {
    let short = argument
        .get_short()
        .filter(|_| argument.get_long().is_some());
    let short = short.map_or(String::new(), |letter| format!("-{letter}, "));
    let mut help = argument.get_help().unwrap_or_default().to_string();
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values();
        if !values.is_empty() && !argument.is_hide_possible_values_set() {
            let names = Vec::from_iter(values.iter().map(|it| it.get_name()));
            help += &format!(" [one of: {}]", names.join(", "));
        }
        if let [default] = argument.get_default_values() {
            help += &format!(" [default: {}]", default.display());
        }
    }
    (format!("{short}{argument}"), help)
}

/// An example is indented, and its remark follows a wide gap. Other lines are prose.
fn examples(page: &mut Roff, command: &Command) {
    let text = command.get_after_help().unwrap_or_default().to_string();
    for paragraph in text.split("\n\n").filter(|it| !it.is_empty()) {
        page.control("PP", []);
        for line in paragraph.lines() {
            let Some(example) = line.strip_prefix("  ") else {
                page.text([roman(line)]);
                continue;
            };
            let (example, remark) = example.split_once("  ").unwrap_or((example, ""));
            page.control("RS", ["2"])
                .control("nf", [])
                .text([bold(example)])
                .control("fi", []);
            if !remark.is_empty() {
                page.control("RS", ["4"])
                    .text([roman(remark.trim())])
                    .control("RE", []);
            }
            page.control("RE", []);
        }
    }
}
