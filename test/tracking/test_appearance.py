"""Appearance inside the tracker, on invented embeddings of any width and any common likeness."""

import gc
import sys

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.tracking import (
    Detections,
    EventKind,
    Tracker,
    TrackerConfig,
    TrackState,
)
from hat_tracker_ros.tracking.identity.crops import crop_quality
from hat_tracker_ros.tracking.neighbours import find_overlaps
from hat_tracker_ros.tracking.tracker import MAX_REMEMBERED
from stage import Stage


@pytest.mark.parametrize(("width", "likeness"), [(64, 0), (512, 1), (2048, 10)])
@pytest.mark.parametrize("count", [1, 2, 3, 20])
def test_whoever_returns_gets_the_old_id_anywhere_and_a_stranger_a_new_one(width, likeness, count):
    stage = Stage(width, likeness, knows_strangers=count == 1)
    others = {person: 200 * person for person in range(1, count)}
    before = stage.show({0: 0} | others, 3)
    stage.show(others, 3)
    assert stage.show({25: 0} | others, 1)[25] == count + 1
    assert stage.show({0: 5000} | others, 1) == before
    assert stage.ids_given == set(range(1, count + 2))


@pytest.mark.parametrize("rate", [2, 5, 30])
@pytest.mark.parametrize(("away", "same"), [(0, True), (27, True), (31, False)])
def test_memory_lasts_its_time_at_any_rate(rate, away, same):
    stage = Stage(rate=rate)
    before = stage.show({0: 0, 1: 300}, 6)
    stage.show({}, away)
    assert stage.tracker.states().states.tolist() == [TrackState.LOST] * 2 * same
    assert (stage.show({0: 3000, 1: 2000}, 1.5) == before) == same


def test_a_stranger_does_not_inherit_the_place_of_someone_just_lost():
    stage = Stage()
    stage.show({0: 0, 1: 300}, 3)
    stage.show({1: 300}, 1.5)
    assert stage.show({2: 20, 1: 300}, 1) == {1: 2, 2: 3}


def test_a_swap_that_motion_missed_is_undone():
    stage = Stage()
    before = stage.show({0: 0, 1: 70, 2: 600}, 3)
    assert stage.show({0: 70, 1: 0, 2: 600}, 1.5) == before
    assert sorted(stage.events[3:]) == [
        ("RENAMED", 1, 2, "exchanged"),
        ("RENAMED", 2, 1, "exchanged"),
    ]


def test_a_change_of_light_breaks_no_track():
    stage = Stage()
    before = stage.show({0: 0, 1: 300}, 3)
    stage.looks += 3 * stage.random.normal(size=128)
    assert stage.show({0: 0, 1: 300}, 3) == before
    assert stage.ids_given == {1, 2}


def test_between_two_identical_candidates_neither_is_chosen():
    stage = Stage()
    stage.looks[1] = stage.looks[0]
    stage.show({0: 0, 1: 300, 2: 600, 3: 900}, 4)
    stage.show({2: 600, 3: 900}, 5)
    assert stage.show({0: 3000, 2: 600, 3: 900}, 1.5)[0] == 5


@pytest.mark.parametrize(("left", "expected"), [(0, 1), (3000, 2)])
def test_between_two_identical_candidates_the_one_lost_at_that_place_is_chosen(left, expected):
    stage = Stage()
    stage.looks[1] = stage.looks[0]
    stage.show({0: 0, 1: 3000, 2: 600, 3: 900}, 4)
    stage.show({2: 600, 3: 900}, 4)
    assert stage.show({0: left, 2: 600, 3: 900}, 1.5)[0] == expected


@pytest.mark.parametrize(("settings", "known_again"), [({}, 6), ({"hat_alpha": 0}, 0)])
def test_hat_knows_look_alikes_again_whom_the_raw_cosine_cannot_tell_apart(settings, known_again):
    random, tracker = np.random.default_rng(0), Tracker(TrackerConfig(**settings))
    people = 3 * random.normal(size=64) + random.normal(size=(6, 64))
    light = 4 * random.normal(size=(3, 64))  # changes a crop far more than who is in it
    elsewhere = 1.5 * random.normal(size=(6, 3))

    def show(lefts, frames):
        boxes = [[left, 100, left + 50, 250] for left in lefts]
        for frame in frames:
            lighting = random.normal(size=(6, 3)) if frame < 100 else elsewhere
            noise = lighting @ light + 0.2 * random.normal(size=(6, 64))
            tracks = tracker.update(Detections(boxes, [0.9] * 6, None, people + noise), frame / 10)
        return set(zip(tracks.detection_indices, tracks.ids, strict=True))

    before = show(range(0, 1200, 200), range(60))
    assert len(before & show(range(5000, 3800, -200), range(110, 130))) == known_again


def test_memory_is_bounded():
    stage = Stage(width=64, people=300, memory_seconds=3600)
    for first in range(0, 300, 10):
        stage.show({first + index: 200 * index for index in range(10)}, 1)
        stage.time += 6
    assert len(stage.ids_given) > 2 * MAX_REMEMBERED
    assert (stage.tracker.states().states == TrackState.LOST).sum() == MAX_REMEMBERED


@pytest.mark.parametrize(
    ("box", "clear", "framed"),
    [
        pytest.param([300, 100, 350, 250], True, True, id="free"),
        pytest.param([105, 80, 155, 220], False, True, id="hidden"),
        pytest.param([105, 120, 155, 290], True, True, id="in front"),
        pytest.param([610, 100, 640, 250], False, True, id="at the side"),
        pytest.param([300, 0, 350, 150], True, False, id="at the top"),
        pytest.param([300, 100, 306, 118], True, False, id="tiny"),
    ],
)
def test_crop_quality(box, clear, framed):
    found = Detections([box, [100, 100, 150, 250]], [1, 1], None, np.eye(2), (640, 480))
    found.overlaps = find_overlaps(found.boxes)
    clarity, framing = crop_quality(found, np.ones(2, bool))
    assert (clarity[0] == 1, framing[0] == 1) == (clear, framed)


def test_hidden_crops_stay_out_of_the_history():
    stage = Stage()
    before = stage.show({0: 0, 1: 300, 2: 600}, 3)
    own = stage.looks[0].copy()
    for left in range(280, 20, -20):
        stage.show({0: 0, 1: left, 2: 600}, 0.1)
    stage.looks[0] = 0.3 * own + 0.7 * stage.looks[1]
    stage.show({0: 0, 1: 14, 2: 600}, 5)
    stage.show({}, 5)
    stage.looks[0] = own
    assert stage.show({0: 3000}, 1)[0] == before[0]


def test_the_appearance_only_tracker_ignores_places_and_needs_embeddings():
    stage = Stage(likeness=0, association="appearance")
    before = stage.show({0: 0, 1: 300, 2: 600}, 2)
    assert stage.show({0: 600, 1: 0, 2: 300}, 0.1) == before
    with pytest.raises(InputError, match="needs embeddings"):
        stage.tracker.update(Detections([[0, 0, 9, 9]], [1]), 9)


@pytest.mark.slow
def test_thousands_of_short_tracks_leave_nothing_behind():
    stage, blocks = Stage(width=64, people=3000), []
    for first in range(0, 3000, 3):
        stage.show({first + index: 200 * index + first % 7 * 1000 for index in range(3)}, 0.4)
        stage.ids_given.clear(), stage.events.clear(), stage.embedded.clear(), stage.targets.clear()
        if first in (900, 2997):
            gc.collect()
            blocks.append(sys.getallocatedblocks())
    assert blocks[1] - blocks[0] < 500 and len(stage.tracker.states()) < 2 * MAX_REMEMBERED


@pytest.mark.parametrize("knows_strangers", [True, False])
def test_someone_who_is_alone_keeps_their_id_from_strangers_even_in_their_place(knows_strangers):
    for stranger in range(1, 20):
        stage = Stage(knows_strangers=knows_strangers)
        stage.show({0: 0}, 2)
        stage.show({}, 4)
        assert stage.show({stranger: 0}, 1.5) == {stranger: 2}


def test_a_young_id_merges_into_the_older_one_once_its_crops_are_clear():
    stage = Stage()
    stage.show({0: 0, 1: 300}, 3)
    stage.show({1: 300}, 4)
    assert stage.show({9: 3000, 1: 300}, 0.6)[9] == 3  # as if cut by the border
    stage.looks[9] = stage.looks[0]
    assert stage.show({9: 3000, 1: 300}, 2)[9] == 1
    assert stage.events[2:] == [
        ("BORN", 3, 0, ""),
        ("RENAMED", 1, 3, "merged"),
        ("RETURNED", 1, 0, "appearance"),
        ("ENDED", 3, 0, "merged"),
    ]


def test_an_id_that_passed_to_a_lost_object_is_handed_back_and_its_own_is_lost_in_that_place():
    stage = Stage()
    stage.show({0: 0, 1: 100, 2: 600}, 4)
    stage.show({1: 100, 2: 600}, 3)
    stage.looks[1] = stage.looks[0]
    assert stage.show({1: 100, 2: 600}, 2)[1] == 1
    assert ("RENAMED", 1, 2, "corrected") in stage.events
    lost = (states := stage.tracker.states())[states.ids == 2]
    assert (
        lost.states == TrackState.LOST
        and lost.boxes[0, 0] == 100
        and lost.ages > lost.seconds_since_seen
    )


@pytest.mark.parametrize(("left", "is_known"), [(0, True), (400, False)])
def test_a_standing_object_is_known_in_its_place_after_the_light_has_dimmed(left, is_known):
    stage = Stage(knows_strangers=True)
    stage.show({0: 0}, 3)
    stage.show({}, 4)
    stage.looks[0] += 1.35 * stage.random.normal(size=128)
    assert (stage.show({0: left}, 1.5) == {0: 1}) == is_known


def test_crops_are_embedded_when_it_matters_and_many_arrivals_make_no_spike():
    stage = Stage(rate=30)
    crowd = {person: 200 * person for person in range(20)}
    before = stage.show(crowd, 4)
    assert max(stage.embedded) <= 8
    stage.embedded.clear()
    stage.show(crowd, 2)
    assert 0 < sum(stage.embedded) < 20 * 60 / 5
    stage.show({}, 4)
    assert stage.show({person: 9000 - left for person, left in crowd.items()}, 2) == before
    assert max(stage.embedded) <= 8


@hypothesis.settings(max_examples=15)
@hypothesis.given(st.integers(0, 2**32 - 1))
def test_events_alone_tell_which_ids_exist_and_no_field_contradicts_another(seed):
    random, stage, alive = np.random.default_rng(seed), Stage(people=5, memory_seconds=6), set()
    for _ in range(8):
        people = random.permutation(5)[: random.integers(5)]
        lefts = dict(zip(people, 100 * random.permutation(5), strict=False))
        for _ in range(random.integers(3, 40)):
            stage.show(lefts, 0.1)
            states, ended = stage.tracker.states(), set()
            for event in stage.tracker.events():
                assert (event.id in alive) != (event.kind == EventKind.BORN)
                alive.add(event.id)
                ended |= {event.id} if event.kind == EventKind.ENDED else set()
            assert (
                set(states.ids) == alive
                and set(states.ids[states.states == TrackState.ENDED]) == ended
            )
            assert (states.seconds_since_seen <= states.ages).all()
            assert ((states.seconds_since_seen == 0) >= (states.states == TrackState.TRACKED)).all()
            alive -= ended
    stage.tracker.reset()
    assert {(one.id, one.reason) for one in stage.tracker.events()} == {
        (key, "reset") for key in alive
    }
