use std::fs;

use crate::in_project;

#[test]
fn header_matches_the_rust_source() {
    let config = cbindgen::Config::from_file(in_project("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(in_project("src/ffi/mod.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);

    let path = in_project("include/roirisk.h");
    if std::env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    // By line, because Git may have checked the header out with other line endings.
    let (committed, generated) = (fs::read_to_string(path).unwrap(), String::from_utf8(generated).unwrap());
    let remedy = "include/roirisk.h is out of date; run UPDATE_HEADER=1 cargo test --test c header";
    assert!(committed.lines().eq(generated.lines()), "{remedy}");
}
