"""Accuracy on synthetic scenes of known geometry, with 2% noise and 20% holes."""

import numpy as np
import pytest

from depth_scenes import (
    SCENES,
    SLAB,
    Figure,
    locate,
    new_locator,
    plain_depth,
    render,
    scene_errors,
)


def depth_of(*figures, wall=12):
    metres = render(figures, np.random.default_rng(0), wall=wall)
    found = locate(new_locator(), plain_depth(metres), [figures[0].box]).positions
    return found.means[0, 2] if found.known[0] else None


@pytest.mark.parametrize("scene", SCENES)
def test_position_is_within_5_percent_and_velocity_within_20_centimetres_a_second(scene):
    positions, velocities = scene_errors(SCENES[scene], rate=10)
    assert positions.max() < 0.05 and velocities.max() < 0.2


def test_the_middle_of_the_box_is_not_the_person():
    person = Figure(0, 4)
    x, y = ((person.box[:2] + person.box[2:]) / 2).astype(int)
    assert render([person])[y, x] == 12
    assert depth_of(person) == pytest.approx(4, rel=0.01)


def test_someone_without_depth_is_not_put_on_the_wall_but_a_picture_is():
    assert depth_of(Figure(0, 4, has_depth=False), wall=6) is None
    assert depth_of(Figure(0, 6, parts=SLAB), wall=6) == pytest.approx(6, rel=0.01)


@pytest.mark.parametrize("offset", [-0.45, -0.3, 0.3, 0.45])
def test_a_new_track_does_not_take_the_depth_of_a_passer_by(offset):
    assert depth_of(Figure(0, 5), Figure(offset, 3)) == pytest.approx(5, rel=0.02)


def test_a_track_that_is_wholly_hidden_keeps_its_own_depth():
    locator, person = new_locator(), Figure(0, 5)
    hidden = render([Figure(0, 3.5, width=2, height=3, parts=SLAB)])
    for index, stamp in enumerate(1 + np.arange(19) / 10):
        depth = plain_depth(hidden if index >= 10 else render([person]), stamp)
        located = locate(locator, depth, [person.box], stamp)
        assert located.measured[0] == (index < 10)
        assert located.positions.means[0, 2] == pytest.approx(5, abs=0.01)


def test_a_wrong_first_depth_is_put_right_at_once():
    locator, person = new_locator(), Figure(0, 7)
    locate(locator, plain_depth(np.full((3, 4), 2.0)), [person.box])
    found = locate(locator, plain_depth(render([person]), 1.1), [person.box], 1.1).positions
    assert found.means[0, 2:] == pytest.approx([7, 0, 0, 0], abs=0.01)
