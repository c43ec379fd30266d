"""A synthetic case in a real MRML scene, and a model trained on simulated patients."""

import numpy as np
import pytest
import roirisk
import slicer
import vtk
from LesionRiskLib.logic import Reading
from vtk.util.numpy_support import numpy_to_vtk

SHAPE = (30, 26, 14)


def rigid(degrees, axis, shift):
    transform = vtk.vtkTransform()
    transform.Translate(shift)
    transform.RotateWXYZ(degrees, axis)
    return slicer.util.arrayFromVTKMatrix(transform.GetMatrix())


def box(low, high):
    mask = np.zeros(SHAPE, np.uint8)
    mask[tuple(map(slice, low, high))] = 1
    return mask


def hold(data, voxels):
    data.GetPointData().SetScalars(numpy_to_vtk(voxels.ravel("F"), deep=True))
    return data


class Case:
    """Three boxes in an oblique, flipped volume."""

    affine = rigid(25, (1, 2, 3), (10, -40, 7)) @ np.diag([-0.8, 0.9, 2.5, 1])

    def __init__(self):
        self.scene = slicer.vtkMRMLScene()
        # As in the application, this registers the conversions between representations.
        self.logic = slicer.vtkSlicerSegmentationsModuleLogic()
        self.logic.SetMRMLScene(self.scene)
        self.masks = {}
        self.segmentation = self.scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "Lesions")
        self.segmentation.CreateDefaultDisplayNodes()
        self.adc = np.random.default_rng(0).normal(1000, 40, SHAPE).astype(np.float32)
        for name, low, drop in [("A", (3, 4, 2), 260), ("B", (14, 6, 5), 150), ("C", (20, 16, 8), 20)]:
            self.adc -= drop * self.add_segment(name, box(low, np.add(low, (6, 5, 3)))).astype(np.float32)
        # As the Segment Editor leaves segments that do not overlap.
        self.segmentation.GetSegmentation().CollapseBinaryLabelmaps(False)
        self.volume = self.add_volume(self.adc, self.affine)

    def add_volume(self, voxels, affine):
        node, data = self.scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "ADC"), vtk.vtkImageData()
        data.SetDimensions(voxels.shape)
        node.SetAndObserveImageData(hold(data, voxels))
        node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(affine))
        return node

    def label_map(self, mask):
        """Cropped, as Slicer's are."""
        low, high = np.argwhere(mask).min(0), np.argwhere(mask).max(0)
        data = slicer.vtkOrientedImageData()
        data.SetExtent(np.column_stack([low, high]).ravel().tolist())
        data.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(self.affine))
        return hold(data, mask[tuple(map(slice, low, high + 1))])

    def add_segment(self, name, mask):
        self.segmentation.AddSegmentFromBinaryLabelmapRepresentation(self.label_map(mask), name, [0, 1, 0], name)
        self.masks[name] = mask
        return mask

    def move(self, node, matrix):
        parent = self.scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
        parent.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(matrix))
        node.SetAndObserveTransformNodeID(parent.GetID())
        return parent

    def score(self, reading):
        reading.score({"adc": self.volume}, self.segmentation)
        return reading.measured.table


@pytest.fixture(scope="session")
def model_path(tmp_path_factory):
    rng = np.random.default_rng(1)
    patient, label = np.repeat(np.arange(150), 4), rng.integers(0, 2, 600)
    adc = 1000 - 220 * label + rng.normal(0, 90, 150)[patient] + rng.normal(0, 80, 600)
    table = {"patient": patient, "label": np.array(["benign", "cancer"])[label], "adc_mean": adc}
    path = tmp_path_factory.mktemp("model") / "simulated.model"
    roirisk.train(table, method="shared", positive="cancer", alpha=0.4, validate=False).save(path)
    return path


@pytest.fixture
def case():
    return Case()


@pytest.fixture
def reading(case, model_path):
    reading = Reading(case.scene)
    reading.load_model(str(model_path))
    yield reading
    reading.close()
