//! Finds the guards in compiler output, which are its waits and nops, and weakens one at a time.

/// A kernel or a function, without comments and directives.
pub struct Routine<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    pub lines: Vec<&'a str>,
}

/// A line without its comment.
pub fn code(line: &str) -> &str {
    line.split(';').next().unwrap_or_default().trim()
}

pub fn mnemonic(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or_default()
}

pub fn routines(text: &str) -> Vec<Routine<'_>> {
    let kernels = text
        .lines()
        .filter_map(|it| code(it).strip_prefix(".amdhsa_kernel "));
    let kernels = std::collections::HashSet::<_>::from_iter(kernels);
    let (mut routines, mut is_inside) = (Vec::new(), false);
    for line in text.lines().map(code) {
        if let Some(name) = line
            .strip_prefix(".type")
            .and_then(|it| it.strip_suffix(",@function"))
        {
            routines.push(Routine {
                name: name.trim(),
                is_kernel: kernels.contains(name.trim()),
                lines: Vec::new(),
            });
            is_inside = true;
        }
        is_inside &= !line.starts_with(".Lfunc_end");
        let Some(routine) = routines.last_mut().filter(|_| is_inside) else {
            continue;
        };
        if line.ends_with(':') || !line.is_empty() && !line.starts_with('.') {
            routine.lines.push(line);
        }
    }
    routines
}

impl Routine<'_> {
    /// The routine as a complete source, with `replacement` for the line at an index.
    pub fn source(&self, replacement: Option<(usize, &str)>) -> String {
        let mut lines = self.lines.clone();
        if let Some((index, text)) = replacement {
            lines[index] = text;
        }
        let kind = if self.is_kernel {
            String::new()
        } else {
            format!(".type {},@function\n", self.name)
        };
        kind + &lines.join("\n")
    }
}

/// Whether the line is there only to wait, or to keep two instructions apart.
pub fn is_guard(line: &str) -> bool {
    let is_idle_move = || {
        line.strip_prefix("v_mov_b32_e32 ")
            .and_then(|it| it.split_once(", "))
            .is_some_and(|(to, from)| to == from)
    };
    line.starts_with("s_wait")
        || matches!(mnemonic(line), "s_nop" | "v_nop")
        || line == "s_mov_b32 null, 0"
        || is_idle_move()
}

/// Replacements for a guard: an empty line, and the guard with each of its counts weaker by one.
pub fn weaker(guard: &str) -> Vec<String> {
    let (name, operand) = guard.split_once(' ').unwrap_or((guard, ""));
    let number = operand
        .strip_prefix("0x")
        .map_or(operand.parse().ok(), |hex| {
            u32::from_str_radix(hex, 16).ok()
        });
    let mut all = vec![String::new()];
    match (name, number) {
        ("s_nop", Some(count)) => {
            all.extend(count.checked_sub(1).map(|count| format!("s_nop {count}")))
        }
        (_, Some(counts)) if name.ends_with("cnt_dscnt") => {
            all.extend([1, 0x100].map(|step| format!("{name} {:#x}", counts + step)))
        }
        (_, Some(count)) if name.ends_with("cnt") => all.push(format!("{name} {:#x}", count + 1)),
        ("s_waitcnt", _) => all.extend(operand.split(' ').filter_map(|part| {
            let (counter, count) = part.strip_suffix(')')?.split_once('(')?;
            Some(guard.replace(
                part,
                &format!("{counter}({})", count.parse::<u32>().ok()? + 1),
            ))
        })),
        _ => {}
    }
    all
}

/// clang -O0 spills a wide SGPR value lane by lane. Its first `v_writelane` is marked as writing the
/// whole value, which no instruction does, and the `s_nop` after it guards that.
pub fn guards_no_write(routine: &Routine, index: usize) -> bool {
    let spilt = |at: Option<usize>| {
        let operands = routine.lines.get(at?)?.strip_prefix("v_writelane_b32 ")?;
        operands
            .split(", ")
            .nth(1)?
            .strip_prefix('s')?
            .parse::<u32>()
            .ok()
    };
    let pair = spilt(index.checked_sub(1)).zip(spilt(Some(index + 1)));
    routine.lines[index] == "s_nop 1" && pair.is_some_and(|(first, second)| first + 1 == second)
}

/// The purpose of the guard at `index`, if the lines around it show that it protects no register.
pub fn other_purpose(routine: &Routine, index: usize) -> Option<&'static str> {
    let is_work = |line: &&&str| {
        !is_guard(line)
            && !line.ends_with(':')
            && !["s_delay_alu", "s_clause", "s_set_vgpr_msb", "s_setprio"].contains(&mnemonic(line))
            && !line.contains("SCHED_MODE")
    };
    let (guard, lines) = (routine.lines[index], &routine.lines);
    let next = lines[index + 1..]
        .iter()
        .find(is_work)
        .map_or("", |it| mnemonic(it));
    let previous = lines[..index]
        .iter()
        .rev()
        .find(is_work)
        .map_or("", |it| mnemonic(it));
    let has = |text: &str, parts: &[&str]| parts.iter().any(|it| text.contains(it));
    let is_cache = |name: &str| {
        name.starts_with("buffer_") && has(name, &["inv", "_wb"])
            || has(name, &["global_inv", "global_wb"])
    };
    let is_wait = guard.starts_with("s_wait");
    let is_counted = is_wait && !has(guard, &["depctr", "xcnt"]);
    if is_wait
        && (previous.is_empty() && !routine.is_kernel
            || has(next, &["setpc", "swappc", "set_pc", "swap_pc"]))
    {
        Some("calling convention")
    } else if has(guard, &["vscnt", "storecnt", "asynccnt", "tensorcnt"])
        || is_counted
            && (is_cache(next)
                || is_cache(previous)
                || [next, previous]
                    .iter()
                    .any(|it| it.starts_with("s_barrier")))
        || is_wait && !guard.contains("depctr") && next.contains("_atomic_")
    {
        Some("memory ordering")
    } else {
        None
    }
}
