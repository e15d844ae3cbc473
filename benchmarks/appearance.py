"""What appearance is worth on the five videos, and what HAT adds among look-alikes.

Usage: python benchmarks/appearance.py [PEER_PYTHON]
"""

import sys
from pathlib import Path

from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.evaluation.metrics import COMBINED
from peer_appearance import PEERS
from recorded import EMBEDDERS, STRIDES, jobs, run_peer_on, score_ours, scores
from tables import print_heading, print_row

LOOKS = [
    *(("default, left out", looks) for looks in ("colour", "grey", "uniform")),
    *(("MobileNet", looks) for looks in ("colour", "uniform")),
]


def preset(name: str) -> dict:
    return load_config(Path(__file__).parents[1] / "config" / f"{name}.yaml").tracker.model_dump()


def hotas(given: list[dict], **settings) -> list[float]:
    """Of each video, and of all."""
    return [row["HOTA"] for row in score_ours(given, **settings).values()]


def main() -> None:
    print_heading("HOTA", *(job["name"] for job in jobs()), "all", "all, every 3rd frame")
    rows = {name: (name, {}) for name in EMBEDDERS}
    rows |= {
        f"{name}, no long memory": (name, {"memory_seconds": 0}) for name in list(EMBEDDERS)[:3]
    }
    rows |= {
        "default, raw boxes": ("default", {"steady_boxes": False}),
        "no appearance": ("default", {"appearance_weight": 0}),
        "ByteSSM": ("default", preset("bytessm")),
        "ByteSSM with HAT": ("default", preset("bytessm_hat")),
    }
    for name, (embedder, settings) in rows.items():
        full, third = (hotas(jobs(embedder, stride=stride), **settings) for stride in STRIDES)
        print_row(name, *full, third[-1])
    for name in PEERS if len(sys.argv) > 1 else ():
        given = [jobs("OSNet", stride=stride) for stride in STRIDES]
        full, third = (scores(each, run_peer_on(name, each)) for each in given)
        print_row(
            f"{name}, OSNet", *(row["HOTA"] for row in full.values()), third[COMBINED]["HOTA"]
        )

    print_heading("HOTA, raw cosine / HAT", *map(", ".join, LOOKS))
    for name, settings in {
        "the default tracker": {},
        "appearance alone": preset("hat_appearance"),
    }.items():
        found = [
            [hotas(jobs(*looks), **settings | change)[-1] for change in ({"hat_alpha": 0}, {})]
            for looks in LOOKS
        ]
        print_row(name, *("{:.1f} / {:.1f}".format(*pair) for pair in found))


if __name__ == "__main__":
    main()
