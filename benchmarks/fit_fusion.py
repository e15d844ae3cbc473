"""Fit the constants in tracking/fusion.py, and score the fit with each video left out in turn.

Usage: python benchmarks/fit_fusion.py
Random candidates are scored on each video, and a fit is the mean of the best few. Scores are kept
in build/recorded/fusion.json; delete it after changing the tracker.
"""

import json
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from hat_tracker_ros.tracking.identity.fusion import Fusion
from recorded import FOLDER, STRIDES, jobs, run_ours, score_ours, scores
from returns import outcomes, trials, with_few
from tables import print_heading, print_row

CANDIDATES, BEST = 80, 8
RANGES = {
    "raw_weight": (0.1, 0.9),
    "hat_weight": (0.5, 1.7),
    "border": (0.42, 0.62),
    "drift": (0, 0.2),
    "odds_per_track": (0.4, 1.6),
    "hidden_share": (0.7, 2),
    "min_clarity": (0.55, 0.9),
    "lone_border": (1.5, 2.6),
    "link_weight": (0.3, 1.3),
    "distance_odds": (1, 5),
    "return_odds": (0.5, 4),
    "stranger_odds": (-3, 0),
    "exchange_odds": (3, 9),
    "patience": (0.51, 0.9),
}
WRONG_MERGE = 3  # right returns that one wrong one cancels
POINTS_FOR_RETURNS = 5  # of HOTA, if everyone got their ID back


def merits(constants: dict[str, float]) -> list[float]:
    """For each video: HOTA in colour and grey, plus a reward for returns after 5 s."""
    fusion, hotas = Fusion(**constants), []
    for given in (jobs(), jobs(stride=3), jobs(grey=True, stride=3)):
        found = score_ours(given, fusion)
        hotas.append([found[job["name"]]["HOTA"] for job in given])
    rewards = []
    for job in jobs(stride=3):
        given = trials([job], 5, spacing=4)
        given += with_few(given, 1) + with_few(given, 2)
        counts = sum((outcomes(trial, run_ours(trial, fusion)) for trial in given), Counter())
        wrong = counts["somebody else's"] + counts["stranger, used ID"]
        people = counts["own ID"] + counts["new ID"] + 5
        rewards.append(POINTS_FOR_RETURNS * (counts["own ID"] - WRONG_MERGE * wrong) / people)
    return (np.average(hotas, 0, [2, 1, 1]) + rewards).tolist()


def main() -> None:
    lowest, highest = np.transpose(list(RANGES.values()))
    values = np.random.default_rng(0).uniform(lowest, highest, (CANDIDATES, len(RANGES)))
    path = FOLDER / "fusion.json"
    if not path.exists():
        jobs(), jobs(grey=True)  # recorded once, not by each worker
        with ProcessPoolExecutor() as pool:
            candidates = [dict(zip(RANGES, row, strict=True)) for row in values]
            path.write_text(json.dumps(list(pool.map(merits, candidates))))
    merit = np.array(json.loads(path.read_text()))
    sizes = np.sqrt([sum(len(frame[2]) for frame in job["frames"]) for job in jobs()])

    def fit(weights) -> Fusion:
        mean = values[np.argsort(merit @ weights)[-BEST:]].mean(axis=0)
        return Fusion(**dict(zip(RANGES, mean.round(2).tolist(), strict=True)))

    print(fit(sizes))
    left_out = [fit(sizes * others) for others in 1 - np.eye(len(sizes))]
    print_heading("HOTA", *(job["name"] for job in jobs()), "all")
    for stride in STRIDES:
        given = jobs(stride=stride)
        for name, fits in (("fitted on all", [fit(sizes)] * len(sizes)), ("left out", left_out)):
            found = scores(given, list(map(run_ours, given, fits)))
            print_row(f"stride {stride}, {name}", *(row["HOTA"] for row in found.values()))


if __name__ == "__main__":
    main()
