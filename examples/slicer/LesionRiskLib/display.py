"""Results as a table node and as the segments' colours."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import roirisk
import vtk

Colour = tuple[float, float, float]

# Blue, yellow and red at risks 0, 1/2 and 1, which readers with red-green colour blindness can tell apart.
_RAMP = np.array([[0.17, 0.48, 0.71], [1.0, 0.9, 0.4], [0.84, 0.1, 0.11]])
NO_RISK: Colour = (0.5, 0.5, 0.5)
# The attribute of a display node that lists the segments with a risk's colour. Slicer saves it with the colours.
_PAINTED = "LesionRisk.PaintedSegments"


def colour_of(risk: float) -> Colour:
    if math.isnan(risk):
        return NO_RISK
    red, green, blue = (float(np.interp(risk, [0, 0.5, 1], channel)) for channel in _RAMP.T)
    return red, green, blue


def colours_of(segment_ids: Sequence[str], risks: Sequence[float]) -> dict[str, Colour]:
    """A segment of several pieces shows the highest of their risks."""
    rising = sorted(zip(segment_ids, risks, strict=True), key=lambda row: -1 if math.isnan(row[1]) else row[1])
    return {segment_id: colour_of(risk) for segment_id, risk in rising}


def paint(segmentation: Any, colours: Mapping[str, Colour]) -> None:
    """Overrides the colours on display in place of the last call's, so each segment keeps its own."""
    display = segmentation.GetDisplayNode()
    if display is None:
        return
    for segment_id in json.loads(display.GetAttribute(_PAINTED) or "[]"):
        if segmentation.GetSegmentation().GetSegment(segment_id) is not None:
            display.UnsetSegmentOverrideColor(segment_id)
    for segment_id, colour in colours.items():
        display.SetSegmentOverrideColor(segment_id, *colour)
    display.SetAttribute(_PAINTED, json.dumps(list(colours)) if colours else None)


def remove_saved_colours(scene: Any, but: Any = None) -> None:
    """A saved scene keeps the colours, though nothing vouches for them once it is opened again."""
    for index in range(scene.GetNumberOfNodesByClass("vtkMRMLSegmentationNode")):
        if (node := scene.GetNthNodeByClass(index, "vtkMRMLSegmentationNode")) is not but:
            paint(node, {})


def percent(risk: float, is_certain: bool = False) -> str:
    """In whole percents. Only a biopsy makes a risk 0% or 100%."""
    if math.isnan(risk):
        return ""
    if is_certain or 0.01 <= risk <= 0.99:
        return f"{risk:.0%}"
    return "<1%" if risk < 0.01 else ">99%"


def figure(value: str | float) -> str:
    """To four digits."""
    if isinstance(value, str):
        return value
    return "" if math.isnan(value) else f"{float(f'{value:.4g}'):.10g}"


def columns_of(
    scores: roirisk.Scores, rows: Mapping[str, Any], known: Sequence[str], features: Sequence[str]
) -> dict[str, Sequence[str]]:
    flags = zip(scores.flags, rows["roi_flags"], strict=True)
    values = {name.lower(): column for name, column in rows.items()}
    columns: dict[str, Sequence[str]] = {
        "Segment": rows["roi"].tolist(),
        "Label": [label or "" for label in scores.label],
        "Risk": [percent(risk, bool(result)) for risk, result in zip(scores.risk, known, strict=True)],
        "Risk alone": [percent(risk) for risk in scores.risk_alone],
        "Biopsy": known,
        "Flags": [" ".join(dict.fromkeys([*own, *more.split()])) for own, more in flags],
    }
    return columns | {name: [figure(value) for value in values[name.lower()]] for name in features}


def new_table(scene: Any) -> Any:
    table = scene.AddNewNodeByClass("vtkMRMLTableNode", "Lesion risks")
    table.SetLocked(True)
    # It holds biopsy results, and would outlive its inputs.
    table.SetSaveWithScene(False)
    return table


def fill(table: Any, columns: Mapping[str, Sequence[str]]) -> None:
    was_modifying = table.StartModify()
    table.RemoveAllColumns()
    for name, values in columns.items():
        column = vtk.vtkStringArray()
        column.SetName(name)
        for value in values:
            column.InsertNextValue(value)
        table.AddColumn(column)
    table.EndModify(was_modifying)
