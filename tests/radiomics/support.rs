use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use roirisk::formats::parameters::parse;
use roirisk::radiomics::{Block, Extent, Extractor, Mask, Volume, Workspace};
use roirisk::{Progress, Result};
use std::collections::BTreeMap;

pub type Voxel = [i64; 3];
pub type Values = BTreeMap<String, f64>;

pub const EVERY_IMAGE: &str = "imageType: {Original: {}, Wavelet: {}, LoG: {sigma: [1.0, 2.5]}, Square: {}, \
                               SquareRoot: {}, Logarithm: {}, Exponential: {}, Gradient: {}}\n";

#[derive(Clone)]
pub struct Scene {
    pub size: [usize; 3],
    pub spacing: [f64; 3],
    pub values: Vec<f64>,
    pub inside: Vec<bool>,
    pub is_int16: bool,
}

pub fn places(size: [usize; 3]) -> impl Iterator<Item = Voxel> {
    (0..size.iter().product())
        .map(move |at: usize| [at % size[0], at / size[0] % size[1], at / size[0] / size[1]].map(|i| i as i64))
}

impl Scene {
    pub fn new(size: [usize; 3], value: impl FnMut(Voxel) -> f64, is_inside: impl FnMut(Voxel) -> bool) -> Self {
        let (values, inside) = (places(size).map(value).collect(), places(size).map(is_inside).collect());
        Self { size, spacing: [0.7, 0.9, 2.5], values, inside, is_int16: false }
    }

    /// Whole numbers under `top`, and a mask that holds this share of the image and so reaches its edges.
    pub fn random(seed: u64, size: [usize; 3], top: u32, share: f64) -> Self {
        let [mut a, mut b] = [seed, !seed].map(ChaCha8Rng::seed_from_u64);
        Self::new(size, |_| a.random_range(0..top).into(), |_| b.random_bool(share))
    }

    /// As in reference.py: a ramp with noise, under an ellipsoid.
    pub fn ellipsoid(size: [usize; 3], centre: Voxel) -> Self {
        let noise = |[i, j, k]: Voxel| (i * 7919 + j * 104_729 + k * 1_299_709).pow(2) % 1009 % 151;
        let is_inside = |at: Voxel| (0..3).map(|a| (at[a] - centre[a]).pow(2) * [2, 3, 7][a]).sum::<i64>() < 90;
        Self {
            is_int16: true,
            ..Self::new(size, |at| (noise(at) + 9 * at[0] - 5 * at[1] + 3 * at[2] - 60) as f64, is_inside)
        }
    }

    pub fn roi(&self) -> impl Iterator<Item = (Voxel, f64)> {
        places(self.size).zip(self.values.iter().copied()).zip(&self.inside).filter(|own| *own.1).map(|own| own.0)
    }

    pub fn mask(&self) -> Mask {
        let mut mask = Mask::default();
        self.roi().map(|(at, _)| at.map(|i| i as usize)).for_each(|[i, j, k]| mask.push(i..i + 1, j, k).unwrap());
        mask
    }

    pub fn block(&self) -> Block {
        Block { extent: Extent::of_size(self.size), values: self.values.clone() }
    }

    pub fn extract(&self, extractor: &Extractor, work: &mut Workspace, progress: Progress) -> Result<Values> {
        let block = self.block();
        let integers = self.is_int16.then_some(i16::MIN.into()..=i16::MAX.into());
        let volume = Volume { integers, ..Volume::new(&block, self.size, self.spacing) };
        let features = extractor.measure(&volume, &self.mask(), work, progress)?;
        Ok(extractor.columns().iter().map(ToString::to_string).zip(features.values).collect())
    }

    pub fn try_measure(&self, parameters: &str) -> Result<Values> {
        self.extract(&parse(parameters)?, &mut Workspace::default(), Progress::NONE)
    }

    pub fn measure(&self, parameters: &str) -> Values {
        self.try_measure(parameters).unwrap()
    }
}

#[track_caller]
pub fn assert_near(got: f64, want: f64, tolerance: f64, what: &str) {
    let is_near = (got - want).abs() <= tolerance * (want.abs() + 1.0) || got.is_nan() && want.is_nan();
    assert!(is_near, "{what}: {got} is not {want}");
}
