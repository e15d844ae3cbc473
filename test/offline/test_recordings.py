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
