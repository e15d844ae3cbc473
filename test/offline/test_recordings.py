import os
from pathlib import Path

import cv2
import numpy as np
import pytest

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.recordings import find_recordings
from hat_tracker_ros.offline.sources import open_source


def write_images(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    for index, name in enumerate(names):
        cv2.imwrite(str(folder / name), np.full((8, 8, 3), index, np.uint8))


@pytest.mark.parametrize(
    ("names", "rate", "steps"),
    [
        (["frame9.png", "Frame10.PNG", "frame011.bmp"], 10, [0.1, 0.1]),
        (["1.png", "2.png", "10.png"], None, [1 / 30, 1 / 30]),
        (["1305031102.05.png", "1305031102.1.png", "1305031102.175.png"], None, [0.05, 0.075]),
        (["100.0.png", "100.05.png", "100.1.png", "101.png"], None, [0.05, 0.05, 0.9]),
        (["t100.0.png", "t100.05.png", "t100.1.png"], 10, [0.1, 0.1]),
        (["v1.1.png", "v1.2.png", "v1.10.png"], 10, [0.1, 0.1]),
        (["1403636579763555584.png", "1403636579813555456.png"], None, [0.05]),
    ],
)
def test_a_folder_of_images_is_in_order_and_timed(names, rate, steps, tmp_path, caplog):
    write_images(tmp_path, names)
    (tmp_path / f"._{names[0]}").write_text("what a Mac leaves")
    frames = list(open_source(tmp_path, Selection(frame_rate=rate)).frames)
    assert [frame.image[0, 0, 0] for frame in frames] == list(range(len(names)))
    assert np.diff([frame.stamp for frame in frames]) == pytest.approx(steps, abs=1e-6)
    assert ("--fps" in caplog.text) == (steps[0] == 1 / 30)


def test_a_cut_short_jpeg_is_refused(tmp_path):
    data = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))[1]
    (tmp_path / "1.jpg").write_bytes(data[: len(data) // 2].tobytes())
    with pytest.raises(InputError, match=r"1\.jpg"):
        list(open_source(tmp_path, Selection()).frames)


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (["a/SeqInfo.INI", "b/GT/gt.txt", "result.mp4"], ["a", "b"]),
        (
            ["a.mcap", "b/metadata.yaml", "b/b_0.db3", "c.mp4", "notes.txt"],
            ["a.mcap", "b", "c.mp4"],
        ),
        (["run_0.db3", "run_1.db3"], ["."]),
        (["run_1.mcap", "run_2.mcap"], ["run_1.mcap", "run_2.mcap"]),
        (["1.jpg", "2.jpg", "result.mp4"], ["."]),
        (["a.mp4", "b.MTS"], ["a.mp4", "b.MTS"]),
        (["left/1.jpg", "right/1.jpg"], ["left", "right"]),
    ],
)
def test_what_a_folder_holds(files, found, tmp_path):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert find_recordings(tmp_path) == [tmp_path / name for name in found]


def test_a_sequence_without_seqinfo_needs_only_its_rate(tmp_path):
    write_images(tmp_path / "IMG1", ["1.png", "2.png", "3.png"])
    with pytest.raises(InputError, match=r"no seqinfo\.ini .* --fps"):
        open_source(tmp_path, Selection())
    stamps = [frame.stamp for frame in open_source(tmp_path, Selection(frame_rate=5)).frames]
    assert stamps == [0, 0.2, 0.4]


@pytest.mark.parametrize(
    ("files", "named"),
    [(["1.jpg", "2.jpg", "clip.mp4", "notes.txt"], "clip.mp4;"), (["a.mp4", "b.xyz"], "b.xyz;")],
)
def test_what_a_folder_leaves_out_is_named(files, named, tmp_path, caplog):
    for name in files:
        (tmp_path / name).touch()
    find_recordings(tmp_path)
    assert f"left out: {named}" in caplog.text


@pytest.mark.parametrize(
    ("names", "shades", "remark"),
    [
        (["01", "01 (copy)", "02", "03"], {1: 0, 2: 2, 3: 3}, "no frames of the series: 01 (copy)"),
        (["01", "02", "03", "a thumbnail"], {1: 0, 2: 1, 3: 2}, "a thumbnail"),
        (["01", "03"], {1: 0, 3: 1}, "1 frame missing, first frame 2"),
        (["02", "03"], {2: 0, 3: 1}, "1 frame missing, first frame 1"),
        (["frame_0", "frame_1", "frame_2"], {1: 0, 2: 1, 3: 2}, ""),
        (["302", "303", "304"], {1: 0, 2: 1, 3: 2}, "304.png are taken as frames 1 to 3"),
        (["1", "2", "3", "4"], {1: 0, 2: 1, 3: 2}, "img1 has frame 4, but seqLength is 3"),
    ],
)
def test_a_sequences_images_go_by_their_number(names, shades, remark, tmp_path):
    write_images(tmp_path / "img1", [f"{name}.png" for name in names])
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=10\nseqLength=3")
    source = open_source(tmp_path, Selection())
    assert {frame.number: frame.image[0, 0, 0] for frame in source.frames} == shades
    lines = source.remarks.lines()
    assert len(lines) == bool(remark) and remark in "".join(lines)


def test_a_pipe_a_stream_and_a_camera_are_named_as_such(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "pipe", Path("rtsp://127.0.0.1/live"), Path("0"), Path("-")):
        with pytest.raises(InputError, match="a camera, pipe or network stream is no recording"):
            open_source(path, Selection())
