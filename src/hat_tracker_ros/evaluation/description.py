"""What can be said of results without ground truth."""

import math

import numpy as np

from hat_tracker_ros.evaluation.alignment import Aligned
from hat_tracker_ros.evaluation.overlaps import in_frames
from hat_tracker_ros.stream.timeline import CLOCK_JUMP_SECONDS
from hat_tracker_ros.tracking.boxes import Array

SHORT_TRACK = 5  # frames


def lives(run: Aligned) -> tuple[Array, Array]:
    """Each track's first frame, and the number of frames that it was seen in."""
    rows = in_frames(run.rows, run.frames)
    _, first, lengths = np.unique(rows.ids, return_index=True, return_counts=True)
    return rows.frames[first], lengths


def describe(run: Aligned) -> dict[str, float | None]:
    """None stands for a figure that is unknown, such as a rate where there are no times."""
    (starts, lengths), count = lives(run), len(run.frames)
    rate = _frame_rate(run) if count else math.nan
    births = 100 * int((starts > run.frames.start).sum()) / max(count, 1)
    figures = {
        "frames": count,
        "frames/s": rate,
        "tracks": len(lengths),
        "in_view": float(lengths.sum() / max(count, 1)),
        "median_length": float(np.median(lengths)) if len(lengths) else math.nan,
        "short_%": float(100 * np.mean(lengths < SHORT_TRACK)) if len(lengths) else math.nan,
        "births/100_frames": births,
        "births/min": births / 100 * rate * 60,
    }
    return {name: None if math.isnan(value) else value for name, value in figures.items()}


def _frame_rate(run: Aligned) -> float:
    timed = run.truth or run.results
    if timed.stamps is None:
        return timed.frame_rate / run.frames.step
    steps = np.diff(timed.stamps[np.array(run.frames) - 1]) / 1e9
    steps = steps[(steps > 0) & (steps < CLOCK_JUMP_SECONDS)]
    return float(1 / steps.mean()) if len(steps) else math.nan
