use super::*;
use crate::Target;
use wavesmith_text::{Cursor, Fault, Literals, Severity};

type Parse = fn(&mut Cursor, &Target, &mut Literals) -> Result<i64, Fault>;
type Print = fn(i64, &Target, &mut Vec<u8>);

fn pair(operand: &str) -> (Parse, Print) {
    macro_rules! pairs {
        ($($name:ident)*) => {
            match operand {
                $(stringify!($name) => ($name::parse, $name::print),)*
                _ => panic!("unknown operand {operand}"),
            }
        };
    }
    pairs!(delay_alu depctr dim dpp8 dpp_ctrl export_target format gpr_idx hwreg interp_attr
        interp_slot sendmsg swizzle waitcnt)
}

fn parse(operand: &str, target: &Target, text: &str) -> Result<i64, Fault> {
    let mut cursor = Cursor::new(text.as_bytes());
    let value = pair(operand).0(&mut cursor, target, &mut Literals::default())?;
    match cursor.at_statement_end() {
        true => Ok(value),
        false => Err(cursor.expected("the end")),
    }
}

/// Columns: operand, GPU, text, LLVM 22's value or `error`, and the text that it prints.
#[test]
fn operands_match_recorded_results() {
    let mut wrong = Vec::new();
    for line in include_str!("recorded.tsv").lines() {
        let [operand, gpu, text, expected] = line.splitn(4, '\t').collect::<Vec<_>>()[..] else {
            panic!("malformed row {line}");
        };
        let target = Target::parse(gpu).unwrap();
        let found = parse(operand, &target, text).map_or("error".into(), |value| {
            let mut out = format!("{value:#x}\t").into_bytes();
            pair(operand).1(value, &target, &mut out);
            String::from_utf8(out).unwrap()
        });
        if found != expected {
            wrong.push(format!("{line} -> {found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_word_of_other_gpus_says_which() {
    let refusal = |gpu, text| parse("dpp_ctrl", &Target::parse(gpu).unwrap(), text).unwrap_err();
    let old = refusal("gfx1030", "row_bcast:31");
    assert_eq!(
        old.message,
        "gfx1030 does not have `row_bcast`; it ends with gfx9"
    );
    assert_eq!(old.help.as_deref(), Some("it exists on gfx8, gfx9"));
    let new = refusal("gfx906", "row_newbcast:1");
    assert_eq!(
        new.help.as_deref(),
        Some("it exists on gfx90a, gfx940 to gfx950")
    );
}

#[test]
fn a_misspelt_counter_gets_a_suggestion() {
    let fault = parse("waitcnt", &Target::parse("gfx900").unwrap(), "lkgmcnt(0)").unwrap_err();
    assert_eq!(fault.help.as_deref(), Some("did you mean `lgkmcnt`?"));
}

#[test]
fn two_values_for_one_delay_field_are_a_trap() {
    let mut cursor = Cursor::new(b"instid0(VALU_DEP_1) | instid0(VALU_DEP_2)");
    let mut literals = Literals::default();
    let value = delay_alu::parse(
        &mut cursor,
        &Target::parse("gfx1100").unwrap(),
        &mut literals,
    );
    assert_eq!(value.unwrap(), 3);
    assert_eq!(literals.reported[0].severity, Severity::Trap);
}
