//! The description of a volume or a slice.

use libc::{c_char, c_void, ptrdiff_t, size_t};

use crate::ffi::error::{roirisk_error, roirisk_status};
use crate::ffi::guard::guard;
use crate::ffi::pointers::{array, create, fixed_array, object, object_mut, optional_text, release, unknown_constant};
use crate::measure::{Image, PixelType, Pixels, Placement, RealWorld, Rescale, SlicePlacement};
use crate::{Error, ErrorKind, Result, require};

/// A `ROIRISK_PIXEL_*`: the type of a stored value, in the machine's byte order.
pub type roirisk_pixel_type = u32;

/// One bit, the lowest of a byte first, as in a binary DICOM SEG.
pub const ROIRISK_PIXEL_BIT: roirisk_pixel_type = 1;
pub const ROIRISK_PIXEL_UINT8: roirisk_pixel_type = 2;
pub const ROIRISK_PIXEL_INT8: roirisk_pixel_type = 3;
pub const ROIRISK_PIXEL_UINT16: roirisk_pixel_type = 4;
pub const ROIRISK_PIXEL_INT16: roirisk_pixel_type = 5;
pub const ROIRISK_PIXEL_UINT32: roirisk_pixel_type = 6;
pub const ROIRISK_PIXEL_INT32: roirisk_pixel_type = 7;
pub const ROIRISK_PIXEL_UINT64: roirisk_pixel_type = 8;
pub const ROIRISK_PIXEL_INT64: roirisk_pixel_type = 9;
pub const ROIRISK_PIXEL_FLOAT32: roirisk_pixel_type = 10;
pub const ROIRISK_PIXEL_FLOAT64: roirisk_pixel_type = 11;

/// A `ROIRISK_SPACE_*`: the directions in which x, y and z grow.
pub type roirisk_space = u32;

/// Left, posterior, superior, as in DICOM and ITK.
pub const ROIRISK_SPACE_LPS: roirisk_space = 1;
/// Right, anterior, superior, as in NIfTI and 3D Slicer.
pub const ROIRISK_SPACE_RAS: roirisk_space = 2;

/// Describes a volume or a slice. It holds no pixels: those are passed beside it, and are read during that call alone.
/// Its settings stay until they are set again, and are checked when it is used. Release it with `roirisk_image_free`.
pub struct roirisk_image {
    kind: PixelType,
    pub(super) size: [usize; 3],
    addressing: Addressing,
    bits_stored: Option<u32>,
    placement: Option<Placement>,
    rescale: Rescale,
    real_world: Option<RealWorld>,
    padding: Option<[f64; 2]>,
    unit: String,
    modality: String,
    patient: String,
    frame_of_reference: String,
    index: usize,
}

enum Addressing {
    Packed,
    Strided { first: usize, strides: [isize; 3] },
    Frame(usize),
}

impl roirisk_image {
    pub(super) fn placement(&self) -> Result<Placement> {
        let unplaced = "the image has no position; call roirisk_image_set_affine or roirisk_image_set_slice";
        self.placement.ok_or_else(|| Error::new(ErrorKind::InvalidArgument, unplaced))
    }
}

/// Joins a description to its pixels.
pub(super) unsafe fn view<'a>(image: *const roirisk_image, pixels: *const c_void, len: usize) -> Result<Image<'a>> {
    let image = object(image, "image")?;
    let (bytes, [columns, rows, _]) = (array(pixels.cast(), len, "pixels")?, image.size);
    let pixels = match image.addressing {
        Addressing::Packed => Pixels::packed(bytes, image.kind, image.size),
        Addressing::Strided { first, strides } => Pixels::new(bytes, image.kind, image.size, first, strides),
        Addressing::Frame(frame) => Pixels::frame(bytes, image.kind, columns, rows, frame),
    }?;
    Ok(Image {
        pixels: image.bits_stored.map_or(Ok(pixels), |bits| pixels.with_bits_stored(bits))?,
        placement: image.placement()?,
        rescale: image.rescale,
        real_world: image.real_world,
        padding: image.padding,
        unit: &image.unit,
        modality: &image.modality,
        patient: &image.patient,
        frame_of_reference: &image.frame_of_reference,
        index: image.index,
    })
}

fn pixel_type_of(constant: roirisk_pixel_type) -> Result<PixelType> {
    Ok(match constant {
        ROIRISK_PIXEL_BIT => PixelType::Bit,
        ROIRISK_PIXEL_UINT8 => PixelType::U8,
        ROIRISK_PIXEL_INT8 => PixelType::I8,
        ROIRISK_PIXEL_UINT16 => PixelType::U16,
        ROIRISK_PIXEL_INT16 => PixelType::I16,
        ROIRISK_PIXEL_UINT32 => PixelType::U32,
        ROIRISK_PIXEL_INT32 => PixelType::I32,
        ROIRISK_PIXEL_UINT64 => PixelType::U64,
        ROIRISK_PIXEL_INT64 => PixelType::I64,
        ROIRISK_PIXEL_FLOAT32 => PixelType::F32,
        ROIRISK_PIXEL_FLOAT64 => PixelType::F64,
        _ => return Err(unknown_constant(constant, "pixel_type", "ROIRISK_PIXEL_")),
    })
}

unsafe fn change(
    image: *mut roirisk_image,
    error: *mut *mut roirisk_error,
    apply: impl FnOnce(&mut roirisk_image) -> Result<()>,
) -> roirisk_status {
    guard(error, || apply(object_mut(image, "image")?))
}

/// Describes voxels (i, j, k) = (column, row, slice) without gaps, with i running fastest. Give it a position next.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_new(
    pixel_type: roirisk_pixel_type,
    columns: size_t,
    rows: size_t,
    slices: size_t,
    image: *mut *mut roirisk_image,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let size = [columns, rows, slices];
    let describe = || {
        Pixels::check_size(size)?;
        Ok(roirisk_image {
            kind: pixel_type_of(pixel_type)?,
            size,
            addressing: Addressing::Packed,
            bits_stored: None,
            placement: None,
            rescale: Rescale::default(),
            real_world: None,
            padding: None,
            unit: String::new(),
            modality: String::new(),
            patient: String::new(),
            frame_of_reference: String::new(),
            index: 0,
        })
    };
    guard(error, || create(image, "image", describe))
}

/// Places a whole volume. `affine` has 12 values: the top three rows of the matrix from (i, j, k, 1) to the voxel's
/// centre in mm.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_set_affine(
    image: *mut roirisk_image,
    space: roirisk_space,
    affine: *const f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    change(image, error, |image| {
        let rows = fixed_array(affine.cast(), "affine")?;
        image.placement = Some(match space {
            ROIRISK_SPACE_LPS => Placement::Lps(rows),
            ROIRISK_SPACE_RAS => Placement::Ras(rows),
            _ => return Err(unknown_constant(space, "space", "ROIRISK_SPACE_")),
        });
        Ok(())
    })
}

/// Places one slice by its DICOM attributes, as they stand in the file: Image Position (3 values), Image Orientation
/// (6), Pixel Spacing (2), and Spacing Between Slices and Slice Thickness, each 0 if absent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_set_slice(
    image: *mut roirisk_image,
    position: *const f64,
    orientation: *const f64,
    pixel_spacing: *const f64,
    slice_spacing: f64,
    thickness: f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    change(image, error, |image| {
        image.placement = Some(Placement::Slice(SlicePlacement {
            position: fixed_array(position, "position")?,
            orientation: fixed_array(orientation, "orientation")?,
            pixel_spacing: fixed_array(pixel_spacing, "pixel_spacing")?,
            slice_spacing,
            thickness,
        }));
        Ok(())
    })
}

/// Voxel (i, j, k) starts at `first + i * strides[0] + j * strides[1] + k * strides[2]`, counted in bytes, or in bits
/// for `ROIRISK_PIXEL_BIT`. Strides may be negative. It replaces `roirisk_image_set_frame`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_set_strides(
    image: *mut roirisk_image,
    first: size_t,
    strides: *const ptrdiff_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    change(image, error, |image| {
        image.addressing = Addressing::Strided { first, strides: fixed_array(strides, "strides")? };
        Ok(())
    })
}

/// Chooses one frame of a multi-frame DICOM's pixel data, where a frame of bits may start in the middle of a byte.
/// It replaces `roirisk_image_set_strides`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_set_frame(
    image: *mut roirisk_image,
    frame: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    change(image, error, |image| {
        require!(image.size[2] == 1, InvalidArgument, "a frame is one slice; make the image with `slices` = 1");
        image.addressing = Addressing::Frame(frame);
        Ok(())
    })
}

/// DICOM's Bits Stored: only the low bits of each integer count, and the highest of them gives its sign.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_set_bits_stored(
    image: *mut roirisk_image,
    bits: u32,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    change(image, error, |image| {
        image.bits_stored = Some(bits);
        Ok(())
    })
}

/// A voxel's value is `stored * slope + intercept`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_set_rescale(
    image: *mut roirisk_image,
    slope: f64,
    intercept: f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    change(image, error, |image| {
        image.rescale = Rescale { slope, intercept };
        Ok(())
    })
}

/// A linear DICOM Real World Value Mapping, used instead of the rescale. Stored values outside `first` to `last` count
/// as missing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_set_real_world(
    image: *mut roirisk_image,
    slope: f64,
    intercept: f64,
    first: f64,
    last: f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    change(image, error, |image| {
        image.real_world = Some(RealWorld { rescale: Rescale { slope, intercept }, first, last });
        Ok(())
    })
}

/// DICOM's pixel padding: stored values from `first` to `last` count as missing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_set_padding(
    image: *mut roirisk_image,
    first: f64,
    last: f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    change(image, error, |image| {
        image.padding = Some([first.min(last), first.max(last)]);
        Ok(())
    })
}

/// The unit of a map's values, spelled as on the model's card. Scoring by name refuses one that differs from training.
/// NULL or empty means that it is unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_set_unit(
    image: *mut roirisk_image,
    unit: *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    change(image, error, |image| {
        image.unit = optional_text(unit, "unit")?.into();
        Ok(())
    })
}

/// A map's DICOM Modality, such as "MR". Like the unit, it must be that of training, or NULL or empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_set_modality(
    image: *mut roirisk_image,
    modality: *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    change(image, error, |image| {
        image.modality = optional_text(modality, "modality")?.into();
        Ok(())
    })
}

/// Lets the library refuse to mix patients or frames of reference. Either may be NULL or empty if it is unknown.
/// They are only compared, and never appear in a message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_set_identity(
    image: *mut roirisk_image,
    patient_id: *const c_char,
    frame_of_reference_uid: *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    change(image, error, |image| {
        let frame_of_reference = optional_text(frame_of_reference_uid, "frame_of_reference_uid")?;
        image.patient = optional_text(patient_id, "patient_id")?.into();
        image.frame_of_reference = frame_of_reference.into();
        Ok(())
    })
}

/// The host's own number for this slice, which an outline gives back. Slice k of a volume has `index + k`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_set_index(
    image: *mut roirisk_image,
    index: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    change(image, error, |image| {
        require!(
            index.checked_add(image.size[2]).is_some(),
            InvalidArgument,
            "`index` is too large; pass a smaller one"
        );
        image.index = index;
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_image_free(image: *mut roirisk_image) {
    release(image);
}
