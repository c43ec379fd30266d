//! Small generated volumes, and a plain voxel-by-voxel measurement to compare with.

use roirisk::Result;
use roirisk::measure::*;

pub type Affine = [[f64; 4]; 3];

pub const UNIT: Affine = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
/// Turned about all three axes, and left-handed, with voxels of 0.9 × 1.2 × 3 mm.
pub const OBLIQUE: Affine = [[0.6, -0.4, -2.0, 10.0], [0.6, 0.8, 1.0, -20.0], [-0.3, 0.8, -2.0, 30.0]];
/// Slices of 5 × 7 bits start in the middle of a byte.
pub const SIZE: [usize; 3] = [5, 7, 6];

#[derive(Clone, Debug)]
pub struct Volume {
    pub size: [usize; 3],
    pub affine: Affine,
    pub values: Vec<f64>,
    bytes: Vec<u8>,
}

pub fn indices([ni, nj, nk]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..ni * nj * nk).map(move |n| [n % ni, n / ni % nj, n / (ni * nj)])
}

impl Volume {
    pub fn new(size: [usize; 3], affine: Affine, value: impl FnMut([usize; 3]) -> f64) -> Self {
        let values: Vec<f64> = indices(size).map(value).collect();
        Self { size, affine, bytes: values.iter().flat_map(|value| value.to_ne_bytes()).collect(), values }
    }

    pub fn map(affine: Affine) -> Self {
        Self::new(SIZE, affine, |[i, j, k]| ((i * 7 + j * j * 3 + k * 13 + i * j * k) % 97) as f64)
    }

    /// Segment 1 is on slices 1 and 2, and segment 2 on slice 4.
    pub fn labels(affine: Affine) -> Self {
        Self::new(SIZE, affine, |[i, j, k]| match k {
            1 | 2 if (1..4).contains(&i) && (1..k + 3).contains(&j) => 1.0,
            4 if i >= 3 && j >= 4 => 2.0,
            _ => 0.0,
        })
    }

    pub fn at(&self, [i, j, k]: [usize; 3]) -> f64 {
        self.values[i + self.size[0] * (j + self.size[1] * k)]
    }

    pub fn mm(&self, index: [usize; 3]) -> [f64; 3] {
        self.affine.map(|row| row[3] + (0..3).map(|axis| row[axis] * index[axis] as f64).sum::<f64>())
    }

    pub fn spacing(&self, axis: usize) -> f64 {
        self.affine.iter().map(|row| row[axis] * row[axis]).sum::<f64>().sqrt()
    }

    pub fn matrix(&self) -> nalgebra::Matrix3<f64> {
        nalgebra::Matrix3::from_fn(|r, c| self.affine[r][c])
    }

    pub fn image(&self) -> Image<'_> {
        Image::new(Pixels::packed(&self.bytes, PixelType::F64, self.size).unwrap(), Placement::Lps(self.affine))
    }

    pub fn place(&self, k: usize) -> SlicePlacement {
        SlicePlacement {
            position: self.mm([0, 0, k]),
            orientation: std::array::from_fn(|n| self.affine[n % 3][n / 3] / self.spacing(n / 3)),
            pixel_spacing: [self.spacing(1), self.spacing(0)],
            slice_spacing: self.matrix().determinant().abs() / (self.spacing(0) * self.spacing(1)),
            thickness: 0.0,
        }
    }

    pub fn slice(&self, k: usize) -> Image<'_> {
        self.slice_at(k, self.place(k))
    }

    pub fn slice_at(&self, k: usize, place: SlicePlacement) -> Image<'_> {
        let pixels = Pixels::frame(&self.bytes, PixelType::F64, self.size[0], self.size[1], k).unwrap();
        Image { index: k, ..Image::new(pixels, Placement::Slice(place)) }
    }
}

/// Measures one map, named `adc`, under label maps.
pub fn measure(labels: &[Image], map: &[Image]) -> Result<Measured> {
    let mut segmentation = Segmentation::default();
    labels.iter().try_for_each(|image| segmentation.add(image, Content::Labels))?;
    measure_segments(&segmentation, map)
}

pub fn measure_segments(segmentation: &Segmentation, map: &[Image]) -> Result<Measured> {
    let mut measurement = segmentation.select(&Selection::default())?;
    map.iter().try_for_each(|image| measurement.add("adc", image))?;
    measurement.finish()
}

/// x, y, z, the volume and the mean, the slow way.
pub fn expected(labels: &Volume, label: u32, map: &Volume) -> [f64; 5] {
    let voxels: Vec<_> = indices(labels.size).filter(|&index| labels.at(index) == f64::from(label)).collect();
    let count = voxels.len() as f64;
    let [x, y, z] = [0, 1, 2].map(|axis| voxels.iter().map(|&index| labels.mm(index)[axis]).sum::<f64>() / count);
    let inverse = labels.matrix().try_inverse().unwrap();
    let inside = |index: &[usize; 3]| {
        let from_origin = nalgebra::Vector3::from(map.mm(*index)) - nalgebra::Vector3::from(labels.mm([0; 3]));
        let nearest = (inverse * from_origin).map(f64::round);
        voxels.iter().any(|voxel| (0..3).all(|axis| voxel[axis] as f64 == nearest[axis]))
    };
    let values: Vec<f64> = indices(map.size).filter(inside).map(|index| map.at(index)).collect();
    [x, y, z, count * labels.matrix().determinant().abs(), values.iter().sum::<f64>() / values.len() as f64]
}

#[track_caller]
pub fn assert_close(found: &[f64], wanted: &[f64], tolerance: f64) {
    let close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance || a.is_nan() && b.is_nan();
    assert!(found.len() == wanted.len() && found.iter().zip(wanted).all(close), "{found:?} is not {wanted:?}");
}

#[track_caller]
pub fn assert_measured(table: &Measured, labels: &Volume, map: &Volume) {
    let present: Vec<u32> = (1..10).filter(|&label| labels.values.contains(&label.into())).collect();
    assert_eq!(table.rois.iter().map(|roi| roi.segment).collect::<Vec<_>>(), present);
    for (row, &label) in present.iter().enumerate() {
        let found = [&table.xyz_mm[3 * row..][..3], &table.features[row * table.columns.len()..][..2]].concat();
        assert_close(&found, &expected(labels, label, map), 1e-9);
    }
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, cause: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not name {cause:?}");
}
