"""Fit Fusion.return_weights, and score them with each video left out in turn.

Usage: python benchmarks/fit_identity.py
With returns turned off, every young track is compared with every lost one. A logistic regression
over several embedders then learns which pairs were one person.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from unittest import mock

import numpy as np
from sklearn.linear_model import LogisticRegression

from hat_tracker_ros.tracking.identity import returns
from hat_tracker_ros.tracking.identity.fusion import Fusion
from hat_tracker_ros.tracking.identity.memory import YOUNG_SECONDS
from hat_tracker_ros.training.footage import NOBODY, identities
from peer_trackers import run_job
from recorded import MIN_IOU, jobs, labels, run_ours, scores
from returns import alone, cells, trials
from runs import ours
from tables import print_heading, print_row

# Not the default itself, which knows these people.
EMBEDDERS = ("default, left out", "person ReID", "OSNet", "MobileNet")
NEVER = Fusion(return_odds=np.inf, exchange_odds=np.inf)
MIN_SHARE = 0.25  # pairs that are less alike teach nothing


def examples(job: dict, labelled: dict) -> list[list[float]]:
    """Rows of features, and then whether the pair is one person."""
    found, owners, real = [], defaultdict(Counter), returns.return_features
    numbers = {stamp: number for number, stamp, *_ in job["frames"]}

    def spy(table, memory, sums, rows, likeness, possible):
        features, stamp = (
            real(table, memory, sums, rows, likeness, possible),
            table.stamps[rows[0], 0],
        )
        people = identities(table.boxes[rows, 0], labelled[numbers[stamp]], MIN_IOU)
        is_young = (stamp - table.first_seen[rows] < YOUNG_SECONDS) & (people != NOBODY)
        for row, lost in np.argwhere(possible & is_young[:, None] & (likeness.shares > MIN_SHARE)):
            for owner, _ in owners[table.ids[lost]].most_common(1):
                found.extend([[*features[row, lost], people[row] == owner]] * int(owner != NOBODY))
        return features

    def watched(table, stamp, *recorded):
        tracks = update(table, stamp, *recorded)
        people = identities(tracks[:, :4], labelled[numbers[stamp]], MIN_IOU)
        for key, person in zip(tracks[:, 4], people, strict=True):
            owners[key][person] += 1
        return tracks

    update = ours(job, fusion=NEVER)
    with mock.patch.object(returns, "return_features", spy):
        run_job(lambda _: watched, job)
    return found


def fit(rows: list) -> Fusion:
    table = np.array(rows, float)
    model = LogisticRegression(C=10, fit_intercept=False, max_iter=1000).fit(
        table[:, :-1], table[:, -1]
    )
    return replace(Fusion(), return_weights=tuple(model.coef_[0].round(2).tolist()))


def main() -> None:
    by_video = {name: [] for name in labels()}
    labelled = {name: rows.scored_labels().by_frame() for name, rows in labels().items()}
    for embedder in EMBEDDERS:
        everyone = trials(embedder)[::2]
        for job in jobs(embedder) + everyone + alone(everyone):
            by_video[job["name"]] += examples(job, labelled[job["name"]])

    def without(left_out: str) -> Fusion:
        return fit([row for name, rows in by_video.items() if name != left_out for row in rows])

    print(without(""))
    fits = {name: without(name) for name in by_video}
    print_heading("each video left out", *by_video, "all", "strangers with a used ID", "own ID")
    for embedder in EMBEDDERS[:2]:
        given, gaps = jobs(embedder), trials(embedder)
        found = scores(given, [run_ours(job, fits[job["name"]]) for job in given])
        shares = cells(gaps, [run_ours(job, fits[job["name"]]) for job in gaps])
        print_row(embedder, *(row["HOTA"] for row in found.values()), *shares[:2])


if __name__ == "__main__":
    main()
