"""Input past a limit is refused before memory is spent on it, and input at a limit is tracked."""

import struct
import subprocess
import sys
import zlib

import pytest

PRELUDE = """
import resource, sys, numpy as np
from types import SimpleNamespace
from hat_tracker_ros.messages.images import image_to_bgr
from hat_tracker_ros.tracking import Detections, Tracker
def crowd(count, shift=0):
    corners = np.column_stack(np.divmod(np.arange(count), 50)) * 60.0 + shift
    return Detections(np.hstack([corners, corners + 40]), np.full(count, 0.9))
tracker = Tracker()
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + int(sys.argv[1]) * 2**20,) * 2)
"""


def run(code, megabytes):
    command = [sys.executable, "-c", PRELUDE + code, str(megabytes)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def png_header(side):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    crc = struct.pack(">I", zlib.crc32(chunk))
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + chunk + crc + b"\0\0\0\0IDAT"


@pytest.mark.parametrize(
    "code",
    [
        "tracker.update(crowd(200_000), 0)",
        *(
            f"image_to_bgr(SimpleNamespace(format='png', data={png_header(side)!r}))"
            for side in (7_000, 10_000, 60_000)
        ),
    ],
    ids=["detections", "49 MP", "100 MP", "3600 MP"],
)
def test_refusal_within_64_megabytes(code):
    last = run(code, 64).stderr.splitlines()[-1]
    assert "FrameError" in last and "limit" in last


def test_the_most_detections_are_tracked_and_lost_tracks_give_way():
    code = """
for step in range(8):
    tracks = tracker.update(crowd(2500, 10_000 * (step // 2)), step / 10)
print(len(tracks), len(tracker.states()) <= 7500, tracker.statistics()["tracks_lost"] <= 2500)
"""
    result = run(code, 1024)
    assert result.stdout == "2500 True True\n", result.stderr


EVAL = """
import os
from hat_tracker_ros.cli.main import main
os.chdir({folder!r})
rows = np.array({rows}, int)
np.savetxt("r.txt", np.column_stack([rows, np.full((len(rows), 3), (0, 40, 80))]), "%d", ",")
sys.exit(main(["eval", "r.txt", "r.txt", "--json", "--report=r.html"]))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "outcome"),
    [
        (
            "[(k // 5 + n + 1, k, k % 35 * 15) for k in range(5000) for n in range(6)]",
            '"HOTA": 100',
        ),
        ("[(1, 1, 0), (9_999_999, 1, 0)]", '"HOTA": 100'),
        ("[(1, k, k) for k in range(50_000)]", "over the limit of 2,500"),
    ],
    ids=["5,000 IDs", "a late frame", "a crowd"],
)
def test_eval_and_its_report_take_memory_by_the_rows(rows, outcome, tmp_path):
    result = run(EVAL.format(folder=str(tmp_path), rows=rows), 600)
    assert outcome in result.stdout + result.stderr


def test_an_image_file_past_the_limit_is_refused_before_it_is_decoded(tmp_path):
    (tmp_path / "1.png").write_bytes(png_header(10_000))
    code = "from hat_tracker_ros.offline.images import *\nread_image(Path({!r}))"
    last = run(code.format(str(tmp_path / "1.png")), 64).stderr.splitlines()[-1]
    assert "1.png" in last and "over the limit" in last
