//! Compares a host's measurements of a phantom with the right ones. To name the cause of a difference, it makes each
//! usual mistake itself, and sees which one gives the host's numbers.

use super::measured::same_name;
use super::phantom::{Phantom, PhantomMap, bytes};
use super::{Image, Measured, PixelType, Pixels, Placement, Rescale};
use crate::radiomics::Column;
use crate::{Error, ErrorKind, Result, require};

/// Of a feature's size. It allows for a host that sums in another order, and for no mistake.
const TOLERANCE: f64 = 1e-6;
const TOLERANCE_MM: f64 = 1e-3;
const AXES: [&str; 3] = ["columns (i)", "rows (j)", "slices (k)"];

impl Phantom {
    /// Fails unless these are the ROIs, the centroids and the model's columns that the phantom must give.
    pub fn check(&self, got: &Measured) -> Result<()> {
        let want = self.expected()?;
        let (count, own) = (want.rois.len(), got.rois.len());
        require!(
            own == count,
            InvalidData,
            "the phantom has {count} ROI(s), and {own} were measured; pass its labels and names, and measure as the \
             model asks"
        );
        if !has_places(got, &want) {
            let cause = self.misplacement(got)?.unwrap_or("check the affine and the label map's pixel type".into());
            return Err(Error::new(ErrorKind::InvalidData, format!("the phantom's ROIs lie elsewhere: {cause}")));
        }
        for name in &want.columns {
            let place = place_of(got, name).ok_or_else(|| {
                let message = format!("{name} was not measured; add each of the model's maps, and measure as it asks");
                Error::new(ErrorKind::ColumnMismatch, message).at_feature(name)
            })?;
            let Some((roi, right)) = first_difference(got, &want, name) else { continue };
            let cause = match self.maps.iter().find(|map| is_of(name, &map.name)) {
                Some(map) => self.misreading(got, map)?.map(|cause| format!("map '{}' {cause}", map.name)),
                None => None,
            };
            let cause = cause.unwrap_or("check the pixel type, the strides, the rescale and the spacing".into());
            let message = format!("{name} is {} where the phantom has {right}: {cause}", got.row(roi)[place]);
            return Err(Error::new(ErrorKind::InvalidData, message).at_roi(roi).at_feature(name));
        }
        Ok(())
    }

    fn misplacement(&self, got: &Measured) -> Result<Option<String>> {
        let (labels, affine) = (bytes(&self.labels, u16::to_ne_bytes)?, self.affine);
        let (plain, lps) = (Pixels::packed(&labels, PixelType::U16, Self::SIZE)?, Placement::Lps(affine));
        let shifted = affine.map(|[i, j, k, start]| [i, j, k, start - (i + j + k) / 2.0]);
        // The grid is turned about z, so a transposed direction matrix turns it the other way.
        let ([a, b, c, d], [e, f, g, h]) = (affine[0], affine[1]);
        let turned_back = [[a, -b, c, d], [-e, f, g, h], affine[2]];
        let mut mistakes = vec![
            ("the affine is in LPS, and was passed as RAS".to_owned(), plain, Placement::Ras(affine)),
            ("the affine gives voxels' centres, and was moved to their corners".into(), plain, Placement::Lps(shifted)),
            ("the direction matrix is transposed".into(), plain, Placement::Lps(turned_back)),
        ];
        for (axis, name) in AXES.into_iter().enumerate() {
            mistakes.push((
                format!("the label map's {name} are reversed"),
                flipped(&labels, PixelType::U16, axis)?,
                lps,
            ));
        }
        first_that_fits(mistakes.into_iter().map(|(cause, pixels, placement)| {
            (cause, self.select(&Image::new(pixels, placement)).and_then(|mut own| Ok(has_places(got, &own.finish()?))))
        }))
    }

    fn misreading(&self, got: &Measured, map: &PhantomMap) -> Result<Option<String>> {
        let (labels, placement) = (bytes(&self.labels, u16::to_ne_bytes)?, Placement::Lps(self.affine));
        let labels = Image::new(Pixels::packed(&labels, PixelType::U16, Self::SIZE)?, placement);
        let gives = |pixels: Result<Pixels>, rescale: Rescale| {
            let mut measurement = self.select(&labels)?;
            measurement.add(&map.name, &Image { rescale, ..Image::new(pixels?, placement) })?;
            let own = measurement.finish()?;
            Ok(own.columns.iter().all(|name| first_difference(got, &own, name).is_none()))
        };
        let read_as = |bytes: &[u8], kind, rescale| gives(Pixels::packed(bytes, kind, Self::SIZE), rescale);
        let Rescale { slope, intercept } = map.rescale;
        let stored = bytes(&map.stored, i16::to_ne_bytes)?;
        let swapped = bytes(&map.stored, |value| value.swap_bytes().to_ne_bytes())?;
        let floats = bytes(&map.stored, |value| (f64::from(value) * slope + intercept).to_ne_bytes())?;
        let twice = Rescale { slope: slope * slope, intercept: intercept * slope + intercept };
        let of_type = [
            ("is signed, and was read as unsigned", &stored, PixelType::U16, map.rescale),
            ("was read in the other byte order", &swapped, PixelType::I16, map.rescale),
            ("was not rescaled", &stored, PixelType::I16, Rescale::default()),
            ("was rescaled twice", &stored, PixelType::I16, twice),
            (
                "was passed as floats, which resample differently from integers",
                &floats,
                PixelType::F64,
                Rescale::default(),
            ),
        ];
        let of_type =
            of_type.into_iter().map(|(cause, bytes, kind, rescale)| (cause.into(), read_as(bytes, kind, rescale)));
        let flips = AXES.into_iter().enumerate().map(|(axis, name)| {
            (format!("has its {name} reversed"), gives(flipped(&stored, PixelType::I16, axis), map.rescale))
        });
        let swaps = self.maps.iter().flat_map(|other| [(other, other.rescale), (other, map.rescale)]).map(
            |(other, rescale)| {
                let outcome =
                    bytes(&other.stored, i16::to_ne_bytes).and_then(|own| read_as(&own, PixelType::I16, rescale));
                (format!("holds the voxels of map '{}'", other.name), outcome)
            },
        );
        first_that_fits(of_type.chain(flips).chain(swaps))
    }
}

/// A mistake that measuring refuses is not the host's, which got numbers.
fn first_that_fits(trials: impl Iterator<Item = (String, Result<bool>)>) -> Result<Option<String>> {
    for (cause, outcome) in trials {
        match outcome {
            Ok(true) => return Ok(Some(cause)),
            Err(error) if error.kind() == ErrorKind::OutOfMemory => return Err(error),
            _ => {}
        }
    }
    Ok(None)
}

fn flipped(bytes: &[u8], kind: PixelType, axis: usize) -> Result<Pixels<'_>> {
    let [width, height, _] = Phantom::SIZE;
    let mut strides = [1, width, width * height].map(|step| (step * kind.width()) as isize);
    let first = strides[axis] as usize * (Phantom::SIZE[axis] - 1);
    strides[axis] *= -1;
    Pixels::new(bytes, kind, Phantom::SIZE, first, strides)
}

fn is_of(column: &str, map: &str) -> bool {
    Column::of_map(column).map_or(column.rsplit_once('_').is_some_and(|(own, _)| own == map), |(own, _)| own == map)
}

fn has_places(got: &Measured, want: &Measured) -> bool {
    got.rois.len() == want.rois.len() && got.xyz_mm.iter().zip(&want.xyz_mm).all(|(a, b)| (a - b).abs() < TOLERANCE_MM)
}

fn place_of(table: &Measured, column: &str) -> Option<usize> {
    table.columns.iter().position(|own| same_name(own, column))
}

/// The first ROI for which a column that both tables have differs, and its value in `want`.
fn first_difference(got: &Measured, want: &Measured, column: &str) -> Option<(usize, f64)> {
    let (own, other) = (place_of(got, column)?, place_of(want, column)?);
    let values = || (0..want.rois.len()).map(|roi| want.row(roi)[other]);
    let size = values().map(f64::abs).fold(0.0, f64::max);
    let agrees = |a: f64, b: f64| (a - b).abs() <= TOLERANCE * size || a.is_nan() && b.is_nan();
    values().enumerate().find(|&(roi, right)| !agrees(got.row(roi)[own], right))
}
