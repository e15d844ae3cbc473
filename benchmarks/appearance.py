"""What appearance and camera motion are worth on the five videos, and what HAT gives the peers.

Usage: python benchmarks/appearance.py [PEER_PYTHON]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.evaluation.metrics import COMBINED
from peer_appearance import PEERS
from recorded import EMBEDDERS, STRIDES, jobs, run_peer_on, score_ours, scores
from tables import print_heading, print_row

LOOKS = [(embedder, grey) for embedder in EMBEDDERS for grey in (False, True)]
KINDS = {"no appearance": {"appearance_weight": 0}, "raw cosine": {"hat_alpha": 0}, "HAT": {}}
ABLATIONS = [
    *({"hat_history": history} for history in (10, 20, 120)),
    *({"hat_decay": decay} for decay in (0.6, 1.0)),
    *({"hat_alpha": alpha} for alpha in (0.6, 1.0)),
    {"hat_refit": 0},
]
OURS_ALONE = [{"memory_seconds": 0}, {"camera_motion": False}]


def hotas(embedder: str, grey: bool, settings: dict) -> list[dict[str, float]]:
    """For each stride, of each video and of all."""
    found = (score_ours(jobs(embedder, grey, stride), **settings) for stride in STRIDES)
    return [{name: row["HOTA"] for name, row in table.items()} for table in found]


def cell(by_stride: list[dict[str, float]]) -> str:
    return " / ".join(f"{row[COMBINED]:.1f}" for row in by_stride)


def preset(name: str) -> dict:
    return load_config(Path(__file__).parents[1] / "config" / f"{name}.yaml").tracker.model_dump()


def main(pool: ProcessPoolExecutor) -> None:
    print_heading("HOTA, stride 1 / 3", *(f"{e}, {'grey' if g else 'colour'}" for e, g in LOOKS))
    rows = KINDS | {str(*change.items()): change for change in ABLATIONS}
    briefly = {str(*change.items()): change for change in OURS_ALONE} | {
        "ByteSSM": preset("bytessm"),
        "ByteSSM with HAT": preset("bytessm_hat"),
        "appearance only, raw cosine": preset("hat_appearance") | {"hat_alpha": 0},
        "appearance only, HAT": preset("hat_appearance"),
    }
    found = {
        name: [
            pool.submit(hotas, *looks, settings)
            for looks in LOOKS[: 1 if name in briefly else None]
        ]
        for name, settings in (rows | briefly).items()
    }
    for name, cells in found.items():
        print_row(name, *(cell(future.result()) for future in cells))

    print_heading("HOTA, default embedder, colour", *(job["name"] for job in jobs()), "all")
    for index, stride in enumerate(STRIDES):
        for name in ("no appearance", "HAT"):
            print_row(f"stride {stride}, {name}", *found[name][0].result()[index].values())

    print_heading("peer, HOTA, stride 1 / 3", *EMBEDDERS)
    for name in PEERS if len(sys.argv) > 1 else ():
        cells = []
        for embedder in EMBEDDERS:
            given = [jobs(embedder, False, stride) for stride in STRIDES]
            figures = (scores(each, run_peer_on(name, each))[COMBINED]["HOTA"] for each in given)
            cells.append(" / ".join(f"{figure:.1f}" for figure in figures))
        print_row(name, *cells)


if __name__ == "__main__":
    for looks in LOOKS:
        jobs(*looks)  # recorded once, not by each worker
    with ProcessPoolExecutor() as pool:
        main(pool)
