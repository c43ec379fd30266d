//! A small workbook cannot stand for a huge table.

use crate::limits::capped;
use crate::support::Folder;
use std::io::{Cursor, Write};

const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// `sheets` sheets that all name one part, which holds `cells`.
fn workbook(sheets: usize, cells: &str, strings: &str) -> Vec<u8> {
    let relation = |kind: &str, target: &str| {
        format!(r#"<Relationships><Relationship Id="r" Type="{RELATION}/{kind}" Target="{target}"/></Relationships>"#)
    };
    let sheets: String = (1..=sheets).map(|id| format!(r#"<sheet name="S{id}" sheetId="{id}" r:id="r"/>"#)).collect();
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{RELATION}"><sheets>{sheets}</sheets></workbook>"#)),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/sheet1.xml")),
        ("xl/sharedStrings.xml", format!("<sst>{strings}</sst>")),
        ("xl/worksheets/sheet1.xml", format!("<worksheet>{cells}</worksheet>")),
    ] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn row(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let cell = |text: &str| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
    format!("<row>{}</row>", texts.into_iter().map(|text| cell(text.as_ref())).collect::<String>())
}

#[test]
fn what_a_workbook_expands_to_is_bounded() {
    let data = |rows: String| format!("<sheetData>{rows}</sheetData>");
    let (long, header) = ("x".repeat(32_000), row(["patient", "label", "f"]));
    let shared = format!("<row>{}</row>", r#"<c t="s"><v>0</v></c>"#.repeat(500));
    let wide = row(["patient".into(), "label".into()].into_iter().chain((0..16_000).map(|at| format!("f{at}"))));
    let merged = data(header.clone() + &row([&long, "1", "2"]) + &r#"<row><c/><c><v>1</v></c></row>"#.repeat(20_000))
        + r#"<mergeCells><mergeCell ref="A2:A20002"/></mergeCells>"#;
    let remarks: String =
        (0..20_000_u64).map(|at| format!("<!-- {} -->", at.wrapping_mul(0x9E37_79B9_7F4A_7C15))).collect();
    let cases = [
        (workbook(1, &data(shared.repeat(200)), &format!("<si><t>{long}</t></si>")), "repeat more text"),
        (workbook(1, &merged, ""), "repeat more text"),
        (workbook(1, &data(wide + &row(["p", "1", "2"]).repeat(12_000)), ""), "too many cells"),
        (workbook(1, &data(header.clone()), &"<si/>".repeat(8_000_000)), "unpacks to over"),
        (workbook(5_000, &data(remarks + &header), ""), "share their cells"),
        (workbook(1, &data(shared), ""), "cannot be read"),
    ];
    let folder = Folder::new();
    for (bytes, cause) in cases {
        assert!(bytes.len() < 500_000);
        folder.write("small.xlsx", bytes);
        capped(&folder, "train small.xlsx -o new.model").refuses(&["small.xlsx", cause]);
    }
}
