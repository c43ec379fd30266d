//! `connectivity`, `plan`, `simulate` and `evaluate`, run as a user runs them.

use crate::{assert_close, normals, pearson, rng};
use serde_json::Value;
use std::fs;
use std::process::{Command, Output};

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn output(&self, line: &str) -> Output {
        Command::new(env!("CARGO_BIN_EXE_roirisk")).args(line.split(' ')).current_dir(&self.0).output().unwrap()
    }

    /// Standard output and standard error.
    #[track_caller]
    fn run(&self, line: &str) -> (String, String) {
        let output = self.output(line);
        let [out, notes] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{line}: {notes}");
        (out, notes)
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).0).unwrap()
    }

    #[track_caller]
    fn refuses(&self, line: &str, code: i32, cause: &str) {
        let output = self.output(line);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(code) && output.stdout.is_empty() && message.contains(cause), "{message}");
    }
}

/// ROIs × time points, smooth in time as a BOLD signal is.
fn recording(seed: u64, rois: usize, time_points: usize) -> Vec<Vec<f64>> {
    let mut rng = rng(seed);
    (0..rois).map(|_| normals(&mut rng, time_points + 3).windows(4).map(|run| run.iter().sum()).collect()).collect()
}

fn transposed(rows: &[Vec<f64>]) -> Vec<Vec<f64>> {
    (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).collect()).collect()
}

/// `start` gives the text before each row's numbers.
fn lines(rows: &[Vec<f64>], separator: &str, start: impl Fn(usize) -> String) -> String {
    let cells = |row: &Vec<f64>| row.iter().map(f64::to_string).collect::<Vec<_>>().join(separator);
    rows.iter().enumerate().map(|(index, row)| start(index) + &cells(row) + "\n").collect()
}

fn csv(series: &[Vec<f64>]) -> String {
    lines(&transposed(series), ",", |_| String::new())
}

fn cell(table: &str, row: usize, name: &str) -> f64 {
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split(',').collect()).collect();
    let column = rows[0].iter().position(|own| *own == name).unwrap_or_else(|| panic!("no {name} in {:?}", rows[0]));
    rows[row + 1][column].parse().unwrap_or(f64::NAN)
}

#[test]
fn time_series_read_the_same_however_they_were_saved() {
    let (folder, series) = (Folder::new(), recording(0, 3, 40));
    let (by_time, bare) = (transposed(&series), |_| String::new());
    folder.write("subjects.csv", "subject,file\n007,series\n");
    for (text, options) in [
        (csv(&series), ""),
        (format!("#1\t#2\t#3\n{}", lines(&by_time, "\t", bare)), ""),
        (format!("# made by AFNI\n{}", lines(&by_time, "  ", |_| " ".into())), ""),
        (
            format!(
                "#File\tSub-brick\n\t\t#\t1\t2\t3\n{}",
                lines(&by_time, "\t", |time| format!("#a.nii\t{time}[?]\n\t\t\t"))
            ),
            "",
        ),
        (format!(",1,2,3\n{}", lines(&by_time, ",", |time| format!("{time},"))), ""),
        (format!("Time;1;2;3\n{}", lines(&by_time, ";", |time| format!("{};", 2 * time)).replace('.', ",")), ""),
        (lines(&by_time, ",", |time| format!("{},", 0.72 * time as f64)), ""),
        (lines(&series, ",", bare), " --time across"),
        (lines(&series, ",", |roi| format!("{},", roi + 1)), " --time across"),
    ] {
        folder.write("series", &text);
        let table = folder.run(&format!("connectivity subjects.csv{options}")).0;
        assert!(table.starts_with("patient,r:1~2,r:1~3,r:2~3\n007,"), "{table} from {text}");
        assert_close(cell(&table, 0, "r:1~3"), pearson(&series[0], &series[2]), 1e-13);
    }
}

#[test]
fn a_transposed_file_stops_but_a_large_atlas_does_not() {
    let folder = Folder::new();
    folder.write("subjects.csv", "subject,file\na,series\n");
    for (rois, time_points) in [(5, 60), (90, 40)] {
        let series = recording(0, rois, time_points);
        folder.write("series", csv(&series));
        folder.run("connectivity subjects.csv");
        let header: Vec<String> = (1..=time_points).map(|time| format!("V{time}")).collect();
        folder.write("series", format!("{}\n{}", header.join(","), lines(&series, ",", |_| String::new())));
        folder.refuses("connectivity subjects.csv", 1, "looks transposed");
        for start in [|_| String::new(), |roi| format!("area{roi},")] {
            folder.write("series", lines(&series, ",", start));
            folder.refuses("connectivity subjects.csv", 1, "looks transposed");
        }
        let table = folder.run("connectivity subjects.csv --time across --fisher-z --rois area4,AREA1").0;
        assert_close(cell(&table, 0, "z:AREA1~area4"), pearson(&series[1], &series[4]).atanh(), 1e-13);
    }
}

#[test]
fn a_matrix_of_correlations_is_no_time_series() {
    let (folder, series) = (Folder::new(), recording(0, 6, 40));
    folder.write("subjects.csv", "subject,file\na,series\n");
    let matrix = |cell: fn(f64, bool) -> f64| -> Vec<Vec<f64>> {
        (0..6).map(|i| (0..6).map(|j| cell(pearson(&series[i], &series[j]), i < j)).collect()).collect()
    };
    for text in [
        csv(&matrix(|r, _| r)),
        format!("a,b,c,d,e,f\n{}", csv(&matrix(|r, _| r.min(1.0).atanh()))),
        format!(",a,b,c,d,e,f\n{}", lines(&matrix(|r, _| r), ",", |roi| format!("{},", &"abcdef"[roi..=roi]))),
        csv(&matrix(|r, is_upper| if is_upper { r } else { 0.0 })),
    ] {
        folder.write("series", text);
        folder.refuses("connectivity subjects.csv", 1, "symmetric matrix");
    }
}

#[test]
fn numeric_labels_are_no_time_point() {
    let (folder, series) = (Folder::new(), recording(0, 3, 40));
    folder.write("subjects.csv", "subject,file\na,series\n");
    let down = |header: &str| (format!("{header}\n{}", csv(&series)), "");
    let across = |labels: [&str; 3]| (lines(&series, ",", |roi| format!("{},", labels[roi])), " --time across");
    for (text, options) in [
        down("1035,17,53"),
        down("1035.0,17.0,53.0"),
        down("1.035e+03,1.7e+01,5.3e+01"),
        across(["1035", "17", "53"]),
        across(["1035.0", "17.0", "53.0"]),
        across(["#1035", "#17", "#53"]),
    ] {
        folder.write("series", &text);
        let table = folder.run(&format!("connectivity subjects.csv{options}")).0;
        assert_close(cell(&table, 0, "r:53~1035"), pearson(&series[0], &series[2]), 1e-13);
    }

    let whole: Vec<Vec<f64>> =
        series.iter().map(|roi| roi.iter().map(|x| (500.0 + 20.0 * x).round()).collect()).collect();
    let headed = |header: &str| format!("{header}\n{}", csv(&whole));
    for (text, options, pair) in [
        (csv(&whole), " --roi-numbers no", "r:1~3"),
        (headed("#1,#2,#3"), "", "r:1~3"),
        (headed("0,1,2"), "", "r:1~3"),
        (headed("1035,17,53"), " --roi-numbers yes", "r:53~1035"),
        (lines(&whole, ",", |_| String::new()), " --time across --roi-numbers no", "r:1~3"),
        (
            lines(&whole, ",", |roi| format!("{},", [1035, 17, 53][roi])),
            " --time across --roi-numbers yes",
            "r:53~1035",
        ),
    ] {
        folder.write("series", text);
        let table = folder.run(&format!("connectivity subjects.csv{options}")).0;
        assert_close(cell(&table, 0, pair), pearson(&whole[0], &whole[2]), 1e-13);
    }
    for text in [format!("1035,17,53\n{}", csv(&whole)), down("17,17,53").0] {
        folder.write("series", text);
        folder.refuses("connectivity subjects.csv", 1, "labels or data");
    }
    folder.write("series", lines(&whole, ",", |roi| format!("{},", [1035, 17, 53][roi])));
    folder.refuses("connectivity subjects.csv --time across", 1, "labels or data");
}

#[test]
fn positions_clocks_and_censoring_change_no_number_of_an_roi() {
    let (folder, series) = (Folder::new(), recording(0, 3, 40));
    folder.write("subjects.csv", "subject,file\na,series\n");
    let clock = |time: fn(usize) -> usize| vec![(0..40).map(|row| time(row) as f64).collect::<Vec<_>>()];
    let (seconds, with_gaps, restarted) = (clock(|row| 2 * row), clock(|row| row * row), clock(|row| row % 20));
    let beside = |before: &[Vec<f64>], after: &[Vec<f64>]| csv(&[before, &series, after].concat());
    for (text, options, is_noted) in [
        (format!("0,1,2\n{}", csv(&series)), "", false),
        (format!("0,0,0\n{}0,0,0\n", csv(&series)), "", false),
        (lines(&series, ",", |roi| format!("{roi},")), " --time across", false),
        (format!(",0,1,2\n{}", beside(&with_gaps, &[])), "", true),
        (format!(",Time (s),1,2,3\n{}", beside(&[with_gaps.clone(), seconds.clone()].concat(), &[])), "", true),
        (format!("1,2,3,seconds\n{}", beside(&[], &seconds)), "", true),
        (format!("1,2,3,run\n{}", beside(&[], &clock(|row| row / 20))), "", true),
        (beside(&with_gaps, &restarted), "", true),
        (lines(&[series.clone(), seconds.clone()].concat(), ",", |_| String::new()), " --time across", true),
    ] {
        folder.write("series", &text);
        let (table, notes) = folder.run(&format!("connectivity subjects.csv{options}"));
        assert!(table.starts_with("patient,r:1~2,r:1~3,r:2~3\n"), "{table} from {text}");
        assert_close(cell(&table, 0, "r:1~3"), pearson(&series[0], &series[2]), 1e-13);
        assert_eq!(notes.contains("left out"), is_noted, "{text}");
    }
}

#[test]
fn plan_gives_no_size_where_guessing_would_do() {
    let folder = Folder::new();
    let plan = folder.json("plan --effect-size 0.1 --features 6 --figure plan.svg");
    assert!(plan["per_group_needed"].is_null() && plan["per_group"].is_null());
    assert_close(plan["bayes_error"].as_f64().unwrap(), 0.48006, 1e-5);
    let (table, notes) = folder.run("plan --effect-size 0.1 --features 6 --per-group 50");
    assert!(table.contains("\nexpected_error,0.4") && table.contains("\nper_group_needed,,none"), "{table}");
    assert!(notes.contains("guessing"));
    assert!(folder.run("plan --effect-size 0.3 --features 6").0.contains("near chance"));
    assert!(!folder.run("plan --effect-size 1 --features 6").0.contains("near chance"));
    // Hedges' g is 0.26 here, but the unbiased square is negative.
    folder.write("pilot.csv", "patient,label,a\np,0,1\nq,0,2\nr,0,3\ns,1,1.33\nt,1,2.33\nu,1,3.33\n");
    let plan = folder.json("plan --pilot pilot.csv");
    assert!(plan["effect_size"].as_f64().unwrap() > 0.2 && plan["per_group_needed"].is_null());
    folder.refuses("plan --effect-size 1 --margin 0.7", 2, "margin");
}

#[test]
fn a_gap_is_named_and_shifts_no_column() {
    let (folder, series) = (Folder::new(), recording(0, 4, 30));
    folder.write("subjects.csv", "Subject,label,dx_code,site,file\na,1,2,NYU,a.csv\nb,0,1,NYU,b.csv\n");
    folder.write("a.csv", format!("D,B,A\n{}", csv(&[series[3].clone(), vec![0.0; 30], series[0].clone()])));
    folder.write("b.csv", format!("A,B,C,D\n{}", csv(&series)));
    let (table, notes) = folder.run("connectivity subjects.csv");
    assert!(
        table.starts_with("patient,label,site,r:") && notes.contains("dx_code"),
        "a code must not become a feature"
    );
    assert!(notes.contains("a.csv: ROI \"B\" is flat") && notes.contains("a.csv: ROI \"C\" is absent"), "{notes}");
    assert!(cell(&table, 0, "r:A~B").is_nan() && cell(&table, 0, "r:C~D").is_nan());
    for (row, name, [i, j]) in [(0, "r:A~D", [0, 3]), (1, "r:A~D", [0, 3]), (1, "r:B~C", [1, 2])] {
        assert_close(cell(&table, row, name), pearson(&series[i], &series[j]), 1e-13);
    }
    folder.refuses("connectivity subjects.csv --rois A,D,E", 1, "no file has an ROI \"E\"");

    folder.write("a.csv", csv(&series[1..]));
    folder.refuses("connectivity subjects.csv", 1, "names its ROIs");
    folder.write("b.csv", csv(&series));
    folder.refuses("connectivity subjects.csv", 1, "no header says which is which");
    folder.write("a.csv", format!("#DIV/0!,0.5,0.25,1.5\n{}", csv(&series)));
    assert!(!folder.output("connectivity subjects.csv").status.success());
}

#[test]
fn a_model_refuses_correlations_under_the_other_transform() {
    let (folder, mut subjects) = (Folder::new(), String::from("subject,label,file\n"));
    for subject in 0..20 {
        folder.write(&format!("{subject}.csv"), csv(&recording(subject, 3, 30)));
        subjects += &format!("s{subject},{},{subject}.csv\n", subject % 2);
    }
    folder.write("subjects.csv", subjects);
    folder.write("z.csv", folder.run("connectivity subjects.csv --fisher-z").0);
    folder.write("r.csv", folder.run("connectivity subjects.csv").0);
    folder.run("train z.csv --method lda-bayes -o model");
    assert_eq!(folder.run("score model z.csv").0.lines().count(), 21);
    folder.refuses("score model r.csv", 1, "z:1~2");
}

#[test]
fn plan_gives_its_figures_from_a_size_or_a_pilot() {
    let folder = Folder::new();
    let plan = folder.json("plan --effect-size 2 --per-group 4 --figure plan.svg");
    for (name, expected) in [
        ("bayes_error", 0.15866),
        ("expected_error_known_direction", 0.17442),
        ("expected_error", 0.17442),
        ("expected_bhattacharyya", 0.30226),
    ] {
        assert_close(plan[name].as_f64().unwrap(), expected, 6e-6);
    }
    assert!(folder.read("plan.svg").contains("4 in each group: 0.174"));

    folder.write("pilot.csv", folder.run("simulate --patients 400 --rois 1 --features 6 --effect-size 1.5").0);
    let plan = folder.json("plan --pilot pilot.csv");
    assert_eq!(plan["features"], 6);
    assert_close(plan["effect_size"].as_f64().unwrap(), 1.5, 0.3);
    folder.refuses("plan --pilot pilot.csv --figure pilot.csv", 2, "exists and is not");
    folder.refuses("plan --effect-size -1", 2, "effect size");
    folder.write("rois.csv", folder.run("simulate").0);
    let plan = folder.json("plan --pilot rois.csv --label-correlation 0.25");
    let [each, effect] = ["rois_per_patient", "design_effect"].map(|name| plan[name].as_f64().unwrap());
    assert!(each > 2.0 && effect >= 1.0 + 0.25 * (each - 1.0));
}

/// The binary examples in the manual of pmsampsize, and the answers of its Python version 0.1.0.
#[test]
fn a_risk_model_has_the_published_sizes() {
    let folder = Folder::new();
    let plan = |options: &str| folder.json(&format!("plan --features 24 --prevalence 0.174 {options}"));
    let published = plan("--r-squared 0.288");
    let names =
        ["rois_for_shrinkage", "rois_for_optimism", "rois_for_mean_risk", "patients_needed", "positives_needed"];
    assert_eq!(names.map(|name| published[name].as_u64().unwrap()), [623, 662, 221, 662, 116]);
    // pmsampsize finds this R² by simulation.
    let from_auc = plan("--auc 0.89");
    assert_close(from_auc["r_squared"].as_f64().unwrap(), 0.2908, 0.001);
    assert_eq!(from_auc["patients_needed"], 660);
    let clustered = plan("--r-squared 0.288 --rois-per-patient 3 --label-correlation 0.25");
    assert_eq!((&clustered["rois_needed"], &clustered["patients_needed"]), (&993.into(), &331.into()));
    folder.refuses("plan --auc 0.8 --rois-per-patient 3", 2, "--label-correlation");
    folder.refuses("plan --r-squared 0.7 --prevalence 0.1", 2, "up to 0.478");
}

#[test]
fn a_study_prints_the_published_rates_beside_its_own() {
    let folder = Folder::new();
    let (table, notes) = folder.run("simulate --study features --replicates 2 --figure study.svg");
    assert_eq!(table.lines().count(), 1 + 5 * 4 * 3);
    assert_eq!([cell(&table, 1, "alpha"), cell(&table, 1, "published_tpr")], [0.5, 0.6]);
    assert!(cell(&table, 49, "error") < cell(&table, 1, "error"));
    assert!(notes.contains("simulated") && folder.read("study.svg").contains("Simulated"));
    folder.refuses("simulate --study priors --patients 9", 2, "cannot be used with");
}

#[test]
fn the_report_is_whole_and_keeps_text_as_text() {
    let folder = Folder::new();
    folder.write("table.csv", folder.run("simulate --patients 30").0.replacen(",bf,", ",<script>bf</script>,", 1));
    let figures = folder.json("evaluate table.csv --folds 3 --resamples 50 --report report.html");
    let page = folder.read("report.html");
    for part in ["ROC curve", "Calibration", "Decision curve", "side by side", "Posterior of ρ", "&lt;script&gt;bf"] {
        assert!(page.contains(part), "the page lacks {part}");
    }
    assert!(page.contains(&format!("{:.3}", figures["rois"]["log_loss"]["value"].as_f64().unwrap())));
    for unwanted in ["<script", "src=", "href=", "simulated-1", "NaN"] {
        assert!(!page.contains(unwanted), "the page has {unwanted}");
    }
}

#[test]
fn evaluate_holds_out_sites_and_tests_saved_models() {
    let folder = Folder::new();
    let table = folder.run("simulate --patients 30").0;
    let site =
        |line: &str| if line.starts_with("patient") { "site" } else { ["east", "west"][line.find(',').unwrap() % 2] };
    folder.write("table.csv", table.lines().map(|line| format!("{line},{}\n", site(line))).collect::<String>());
    let cross_validate =
        |options: &str| folder.json(&format!("evaluate table.csv --method lda --plain --resamples 50 {options}"));
    assert_eq!(cross_validate("--folds loo --group site")["folds"], 2);
    assert_eq!(cross_validate("--folds loo")["folds"], 30);
    assert_eq!(cross_validate("--threads 1"), cross_validate("--threads 3"));

    folder.run("train table.csv --method separable --plain --alpha 0.7 -o model");
    let new = folder.run("simulate --seed 1").0;
    folder.write("new.csv", &new);
    let figures = folder.json("evaluate new.csv --model model --resamples 50 --report report.html");
    assert_eq!(figures["rois"]["operating_point"]["alpha"], 0.7);
    assert!(figures["rois"]["auc"]["low"].as_f64().unwrap() > 0.9);
    assert!(folder.read("report.html").contains(figures["fingerprint"].as_str().unwrap()));
    folder.refuses("evaluate new.csv --model model --method lda", 2, "trains nothing");
    folder.refuses("evaluate new.csv --model model --report model", 2, "exists and is not");

    let healthy = new.lines().filter(|line| line.split(',').nth(5) != Some("1"));
    folder.write("healthy.csv", healthy.map(|line| format!("{line}\n")).collect::<String>());
    let figures = folder.json("evaluate healthy.csv --model model --resamples 50 --report report.html");
    assert!(figures["rois"]["auc"]["value"].is_null());
    assert!(figures["rois"]["operating_point"]["specificity"]["value"].as_f64().unwrap() > 0.5);
}
