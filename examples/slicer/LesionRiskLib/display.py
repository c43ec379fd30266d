"""Results as a table node and as the segments' colours."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import vtk

Colour = tuple[float, float, float]

# Blue, yellow and red at risks 0, 1/2 and 1, which readers with red-green colour blindness can tell apart.
_RAMP = np.array([[0.17, 0.48, 0.71], [1.0, 0.9, 0.4], [0.84, 0.1, 0.11]])
NO_RISK: Colour = (0.5, 0.5, 0.5)


def colour_of(risk: float) -> Colour:
    if math.isnan(risk):
        return NO_RISK
    red, green, blue = (float(np.interp(risk, [0, 0.5, 1], channel)) for channel in _RAMP.T)
    return red, green, blue


def paint(segmentation: Any, colours: Mapping[str, Colour | None]) -> None:
    """Overrides the colours on display, so each segment keeps its own, which `None` brings back."""
    display = segmentation.GetDisplayNode()
    for segment_id, colour in colours.items():
        if display is None or segmentation.GetSegmentation().GetSegment(segment_id) is None:
            continue
        if colour is None:
            display.UnsetSegmentOverrideColor(segment_id)
        else:
            display.SetSegmentOverrideColor(segment_id, *colour)


def fill(table: Any, columns: Mapping[str, Sequence[str] | Sequence[float]]) -> None:
    was_modifying = table.StartModify()
    table.RemoveAllColumns()
    for name, values in columns.items():
        column = vtk.vtkStringArray() if all(isinstance(value, str) for value in values) else vtk.vtkDoubleArray()
        column.SetName(name)
        for value in values:
            column.InsertNextValue(value)
        table.AddColumn(column)
    table.EndModify(was_modifying)
