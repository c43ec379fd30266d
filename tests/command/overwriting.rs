//! A file is written only over an earlier one of its kind.

use crate::support::{Folder, Grid};
use std::fs;

/// Each ends in the option that names the file.
const WRITERS: [&str; 4] = [
    "train clean.csv --method lda --no-validation -o",
    "evaluate clean.csv --model clean.model --resamples 0 --report",
    "inspect clean.model --reference",
    "plan --effect-size 2 --figure",
];

#[test]
fn each_command_replaces_its_own_kind_and_no_other() {
    let folder = Folder::trained();
    folder.write("other.csv", Grid::cohort().csv());
    for (index, writer) in WRITERS.iter().enumerate() {
        folder.write(&index.to_string(), "");
        (0..2).for_each(|_| drop(folder.run(&format!("{writer} {index}")).succeeds()));
    }
    for (index, writer) in WRITERS.iter().enumerate() {
        for name in ["clean.csv", "other.csv", "0", "1", "2", "3"].into_iter().filter(|name| *name != index.to_string())
        {
            let before = folder.read(name);
            folder.run(&format!("{writer} {name}")).fails(2, &[name, "exists and is not"]);
            assert!(folder.read(name) == before);
        }
    }
    folder.run("simulate --study priors --replicates 2 --figure other.csv").fails(2, &["not an SVG"]);
}

#[test]
fn a_read_only_file_is_kept() {
    let folder = Folder::trained();
    let (before, path) = (folder.read("clean.model"), folder.path("clean.model"));
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path, permissions).unwrap();
    folder.run(&format!("{} clean.model", WRITERS[0])).refuses(&["read-only"]);
    assert!(folder.read("clean.model") == before);
}

#[test]
#[cfg(unix)]
fn a_link_stands_for_its_target() {
    let folder = Folder::trained();
    let link = |target: &str, name: &str| std::os::unix::fs::symlink(target, folder.path(name)).unwrap();
    let train = |name: &str| folder.run(&format!("{} {name}", WRITERS[0]));
    link("clean.csv", "soft");
    fs::hard_link(folder.path("clean.csv"), folder.path("hard")).unwrap();
    for name in ["soft", "hard"] {
        train(name).fails(2, &["not a model"]);
    }
    link("loop", "loop");
    train("loop").refuses(&["cannot write loop"]);
    link("next.model", "latest");
    (0..2).for_each(|_| drop(train("latest").succeeds()));
    assert!(folder.path("latest").is_symlink() && folder.card("next.model")["method"] == "lda");
}
