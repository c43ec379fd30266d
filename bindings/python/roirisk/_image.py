"""A numpy volume with its place in the patient."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error
from ._shapes import Space, is_ras
from ._table import floats


@dataclass(frozen=True, eq=False)
class Image:
    """A volume and its place in the patient."""

    voxels: ArrayLike
    """Indexed [i, j, k], as in nibabel. Pass `.T` of an array from SimpleITK or 3D Slicer."""
    affine: ArrayLike
    """The 4 by 4 matrix from (i, j, k, 1) to the voxel's centre in mm."""
    space: Space
    """The affine's axes: RAS in NIfTI and 3D Slicer, LPS in DICOM and ITK."""
    _: KW_ONLY
    unit: str = ""
    modality: str = ""
    """As in DICOM. Where a map's unit and modality are given, a model learns them and refuses others."""


class Volume(NamedTuple):
    bytes: NDArray[np.uint8]
    dtype: str
    size: tuple[int, ...]
    strides: tuple[int, ...]
    affine: list[list[float]]
    is_ras: bool
    unit: str
    modality: str


def placement(image: Image) -> tuple[list[list[float]], bool]:
    """The top of its affine, and whether that is to RAS."""
    affine, to_ras = np.asarray(image.affine, dtype=np.float64), is_ras(image.space)
    if affine.shape != (4, 4) or not np.allclose(affine[3], [0, 0, 0, 1]):
        raise Error("an affine is 4 by 4, with a last row of 0, 0, 0, 1; check that it is not transposed")
    return affine[:3].tolist(), to_ras


def to_volume(image: Image) -> Volume:
    voxels, (affine, to_ras) = np.asanyarray(image.voxels), placement(image)
    if voxels.ndim != 3 or voxels.dtype.kind not in "biuf":
        raise Error(f"the voxels have shape {voxels.shape} and type {voxels.dtype}; give one 3-D volume of numbers")
    if isinstance(voxels, np.ma.MaskedArray):
        voxels = floats(voxels)
    # It copies only an array with gaps, reversed axes or a foreign byte order.
    order: Literal["C", "F"] = "F" if abs(voxels.strides[0]) < abs(voxels.strides[2]) else "C"
    voxels = np.asarray(voxels, dtype=voxels.dtype.newbyteorder("="), order=order)
    memory = voxels.ravel(order).view(np.uint8)
    place = affine, to_ras
    return Volume(memory, voxels.dtype.name, voxels.shape, voxels.strides, *place, image.unit, image.modality)
