//! From segments to ROIs: choosing, splitting, naming, and flagging those that share voxels.

use super::drawing::{Backdrop, Depths};
use super::figure::Figure;
use super::geometry::{Grid, Point};
use super::identity::UidMaker;
use super::lists::{collect, push};
use super::measured::{MeasuredFlags, Roi};
use super::measurement::{Measurement, Rois};
use super::pieces::for_each_piece;
use super::recipe::Recipe;
use super::region::Region;
use super::runs::{Run, voxel_count};
use super::segmentation::{Segment, Segmentation, Source, of_segmentation};
use super::stack::Sparse;
use crate::limits::MAX_ROIS;
use crate::setting::OWN_SEGMENTS;
use crate::table::recipe::{MIN_VOLUME, NO_YES, SEGMENTS, SPLIT, joined};
use crate::{Error, ErrorKind, Progress, Result, require};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The share of an ROI that must lie in another for it to count as nested.
const NESTED_SHARE: f64 = 0.9;
/// Before a number, it keeps to segments with no name. A label map's values say nothing of the order in a SEG.
pub(super) const LABEL: &str = "label ";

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
    /// Chooses the columns. A model's also decides what is left at its default above, and refuses what contradicts it.
    pub recipe: Arc<Recipe>,
}

impl Segment {
    /// Whether `wanted` is this segment's name, its number, or a code's `SCHEME:VALUE`, value or meaning, in any
    /// letter case. A final `*` stands for any ending. `2@0` is the label value 2 in layer 0 of the file.
    pub fn matches(&self, wanted: &str) -> bool {
        let wanted = wanted.trim().to_lowercase();
        let wanted = wanted.strip_prefix(LABEL).filter(|_| self.name.is_empty()).unwrap_or(&wanted);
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
    fn groups(&self, entries: &[String]) -> BTreeMap<Vec<u32>, Vec<&Segment>> {
        let mut groups = BTreeMap::new();
        let everything = ["*".to_owned()];
        for entry in if entries.is_empty() { &everything } else { entries } {
            let parts: Vec<_> = self.parts_of(entry).collect();
            let found: Vec<_> = self.segments().filter(|s| parts.iter().any(|part| s.matches(part))).collect();
            for group in found.chunks(if parts.len() > 1 { usize::MAX } else { 1 }) {
                groups.insert(group.iter().map(|segment| segment.number).collect(), group.to_vec());
            }
        }
        groups
    }

    /// The selection with its recipe's choices filled in.
    fn settled(&self, given: &Selection) -> Result<Selection> {
        let (recipe, mut settled) = (&given.recipe, given.clone());
        recipe.confirm(given.split.then_some(true), Some(given.min_volume_mm3).filter(|&least| least != 0.0))?;
        settled.split = recipe.split.unwrap_or(given.split);
        settled.min_volume_mm3 = recipe.min_volume_mm3.unwrap_or(given.min_volume_mm3);
        if given.segments.is_empty() {
            return Ok(Selection { segments: recipe.segments.clone(), allow_absent: true, ..settled });
        }
        // Where the model's choice matches nothing, this site has other names for its segments.
        let trained = if recipe.segments.iter().all(|entry| entry == "*") {
            BTreeMap::new()
        } else {
            self.groups(&recipe.segments)
        };
        match self.groups(&given.segments).keys().find(|group| !trained.is_empty() && !trained.contains_key(*group)) {
            None => Ok(settled),
            Some(group) => {
                let message = format!(
                    "the model was trained on the segments '{}', which give no such ROI as that of segment {}; leave \
                     the choice to the model, or insist with {OWN_SEGMENTS}",
                    recipe.segments.join(", "),
                    group[0]
                );
                Err(Error::new(ErrorKind::InvalidData, message))
            }
        }
    }

    /// A selection as a table records it.
    fn settings_of(&self, selection: &Selection) -> Vec<(String, String)> {
        let is_label_map = self.segments().all(|segment| segment.name.is_empty());
        let spelled = |part: &str| match part.trim().split('@').all(|number| number.parse::<f64>().is_ok()) {
            true if is_label_map => format!("{LABEL}{}", part.trim()),
            _ => part.to_owned(),
        };
        let entries =
            selection.segments.iter().map(|entry| entry.split('+').map(spelled).collect::<Vec<_>>().join("+"));
        let settings = [
            (SEGMENTS, joined(entries)),
            (SPLIT, NO_YES[usize::from(selection.split)].into()),
            (MIN_VOLUME, selection.min_volume_mm3.to_string()),
        ];
        settings.into_iter().filter(|pair| !pair.1.is_empty()).map(|(name, value)| (name.into(), value)).collect()
    }

    /// Aligns the masks and makes the ROIs, ready for the maps. An empty segment gives a note and no ROI.
    pub fn select(&self, selection: &Selection) -> Result<Measurement> {
        self.select_on(selection, &Backdrop::default(), Progress::NONE)
    }

    pub fn select_on(&self, selection: &Selection, backdrop: &Backdrop, progress: Progress) -> Result<Measurement> {
        self.check()?;
        let (is_left_to_model, selection) = (selection.segments.is_empty(), &self.settled(selection)?);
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
        (made.recipe, made.settings) = (selection.recipe.clone(), self.settings_of(selection));
        let (groups, mut origins, mut names) = (self.groups(&selection.segments), Vec::new(), Names::new(self));
        let mut used = BTreeSet::new();
        if groups.is_empty() && is_left_to_model && !selection.segments.is_empty() {
            let entries = selection.segments.join(", ");
            push(&mut made.notes, format!("the model was trained on the segments '{entries}', and none here matches"))?;
        }
        for (done, group) in groups.values().enumerate() {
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
