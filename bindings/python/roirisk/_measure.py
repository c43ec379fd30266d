"""From maps, and masks or shapes, to a row of features for each ROI."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _native
from ._errors import Error, warn
from ._image import Image, Volume, to_volume
from ._measured import Measured
from ._model import Model
from ._shapes import Drawn, Shape, drawn
from ._stored import Files, Path, Stored, split_source, stored_maps

Parameters = bool | str | PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Segment:
    """One region. Segments may overlap, and each may have a grid of its own."""

    name: str
    mask: Image | Shape | Sequence[Shape]
    """Voxels, one sphere, or polygons and ellipses on parallel planes."""
    _: KW_ONLY
    value: int | None = None
    """The value that marks it, if `mask` is a label map. Otherwise every voxel above 0 does."""
    fractional: float | None = None
    """The maximum, if `mask` holds fractions. A voxel counts from half of it."""
    tracking_uid: str = ""
    """A DICOM UID that becomes its identity."""


class Layer(NamedTuple):
    volume: Volume
    values: list[tuple[int, int]]
    segment: int | None = None
    fractional: float | None = None


class Parts(NamedTuple):
    layers: list[Layer]
    shapes: list[Drawn]
    names: list[tuple[int, str, str]]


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


def _parts(segments: Sequence[Segment]) -> Parts:
    """Segments that share a label map are read from it in one pass."""
    masks: list[Layer] = []
    shared: dict[Image, Layer] = {}
    shapes: list[Drawn] = []
    for number, segment in enumerate(segments, 1):
        if not isinstance(segment.mask, Image):
            if (segment.value, segment.fractional) != (None, None):
                raise Error(f"segment {number}: `value` and `fractional` are only for an Image")
            own = segment.mask if isinstance(segment.mask, Sequence) else [segment.mask]
            shapes += [drawn(number, shape) for shape in own]
            continue
        if segment.value is None:
            masks.append(Layer(to_volume(segment.mask), [], number, segment.fractional))
            continue
        if segment.fractional is not None or not 0 < segment.value < 2**32:
            raise Error(f"segment {number}: give either a `value` above 0, or `fractional`")
        if segment.mask not in shared:
            shared[segment.mask] = Layer(to_volume(segment.mask), [])
        shared[segment.mask].values.append((segment.value, number))
    names = [(number, own.name, own.tracking_uid) for number, own in enumerate(segments, 1)]
    return Parts(masks + list(shared.values()), shapes, names)


def measure(
    maps: Mapping[str, Image | Stored],
    segmentation: Image | Sequence[Segment] | Path | bytes,
    *,
    segments: str | Sequence[str | int] = (),
    split: bool | None = None,
    min_volume: float | None = None,
    radiomics: Parameters = False,
    model: Model | None = None,
    own_segments: bool = False,
    volume: Mapping[str, int] | None = None,
    unit: Mapping[str, str] | None = None,
    fractional: float | None = None,
    nifti_form: Literal["sform", "qform"] | None = None,
    related: Iterable[bytes] = (),
    progress: Callable[[float], object] | None = None,
) -> Measured:
    """Measures each map under a segmentation, with the code that `roirisk extract` runs.

    A path or the bytes of DICOM instances may stand for either. `volume`, `unit`, `fractional` and `nifti_form` apply to
    those, as in the command. `related` holds the study's earlier reports, which a new one follows.
    `segments` chooses by name or number, `split` makes an ROI of each connected piece, and `min_volume` is in mm³.
    `radiomics` adds pyradiomics' features: its defaults, or those of a parameter file or of a dictionary like one.
    `model` measures only its own columns, as in its training. `own_segments` sets its choice of segments aside.
    """
    parts, mask, instances = Parts([], [], []), None, list(related)
    is_stored = isinstance(segmentation, str | PathLike | bytes)
    if isinstance(segmentation, str | PathLike | bytes):
        mask, own = split_source(segmentation)
        instances += own
    elif fractional is not None:
        raise Error("`fractional` is for a mask in a file; give it to the Segment")
    elif isinstance(segmentation, Image):
        parts.layers.append(Layer(to_volume(segmentation), []))
    else:
        parts = _parts(segmentation)
    volumes = [(name, to_volume(image)) for name, image in maps.items() if isinstance(image, Image)]
    stored = {name: source for name, source in maps.items() if not isinstance(source, Image)}
    files = Files(stored_maps(stored, volume or {}, unit or {}), mask, instances, is_stored, nifti_form, fractional)
    chosen = [segments] if isinstance(segments, str) else [str(segment) for segment in segments]
    native = None if model is None else model._model
    request = Request(chosen, own_segments, split, min_volume, *_parameters(radiomics), native)
    raw = _native.measure(volumes, parts, files, request, {"progress": progress})
    rois, columns = raw["rois"], raw["columns"]
    table = {"roi": np.array([name for name, _, _ in rois], dtype=str)}
    table.update(zip("xyz", raw["xyz"].reshape(-1, 3).T, strict=True))
    table.update(zip(columns, raw["features"].reshape(len(rois), len(columns)).T, strict=True))
    table["roi_flags"] = np.array([" ".join(flags) for _, _, flags in rois], dtype=str)
    table.update((name, np.full(len(rois), text, dtype=object)) for name, text in sorted(raw["records"]))
    numbers, inside = [number for _, number, _ in rois], np.reshape(raw["inside"], (-1, 3))
    return Measured(table, numbers, warn(raw["notes"]), raw["ids"], inside, raw["native"])
