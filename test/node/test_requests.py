"""Any request in any state, and what subscribers hold after it."""

import itertools
import signal

import numpy as np
import pytest

pytest.importorskip("hat_tracker_ros.msg", reason="needs ROS 2 and the built package: scripts/test")

from diagnostic_msgs.msg import DiagnosticStatus
from hat_tracker_ros.msg import Track, TrackEvent
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.msg import Parameter, ParameterValue
from rcl_interfaces.srv import (
    DescribeParameters,
    GetParameters,
    GetParameterTypes,
    SetParameters,
    SetParametersAtomically,
)
from std_srvs.srv import Trigger

from local_ros import DETECTIONS_TOPIC, image_message, running_node
from node_helpers import EVERY_FRAME, change_state, ids, repeating, set_parameter, walkers
from vision_msgs.msg import Detection2DArray

pytestmark = pytest.mark.slow
VALID = {"active": {4, 7}, "inactive": {2, 3, 6}, "unconfigured": {1, 5}, "finalized": set()}
ODD_PARAMETERS = [
    Parameter(name=name, value=ParameterValue(type=kind, **value))
    for name in ("", "tracker", "tracker.birth_score", "use_sim_time", "cameras.rotation")
    for kind, value in ((99, {}), (5, {"byte_array_value": [b"x"]}), (3, {"double_value": np.nan}))
]


@pytest.fixture
def rig():
    with running_node(remapped=["detections"]) as rig:
        rig.camera = rig.publisher(Detection2DArray, DETECTIONS_TOPIC)
        yield rig


def test_what_is_not_valid_now_is_refused_in_every_state(rig):
    for state, step in zip(VALID, ("deactivate", "cleanup", "shutdown", "configure"), strict=True):
        for number in {*range(9), 10, 255} - VALID[state]:
            assert not rig.call(
                ChangeState, "change_state", transition=Transition(id=number)
            ).success
        for parameter in ODD_PARAMETERS:
            (result,) = rig.call(SetParameters, "set_parameters", parameters=[parameter]).results
            answer = rig.call(
                SetParametersAtomically, "set_parameters_atomically", parameters=[parameter]
            )
            assert not result.successful and not answer.result.successful, parameter
        for service, name in (
            (GetParameters, "get_parameters"),
            (GetParameterTypes, "get_parameter_types"),
            (DescribeParameters, "describe_parameters"),
        ):
            rig.call(service, name, names=["", "absent"])
        assert set_parameter(
            rig, "detector.input_size", 640
        ).successful  # as `ros2 param load` does
        assert rig.call(Trigger, "reset").success
        assert rig.call(GetState, "get_state").current_state.label == state
        assert change_state(rig, step) == (state != "finalized")
    rig.says("shut down")


@pytest.mark.parametrize("cause", ["reset", "deactivate", "shutdown", "Ctrl-C"])
def test_every_track_ends_once_and_subscribers_hold_no_box(cause, rig):
    events = rig.listen(TrackEvent, "events")
    rig.values()  # by now the node has matched it
    for stamp, lefts in ((1, (0, 200)), (1.1, (0, 200)), (1.2, (0,))):
        rig.ask(walkers(stamp, *lefts))
    if cause == "Ctrl-C":
        rig.process.send_signal(signal.SIGINT)
        rig.process.wait(30)
        for _ in range(20):
            rig.executor.spin_once(timeout_sec=0.1)
    else:
        assert rig.call(Trigger, "reset").success if cause == "reset" else change_state(rig, cause)
        assert rig.call(Trigger, "reset").success
        rig.values()
    born, ended = (TrackEvent.BORN, ""), (TrackEvent.ENDED, "reset")
    assert [(one.id, (one.kind, one.reason)) for one in events] == [
        (1, born),
        (2, born),
        (1, ended),
        (2, ended),
    ]
    assert len(rig.tracks) == len(rig.states) == 4 and not rig.tracks[-1].detections
    assert [(one.id, one.state) for one in rig.states[-1].tracks] == [
        (1, Track.ENDED),
        (2, Track.ENDED),
    ]


def test_a_filter_that_drops_every_box_is_named_and_so_is_a_detector_that_stops(rig):
    assert set_parameter(rig, "detector.classes", ["person"]).successful
    stamps = itertools.count(1)
    level, message, _ = rig.says(
        "no tracks", feed=lambda: rig.ask(walkers(next(stamps), 0, name="0"))
    )
    assert level == DiagnosticStatus.WARN and "['person'] left out" in message and "'0'" in message
    rig.says("; check the detector")


@pytest.mark.parametrize("settings", [[], EVERY_FRAME], ids=["live", "every frame"])
def test_tracks_end_behind_a_detector_that_is_silent_on_empty_frames(settings):
    image = np.random.default_rng(0).integers(0, 256, (300, 200, 3), np.uint8)
    settings = [*settings, "embedder.model=none", "tracker.max_lost_seconds=0.5"]
    with running_node(settings, ["image", "detections"]) as rig:
        rig.start_camera()
        detector = rig.publisher(Detection2DArray, DETECTIONS_TOPIC)

        def states():
            return [track.state for message in rig.states for track in message.tracks]

        for step in range(400):
            rig.camera.publish(image_message(image, 1 + step / 10))
            if step < 8:
                detector.publish(walkers(1 + step / 10, 50))
            rig.spin_for(0.05)
            if Track.ENDED in states():
                break
        assert [state for state, _ in itertools.groupby(states())] == [
            Track.TRACKED,
            Track.LOST,
            Track.ENDED,
        ]
        assert not ids(rig.tracks[-1])
        feed = repeating(rig, lambda stamp: image_message(image, stamp), 50)
        assert (
            "publishes on empty frames too"
            in rig.says("the detector has given nothing", feed=feed)[1]
        )


def test_at_the_end_of_its_input_the_node_works_off_its_queue_and_exits(frames, yolox):
    settings = [f"detector.model={yolox}", "embedder.model=none", "node.queue_size=50"]
    with running_node([*settings, "cameras.rotation=[180]"]) as rig:
        rig.start_camera()
        for index, image in enumerate(frames[:10]):
            rig.camera.publish(image_message(image[::-1, ::-1], 1 + index / 10))
        rig.process.send_signal(signal.SIGUSR1)
        while rig.process.poll() is None:
            rig.executor.spin_once(timeout_sec=0.1)
    assert rig.process.returncode == 0 and len(rig.tracks) == 10 and len(ids(rig.tracks[-1])) >= 3
    # The people walk in the upper half of the upright image.
    assert all(one.bbox.center.position.y > 576 / 2 for one in rig.tracks[-1].detections)
