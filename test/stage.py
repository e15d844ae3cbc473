"""People with invented embeddings, who stand where they are told."""

import numpy as np

from hat_tracker_ros.tracking import Detections, StrangerPrior, Tracker, TrackerConfig


class Stage:
    def __init__(
        self,
        width=128,
        likeness=1.0,
        rate=10,
        people=30,
        knows_strangers=False,
        rig=None,
        **settings,
    ):
        self.random = np.random.default_rng(0)
        self.ids_given = set()
        self.looks = likeness * self.random.normal(size=width)
        self.looks = self.looks + self.random.normal(size=(people, width))
        common = likeness**2 / (likeness**2 + 1)
        prior = StrangerPrior(common, 0.15 * (1 - common)) if knows_strangers else None
        self.tracker = Tracker(TrackerConfig(**settings), stranger_prior=prior, rig=rig)
        self.targets = []
        self.time, self.rate, self.events, self.embedded = 0.0, rate, [], []

    def show(self, lefts, seconds):
        """`lefts` maps each person to a place. Returns each person's ID in the last frame."""
        people, given = list(lefts), {}
        boxes = [[left, 100, left + 50, 250] for left in lefts.values()]
        for _ in range(max(1, round(seconds * self.rate))):
            self.time += 1 / self.rate
            embeddings = self.looks[people] + 0.4 * self.random.normal(
                size=self.looks[people].shape
            )

            def embed(rows, embeddings=embeddings):
                self.embedded.append(len(rows))
                return embeddings[rows]

            found = Detections(boxes, [0.9] * len(people))
            tracks = self.tracker.update(found, self.time, embed=embed)
            self.targets.append(self.tracker.target())
            self.events += [
                (one.kind.name, one.id, one.previous_id, one.reason)
                for one in self.tracker.events()
            ]
            given = {
                people[i]: t for i, t in zip(tracks.detection_indices, tracks.ids, strict=True)
            }
            self.ids_given = self.ids_given | set(tracks.ids)
        return given
