"""The peers behind a slow detector. Beside each box and ID, they give the box's own velocity.

runs.py runs this in the peers' own environment.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parent))
import peer_appearance
from peer_trackers import serve


def tracktrack(job):
    track = peer_appearance.tracktrack(job)

    def update(*frame):
        rows = track(*frame)
        # Its Kalman filter holds the centre and size, and their change from update to update.
        means = {one.track_id: one.mean for one in track.tracker.tracked_stracks}
        change = np.reshape([means[key][4:] for key in rows[:, 4]], (-1, 4)) / job["step"]
        centre, half = change[:, :2], change[:, 2:] / 2
        return np.hstack([rows, centre - half, centre + half])

    return update


def norfair(job):
    """On boxes alone. It is called for every image, and told how many pass between detections."""
    from norfair import Detection, Tracker

    tracker = Tracker("iou", distance_threshold=0.7, detection_threshold=0.5)

    def update(table, _stamp, *_):
        strong = table[table[:, 4] > 0.5]
        found = [Detection(row[:4].reshape(2, 2), row[[4, 4]]) for row in strong]
        rows = [
            [*one.estimate.ravel(), one.id, *one.estimate_velocity.ravel()]
            for one in tracker.update(found, period=job["step"])
        ]
        for _ in range(job["step"] - 1):
            tracker.update()
        return np.reshape(rows, (-1, 9))

    return update


PEERS = {"TrackTrack with OSNet": tracktrack, "norfair": norfair}

if __name__ == "__main__":
    serve(PEERS)
