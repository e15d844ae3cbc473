"""Accuracy with images, at the default settings.

Usage: python benchmarks/accuracy.py [KEY=VALUE]...
"""

import sys

from common import DATA, PEOPLE, YOLOX_NANO, score
from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import find_sequences
from hat_tracker_ros.pipeline import Pipeline
from tables import print_heading, print_row


def report(name, sequences, selection=None, settings=()) -> None:
    selection = selection or Selection()
    config = load_config(None, [PEOPLE, *settings, *sys.argv[1:]])
    pipeline = Pipeline(config, detect=not selection.detections, embed=selection.images)
    print_row(name, *score(pipeline, sequences, selection).values())


def heading(name: str) -> None:
    print_heading(name, "HOTA", "DetA", "AssA", "IDF1", "MOTA", "ID switches")


def main() -> None:
    pets, campus, stadtmitte = find_sequences(DATA / "mot15")
    nano = [f"detector.model={YOLOX_NANO}"]

    heading("from pixels")
    for sequence in (stadtmitte, campus, pets):
        report(f"{sequence.name}, defaults", [sequence])
        report(f"{sequence.name}, YOLOX-nano", [sequence], settings=nano)


if __name__ == "__main__":
    main()
