//! Grows symmetric trees by gradient boosting, with random split points, and packs them for scoring.

use super::design::{Basis, Design};
use crate::cohort::spread_evenly;
use crate::method::field::forest::{DEPTH, Forest, Grove, LEAVES, Question, WIDTH, ask, paged, to_byte};
use crate::numeric::lanes::{Padded, dispatch};
use crate::numeric::logistic::Row;
use crate::numeric::summary::arg_max;
use fearless_simd::{Level, Simd, prelude::*};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Boosting can stop after any of so many stages...
pub const STAGES: usize = 24;
/// ...of so many trees. However early it stops, the final model has them all, each with smaller leaves.
const TREES_PER_STAGE: usize = 16;
const RATE: f64 = 0.05;
/// The penalty on a leaf's square, and the most that a leaf can be, before the rate.
const LEAF_PRECISION: f32 = 0.4;
const MOST_LEAF: f32 = 5.0;
/// A tree sees this share of the rows, of 256...
const SEEN_ROWS: u8 = 179;
/// ...and this share of the columns, but no more than fill a vector.
const SEEN_COLUMNS: f64 = 0.5;
const TRIED: usize = 32;
/// A column that is constant within patients could tell them apart, so its gain counts for this much.
const PER_PATIENT_GAIN: f32 = 0.5;
/// The split points of a column lie at so many evenly spaced quantiles.
const SPLITS: usize = 31;
/// A byte spans a little over three standard deviations each way.
const STEPS_PER_DEVIATION: f64 = 40.0;
/// More rows than this add nothing to a column's split points.
const MOST_SAMPLED: usize = 20_000;

/// What the trees may ask about.
#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Own,
    Context,
}

pub struct Growth {
    pub sight: Sight,
    /// The share of the usual rate.
    pub boosting: f64,
    pub seed: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Tree {
    /// The (column, threshold) of each level.
    questions: [(usize, u8); DEPTH],
    leaves: [f64; LEAVES],
}

pub struct Grown {
    pub trees: Vec<Tree>,
    /// For each held-out ROI, its score after each stage.
    pub staged: Vec<[f32; STAGES]>,
}

/// The descriptions as bytes: the training rows, and then the held-out ones.
pub struct Bytes {
    pub scales: Padded,
    stride: usize,
    rows: Vec<u8>,
    /// For each column; none for a constant one.
    thresholds: Vec<Vec<u8>>,
}

impl Bytes {
    pub fn of(design: &Design, held: &[f64]) -> Self {
        let (width, stride, training) =
            (design.width, paged(design.width), design.descriptions.chunks_exact(design.width));
        let mut squares = vec![0.0; width];
        for row in training.clone() {
            squares.iter_mut().zip(row).for_each(|(square, value)| *square += value * value);
        }
        let scale = |square: f64| {
            if square > 0.0 { STEPS_PER_DEVIATION * (design.rows.len() as f64 / square).sqrt() } else { 0.0 }
        };
        let scales: Padded = squares.into_iter().map(scale).collect();
        let mut rows = vec![0; (design.rows.len() + held.len() / width) * stride];
        for (bytes, row) in rows.chunks_exact_mut(stride).zip(training.chain(held.chunks_exact(width))) {
            bytes.iter_mut().zip(row).zip(&*scales).for_each(|((byte, &value), &scale)| *byte = to_byte(value, scale));
        }
        let (mut counts, share) = (vec![[0; 256]; width], MOST_SAMPLED as f64 / design.rows.len() as f64);
        for (_, bytes) in
            (0..design.rows.len()).zip(rows.chunks_exact(stride)).filter(|(row, _)| spread_evenly(*row) < share)
        {
            counts.iter_mut().zip(bytes).for_each(|(counts, &byte)| counts[usize::from(byte)] += 1);
        }
        Self { scales, stride, rows, thresholds: counts.iter().map(thresholds).collect() }
    }
}

/// Each lies midway between two values that occur, so that a new value goes with the nearer.
fn thresholds(counts: &[u32; 256]) -> Vec<u8> {
    let present: Vec<usize> = (0..counts.len()).filter(|&byte| counts[byte] > 0).collect();
    let (total, mut below) = (counts.iter().sum::<u32>() as usize, 0);
    let quantile = |count: usize| count * (SPLITS + 1) / total;
    let is_split = |pair: &&[usize]| {
        let before = below;
        below += counts[pair[0]] as usize;
        // The end of a run of equal values, and its start, as a feature that is mostly 0 has.
        present.len() <= SPLITS || quantile(below) > quantile(before) || quantile(counts[pair[1]] as usize) > 1
    };
    present.windows(2).filter(is_split).map(|pair| ((pair[0] + pair[1]) / 2) as u8).collect()
}

impl Tree {
    #[inline(always)]
    fn leaf(&self, bytes: &[u8]) -> usize {
        self.questions.iter().fold(0, |leaf, &(column, threshold)| 2 * leaf + usize::from(bytes[column] > threshold))
    }

    pub fn times(self, weight: f64) -> Self {
        Self { leaves: self.leaves.map(|leaf| leaf * weight), ..self }
    }
}

/// A row that a tree sees: the bytes of its columns, and the slope and curvature of the row's log likelihood.
#[derive(Clone, Copy, Default)]
struct Seen {
    bytes: [u8; TRIED],
    slope: f32,
    curvature: f32,
}

/// Sums of slopes and of curvatures: over a node's rows, and for each column over those above its threshold.
#[derive(Clone, Copy, Default)]
struct Sums {
    all: [f32; 2],
    above: [[f32; TRIED]; 2],
}

struct Grower<'a> {
    bytes: &'a Bytes,
    rows: Vec<Row>,
    /// The (column, share of its gain that counts) that may be asked about. A tree takes the first few.
    columns: Vec<(usize, f32)>,
    /// Of each row of `bytes`, as multiples of the prior's.
    odds: Vec<f64>,
    rate: f64,
    rng: ChaCha8Rng,
    lots: Vec<u8>,
    seen: Vec<Seen>,
    /// The rows that are seen, node by node, and room to sort them.
    order: [Vec<u32>; 2],
}

pub fn grow(basis: &Basis, design: &Design, bytes: &Bytes, Growth { sight, boosting, seed }: Growth) -> Grown {
    let own = basis.columns.iter().map(|column| if column.is_per_patient { PER_PATIENT_GAIN } else { 1.0 }).enumerate();
    let context = basis.context_blocks().into_iter().flatten().filter(|_| sight == Sight::Context);
    let columns =
        own.chain(context.map(|column| (column, 1.0))).filter(|(column, _)| !bytes.thresholds[*column].is_empty());
    // An ROI's own columns are the same in any part of its exam.
    let rows = match sight {
        Sight::Own => design.rows[..design.whole_rois].iter().map(|row| Row { weight: 1.0, ..*row }).collect(),
        Sight::Context => design.rows.clone(),
    };
    let (count, all) = (rows.len(), bytes.rows.len() / bytes.stride);
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(1 + sight as u64);
    let mut grower = Grower {
        bytes,
        rows,
        columns: columns.collect(),
        odds: vec![1.0; all],
        rate: RATE * boosting,
        rng,
        lots: vec![0; count],
        seen: vec![Seen::default(); count],
        order: [vec![0; count], vec![0; count]],
    };
    let held = design.rows.len()..all;
    let mut grown = Grown { trees: Vec::new(), staged: vec![[0.0; STAGES]; held.len()] };
    for stage in 0..if grower.columns.is_empty() { 0 } else { STAGES } {
        for _ in 0..TREES_PER_STAGE {
            let tree = dispatch!(Level::new(), simd => grower.tree(simd));
            let factors = tree.leaves.map(f64::exp);
            for rows in [0..count, held.clone()] {
                let own = bytes.rows[rows.start * bytes.stride..].chunks_exact(bytes.stride);
                grower.odds[rows]
                    .iter_mut()
                    .zip(own)
                    .for_each(|(odds, bytes)| *odds *= factors[tree.leaf(bytes) % LEAVES]);
            }
            grown.trees.push(tree);
        }
        grown
            .staged
            .iter_mut()
            .zip(&grower.odds[held.clone()])
            .for_each(|(scores, odds)| scores[stage] = odds.ln() as f32);
    }
    grown
}

impl Grower<'_> {
    #[inline(always)]
    fn tree<S: Simd>(&mut self, simd: S) -> Tree {
        let tried = ((SEEN_COLUMNS * self.columns.len() as f64).ceil() as usize).min(TRIED);
        let columns = self.columns.partial_shuffle(&mut self.rng, tried).0.to_vec();
        let (mut tree, mut ends) = (Tree::default(), [0; LEAVES + 1]);
        ends[1] = self.sample(simd, &columns);
        for level in 0..DEPTH {
            let mut thresholds = [u8::MAX; TRIED];
            for (threshold, &(column, _)) in thresholds.iter_mut().zip(&columns) {
                *threshold = self.bytes.thresholds[column].choose(&mut self.rng).copied().unwrap_or(u8::MAX);
            }
            let mut sums = [Sums::default(); LEAVES / 2];
            let mut gains = [0.0; TRIED];
            for (sums, ends) in sums.iter_mut().zip(ends[..=1 << level].windows(2)) {
                *sums = Sums::of(&self.seen, &self.order[0][ends[0]..ends[1]], thresholds);
                (0..TRIED).for_each(|lane| gains[lane] += sums.gain(lane));
            }
            let best = arg_max(gains.iter().zip(&columns).map(|(gain, (_, share))| f64::from(gain * share)));
            tree.questions[level] = (columns[best].0, thresholds[best]);
            if level + 1 < DEPTH {
                ends = self.divide(&ends[..=1 << level], best, thresholds[best]);
                continue;
            }
            let value =
                |[slope, curvature]: [f32; 2]| (slope / (curvature + LEAF_PRECISION)).clamp(-MOST_LEAF, MOST_LEAF);
            tree.leaves =
                std::array::from_fn(|leaf| self.rate * f64::from(value(sums[leaf / 2].halves(best)[leaf % 2])));
        }
        tree
    }

    /// Draws the rows that a tree sees, and gives their number.
    #[inline(always)]
    fn sample<S: Simd>(&mut self, simd: S, columns: &[(usize, f32)]) -> usize {
        let mut question = Question::BLANK;
        columns.iter().enumerate().for_each(|(lane, &(column, _))| question.set(lane, column, 0));
        self.rng.fill(&mut self.lots[..]);
        let (prior, mut count) = (self.rows[0].offset.exp(), 0);
        let rows = self.rows.iter().zip(&self.odds).zip(self.bytes.rows.chunks_exact(self.bytes.stride));
        for (((row, odds), bytes), &lot) in rows.zip(&self.lots) {
            let (risk, seen) = (1.0 - (1.0 + prior * odds).recip(), &mut self.seen[count]);
            seen.bytes.copy_from_slice(&ask(simd, &question, bytes).as_slice()[..TRIED]);
            seen.slope = (row.weight * (f64::from(row.label) - risk)) as f32;
            seen.curvature = (row.weight * risk * (1.0 - risk)) as f32;
            count += usize::from(lot < SEEN_ROWS);
        }
        self.order[0].iter_mut().zip(0..).for_each(|(place, at)| *place = at);
        count
    }

    /// Splits each node's rows in two, and gives the new ends.
    #[inline(always)]
    fn divide(&mut self, ends: &[usize], lane: usize, threshold: u8) -> [usize; LEAVES + 1] {
        let ([order, sorted], mut divided) = (&mut self.order, [0; LEAVES + 1]);
        for (node, ends) in ends.windows(2).enumerate() {
            let (mut low, mut high) = (ends[0], ends[1]);
            // Each row is written at both ends, since a branch on its side would be a coin toss.
            for &row in &order[ends[0]..ends[1]] {
                let is_above = usize::from(self.seen[row as usize].bytes[lane % TRIED] > threshold);
                (sorted[low], sorted[high - 1]) = (row, row);
                (low, high) = (low + 1 - is_above, high - is_above);
            }
            (divided[2 * node + 1], divided[2 * node + 2]) = (low, ends[1]);
        }
        self.order.swap(0, 1);
        divided
    }
}

impl Sums {
    #[inline(always)]
    fn of(seen: &[Seen], rows: &[u32], thresholds: [u8; TRIED]) -> Self {
        let (mut all, [mut slopes, mut curvatures]) = ([0.0; 2], [[0.0; TRIED]; 2]);
        for &row in rows {
            let Seen { bytes, slope, curvature } = seen[row as usize];
            all = [all[0] + slope, all[1] + curvature];
            for lane in 0..TRIED {
                slopes[lane] += if bytes[lane] > thresholds[lane] { slope } else { 0.0 };
                curvatures[lane] += if bytes[lane] > thresholds[lane] { curvature } else { 0.0 };
            }
        }
        Self { all, above: [slopes, curvatures] }
    }

    /// The sums below a column's threshold, and above it.
    #[inline(always)]
    fn halves(&self, lane: usize) -> [[f32; 2]; 2] {
        let above = [self.above[0][lane], self.above[1][lane]];
        [[self.all[0] - above[0], (self.all[1] - above[1]).max(0.0)], above]
    }

    #[inline(always)]
    fn gain(&self, lane: usize) -> f32 {
        let fit = |[slope, curvature]: [f32; 2]| slope * slope / (curvature + LEAF_PRECISION);
        let [below, above] = self.halves(lane);
        fit(below) + fit(above) - fit(self.all)
    }
}

pub fn pack(trees: Vec<Tree>, scales: Padded) -> Forest {
    let step =
        trees.iter().flat_map(|tree| tree.leaves).map(f64::abs).fold(f64::MIN_POSITIVE, f64::max) / f64::from(i8::MAX);
    let grove = |trees: &[Tree]| {
        let mut grove = Grove { levels: [Question::BLANK; DEPTH], leaves: [[0; WIDTH]; LEAVES] };
        for (lane, Tree { questions, leaves }) in trees.iter().enumerate() {
            grove
                .levels
                .iter_mut()
                .zip(questions)
                .for_each(|(level, &(column, threshold))| level.set(lane, column, threshold));
            grove.leaves.iter_mut().zip(leaves).for_each(|(own, leaf)| own[lane] = (leaf / step).round() as i8);
        }
        grove
    };
    Forest { scales, step, groves: trees.chunks(WIDTH).map(grove).collect() }
}
