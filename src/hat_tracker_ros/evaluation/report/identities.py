"""Which track followed each labelled object when, and where that changed."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hat_tracker_ros.evaluation.alignment import Aligned
from hat_tracker_ros.evaluation.overlaps import clear_matches, find_overlaps, in_frames
from hat_tracker_ros.tracking.boxes import Array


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
        rows = in_frames(run.rows, run.frames)
        for frame, track in zip(rows.frames.tolist(), rows.ids.tolist(), strict=True):
            lives[track].add(frame, step, track)
        return dict(lives)
    overlaps = find_overlaps(run.rows, run.truth.rows, run.frames)
    labels, matches, latest = overlaps.labels, clear_matches(overlaps), dict[int, Sighting]()
    tracks = overlaps.results.ids[overlaps.result_rows[matches]]
    followers = dict(zip(overlaps.label_rows[matches].tolist(), tracks.tolist(), strict=True))
    for row, (frame, identity) in enumerate(np.column_stack([labels.frames, labels.ids]).tolist()):
        lives[identity].add(frame, step, follower := followers.get(row))
        if follower is not None:
            now = Sighting(frame, follower, labels.boxes[row])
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


def handovers(lives: dict[int, Life]) -> int:
    """How often a track went on to another object than the one that it was last on."""
    visits = sorted(
        (stretch.track, stretch.first, identity)
        for identity, life in lives.items()
        for stretch in life.stretches
        if stretch.track is not None
    )
    return sum(one[0] == later[0] and one[2] != later[2] for one, later in pairwise(visits))
