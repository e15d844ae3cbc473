"""Scores, boxes and pixels in unusual ranges: one result, or the cause, from any source."""

import cv2
import numpy as np
import pytest

from bag_helpers import (
    CAMERA,
    DETECTOR,
    NO_MODELS,
    START,
    STEP,
    boxes,
    picture,
    read,
    run,
    write_file,
)
from hat_tracker_ros.config import Config
from hat_tracker_ros.offline.bags.definitions import IMAGE, builder, make_header
from hat_tracker_ros.offline.motchallenge import read_rows
from hat_tracker_ros.offline.video import Video
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.tracking.boxes import iou

BOXES_ONLY = ["--detections", "--no-images"]


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_sequence(folder, rows, length=20, rate=10):
    (folder / "det").mkdir(parents=True)
    (folder / "seqinfo.ini").write_text(f"[Sequence]\nframeRate={rate}\nseqLength={length}")
    (folder / "det/det.txt").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return folder


def walkers(scores, box=(0, 30, 40, 80)):
    return [
        (number, -1, box[0] + 100 * index * (box[2] > 1), *box[1:], score)
        for number in range(1, 21)
        for index, score in enumerate(scores)
    ]


@pytest.mark.parametrize(
    ("scores", "count"), [([0.45, 0.4, 0.1], 2), ([-1, -1], 2), ([90, 80, 20], 2), ([0.02], 0)]
)
def test_a_text_file_a_bag_and_the_library_read_scores_alike(scores, count, tmp_path):
    sequence = write_sequence(tmp_path / "s", walkers(scores))
    assert run("convert", sequence, "--images=none", "--out=s.mcap") == 0
    for source, out in ((sequence, "text.txt"), ("s.mcap", "bag.txt")):
        assert (
            run("track", source, *BOXES_ONLY, "--set=detector.classes=[person]", "--out", out) == 0
        )
    assert (tmp_path / "text.txt").read_text() == (tmp_path / "bag.txt").read_text()
    rows, pipeline = read_rows(tmp_path / "text.txt"), Pipeline(detect=False, embed=False)
    given = read_rows(sequence / "det/det.txt").by_frame()
    ids = [
        pipeline.process(None, n / 10, Detections(f.boxes, f.scores)).ids for n, f in given.items()
    ]
    assert rows.ids.tolist() == np.concatenate(ids).tolist() and len(set(rows.ids)) == count


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (walkers([0.02]), {}, "no tracks: the best of 20 boxes scores 0.02, and a track needs 0.6"),
        (walkers([0.9], (5, 5, 0, 0)), {}, "no tracks: all 20 boxes have no area"),
        (walkers([0.9], (0.1, 0.2, 0.3, 0.5)), {}, "the boxes are fractions of the image"),
        (walkers([0.9]), {"length": 12}, "det.txt has frame 20, but seqLength is 12"),
        ([], {}, "no tracks: the detections hold no boxes"),
    ],
)
def test_lost_boxes_are_explained(rows, options, cause, tmp_path, capsys):
    assert (
        run("track", write_sequence(tmp_path / "s", rows, **options), *BOXES_ONLY, "--out=r") == 0
    )
    assert cause in capsys.readouterr().err


def test_frames_that_are_too_far_apart_are_blamed(tmp_path, capsys):
    sequence = write_sequence(tmp_path / "s", walkers([0.9])[1:], rate=0.1)
    run("track", sequence, *BOXES_ONLY, "--set=tracker.instant_id_chance=1", "--out=r")
    assert "no tracks: the stamps go back, or are over 5 s apart" in capsys.readouterr().err


def camera_and_detector(found, offset=0):
    stamps = range(START, START + 12 * STEP, STEP)
    messages = [(CAMERA, stamp, picture(stamp)) for stamp in stamps]
    messages += [(DETECTOR, stamp + offset + 1, boxes(stamp + offset, *found)) for stamp in stamps]
    return sorted(messages, key=lambda message: message[1])


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        ([(10, "", "0")], "detector.classes ['person'] left out 12 boxes, of the classes '0'"),
        ([10, 250], "12 of 24 boxes lie outside the 160 x 120 image"),
    ],
)
def test_a_bags_lost_boxes_are_explained_from_the_cache_too(found, cause, tmp_path, capsys):
    bag = write_file(tmp_path / "in.mcap", camera_and_detector(found))
    for _ in range(2):
        run("track", bag, *NO_MODELS, "--set=detector.classes=[person]", "--cache=c", "--out=r")
        said = capsys.readouterr()
        assert cause in said.err
    assert "with saved" in said.out


def test_detections_that_are_stamped_after_their_images_still_give_every_output(tmp_path, capsys):
    bag = write_file(tmp_path / "in.mcap", camera_and_detector([10], offset=40_000_000))
    assert run("track", bag, *NO_MODELS, "--out=r.mp4", "--out=r.txt") == 0
    assert "has its stamp (the nearest is -0.040 s off)" in capsys.readouterr().err
    assert Video(tmp_path / "r.mp4").length == len(read_rows(tmp_path / "r.txt")) == 12


@pytest.fixture
def people(yolox, tmp_path):
    """Tracks a source, and gives the rows."""

    def track(source, *options):
        settings = [f"detector.model={yolox}", "embedder.model=none", "detector.classes=[person]"]
        assert (
            run("track", source, *(f"--set={one}" for one in settings), *options, "--out=r.txt")
            == 0
        )
        return read_rows(tmp_path / "r.txt")

    return track


def write_images(folder, images):
    folder.mkdir()
    for index, image in enumerate(images):
        cv2.imwrite(str(folder / f"{1 + index / 10:.1f}.png"), image)
    return folder


@pytest.mark.slow
def test_a_thermal_camera_gives_the_boxes_of_an_8_bit_one_as_files_and_as_a_bag(
    people, frames, tmp_path
):
    grey = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in frames[:8]]
    thermal = [(29300 + 4.7 * image).astype("<u2") for image in grey]
    messages = []
    for index, image in enumerate(thermal):
        image[0, 0], stamp = 65535, 10**9 + index * STEP
        layout = {"height": 576, "width": 768, "step": 2 * 768, "encoding": "mono16"}
        data = image.view(np.uint8).ravel()
        messages.append(
            (CAMERA, stamp, builder(IMAGE)(header=make_header(stamp, ""), data=data, **layout))
        )
    plain, files = (
        people(write_images(tmp_path / n, of)) for n, of in (("a", grey), ("b", thermal))
    )
    assert len(plain) > 15 and len(files) == pytest.approx(len(plain), rel=0.2)
    assert np.array_equal(people(write_file(tmp_path / "in.mcap", messages)).boxes, files.boxes)


@pytest.mark.slow
@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_camera_gives_the_upright_tracks_in_its_own_pixels(
    degrees, people, frames, yolox, tmp_path
):
    def turned(image):
        return np.ascontiguousarray(np.rot90(image, degrees // 90))

    def turned_box(box):
        mask, (x1, y1, x2, y2) = np.zeros(frames[0].shape[:2], np.uint8), box.round().astype(int)
        mask[y1:y2, x1:x2] = 1
        x, y, width, height = cv2.boundingRect(turned(mask))
        return [x, y, x + width, y + height]

    upright = people(write_images(tmp_path / "a", frames[:6]), "--out=a.mcap")
    folder, setting = (
        write_images(tmp_path / "b", map(turned, frames[:6])),
        f"--set=cameras.rotation={degrees}",
    )
    for _ in range(2):  # the second from the cache
        rows = people(folder, setting, "--out=b.mcap", "--cache=c")
        assert rows.ids.tolist() == upright.ids.tolist() != []
        assert rows.boxes == pytest.approx(np.array(list(map(turned_box, upright.boxes))), abs=0.51)
    before, after = (
        read(tmp_path / f"{n}.mcap", "/hat_tracker/track_states")[-1].tracks[0] for n in "ab"
    )
    velocity = complex(before.velocity_x, before.velocity_y) * (-1j) ** (degrees // 90)
    assert complex(after.velocity_x, after.velocity_y) == pytest.approx(velocity) != 0

    settings = {"detector.model": str(yolox), "embedder.model": "none", "cameras.rotation": degrees}
    tracks = Pipeline(Config.from_flat(settings)).process(turned(frames[0]), 0)
    assert iou(rows.by_frame()[1].boxes, tracks.boxes).max(axis=1).min() > 0.99


@pytest.mark.slow
def test_a_camera_that_is_upside_down_is_suspected(people, frames, tmp_path, capsys):
    assert not people(write_images(tmp_path / "a", [np.zeros_like(frames[0])] * 2))
    assert "or set cameras.rotation" in capsys.readouterr().err
