use std::fs;

use crate::in_project;

pub fn generated() -> String {
    let config = cbindgen::Config::from_file(in_project("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(in_project("src/ffi/mod.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    String::from_utf8(generated).unwrap()
}

pub fn assert_current(file: &str, generated: &str) {
    let path = in_project(file);
    if std::env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&path, generated).unwrap();
    }
    // By line, because Git may have checked the file out with other line endings.
    let is_current = fs::read_to_string(path).unwrap().lines().eq(generated.lines());
    assert!(is_current, "{file} is out of date; run UPDATE_HEADER=1 cargo test --test c header");
}

#[test]
fn header_matches_the_rust_source() {
    assert_current("include/roirisk.h", &generated());
}
