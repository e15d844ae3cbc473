import os
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from hat_tracker_ros.offline.motchallenge import format_rows, read_rows
from hat_tracker_ros.offline.video import Video

COMMAND = [sys.executable, "-m", "hat_tracker_ros.cli", "track"]
BOXES_ONLY = ["--detections", "--no-images"]
pytestmark = pytest.mark.slow


def track(*arguments, cwd=None):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, cwd=cwd)


@pytest.fixture
def sequence(tmp_path):
    """Ten frames of one walker, as images and as detections."""
    folder = tmp_path / "data" / "walk"
    for part in ("img1", "det"):
        (folder / part).mkdir(parents=True)
    (folder / "seqinfo.ini").write_text("[Sequence]\nframeRate=10\nseqLength=10\n")
    numbers = range(1, 11)
    (folder / "det/det.txt").write_text("".join(f"{n},-1,{n},30,40,80,0.9\n" for n in numbers))
    for number in numbers:
        cv2.imwrite(str(folder / f"img1/{number}.PNG"), np.full((120, 160, 3), 20 * number, "u1"))
    return folder


def test_a_video_gives_the_librarys_rows_and_an_annotated_video(clip, default_pipeline, tmp_path):
    result = track(clip, "--out", tmp_path / "rows.txt", "--out", tmp_path / "seen.mp4")
    assert result.returncode == 0, result.stderr
    default_pipeline.start_over()
    frames = list(Video(clip).frames(range(99)))
    rows = [format_rows(n, default_pipeline.process(image, stamp)) for n, stamp, image in frames]
    assert (tmp_path / "rows.txt").read_text() == "".join(rows)
    assert rows[-1].count("\n") >= 3

    drawn = list(Video(tmp_path / "seen.mp4").frames(range(99)))
    assert len(drawn) == len(frames)
    left, top, _, bottom = read_rows(tmp_path / "rows.txt").boxes[0].round().astype(int)
    assert cv2.absdiff(drawn[0][2], frames[0][2])[top:bottom, left].mean() > 25


def test_stride_and_second_half_keep_the_sources_frame_numbers(sequence, tmp_path):
    options = ["--stride", "3", "--second-half", "--detections", "--set", "embedder.model=none"]
    track(sequence, *options, "--out", tmp_path / "r.txt", "--out", tmp_path / "r.mp4")
    assert (tmp_path / "r.txt").read_text().splitlines() == [
        "7,1,7.00,30.00,40.00,80.00,0.9000,-1,-1,-1",
        "10,1,10.00,30.00,40.00,80.00,0.9000,-1,-1,-1",
    ]
    shades = [image[-1, -1, 0] for _, _, image in Video(tmp_path / "r.mp4").frames(range(9))]
    assert shades == pytest.approx([140, 200], abs=5)


def test_a_folder_of_sequences_gives_a_file_each(sequence, tmp_path):
    (sequence.parent / "again").symlink_to(sequence)
    track(sequence.parent, *BOXES_ONLY, "--out", tmp_path / "results")
    texts = {path.name: path.read_text() for path in (tmp_path / "results").iterdir()}
    assert set(texts) == {"walk.txt", "again.txt"}
    assert texts["walk.txt"] == texts["again.txt"] != ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.mp4"], "absent.mp4: no such file"),
        (["walk/seqinfo.ini"], "not a video"),
        (["walk/det"], "no seqinfo.ini"),
        (["walk", "--set", "detector.model=models/absent.onnx"], "absent.onnx is not a file"),
        (["walk", "--set", "detector.model=walk/seqinfo.ini"], "as an ONNX model"),
        (["walk", "--set", "detector.model=walk"], "has no config.json"),
        (["walk", "--set", "tracker.birth_score=9"], "tracker.birth_score must be"),
        (["walk", "--config", "absent.yaml"], "absent.yaml"),
        (["walk", "--stride", "0"], "--stride must be at least 1"),
        (["walk", "--out", "r.avi"], "must end in .txt, .mp4, .mcap or .db3"),
        (["walk", *BOXES_ONLY, "--out", "r.mp4"], "needs images"),
        (["walk", *BOXES_ONLY, "--out", "walk/det/det.txt"], "would overwrite the input"),
    ],
)
def test_bad_input_gives_one_line_and_writes_nothing(arguments, cause, sequence):
    before = set(sequence.parent.rglob("*"))
    result = track(*arguments, "--out", "new/r.txt", cwd=sequence.parent)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert set(sequence.parent.rglob("*")) == before


def test_a_failure_midway_keeps_the_earlier_result(sequence, tmp_path):
    (sequence / "img1/6.PNG").write_text("spoilt")
    (tmp_path / "r.txt").write_text("earlier")
    outs = ["--out", tmp_path / "r.txt", "--out", tmp_path / "r.mp4"]
    result = track(sequence, "--detections", "--set", "embedder.model=none", *outs)
    assert result.returncode == 1 and "6.PNG" in result.stderr
    assert (tmp_path / "r.txt").read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"data", "r.txt"}


def interrupt(stop, arguments, has_begun):
    """Signal the whole group, as a terminal does, once some frames have been written."""
    with subprocess.Popen([*COMMAND, *arguments], start_new_session=True) as process:
        while process.poll() is None and not has_begun():
            time.sleep(0.05)
        os.killpg(process.pid, stop)
    assert process.returncode == 130


def test_an_interrupt_leaves_valid_files_and_replaces_none(footage, yolox, tmp_path):
    (tmp_path / "r.txt").write_text("earlier")
    kinds = ("txt", "mp4", "mcap", "db3")
    outs = [f"--out={tmp_path}/r.{kind}" for kind in kinds]
    settings = ["--set", f"detector.model={yolox}", "--set", "embedder.model=none"]
    interrupt(signal.SIGINT, [footage, *outs, *settings], lambda: list(tmp_path.glob(".*/r.mp4")))
    assert {one.name for one in tmp_path.iterdir()} == {
        f"r.{kind}" for kind in (*kinds, "partial.txt")
    }
    assert (tmp_path / "r.txt").read_text() == "earlier"
    length = Video(tmp_path / "r.mp4").length
    assert length == read_rows(tmp_path / "r.partial.txt").frames.max() < 795
    for bag in (tmp_path / "r.mcap", tmp_path / "r.db3"):
        with AnyReader([bag]) as reader:
            assert reader.topics["/hat_tracker/tracks"].msgcount == length


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_parallel_jobs_and_begins_no_more(stop, sequence, tmp_path):
    (sequence / "seqinfo.ini").write_text("[Sequence]\nframeRate=10\nseqLength=9000000\n")
    for name in ("a", "b"):
        (sequence.parent / name).symlink_to(sequence)
    out = tmp_path / "results"
    arguments = [sequence.parent, *BOXES_ONLY, "--jobs=2", "--out", out]
    interrupt(stop, arguments, lambda: len(list(out.glob(".*/*.txt"))) == 2)
    assert [path.suffix for path in out.iterdir()] == [".txt", ".txt"]
