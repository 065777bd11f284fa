use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=tables");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    match wavesmith_isa_compiler::compile(Path::new("tables")) {
        Ok(files) => {
            for (name, code) in files {
                std::fs::write(out.join(name), code)?;
            }
        }
        Err(error) => println!("cargo::error={error}"),
    }
    Ok(())
}
