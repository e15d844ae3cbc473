"""Training examples from the real tracker at work, so that histories hold its own mistakes."""

from typing import NamedTuple

import numpy as np

from hat_tracker_ros.tracking import Detections, Tracker, TrackerConfig
from hat_tracker_ros.tracking.association.network import Network, NetworkOutput
from hat_tracker_ros.tracking.association.scene import Scene
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.tracking.steady import BoxFilter
from hat_tracker_ros.training.clips import Clip
from hat_tracker_ros.training.footage import NOBODY

# A track is whoever most of its recent sightings were, so that a brief swap is worth undoing.
VOTE_DECAY = 0.88
# The labels miss some real objects: a link between two confident false boxes teaches nothing.
CONFIDENT = 0.6
_CONFIG = TrackerConfig(max_lost_seconds=3.0, birth_score=0.5)


class Example(NamedTuple):
    """Unknown targets are NaN."""

    scene: Scene
    true_boxes: Array  # of each track, now
    links: Array
    births: Array


class _Recorder:
    """Stands in for the tracker's network: labels each scene, then runs the network on it."""

    def __init__(
        self, network: Network | None, history_length: int, random: np.random.Generator
    ) -> None:
        self.history_length = history_length
        self.box_filter: BoxFilter | None = None
        self.examples: list[Example] = []
        self._network = network
        self._random = random

    def watch(self, clip: Clip) -> None:
        rows = clip.detections
        # A hair of jitter lets a box's left edge tell which detection it was.
        rows.boxes[:, 0] += self._random.uniform(-0.2, 0.2, len(rows))
        self._edges, unique = np.unique(rows.boxes[:, 0].astype(np.float32), return_index=True)
        rows = rows[unique]
        self._identities = rows.ids
        tracker, frames = Tracker(_CONFIG, network=self), rows.by_frame()
        for index, stamp in enumerate(clip.stamps):
            tracker.update(Detections(frames[index].boxes, frames[index].scores), stamp)

    def run(self, scene: Scene) -> NetworkOutput:
        example = self._label(scene._replace(track_features=scene.track_features.copy()))
        if len(scene.pair_tracks):
            self.examples.append(example)
        if self._network:
            return self._network.run(scene)
        # Before there is a network, the labels stand in for it, with a few mistakes.
        links = (
            10 * np.nan_to_num(example.links) - 7 + self._random.normal(0, 2, len(example.links))
        )
        last = scene.track_boxes[:, 0]
        return NetworkOutput(last, np.ones_like(last), links, 8 * np.nan_to_num(example.births) - 4)

    def _label(self, scene: Scene) -> Example:
        sightings = np.searchsorted(self._edges, scene.track_boxes[..., 0])
        past = self._identities[sightings]
        votes = (np.diff(sightings, prepend=-1) != 0) * (past != NOBODY)
        votes = votes * VOTE_DECAY ** np.arange(self.history_length)
        support = ((past[:, :, None] == past[:, None]) * votes[:, None]).sum(axis=2)
        tracks = past[np.arange(len(past)), support.argmax(axis=1)]
        found = self._identities[np.searchsorted(self._edges, scene.boxes[:, 0])]

        same = (tracks[:, None] == found) & (found != NOBODY)
        true_boxes = np.full((len(tracks), 4), np.nan, np.float32)
        rows, columns = np.nonzero(same)
        true_boxes[rows] = scene.boxes[columns]
        unlabelled = (found == NOBODY) & (scene.box_features[:, 0] > CONFIDENT)
        pairs = (scene.pair_tracks, scene.pair_detections)
        unknown = (tracks[pairs[0]] == NOBODY) & unlabelled[pairs[1]]
        links = np.where(unknown, np.nan, same[pairs]).astype(np.float32)
        births = ((found != NOBODY) & ~same.any(axis=0)).astype(np.float32)
        return Example(scene, true_boxes, links, births)


def collect_examples(
    clips: list[Clip], network: Network | None, history_length: int, random: np.random.Generator
) -> list[Example]:
    recorder = _Recorder(network, history_length, random)
    for clip in clips:
        recorder.watch(clip)
    return recorder.examples


def join(examples: list[Example]) -> Example:
    """Many frames as one scene."""
    scenes, tracks, detections = [], 0, 0
    for scene, *_ in examples:
        scenes.append(
            scene._replace(
                track_frames=scene.track_frames + tracks,
                pair_tracks=scene.pair_tracks + tracks,
                pair_detections=scene.pair_detections + detections,
            )
        )
        tracks, detections = tracks + len(scene.track_boxes), detections + len(scene.boxes)
    _, *targets = zip(*examples, strict=True)
    return Example(
        Scene(*map(np.concatenate, zip(*scenes, strict=True))), *map(np.concatenate, targets)
    )
