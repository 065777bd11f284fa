use std::fmt::Debug;
use std::panic::UnwindSafe;
use std::sync::Barrier;
use std::thread;

use wavesmith::*;

use crate::KERNEL;

/// Does not compile if a type stops being shareable.
const _: () = {
    const fn shareable<T: Send + Sync + Clone + Debug + UnwindSafe>() {}
    shareable::<(Options, LinkOptions, BuildId, Limit, Target, Included)>();
    shareable::<(Output, Error, Diagnostic, Fix, Location, Note, Severity)>();
    shareable::<(CodeObject, Kernel, Argument)>();
    shareable::<(Instructions, Instruction, Undecodable)>();
    shareable::<(Operand, OperandValue, Registers, RegisterFile, Half)>();
};

/// What every function gives for a kernel that depends on `number`.
fn everything(number: u32, options: &Options) -> impl PartialEq + Debug + Send + use<> {
    let source = KERNEL.replace("v1, 1.0", &format!("v1, {number}"));
    let object = assemble(&source, options).unwrap();
    let linked = link([("k.o", object.bytes())], &LinkOptions::new()).unwrap();
    let kernel = info(linked.bytes()).unwrap().remove(0).kernels.remove(0);
    let lines = Vec::from_iter(kernel.instructions().map(|it| it.unwrap().to_string()));
    assert_eq!(lines[2], format!("v_mov_b32_e32 v1, {number}"));
    (
        disassemble(linked.bytes()).unwrap().into_bytes(),
        check(source.replace("s_waitcnt", "// "), options).unwrap(),
        assemble(format!("s_nop v{number}"), options)
            .unwrap_err()
            .to_string(),
        linked.into_bytes(),
    )
}

#[test]
fn threads_that_share_options_get_what_one_thread_does() {
    const THREADS: u32 = 8;
    let options = Options::new().target("gfx942".parse().unwrap());
    let options = &options.relocatable(true);
    let start = &Barrier::new(THREADS as usize);
    thread::scope(|scope| {
        for number in 0..THREADS {
            let alone = everything(number, options);
            scope.spawn(move || {
                start.wait();
                (0..10).for_each(|_| assert_eq!(everything(number, options), alone));
            });
        }
    });
}
