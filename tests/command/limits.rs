//! Input past a limit is refused, also with little memory.

use crate::support::{Folder, Run};

/// Runs with 400 MB of address space, where a shell can set that.
pub fn capped(folder: &Folder, arguments: &str) -> Run {
    if !cfg!(target_os = "linux") {
        return folder.run(arguments);
    }
    let script = format!("ulimit -v 400000 && exec \"$0\" --threads 1 {arguments}");
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(folder.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_roirisk")]).output().unwrap().into()
}

#[test]
fn too_many_rows_or_columns_are_refused() {
    let folder = Folder::trained();
    let header = |count: usize| (0..count).map(|feature| format!(",f{feature}")).collect::<String>();
    let wide = format!("patient,label{}\na,0{1}\nb,1{1}\n", header(100_001), ",0.5".repeat(100_001));
    let cases = [
        (format!("patient,label,f\n{}", "a,0,1\n".repeat(1_100_000)), "1000000"),
        (format!("patient,label,f\n{}", "a,0,1\n".repeat(1_000_001)), "1000000"),
        (format!("patient,label,f\nb,1,1\n{}", "a,0,1\n".repeat(5_001)), "5000"),
        (wide, "100000"),
        (",".repeat(30_000_000), "too many columns"),
    ];
    for (table, limit) in cases {
        folder.write("big.csv", table);
        capped(&folder, "train big.csv -o big.model").refuses(&["limit", limit]);
    }
    folder.write("big.csv", format!("patient,flow,volume\n{}", "a,0.5,3000\n".repeat(501)));
    capped(&folder, "score clean.model big.csv").partly(&["row 2", "500"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_huge_file_is_refused_unread() {
    let folder = Folder::trained();
    for (size, cause) in [(5 << 30, "limit"), (1 << 30, "memory")] {
        std::fs::File::create(folder.path("big")).unwrap().set_len(size).unwrap();
        capped(&folder, "score clean.model big").refuses(&[cause]);
        capped(&folder, "score big clean.csv").refuses(&["big"]);
    }
}

#[test]
fn large_exams_are_simulated_with_no_matrix_of_their_size() {
    for kernel in ["independent", "compound"] {
        let run = capped(&Folder::new(), &format!("simulate --patients 10 --rois 5000 --correlation {kernel}"));
        assert_eq!(run.succeeds().out.lines().count(), 50_001);
    }
}
