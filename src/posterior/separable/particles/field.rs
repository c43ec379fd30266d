//! What the filter and the chain need to know of one node's correlations.

use super::general::General;
use super::order::Order;
use crate::Result;
use crate::limits::MAX_SEPARABLE_ROIS;
use crate::posterior::separable::pace::Pace;
use crate::posterior::separable::{Node, Task};

/// One node of one patient.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub task: Task<'a>,
    pub node: &'a Node,
    pub order: &'a Order,
}

impl Scene<'_> {
    pub fn known(&self, place: usize) -> Option<usize> {
        self.task.label(self.order.rois[place]).map(usize::from)
    }

    pub fn whitened(&self, class: usize, place: usize) -> &[f64] {
        let m = self.task.weights.dimension;
        &self.node.classes[class].whitened[self.order.rois[place] * m..][..m]
    }

    /// An ROI that joins `size` others in `class`, whose ln(|A|/|B|) is `ratio`, adds to the log weight
    /// `constant + slope · ln(a/b) − power · (m/2) ln a`, where a and b are its pivots. Returns the constant and slope.
    #[inline(always)]
    pub fn joining(&self, place: usize, class: usize, size: usize, ratio: f64) -> (f64, f64) {
        let (weights, terms) = (self.task.weights, &self.node.classes[class]);
        let step = terms.size_terms[size + 1] - terms.size_terms[size] + 0.5 * ratio;
        let slope = 0.5 * weights.power * (terms.nu + (size + 1) as f64);
        (class as f64 * (weights.log_odds + weights.shift(self.order.rois[place])) + weights.power * step, slope)
    }
}

/// A class for each place.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Labels([u64; MAX_SEPARABLE_ROIS.div_ceil(64)]);

impl Labels {
    pub fn get(&self, place: usize) -> usize {
        (self.0[place / 64] >> (place % 64) & 1) as usize
    }

    pub fn set(&mut self, place: usize, class: usize) {
        self.0[place / 64] = self.0[place / 64] & !(1 << (place % 64)) | (class as u64) << (place % 64);
    }
}

/// A labelling of some of the ROIs.
#[derive(Clone, Copy, Default)]
pub struct Labelling {
    pub labels: Labels,
    pub sizes: [usize; 2],
    /// ln(|A|/|B|) of each class.
    pub ratios: [f64; 2],
}

/// The pivots of A and of B for an ROI that joins a class.
pub type Pivots = [f64; 2];

/// Gives the pivots of an ROI under many labellings (for the filter) or under one that changes (for the chain).
pub trait Field {
    fn load(&mut self, scene: Scene, pace: &mut Pace) -> Result<()>;

    /// Starts the filter, with one particle that labels nothing.
    fn begin(&mut self) -> Result<()>;

    /// Writes the pivots of `place` for each child: child 2i + c gives it to class c in particle i.
    fn predict(&mut self, place: usize, particles: &[Labelling], pivots: &mut [Pivots], pace: &mut Pace) -> Result<()>;

    /// The memory that the particles now take, in bytes.
    fn footprint(&self) -> usize;

    /// Makes the `children`, which are in rising order, the particles.
    fn advance(&mut self, place: usize, children: &[usize], pivots: &[Pivots], pace: &mut Pace) -> Result<()>;

    /// Starts the chain, with no ROI in either class. ROIs then first join from the last place down.
    fn clear(&mut self) -> Result<()>;

    /// The pivots of `place` in each class, given the chain's other ROIs. `own` is the class that it is in.
    fn weigh(&mut self, place: usize, own: Option<usize>) -> [Pivots; 2];

    /// Moves the place last weighed to `class`, and returns the work that took.
    fn assign(&mut self, place: usize, own: Option<usize>, class: usize) -> usize;

    /// About how many particles cost as much as one sweep of the chain.
    fn sweep_cost(&self) -> f64;

    /// Only the general field has neighbours, and so blocks.
    fn as_general(&mut self) -> Option<&mut General> {
        None
    }
}
