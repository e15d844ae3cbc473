"""What the benchmarks share."""

import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from hat_tracker_ros.evaluation.metrics import COMBINED, evaluate
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import (
    Rows,
    Sequence,
    find_sequences,
    format_rows,
    read_rows,
)
from hat_tracker_ros.offline.sources import open_sequence
from hat_tracker_ros.pipeline import Pipeline

SHARED = Path(os.environ.get("HAT_TRACKER_DATA", Path(__file__).parents[2] / "shared"))
DATA = SHARED / "data"
YOLOX_NANO = SHARED / "models" / "yolox_nano.onnx"
OSNET = SHARED / "models" / "osnet_x0_25_msmt17.onnx"
PERSON_REID = SHARED / "models" / "person_reid_0287.onnx"
PEOPLE = "detector.classes=[person]"

if not DATA.is_dir():
    sys.exit(f"{DATA} is missing: set HAT_TRACKER_DATA (docs/benchmarks.md)")


def boxes_only_splits() -> dict[str, tuple[list[Sequence], Selection]]:
    """The reporting splits."""
    dance, mot17 = find_sequences(DATA / "dancetrack-val")[1::2], find_sequences(DATA / "mot17")
    return {
        name: (sequences, Selection(stride, sequences is mot17, detections=True, images=False))
        for name, sequences, stride in (
            ("dance", dance, 1),
            ("dance, stride 4", dance, 4),
            ("mot17", mot17, 1),
            ("mot17, stride 6", mot17, 6),
        )
    }


def five_videos() -> list[Sequence]:
    sequences = find_sequences(DATA / "mot15") + find_sequences(DATA / "mot17")
    return [sequence for sequence in sequences if sequence.video_path.exists()]


def true_labels(sequence: Sequence) -> Rows:
    """The labels, with one ID for a person who leaves and comes back."""
    labels, path = sequence.labels(), sequence.folder / "same-person.txt"
    for line in path.read_text().splitlines() if path.exists() else ():
        if ids := [int(word) for word in line.partition("#")[0].split()]:
            labels.ids[np.isin(labels.ids, ids)] = ids[0]
    return labels


def true_hota(results: dict[str, Rows]) -> dict[str, float]:
    """Of each of the five videos that has results, and of those together."""
    videos = [video for video in five_videos() if video.name in results]
    runs = {v.name: (results[v.name], true_labels(v), range(1, v.length + 1)) for v in videos}
    return {name: scores["HOTA"] for name, scores in evaluate(runs).items()}


def rows_of(tracked: list) -> Rows:
    """From rows of frame, x1, y1, x2, y2, ID."""
    table, ones = np.reshape(tracked, (-1, 6)), np.ones(len(tracked), int)
    return Rows(table[:, 0].astype(int), table[:, 5].astype(int), table[:, 1:5], ones, ones)


def score(pipeline: Pipeline, sequences: list[Sequence], selection: Selection) -> dict[str, float]:
    """Track the sequences as `hat-tracker track` does, and score them together."""
    runs = {}
    for sequence in sequences:
        pipeline.start_over()
        with tempfile.NamedTemporaryFile("w") as results:
            for frame in open_sequence(sequence, selection).frames:
                tracks = pipeline.process(frame.image, frame.stamp, frame.detections)
                results.write(format_rows(frame.number, tracks))
            results.flush()
            frames = selection.frame_numbers(sequence.length)
            runs[sequence.name] = (read_rows(Path(results.name)), sequence.labels(), frames)
    return evaluate(runs)[COMBINED]


def run_peer(python: str, script: str, *arguments: object) -> str:
    """Run a script in the peers' environment, with no network, since their libraries call home."""
    command = ["unshare", "--map-root-user", "--net", python, "-I", Path(__file__).parent / script]
    offline = {"HF_HUB_OFFLINE": "1", "YOLO_OFFLINE": "1", "ORT_DISABLE_TELEMETRY": "1"}
    result = subprocess.run(
        [*command, *arguments], env=os.environ | offline, capture_output=True, text=True
    )
    if result.returncode:
        sys.exit(result.stderr)
    return result.stdout


def machine() -> str:
    return f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores"
