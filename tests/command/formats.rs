//! A file as people save it gives the clean file's result, or an error that names the cause.

use crate::support::{Folder, Grid};
use rand::{RngExt, SeedableRng};
use roirisk::table::Notation;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};

fn respelled(grid: Grid, change: impl Fn(&str) -> String) -> Grid {
    ["x", "y", "z", "flow", "volume"].iter().fold(grid, |grid, name| grid.map(name, |_, cell| change(cell)))
}

fn decimal_commas() -> Grid {
    respelled(Grid::cohort(), |cell| cell.replace('.', ","))
}

fn thousands(grid: Grid, mark: &str) -> Grid {
    grid.map("volume", |_, cell| format!("{}{mark}{}", &cell[..1], &cell[1..]))
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(bytes).collect()
}

fn fill(sheet: &mut Worksheet, grid: &Grid, top: u32, left: u16) {
    for (row, cells) in (top..).zip(&grid.0) {
        for (column, cell) in (left..).zip(cells) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
}

#[test]
fn each_way_of_saving_gives_the_same_model_and_scores() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let expected = folder.score(clean.csv(), "").succeeds().out;
    let (csv, semicolons) = (clean.csv(), decimal_commas().joined(';'));
    let (header, body) = csv.split_once('\n').unwrap();
    let remarks = clean.clone().with("remarks", |row| ["seen, twice; \"odd\"", "two\nlines", ""][row % 3].into());
    let numbered: String = body.lines().zip(1..).map(|(line, row)| format!("{row},{line}\n")).collect();
    let quoted: String = csv.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\", \""))).collect();
    let texts = [
        ("semicolons", clean.joined(';')),
        ("tabs", clean.joined('\t')),
        ("decimal commas", semicolons.clone()),
        ("decimal commas in quotes", decimal_commas().csv()),
        ("thousands points", thousands(decimal_commas(), ".").joined(';')),
        ("thousands spaces", thousands(decimal_commas(), "\u{a0}").joined('\t')),
        ("thousands commas", thousands(clean.clone(), ",").csv()),
        ("minus signs and blanks", respelled(clean.clone(), |cell| format!(" {} ", cell.replace('-', "−"))).csv()),
        ("byte order mark", format!("\u{feff}{csv}")),
        ("Windows line ends", csv.replace('\n', "\r\n")),
        ("old Mac line ends", csv.replace('\n', "\r")),
        ("separator hint", format!("sep=;\n{semicolons}")),
        ("title", format!("Perfusion, second look\nExported,2026\n\n{csv}")),
        ("padded title and groups", format!("Report;;;;;;;\n;;;;;;;\nWho;;Where;;;;What;\n{semicolons}")),
        ("full row of groups", format!("a,a,b,b,b,c,d,d\n{csv}")),
        ("words after numbers", clean.clone().with("series", |row| format!("{row} ADC")).csv()),
        ("comments", format!("# one\n# two, three\n{}", csv.replace("\np5,r0", "\n# later\np5,r0"))),
        ("blank rows", csv.replace("\np3,", "\n\n   \n,,,,,,,\np3,") + ",,,,,,,\n\n"),
        ("trailing separators", csv.replace('\n', ",\n")),
        ("header again", csv.replace("\np9,r0", &format!("\n{header}\np9,r0"))),
        ("roles in capitals", csv.replacen("patient,roi,x,y,z,label", "Patient , ROI,X,Y,Z,LABEL", 1)),
        ("blanks before quotes", quoted),
        ("quoted remarks", remarks.csv()),
        ("unnamed index", format!(",{header}\n{numbered}")),
        ("R row names", format!("{header}\n{numbered}").replace(',', "\t")),
        ("labels with an exponent", clean.clone().map("label", |_, cell| format!("{cell}.000e+00")).csv()),
        ("labels with a point", clean.clone().map("label", |_, cell| format!("{cell}.0")).csv()),
    ];
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "Read me").unwrap();
    fill(workbook.add_worksheet().write(0, 1, "A title").unwrap().write(9, 12, "A note").unwrap(), &clean, 2, 1);
    let mut as_text = Workbook::new();
    fill(as_text.add_worksheet(), &clean.clone().map("flow", |_, cell| cell.replace('.', ",")), 0, 0);
    let mut merged = Workbook::new();
    let sheet = merged.add_worksheet();
    fill(sheet, &clean, 0, 0);
    for top in (1..clean.0.len() as u32).step_by(3) {
        sheet.merge_range(top, 0, top + 2, 0, &clean.0[top as usize][0], &Format::new()).unwrap();
    }
    let binaries = [
        ("workbook with merged patients", merged.save_to_buffer().unwrap()),
        ("UTF-16 LE", utf16(&clean.joined('\t'), u16::to_le_bytes)),
        ("UTF-16 BE", utf16(&csv, u16::to_be_bytes)),
        ("workbook", workbook.save_to_buffer().unwrap()),
        ("workbook with numbers as text", as_text.save_to_buffer().unwrap()),
    ];
    for (name, bytes) in texts.into_iter().map(|(name, text)| (name, text.into_bytes())).chain(binaries) {
        println!("{name}");
        folder.trains_as_clean(&bytes, "");
        assert_eq!(folder.score(&bytes, "").succeeds().out, expected);
    }
    assert_eq!(folder.pipe("score clean.model -", semicolons.as_bytes()).succeeds().out, expected);
}

#[test]
fn what_a_file_does_not_show_is_an_option() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let named = clean.clone().map("roi", |_, cell| format!("lesion {cell}"));
    for (mark, name) in [(' ', "space"), ('|', "pipe")] {
        folder.train(named.joined(mark), "").refuses(&["--separator"]);
        folder.trains_as_clean(named.joined(mark), &format!("--separator {name}"));
    }
    // A second row that names the columns, as in an export with labels above names.
    let twice = format!("Patient,ROI,left,back,up,Class,Blood flow,Size\n{}", clean.csv());
    folder.trains_as_clean(&twice, "--header 2");
    folder.train(&twice, "--header 900").refuses(&["--header is 900"]);
    folder.score("0.5,3100.5\n0.7,2900.5\n", "--row-per-patient").refuses(&["no row", "--header"]);
}

#[test]
fn a_windows_code_page_keeps_its_letters() {
    let folder = Folder::trained();
    for (encoding, name) in [(encoding_rs::WINDOWS_1252, "Müller"), (encoding_rs::WINDOWS_1251, "Пациент")] {
        let table = Grid::cohort().map("patient", |row, _| format!("{name} {}", row / 3));
        let scored = folder.score(encoding.encode(&table.csv()).0, "").grid();
        assert_eq!(scored.column("patient"), table.column("patient"));
    }
}

#[test]
fn identifiers_stay_as_typed_and_never_become_formulas() {
    let folder = Folder::trained();
    let typed = ["007", "7", "1.10", "1.1", "=1+1", "@a", "-2+3", "'=b", "'t Hart", "a,\"b\""];
    let guarded = ["007", "7", "1.10", "1.1", "'=1+1", "'@a", "'-2+3", "'=b", "'t Hart", "a,\"b\""];
    let table = Grid::cohort().rows(0..typed.len());
    let named = |names: [&str; 10]| table.clone().map("patient", |row, _| names[row].into()).csv();
    assert_eq!(folder.score(named(typed), "").grid().column("patient"), guarded);
    assert_eq!(folder.score(named(guarded), "").grid().column("patient"), guarded);
}

#[test]
fn an_ambiguous_decimal_mark_is_asked_for() {
    let folder = Folder::trained();
    let risks = |run: crate::support::Run| run.grid().numbers("risk");
    let expected = risks(folder.score("patient,flow,volume\na,1,3250\n", ""));
    for (cell, mark) in [("3.250", "comma"), ("3,250", "point")] {
        let table = format!("patient;flow;volume\na;1;{cell}\n");
        folder.score(&table, "").refuses(&[cell, "--decimal"]);
        assert_eq!(risks(folder.score(&table, &format!("--decimal {mark}"))), expected);
    }
    folder.score("patient,flow,volume\na,1,\"3,250\"\n", "").refuses(&["row 2", "volume", "--decimal"]);
}

#[test]
fn a_fault_is_refused_with_the_row_that_a_spreadsheet_shows() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let with_flow = |cell: &str| clean.clone().set("flow", 4, cell).csv();
    let noted: String = clean.csv().lines().map(|line| format!("{line},a\n")).collect();
    let cases = [
        (with_flow("n.d."), vec!["row 6", "\"flow\"", "\"n.d.\" is not a number"]),
        (with_flow("1,5"), vec!["row 6", "decimal mark"]),
        (with_flow("-inf"), vec!["row 6", "infinite"]),
        (with_flow("1e999"), vec!["row 6", "infinite"]),
        (format!("Title\n\n{}", with_flow("?").replace("\np1,r0", "\n\np1,r0")).replace('\n', "\r\n"), vec!["row 9"]),
        (clean.clone().map("volume", |_, cell| format!("{cell} mm3")).csv(), vec!["row 2", "volume", "bare number"]),
        (clean.clone().map("volume", |_, cell| cell.replace('.', ",")).csv(), vec!["row 2", "volume", "decimal"]),
        (clean.clone().map("volume", |_, cell| format!("({cell})")).csv(), vec!["row 2", "volume"]),
        (clean.clone().map("volume", |_, cell| format!("{cell}-")).csv(), vec!["row 2", "volume"]),
        (with_flow("1,5").replace('"', ""), vec!["row 6", "9 cells", "has 8"]),
        (clean.clone().set("flow", 4, "1,5").set("volume", 4, "").csv().replace('"', ""), vec!["row 6", "9 cells"]),
        (with_flow("1,5").replace('"', "").replace('\n', ",\n"), vec!["row 6", "10 cells", "has 9"]),
        (clean.clone().set("volume", 4, "3,100").joined(';'), vec!["row 6", "decimal mark"]),
        (clean.csv() + "#99,r0,1.0", vec!["row 74", "3 of"]),
        (clean.csv() + "p99,r0,1.0", vec!["row 74", "3 of"]),
        (noted.replacen(",a\np2,r0", ",\"a\np2,r0", 1), vec!["row 7", "quote"]),
        (clean.csv() + "Total,,1,1,1,,70,200000\n", vec!["row 74", "delete"]),
        (
            clean.clone().rename("x", "Flow").rename("flow", "FLOW").without(&["y", "z"]).csv(),
            vec!["more than one column"],
        ),
        (clean.joined(' '), vec!["spaces separate"]),
        (decimal_commas().joined(' ').replace('"', ""), vec!["spaces separate"]),
        (clean.joined('|'), vec!["pipes (|) separate"]),
        (String::new(), vec!["empty"]),
        ("\0\0\0\0".into(), vec!["no table"]),
        ("PK\u{3}\u{4} cut".into(), vec!["workbook"]),
    ];
    for (table, words) in cases {
        folder.train(&table, "").refuses(&words);
        folder.score(&table, "").objects(&words);
        assert!(!folder.path("new.model").exists());
    }
    folder.score(b"\x1F\x8B\x08\0\0\0\0\0", "").refuses(&["gzip", "unpack"]);
}

#[test]
fn a_table_read_by_several_threads_keeps_its_rows_and_their_numbers() {
    let (folder, count) = (Folder::trained(), 3_000);
    let remark = format!("\"{0}\n{0}\"", "long ".repeat(100));
    let rows: String = (0..count).map(|row| format!("n{row},{remark},0.5,3100.5\r\n")).collect();
    let table = format!("patient,remark,flow,volume\r\n\r\n{rows}");
    let names: Vec<String> = (0..count).map(|row| format!("n{row}")).collect();
    assert_eq!(folder.score(&table, "--threads 3").grid().column("patient"), names);
    let plain = table.replace(&remark, &"long ".repeat(200));
    for table in [table, plain] {
        folder.score(table.clone() + "last,,?,1", "--threads 3").partly(&["row 3003,", "flow"]);
        folder.score(table + "last", "--threads 3").refuses(&["row 3003:", "1 of"]);
    }
}

#[test]
fn a_workbook_with_two_tables_needs_a_sheet_and_its_dates_are_no_feature() {
    let (folder, mut workbook) = (Folder::trained(), Workbook::new());
    fill(workbook.add_worksheet().set_name("Pilot").unwrap(), &Grid::cohort().rows(0..9), 0, 0);
    let sheet = workbook.add_worksheet().set_name("All").unwrap();
    fill(sheet, &Grid::cohort(), 0, 0);
    sheet.write(0, 8, "scanned").unwrap();
    for row in 1..=72 {
        let day = ExcelDateTime::from_ymd(2026, 3, 1 + (row * 5 % 28) as u8).unwrap();
        sheet.write_with_format(row, 8, &day, &Format::new().set_num_format("yyyy-mm-dd")).unwrap();
    }
    let bytes = workbook.save_to_buffer().unwrap();
    folder.train(&bytes, "").refuses(&["Pilot, All", "--sheet"]);
    folder.trains_as_clean(&bytes, "--sheet all").says(&["dates): scanned"]);
}

#[test]
fn any_number_reads_back_exactly_with_either_mark_and_never_as_another() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(2);
    for value in (0..2_000).map(|_| (random.random::<f64>() - 0.5) * 10_f64.powi(random.random_range(-30..30))) {
        for point in [format!("{value}"), format!("{value:E}"), format!("{value:+e}")] {
            let comma = point.replace('.', ",");
            assert_eq!((Notation::POINT.parse(&point), Notation::COMMA.parse(&comma)), (Some(value), Some(value)));
            assert!(comma == point || Notation::default().parse(&comma).is_none());
        }
    }
    for text in ["1,23,456", "0,123.5", "1.2.3", "12 34", "--1", "1-", "(1)", "0x10", "1e", "-", ".."] {
        assert_eq!(Notation::POINT.parse(text), None, "{text}");
    }
}

#[test]
fn a_damaged_table_is_scored_or_refused_but_never_a_crash() {
    let (folder, mut random) = (Folder::trained(), rand_chacha::ChaCha8Rng::seed_from_u64(3));
    let clean = Grid::cohort().rows(0..5).csv().into_bytes();
    let marks = b",;\t\r\n\"'# .\0\xff\xc3";
    let mut refused = 0;
    for _ in 0..100 {
        let mut table = clean[..random.random_range(clean.len() / 2..=2 * clean.len()).min(clean.len())].to_vec();
        for _ in 0..random.random_range(1..4) {
            table.insert(random.random_range(0..table.len()), marks[random.random_range(0..marks.len())]);
        }
        let run = folder.score(&table, "");
        if run.code != Some(0) {
            refused += 1;
            run.objects(&["new.csv"]);
        }
    }
    assert!((1..100).contains(&refused));
}

#[test]
fn the_header_of_a_time_series_is_told_from_its_first_row() {
    let folder = Folder::new();
    let rows = Grid::cohort().without(&["patient", "roi", "label", "flow", "volume"]);
    let correlate = |series: String| {
        folder.write("series.txt", series);
        folder.write("subjects.csv", "subject,file\na,series.txt\n");
        folder.run("connectivity subjects.csv")
    };
    let body = rows.csv().split_once('\n').unwrap().1.to_owned();
    let expected = correlate(body.clone()).grid();
    let timed = rows.rename("x", "1").rename("y", "2").rename("z", "3").with("Time", |row| row.to_string());
    let blanks = format!("# from a scanner\n#1 #2 #3\n{}", body.replace(',', "  "));
    for series in [format!("1,2,3\n{body}"), timed.csv(), blanks] {
        assert_eq!(correlate(series).grid(), expected);
    }
    correlate(format!("#DIV/0!,0.5,1.5\n{body}")).refuses(&["row 1", "#DIV/0!"]);
}
