"""Which track followed each labelled object when, and where that changed."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.evaluation.alignment import Aligned
from hat_tracker_ros.evaluation.description import counted_rows
from hat_tracker_ros.evaluation.metrics import scored_frames
from hat_tracker_ros.tracking.assignment import assign
from hat_tracker_ros.tracking.boxes import Array, iou

_MIN_OVERLAP = 0.5 - np.finfo(float).eps


class Sighting(NamedTuple):
    frame: int
    track: int
    box: Array  # the label's


class Switch(NamedTuple):
    identity: int
    before: Sighting
    after: Sighting


@dataclass
class Stretch:
    first: int
    last: int
    track: int | None  # None while the object is missed


@dataclass
class Life:
    stretches: list[Stretch] = field(default_factory=list)
    switches: list[Switch] = field(default_factory=list)
    frames_by_track: Counter[int | None] = field(default_factory=Counter)

    def add(self, frame: int, step: int, track: int | None) -> None:
        self.frames_by_track[track] += 1
        latest = self.stretches[-1] if self.stretches else None
        if latest and (latest.last + step, latest.track) == (frame, track):
            latest.last = frame
        else:
            self.stretches.append(Stretch(frame, frame, track))

    def harm(self, switch: Switch) -> int:
        """The frames that the object would gain if its two tracks were one."""
        return min(self.frames_by_track[one.track] for one in (switch.before, switch.after))


def follow(run: Aligned) -> dict[int, Life]:
    """Match as the CLEAR metrics do, so that the switches are those that IDSW counts.

    With no ground truth, each track is an identity of its own.
    """
    lives, step = defaultdict[int, Life](Life), run.frames.step
    if run.truth is None:
        rows = counted_rows(run)
        for frame, track in zip(rows.frames.tolist(), rows.ids.tolist(), strict=True):
            lives[track].add(frame, step, track)
        return dict(lives)
    sides = scored_frames(run.rows, run.truth.rows, run.frames)
    latest, pairs = dict[int, Sighting](), dict[int, int]()
    for frame, labels, results in zip(run.frames, sides["gt"], sides["tracker"], strict=True):
        if len(labels) and len(results):
            overlap = iou(labels.boxes, results.boxes)
            previous = np.array([pairs.get(key, np.nan) for key in labels.ids.tolist()])
            gain = (1000 * (previous[:, None] == results.ids) + overlap) * (overlap >= _MIN_OVERLAP)
            own, found = assign(gain)
            pairs = dict(zip(labels.ids[own].tolist(), results.ids[found].tolist(), strict=True))
        for identity, box in zip(labels.ids.tolist(), labels.boxes, strict=True):
            follower = pairs.get(identity) if len(results) else None
            lives[identity].add(frame, step, follower)
            if follower is not None:
                now = Sighting(frame, follower, box)
                if (before := latest.get(identity, now)).track != follower:
                    lives[identity].switches.append(Switch(identity, before, now))
                latest[identity] = now
    return dict(lives)


def worst_switches(lives: dict[int, Life], count: int) -> list[Switch]:
    """Of the switches between the same two tracks on one object, only the first is taken."""
    distinct: dict[tuple[int, frozenset[int]], Switch] = {}
    for switch in (switch for life in lives.values() for switch in life.switches):
        tracks = frozenset((switch.before.track, switch.after.track))
        distinct.setdefault((switch.identity, tracks), switch)
    return sorted(distinct.values(), key=lambda one: -lives[one.identity].harm(one))[:count]
