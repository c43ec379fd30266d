//! From segments to ROIs: choosing, splitting, naming, and flagging those that share voxels.

use super::geometry::{Grid, Point};
use super::pieces::for_each_piece;
use super::region::{Region, Run, voxel_count};
use super::segmentation::{Source, of_segmentation};
use super::stack::Sparse;
use super::{Flags, Measurement, Roi, Segment, Segmentation, collect, push};
use crate::limits::MAX_ROIS;
use crate::{Result, require};
use std::collections::{BTreeMap, BTreeSet};

/// The share of an ROI that must lie in another for it to count as nested.
const NESTED_SHARE: f64 = 0.9;

/// Which segments become ROIs. The default takes each segment whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// What [`Segment::matches`] takes. None means every segment.
    pub segments: Vec<String>,
    /// Lets entries of `segments` match nothing, as in a list that serves many patients.
    pub allow_absent: bool,
    /// Makes an ROI of each connected piece.
    pub split: bool,
    /// Leaves out smaller ROIs, such as stray voxels.
    pub min_volume_mm3: f64,
}

impl Segment {
    /// Whether `wanted` is this segment's name, its number, or a code's `SCHEME:VALUE`, value or meaning, in any
    /// letter case. A final `*` stands for any ending.
    pub fn matches(&self, wanted: &str) -> bool {
        let wanted = wanted.trim().to_lowercase();
        let is = |text: &str| match wanted.strip_suffix('*') {
            Some(start) => text.to_lowercase().starts_with(start),
            None => !text.is_empty() && text.to_lowercase() == wanted,
        };
        is(&self.name)
            || wanted.parse() == Ok(f64::from(self.number))
            || self.codes.iter().any(|c| is(&c.value) || is(&c.meaning) || is(&format!("{}:{}", c.scheme, c.value)))
    }
}

impl Segmentation {
    /// Aligns the masks and makes the ROIs, ready for the maps. An empty segment gives a note and no ROI.
    pub fn select(&self, selection: &Selection) -> Result<Measurement> {
        self.check()?;
        let Selection { segments: wanted, allow_absent, split, min_volume_mm3: least } = selection;
        require!(*least >= 0.0, InvalidArgument, "the least volume is {least} mm³; it must be 0 or more");
        for name in wanted {
            require!(
                *allow_absent || self.segments().any(|segment| segment.matches(name)),
                InvalidData,
                "no segment has the name, number or code '{name}'; choose among the segmentation's own"
            );
        }
        let sparse = self.align().map_err(of_segmentation)?;
        let (mut rois, mut regions, mut volumes, mut notes) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut names = Names::new(self);
        for segment in self.segments().filter(|s| wanted.is_empty() || wanted.iter().any(|name| s.matches(name))) {
            let number = segment.number;
            let Some((grid, runs)) = self.voxels_of(segment, sparse.as_ref())? else {
                push(&mut notes, format!("segment {number} is empty, and was left out"))?;
                continue;
            };
            let (mut pieces, mut small) = (Vec::new(), 0);
            let mut take = |runs: &[Run]| {
                if (voxel_count(runs) as f64) * grid.voxel_volume() < *least {
                    small += 1;
                    return Ok(());
                }
                require!(
                    rois.len() + pieces.len() < MAX_ROIS,
                    LimitExceeded,
                    "the segments split into more than the limit of {MAX_ROIS} ROIs; set a least volume"
                );
                let region = Region::new(grid, collect(runs.iter().copied())?);
                let centre = region.centroid();
                push(&mut pieces, ([-region.volume(), centre.z, centre.y, centre.x], region))
            };
            if *split {
                for_each_piece(&runs, take)?
            } else {
                take(&runs)?
            }
            if small > 0 {
                push(&mut notes, format!("segment {number}: {small} ROI(s) under {least} mm³ were left out"))?;
            }
            pieces.sort_unstable_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
            let flags = if segment.has_fractions { Flags::FRACTIONAL } else { Flags::default() };
            for (piece, (_, region)) in (u32::from(*split)..).zip(pieces) {
                let name = names.of(segment, piece);
                push(&mut rois, Roi { name, segment: number, piece, flags, outlines: Vec::new() })?;
                push(&mut regions, region)?;
                push(&mut volumes, segment.source.filter(|&source| source != Source::Slices))?;
            }
        }
        flag_overlaps(&mut rois, &regions, &volumes)?;
        let guessed = sparse.filter(|sparse| sparse.is_guess).map(|sparse| sparse.grid);
        Ok(Measurement::new(rois, regions, notes, self.identity.clone(), guessed))
    }

    fn voxels_of(&self, segment: &Segment, sparse: Option<&Sparse>) -> Result<Option<(Grid, Vec<Run>)>> {
        let mut runs = collect(segment.runs.iter().copied())?;
        Ok(match (segment.source, sparse) {
            (Some(Source::Volume(volume)), _) => Some((self.volumes[volume], runs)),
            (Some(Source::Slices), Some(sparse)) => {
                runs.iter_mut().for_each(|run| run.slice = sparse.slices[run.slice as usize]);
                runs.sort_unstable();
                Some((sparse.grid, runs))
            }
            _ => None,
        })
    }
}

/// Gives each ROI a name of its own, since tables are joined on it.
struct Names {
    uses: BTreeMap<String, usize>,
    taken: BTreeSet<String>,
}

impl Names {
    fn new(segmentation: &Segmentation) -> Self {
        let mut uses = BTreeMap::new();
        for segment in segmentation.segments() {
            *uses.entry(segment.name.to_lowercase()).or_default() += 1;
        }
        Self { uses, taken: BTreeSet::new() }
    }

    fn of(&mut self, segment: &Segment, piece: u32) -> String {
        let mut name = match &segment.name {
            name if name.is_empty() => segment.number.to_string(),
            name if self.uses[&name.to_lowercase()] > 1 => format!("{name} ({})", segment.number),
            name => name.clone(),
        };
        if piece > 0 {
            name = format!("{name}#{piece}");
        }
        while !self.taken.insert(name.to_lowercase()) {
            name = format!("{name} ({})", segment.number);
        }
        name
    }
}

/// `volumes` has the volume that each ROI came from, if any: the ROIs of one volume cannot share a voxel.
fn flag_overlaps(rois: &mut [Roi], regions: &[Region], volumes: &[Option<Source>]) -> Result<()> {
    let patient = Grid::new(Point::zeros(), [Point::x(), Point::y(), Point::z()])?;
    let boxes = collect(regions.iter().map(|region| region.extent_on(&patient)))?;
    for (a, b) in (0..rois.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let disjoint = rois[a].segment == rois[b].segment || volumes[a].is_some() && volumes[a] == volumes[b];
        if disjoint || (0..3).any(|axis| boxes[a][0][axis] > boxes[b][1][axis] || boxes[b][0][axis] > boxes[a][1][axis])
        {
            continue;
        }
        let (small, large) = if regions[a].volume() <= regions[b].volume() { (a, b) } else { (b, a) };
        let share = regions[small].share_in(&regions[large])?;
        let (of_small, of_large) = if share * regions[small].volume() >= NESTED_SHARE * regions[large].volume() {
            (Flags::DUPLICATE, Flags::DUPLICATE)
        } else if share >= NESTED_SHARE {
            (Flags::NESTED, Flags::ENCLOSES)
        } else if share > 0.0 {
            (Flags::OVERLAPS, Flags::OVERLAPS)
        } else {
            continue;
        };
        rois[small].flags |= of_small;
        rois[large].flags |= of_large;
    }
    Ok(())
}
