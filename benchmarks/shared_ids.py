"""One identity across cameras, on the five videos cut into a left and a right view.

Usage: python benchmarks/shared_ids.py [--fit]
The right view has another colour, exposure and clock. --fit prints Fusion.visitor_weights.
"""

import pickle
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from unittest import mock

import cv2
import numpy as np

from common import five_videos
from fit_target import fit
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.sources import open_sequence
from hat_tracker_ros.tracking import Rig
from hat_tracker_ros.tracking.boxes import areas
from hat_tracker_ros.tracking.identity.directory import Visitors
from hat_tracker_ros.tracking.identity.fusion import Fusion
from hat_tracker_ros.training.footage import NOBODY, identities
from locks import labelled_frames
from recorded import FOLDER, MIN_IOU, embedder_for, jobs
from runs import ours, table_of
from tables import print_heading, print_row

EMBEDDERS = ("default", "default, left out", "person ReID")
# Where the left view ends and the right one begins, as shares of the width, beside the cut.
LAYOUTS, CUTS = {"overlap": 0.08, "gap": -0.05}, (0.35, 0.5, 0.65)
GAINS, GAMMA, CLOCK_OFFSET = (0.72, 0.8, 0.9), 1.1, 1234.5  # of the right view; BGR; seconds
MIN_IN_VIEW, MIN_SIGHTINGS = 0.6, 5


@cache
def footage(embedder: str) -> list[dict]:
    """At 7 to 10 Hz. Each frame has the embeddings as it is, and as the other camera shows it."""
    if not (path := FOLDER / f"{embedder}-two cameras.pickle").exists():
        curve = (255 * (np.arange(256)[:, None, None] / 255) ** GAMMA * GAINS).astype(np.uint8)
        videos = []
        for video, job in zip(five_videos(), jobs(embedder), strict=True):
            plain, frames = {frame[0]: frame[3] for frame in job["frames"]}, []
            selection = Selection(3 if video.frame_rate > 20 else 1, detections=True)
            for frame in open_sequence(video, selection).frames:
                table, own = table_of(frame.detections), plain[frame.number]
                boxes = table[:, :4] * own.any(axis=1, keepdims=True)
                tinted = embedder_for(embedder, video.name).embed(
                    cv2.LUT(frame.image, curve), boxes
                )
                frames.append((frame.number, frame.stamp, table, (own, tinted)))
            videos.append(
                {key: job[key] for key in ("name", "image_size", "prior")} | {"frames": frames}
            )
        path.write_bytes(pickle.dumps(videos))
    return pickle.loads(path.read_bytes())


def play(job: dict, cut: float, overlap: float, fusion: Fusion, state: dict | None = None) -> dict:
    """By camera and person, the IDs that they had there, with their stamps."""
    (width, height), rig = job["image_size"], Rig(share_ids=True)
    views = (0, (cut + overlap) * width), ((cut - overlap) * width, width)
    updates = [
        ours(job | {"image_size": (right - left, height)}, fusion=fusion, rig=rig)
        for left, right in views
    ]
    seen, state = defaultdict(list), {} if state is None else state
    for number, stamp, table, embeddings in job["frames"]:
        for camera, (left, right) in enumerate(views):
            inside = table.copy()
            inside[:, [0, 2]] = table[:, [0, 2]].clip(left, right) - left
            rows = areas(inside[:, :4]) >= MIN_IN_VIEW * areas(table[:, :4])
            labelled = labelled_frames(job["name"])[number]
            state.update(
                seen=seen,
                labelled=(labelled := replace(labelled, boxes=labelled.boxes - (left, 0, left, 0))),
            )
            given = inside[rows], stamp + camera * CLOCK_OFFSET, embeddings[camera][rows]
            tracks = updates[camera](*given)
            for person, key in zip(
                identities(tracks[:, :4], labelled, MIN_IOU), tracks[:, 4], strict=True
            ):
                seen[camera, person].append((stamp, int(key)))
    return {key: found for key, found in seen.items() if key[1] != NOBODY}


def outcomes(seen: dict) -> Counter:
    """Each person's first stay in each view counts by the ID that they have for most of it."""
    counts = Counter()
    for (camera, person), found in seen.items():
        start = found[0][0]
        if len(ids := [key for stamp, key in found if stamp < start + 6]) < MIN_SIGHTINGS:
            continue
        key = Counter(ids).most_common(1)[0][0]
        there = {
            other: [one for stamp, one in sightings if stamp < start + 6]
            for (view, other), sightings in seen.items()
            if view != camera
        }
        users = Counter({other: own.count(key) for other, own in there.items()})
        before = [stamp for stamp, _ in seen.get((1 - camera, person), []) if stamp < start]
        if len(before) >= MIN_SIGHTINGS and start - before[-1] < 10:
            counts.update(walks=1, kept=users[person] >= MIN_SIGHTINGS)
        first_user = min(
            (stamp, other)
            for (_, other), sightings in seen.items()
            for stamp, one in sightings
            if one == key
        )
        is_used = any(n >= MIN_SIGHTINGS and n > users[person] for n in users.values())
        counts.update(arrivals=1, wrong=bool(is_used and first_user[1] != person))
    return counts


def examples(job: dict) -> np.ndarray:
    rows, state, real = [], {}, Visitors.candidates

    def spy(self, table, memory, paths, others):
        ids, features, possible = found = real(self, table, memory, paths, others)
        people = identities(table.boxes[paths, 0], state["labelled"], MIN_IOU)
        uses = Counter((key, person) for (_, person), at in state["seen"].items() for _, key in at)
        owners = {key: person for (key, person), _ in uses.most_common()[::-1]}
        for row, column in np.argwhere(possible & (people != NOBODY)[:, None]):
            if (owner := owners.get(ids[column], NOBODY)) != NOBODY:
                rows.append([*features[row, column], owner == people[row]])
        return found

    with mock.patch.object(Visitors, "candidates", spy):
        for cut, overlap in zip(CUTS, [*LAYOUTS.values(), 0], strict=True):
            play(job, cut, overlap, Fusion(visitor_odds=np.inf), state)
    return np.reshape(rows, (-1, len(Fusion().visitor_weights) + 1))


def row(embedder: str, fusions: dict) -> list[str]:
    cells = []
    for overlap in LAYOUTS.values():
        runs = (
            play(job, cut, overlap, fusions[job["name"]])
            for job in footage(embedder)
            for cut in CUTS
        )
        counts = sum(map(outcomes, runs), Counter())
        cells += [
            f"{100 * counts[part] / counts[whole]:.1f} ({counts[part]}/{counts[whole]})"
            for part, whole in (("kept", "walks"), ("wrong", "arrivals"))
        ]
    return cells


def main() -> None:
    met = [(job["name"], examples(job)) for embedder in EMBEDDERS[1:] for job in footage(embedder)]

    def without(video: str) -> Fusion:
        table = np.concatenate([rows for name, rows in met if name != video])
        return Fusion(visitor_weights=tuple(fit(table)))

    if "--fit" in sys.argv:
        return print(without("").visitor_weights)
    fits = {name: without(name) for name in dict(met)}
    print_heading(
        "%", *(f"{name}: {one}" for name in LAYOUTS for one in ("ID kept", "a stranger's ID"))
    )
    for embedder in EMBEDDERS:
        print_row(embedder, *row(embedder, defaultdict(Fusion) if embedder == "default" else fits))


if __name__ == "__main__":
    main()
