//! Each top-level module uses only those that `src/lib.rs` declares above it.

use std::fs;
use std::path::{Path, PathBuf};

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")].into_iter().filter(|file| file.exists()).collect(),
    }
}

/// The first name of each path that starts at `crate::`, also within braces.
fn used(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let mut depth = 0;
        let within = rest.strip_prefix('{').map(|list| list.split(';').next().unwrap());
        let items = within.unwrap_or(rest).split(|c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            within.is_some() && c == ',' && depth == 0
        });
        names.extend(items.filter_map(|item| item.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next()));
    }
    names
}

#[test]
fn paths_are_found_in_every_form() {
    assert_eq!(used("use crate::{a::{b, c}, d}; crate::e::f(g, h)"), ["a", "d", "e"]);
}

#[test]
fn no_module_uses_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let modules: Vec<&str> = root.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';')).collect();
    assert!(modules.contains(&"score"));
    for (place, module) in modules.iter().enumerate() {
        let own = files(source.join(module));
        assert!(!own.is_empty(), "{module} has no files");
        for file in own {
            let text = fs::read_to_string(&file).unwrap();
            let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            let later = used(&code).into_iter().find(|name| modules[place + 1..].contains(name));
            assert_eq!(later, None, "{} uses a module that comes after {module}", file.display());
        }
    }
}
