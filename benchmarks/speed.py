"""Video to tracks through the library, the command and the node, beside the peer, in one run.

Usage: python benchmarks/speed.py PEER_PYTHON
Every frame is detected. Start-up and each run's first frame are left out, except that the
command's own figure includes its first frame.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from common import DATA, OSNET, PEOPLE, machine, print_heading, print_row, run_peer
from hat_tracker_ros.config import DetectorConfig
from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.offline.evaluation import COMBINED, evaluate
from hat_tracker_ros.offline.motchallenge import Sequence, format_rows, read_rows
from hat_tracker_ros.offline.sources import Selection, open_sequence
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.vision.layouts import DetrLayout

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "support"))
from local_ros import image_message, running_node

INPUTS = (("mot15/TUD-Stadtmitte", Selection()), ("mot17/MOT17-09", Selection(second_half=True)))


def time_peer(sequence: Sequence, selection: Selection, out: Path) -> list[float]:
    from huggingface_hub import snapshot_download  # once our package has turned its telemetry off

    numbers, detector = selection.frame_numbers(sequence.length), DetectorConfig()
    job = {
        "model": snapshot_download(detector.model, allow_patterns=["*.json", "*.safetensors"]),
        "input_size": detector.input_size,
        "own_scores": DetrLayout.score_scale.own,
        "common_scores": DetrLayout.score_scale.common,
        "osnet": str(OSNET),
        "video": str(sequence.video_path),
        "first": numbers[0],
        "last": numbers[-1],
        "out": str(out),
    }
    output = run_peer(sys.argv[1], "peer_pipeline.py", json.dumps(job))
    return json.loads(output.splitlines()[-1])[1:]


def time_library(pipeline: Pipeline, sequence: Sequence, selection: Selection, out: Path):
    finished = []
    with out.open("w") as file:
        for frame in open_sequence(sequence, selection).frames:
            file.write(format_rows(frame.number, pipeline.process(frame.image, frame.stamp)))
            finished.append(time.perf_counter())
    return np.diff(finished)


def time_command(sequence: Sequence, selection: Selection, out: Path) -> list[float]:
    command = ["hat-tracker", "track", sequence.folder, "--set", PEOPLE, "--out", out]
    command += ["--second-half"] * selection.second_half
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    return [1 / float(re.search(r"([\d.]+) frames/s", result.stdout)[1])]


def time_node(sequence: Sequence, selection: Selection) -> list[float]:
    """Decode a frame, publish it and wait for its answer, so that none is dropped."""
    finished = []
    with running_node([PEOPLE], stderr=subprocess.DEVNULL) as rig:
        rig.start_camera()
        for frame in open_sequence(sequence, selection).frames:
            rig.camera.publish(image_message(frame.image, 1 + frame.stamp))
            rig.wait_until(lambda: len(rig.tracks) > len(finished))
            finished.append(time.perf_counter())
    return np.diff(finished)


def compare(sequence: Sequence, selection: Selection, out: Path) -> None:
    def report(name: str, seconds, scored: bool = True) -> None:
        run = (read_rows(out), sequence.labels(), selection.frame_numbers(sequence.length))
        hota = evaluate({name: run})[COMBINED]["HOTA"] if scored else ""
        slowest = f"{1000 * np.percentile(seconds, 99):.0f}" if len(seconds) > 1 else ""
        ratio = f"{np.mean(peer) / np.mean(seconds):.2f}x"
        print_row(name, float(1 / np.mean(seconds)), ratio, slowest, hota)

    print_heading(sequence.name, "frames/s", "against the peer", "99th percentile, ms", "HOTA")
    peer = time_peer(sequence, selection, out)
    report("peer: eager PyTorch f32, OSNet, BoT-SORT", peer)
    for setting in ("precision=auto", "precision=f32", "backend=onnxruntime"):
        pipeline = Pipeline(load_config(None, [PEOPLE, f"inference.{setting}"]))
        seconds = time_library(pipeline, sequence, selection, out)
        report(f"library, {pipeline.engines['detector']}", seconds)
    report("command, defaults", time_command(sequence, selection, out))
    report("node, defaults", time_node(sequence, selection), scored=False)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        for name, selection in INPUTS:
            compare(Sequence.open(DATA / name), selection, Path(scratch) / "results.txt")
