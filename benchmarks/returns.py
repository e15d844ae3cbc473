"""Take five seconds out of the five videos at many places, and see who gets which ID afterwards.

Usage: python benchmarks/returns.py [EMBEDDER]...
"""

import sys
from collections import Counter, defaultdict

import numpy as np

from common import rows_of
from hat_tracker_ros.training.footage import NOBODY, identities
from recorded import EMBEDDERS, MIN_IOU, jobs, labels, run_ours
from tables import print_heading, print_row

BEFORE, GAP, AFTER = 6.0, 5.0, 2.0  # seconds
MIN_SIGHTINGS = 6  # on each side, of someone who is shown alone


def trials(embedder: str) -> list[dict]:
    """At 7 to 10 frames a second."""
    result = []
    for full, third in zip(jobs(embedder), jobs(embedder, stride=3), strict=True):
        job = third if full["frame_rate"] > 20 else full
        end = job["frames"][-1][1]
        # At most 28 places in a video, so that the longest does not drown the others.
        for start in np.arange(2, end - GAP - 1, max(0.7, end / 28)):
            before = [f for f in job["frames"] if start - BEFORE <= f[1] < start]
            after = [f for f in job["frames"] if 0 <= f[1] - start - GAP < AFTER]
            after[0] = (*after[0][:-1], None)  # the camera's motion over the gap is unknown
            result.append(job | {"frames": before + after, "start": start})
    return result


def alone(given: list[dict]) -> list[dict]:
    """One person before each gap; after it the same one, and in another trial somebody else."""
    random, result = np.random.default_rng(0), []
    for trial in given:
        people, start = trial["people"], trial["start"]
        before, after = (
            _seen_often([people[f[0]] for f in trial["frames"] if low <= f[1] < high])
            for low, high in ((start - 2, start), (start, np.inf))
        )
        for first in random.permutation(before)[:8]:
            others = random.permutation(np.setdiff1d(after, first))[:1]
            for second in [*np.intersect1d(after, first), *others]:
                frames = []
                for number, stamp, table, embeddings, motion in trial["frames"]:
                    kept = people[number] == (first if stamp < start else second)
                    frames.append((number, stamp, table[kept], embeddings[kept], motion))
                result.append(trial | {"frames": frames})
    return result


def _seen_often(people: list):
    keys, counts = np.unique(np.concatenate(people), return_counts=True)
    return keys[(counts >= MIN_SIGHTINGS) & (keys != NOBODY)]


def outcomes(trial: dict, tracked: list) -> Counter:
    """Count the people tracked after the gap, by the ID that they have for most of that time."""
    found, labelled = rows_of(tracked).by_frame(), trial["labels"]
    before, after, users = defaultdict(list), defaultdict(list), defaultdict(list)
    for number, stamp, *_ in trial["frames"]:
        people = identities(found[number].boxes, labelled[number], MIN_IOU)
        known = people != NOBODY
        for person, track in zip(people[known], found[number].ids[known], strict=True):
            (before if stamp < trial["start"] else after)[person].append(track)
            if stamp < trial["start"]:
                users[track].append(person)
    owners = {track: Counter(people).most_common(1)[0][0] for track, people in users.items()}
    counts = Counter()
    for person, tracks in after.items():
        track = Counter(tracks).most_common(1)[0][0]
        if person not in before:
            counts.update(strangers=1, used=track in owners)
        else:
            is_own = bool(owners.get(track) == person or before[person][-1] == track)
            counts.update(returns=1, own=is_own, other=track in owners and not is_own)
    return counts


def cells(given: list[dict], results) -> list[str]:
    labelled = {name: rows.scored_labels().by_frame() for name, rows in labels().items()}
    pairs = zip(given, results, strict=True)
    counts = sum(
        (outcomes(one | {"labels": labelled[one["name"]]}, rows) for one, rows in pairs), Counter()
    )
    shares = (("used", "strangers"), ("own", "returns"), ("other", "returns"))
    return [
        f"{100 * counts[part] / counts[whole]:.1f} ({counts[part]}/{counts[whole]})"
        for part, whole in shares
    ]


def row(embedder: str) -> list[str]:
    everyone = trials(embedder)
    return [
        cell for given in (everyone, alone(everyone)) for cell in cells(given, map(run_ours, given))
    ][:-1]


if __name__ == "__main__":
    columns = ("strangers with a used ID", "own ID", "somebody else's")
    print_heading("embedder; %", *columns, *(f"alone: {one}" for one in columns[:2]))
    for embedder in sys.argv[1:] or EMBEDDERS:
        print_row(embedder, *row(embedder))
