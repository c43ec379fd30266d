//! A made-up exam for a model's maps, with which a host tests its way from voxels to measurements.
//!
//! Nothing in it is symmetric: the grid is oblique with three spacings, each map has its own ramp and noise, and the
//! stored values have both signs and need two bytes.

use super::lists::collect;
use super::{Content, Image, Measured, PixelType, Pixels, Placement, Recipe, Rescale, Segmentation, Selection};
use super::{MAX_MAPS, selection::LABEL};
use crate::model::Card;
use crate::radiomics::Settings;
use crate::{Result, require};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::sync::Arc;

/// Each of these numbers is exact in single precision, which files and viewers often have.
const AFFINE: [[f64; 4]; 3] = [[1.0, -0.5625, 0.0, 12.0], [0.75, 0.75, 0.0, -70.0], [0.0, 0.0, 2.5, 31.0]];
/// The centre and the radii of each lump, in voxels. The fourth is a second piece of the first segment.
const LUMPS: [[[f64; 3]; 2]; 4] = [
    [[9.0, 10.0, 5.0], [5.2, 6.1, 2.6]],
    [[25.0, 20.0, 10.0], [6.3, 5.1, 3.1]],
    [[27.0, 7.0, 4.0], [4.2, 4.1, 2.2]],
    [[8.0, 25.0, 12.0], [3.2, 3.1, 1.6]],
];
/// Less than the smallest lump.
const LEAST_MM3: f64 = 128.0;
/// No stored value is larger in magnitude.
const REACH: f64 = 1024.0;

#[derive(Clone, Debug)]
pub struct Phantom {
    /// The top three rows of the matrix from (i, j, k, 1) to LPS mm.
    pub affine: [[f64; 4]; 3],
    /// In the order of the recipe's. Here and in `labels`, i runs fastest.
    pub maps: Vec<PhantomMap>,
    pub labels: Vec<u16>,
    /// Each label with its name, which may be empty. They fit the model's choice of segments.
    pub segments: Vec<(u16, String)>,
    pub(super) recipe: Arc<Recipe>,
}

#[derive(Clone, Debug)]
pub struct PhantomMap {
    pub name: String,
    pub stored: Vec<i16>,
    pub rescale: Rescale,
}

impl Phantom {
    pub const SIZE: [usize; 3] = [36, 32, 16];

    pub fn of(card: &Card) -> Result<Self> {
        let recipe = Arc::new(Recipe::asked(Some(card), None)?);
        require!(recipe.maps.len() <= MAX_MAPS, LimitExceeded, "the model has more than the limit of {MAX_MAPS} maps");
        let settings = |map: &str| recipe.radiomics.extractor(map).map(|extractor| extractor.settings());
        // Its voxels suit the resampling, and its lumps pass the least volume.
        let resampled = recipe.maps.iter().filter_map(|map| settings(&map.name)?.coarsest_spacing());
        let for_spacing = resampled.map(|mm| mm / AFFINE[2][2]).reduce(f64::max).unwrap_or(1.0);
        let zoom = for_spacing.max((recipe.min_volume_mm3.unwrap_or(0.0) / LEAST_MM3).cbrt()).log2().ceil().exp2();

        let (segments, mut maps) = (segments(&recipe.segments), Vec::new());
        let label_at = |at: [f64; 3]| {
            let holds = |[centre, radii]: &[[f64; 3]; 2]| {
                (0..3).map(|a| ((at[a] - centre[a]) / radii[a]).powi(2)).sum::<f64>() < 1.0
            };
            LUMPS.iter().position(holds).map_or(0, |lump| segments[lump % segments.len()].0)
        };
        for (seed, map) in (0..).zip(&recipe.maps) {
            maps.push(PhantomMap {
                name: map.name.clone(),
                stored: stored(seed)?,
                rescale: rescale(settings(&map.name)),
            });
        }
        let (affine, labels) = (AFFINE.map(|row| row.map(|mm| mm * zoom)), collect(places().map(label_at))?);
        Ok(Self { affine, maps, labels, segments, recipe })
    }

    /// What measuring it for the model must give.
    pub fn expected(&self) -> Result<Measured> {
        let (labels, placement) = (bytes(&self.labels, u16::to_ne_bytes)?, Placement::Lps(self.affine));
        let mut measurement =
            self.select(&Image::new(Pixels::packed(&labels, PixelType::U16, Self::SIZE)?, placement))?;
        for map in &self.maps {
            let stored = bytes(&map.stored, i16::to_ne_bytes)?;
            let image = Image::new(Pixels::packed(&stored, PixelType::I16, Self::SIZE)?, placement);
            measurement.add(&map.name, &Image { rescale: map.rescale, ..image })?;
        }
        measurement.finish()
    }

    pub(super) fn select(&self, labels: &Image) -> Result<super::Measurement> {
        let mut segmentation = Segmentation::default();
        self.segments.iter().try_for_each(|(label, name)| segmentation.describe((*label).into(), name))?;
        segmentation.add(labels, Content::Labels)?;
        segmentation.select(&Selection { recipe: self.recipe.clone(), ..Selection::default() })
    }
}

pub(super) fn bytes<T: Copy, const N: usize>(values: &[T], encode: impl Fn(T) -> [u8; N]) -> Result<Vec<u8>> {
    collect(values.iter().flat_map(|&value| encode(value)))
}

fn places() -> impl Iterator<Item = [f64; 3]> {
    let [width, height, depth] = Phantom::SIZE;
    (0..width * height * depth).map(move |at| [at % width, at / width % height, at / width / height].map(|i| i as f64))
}

/// Three segments that the model's choice takes, or fewer if it goes by number.
fn segments(entries: &[String]) -> Vec<(u16, String)> {
    const COUNT: usize = 3;
    let number = |part: &str| part.trim_start_matches(LABEL).split('@').next()?.parse().ok().filter(|&n: &u16| n > 0);
    let parts: Vec<_> = entries.iter().flat_map(|entry| entry.split('+')).map(str::trim).take(COUNT).collect();
    let mut segments: Vec<_> = parts.iter().filter_map(|part| Some((number(part)?, String::new()))).collect();
    segments.sort_unstable_by_key(|segment| segment.0);
    segments.dedup();
    let names =
        if parts.is_empty() { vec![""] } else { parts.into_iter().filter(|part| number(part).is_none()).collect() };
    let free: Vec<u16> =
        (1..).filter(|n| segments.iter().all(|own| own.0 != *n)).take(COUNT - segments.len()).collect();
    let named = |(label, name): (u16, &&str)| {
        (label, name.strip_suffix('*').map_or(name.to_string(), |start| format!("{start}{label}")))
    };
    segments.extend(free.into_iter().zip(names.iter().cycle()).map(named));
    segments
}

fn stored(seed: u64) -> Result<Vec<i16>> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let slopes = [(); 3].map(|()| f64::from(rng.random_range(8..=16) * if rng.random() { 1 } else { -1 }));
    let ramp = |at: [f64; 3]| (0..3).map(|a| slopes[a] * (at[a] - (Phantom::SIZE[a] / 2) as f64)).sum::<f64>();
    collect(places().map(|at| ramp(at) as i16 + rng.random_range(-300..=300)))
}

/// Gives an ROI some dozens of grey levels, within the range that resegmenting keeps.
fn rescale(settings: Option<&Settings>) -> Rescale {
    let power_of_two = |value: f64| value.log2().floor().exp2();
    let (width, kept) = settings.map_or((None, &[][..]), Settings::scale_of_values);
    // A slope that is a whole number keeps the pixel type whole, which resampling feels.
    let slope = width
        .map_or(2.0, |width| if width >= 4.0 { power_of_two(width / 8.0).max(1.0) } else { power_of_two(width / 8.0) });
    let (slope, centre) = match *kept {
        [low, high] if high > low => (slope.min(power_of_two((high - low) / REACH)), (low + high) / 2.0),
        [low] => (slope, low + REACH * slope),
        _ => (slope, REACH * slope),
    };
    Rescale { slope, intercept: (centre / slope).round() * slope }
}
