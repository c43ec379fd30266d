"""One patient's reading: measures once, then rescores as alpha and the biopsy results change."""

from collections.abc import Mapping, Sequence
from typing import Any

import roirisk
import slicer

from . import display, nodes


class Reading:
    """Results are on show only while they are true of the scene. A failure, or an edit of an input, clears them."""

    def __init__(self, scene: Any) -> None:
        self.scene = scene
        self.model: roirisk.Model | None = None
        self.alpha = 0.5
        self.table: Any = None
        self.measured: roirisk.Measured | None = None
        self.scores: roirisk.Scores | None = None
        self.segment_ids: list[str] = []
        """The segment of each row."""
        self._segmentation: Any = None
        # By the segment itself, since a new segment may take the ID of a deleted one.
        self._biopsies: dict[Any, bool | None] = {}
        self._observers: list[tuple[Any, int]] = []

    def load_model(self, path: str) -> roirisk.Model:
        self.clear()
        self.model = None
        self.model = roirisk.load(path)
        self.alpha = self.model.alpha
        return self.model

    def score(self, volumes: Mapping[str, Any], segmentation: Any, segment_ids: Sequence[str] | None = None) -> None:
        """`volumes` has a node for each of the model's maps. The segments are those on view, unless named."""
        self.clear()
        if self.model is None or segmentation is None:
            raise roirisk.Error("choose a model and a segmentation first")
        if absent := [name for name in self.model.maps if volumes.get(name) is None]:
            raise roirisk.Error(f"choose a volume for {', '.join(absent)}")
        chosen = {name: volumes[name] for name in self.model.maps}
        if len(set(chosen.values())) < len(chosen):
            raise roirisk.Error("one volume is chosen for two maps; choose each map's own")
        nodes.check_one_patient(self.scene, [segmentation, *chosen.values()])
        segmentation.CreateDefaultDisplayNodes()
        if segment_ids is None:
            is_visible = segmentation.GetDisplayNode().GetSegmentVisibility
            segment_ids = list(filter(is_visible, segmentation.GetSegmentation().GetSegmentIDs()))
        segments = nodes.segments_of(segmentation, segment_ids) if segment_ids else []
        images = {name: nodes.image_of(node) for name, node in chosen.items()}
        measured = roirisk.measure(images, segments, model=self.model)
        if not measured.segments:
            raise roirisk.Error("every segment is hidden or empty; show the lesions to score")
        self.measured, self._segmentation = measured, segmentation
        self.segment_ids = [segment_ids[number - 1] for number in measured.segments]
        self._watch(segmentation, list(chosen.values()))
        self._update()

    def set_alpha(self, alpha: float) -> None:
        self.alpha = alpha
        self._update()

    def biopsy(self, segmentation: Any, segment_id: str) -> bool | None:
        return self._biopsies.get(_segment(segmentation, segment_id))

    def set_biopsy(self, segmentation: Any, segment_id: str, is_positive: bool | None) -> None:
        """`None` withdraws the result."""
        segment = _segment(segmentation, segment_id)
        if segment is None:
            raise roirisk.Error("choose the segment that was biopsied")
        self._biopsies[segment] = is_positive
        self._update()

    def clear(self, *_event: object) -> None:
        for node, tag in self._observers:
            node.RemoveObserver(tag)
        if self._segmentation is not None:
            display.paint(self._segmentation, dict.fromkeys(self.segment_ids))
        if self.table is not None:
            display.fill(self.table, {})
        self.measured = self.scores = self._segmentation = None
        self.segment_ids, self._observers = [], []

    def _watch(self, segmentation: Any, volumes: list[Any]) -> None:
        edits = slicer.vtkSegmentation
        events = [(segmentation, edits.SourceRepresentationModified), (segmentation, edits.SegmentAdded)]
        events += [(segmentation, edits.SegmentRemoved), (self.scene, self.scene.StartCloseEvent)]
        events += [(node, node.TransformModifiedEvent) for node in (segmentation, *volumes)]
        events += [(node, event) for node in volumes for event in (node.ImageDataModifiedEvent, "ModifiedEvent")]
        self._observers = [(node, node.AddObserver(event, self.clear)) for node, event in events]

    def _update(self) -> None:
        if self.model is None or self.measured is None:
            return
        results = [self.biopsy(self._segmentation, segment_id) for segment_id in self.segment_ids]
        known = ["" if result is None else self.model.classes[result] for result in results]
        rows = self.measured.table
        try:
            scores = self.model.score(
                {**rows, "known": known}, one_patient=True, alpha=self.alpha, per_patient=True, explain=True
            )
        except BaseException:
            self.clear()
            raise
        self.scores, risks = scores, scores.risk.tolist()
        display.paint(self._segmentation, dict(zip(self.segment_ids, map(display.colour_of, risks), strict=True)))
        if self.table is None or self.table.GetScene() is None:
            self.table = self.scene.AddNewNodeByClass("vtkMRMLTableNode", "Lesion risks")
            self.table.SetLocked(True)
        flags = [" ".join([*own, *more.split()]) for own, more in zip(scores.flags, rows["roi_flags"], strict=True)]
        columns = {"Segment": rows["roi"].tolist(), "Label": [label or "" for label in scores.label], "Risk": risks}
        columns |= {"Risk alone": scores.risk_alone.tolist(), "Biopsy": known, "Flags": flags}
        values = {name.lower(): column for name, column in rows.items()}
        display.fill(self.table, columns | {name: values[name.lower()].tolist() for name in self.model.features})


def _segment(segmentation: Any, segment_id: str) -> Any:
    return None if segmentation is None else segmentation.GetSegmentation().GetSegment(segment_id)
