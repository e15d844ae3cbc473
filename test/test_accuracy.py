"""Fails when tracking quality falls below a committed figure."""

import pytest

from hat_tracker_ros.cli.main import main
from hat_tracker_ros.offline.evaluation import evaluate
from hat_tracker_ros.offline.motchallenge import Sequence, read_rows


@pytest.mark.parametrize(
    ("name", "detector", "least"),
    [("TUD-Stadtmitte", None, 52), ("PETS09-S2L1", "yolox", 42)],
)
def test_hota_from_pixels(name, detector, least, shared, tmp_path, request):
    sequence, out = Sequence.open(shared / "data" / "mot15" / name), tmp_path / "r.txt"
    options = ["--set", "detector.classes=[person]"]
    if detector:
        options += ["--set", f"detector.model={request.getfixturevalue(detector)}"]
    assert main(["track", str(sequence.folder), "--out", str(out), *options]) == 0
    run = (read_rows(out), sequence.labels(), range(1, sequence.length + 1))
    assert evaluate({name: run})[name]["HOTA"] >= least
