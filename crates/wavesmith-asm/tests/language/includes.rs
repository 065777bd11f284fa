//! What included files may cost.

use wavesmith_asm::{Included, Includes, Options, assemble};

struct AnyName;

impl Includes for AnyName {
    fn read(&mut self, name: &str, _: &str) -> Result<Included, String> {
        Ok(Included {
            path: name.into(),
            bytes: vec![0; 400],
        })
    }
}

#[test]
fn a_file_under_many_names_counts_against_the_limit() {
    let mut options = Options::default();
    (options.limits.expansion, options.limits.section_size) = (1000, 1000);
    let source = ["a", "./a", "a", "././a"].map(|name| format!(".incbin \"{name}\", 0, 0\n"));
    let result = assemble("in.s", source.concat().as_bytes(), &options, &mut AnyName);
    let faults = Vec::from_iter(
        result
            .diagnostics
            .iter()
            .map(|it| (it.name, it.position.line)),
    );
    assert_eq!(faults, [("expansion-limit", 4)]);
}
