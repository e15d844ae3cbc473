"""Black out the five videos at many places, and see who gets which ID afterwards.

Usage: python benchmarks/returns.py [PEER_PYTHON]
"""

import sys
from collections import Counter, defaultdict

import numpy as np

from common import rows_of
from hat_tracker_ros.training.footage import NOBODY, identities
from recorded import blacked_out, jobs, labels, run_ours, run_peer_on
from tables import print_heading, print_row

BEFORE, AFTER = 8.0, 2.0  # seconds that are tracked around each gap
GAPS = (2, 5, 10)
MIN_IOU = 0.5
OUTCOMES = ("own ID", "somebody else's", "new ID", "stranger, used ID", "stranger, new ID")


def trials(given: list[dict], gap: float, spacing: float = 2.0) -> list[dict]:
    result = []
    for job in given:
        end = job["frames"][-1][1]
        # At most 14 places in a video, so that the longest does not drown the others.
        for start in np.arange(2, end - gap - 1, max(spacing, end / 14 * spacing / 2)):
            frames = [f for f in job["frames"] if start - BEFORE <= f[1] < start + gap + AFTER]
            result.append(blacked_out(job | {"frames": frames, "start": start}, start, gap))
    return result


def with_few(given: list[dict], count: int) -> list[dict]:
    """Keep `count` people before each gap; after it, in turn, the same people or as many others."""
    random, result = np.random.default_rng(0), []
    for trial in given:
        labelled = labels()[trial["name"]].by_frame()
        people = [
            identities(table[:, :4], labelled[number].scored_labels(), MIN_IOU)
            for number, _, table, *_ in trial["frames"]
        ]
        cut = sum(frame[1] < trial["start"] for frame in trial["frames"])
        present = np.setdiff1d(np.concatenate(people[cut:]), NOBODY)
        chosen = random.permutation(np.intersect1d(people[cut - 1], present))[:count]
        others = random.permutation(np.setdiff1d(present, chosen))[:count]
        for later in (chosen, others) if len(chosen) == count else ():
            frames = []
            for index, (number, stamp, table, embeddings, motion) in enumerate(trial["frames"]):
                kept = np.isin(people[index], chosen if index < cut else later)
                frames.append((number, stamp, table[kept], embeddings[kept], motion))
            result.append(trial | {"frames": frames})
    return result


def outcomes(trial: dict, tracked: list) -> Counter:
    """Count the people tracked after the gap, by the ID that they have for most of that time."""
    found, labelled = rows_of(tracked).by_frame(), labels()[trial["name"]].by_frame()
    before, after, users = defaultdict(list), defaultdict(list), defaultdict(list)
    for number, stamp, *_ in trial["frames"]:
        people = identities(found[number].boxes, labelled[number].scored_labels(), MIN_IOU)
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
            counts["stranger, used ID" if track in owners else "stranger, new ID"] += 1
        elif track not in owners:
            counts["new ID"] += 1
        else:
            is_own = owners[track] == person or before[person][-1] == track
            counts["own ID" if is_own else "somebody else's"] += 1
    return counts


def main() -> None:
    def ours(given):
        return [run_ours(trial) for trial in given]

    trackers = [
        ("**defaults**", "default", ours),
        ("OSNet", "OSNet", ours),
        *(
            (f"{name}, OSNet", "OSNet", lambda given, name=name: run_peer_on(name, given))
            for name in ("TrackTrack", "TrackTrack, 30 s buffer")
            if len(sys.argv) > 1
        ),
    ]
    print_heading("gap, s", "people", "trials", "tracker", *OUTCOMES)
    for gap, count in [*((gap, None) for gap in GAPS), (5, 1), (5, 2)]:
        for name, embedder, run in trackers:
            given = trials(jobs(embedder), gap)
            given = with_few(given, count) if count else given
            counts = sum(map(outcomes, given, run(given)), Counter())
            print_row(gap, count or "all", len(given), name, *(counts[key] for key in OUTCOMES))


if __name__ == "__main__":
    main()
