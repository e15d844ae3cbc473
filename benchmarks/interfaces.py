"""One sequence through the library, the command, the node and the peer.

Each function gives the seconds between finished frames, so start-up and the first are left out.
"""

import contextlib
import io
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

from common import OSNET, PEOPLE, run_peer
from hat_tracker_ros.cli.main import main
from hat_tracker_ros.config import DetectorConfig
from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import Sequence, format_rows
from hat_tracker_ros.offline.sources import open_sequence
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.stream.engine import CameraEngine
from hat_tracker_ros.vision.detectors.detr import DetrLayout

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "support"))
from local_ros import DETECTIONS_TOPIC, detections_message, image_message, running_node
from vision_msgs.msg import Detection2DArray


class Task(NamedTuple):
    sequence: Sequence
    selection: Selection
    out: Path  # for MOTChallenge rows; the node writes none
    settings: tuple[str, ...] = ()

    def frames(self):
        return open_sequence(self.sequence, self.selection).frames


def time_peer(task: Task, python: str):
    from huggingface_hub import snapshot_download  # once our package has turned its telemetry off

    sequence, detector = task.sequence, DetectorConfig()
    numbers = task.selection.frame_numbers(sequence.length)
    job = {
        "model": snapshot_download(detector.model, allow_patterns=["*.json", "*.safetensors"]),
        "detections": str(sequence.detections_path) if task.selection.detections else None,
        "input_size": detector.input_size,
        "own_scores": DetrLayout.score_scale.own,
        "common_scores": DetrLayout.score_scale.common,
        "osnet": str(OSNET),
        "video": str(sequence.video_path),
        "first": numbers[0],
        "last": numbers[-1],
        "out": str(task.out),
    }
    output = run_peer(python, "peer_pipeline.py", json.dumps(job))
    return np.array(json.loads(output.splitlines()[-1])[1:])


def time_library(task: Task):
    """A plain loop: decode, process, write."""
    config, finished = load_config(None, [PEOPLE, *task.settings]), []
    pipeline = Pipeline(config, detect=not task.selection.detections)
    with task.out.open("w") as file:
        for frame in task.frames():
            tracks = pipeline.process(frame.image, frame.stamp, frame.detections)
            file.write(format_rows(frame.number, tracks))
            finished.append(time.perf_counter())
    return np.diff(finished)


def time_command(task: Task):
    arguments = ["track", str(task.sequence.folder), "--out", str(task.out)]
    arguments += [f"--set={setting}" for setting in (PEOPLE, *task.settings)]
    arguments += ["--second-half"] * task.selection.second_half
    arguments += ["--detections"] * task.selection.detections
    finished, track = [], CameraEngine.update

    def timed(*given):
        tracks = track(*given)
        finished.append(time.perf_counter())
        return tracks

    with (
        mock.patch.object(CameraEngine, "update", timed),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        assert main(arguments) == 0
    return np.diff(finished)


def time_node(task: Task):
    """From publishing a frame to hearing its tracks. The next follows then, so none is dropped."""
    topics, seconds = ["image", "detections"][: 1 + task.selection.detections], []
    settings = [PEOPLE, "node.queue_size=2", *task.settings]  # every frame is detected
    with running_node(settings, topics, stderr=subprocess.DEVNULL) as rig:
        rig.start_camera()
        rig.stop_listening(rig.states)
        if task.selection.detections:
            detector = rig.publisher(Detection2DArray, DETECTIONS_TOPIC)
        for frame in task.frames():
            inputs = [(rig.camera, image_message(frame.image, 1 + frame.stamp))]
            if (found := frame.detections) is not None:
                rows = zip(found.boxes, ["person"] * len(found), found.scores, strict=True)
                inputs.append((detector, detections_message(rows, 1 + frame.stamp)))
            started = time.perf_counter()
            for publisher, message in inputs:
                publisher.publish(message)
            rig.wait_until(lambda: rig.tracks)
            seconds.append(time.perf_counter() - started)
            rig.tracks.clear()
    return np.array(seconds[1:])


def milliseconds(seconds) -> str:
    """The mean, and the 99th percentile in brackets."""
    return f"{1000 * np.mean(seconds):.1f} ({1000 * np.percentile(seconds, 99):.0f})"
