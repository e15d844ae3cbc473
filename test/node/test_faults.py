"""A node whose engine misbehaves, and one that is reset or stopped in the middle of a frame."""

from functools import partial

import pytest

pytest.importorskip("hat_tracker_ros.msg", reason="needs ROS 2 and the built package: scripts/test")

from diagnostic_msgs.msg import DiagnosticStatus
from std_srvs.srv import Trigger

from local_ros import image_message, running_node
from node_helpers import EVERY_FRAME, FAULTY_NODE, QUICK, change_state, ids, repeating

pytestmark = pytest.mark.slow


@pytest.fixture
def rig(fault, default_pipeline):
    with running_node([*QUICK, *EVERY_FRAME], program=FAULTY_NODE) as rig:
        rig.start_camera()
        yield rig
    assert rig.process.returncode == 0, "Ctrl-C should exit cleanly"


def hang(rig, fault, image):
    fault.write_text("hang")
    fault.with_name("hanging").unlink(missing_ok=True)
    rig.camera.publish(image)
    rig.wait_until(fault.with_name("hanging").exists)


@pytest.mark.usefixtures("default_pipeline")
def test_a_long_start_is_explained(fault):
    fault.write_text("hang")
    with running_node(QUICK, program=FAULTY_NODE) as rig:
        assert rig.says("`hat-tracker prepare` does this ahead")[0] == DiagnosticStatus.WARN


def test_failures_slowness_and_a_hang_are_explained_and_the_worker_lives_on(rig, fault, frames):
    fault.write_text("fail")
    feed = repeating(rig, partial(image_message, frames[0]), 1)
    level, *_ = rig.says("RuntimeError: out of memory; if it lasts", feed=feed)
    counts = rig.frame_counts()
    assert level == DiagnosticStatus.ERROR and counts["failed"] == counts["received"]
    fault.write_text("dawdle")
    level, message, _ = rig.says("its detector takes", feed=feed)
    assert level == DiagnosticStatus.WARN and "lower detector.input_size" in message
    assert rig.frame_counts()["processed"] == len(rig.tracks) > 0 and all(map(ids, rig.tracks))
    hang(rig, fault, image_message(frames[5], 30))
    assert rig.says("one frame has taken")[0] == DiagnosticStatus.ERROR


def test_nothing_old_is_published_after_a_reset_or_deactivate(rig, fault, frames):
    seen = ids(rig.ask(image_message(frames[0], 1)))
    for stamp, by_reset in ((2, True), (3, False)):
        hang(rig, fault, image_message(frames[0], stamp))
        if by_reset:
            assert rig.call(Trigger, "reset").success
        else:
            assert change_state(rig, "deactivate") and change_state(rig, "activate")
            rig.start_camera()
        rig.wait_until(lambda: not ids(rig.tracks[-1]) and len(rig.states) == len(rig.tracks))
        fault.write_text("")
        answer = rig.ask(image_message(frames[0], stamp + 0.5))
        assert answer.header.stamp.nanosec == 500_000_000
        assert ids(answer) and not ids(answer) & seen
        assert {str(track.id) for track in rig.states[-1].tracks} == ids(answer)
        seen |= ids(answer)
    assert (len(rig.tracks), rig.frame_counts()["dropped_reset"]) == (5, 2)


def test_advice_on_a_slow_detector_applies_to_it(fault, frames, yolox):
    fault.write_text("dawdle")
    with running_node(
        [f"detector.model={yolox}", "embedder.model=none"], program=FAULTY_NODE
    ) as rig:
        rig.start_camera()
        feed = repeating(rig, partial(image_message, frames[0]), 1)
        assert "input_size" not in rig.says("set detector.model to a smaller model", feed=feed)[1]
