//! Sizes, strides, affines, slice positions and drawings, as a host might pass them.
#![no_main]

use roirisk_fuzz::measured;

use arbitrary::{Result, Unstructured};
use roirisk::measure::*;

const KINDS: [PixelType; 11] = {
    use PixelType::*;
    [U8, Bit, I8, U16, I16, U32, I32, U64, I64, F32, F64]
};
/// With strides of 0 a few bytes make a legal image of any size, which only takes long.
const MOST_VOXELS: usize = 1 << 14;

/// Mostly near the usual value, so that the input gets past the first checks.
fn number(input: &mut Unstructured, usual: f64) -> Result<f64> {
    Ok(match input.arbitrary::<u8>()? {
        0..128 => usual,
        128..240 => f64::from(input.arbitrary::<i8>()?) / 4.0,
        240..250 => usual + f64::from(input.arbitrary::<i16>()?) / 65536.0,
        _ => input.arbitrary()?,
    })
}

fn numbers<const N: usize>(input: &mut Unstructured, mut usual: [f64; N]) -> Result<[f64; N]> {
    for value in &mut usual {
        *value = number(input, *value)?;
    }
    Ok(usual)
}

fn image<'a>(input: &mut Unstructured, bytes: &'a [u8], size: [usize; 3], k: usize) -> Result<Option<Image<'a>>> {
    let (kind, is_slice) = (*input.choose(&KINDS)?, !input.arbitrary::<bool>()?);
    let pixels = match input.arbitrary::<u8>()? {
        0..200 if is_slice => Pixels::frame(bytes, kind, size[0], size[1], k),
        0..200 => Pixels::packed(bytes, kind, size),
        200..250 => Pixels::new(bytes, kind, size, 128, input.arbitrary::<[i8; 3]>()?.map(isize::from)),
        _ => {
            let size: [usize; 3] = input.arbitrary()?;
            let pixels = Pixels::new(bytes, kind, size, input.arbitrary()?, input.arbitrary()?);
            if pixels.is_ok() && size.iter().product::<usize>() > MOST_VOXELS {
                return Ok(None);
            }
            pixels
        }
    };
    let Ok(pixels) = pixels else { return Ok(None) };
    let pixels = pixels.with_bits_stored(input.arbitrary::<u8>()?.into()).unwrap_or(pixels);
    let placement = if is_slice {
        Placement::Slice(SlicePlacement {
            position: numbers(input, [0.0, 0.0, k as f64])?,
            orientation: numbers(input, [1.0, 0.0, 0.0, 0.0, 1.0, 0.0])?,
            pixel_spacing: numbers(input, [1.0; 2])?,
            slice_spacing: number(input, 1.0)?,
            thickness: number(input, 1.0)?,
        })
    } else {
        let x = numbers(input, [1.0, 0.0, 0.0, 0.0])?;
        Placement::Lps([x, numbers(input, [0.0, 1.0, 0.0, 0.0])?, numbers(input, [0.0, 0.0, 1.0, 0.0])?])
    };
    let rescale = Rescale { slope: number(input, 1.0)?, intercept: number(input, 0.0)? };
    Ok(Some(Image { rescale, index: input.arbitrary()?, ..Image::new(pixels, placement) }))
}

fn draw(input: &mut Unstructured, to: &mut Segmentation, segment: u32, z: f64) -> Result<roirisk::Result<()>> {
    let (mut points, size) = ([[0.5, 0.5, z], [4.0, 0.0, z], [4.5, 3.5, z], [2.0, 2.0, z]], number(input, 1.0)?);
    for point in &mut points {
        *point = numbers(input, *point)?;
    }
    let semi_axes = [numbers(input, [2.0, 0.0, 0.0])?, numbers(input, [0.0, 1.0, 0.0])?];
    let drawings = [
        Drawing::Polygon { points: &points, depth_mm: size },
        Drawing::Ellipse { centre: points[3], semi_axes, depth_mm: size },
        Drawing::Sphere { centre: points[3], radius_mm: size },
    ];
    Ok(to.draw(segment, *input.choose(&drawings)?))
}

fn measure(input: &mut Unstructured) -> Result<Option<Measured>> {
    let pattern: [u8; 31] = input.arbitrary()?;
    let bytes: Vec<u8> = pattern.into_iter().cycle().take(4096).collect();
    let [mask_size, map_size] = input.arbitrary::<[[u8; 3]; 2]>()?.map(|size| size.map(|n| 8 - usize::from(n % 8)));
    let mut segmentation = Segmentation::default();
    for k in 0..input.int_in_range(1..=6)? {
        let segment = input.int_in_range(1..=3)?;
        let fraction = Content::Fraction { segment, full: number(input, 255.0)? };
        let contents = [Content::Mask { segment }, Content::Labels, Content::Layer(&[(1, 2), (2, 1)]), fraction];
        let content = *input.choose(&contents)?;
        if input.ratio(1, 4)? {
            let Ok(()) = draw(input, &mut segmentation, 3 + segment, k as f64)? else { return Ok(None) };
            continue;
        }
        let Some(mask) = image(input, &bytes, mask_size, k)? else { continue };
        let Ok(()) = segmentation.add(&mask, content) else { return Ok(None) };
    }
    let selection = Selection { split: input.arbitrary()?, min_volume_mm3: number(input, 0.0)?, ..Default::default() };
    let Ok(mut measurement) = segmentation.select(&selection) else { return Ok(None) };
    for k in 0..input.int_in_range(1..=8)? {
        let Some(map) = image(input, &bytes, map_size, k)? else { continue };
        let Ok(()) = measurement.add(input.choose(&["a", "b"])?, &map) else { return Ok(None) };
    }
    Ok(measurement.finish().ok())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(Some(table)) = measure(&mut Unstructured::new(bytes)) {
        measured::check(&table);
    }
});
