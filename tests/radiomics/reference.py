"""Prints pyradiomics' values for a simulated image: `python reference.py > reference.txt`, with pyradiomics 3.0.1."""

import json
import re

import numpy as np
import SimpleITK as sitk
from radiomics.featureextractor import RadiomicsFeatureExtractor

SIMPLE = {name: {} for name in ("Square", "SquareRoot", "Logarithm", "Exponential", "Gradient")}
NORMAL = {"normalize": True, "normalizeScale": 100, "removeOutliers": 1.5, "voxelArrayShift": 300}
SPACING = {"resampledPixelSpacing": [1.23, 1.17, 1.91]}
MIDDLE, CORNER = (10, 8, 6), (19, 1, 11)
CASES = [
    (MIDDLE, {}, {}),
    (MIDDLE, {"binWidth": 7.3}, SIMPLE | {"Wavelet": {}, "LoG": {"sigma": [0.5, 3.0]}}),
    (CORNER, {"binCount": 16}, {"Gradient": {}, "Wavelet": {}, "LoG": {"sigma": [2.0]}}),
    (CORNER, {"force2D": True, "force2Ddimension": 1}, {"Wavelet": {}}),
    (MIDDLE, {"preCrop": True, "padDistance": 1}, {"Square": {}, "Wavelet": {}}),
    (MIDDLE, NORMAL, {"Logarithm": {}}),
    (MIDDLE, NORMAL | SPACING | {"padDistance": 2}, {"Square": {}, "LoG": {"sigma": [3.0]}}),
    (CORNER, SPACING, {}),
    (CORNER, SPACING | {"interpolator": "sitkLinear"}, {}),
    (MIDDLE, {"resampledPixelSpacing": [0.5, 2, 0], "interpolator": "sitkNearestNeighbor"}, {}),
    (MIDDLE, {"resegmentRange": [0, 50]}, {}),
    (MIDDLE, {"resegmentRange": [0.85], "resegmentMode": "relative"}, {}),
    (MIDDLE, {"resegmentRange": [-2, 2], "resegmentMode": "sigma", "resegmentShape": True}, {}),
]
CLASSES = dict.fromkeys(["shape", "firstorder", "glcm", "gldm", "glrlm", "glszm", "ngtdm"])
FEW = "VoxelVolume|3DDiameter|RootMeanSquared|glcm_Contrast"

k, j, i = np.indices((12, 17, 21))
noise = (i * 7919 + j * 104729 + k * 1299709) ** 2 % 1009 % 151
for number, (centre, setting, filters) in enumerate(CASES):
    inside = 2 * (i - centre[0]) ** 2 + 3 * (j - centre[1]) ** 2 + 7 * (k - centre[2]) ** 2 < 90
    images = [sitk.GetImageFromArray(own.astype("i2")) for own in (noise + 9 * i - 5 * j + 3 * k - 60, inside)]
    for image in images:
        image.SetSpacing((0.7, 0.9, 2.5))
    parameters = {"setting": {"label": 1} | setting, "imageType": {"Original": {}} | filters}
    print(*centre, json.dumps(parameters))
    for name, value in RadiomicsFeatureExtractor(parameters | {"featureClass": CLASSES}).execute(*images).items():
        if not name.startswith("diagnostics") and (number == 0 or re.search(FEW, name)):
            print(f"  {name} {float(value):.12g}")
