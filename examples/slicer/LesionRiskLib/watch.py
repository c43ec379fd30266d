"""Tells when the inputs of a result have changed."""

from collections.abc import Callable, Sequence
from typing import Any

import slicer

from . import nodes


class Watch:
    def __init__(self, scene: Any, segmentation: Any, volumes: Sequence[Any], on_change: Callable[[], None]) -> None:
        self._segmentation, self._volumes, self._on_change = segmentation, volumes, on_change
        self._state = self._describe()
        edits = slicer.vtkSegmentation
        certain = [(segmentation, edits.SourceRepresentationModified), (segmentation, edits.SegmentAdded)]
        certain += [(segmentation, edits.SegmentRemoved), (scene, scene.StartCloseEvent)]
        certain += [(node, node.TransformModifiedEvent) for node in (segmentation, *volumes)]
        certain += [(node, node.ImageDataModifiedEvent) for node in volumes]
        # Saving sends these too, and so does work on other nodes.
        possible = [(segmentation, edits.SegmentModified), (scene, scene.NodeRemovedEvent)]
        possible += [(node, "ModifiedEvent") for node in (segmentation, *volumes)]
        self._observers = [(node, node.AddObserver(event, lambda *_: on_change())) for node, event in certain]
        self._observers += [(node, node.AddObserver(event, self._compare)) for node, event in possible]

    def end(self) -> None:
        for node, tag in self._observers:
            node.RemoveObserver(tag)

    def _describe(self) -> list[object]:
        segments = self._segmentation.GetSegmentation()
        state: list[object] = [segments, *(segments.GetSegment(own).GetName() for own in segments.GetSegmentIDs())]
        state += [node.GetScene() for node in (self._segmentation, *self._volumes)]
        for node in self._volumes:
            voxels = node.GetImageData()
            state += [voxels, None if voxels is None else voxels.GetMTime(), nodes.ijk_to_ras(node).tolist()]
        return state

    def _compare(self, *_event: object) -> None:
        if self._describe() != self._state:
            self._on_change()
