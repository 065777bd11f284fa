use wavesmith::{Operand, OperandValue, Options, Registers, Target, assemble, decode, info};
use wavesmith_object::Object;

fn code(statements: &str, target: Target) -> Vec<u8> {
    let options = Options::new().target(target).relocatable(true);
    let file = assemble(statements, &options).unwrap_or_else(|it| panic!("{it}"));
    let object = Object::read(file.bytes()).unwrap();
    object.section_named(".text").unwrap().data.to_vec()
}

fn operand(it: &Operand) -> String {
    let value = match it.value() {
        OperandValue::Registers(registers) => registers.to_string(),
        OperandValue::Constant(number) => number.to_string(),
        other => format!("{other:?}"),
    };
    let marks = [
        (it.is_in_second_half(), "second "),
        (it.is_negated(), "neg "),
        (it.is_absolute(), "abs "),
        (it.is_sign_extended(), "sext "),
    ];
    let marks = String::from_iter(marks.iter().filter(|it| it.0).map(|it| it.1));
    format!("{}={marks}{value}", it.name())
}

fn list<T>(all: &[T], show: fn(&T) -> String) -> String {
    Vec::from_iter(all.iter().map(show)).join(", ")
}

#[test]
fn instructions_show_their_operands_and_registers() {
    let cases = include_str!("instructions.txt").split("\n\n").skip(1);
    let mut wrong = String::new();
    for case in cases.map(str::trim) {
        let (gpu, text) = case.lines().next().unwrap().split_once(' ').unwrap();
        let target = gpu.parse().unwrap();
        let bytes = code(text, target);
        let it = decode(&bytes, target).next().unwrap().unwrap();
        assert_eq!(it.bytes(), bytes, "{text}");
        let found = format!(
            "{gpu} {it}\n  operands({})\n  reads({}) writes({})",
            list(&it.operands(), operand),
            list(&it.reads(), Registers::to_string),
            list(&it.writes(), Registers::to_string),
        );
        if found != case {
            wrong += &format!("{found}\n\n");
        }
    }
    assert!(wrong.is_empty(), "these differ:\n\n{wrong}");
}

#[test]
fn any_bytes_are_covered_once_and_every_register_has_a_name() {
    let mut random = fastrand::Rng::with_seed(1);
    for gpu in [
        "gfx600", "gfx803", "gfx950", "gfx1030", "gfx1100", "gfx1250",
    ] {
        let bytes = Vec::from_iter(
            (0..40_003).map(|_| random.u8(..) & random.u8(..) | random.u8(..) & 0xd8),
        );
        let (mut end, mut decoded) = (0, 0);
        for it in decode(&bytes, gpu.parse().unwrap()) {
            let (offset, size) = match it {
                Err(it) => (it.offset(), it.size()),
                Ok(it) => {
                    let text = it.to_string();
                    for registers in it.operands().iter().filter_map(Operand::registers) {
                        let name = registers.to_string();
                        assert!(!name.is_empty() && text.contains(&name), "{name} in {text}");
                    }
                    decoded += 1;
                    (it.offset(), it.size())
                }
            };
            assert_eq!(offset, end);
            end += size;
        }
        assert!(end == bytes.len() && decoded > 1000, "{gpu}: {decoded}");
    }
}

#[test]
fn unused_bits_do_not_hide_an_instruction() {
    let text = "v_add_f32_e64 v0, v1, v2";
    let bytes = code(text, "gfx1100:newer-encodings+".parse().unwrap());
    let target = "gfx1100".parse().unwrap();
    assert_ne!(bytes, code(text, target));
    let it = decode(&bytes, target).next().unwrap().unwrap();
    assert_eq!((&*it.to_string(), it.bytes()), (text, &*bytes));
}

#[test]
fn a_kernel_is_decoded_at_its_own_wave_size() {
    let options = Options::new().target("gfx1030:wavefrontsize64+".parse().unwrap());
    let source = "k: v_cmp_eq_u32 vcc, v0, v1
        .rodata
        .amdhsa_kernel k
        .amdhsa_next_free_vgpr 2
        .amdhsa_next_free_sgpr 0
        .end_amdhsa_kernel";
    let objects = info(assemble(source, &options).unwrap().bytes()).unwrap();
    let compare = objects[0].kernels[0]
        .instructions()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(compare.writes()[0].to_string(), "vcc");
}

#[test]
fn registers_overlap_by_file_range_and_half() {
    let target = "gfx1100".parse().unwrap();
    let bytes = code(
        "v_mov_b16 v1.l, 0\n v_mov_b16 v1.h, 0\n ds_load_b64 v[0:1], v9\n v_mov_b32 v2, 0\n s_mov_b32 s1, 0",
        target,
    );
    let written = Vec::from_iter(decode(&bytes, target).map(|it| it.unwrap().writes()[0]));
    let overlapping = |a: &Registers| {
        String::from_iter(
            written
                .iter()
                .map(|b| if a.overlaps(b) { 'x' } else { '.' }),
        )
    };
    assert_eq!(
        Vec::from_iter(written.iter().map(overlapping)),
        ["x.x..", ".xx..", "xxx..", "...x.", "....x"]
    );
}
