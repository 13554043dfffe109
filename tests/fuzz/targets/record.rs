//! Any bytes, as a release record at each of its layers.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| helm_forensics::fuzzing::record(bytes));
