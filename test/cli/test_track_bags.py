import json
import os
import shutil

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from bag_helpers import (
    DETECTOR,
    LAG,
    NO_MODELS,
    START,
    STEP,
    TRACKS,
    boxes,
    read,
    run,
    walk,
    write_file,
)
from hat_tracker_ros.messages.stamps import nanoseconds
from hat_tracker_ros.offline.motchallenge import read_rows
from hat_tracker_ros.offline.video import Video


@pytest.fixture(autouse=True)
def bag(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_file(tmp_path / "walk.mcap", walk())


def test_one_run_writes_every_kind_of_file(bag, tmp_path):
    outs = [f"--out=r.{kind}" for kind in ("mcap", "db3", "mp4", "txt")]
    assert run("track", bag, *NO_MODELS, *outs, "--overlay") == 0
    rows = read_rows(tmp_path / "r.txt")
    assert (rows.frames.tolist(), set(rows.ids)) == (list(range(1, 13)), {1})
    assert Video(tmp_path / "r.mp4").length == 12
    for name in ("r.mcap", "r.db3"):
        with AnyReader([tmp_path / name]) as reader:  # by the embedded definitions alone
            found = {topic: [] for topic in reader.topics}
            for topic, time, data in reader.messages():
                found[topic.topic].append((time, reader.deserialize(data, topic.msgtype)))
        ((_, birth),) = found["/hat_tracker/events"]
        assert (birth.kind, birth.id, birth.class_id) == (birth.BORN, 1, "person")
        assert len(found) == 5 and len(found["/hat_tracker/overlay/compressed"]) == 12
        assert found["/hat_tracker/track_states"][-1][1].tracks[0].age == pytest.approx(1.1)
        for index, (time, message) in enumerate(found[TRACKS]):
            stamp, (track,) = START + index * STEP, message.detections
            assert (nanoseconds(message.header), message.header.frame_id) == (stamp, "eye")
            assert time == stamp + LAG + 1
            assert (track.id, track.results[0].hypothesis.class_id) == ("1", "person")
            assert track.bbox.center.position.x == rows.boxes[index, 0] + 20


def test_a_video_can_be_made_of_stamps_that_repeat_and_go_back(tmp_path, capsys):
    stamps = [START + step * STEP for step in (50, 51, 51, 53, 52, 0, 1)]
    bag = write_file(tmp_path / "loop.mcap", walk(stamps=stamps))
    assert run("track", bag, *NO_MODELS, "--out", "r.mp4") == 0
    assert Video(tmp_path / "r.mp4").length == 6
    assert "1 frame out of order and skipped, first frame 5" in capsys.readouterr().err


def test_a_cut_short_bag_gives_its_tracks_a_message_and_a_failure(bag, tmp_path, capsys):
    bag.write_bytes(bag.read_bytes()[:400_000])
    assert run("track", bag, *NO_MODELS, "--out", "r.mcap") == 1
    assert "walk.mcap is cut short" in capsys.readouterr().err
    assert len(read(tmp_path / "r.mcap")) == 6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["walk.mcap", "--out", "link.mcap"], "would overwrite the input"),
        (["walk.mcap", "--topic", "/x"], "on /x; choose one with --topic: /camera/image_raw (12"),
        (["walk.mcap", "--depth-topic", "/d"], "--depth-topic needs an --out that ends in .mcap"),
        (["walk.mcap", "--detector-latency=-1"], "must be from 0 to 5 seconds, got -1"),
        (["walk.mcap", "--detector-latency=100"], "must be from 0 to 5 seconds, got 100"),
        (["walk.mcap", "--detector-latency=nan"], "must be from 0 to 5 seconds, got nan"),
        (["walk.mcap", "--jobs", "0"], "--jobs must be at least 1"),
        (["walk.mcap", *NO_MODELS, "--out", "a#b/r.db3"], "must have no ?, # or %"),
        (["text.db3"], "not an MCAP, sqlite3 or ROS 1 bag"),
        (["absent.bag"], "no such file"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(arguments, cause, bag, tmp_path, capsys):
    (tmp_path / "link.mcap").symlink_to(bag)
    (tmp_path / "text.db3").write_text("no bag")
    before = bag.read_bytes()
    assert run("track", *arguments, "--out", "r.txt") == 1
    assert cause in capsys.readouterr().err
    assert bag.read_bytes() == before and not (tmp_path / "r.txt").exists()


def test_a_bag_with_no_usable_frame_says_why(tmp_path, capsys):
    bag = write_file(tmp_path / "many.mcap", [(DETECTOR, START, boxes(START, *range(2501)))])
    assert run("track", bag, "--detections-topic", DETECTOR, "--no-images", "--out", "r.txt") == 1
    assert "2,501 detections in one frame" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "topic", "status", "said"),
    [
        ("ros1_compressed_image.bag", [], 0, "in 1 frames"),
        ("ros1_raw_images.bag", ["--topic", "/dvs1/image_raw"], 0, "in 3 frames"),
        ("ros1_raw_images.bag", [], 1, "--topic: /dvs/image_raw (4 Image), /dvs1/image_raw (3"),
        ("rosbag2_talker_mcap", [], 1, "/rosout (10 Log), /topic (10 String)"),
        ("rosbag2_talker_mcap/talker.mcap", [], 1, "/rosout (10 Log), /topic (10 String)"),
        ("rosbag2_talker_sqlite3", [], 1, "no image messages; its topics are: /parameter_events"),
        ("rosbag2_talker_sqlite3/talker.db3", [], 1, "/topic (10 String)"),
    ],
)
def test_bags_that_real_tools_recorded(name, topic, status, said, shared, yolox, capsys):
    settings = ["--set", f"detector.model={yolox}", "--set", "embedder.model=none"]
    assert run("track", shared / "data/bags" / name, *topic, *settings, "--out", "r.mcap") == status
    assert said in "".join(capsys.readouterr())


def test_a_real_bag_that_is_cut_short(shared, yolox, tmp_path, capsys):
    data = (shared / "data/bags/ros1_raw_images.bag").read_bytes()
    (tmp_path / "cut.bag").write_bytes(data[:300_000])
    settings = ["--set", f"detector.model={yolox}", "--set", "embedder.model=none"]
    assert run("track", "cut.bag", "--topic", "/dvs/image_raw", *settings, "--out", "r.mcap") == 1
    assert "cut short" in capsys.readouterr().err and len(read(tmp_path / "r.mcap")) == 2


def test_parallel_jobs_give_what_one_gives(tmp_path, capsys):
    (tmp_path / "all").mkdir()
    for name, count in {"a.mcap": 5, "b.db3": 9, "c.mcap": 7}.items():
        write_file(tmp_path / name, walk(count)).rename(tmp_path / "all" / name)
    for jobs in (1, 2):
        assert run("track", "all", *NO_MODELS, f"--jobs={jobs}", f"--out={jobs}/{{name}}.mcap") == 0
    for name in ("a.mcap", "b.mcap", "c.mcap"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()
    shutil.copy(tmp_path / "all/a.mcap", tmp_path / "all/b.mcap")
    assert run("track", "all", *NO_MODELS, "--out", "results") == 1
    assert "two results would both go to" in capsys.readouterr().err


def test_sequence_to_bag_to_tracks_scores_like_the_sequence(shared, capsys):
    sequence = shared / "data/mot15/TUD-Campus"
    settings = ["--detections", "--set", "detector.top_score=1"]

    def hota(results, truth):
        capsys.readouterr()
        assert run("eval", results, truth, "--json") == 0
        return json.loads(capsys.readouterr().out)["COMBINED"]["HOTA"]

    assert run("convert", sequence, "--out", "tud.mcap") == 0
    assert run("track", sequence, *settings, "--out", "direct.txt") == 0
    assert run("track", "tud.mcap", *settings, "--out", "r.mcap") == 0
    assert hota("r.mcap", "tud.mcap") == pytest.approx(hota("direct.txt", sequence), abs=2)
    assert hota("r.mcap", "tud.mcap") == pytest.approx(hota("r.mcap", sequence))


def test_detector_latency_gives_each_frame_what_was_known_then(bag, tmp_path):
    options = [*NO_MODELS, "--no-images", "--detector-latency=0.25"]
    assert run("track", bag, *options, "--out=r.mcap", "--out=r.txt") == 0
    assert read_rows(tmp_path / "r.txt").frames.tolist() == list(range(4, 13))
    states = read(tmp_path / "r.mcap", "/hat_tracker/track_states")
    ages = [track.time_since_seen for one in states for track in one.tracks]
    assert len(states) == 12 and ages == pytest.approx([0.3, 0.4, 0.5] * 3, abs=1e-5)


def test_max_rate_alone_skips_no_frame_and_says_so(bag, tmp_path, capsys):
    assert run("track", bag, *NO_MODELS, "--set=detector.max_rate=1", "--out=r.txt") == 0
    assert "detector.max_rate needs --detector-latency" in capsys.readouterr().err
    assert read_rows(tmp_path / "r.txt").boxes[:, 0].tolist() == list(range(12))


class TestCache:
    @pytest.fixture
    def track(self, tmp_path, capsys):
        def track(*arguments, cache=True):
            """Return what was reused, and the result's bytes."""
            assert run("track", *arguments, *["--cache=saved"] * cache, "--out=r.mcap") == 0
            reused = capsys.readouterr().out.partition("saved ")[2].partition(" ->")[0]
            return reused, (tmp_path / "r.mcap").read_bytes()

        return track

    def test_reused_results_are_the_fresh_ones(self, track, clip, yolox, osnet, tmp_path):
        model = shutil.copyfile(yolox, tmp_path / "model.onnx")
        base = [clip, f"--set=detector.model={model}", f"--set=embedder.model={osnet}"]
        assert track(*base)[0] == ""
        for setting, reused in {
            "tracker.birth_score=0.8": "detections and embeddings",
            "tracker.high_score=0.3": "detections",
        }.items():
            fresh = track(*base, "--set", setting, cache=False)[1]
            assert track(*base, "--set", setting) == (reused, fresh)
        assert len(read(tmp_path / "r.mcap")[-1].detections) >= 3
        with model.open("ab") as file:
            file.write(b"\x32\x01x")  # an ONNX doc_string
        assert track(*base)[0] == ""

    def test_a_latency_gives_one_result_with_a_cache_or_without(self, track, clip, yolox, osnet):
        base = [clip, f"--set=detector.model={yolox}", f"--set=embedder.model={osnet}"]
        late = track(*base, "--detector-latency=0.2", cache=False)[1]
        assert track(*base, "--detector-latency=0.2") == ("", late)
        assert track(*base, "--detector-latency=0.2") == ("detections and embeddings", late)
        assert track(*base)[1] == track(*base, cache=False)[1] != late

    def test_a_topics_classes_and_scale_are_saved_too(self, track, tmp_path):
        stamps = range(START, START + 5 * STEP, STEP)
        messages = [(DETECTOR, at, boxes(at, (0, "", "yak"), score=70.0)) for at in stamps]
        base = [write_file(tmp_path / "yaks.mcap", messages), *NO_MODELS, "--no-images"]
        fresh = track(*base)[1]
        assert track(*base) == ("detections and embeddings", fresh) and b"yak" in fresh
        assert track(*base, "--stride=2")[0] == track(*base, "--set=detector.classes=ox")[0] == ""

    def test_images_are_read_again_for_drawing(self, track, bag):
        fresh = track(bag, *NO_MODELS, "--overlay")[1]
        assert track(bag, *NO_MODELS, "--overlay") == ("detections and embeddings", fresh)

    def test_a_changed_input_or_a_damaged_file_is_not_reused(self, track, bag, tmp_path):
        fresh, before = track(bag, *NO_MODELS)[1], bag.stat()
        (saved,) = tmp_path.glob("saved/*.observations")
        saved.write_bytes(saved.read_bytes().replace(b"40.0", b"41.0"))
        assert track(bag, *NO_MODELS) == ("", fresh)
        widths = (np.float64(width).tobytes() for width in (40, 44))
        bag.write_bytes(bag.read_bytes().replace(*widths))
        os.utime(bag, ns=(before.st_atime_ns, before.st_mtime_ns))
        reused, changed = track(bag, *NO_MODELS)
        assert not reused and changed != fresh
