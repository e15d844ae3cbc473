import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hat_tracker_ros.evaluation.alignment import match_stamps

MILLISECOND = 10**6


@pytest.mark.parametrize(
    ("wanted", "offered", "partners"),
    [
        ([0, 100, 200], [201, 99], [-1, 1, 0]),
        ([0, 100], [6, 94], [-1, -1]),
        ([100, 103], [102], [-1, 0]),
        ([0, 100, 0, 100], [0, 100, 0, 100], [0, 1, 2, 3]),  # a looping bag
        ([0, 0, 0], [0, 0], [0, 1, -1]),
        ([0], [], [-1]),
    ],
)
def test_stamps_in_milliseconds(wanted, offered, partners):
    stamps = (MILLISECOND * np.array(side, int) for side in (wanted, offered))
    assert match_stamps(*stamps).tolist() == partners


@given(st.dictionaries(st.integers(0, 49), st.integers(-4, 4)))
def test_any_subset_in_any_order_with_jitter_finds_its_frames(jitters):
    frames = np.array(list(jitters), int)
    offered = MILLISECOND * (33 * frames + np.array(list(jitters.values()), int))
    partners = match_stamps(33 * MILLISECOND * np.arange(50), offered)
    assert partners[frames].tolist() == list(range(len(frames)))
    assert (partners >= 0).sum() == len(frames)
