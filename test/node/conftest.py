import importlib.util
import os

import pytest

HAS_TF2 = importlib.util.find_spec("tf2_ros") is not None


@pytest.fixture
def tf2_ros(root, monkeypatch):
    if not HAS_TF2:
        monkeypatch.syspath_prepend(root / "test" / "stand_ins")
        monkeypatch.setenv("PYTHONPATH", str(root / "test" / "stand_ins"), prepend=os.pathsep)
    return importlib.import_module("tf2_ros")
