"""For scripts/test_on_arm. Usage: same_tracks.py cut VIDEO FOLDER | compare A.txt B.txt"""

import sys
from pathlib import Path

import cv2
import numpy as np

FRAMES = 20
MAX_PIXELS = 1.0


def cut(video: Path, folder: Path) -> None:
    """As PNG, so that both see the same pixels: video decoders round colours differently."""
    capture = cv2.VideoCapture(str(video))
    folder.mkdir(exist_ok=True)
    for number in range(1, FRAMES + 1):
        cv2.imwrite(str(folder / f"{number:02}.png"), capture.read()[1])


def compare(*paths: Path) -> None:
    first, second = (
        {(frame, key): box for frame, key, *box in np.loadtxt(path, delimiter=",")[:, :6].tolist()}
        for path in paths
    )
    if apart := sorted(first.keys() ^ second.keys()):
        sys.exit(f"{len(apart)} boxes are in only one file, the first as frame and ID {apart[0]}")
    pixels = max(np.abs(np.subtract(first[row], second[row])).max() for row in first)
    print(f"{len(first)} boxes have the same frames and IDs, and differ by up to {pixels:.2f} px")
    if pixels > MAX_PIXELS:
        sys.exit(f"that is over {MAX_PIXELS:g} px")


if __name__ == "__main__":
    {"cut": cut, "compare": compare}[sys.argv[1]](*map(Path, sys.argv[2:]))
