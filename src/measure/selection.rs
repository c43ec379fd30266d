//! From segments to ROIs: choosing, splitting, naming, and flagging those that share voxels.

use super::drawing::{Backdrop, Depths};
use super::figure::Figure;
use super::geometry::{Grid, Point};
use super::identity::UidMaker;
use super::lists::{collect, push};
use super::measured::{MeasuredFlags, Roi};
use super::measurement::{Measurement, Rois};
use super::pieces::for_each_piece;
use super::region::Region;
use super::runs::{Run, voxel_count};
use super::segmentation::{Segment, Segmentation, Source, of_segmentation};
use super::stack::Sparse;
use crate::limits::MAX_ROIS;
use crate::{Error, ErrorKind, Progress, Result, require};
use std::collections::{BTreeMap, BTreeSet};

/// The share of an ROI that must lie in another for it to count as nested.
const NESTED_SHARE: f64 = 0.9;

/// Which segments become ROIs. The default takes each segment whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// What [`Segment::matches`] takes, or several joined by `+`, which make one ROI. None means every segment.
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
    /// letter case. A final `*` stands for any ending. `2@0` is the label value 2 in layer 0 of the file.
    pub fn matches(&self, wanted: &str) -> bool {
        let wanted = wanted.trim().to_lowercase();
        let is = |text: &str| match wanted.strip_suffix('*') {
            Some(start) => text.to_lowercase().starts_with(start),
            None => !text.is_empty() && text.to_lowercase() == wanted,
        };
        let [layer, value] = self.stored_as.unwrap_or([0, self.number]).map(f64::from);
        is(&self.name)
            || wanted.split_once('@').is_some_and(|(a, b)| (a.parse(), b.parse()) == (Ok(value), Ok(layer)))
            || wanted.parse() == Ok(f64::from(self.number))
            || self.codes.iter().any(|c| is(&c.value) || is(&c.meaning) || is(&format!("{}:{}", c.scheme, c.value)))
    }
}

impl Segmentation {
    /// Whether an entry of [`Selection::segments`] matches a segment, or each of its parts does.
    pub fn has(&self, entry: &str) -> bool {
        self.parts_of(entry).all(|part| self.segments().any(|segment| segment.matches(part)))
    }

    /// A `+` in a segment's own name joins nothing.
    fn parts_of<'a>(&self, entry: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        entry.splitn(if self.segments().any(|segment| segment.matches(entry)) { 1 } else { usize::MAX }, '+')
    }

    /// The segments of each ROI before splitting, by number.
    fn groups(&self, entries: &[String]) -> Vec<Vec<&Segment>> {
        let mut groups = BTreeMap::<Vec<u32>, Vec<&Segment>>::new();
        let everything = ["*".to_owned()];
        for entry in if entries.is_empty() { &everything } else { entries } {
            let parts: Vec<_> = self.parts_of(entry).collect();
            let found: Vec<_> = self.segments().filter(|s| parts.iter().any(|part| s.matches(part))).collect();
            for group in found.chunks(if parts.len() > 1 { usize::MAX } else { 1 }) {
                groups.insert(group.iter().map(|segment| segment.number).collect(), group.to_vec());
            }
        }
        groups.into_values().collect()
    }

    /// Aligns the masks and makes the ROIs, ready for the maps. An empty segment gives a note and no ROI.
    pub fn select(&self, selection: &Selection) -> Result<Measurement> {
        self.select_on(selection, &Backdrop::default(), Progress::NONE)
    }

    pub fn select_on(&self, selection: &Selection, backdrop: &Backdrop, progress: Progress) -> Result<Measurement> {
        self.check()?;
        let least = selection.min_volume_mm3;
        require!(least >= 0.0, InvalidArgument, "the least volume is {least} mm³; it must be 0 or more");
        for name in &selection.segments {
            require!(
                selection.allow_absent || self.has(name),
                InvalidData,
                "no segment has the name, number or code '{name}'; choose among the segmentation's own"
            );
        }
        let (sparse, depths) = (self.align(&backdrop.images).map_err(of_segmentation)?, self.depths()?);
        let guessed = sparse.as_ref().filter(|sparse| sparse.is_guess).map(|sparse| sparse.grid);
        let mut made = Rois { subject: self.subject.clone(), guessed, ..Rois::default() };
        let (groups, mut origins, mut names) = (self.groups(&selection.segments), Vec::new(), Names::new(self));
        let mut used = BTreeSet::new();
        for (done, group) in groups.iter().enumerate() {
            progress.report(0.5 * done as f64 / groups.len() as f64)?;
            let (number, mut regions) = (group[0].number, Vec::new());
            for segment in group {
                made.subject.admit("", &segment.frame_of_reference)?;
                let region = self.region_of(segment, sparse.as_ref(), &depths, backdrop);
                regions.extend(region.map_err(|error| error.within(format_args!("segment {}", segment.number)))?);
                if let Some(Source::Volume(volume)) = segment.source {
                    push(&mut made.masks, self.volumes[volume].as_given)?;
                }
            }
            let Some(whole) = Region::union(regions)? else {
                push(&mut made.notes, format!("segment {number} is empty, and was left out"))?;
                continue;
            };
            let pieces = pieces_of(&whole, number, selection, &mut made)?;
            if !pieces.is_empty() {
                used.extend(group.iter().map(|segment| segment.number));
            }
            let has_fractions = group.iter().any(|segment| segment.has_fractions);
            let flags = if has_fractions { MeasuredFlags::FRACTIONAL } else { MeasuredFlags::default() };
            let volume = group[0].source.filter(|source| matches!(source, Source::Volume(_)) && group.len() == 1);
            for (piece, region) in (u32::from(selection.split)..).zip(pieces) {
                let name = names.of(group, piece);
                let id = names.identify(group, piece, &region, &made.subject.frame_of_reference);
                let inside_mm = region.inner_point().into();
                push(&mut made.rois, Roi { name, id, segment: number, piece, flags, inside_mm, outlines: Vec::new() })?;
                push(&mut made.regions, region)?;
                push(&mut origins, Origin { group: done, volume })?;
            }
        }
        flag_overlaps(&mut made.rois, &made.regions, &origins, progress.part(0.5..1.0))?;
        let unused = self.segments().filter(|segment| !used.contains(&segment.number));
        made.unused = collect(unused.map(|segment| (segment.number, segment.name.clone())))?;
        made.masks.dedup();
        Ok(Measurement::new(made))
    }

    /// All the segments tell of the slices, even those that were not chosen. One that is faulty tells nothing.
    fn depths(&self) -> Result<Depths> {
        let mut depths = Depths::default();
        for contours in self.segments().filter_map(|segment| segment.sketch.contours().ok().flatten()) {
            depths.learn(&contours)?;
        }
        Ok(depths)
    }

    fn region_of(
        &self,
        segment: &Segment,
        sparse: Option<&Sparse>,
        depths: &Depths,
        backdrop: &Backdrop,
    ) -> Result<Option<Region>> {
        let mut runs = collect(segment.runs.iter().copied())?;
        Ok(match (segment.source, sparse) {
            (Some(Source::Volume(volume)), _) => Some(Region::new(self.volumes[volume].in_memory_order, runs)),
            (Some(Source::Slices), Some(sparse)) => {
                runs.iter_mut().for_each(|run| run.slice = sparse.slices[run.slice as usize]);
                runs.sort_unstable();
                Some(Region::new(sparse.grid, runs))
            }
            _ => self.figure_of(segment, depths, backdrop)?.map(Region::drawn).transpose()?.flatten(),
        })
    }

    fn figure_of(&self, segment: &Segment, depths: &Depths, backdrop: &Backdrop) -> Result<Option<Figure>> {
        let Some(contours) = segment.sketch.contours()? else { return Ok(segment.sketch.sphere()) };
        let depth = segment.sketch.depth.or_else(|| depths.of(&contours, backdrop)).ok_or_else(|| {
            let message =
                "its contours lie on one plane of unknown depth; give the depth, or the series they were drawn on";
            Error::new(ErrorKind::InvalidData, message)
        })?;
        Ok(Some(Figure::Contours(contours.with_depth(depth))))
    }
}

/// The whole, or its connected pieces from the largest down, without those that are too small.
fn pieces_of(whole: &Region, segment: u32, selection: &Selection, made: &mut Rois) -> Result<Vec<Region>> {
    let (mut pieces, mut small, least) = (Vec::new(), 0, selection.min_volume_mm3);
    let mut take = |runs: &[Run]| {
        if (voxel_count(runs) as f64) * whole.grid.voxel_volume() < least {
            small += 1;
            return Ok(());
        }
        require!(
            made.rois.len() + pieces.len() < MAX_ROIS,
            LimitExceeded,
            "the segments split into more than the limit of {MAX_ROIS} ROIs; set a least volume"
        );
        let region = whole.part(runs)?;
        let centre = region.centroid();
        push(&mut pieces, ([-region.volume(), centre.z, centre.y, centre.x], region))
    };
    if selection.split {
        for_each_piece(whole.runs(), take)?
    } else {
        take(whole.runs())?
    }
    if small > 0 {
        push(&mut made.notes, format!("segment {segment}: {small} ROI(s) under {least} mm³ were left out"))?;
    }
    pieces.sort_unstable_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
    collect(pieces.into_iter().map(|(_, region)| region))
}

/// Gives each ROI a name and an identity of its own, since tables and biopsy results are joined on them.
struct Names {
    uses: BTreeMap<String, usize>,
    tracking_uses: BTreeMap<String, usize>,
    taken: BTreeSet<String>,
}

impl Names {
    fn new(segmentation: &Segmentation) -> Self {
        let (mut uses, mut tracking_uses) = (BTreeMap::new(), BTreeMap::new());
        for segment in segmentation.segments() {
            *uses.entry(segment.name.to_lowercase()).or_default() += 1;
            *tracking_uses.entry(segment.tracking_uid.clone()).or_default() += 1;
        }
        Self { uses, tracking_uses, taken: BTreeSet::new() }
    }

    fn of(&mut self, group: &[&Segment], piece: u32) -> String {
        let name_of = |segment: &&Segment| match &segment.name {
            name if name.is_empty() => segment.number.to_string(),
            name if self.uses[&name.to_lowercase()] > 1 => format!("{name} ({})", segment.number),
            name => name.clone(),
        };
        let mut name = group.iter().map(name_of).collect::<Vec<_>>().join("+");
        if piece > 0 {
            name = format!("{name}#{piece}");
        }
        while !self.taken.insert(name.to_lowercase()) {
            name = format!("{name} ({})", group[0].number);
        }
        name
    }

    /// Numbers and names shift when other ROIs are edited, so without a tracking UID an ROI is known by its voxels.
    fn identify(&mut self, group: &[&Segment], piece: u32, region: &Region, frame_of_reference: &str) -> String {
        let uid = &group[0].tracking_uid;
        if group.len() == 1 && piece == 0 && !uid.is_empty() && self.tracking_uses[uid] == 1 {
            return uid.clone();
        }
        let mut maker = UidMaker::default();
        region.identify(maker.feed(frame_of_reference));
        while !self.taken.insert(maker.uid()) {
            maker.feed(&group[0].name);
        }
        maker.uid()
    }
}

/// The pieces of one group cannot share a voxel, and nor can the single segments of one volume.
struct Origin {
    group: usize,
    volume: Option<Source>,
}

fn flag_overlaps(rois: &mut [Roi], regions: &[Region], origins: &[Origin], progress: Progress) -> Result<()> {
    let patient = Grid::new(Point::zeros(), [Point::x(), Point::y(), Point::z()])?;
    let boxes = collect(regions.iter().map(|region| region.extent_on(&patient)))?;
    for (a, b) in (0..rois.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let disjoint = origins[a].group == origins[b].group
            || origins[a].volume.is_some() && origins[a].volume == origins[b].volume;
        if disjoint || (0..3).any(|axis| boxes[a][0][axis] > boxes[b][1][axis] || boxes[b][0][axis] > boxes[a][1][axis])
        {
            continue;
        }
        progress.report(a as f64 / rois.len() as f64)?;
        let (small, large) = if regions[a].volume() <= regions[b].volume() { (a, b) } else { (b, a) };
        let share = regions[small].share_in(&regions[large])?;
        let (of_small, of_large) = if share * regions[small].volume() >= NESTED_SHARE * regions[large].volume() {
            (MeasuredFlags::DUPLICATE, MeasuredFlags::DUPLICATE)
        } else if share >= NESTED_SHARE {
            (MeasuredFlags::NESTED, MeasuredFlags::ENCLOSES)
        } else if share > 0.0 {
            (MeasuredFlags::OVERLAPS, MeasuredFlags::OVERLAPS)
        } else {
            continue;
        };
        rois[small].flags |= of_small;
        rois[large].flags |= of_large;
    }
    Ok(())
}
