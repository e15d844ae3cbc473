"""Following each person of the five videos: staying on them, and finding them again.

Usage: python benchmarks/fit_target.py; python benchmarks/following.py [EMBEDDER]...
All but the default's rows use weights that were fitted without the video.
"""

import sys

import numpy as np

from fit_target import left_out
from hat_tracker_ros.tracking.identity.fusion import Fusion
from locks import (
    ON,
    Chooser,
    Trial,
    absence_cells,
    absences,
    all_at_once,
    labels_of,
    lock_cells,
)
from recorded import jobs
from runs import ours
from tables import print_heading, print_row

EMBEDDERS = ("default", "default, left out", "person ReID")
AWAY = 300  # seconds
BINS = (0.6, 0.85, 0.95, 0.99, 1)


def by_id(job: dict) -> list[Trial]:
    """What a program gets that goes by the track's ID."""
    update, chooser, trials = ours(job), Chooser(job), []
    for index, frame in enumerate(job["frames"]):
        tracks = update(frame[2], frame[1], *frame[3:])
        for trial in trials:
            box = next(iter(tracks[tracks[:, 4] == trial.track_id, :4]), None)
            trial.note(frame[1], labels_of(job, frame), box, 1)
        trials += chooser.new_trials(index, tracks)
    return [trial for trial in trials if trial.seen]


def with_follow(job: dict, chosen: Trial) -> Trial:
    """One lock in a run of its own, through `Tracker.follow`."""
    update, trial = ours(job), Trial(chosen.person, chosen.frame, chosen.track_id)
    for index, frame in enumerate(job["frames"]):
        update(frame[2], frame[1], *frame[3:])
        if index == trial.frame:
            update.tracker.follow(trial.track_id)
        elif index > trial.frame:
            target = update.tracker.target()
            trial.note(frame[1], labels_of(job, frame), target.box, target.confidence)
    return trial


def calibration(trials: list[Trial]) -> list[str]:
    _, overlaps, _, confidence = np.transpose([row for trial in trials for row in trial.seen])
    bins, has_box = np.digitize(confidence, BINS), ~np.isnan(overlaps)
    return [
        f"{confidence[rows].mean():.1%}; {np.mean(overlaps[rows] > ON):.1%} ({rows.sum()})"
        for rows in (has_box & (bins == index) for index in range(1, len(BINS)))
    ]


def main() -> None:
    print_heading("%", "on the person", "locks that jump", "found again", "a stranger taken")
    confidences = {}
    for embedder in sys.argv[1:] or EMBEDDERS:

        def run(job: dict, embedder=embedder) -> list[Trial]:
            return all_at_once(job, Fusion() if embedder == "default" else left_out(job["name"]))

        trials = [trial for job in jobs(embedder) for trial in run(job)]
        away = [(job, run(job)) for job in absences(embedder, AWAY)]
        print_row(embedder, *lock_cells(trials), *absence_cells(away))
        confidences[embedder] = calibration(trials)
        if embedder == "default":
            chosen = [(job, trial) for job in jobs() for trial in by_id(job)]
            print_row("going by the ID", *lock_cells([trial for _, trial in chosen]), "", "")
            print_row("each lock alone", *lock_cells([with_follow(*one) for one in chosen]), "", "")
    print_heading("confidence; right (boxes)", *(f"to {edge}" for edge in BINS[1:]))
    for embedder, cells in confidences.items():
        print_row(embedder, *cells)


if __name__ == "__main__":
    main()
