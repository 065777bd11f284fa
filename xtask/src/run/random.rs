//! Random kernels: assignments, branches and loops over variables of several types.
//!
//! They avoid what C leaves undefined, so their results are the same everywhere.

use fastrand::Rng;

/// Each type has three variables, named by its letter, with how they start and are put out.
const TYPES: [(char, &str, &str, &str); 6] = [
    ('u', "uint", "in[#]", "PUT"),
    ('l', "ulong", "WIDE(#)", "PUT64"),
    ('s', "ushort", "in[# + 3]", "PUT"),
    ('f', "float", "TAME(# + 4)", "PUTF"),
    ('d', "double", "TAME(# + 1)", "PUTD"),
    ('h', "half", "(half)TAME(#)", "PUTH"),
];

/// The expressions of each type, and of `b` for a condition. `$` and a letter stand for another.
const EXPRESSIONS: [(char, &str); 7] = [
    (
        'u',
        "$u + $u; $u - $u; $u * $u; $u & $u; $u | ~$u; $u ^ $u; $u << $u; $u >> $u; (int)$u >> $u; $u >> 8 & 255; \
        $u / ($u | 1); $u % 11; $b ? $u : $u; $l; $l >> 32; $s; (short)$s; (char)$u; __builtin_popcount($u); \
        __builtin_elementwise_min($u, $u); __builtin_elementwise_max((int)$u, (int)$u); group(); 0x12345; 7; $b",
    ),
    (
        'l',
        "$l + $l; $l - $l; $l * $l; $l ^ $l; $l << $u; $l >> $u; (long)$l >> $u; $u; (int)$u; $b ? $l : $l; \
        0x80000000; -3; 0xffffffff12345678",
    ),
    (
        's',
        "$s + $s; $s - $s; (uint)$s * $s; $s & $s; $s << ($s & 15); (short)$s >> ($s & 15); $u; $u >> 16; \
        $b ? $s : $s; __builtin_elementwise_add_sat($s, $s); 900; -2",
    ),
    (
        'f',
        "$f + $f; $f - $f; $f * $f; $f / $f; -$f; __builtin_fabsf($f); __builtin_fmaf($f, $f, $f); \
        __builtin_floorf($f); (int)$u; $s; $d; $h; $b ? $f : $f; 0.5f; 3.3f",
    ),
    (
        'd',
        "$d + $d; $d * $d; -$d; __builtin_fma($d, $d, $d); __builtin_trunc($d); $f; $u; $b ? $d : $d; 1.5; 0.1",
    ),
    (
        'h',
        "$h + $h; $h - $h; $h * $h; -$h; (short)$s; $b ? $h : $h; 2.0h; 0.3h",
    ),
    (
        'b',
        "$u < $u; (int)$u >= (int)$u; $u & 4; $l > $l; (long)$l < 0; $s <= $s; $f < $f; !($f >= $f); $d > $d; \
        $h < $h; $b && $b; $b || $b; group() == 1",
    ),
];

fn expression(rng: &mut Rng, letter: char, depth: u32) -> String {
    let name = TYPES
        .iter()
        .find(|it| it.0 == letter)
        .map_or("bool", |it| it.1);
    if depth == 0 {
        return match letter {
            'b' => format!("(u{} >> 9 & 1)", rng.u8(..3)),
            _ => format!("{letter}{}", rng.u8(..3)),
        };
    }
    let choices = EXPRESSIONS
        .iter()
        .filter(|it| it.0 == letter)
        .flat_map(|it| it.1.split("; "));
    let mut pieces = rng
        .choice(Vec::from_iter(choices))
        .unwrap_or_default()
        .split('$');
    let mut text = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        let depth = rng.u32(..depth);
        text += &(expression(rng, piece.as_bytes()[0].into(), depth) + &piece[1..]);
    }
    format!("(({name})({text}))")
}

fn statements(rng: &mut Rng, count: u32, depth: u32) -> String {
    let statement = |_| match rng.u8(..if depth == 0 { 6 } else { 8 }) {
        6 => format!(
            "if ({}) {{\n{}}} else {{\n{}}}\n",
            expression(rng, 'b', 2),
            statements(rng, 3, depth - 1),
            statements(rng, 1, depth - 1)
        ),
        7 => format!(
            "for (uint i = {} & 3; i; i--) {{\n{}}}\n",
            expression(rng, 'u', 1),
            statements(rng, 3, depth - 1)
        ),
        kind => {
            let letter = TYPES[usize::from(kind)].0;
            format!(
                "{letter}{} += {};\n",
                rng.u8(..3),
                expression(rng, letter, 3)
            )
        }
    };
    (0..count).map(statement).collect()
}

pub fn kernel(seed: u64) -> String {
    let (mut start, mut end) = (String::new(), String::new());
    for (letter, name, first, put) in TYPES {
        for index in ["0", "1", "2"] {
            start += &format!("{name} {letter}{index} = {};\n", first.replace('#', index));
            end += &format!("{put}({letter}{index});\n");
        }
    }
    let body = statements(&mut Rng::with_seed(seed), 10, 2);
    format!("KERNEL(random_{seed}) {{\n{start}{body}{end}}}\n")
}
