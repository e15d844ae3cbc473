"""Accuracy on public detections, with no images, beside the peers, in one run.

Usage: python benchmarks/boxes_only.py [PEER_PYTHON]
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from common import DATA, boxes_only_splits, rows_of, score
from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.evaluation.metrics import COMBINED, evaluate
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import Rows, find_sequences, read_labels
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.tracking import TrackerConfig
from peer_trackers import PEERS, run_job
from runs import boxes_job, ours, run_theirs
from tables import print_heading, print_row

BYTESSM = Path(__file__).parents[1] / "config" / "bytessm.yaml"


def make_jobs(seed: int = 0) -> list[dict]:
    random, splits = np.random.default_rng(seed), boxes_only_splits()
    columns = [(name, *split, 1) for name, split in splits.items()]
    columns += [(f"{name}, random third", *splits[name], 1 / 3) for name in ("dance", "mot17")]
    return [
        boxes_job(sequence, selection, kept_share, random) | {"column": column}
        for column, sequences, selection, kept_share in columns
        for sequence in sequences
    ]


OURS = {
    "**defaults**": ours,
    "synthetic weights": partial(ours, config=TrackerConfig(weights="synthetic")),
    "defaults, scores squared": partial(ours, rescore=np.square),
    "defaults, scores all 1 (cut at 0.5)": partial(ours, rescore=np.round),
    "ByteSSM preset": partial(ours, config=load_config(BYTESSM).tracker),
}


def report(name: str, jobs: list[dict], labels: dict[str, Rows], results: list) -> None:
    runs = {}
    for job, (rows, _) in zip(jobs, results, strict=True):
        run = (rows_of(rows), labels[job["labels"]], [frame[0] for frame in job["frames"]])
        runs.setdefault(job["column"], {})[job["labels"]] = run
    print_row(name, *(evaluate(column)[COMBINED]["HOTA"] for column in runs.values()))


def main() -> None:
    jobs = make_jobs()
    labels = {path: read_labels(Path(path))[0] for path in {job["labels"] for job in jobs}}
    columns = dict.fromkeys(job["column"] for job in jobs)
    print_heading("HOTA", *columns)
    for name, make_update in OURS.items():
        report(name, jobs, labels, [run_job(make_update, job) for job in jobs])
    for name in PEERS if len(sys.argv) > 1 else ():
        report(name, jobs, labels, run_theirs("peer_trackers.py", name, jobs))

    print_heading("the defaults on other draws", *list(columns)[-2:])
    for seed in range(1, 5):
        thirds = [job for job in make_jobs(seed) if "random" in job["column"]]
        report(f"seed {seed}", thirds, labels, [run_job(ours, job) for job in thirds])

    pipeline = Pipeline(load_config(BYTESSM), detect=False, embed=False)
    everything = find_sequences(DATA / "dancetrack-val")
    hota = score(pipeline, everything, Selection(detections=True, images=False))["HOTA"]
    print(f"\nByteSSM preset on all of dancetrack-val: {hota:.1f} HOTA")


if __name__ == "__main__":
    main()
