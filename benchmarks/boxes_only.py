"""Accuracy and speed on public detections, with no images, beside the peers, in one run.

Usage: python benchmarks/boxes_only.py [PEER_PYTHON]
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from common import DATA, boxes_only_splits, print_heading, print_row, rows_of, run_peer, score
from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.offline.evaluation import COMBINED, evaluate
from hat_tracker_ros.offline.motchallenge import Rows, find_sequences, read_rows
from hat_tracker_ros.offline.sources import Selection, open_sequence
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.tracking import Detections, Tracker, TrackerConfig
from peer_trackers import PEERS, run_job

BYTESSM = Path(__file__).parents[1] / "config" / "bytessm.yaml"


def make_jobs(seed: int = 0) -> list[dict]:
    random, splits, jobs = np.random.default_rng(seed), boxes_only_splits(), []
    columns = [(name, *split, 1) for name, split in splits.items()]
    columns += [(f"{name}, random third", *splits[name], 1 / 3) for name in ("dance", "mot17")]
    for column, sequences, selection, kept_share in columns:
        for sequence in sequences:
            frames = []
            for frame in open_sequence(sequence, selection).frames:
                if random.random() < kept_share:
                    found = frame.detections
                    table = np.column_stack([found.boxes, found.scores, found.class_ids])
                    frames.append((frame.number, frame.stamp, table.tolist()))
            jobs.append(
                {
                    "column": column,
                    "labels": str(sequence.labels_path),
                    "frame_rate": sequence.frame_rate * kept_share / selection.stride,
                    "skips": selection.stride > 1 or kept_share < 1,
                    "frames": frames,
                }
            )
    return jobs


def ours(config, _job, rescore=lambda scores: scores):
    tracker = Tracker(config)

    def update(table, stamp):
        tracks = tracker.update(Detections(table[:, :4], rescore(table[:, 4])), stamp)
        return np.column_stack([tracks.boxes, tracks.ids])

    return update


OURS = {
    "**defaults**": partial(ours, TrackerConfig()),
    "synthetic weights": partial(ours, TrackerConfig(weights="synthetic")),
    "defaults, scores squared": partial(ours, TrackerConfig(), rescore=np.square),
    "defaults, scores all 1 (cut at 0.5)": partial(ours, TrackerConfig(), rescore=np.round),
    "ByteSSM preset": partial(ours, load_config(BYTESSM).tracker),
}


def report(name: str, jobs: list[dict], labels: dict[str, Rows], results: list) -> None:
    runs, seconds = {}, {}
    for job, (rows, times) in zip(jobs, results, strict=True):
        run = (rows_of(rows), labels[job["labels"]], [frame[0] for frame in job["frames"]])
        runs.setdefault(job["column"], {})[job["labels"]] = run
        seconds.setdefault(job["column"], []).extend(times)
    hotas = [evaluate(column)[COMBINED]["HOTA"] for column in runs.values()]
    timed = (1000 * np.array(seconds[column]) for column in ("dance", "mot17") if column in seconds)
    print_row(name, *hotas, *(f"{ms.mean():.2f} ({np.percentile(ms, 99):.2f})" for ms in timed))


def main() -> None:
    jobs = make_jobs()
    labels = {path: read_rows(Path(path)) for path in {job["labels"] for job in jobs}}
    columns = dict.fromkeys(job["column"] for job in jobs)
    print_heading("HOTA", *columns, "ms, dance", "ms, mot17")
    for name, make_update in OURS.items():
        report(name, jobs, labels, [run_job(make_update, job) for job in jobs])
    with tempfile.TemporaryDirectory() as scratch:
        given, taken = Path(scratch) / "jobs.json", Path(scratch) / "results.json"
        given.write_text(json.dumps(jobs))
        for name in PEERS if len(sys.argv) > 1 else ():
            run_peer(sys.argv[1], "peer_trackers.py", name, given, taken)
            report(name, jobs, labels, json.loads(taken.read_text()))

    print_heading("the defaults on other draws", *list(columns)[-2:])
    for seed in range(1, 5):
        thirds = [job for job in make_jobs(seed) if "random" in job["column"]]
        report(f"seed {seed}", thirds, labels, [run_job(OURS["**defaults**"], j) for j in thirds])

    pipeline = Pipeline(load_config(BYTESSM), detect=False, embed=False)
    everything = find_sequences(DATA / "dancetrack-val")
    hota = score(pipeline, everything, Selection(detections=True, images=False))["HOTA"]
    print(f"\nByteSSM preset on all of dancetrack-val: {hota:.1f} HOTA")


if __name__ == "__main__":
    main()
