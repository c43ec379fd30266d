"""Measured ROIs: their rows, what a viewer draws of them, and their report."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import Error
from ._image import Image, placement
from ._model import Model
from ._options import ReportOptions
from ._table import Floats, floats

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Report:
    result: dict[str, Any]
    """The risks with their audit record, as the Orthanc plugin answers."""
    dicom: bytes = field(repr=False)
    """A TID 1500 report as a DICOM file."""
    uid: str
    is_new: bool
    """False if the last of the earlier reports is this one, which then need not be stored."""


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
    inside: Floats
    """For each row, a point within its ROI in LPS mm. The centroid of a ring is not."""
    _rois: _native.Rois | None = field(default=None, repr=False)

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_rois": None}

    def _held(self) -> _native.Rois:
        if self._rois is None:
            raise Error("a copied or pickled measurement has only its rows; measure again")
        return self._rois

    def voxels(self, row: int, image: Image) -> NDArray[np.bool_]:
        """Which voxels of any image have their centres in this row's ROI."""
        mask = np.zeros(_size(image), bool)
        for k, j, start, end in self._held().runs(row, (mask.shape, *placement(image))):
            mask[start:end, j, k] = True
        return mask

    def outlines(self, row: int, image: Image, k: int) -> list[Floats]:
        """The edges of those voxels on slice k: a closed loop of (i, j) for each island and hole."""
        affine, to_ras = placement(image)
        of_slice = [[*axes, origin + k * axes[2]] for *axes, origin in affine]
        loops = self._held().edges(row, ((*_size(image)[:2], 1), of_slice, to_ras))
        # The library counts from a pixel's corner, as DICOM does.
        return [np.array(loop) - 0.5 for loop in loops]

    def report(
        self,
        model: Model,
        *,
        known: Mapping[str, bool] | None = None,
        features: Mapping[str, ArrayLike] | None = None,
        extractor: Mapping[str, str] | None = None,
        **options: Unpack[ReportOptions],
    ) -> Report:
        """Scores ROIs that were measured on DICOM images, and writes the report.

        `known` has biopsy results by the ROIs' `ids`. `features` are those that were not measured, each with one value
        or a value for each row, and `extractor` has the settings behind them.
        """
        if strangers := (known or {}).keys() - set(self.ids):
            raise Error(f"no ROI has the identity {min(strangers)!r}; key `known` by `ids`")
        results = [(self.ids.index(uid), result) for uid, result in (known or {}).items()]
        supplied = [(name, self._for_each_row(name, values)) for name, values in (features or {}).items()]
        text, dicom = self._held().report(model._model, results, supplied, list((extractor or {}).items()), {**options})
        result = json.loads(text)
        return Report(result, dicom, result["report"]["uid"], result["report"]["new"])

    def _for_each_row(self, name: str, values: ArrayLike) -> list[float]:
        numbers = floats(values)
        if numbers.shape not in ((), (len(self.ids),)):
            raise Error(f"feature {name!r} has shape {numbers.shape}; give one value, or one for each row")
        return list(np.broadcast_to(numbers, len(self.ids)).tolist())


def _size(image: Image) -> tuple[int, ...]:
    size = np.shape(image.voxels)
    if len(size) != 3:
        raise Error(f"the voxels have shape {size}; give one 3-D volume")
    return size
