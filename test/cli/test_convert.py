import json

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from bag_helpers import START, STEP, as_humble, boxes, read, run, write_folder
from hat_tracker_ros.offline.bags.definitions import TRACK_STATES, typestore
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.sources import open_source

STATES = "/hat_tracker/track_states"
FIRST_RELEASE = {
    "hat_tracker_ros/msg/Track": """
        uint8 TRACKED=1\nuint8 LOST=2\nuint8 ENDED=3
        uint64 id\nuint8 state\nstring class_id\nfloat64 score
        vision_msgs/BoundingBox2D box\nvision_msgs/BoundingBox2D predicted_box
        float64 velocity_x\nfloat64 velocity_y\nfloat64 age\nfloat64 time_since_seen""",
    TRACK_STATES: "std_msgs/Header header\nTrack[] tracks",
    "robot_msgs/msg/Mood": "string feeling",
}


def first_release_bag(path, storage, **options):
    store = get_typestore(Stores.ROS2_HUMBLE)
    store.register({k: v for k, v in typestore().fielddefs.items() if k.startswith("vision_msgs")})
    for kind, text in FIRST_RELEASE.items():
        store.register(get_types_from_msg(text, kind))
    track, array, mood = (store.types[kind] for kind in FIRST_RELEASE)
    messages = []
    for count in range(4):
        time, found = START + count * STEP, boxes(START + count * STEP, (5, "7", "person"))
        box = found.detections[0].bbox
        tracks = [track(key, 2, "ox", 0.5, box, box, 1.0, 2.0, 3.0, 4.0) for key in range(count)]
        messages += [(STATES, time, array(found.header, tracks)), ("/mood", time, mood("keen"))]
        messages.append(("/hat_tracker/tracks", time, found))
    return write_folder(path, messages, storage, store=store, **options)


@pytest.mark.parametrize(("storage", "out"), [("MCAP", "new.mcap"), ("SQLITE3", "new.db3")])
def test_a_bag_of_the_first_release_is_brought_up_to_date_whole(storage, out, tmp_path):
    old = first_release_bag(tmp_path / "old", storage)
    if storage == "SQLITE3":
        as_humble(old)
    assert run("eval", old) == run("convert", old, "--out", tmp_path / out) == 0

    others = {"/mood", "/hat_tracker/tracks"}
    before, after = (list(Bag(path).records(others)) for path in (old, tmp_path / out))
    assert [(r.topic.name, *r[1:]) for r in before] == [(r.topic.name, *r[1:]) for r in after]
    with AnyReader([tmp_path / out]) as reader:
        assert reader.typestore.hash_rihs01(TRACK_STATES) == typestore().hash_rihs01(TRACK_STATES)
        records = reader.messages(reader.topics[STATES].connections)
        states = [reader.deserialize(data, TRACK_STATES) for _, _, data in records]
    assert [len(one.tracks) for one in states] == [0, 1, 2, 3]
    last = states[-1].tracks[-1]
    assert (last.id, last.state, last.class_id, last.box.size_y) == (2, 2, "ox", 80)
    assert (last.time_since_seen, last.has_position, last.position.z) == (4, False, 0)

    again = tmp_path / "again" / out
    assert run("convert", tmp_path / out, "--out", again) == 0
    assert again.read_bytes() == (tmp_path / out).read_bytes()
    assert run("convert", again, "--out", again) == 1


@pytest.mark.parametrize("name", ["rosbag2_talker_mcap", "rosbag2_talker_sqlite3"])
def test_real_bags_keep_their_messages_and_qos(name, shared, tmp_path):
    old = Bag(shared / "data/bags" / name)
    assert run("convert", old.path, "--out", tmp_path / "new.mcap") == 0
    new, names = Bag(tmp_path / "new.mcap"), {topic.name for topic in old.topics}
    assert [(t.name, t.count, t.qos) for t in new.topics] == [
        (t.name, t.count, t.qos) for t in old.topics
    ]
    assert [record[1:] for record in new.records(names)] == [r[1:] for r in old.records(names)]


@pytest.mark.parametrize(("encoding", "noise"), [("raw", 0), ("png", 0), ("jpeg", 2)])
def test_a_video_and_its_labels_become_a_bag(encoding, noise, clip, tmp_path):
    (tmp_path / "labels.txt").write_text("2,9,10,20,30,40,1,1,1\n")
    options = ["--images", encoding, "--labels", tmp_path / "labels.txt"]
    assert run("convert", clip, *options, "--out", tmp_path / "v.db3") == 0
    sources = (open_source(path, Selection()).frames for path in (clip, tmp_path / "v.db3"))
    for own, copy in zip(*sources, strict=True):
        assert copy.stamp == pytest.approx(own.stamp + 1)
        assert np.abs(copy.image - own.image.astype(int)).mean() <= noise
    labels = read(tmp_path / "v.db3", "/ground_truth")
    assert [[one.id for one in frame.detections] for frame in labels] == [[], ["9"], [], [], [], []]


def test_mot17s_distractors_and_unscored_labels_survive(shared, tmp_path, capsys):
    sequence, bag, rows = shared / "data/mot17/MOT17-09", tmp_path / "s.mcap", tmp_path / "r.txt"
    run("convert", sequence, "--images", "none", "--out", bag)
    run("track", sequence, "--detections", "--no-images", "--stride=3", "--out", rows)
    scores = []
    for truth in (sequence, bag):
        capsys.readouterr()
        assert run("eval", rows, truth, "--stride=3", "--json") == 0
        scores.append(json.loads(capsys.readouterr().out)["COMBINED"])
    assert scores[0] == pytest.approx(scores[1], abs=0.01)
