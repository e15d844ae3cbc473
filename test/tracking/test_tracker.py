import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.tracking import Detections, ScoreScale, Tracker, TrackerConfig, TrackState
from hat_tracker_ros.tracking.association.network import ExportedNetwork

NOTHING = Detections([], [])


def people(*lefts, score=0.9, **extras):
    boxes = [[left, 100, left + 50, 250] for left in lefts]
    return Detections(boxes, [score] * len(boxes), **extras)


def watch(tracker, detections, start=0.0, frames=10, rate=10):
    for frame in range(frames):
        tracks = tracker.update(detections, start + frame / rate)
    return tracks


@pytest.mark.parametrize("rate", [2, 5, 15, 60])
@pytest.mark.parametrize(
    ("epoch", "settings"),
    [(0, {}), (1.8e9, {}), (0, {"weights": "synthetic"}), (0, {"association": "bytessm"})],
)
def test_walkers_keep_their_ids_at_any_rate(rate, epoch, settings):
    tracker = Tracker(TrackerConfig(**settings))
    for frame in range(4 * rate):
        time = frame / rate
        tracks = tracker.update(people(60 * time, 900 - 60 * time), epoch + time)
        assert tracks.ids.tolist() == [1, 2]
        assert tracks.detection_indices.tolist() == [0, 1]
    assert tracker.states().velocities == pytest.approx(np.array([[60, 0], [-60, 0]]), abs=0.01)


def walk_unevenly(tracker, speed):
    """Returns the last stamp."""
    for stamp in np.cumsum(np.random.default_rng(0).uniform(0.03, 0.2, 25)):
        assert tracker.update(people(speed * stamp), stamp).ids.tolist() == [1]
    return stamp


@pytest.mark.parametrize("speed", [100, 200])
@pytest.mark.parametrize("gap", [0.03, 0.1, 0.2, 0.4])
def test_prediction_follows_uneven_stamps(speed, gap):
    tracker = Tracker()
    stamp = walk_unevenly(tracker, speed)
    tracker.update(NOTHING, stamp + gap)
    step = tracker.states().predicted_boxes[0, 0] - speed * stamp
    assert step == pytest.approx(speed * gap, rel=0.25)


def test_after_a_gap_the_id_goes_on_with_the_walker_and_not_to_whoever_stands_in_their_place():
    tracker = Tracker()
    stamp = walk_unevenly(tracker, 200)
    tracks = tracker.update(people(200 * stamp, 200 * (stamp + 0.8)), stamp + 0.8)
    assert (tracks.ids[0], tracks.detection_indices[0]) == (1, 1)


@pytest.mark.parametrize("scale", [1 / 640, 1, 20])
@pytest.mark.parametrize("score", [0.65, 1.0])
def test_a_crowd_is_tracked_in_any_units_and_with_constant_scores(scale, score):
    random, tracker = np.random.default_rng(0), Tracker()
    places = np.mgrid[0:20, 0:10].reshape(2, -1).T * [45.0, 70.0]
    speeds = random.normal(0, 8, places.shape)
    for frame in range(15):
        corners = places + speeds * frame / 10 + random.normal(0, 0.5, places.shape)
        boxes = np.hstack([corners, corners + np.array([30, 80])]) * scale
        tracks = tracker.update(Detections(boxes, np.full(200, score)), frame / 10)
        assert tracks.ids.tolist() == (tracks.detection_indices + 1).tolist() == [*range(1, 201)]


def test_only_a_few_near_pairs_are_scored():
    class Counting(ExportedNetwork):
        def run(self, scene):
            self.pairs = len(scene.pair_tracks)
            return super().run(scene)

    network = Counting("default")
    watch(Tracker(network=network), people(*np.arange(300) ** 1.01 * 30), frames=3)
    assert 300 <= network.pairs <= 300 * 6


def test_a_detector_slower_than_the_memory_still_tracks():
    assert watch(Tracker(), people(0), rate=0.3).ids.tolist() == [1]


def test_a_clear_newcomer_gets_an_id_at_once():
    tracker = Tracker()
    watch(tracker, people(0))
    assert tracker.update(people(0, 600), 1.0).ids.tolist() == [1, 2]


def test_a_doubtful_newcomer_gets_an_id_at_the_second_sighting_and_a_flicker_never():
    tracker = Tracker(TrackerConfig(instant_id_chance=1))
    watch(tracker, people(0))
    assert tracker.update(people(0, 300, 600), 1.0).ids.tolist() == [1]
    assert tracker.states().ids.tolist() == [1]
    tracks = tracker.update(people(600, 0), 1.1)
    assert (tracks.ids.tolist(), tracks.detection_indices.tolist()) == ([1, 2], [1, 0])


def test_a_track_is_lost_then_ends_once():
    tracker = Tracker(TrackerConfig(max_lost_seconds=1))
    watch(tracker, people(0))
    seen = []
    for stamp in (1.0, 1.5, 2.0, 2.1):
        assert len(tracker.update(NOTHING, stamp)) == 0
        seen.append(tracker.states().states.tolist())
    assert seen == [[TrackState.LOST], [TrackState.LOST], [TrackState.ENDED], []]


@pytest.mark.parametrize("restart", [61, -40, 3e7], ids=["a minute on", "rewound", "a year on"])
def test_another_object_at_the_same_place_gets_a_new_id(restart):
    tracker = Tracker()
    watch(tracker, people(0))
    assert watch(tracker, people(0), start=restart).ids.tolist() == [2]


@pytest.mark.parametrize("stamp", [0.9, 0.7], ids=["repeated", "late"])
def test_an_odd_stamp_keeps_the_tracks(stamp):
    tracker = Tracker()
    watch(tracker, people(0))
    assert tracker.update(people(0), stamp).ids.tolist() == [1]
    assert tracker.update(people(0), 1.0).ids.tolist() == [1]


def test_weak_detections_continue_a_track_but_start_none():
    tracker = Tracker()
    watch(tracker, people(0))
    tracks = watch(tracker, people(0, 300, score=0.35), start=1)
    assert (tracks.ids.tolist(), tracks.scores.tolist()) == ([1], [0.35])


def test_thresholds_apply_on_the_common_scale_and_scores_stay_the_detectors():
    scale = ScoreScale(own=(0, 0.3, 1), common=(0, 0.9, 1))
    assert watch(Tracker(score_scale=scale), people(0, score=0.3)).scores.tolist() == [0.3]
    assert len(watch(Tracker(), people(0, score=0.3))) == 0


def test_two_boxes_on_one_object_make_one_track():
    assert len(watch(Tracker(), people(0, 5))) == 1


def test_a_person_never_inherits_a_chairs_id():
    tracker = Tracker()
    watch(tracker, people(0, class_ids=[56]))
    tracks = watch(tracker, people(0, class_ids=[0]), start=1)
    assert (tracks.ids.tolist(), tracks.class_ids.tolist()) == ([2], [0])


def test_confusable_classes_make_one_track_labelled_by_vote():
    car, truck = 2, 7
    tracker = Tracker(confusable_classes=[{car, truck}])
    watch(tracker, people(0, class_ids=[car]))
    flipped = watch(tracker, people(0, class_ids=[truck]), start=1, frames=2)
    assert (flipped.ids.tolist(), flipped.class_ids.tolist()) == ([1], [car])
    assert watch(tracker, people(0, 1, class_ids=[car, truck]), start=1.2).ids.tolist() == [1]
    settled = watch(tracker, people(0, class_ids=[truck]), start=2.2, frames=12)
    assert (settled.ids.tolist(), settled.class_ids.tolist()) == ([1], [truck])


def test_camera_motion_carries_tracks_through_a_jerk():
    tracker = Tracker()
    watch(tracker, people(0, 120))
    tracks = tracker.update(people(120, 240), 1.0, camera_motion=[[1, 0, 120], [0, 1, 0]])
    assert (tracks.ids.tolist(), tracks.detection_indices.tolist()) == ([1, 2], [0, 1])


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("use_appearance", [True, False])
@pytest.mark.parametrize("association", ["learned", "bytessm"])
def test_appearance_decides_where_motion_cannot(count, use_appearance, association):
    random = np.random.default_rng(0)
    looks = 1 + 0.3 * random.normal(size=(count, 64))

    def scene(*lefts):
        embeddings = looks + 0.1 * random.normal(size=looks.shape) if use_appearance else None
        return people(*lefts[:count], embeddings=embeddings)

    def first_tracks_detection(*lefts):
        tracker = Tracker(TrackerConfig(association=association))
        for frame in range(20):
            tracker.update(scene(0, 45, 600), frame / 10)
        tracker.update(NOTHING, 2.0)
        return tracker.update(scene(*lefts), 2.9).detection_indices[0]

    # The same two boxes, with the people in them either way round.
    chosen = [first_tracks_detection(28, 17, 600), first_tracks_detection(17, 28, 600)]
    assert chosen == ([0, 0] if use_appearance else [1, 0])


def test_bad_rows_are_skipped_and_bad_embeddings_match_on_motion():
    boxes = [[np.nan, 0, 9, 9], [5, 5, 5, 9], [9, 9, 0, 0], [0, 0, np.inf, 9], [0, 0, 50, 150]]
    tracks = watch(Tracker(), Detections(boxes, [0.9] * 5, None, np.full((5, 8), np.nan)))
    assert (tracks.ids.tolist(), tracks.detection_indices.tolist()) == ([1], [4])


def test_reset_reuses_no_id_and_touches_no_other_tracker():
    first, second = Tracker(), Tracker()
    watch(first, people(0))
    watch(second, people(0))
    first.reset()
    assert len(first.states()) == 0
    assert first.update(people(0), 1.0).ids.tolist() == [2]
    assert second.update(people(0), 1.0).ids.tolist() == [1]


def test_trackers_that_share_an_id_source_share_no_id():
    ids = itertools.count(1)
    assert [watch(Tracker(id_source=ids), people(0)).ids[0] for _ in range(2)] == [1, 2]


def test_results_are_the_callers_to_change():
    tracker = Tracker()
    for result in (watch(tracker, people(0)), tracker.states()):
        for column in vars(result).values():
            column[:] = 0
    assert tracker.update(people(0), 1.0).ids.tolist() == [1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: Detections([[1, 2, 3]], [1]), r"boxes must have shape \(N, 4\), got \(1, 3\)"),
        (lambda t: Detections([[1, 2, 3, 4]], [1, 1]), r"scores must have shape \(1,\)"),
        (lambda t: t.update(NOTHING, float("nan")), "stamp must be a finite"),
        (lambda t: t.update(NOTHING, 99, np.eye(3)), "2 x 3 affine"),
        (lambda t: t.update(NOTHING, 99, np.zeros((2, 3))), "flatten"),
        (lambda t: t.update(people(0, embeddings=[[1, 2, 3]]), 99), "must have 2 values"),
        (lambda t: TrackerConfig(birth_score=7), "birth_score must be .* at most 1, got 7"),
    ],
)
def test_bad_arguments_are_named_and_lose_nothing(call, message):
    tracker = Tracker()
    watch(tracker, people(0, embeddings=[[1, 0]]))
    with pytest.raises(InputError, match=message):
        call(tracker)
    assert tracker.update(people(0), 1.0).ids.tolist() == [1]


@given(st.integers(0, 2**32 - 1))
def test_ids_are_unique_and_ended_ones_never_return(seed):
    random, tracker = np.random.default_rng(seed), Tracker()
    stamp, ended = 0.0, set()
    for _ in range(40):
        stamp += random.choice([0.1, 0, -0.2, 2, -30], p=[0.8, 0.05, 0.05, 0.07, 0.03])
        count = random.integers(8)
        corners = random.uniform(-20, 80, (count, 2))
        boxes = np.hstack([corners, corners + random.uniform(-5, 90, (count, 2))])
        found = Detections(
            boxes, random.random(count), random.integers(2, size=count), random.random((count, 6))
        )
        tracks, states = tracker.update(found, stamp), tracker.states()

        assert len(set(tracks.detection_indices)) == len(tracks)
        seen = states[states.states == TrackState.TRACKED]
        assert np.array_equal(seen.boxes[seen.ids.argsort()], boxes[tracks.detection_indices])
        assert (tracks.boxes[:, 2:] > tracks.boxes[:, :2]).all()
        assert set(states.ids[states.states == TrackState.TRACKED]) == set(tracks.ids)
        assert len(set(states.ids) - ended) == len(states) and (states.ids > 0).all()
        assert all(np.isfinite(column).all() for column in vars(states).values())
        ended |= set(states.ids[states.states == TrackState.ENDED])


def test_tracking_imports_neither_torch_nor_ros_nor_opencv(root):
    code = (
        "import sys; from hat_tracker_ros.tracking import Tracker; Tracker();"
        "print(sorted({'torch', 'rclpy', 'cv2'} & set(sys.modules)))"
    )
    result = subprocess.run([sys.executable, "-c", code], cwd=root / "src", capture_output=True)
    assert result.stdout == b"[]\n", result.stderr


def test_a_track_that_motion_no_longer_follows_has_no_velocity_or_prediction():
    tracker = Tracker()
    for step in range(10):
        box = [[10 * step, 0, 10 * step + 50, 150]]
        tracker.update(Detections(box, [0.9], embeddings=[[1.0, 0, 0]]), step / 10)
    for stamp, is_current in ((1.5, True), (19, False)):
        tracker.update(Detections([], []), stamp)
        states = tracker.states()
        assert states.states.tolist() == [TrackState.LOST] and states.boxes.any()
        assert states.velocities.any() == states.predicted_boxes.any() == is_current


@pytest.mark.parametrize("weights", ["default", "synthetic"])
def test_boxes_are_steadied_and_do_not_lag(weights):
    def track(noise, **settings):
        tracker = Tracker(TrackerConfig(weights=weights, **settings))
        found = [
            tracker.update(Detections([box], [0.9]), n / 15).boxes
            for n, box in enumerate(true + noise)
        ]
        return np.concatenate(found)[20:] - true[20:]

    true = np.array([0.0, 0, 60, 160]) + np.arange(150)[:, None] * [5, 1, 5, 1]
    noise = np.random.default_rng(0).normal(0, 3, true.shape)
    assert not track(0).any()
    steady, raw = track(noise), track(noise, steady_boxes=False)
    assert raw == pytest.approx(noise[20:])
    assert steady.std() < 0.8 * raw.std() and np.abs((steady - raw).mean(axis=0)).max() < 0.5
    shakes = [np.diff(one[:, 3] - one[:, 1]).std() for one in (steady, raw)]
    assert shakes[0] < 0.6 * shakes[1]


def test_weights_without_a_box_filter_still_load(tmp_path):
    import onnx

    from hat_tracker_ros.tracking.association.network import SHIPPED_WEIGHTS

    weights = onnx.load(SHIPPED_WEIGHTS["default"])
    onnx.helper.set_model_props(weights, {"format": "hat_tracker_ros/weights/1"})
    onnx.save(weights, tmp_path / "old.onnx")
    tracker = Tracker(TrackerConfig(weights=str(tmp_path / "old.onnx")))
    for step in range(12):
        tracks = tracker.update(Detections([[0, 0, 60, 160 + 8 * (step % 2)]], [0.9]), step / 15)
    assert tracks.ids.tolist() == [1] and 160 < tracks.boxes[0, 3] < 167.5
