"""Trains the peers' models on the lung table. Usage: train_peers.py TABLE FOLDER"""

import sys
from pathlib import Path

import lightgbm
import numpy as np
from skl2onnx import to_onnx  # type: ignore[import-untyped, import-not-found, unused-ignore]
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis  # type: ignore[import-untyped, unused-ignore]

table = np.genfromtxt(sys.argv[1], delimiter=",", skip_header=1)
labels, features, folder = table[:, 5].astype(int), table[:, 6:], Path(sys.argv[2])

lda = LinearDiscriminantAnalysis().fit(features, labels)
graph = to_onnx(lda, features[:1].astype(np.float32), options={"zipmap": False}, target_opset=17)
(folder / "lda.onnx").write_bytes(graph.SerializeToString())

booster = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(features, labels))
booster.save_model(folder / "default.lightgbm")
