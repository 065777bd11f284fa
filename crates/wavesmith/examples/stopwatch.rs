//! Times `assemble` on a file: `stopwatch IN.s OUT.co SECONDS`. Prints the seconds of each call.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, input, output, seconds] = &Vec::from_iter(env::args())[..] else {
        return Err("usage: stopwatch IN.s OUT.co SECONDS".into());
    };
    let (source, seconds) = (fs::read(input)?, seconds.parse()?);
    let (began, mut calls) = (Instant::now(), Vec::new());
    let code_object = loop {
        let start = Instant::now();
        let made = wavesmith::assemble(black_box(&source), &wavesmith::Options::new())?;
        calls.push(start.elapsed());
        if began.elapsed().as_secs_f64() >= seconds {
            break made;
        }
    };
    fs::write(output, code_object.bytes())?;
    let lines = calls.iter().map(|it| format!("{}\n", it.as_secs_f64()));
    print!("{}", String::from_iter(lines));
    Ok(())
}
