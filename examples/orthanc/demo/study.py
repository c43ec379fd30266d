"""A phantom as a DICOM study: a series for each map, and a SEG."""

from dataclasses import dataclass
from typing import Any

import highdicom
import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.sr.coding import Code
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid
from pydicom.valuerep import format_number_as_ds

from .phantom import MAPS, Mask, Phantom, Values

LIVER = Code("123037004", "SCT", "Anatomical Structure"), Code("10200004", "SCT", "Liver")
LESION = Code("49755003", "SCT", "Morphologically Abnormal Structure"), Code("52988006", "SCT", "Lesion")

# The plugin's settings for such a study, but for the model.
SETTINGS = {
    "Maps": {name: {"SeriesDescription": f"{description}*"} for name, description in MAPS.items()},
    "OutlineMap": "bf",
    "Segments": ["Lesion"],
}


@dataclass
class Study:
    maps: dict[str, list[Dataset]]
    segmentation: Dataset

    def instances(self) -> list[Dataset]:
        return [image for series in self.maps.values() for image in series] + [self.segmentation]


def decimals(*values: float) -> list[str]:
    return [format_number_as_ds(float(value)) for value in values]


def make_series(voxels: Values, phantom: Phantom, attributes: dict[str, Any]) -> list[Dataset]:
    series, uid = [], generate_uid()
    (x, y, z), (left, top, bottom) = phantom.spacing, phantom.origin
    for index, values in enumerate(voxels):
        image = Dataset()
        for keyword, value in attributes.items():
            setattr(image, keyword, value)
        image.file_meta = FileMetaDataset()
        image.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        image.SOPClassUID, image.SeriesInstanceUID, image.InstanceNumber = CTImageStorage, uid, index + 1
        image.Modality, image.ImageType = "CT", ["DERIVED", "SECONDARY", "AXIAL"]
        image.ImagePositionPatient = decimals(left, top, bottom + index * z)
        image.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
        image.PixelSpacing, image.SliceThickness = decimals(y, x), decimals(z)
        slope = values.max() / 30000
        image.RescaleSlope, image.RescaleIntercept, image.RescaleType = decimals(slope), 0, "US"
        image.WindowCenter, image.WindowWidth = decimals(0.7 * voxels.max(), 1.4 * voxels.max())
        image.set_pixel_data(np.round(values / slope).astype(np.uint16), "MONOCHROME2", bits_stored=16)
        series.append(image)
    return series


def make_segmentation(images: list[Dataset], masks: dict[str, Mask], **options: Any) -> Dataset:
    """`masks` are by label. `options` go to highdicom."""
    segments = [
        highdicom.seg.SegmentDescription(number, label, *(LIVER if label == "Liver" else LESION), "MANUAL")
        for number, label in enumerate(masks, start=1)
    ]
    defaults: dict[str, Any] = {
        "pixel_array": np.stack(list(masks.values()), axis=-1).astype(np.uint8),
        "segmentation_type": "BINARY",
        "series_instance_uid": generate_uid(),
        "series_number": 100,
        "series_description": "Synthetic lesions",
        "sop_instance_uid": generate_uid(),
        "instance_number": 1,
        "manufacturer": "roirisk",
        "manufacturer_model_name": "phantom",
        "software_versions": "1",
        "device_serial_number": "0",
    }
    return highdicom.seg.Segmentation(images, segment_descriptions=segments, **(defaults | options))


def masks_of(phantom: Phantom) -> dict[str, Mask]:
    return {"Liver": phantom.liver} | {f"Lesion {number}": mask for number, mask in enumerate(phantom.lesions, 1)}


def make_study(phantom: Phantom) -> Study:
    attributes = {
        "SpecificCharacterSet": "ISO_IR 192",
        "PatientName": "Synthetic^Phantom",
        "PatientID": "SYNTHETIC",
        "PatientBirthDate": "",
        "PatientSex": "O",
        "StudyInstanceUID": generate_uid(),
        "StudyDescription": "Synthetic liver perfusion: not a patient",
        "StudyDate": "20000101",
        "StudyTime": "120000",
        "StudyID": "1",
        "AccessionNumber": "",
        "ReferringPhysicianName": "",
        "FrameOfReferenceUID": generate_uid(),
    }
    maps = {}
    for number, (name, description) in enumerate(MAPS.items(), start=1):
        series = {"SeriesNumber": number, "SeriesDescription": f"{description} (synthetic)"}
        maps[name] = make_series(phantom.maps[name], phantom, attributes | series)
    return Study(maps, make_segmentation(maps["bf"], masks_of(phantom)))
