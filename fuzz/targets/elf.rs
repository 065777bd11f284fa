#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    wavesmith_properties::elf::run(input);
});
