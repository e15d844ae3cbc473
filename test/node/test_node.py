"""The installed node in its own process, over DDS on loopback."""

import subprocess
from functools import partial

import pytest

pytest.importorskip("hat_tracker_ros.msg", reason="needs ROS 2 and the built package: scripts/test")

from diagnostic_msgs.msg import DiagnosticStatus
from hat_tracker_ros.msg import Track

from local_ros import CAMERA_TOPIC, confine_to_loopback, image_message, node_command, running_node
from node_helpers import EVERY_FRAME, ids, repeating
from vision_msgs.msg import Detection2DArray

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("default_pipeline")]


@pytest.fixture
def rig():
    with running_node(EVERY_FRAME) as rig:
        yield rig
    assert rig.process.returncode == 0, "Ctrl-C should exit cleanly"


def test_real_frames_in_lasting_ids_out(rig, frames, default_pipeline):
    rig.start_camera()
    default_pipeline.start_over()
    for index, frame in enumerate(frames):
        image = image_message(frame, 1000 + index / 10)
        answer, expected = rig.ask(image), default_pipeline.process(frame, 1000 + index / 10)
        assert answer.header == rig.states[-1].header == image.header
        assert [int(detection.id) for detection in answer.detections] == expected.ids.tolist()
        for detection, box, score in zip(
            answer.detections, expected.boxes, expected.scores, strict=True
        ):
            centre, size = detection.bbox.center.position, detection.bbox
            corner = (centre.x - size.size_x / 2, centre.y - size.size_y / 2)
            assert corner == pytest.approx(box[:2], abs=0.5)
            assert detection.results[0].hypothesis.score == pytest.approx(score, abs=1e-3)
            assert detection.header == image.header

    assert len(rig.tracks) == len(frames)
    lasting = set.intersection(*map(ids, rig.tracks))
    walkers = [t for t in rig.states[-1].tracks if str(t.id) in lasting and t.class_id == "person"]
    assert len(walkers) >= 3
    assert all(t.state == Track.TRACKED and t.age == pytest.approx(1.4) for t in walkers)
    assert max(abs(t.velocity_x) for t in walkers) > 20
    values = rig.values()
    assert (values["frames_dropped_busy"], values["hat_active"]) == ("0", "True")
    assert values["detector_engine"] == default_pipeline.engines["detector"]
    assert float(values["detector_ms"]) <= float(values["arrival_to_publish_ms_p99"])
    assert values["stamp_to_publish_ms"] == "unknown"


def test_a_node_that_keeps_up_is_ok(frames, yolox):
    with running_node([f"detector.model={yolox}"]) as rig:
        rig.start_camera()
        feed = repeating(rig, partial(image_message, frames[0]), 1)
        assert rig.says("tracking", feed=feed)[:2] == (DiagnosticStatus.OK, "tracking")


def test_the_newest_frame_wins_and_every_frame_is_counted(rig, frames):
    rig.start_camera()
    images = [image_message(frames[0], 5 + index / 100) for index in range(40)]
    for image in images:
        rig.camera.publish(image)
        rig.spin_for(0.005)
    rig.wait_until(lambda: rig.tracks and rig.tracks[-1].header == images[-1].header)
    counts = rig.frame_counts()
    assert counts["processed"] == len(rig.tracks) < len(images)
    assert counts["dropped_busy"] == counts["received"] - counts["processed"] > 0


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("tracker.birth_score=2.0", "at most 1, got 2.0"),
        ("detector.modle=x", "did you mean detector.model?"),
        ("detector.model=absent.onnx", "absent.onnx is not a file"),
    ],
)
def test_a_bad_start_gives_one_line_and_a_failing_exit(setting, cause):
    confine_to_loopback()
    result = subprocess.run(node_command([setting]), capture_output=True, text=True, timeout=60)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and cause in line


@pytest.mark.parametrize("name", ["tracker", "bytessm", "bytessm_hat", "hat_appearance"])
def test_ros_reads_the_shipped_parameter_files(root, name):
    confine_to_loopback()
    command = [*node_command(), "--params-file", root / "config" / f"{name}.yaml"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        started = any(f"tracking {CAMERA_TOPIC}" in line for line in process.stderr)
        process.terminate()
    assert started and process.returncode == 0


def test_detection_arrays_are_the_real_vision_msgs_type(rig):
    def publishers():
        return rig.node.get_publishers_info_by_topic("/hat_tracker/tracks")

    rig.wait_until(publishers)
    if not hasattr(publishers()[0], "topic_type_hash"):
        pytest.skip("Humble has no type hashes")
    assert publishers()[0].topic_type == f"vision_msgs/msg/{Detection2DArray.__name__}"
    assert str(publishers()[0].topic_type_hash) == (
        "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
    )
