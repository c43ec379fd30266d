//! Collects label maps, masks and drawings into segments.

use super::drawing::{Drawing, Sketch};
use super::geometry::{Grid, Lattice};
use super::identity::{Subject, unpadded};
use super::image::{Image, Shape, Values};
use super::limits::{MAX_CONTOUR_POINTS, MAX_MASK_SLICES, MAX_RUNS, MAX_SEGMENTS};
use super::lists::{collect, push};
use super::pixels::Pixels;
use super::runs::{Run, append};
use super::stack::{Sparse, Stack};
use crate::{Error, Progress, Result, require};
use std::collections::BTreeMap;

/// Bytes of a segment's name or of a part of a code.
const MAX_TEXT: usize = 1024;
const MAX_CODES: usize = 16;

/// What the values of a segmentation's image mean. NaN is background, and so is 0 unless a layer names it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content<'a> {
    /// Each whole number marks the segment of that number.
    Labels,
    /// Pairs of a value and the segment that it marks, for label maps that use the same values, such as 3D Slicer's
    /// layers. Other values are background.
    Layer(&'a [(u32, u32)]),
    /// Any positive whole number marks this segment.
    Mask { segment: u32 },
    /// A probability or occupancy from 0 to `full`. A voxel belongs to the segment from half of `full`.
    Fraction { segment: u32, full: f64 },
}

/// A coded concept, such as a segment's category or type: `SCT`, `4147007`, `Mass`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    pub scheme: String,
    pub value: String,
    pub meaning: String,
}

#[derive(Clone, Debug, Default)]
pub struct Segment {
    pub number: u32,
    /// Empty if it has none.
    pub name: String,
    pub codes: Vec<Code>,
    /// The UID by which its maker follows it from one edit or exam to the next, or "".
    pub tracking_uid: String,
    /// The frame of reference of its drawings, or "".
    pub frame_of_reference: String,
    /// Its layer and label value in a file, where they are not 0 and its number.
    pub stored_as: Option<[u32; 2]>,
    pub(super) sketch: Sketch,
    pub(super) source: Option<Source>,
    /// For `Source::Slices`, a run's slice is its place in the order of arrival.
    pub(super) runs: Vec<Run>,
    pub(super) has_fractions: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Source {
    /// An index into `Segmentation::volumes`.
    Volume(usize),
    Slices,
    Drawn,
}

/// A mask volume.
#[derive(Clone, Copy, Debug)]
pub(super) struct Volume {
    pub as_given: Lattice,
    /// The lattice of its runs.
    pub in_memory_order: Grid,
}

/// How one image's values become runs.
#[derive(Clone, Copy)]
struct Scan<'a> {
    content: Content<'a>,
    values: Values,
    /// How far a value may lie from a whole label.
    rounding: f64,
    source: Source,
    first_slice: usize,
}

/// Segments and their voxels. After a failed `add` it keeps giving that error, so that a host that misses the error
/// cannot measure part of a mask.
#[derive(Clone, Debug, Default)]
pub struct Segmentation {
    segments: BTreeMap<u32, Segment>,
    pub(super) subject: Subject,
    pub(super) volumes: Vec<Volume>,
    stack: Option<Stack>,
    /// Each slice's place in the stack, with a segment that it speaks for, or `None` for all.
    claims: Vec<(usize, Option<u32>)>,
    run_count: usize,
    point_count: usize,
    failure: Option<Error>,
}

impl Segmentation {
    /// Names a segment, before or after its voxels are added. This is optional.
    pub fn describe(&mut self, number: u32, name: &str) -> Result<()> {
        self.segment(number)?.name = short_text(name)?;
        Ok(())
    }

    /// Gives a segment a lasting identity, such as a SEG's Tracking UID.
    pub fn track(&mut self, number: u32, uid: &str) -> Result<()> {
        let uid = unpadded(uid);
        require!(
            uid.len() <= 64 && uid.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'),
            InvalidData,
            "the tracking UID of segment {number} is no UID; give up to 64 digits and dots"
        );
        self.segment(number)?.tracking_uid = uid.into();
        Ok(())
    }

    /// Gives a segment one more code by which it can be chosen.
    pub fn add_code(&mut self, number: u32, scheme: &str, value: &str, meaning: &str) -> Result<()> {
        let code = Code { scheme: short_text(scheme)?, value: short_text(value)?, meaning: short_text(meaning)? };
        let codes = &mut self.segment(number)?.codes;
        require!(codes.len() < MAX_CODES, LimitExceeded, "segment {number} is over the limit of {MAX_CODES} codes");
        push(codes, code)
    }

    /// Adds a volume, or one slice. Each volume may have a grid of its own. The slices share one, but may come in any
    /// order and leave out empty ones.
    pub fn add(&mut self, image: &Image, content: Content) -> Result<()> {
        self.add_watched(image, content, Progress::NONE)
    }

    pub fn add_watched(&mut self, image: &Image, content: Content, progress: Progress) -> Result<()> {
        self.change(|segmentation| segmentation.read(image, content, progress))
    }

    /// Adds a contour or a sphere to a segment.
    pub fn draw(&mut self, number: u32, drawing: Drawing) -> Result<()> {
        self.change(|segmentation| {
            segmentation.point_count += segmentation.claim(number, Source::Drawn)?.sketch.add(drawing)?;
            let count = segmentation.point_count;
            require!(count <= MAX_CONTOUR_POINTS, LimitExceeded, "it is over the limit of {MAX_CONTOUR_POINTS} points");
            Ok(())
        })
    }

    /// Says whose it is, where no image does. Either may be "".
    pub fn set_subject(&mut self, patient: &str, frame_of_reference: &str) -> Result<()> {
        self.change(|segmentation| segmentation.subject.admit(patient, frame_of_reference))
    }

    /// Whether it has contours or mask slices whose depth is not certain without a [`Backdrop`](super::Backdrop).
    pub fn needs_backdrop(&self) -> bool {
        let has_no_depth = |s: &Segment| s.source == Some(Source::Drawn) && s.sketch.depth.is_none();
        self.segments().any(|segment| has_no_depth(segment) && segment.sketch.sphere().is_none())
            || self.stack.as_ref().is_some_and(|stack| !stack.sparse(&[]).is_ok_and(|sparse| !sparse.is_guess))
    }

    fn change(&mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.check()?;
        let outcome = change(self).map_err(of_segmentation);
        self.failure = outcome.clone().err();
        outcome
    }

    /// The segments so far, by number.
    pub fn segments(&self) -> impl Iterator<Item = &Segment> {
        self.segments.values()
    }

    pub(super) fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn segment(&mut self, number: u32) -> Result<&mut Segment> {
        require!(
            self.segments.len() < MAX_SEGMENTS || self.segments.contains_key(&number),
            LimitExceeded,
            "there are more segments than the limit of {MAX_SEGMENTS}; check that this is a label map and not an image"
        );
        Ok(self.segments.entry(number).or_insert_with(|| Segment { number, ..Segment::default() }))
    }

    fn claim(&mut self, number: u32, source: Source) -> Result<&mut Segment> {
        let segment = self.segment(number)?;
        require!(
            *segment.source.get_or_insert(source) == source,
            InvalidData,
            "segment {number} is in two volumes, or in two of a volume, slices and drawings; give each a number of its own"
        );
        Ok(segment)
    }

    fn read(&mut self, image: &Image, content: Content, progress: Progress) -> Result<()> {
        self.subject.admit(image.patient, image.frame_of_reference)?;
        let mut layer = Vec::new();
        let named = match content {
            Content::Labels => Vec::new(),
            Content::Layer(pairs) => {
                layer = collect(pairs.iter().copied())?;
                layer.sort_unstable();
                require!(
                    layer.windows(2).all(|two| two[0].0 != two[1].0),
                    InvalidData,
                    "the segments of a layer must have different label values"
                );
                collect(layer.iter().map(|pair| pair.1))?
            }
            Content::Mask { segment } => vec![segment],
            Content::Fraction { segment, full } => {
                require!(full > 0.0 && full.is_finite(), InvalidData, "the maximum fraction {full} must be positive");
                vec![segment]
            }
        };
        named.iter().try_for_each(|&number| self.segment(number).map(drop))?;
        let content = if let Content::Layer(_) = content { Content::Layer(&layer) } else { content };

        let values = image.values()?;
        // Labels that were scaled into integers come back up to half a step off.
        let step = if image.pixels.holds_integers() { values.mapping.rescale.slope.abs() } else { 0.0 };
        let rounding = if step < 0.5 { ROUNDING + step / 2.0 } else { ROUNDING };
        let scan = |source, first_slice| Scan { content, values, rounding, source, first_slice };

        match image.shape()? {
            Shape::Volume(as_given) => {
                let (pixels, order) = image.pixels.in_memory_order();
                push(
                    &mut self.volumes,
                    Volume { as_given, in_memory_order: as_given.grid.reordered(as_given.size, order)? },
                )?;
                self.scan(&pixels, scan(Source::Volume(self.volumes.len() - 1), 0), progress)
            }
            Shape::Slice(plane) => {
                let stack = self.stack.get_or_insert_with(|| Stack::new(plane));
                let slice = stack.len();
                require!(slice < MAX_MASK_SLICES, LimitExceeded, "it is over the limit of {MAX_MASK_SLICES} slices");
                stack.add(&plane)?;
                if content == Content::Labels {
                    push(&mut self.claims, (slice, None))?;
                }
                named.iter().try_for_each(|&number| push(&mut self.claims, (slice, Some(number))))?;
                self.scan(&image.pixels, scan(Source::Slices, slice), progress)
            }
        }
    }

    fn scan(&mut self, pixels: &Pixels, scan: Scan, progress: Progress) -> Result<()> {
        const BLOCK: usize = 64;
        let [columns, rows, slices] = pixels.size();
        let skips_blanks = scan.values.of(0.0) == 0.0 && !matches!(scan.content, Content::Layer([(0, _), ..]));
        let mut stored = Vec::new();
        for (k, j) in (0..slices).flat_map(|k| (0..rows).map(move |j| (k, j))) {
            if j == 0 {
                progress.report(k as f64 / slices as f64)?;
            }
            if skips_blanks && pixels.is_blank(0..columns, j, k) {
                continue;
            }
            for block in (0..columns).step_by(BLOCK).map(|i| i..columns.min(i + BLOCK)) {
                if skips_blanks && pixels.is_blank(block.clone(), j, k) {
                    continue;
                }
                let mut start = block.start as u32;
                stored.clear();
                pixels.read(block, j, k, &mut stored)?;
                for equal in stored.chunk_by(|a, b| a == b) {
                    let run = Run {
                        slice: (scan.first_slice + k) as u32,
                        row: j as u32,
                        start,
                        end: start + equal.len() as u32,
                    };
                    self.mark(run, scan.values.of(equal[0]), &scan)?;
                    start = run.end;
                }
            }
        }
        Ok(())
    }

    fn mark(&mut self, run: Run, value: f64, scan: &Scan) -> Result<()> {
        if value.is_nan() {
            return Ok(());
        }
        let label = |value| label(value, scan.rounding);
        let number = match scan.content {
            Content::Labels => Some(label(value)?).filter(|&label| label > 0),
            Content::Layer(pairs) => pairs.binary_search_by_key(&label(value)?, |p| p.0).ok().map(|at| pairs[at].1),
            Content::Mask { segment } => (label(value)? > 0).then_some(segment),
            Content::Fraction { segment, full } => {
                require!(
                    (-ROUNDING..=1.0 + ROUNDING).contains(&(value / full)),
                    InvalidData,
                    "the fractional mask holds {value}, outside 0 to {full}; give its true maximum"
                );
                self.segment(segment)?.has_fractions |= value != 0.0 && value < full;
                (value >= full / 2.0).then_some(segment)
            }
        };
        let Some(number) = number else { return Ok(()) };
        let segment = self.claim(number, scan.source)?;
        let before = segment.runs.len();
        append(&mut segment.runs, run)?;
        self.run_count += segment.runs.len() - before;
        require!(
            self.run_count <= MAX_RUNS,
            LimitExceeded,
            "it is over the limit of {MAX_RUNS} runs of voxels; check that this is a label map and not an image"
        );
        Ok(())
    }

    /// The lattice of the slices, if there are any.
    pub(super) fn align(&self, images: &[Lattice]) -> Result<Option<Sparse>> {
        let Some(stack) = &self.stack else { return Ok(None) };
        let sparse = stack.sparse(images)?;
        let mut claims = collect(self.claims.iter().map(|&(slice, segment)| (sparse.slices[slice], segment, slice)))?;
        claims.sort_unstable();
        for pair in claims.windows(2) {
            let [(k, first, a), (next_k, second, b)] = [pair[0], pair[1]];
            require!(
                k != next_k || a == b || first.is_some() && first != second,
                InvalidData,
                "a slice of {} is repeated; pass each once",
                first.map_or("the label map".into(), |number| format!("segment {number}"))
            );
        }
        Ok(Some(sparse))
    }
}

pub(super) fn of_segmentation(error: Error) -> Error {
    error.within("the segmentation")
}

/// Labels that were stored as floats may be this far off.
const ROUNDING: f64 = 1e-3;

fn label(value: f64, rounding: f64) -> Result<u32> {
    let whole = value.round();
    require!(
        (value - whole).abs() <= rounding && (0.0..=f64::from(u32::MAX)).contains(&whole),
        InvalidData,
        "it holds {value}, which is negative or fractional and so no label; threshold a probability map, and resample \
         labels by nearest neighbour"
    );
    Ok(whole as u32)
}

fn short_text(text: &str) -> Result<String> {
    require!(text.len() <= MAX_TEXT, LimitExceeded, "a segment's name or code is over the limit of {MAX_TEXT} bytes");
    Ok(unpadded(text).into())
}
