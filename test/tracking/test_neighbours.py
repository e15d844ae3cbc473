from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hat_tracker_ros.tracking import Detections, Tracker, TrackerConfig, neighbours
from hat_tracker_ros.tracking.association.births import choose_births
from hat_tracker_ros.tracking.association.network import ExportedNetwork
from hat_tracker_ros.tracking.boxes import iou
from hat_tracker_ros.tracking.neighbours import find_overlaps, find_pairs


def scattered(random, count, extent):
    corners = random.uniform(0, extent, (count, 2))
    return np.hstack([corners, corners + random.lognormal(3.5, 0.5, (count, 2))])


@settings(max_examples=25)
@given(st.integers(0, 500), st.sampled_from([0, 300, 3000, 1e6]), st.integers(0, 999))
def test_overlaps_are_those_of_trying_every_pair(count, extent, seed):
    boxes = scattered(np.random.default_rng(seed), count, extent)
    expected, found = iou(boxes, boxes) * (1 - np.eye(count)), find_overlaps(boxes)
    assert np.array_equal(found[:2], expected.nonzero())
    assert np.allclose(found.iou, expected[expected > 0])


def test_ten_times_the_crowd_tries_about_ten_times_the_pairs():
    def pairs_tried(count):
        boxes, tried = scattered(np.random.default_rng(0), count, 60 * count**0.5), []

        def choose(rows, columns):
            tried.append(len(rows) * len(columns))
            return np.zeros((len(rows), len(columns)), bool)

        find_pairs(choose, boxes, boxes)
        return sum(tried)

    assert pairs_tried(2500) < 15 * pairs_tried(250)


def test_a_crowd_in_blocks_is_scored_on_the_same_pairs_as_whole(monkeypatch):
    class Recording(ExportedNetwork):
        def run(self, scene):
            self.pairs = scene.pair_tracks, scene.pair_detections
            return super().run(scene)

    def last_pairs():
        random, network = np.random.default_rng(0), Recording("default")
        boxes, classes = scattered(random, 400, 2500), random.integers(2, size=400)
        tracker = Tracker(network=network)
        for frame in range(6):
            moved = boxes + np.tile(random.normal(0, 3, (400, 2)), 2)
            found = Detections(moved, np.full(400, 0.9), classes)
            tracker.update(found[random.random(400) < 0.7], frame / 5)
        return network.pairs

    in_blocks = last_pairs()
    monkeypatch.setattr(neighbours, "PAIRS_AT_ONCE", 10**9)
    assert len(in_blocks[0]) > 500 and np.array_equal(in_blocks, last_pairs())


@pytest.mark.parametrize("seed", range(10))
def test_births_are_chosen_best_first_and_double_no_taken_box(seed):
    random, config = np.random.default_rng(seed), TrackerConfig(duplicate_iou=0.3)
    boxes, scores = scattered(random, 40, 80), random.uniform(0.4, 1, 40).round(1)
    groups, taken = random.integers(2, size=40), [0, 1, 2]
    doubles = (iou(boxes, boxes) > 0.3) & (groups[:, None] == groups)
    for row in np.argsort(-scores, kind="stable"):
        if scores[row] >= config.birth_score and not doubles[row, taken].any():
            taken.append(row)
    found = SimpleNamespace(
        scores=scores, confidence=scores, groups=groups, overlaps=find_overlaps(boxes)
    )
    born = choose_births(found, np.arange(3), config)
    assert born.tolist() == sorted(taken[3:])
