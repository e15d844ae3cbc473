"""Fails when tracking quality falls below a committed figure."""

import json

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


@pytest.mark.parametrize(
    ("name", "choice", "settings", "least"),
    [
        ("dancetrack-val/dancetrack0005", ["--stride=4"], [], 87),
        ("dancetrack-val/dancetrack0018", [], [], 86),
        ("mot17/MOT17-10", ["--second-half"], [], 58.3),
        ("mot17/MOT17-13", ["--second-half", "--stride=6"], [], 64.5),
        ("mot17/MOT17-10", ["--second-half"], ["--set=tracker.weights=synthetic"], 57.5),
        ("mot17/MOT17-10", ["--second-half"], ["--config={root}/config/bytessm.yaml"], 54),
    ],
)
def test_hota_from_boxes(name, choice, settings, least, shared, root, tmp_path, capsys):
    sequence, out = str(shared / "data" / name), str(tmp_path / "r.txt")
    settings = [setting.format(root=root) for setting in settings]
    main(["track", sequence, "--detections", "--no-images", "--out", out, *choice, *settings])
    capsys.readouterr()
    main(["eval", out, sequence, "--json", *choice])
    assert json.loads(capsys.readouterr().out)["COMBINED"]["HOTA"] >= least


def test_appearance_pays_on_real_footage(shared, tmp_path, capsys):
    def hota(*options):
        main(["track", sequence, "--detections", "--stride=3", "--out", out, *options])
        capsys.readouterr()
        main(["eval", out, sequence, "--json", "--stride=3"])
        return json.loads(capsys.readouterr().out)["COMBINED"]["HOTA"]

    sequence, out = str(shared / "data/mot15/TUD-Stadtmitte"), str(tmp_path / "r.txt")
    assert hota() >= max(54, hota("--no-images") + 3)
