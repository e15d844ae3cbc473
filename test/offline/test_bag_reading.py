import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from bag_helpers import (
    CAMERA,
    DETECTOR,
    START,
    STEP,
    as_humble,
    boxes,
    picture,
    walk,
    write_file,
    write_folder,
    write_ros1,
    write_split,
)
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.messages.stamps import nanoseconds
from hat_tracker_ros.offline.bags.definitions import DETECTIONS, typestore
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.recordings import find_recordings
from hat_tracker_ros.offline.sources import open_source

WALK, BOTH = walk(), Selection(detections=True)
ROS1_DETECTIONS = {
    "Detection2DArray": "Header header\nDetection2D[] detections",
    "Detection2D": "ObjectHypothesisWithPose[] results\nBoundingBox2D bbox",
    "ObjectHypothesisWithPose": "int64 id\nfloat64 score",
    "BoundingBox2D": "geometry_msgs/Pose2D center\nfloat64 size_x\nfloat64 size_y",
}


def ros1(path, compression=None):
    store = get_typestore(Stores.ROS1_NOETIC)
    for name, text in ROS1_DETECTIONS.items():
        store.register(get_types_from_msg(text, f"vision_msgs/msg/{name}"))
    array, one, result, box = (store.types[f"vision_msgs/msg/{name}"] for name in ROS1_DETECTIONS)
    messages = []
    for topic, time, message in WALK:
        header = store.types["std_msgs/msg/Header"](7, message.header.stamp, "eye")
        if topic == DETECTOR:
            at = message.detections[0].bbox.center.position
            centre = store.types["geometry_msgs/msg/Pose2D"](at.x, at.y, 0.0)
            message = array(header, [one([result(1, 0.9)], box(centre, 40.0, 80.0))])
        messages.append((topic, time, replace(message, header=header)))
    return write_ros1(path.with_suffix(".bag"), messages, store, compression)


def without_metadata(folder):
    (folder / "metadata.yaml").unlink()
    return folder


def lone(folder):
    return next(file for file in folder.iterdir() if file.name != "metadata.yaml")


def renamed(folder):
    lone(folder).rename(folder / "other.mcap")
    return folder


def without_summary(file):
    data = file.read_bytes()
    summary_start = int.from_bytes(data[-28:-20], "little")
    file.write_bytes(data[:summary_start] + data[-37:-28] + bytes(20) + data[-8:])
    return file


FORMS = {
    "mcap": lambda path: write_folder(path, WALK),
    "mcap, zstd chunks": lambda path: write_folder(path, WALK, "MCAP", "STORAGE"),
    "mcap, zstd file": lambda path: write_folder(path, WALK, "MCAP", "FILE"),
    "mcap, lone": lambda path: write_file(path.with_suffix(".MCAP"), WALK),
    "mcap, no index": lambda path: without_summary(write_file(path.with_suffix(".mcap"), WALK)),
    "mcap, renamed": lambda path: renamed(write_folder(path, WALK)),
    "sqlite3": lambda path: write_folder(path, WALK, "SQLITE3"),
    "sqlite3, zstd file": lambda path: write_folder(path, WALK, "SQLITE3", "FILE"),
    "sqlite3, zstd messages, lone": lambda p: lone(write_folder(p, WALK, "SQLITE3", "MESSAGE")),
    "humble": lambda path: as_humble(write_folder(path, WALK, "SQLITE3")),
    "humble, odd path": lambda p: as_humble(write_folder(p, WALK, "SQLITE3")).rename(f"{p} #1?"),
    "split": lambda path: write_split(path, WALK),
    "split, no metadata": lambda path: without_metadata(write_split(path, WALK)),
    "ros1": ros1,
    "ros1, bz2": lambda path: ros1(path, "BZ2"),
    "ros1, lz4": lambda path: ros1(path, "LZ4"),
}


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    return {name: make(tmp_path_factory.mktemp("bag") / "walk") for name, make in FORMS.items()}


def read_all(path, selection=BOTH):
    (recording,) = find_recordings(path)
    source = open_source(recording, selection)
    return list(source.frames), source.remarks


def assert_start_of_the_walk(frames):
    for index, frame in enumerate(frames):
        assert (frame.number, frame.header.frame_id) == (index + 1, "eye")
        assert nanoseconds(frame.header) == START + index * STEP
        assert np.array_equal(frame.image.ravel(), WALK[2 * index][2].data)
        assert frame.detections.boxes.tolist() == [[index, 20, index + 40, 100]]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_frames(form, bags):
    frames, remarks = read_all(bags[form])
    assert len(frames) == 12 and not remarks.counts and not remarks.damage
    assert_start_of_the_walk(frames)


def cut_copy(bag, folder, share):
    folder = shutil.copytree(bag.parent, folder) / bag.name
    files = [folder] if folder.is_file() else sorted(folder.glob("*[!l]"))
    files[-1].write_bytes(files[-1].read_bytes()[: int(files[-1].stat().st_size * share)])
    return folder


@pytest.mark.parametrize("form", [name for name in FORMS if "odd" not in name])
def test_a_cut_short_bag_gives_what_can_be_read(form, bags, tmp_path):
    frames, remarks = read_all(cut_copy(bags[form], tmp_path / "cut", 0.7))
    assert 4 <= len(frames) < 12 and "cut short" in remarks.damage
    assert_start_of_the_walk(frames[:4])


@given(st.sampled_from(sorted(FORMS)), st.floats(0, 0.98))
def test_a_bag_cut_anywhere_is_never_taken_for_whole(bags, tmp_path_factory, form, share):
    cut = cut_copy(bags[form], tmp_path_factory.mktemp("cut") / "bag", share)
    try:
        assert read_all(cut)[1].damage
    except InputError as error:
        assert "cut short" in str(error) or "cannot read" in str(error)


def test_a_missing_file_of_a_split_bag_is_named_and_passed_over(bags, tmp_path):
    folder = shutil.copytree(bags["split"], tmp_path / "walk")
    (folder / "walk_3.mcap").unlink()
    frames, remarks = read_all(folder)
    assert len(frames) == 11 and "walk_3.mcap: No such file" in remarks.damage


def test_messages_that_a_killed_recorder_left_in_the_journal_are_read(tmp_path):
    file = write_file(tmp_path / "walk.db3", WALK[:-2])
    with closing(sqlite3.connect(file)) as recorder:
        recorder.execute("PRAGMA journal_mode=WAL")
        for key, (_, time, message) in enumerate(WALK[-2:], 1):
            row = key, time, typestore().serialize_cdr(message, message.__msgtype__)
            recorder.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", row)
        recorder.commit()
        assert len(read_all(file)[0]) == 12


def test_late_and_unusable_frames_are_counted_and_the_rest_keep_their_numbers(tmp_path):
    messages = walk(stamps=[START + step * STEP for step in (0, 1, 3, 2, 4, 5, -400, -399)])
    messages[10][2].step = 1
    frames, remarks = read_all(write_file(tmp_path / "walk.mcap", messages), Selection())
    assert [frame.number for frame in frames] == [1, 2, 3, 5, 7, 8]
    assert [line.partition(":")[0] for line in remarks.lines()] == [
        "1 frame out of order and skipped, first frame 4",
        "1 frame unusable and skipped, first frame 6",
        "1 frame out of order, first frame 7",
    ]


def test_frames_without_stamps_are_timed_by_the_recorder(tmp_path):
    bag = write_file(tmp_path / "walk.mcap", walk(stamps=[0] * 4))
    frames, remarks = read_all(bag, Selection())
    assert [frame.stamp for frame in frames] == pytest.approx([0, 0.1, 0.2, 0.3], abs=1e-5)
    assert remarks.counts == {"timed by the recorder's clock": 4}


def test_detections_wait_for_a_late_image_and_go_on_without_a_lost_one(tmp_path):
    messages = [(t, time + (t == CAMERA) * STEP // 2, m) for t, time, m in WALK[:6] + WALK[7:]]
    frames, remarks = read_all(write_file(tmp_path / "walk.mcap", messages))
    assert [frame.image is None for frame in frames] == [index == 3 for index in range(12)]
    assert remarks.counts == {"tracked without appearance": 1}


def test_stride_and_second_half_count_the_bags_messages(bags):
    frames, _ = read_all(bags["mcap"], Selection(stride=2, second_half=True))
    assert [frame.number for frame in frames] == [8, 10, 12]


@pytest.mark.parametrize(
    ("others", "chosen", "seed"),
    [
        (["/camera/image_raw/compressed", "/camera/depth/image_rect_raw"], None, 0),
        (["/camera/aligned_depth_to_color/image_raw", "/hat_tracker/overlay"], None, 0),
        (["/rear/image"], "rear/image", 1),
        (["/rear/image/compressed"], "/rear/image", 1),
    ],
)
def test_the_image_topic_is_found(others, chosen, seed, tmp_path):
    messages = [
        (name, START, picture(START, index)) for index, name in enumerate([CAMERA, *others])
    ]
    (frame,), _ = read_all(write_file(tmp_path / "b.mcap", messages), Selection(image_topic=chosen))
    assert np.array_equal(frame.image.ravel(), picture(START, seed).data)


def test_an_earlier_runs_tracks_and_the_ground_truth_are_not_taken_for_detections(tmp_path):
    others = [(name, START, boxes(START, 99)) for name in ("/hat_tracker/tracks", "/ground_truth")]
    assert_start_of_the_walk(read_all(write_file(tmp_path / "b.mcap", WALK + others))[0])


def test_the_definitions_for_bags_are_those_of_the_packages(root):
    packages = {"hat_tracker_ros": root, "vision_msgs": root / "scripts/support/vision_msgs"}
    expected = {}
    for package, folder in packages.items():
        for file in folder.glob("msg/*.msg"):
            expected |= get_types_from_msg(file.read_text(), f"{package}/msg/{file.stem}")
    known = typestore().fielddefs
    assert {kind: known[kind] for kind in known if kind.split("/")[0] in packages} == expected
    real = "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
    assert typestore().hash_rihs01(DETECTIONS) == real
