"""MRML nodes as roirisk's images and segments, in world coordinates and without a copy of the voxels."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import roirisk
import slicer
import vtk
from numpy.typing import NDArray
from vtk.util.numpy_support import vtk_to_numpy


def _array(matrix: Any) -> NDArray[np.float64]:
    return np.array([[matrix.GetElement(row, column) for column in range(4)] for row in range(4)])


def _to_world(node: Any) -> NDArray[np.float64]:
    matrix, parent = vtk.vtkMatrix4x4(), node.GetParentTransformNode()
    if parent is not None:
        if not parent.IsTransformToWorldLinear():
            raise roirisk.Error(f"{node.GetName()!r} is under a non-linear transform; harden the transform first")
        parent.GetMatrixTransformToWorld(matrix)
    return _array(matrix)


def _image(data: Any, ijk_to_world: NDArray[np.float64], modality: str = "") -> roirisk.Image:
    voxels = vtk_to_numpy(data.GetPointData().GetScalars()).reshape(data.GetDimensions()[::-1]).T
    # A label map is cropped to its segments, so its first voxel is seldom (0, 0, 0).
    from_first = np.eye(4)
    from_first[:3, 3] = data.GetExtent()[::2]
    return roirisk.Image(voxels, ijk_to_world @ from_first, "RAS", modality=modality)


def _has_voxels(data: Any) -> bool:
    return data is not None and data.GetNumberOfPoints() > 0 and data.GetPointData().GetScalars() is not None


def ijk_to_ras(volume: Any) -> NDArray[np.float64]:
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return _array(matrix)


def _modality(volume: Any) -> str:
    """Slicer notes it in the subject hierarchy when it loads DICOM. OT stands for any other kind of image."""
    tree = slicer.vtkMRMLSubjectHierarchyNode.GetSubjectHierarchyNode(volume.GetScene())
    item = tree.GetItemByDataNode(volume)
    modality: str = tree.GetItemAttribute(item, "DICOM.Modality") if item else ""
    return "" if modality == "OT" else modality


def image_of(volume: Any) -> roirisk.Image:
    if volume.GetScene() is None:
        raise roirisk.Error(f"{volume.GetName()!r} has been deleted; choose another volume")
    data = volume.GetImageData()
    if not _has_voxels(data) or data.GetNumberOfScalarComponents() != 1:
        raise roirisk.Error(f"{volume.GetName()!r} is empty or has several values a voxel; choose a scalar volume")
    return _image(data, _to_world(volume) @ ijk_to_ras(volume), _modality(volume))


def segments_of(node: Any, segment_ids: Sequence[str]) -> list[roirisk.Segment]:
    if not node.CreateBinaryLabelmapRepresentation():
        raise roirisk.Error(f"{node.GetName()!r} cannot be made a binary label map; convert it in Segmentations")
    to_world, segmentation = _to_world(node), node.GetSegmentation()
    layers: dict[Any, roirisk.Image] = {}
    segments = []
    for segment_id in segment_ids:
        segment = segmentation.GetSegment(segment_id)
        if segment is None:
            raise roirisk.Error(f"{node.GetName()!r} has no segment {segment_id!r}; choose among its own")
        data = node.GetBinaryLabelmapInternalRepresentation(segment_id)
        if data not in layers:
            layers[data] = _layer(data, to_world)
        segments.append(roirisk.Segment(segment.GetName() or "", layers[data], value=segment.GetLabelValue()))
    return segments


def any_is_chosen(model: roirisk.Model, segments: Sequence[roirisk.Segment]) -> bool:
    """Whether a segment has a name that the model chooses. One large voxel stands in for each."""
    voxel = roirisk.Image(np.ones((1, 1, 1), np.uint8), np.diag([1000.0, 1000, 1000, 1]), "RAS")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", roirisk.Note)
        return bool(roirisk.measure({}, [roirisk.Segment(own.name, voxel) for own in segments], model=model).segments)


def _layer(data: Any, to_world: NDArray[np.float64]) -> roirisk.Image:
    if not _has_voxels(data):
        return roirisk.Image(np.zeros((1, 1, 1), np.uint8), to_world, "RAS")
    matrix = vtk.vtkMatrix4x4()
    data.GetImageToWorldMatrix(matrix)
    return _image(data, to_world @ _array(matrix))


def check_one_patient(scene: Any, nodes: Iterable[Any]) -> None:
    """Data loaded from DICOM stands under its patient in the subject hierarchy."""
    tree = slicer.vtkMRMLSubjectHierarchyNode.GetSubjectHierarchyNode(scene)
    items = filter(None, (tree.GetItemByDataNode(node) for node in nodes))
    if len(set(filter(None, (tree.GetItemAncestorAtLevel(item, "Patient") for item in items)))) > 1:
        raise roirisk.Error("the volumes and the segmentation are of different patients; choose those of one")
