"""The node behind another detector, and with every kind of stamp."""

import time

import pytest

pytest.importorskip("hat_tracker_ros.msg", reason="needs ROS 2 and the built package: scripts/test")

from hat_tracker_ros.msg import Track
from rosgraph_msgs.msg import Clock

from local_ros import DETECTIONS_TOPIC, detections_message, header, image_message, running_node
from node_helpers import EVERY_FRAME, ids, repeating, set_parameter, walkers
from vision_msgs.msg import Detection2DArray

pytestmark = pytest.mark.slow


def boxes_only(*settings):
    # These models could not be loaded, so starting shows that none is.
    absent = ["detector.model=absent.onnx", "embedder.model=absent.onnx"]
    return running_node([*absent, *settings], remapped=["detections"])


@pytest.fixture
def rig():
    with boxes_only() as rig:
        rig.camera = rig.publisher(Detection2DArray, DETECTIONS_TOPIC)
        yield rig


def test_names_and_scores_pass_through(rig):
    for step in range(5):
        found = [((0, 0, 50, 90), "Gabelstapler №1", 87), ((300, 0, 350, 90), "7", 64)]
        answer = rig.ask(detections_message([*found, ((600, 0, 650, 90), "7", 12)], 1 + step / 10))
        hypotheses = [detection.results[0].hypothesis for detection in answer.detections]
        assert [(h.class_id, h.score) for h in hypotheses] == [row[1:] for row in found]
        assert ids(answer) == {"1", "2"}
    assert set_parameter(rig, "detector.classes", ["7"]).successful
    assert ids(rig.ask(detections_message(found, 1.5))) == {"2"}

    assert not rig.ask(walkers(1.6)).detections
    assert [track.state for track in rig.states[-1].tracks] == [Track.LOST] * 2
    assert not rig.ask(walkers(1.7, float("nan"), float("inf"), name="7")).detections
    crowd = repeating(rig, lambda stamp: walkers(stamp, *range(2501)), 1.8)
    values = rig.says("2,501 detections in one frame are over the limit", feed=crowd)[2]
    assert (values["boxes_skipped"], values["detector_engine"]) == ("2", "none")


def test_stamps_that_are_late_repeated_rewound_far_ahead_or_missing(rig):
    def seen(*stamps):
        return [ids(rig.ask(walkers(stamp, 0))) for stamp in stamps][-1]

    year = 365 * 86400
    assert seen(100, 100.1, 100.1, 100.2) == {"1"}
    rig.camera.publish(walkers(100.15, 0))
    assert seen(100.3, 100 + year, 100.4, 100.5) == {"1"}
    assert seen(100.6 + year, 100.7 + year) == {"1"}
    assert seen(60 + year) == {"2"}
    assert seen(120 + year, 120.1 + year) == {"3"}
    assert seen(0, 0, 0) == {"3"}
    values = rig.says("since there are no stamps; set header.stamp", feed=lambda: seen(0))[2]
    counted = [values[key] for key in ("frames_rejected_late", "clock_jumps", "time_rewinds")]
    assert counted == ["1", "3", "1"]


def test_simulated_time_measures_latency_and_times_unstamped_frames():
    with boxes_only("use_sim_time=true") as rig:
        rig.status()  # it speaks with no clock
        rig.camera = rig.publisher(Detection2DArray, DETECTIONS_TOPIC)
        clock = rig.node.create_publisher(Clock, "/clock", 1)

        def set_clock(seconds):
            message = Clock(clock=header(seconds).stamp)
            rig.wait_until(
                lambda: clock.publish(message) or rig.diagnostics[-1].header.stamp == message.clock
            )

        set_clock(50.25)
        rig.ask(walkers(50, 0))
        assert float(rig.values()["stamp_to_publish_ms"]) == 250
        set_clock(51.25)
        rig.ask(walkers(0, 0))
        assert rig.states[-1].tracks[0].age == pytest.approx(1)


@pytest.mark.usefixtures("default_pipeline")
def test_images_are_paired_by_stamp_and_give_appearance(frames, default_pipeline):
    default_pipeline.start_over()
    tracks = default_pipeline.process(frames[0], 0)
    found = [(box, "thing", 0.9) for box in tracks.boxes]
    with running_node(["detector.model=absent.onnx", *EVERY_FRAME], ["image", "detections"]) as rig:
        rig.start_camera()
        detector, start = rig.publisher(Detection2DArray, DETECTIONS_TOPIC), time.time()
        for index in range(3):
            rig.camera.publish(image_message(frames[index], start + index / 10))
            rig.spin_for(0.05)
        for index in range(8):  # the detector is three frames behind
            answer = rig.ask(detections_message(found, start + index / 10), detector)
            rig.camera.publish(image_message(frames[index + 3], start + (index + 3) / 10))
            rig.spin_for(0.05)
        values = rig.values()
        assert (values["hat_active"], values["frames_without_image"]) == ("True", "0")

        unpaired = detections_message(found, start + 1.05)
        assert ids(rig.ask(unpaired, detector)) == ids(answer)
        rig.says("has their stamp (off by 0.050 s)", feed=lambda: rig.ask(unpaired, detector))
