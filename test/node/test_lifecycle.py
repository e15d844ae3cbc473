from pathlib import Path

import pytest

pytest.importorskip("hat_tracker_ros.msg", reason="needs ROS 2 and the built package: scripts/test")

from local_ros import image_message, running_node
from model_helpers import HUB_EMBEDDER
from node_helpers import EVERY_FRAME, QUICK, change_state, ids, set_parameter

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("default_pipeline")]


def test_a_managed_node_cycles_with_no_leak_and_reuses_no_id(frames):
    with running_node([*QUICK, "node.autostart=false", "tracker.max_lost_seconds=3"]) as rig:
        rig.says("not tracking; next: ros2 lifecycle set /hat_tracker configure")
        assert "at most 1, got 5" in set_parameter(rig, "tracker.birth_score", 5).reason
        assert not set_parameter(rig, "tracker.birth_scor", 0.5).successful
        assert set_parameter(rig, "detector.classes", ["unicorn"]).successful
        assert not change_state(rig, "configure")
        rig.says("no class 'unicorn'")
        assert set_parameter(rig, "detector.classes", ["person"]).successful
        seen, used = set(), []
        for _ in range(6):
            assert change_state(rig, "configure") and change_state(rig, "activate")
            rig.start_camera()
            answer = ids(rig.ask(image_message(frames[0], 1)))
            assert answer and not answer & seen
            seen |= answer
            assert change_state(rig, "deactivate")
            rig.wait_until(lambda: rig.camera.get_subscription_count() == 0)
            assert change_state(rig, "cleanup")
            process = Path(f"/proc/{rig.process.pid}")
            held = (len(list((process / kind).iterdir())) for kind in ("task", "fd"))
            used.append((*held, rig.resident_megabytes()))
    threads, files, memory = zip(*used[1:], strict=True)
    assert threads[-1] <= threads[0] and files[-1] <= files[0] + 2
    assert memory[-1] < memory[0] + 60, memory  # the models take over 150 MB


def test_thresholds_and_classes_change_while_tracking(frames):
    def names(stamp):
        found = rig.ask(image_message(frames[0], stamp)).detections
        return {detection.results[0].hypothesis.class_id for detection in found}

    with running_node(["detector.classes=[person]", *EVERY_FRAME]) as rig:
        rig.start_camera()
        assert names(1) == {"person"}
        first = ids(rig.tracks[-1])
        for name, value, reason in (
            ("detector.classes", ["unicorn"], "no class 'unicorn'"),
            ("tracker.birth_score", 0.05, "low_score must be at most"),
            ("detector.input_size", 320, "read at configure"),
        ):
            assert reason in set_parameter(rig, name, value).reason
        assert set_parameter(rig, "detector.classes", ["*"]).successful
        assert names(1.1) | names(1.2) > {"person"} and ids(rig.tracks[-1]) > first
        for name in ("birth_score", "high_score", "low_score"):
            assert set_parameter(rig, f"tracker.{name}", 1).successful
        assert not names(1.3)


def test_a_first_start_shows_its_progress(tmp_path):
    settings, log = [f"inference.cache_dir={tmp_path}/cache"], tmp_path / "log"
    settings.append(f"embedder.model={HUB_EMBEDDER}")
    with log.open("w") as file, running_node(settings, ["image", "detections"], stderr=file) as rig:
        rig.start_camera()
    assert "exporting timm/" in log.read_text() and list(tmp_path.glob("cache/*.onnx"))
