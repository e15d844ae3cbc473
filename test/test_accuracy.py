"""Fails when tracking quality falls below the figures in docs/benchmarks.md."""

import json

import pytest

from hat_tracker_ros.cli.main import main

pytestmark = pytest.mark.slow
# Engines and CPUs differ in their rounding, which moves whatever reads pixels.
SLACK_FROM_PIXELS, SLACK_FROM_BOXES = 1.5, 0.5


@pytest.fixture
def hota(tmp_path, capsys):
    def hota(sequences, *options, choice=()):
        data, out = tmp_path / "data", str(tmp_path / "results")
        data.mkdir()
        for sequence in sequences:
            (data / sequence.name).symlink_to(sequence)
        assert main(["track", str(data), "--out", out, *options, *choice]) == 0
        capsys.readouterr()
        assert main(["eval", out, str(data), "--json", *choice]) == 0
        return json.loads(capsys.readouterr().out)["COMBINED"]["HOTA"]

    return hota


@pytest.mark.parametrize(
    ("name", "options", "choice", "published"),
    [
        ("TUD-Stadtmitte", [], [], 65.1),
        ("PETS09-S2L1", ["--set=detector.model={yolox}"], [], 46.4),
        ("TUD-Stadtmitte", ["--detections"], ["--stride=3"], 56.9),  # 48.5 without appearance
    ],
)
def test_hota_from_pixels(name, options, choice, published, hota, shared, yolox):
    options = ["--set=detector.classes=[person]", *(one.format(yolox=yolox) for one in options)]
    found = hota([shared / "data/mot15" / name], *options, choice=choice)
    assert found >= published - SLACK_FROM_PIXELS


@pytest.mark.parametrize(
    ("name", "stride", "options", "published"),
    [
        ("dancetrack-val", 1, [], 72.4),
        ("dancetrack-val", 4, [], 72.6),
        ("mot17", 1, [], 69.8),
        ("mot17", 6, [], 69.9),
        ("mot17", 6, ["--set=tracker.weights=synthetic"], 67.9),
        ("mot17", 6, ["--config={root}/config/bytessm.yaml"], 64.9),
    ],
)
def test_hota_from_boxes(name, stride, options, published, hota, shared, root):
    sequences, choice = sorted((shared / "data" / name).glob("*/")), [f"--stride={stride}"]
    if name == "mot17":
        choice.append("--second-half")
    else:
        sequences = sequences[1::2]
    options = ["--detections", "--no-images", *(one.format(root=root) for one in options)]
    assert hota(sequences, *options, choice=choice) >= published - SLACK_FROM_BOXES


@pytest.mark.parametrize(("latency", "published"), [(0.1, 71.2), (0.3, 62.5)])
def test_hota_behind_a_slow_detector(latency, published, hota, shared):
    found = hota([shared / "data/mot17/MOT17-09"], "--detections", f"--detector-latency={latency}")
    assert found >= published - SLACK_FROM_PIXELS
