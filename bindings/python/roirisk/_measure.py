"""From numpy volumes and masks to a row of features for each ROI."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import Error, warn
from ._model import Model
from ._table import floats

Parameters = bool | str | PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Image:
    """A volume and its place in the patient."""

    voxels: ArrayLike
    """Indexed [i, j, k], as in nibabel. Pass `.T` of an array from SimpleITK or 3D Slicer."""
    affine: ArrayLike
    """The 4 by 4 matrix from (i, j, k, 1) to the voxel's centre in mm."""
    space: Literal["RAS", "LPS"]
    """The affine's axes: RAS in NIfTI and 3D Slicer, LPS in DICOM and ITK."""
    _: KW_ONLY
    unit: str = ""
    modality: str = ""
    """As in DICOM. Where a map's unit and modality are given, a model learns them and refuses others."""


@dataclass(frozen=True, eq=False)
class Segment:
    """One region. Segments may overlap, and each may have a grid of its own."""

    name: str
    mask: Image
    _: KW_ONLY
    value: int | None = None
    """The value that marks it, if `mask` is a label map. Otherwise every voxel above 0 does."""
    fractional: float | None = None
    """The maximum, if `mask` holds fractions. A voxel counts from half of it."""


@dataclass(frozen=True, eq=False)
class Measured:
    table: dict[str, NDArray[Any]]
    """The columns of `roirisk extract`, but for `patient`."""
    segments: list[int]
    """Each row's segment: its label value, or its place in the list, from 1."""
    notes: list[str]
    """What gave no row, such as an empty segment."""
    ids: list[str]
    """Each row's identity, which stays the same when other ROIs are edited."""


class Volume(NamedTuple):
    bytes: NDArray[np.uint8]
    dtype: str
    size: tuple[int, ...]
    strides: tuple[int, ...]
    affine: list[list[float]]
    is_ras: bool
    unit: str
    modality: str


class Layer(NamedTuple):
    volume: Volume
    values: list[tuple[int, int]]
    segment: int | None = None
    fractional: float | None = None


class Request(NamedTuple):
    segments: list[str]
    own_segments: bool
    split: bool | None
    min_volume: float | None
    text: str | None
    path: str | PathLike[str] | None
    model: _native.Model | None


def _parameters(radiomics: Parameters) -> tuple[str | None, str | PathLike[str] | None]:
    """A parameter file's text, or else its path."""
    if isinstance(radiomics, bool):
        return "" if radiomics else None, None
    if isinstance(radiomics, Mapping):
        return json.dumps(dict(radiomics), default=lambda value: np.asarray(value).tolist()), None
    return None, radiomics


def _volume(image: Image) -> Volume:
    voxels, affine = np.asanyarray(image.voxels), np.asarray(image.affine, dtype=np.float64)
    if image.space not in ("RAS", "LPS"):
        raise Error(f"the space is {image.space!r}; give 'RAS' or 'LPS'")
    if affine.shape != (4, 4) or not np.allclose(affine[3], [0, 0, 0, 1]):
        raise Error("an affine is 4 by 4, with a last row of 0, 0, 0, 1; check that it is not transposed")
    if voxels.ndim != 3 or voxels.dtype.kind not in "biuf":
        raise Error(f"the voxels have shape {voxels.shape} and type {voxels.dtype}; give one 3-D volume of numbers")
    if isinstance(voxels, np.ma.MaskedArray):
        voxels = floats(voxels)
    # It copies only an array with gaps, reversed axes or a foreign byte order.
    order: Literal["C", "F"] = "F" if abs(voxels.strides[0]) < abs(voxels.strides[2]) else "C"
    voxels = np.asarray(voxels, dtype=voxels.dtype.newbyteorder("="), order=order)
    memory = voxels.ravel(order).view(np.uint8)
    place = affine[:3].tolist(), image.space == "RAS"
    return Volume(memory, voxels.dtype.name, voxels.shape, voxels.strides, *place, image.unit, image.modality)


def _layers(segments: Sequence[Segment]) -> list[Layer]:
    """Segments that share a label map are read from it in one pass."""
    masks: list[Layer] = []
    shared: dict[Image, Layer] = {}
    for number, segment in enumerate(segments, 1):
        if segment.value is None:
            masks.append(Layer(_volume(segment.mask), [], number, segment.fractional))
            continue
        if segment.fractional is not None or not 0 < segment.value < 2**32:
            raise Error(f"segment {number}: give either a `value` above 0, or `fractional`")
        if segment.mask not in shared:
            shared[segment.mask] = Layer(_volume(segment.mask), [])
        shared[segment.mask].values.append((segment.value, number))
    return masks + list(shared.values())


def measure(
    maps: Mapping[str, Image],
    segmentation: Image | Sequence[Segment],
    *,
    segments: str | Sequence[str | int] = (),
    split: bool | None = None,
    min_volume: float | None = None,
    radiomics: Parameters = False,
    model: Model | None = None,
    own_segments: bool = False,
    progress: Callable[[float], object] | None = None,
) -> Measured:
    """Measures each map under a label map or a list of segments, with the code that `roirisk extract` runs.

    `segments` chooses by name or number, `split` makes an ROI of each connected piece, and `min_volume` is in mm³.
    `radiomics` adds pyradiomics' features: its defaults, or those of a parameter file or of a dictionary like one.
    `model` measures only its own columns, as in its training. `own_segments` sets its choice of segments aside.
    """
    if isinstance(segmentation, Image):
        layers, names = [Layer(_volume(segmentation), [])], []
    else:
        layers, names = _layers(segmentation), [(number, own.name) for number, own in enumerate(segmentation, 1)]
    volumes = [(name, _volume(image)) for name, image in maps.items()]
    chosen = [segments] if isinstance(segments, str) else [str(segment) for segment in segments]
    native = None if model is None else model._model
    request = Request(chosen, own_segments, split, min_volume, *_parameters(radiomics), native)
    raw = _native.measure(volumes, layers, names, request, {"progress": progress})
    rois, columns = raw["rois"], raw["columns"]
    table = {"roi": np.array([name for name, _, _ in rois], dtype=str)}
    table.update(zip("xyz", raw["xyz"].reshape(-1, 3).T, strict=True))
    table.update(zip(columns, raw["features"].reshape(len(rois), len(columns)).T, strict=True))
    table["roi_flags"] = np.array([" ".join(flags) for _, _, flags in rois], dtype=str)
    table.update((name, np.full(len(rois), text, dtype=object)) for name, text in sorted(raw["records"]))
    return Measured(table, [number for _, number, _ in rois], warn(raw["notes"]), raw["ids"])
