#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    wavesmith_properties::run::run(input);
});
