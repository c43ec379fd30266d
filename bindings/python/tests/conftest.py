from pathlib import Path

import pandas as pd
import pytest
import roirisk

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="session")
def all_nodules():
    return pd.read_csv(ROOT / "examples/data/lidc_nodules.csv")


@pytest.fixture
def nodules(all_nodules):
    return all_nodules.head(400).copy()


@pytest.fixture(scope="session")
def model(all_nodules):
    return roirisk.train(all_nodules.tail(1500), method="shared", name="Lung", units={"*_mm": "mm"})


@pytest.fixture
def patient(nodules):
    """The rows of the patient with most nodules."""
    return nodules[nodules.patient == nodules.patient.mode()[0]].copy()
