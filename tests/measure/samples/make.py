"""Writes the synthetic DICOM files of this folder, with encoders that are not ours.

pip install pydicom pyjpegls pylibjpeg pylibjpeg-openjpeg python-gdcm && python tests/measure/samples/make.py

Each map has 16 columns, 12 rows and 4 slices, with voxels of 1 x 1 x 2 mm from the origin. The SEG and the structure
set hold the same two ROIs.
"""

import tempfile
from pathlib import Path

import gdcm
import numpy as np
from pydicom import Dataset, FileMetaDataset, dcmread, uid

HERE = Path(__file__).parent
K, J, I = np.indices((4, 12, 16))
VALUES = (37 * I + 11 * J * J + 301 * K + 13 * I * J * K) % 2000 - 500
# The first and last slice, row and column.
BOXES = {"Läsion": ((0, 1), (2, 5), (1, 4)), "Node": ((2, 3), (6, 10), (9, 14))}


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return dataset


def instance(sop_class, modality, number, **attributes):
    dataset = item(SOPClassUID=sop_class, Modality=modality, SpecificCharacterSet="ISO_IR 100", **attributes)
    dataset.PatientID, dataset.StudyInstanceUID, dataset.FrameOfReferenceUID = "SYNTHETIC", "2.25.1", "2.25.2"
    dataset.SeriesInstanceUID, dataset.SOPInstanceUID = f"2.25.{number}0", f"2.25.{number}1"
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return dataset


def with_frames(dataset, pixels, bits):
    dataset.set_pixel_data(pixels, "MONOCHROME2", bits, generate_instance_uid=False)
    measures = item(PixelSpacing=[1, 1], SliceThickness=2, SpacingBetweenSlices=2)
    orientation = item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])
    dataset.SharedFunctionalGroupsSequence = [
        item(PixelMeasuresSequence=[measures], PlaneOrientationSequence=[orientation])
    ]
    dataset.PerFrameFunctionalGroupsSequence = [
        item(PlanePositionSequence=[item(ImagePositionPatient=[0, 0, 2 * k])]) for k in range(4)
    ]
    return dataset


def image():
    dataset = with_frames(instance(uid.EnhancedCTImageStorage, "CT", 1), VALUES.astype("i2"), 12)
    rescale = item(RescaleSlope=1, RescaleIntercept=0, RescaleType="HU")
    dataset.SharedFunctionalGroupsSequence[0].PixelValueTransformationSequence = [rescale]
    return dataset


def segmentation():
    masks = np.zeros(VALUES.shape, "u1")
    for box in BOXES.values():
        masks[tuple(slice(first, last + 1) for first, last in box)] = 1
    dataset = with_frames(instance(uid.SegmentationStorage, "SEG", 2, SegmentationType="BINARY"), masks, 8)
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit = 1, 1, 0
    dataset.PixelData = np.packbits(masks.ravel(), bitorder="little").tobytes()
    dataset.SegmentSequence = [
        item(SegmentNumber=number, SegmentLabel=name, TrackingUID=f"2.25.7{number}")
        for number, name in enumerate(BOXES, 1)
    ]
    for k, groups in enumerate(dataset.PerFrameFunctionalGroupsSequence):
        groups.SegmentIdentificationSequence = [item(ReferencedSegmentNumber=1 + k // 2)]
    return dataset


def structure_set():
    dataset = instance(uid.RTStructureSetStorage, "RTSTRUCT", 3, StructureSetROISequence=[], ROIContourSequence=[])
    for number, (name, (slices, (top, bottom), (left, right))) in enumerate(BOXES.items(), 1):
        corners = [(left - 0.4, top - 0.4), (right + 0.4, top - 0.4), (right + 0.4, bottom + 0.4)]
        corners.append((left - 0.4, bottom + 0.4))
        planes = [[f"{mm:g}" for corner in corners for mm in (*corner, 2 * k)] for k in slices]
        contours = [item(ContourGeometricType="CLOSED_PLANAR", ContourData=points) for points in planes]
        roi = item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID="2.25.2")
        dataset.StructureSetROISequence.append(roi)
        dataset.ROIContourSequence.append(item(ReferencedROINumber=number, ContourSequence=contours))
    return dataset


def by_gdcm(syntax):
    """Only the pixels are taken, since GDCM rewrites the rest."""
    reader, change, writer = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax(), gdcm.ImageWriter()
    reader.SetFileName(str(HERE / "native.dcm"))
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.GetTSType(syntax)))
    change.SetInput(reader.GetImage())
    assert change.Change()
    with tempfile.NamedTemporaryFile() as file:
        writer.SetFileName(file.name)
        writer.SetFile(reader.GetFile())
        writer.SetImage(change.GetOutput())
        assert writer.Write()
        dataset = image()
        dataset["PixelData"], dataset.file_meta.TransferSyntaxUID = dcmread(file.name)["PixelData"], syntax
    return dataset


def save(name, dataset):
    dataset.save_as(HERE / f"{name}.dcm", enforce_file_format=True)


save("native", image())
save("seg", segmentation())
save("rtstruct", structure_set())
save("jpeg", by_gdcm(uid.JPEGLosslessSV1))
save("jpeg_2000", by_gdcm(uid.JPEG2000Lossless))
for name, syntax, options in [
    ("rle", uid.RLELossless, {}),
    ("jpeg_ls", uid.JPEGLSLossless, {}),
    ("jpeg_ls_lossy", uid.JPEGLSNearLossless, {"jls_error": 2}),
]:
    compressed = image()
    compressed.compress(syntax, generate_instance_uid=False, **options)
    save(name, compressed)
deflated = image()
deflated.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
save("deflated", deflated)
