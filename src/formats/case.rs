//! One exam's maps and segmentation, from files or from DICOM instances in memory, to a row for each ROI.

use super::dicom::instances::{Instances, files_in};
use super::dicom::sources::{Earlier, Reference, Series, Sources};
use super::dicom::{segments, series, tags, values};
use super::volume::{self, Form, Format, VolumeFile};
use crate::measure::lists::push;
use crate::measure::{Backdrop, Content, Image, Likelihood, Measured, Measurement, Segmentation, Selection};
use crate::{Error, Progress, Result, require};
use std::borrow::Cow;
use std::path::{Path, PathBuf};

pub enum Source {
    /// A file of any format, or a folder that holds one DICOM series.
    Path(PathBuf),
    /// The instances of one DICOM series, in any order.
    Instances(Vec<Vec<u8>>),
}

pub struct Map {
    pub name: String,
    pub source: Source,
    /// Which volume of a 4-D image to take, from 0.
    pub volume: Option<usize>,
    /// The unit, for a format that has none, or "". Bq/ml keeps PET from becoming SUV.
    pub unit: String,
}

#[derive(Default)]
pub struct Case {
    pub maps: Vec<Map>,
    /// Whether the caller adds maps of its own after [`Self::begin`]. Their grids are not known here.
    pub has_other_maps: bool,
    /// A file of any format, or a folder of masks. Without it, the segmentation is among `related`.
    pub mask: Option<PathBuf>,
    /// DICOM instances that are no map: a SEG or a structure set, earlier reports, real-world value maps.
    pub related: Vec<Vec<u8>>,
    /// The affine to trust where a NIfTI file's two disagree.
    pub form: Option<Form>,
    /// Reads a mask that is not DICOM as fractions up to this.
    pub fractional: Option<f64>,
}

/// A segmentation, with what is known of where it came from.
#[derive(Default)]
pub struct Segmented<'a> {
    pub segmentation: Cow<'a, Segmentation>,
    /// Its Patient ID, or "".
    pub patient: String,
    reference: Option<Reference>,
    /// The series that a structure set was drawn on.
    drawn_on: Vec<String>,
}

impl<'a> From<&'a Segmentation> for Segmented<'a> {
    fn from(segmentation: &'a Segmentation) -> Self {
        Self { segmentation: Cow::Borrowed(segmentation), ..Self::default() }
    }
}

pub struct MeasuredCase {
    pub measured: Measured,
    pub sources: Sources,
}

impl Map {
    pub fn new(name: impl Into<String>, source: Source) -> Self {
        Self { name: name.into(), source, volume: None, unit: String::new() }
    }

    fn path(&self) -> Option<&Path> {
        if let Source::Path(path) = &self.source { Some(path) } else { None }
    }

    fn measure(&self, form: Form, to: &mut Measurement, progress: Progress) -> Result<Option<Series>> {
        let unit = &values::unit_named(&self.unit);
        let request = series::Request { name: &self.name, volume: self.volume, unit };
        let instances = match &self.source {
            Source::Instances(instances) => Instances::Memory(instances),
            Source::Path(path) => match volume::named(path) {
                None => Instances::at(path)?,
                Some((format, _)) => {
                    let file = VolumeFile::open(path, format, form)?;
                    return to
                        .add_watched(&self.name, &Image { unit, ..file.image(self.volume)? }, progress)
                        .map(|()| None);
                }
            },
        };
        series::measure(&instances, &request, to, progress).map(Some)
    }
}

/// Names the file, or else the role, unless the message does already.
fn about(path: Option<&Path>, role: &str, error: Error) -> Error {
    match path {
        Some(path) => error.within(path.display()),
        None if error.to_string().starts_with(role) => error,
        None => error.within(role),
    }
}

impl Case {
    /// The files of the mask that are not DICOM.
    fn mask_volumes(&self) -> Result<Vec<PathBuf>> {
        let Some(mask) = &self.mask else { return Ok(Vec::new()) };
        let mut files = if mask.is_dir() { files_in(mask)? } else { vec![mask.clone()] };
        // A Mac leaves a hidden companion beside each file that it copies.
        files.retain(|file| volume::named(file).is_some_and(|(_, name)| file == mask || !name.starts_with('.')));
        Ok(files)
    }

    /// The right one of a NIfTI file's two affines depends on the case's other files.
    fn nifti_form(&self) -> Result<Form> {
        for path in self.mask.as_deref().into_iter().chain(self.maps.iter().filter_map(Map::path)) {
            require!(path.exists(), Io, "cannot open {}: there is no such file", path.display());
        }
        let (masks, mut headers) = (self.mask_volumes()?, Vec::new());
        for file in masks.iter().map(PathBuf::as_path).chain(self.maps.iter().filter_map(Map::path)) {
            if let Some((Format::Nifti, _)) = volume::named(file) {
                let (header, _) =
                    volume::open_nifti(volume::open(file)?).map_err(|error| error.within(file.display()))?;
                headers.push((file.display().to_string(), header));
            }
        }
        let all_are_nifti = !self.has_other_maps && headers.len() == masks.len().max(1) + self.maps.len();
        volume::choose_form(&headers, all_are_nifti, self.form)
    }

    pub fn segmentation(&self, progress: Progress) -> Result<Segmented<'static>> {
        let (form, volumes, mask) = (self.nifti_form()?, self.mask_volumes()?, self.mask.as_deref());
        if volumes.is_empty() {
            return self.dicom_segmentation(progress).map_err(|error| about(mask, "the segmentation", error));
        }
        let mut segmentation = Segmentation::default();
        for (done, path) in volumes.iter().enumerate() {
            let progress = progress.part(done as f64 / volumes.len() as f64..(done + 1) as f64 / volumes.len() as f64);
            let Some((format, name)) = volume::named(path) else { continue };
            let content = self.fractional.map_or(Content::Labels, |full| Content::Fraction { segment: 1, full });
            let added = VolumeFile::open(path, format, form).and_then(|file| match mask == Some(path) {
                true => file.add_to(&mut segmentation, content, progress),
                false => file.append_to(&name, &mut segmentation, self.fractional, progress),
            });
            added.map_err(|error| error.within(path.display()))?;
        }
        Ok(Segmented { segmentation: Cow::Owned(segmentation), ..Segmented::default() })
    }

    fn dicom_segmentation(&self, progress: Progress) -> Result<Segmented<'static>> {
        let mut read = Segmented::default();
        self.mask.as_deref().map_or(Ok(Instances::Memory(&self.related)), Instances::at)?.for_each(|opened| {
            if !segments::is_segmentation(opened.object) {
                return Ok(());
            }
            require!(
                read.reference.is_none(),
                InvalidData,
                "there are several SEGs or structure sets; give only the one to measure"
            );
            (read.reference, read.drawn_on) = (Some(Reference::to(opened.object)), segments::drawn_on(opened.object)?);
            read.patient = opened.object.text(tags::PatientID);
            segments::read(&opened, read.segmentation.to_mut(), progress)
        })?;
        require!(
            read.reference.is_some(),
            InvalidData,
            "it is absent, or not a DICOM SEG or an RT structure set; give one of those, or a label map"
        );
        Ok(read)
    }

    /// Gives the maps that came as DICOM.
    fn add_maps<'a>(
        &self,
        maps: impl Iterator<Item = &'a Map>,
        to: &mut Measurement,
        progress: Progress,
    ) -> Result<Vec<Series>> {
        let (form, count, mut all) = (self.nifti_form()?, self.maps.len() as f64, Vec::new());
        for (done, map) in maps.enumerate() {
            let outcome = map.measure(form, to, progress.part(done as f64 / count..(done + 1) as f64 / count));
            all.extend(outcome.map_err(|error| about(map.path(), &format!("map '{}'", map.name), error))?);
        }
        Ok(all)
    }

    /// Finds the maps' slices, for a segmentation that does not say how deep its own are.
    fn backdrop(&self, read: &Segmented, progress: Progress) -> Result<Backdrop> {
        if !read.segmentation.needs_backdrop() {
            return Ok(Backdrop::default());
        }
        let survey = |chosen: &dyn Fn(&&Map) -> bool| {
            let mut empty = Segmentation::default().select(&Selection::default())?;
            let series = self.add_maps(self.maps.iter().filter(chosen), &mut empty, progress)?;
            Ok::<_, Error>((empty.finish()?, series))
        };
        let (mut maps, series) = survey(&|_| true)?;
        let is_source =
            |series: &&Series| series.instances.first().is_some_and(|one| read.drawn_on.contains(&one.series));
        let likelihood = match series.iter().find(is_source) {
            Some(source) => {
                if self.maps.len() > 1 {
                    maps = survey(&|map| map.name == source.map)?.0;
                }
                Likelihood::Certain
            }
            None if !read.drawn_on.is_empty() && series.len() == self.maps.len() => Likelihood::Unlikely,
            None => Likelihood::Possible,
        };
        Ok(maps.backdrop(likelihood))
    }

    /// The ROIs with these maps measured, to which others may be added.
    pub fn begin(&self, read: &Segmented, selection: &Selection, progress: Progress) -> Result<(Measurement, Sources)> {
        let backdrop = self.backdrop(read, progress.part(0.0..0.0))?;
        let mut measurement = read.segmentation.select_on(selection, &backdrop, progress.part(0.0..0.1))?;
        let maps = self.add_maps(self.maps.iter(), &mut measurement, progress.part(0.1..1.0))?;
        let mut sources = Sources { maps, segmentation: read.reference.clone(), reports: Vec::new() };
        Instances::Memory(&self.related).for_each(|opened| {
            series::refuse_value_map(opened.object, &sources.maps)?;
            Earlier::of(opened.object)?.map_or(Ok(()), |report| push(&mut sources.reports, report))
        })?;
        Ok((measurement, sources))
    }

    pub fn measure(&self, read: &Segmented, selection: &Selection, progress: Progress) -> Result<MeasuredCase> {
        let (mut measurement, sources) = self.begin(read, selection, progress.part(0.0..0.9))?;
        Ok(MeasuredCase { measured: measurement.finish_watched(progress.part(0.9..1.0))?, sources })
    }
}
