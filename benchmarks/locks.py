"""Locking on each person of the five videos, for following.py and fit_target.py."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from unittest import mock

import numpy as np

from hat_tracker_ros.tracking.boxes import iou
from hat_tracker_ros.tracking.identity.reidentifier import Reidentifier
from hat_tracker_ros.tracking.identity.rig import Lock
from hat_tracker_ros.tracking.identity.target import TargetSearch
from hat_tracker_ros.training.footage import NOBODY, identities
from recorded import MIN_IOU, jobs, labels
from runs import ours

MIN_STAY, SETTLING = 3.0, 0.5  # seconds
ON, OFF = 0.3, 0.05  # IoU with the person's label


@dataclass
class Trial:
    """One lock, and what came of it."""

    person: int
    frame: int  # its index in the job
    track_id: int
    # For each later frame: stamp, IoU or NaN with no box, whether it is scored, and confidence.
    seen: list = field(default_factory=list)
    search: TargetSearch | None = None

    def note(self, stamp: float, labelled, box, confidence: float) -> None:
        own = labelled[labelled.ids == self.person]
        overlap = np.nan if box is None else iou(box[None], own.boxes).max(initial=0)
        self.seen.append((stamp, overlap, len(own.scored_labels()), confidence))

    def jumps(self) -> bool:
        """Whether it spends over a second on something else, without coming back between."""
        stamps, overlaps, *_ = np.transpose(self.seen)
        astray = np.diff(stamps, prepend=stamps[0]).clip(0, 0.2) * (overlaps < OFF)
        return np.bincount(np.cumsum(overlaps > ON), astray).max() > 1


@cache
def labelled_frames(video: str):
    """With the labels that are not scored: PETS09 has such for people at the image's edge."""
    return labels()[video].by_frame()


def labels_of(job: dict, frame: tuple):
    """Frames of other videos have the number 0, and so no labels."""
    return labelled_frames(job["name"])[frame[0]]


class Chooser:
    """Locks on each person who stays 3 s, once one ID has been on them for half a second."""

    def __init__(self, job: dict) -> None:
        people, counts = np.unique(labels()[job["name"]].scored_labels().ids, return_counts=True)
        rate = job["frame_rate"] * (job["frames"][1][0] - job["frames"][0][0])
        self._wanted = set(job.get("targets", people[counts >= MIN_STAY * rate].tolist()))
        self._job, self._since = job, defaultdict(lambda: (0, 0.0))

    def new_trials(self, index: int, tracks: np.ndarray) -> list[Trial]:
        frame, trials = self._job["frames"][index], []
        people = identities(tracks[:, :4], labels_of(self._job, frame), MIN_IOU)
        for person, key in zip(people.tolist(), tracks[:, 4].astype(int).tolist(), strict=True):
            if self._since[person][0] != key:
                self._since[person] = key, frame[1]
            if person in self._wanted and frame[1] - self._since[person][1] >= SETTLING:
                self._wanted.remove(person)
                trials.append(Trial(person, index, key))
        return trials if frame[1] < self._job.get("leaves_at", np.inf) else []


class Searches:
    """Stands in for one search, and runs many. None of them moves an ID or pins one."""

    lock = Lock(NOBODY, 0)

    def __init__(self) -> None:
        self.trials: list[Trial] = []

    def keep(self, alive) -> None:
        for trial in self.trials:
            trial.search.keep(alive)

    def grow(self, count: int) -> None:
        for trial in self.trials:
            trial.search.grow(count)

    def update(self, *given) -> None:
        for trial in self.trials:
            trial.search.update(*given)


def all_at_once(job: dict, fusion=None, search_kind=TargetSearch) -> list[Trial]:
    """Every lock of a job in one run of the tracker."""
    searches, chooser, update = Searches(), Chooser(job), ours(job, fusion=fusion)
    tracker, known = update.tracker, update.tracker._identities
    with mock.patch.object(Reidentifier, "search", searches):
        for index, frame in enumerate(job["frames"]):
            tracks, table = update(frame[2], frame[1], *frame[3:]), tracker._table
            for trial in searches.trials:
                target = tracker._target_of(trial.search)
                trial.note(frame[1], labels_of(job, frame), target.box, target.confidence)
            for trial in chooser.new_trials(index, tracks):
                trial.search = search_kind(Lock(trial.track_id, 0), known.gallery, len(table))
                trial.search.begin(table, known.memory, (table.ids == trial.track_id).argmax())
                searches.trials.append(trial)
    return [trial for trial in searches.trials if trial.seen]


def absences(embedder: str, seconds: float, places: int = 4) -> list[dict]:
    """Each video is cut at a few places, and the other videos play in between, at 7 to 10 Hz.

    A second of the video itself is left out there too. The targets are those who are labelled for
    2 s of the 3 s on each side.
    """
    pairs = zip(jobs(embedder), jobs(embedder, stride=3), strict=True)
    videos, result = [third if full["frame_rate"] > 20 else full for full, third in pairs], []
    for video in videos:
        others = [
            (frame, 1 / other["frame_rate"], other["image_size"])
            for other in videos
            if other is not video
            for frame in other["frames"]
        ]
        end = video["frames"][-1][1]
        for cut in np.linspace(3, end - 4, min(places, int(end / 4))):
            before = [one for one in video["frames"] if cut - 20 <= one[1] < cut]
            after = [one for one in video["frames"] if 1 <= one[1] - cut < 9]
            between, stamp, index = [], cut, int(cut * 97)
            while stamp < cut + seconds:
                (_, _, table, embeddings, _), step, size = others[
                    (index := index + 1) % len(others)
                ]
                scale = np.r_[np.tile(np.divide(video["image_size"], size), 2), 1, 1]
                between.append((0, stamp := stamp + step, table * scale, embeddings, None))
            sides = [
                np.unique(
                    np.concatenate([labels_of(video, one).ids for one in side]), return_counts=True
                )
                for side in (
                    [f for f in before if f[1] > cut - 3],
                    [f for f in after if f[1] < cut + 4],
                )
            ]
            stay = [ids[counts >= 2 * video["frame_rate"]] for ids, counts in sides]
            after = [(one[0], one[1] - cut - 0.9 + stamp, *one[2:]) for one in after]
            about = {"targets": np.intersect1d(*stay).tolist(), "leaves_at": cut, "back_at": stamp}
            result.append(video | about | {"frames": before + between + after})
    return result


def lock_cells(trials: list[Trial]) -> list[str]:
    _, overlaps, labelled, _ = np.transpose([row for trial in trials for row in trial.seen])
    jumps = sum(trial.jumps() for trial in trials)
    return [f"{100 * np.mean(overlaps[labelled > 0] > ON):.1f}", f"{jumps} of {len(trials)}"]


def absence_cells(runs: list[tuple[dict, list[Trial]]]) -> list[str]:
    """A stranger counts as taken if the box is on one for a single frame of the absence, or if the
    first box afterwards is on one."""
    found, taken, count = 0, 0, 0
    for job, trials in runs:
        for trial in trials:
            stamps, overlaps, *_ = np.transpose(trial.seen)
            is_away = (stamps > job["leaves_at"] + 1) & (stamps <= job["back_at"])
            after = overlaps[(stamps > job["back_at"]) & ~np.isnan(overlaps)]
            is_wrong = (overlaps[is_away] < OFF).any() or (after[:1] < OFF).any()
            found, taken, count = found + (after > ON).any(), taken + is_wrong, count + 1
    return [f"{100 * part / count:.1f} ({part}/{count})" for part in (found, taken)]
