//! The cache policy: several words that LLVM treats as one modifier, in any order.

use crate::tables::{Layout, Role, rule};
use crate::{Features, Target, explain, modifier};
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

// Before gfx12. gfx942 calls these sc0, nt and sc1.
pub(crate) const GLC: i64 = 1;
pub(crate) const SLC: i64 = 2;
const DLC: i64 = 4;
const SCC: i64 = 8;
// From gfx12.
pub(crate) const HINT: i64 = 7;
const SCOPE_SHIFT: u32 = 3;
const SYSTEM_SCOPE: i64 = 3 << SCOPE_SHIFT;
const NV: i64 = 32;
pub const SCALE_OFFSET: i64 = 64;
/// The bits above these are not encoded: they say how the hint was spelt.
pub(crate) const ENCODED: i64 = 0xff;
const FOR_LOAD: i64 = 1 << 8;
const FOR_STORE: i64 = 1 << 9;
const FOR_ATOMIC: i64 = 1 << 10;
const BYPASS: i64 = 1 << 11;

const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];

/// Each kind of access with its temporal hints, in the order of their values.
const HINTS: [(i64, &str, [&str; 8]); 3] = [
    (
        FOR_LOAD,
        "TH_LOAD_",
        ["RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", ""],
    ),
    (
        FOR_STORE,
        "TH_STORE_",
        ["RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"],
    ),
    (
        FOR_ATOMIC,
        "TH_ATOMIC_",
        [
            "RT",
            "RETURN",
            "NT",
            "NT_RETURN",
            "CASCADE_RT",
            "",
            "CASCADE_NT",
            "",
        ],
    ),
];

/// The words for single bits, in the order in which they are printed.
fn words(target: &Target, is_scalar: bool) -> &'static [(&'static str, i64)] {
    match () {
        _ if target.has(Features::GFX1250) => &[("scale_offset", SCALE_OFFSET), ("nv", NV)],
        _ if target.has(Features::GFX12) => &[],
        _ if target.has(Features::GFX10) => &[("glc", GLC), ("slc", SLC), ("dlc", DLC)],
        _ if target.has(Features::GFX942) && !is_scalar => {
            &[("sc0", GLC), ("nt", SLC), ("sc1", SCC)]
        }
        _ if target.has(Features::GFX90A) => &[("glc", GLC), ("slc", SLC), ("scc", SCC)],
        _ => &[("glc", GLC), ("slc", SLC)],
    }
}

/// Whether `scc` is read as a cache word, right or wrong, and not as the register.
pub(crate) fn has_scc(layout: &Layout, target: &Target) -> bool {
    let is_renamed = target.has(Features::GFX942) && !layout.has(rule::SMEM);
    !is_renamed && !target.has(Features::GFX12) && layout.slot_for(Role::Cache).is_some()
}

fn bit_of(word: &[u8], target: &Target, is_scalar: bool) -> Option<i64> {
    words(target, is_scalar)
        .iter()
        .find(|(name, _)| name.as_bytes() == word)
        .map(|&(_, bit)| bit)
}

/// Whether the printed words of a decoded policy are sure to parse to the same value. A temporal
/// hint is not: parsing also records how it was spelt.
pub(crate) fn reads_back(value: i64, layout: &Layout, target: &Target) -> bool {
    let words = words(target, layout.has(rule::SMEM)).iter();
    let scope = if target.has(Features::GFX12) {
        SYSTEM_SCOPE
    } else {
        0
    };
    value & !words.fold(scope, |all, (_, bit)| all | bit) == 0
}

/// Takes the run of cache words at the cursor.
pub(crate) fn parse(
    cursor: &mut Cursor,
    layout: &Layout,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    let is_scalar = layout.has(rule::SMEM);
    let (start, mut value, mut seen) = (cursor.pos, 0, 0);
    loop {
        let (span, word) = (cursor.token_span(), cursor.peek_name());
        let bare = word.strip_prefix(b"no").unwrap_or(word);
        let (field, bits);
        if target.has(Features::GFX12) && cursor.eat_name_and("th", b':') {
            (field, bits) = (HINT, parse_hint(cursor)?);
        } else if target.has(Features::GFX12) && cursor.eat_name_and("scope", b':') {
            let scope = modifier::parse_choice("scope", SCOPES.into_iter(), cursor, expressions)?;
            (field, bits) = (SYSTEM_SCOPE, scope << SCOPE_SHIFT);
        } else if let Some(bit) = bit_of(bare, target, is_scalar) {
            cursor.advance(word.len());
            (field, bits) = (bit, if bare == word { bit } else { 0 });
        } else if target.has(Features::GFX12) && matches!(word, b"nonv" | b"noscale_offset") {
            cursor.advance(word.len());
            (field, bits) = (if word == b"nonv" { NV } else { SCALE_OFFSET }, 0);
        } else if cursor.pos == start {
            let has = |other: &Target| match word {
                b"th" | b"scope" => other.has(Features::GFX12),
                _ => bit_of(bare, other, is_scalar).is_some(),
            };
            let whose = match bit_of(bare, target, !is_scalar) {
                Some(_) => " on this instruction",
                None => "",
            };
            let what = format!("`{}`{whose}", word.escape_ascii());
            return Err(explain::not_on_target(span, &what, target, has));
        } else {
            return Ok(value);
        }
        if seen & field != 0 {
            return Err(Fault::error(
                "repeated-modifier",
                span,
                "this part of the cache policy is given twice",
            ));
        }
        (seen, value) = (seen | field, value | bits);
    }
}

fn parse_hint(cursor: &mut Cursor) -> Result<i64, Fault> {
    let name = cursor.peek_name();
    let find = |&(access, prefix, hints): &(i64, &str, [&str; 8])| {
        let hint = match name.strip_prefix(prefix.as_bytes())? {
            b"BYPASS" if access != FOR_ATOMIC => 3 | BYPASS,
            b"RT_RETURN" if access == FOR_ATOMIC => 1,
            b"" => return None,
            hint => hints.iter().position(|known| known.as_bytes() == hint)? as i64,
        };
        Some(access | hint)
    };
    let hint = if name == b"TH_DEFAULT" {
        Some(0)
    } else {
        HINTS.iter().find_map(find)
    };
    let hint = hint.ok_or_else(|| {
        let names = HINTS.iter().flat_map(|(_, prefix, hints)| {
            let hints = hints.iter().filter(|hint| !hint.is_empty());
            hints.map(move |hint| format!("{prefix}{hint}"))
        });
        cursor
            .expected("a temporal hint such as TH_LOAD_NT, TH_STORE_HT or TH_ATOMIC_RETURN")
            .suggesting(name, Vec::from_iter(names).iter().map(String::as_str))
    })?;
    cursor.advance(name.len());
    Ok(hint)
}

fn hints_of(layout: &Layout) -> &'static (i64, &'static str, [&'static str; 8]) {
    &HINTS[if layout.has(rule::ATOMIC) {
        2
    } else {
        usize::from(layout.has(rule::STORE))
    }]
}

/// What is wrong with a gfx12 temporal hint on an instruction.
pub(crate) fn hint_fault(value: i64, layout: &Layout) -> Option<String> {
    let &(access, prefix, _) = hints_of(layout);
    if value & HINT == 0 {
        None
    } else if value & access == 0 {
        Some(format!("this instruction takes the {prefix}* hints"))
    } else if value & HINT == 3 && (value & BYPASS != 0) != (value & SYSTEM_SCOPE == SYSTEM_SCOPE) {
        Some("BYPASS goes with scope:SCOPE_SYS, and LU and WB with the other scopes".into())
    } else {
        None
    }
}

pub(crate) fn print(value: i64, layout: &Layout, target: &Target, out: &mut Vec<u8>) {
    let start = out.len();
    let mut word = |parts: &[&str]| {
        out.text(if out.len() == start { "" } else { " " });
        parts.iter().for_each(|part| out.text(part));
    };
    if !target.has(Features::GFX12) {
        let set = words(target, layout.has(rule::SMEM))
            .iter()
            .filter(|&(_, bit)| value & bit != 0);
        return set.for_each(|(name, _)| word(&[name]));
    }
    if value & SCALE_OFFSET != 0 {
        word(&["scale_offset"]);
    }
    let (&(access, prefix, hints), scope) = (hints_of(layout), value & SYSTEM_SCOPE);
    match value & HINT {
        0 => {}
        3 if access != FOR_ATOMIC && scope == SYSTEM_SCOPE => word(&["th:", prefix, "BYPASS"]),
        // A cascade means something only from device scope up.
        hint @ 4..=7 if access == FOR_ATOMIC && scope < 2 << SCOPE_SHIFT => {
            word(&[
                "th:",
                prefix,
                ["0x4", "0x5", "0x6", "0x7"][hint as usize - 4],
            ]);
        }
        7 if access == FOR_LOAD => word(&["th:0x7"]),
        hint => word(&[
            "th:",
            prefix,
            hints[hint as usize
                & if access == FOR_ATOMIC && hint > 4 {
                    6
                } else {
                    7
                }],
        ]),
    }
    if scope != 0 {
        word(&["scope:", SCOPES[(scope >> SCOPE_SHIFT) as usize]]);
    }
    if value & NV != 0 {
        word(&["nv"]);
    }
}
