//! Lossless JPEG with each of the choices that T.81 annex H gives an encoder.

use super::dicom::{CASE, case};
use super::dicom_files::*;
use crate::phantom::*;
use dicom_dictionary_std::{tags, uids};

#[derive(Clone, Copy)]
struct Choices {
    precision: u8,
    predictor: u8,
    restart_rows: usize,
    point_transform: u8,
}

const PLAIN: Choices = Choices { precision: 16, predictor: 1, restart_rows: 0, point_transform: 0 };

/// Category c has a code of c + 1 bits, but for the last two, so that some codes are long.
fn bits_of(difference: i32) -> String {
    let category = 32 - difference.unsigned_abs().leading_zeros() as usize;
    let code = match category {
        0..14 => "1".repeat(category) + "0",
        _ => "1".repeat(14) + ["00", "01", "10"][category - 14],
    };
    let extra = format!("{:032b}", difference - i32::from(difference < 0));
    code + &extra[32 - category % 16..]
}

fn encode(values: &[f64], Choices { precision, predictor, restart_rows, point_transform }: Choices) -> Vec<u8> {
    let [columns, rows, _] = SIZE;
    let segment = |marker: u8, body: &[u8]| [&[0xFF, marker, 0, body.len() as u8 + 2], body].concat();
    let table = [&[0][..], &[1; 14], &[0, 3], &Vec::from_iter(0..17)].concat();
    let mut stream = [
        vec![0xFF, 0xD8],
        segment(0xC3, &[precision, 0, rows as u8, 0, columns as u8, 1, 1, 0x11, 0]),
        segment(0xC4, &table),
        segment(0xDD, &[0, (restart_rows * columns) as u8]),
        segment(0xDA, &[1, 1, 0, predictor, 0, point_transform]),
    ]
    .concat();
    let samples: Vec<i32> = values.iter().map(|&value| value as i32 >> point_transform).collect();
    for (number, band) in samples.chunks(columns * if restart_rows == 0 { rows } else { restart_rows }).enumerate() {
        let predicted = |at: usize| match (at / columns, at % columns) {
            (0, 0) => 1 << (precision - point_transform - 1),
            (0, _) => band[at - 1],
            (_, 0) => band[at - columns],
            _ => {
                let (a, b, c) = (band[at - 1], band[at - columns], band[at - columns - 1]);
                [a, b, c, a + b - c, a + ((b - c) >> 1), b + ((a - c) >> 1), (a + b) / 2][usize::from(predictor) - 1]
            }
        };
        let bits: String = (0..band.len()).map(|at| bits_of(((band[at] - predicted(at)) as i16).into())).collect();
        stream.extend((number > 0).then(|| [0xFF, 0xD0 + (number as u8 - 1) % 8]).into_iter().flatten());
        for byte in bits.as_bytes().chunks(8) {
            let byte = u8::from_str_radix(&format!("{:1<8}", str::from_utf8(byte).unwrap()), 2).unwrap();
            stream.extend([byte].into_iter().chain((byte == 0xFF).then_some(0)));
        }
    }
    [stream, vec![0xFF, 0xD9]].concat()
}

#[test]
fn every_predictor_precision_restart_and_point_transform_gives_the_values() {
    let others = [
        Choices { restart_rows: 1, ..PLAIN },
        Choices { restart_rows: 3, predictor: 6, ..PLAIN },
        Choices { precision: 8, ..PLAIN },
        Choices { precision: 12, point_transform: 2, predictor: 4, ..PLAIN },
    ];
    for choices in (1..=7).map(|predictor| Choices { predictor, ..PLAIN }).chain(others) {
        let (step, count) = (1 << choices.point_transform, 1 << (choices.precision - choices.point_transform));
        // A 0 after 32768 is the one difference of category 16.
        let value = |[i, j, k]: [usize; 3]| if i == 0 { 32768 * j } else { (i * 7919 + j * j * 4099 + k) << (i + j) };
        let map = Volume::new(SIZE, UNIT, |at| (value(at) % count * step) as f64);
        let pixels = |k| {
            let (stream, bits) = (encode(plane_of(&map, k), choices), usize::from(choices.precision));
            let parts = fragments(stream.chunks(32).map(From::from).collect());
            vec![
                parts,
                short(tags::BITS_STORED, bits),
                short(tags::HIGH_BIT, bits - 1),
                text(tags::VOILUT_FUNCTION, ""),
            ]
        };
        let (folder, labels, _) = case(UNIT, uids::JPEG_LOSSLESS, pixels);
        folder.extract(CASE).assert_measured(&labels, &map);
    }
}

#[test]
fn a_stream_that_is_cut_short_or_declares_another_size_is_refused() {
    let whole = encode(plane_of(&Volume::map(UNIT), 1), PLAIN);
    let huge = [&whole[..7], &[0xFF; 4], &whole[11..]].concat();
    for stream in [whole[..whole.len() - 8].to_vec(), huge] {
        let (folder, ..) = case(UNIT, uids::JPEG_LOSSLESS, |_| vec![fragments(vec![stream.clone()])]);
        folder.assert_refuses(CASE, "cannot be decoded");
    }
}
